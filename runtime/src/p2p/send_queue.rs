//! Sends packets, and queues those for which there is no credit.

use crate::group::Process;
use crate::memory::{Buffer, ViewMut};
use crate::request::{RequestHandle, Sent};
use crate::shm::channel::{Header, MAX_PAYLOAD};
use crate::state::State;
use crate::world::Lane;
use std::collections::VecDeque;
use std::ops::Range;

/// A packet to send. Long data becomes several, with the same header.
pub struct Packet {
    pub header: Header,
    pub payload: Payload,
    /// The request that is complete once all of it has left.
    pub completes: Option<RequestHandle>,
}

pub enum Payload {
    Word(u64),
    Data(Buffer, Range<usize>),
}

impl Packet {
    pub fn new(header: Header, payload: Payload, completes: Option<RequestHandle>) -> Self {
        Self {
            header,
            payload,
            completes,
        }
    }
}

/// The packets that wait for credit on one channel. Most channels have no queue.
pub type SendQueue = (Process, Lane, VecDeque<Packet>);

#[inline]
fn queue_of(state: &mut State, peer: Process, lane: Lane) -> Option<&mut VecDeque<Packet>> {
    let mut queues = state.messages.send_queues.iter_mut();
    Some(&mut queues.find(|it| (it.0, it.1) == (peer, lane))?.2)
}

/// Sends an envelope at once, if nothing waits ahead of it and there is credit.
#[inline(always)]
pub fn try_send(
    state: &mut State,
    peer: Process,
    mut header: Header,
    length: usize,
    fill: impl FnOnce(&mut [u8]),
) -> Option<Sent> {
    header.token = state.messages.next_token();
    let has_left = queue_of(state, peer, Lane::Envelopes).is_none()
        && send_one(state, (peer, Lane::Envelopes), header, length, fill);
    has_left.then_some((peer, header.token))
}

#[inline(always)]
fn send_one(
    state: &mut State,
    (peer, lane): (Process, Lane),
    header: Header,
    length: usize,
    fill: impl FnOnce(&mut [u8]),
) -> bool {
    let Some(draft) = state.transport.channels.draft(peer, lane, length, fill) else {
        return false;
    };
    state.faults.publish(state, peer, lane, draft, header);
    state.transport.world.doorbell(peer).ring();
    true
}

/// Sends a packet, now or when credit allows.
pub fn send(state: &mut State, peer: Process, lane: Lane, mut packet: Packet) {
    if let Some(queue) = queue_of(state, peer, lane) {
        queue.push_back(packet);
    } else if !push(state, (peer, lane), &mut packet, &mut false) {
        let queues = &mut state.messages.send_queues;
        queues.push((peer, lane, [packet].into()));
    }
}

/// Sends as much of a packet as there is credit for. True if that was all.
fn push(
    state: &mut State,
    channel: (Process, Lane),
    packet: &mut Packet,
    moved: &mut bool,
) -> bool {
    loop {
        let length = match &packet.payload {
            Payload::Word(_) => size_of::<u64>(),
            Payload::Data(_, range) => range.len().min(MAX_PAYLOAD),
        };
        let fill = |into: &mut [u8]| match &packet.payload {
            Payload::Word(word) => into.copy_from_slice(&word.to_ne_bytes()),
            Payload::Data(buffer, range) => buffer.pack(range.start, ViewMut::of(into)),
        };
        if !send_one(state, channel, packet.header, length, fill) {
            return false;
        }
        *moved = true;
        match &mut packet.payload {
            Payload::Data(_, range) if range.len() > length => range.start += length,
            _ => break,
        }
    }
    if let Some(request) = packet.completes {
        state.requests.complete(request);
    }
    true
}

/// Sends what now has credit. True if any packet left.
#[inline(never)]
pub fn flush(state: &mut State) -> bool {
    let (mut queues, mut moved) = (std::mem::take(&mut state.messages.send_queues), false);
    queues.retain_mut(|(peer, lane, queue)| {
        let mut has_left = |packet: &mut _| push(state, (*peer, *lane), packet, &mut moved);
        while queue.pop_front_if(&mut has_left).is_some() {}
        !queue.is_empty()
    });
    state.messages.send_queues = queues;
    moved
}

/// Takes back an envelope that has not left.
pub fn withdraw(
    state: &mut State,
    peer: Process,
    is_it: impl Fn(&Header) -> bool,
) -> Option<Packet> {
    let queue = queue_of(state, peer, Lane::Envelopes)?;
    queue.remove(queue.iter().position(|packet| is_it(&packet.header))?)
}
