//! Model checks of the shipped queues and locks. Each model holds as written, and must fail once
//! release, acquire or the full fence is weakened to relaxed.

mod atomics;
mod channel;
mod doorbell;
mod requests;
mod sync;

use atomics::{UnsafeCell, WEAKENED, Weakened};
use loom::thread;
use std::sync::Arc;

macro_rules! invariant {
    ($condition:expr) => {
        assert!($condition)
    };
}

#[path = "../../src/shm"]
#[allow(dead_code, reason = "the models leave some accessors out")]
mod shm {
    use crate::atomics;

    pub mod barrier;
    pub mod bounce;
    pub mod channel;
    pub mod doorbell;
    pub mod epochs;
    pub mod handoff;
    pub mod spin;
    pub mod window_lock;
}

/// What two threads share. Loom's cells check what `Sync` would promise.
#[derive(Default)]
struct Both<T>(T);

// SAFETY: loom runs one thread at a time, and reports any access that is not ordered.
unsafe impl<T> Sync for Both<T> {}

/// Runs two parts at once on a fresh `T`, and then `conclude`, in every interleaving.
fn explore<T: Default + Send + 'static, A: 'static, B: 'static>(
    first: fn(&T) -> A,
    second: fn(&T) -> B,
    conclude: fn(&T, A, B),
) {
    explore_up_to(None, first, second, conclude);
}

/// As `explore`, for a model too long for that: only interleavings with so many preemptions.
fn explore_up_to<T: Default + Send + 'static, A: 'static, B: 'static>(
    preemptions: Option<usize>,
    first: fn(&T) -> A,
    second: fn(&T) -> B,
    conclude: fn(&T, A, B),
) {
    let scenario = move || {
        let shared = Arc::new(Both(Box::<T>::default()));
        let other = shared.clone();
        let thread = thread::spawn(move || second(&other.0));
        let outcome = first(&shared.0);
        conclude(&shared.0, outcome, thread.join().unwrap());
    };
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = preemptions;
    // Loom's default stack is too small to build a channel on.
    builder.check(move || {
        thread::Builder::new()
            .stack_size(1 << 18)
            .spawn(scenario)
            .unwrap()
            .join()
            .unwrap()
    });
}

fn holds_only_with(model: fn(), needed: &[Weakened]) {
    model();
    for &weakened in needed {
        failure_without(weakened, model);
    }
}

/// The message with which a model fails once an ordering is weakened. Panics if it still holds.
fn failure_without(weakened: Weakened, model: fn()) -> String {
    // A thread of its own, since a failed model leaves loom's state behind.
    let outcome = std::thread::spawn(move || {
        WEAKENED.set(weakened);
        model();
    });
    match outcome.join() {
        Ok(()) => panic!("the model holds without {weakened:?}"),
        Err(panic) => panic.downcast_ref().cloned().unwrap_or_default(),
    }
}

fn until<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    loop {
        match attempt() {
            Some(value) => return value,
            None => thread::yield_now(),
        }
    }
}

fn increment(counter: &UnsafeCell<u32>) {
    // SAFETY: loom checks the access.
    counter.with_mut(|counter| unsafe { *counter += 1 });
}

fn value(counter: &UnsafeCell<u32>) -> u32 {
    // SAFETY: loom checks the access.
    counter.with(|counter| unsafe { *counter })
}
