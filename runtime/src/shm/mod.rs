//! Queues and locks that live in memory shared between processes.
//!
//! All-zero bytes are the initial state of each type, so a fresh page needs no set-up. The files
//! below this one use nothing but `atomics` and `invariant!`: `tests/loom` compiles them unchanged
//! against loom's atomics.

mod atomics;
pub mod barrier;
pub mod bounce;
pub mod channel;
pub mod doorbell;
pub mod epochs;
pub mod handoff;
pub mod spin;
pub mod window_lock;

pub use atomics::Padded;

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

/// A type that may be placed over zeroed memory that other processes change.
///
/// # Safety
/// All-zero bytes are a valid value, and the type holds no pointer that safe code follows.
pub unsafe trait Shared: Sync {}

macro_rules! shared_types {
    ($($type:ty),+) => {$(
        // SAFETY: integers, and structures of atomic integers.
        unsafe impl Shared for $type {}
    )+};
}

shared_types! {
    u8, u32, usize, AtomicBool, AtomicU8, AtomicI32, AtomicU32, AtomicU64, AtomicUsize,
    barrier::Barrier, doorbell::Doorbell, epochs::EpochCounters, window_lock::WindowLock
}

// SAFETY: this only repeats a `Shared` type.
unsafe impl<T: Shared, const N: usize> Shared for [T; N] {}
// SAFETY: this only pads a `Shared` type.
unsafe impl<T: Shared> Shared for Padded<T> {}
// SAFETY: an atomic integer and a `Shared` type.
unsafe impl<T: Shared + Send> Shared for spin::SpinMutex<T> {}
// SAFETY: atomics, and cells of integers.
unsafe impl<const CELLS: usize> Shared for channel::Channel<CELLS> {}
// SAFETY: only the channel's one sender and one receiver reach its cells, and they take turns.
unsafe impl<const CELLS: usize> Sync for channel::Channel<CELLS> {}

/// Defines structures that are `Shared`. It compiles only if every field is.
macro_rules! shared_structs {
    ($($(#[$meta:meta])* $outer:vis struct $name:ident {
        $($(#[$doc:meta])* $inner:vis $field:ident: $type:ty,)+
    })+) => {$(
        #[repr(C)]
        $(#[$meta])*
        $outer struct $name { $($(#[$doc])* $inner $field: $type,)+ }

        #[allow(unsafe_code)]
        // SAFETY: the bounds make every field `Shared`.
        unsafe impl $crate::shm::Shared for $name where $($type: $crate::shm::Shared,)+ {}
    )+};
}
pub(crate) use shared_structs;

/// Views `count` values at `address`.
///
/// # Safety
/// The range is mapped and aligned for as long as `'a`, and all who share it see it as `T`s.
pub unsafe fn view<'a, T: Shared>(address: usize, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise, and that of `Shared`.
    unsafe { std::slice::from_raw_parts(address as *const T, count) }
}
