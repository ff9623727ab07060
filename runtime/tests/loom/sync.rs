//! Locks, the barrier, and post/start/complete/wait.

use crate::atomics::{UnsafeCell, Weakened};
use crate::shm::barrier::Barrier;
use crate::shm::epochs::EpochCounters;
use crate::shm::spin::SpinLock;
use crate::shm::window_lock::{LockMode, WindowLock};
use crate::{explore, holds_only_with, increment, until, value};
use loom::thread;
use std::mem::ManuallyDrop;

#[test]
fn the_spin_lock_excludes() {
    fn add((lock, counter): &(SpinLock, UnsafeCell<u32>)) {
        // Once a model has failed, loom cannot run the guard's store.
        let guard = ManuallyDrop::new(lock.lock(|_| thread::yield_now()));
        increment(counter);
        drop(ManuallyDrop::into_inner(guard));
    }
    let model = || {
        explore(add, add, |(_, counter), (), ()| {
            assert_eq!(value(counter), 2)
        })
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}

#[test]
fn the_window_lock_keeps_a_writer_from_a_reader() {
    fn hold(lock: &WindowLock, mode: LockMode, work: impl FnOnce()) {
        until(|| lock.try_acquire(mode).then_some(()));
        work();
        assert_eq!(lock.release(mode), 1);
    }
    let model = || {
        explore::<(WindowLock, UnsafeCell<u32>), _, _>(
            |(lock, counter)| hold(lock, LockMode::Exclusive, || increment(counter)),
            |(lock, counter)| hold(lock, LockMode::Shared, || assert!(value(counter) <= 1)),
            |_, (), ()| {},
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}

#[test]
fn a_waiter_gets_the_window_lock_or_is_seen_waiting() {
    let model = || {
        explore::<WindowLock, _, _>(
            |lock| {
                lock.try_acquire(LockMode::Exclusive) && {
                    lock.release(LockMode::Exclusive);
                    lock.waiters() > 0
                }
            },
            |lock| {
                lock.join_waiters();
                lock.try_acquire(LockMode::Exclusive)
            },
            |_, seen, acquired| assert!(seen || acquired),
        );
    };
    holds_only_with(model, &[Weakened::Fence]);
}

#[test]
fn the_barrier_orders_what_came_before_it() {
    fn pass(barrier: &Barrier) {
        let arrival = barrier.arrive(2);
        until(|| (arrival.last || barrier.passed(arrival)).then_some(()));
    }
    let model = || {
        explore::<(Barrier, UnsafeCell<u32>), _, _>(
            |(barrier, counter)| {
                increment(counter);
                pass(barrier);
            },
            |(barrier, counter)| {
                pass(barrier);
                value(counter)
            },
            |_, (), seen| assert_eq!(seen, 1),
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}

#[test]
fn post_and_complete_hand_the_window_back_and_forth() {
    // Each side adds 1 in its turn. In the second epoch, neither may take the first for it.
    let model = || {
        explore::<(EpochCounters, UnsafeCell<u32>), _, _>(
            |(epochs, window)| {
                [(); 2].map(|()| {
                    increment(window);
                    epochs.post();
                    until(|| (!epochs.is_exposed()).then_some(()));
                    value(window)
                })
            },
            |(epochs, window)| {
                [(); 2].map(|()| {
                    until(|| epochs.is_exposed().then_some(()));
                    let seen = value(window);
                    increment(window);
                    epochs.complete();
                    seen
                })
            },
            |_, target_saw, origin_saw| assert_eq!((origin_saw, target_saw), ([1, 3], [2, 4])),
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}
