//! How a message travels and is matched.
//!
//! A short message goes whole. A long one is announced. Once the announcement is matched, the
//! receiver copies from the sender's memory if that is contiguous and the kernel allows, and
//! otherwise asks for the data in packets.

use super::plain::Offered;
use super::transport::{Lane, Parcel, Payload};
use super::{Incoming, Mode, Outgoing, Pattern};
use crate::abi::{Int, Status};
use crate::check;
use crate::comm::ContextId;
use crate::datatype::{Basic, Buffer, Span, Summary};
use crate::error::Result;
use crate::handle::{Handle, object};
use crate::remote::{Action, Transfer};
use crate::request::{Receive, RequestHandle, Work};
use crate::shm::channel::{Header, MAX_PAYLOAD};
use crate::state::Runtime;
use crate::world::Process;

/// The longest message that goes whole.
pub const EAGER_LIMIT: usize = MAX_PAYLOAD / 2;

/// Kinds of packet. `request` is the handle of the request that the packet is about.
pub mod kind {
    pub const WHOLE: u8 = 1;
    /// Carries the address of the data, or 0 if it is scattered.
    pub const ANNOUNCE: u8 = 2;
    /// Asks that an unmatched message be dropped.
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
    pub peer: Process,
    pub header: Header,
    payload: Box<[u8]>,
}

impl Message {
    pub fn status(&self) -> Status {
        Status::new(
            self.header.source,
            self.header.tag,
            self.header.total as usize,
        )
    }
}

fn word(payload: &[u8]) -> u64 {
    u64::from_ne_bytes(
        payload
            .try_into()
            .expect("this kind of packet carries one word"),
    )
}

impl Runtime {
    #[inline]
    fn envelope(&mut self, message: &Outgoing) -> Header {
        Header {
            kind: kind::WHOLE,
            flags: if message.mode == Mode::Ready {
                READY
            } else {
                0
            },
            context: message.context.0,
            source: message.comm.rank as Int,
            tag: message.tag,
            total: message.buffer.bytes() as u64,
            signature: message.buffer.summary().0,
            token: if self.checking {
                check::message_sent(self, message)
            } else {
                0
            },
            ..Header::default()
        }
    }

    /// Sends a short message that needs no request, if it can leave at once.
    #[inline]
    pub(super) fn send_at_once(&mut self, message: &Outgoing, peer: Process) -> bool {
        let plain = matches!(message.mode, Mode::Standard | Mode::Ready) && !self.checking;
        plain && message.buffer.bytes() <= EAGER_LIMIT && {
            let header = self.envelope(message);
            let buffer = &message.buffer;
            self.try_send(peer, header, buffer.bytes(), |into| buffer.pack(0, into))
        }
    }

    pub(super) fn transmit(&mut self, request: RequestHandle, message: Outgoing, peer: Process) {
        let mut header = Header {
            request: request.0,
            ..self.envelope(&message)
        };
        let waits =
            message.mode == Mode::Synchronous || self.checking && check::unbuffered(&message);
        let Outgoing { buffer, tag, .. } = message;
        let payload = if buffer.bytes() <= EAGER_LIMIT {
            Payload::Data(buffer.clone(), 0..buffer.bytes())
        } else {
            header.kind = kind::ANNOUNCE;
            Payload::Word(buffer.contiguous().unwrap_or(0) as u64)
        };
        let wants_reply = waits || header.kind == kind::ANNOUNCE;
        if wants_reply {
            header.flags |= WANTS_REPLY;
            self.messaging.transport.expect_reply(peer);
        }
        self.requests[request].work = Some(Work::Send { buffer, peer, tag });
        let completes = (!wants_reply).then_some(request);
        self.dispatch(
            peer,
            Lane::Envelopes,
            Parcel {
                header,
                payload,
                completes,
            },
        );
    }

    /// Gives a receive the first message that fits, or leaves it to wait for one.
    #[inline]
    pub(super) fn post(&mut self, request: RequestHandle, message: Incoming) {
        let pattern = message.pattern;
        let peer = pattern.peer(&message.comm);
        let receive = Receive {
            buffer: message.buffer,
            peer,
            tag: pattern.tag,
            filled: 0,
        };
        self.requests[request].work = Some(Work::Receive(receive));
        match self.messaging.take_unexpected(pattern) {
            Some(message) => self.accept_message(request, &message),
            None => self.messaging.posted.push_back((pattern, request)),
        }
    }

