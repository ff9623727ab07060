//! Sessions (MPI 4.1 section 11.3). `lifecycle` starts and ends them.

use crate::error::{Errhandler, Result};
use crate::group::{Group, Process};
use crate::handle::{Handle, object};
use crate::world::World;
use std::cell::Cell;

pub type SessionHandle = Handle<Session>;

object!(
    Session,
    0x3800_0000,
    "session",
    INVALID_SESSION,
    HANDLES_ERRORS
);

pub const PROCESS_SETS: [&str; 2] = ["mpi://WORLD", "mpi://SELF"];

pub struct Session {
    pub errhandler: Cell<Errhandler>,
}

pub fn process_set(name: &[u8], world: &World, me: Process) -> Result<Group> {
    match PROCESS_SETS
        .iter()
        .position(|set| set.as_bytes().eq_ignore_ascii_case(name))
    {
        Some(0) => Ok(world.processes().collect()),
        Some(_) => Ok(Group::from_iter([me])),
        None => bail!(
            INVALID_ARGUMENT,
            "there is no process set \"{}\"",
            name.escape_ascii()
        ),
    }
}
