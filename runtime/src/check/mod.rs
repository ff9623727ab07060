//! The search for races behind `mpirepro check`. It sees the core only through `Checker`.
//!
//! - The `scheduler` runs one rank at a time, in an order that the seed fixes.
//! - `one_sided` and `messages` choose the least convenient behaviour that the standard allows, and
//!   log as `event`s the order that it guarantees. `program` takes in loads, stores and threads.
//! - The `recorder` of each rank writes to one `log`, which the `monitor` in the launcher feeds to
//!   the `analysis`. That answers only through `stale`, to find out which reads poll.
//! - `aliasing` compares the buffers of one call, and `memory` each with the object that it lies in.

mod aliasing;
mod analysis;
mod event;
#[allow(unsafe_code)]
mod log;
mod memory;
mod messages;
mod monitor;
mod one_sided;
#[allow(unsafe_code)]
mod program;
mod recorder;
mod scheduler;
#[allow(unsafe_code)]
mod stale;

pub use monitor::Monitor;

use crate::abi::{CallName, Int};
use crate::comm::ContextId;
use crate::datatype::{Shape, Span};
use crate::error::{Error, Failure, Result, other_failure};
use crate::file::{File, FileAccess};
use crate::group::Process;
use crate::heap::Mapping;
use crate::hooks::Checker;
use crate::memory::{Buffer, BufferMut, View};
use crate::message::{Mode, Outgoing};
use crate::progress::{self, Whom};
use crate::request::RequestHandle;
use crate::shm::channel::Header;
use crate::shm::doorbell::WaitToken;
use crate::state::State;
use crate::window::{Flavor, Operation, SyncCall, Window};
use crate::world::World;
use crate::{random, report, settings};
use event::{Bytes, Event, Key, Part};
use memory::Borrower;
use messages::{Given, Traffic};
use one_sided::Deferred;
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

const THREADS_CALL: &str = "several threads of a rank may call MPI";

/// A rank rejects a seed that is not a number.
fn seed() -> u64 {
    settings::seed().ok().flatten().unwrap_or(0)
}

struct RankChecker {
    deferred: RefCell<Deferred>,
    traffic: RefCell<Traffic>,
    /// The doorbell's token at the last `blocked`. A rank sleeps only if it sees the same one twice.
    armed: Cell<Option<WaitToken>>,
    has_tolerated: Cell<bool>,
    has_finalized: Cell<bool>,
    /// The buffers of the current call, in case it plans a collective.
    given: RefCell<Vec<Given>>,
}

/// Begins to check this rank, and waits for its first turn.
pub fn start(world: World, me: Process) -> Result<&'static dyn Checker> {
    let area = log::Area::of(&world);
    let area = area.map_err(|error| other_failure(format!("cannot map the log: {error}")))?;
    if !area.is_read.load(Relaxed) {
        let text = "MPIREPRO_RT_CHECK must be set for mpiexec, which does the analysis";
        return Err(other_failure(text.into()));
    }
    recorder::start(area, world, me);
    report::BEFORE_ABORT.get_or_init(|| recorder::await_analysis);
    let calls = std::rc::Rc::<recorder::Calls>::default();
    let random = random::mix(seed()) ^ u64::from(me.0);
    Ok(Box::leak(Box::new(RankChecker {
        deferred: Deferred::new(calls.clone(), random).into(),
        traffic: Traffic::new(calls, me).into(),
        armed: Cell::new(None),
        has_tolerated: Cell::new(false),
        has_finalized: Cell::new(false),
        given: RefCell::default(),
    })))
}

/// Checks memory that other ranks may now reach, and has the program report its accesses to it.
fn expose(call: CallName, view: View) -> Vec<memory::Object> {
    recorder::watch(Bytes::at(view.address(), view.len()), recorder::WINDOW);
    memory::check(
        call,
        [&Span::new(view.address(), view.len(), Shape::byte())],
    )
}

impl Checker for RankChecker {
    fn call_begins(&self, call: CallName) {
        recorder::finish_loads(true);
        memory::verify_loans(call);
        match recorder::turns() {
            Some(turns) => turns.before_call(),
            None if self.has_finalized.get() => {
                recorder::stop_scheduling("MPI has been started again")
            }
            None => recorder::stop_scheduling(THREADS_CALL),
        }
        self.given.borrow_mut().clear();
    }

