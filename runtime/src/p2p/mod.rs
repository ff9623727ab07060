//! Point-to-point communication (MPI 4.1 chapter 3).

pub mod buffered;
pub mod fast_path;
pub mod partitioned;
mod protocol;
#[allow(unsafe_code)]
mod rendezvous;
mod send_queue;

pub use protocol::{Message, advance, cancel_receive, cancel_send};

use crate::abi::{PROC_NULL, Status};
use crate::comm::{Comm, ContextId};
use crate::completion::{self, Outcome};
use crate::error::Result;
use crate::handle::{Handle, Table};
use crate::memory::BufferMut;
use crate::message::{Incoming, Mode, Outgoing, Pattern, describe_receive};
use crate::progress;
use crate::request::{RequestHandle, Work};
use crate::state::{Runtime, State};
use std::collections::VecDeque;
use std::rc::Rc;

#[derive(Default)]
pub struct Messages {
    /// Receives without a message, and messages without a receive, oldest first.
    posted: VecDeque<(Pattern, RequestHandle)>,
    unexpected: VecDeque<Message>,
    blocked_receive: Option<fast_path::BlockedReceive>,
    /// Messages that a matched probe has set aside.
    probed: Table<Message>,
    send_queues: Vec<send_queue::SendQueue>,
    attached: Vec<buffered::Attached>,
    /// The token of the latest message sent.
    token: u32,
}

impl Messages {
    /// Tells a message from the rank's others, for cancelling it.
    #[inline]
    fn next_token(&mut self) -> u32 {
        self.token = self.token.wrapping_add(1);
        self.token
    }

    /// Whether any packet waits for credit.
    pub fn has_queued(&self) -> bool {
        !self.send_queues.is_empty()
    }

    pub fn find_unexpected(&self, pattern: Pattern) -> Option<&Message> {
        self.unexpected.iter().find(|it| pattern.fits(&it.header))
    }

    #[inline]
    fn take_unexpected(&mut self, pattern: Pattern) -> Option<Message> {
        let fits = |message: &Message| pattern.fits(&message.header);
        let index = self.unexpected.iter().position(fits)?;
        self.unexpected.remove(index)
    }

    /// Keeps the message that a probe has just found for a matched receive.
    pub fn set_aside(&mut self, pattern: Pattern) -> Option<Handle<Message>> {
        let message = self.take_unexpected(pattern)?;
        Some(self.probed.insert(message))
    }
}

#[inline]
pub fn send(rt: &mut Runtime, message: Outgoing) -> Result<()> {
    if message.peer.is_none() || fast_path::send_at_once(rt, &message).is_some() {
        return Ok(());
    }
    let request = begin_send(rt, message)?;
    completion::finish(rt, request)
}

pub fn begin_send(rt: &mut Runtime, message: Outgoing) -> Result<RequestHandle> {
    let request = rt.requests.add(None, Some(message.comm.clone()));
    start_send(rt, request, message).inspect_err(|_| completion::release(rt, request))?;
    Ok(request)
}

pub fn start_send(rt: &mut Runtime, request: RequestHandle, message: Outgoing) -> Result<()> {
    let Some(peer) = message.peer else {
        return Ok(());
    };
    rt.checker.send_started(rt.call, request, &message);
    if message.mode == Mode::Buffered {
        return buffered::send(rt, request, message, peer);
    }
    match fast_path::send_at_once(rt, &message) {
        None => protocol::transmit(rt, request, message, peer),
        sent => rt.requests[request].sent = sent,
    }
    Ok(())
}

#[inline]
pub fn receive(rt: &mut Runtime, message: Incoming) -> Outcome {
    let request = rt.requests.add(None, None);
    start_receive(rt, request, message);
    completion::wait(rt, request)
}

pub fn begin_receive(state: &mut State, message: Incoming) -> RequestHandle {
    let request = state.requests.add(None, Some(message.comm.clone()));
    start_receive(state, request, message);
    request
}

/// Gives a receive the first message that fits, or leaves it to wait for one.
#[inline]
pub fn start_receive(state: &mut State, request: RequestHandle, message: Incoming) {
    let (buffer, pattern, call) = (message.buffer, message.pattern, state.call);
    if pattern.source == PROC_NULL {
        state.requests[request].status = Status::FROM_PROC_NULL;
        return;
    }
    let (checker, peer) = (state.checker, pattern.peer(&message.comm));
    checker.receive_started(call, request, &buffer, pattern.context);
    state.requests[request].work = Some(Work::receive(buffer, peer, pattern.tag));
    match state.messages.take_unexpected(pattern) {
        Some(message) => message.accept(state, request),
        None => state.messages.posted.push_back((pattern, request)),
    }
}

/// Begins to receive a message that a matched probe has set aside.
pub fn begin_matched(
    state: &mut State,
    handle: Handle<Message>,
    buffer: BufferMut,
) -> Result<RequestHandle> {
    let message = state.messages.probed.remove(handle)?;
    let (checker, context) = (state.checker, ContextId(message.header.context));
    let has_context = |comm: &&Rc<Comm>| comm.context.get() == context;
    let comm = state.objects.comms.values().find(has_context).cloned();
    let work = Work::receive(buffer.clone(), Some(message.peer), message.header.tag);
    let request = state.requests.add(Some(work), comm);
    checker.receive_started(state.call, request, &buffer, context);
    message.accept(state, request);
    Ok(request)
}

/// Looks for a message, and with `block` waits for one.
pub fn probe(rt: &mut Runtime, comm: &Comm, pattern: Pattern, block: bool) -> Option<Status> {
    if pattern.source == PROC_NULL {
        return Some(Status::FROM_PROC_NULL);
    }
    let mut found = |state: &State| state.messages.find_unexpected(pattern).is_some();
    if block {
        let whom = |_: &State| describe_receive(pattern.peer(comm), pattern.tag);
        progress::wait_until(rt, &mut found, &whom);
    } else if !progress::poll(rt, &mut found) {
        return None;
    }
    let message = rt.messages.find_unexpected(pattern)?;
    rt.checker.message_probed(message.peer, &message.header);
    Some(message.status())
}
