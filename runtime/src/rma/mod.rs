//! One-sided communication (MPI 3.1 chapter 11), in the unified memory model.
//!
//! An operation is carried out, at origin and target, before its call returns. Synchronisation
//! calls therefore only order ranks and check epochs.

mod active;
mod control;
mod lock;
mod operation;
mod plain;
mod window;

pub use operation::{Operation, Target, Verb};
pub use window::{Backend, EpochState, Flavor, Window, WindowHandle};

use crate::abi::Int;
use crate::error::Result;
use crate::shm::window_lock::LockMode;
use crate::state::Runtime;
use crate::{check, fault};
use std::rc::Rc;

/// A synchronisation call, as the seam sees it. Ranks are those of the window's group.
#[derive(Clone, Copy, Debug)]
pub enum SyncCall<'a> {
    Fence {
        assertions: Int,
    },
    Post {
        origins: &'a [usize],
        assertions: Int,
    },
    Start {
        targets: &'a [usize],
    },
    Complete {
        targets: &'a [usize],
    },
    /// `MPI_Win_wait`, or an `MPI_Win_test` that succeeds.
    Wait {
        origins: &'a [usize],
    },
    Lock {
        target: usize,
        mode: LockMode,
        assertions: Int,
    },
    Unlock {
        target: usize,
        mode: LockMode,
    },
    LockAll {
        assertions: Int,
    },
    UnlockAll,
    /// Of one target or of all.
    Flush {
        target: Option<usize>,
        local: bool,
    },
    /// `MPI_Win_sync`.
    Memory,
    Free,
}

impl Runtime {
    /// Runs a synchronisation call whose arguments and epoch are checked. `work` is all that other
    /// ranks can see of it, and all its waiting.
    #[inline(always)]
    fn synchronize(
        &mut self,
        window: &Rc<Window>,
        call: SyncCall,
        work: impl FnOnce(&mut Self),
    ) -> Result<()> {
        if !self.intercepted {
            work(self);
            return Ok(());
        }
        if self.checking {
            check::before_sync(self, window, call);
        }
        if !fault::before_sync(self, window, call) {
            work(self);
        }
        if self.checking {
            check::after_sync(self, window, call);
        }
        Ok(())
    }
}

fn check_assertions(given: Int, allowed: Int) -> Result<()> {
    let stray = given & !allowed;
    ensure!(
        stray == 0,
        INVALID_ASSERTION,
        "the assertion {stray} does not apply to this call"
    );
    Ok(())
}
