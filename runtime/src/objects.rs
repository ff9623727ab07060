//! The tables of the objects that a program makes and names by handles.

use crate::abi::Int;
use crate::attribute::Owner;
use crate::callback::{AttributeCallbacks, ErrorFunction};
use crate::comm::{Comm, CommHandle};
use crate::datatype::Datatypes;
use crate::error::{Errhandler, Result};
use crate::group::{Group, Process};
use crate::handle::{Handle, Table, object};
use crate::heap::Allocations;
use crate::info::Info;
use crate::op::Op;
use crate::window::{Window, WindowHandle};
use crate::world::World;
use std::rc::Rc;

object!(Keyval, 0x2400_0000, "attribute key", INVALID_KEYVAL);
object!(Handler, 0x1400_0000, "error handler", INVALID_ERRHANDLER);

pub type Key = Handle<Keyval>;

pub const ERRORS_ARE_FATAL: Handle<Handler> = Handle::new(0x5400_0000);
pub const ERRORS_RETURN: Handle<Handler> = Handle::new(0x5400_0001);
const ERRORS_ABORT: Handle<Handler> = Handle::new(0x5400_0003);

/// A key outlives `MPI_*_free_keyval`, since attributes may still use it.
pub struct Keyval {
    pub owner: Owner,
    pub callbacks: AttributeCallbacks,
}

/// What the handle of an error handler names.
#[derive(Clone, Copy)]
pub enum Handler {
    Predefined(Errhandler),
    User(ErrorFunction, Owner),
}

pub struct Objects {
    pub comms: Table<Rc<Comm>>,
    pub windows: Table<Rc<Window>>,
    pub datatypes: Datatypes,
    pub groups: Table<Group>,
    pub ops: Table<Op>,
    pub infos: Table<Info>,
    pub keyvals: Table<Keyval>,
    pub errhandlers: Table<Handler>,
    /// The class and text of each error code that the program added.
    pub added_errors: Vec<(Int, Vec<u8>)>,
    pub allocations: Allocations,
}

impl Objects {
    pub fn predefined(world: &World, me: Process) -> Self {
        let mut errhandlers = Table::default();
        errhandlers.define(ERRORS_ARE_FATAL, Handler::Predefined(Errhandler::Fatal));
        errhandlers.define(ERRORS_RETURN, Handler::Predefined(Errhandler::Return));
        errhandlers.define(ERRORS_ABORT, Handler::Predefined(Errhandler::Fatal));
        Self {
            comms: Comm::predefined(world, me),
            windows: Table::default(),
            datatypes: Datatypes::new(),
            groups: Group::predefined(),
            ops: Op::predefined(),
            infos: Info::predefined(world.size()),
            keyvals: Table::default(),
            errhandlers,
            added_errors: Vec::new(),
            allocations: Allocations::default(),
        }
    }

    /// A communicator that stays alive while the call waits, even if another thread frees it.
    #[inline]
    pub fn comm(&self, handle: CommHandle) -> Result<Rc<Comm>> {
        self.comms.get(handle).cloned()
    }

    /// Likewise for a window.
    #[inline]
    pub fn window(&self, handle: WindowHandle) -> Result<Rc<Window>> {
        self.windows.get(handle).cloned()
    }

    pub fn group(&self, handle: Handle<Group>) -> Result<Group> {
        self.groups.get(handle).cloned()
    }

    /// The hints in an info argument, which may be `MPI_INFO_NULL`.
    pub fn hints(&self, info: Handle<Info>) -> Result<Info> {
        match info.is_null() {
            true => Ok(Info::default()),
            false => self.infos.get(info).cloned(),
        }
    }

    /// Fails unless the key was made for this kind of object.
    pub fn keyval(&self, key: Key, owner: Owner) -> Result<()> {
        match self.keyvals.get(key)?.owner {
            kind if kind == owner => Ok(()),
            kind => bail!(INVALID_KEYVAL, "the key is from MPI_{kind:?}_create_keyval"),
        }
    }

    /// The communicator or window with this handle, or else `MPI_COMM_WORLD`, and its error handler.
    pub fn handler_of(&self, subject: Option<Int>) -> (Int, Errhandler) {
        let bits = subject.unwrap_or(0) as u32;
        if let Some(window) = self.windows.find(Handle::new(bits)) {
            return (window.handle.0, window.errhandler.get());
        }
        let comm = self.comms.find(Handle::new(bits));
        let comm = comm.unwrap_or(&self.comms[Comm::WORLD]);
        (comm.handle.0, comm.errhandler.get())
    }
}
