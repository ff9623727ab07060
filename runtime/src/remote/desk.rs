//! The place in shared memory where other ranks leave work on a rank's private memory.

use super::kernel;
use super::transfer::Action;
use crate::datatype::bytes_at;
use crate::shm::Padded;
use crate::shm::doorbell::Doorbell;
use crate::shm::handoff::Handoff;
use crate::shm::spin::SpinLock;
use crate::sys::{self, IoVec};
use std::cell::UnsafeCell;
use std::sync::atomic::AtomicBool;

pub type Slot = Handoff<Order>;

pub const INLINE: usize = 24;
pub const SLOTS: usize = 4;
pub const TRAY_BYTES: usize = 64 << 10;
/// Only a few are in use at once. Taken in turn, each has left its last reader's cache before it is
/// written again, which makes a long transfer nearly twice as fast.
pub const TRAYS: u8 = 16;
/// The most that one `process_vm_readv` takes.
pub const TRAY_SEGMENTS: usize = 1024;

#[repr(C)]
pub struct Desk {
    /// Held by the one origin that uses the desk, and for every atomic action on the rank's memory.
    pub lock: Padded<SpinLock>,
    /// A hint that the rank is polling, and so will answer sooner than a system call would.
    pub attended: Padded<AtomicBool>,
    /// Several, so that in a relay the next order is there when the last is done.
    slots: [Padded<Slot>; SLOTS],
    /// For the rank's agent thread, and for an origin that awaits an answer.
    pub posted: Doorbell,
    pub answered: Doorbell,
    trays: [Padded<UnsafeCell<Tray>>; TRAYS as usize],
}

#[repr(C)]
pub struct Tray {
    pub segments: [IoVec; TRAY_SEGMENTS],
    pub operand: [u8; TRAY_BYTES],
}

#[derive(Clone, Copy, Default)]
pub enum Errand {
    /// Act on `target`, with the operand in the order.
    #[default]
    Inline,
    /// Act on a tray's first `segments`, with the operand beside them.
    Tray { tray: u8, segments: u16 },
    /// Act on `target`, with the origin's buffer at `partner` in the process `pid`. The answer's
    /// `length` is how much was done.
    Share { pid: i32 },
}

/// With its slot's state, an order is one cache line.
#[derive(Clone, Copy, Default)]
pub struct Order {
    pub action: Action,
    pub failed: bool,
    pub errand: Errand,
    pub length: u32,
    pub target: usize,
    pub partner: usize,
    pub operand: [u8; INLINE],
}

const _: () = assert!(size_of::<Slot>() <= 64);

/// How the one who carries out an order reaches the target's memory.
#[derive(Clone, Copy)]
pub enum Reach {
    Own,
    Process(i32),
}

impl Desk {
    /// # Safety
    /// The caller is the origin that holds the lock and has no order out on this tray, or it is
    /// carrying out the order that names the tray.
    #[expect(clippy::mut_from_ref, reason = "the hand-off decides who owns a tray")]
    pub unsafe fn tray(&self, index: u8) -> &mut Tray {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.trays[usize::from(index)].0.get() }
    }

    #[inline]
    pub fn slot(&self, index: usize) -> &Slot {
        &self.slots[index].0
    }

    #[inline]
    pub fn has_orders(&self) -> bool {
        self.slots.iter().any(|slot| slot.0.is_posted())
    }

    /// Carries out the waiting orders, if there are any. Called only in the desk's own process.
    #[inline]
    pub fn serve(&self) -> bool {
        self.has_orders() && self.serve_posted()
    }

    fn serve_posted(&self) -> bool {
        let mut served = false;
        for Padded(slot) in self.slots.iter().filter(|slot| slot.0.is_posted()) {
            // SAFETY: the order is claimed, and its origin has checked it against a window or a send.
            served |= slot.serve(|order| unsafe { self.carry_out(order, Reach::Own) });
        }
        self.answered.ring();
        served
    }

    /// # Safety
    /// The caller owns the order and its tray, and with `Reach::Own` its targets are valid memory.
    pub unsafe fn carry_out(&self, order: &mut Order, reach: Reach) {
        let (action, length) = (order.action, order.length as usize);
        let whole = [IoVec {
            address: order.target,
            length,
        }];
        let (segments, operand) = match order.errand {
            Errand::Inline => (&whole[..], &mut order.operand[..]),
            Errand::Tray { tray, segments } => {
                // SAFETY: the caller's promise.
                let tray = unsafe { self.tray(tray) };
                (&tray.segments[..segments.into()], &mut tray.operand[..])
            }
            Errand::Share { pid } => {
                // SAFETY: the caller's promise.
                let own = unsafe { bytes_at(order.target, length) };
                order.length = kernel::as_target(action, pid, order.partner, own) as u32;
                return;
            }
        };
        let operand = &mut operand[..action.operand_length(length)];
        // SAFETY: the caller's promise.
        order.failed = !unsafe { reach.act(action, segments, length, operand) };
    }
}

impl Reach {
    /// False if the kernel refused.
    ///
    /// # Safety
    /// With `Own`, the segments are valid memory. Their lengths add up to `length`.
    unsafe fn act(self, action: Action, at: &[IoVec], length: usize, operand: &mut [u8]) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            match (self, action, at) {
                (Self::Own, _, [only]) => {
                    action.apply(bytes_at(only.address, length), operand);
                    true
                }
                (_, Action::Read, _) => self.gather(at, operand),
                (_, Action::Write, _) => self.scatter(at, operand),
                _ => {
                    let mut packed = vec![0; length];
                    self.gather(at, &mut packed)
                        && (!action.apply(&mut packed, operand) || self.scatter(at, &packed))
                }
            }
        }
    }

    /// # Safety
    /// As for `act`.
    unsafe fn gather(self, from: &[IoVec], mut into: &mut [u8]) -> bool {
        if let Self::Process(pid) = self {
            return sys::read_process(pid, from, into);
        }
        for segment in from {
            let piece;
            (piece, into) = into.split_at_mut(segment.length);
            // SAFETY: the caller's promise.
            piece.copy_from_slice(unsafe { bytes_at(segment.address, segment.length) });
        }
        true
    }

    /// # Safety
    /// As for `act`.
    unsafe fn scatter(self, into: &[IoVec], mut from: &[u8]) -> bool {
        if let Self::Process(pid) = self {
            return sys::write_process(pid, into, from);
        }
        for segment in into {
            let piece;
            (piece, from) = from.split_at(segment.length);
            // SAFETY: the caller's promise.
            unsafe { bytes_at(segment.address, segment.length) }.copy_from_slice(piece);
        }
        true
    }
}
