//! Sends in buffered mode (MPI 4.1 section 3.6).

use crate::abi::{BSEND_OVERHEAD, Count, Int};
use crate::error::{Result, length};
use crate::group::Process;
use crate::message::Outgoing;
use crate::request::{RequestHandle, Role};
use crate::state::{Runtime, State};
use crate::{completion, progress};
use std::rc::{Rc, Weak};

/// `MPI_BUFFER_AUTOMATIC`, which sets no limit and whose size is ignored.
const AUTOMATIC: usize = -2isize as usize;
/// The owner of the buffer of `MPI_Buffer_attach`.
pub const PROCESS: Int = 0;

/// An attached buffer. Messages are copied elsewhere; it only sets their limit.
pub struct Attached {
    /// The handle of a communicator or session, or `PROCESS`.
    owner: Int,
    address: usize,
    size: usize,
    free: usize,
    /// Each send lasts as long as the pointer is live, and takes so much of the buffer.
    sends: Vec<(Weak<()>, usize)>,
}

impl Attached {
    /// Frees the room of the sends that are complete.
    fn reclaim(&mut self) {
        let complete = self.sends.extract_if(.., |send| send.0.strong_count() == 0);
        self.free += complete.map(|send| send.1).sum::<usize>();
    }
}

fn find(state: &mut State, owner: Int) -> Option<&mut Attached> {
    state
        .messages
        .attached
        .iter_mut()
        .find(|it| it.owner == owner)
}

pub fn attach(state: &mut State, owner: Int, address: usize, size: Count) -> Result<()> {
    let (size, free) = match address {
        AUTOMATIC => (0, usize::MAX),
        _ => length(size).map(|size| (size, size))?,
    };
    ensure!(
        find(state, owner).is_none(),
        INVALID_BUFFER,
        "a buffer is attached already"
    );
    let sends = Vec::new();
    state.messages.attached.push(Attached {
        owner,
        address,
        size,
        free,
        sends,
    });
    Ok(())
}

/// A request that is complete once the messages now in the buffer have left it.
pub fn begin_flush(state: &mut State, owner: Int) -> RequestHandle {
    let sends = find(state, owner).into_iter().flat_map(|it| &it.sends);
    let role = Role::Flush(sends.map(|send| send.0.clone()).collect());
    let request = state.requests.add(None, None);
    state.requests[request].role = role;
    request
}

pub fn flush(rt: &mut Runtime, owner: Int) {
    let request = begin_flush(rt, owner);
    completion::wait(rt, request);
}

/// Waits for the sends, and returns the buffer's address and size.
pub fn detach(rt: &mut Runtime, owner: Int) -> Option<(usize, usize)> {
    find(rt, owner)?;
    flush(rt, owner);
    let attached = rt
        .messages
        .attached
        .extract_if(.., |it| it.owner == owner)
        .next()?;
    Some((attached.address, attached.size))
}

pub(super) fn send(
    rt: &mut Runtime,
    request: RequestHandle,
    mut message: Outgoing,
    peer: Process,
) -> Result<()> {
    let needed = message.buffer.bytes() + BSEND_OVERHEAD;
    let owners = [Some(message.comm.handle.0), message.comm.group.session];
    let owner = owners
        .into_iter()
        .flatten()
        .find(|&it| find(rt, it).is_some())
        .unwrap_or(PROCESS);
    // Without a limit nothing else would shorten the list.
    if find(rt, owner).is_some_and(|it| needed > it.free || it.sends.len() == it.sends.capacity()) {
        progress::advance(rt);
        find(rt, owner).map(Attached::reclaim);
    }
    let (free, room) = (find(rt, owner).map_or(0, |it| it.free), Rc::new(()));
    let Some(attached) = find(rt, owner).filter(|_| needed <= free) else {
        bail!(
            BUFFER_EXHAUSTED,
            "{needed} bytes are needed and {free} are attached and free"
        );
    };
    attached.free -= needed;
    attached.sends.push((Rc::downgrade(&room), needed));
    let copy = rt.requests.add(None, None);
    rt.requests[copy].role = Role::Buffered(room);
    message.buffer = message.buffer.snapshot();
    super::protocol::transmit(rt, copy, message, peer);
    rt.requests[request].sent = rt.requests[copy].sent;
    completion::release(rt, copy);
    Ok(())
}
