//! Communicators and their constructors (MPI 3.1 sections 6.4 and 6.6). Lacks dynamic processes.

use crate::abi::{Int, UNDEFINED};
use crate::attribute::{Attributes, Holder, Owner};
use crate::coll::Plan;
use crate::error::{Errhandler, Result};
use crate::group::Group;
use crate::handle::{Handle, Table, object};
use crate::info::Info;
use crate::request::RequestHandle;
use crate::state::Runtime;
use crate::topology::Topology;
use crate::world::{Process, World};
use std::cell::{Cell, RefCell};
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
    const KINDS: u32 = 4;
    const PREDEFINED: u32 = 2;

    pub fn fresh(world: &World) -> Self {
        Self(
            (world.header.contexts.fetch_add(1, Relaxed) + Self::PREDEFINED)
                .wrapping_mul(Self::KINDS),
        )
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

    /// Whether the program itself sends in this context.
    pub fn is_point_to_point(self) -> bool {
        self.0.is_multiple_of(Self::KINDS)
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
    pub errhandler: Cell<Errhandler>,
    pub name: RefCell<Vec<u8>>,
    pub info: RefCell<Info>,
    pub attributes: Attributes,
    pub topology: RefCell<Option<Rc<Topology>>>,
}

impl Comm {
    pub const WORLD: CommHandle = Handle::new(0x4400_0000);
    pub const SELF: CommHandle = Handle::new(0x4400_0001);

    pub fn predefined(world: &World, me: Process) -> Table<Rc<Comm>> {
        let mut table = Table::default();
        for (handle, context, name, group) in [
            (
                Self::WORLD,
                0,
                "MPI_COMM_WORLD",
                world.processes().collect(),
            ),
            (
                Self::SELF,
                ContextId::KINDS,
                "MPI_COMM_SELF",
                Group::from_iter([me]),
            ),
        ] {
            let comm = Self::new(handle, ContextId(context), me, group, None);
            comm.name.replace(name.into());
            table.define(handle, Rc::new(comm));
        }
        table
    }

    fn new(
        handle: CommHandle,
        context: ContextId,
        me: Process,
        group: Group,
        remote: Option<Group>,
    ) -> Self {
        let span = remote.as_ref().map(|remote| {
            let both = if group[0] < remote[0] {
                group.union(remote)
            } else {
                remote.union(&group)
            };
            Rc::new(Self::new(Handle::NULL, context.spanning(), me, both, None))
        });
        Self {
            handle,
            context: Cell::new(context),
            rank: group
                .rank_of(me)
                .expect("a communicator is made only by its members"),
            peers: remote.unwrap_or_else(|| group.clone()),
            group,
            span,
            sequence: Cell::new(0),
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

    pub fn require_intra(&self) -> Result<()> {
        ensure!(
            !self.is_inter(),
            COMM_KIND,
            "an intercommunicator is not allowed here"
        );
        Ok(())
    }

    pub fn require_inter(&self) -> Result<()> {
        ensure!(
            self.is_inter(),
            COMM_KIND,
            "the communicator is not an intercommunicator"
        );
        Ok(())
    }

    /// The intracommunicator of all who share this communicator.
    pub fn everyone(self: &Rc<Self>) -> Rc<Self> {
        self.span.as_ref().unwrap_or(self).clone()
    }

    pub fn holder(&self) -> Holder<'_> {
        Holder {
            owner: Owner::Comm,
            handle: self.handle.0,
            attributes: &self.attributes,
        }
    }
}

fn to_words(context: ContextId, group: &Group) -> Vec<i64> {
    [context.0]
        .into_iter()
        .chain(group.members().map(|member| member.0))
        .map(i64::from)
        .collect()
}

fn from_words(words: &[i64]) -> (ContextId, Group) {
    (
        ContextId(words[0] as u32),
        words[1..]
            .iter()
            .map(|&word| Process(word as u32))
            .collect(),
    )
}

impl Runtime {
    /// The communicator that a handle names, held for the length of a call.
    #[inline]
    pub fn comm(&self, handle: CommHandle) -> Result<Rc<Comm>> {
        self.comms.get(handle).cloned()
    }

    fn add_comm(
        &mut self,
        parent: &Comm,
        context: ContextId,
        group: Group,
        remote: Option<Group>,
    ) -> CommHandle {
        self.comms.insert_with(|handle| {
            let comm = Comm::new(handle, context, self.me, group, remote);
            comm.errhandler.set(parent.errhandler.get());
            Rc::new(comm)
        })
    }

    /// Begins `MPI_Comm_dup`. The copy is of use once the request is complete.
    pub fn begin_dup(
        &mut self,
        comm: &Rc<Comm>,
        info: Info,
    ) -> Result<(CommHandle, RequestHandle)> {
        let everyone = comm.everyone();
        let mut plan = Plan::new(self, &everyone, None, None)?;
        let remote = comm.is_inter().then(|| comm.peers.clone());
        let handle = self.add_comm(
            comm,
            ContextId::fresh(&self.world),
            comm.group.clone(),
            remote,
        );
        let copy = self.comm(handle)?;
        copy.topology.replace(comm.topology.borrow().clone());
        copy.info.replace(info);
        if let Err(error) = self.copy_attributes(comm.holder(), &copy.attributes) {
            self.comms.remove(handle)?;
            return Err(error);
        }
        let chosen = self.datatypes.words(&[copy.context.get().0.into()]);
        plan.broadcast(&chosen, 0);
        plan.then(move |_| {
            let context = ContextId(chosen.to_words()[0] as u32);
            copy.context.set(context);
            if let Some(span) = &copy.span {
                span.context.set(context.spanning());
            }
        });
        Ok((handle, self.begin(plan)))
    }

    /// `MPI_Comm_split`, of either kind of communicator.
    pub fn split(&mut self, comm: &Rc<Comm>, color: Int, key: Int) -> Result<CommHandle> {
        let everyone = comm.everyone();
        let offer = [
            color.into(),
            key.into(),
            ContextId::fresh(&self.world).0.into(),
        ];
        let offers = self.exchange(&everyone, offer)?;
        let mut chosen: Vec<_> = everyone.group.members().zip(offers).collect();
        chosen.retain(|(_, [their_color, ..])| *their_color == color.into());
        let context = ContextId(chosen[0].1[2] as u32);
        chosen.sort_by_key(|&(_, [_, key, _])| key);
        let of = |group: &Group| -> Group {
            chosen
                .iter()
                .map(|entry| entry.0)
                .filter(|member| group.contains(member))
                .collect()
        };
        let (group, peers) = (of(&comm.group), of(&comm.peers));
        if color == UNDEFINED || peers.is_empty() {
            return Ok(Handle::NULL);
        }
        Ok(self.add_comm(comm, context, group, comm.is_inter().then_some(peers)))
    }

    pub fn create_comm(&mut self, comm: &Rc<Comm>, group: &Group) -> Result<CommHandle> {
        check_subgroup(comm, group)?;
        match group.rank_of(self.me) {
            // Members of an intracommunicator may give different, disjoint groups.
            Some(rank) if !comm.is_inter() => self.split(comm, group[0].0 as Int, rank as Int),
            Some(rank) => self.split(comm, 0, rank as Int),
            None => self.split(comm, UNDEFINED, 0),
        }
    }

    pub fn create_comm_of_group(
        &mut self,
        comm: &Rc<Comm>,
        group: &Group,
        tag: Int,
    ) -> Result<CommHandle> {
        comm.require_intra()?;
        check_subgroup(comm, group)?;
        if !group.contains(&self.me) {
            return Ok(Handle::NULL);
        }
        let ranks: Vec<_> = group
            .members()
            .filter_map(|member| comm.group.rank_of(member))
            .collect();
        let chosen = self
            .datatypes
            .words(&[ContextId::fresh(&self.world).0.into()]);
        let mut plan = Plan::among(comm, comm.context.get().internal(), tag);
        if ranks[0] == comm.rank {
            ranks[1..].iter().for_each(|&rank| plan.send(&chosen, rank));
        } else {
            plan.receive(&chosen, ranks[0]);
        }
        self.run(plan)?;
        Ok(self.add_comm(
            comm,
            ContextId(chosen.to_words()[0] as u32),
            group.clone(),
            None,
        ))
    }

    /// `MPI_Intercomm_create`. The leader gives the bridge, its counterpart's rank there, and a tag.
    pub fn create_intercomm(
        &mut self,
        local: &Rc<Comm>,
        leader: usize,
        bridge: Option<(Rc<Comm>, usize, Int)>,
    ) -> Result<CommHandle> {
        // A count, a context, and at most every process.
        let room = 2 + self.world.size();
        let padded = |words: Vec<i64>| {
            let counted = [words.len() as i64]
                .into_iter()
                .chain(words)
                .chain(std::iter::repeat(0));
            self.datatypes
                .words(&counted.take(room).collect::<Vec<_>>())
        };
        let own_context = ContextId::fresh(&self.world);
        let (own, theirs) = (
            padded(to_words(own_context, &local.group)),
            padded(Vec::new()),
        );
        if let Some((bridge, counterpart, tag)) = bridge {
            let mut plan = Plan::among(&bridge, bridge.context.get().internal(), tag);
            plan.receive(&theirs, counterpart);
            plan.send(&own, counterpart);
            self.run(plan)?;
        }
        let mut plan = Plan::new(self, local, Some(leader), None)?;
        plan.broadcast(&own, leader);
        plan.broadcast(&theirs, leader);
        self.run(plan)?;
        let [own, theirs] = [own, theirs].map(|counted| {
            let words = counted.to_words();
            from_words(&words[1..][..words[0] as usize])
        });
        let disjoint = own.1.intersection(&theirs.1).is_empty();
        ensure!(
            disjoint,
            COMM_KIND,
            "the two groups of an intercommunicator overlap"
        );
        Ok(self.add_comm(
            local,
            ContextId(own.0.0.min(theirs.0.0)),
            own.1,
            Some(theirs.1),
        ))
    }

    pub fn merge_intercomm(&mut self, comm: &Rc<Comm>, high: bool) -> Result<CommHandle> {
        comm.require_inter()?;
        let handle = self.split(&comm.everyone(), 0, high.into())?;
        self.comms[handle].errhandler.set(comm.errhandler.get());
        Ok(handle)
    }

    pub fn free_comm(&mut self, handle: CommHandle) -> Result<()> {
        let comm = self.comm(handle)?;
        if !handle.is_predefined() {
            self.delete_attributes(comm.holder())?;
        }
        self.comms.remove(handle).map(drop)
    }
}

fn check_subgroup(comm: &Comm, group: &Group) -> Result<()> {
    let inside = group.difference(&comm.group).is_empty();
    ensure!(
        inside,
        NOT_A_SUBGROUP,
        "the group has members that the communicator lacks"
    );
    Ok(())
}