    pub(super) fn accept_message(&mut self, request: RequestHandle, message: &Message) {
        self.accept(request, message.peer, &message.header, &message.payload);
    }

    /// Handles a packet.
    #[inline]
    pub(super) fn deliver(&mut self, peer: Process, mut header: Header, payload: &[u8]) {
        if header.kind > kind::ANNOUNCE {
            return self.deliver_control(peer, header, payload);
        }
        let posted = &mut self.messaging.posted;
        let index = posted.iter().position(|(pattern, _)| pattern.fits(&header));
        if let Some((_, request)) = index.and_then(|index| posted.remove(index)) {
            return self.accept(request, peer, &header, payload);
        }
        let awaited = self.messaging.awaited.as_mut();
        let offered = awaited.map_or(Offered::Unwanted, |awaited| awaited.offer(&header, payload));
        if offered == Offered::Taken {
            return;
        }
        if offered == Offered::Unwanted && header.flags & READY != 0 {
            header.flags |= EARLY;
        }
        self.messaging.unexpected.push_back(Message {
            peer,
            header,
            payload: payload.into(),
        });
    }

    fn deliver_control(&mut self, peer: Process, header: Header, payload: &[u8]) {
        let request = Handle::new(header.request as u32);
        match header.kind {
            kind::CANCEL => {
                let unexpected = &mut self.messaging.unexpected;
                let is_it = |message: &Message| {
                    let Header { request, flags, .. } = message.header;
                    message.peer == peer && request == header.request && flags & WANTS_REPLY != 0
                };
                if let Some(index) = unexpected.iter().position(is_it) {
                    unexpected.remove(index);
                    self.reply(peer, kind::CANCELLED, &header);
                }
            }
            kind::CANCELLED | kind::RECEIVED => {
                self.messaging.transport.got_reply(peer);
                self.requests[request].status =
                    Status::EMPTY.with_cancelled(header.kind == kind::CANCELLED);
                self.complete(request);
            }
            kind::PROCEED => {
                self.messaging.transport.got_reply(peer);
                let Some(Work::Send { buffer, .. }) = &self.requests[request].work else {
                    unreachable!("only an announced send is told to proceed");
                };
                let parcel = Parcel {
                    header: Header {
                        kind: kind::DATA,
                        request: word(payload) as Int,
                        ..header
                    },
                    payload: Payload::Data(buffer.clone(), 0..header.total as usize),
                    completes: Some(request),
                };
                self.dispatch(peer, Lane::Replies, parcel);
            }
            _ => {
                invariant!(header.kind == kind::DATA);
                let receive = self.receive_of(request);
                receive.buffer.unpack(receive.filled, payload);
                receive.filled += payload.len();
                if receive.filled as u64 == header.total {
                    self.messaging.transport.got_reply(peer);
                    self.complete(request);
                }
            }
        }
    }

    #[inline]
    fn receive_of(&mut self, request: RequestHandle) -> &mut Receive {
        match &mut self.requests[request].work {
            Some(Work::Receive(receive)) => receive,
            _ => unreachable!("only a pending receive is given data"),
        }
    }

    /// Joins a message to its receive.
    #[inline]
    fn accept(&mut self, request: RequestHandle, peer: Process, header: &Header, payload: &[u8]) {
        if self.checking {
            check::message_matched(self, request, peer, header);
        }
        let entry = &mut self.requests[request];
        let Some(Work::Receive(Receive { buffer, .. })) = &entry.work else {
            unreachable!("only a pending receive is matched");
        };
        let bytes = buffer.bytes().min(header.total as usize);
        entry.status = Status::new(header.source, header.tag, bytes);
        entry.error = check_match(buffer, peer, header).err();
        if header.kind == kind::WHOLE {
            buffer.unpack(0, &payload[..bytes]);
        } else {
            let (buffer, address) = (buffer.clone(), word(payload) as usize);
            if !self.pull(&buffer, bytes, peer, address) {
                self.messaging.transport.expect_reply(peer);
                let header = Header {
                    kind: kind::PROCEED,
                    total: bytes as u64,
                    ..*header
                };
                let payload = Payload::Word(request.0 as u64);
                return self.dispatch(
                    peer,
                    Lane::Replies,
                    Parcel {
                        header,
                        payload,
                        completes: None,
                    },
                );
            }
        }
        if header.flags & WANTS_REPLY != 0 {
            self.reply(peer, kind::RECEIVED, header);
        }
        self.complete(request);
    }

