//! A flush completes every operation that its rank issued before it (MPI 4.1 section 12.5.4). So a
//! thread may rely on its own flush, also when another thread's came first and left it nothing to do.

use super::Map;
use super::access::Access;
use super::clock::{Actor, Clock, Moment};
use crate::check::event::{Flush, RmaTarget};
use crate::comm::ContextId;
use crate::group::Process;
use std::rc::Rc;

/// The completed accesses of one rank's operations, by window.
#[derive(Default)]
pub struct Flushes(Map<ContextId, Map<QueueId, Queue>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct QueueId {
    target: Process,
    issuer: Actor,
    /// Whether a local flush is enough.
    is_local: bool,
}

#[derive(Default)]
struct Queue {
    /// Sorted by the time of issue.
    accesses: Vec<(u64, Rc<Access>)>,
    /// The time of issue up to which each thread has flushed.
    flushed: Map<Actor, u64>,
}

impl Flushes {
    pub fn add(&mut self, rma: RmaTarget, issued: Moment, access: &Rc<Access>) {
        let id = QueueId {
            target: rma.target,
            issuer: issued.actor,
            is_local: !(access.is_at_target() && access.kind.writes()),
        };
        let queues = self.0.entry(rma.window).or_default();
        let accesses = &mut queues.entry(id).or_default().accesses;
        if accesses.len() == accesses.capacity() {
            // One that no location remembers can race no more.
            accesses.retain(|(_, access)| Rc::strong_count(access) > 1);
            accesses.reserve(accesses.len());
        }
        let place = accesses.partition_point(|&(time, _)| time <= issued.time);
        accesses.insert(place, (issued.time, access.clone()));
    }

    pub fn flush(&mut self, flush: Flush, clock: &Clock) {
        for (id, queue) in self.0.get_mut(&flush.window).into_iter().flatten() {
            if flush.target.is_some_and(|it| it != id.target) || flush.is_local && !id.is_local {
                continue;
            }
            // The issuer has ticked since each issue, and its next may have the present time.
            let known = clock.time_of(id.issuer) - u64::from(id.issuer == clock.now().actor);
            let flushed = queue.flushed.insert(clock.now().actor, known).unwrap_or(0);
            let place = |limit| queue.accesses.partition_point(|&(time, _)| time <= limit);
            for (_, access) in &queue.accesses[place(flushed)..place(known)] {
                access.complete(clock);
            }
        }
    }
}
