//! Sleeping on a futex, and being woken.

use crate::atomics::{AtomicU32, RELAXED, UnsafeCell, Weakened};
use crate::shm::bell::{Bell, Nap};
use crate::{explore, explore_up_to, failure_without, holds_only_with, increment, value};
use std::time::Duration;

#[test]
fn a_rank_with_news_is_never_left_stuck() {
    let model = || {
        explore::<(Bell, AtomicU32), _, _>(
            |(bell, news)| {
                let nap = bell.arm();
                if news.load(RELAXED) == 0 {
                    bell.mark_stuck(nap);
                }
            },
            |(bell, news)| {
                news.store(1, RELAXED);
                bell.ring();
            },
            |(bell, _), (), ()| assert_eq!(bell.stuck(), None),
        );
    };
    holds_only_with(model, &[Weakened::Fence]);
}

#[test]
fn no_wake_up_is_lost() {
    // With two rings, the first one's wake may come late and meet the bell armed anew.
    let model = || {
        explore_up_to::<(Bell, AtomicU32), _, _>(
            Some(3),
            |(bell, news)| {
                loop {
                    let token = bell.arm();
                    if news.load(RELAXED) == 2 {
                        return bell.disarm();
                    }
                    bell.mark_stuck(token);
                    while !bell.sleep(token, None) {}
                }
            },
            |(bell, news)| {
                for count in 1..=2 {
                    news.store(count, RELAXED);
                    bell.ring();
                }
            },
            |(bell, _), (), ()| assert!(bell.is_awake()),
        );
    };
    model();
    let failure = failure_without(Weakened::Fence, model);
    assert!(failure.starts_with("deadlock"), "{failure}");
}

/// A bell that was armed before the threads started, and data for its sleeper.
struct Armed {
    bell: Bell,
    token: Nap,
    data: UnsafeCell<u32>,
}

impl Default for Armed {
    fn default() -> Self {
        let (bell, data): (Bell, _) = Default::default();
        let token = bell.arm();
        Self { bell, token, data }
    }
}

#[test]
fn a_woken_sleeper_sees_what_came_before_the_ring() {
    let model = || {
        explore::<Armed, _, _>(
            |Armed { bell, token, data }| {
                let rang = bell.sleep(*token, Some(Duration::ZERO)) || bell.sleep(*token, None);
                rang.then(|| value(data))
            },
            |Armed { bell, data, .. }| {
                increment(data);
                // The fence in `ring` would stand in for a missing release.
                bell.ring_after_fence();
            },
            |_, seen, ()| assert_eq!(seen, Some(1)),
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}
