//! Requests to a target, alone and pipelined through bounce buffers.

use crate::atomics::{UnsafeCell, Weakened};
use crate::shm::bounce;
use crate::shm::handoff::Handoff;
use crate::{explore, explore_up_to, holds_only_with, increment, until, value};

#[test]
fn an_order_is_either_served_or_retracted() {
    let model = || {
        explore::<Handoff<u32>, _, _>(
            // SAFETY: the only client.
            |slot| unsafe {
                slot.post(1);
                (!slot.retract()).then(|| until(|| slot.answer()))
            },
            |slot| slot.serve(|work| *work += 1),
            |_, answer, served| assert_eq!(answer, served.then_some(2)),
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}

const SLOTS: usize = 2;
/// The fewest that `SLOTS` allows, so that a buffer is reused as early as it can be.
const BUFFERS: u8 = 3;

/// A request is the index of a buffer, and is carried out by adding 1 to that buffer.
#[derive(Default)]
struct Mailbox {
    slots: [Handoff<u8>; SLOTS],
    buffers: [UnsafeCell<u32>; BUFFERS as usize],
}

impl Mailbox {
    fn buffer(&self, index: u8) -> &UnsafeCell<u32> {
        &self.buffers[usize::from(index)]
    }

    /// The origin's part. Returns the result, and each drained piece with its reply.
    fn transfer(&self, pieces: &[u32], failing: Option<u32>) -> (bool, Vec<(u32, u32)>) {
        let mut replies = Vec::new();
        let ok = bounce::pipeline::<SLOTS, BUFFERS, _, _, _>(
            pieces.iter().copied(),
            |&piece, index| {
                // SAFETY: loom checks the access.
                self.buffer(index).with_mut(|data| unsafe { *data = piece });
                (piece, index)
            },
            |slot, (piece, index)| {
                // SAFETY: the only client, and loom checks that the slot is free.
                unsafe { self.slots[slot].post(index) };
                (piece, slot)
            },
            |(piece, slot)| {
                // SAFETY: this client posted the request.
                until(|| unsafe { self.slots[slot].answer() });
                Some(piece) != failing
            },
            |&piece, index| replies.push((piece, value(self.buffer(index)))),
        );
        let unanswered = self.slots.iter().any(Handoff::is_posted);
        assert!(!unanswered, "a request outlives its transfer");
        (ok, replies)
    }

    /// The target's part.
    fn serve(&self, requests: usize) {
        for slot in self.slots.iter().cycle().take(requests) {
            until(|| slot.is_posted().then_some(()));
            assert!(slot.serve(|&mut index| increment(self.buffer(index))));
        }
    }
}

#[test]
fn a_bounce_buffer_is_reused_only_after_its_reply_is_read() {
    let model = || {
        explore_up_to::<Mailbox, _, _>(
            Some(2),
            |mailbox| mailbox.transfer(&[10, 20, 30, 40], None),
            |mailbox| mailbox.serve(4),
            |_, outcome, ()| {
                let replies = vec![(10, 11), (20, 21), (30, 31), (40, 41)];
                assert_eq!(outcome, (true, replies));
            },
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}

#[test]
fn a_failed_transfer_settles_its_requests_and_makes_no_more() {
    // The third piece is already filled when the first fails.
    let model = || {
        explore_up_to::<Mailbox, _, _>(
            Some(2),
            |mailbox| mailbox.transfer(&[10, 20, 30, 40], Some(10)),
            |mailbox| mailbox.serve(3),
            |_, outcome, ()| assert_eq!(outcome, (false, vec![])),
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}
