//! The costly analysis, and its seam. The runtime calls the functions here only when
//! `Runtime::checking` is set.
//!
//! - `turns` runs one rank at a time, in an order that the seed fixes.
//! - `one_sided` and `messages` choose the least convenient behaviour that the standard allows, and
//!   log as `event`s the order that it guarantees. `program` takes in loads, stores and threads.
//! - The `recorder` of each rank writes to one `log`, which the `analyst` in the launcher feeds to
//!   the `analysis`.

mod analysis;
mod analyst;
mod event;
mod log;
mod messages;
mod one_sided;
mod program;
mod recorder;
mod turns;

pub use analyst::Prepared;
pub use messages::{
    collective_started, message_matched, message_probed, message_sent, receive_started,
    send_started,
};
pub use one_sided::{after_sync, before_sync, hold, requests_awaited, window_created};
pub use recorder::await_analysis;

use crate::abi::class;
use crate::datatype::Span;
use crate::error::{Errhandler, Error, Result, failure};
use crate::fault::mix;
use crate::p2p::{Mode, Outgoing};
use crate::request::RequestHandle;
use crate::rma::Window;
use crate::shm::Shared;
use crate::shm::doorbell::WaitToken;
use crate::state::{self, Call, Runtime};
use crate::wait::Whom;
use crate::world::{World, view};
use crate::{report, sys};
use event::{Aim, Bytes, Event, OperationId, Part};
use recorder::log;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

const THREADS_CALL: &str = "several threads of a rank may call MPI";

/// What the ranks and the launcher share.
#[repr(C)]
struct Area {
    /// Whether a launcher reads the log.
    is_read: AtomicBool,
    rota: turns::Rota,
    log: log::Log,
}

// SAFETY: atomics, and cells of plain data.
unsafe impl Shared for Area {}

impl Area {
    fn of(world: &World) -> std::io::Result<&'static Self> {
        let address = world
            .file
            .map(world.check_area().start, size_of::<Self>())?;
        // SAFETY: the mapping is never removed, and nothing else uses this part of the file.
        Ok(&unsafe { view(address, 1) }[0])
    }
}

/// A rank rejects a seed that is not a number.
fn seed() -> u64 {
    std::env::var("MPIREPRO_RT_SEED")
        .ok()
        .and_then(|text| text.parse().ok())
        .unwrap_or(0)
}

#[derive(Default)]
pub struct Checker {
    random: u64,
    operations: u64,
    sites: recorder::Sites,
    deferred: one_sided::Deferred,
    traffic: messages::Traffic,
    /// The arming of the doorbell since which a wait has looked again.
    armed: Option<WaitToken>,
    has_gone_on: std::cell::Cell<bool>,
}

impl Checker {
    fn random(&mut self) -> u64 {
        self.random = mix(self.random);
        self.random
    }

    fn issue(&mut self, call: Call, aim: Option<Aim>) -> OperationId {
        self.operations += 1;
        let (id, site) = (OperationId(self.operations), self.sites.of_call(call));
        log(Event::Issue { id, site, aim });
        id
    }
}

/// Logs the first `bytes` of a local buffer as an operation's.
fn cover(id: OperationId, part: Part, buffer: &Span, bytes: usize) {
    recorder::each_run(buffer, bytes, |bytes| {
        recorder::watch(bytes);
        log(Event::Covers { id, part, bytes });
    });
}

/// The end of `MPI_Init`.
pub fn started(runtime: &mut Runtime) -> Result<()> {
    let fail = |text: String| failure(class::OTHER, text);
    let area =
        Area::of(&runtime.world).map_err(|error| fail(format!("cannot map the log: {error}")))?;
    if !area.is_read.load(Relaxed) {
        return Err(fail(
            "MPIREPRO_RT_CHECK must be set for mpiexec, which does the analysis".into(),
        ));
    }
    runtime.checker.random = mix(seed()) ^ u64::from(runtime.me.0);
    recorder::start(area, runtime.world, runtime.me);
    Ok(())
}

/// `MPI_Finalize`, before it waits for the other ranks.
pub fn finalizing(runtime: &mut Runtime) -> Result<()> {
    if let Some(target) = one_sided::unfinished(runtime) {
        return Err(broken!(
            UNFINISHED,
            "no synchronization call has completed a one-sided operation on {target}"
        ));
    }
    if let Some(call) = messages::unfinished(runtime) {
        return Err(broken!(
            UNFINISHED,
            "a request from {call} has been neither completed nor freed"
        ));
    }
    Ok(())
}

/// The start of every call that uses the runtime's state.
pub fn call_begins() {
    match recorder::turns() {
        Some(turns) => turns.before_call(),
        None => recorder::dissolve_turns(THREADS_CALL),
    }
}

pub fn call_ends() {
    if state::finished() {
        recorder::stop();
    }
}

/// A wait found nothing to do. True to have it look again at once, and false to let it sleep as usual.
pub fn blocked(runtime: &mut Runtime, whom: Whom) -> bool {
    let Some(turns) = recorder::turns() else {
        return false;
    };
    // Sleeping here would keep out another thread, whose call may be the one that is awaited.
    if runtime.threaded && sys::thread_count() != Some(1 + usize::from(runtime.remote.has_agent()))
    {
        turns.dissolve(THREADS_CALL);
        return false;
    }
    let doorbell = runtime.world.doorbell(runtime.me);
    let token = doorbell.arm();
    if runtime.checker.armed.replace(token) != Some(token) {
        return true;
    }
    runtime.remote.attend(false);
    doorbell.mark_stuck(token);
    turns.stand_aside();
    while !doorbell.sleep(token, None) {}
    if runtime.world.header.deadlocked.load(SeqCst) {
        runtime.report_deadlock(whom);
    }
    turns.await_turn();
    true
}

/// A test or probe found nothing, or a fault model pauses.
pub fn polled() {
    if let Some(turns) = recorder::turns() {
        turns.after_polling();
    }
}

/// Whether a send is to complete only once it is matched. That holds for a collective's too, as any
/// collective may wait for the other ranks.
pub fn unbuffered(message: &Outgoing) -> bool {
    message.mode != Mode::Buffered
}

/// The program, or a blocking call, learns that a request is complete.
pub fn request_completed(runtime: &mut Runtime, request: RequestHandle) {
    one_sided::request_ended(runtime, request, true);
    messages::request_ended(runtime, request, true);
}

pub fn request_abandoned(runtime: &mut Runtime, request: RequestHandle) {
    one_sided::request_ended(runtime, request, false);
    messages::request_ended(runtime, request, false);
}

/// For a broken rule that leaves the operation's meaning clear. Where it would end a checked job, it
/// is reported and the job goes on, so that races are found too. Safe to call in any run.
#[cold]
pub fn go_on_despite(runtime: &Runtime, window: &Window, error: Error) -> Result<()> {
    if !runtime.checking || !matches!(window.errhandler.get(), Errhandler::Fatal) {
        return Err(error);
    }
    if !runtime.checker.has_gone_on.replace(true) {
        report::rank_line(&report::describe(&error, runtime.call));
    }
    Ok(())
}

pub fn memory_attached(address: usize, size: usize) {
    recorder::watch(Bytes::at(address, size));
}

/// A range of the shared heap is mapped, or without `offset` unmapped. Safe to call in any run.
pub fn heap_mapped(address: usize, length: usize, offset: Option<u64>) {
    log(Event::Mapped {
        bytes: Bytes::at(address, length),
        offset,
    });
}
