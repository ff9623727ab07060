//! Holds one-sided operations back until the call that must complete them, and logs the order that
//! each synchronisation call guarantees (MPI 4.1 sections 12.5 and 12.7).

use super::event::{Epoch, Event, Flush, Key, OperationId, Part, RmaTarget, Site, Word};
use super::memory::{self, Borrower};
use super::recorder::{self, Calls, cover, each_run, log};
use super::stale;
use crate::abi::MODE_NOPUT;
use crate::comm::ContextId;
use crate::error::Result;
use crate::group::Process;
use crate::memory::{Buffer, BufferMut, View, ViewMut};
use crate::op::{Action, Transfer};
use crate::random::mix;
use crate::request::{RequestHandle, Work};
use crate::shm::window_lock::LockMode::{self, Exclusive, Shared};
use crate::state::State;
use crate::window::{EpochState, Flavor, Operation, SyncCall, Window};
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

/// The place of a post in `RankSlot::no_put`.
const POSTED: usize = 2;

/// A window's context, and a target's rank in it.
type QueueId = (u32, usize);

#[derive(Default)]
pub struct Deferred {
    calls: Rc<Calls>,
    random: u64,
    queues: BTreeMap<QueueId, Queue>,
    /// The operations of requests that the program has not completed.
    requests: HashMap<i32, OpenRequest>,
    /// Whether each window has had an odd number of fences.
    odd_fences: HashMap<ContextId, bool>,
}

/// The operations on one target that are not yet complete there, oldest first.
#[derive(Default)]
struct Queue {
    pending: Vec<Pending>,
    /// All before this are complete at the origin.
    flushed: usize,
    /// All accumulates before this have been carried out.
    accumulated: usize,
}

struct Pending {
    id: OperationId,
    site: Site,
    action: Action,
    /// `None` once it has been carried out.
    operation: Option<Box<Operation>>,
    /// Its request, until that is complete.
    request: Option<RequestHandle>,
}

struct OpenRequest {
    id: OperationId,
    /// The operation's queue, and its index there.
    place: (QueueId, usize),
    /// Whether a test has already been told that the request is not complete.
    refused: bool,
}

/// What an operation's target holds, which must fit a word.
fn read_target(state: &State, operation: &Operation) -> Word {
    let length = operation.target.len();
    let copy = BufferMut::scratch(length, state.objects.datatypes.byte());
    let transfer = Transfer {
        action: Action::Read,
        source: None,
        compare: None,
        result: Some(&copy),
        range: 0..length,
        optional: false,
    };
    operation
        .target
        .execute(&state.transport.peer_memory, &transfer);
    stale::word_of(copy.as_run().expect("bytes are one run"))
}

impl Pending {
    fn carry_out(&mut self, state: &State) {
        let Some(operation) = self.operation.take() else {
            return;
        };
        let (id, writes, length) = (self.id, self.action.writes(), operation.target.len());
        // A flag has a load or a store at one end.
        let may_be_flag = recorder::is_instrumented()
            && (1..=size_of::<Word>()).contains(&length)
            && operation.target.span().contiguous().is_some();
        recorder::exclusively(|| {
            // When ranks run freely, a write is logged before anyone can see it, and a read after
            // it has seen what it will.
            if writes {
                let replaced = may_be_flag.then(|| read_target(state, &operation));
                log(Event::Written { id, replaced });
            }
            let result = operation.result.clone().filter(|_| may_be_flag && !writes);
            state
                .faults
                .perform(state, *operation, self.request.is_some());
            let result = result.filter(|_| stale::is_worth_asking(self.site));
            let is_stale = result.is_some_and(|result| {
                let mut current = Word::default();
                result.pack(0, ViewMut::of(&mut current[..length]));
                let stale = recorder::ask_about_fetch(id, current);
                stale
                    .inspect(|it| result.unpack(0, View::of(&it[..length])))
                    .is_some()
            });
            if self.action.fetches() {
                log(Event::Fetched { id, is_stale });
            }
        });
    }

    fn complete_request(&mut self, state: &mut State) {
        if let Some(request) = self.request.take() {
            state.requests.complete(request);
        }
    }
}

