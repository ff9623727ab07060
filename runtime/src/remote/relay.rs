//! Passes a transfer of any shape through the target's trays, a piece at a time.

use super::desk::{Desk, Errand, Order, SLOTS, TRAY_BYTES, TRAY_SEGMENTS, TRAYS};
use super::{Remote, Submitted, Transfer};
use crate::job::Process;
use crate::shm::spin::Guard;
use crate::sys::Segment;
use std::ops::Range;

const SHORTEST_PIECE: usize = 16 << 10;

impl Remote {
    /// The origin fills or empties one tray while the target serves others. `held` is the
    /// desk's lock, if the caller has it. False only if the transfer is optional.
    pub(super) fn relay(&self, peer: Process, transfer: &Transfer, held: Option<&Guard>) -> bool {
        let taken = match held {
            Some(_) => None,
            None if transfer.optional => self.try_lock(peer),
            None => Some(self.lock(peer)),
        };
        if held.or(taken.as_ref()).is_none() {
            return false;
        }
        let desk = &self.job.block(peer).desk;
        // One rank idles during the first piece and the other during the last, but each costs an order.
        let best = (transfer.range.len() / 16).clamp(SHORTEST_PIECE, TRAY_BYTES);
        // A piece may begin and end in the middle of a run.
        let shortest_run = transfer.memory.shortest_run();
        let most = best.min(shortest_run.saturating_mul(TRAY_SEGMENTS - 2));
        let mut out: [Option<(Submitted, Range<usize>, u8)>; SLOTS] = Default::default();
        let pieces = transfer.pieces(most).zip((0..TRAYS).cycle()).map(Some);
        let turns = pieces.chain([const { None }; SLOTS]);
        let mut failed = false;
        for (next, slot) in turns.zip((0..SLOTS).cycle()) {
            let next = next.filter(|_| !failed).map(|(piece, tray)| {
                // SAFETY: the lock is held, and the orders that are out are on other trays.
                let order = unsafe { fill_tray(desk, tray, transfer, &piece) };
                (order, piece, tray)
            });
            let done = out[slot].take().map(|(order, piece, tray)| {
                failed |= self.settle(peer, order, transfer.optional).failed;
                (piece, tray)
            });
            out[slot] =
                next.map(|(order, piece, tray)| (self.submit(peer, slot, order), piece, tray));
            if let Some((piece, tray)) = done.filter(|_| !failed) {
                // SAFETY: the lock is held, and this tray's order is settled.
                transfer.store_reply(&piece, &unsafe { desk.tray(tray) }.operand);
            }
        }
        !failed
    }
}

/// # Safety
/// As for `Desk::tray`.
unsafe fn fill_tray(desk: &Desk, index: u8, transfer: &Transfer, piece: &Range<usize>) -> Order {
    // SAFETY: the caller's promise.
    let tray = unsafe { desk.tray(index) };
    let mut segments = 0;
    transfer.memory.runs(piece.clone(), &mut |address, length| {
        tray.segments[segments] = Segment { address, length };
        segments += 1;
    });
    transfer.load_operand(
        piece,
        &mut tray.operand[..transfer.action.operand_length(piece.len())],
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
