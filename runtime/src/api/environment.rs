//! Start and end, memory, time and errors (MPI 3.1 chapter 8 and section 12.4).

use super::prelude::*;
use crate::abi::{self, class};
use crate::error::{Errhandler, HandlerFunction, failure};
use crate::state::{self, Call, ERRORS_ARE_FATAL, ERRORS_RETURN};
use crate::{report, sys};
use std::cell::Cell;
use std::sync::OnceLock;

type ErrhandlerHandle = Handle<Errhandler>;
type CommHandler = Option<HandlerFunction>;
type WinHandler = Option<HandlerFunction>;
/// `char ***`.
type Arguments = Address;

/// The thread level, and the thread that initialised MPI.
static THREADING: OnceLock<(Int, libc::pthread_t)> = OnceLock::new();

/// The codes that the program adds follow `MPI_ERR_LASTCODE`.
pub const FIRST_ADDED_CODE: Int = 0x4000_0000;

fn initialize(call: Call, required: Int) -> Result<Int> {
    let level = required.clamp(abi::THREAD_SINGLE, abi::THREAD_MULTIPLE);
    state::start(call, level)?;
    Ok(THREADING.get_or_init(|| (level, sys::this_thread())).0)
}

fn threading() -> Result<(Int, libc::pthread_t)> {
    THREADING
        .get()
        .copied()
        .ok_or_else(|| broken!(OUTSIDE_INIT, "called before MPI_Init"))
}

fn abort(code: Int) -> ! {
    // A code whose low byte is 0 must not read as success.
    let status = if code != 0 && code as u8 == 0 {
        report::FAILED
    } else {
        code
    };
    report::abort(status, || format!("MPI_Abort with code {code}"))
}

/// The class and text of any error code.
fn explain(code: Int) -> Result<(Int, Vec<u8>)> {
    if (abi::SUCCESS..=class::LAST).contains(&code) {
        return Ok((code, class::describe(code).into()));
    }
    let mut found = None;
    if state::started() && !state::finished() {
        state::enter(&"MPI_Error_class", None, |rt| {
            found = added(rt, code).ok().cloned();
            Ok(())
        });
    }
    found.ok_or_else(|| broken!(INVALID_ARGUMENT, "{code} is no error code"))
}

fn added(rt: &mut Runtime, code: Int) -> Result<&mut (Int, Vec<u8>)> {
    let entry = rt
        .added_errors
        .get_mut(code.wrapping_sub(FIRST_ADDED_CODE) as usize);
    entry.ok_or_else(|| {
        broken!(
            INVALID_ARGUMENT,
            "{code} is no error code that the program added"
        )
    })
}

fn add_error(rt: &mut Runtime, class: Option<Int>) -> Int {
    let code = FIRST_ADDED_CODE + rt.added_errors.len() as Int;
    rt.added_errors.push((class.unwrap_or(code), Vec::new()));
    code
}

fn create_handler(
    rt: &mut Runtime,
    function: CommHandler,
    for_windows: bool,
) -> Result<ErrhandlerHandle> {
    let function = function.ok_or_else(|| broken!(INVALID_ARGUMENT, "the function is null"))?;
    Ok(rt.errhandlers.insert_with(|handle| Errhandler::User {
        handle: handle.0,
        function,
        for_windows,
    }))
}

fn set_handler(
    rt: &Runtime,
    slot: &Cell<Errhandler>,
    handle: ErrhandlerHandle,
    is_window: bool,
) -> Result<()> {
    let handler = *rt.errhandlers.get(handle)?;
    let misfit =
        matches!(handler, Errhandler::User { for_windows, .. } if for_windows != is_window);
    ensure!(
        !misfit,
        INVALID_ERRHANDLER,
        "the error handler was made for another kind of object"
    );
    slot.set(handler);
    Ok(())
}

fn handle_of(handler: Errhandler) -> ErrhandlerHandle {
    match handler {
        Errhandler::Fatal => ERRORS_ARE_FATAL,
        Errhandler::Return => ERRORS_RETURN,
        Errhandler::User { handle, .. } => Handle::new(handle as u32),
    }
}

fn call_handler(rt: &mut Runtime, subject: Int, code: Int) -> Result<()> {
    rt.raise(
        Some(subject),
        failure(code, format!("the program raised error code {code}")),
    );
    Ok(())
}