/// Whether the hint `accumulate_ordering` (section 12.7.2) names an order, such as `raw`.
fn promises(window: &Window, order: &str) -> bool {
    let info = window.info.borrow();
    String::from_utf8_lossy(info.get(b"accumulate_ordering").unwrap_or_default()).contains(order)
}

impl Queue {
    /// Frees an operation's buffers, and leaves as much as possible undone at the target.
    fn complete_at_origin(&mut self, state: &mut State, index: usize) {
        let (earlier, [this, ..]) = self.pending.split_at_mut(index) else {
            unreachable!("the operation is in the queue");
        };
        match &mut this.operation {
            Some(operation) if !this.action.fetches() => {
                operation.source = operation.source.as_ref().map(Buffer::snapshot)
            }
            Some(operation) if this.action.is_atomic() => {
                let promises = |order| promises(operation.target.window(), order);
                let write_follows = this.action.writes() && (promises("waw") || promises("war"));
                if promises("raw") || promises("rar") || write_follows {
                    let earlier = earlier.iter_mut().skip(self.accumulated);
                    let accumulates = earlier.filter(|it| it.action.is_atomic());
                    accumulates.for_each(|it| it.carry_out(state));
                    self.accumulated = self.accumulated.max(index);
                }
                this.carry_out(state);
            }
            _ => this.carry_out(state),
        }
        this.complete_request(state);
    }

    fn flush_locally(&mut self, state: &mut State) {
        for index in std::mem::replace(&mut self.flushed, self.pending.len())..self.pending.len() {
            self.complete_at_origin(state, index);
            log_origin_completion(self.pending[index].id, self.pending[index].action);
        }
    }

    /// Carries everything out, in an order that the seed picks among those that the standard allows.
    fn carry_out(&mut self, state: &State, window: &Window, random: &mut u64) {
        let mut order: Vec<usize> = (0..self.pending.len()).collect();
        let mut accumulates = order.clone();
        accumulates.retain(|&index| self.pending[index].action.is_atomic());
        let any =
            |has: fn(Action) -> bool| accumulates.iter().any(|&it| has(self.pending[it].action));
        let (reads, writes) = (any(Action::fetches), any(Action::writes));
        let is_ordered = reads && promises(window, "rar")
            || reads && writes && (promises(window, "raw") || promises(window, "war"))
            || writes && promises(window, "waw");
        for last in (1..order.len()).rev() {
            *random = mix(*random);
            order.swap(last, *random as usize % (last + 1));
        }
        let mut accumulates = accumulates.into_iter();
        for mut index in order {
            if is_ordered && self.pending[index].action.is_atomic() {
                index = accumulates.next().expect("each accumulate has one place");
            }
            self.pending[index].carry_out(state);
        }
    }
}

/// An operation that only reads is over at the target too, once its result has come.
fn log_origin_completion(id: OperationId, action: Action) {
    recorder::complete_at_origin(id);
    if !action.writes() {
        log(Event::CompleteAtTarget(id));
    }
}

fn log_flush(window: &Window, target: Option<usize>, is_local: bool) {
    log(Event::Flushed(Flush {
        window: window.context,
        target: target.map(|rank| window.group[rank]),
        is_local,
    }));
}

/// The queues of one target of a window, or of all.
fn queues_of(window: &Window, target: Option<usize>) -> RangeInclusive<QueueId> {
    (window.context.0, target.unwrap_or(0))..=(window.context.0, target.unwrap_or(usize::MAX))
}

fn lock_key(window: &Window, target: usize, mode: LockMode) -> Key {
    Key::Lock(window.context, window.group[target], mode == Exclusive)
}

fn epoch(window: &Window, target: usize, origin: usize) -> Epoch {
    Epoch {
        window: window.context,
        target: window.group[target],
        origin: window.group[origin],
    }
}

impl Deferred {
    pub fn new(calls: Rc<Calls>, random: u64) -> Self {
        Self {
            calls,
            random,
            ..Self::default()
        }
    }

