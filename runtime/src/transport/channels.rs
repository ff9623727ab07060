//! This rank's ends of the packet channels to and from every rank.

use crate::group::Process;
use crate::shm::channel::Draft;
use crate::world::{Lane, RankBlock, Receiver, Sender, World};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

struct Peer {
    senders: [Sender; 2],
    /// `None` while it is lent out.
    receivers: [Option<Receiver>; 2],
    /// Whether the peer has been told to poll this rank's channels.
    introduced: bool,
    /// Exchanges with the peer in which it owes a reply or data.
    expected_replies: usize,
}

pub struct Channels {
    world: World,
    me: Process,
    own: &'static RankBlock,
    peers: Vec<Peer>,
    /// The ranks that have sent to this one. Only their channels are polled, or even touched.
    senders: Vec<Process>,
    /// The shared count of those ranks, when it was last read.
    sender_count: u32,
}

impl Channels {
    /// `credits` says how many packets may be on their way to a peer.
    pub fn new(world: World, me: Process, credits: impl Fn(Process, Lane) -> usize) -> Self {
        let peer = |(senders, receivers): (_, [_; 2])| Peer {
            senders,
            receivers: receivers.map(Some),
            introduced: false,
            expected_replies: 0,
        };
        Self {
            world,
            me,
            own: world.block(me),
            peers: world.take_channels(me, credits).map(peer).collect(),
            senders: Vec::new(),
            sender_count: 0,
        }
    }

    /// Begins a packet, whose payload `fill` writes. `None` if there is no credit.
    #[inline(always)]
    pub fn draft(
        &mut self,
        peer: Process,
        lane: Lane,
        length: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Option<Draft<'static>> {
        let link = &mut self.peers[peer.index()];
        if !link.introduced {
            link.introduced = true;
            introduce(self.me, self.world.block(peer));
        }
        link.senders[lane as usize].draft(length, fill)
    }

    pub fn expect_reply(&mut self, peer: Process) {
        self.peers[peer.index()].expected_replies += 1;
    }

    pub fn got_reply(&mut self, peer: Process) {
        let expected_replies = &mut self.peers[peer.index()].expected_replies;
        invariant!(*expected_replies > 0);
        *expected_replies -= 1;
    }

    /// How many ranks have sent to this one so far.
    #[inline]
    pub fn count_senders(&mut self) -> usize {
        let count = self.own.sender_count.load(Acquire);
        if count != self.sender_count {
            self.sender_count = count;
            let word = |peer: &Process| self.own.senders[peer.index() / 64].load(Relaxed);
            let has_sent = |peer: &Process| word(peer) >> (peer.0 % 64) & 1 == 1;
            self.senders = self.world.processes().filter(has_sent).collect();
        }
        self.senders.len()
    }

    /// One of those ranks, and whether an envelope and an expected reply have come from it.
    #[inline]
    pub fn poll_sender(&self, index: usize) -> (Process, bool, bool) {
        let peer = self.senders[index];
        let link = &self.peers[peer.index()];
        let [envelopes, replies] = &link.receivers;
        let has_packet = |end: &Option<Receiver>| end.as_ref().is_some_and(Receiver::has_packet);
        let has_reply = link.expected_replies > 0 && has_packet(replies);
        (peer, has_packet(envelopes), has_reply)
    }

    /// A receiving end. Whoever handles its packets takes it out meanwhile, to be able to reply.
    #[inline]
    pub fn receiver(&mut self, peer: Process, lane: Lane) -> &mut Option<Receiver> {
        &mut self.peers[peer.index()].receivers[lane as usize]
    }

    /// Lets the peer reuse the room of the packets that have been handled.
    #[inline]
    pub fn return_credit(&mut self, peer: Process, lane: Lane) {
        let receiver = self.receiver(peer, lane).as_ref();
        if receiver.is_some_and(Receiver::return_credit) {
            self.world.doorbell(peer).ring();
        }
    }
}

#[cold]
fn introduce(me: Process, to: &RankBlock) {
    to.senders[me.index() / 64].fetch_or(1 << (me.0 % 64), Relaxed);
    to.sender_count.fetch_add(1, Release);
}
