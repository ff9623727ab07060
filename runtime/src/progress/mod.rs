//! The one loop in which a call blocks. It spins, then yields, then sleeps on the rank's doorbell.

mod sleep;
mod yielding;

pub use sleep::report_deadlock;

use crate::callback::Unlock;
use crate::shm::doorbell::WaitToken;
use crate::state::{Runtime, State};
use crate::world::World;
use crate::{coll, p2p, sys};
use std::sync::atomic::Ordering::Relaxed;
use yielding::{Yields, try_yield};

/// Polls before the first yield, when each rank has a core: some ten microseconds.
const SPINS: u32 = 400;
/// Yields before sleeping. A yield hands the core over for a fraction of the cost of a futex.
const YIELDS: u32 = 400;
const OVERSUBSCRIBED_YIELDS: u32 = 16;

#[derive(Default)]
pub struct Waiter {
    /// Whether the thread level is `MPI_THREAD_MULTIPLE`.
    pub threaded: bool,
    /// Whether ranks outnumber cores.
    oversubscribed: bool,
    yields: Yields,
    /// The latest token of the doorbell, and how many threads sleep with it.
    sleepers: (WaitToken, usize),
    /// Counts the calls in which the program may be polling.
    polls: u32,
}

impl Waiter {
    pub fn new(world: &World, threaded: bool) -> Self {
        Self {
            threaded,
            oversubscribed: world.header.oversubscribed.load(Relaxed),
            ..Self::default()
        }
    }
}

/// Whether a wait is over.
pub type Ready<'a> = &'a mut dyn FnMut(&State) -> bool;
/// Says whom a call waits for. It is asked only in a deadlock.
pub type Whom<'a> = &'a dyn Fn(&State) -> String;

/// Does what can be done without waiting. True if anything was.
pub fn advance(rt: &mut Runtime) -> bool {
    let mut moved = rt.transport.peer_memory.serve();
    moved |= p2p::advance(rt);
    moved |= !rt.collectives.is_empty() && coll::advance(rt);
    moved |= rt.faults.progress(rt);
    if moved && rt.waiter.threaded {
        // This thread may have finished what another sleeps for.
        rt.transport.doorbell().ring_after_fence();
    }
    moved
}

/// Blocks until `ready`. Whoever makes it true from another process must ring this rank's doorbell.
pub fn wait_until(rt: &mut Runtime, ready: Ready, whom: Whom) {
    if ready(rt) {
        return;
    }
    let (spins, yields) = match rt.waiter {
        Waiter {
            oversubscribed: true,
            ..
        } => (0, OVERSUBSCRIBED_YIELDS),
        Waiter { threaded: true, .. } => (0, YIELDS),
        _ => (SPINS, YIELDS),
    };
    let mut idle = 0;
    rt.transport.peer_memory.set_polling(true);
    loop {
        let moved = advance(rt);
        if ready(rt) {
            break;
        }
        if moved || rt.checker.blocked(rt, whom) {
            idle = 0;
            if rt.waiter.threaded {
                rt.unlocked(|| ());
            }
        } else if idle < spins {
            idle += 1;
            std::hint::spin_loop();
        } else if idle < spins + yields && try_yield(rt) {
            idle += 1;
        } else if sleep::try_sleep(rt, ready, whom) {
            break;
        } else {
            idle = 0;
        }
    }
    rt.transport.peer_memory.set_polling(false);
}

/// Lets another rank have the core for a moment, where no doorbell will ring.
pub fn yield_core(rt: &mut Runtime) {
    if !try_yield(rt) {
        rt.unlocked(sys::sleep_briefly);
    }
}

/// For tests and probes: whether `ready` holds after one round of progress. If not, the program
/// will likely ask again, so other ranks are given the core.
pub fn poll(rt: &mut Runtime, ready: Ready) -> bool {
    if ready(rt) {
        return true;
    }
    advance(rt);
    if ready(rt) {
        return true;
    }
    rt.checker.polled();
    let competes = rt.waiter.oversubscribed || rt.waiter.threaded;
    if count_poll(rt, if competes { 16 } else { 1024 }) {
        yield_core(rt);
    } else if competes {
        try_yield(rt);
    }
    false
}

/// True once in every `period` polls.
#[inline]
fn count_poll(state: &mut State, period: u32) -> bool {
    state.waiter.polls = state.waiter.polls.wrapping_add(1);
    state.waiter.polls.is_multiple_of(period)
}

/// For one-sided calls that never block, but in which a program may poll a window. Now and then
/// it moves messages, and lets the rank that is polled for have the core.
#[inline]
pub fn maybe_progress(rt: &mut Runtime) {
    if count_poll(rt, 32) {
        progress_and_yield(rt);
    }
}

#[inline(never)]
fn progress_and_yield(rt: &mut Runtime) {
    advance(rt);
    if rt.waiter.oversubscribed && rt.waiter.polls.is_multiple_of(64) {
        yield_core(rt);
    }
}
