//! What the shared structures need from the machine. Its twin is `tests/loom/atomics.rs`.

pub use crate::sys::{futex_wait, futex_wake};
pub use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};

pub const RELAXED: Ordering = Ordering::Relaxed;

pub const fn acquire() -> Ordering {
    Ordering::Acquire
}

pub const fn release() -> Ordering {
    Ordering::Release
}

pub const fn acquire_release() -> Ordering {
    Ordering::AcqRel
}

/// Orders earlier stores before later loads.
#[inline]
pub fn full_fence() {
    fence(Ordering::SeqCst);
}

/// Keeps a value on cache lines of its own. Two lines, since processors fetch them in pairs.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Padded<T>(pub T);

/// `std`'s cell with the interface of loom's.
#[derive(Default)]
#[repr(transparent)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    #[inline]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    #[inline]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}

/// Bytes of which different ranges may belong to different processes at once.
#[repr(transparent)]
pub struct SharedBytes<const N: usize>(std::cell::UnsafeCell<[u8; N]>);

impl<const N: usize> Default for SharedBytes<N> {
    fn default() -> Self {
        Self([0; N].into())
    }
}

impl<const N: usize> SharedBytes<N> {
    /// Gives `access` a pointer to `length` bytes from `start`. Neither is checked against `N`.
    #[inline]
    pub fn with_range(&self, start: usize, length: usize, access: impl FnOnce(*mut [u8])) {
        let first = self.0.get().cast::<u8>().wrapping_add(start);
        access(std::ptr::slice_from_raw_parts_mut(first, length));
    }
}