    /// Compares an update with what its target asserted when it opened the epoch (section 12.5.5).
    fn check_no_put(&self, window: &Window, target: usize) -> Result<()> {
        let odd = self.odd_fences.get(&window.context) == Some(&true);
        let (epoch, call) = match window.members[target].epoch.get() {
            EpochState::Closed => (usize::from(odd), "MPI_Win_fence"),
            EpochState::Started => (POSTED, "MPI_Win_post"),
            _ => return Ok(()),
        };
        ensure!(
            !window.control.slots()[target].no_put[epoch].load(Relaxed),
            FALSE_ASSERTION,
            "rank {target} gave MPI_MODE_NOPUT to {call}, and this updates its window"
        );
        Ok(())
    }

    pub fn issue(
        &mut self,
        state: &mut State,
        operation: Operation,
        request: Option<RequestHandle>,
    ) -> Result<()> {
        let (target, action) = (&operation.target, operation.action);
        let (window, theirs) = (target.window(), &operation.member().memory);
        if action.writes() && target.len() > 0 {
            self.check_no_put(window, target.rank())?;
        }
        let is_dynamic = window.attribute_values.flavor == Flavor::Dynamic;
        let is_same_op = || window.info.borrow().get(b"accumulate_ops") == Some(b"same_op");
        let rma = RmaTarget {
            window: window.context,
            target: theirs.owner(),
            action,
            space: match theirs.is_mapped() {
                true => state.transport.me,
                false => theirs.owner(),
            },
            base: (!is_dynamic).then_some(theirs.base() as u64),
            same_op: action.is_atomic() && is_same_op(),
        };
        let (id, site) = self.calls.issue(state.call, Some(rma), request.is_some());
        for buffer in operation.source.iter().chain(&operation.compare) {
            cover(id, Part::Source, buffer, buffer.bytes());
        }
        if let Some(buffer) = &operation.result {
            cover(id, Part::Sink, buffer, target.len());
        }
        for buffer in operation
            .source
            .iter()
            .chain(&operation.compare)
            .chain(operation.result.as_deref())
        {
            memory::lend(
                state.call,
                Borrower::Operation(id),
                memory::check(state.call, [&**buffer]),
            );
        }
        let part = Part::Target;
        each_run(target.span(), target.len(), |bytes| {
            log(Event::Covers { id, part, bytes })
        });

        let queue = (window.context.0, target.rank());
        let pending = &mut self.queues.entry(queue).or_default().pending;
        if let Some(request) = request {
            state.requests[request].work = Some(Work::External);
            let open = OpenRequest {
                id,
                place: (queue, pending.len()),
                refused: false,
            };
            self.requests.insert(request.0, open);
        }
        pending.push(Pending {
            id,
            site,
            action,
            operation: Some(Box::new(operation)),
            request,
        });
        Ok(())
    }

    /// Completes operations. With `exposed`, an update completes at its target only in `MPI_Win_wait`.
    fn complete(
        &mut self,
        state: &mut State,
        window: &Window,
        target: Option<usize>,
        exposed: bool,
    ) {
        let queues = self
            .queues
            .extract_if(queues_of(window, target), |_, _| true);
        let mut queues: Vec<_> = queues.collect();
        if !queues.is_empty() {
            recorder::turns().inspect(|turns| turns.before_completing());
        }
        for (_, queue) in &mut queues {
            queue.carry_out(state, window, &mut self.random);
        }
        for ((_, target), queue) in queues {
            let key = Key::Complete(epoch(window, target, window.rank));
            for mut pending @ Pending { id, action, .. } in queue.pending {
                pending.complete_request(state);
                log_origin_completion(id, action);
                match (action.writes(), exposed) {
                    (true, true) => log(Event::CompleteOn { id, key }),
                    (true, false) => log(Event::CompleteAtTarget(id)),
                    (false, _) => {}
                }
            }
        }
        log_flush(window, target, exposed);
    }

