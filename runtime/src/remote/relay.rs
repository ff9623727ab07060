//! Passes a transfer of any shape through the target's bounce buffers, a piece at a time.

use super::desk::{Desk, Errand, Order, SLOTS, TRAY_BYTES, TRAY_SEGMENTS, TRAYS};
use super::{Remote, Transfer};
use crate::shm::bounce;
use crate::shm::spin::Guard;
use crate::sys::IoVec;
use crate::world::Process;
use std::ops::Range;

const SHORTEST_PIECE: usize = 16 << 10;

impl Remote {
    /// The origin fills or empties one buffer while the target works on others. `held` is the lock
    /// of the target's mailbox, if the caller has it. False only if the transfer is optional.
    pub(super) fn relay(&self, peer: Process, transfer: &Transfer, held: Option<&Guard>) -> bool {
        let taken = match held {
            Some(_) => None,
            None if transfer.optional => self.try_lock(peer),
            None => Some(self.lock(peer)),
        };
        if held.or(taken.as_ref()).is_none() {
            return false;
        }
        let desk = &self.world.block(peer).desk;
        // Short pieces cut the time that one side idles at each end, but each costs a request.
        let preferred = (transfer.range.len() / 16).clamp(SHORTEST_PIECE, TRAY_BYTES);
        // A piece may begin and end in the middle of a run.
        let shortest_run = transfer.memory.shortest_run();
        let piece_length = preferred.min(shortest_run.saturating_mul(TRAY_SEGMENTS - 2));
        bounce::pipeline::<SLOTS, TRAYS, _, _, _>(
            transfer.pieces(piece_length),
            // SAFETY: the lock is held, and no unsettled request names this buffer.
            |piece, buffer| unsafe { fill_buffer(desk, buffer, transfer, piece) },
            |slot, request| self.submit(peer, slot, request),
            |pending| !self.settle(peer, pending, transfer.optional).failed,
            // SAFETY: as above.
            |piece, buffer| transfer.store_reply(piece, &unsafe { desk.tray(buffer) }.operand),
        )
    }
}

/// Writes a piece's target addresses and operand to a buffer, and returns the request for it.
///
/// # Safety
/// As for `Desk::tray`.
unsafe fn fill_buffer(desk: &Desk, index: u8, transfer: &Transfer, piece: &Range<usize>) -> Order {
    // SAFETY: the caller's promise.
    let buffer = unsafe { desk.tray(index) };
    let mut segments = 0;
    transfer.memory.runs(piece.clone(), &mut |address, length| {
        buffer.segments[segments] = IoVec { address, length };
        segments += 1;
    });
    transfer.load_operand(
        piece,
        &mut buffer.operand[..transfer.action.operand_length(piece.len())],
    );
    let errand = Errand::Tray {
        tray: index,
        segments: segments as u16,
    };
    Order {
        action: transfer.action,
        errand,
        length: piece.len() as u32,
        ..Order::default()
    }
}
