//! Sleeping on a futex, and being woken.

use crate::atomics::{AtomicU32, RELAXED, UnsafeCell, Weakened};
use crate::shm::doorbell::{Doorbell, WaitToken};
use crate::{explore, explore_up_to, failure_without, holds_only_with, increment, value};
use std::time::Duration;

#[test]
fn a_rank_with_news_is_never_left_stuck() {
    let model = || {
        explore::<(Doorbell, AtomicU32), _, _>(
            |(doorbell, news)| {
                let token = doorbell.arm();
                if news.load(RELAXED) == 0 {
                    doorbell.mark_stuck(token);
                }
            },
            |(doorbell, news)| {
                news.store(1, RELAXED);
                doorbell.ring();
            },
            |(doorbell, _), (), ()| assert_eq!(doorbell.stuck(), None),
        );
    };
    holds_only_with(model, &[Weakened::Fence]);
}

#[test]
fn no_wake_up_is_lost() {
    // With two rings, the first one's wake may come late and meet the doorbell armed anew.
    let model = || {
        explore_up_to::<(Doorbell, AtomicU32), _, _>(
            Some(3),
            |(doorbell, news)| {
                loop {
                    let token = doorbell.arm();
                    if news.load(RELAXED) == 2 {
                        return doorbell.disarm();
                    }
                    doorbell.mark_stuck(token);
                    while !doorbell.sleep(token, None) {}
                }
            },
            |(doorbell, news)| {
                for count in 1..=2 {
                    news.store(count, RELAXED);
                    doorbell.ring();
                }
            },
            |(doorbell, _), (), ()| assert!(doorbell.is_awake()),
        );
    };
    model();
    let failure = failure_without(Weakened::Fence, model);
    assert!(failure.starts_with("deadlock"), "{failure}");
}

/// A doorbell that was armed before the threads started, and data for its sleeper.
struct Armed {
    doorbell: Doorbell,
    token: WaitToken,
    data: UnsafeCell<u32>,
}

impl Default for Armed {
    fn default() -> Self {
        let (doorbell, data): (Doorbell, _) = Default::default();
        let token = doorbell.arm();
        Self {
            doorbell,
            token,
            data,
        }
    }
}

#[test]
fn a_woken_sleeper_sees_what_came_before_the_ring() {
    let model = || {
        explore::<Armed, _, _>(
            |Armed {
                 doorbell,
                 token,
                 data,
             }| {
                let rang =
                    doorbell.sleep(*token, Some(Duration::ZERO)) || doorbell.sleep(*token, None);
                rang.then(|| value(data))
            },
            |Armed { doorbell, data, .. }| {
                increment(data);
                // The fence in `ring` would stand in for a missing release.
                doorbell.ring_after_fence();
            },
            |_, seen, ()| assert_eq!(seen, Some(1)),
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}
