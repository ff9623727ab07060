//! A lock for short sections. Waiting is left to the caller, who may have other work to do.

use super::atomics::{AtomicU32, RELAXED, UnsafeCell, acquire, release};

#[derive(Default)]
#[repr(C)]
pub struct SpinLock {
    held: AtomicU32,
}

pub struct Guard<'a>(&'a SpinLock);

impl SpinLock {
    #[inline]
    pub fn try_lock(&self) -> Option<Guard<'_>> {
        let taken = self.held.compare_exchange(0, 1, acquire(), RELAXED);
        taken.ok().map(|_| Guard(self))
    }

    /// Calls `pause`, with the number of earlier calls, for as long as another holds the lock.
    #[inline]
    pub fn lock(&self, mut pause: impl FnMut(u32)) -> Guard<'_> {
        let mut pauses = 0u32;
        loop {
            if let Some(guard) = self.try_lock() {
                return guard;
            }
            while self.held.load(RELAXED) != 0 {
                pause(pauses);
                pauses = pauses.saturating_add(1);
            }
        }
    }
}

impl Drop for Guard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.held.store(0, release());
    }
}

/// A value behind a `SpinLock`.
#[repr(C)]
pub struct SpinMutex<T> {
    lock: SpinLock,
    value: UnsafeCell<T>,
}

// SAFETY: the lock admits one thread at a time.
unsafe impl<T: Send> Sync for SpinMutex<T> {}

impl<T> SpinMutex<T> {
    /// Runs `work` under the lock. `pause` is as for `SpinLock::lock`.
    pub fn with<R>(&self, pause: fn(u32), work: impl FnOnce(&mut T) -> R) -> R {
        let _guard = self.lock.lock(pause);
        // SAFETY: the lock is held.
        self.value.with_mut(|value| work(unsafe { &mut *value }))
    }
}
