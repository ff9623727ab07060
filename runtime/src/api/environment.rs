//! The world model's start and end, memory and time (MPI 4.1 chapter 9 and section 11.2).

use super::prelude::*;
use crate::abi;
use crate::comm::Comm;
use crate::info::Info;
use crate::{lifecycle, report, sys};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// `char ***`.
type Arguments = Address;

/// The thread level, and the thread that initialised MPI.
static THREADING: OnceLock<(Int, libc::pthread_t)> = OnceLock::new();

static IS_FINALIZED: AtomicBool = AtomicBool::new(false);

fn initialize(call: abi::CallName, required: Int) -> Result<Int> {
    ensure!(
        THREADING.get().is_none(),
        OUTSIDE_INIT,
        "MPI has been initialized already"
    );
    let level = required.clamp(abi::THREAD_SINGLE, abi::THREAD_MULTIPLE);
    lifecycle::open(call, level == abi::THREAD_MULTIPLE)?;
    super::enter(call, None, |rt| {
        let (world, me) = (rt.transport.world, rt.transport.me);
        Comm::define_predefined(&mut rt.objects.comms, &world, me);
        Ok(())
    });
    Ok(THREADING.get_or_init(|| (level, sys::this_thread())).0)
}

fn threading() -> Result<(Int, libc::pthread_t)> {
    let threading = THREADING.get().copied();
    threading.ok_or_else(|| broken!(OUTSIDE_INIT, "called before MPI_Init"))
}

fn abort(code: Int) -> ! {
    let reads_as_success = code != 0 && code as u8 == 0;
    let status = if reads_as_success {
        report::FAILED
    } else {
        code
    };
    report::abort(status, || format!("MPI_Abort with code {code}"))
}

anytime! {
    fn MPI_Init(_argc: Out<Int>, _argv: Arguments) {
        initialize(&"MPI_Init", abi::THREAD_SINGLE).map(drop)
    }
    fn MPI_Init_thread(_argc: Out<Int>, _argv: Arguments, required: Int, provided: Out<Int>) {
        provided.checked()?.set(initialize(&"MPI_Init_thread", required)?)
    }
    fn MPI_Initialized(flag: Out<Int>) {
        flag.set(THREADING.get().is_some().into())
    }
    fn MPI_Finalized(flag: Out<Int>) {
        flag.set(IS_FINALIZED.load(SeqCst).into())
    }
    fn MPI_Query_thread(provided: Out<Int>) {
        provided.set(threading()?.0)
    }
    fn MPI_Is_thread_main(flag: Out<Int>) {
        flag.set((threading()?.1 == sys::this_thread()).into())
    }
    fn MPI_Abort(_comm: CommHandle, code: Int) {
        abort(code)
    }
    fn MPI_Get_version(version: Out<Int>, subversion: Out<Int>) {
        version.set(4).and(subversion.set(1))
    }
    fn MPI_Get_library_version(version: TextOut, written: Out<Int>) {
        written.set(version.set(abi::LIBRARY_VERSION.as_bytes(), usize::MAX)?)
    }
    fn MPI_Get_processor_name(name: TextOut, written: Out<Int>) {
        written.set(name.set(sys::host_name().as_bytes(), abi::MAX_PROCESSOR_NAME)?)
    }
    fn MPI_Get_hw_resource_info(info: Out<InfoHandle>) {
        // Ranks are bound to nothing.
        info.set(tables().infos.insert(Info::default()))
    }
}

pub(super) fn MPI_Wtime() -> f64 {
    sys::clock().as_secs_f64()
}

pub(super) fn MPI_Wtick() -> f64 {
    1e-9
}

entry! {
    fn MPI_Finalize(rt) {
        threading().and_then(|_| lifecycle::finalize(rt)).map(|()| IS_FINALIZED.store(true, SeqCst))
    }
    fn MPI_Alloc_mem(rt, size: Aint, info: InfoHandle, base: PointerOut) {
        always_available::hints(info)?;
        ensure!(size >= 0, INVALID_ARGUMENT, "the size {size} is negative");
        let (base, world, checker) = (base.checked()?, rt.transport.world, rt.checker);
        let address = rt.objects.allocations.allocate(&world, size as usize)?;
        rt.objects.allocations.mapping(address).inspect(|block| checker.block_mapped(block, Some(size as usize)));
        base.set(address)
    }
    fn MPI_Free_mem(rt, base: Address) {
        rt.objects.allocations.mapping(base.get()).inspect(|block| rt.checker.block_mapped(block, None));
        rt.objects.allocations.free(base.get())
    }
}