    /// The first test of a request finds it incomplete. Any other inquiry completes it.
    pub fn requests_awaited(&mut self, state: &mut State, requests: &[RequestHandle]) {
        let waits = state.call.starts_with("MPI_Wait");
        for &request in requests {
            if let Some(open) = self.requests.get_mut(&request.0)
                && !state.requests.is_complete(request)
                && (waits || std::mem::replace(&mut open.refused, true))
                && let Some(queue) = self.queues.get_mut(&open.place.0)
            {
                queue.complete_at_origin(state, open.place.1);
            }
        }
    }

    pub fn request_ended(&mut self, request: RequestHandle, seen: bool) {
        if let Some(open) = self.requests.remove(&request.0) {
            if seen {
                memory::end_loan(Borrower::Operation(open.id));
            }
            log(Event::RequestEnded { id: open.id, seen });
        }
    }

    /// A rank on which an operation is still deferred.
    pub fn unfinished(&self) -> Option<Process> {
        let mut pending = self.queues.values().flat_map(|queue| &queue.pending);
        pending.find_map(|it| Some(it.operation.as_ref()?.member().memory.owner()))
    }

    pub fn before_sync(&mut self, state: &mut State, window: &Window, call: SyncCall) {
        let (me, no_put) = (window.rank, &window.control.slots()[window.rank].no_put);
        let release = |key| log(Event::Release(key));
        match call {
            SyncCall::Fence(_) | SyncCall::Free => {
                self.complete(state, window, None, false);
                let odd = self.odd_fences.entry(window.context).or_default();
                *odd = !*odd;
                let is_given = matches!(call, SyncCall::Fence(given) if given & MODE_NOPUT != 0);
                no_put[usize::from(*odd)].store(is_given, Relaxed);
                release(Key::Fence(window.context, *odd));
            }
            SyncCall::Post(origins, assertions) => {
                no_put[POSTED].store(assertions & MODE_NOPUT != 0, Relaxed);
                for &origin in origins {
                    release(Key::Post(epoch(window, me, origin)));
                }
            }
            SyncCall::Complete(targets) => {
                self.complete(state, window, None, true);
                for &target in targets {
                    release(Key::Complete(epoch(window, target, me)));
                }
            }
            SyncCall::Unlock(target, mode) => {
                self.complete(state, window, Some(target), false);
                release(lock_key(window, target, mode));
            }
            SyncCall::UnlockAll => {
                self.complete(state, window, None, false);
                (0..window.members.len()).for_each(|it| release(lock_key(window, it, Shared)));
            }
            SyncCall::Flush(target) => self.complete(state, window, target, false),
            SyncCall::FlushLocal(target) => {
                for (_, queue) in self.queues.range_mut(queues_of(window, target)) {
                    queue.flush_locally(state);
                }
                log_flush(window, target, true);
            }
            _ => {}
        }
    }

    pub fn after_sync(&mut self, window: &Window, call: SyncCall) {
        let (me, context) = (window.rank, window.context);
        let acquire = |key| log(Event::Acquire(key));
        match call {
            SyncCall::Fence(_) => acquire(Key::Fence(context, self.odd_fences[&context])),
            SyncCall::Free => {
                let odd = self.odd_fences.remove(&context) == Some(true);
                acquire(Key::Fence(context, odd));
                for mapping in window.mappings() {
                    recorder::log_mapping(mapping, false);
                }
            }
            SyncCall::Start(targets) => {
                for &target in targets {
                    acquire(Key::Post(epoch(window, target, me)));
                }
            }
            SyncCall::Wait(origins) => {
                for &origin in origins {
                    let key = Key::Complete(epoch(window, me, origin));
                    acquire(key);
                    log(Event::EndExposure(key));
                }
            }
            // Under MPI_MODE_NOCHECK no lock is taken, so none orders anything.
            SyncCall::Lock(target, EpochState::Locked(mode)) => {
                acquire(lock_key(window, target, Exclusive));
                if mode == Exclusive {
                    acquire(lock_key(window, target, Shared));
                }
            }
            SyncCall::LockAll(EpochState::Locked(_)) => {
                (0..window.members.len()).for_each(|it| acquire(lock_key(window, it, Exclusive)));
            }
            _ => {}
        }
    }
}
