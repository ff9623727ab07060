//! Holds one-sided operations back until the call that must complete them, and logs the order that
//! each synchronisation call guarantees (MPI 3.1 sections 11.5 and 11.7).

use super::event::{Aim, Bytes, Event, Key, OperationId, Part};
use super::recorder::{self, each_run, log};
use crate::abi::{MODE_NOCHECK, MODE_NOPUT};
use crate::comm::ContextId;
use crate::datatype::Buffer;
use crate::error::Result;
use crate::fault;
use crate::remote::Action;
use crate::request::{RequestHandle, Work};
use crate::rma::{EpochState, Flavor, Operation, SyncCall, Window};
use crate::shm::window_lock::LockMode;
use crate::state::Runtime;
use crate::world::Process;
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering::Relaxed;

/// The place of a post in `Window::no_put`.
const POSTED: usize = 2;

#[derive(Default)]
pub struct Deferred {
    /// By window and target.
    queues: BTreeMap<(u32, usize), Queue>,
    /// The operations of requests that the program has not completed.
    requests: HashMap<i32, Ticket>,
    /// Whether each window has had an odd number of fences.
    odd_fences: HashMap<ContextId, bool>,
}

/// The operations on one target that are not yet complete there, oldest first.
#[derive(Default)]
struct Queue {
    held: Vec<Held>,
    /// All before this are complete at the origin.
    flushed: usize,
    /// All accumulates before this have been carried out.
    accumulated: usize,
}

struct Held {
    id: OperationId,
    action: Action,
    /// `None` once it has been carried out.
    operation: Option<Box<Operation>>,
    /// Its request, until that is complete.
    request: Option<RequestHandle>,
}

struct Ticket {
    id: OperationId,
    writes: bool,
    queue: (u32, usize),
    index: usize,
    /// Whether a test has already been told that the request is not complete.
    refused: bool,
}

pub fn window_created(window: &Window) {
    let is_reachable = |rank| rank == window.rank || window.facts.flavor == Flavor::Shared;
    for (_, member) in window
        .members
        .iter()
        .enumerate()
        .filter(|&(rank, _)| is_reachable(rank))
    {
        recorder::watch(Bytes::at(member.base, member.size));
    }
}

/// Holds an update against what its target asserted when it opened the epoch (section 11.5.5).
fn check_no_put(runtime: &Runtime, Operation { window, target, .. }: &Operation) -> Result<()> {
    let odd = runtime.checker.deferred.odd_fences.get(&window.context) == Some(&true);
    let (epoch, call) = match window.members[*target].epoch.get() {
        EpochState::Closed => (usize::from(odd), "MPI_Win_fence"),
        EpochState::Started => (POSTED, "MPI_Win_post"),
        EpochState::Locked { .. } => return Ok(()),
    };
    let is_barred = window.no_put(*target)[epoch].load(Relaxed);
    ensure!(
        !is_barred,
        FALSE_ASSERTION,
        "rank {target} gave MPI_MODE_NOPUT to {call}, and this updates its window"
    );
    Ok(())
}

/// Takes over a checked operation.
pub fn hold(
    runtime: &mut Runtime,
    operation: Operation,
    request: Option<RequestHandle>,
) -> Result<()> {
    if operation.action.writes() && operation.bytes() > 0 {
        check_no_put(runtime, &operation)?;
    }
    let (window, action) = (&operation.window, operation.action);
    let member = &window.members[operation.target];
    let aim = Aim {
        window: window.context,
        target: member.process,
        action,
        space: if member.direct {
            runtime.me
        } else {
            member.process
        },
        base: (window.facts.flavor != Flavor::Dynamic).then_some(member.base as u64),
        same_op: action.is_atomic()
            && window.info.borrow().get(b"accumulate_ops") == Some(b"same_op"),
    };
    let id = runtime.checker.issue(runtime.call, Some(aim));
    for buffer in operation.source.iter().chain(&operation.compare) {
        super::cover(id, Part::Source, buffer, buffer.bytes());
    }
    if let Some(buffer) = &operation.result {
        super::cover(id, Part::Sink, buffer, operation.bytes());
    }
    each_run(&operation.memory, operation.bytes(), |bytes| {
        log(Event::Covers {
            id,
            part: Part::Target,
            bytes,
        })
    });

    let (deferred, key) = (
        &mut runtime.checker.deferred,
        (window.context.0, operation.target),
    );
    let held = &mut deferred.queues.entry(key).or_default().held;
    if let Some(request) = request {
        runtime.requests[request].work = Some(Work::External);
        let ticket = Ticket {
            id,
            writes: action.writes(),
            queue: key,
            index: held.len(),
            refused: false,
        };
        deferred.requests.insert(request.0, ticket);
    }
    held.push(Held {
        id,
        action,
        operation: Some(Box::new(operation)),
        request,
    });
    Ok(())
}

