//! Requests, and their completion (MPI 3.1 sections 3.7 to 3.9 and 12.2).

use crate::abi::{Int, SUCCESS, Status};
use crate::check;
use crate::comm::Comm;
use crate::datatype::Buffer;
use crate::error::{Error, Result, failure};
use crate::handle::{Handle, object};
use crate::p2p::{Incoming, Outgoing};
use crate::state::Runtime;
use crate::world::Process;
use std::rc::Rc;

pub type RequestHandle = Handle<Request>;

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
    pub abandoned: bool,
}

pub enum Work {
    Send {
        buffer: Buffer,
        peer: Process,
        tag: Int,
    },
    Receive(Receive),
    /// A collective, under way in `Runtime::schedules`.
    Collective,
    /// Completed by the program, or by whoever deferred a one-sided operation.
    External,
}

pub struct Receive {
    pub buffer: Buffer,
    /// Who may send, if only one rank may.
    pub peer: Option<Process>,
    pub tag: Int,
    /// Once a long message is matched, how much of it has come.
    pub filled: usize,
}

/// What completing a request involves, beyond its own work.
#[derive(Clone, Default)]
pub enum Role {
    #[default]
    Plain,
    Persistent {
        start: Rc<Start>,
        active: bool,
    },
    /// The receive of `MPI_Isendrecv`, which also waits for this send.
    Exchange(RequestHandle),
    Generalized(Callbacks),
}

/// What `MPI_Start` starts.
pub enum Start {
    Send(Outgoing),
    Receive(Incoming),
}

pub type QueryFunction = unsafe extern "C" fn(usize, *mut Status) -> Int;
pub type FreeFunction = unsafe extern "C" fn(usize) -> Int;
pub type CancelFunction = unsafe extern "C" fn(usize, Int) -> Int;

#[derive(Clone, Copy)]
pub struct Callbacks {
    pub query: Option<QueryFunction>,
    pub free: Option<FreeFunction>,
    pub cancel: Option<CancelFunction>,
    pub extra: usize,
}

/// A finished request's status, and its error.
pub type Outcome = (Status, Option<Error>);

fn callback_error(code: Int) -> Option<Error> {
    let text = || format!("a generalized request's callback returned {code}");
    (code != SUCCESS).then(|| failure(code, text()))
}

impl Request {
    #[inline]
    pub fn new(work: Option<Work>, comm: Option<Rc<Comm>>) -> Self {
        Self {
            work,
            status: Status::EMPTY,
            error: None,
            comm,
            role: Role::Plain,
            abandoned: false,
        }
    }

    pub fn is_active(&self) -> bool {
        !matches!(self.role, Role::Persistent { active: false, .. })
    }
}

impl Runtime {
    /// Ends a request's work.
    #[inline]
    pub fn complete(&mut self, handle: RequestHandle) {
        let request = &mut self.requests[handle];
        request.work = None;
        if request.abandoned {
            self.discard(handle);
        }
    }

    fn discard(&mut self, handle: RequestHandle) {
        let request = self
            .requests
            .remove(handle)
            .expect("a request is discarded once");
        match request.role {
            Role::Generalized(Callbacks {
                free: Some(free),
                extra,
                ..
            }) => {
                // SAFETY: the program gave this function for this request.
                self.outside(|| unsafe { free(extra) });
            }
            Role::Exchange(send) => self.abandon(send),
            _ => {}
        }
    }

    /// `MPI_Request_free`.
    pub fn abandon(&mut self, handle: RequestHandle) {
        if self.checking {
            check::request_abandoned(self, handle);
        }
        let request = &mut self.requests[handle];
        request.abandoned = true;
        if request.work.is_none() {
            self.discard(handle);
        }
    }

    /// Whether the program's handle names a request that has something to complete.
    #[inline]
    pub fn is_active(&self, handle: RequestHandle) -> Result<bool> {
        if handle.is_null() {
            return Ok(false);
        }
        let request = self.requests.get(handle)?;
        if request.abandoned {
            return Err(handle.invalid());
        }
        Ok(request.is_active())
    }

    /// Whether a request is complete. One that another thread has freed counts as complete.
    #[inline]
    pub fn is_complete(&self, handle: RequestHandle) -> bool {
        self.requests
            .find(handle)
            .is_none_or(|request| match request.role {
                Role::Exchange(send) => {
                    request.work.is_none() && self.requests[send].work.is_none()
                }
                _ => request.work.is_none(),
            })
    }

    /// Tells `check` that the program asks after these requests.
    #[inline]
    pub fn inquire(&mut self, handles: &[RequestHandle]) -> Result<()> {
        if self.checking {
            check::requests_awaited(self, handles);
        }
        Ok(())
    }

