//! Requests (MPI 4.1 sections 3.7 to 3.9 and 13.2). Waiting for them is in `completion`.

use crate::abi::{Int, Status};
use crate::callback::RequestCallbacks;
use crate::comm::Comm;
use crate::error::{Error, Result};
use crate::group::Process;
use crate::handle::{Handle, Table, object};
use crate::memory::{Buffer, BufferMut};
use crate::message::{Incoming, Outgoing};
use crate::plan::Plan;
use std::cell::Cell;
use std::rc::{Rc, Weak};

pub type RequestHandle = Handle<Request>;
pub type Requests = Table<Request>;

object!(Request, 0x2c00_0000, "request", INVALID_REQUEST);

pub struct Request {
    /// What remains to be done. `None` once the request is complete.
    pub work: Option<Work>,
    pub status: Status,
    pub error: Option<Error>,
    /// The communicator whose handler takes the error.
    pub comm: Option<Rc<Comm>>,
    pub role: Role,
    /// Whether the program has freed the handle, so that nobody will wait.
    pub freed: bool,
    /// A send that may yet be cancelled, although the request may be complete.
    pub sent: Option<Sent>,
    /// The Fortran array sections in whose place the request has copies.
    pub sections: Option<Box<Staged>>,
}

/// A message's receiver, and the token in its header.
pub type Sent = (Process, u32);

/// An array section, its copy, and any more of the same request.
pub struct Staged {
    pub section: BufferMut,
    pub copy: BufferMut,
    pub is_written: bool,
    /// Whether the copy has been written back since the request was started.
    pub is_settled: Cell<bool>,
    pub next: Option<Box<Staged>>,
}

impl Staged {
    #[cold]
    pub fn copy_in(&self) {
        self.copy.copy_from(&self.section, 0..self.copy.bytes());
        self.is_settled.set(false);
        self.next.iter().for_each(|next| next.copy_in());
    }

    #[cold]
    pub fn copy_back(&self) {
        if self.is_written && !self.is_settled.replace(true) {
            self.section.copy_from(&self.copy, 0..self.copy.bytes());
        }
        self.next.iter().for_each(|next| next.copy_back());
    }
}

pub enum Work {
    /// The data, the receiver and the tag.
    Send(Buffer, Process, Int),
    Receive(Receive),
    Collective,
    /// The receiver has yet to say whether it could drop the message.
    Cancellation(Process),
    /// For each partition of a send, whether it is ready. And how many are not.
    Partitions(Box<[bool]>, usize),
    /// Completed by the program, or by whoever deferred a one-sided operation.
    External,
}

pub struct Receive {
    pub buffer: BufferMut,
    /// Who may send, if only one rank may.
    pub peer: Option<Process>,
    pub tag: Int,
    /// Once a long message is matched, how much of it has come.
    pub filled: usize,
}

/// What completing a request involves, beyond its own work.
#[derive(Clone)]
pub enum Role {
    Ordinary,
    Persistent {
        start: Rc<Start>,
        active: bool,
    },
    /// The receive of `MPI_Isendrecv`, which also waits for this send.
    Exchange(RequestHandle),
    Generalized(RequestCallbacks),
    /// A send from an attached buffer, whose room is in use for as long as this lasts.
    Buffered(#[expect(dead_code, reason = "held until it is dropped")] Rc<()>),
    /// Complete once none of these sends has its room.
    Flush(Rc<[Weak<()>]>),
}

/// What `MPI_Start` starts.
pub enum Start {
    Send(Outgoing),
    Receive(Incoming),
    /// With the number of partitions.
    PartitionedSend(Outgoing, usize),
    PartitionedReceive(Incoming, usize),
    Collective(Plan),
}

impl Request {
    #[inline]
    pub fn new(work: Option<Work>, comm: Option<Rc<Comm>>) -> Self {
        Self {
            work,
            status: Status::EMPTY,
            error: None,
            comm,
            role: Role::Ordinary,
            freed: false,
            sent: None,
            sections: None,
        }
    }
}

impl Work {
    #[inline]
    pub fn receive(buffer: BufferMut, peer: Option<Process>, tag: Int) -> Self {
        Self::Receive(Receive {
            buffer,
            peer,
            tag,
            filled: 0,
        })
    }
}

impl Requests {
    /// Adds an ordinary request, which is complete unless it has `work`.
    #[inline]
    pub fn add(&mut self, work: Option<Work>, comm: Option<Rc<Comm>>) -> RequestHandle {
        self.insert(Request::new(work, comm))
    }

    /// Ends a request's work.
    #[inline]
    pub fn complete(&mut self, handle: RequestHandle) {
        let request = &mut self[handle];
        request.work = None;
        if request.freed {
            self.discard(handle);
        }
    }

    pub fn discard(&mut self, handle: RequestHandle) {
        self.remove(handle).expect("a request is discarded once");
    }

    /// Whether the program's handle names a request that has something to complete.
    #[inline]
    pub fn is_active(&self, handle: RequestHandle) -> Result<bool> {
        if handle.is_null() {
            return Ok(false);
        }
        let request = self.get(handle)?;
        match request.role {
            _ if request.freed => Err(handle.invalid()),
            Role::Persistent { active, .. } => Ok(active),
            _ => Ok(true),
        }
    }

    /// Whether a request is complete. One that another thread has freed counts as complete.
    #[inline]
    pub fn is_complete(&self, handle: RequestHandle) -> bool {
        self.find(handle).is_none_or(|request| match request.role {
            Role::Exchange(send) => request.work.is_none() && self[send].work.is_none(),
            Role::Flush(ref sends) => sends.iter().all(|send| send.strong_count() == 0),
            _ => request.work.is_none(),
        })
    }
}
