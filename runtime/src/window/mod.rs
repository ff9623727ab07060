//! Windows and their epochs (MPI 4.1 chapter 12). The calls that use them are in `rma`.

#[allow(unsafe_code)]
mod control;
#[allow(unsafe_code)]
mod memory;

pub use control::Control;
pub use memory::{MemberMemory, TargetBuffer, TargetRun};

use crate::abi::{Aint, Int};
use crate::attribute::{Attributes, Holder, Owner};
use crate::comm::{Comm, ContextId};
use crate::error::{Errhandler, Result};
use crate::group::Group;
use crate::handle::{Handle, object};
use crate::heap::Mapping;
use crate::info::{Info, MEMORY_KINDS};
use crate::memory::{Buffer, BufferMut};
use crate::op::{Action, Builtin, Transfer};
use crate::shm::window_lock::LockMode;
use crate::transport::Transport;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

pub type WindowHandle = Handle<Rc<Window>>;

object!(
    Rc<Window>,
    0x2000_0000,
    "window",
    INVALID_WINDOW,
    HANDLES_ERRORS
);

/// Numbered as `MPI_WIN_FLAVOR_*`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(i32)]
pub enum Flavor {
    Create = 1,
    Allocate,
    Dynamic,
    Shared,
}

/// How a window is laid out and reached. `rma::create` takes the first that fits.
#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    /// The runtime allocates the memory in the shared heap, and every member maps all of it.
    Heap,
    /// The memory is the program's, and peers reach it through `PeerMemory`.
    Peers,
    /// The memory is the program's, and there is no peer. The window needs no messages to set up,
    /// and keeps its locks and counters in pages that no other rank maps.
    Local,
}

/// The access epoch that this rank has open on one member.
#[derive(Clone, Copy, PartialEq)]
pub enum EpochState {
    Closed,
    Started,
    Locked(LockMode),
    /// Locked under `MPI_MODE_NOCHECK`, which takes no lock.
    Unchecked(LockMode),
}

impl EpochState {
    /// The mode of a passive-target epoch.
    #[inline]
    pub fn lock_mode(self) -> Option<LockMode> {
        match self {
            Self::Locked(mode) | Self::Unchecked(mode) => Some(mode),
            _ => None,
        }
    }
}

pub struct Member {
    pub memory: MemberMemory,
    /// The displacement unit.
    pub unit: usize,
    pub epoch: Cell<EpochState>,
}

/// The access epochs that this rank has open on a window.
#[derive(Default)]
pub enum Access {
    #[default]
    None,
    Started(Vec<usize>),
    /// Locks on this many members.
    Locked(usize),
    LockedAll,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fence {
    Closed,
    /// A fence has been called, which opens an epoch only if an operation follows.
    Open,
    /// An operation has followed, and the next fence must complete it.
    Used,
}

/// The values of the predefined attributes, which the program reads through pointers.
pub struct AttributeValues {
    pub size: Aint,
    pub unit: Int,
    pub flavor: Flavor,
    pub model: Int,
}

/// What a backend builds.
pub struct WindowParts {
    pub context: ContextId,
    pub control: Control,
    pub members: Vec<Member>,
    /// Of the members' memory, where the control block's mapping does not hold it.
    pub mappings: Vec<Mapping>,
}

pub struct Window {
    pub handle: WindowHandle,
    /// The same in every member, and in no other window or communicator.
    pub context: ContextId,
    pub group: Group,
    pub rank: usize,
    pub members: Box<[Member]>,
    pub control: Control,
    pub attribute_values: AttributeValues,
    pub access: RefCell<Access>,
    /// The origins of the open exposure epoch.
    pub exposure: RefCell<Option<Vec<usize>>>,
    pub fence: Cell<Fence>,
    pub errhandler: Cell<Errhandler>,
    pub name: RefCell<Vec<u8>>,
    pub info: RefCell<Info>,
    pub attributes: Attributes,
    mappings: Vec<Mapping>,
}

impl Window {
    pub fn new(handle: WindowHandle, comm: &Comm, flavor: Flavor, parts: WindowParts) -> Self {
        const UNIFIED: Int = 2;
        let (own, slot) = (&parts.members[comm.rank], &parts.control.slots()[comm.rank]);
        slot.base.store(own.memory.base(), Relaxed);
        Self {
            handle,
            context: parts.context,
            group: comm.group.clone(),
            rank: comm.rank,
            attribute_values: AttributeValues {
                size: own.memory.size() as Aint,
                unit: own.unit as Int,
                flavor,
                model: UNIFIED,
            },
            members: parts.members.into(),
            control: parts.control,
            access: RefCell::default(),
            exposure: RefCell::default(),
            fence: Cell::new(Fence::Closed),
            errhandler: Cell::new(Errhandler::Fatal),
            name: RefCell::default(),
            info: RefCell::new(default_hints()),
            attributes: Attributes::default(),
            mappings: parts.mappings,
        }
    }

