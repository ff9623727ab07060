//! How a waiting rank shares a core: whether it yields, and on which core it does.

use crate::job::{Job, Process};
use crate::sys;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A yield this long gave a whole time slice to a process that computes.
const SLOW_YIELD: Duration = Duration::from_millis(1);
/// A sleeper would have been woken sooner, so slow yields may take only one part in this many.
const SLOW_SHARE: u32 = 32;
/// What slow yields may take at a stretch. A few come whenever another rank starts or faults pages in.
const ALLOWANCE: Duration = Duration::from_millis(10);
/// The most that one yield counts for, in case the process was stopped.
const SLOWEST_YIELD: Duration = Duration::from_millis(25);

/// The time that yields have lost.
pub struct YieldAccount {
    settled_at: Instant,
}

impl YieldAccount {
    pub fn new(now: Instant) -> Self {
        Self { settled_at: now }
    }

    pub fn allows(&self, now: Instant) -> bool {
        self.settled_at <= now + ALLOWANCE * SLOW_SHARE
    }

    pub fn charge(&mut self, start: Instant, lost: Duration) {
        if lost > SLOW_YIELD {
            self.settled_at = self.settled_at.max(start) + lost.min(SLOWEST_YIELD) * SLOW_SHARE;
        }
    }
}

/// Evens out the ranks that are awake over the cores, by moving this one if it should. Linux is slow
/// to move a process that ran a moment ago, as every rank that yields has, and an epoch lasts as
/// long as the fullest core takes. The rank is left free to run wherever it was before.
pub fn spread(job: &Job, me: Process) {
    let Some(here) = sys::current_core() else {
        return;
    };
    job.block(me).core.store(here + 1, Relaxed);
    let seat = |process| {
        let core = job.block(process).core.load(Relaxed).checked_sub(1)?;
        job.bell(process).is_awake().then_some((process, core))
    };
    let seats: Vec<_> = job.processes().filter_map(seat).collect();
    let allowed = sys::Cores::allowed();
    if let Some(core) = better_core(me, here, &seats, allowed.iter()) {
        job.block(me).core.store(core + 1, Relaxed);
        allowed.move_to(core);
    }
}

/// Only the last rank on a core leaves it, so that they do not all go at once.
fn better_core(
    me: Process,
    here: usize,
    seats: &[(Process, usize)],
    allowed: impl Iterator<Item = usize>,
) -> Option<usize> {
    let on = |core| seats.iter().filter(move |seat| seat.1 == core);
    on(here).next_back().filter(|last| last.0 == me)?;
    let emptiest = allowed.min_by_key(|&core| on(core).count())?;
    (on(emptiest).count() + 1 < on(here).count()).then_some(emptiest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    const SLICE: Duration = Duration::from_millis(3);

    #[test]
    fn slow_yields_at_the_start_do_not_stop_yielding() {
        let start = Instant::now();
        let mut account = YieldAccount::new(start);
        account.charge(start, SLICE);
        account.charge(start + SLICE, SLICE);
        assert!(account.allows(start + 2 * SLICE));
    }

    #[test]
    fn beside_a_process_that_computes_yields_lose_a_small_share() {
        let (start, span) = (Instant::now(), Duration::from_secs(10));
        let mut account = YieldAccount::new(start);
        let (mut now, mut lost) = (start, Duration::ZERO);
        while now < start + span {
            if account.allows(now) {
                account.charge(now, SLICE);
                lost += SLICE;
            }
            now += SLICE;
        }
        let share = span / SLOW_SHARE;
        assert!((share..=share + ALLOWANCE + SLICE).contains(&lost));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn ranks_come_to_rest_evenly_spread(start in prop::collection::vec(0..4usize, 1..24)) {
            let mut seats: Vec<_> = (0..).map(Process).zip(start).collect();
            let wish = |seats: &[(Process, usize)], rank: usize| {
                better_core(seats[rank].0, seats[rank].1, seats, 0..4)
            };
            for _ in 0..seats.len() {
                for rank in 0..seats.len() {
                    seats[rank].1 = wish(&seats, rank).unwrap_or(seats[rank].1);
                }
            }
            prop_assert!((0..seats.len()).all(|rank| wish(&seats, rank).is_none()));
            let mut loads = [0, 1, 2, 3].map(|core| seats.iter().filter(|seat| seat.1 == core).count());
            loads.sort();
            prop_assert!(loads[3] - loads[0] <= 1);
        }
    }
}
