//! Moves packets between this rank and the others, and queues those for which there is no credit.

use crate::datatype::Buffer;
use crate::fault::Faults;
use crate::request::RequestHandle;
use crate::shm::channel::{Header, MAX_PAYLOAD, Receiver, Sender};
use crate::state::Runtime;
use crate::world::{CELLS, Process, World};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    /// Messages and their announcements, in the order in which they must match.
    Envelopes,
    /// Replies and bulk data. Polled only while some are expected.
    Replies,
}

/// A packet, or for long data a train of packets, that waits for credit.
pub struct Parcel {
    pub header: Header,
    pub payload: Payload,
    /// The request that is complete once the parcel has left.
    pub completes: Option<RequestHandle>,
}

pub enum Payload {
    Word(u64),
    Data(Buffer, Range<usize>),
}

struct Pipe {
    sender: Sender<'static, CELLS>,
    receiver: Receiver<'static, CELLS>,
    backlog: VecDeque<Parcel>,
}

struct Peer {
    pipes: [Pipe; 2],
    /// Whether the peer has been told to poll this rank's link.
    introduced: bool,
    /// Exchanges with the peer in which it owes a reply or data.
    expected_replies: usize,
}

pub struct Transport {
    world: World,
    me: Process,
    peers: Vec<Peer>,
    /// The ranks that have sent to this one. Only their links are polled, or even touched.
    contacts: Vec<Process>,
    known_contacts: u32,
    /// The pipes whose backlog is not empty.
    backlogged: Vec<(Process, Lane)>,
}

impl Transport {
    pub fn new(world: &World, me: Process, faults: &Faults) -> Self {
        let pipe = |peer, lane: Lane| {
            let (out, back) = (world.link(me, peer), world.link(peer, me));
            // SAFETY: only this process is `me`, and it makes one transport.
            let (sender, receiver) = unsafe {
                let sender = Sender::new(&out[lane as usize], faults.credits(peer, lane));
                (sender, Receiver::new(&back[lane as usize]))
            };
            Pipe {
                sender,
                receiver,
                backlog: VecDeque::new(),
            }
        };
        let peer = |peer| Peer {
            pipes: [pipe(peer, Lane::Envelopes), pipe(peer, Lane::Replies)],
            introduced: false,
            expected_replies: 0,
        };
        let peers = world.processes().map(peer).collect();
        Self {
            world: *world,
            me,
            peers,
            contacts: Vec::new(),
            known_contacts: 0,
            backlogged: Vec::new(),
        }
    }

    #[inline]
    fn pipe(&mut self, peer: Process, lane: Lane) -> &mut Pipe {
        &mut self.peers[peer.index()].pipes[lane as usize]
    }

    pub fn expect_reply(&mut self, peer: Process) {
        self.peers[peer.index()].expected_replies += 1;
    }

    pub fn got_reply(&mut self, peer: Process) {
        let expected_replies = &mut self.peers[peer.index()].expected_replies;
        invariant!(*expected_replies > 0);
        *expected_replies -= 1;
    }

    #[inline]
    pub fn return_credit(&mut self, peer: Process, lane: Lane) {
        if self.pipe(peer, lane).receiver.return_credit() {
            self.world.doorbell(peer).ring();
        }
    }

    /// Takes a message that has not left back from the backlog.
    pub fn withdraw(&mut self, peer: Process, is_it: impl Fn(&Header) -> bool) -> Option<Parcel> {
        let backlog = &mut self.pipe(peer, Lane::Envelopes).backlog;
        let index = backlog.iter().position(|parcel| is_it(&parcel.header))?;
        backlog.remove(index)
    }

    #[cold]
    fn introduce(&mut self, peer: Process) {
        self.peers[peer.index()].introduced = true;
        let block = self.world.block(peer);
        block.contacts[self.me.index() / 64].fetch_or(1 << (self.me.0 % 64), Relaxed);
        block.contact_count.fetch_add(1, Release);
    }

    #[inline]
    fn refresh_contacts(&mut self) {
        let block = self.world.block(self.me);
        let count = block.contact_count.load(Acquire);
        if count != self.known_contacts {
            self.known_contacts = count;
            let has_sent = |peer: &Process| {
                block.contacts[peer.index() / 64].load(Relaxed) >> (peer.0 % 64) & 1 == 1
            };
            self.contacts = self.world.processes().filter(has_sent).collect();
        }
    }
}

