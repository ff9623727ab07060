//! Communicators (MPI 4.1 sections 7.4 and 7.6). Their constructors are in `comm_create`.

use crate::abi::Int;
use crate::attribute::{Attributes, Holder, Owner};
use crate::error::{Errhandler, Result};
use crate::group::{Group, Process};
use crate::handle::{Handle, Table, object};
use crate::info::Info;
use crate::topology::Topology;
use crate::world::World;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

pub type CommHandle = Handle<Rc<Comm>>;

object!(
    Rc<Comm>,
    0x0400_0000,
    "communicator",
    INVALID_COMM,
    HANDLES_ERRORS
);

/// Keeps the traffic of one communicator or window apart from any other's. The low bits tell its
/// kinds of traffic apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContextId(pub u32);

impl ContextId {
    pub const KINDS: u32 = 8;
    const PREDEFINED: u32 = 3;

    pub fn fresh(world: &World) -> Self {
        let number = world.header.contexts.fetch_add(1, Relaxed) + Self::PREDEFINED;
        Self(number.wrapping_mul(Self::KINDS))
    }

    pub fn collective(self) -> Self {
        Self(self.0 | 1)
    }

    /// For the intracommunicator that spans both groups of an intercommunicator.
    fn spanning(self) -> Self {
        Self(self.0 | 2)
    }

    /// For the runtime's own messages, as in constructors that only some members call.
    pub fn internal(self) -> Self {
        Self(self.0 | 2)
    }

    pub fn partitioned(self) -> Self {
        Self(self.0 | 4)
    }

    pub fn is_partitioned(self) -> bool {
        self == self.partitioned()
    }

    /// Whether the program itself sends in this context.
    pub fn is_point_to_point(self) -> bool {
        self.0 & 3 == 0
    }

    pub fn is_collective(self) -> bool {
        self.0 & 1 == 1
    }
}

pub struct Comm {
    pub handle: CommHandle,
    pub context: Cell<ContextId>,
    pub group: Group,
    pub rank: usize,
    /// Whom ranks in a send or receive name: the remote group, or else `group`.
    pub peers: Group,
    /// In an intercommunicator, the intracommunicator of both groups.
    pub span: Option<Rc<Comm>>,
    /// Collectives begun so far.
    pub sequence: Cell<u32>,
    /// Partitioned requests made so far, by the other rank, the tag, and whether they send.
    pub partitioned: RefCell<BTreeMap<(Int, Int, bool), Int>>,
    pub errhandler: Cell<Errhandler>,
    pub name: RefCell<Vec<u8>>,
    pub info: RefCell<Info>,
    pub attributes: Attributes,
    pub topology: RefCell<Option<Rc<Topology>>>,
}

impl Comm {
    pub const WORLD: CommHandle = Handle::new(0x4400_0000);
    pub const SELF: CommHandle = Handle::new(0x4400_0001);

    pub fn define_predefined(table: &mut Table<Rc<Comm>>, world: &World, me: Process) {
        let mut define = |handle, context, name: &str, group| {
            let comm = Self::new(handle, ContextId(context), me, group, None);
            comm.name.replace(name.into());
            table.define(handle, Rc::new(comm));
        };
        let (all, alone) = (world.processes().collect(), Group::from_iter([me]));
        define(Self::WORLD, 0, "MPI_COMM_WORLD", all);
        define(Self::SELF, ContextId::KINDS, "MPI_COMM_SELF", alone);
    }

    /// A communicator of every process that has no handle, for constructors that are given none.
    pub fn of_all(world: &World, me: Process) -> Self {
        let context = ContextId(2 * ContextId::KINDS);
        Self::new(Handle::NULL, context, me, world.processes().collect(), None)
    }

    pub fn new(
        handle: CommHandle,
        context: ContextId,
        me: Process,
        group: Group,
        remote: Option<Group>,
    ) -> Self {
        let span = remote.as_ref().map(|remote| {
            let both = match group[0] < remote[0] {
                true => group.union(remote),
                false => remote.union(&group),
            };
            Rc::new(Self::new(Handle::NULL, context.spanning(), me, both, None))
        });
        Self {
            handle,
            context: Cell::new(context),
            rank: group.rank_of(me).expect("only members make it"),
            peers: remote.unwrap_or_else(|| group.clone()),
            group,
            span,
            sequence: Cell::new(0),
            partitioned: RefCell::default(),
            errhandler: Cell::new(Errhandler::Fatal),
            name: RefCell::default(),
            info: RefCell::default(),
            attributes: Attributes::default(),
            topology: RefCell::default(),
        }
    }

    pub fn size(&self) -> usize {
        self.group.len()
    }

    pub fn is_inter(&self) -> bool {
        self.span.is_some()
    }

    pub fn set_context(&self, context: ContextId) {
        self.context.set(context);
        if let Some(span) = &self.span {
            span.context.set(context.spanning());
        }
    }

    pub fn require_intra(&self) -> Result<()> {
        if self.is_inter() {
            bail!(COMM_KIND, "an intercommunicator is not allowed here");
        }
        Ok(())
    }

    pub fn require_inter(&self) -> Result<()> {
        if !self.is_inter() {
            bail!(COMM_KIND, "the communicator is not an intercommunicator");
        }
        Ok(())
    }

    pub fn require_subgroup(&self, group: &Group) -> Result<()> {
        ensure!(
            group.difference(&self.group).is_empty(),
            NOT_A_SUBGROUP,
            "the group has members that the communicator lacks"
        );
        Ok(())
    }

    /// This rank's node in a topology of so many, if it has one.
    pub fn node_in(&self, nodes: usize) -> Result<Option<usize>> {
        let size = self.size();
        ensure!(
            nodes <= size,
            INVALID_TOPOLOGY,
            "{nodes} nodes do not fit on {size} ranks"
        );
        Ok((self.rank < nodes).then_some(self.rank))
    }

    /// The intracommunicator of all who share this communicator.
    pub fn everyone(self: &Rc<Self>) -> Rc<Self> {
        self.span.as_ref().unwrap_or(self).clone()
    }

    pub fn holder(&self) -> Holder<'_> {
        Holder(Owner::Comm, self.handle.0, &self.attributes)
    }
}
