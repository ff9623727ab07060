//! The tables of the objects that a program makes and names by handles.

use crate::abi::Int;
use crate::attribute::Owner;
use crate::callback::{AttributeCallbacks, DatarepCallbacks};
use crate::comm::{Comm, CommHandle};
use crate::datatype::Datatypes;
use crate::error::{Errhandler, Result};
use crate::file::{File, FileHandle};
use crate::group::Group;
use crate::handle::{Handle, Table, object};
use crate::heap::Allocations;
use crate::op::Op;
use crate::session::Session;
use crate::window::{Window, WindowHandle};
use std::cell::Cell;
use std::rc::Rc;

object!(Keyval, 0x2400_0000, "attribute key", INVALID_KEYVAL);

pub type Key = Handle<Keyval>;

/// A key outlives `MPI_*_free_keyval`, since attributes may still use it.
pub struct Keyval {
    pub owner: Owner,
    pub callbacks: AttributeCallbacks,
}

pub struct Objects {
    pub comms: Table<Rc<Comm>>,
    pub windows: Table<Rc<Window>>,
    pub files: Table<Rc<File>>,
    /// The error handler of `MPI_FILE_NULL`, with which each file begins.
    pub file_errhandler: Cell<Errhandler>,
    /// Those that the program has registered, by name.
    pub representations: Vec<(Vec<u8>, DatarepCallbacks)>,
    pub sessions: Table<Session>,
    pub datatypes: Datatypes,
    pub groups: Table<Group>,
    pub ops: Table<Op>,
    pub keyvals: Table<Keyval>,
    pub allocations: Allocations,
}

impl Objects {
    pub fn predefined() -> Self {
        Self {
            comms: Table::reserving([Comm::WORLD, Comm::SELF].len()),
            files: Table::default(),
            file_errhandler: Cell::new(Errhandler::Return),
            representations: Vec::new(),
            sessions: Table::default(),
            windows: Table::default(),
            datatypes: Datatypes::new(),
            groups: Group::predefined(),
            ops: Op::predefined(),
            keyvals: Table::default(),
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

    pub fn file(&self, handle: FileHandle) -> Result<Rc<File>> {
        self.files.get(handle).cloned()
    }

    pub fn group(&self, handle: Handle<Group>) -> Result<Group> {
        self.groups.get(handle).cloned()
    }

    /// Fails unless the key was made for this kind of object.
    pub fn keyval(&self, key: Key, owner: Owner) -> Result<()> {
        match self.keyvals.get(key)?.owner {
            kind if kind == owner => Ok(()),
            kind => bail!(INVALID_KEYVAL, "the key is from MPI_{kind:?}_create_keyval"),
        }
    }

    /// The object with this handle, and its error handler.
    ///
    /// An error of no object goes to `MPI_COMM_WORLD` in MPI 3.1, and to `MPI_COMM_SELF` since 4.0.
    /// So the latter has it if the program has given it a handler.
    pub fn handler_of(&self, subject: Option<Int>) -> (Int, Errhandler) {
        let (handle, bits) = (subject.unwrap_or(0), subject.unwrap_or(0) as u32);
        let own = (self.comms.find(Handle::new(bits)).map(|it| &it.errhandler))
            .or(self
                .windows
                .find(Handle::new(bits))
                .map(|it| &it.errhandler))
            .or(self.files.find(Handle::new(bits)).map(|it| &it.errhandler))
            .or(self
                .sessions
                .find(Handle::new(bits))
                .map(|it| &it.errhandler));
        if let Some(handler) = own {
            return (handle, handler.get());
        }
        if FileHandle::is_of_kind(handle) {
            return (FileHandle::NULL.0, self.file_errhandler.get());
        }
        let predefined = [Comm::SELF, Comm::WORLD].map(|it| self.comms.find(it));
        let mut handlers = predefined
            .into_iter()
            .flatten()
            .map(|it| (it.handle.0, it.errhandler.get()));
        handlers
            .find(|it| it.1 != Errhandler::Fatal)
            .unwrap_or((0, Errhandler::Fatal))
    }
}
