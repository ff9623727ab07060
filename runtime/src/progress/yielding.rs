//! How a waiting rank shares a core: whether it yields, and on which core it does.

use crate::callback::Unlock;
use crate::group::Process;
use crate::state::Runtime;
use crate::sys;
use crate::world::World;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A yield this long gave a whole time slice to a process that computes. A sleeper would have been
/// woken sooner, so the rank does not yield again for a multiple of the time that it lost.
const SLOW_YIELD: Duration = Duration::from_millis(1);
const YIELD_PENALTY: u32 = 32;
const LONGEST_PENALTY: Duration = Duration::from_millis(500);
/// A slow yield with none this shortly before it was likely another rank's brief work, such as
/// clearing a buffer, and its penalty is only the time lost.
const REPEAT: Duration = Duration::from_millis(100);
/// Ranks that are starting take whole slices too. So that this earns no penalty, an oversubscribed rank
/// sleeps in place of its first yields.
const EARLY_YIELDS: u64 = 16;
/// Yields of an oversubscribed rank between looks at how the ranks are spread.
const YIELDS_TO_SPREAD: u64 = 32;

#[derive(Default)]
pub struct Yields {
    /// Those asked for, whether made or not.
    count: u64,
    barred_until: Duration,
}

impl Yields {
    fn penalize(&mut self, start: Duration, lost: Duration) {
        let repeats = start < self.barred_until + REPEAT;
        let penalty = if repeats { lost * YIELD_PENALTY } else { lost };
        self.barred_until = start + lost + LONGEST_PENALTY.min(penalty);
    }
}

/// False, without yielding, if yields have lately been slow or are bound to be.
pub fn try_yield(rt: &mut Runtime) -> bool {
    let (start, header) = (sys::clock(), rt.transport.world.header);
    let (oversubscribed, yields) = (rt.waiter.oversubscribed, &mut rt.waiter.yields);
    yields.count += 1;
    let is_early = oversubscribed && yields.count <= EARLY_YIELDS;
    if is_early || start < yields.barred_until {
        return false;
    }
    rt.unlocked(std::thread::yield_now);
    let (lost, yields) = (sys::clock() - start, &mut rt.waiter.yields);
    if lost > SLOW_YIELD {
        yields.penalize(start, lost);
        let until = yields.barred_until.as_micros() as u64;
        header.contended_until.fetch_max(until, Relaxed);
    } else if oversubscribed && yields.count.is_multiple_of(YIELDS_TO_SPREAD) {
        // A core may be empty of ranks because something else computes there.
        if header.contended_until.load(Relaxed) <= start.as_micros() as u64 {
            spread(&rt.transport.world, rt.transport.me);
        }
    }
    true
}

/// Evens out the ranks that are awake over the cores, by moving this one if it should. Linux is slow
/// to move a process that ran a moment ago, as every rank that yields has, and an epoch lasts as
/// long as the fullest core takes. The rank is left free to run wherever it was before.
fn spread(world: &World, me: Process) {
    let Some(here) = sys::current_core() else {
        return;
    };
    world.block(me).core.store(here + 1, Relaxed);
    let awake = world
        .processes()
        .filter(|&it| world.doorbell(it).is_awake());
    let core_of = |process| world.block(process).core.load(Relaxed).checked_sub(1);
    let places: Vec<_> = awake.filter_map(|it| Some((it, core_of(it)?))).collect();
    let allowed = sys::Cores::allowed();
    if let Some(core) = better_core(me, here, &places, allowed.iter()) {
        world.block(me).core.store(core + 1, Relaxed);
        allowed.move_to(core);
    }
}

/// Only the last rank on a core leaves it, so that they do not all go at once.
fn better_core(
    me: Process,
    here: usize,
    places: &[(Process, usize)],
    allowed: impl Iterator<Item = usize>,
) -> Option<usize> {
    let on = |core| places.iter().filter(move |place| place.1 == core);
    on(here).next_back().filter(|last| last.0 == me)?;
    let emptiest = allowed.min_by_key(|&core| on(core).count())?;
    (on(emptiest).count() + 1 < on(here).count()).then_some(emptiest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn only_a_repeated_slow_yield_bars_yielding_for_long() {
        let (mut yields, slice) = (Yields::default(), Duration::from_millis(3));
        let mut barred_after = |pause| {
            let start = yields.barred_until + pause;
            yields.penalize(start, slice);
            yields.barred_until - start - slice
        };
        assert_eq!(barred_after(REPEAT), slice);
        assert_eq!(barred_after(slice), slice * YIELD_PENALTY);
        assert_eq!(barred_after(slice), slice * YIELD_PENALTY);
        assert_eq!(barred_after(REPEAT), slice);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn ranks_come_to_rest_evenly_spread(start in prop::collection::vec(0..4usize, 1..24)) {
            let mut places: Vec<_> = (0..).map(Process).zip(start).collect();
            let wanted = |places: &[(Process, usize)], rank: usize| {
                better_core(places[rank].0, places[rank].1, places, 0..4)
            };
            for _ in 0..places.len() {
                for rank in 0..places.len() {
                    places[rank].1 = wanted(&places, rank).unwrap_or(places[rank].1);
                }
            }
            prop_assert!((0..places.len()).all(|rank| wanted(&places, rank).is_none()));
            let mut loads = [0, 1, 2, 3].map(|core| places.iter().filter(|place| place.1 == core).count());
            loads.sort();
            prop_assert!(loads[3] - loads[0] <= 1);
        }
    }
}