    /// Copies an announced message straight from its sender, if that can be done.
    fn pull(&self, buffer: &Buffer, bytes: usize, peer: Process, address: usize) -> bool {
        if bytes == 0 || address == 0 {
            return bytes == 0;
        }
        if peer == self.me {
            // SAFETY: this is the buffer of a send of this rank's that is still pending.
            buffer.unpack(0, unsafe { crate::datatype::bytes_at(address, bytes) });
            return true;
        }
        if !self.remote.has_single_copy(peer) {
            return false;
        }
        let memory = Span {
            address,
            count: bytes,
            shape: self.datatypes.predefined(Basic::BYTE).shape.clone(),
        };
        let transfer = Transfer {
            action: Action::Read,
            memory: &memory,
            source: None,
            compare: None,
            result: Some(buffer),
            range: 0..bytes,
            optional: true,
        };
        self.remote.execute(peer, &transfer)
    }

    fn reply(&mut self, peer: Process, kind: u8, to: &Header) {
        let parcel = Parcel {
            header: Header { kind, ..*to },
            payload: Payload::Word(0),
            completes: None,
        };
        self.dispatch(peer, Lane::Replies, parcel);
    }

    pub fn cancel_send(&mut self, request: RequestHandle, peer: Process) {
        let is_message =
            |header: &Header| header.kind <= kind::ANNOUNCE && header.request == request.0;
        if let Some(parcel) = self.messaging.transport.withdraw(peer, is_message) {
            if parcel.completes.is_none() {
                self.messaging.transport.got_reply(peer);
            }
            return self.mark_cancelled(request);
        }
        let header = Header {
            kind: kind::CANCEL,
            request: request.0,
            ..Header::default()
        };
        self.dispatch(
            peer,
            Lane::Envelopes,
            Parcel {
                header,
                payload: Payload::Word(0),
                completes: None,
            },
        );
    }

    pub fn cancel_receive(&mut self, request: RequestHandle) {
        let posted = &mut self.messaging.posted;
        if let Some(index) = posted.iter().position(|entry| entry.1 == request) {
            posted.remove(index);
            self.mark_cancelled(request);
        }
    }

    fn mark_cancelled(&mut self, request: RequestHandle) {
        self.requests[request].status = Status::EMPTY.with_cancelled(true);
        self.complete(request);
    }
}

#[inline]
fn check_match(buffer: &Buffer, peer: Process, header: &Header) -> Result<()> {
    let (sent, room, tag) = (header.total as usize, buffer.bytes(), header.tag);
    if ContextId(header.context).is_collective() {
        ensure!(
            sent == room,
            COLLECTIVE_AMOUNT,
            "{peer} sends {sent} bytes where {room} are expected"
        );
    }
    ensure!(
        sent <= room,
        TRUNCATED,
        "{peer} sent {sent} bytes with tag {tag} to a buffer of {room}"
    );
    let signature = Summary(header.signature);
    ensure!(
        buffer.shape.signature.accepts(signature, sent),
        TYPE_MISMATCH,
        "{peer} sent {signature}, which is received as {}",
        buffer.summary()
    );
    ensure!(
        header.flags & EARLY == 0,
        EARLY_READY_SEND,
        "{peer} sent tag {tag} in ready mode before this receive was posted"
    );
    Ok(())
}

impl Pattern {
    #[inline]
    pub(super) fn fits(&self, header: &Header) -> bool {
        self.context.0 == header.context
            && (self.source == header.source || self.source < 0)
            && (self.tag == header.tag || self.tag < 0)
    }
}
