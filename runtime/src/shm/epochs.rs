//! The counters behind `MPI_Win_post`, `MPI_Win_start`, `MPI_Win_complete` and `MPI_Win_wait`, for
//! one target and one origin. Waiting and waking are left to the caller.

use super::atomics::{AtomicU32, acquire, release};

/// `posted` equals `completed`, or is one ahead while the window is exposed. Both wrap.
#[derive(Default)]
#[repr(C)]
pub struct EpochCounters {
    /// Exposure epochs that the target has opened.
    posted: AtomicU32,
    /// Access epochs that the origin has closed.
    completed: AtomicU32,
}

impl EpochCounters {
    /// The target hands its window, with all that it wrote there, to the origin.
    pub fn post(&self) {
        self.posted.fetch_add(1, release());
    }

    /// The origin hands the window back.
    pub fn complete(&self) {
        self.completed.fetch_add(1, release());
    }

    /// `MPI_Win_start` waits until this is true, and `MPI_Win_wait` until it is false. The two loads
    /// need not be one, since the caller is the only writer of one of the counters.
    pub fn is_exposed(&self) -> bool {
        self.posted.load(acquire()) != self.completed.load(acquire())
    }
}
