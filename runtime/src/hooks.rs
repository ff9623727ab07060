//! The two interfaces through which the checker and the fault models see the core.
//!
//! The core calls a hook as `state.checker.NAME(..)` or `state.faults.NAME(..)`, with no test of
//! its own. The body given here is what happens in an ordinary run.

use crate::abi::{CallName, Int};
use crate::comm::{Comm, ContextId};
use crate::error::{Error, Failure, Result};
use crate::file::{File, FileAccess};
use crate::group::Process;
use crate::heap::Mapping;
use crate::memory::{Buffer, BufferMut, View};
use crate::message::Outgoing;
use crate::progress::Whom;
use crate::request::RequestHandle;
use crate::shm::channel::{Draft, Header};
use crate::state::{Runtime, State};
use crate::window::{Backend, Operation, SyncCall, Window};
use crate::world::{CELLS, Lane};
use std::rc::Rc;

/// Marks a branch as unlikely. `std::hint::cold_path` is newer than the compiler that `ci/arm` can get.
#[cold]
#[inline(always)]
fn rarely() {}

/// Defines a trait, and a slot that may hold one implementation of it. The slot has the same
/// methods, which cost one test if it is empty.
macro_rules! interface {
    ($(#[$about:meta])* trait $name:ident in $slot:ident {$(
        $(#[$doc:meta])* fn $hook:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $default:block
    )+}) => {
        $(#[$about])*
        #[expect(unused_variables, reason = "most defaults do nothing")]
        pub trait $name {
            $($(#[$doc])* fn $hook(&self, $($argument: $type),*) $(-> $result)? $default)+
        }

        #[derive(Clone, Copy)]
        pub struct $slot(pub Option<&'static dyn $name>);

        impl $slot {$(
            #[inline(always)]
            pub fn $hook(self, $($argument: $type),*) $(-> $result)? {
                match self.0 {
                    Some(hooks) => {
                        rarely();
                        hooks.$hook($($argument),*)
                    }
                    None => $default,
                }
            }
        )+}
    };
}

interface! {
    /// Watches a run for what the standard forbids, and may make any choice that it leaves open.
    trait Checker in CheckerSlot {
        fn call_begins(call: CallName) {}
        /// The program goes on after an error: its handler lets it, or real MPIs would not notice.
        fn error_handled(call: CallName, error: &Failure) {}
        /// A rule is broken in a way that leaves the operation's meaning clear. `Ok` to go on.
        fn tolerate(call: CallName, window: &Window, error: Error) -> Result<()> { Err(error) }
        /// MPI is about to end.
        fn finalizing(state: &State) -> Result<()> { Ok(()) }
        fn finalized() {}

        /// Whether ranks run one at a time, so that waiting by the clock would be of no use.
        fn schedules_ranks() -> bool { false }
        /// A wait found nothing to do. True to have it look again, and false to let it sleep.
        fn blocked(state: &State, whom: Whom) -> bool { false }
        /// A test or probe found nothing.
        fn polled() {}

        /// The buffers that one call reads, and those that it writes.
        fn buffers_given(call: CallName, inputs: &[Buffer], outputs: &[BufferMut]) -> Result<()> { Ok(()) }
        /// A block of `MPI_Alloc_mem` of so many bytes has been mapped, or with `None` is about to be unmapped.
        fn block_mapped(block: &Mapping, length: Option<usize>) {}
        /// The copy of a Fortran array section is given to a call, or with `None` that call has returned.
        fn section_staged(address: usize, length: Option<usize>) {}
        /// Memory is attached to a window, or the program learns where a member's is.
        fn memory_exposed(call: CallName, memory: View) {}
        fn window_created(call: CallName, window: &Window) {}
        /// Takes a one-sided operation that has passed every check.
        fn issue(state: &mut State, operation: Operation, request: Option<RequestHandle>) -> Result<()> {
            state.faults.perform(state, operation, request.is_some());
            Ok(())
        }
        fn before_sync(state: &mut State, window: &Window, call: SyncCall) {}
        fn after_sync(window: &Window, call: SyncCall) {}

        fn send_started(call: CallName, request: RequestHandle, message: &Outgoing) {}
        /// May choose the token for the message's header, and whether the send must wait to be matched.
        fn message_sent(message: &Outgoing) -> Option<(u32, bool)> { None }
        fn receive_started(call: CallName, request: RequestHandle, buffer: &BufferMut, context: ContextId) {}
        fn message_matched(request: RequestHandle, buffer: &BufferMut, sender: Process, header: &Header) {}
        fn message_probed(sender: Process, header: &Header) {}
        /// The runtime may now read a partition, or write it.
        fn partition_lent(call: CallName, request: RequestHandle, index: usize, part: &dyn Fn() -> Buffer, writes: bool) {}
        fn partition_arrived(request: RequestHandle, index: usize) {}
        /// The buffers that this call has given are those of a collective, which may start many times.
        fn collective_planned(call: CallName, context: ContextId, tag: Int) {}
        fn collective_started(call: CallName, request: RequestHandle, context: ContextId, tag: Int) {}
        /// `MPI_Grequest_complete` is called on a request that the program still holds.
        fn generalized_completed(request: RequestHandle) {}
        /// The request stands for the access until the program has completed it.
        fn file_accessed(call: CallName, file: &File, access: &FileAccess, request: RequestHandle) {}
        /// A call needs every access through this handle to be complete. It may also synchronize the file.
        fn file_settled(call: CallName, file: &File, synchronizes: bool) {}
        /// The program tests or waits for these requests.
        fn requests_awaited(state: &mut State, requests: &[RequestHandle]) {}
        /// The program lets go of a request, and has `seen` it complete or not.
        fn request_ended(call: CallName, request: RequestHandle, seen: bool) {}
    }
}

interface! {
    /// Replaces one mechanism with a defective one.
    trait FaultModel in FaultSlot {
        /// How many packets may be on their way to a peer.
        fn credits(peer: Process, lane: Lane) -> usize { CELLS }
        /// Whether credit is returned as soon as a packet has been handled.
        fn returns_credit(peer: Process, lane: Lane) -> bool { true }
        /// Makes a packet visible to its receiver.
        fn publish(state: &mut State, peer: Process, lane: Lane, draft: Draft, header: Header) {
            draft.send(header)
        }
        /// Does the model's own part of progress. True if there was any.
        fn progress(rt: &mut Runtime) -> bool { false }

        fn offers(backend: Backend) -> bool { true }
        fn window_created(window: &Rc<Window>, comm: &Rc<Comm>) {}
        /// Carries out a one-sided operation.
        fn perform(state: &State, operation: Operation, has_request: bool) {
            operation.perform(&state.transport)
        }
        /// True if the model has done a synchronisation call's work itself.
        fn synchronize(rt: &mut Runtime, window: &Window, call: SyncCall) -> bool { false }
    }
}
