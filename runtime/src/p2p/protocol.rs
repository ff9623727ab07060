//! How a message travels and is matched.
//!
//! A short message goes whole. A long one is announced. Once the announcement is matched, the
//! receiver copies from the sender's memory if that is contiguous and the kernel allows, and
//! otherwise asks for the data in packets.

use super::fast_path::Match;
use super::rendezvous;
use super::send_queue::{self, Packet, Payload};
use crate::abi::{CallName, Int, Status};
use crate::comm::ContextId;
use crate::datatype::{Span, Summary};
use crate::error::Result;
use crate::group::Process;
use crate::handle::{Handle, object};
use crate::hooks::CheckerSlot;
use crate::memory::View;
use crate::message::{Mode, Outgoing, rank_in};
use crate::request::{Receive, RequestHandle, Sent, Work};
use crate::shm::channel::{Header, MAX_PAYLOAD};
use crate::state::State;
use crate::world::{CELLS, Lane, Phase};

/// The longest message that goes whole.
pub const EAGER_LIMIT: usize = MAX_PAYLOAD / 2;

/// Kinds of packet. `request` is the handle of the request that the packet is about.
pub mod kind {
    pub const WHOLE: u8 = 1;
    /// Carries the address of the data, or 0 if it is scattered.
    pub const ANNOUNCE: u8 = 2;
    /// Asks that the message with this token be dropped, unless it is matched.
    pub const CANCEL: u8 = 3;
    pub const CANCELLED: u8 = 4;
    /// The message is matched and the sender's buffer is free.
    pub const RECEIVED: u8 = 5;
    /// Asks for `total` bytes, and carries the handle of the receive.
    pub const PROCEED: u8 = 6;
    pub const DATA: u8 = 7;
}

pub const WANTS_REPLY: u8 = 1;
const READY: u8 = 2;
/// A ready-mode message that came before its receive.
const EARLY: u8 = 4;

object!(Message, 0x2c00_0000, "message", INVALID_REQUEST);

/// A message that has come and has no receive yet.
pub struct Message {
    pub(super) peer: Process,
    pub(super) header: Header,
    payload: Box<[u8]>,
}

impl Message {
    pub fn status(&self) -> Status {
        let header = &self.header;
        Status::new(header.source, header.tag, header.total as usize)
    }

    pub(super) fn accept(self, state: &mut State, request: RequestHandle) {
        accept(state, request, self.peer, &self.header, &self.payload);
    }
}

/// The sender, address and length of a long message that has not been answered. The address is
/// trusted, so nothing but `transmit` may send a packet of the kind `ANNOUNCE`.
pub struct Announcement(Process, usize, usize);

impl Announcement {
    pub fn parts(self) -> (Process, usize, usize) {
        (self.0, self.1, self.2)
    }
}

fn word(payload: &[u8]) -> u64 {
    u64::from_ne_bytes(payload.try_into().expect("the packet carries one word"))
}

/// The header of a message that goes whole.
#[inline(always)]
pub fn whole(source: Int, context: ContextId, tag: Int, bytes: usize, summary: Summary) -> Header {
    Header {
        kind: kind::WHOLE,
        context: context.0,
        source,
        tag,
        total: bytes as u64,
        signature: summary.0,
        ..Header::default()
    }
}

#[inline]
pub fn header_of(message: &Outgoing) -> Header {
    let (bytes, summary) = (message.buffer.bytes(), message.buffer.summary());
    Header {
        flags: READY * u8::from(message.mode == Mode::Ready),
        ..whole(message.source, message.context, message.tag, bytes, summary)
    }
}

pub fn transmit(state: &mut State, request: RequestHandle, message: Outgoing, peer: Process) {
    let checked = state.checker.message_sent(&message);
    let (token, must_wait) = checked.unwrap_or_else(|| (state.messages.next_token(), false));
    state.requests[request].sent = Some((peer, token));
    let (mut header, buffer) = (header_of(&message), message.buffer);
    (header.request, header.token) = (request.0, token);
    let payload = if buffer.bytes() <= EAGER_LIMIT {
        Payload::Data(buffer.clone(), 0..buffer.bytes())
    } else {
        header.kind = kind::ANNOUNCE;
        Payload::Word(buffer.contiguous().unwrap_or(0) as u64)
    };
    let waits = must_wait || message.mode == Mode::Synchronous || header.kind == kind::ANNOUNCE;
    if waits {
        header.flags |= WANTS_REPLY;
        state.transport.channels.expect_reply(peer);
    }
    state.requests[request].work = Some(Work::Send(buffer, peer, message.tag));
    let packet = Packet::new(header, payload, (!waits).then_some(request));
    send_queue::send(state, peer, Lane::Envelopes, packet);
}