impl Held {
    fn carry_out(&mut self, runtime: &mut Runtime) {
        let Some(operation) = self.operation.take() else {
            return;
        };
        // When ranks run freely, a write is logged before anyone can see it, and a read after it
        // has seen what it will.
        if self.action.writes() {
            log(Event::Landing(self.id));
        }
        fault::operation(runtime, *operation, self.request);
        if self.action.fetches() {
            log(Event::Fetched(self.id));
        }
    }

    fn complete_request(&mut self, runtime: &mut Runtime) {
        if let Some(request) = self.request.take() {
            runtime.complete(request);
        }
    }
}

/// Whether the hint `accumulate_ordering` (section 11.7.2) names an order, such as `raw`.
fn promises(window: &Window, order: &str) -> bool {
    let info = window.info.borrow();
    let orders = String::from_utf8_lossy(info.get(b"accumulate_ordering").unwrap_or_default());
    orders.contains(order)
}

impl Queue {
    /// Frees an operation's buffers, and leaves as much as possible undone at the target.
    fn complete_at_origin(&mut self, runtime: &mut Runtime, index: usize) {
        let Held {
            action, operation, ..
        } = &mut self.held[index];
        match operation {
            Some(operation) if !action.fetches() => {
                operation.source = operation.source.as_ref().map(Buffer::snapshot)
            }
            Some(operation) if action.is_atomic() => {
                let orders: &[&str] = if action.writes() {
                    &["raw", "waw", "war", "rar"]
                } else {
                    &["raw", "rar"]
                };
                if orders
                    .iter()
                    .any(|order| promises(&operation.window, order))
                {
                    let earlier = self.held[self.accumulated.min(index)..index].iter_mut();
                    earlier
                        .filter(|held| held.action.is_atomic())
                        .for_each(|held| held.carry_out(runtime));
                    self.accumulated = self.accumulated.max(index);
                }
                self.held[index].carry_out(runtime);
            }
            _ => self.held[index].carry_out(runtime),
        }
        self.held[index].complete_request(runtime);
    }

    fn flush_locally(&mut self, runtime: &mut Runtime) {
        for index in std::mem::replace(&mut self.flushed, self.held.len())..self.held.len() {
            self.complete_at_origin(runtime, index);
            log_origin_completion(self.held[index].id, self.held[index].action.writes());
        }
    }

    /// Carries everything out, in an order that the seed picks among those that the standard allows.
    fn carry_out(&mut self, runtime: &mut Runtime, window: &Window) {
        let accumulates = || {
            self.held
                .iter()
                .map(|held| held.action)
                .filter(|action| action.is_atomic())
        };
        let is_ordered = accumulates().nth(1).is_some() && {
            let (reads, writes) = (
                accumulates().any(Action::fetches),
                accumulates().any(Action::writes),
            );
            let orders = [
                ("rar", reads),
                ("raw", reads && writes),
                ("war", reads && writes),
                ("waw", writes),
            ];
            orders
                .into_iter()
                .any(|(order, applies)| applies && promises(window, order))
        };
        let mut order: Vec<usize> = (0..self.held.len()).collect();
        for last in (1..order.len()).rev() {
            order.swap(last, runtime.checker.random() as usize % (last + 1));
        }
        let mut next_accumulate = 0;
        for mut index in order {
            if is_ordered && self.held[index].action.is_atomic() {
                while !self.held[next_accumulate].action.is_atomic() {
                    next_accumulate += 1;
                }
                index = next_accumulate;
                next_accumulate += 1;
            }
            self.held[index].carry_out(runtime);
        }
    }
}