impl Runtime {
    /// Sends one packet at once, if nothing waits ahead of it and there is credit.
    #[inline(always)]
    pub(super) fn try_send(
        &mut self,
        peer: Process,
        header: Header,
        length: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> bool {
        self.messaging
            .transport
            .pipe(peer, Lane::Envelopes)
            .backlog
            .is_empty()
            && self.send_packet(peer, Lane::Envelopes, header, length, fill)
    }

    #[inline(always)]
    fn send_packet(
        &mut self,
        peer: Process,
        lane: Lane,
        header: Header,
        length: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> bool {
        let transport = &mut self.messaging.transport;
        if !transport.peers[peer.index()].introduced {
            transport.introduce(peer);
        }
        let Some(draft) = transport.pipe(peer, lane).sender.draft(length, fill) else {
            return false;
        };
        if self.faults.is_on() {
            crate::fault::send(self, peer, lane, draft, header);
        } else {
            draft.send(header);
        }
        self.world.doorbell(peer).ring();
        true
    }

    /// Sends a parcel, now or when credit allows.
    pub(super) fn dispatch(&mut self, peer: Process, lane: Lane, mut parcel: Parcel) {
        let is_first = self.messaging.transport.pipe(peer, lane).backlog.is_empty();
        if is_first && self.push(peer, lane, &mut parcel, &mut false) {
            return;
        }
        let transport = &mut self.messaging.transport;
        transport.pipe(peer, lane).backlog.push_back(parcel);
        if is_first && !transport.backlogged.contains(&(peer, lane)) {
            transport.backlogged.push((peer, lane));
        }
    }

    /// Sends as much of a parcel as there is credit for. True if that was all.
    fn push(&mut self, peer: Process, lane: Lane, parcel: &mut Parcel, moved: &mut bool) -> bool {
        loop {
            let (length, rest) = match &parcel.payload {
                Payload::Word(_) => (size_of::<u64>(), 0),
                Payload::Data(_, range) => (
                    range.len().min(MAX_PAYLOAD),
                    range.len().saturating_sub(MAX_PAYLOAD),
                ),
            };
            let fill = |into: &mut [u8]| match &parcel.payload {
                Payload::Word(word) => into.copy_from_slice(&word.to_ne_bytes()),
                Payload::Data(buffer, range) => buffer.pack(range.start, into),
            };
            if !self.send_packet(peer, lane, parcel.header, length, fill) {
                return false;
            }
            *moved = true;
            match &mut parcel.payload {
                Payload::Data(_, range) if rest > 0 => range.start += length,
                _ => break,
            }
        }
        if let Some(request) = parcel.completes {
            self.complete(request);
        }
        true
    }

    /// Takes in what has come, and sends what now has credit. True if any packet moved.
    #[inline]
    pub fn move_packets(&mut self) -> bool {
        self.messaging.transport.refresh_contacts();
        let mut moved = false;
        for index in 0..self.messaging.transport.contacts.len() {
            let peer = self.messaging.transport.contacts[index];
            let Peer {
                pipes: [envelopes, replies],
                expected_replies,
                ..
            } = &self.messaging.transport.peers[peer.index()];
            let has_reply = *expected_replies > 0 && replies.receiver.has_packet();
            if envelopes.receiver.has_packet() {
                moved |= self.drain(peer, Lane::Envelopes);
            }
            if has_reply {
                moved |= self.drain(peer, Lane::Replies);
            }
        }
        if !self.messaging.transport.backlogged.is_empty() {
            moved |= self.send_backlog();
        }
        moved
    }

    /// Takes the packets that have come on one lane, and returns their credit.
    fn drain(&mut self, peer: Process, lane: Lane) -> bool {
        let mut receiver = self.messaging.transport.pipe(peer, lane).receiver;
        for _ in 0..CELLS {
            if !receiver.receive(|header, payload| self.deliver(peer, header, payload)) {
                break;
            }
        }
        self.messaging.transport.pipe(peer, lane).receiver = receiver;
        if !self.faults.withholds_credit(peer, lane) {
            self.messaging.transport.return_credit(peer, lane);
        }
        true
    }

    fn send_backlog(&mut self) -> bool {
        let mut moved = false;
        let mut backlogged = std::mem::take(&mut self.messaging.transport.backlogged);
        backlogged.retain(|&(peer, lane)| {
            while let Some(mut parcel) = self
                .messaging
                .transport
                .pipe(peer, lane)
                .backlog
                .pop_front()
            {
                if !self.push(peer, lane, &mut parcel, &mut moved) {
                    self.messaging
                        .transport
                        .pipe(peer, lane)
                        .backlog
                        .push_front(parcel);
                    return true;
                }
            }
            false
        });
        self.messaging.transport.backlogged = backlogged;
        moved
    }
}