    /// A broken rule is reported even if the program handles it.
    fn error_handled(&self, call: CallName, error: &Failure) {
        if error.rule.is_some() {
            report::rank_line(&report::describe(error, call));
        }
    }

    /// Where the error would end the job, it is reported and the job goes on, to find races too.
    fn tolerate(&self, call: CallName, window: &Window, error: Error) -> Result<()> {
        if !window.errhandler.get().ends_job() {
            return Err(error);
        }
        if !self.has_tolerated.replace(true) {
            self.error_handled(call, &error);
        }
        Ok(())
    }

    fn finalizing(&self, state: &State) -> Result<()> {
        if let Some(target) = self.deferred.borrow().unfinished() {
            bail!(
                UNFINISHED,
                "no synchronization call has completed a one-sided operation on {target}"
            );
        }
        if let Some(call) = self.traffic.borrow().unfinished() {
            bail!(
                UNFINISHED,
                "a request from {call} has been neither completed nor freed"
            );
        }
        if let Some(file) = state.objects.files.values().next() {
            bail!(
                UNFINISHED,
                "the file {} has not been closed",
                file.path.display()
            );
        }
        Ok(())
    }

    fn finalized(&self) {
        self.has_finalized.set(true);
        recorder::stop();
    }

    fn schedules_ranks(&self) -> bool {
        true
    }

    fn blocked(&self, state: &State, whom: Whom) -> bool {
        let (Some(turns), transport) = (recorder::turns(), &state.transport) else {
            return false;
        };
        // Sleeping here would keep out another thread, whose call may be the one that is awaited.
        if state.waiter.threaded && transport.peer_memory.program_threads() != Some(1) {
            turns.stop_scheduling(THREADS_CALL);
            return false;
        }
        let (doorbell, token) = (transport.doorbell(), transport.doorbell().arm());
        if self.armed.replace(Some(token)) != Some(token) {
            return true;
        }
        transport.peer_memory.set_polling(false);
        doorbell.mark_stuck(token);
        turns.give_up_turn();
        while !doorbell.sleep(token, None) {}
        if transport.world.header.deadlocked.load(SeqCst) {
            progress::report_deadlock(state, whom);
        }
        turns.await_turn();
        true
    }

    fn polled(&self) {
        recorder::turns().inspect(|turns| turns.after_polling());
    }

    fn section_staged(&self, address: usize, length: Option<usize>) {
        memory::note_section(address, length);
    }

    fn block_mapped(&self, block: &Mapping, length: Option<usize>) {
        memory::note_allocation(block.address(), length);
        recorder::log_mapping(block, length.is_some());
    }

    fn memory_exposed(&self, call: CallName, memory: View) {
        expose(call, memory);
    }

    fn buffers_given(
        &self,
        call: CallName,
        inputs: &[Buffer],
        outputs: &[BufferMut],
    ) -> Result<()> {
        let outputs = Vec::from_iter(outputs.iter().map(BufferMut::read_only));
        for parts in [inputs, &outputs] {
            memory::check(call, parts.iter().map(|it| &**it));
        }
        aliasing::check(
            inputs.iter().map(|it| &**it),
            outputs.iter().map(|it| &**it),
        )?;
        self.given
            .borrow_mut()
            .extend([(inputs.into(), Part::Source), (outputs, Part::Sink)]);
        Ok(())
    }

    fn window_created(&self, call: CallName, window: &Window) {
        window
            .mappings()
            .for_each(|it| recorder::log_mapping(it, true));
        for (rank, member) in window.members.iter().enumerate() {
            let view = member.memory.addressable();
            match window.attribute_values.flavor {
                Flavor::Create if rank == window.rank => {
                    memory::lend(call, Borrower::Window(window.context), expose(call, view))
                }
                Flavor::Allocate if rank == window.rank && view.len() > 0 => {
                    memory::note_allocation(view.address(), Some(view.len()));
                    expose(call, view);
                }
                Flavor::Shared => drop(expose(call, view)),
                _ => {}
            }
        }
    }

