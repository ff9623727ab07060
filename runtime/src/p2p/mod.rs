//! Point-to-point communication (MPI 3.1 chapter 3).

mod plain;
mod protocol;
mod transport;

pub use plain::Envelope;
pub use protocol::Message;
pub use transport::Lane;

use crate::abi::{ANY_SOURCE, ANY_TAG, BSEND_OVERHEAD, Int, PROC_NULL, Status};
use crate::check;
use crate::comm::{Comm, ContextId};
use crate::datatype::Buffer;
use crate::error::Result;
use crate::fault::Faults;
use crate::handle::{Handle, Table};
use crate::request::{Outcome, Receive, Request, RequestHandle, Work, describe_receive};
use crate::state::Runtime;
use crate::world::{Process, World};
use std::collections::VecDeque;
use std::rc::Rc;
use transport::Transport;

pub struct Messaging {
    pub transport: Transport,
    /// Receives without a message, and messages without a receive, oldest first.
    posted: VecDeque<(Pattern, RequestHandle)>,
    unexpected: VecDeque<Message>,
    awaited: Option<plain::Awaited>,
    /// Messages that a matched probe has set aside.
    pub probed: Table<Message>,
    pub attached: Option<Attached>,
}

/// The buffer of `MPI_Buffer_attach`. Messages are copied elsewhere; it only sets their limit.
pub struct Attached {
    pub address: usize,
    pub size: usize,
    used: usize,
    /// The sends under way, and what each takes of the buffer.
    sends: Vec<(RequestHandle, usize)>,
}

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
    pub tag: Int,
    pub mode: Mode,
}

#[derive(Clone)]
pub struct Incoming {
    pub buffer: Buffer,
    pub comm: Rc<Comm>,
    pub pattern: Pattern,
}

/// The messages that a receive or probe will take.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub context: ContextId,
    pub source: Int,
    pub tag: Int,
}

impl Outgoing {
    #[inline]
    pub fn new(buffer: Buffer, comm: Rc<Comm>, rank: Int, tag: Int, mode: Mode) -> Result<Self> {
        let peer = if rank == PROC_NULL {
            None
        } else {
            Some(comm.peers[comm.peers.check_rank(rank)?])
        };
        ensure!(tag >= 0, INVALID_TAG, "the tag {tag} is negative");
        Ok(Self {
            buffer,
            context: comm.context.get(),
            comm,
            peer,
            tag,
            mode,
        })
    }
}

impl Pattern {
    #[inline]
    pub fn new(comm: &Comm, source: Int, tag: Int) -> Result<Self> {
        if source != ANY_SOURCE && source != PROC_NULL {
            comm.peers.check_rank(source)?;
        }
        ensure!(tag >= ANY_TAG, INVALID_TAG, "the tag {tag} is negative");
        Ok(Self {
            context: comm.context.get(),
            source,
            tag,
        })
    }

    #[inline]
    fn peer(&self, comm: &Comm) -> Option<Process> {
        comm.peers.get(self.source as usize).copied()
    }
}

impl Messaging {
    pub fn new(world: &World, me: Process, faults: &Faults) -> Self {
        Self {
            transport: Transport::new(world, me, faults),
            posted: VecDeque::new(),
            unexpected: VecDeque::new(),
            awaited: None,
            probed: Table::default(),
            attached: None,
        }
    }

    pub fn find_unexpected(&self, pattern: Pattern) -> Option<&Message> {
        self.unexpected
            .iter()
            .find(|message| pattern.fits(&message.header))
    }

    #[inline]
    pub fn take_unexpected(&mut self, pattern: Pattern) -> Option<Message> {
        let index = self
            .unexpected
            .iter()
            .position(|message| pattern.fits(&message.header))?;
        self.unexpected.remove(index)
    }
}

impl Runtime {
    #[inline]
    pub fn send(&mut self, message: Outgoing) -> Result<()> {
        if message
            .peer
            .is_none_or(|peer| self.send_at_once(&message, peer))
        {
            return Ok(());
        }
        let request = self.begin_send(message)?;
        self.finish_request(request).1.map_or(Ok(()), Err)
    }

    pub fn begin_send(&mut self, message: Outgoing) -> Result<RequestHandle> {
        let request = self
            .requests
            .insert(Request::new(None, Some(message.comm.clone())));
        self.start_send(request, message)
            .inspect_err(|_| self.abandon(request))?;
        Ok(request)
    }