/// Takes in what has come, and sends what now has credit. True if any packet moved.
#[inline]
pub fn advance(state: &mut State) -> bool {
    let mut moved = false;
    for index in 0..state.transport.channels.count_senders() {
        let (peer, has_envelope, has_reply) = state.transport.channels.poll_sender(index);
        moved |= has_envelope && drain(state, peer, Lane::Envelopes);
        moved |= has_reply && drain(state, peer, Lane::Replies);
    }
    moved | (!state.messages.send_queues.is_empty() && send_queue::flush(state))
}

/// Handles the packets that have come on one lane, and returns their credit.
fn drain(state: &mut State, peer: Process, lane: Lane) -> bool {
    let Some(mut receiver) = state.transport.channels.receiver(peer, lane).take() else {
        return false;
    };
    for _ in 0..CELLS {
        if !receiver.receive(|header, payload| deliver(state, peer, header, payload)) {
            break;
        }
    }
    *state.transport.channels.receiver(peer, lane) = Some(receiver);
    if state.faults.returns_credit(peer, lane) {
        state.transport.channels.return_credit(peer, lane);
    }
    true
}

#[inline]
fn deliver(state: &mut State, peer: Process, mut header: Header, payload: &[u8]) {
    if header.kind > kind::ANNOUNCE {
        return deliver_control(state, peer, header, payload);
    }
    let messages = &mut state.messages;
    let index = messages.posted.iter().position(|it| it.0.fits(&header));
    if let Some((_, request)) = index.and_then(|index| messages.posted.remove(index)) {
        return accept(state, request, peer, &header, payload);
    }
    let blocked = messages.blocked_receive.as_mut();
    match blocked.and_then(|receive| receive.offer(&header, payload)) {
        Some(Match::Received(_)) => return,
        None if header.flags & READY != 0 => header.flags |= EARLY,
        _ => {}
    }
    let payload = payload.into();
    messages.unexpected.push_back(Message {
        peer,
        header,
        payload,
    });
}

fn deliver_control(state: &mut State, peer: Process, mut header: Header, payload: &[u8]) {
    let request = Handle::new(header.request as u32);
    match header.kind {
        kind::CANCEL => {
            let unexpected = &mut state.messages.unexpected;
            let is_it = |it: &Message| it.peer == peer && it.header.token == header.token;
            let dropped = unexpected
                .iter()
                .position(is_it)
                .and_then(|index| unexpected.remove(index));
            let answer = if dropped.is_some() {
                kind::CANCELLED
            } else {
                kind::RECEIVED
            };
            for asked in dropped.map(|it| it.header).into_iter().chain([header]) {
                if asked.flags & WANTS_REPLY != 0 {
                    send_control(state, peer, answer, asked, 0);
                }
            }
        }
        kind::CANCELLED | kind::RECEIVED => {
            state.transport.channels.got_reply(peer);
            complete_empty(state, request, header.kind == kind::CANCELLED);
        }
        kind::PROCEED => {
            state.transport.channels.got_reply(peer);
            let Some(Work::Send(buffer, ..)) = &state.requests[request].work else {
                unreachable!("only an announced send is told to proceed");
            };
            (header.kind, header.request) = (kind::DATA, word(payload) as Int);
            let data = Payload::Data(buffer.clone(), 0..header.total as usize);
            let packet = Packet::new(header, data, Some(request));
            send_queue::send(state, peer, Lane::Replies, packet);
        }
        _ => {
            invariant!(header.kind == kind::DATA);
            let Some(Work::Receive(receive)) = &mut state.requests[request].work else {
                unreachable!("only a pending receive is given data");
            };
            receive.buffer.unpack(receive.filled, View::of(payload));
            receive.filled += payload.len();
            if receive.filled as u64 == header.total {
                state.transport.channels.got_reply(peer);
                state.requests.complete(request);
            }
        }
    }
}