    /// A complete request's outcome, leaving the request as it is.
    pub fn peek(&mut self, handle: RequestHandle) -> Outcome {
        if self.checking {
            check::request_completed(self, handle);
        }
        let request = &self.requests[handle];
        let (mut status, mut error) = (request.status, request.error.clone());
        if let Role::Generalized(Callbacks {
            query: Some(query),
            extra,
            ..
        }) = request.role
        {
            // SAFETY: the program gave this function for this request.
            error = callback_error(self.outside(|| unsafe { query(extra, &mut status) }));
        }
        if let (Some(error), Some(comm)) = (&mut error, &self.requests[handle].comm) {
            error.handler =
                (!comm.handle.is_null()).then(|| (comm.handle.0, comm.errhandler.get()));
        }
        (status, error)
    }

    /// Takes a complete request's outcome. The handle becomes null, unless it is persistent.
    #[inline]
    pub fn retire(&mut self, handle: &mut RequestHandle) -> Outcome {
        if let Err(error) = self.requests.get(*handle) {
            return (Status::EMPTY, Some(error));
        }
        let outcome = self.peek(*handle);
        if let Role::Persistent { active, .. } = &mut self.requests[*handle].role {
            *active = false;
        } else {
            self.discard(std::mem::replace(handle, Handle::NULL));
        }
        outcome
    }

    /// Waits for all of `handles`, which are active.
    #[inline]
    pub fn wait_for_all(&mut self, handles: &[RequestHandle]) {
        let next = std::cell::Cell::new(0);
        let mut ready = |runtime: &mut Runtime| {
            while handles
                .get(next.get())
                .is_some_and(|&handle| runtime.is_complete(handle))
            {
                next.update(|next| next + 1);
            }
            next.get() == handles.len()
        };
        self.wait_until(&mut ready, &|runtime| {
            runtime.describe_wait(&handles[next.get()..])
        });
    }

    /// Waits for a request that the runtime made for a blocking call.
    #[inline]
    pub fn finish_request(&mut self, mut handle: RequestHandle) -> Outcome {
        self.wait_for_all(&[handle]);
        self.retire(&mut handle)
    }

    pub fn describe_wait(&self, handles: &[RequestHandle]) -> String {
        let mut pending = handles
            .iter()
            .copied()
            .filter(|&handle| !self.is_complete(handle));
        let Some(first) = pending.next() else {
            return "its requests".into();
        };
        let request = &self.requests[first];
        let text = match (&request.work, &request.role) {
            (Some(Work::Send { peer, tag, .. }), _) => format!("{peer} to receive tag {tag}"),
            (Some(Work::Receive(Receive { peer, tag, .. })), _) => describe_receive(*peer, *tag),
            (Some(Work::Collective), _) => self.describe_collective(first),
            (None, Role::Exchange(send)) => self.describe_wait(&[*send]),
            _ => "MPI_Grequest_complete".into(),
        };
        match pending.count() {
            0 => text,
            1 => format!("{text}, and 1 more request"),
            more => format!("{text}, and {more} more requests"),
        }
    }

    /// `MPI_Start`.
    pub fn start(&mut self, handle: RequestHandle) -> Result<()> {
        let Role::Persistent { start, active } = self.requests.get(handle)?.role.clone() else {
            return Err(broken!(REQUEST_STATE, "the request is not persistent"));
        };
        ensure!(!active, REQUEST_STATE, "the request is still active");
        let request = &mut self.requests[handle];
        (request.status, request.error) = (Status::EMPTY, None);
        match &*start {
            Start::Send(message) => self.start_send(handle, message.clone())?,
            Start::Receive(message) => self.start_receive(handle, message.clone()),
        }
        self.requests[handle].role = Role::Persistent {
            start,
            active: true,
        };
        Ok(())
    }

    /// `MPI_Cancel`.
    pub fn cancel(&mut self, handle: RequestHandle) -> Result<()> {
        let request = self.requests.get(handle)?;
        match (&request.work, &request.role) {
            (
                work,
                &Role::Generalized(Callbacks {
                    cancel: Some(cancel),
                    extra,
                    ..
                }),
            ) => {
                let done = work.is_none();
                // SAFETY: the program gave this function for this request.
                let code = self.outside(|| unsafe { cancel(extra, done.into()) });
                return callback_error(code).map_or(Ok(()), Err);
            }
            (Some(Work::Collective), _) => {
                return Err(broken!(REQUEST_STATE, "a collective cannot be cancelled"));
            }
            (&Some(Work::Send { peer, .. }), _) => self.cancel_send(handle, peer),
            (Some(Work::Receive(_)), _) => self.cancel_receive(handle),
            _ => {}
        }
        Ok(())
    }
}

pub fn describe_receive(peer: Option<Process>, tag: Int) -> String {
    let who = peer.map_or("any rank".into(), |peer| peer.to_string());
    if tag < 0 {
        format!("{who} to send any tag")
    } else {
        format!("{who} to send tag {tag}")
    }
}