    pub fn start_send(&mut self, request: RequestHandle, message: Outgoing) -> Result<()> {
        let Some(peer) = message.peer else {
            return Ok(());
        };
        if self.checking {
            check::send_started(self, request, &message);
        }
        if message.mode == Mode::Buffered {
            return self.send_buffered(message, peer);
        }
        if !self.send_at_once(&message, peer) {
            self.transmit(request, message, peer);
        }
        Ok(())
    }

    fn send_buffered(&mut self, message: Outgoing, peer: Process) -> Result<()> {
        let needed = message.buffer.bytes() + BSEND_OVERHEAD;
        let free = |runtime: &Self| {
            runtime
                .messaging
                .attached
                .as_ref()
                .map_or(0, |it| it.size - it.used)
        };
        if needed > free(self) {
            self.progress();
            self.reclaim_attached();
        }
        let free = free(self);
        let attached = self.messaging.attached.as_mut().filter(|_| needed <= free);
        let Some(attached) = attached else {
            return Err(broken!(
                BUFFER_EXHAUSTED,
                "{needed} bytes are needed and {free} are attached and free"
            ));
        };
        let request = self.requests.insert(Request::new(None, None));
        attached.used += needed;
        attached.sends.push((request, needed));
        self.transmit(
            request,
            Outgoing {
                buffer: message.buffer.snapshot(),
                ..message
            },
            peer,
        );
        Ok(())
    }

    fn reclaim_attached(&mut self) {
        let Some(mut attached) = self.messaging.attached.take() else {
            return;
        };
        attached.sends.retain(|&(request, size)| {
            let complete = self.is_complete(request);
            if complete {
                attached.used -= size;
                self.abandon(request);
            }
            !complete
        });
        self.messaging.attached = Some(attached);
    }

    pub fn attach_buffer(&mut self, address: usize, size: usize) -> Result<()> {
        ensure!(
            self.messaging.attached.is_none(),
            INVALID_BUFFER,
            "a buffer is attached already"
        );
        self.messaging.attached = Some(Attached {
            address,
            size,
            used: 0,
            sends: Vec::new(),
        });
        Ok(())
    }

    pub fn detach_buffer(&mut self) -> Option<Attached> {
        let attached = self.messaging.attached.take()?;
        let sends: Vec<_> = attached.sends.iter().map(|entry| entry.0).collect();
        self.wait_for_all(&sends);
        sends.into_iter().for_each(|request| self.abandon(request));
        Some(attached)
    }

    #[inline]
    pub fn receive(&mut self, message: Incoming) -> Outcome {
        let request = self.requests.insert(Request::new(None, None));
        self.start_receive(request, message);
        self.finish_request(request)
    }

    pub fn begin_receive(&mut self, message: Incoming) -> RequestHandle {
        let request = self
            .requests
            .insert(Request::new(None, Some(message.comm.clone())));
        self.start_receive(request, message);
        request
    }

    #[inline]
    pub fn start_receive(&mut self, request: RequestHandle, message: Incoming) {
        if message.pattern.source == PROC_NULL {
            self.requests[request].status = Status::FROM_PROC_NULL;
            return;
        }
        if self.checking {
            check::receive_started(self, request, &message.buffer, message.pattern.context);
        }
        self.post(request, message);
    }

    /// Begins to receive a message that a matched probe has set aside.
    pub fn begin_receive_of(
        &mut self,
        handle: Handle<Message>,
        buffer: Buffer,
    ) -> Result<RequestHandle> {
        let message = self.messaging.probed.remove(handle)?;
        let context = ContextId(message.header.context);
        let comm = self
            .comms
            .values()
            .find(|comm| comm.context.get() == context)
            .cloned();
        let request = self.requests.insert(Request::new(None, comm));
        if self.checking {
            check::receive_started(self, request, &buffer, context);
        }
        let receive = Receive {
            buffer,
            peer: Some(message.peer),
            tag: message.header.tag,
            filled: 0,
        };
        self.requests[request].work = Some(Work::Receive(receive));
        self.accept_message(request, &message);
        Ok(request)
    }

    /// Looks for a message, and with `block` waits for one. The source is not `MPI_PROC_NULL`.
    pub fn probe(&mut self, comm: &Comm, pattern: Pattern, block: bool) -> Option<Status> {
        let mut found =
            |runtime: &mut Runtime| runtime.messaging.find_unexpected(pattern).is_some();
        if block {
            self.wait_until(&mut found, &|_| {
                describe_receive(pattern.peer(comm), pattern.tag)
            });
        } else if !self.poll(&mut found) {
            return None;
        }
        let message = self.messaging.find_unexpected(pattern)?;
        let (status, peer, header) = (message.status(), message.peer, message.header);
        if self.checking {
            check::message_probed(peer, &header);
        }
        Some(status)
    }
}
