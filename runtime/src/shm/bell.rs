//! A doorbell: the futex on which a rank sleeps, and from which the launcher detects deadlock.
//!
//! A sleeper arms the bell, looks once more for what it awaits, and sleeps. A waker publishes its
//! news and rings. Both put a full fence between their store and their load, so either the sleeper
//! sees the news or the waker sees the bell armed.

use super::atomics::{AtomicU32, RELAXED, acquire, full_fence, futex_wait, futex_wake, release};
use std::time::Duration;

const STATE: u32 = 3;
const AWAKE: u32 = 0;
const ARMED: u32 = 1;
/// Armed, and the last look found nothing: only another rank can end this sleep.
const STUCK: u32 = 2;

#[derive(Default)]
#[repr(C)]
pub struct Bell {
    /// The state in the low two bits. The others count the times that the bell has been armed.
    word: AtomicU32,
}

/// A wait token: it tells one arming of a bell from the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Nap(u32);

impl Bell {
    /// Arms the bell. If another thread has, both get the same token. One thread calls at a time.
    pub fn arm(&self) -> Nap {
        let mut word = self.word.load(acquire());
        if word & STATE == AWAKE {
            word = word.wrapping_add(STATE + 1);
            self.word.store(word | ARMED, RELAXED);
        }
        full_fence();
        Nap(word & !STATE)
    }

    /// Cancels the wait without waking anyone, so no other thread may hold the same token.
    pub fn disarm(&self) {
        self.word.fetch_and(!STATE, RELAXED);
    }

    /// Records that nothing in this process can end the wait.
    pub fn mark_stuck(&self, nap: Nap) {
        // Failure means that the bell has rung, or that another thread marked it.
        let _ = self
            .word
            .compare_exchange(nap.0 | ARMED, nap.0 | STUCK, release(), RELAXED);
    }

    pub fn is_awake(&self) -> bool {
        self.word.load(RELAXED) & STATE == AWAKE
    }

    pub fn stuck(&self) -> Option<Nap> {
        let word = self.word.load(acquire());
        (word & STATE == STUCK).then_some(Nap(word & !STATE))
    }

    /// Sleeps until the bell rings, the limit passes or a signal comes. True if the bell rang.
    pub fn sleep(&self, nap: Nap, limit: Option<Duration>) -> bool {
        let still_armed = |word| word & !STATE == nap.0 && word & STATE != AWAKE;
        let word = self.word.load(acquire());
        if still_armed(word) {
            futex_wait(&self.word, word, limit);
        }
        !still_armed(self.word.load(acquire()))
    }

    #[inline]
    pub fn ring(&self) {
        full_fence();
        self.ring_after_fence();
    }

    /// For ringing several bells after one full fence.
    #[inline]
    pub fn ring_after_fence(&self) {
        if self.word.load(RELAXED) & STATE != AWAKE
            && self.word.fetch_and(!STATE, release()) & STATE != AWAKE
        {
            futex_wake(&self.word);
        }
    }
}