/// An operation that only reads is over at the target too, once its result has come.
fn log_origin_completion(id: OperationId, writes: bool) {
    log(Event::CompleteAtOrigin(id));
    if !writes {
        log(Event::CompleteAtTarget(id));
    }
}

/// The targets on which operations are held: `target`, or any.
fn busy_targets(runtime: &Runtime, window: &Window, target: Option<usize>) -> Vec<(u32, usize)> {
    let (first, last) = (target.unwrap_or(0), target.unwrap_or(usize::MAX));
    let queues = runtime
        .checker
        .deferred
        .queues
        .range((window.context.0, first)..=(window.context.0, last));
    queues.map(|(&key, _)| key).collect()
}

fn let_others_go_first() {
    if let Some(turns) = recorder::turns() {
        turns.before_completing();
    }
}

fn with_queue(
    runtime: &mut Runtime,
    key: (u32, usize),
    work: impl FnOnce(&mut Queue, &mut Runtime),
) {
    if let Some(mut queue) = runtime.checker.deferred.queues.remove(&key) {
        work(&mut queue, runtime);
        runtime.checker.deferred.queues.insert(key, queue);
    }
}

/// Completes operations. With `exposed`, an update completes at its target only in `MPI_Win_wait`.
fn complete(runtime: &mut Runtime, window: &Window, target: Option<usize>, exposed: bool) {
    let keys = busy_targets(runtime, window, target);
    if !keys.is_empty() {
        let_others_go_first();
    }
    let mut queues: Vec<_> = keys
        .iter()
        .filter_map(|key| runtime.checker.deferred.queues.remove_entry(key))
        .collect();
    queues
        .iter_mut()
        .for_each(|(_, queue)| queue.carry_out(runtime, window));
    for ((_, target), queue) in queues {
        let key = Key::Complete {
            window: window.context,
            target: window.group[target],
            origin: runtime.me,
        };
        for mut held in queue.held {
            let (id, writes) = (held.id, held.action.writes());
            held.complete_request(runtime);
            log_origin_completion(id, writes);
            if writes {
                log(if exposed {
                    Event::Entrust { id, key }
                } else {
                    Event::CompleteAtTarget(id)
                });
            }
        }
    }
}

/// The first test of a request finds it incomplete. Any other inquiry completes it.
pub fn requests_awaited(runtime: &mut Runtime, requests: &[RequestHandle]) {
    if runtime.checker.deferred.requests.is_empty() {
        return;
    }
    let waits = runtime.call.starts_with("MPI_Wait");
    for &request in requests {
        let is_complete = runtime.is_complete(request);
        let Some(ticket) = runtime.checker.deferred.requests.get_mut(&request.0) else {
            continue;
        };
        if !is_complete && (waits || std::mem::replace(&mut ticket.refused, true)) {
            let (key, index) = (ticket.queue, ticket.index);
            with_queue(runtime, key, |queue, runtime| {
                queue.complete_at_origin(runtime, index)
            });
        }
    }
}

/// The program lets go of a request, and has `seen` it complete or not.
pub fn request_ended(runtime: &mut Runtime, request: RequestHandle, seen: bool) {
    if let Some(ticket) = runtime
        .checker
        .deferred
        .requests
        .remove(&request.0)
        .filter(|_| seen)
    {
        log_origin_completion(ticket.id, ticket.writes);
    }
}

/// A rank on which an operation is still held.
pub fn unfinished(runtime: &Runtime) -> Option<Process> {
    let mut held = runtime
        .checker
        .deferred
        .queues
        .values()
        .flat_map(|queue| &queue.held);
    held.find_map(|held| {
        held.operation
            .as_ref()
            .map(|it| it.window.members[it.target].process)
    })
}

