//! The place in shared memory where origins leave RMA requests on a rank's private memory, and the
//! code that executes one. The origin's side of the protocol is in `transport`.

pub mod single_copy;

use crate::memory::ViewMut;
use crate::op::Action;
use crate::shm::doorbell::Doorbell;
use crate::shm::handoff::Handoff;
use crate::shm::spin::SpinLock;
use crate::shm::{Padded, Shared};
use crate::sys::Direction::{self, FromOther, ToOther};
use crate::sys::{self, IoVec};
use single_copy::Side;
use std::cell::UnsafeCell;
use std::sync::atomic::AtomicBool;

pub type Slot = Handoff<RmaRequest>;

/// The longest operand that fits in a request.
pub const INLINE: usize = 24;
pub const SLOTS: usize = 4;
pub const BOUNCE_BYTES: usize = 64 << 10;
/// Only a few are in use at once. Taken in turn, each has left its last reader's cache before it is
/// written again, which makes a long transfer nearly twice as fast.
pub const BOUNCE_BUFFERS: u8 = 16;
/// The most that one `process_vm_readv` takes.
pub const BOUNCE_RUNS: usize = 1024;

#[repr(C)]
pub struct Mailbox {
    /// Held by the one origin that uses the mailbox, and for every atomic action on the rank's memory.
    pub lock: Padded<SpinLock>,
    /// A hint that the rank is polling, and so will answer sooner than a system call would.
    pub is_polled: Padded<AtomicBool>,
    /// Several, so that in a long transfer the next request is there when the last is done.
    pub slots: [Padded<Slot>; SLOTS],
    /// Wakes the rank's progress thread.
    pub posted: Doorbell,
    /// Wakes an origin that waits for an answer.
    pub answered: Doorbell,
    buffers: [Padded<UnsafeCell<BounceBuffer>>; BOUNCE_BUFFERS as usize],
}

// SAFETY: atomics, and cells of plain data that are read only after they are written.
unsafe impl Shared for Mailbox {}
// SAFETY: the slots decide who owns each request, and the buffer that it names.
unsafe impl Sync for Mailbox {}

#[repr(C)]
pub struct BounceBuffer {
    pub runs: [IoVec; BOUNCE_RUNS],
    pub operand: [u8; BOUNCE_BYTES],
}

/// Where a request's operand is.
#[derive(Clone, Copy, Default)]
pub enum PayloadKind {
    /// In the request.
    #[default]
    Inline,
    /// In a bounce buffer, whose first `runs` stand in for the request's `target`.
    Bounce { buffer: u8, runs: u16 },
    /// At the request's `origin` in the process `pid`. The answer's `length` is how much was done.
    AtOrigin { pid: i32 },
}

/// With its slot's state, a request is one cache line.
#[derive(Clone, Copy, Default)]
pub struct RmaRequest {
    pub action: Action,
    pub failed: bool,
    pub payload: PayloadKind,
    pub length: u32,
    pub target: usize,
    pub origin: usize,
    pub operand: [u8; INLINE],
}

const _: () = assert!(size_of::<Slot>() <= 64);

/// Who executes a request.
#[derive(Clone, Copy)]
pub enum Executor {
    Target,
    /// The origin, through the kernel. The target has this process id.
    Origin(i32),
}

impl Mailbox {
    /// # Safety
    /// The caller is the origin that holds the lock and has no request out on this buffer, or it is
    /// executing the request that names the buffer.
    #[expect(clippy::mut_from_ref, reason = "the slots decide who owns a buffer")]
    pub unsafe fn bounce_buffer(&self, index: u8) -> &mut BounceBuffer {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.buffers[usize::from(index)].0.get() }
    }

    #[inline]
    pub fn has_requests(&self) -> bool {
        self.slots.iter().any(|slot| slot.0.is_posted())
    }

    /// Executes the waiting requests. True if there were any.
    ///
    /// # Safety
    /// The mailbox is this process's own.
    pub unsafe fn serve(&self) -> bool {
        let mut served = false;
        for Padded(slot) in self.slots.iter().filter(|slot| slot.0.is_posted()) {
            // SAFETY: the request is claimed, and its origin made it from memory that this rank opened.
            served |= slot.serve(|request| unsafe { self.execute(request, Executor::Target) });
        }
        self.answered.ring();
        served
    }

    /// # Safety
    /// The caller owns the request and its buffer, and the memory that they name is valid for the action.
    pub unsafe fn execute(&self, request: &mut RmaRequest, executor: Executor) {
        let (action, length) = (request.action, request.length as usize);
        let whole = [IoVec::new(request.target, length)];
        // SAFETY: the caller's promise.
        unsafe {
            let (runs, operand) = match request.payload {
                PayloadKind::Inline => (&whole[..], &mut request.operand[..]),
                PayloadKind::Bounce { buffer, runs } => {
                    let buffer = self.bounce_buffer(buffer);
                    (&buffer.runs[..runs.into()], &mut buffer.operand[..])
                }
                PayloadKind::AtOrigin { pid } => {
                    let done =
                        single_copy::execute(action, Side::Target, whole[0], pid, request.origin);
                    request.length = done as u32;
                    return;
                }
            };
            let operand = ViewMut::of(&mut operand[..action.operand_length(length)]);
            request.failed = !executor.apply(action, runs, length, operand);
        }
    }
}

impl Executor {
    /// False if the kernel refused.
    ///
    /// # Safety
    /// The runs are valid for the action in the target's process, and add up to `length`.
    unsafe fn apply(self, action: Action, runs: &[IoVec], length: usize, operand: ViewMut) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            match (self, action, runs) {
                (Self::Target, _, [only]) => {
                    action.apply(ViewMut::new(only.address, length), operand);
                    true
                }
                (_, Action::Read, _) => self.copy(FromOther, runs, operand),
                (_, Action::Write, _) => self.copy(ToOther, runs, operand),
                _ => {
                    let mut packed = vec![0; length];
                    let packed = ViewMut::of(&mut packed);
                    self.copy(FromOther, runs, packed)
                        && (!action.apply(packed, operand) || self.copy(ToOther, runs, packed))
                }
            }
        }
    }

    /// Gathers the runs into `packed`, or scatters it over them.
    ///
    /// # Safety
    /// As for `apply`.
    unsafe fn copy(self, direction: Direction, runs: &[IoVec], packed: ViewMut) -> bool {
        if let Self::Origin(pid) = self {
            let own = IoVec::new(packed.address(), packed.len());
            // SAFETY: the caller's promise.
            return unsafe { sys::copy_across(direction, own, pid, runs) };
        }
        let mut start = 0;
        for &IoVec { address, length } in runs {
            // SAFETY: the caller's promise.
            let run = unsafe { ViewMut::new(address, length) };
            let piece = packed.part(start..start + length);
            match direction {
                FromOther => piece.copy_from(*run),
                ToOther => run.copy_from(*piece),
            }
            start += length;
        }
        true
    }
}
