//! A doorbell: the futex on which a rank sleeps, and from which the launcher detects deadlock.
//!
//! A sleeper arms the doorbell, looks once more for what it awaits, and sleeps. A waker publishes its
//! news and rings. Both put a full fence between their store and their load, so either the sleeper
//! sees the news or the waker sees the doorbell armed.

use super::atomics::{AtomicU32, RELAXED, acquire, full_fence, futex_wait, futex_wake, release};
use std::time::Duration;

const STATE: u32 = 3;
const AWAKE: u32 = 0;
const ARMED: u32 = 1;
/// Armed, and the last look found nothing: only another rank can end this sleep.
const STUCK: u32 = 2;

#[derive(Default)]
#[repr(C)]
pub struct Doorbell {
    /// The state in the low two bits. The others count the times that the doorbell has been armed.
    word: AtomicU32,
}

/// A wait token: it tells one arming of a doorbell from the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WaitToken(u32);

impl Doorbell {
    /// Arms the doorbell. If another thread has, both get the same token. One thread calls at a time.
    pub fn arm(&self) -> WaitToken {
        let mut word = self.word.load(acquire());
        if word & STATE == AWAKE {
            word = word.wrapping_add(STATE + 1);
            self.word.store(word | ARMED, RELAXED);
        }
        full_fence();
        WaitToken(word & !STATE)
    }

    /// Cancels the wait without waking anyone, so no other thread may hold the same token.
    pub fn disarm(&self) {
        self.word.fetch_and(!STATE, RELAXED);
    }

    /// Records that nothing in this process can end the wait.
    pub fn mark_stuck(&self, token: WaitToken) {
        // Failure means that the doorbell has rung, or that another thread marked it.
        let _ = self
            .word
            .compare_exchange(token.0 | ARMED, token.0 | STUCK, release(), RELAXED);
    }

    pub fn is_awake(&self) -> bool {
        self.word.load(RELAXED) & STATE == AWAKE
    }

    pub fn stuck(&self) -> Option<WaitToken> {
        let word = self.word.load(acquire());
        (word & STATE == STUCK).then_some(WaitToken(word & !STATE))
    }

    /// Sleeps until the doorbell rings, the limit passes or a signal comes. True if the doorbell rang.
    pub fn sleep(&self, token: WaitToken, limit: Option<Duration>) -> bool {
        let still_armed = |word| word & !STATE == token.0 && word & STATE != AWAKE;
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

    /// For ringing several doorbells after one full fence.
    #[inline]
    pub fn ring_after_fence(&self) {
        if self.word.load(RELAXED) & STATE != AWAKE
            && self.word.fetch_and(!STATE, release()) & STATE != AWAKE
        {
            futex_wake(&self.word);
        }
    }
}
