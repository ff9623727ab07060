//! Starts, waits for, cancels and frees requests (MPI 4.1 sections 3.7 to 3.9 and 13.2).

use crate::abi::Status;
use crate::comm::Comm;
use crate::error::{Error, Result};
use crate::handle::Handle;
use crate::message::describe_receive;
use crate::p2p::{self, partitioned};
use crate::request::{Request, RequestHandle, Role, Start, Work};
use crate::state::{Runtime, State};
use crate::{coll, progress};
use std::rc::Rc;

/// A finished request's status, and its error.
pub type Outcome = (Status, Option<Error>);

/// Gives up a request that has no callbacks. Its work goes on.
pub fn release(state: &mut State, handle: RequestHandle) {
    state.checker.request_ended(state.call, handle, false);
    dispose(state, handle);
}

/// Gives up a request if it is complete, and says whether it was.
pub fn release_if_complete(state: &mut State, handle: RequestHandle) -> bool {
    let is_complete = state.requests.is_complete(handle);
    is_complete.then(|| release(state, handle)).is_some()
}

/// Waits for requests of the runtime's own, whose outcomes are of no interest.
pub fn wait_and_release(rt: &mut Runtime, handles: &[RequestHandle]) {
    wait_for_all(rt, handles);
    handles.iter().for_each(|&handle| release(rt, handle));
}

#[inline]
fn dispose(state: &mut State, handle: RequestHandle) {
    let request = &mut state.requests[handle];
    request.freed = true;
    let is_complete = request.work.is_none();
    if let Role::Exchange(send) = request.role {
        request.role = Role::Ordinary;
        release(state, send);
    }
    if is_complete {
        state.requests.discard(handle);
    }
}

/// Whether a request may be neither freed nor cancelled.
fn must_be_completed(request: &Request) -> bool {
    match &request.role {
        Role::Persistent { start, active } => {
            *active && !matches!(**start, Start::Send(_) | Start::Receive(_))
        }
        _ => matches!(request.work, Some(Work::Collective)),
    }
}

/// `MPI_Request_free`.
pub fn free(rt: &mut Runtime, handle: RequestHandle) -> Result<()> {
    let request = rt.requests.get(handle)?;
    let (role, is_complete) = (request.role.clone(), request.work.is_none());
    let is_allowed = !must_be_completed(request);
    ensure!(
        is_allowed,
        REQUEST_STATE,
        "an active collective or partitioned request cannot be freed"
    );
    release(rt, handle);
    match role {
        Role::Generalized(callbacks) if is_complete => callbacks.free(rt),
        _ => Ok(()),
    }
}

/// `MPI_Grequest_complete`.
pub fn complete_generalized(rt: &mut Runtime, handle: RequestHandle) -> Result<()> {
    let request = rt.requests.get(handle)?;
    let (&Role::Generalized(callbacks), freed) = (&request.role, request.freed) else {
        bail!(REQUEST_STATE, "the request is not from MPI_Grequest_start");
    };
    rt.requests.complete(handle);
    match freed {
        true => callbacks.free(rt)?,
        false => rt.checker.generalized_completed(handle),
    }
    Ok(())
}

/// A complete request's outcome, leaving the request as it is.
pub fn peek(rt: &mut Runtime, handle: RequestHandle) -> Outcome {
    rt.checker.request_ended(rt.call, handle, true);
    let request = &rt.requests[handle];
    request.sections.iter().for_each(|it| it.copy_back());
    let (mut status, mut error) = (request.status, request.error.clone());
    if let Role::Generalized(callbacks) = request.role {
        error = callbacks.query(rt, &mut status).err();
    } else if let (Some(error), Some(comm)) = (&mut error, &request.comm) {
        error.handler = (!comm.handle.is_null()).then(|| (comm.handle.0, comm.errhandler.get()));
    }
    (status, error)
}

/// Takes a complete request's outcome. The handle becomes null, unless it is persistent.
#[inline]
pub fn retire(rt: &mut Runtime, handle: &mut RequestHandle) -> Outcome {
    if let Err(error) = rt.requests.get(*handle) {
        return (Status::EMPTY, Some(error));
    }
    let mut outcome = peek(rt, *handle);
    match rt.requests[*handle].role {
        Role::Persistent { ref mut active, .. } => {
            *active = false;
            rt.requests[*handle].sent = None;
        }
        Role::Generalized(callbacks) => {
            dispose(rt, std::mem::replace(handle, Handle::NULL));
            outcome.1 = callbacks.free(rt).err().or(outcome.1);
        }
        _ => dispose(rt, std::mem::replace(handle, Handle::NULL)),
    }
    outcome
}

