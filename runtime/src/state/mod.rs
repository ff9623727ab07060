//! A rank's state, and how a call gets at it.
//!
//! A function that takes `&mut State` runs to its end without letting another call in. One that
//! waits for another rank to call MPI, or calls the program back, takes the `Runtime` instead.

#[allow(unsafe_code)]
mod guard;

pub use guard::{Runtime, install, is_running, resume};

use crate::abi::{CallName, Int, class};
use crate::always_available::{Handler, tables};
use crate::coll::Schedules;
use crate::comm::Comm;
use crate::error::{Errhandler, Error};
use crate::file::FileHandle;
use crate::handle::Handle;
use crate::hooks::{CheckerSlot, FaultSlot};
use crate::objects::Objects;
use crate::p2p::Messages;
use crate::progress::Waiter;
use crate::report;
use crate::request::Requests;
use crate::transport::Transport;

pub struct State {
    /// The MPI function that has the state.
    pub call: CallName,
    /// Whether calls may take fast paths. These skip the hooks, so they are off if any is installed.
    pub fast_paths: bool,
    pub objects: Objects,
    pub requests: Requests,
    pub transport: Transport,
    pub messages: Messages,
    pub collectives: Schedules,
    pub waiter: Waiter,
    pub checker: CheckerSlot,
    pub faults: FaultSlot,
}

/// Hands an error to the handler of `subject`, and returns the code for the call to return.
#[cold]
pub fn raise(rt: &mut Runtime, subject: Option<Int>, mut error: Error) -> Int {
    let is_world_model = [Comm::WORLD, Comm::SELF]
        .iter()
        .any(|it| Some(it.0) == subject);
    if is_world_model && rt.objects.comms.find(Comm::WORLD).is_none() {
        error = broken!(
            OUTSIDE_INIT,
            "a session gives no MPI_COMM_WORLD or MPI_COMM_SELF: they last from MPI_Init to MPI_Finalize"
        );
    }
    let (object, handler) = error.handler.unwrap_or(rt.objects.handler_of(subject));
    if handler.ends_job() {
        report::fatal(&error, rt.call);
    }
    rt.checker.error_handled(rt.call, &error);
    if let Errhandler::User(handle) = handler {
        let entry = tables().errhandlers[Handle::new(handle as u32)];
        if let Handler::User(function, _) = entry {
            let is_null_file = object == FileHandle::NULL.0;
            function.call(
                rt,
                if is_null_file {
                    0
                } else {
                    object as u32 as usize
                },
                error.class,
            );
        }
    }
    match error.in_status {
        true => class::IN_STATUS,
        false => error.class,
    }
}
