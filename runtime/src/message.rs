//! A send and a receive whose arguments have been checked (MPI 4.1 section 3.2).

use crate::abi::{ANY_SOURCE, ANY_TAG, Int, PROC_NULL};
use crate::comm::{Comm, CommHandle, ContextId};
use crate::error::{Result, check_tag};
use crate::group::Process;
use crate::memory::{Buffer, BufferMut};
use crate::shm::channel::Header;
use crate::world::MAX_RANKS;
use std::rc::Rc;

/// The other rank, the tag and the communicator, as the program gives them (section 3.2.3).
pub type Envelope = (Int, Int, CommHandle);

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Standard,
    Buffered,
    Synchronous,
    Ready,
}

#[derive(Clone)]
pub struct Outgoing {
    pub buffer: Buffer,
    pub comm: Rc<Comm>,
    pub context: ContextId,
    /// `None` for `MPI_PROC_NULL`.
    pub peer: Option<Process>,
    /// What a receive's `Pattern::source` is compared with.
    pub source: Int,
    pub tag: Int,
    pub mode: Mode,
}

#[derive(Clone)]
pub struct Incoming {
    pub buffer: BufferMut,
    pub comm: Rc<Comm>,
    pub pattern: Pattern,
}

/// The messages that a receive or probe will take.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub context: ContextId,
    /// A rank or a wildcard. Above the rank, a partitioned message has its request's number.
    pub source: Int,
    pub tag: Int,
}

/// A context and tag under which the runtime sends messages of its own among a communicator's ranks.
#[derive(Clone)]
pub struct Route {
    pub comm: Rc<Comm>,
    pub context: ContextId,
    pub tag: Int,
}

impl Route {
    #[inline]
    pub fn new(comm: Rc<Comm>, context: ContextId, tag: Int) -> Self {
        Self { comm, context, tag }
    }

    #[inline]
    pub fn outgoing(self, buffer: Buffer, rank: Option<usize>, mode: Mode) -> Outgoing {
        Outgoing {
            buffer,
            peer: rank.map(|rank| self.comm.peers[rank]),
            source: self.comm.rank as Int,
            comm: self.comm,
            context: self.context,
            tag: self.tag,
            mode,
        }
    }

    pub fn incoming(self, buffer: BufferMut, source: Int) -> Incoming {
        Incoming {
            buffer,
            pattern: Pattern::new(self.context, source, self.tag),
            comm: self.comm,
        }
    }
}

impl Outgoing {
    #[inline]
    pub fn checked(
        buffer: Buffer,
        comm: Rc<Comm>,
        rank: Int,
        tag: Int,
        mode: Mode,
    ) -> Result<Self> {
        let rank = (rank != PROC_NULL).then(|| comm.peers.check_rank(rank));
        let (rank, context) = (rank.transpose()?, comm.context.get());
        Ok(Route::new(comm, context, check_tag(tag)?).outgoing(buffer, rank, mode))
    }
}

impl Pattern {
    #[inline]
    pub fn new(context: ContextId, source: Int, tag: Int) -> Self {
        Self {
            context,
            source,
            tag,
        }
    }

    #[inline]
    pub fn checked(comm: &Comm, source: Int, tag: Int) -> Result<Self> {
        if source != ANY_SOURCE && source != PROC_NULL {
            comm.peers.check_rank(source)?;
        }
        if tag != ANY_TAG {
            check_tag(tag)?;
        }
        Ok(Self::new(comm.context.get(), source, tag))
    }

    /// Who may send, if only one rank may.
    #[inline]
    pub fn peer(&self, comm: &Comm) -> Option<Process> {
        comm.peers.get(rank_in(self.source) as usize).copied()
    }

    #[inline]
    pub fn fits(&self, header: &Header) -> bool {
        self.context.0 == header.context
            && (self.source == header.source || self.source < 0)
            && (self.tag == header.tag || self.tag < 0)
    }
}

/// The rank or wildcard in a `source`.
#[inline]
pub fn rank_in(source: Int) -> Int {
    source % MAX_RANKS as Int
}

/// Says what a blocked receive waits for.
pub fn describe_receive(peer: Option<Process>, tag: Int) -> String {
    let who = peer.map_or("any rank".into(), |peer| peer.to_string());
    match tag {
        ..0 => format!("{who} to send any tag"),
        _ => format!("{who} to send tag {tag}"),
    }
}
