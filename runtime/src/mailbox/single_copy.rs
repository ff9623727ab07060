//! Acts on one long run with `process_vm_readv` and `process_vm_writev`, from either end.

use crate::memory::{View, ViewMut};
use crate::op::Action;
use crate::sys::Direction::{FromOther, ToOther};
use crate::sys::{IoVec, copy_across};

/// An update fetches this much at a time, so that it is still in the cache when it is combined.
const STAGE: usize = 128 << 10;

/// Which end of the operation this process is.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Origin,
    Target,
}

/// Carries out a put, a get or an accumulate without a fetch, between `own` and as many bytes at
/// `address` in the process `pid`. Returns how many it did: fewer than all if the kernel refused.
///
/// # Safety
/// The origin's and the target's range are valid for what the action does to each.
pub unsafe fn execute(action: Action, side: Side, own: IoVec, pid: i32, address: usize) -> usize {
    if !action.is_atomic() {
        let is_incoming = (action == Action::Read) == (side == Side::Origin);
        let direction = if is_incoming { FromOther } else { ToOther };
        let other = [IoVec::new(address, own.length)];
        // SAFETY: the caller's promise.
        let copied = own.length > 0 && unsafe { copy_across(direction, own, pid, &other) };
        return if copied { own.length } else { 0 };
    }
    let step = STAGE - STAGE % action.element_size();
    let mut stage = vec![0; step.min(own.length)];
    for done in (0..own.length).step_by(step) {
        let length = step.min(own.length - done);
        let (stage, near) = (ViewMut::of(&mut stage[..length]), own.address + done);
        let (staged, other) = (
            IoVec::new(stage.address(), length),
            [IoVec::new(address + done, length)],
        );
        // SAFETY: the caller's promise. Only the stage and the target are written.
        unsafe {
            if !copy_across(FromOther, staged, pid, &other) {
                return done;
            }
            match side {
                Side::Target => action.kernel().apply(*stage, ViewMut::new(near, length)),
                Side::Origin => action.kernel().apply(View::new(near, length), stage),
            }
            if side == Side::Origin && !copy_across(ToOther, staged, pid, &other) {
                return done;
            }
        }
    }
    own.length
}