fn lock_key(window: &Window, target: usize, mode: LockMode) -> Key {
    Key::Lock {
        window: window.context,
        target: window.group[target],
        exclusive: mode == LockMode::Exclusive,
    }
}

pub fn before_sync(runtime: &mut Runtime, window: &Window, call: SyncCall) {
    let (me, context) = (runtime.me, window.context);
    match call {
        SyncCall::Fence { .. } | SyncCall::Free => {
            complete(runtime, window, None, false);
            let odd = runtime
                .checker
                .deferred
                .odd_fences
                .entry(context)
                .or_default();
            *odd = !*odd;
            let no_put =
                matches!(call, SyncCall::Fence { assertions } if assertions & MODE_NOPUT != 0);
            window.no_put(window.rank)[usize::from(*odd)].store(no_put, Relaxed);
            log(Event::Release(Key::Fence {
                window: context,
                odd: *odd,
            }));
        }
        SyncCall::Post {
            origins,
            assertions,
        } => {
            window.no_put(window.rank)[POSTED].store(assertions & MODE_NOPUT != 0, Relaxed);
            for &origin in origins {
                log(Event::Release(Key::Post {
                    window: context,
                    target: me,
                    origin: window.group[origin],
                }));
            }
        }
        SyncCall::Complete { targets } => {
            complete(runtime, window, None, true);
            for &target in targets {
                log(Event::Release(Key::Complete {
                    window: context,
                    target: window.group[target],
                    origin: me,
                }));
            }
        }
        SyncCall::Unlock { target, mode } => {
            complete(runtime, window, Some(target), false);
            log(Event::Release(lock_key(window, target, mode)));
        }
        SyncCall::UnlockAll => {
            complete(runtime, window, None, false);
            (0..window.members.len())
                .for_each(|target| log(Event::Release(lock_key(window, target, LockMode::Shared))));
        }
        SyncCall::Flush {
            target,
            local: false,
        } => complete(runtime, window, target, false),
        SyncCall::Flush {
            target,
            local: true,
        } => {
            for key in busy_targets(runtime, window, target) {
                with_queue(runtime, key, Queue::flush_locally);
            }
        }
        SyncCall::Start { .. }
        | SyncCall::Wait { .. }
        | SyncCall::Lock { .. }
        | SyncCall::LockAll { .. }
        | SyncCall::Memory => {}
    }
}

pub fn after_sync(runtime: &mut Runtime, window: &Window, call: SyncCall) {
    let (me, context) = (runtime.me, window.context);
    match call {
        SyncCall::Fence { .. } | SyncCall::Free => {
            let odd_fences = &mut runtime.checker.deferred.odd_fences;
            log(Event::Acquire(Key::Fence {
                window: context,
                odd: odd_fences[&context],
            }));
            if matches!(call, SyncCall::Free) {
                odd_fences.remove(&context);
            }
        }
        SyncCall::Start { targets } => {
            for &target in targets {
                log(Event::Acquire(Key::Post {
                    window: context,
                    target: window.group[target],
                    origin: me,
                }));
            }
        }
        SyncCall::Wait { origins } => {
            for &origin in origins {
                let key = Key::Complete {
                    window: context,
                    target: me,
                    origin: window.group[origin],
                };
                log(Event::Acquire(key));
                log(Event::Settle(key));
            }
        }
        // Under MPI_MODE_NOCHECK no lock is taken, so none orders anything.
        SyncCall::Lock {
            target,
            mode,
            assertions,
        } if assertions & MODE_NOCHECK == 0 => {
            log(Event::Acquire(lock_key(
                window,
                target,
                LockMode::Exclusive,
            )));
            if mode == LockMode::Exclusive {
                log(Event::Acquire(lock_key(window, target, LockMode::Shared)));
            }
        }
        SyncCall::LockAll { assertions } if assertions & MODE_NOCHECK == 0 => {
            (0..window.members.len()).for_each(|target| {
                log(Event::Acquire(lock_key(
                    window,
                    target,
                    LockMode::Exclusive,
                )))
            });
        }
        _ => {}
    }
}