    pub fn own(&self) -> &Member {
        &self.members[self.rank]
    }

    pub fn holder(&self) -> Holder<'_> {
        Holder(Owner::Win, self.handle.0, &self.attributes)
    }

    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> {
        [self.control.mapping()].into_iter().chain(&self.mappings)
    }

    pub fn require(&self, flavor: Flavor) -> Result<()> {
        let actual = self.attribute_values.flavor;
        ensure!(
            actual == flavor,
            WRONG_FLAVOR,
            "the window's flavor is {actual:?}, not {flavor:?}"
        );
        Ok(())
    }

    /// Takes in the hints that the standard defines. They are reported back, and only
    /// `alloc_shared_noncontig` changes anything.
    pub fn set_hints(&self, hints: &Info) {
        for (key, value) in &mut self.info.borrow_mut().0 {
            if let Some(given) = hints.get(key) {
                *value = given.into();
            }
        }
    }

    /// Whether an access epoch is open on a member. Under a fence, notes that it is in use.
    #[inline(always)]
    pub fn use_epoch(&self, member: &Member) -> bool {
        member.epoch.get() != EpochState::Closed || {
            let fenced = self.fence.get() != Fence::Closed;
            if fenced {
                self.fence.set(Fence::Used);
            }
            fenced
        }
    }

    /// Says what is open, if an access epoch is.
    pub fn open_access_epoch(&self) -> Option<&'static str> {
        match *self.access.borrow() {
            Access::None if self.fence.get() == Fence::Used => {
                Some("operations since the last MPI_Win_fence still lack a closing fence")
            }
            Access::None => None,
            Access::Started(_) => Some("MPI_Win_start still lacks its MPI_Win_complete"),
            Access::Locked(_) => Some("MPI_Win_lock still lacks its MPI_Win_unlock"),
            Access::LockedAll => Some("MPI_Win_lock_all still lacks its MPI_Win_unlock_all"),
        }
    }

    pub fn require_no_access_epoch(&self) -> Result<()> {
        let epoch = self.open_access_epoch();
        epoch.map_or(Ok(()), |epoch| Err(broken!(MISNESTED, "{epoch}")))
    }

    /// A fence that no operation has followed opened no epoch, and now never will.
    pub fn open_access(&self, access: Access) {
        self.fence.set(Fence::Closed);
        self.access.replace(access);
    }

    pub fn is_exposed(&self) -> bool {
        self.exposure.borrow().is_some()
    }
}

fn default_hints() -> Info {
    let mut info = Info::of(&[MEMORY_KINDS]);
    info.set(b"accumulate_ordering", b"rar,raw,war,waw");
    info.set(b"accumulate_ops", b"same_op_no_op");
    info.set(b"no_locks", b"false");
    info.set(b"same_size", b"false");
    info.set(b"same_disp_unit", b"false");
    info.set(b"alloc_shared_noncontig", b"false");
    info
}

/// A synchronisation call, as the hooks see it. Ranks are those of the window's group.
#[derive(Clone, Copy)]
pub enum SyncCall<'a> {
    /// With the assertions.
    Fence(Int),
    /// With the origins and the assertions.
    Post(&'a [usize], Int),
    /// With the targets.
    Start(&'a [usize]),
    Complete(&'a [usize]),
    /// `MPI_Win_wait`, or an `MPI_Win_test` that succeeds, with the origins.
    Wait(&'a [usize]),
    /// With the target, and the epoch that the call opens.
    Lock(usize, EpochState),
    Unlock(usize, LockMode),
    LockAll(EpochState),
    UnlockAll,
    /// Of one target or of all.
    Flush(Option<usize>),
    FlushLocal(Option<usize>),
    WinSync,
    Free,
}

/// A checked one-sided operation. It owns what it needs, so it can be performed later.
pub struct Operation {
    pub action: Action,
    pub target: TargetBuffer,
    pub source: Option<Buffer>,
    pub compare: Option<Buffer>,
    pub result: Option<BufferMut>,
}

impl Operation {
    pub fn member(&self) -> &Member {
        &self.target.window().members[self.target.rank()]
    }

    pub fn perform(&self, transport: &Transport) {
        let (source, bytes) = (self.source.as_ref(), self.target.len());
        let operands = source.map_or(bytes, |source| source.bytes());
        let mut transfer = Transfer {
            action: self.action,
            source,
            compare: self.compare.as_ref(),
            result: self.result.as_ref(),
            range: 0..operands,
            optional: false,
        };
        if operands > 0 {
            self.target.execute(&transport.peer_memory, &transfer);
        }
        // Elements of the target beyond the origin's are only fetched.
        if let (Action::Update { op, .. }, true) = (&mut transfer.action, operands < bytes) {
            *op = Builtin::NoOp;
            (transfer.source, transfer.range) = (None, operands..bytes);
            self.target.execute(&transport.peer_memory, &transfer);
        }
    }
}
