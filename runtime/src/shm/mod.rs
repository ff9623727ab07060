//! Queues and locks that live in memory shared between processes.
//!
//! All-zero bytes are the initial state of each type, so a fresh page needs no set-up. The files
//! here use nothing but `atomics` and `invariant!`: `tests/loom` compiles them unchanged against
//! loom's atomics.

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

/// A type that may be placed over zeroed memory that other processes change.
///
/// # Safety
/// All-zero bytes must be a valid value, and every field must be an atomic or an `UnsafeCell` of
/// plain data, with no pointer that is followed.
pub unsafe trait Shared {}

// SAFETY: an atomic integer.
unsafe impl Shared for std::sync::atomic::AtomicU32 {}