/// Waits for all of `handles`, which are active.
#[inline]
pub fn wait_for_all(rt: &mut Runtime, handles: &[RequestHandle]) {
    let pending = std::cell::Cell::new(handles);
    let mut ready = |state: &State| {
        while let [first, rest @ ..] = pending.get()
            && state.requests.is_complete(*first)
        {
            pending.set(rest);
        }
        pending.get().is_empty()
    };
    progress::wait_until(rt, &mut ready, &|state| describe_wait(state, pending.get()));
}

/// Waits for a request that the runtime made for a blocking call.
#[inline]
pub fn wait(rt: &mut Runtime, mut handle: RequestHandle) -> Outcome {
    wait_for_all(rt, &[handle]);
    retire(rt, &mut handle)
}

/// As `wait`, for a call that has no status.
#[inline]
pub fn finish(rt: &mut Runtime, handle: RequestHandle) -> Result<()> {
    wait(rt, handle).1.map_or(Ok(()), Err)
}

/// Says what a wait for these requests is held up by.
pub fn describe_wait(state: &State, handles: &[RequestHandle]) -> String {
    let requests = &state.requests;
    let mut pending = handles.iter().filter(|&&it| !requests.is_complete(it));
    let Some(&first) = pending.next() else {
        return "its requests".into();
    };
    let text = match (&requests[first].work, &requests[first].role) {
        (Some(Work::Send(_, peer, tag)), _) => format!("{peer} to receive tag {tag}"),
        (Some(Work::Receive(receive)), _) => describe_receive(receive.peer, receive.tag),
        (Some(Work::Collective), _) => coll::describe_wait(state, first),
        (Some(Work::Cancellation(peer)), _) => format!("{peer} to answer MPI_Cancel"),
        (Some(Work::Partitions(..)), _) => {
            let first = partitioned::first_unready(&requests[first]).unwrap_or(0);
            format!("MPI_Pready of partition {first}")
        }
        (None, Role::Flush(_)) => "its buffered messages to be received".into(),
        (None, Role::Exchange(send)) => describe_wait(state, &[*send]),
        _ => "MPI_Grequest_complete".into(),
    };
    match pending.count() {
        0 => text,
        1 => format!("{text}, and 1 more request"),
        more => format!("{text}, and {more} more requests"),
    }
}

/// `MPI_Start`.
pub fn start(rt: &mut Runtime, handle: RequestHandle) -> Result<()> {
    let request = rt.requests.get_mut(handle)?;
    let Role::Persistent { start, active } = request.role.clone() else {
        bail!(REQUEST_STATE, "the request is not persistent");
    };
    ensure!(!active, REQUEST_STATE, "the request is still active");
    (request.status, request.error) = (Status::EMPTY, None);
    request.sections.iter().for_each(|it| it.copy_in());
    match &*start {
        Start::Send(message) => p2p::start_send(rt, handle, message.clone())?,
        Start::Receive(message) => p2p::start_receive(rt, handle, message.clone()),
        Start::PartitionedSend(message, count) => {
            partitioned::start_send(rt, handle, message, *count)?
        }
        Start::PartitionedReceive(message, count) => {
            partitioned::start_receive(rt, handle, message, *count)
        }
        Start::Collective(plan) => coll::start(rt, handle, plan.clone()),
    }
    let active = true;
    rt.requests[handle].role = Role::Persistent { start, active };
    Ok(())
}

/// `MPI_Cancel`.
pub fn cancel(rt: &mut Runtime, handle: RequestHandle) -> Result<()> {
    let request = rt.requests.get_mut(handle)?;
    let is_allowed = !must_be_completed(request);
    ensure!(
        is_allowed,
        REQUEST_STATE,
        "a collective or partitioned request cannot be cancelled"
    );
    let is_complete = request.work.is_none();
    match (request.sent.take(), &request.work, &request.role) {
        (_, _, &Role::Generalized(callbacks)) => callbacks.cancel(rt, is_complete)?,
        (Some(sent), ..) => p2p::cancel_send(rt, handle, sent),
        (_, Some(Work::Receive(_)), _) => p2p::cancel_receive(rt, handle),
        _ => {}
    }
    Ok(())
}

/// Makes a persistent request.
pub fn persist(state: &mut State, start: Start, comm: Rc<Comm>) -> RequestHandle {
    let (request, start) = (state.requests.add(None, Some(comm)), Rc::new(start));
    state.requests[request].role = Role::Persistent {
        start,
        active: false,
    };
    request
}
