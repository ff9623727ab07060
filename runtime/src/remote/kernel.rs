//! Acts on one long run with `process_vm_readv` and `process_vm_writev`, from either end.
//!
//! Each function returns how many bytes it has done, which is fewer than all if the kernel refused.

use super::Action;
use crate::sys::{self, IoVec};

/// An update fetches this much at a time, so that it is still in the cache when it is combined.
const STAGE: usize = 128 << 10;

/// The target is at `address` in the process `pid`.
pub fn as_origin(action: Action, pid: i32, address: usize, local: &mut [u8]) -> usize {
    match action {
        Action::Read => whole(address, local, |at, local| {
            sys::read_process(pid, at, local)
        }),
        Action::Write => whole(address, local, |at, local| {
            sys::write_process(pid, at, local)
        }),
        _ => staged(action, pid, address, local, |at, target, operand| {
            action.apply(target, operand);
            sys::write_process(pid, at, target)
        }),
    }
}

/// The origin's buffer is at `address` in the process `pid`.
pub fn as_target(action: Action, pid: i32, address: usize, own: &mut [u8]) -> usize {
    match action {
        Action::Read => as_origin(Action::Write, pid, address, own),
        Action::Write => as_origin(Action::Read, pid, address, own),
        _ => staged(action, pid, address, own, |_, operand, target| {
            action.apply(target, operand);
            true
        }),
    }
}

fn whole(address: usize, near: &mut [u8], copy: impl Fn(&[IoVec], &mut [u8]) -> bool) -> usize {
    let length = near.len();
    if length > 0 && copy(&[IoVec { address, length }], near) {
        length
    } else {
        0
    }
}

/// Calls `combine` with the place of each far piece, a copy of it, and the near piece.
fn staged(
    action: Action,
    pid: i32,
    address: usize,
    near: &mut [u8],
    combine: impl Fn(&[IoVec], &mut [u8], &mut [u8]) -> bool,
) -> usize {
    let step = STAGE - STAGE % action.element_size();
    let mut stage = vec![0; step.min(near.len())];
    let mut done = 0;
    for piece in near.chunks_mut(step) {
        let (address, length) = (address + done, piece.len());
        let (at, stage) = ([IoVec { address, length }], &mut stage[..length]);
        if !sys::read_process(pid, &at, stage) || !combine(&at, stage, piece) {
            break;
        }
        done += length;
    }
    done
}
