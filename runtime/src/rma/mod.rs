//! One-sided communication (MPI 4.1 chapter 12), in the unified memory model.
//!
//! An operation is carried out, at origin and target, before its call returns. Synchronisation
//! calls therefore only order ranks and check epochs.

pub mod active;
#[allow(unsafe_code)]
mod create;
pub mod fast_path;
pub mod lock;
mod operation;

pub use create::{Contribution, create};
pub use operation::{RmaCall, Target, issue, issue_with_request};

use crate::abi::Int;
use crate::error::Result;
use crate::state::Runtime;
use crate::window::{SyncCall, Window};

/// Runs a synchronisation call whose arguments and epoch are checked. `work` is all that other
/// ranks can see of it, and all its waiting.
#[inline(always)]
fn synchronize(rt: &mut Runtime, window: &Window, call: SyncCall, work: impl FnOnce(&mut Runtime)) {
    rt.checker.before_sync(rt, window, call);
    if !rt.faults.synchronize(rt, window, call) {
        work(rt);
    }
    rt.checker.after_sync(window, call);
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