anytime! {
    fn MPI_Init(_argc: Out<Int>, _argv: Arguments) {
        initialize(&"MPI_Init", abi::THREAD_SINGLE).map(drop)
    }
    fn MPI_Init_thread(_argc: Out<Int>, _argv: Arguments, required: Int, provided: Out<Int>) {
        provided.checked()?.set(initialize(&"MPI_Init_thread", required)?)
    }
    fn MPI_Initialized(flag: Out<Int>) {
        flag.set(state::started().into())
    }
    fn MPI_Finalized(flag: Out<Int>) {
        flag.set(state::finished().into())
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
        version.set(3).and(subversion.set(1))
    }
    fn MPI_Get_library_version(version: TextOut, written: Out<Int>) {
        written.set(version.set(abi::LIBRARY_VERSION.as_bytes(), usize::MAX)?)
    }
    fn MPI_Get_processor_name(name: TextOut, written: Out<Int>) {
        written.set(name.set(sys::host_name().as_bytes(), abi::MAX_PROCESSOR_NAME)?)
    }
    fn MPI_Error_class(code: Int, class: Out<Int>) {
        class.set(explain(code)?.0)
    }
    fn MPI_Error_string(code: Int, text: TextOut, written: Out<Int>) {
        written.set(text.set(&explain(code)?.1, abi::MAX_ERROR_STRING)?)
    }
}

export!(
    fn MPI_Wtime() -> f64 {
        sys::clock().as_secs_f64()
    }
);
export!(
    fn MPI_Wtick() -> f64 {
        1e-9
    }
);
// The standard defines this as doing nothing, for a profiling layer to replace.
export!(
    fn MPI_Pcontrol(_level: Int) -> Int {
        abi::SUCCESS
    }
);

entry! {
    fn MPI_Finalize(rt) {
        rt.finish()
    }
    fn MPI_Alloc_mem(rt, size: Aint, info: InfoHandle, base: PointerOut) {
        rt.hints(info)?;
        ensure!(size >= 0, INVALID_ARGUMENT, "the size {size} is negative");
        base.checked()?.set(rt.allocations.allocate(&rt.world, size as usize)?)
    }
    fn MPI_Free_mem(rt, base: Address) {
        rt.allocations.free(base.get())
    }

    fn MPI_Add_error_class(rt, class: Out<Int>) {
        class.set(add_error(rt, None))
    }
    fn MPI_Add_error_code(rt, class: Int, code: Out<Int>) {
        code.set(add_error(rt, Some(class)))
    }
    fn MPI_Add_error_string(rt, code: Int, text: Text) {
        added(rt, code)?.1 = text.bytes()?.into();
        Ok(())
    }

    fn MPI_Comm_create_errhandler(rt, function: CommHandler, handler: Out<ErrhandlerHandle>) {
        handler.set(create_handler(rt, function, false)?)
    }
    fn MPI_Comm_set_errhandler(rt, comm: CommHandle, handler: ErrhandlerHandle) {
        set_handler(rt, &rt.comm(comm)?.errhandler, handler, false)
    }
    fn MPI_Comm_get_errhandler(rt, comm: CommHandle, handler: Out<ErrhandlerHandle>) {
        handler.set(handle_of(rt.comm(comm)?.errhandler.get()))
    }
    fn MPI_Comm_call_errhandler(rt, comm: CommHandle, code: Int) {
        rt.comm(comm).and_then(|_| call_handler(rt, comm.0, code))
    }
    fn MPI_Errhandler_create(rt, function: CommHandler, handler: Out<ErrhandlerHandle>) {
        handler.set(create_handler(rt, function, false)?)
    }
    fn MPI_Errhandler_set(rt, comm: CommHandle, handler: ErrhandlerHandle) {
        set_handler(rt, &rt.comm(comm)?.errhandler, handler, false)
    }
    fn MPI_Errhandler_get(rt, comm: CommHandle, handler: Out<ErrhandlerHandle>) {
        handler.set(handle_of(rt.comm(comm)?.errhandler.get()))
    }
    fn MPI_Win_create_errhandler(rt, function: WinHandler, handler: Out<ErrhandlerHandle>) {
        handler.set(create_handler(rt, function, true)?)
    }
    fn MPI_Win_set_errhandler(rt, win: WindowHandle, handler: ErrhandlerHandle) {
        set_handler(rt, &rt.window(win)?.errhandler, handler, true)
    }
    fn MPI_Win_get_errhandler(rt, win: WindowHandle, handler: Out<ErrhandlerHandle>) {
        handler.set(handle_of(rt.window(win)?.errhandler.get()))
    }
    fn MPI_Win_call_errhandler(rt, win: WindowHandle, code: Int) {
        rt.window(win).and_then(|_| call_handler(rt, win.0, code))
    }
    fn MPI_Errhandler_free(rt, handler: Out<ErrhandlerHandle>) {
        // The entry stays: objects that use the handler give its handle out again.
        rt.errhandlers.get(handler.get()?)?;
        handler.set(Handle::NULL)
    }
}
