//! Packets, their payload ring, and credit.

use crate::atomics::{BLOCK, Weakened};
use crate::shm::channel::{Channel, Header, MAX_PAYLOAD, Receiver, Sender};
use crate::{explore, explore_up_to, holds_only_with, until};

fn send<const CELLS: usize>(sender: &mut Sender<CELLS>, number: u8) -> Option<()> {
    let draft = sender.draft(number.into(), |payload| payload.fill(number))?;
    draft.send(Header {
        tag: number.into(),
        ..Header::default()
    });
    Some(())
}

#[test]
fn a_channel_delivers_whole_packets_through_a_reused_cell() {
    let model = || {
        explore::<Channel<1>, _, _>(
            |channel| {
                // SAFETY: the only sender.
                let mut sender = unsafe { Sender::new(channel, 1) };
                (1..=2).for_each(|number| until(|| send(&mut sender, number)));
            },
            |channel| {
                // SAFETY: the only receiver.
                let mut receiver = unsafe { Receiver::new(channel) };
                for number in 1..=2u8 {
                    let check = |header: Header, payload: &[u8]| {
                        assert_eq!(
                            (header.tag, payload),
                            (number.into(), &vec![number; number.into()][..])
                        );
                    };
                    until(|| receiver.receive(check).then_some(()));
                    receiver.return_credit();
                }
            },
            |_, (), ()| {},
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}

#[test]
fn a_starved_sender_gets_credit_or_is_woken() {
    let model = || {
        explore::<Channel<1>, _, _>(
            |channel| {
                // SAFETY: the only sender.
                let mut sender = unsafe { Sender::new(channel, 1) };
                send(&mut sender, 1)
                    .and_then(|()| send(&mut sender, 2))
                    .is_some()
            },
            |channel| {
                // SAFETY: the only receiver.
                let mut receiver = unsafe { Receiver::new(channel) };
                until(|| receiver.receive(|_, _| {}).then_some(()));
                receiver.return_credit()
            },
            |_, sent, woken| assert!(sent || woken),
        );
    };
    holds_only_with(model, &[Weakened::Fence]);
}

#[test]
fn the_payload_ring_wraps_only_over_bytes_that_were_consumed() {
    // The ring holds four of the longest payloads. The fifth here skips the ring's last block and
    // lands on the first two, so it needs the credit of both.
    const LENGTHS: [usize; 5] = {
        let mut lengths = [MAX_PAYLOAD; 5];
        lengths[0] -= BLOCK;
        lengths
    };
    // There are cells to spare, so only the count of bytes holds the sender back.
    let model = || {
        explore_up_to::<Channel<8>, _, _>(
            Some(2),
            |channel| {
                // SAFETY: the only sender.
                let mut sender = unsafe { Sender::new(channel, 8) };
                for (length, byte) in LENGTHS.into_iter().zip(1..) {
                    let draft = until(|| sender.draft(length, |payload| payload.fill(byte)));
                    draft.send(Header::default());
                }
            },
            |channel| {
                // SAFETY: the only receiver.
                let mut receiver = unsafe { Receiver::new(channel) };
                for (length, byte) in LENGTHS.into_iter().zip(1..) {
                    let check = |_, payload: &[u8]| {
                        assert!(payload == vec![byte; length], "payload {byte} is damaged");
                    };
                    until(|| receiver.receive(check).then_some(()));
                    if byte <= 2 {
                        receiver.return_credit();
                    }
                }
            },
            |_, (), ()| {},
        );
    };
    holds_only_with(model, &[Weakened::Release, Weakened::Acquire]);
}