/// Joins a message to its receive.
#[inline]
fn accept(
    state: &mut State,
    request: RequestHandle,
    peer: Process,
    header: &Header,
    payload: &[u8],
) {
    let entry = &mut state.requests[request];
    let Some(Work::Receive(Receive { buffer, .. })) = &entry.work else {
        unreachable!("only a pending receive is matched");
    };
    state.checker.message_matched(request, buffer, peer, header);
    let bytes = buffer.bytes().min(header.total as usize);
    entry.status = Status::new(rank_in(header.source), header.tag, bytes);
    entry.error = check_match(buffer, peer, header, (state.checker, state.call)).err();
    if header.kind == kind::WHOLE {
        buffer.unpack(0, View::of(&payload[..bytes]));
    } else {
        let announced = Announcement(peer, word(payload) as usize, bytes);
        let (buffer, total) = (buffer.clone(), bytes as u64);
        if !rendezvous::pull(state, announced, &buffer) {
            state.transport.channels.expect_reply(peer);
            let header = Header { total, ..*header };
            return send_control(state, peer, kind::PROCEED, header, request.0);
        }
    }
    if header.flags & WANTS_REPLY != 0 {
        send_control(state, peer, kind::RECEIVED, *header, 0);
    }
    state.requests.complete(request);
}

/// Sends a packet about the message that has this header.
fn send_control(state: &mut State, peer: Process, kind: u8, about: Header, word: Int) {
    // A cancellation must not overtake its message.
    let lane = match kind {
        kind::CANCEL => Lane::Envelopes,
        _ => Lane::Replies,
    };
    let packet = Packet::new(Header { kind, ..about }, Payload::Word(word as u64), None);
    send_queue::send(state, peer, lane, packet);
}

/// A request that is complete is so no more, until the receiver has answered.
pub fn cancel_send(state: &mut State, request: RequestHandle, (peer, token): Sent) {
    let is_it = |header: &Header| header.kind <= kind::ANNOUNCE && header.token == token;
    if let Some(Packet { header, .. }) = send_queue::withdraw(state, peer, is_it) {
        if header.flags & WANTS_REPLY != 0 {
            state.transport.channels.got_reply(peer);
        }
        // In buffered mode the message has a request of its own.
        complete_empty(state, Handle::new(header.request as u32), true);
        return complete_empty(state, request, true);
    }
    let mut about = Header {
        request: request.0,
        token,
        ..Header::default()
    };
    if state.requests[request].work.is_none() {
        if state.transport.world.block(peer).phase() == Phase::Finalized {
            return;
        }
        about.flags = WANTS_REPLY;
        state.requests[request].work = Some(Work::Cancellation(peer));
        state.transport.channels.expect_reply(peer);
    }
    send_control(state, peer, kind::CANCEL, about, 0);
    // A rank can answer itself at once.
    while peer == state.transport.me && !state.requests.is_complete(request) && advance(state) {}
}

pub fn cancel_receive(state: &mut State, request: RequestHandle) {
    let posted = &mut state.messages.posted;
    if let Some(index) = posted.iter().position(|entry| entry.1 == request) {
        posted.remove(index);
        complete_empty(state, request, true);
    }
}

fn complete_empty(state: &mut State, request: RequestHandle, cancelled: bool) {
    let entry = &mut state.requests[request];
    (entry.status, entry.sent) = (Status::EMPTY.with_cancelled(cancelled), None);
    state.requests.complete(request);
}

#[inline]
fn check_match(
    buffer: &Span,
    peer: Process,
    header: &Header,
    (checker, call): (CheckerSlot, CallName),
) -> Result<()> {
    let (sent, room, tag) = (header.total as usize, buffer.bytes(), header.tag);
    if ContextId(header.context).is_collective() {
        ensure!(
            sent == room,
            COLLECTIVE_AMOUNT,
            "{peer} sends {sent} bytes where {room} are expected"
        );
    }
    if ContextId(header.context).is_partitioned() {
        ensure!(
            sent == room,
            PARTITIONED_AMOUNT,
            "the partitions of {peer} have {sent} bytes in all, and these have {room}"
        );
    }
    ensure!(
        sent <= room,
        TRUNCATED,
        "{peer} sent {sent} bytes with tag {tag} to a buffer of {room}"
    );
    let signature = Summary(header.signature);
    if !buffer.shape.signature.accepts(signature, sent) {
        let error = broken!(
            TYPE_MISMATCH,
            "{peer} sent {signature}, which is received as {}",
            buffer.summary()
        );
        match signature.is_stored_like(buffer.summary()) {
            true => checker.error_handled(call, &error),
            false => return Err(error),
        }
    }
    ensure!(
        header.flags & EARLY == 0,
        EARLY_READY_SEND,
        "{peer} sent tag {tag} in ready mode before this receive was posted"
    );
    Ok(())
}