    fn issue(
        &self,
        state: &mut State,
        op: Operation,
        request: Option<RequestHandle>,
    ) -> Result<()> {
        if let Some((source, result)) = op.source.as_ref().zip(op.result.as_ref()) {
            aliasing::check([&**source].into_iter(), [&***result].into_iter())?;
        }
        self.deferred.borrow_mut().issue(state, op, request)
    }

    fn before_sync(&self, state: &mut State, window: &Window, call: SyncCall) {
        self.deferred.borrow_mut().before_sync(state, window, call);
    }

    fn after_sync(&self, window: &Window, call: SyncCall) {
        self.deferred.borrow_mut().after_sync(window, call);
        if matches!(call, SyncCall::Free) {
            memory::end_loan(Borrower::Window(window.context));
            if window.attribute_values.flavor == Flavor::Allocate {
                memory::note_allocation(window.own().memory.base(), None);
            }
        }
    }

    fn send_started(&self, call: CallName, request: RequestHandle, message: &Outgoing) {
        self.traffic
            .borrow_mut()
            .send_started(call, request, message);
    }

    /// No send is buffered unless the program asks. That holds for a collective's too, as any
    /// collective may wait for the other ranks.
    fn message_sent(&self, message: &Outgoing) -> Option<(u32, bool)> {
        let token = self.traffic.borrow_mut().message_sent(message);
        Some((token, message.mode != Mode::Buffered))
    }

    fn receive_started(
        &self,
        call: CallName,
        request: RequestHandle,
        buffer: &BufferMut,
        context: ContextId,
    ) {
        if context.is_point_to_point() {
            self.traffic
                .borrow_mut()
                .receive_started(call, request, buffer, context);
        }
    }

    fn message_matched(
        &self,
        request: RequestHandle,
        buffer: &BufferMut,
        sender: Process,
        header: &Header,
    ) {
        self.traffic
            .borrow_mut()
            .message_matched(request, buffer, sender, header);
    }

    fn message_probed(&self, sender: Process, header: &Header) {
        recorder::log(Event::Acquire(Key::Message(sender, header.token)));
    }

    fn partition_lent(
        &self,
        call: CallName,
        request: RequestHandle,
        index: usize,
        part: &dyn Fn() -> Buffer,
        writes: bool,
    ) {
        let given = (vec![part()], if writes { Part::Sink } else { Part::Source });
        self.traffic
            .borrow_mut()
            .lend(call, request, index, &[given]);
    }

    fn partition_arrived(&self, request: RequestHandle, index: usize) {
        self.traffic.borrow_mut().partition_arrived(request, index);
    }

    fn file_accessed(
        &self,
        call: CallName,
        file: &File,
        access: &FileAccess,
        request: RequestHandle,
    ) {
        self.traffic
            .borrow_mut()
            .file_accessed(call, file, access, request);
    }

    fn file_settled(&self, call: CallName, file: &File, synchronizes: bool) {
        if let Some(begun) = self.traffic.borrow().unfinished_on(file) {
            self.error_handled(
                call,
                &broken!(
                    FILE_IN_USE,
                    "a request from {begun} on the file has not been completed"
                ),
            );
        }
        if synchronizes {
            recorder::log(Event::FileSynced(file.comm.context.get()));
        }
    }

    fn collective_planned(&self, call: CallName, context: ContextId, tag: Int) {
        self.traffic
            .borrow_mut()
            .collective_planned(call, (context.0, tag), self.given.take());
    }

    fn collective_started(&self, call: CallName, request: RequestHandle, id: ContextId, tag: Int) {
        self.traffic
            .borrow_mut()
            .collective_started(call, request, (id.0, tag));
    }

    fn generalized_completed(&self, request: RequestHandle) {
        self.traffic.borrow_mut().generalized_completed(request);
    }

    fn requests_awaited(&self, state: &mut State, requests: &[RequestHandle]) {
        self.deferred.borrow_mut().requests_awaited(state, requests);
    }

    fn request_ended(&self, call: CallName, request: RequestHandle, seen: bool) {
        self.deferred.borrow_mut().request_ended(request, seen);
        self.traffic.borrow_mut().request_ended(call, request, seen);
    }
}
