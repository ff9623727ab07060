//! The twin of `src/shm/atomics.rs`, built on loom, with orderings that a test can weaken.

pub use loom::cell::UnsafeCell;
use loom::sync::Mutex;
pub use loom::sync::atomic::{AtomicU64, Ordering};
use loom::thread::{self, Thread};
use std::cell::Cell;
use std::time::Duration;

pub const RELAXED: Ordering = Ordering::Relaxed;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weakened {
    Nothing,
    Release,
    Acquire,
    Fence,
}

thread_local! {
    // Loom runs all of a model's threads on the one that called it.
    pub static WEAKENED: Cell<Weakened> = const { Cell::new(Weakened::Nothing) };
}

pub fn acquire() -> Ordering {
    if WEAKENED.get() == Weakened::Acquire {
        RELAXED
    } else {
        Ordering::Acquire
    }
}

pub fn release() -> Ordering {
    if WEAKENED.get() == Weakened::Release {
        RELAXED
    } else {
        Ordering::Release
    }
}

pub fn acquire_release() -> Ordering {
    match WEAKENED.get() {
        Weakened::Acquire => Ordering::Release,
        Weakened::Release => Ordering::Acquire,
        _ => Ordering::AcqRel,
    }
}

pub fn full_fence() {
    if WEAKENED.get() != Weakened::Fence {
        loom::sync::atomic::fence(Ordering::SeqCst);
    }
}

/// Loom's atomic, with the queue of sleepers that the kernel keeps for a futex.
#[derive(Default)]
pub struct AtomicU32 {
    word: loom::sync::atomic::AtomicU32,
    sleepers: Mutex<Vec<Thread>>,
}

impl std::ops::Deref for AtomicU32 {
    type Target = loom::sync::atomic::AtomicU32;

    fn deref(&self) -> &Self::Target {
        &self.word
    }
}

/// Compares and sleeps in one step. Only `futex_wake` on the same word ends the sleep, so a lost
/// wake-up is a deadlock. A time limit always expires, after the other threads have had a turn.
pub fn futex_wait(futex: &AtomicU32, expected: u32, limit: Option<Duration>) {
    if limit.is_some() {
        return thread::yield_now();
    }
    let mut sleepers = futex.sleepers.lock().unwrap();
    if futex.load(RELAXED) == expected {
        sleepers.push(thread::current());
        drop(sleepers);
        thread::park();
    }
}

/// Wakes all who sleep now, and leaves nothing behind for a later sleeper.
pub fn futex_wake(futex: &AtomicU32) {
    for sleeper in futex.sleepers.lock().unwrap().drain(..) {
        sleeper.unpark();
    }
}

#[derive(Default)]
pub struct Padded<T>(pub T);

/// `SharedBytes` finds races block by block, so a model's ranges must be whole blocks.
pub const BLOCK: usize = 8 << 10;

/// Real bytes, and for each block a cell through which loom sees the accesses to it.
pub struct SharedBytes<const N: usize> {
    bytes: Box<[Cell<u8>]>,
    blocks: Vec<UnsafeCell<()>>,
}

impl<const N: usize> Default for SharedBytes<N> {
    fn default() -> Self {
        Self {
            // SAFETY: zero is a valid byte.
            bytes: unsafe { Box::new_zeroed_slice(N).assume_init() },
            blocks: (0..N / BLOCK).map(|_| UnsafeCell::new(())).collect(),
        }
    }
}

impl<const N: usize> SharedBytes<N> {
    /// Every access counts as a write, since a range has one owner at a time.
    pub fn with_range(&self, start: usize, length: usize, access: impl FnOnce(*mut [u8])) {
        for block in &self.blocks[start / BLOCK..(start + length).div_ceil(BLOCK)] {
            block.with_mut(|_| {});
        }
        access(std::ptr::from_ref(&self.bytes[start..start + length]) as *mut [u8]);
    }
}
