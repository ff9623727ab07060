//! The constructors of communicators (MPI 4.1 sections 7.4, 7.6 and 8.5). Lacks dynamic processes.

use crate::abi::{Int, UNDEFINED};
use crate::coll::{self, Plan};
use crate::comm::{Comm, CommHandle, ContextId};
use crate::error::{Errhandler, Result};
use crate::group::{Group, Process};
use crate::handle::Handle;
use crate::info::Info;
use crate::keyval;
use crate::memory::BufferMut;
use crate::plan::Step;
use crate::random::hash;
use crate::request::RequestHandle;
use crate::state::Runtime;
use crate::topology::{Edge, Grid, Topology};
use std::rc::Rc;

/// Registers a communicator. It is an intercommunicator if it has a `remote` group.
fn add(
    rt: &mut Runtime,
    parent: &Comm,
    context: ContextId,
    groups: (Group, Option<Group>),
) -> CommHandle {
    let (me, (mut group, remote)) = (rt.transport.me, groups);
    group.session = group.session.or(parent.group.session);
    rt.objects.comms.insert_with(|handle| {
        let comm = Comm::new(handle, context, me, group, remote);
        comm.errhandler.set(parent.errhandler.get());
        Rc::new(comm)
    })
}

/// Begins `MPI_Comm_dup`. The copy is of use once the request is complete.
pub fn dup(rt: &mut Runtime, comm: &Rc<Comm>, info: Info) -> Result<(CommHandle, RequestHandle)> {
    let mut plan = Plan::new(rt, &comm.everyone(), None, None)?;
    let remote = comm.is_inter().then(|| comm.peers.clone());
    let context = ContextId::fresh(&rt.transport.world);
    let handle = add(rt, comm, context, (comm.group.clone(), remote));
    let copy = rt.objects.comm(handle)?;
    copy.topology.replace(comm.topology.borrow().clone());
    copy.info.replace(info);
    if let Err(error) = keyval::copy_all(rt, comm.holder(), &copy.attributes) {
        rt.objects.comms.remove(handle)?;
        return Err(error);
    }
    let chosen = BufferMut::words(&[context.0.into()]);
    plan.broadcast(&chosen, 0);
    plan.then(Step::Adopt(copy, chosen.read_only()));
    Ok((handle, coll::begin(rt, plan)))
}

/// `MPI_Comm_split`, of either kind of communicator.
pub fn split(rt: &mut Runtime, comm: &Rc<Comm>, color: Int, key: Int) -> Result<CommHandle> {
    let (everyone, context) = (comm.everyone(), ContextId::fresh(&rt.transport.world));
    let all = coll::exchange(rt, &everyone, [color.into(), key.into(), context.0.into()])?;
    let mut chosen: Vec<_> = everyone.group.members().zip(all).collect();
    chosen.retain(|(_, [their_color, ..])| *their_color == color.into());
    let context = ContextId(chosen[0].1[2] as u32);
    chosen.sort_by_key(|&(_, [_, key, _])| key);
    let chosen: Group = chosen.iter().map(|entry| entry.0).collect();
    let [group, peers] = [&comm.group, &comm.peers].map(|side| chosen.intersection(side));
    if color == UNDEFINED || peers.is_empty() {
        return Ok(Handle::NULL);
    }
    let remote = comm.is_inter().then_some(peers);
    Ok(add(rt, comm, context, (group, remote)))
}

/// `MPI_Comm_create`.
pub fn create(rt: &mut Runtime, comm: &Rc<Comm>, group: &Group) -> Result<CommHandle> {
    comm.require_subgroup(group)?;
    match group.rank_of(rt.transport.me) {
        // Members of an intracommunicator may give different, disjoint groups.
        Some(rank) if !comm.is_inter() => split(rt, comm, group[0].0 as Int, rank as Int),
        Some(rank) => split(rt, comm, 0, rank as Int),
        None => split(rt, comm, UNDEFINED, 0),
    }
}

/// `MPI_Comm_create_group`, which only the group's members call.
pub fn of_group(rt: &mut Runtime, comm: &Rc<Comm>, group: Group, tag: Int) -> Result<CommHandle> {
    comm.require_intra()?;
    comm.require_subgroup(&group)?;
    if !group.contains(&rt.transport.me) {
        return Ok(Handle::NULL);
    }
    let rank_of = |member| comm.group.rank_of(member);
    let ranks: Vec<_> = group.members().filter_map(rank_of).collect();
    let chosen = BufferMut::words(&[ContextId::fresh(&rt.transport.world).0.into()]);
    let mut plan = Plan::among(comm, comm.context.get().internal(), tag);
    if ranks[0] == comm.rank {
        ranks[1..].iter().for_each(|&rank| plan.send(&chosen, rank));
    } else {
        plan.receive(&chosen, ranks[0]);
    }
    coll::run(rt, plan)?;
    let context = ContextId(chosen.to_words()[0] as u32);
    Ok(add(rt, comm, context, (group, None)))
}

/// Stands in for the parent of a communicator that is made from groups alone.
fn parent_of_groups(rt: &Runtime, errhandler: Errhandler) -> Rc<Comm> {
    let parent = Comm::of_all(&rt.transport.world, rt.transport.me);
    parent.errhandler.set(errhandler);
    Rc::new(parent)
}

fn tag_of(string_tag: &[u8]) -> Int {
    hash(string_tag) as Int & Int::MAX
}

/// `MPI_Comm_create_from_group`.
pub fn from_group(
    rt: &mut Runtime,
    group: Group,
    tag: &[u8],
    errhandler: Errhandler,
) -> Result<CommHandle> {
    of_group(rt, &parent_of_groups(rt, errhandler), group, tag_of(tag))
}

/// `MPI_Intercomm_create_from_groups`. Each group comes with its leader's rank in it.
pub fn intercomm_from_groups(
    rt: &mut Runtime,
    [(local, leader), (remote, remote_leader)]: [(Group, Int); 2],
    tag: &[u8],
    errhandler: Errhandler,
) -> Result<CommHandle> {
    let handle = from_group(rt, local, tag, errhandler)?;
    if handle.is_null() {
        return Ok(handle);
    }
    let local = rt.objects.comms.remove(handle)?;
    let (leader, mut bridge) = (local.group.check_rank(leader)?, None);
    if local.rank == leader {
        let other = remote[remote.check_rank(remote_leader)?].index();
        bridge = Some((parent_of_groups(rt, errhandler), other, tag_of(tag)));
    }
    intercomm(rt, &local, leader, bridge)
}

/// The communicator that joins two leaders, the other leader's rank in it, and a tag.
pub type Bridge = (Rc<Comm>, usize, Int);

/// `MPI_Intercomm_create`. Only the leader has a bridge.
pub fn intercomm(
    rt: &mut Runtime,
    local: &Rc<Comm>,
    leader: usize,
    bridge: Option<Bridge>,
) -> Result<CommHandle> {
    // Each side is sent as a context, a count and the members, padded to the longest possible.
    let world = rt.transport.world;
    let mut words = vec![ContextId::fresh(&world).0.into(), local.size() as i64];
    words.extend(local.group.members().map(|member| i64::from(member.0)));
    words.resize(2 + world.size(), 0);
    let (own, theirs) = (BufferMut::words(&words), BufferMut::words(&words));
    if let Some((bridge, other_leader, tag)) = bridge {
        let mut plan = Plan::among(&bridge, bridge.context.get().internal(), tag);
        plan.receive(&theirs, other_leader);
        plan.send(&own, other_leader);
        coll::run(rt, plan)?;
    }
    let mut plan = Plan::new(rt, local, Some(leader), None)?;
    plan.broadcast(&own, leader);
    plan.broadcast(&theirs, leader);
    coll::run(rt, plan)?;
    let (own, theirs) = (own.to_words(), theirs.to_words());
    let members = &theirs[2..][..theirs[1] as usize];
    let remote: Group = members.iter().map(|&word| Process(word as u32)).collect();
    if !local.group.intersection(&remote).is_empty() {
        bail!(COMM_KIND, "the two groups of an intercommunicator overlap");
    }
    let context = ContextId(own[0].min(theirs[0]) as u32);
    Ok(add(rt, local, context, (local.group.clone(), Some(remote))))
}

/// `MPI_Intercomm_merge`.
pub fn merge(rt: &mut Runtime, comm: &Rc<Comm>, high: bool) -> Result<CommHandle> {
    comm.require_inter()?;
    let handle = split(rt, &comm.everyone(), 0, high.into())?;
    let merged = &rt.objects.comms[handle];
    merged.errhandler.set(comm.errhandler.get());
    Ok(handle)
}

/// A communicator of the first `size` ranks, with this topology.
pub fn with_topology(
    rt: &mut Runtime,
    comm: &Rc<Comm>,
    size: usize,
    topology: Topology,
) -> Result<CommHandle> {
    comm.require_intra()?;
    let color = comm.node_in(size)?.map_or(UNDEFINED, |_| 0);
    split_as(rt, comm, color, topology)
}

fn split_as(rt: &mut Runtime, comm: &Rc<Comm>, color: Int, part: Topology) -> Result<CommHandle> {
    let handle = split(rt, comm, color, 0)?;
    if let Some(created) = rt.objects.comms.find(handle) {
        created.topology.replace(Some(Rc::new(part)));
    }
    Ok(handle)
}

/// `MPI_Cart_sub`.
pub fn subgrid(rt: &mut Runtime, comm: &Rc<Comm>, grid: &Grid, keep: &[Int]) -> Result<CommHandle> {
    let (mut color, mut kept) = (0, Vec::new());
    let coordinates = grid.coordinates(comm.rank as Int);
    for ((axis, coordinate), &keep) in grid.0.iter().zip(coordinates).zip(keep) {
        if keep != 0 {
            kept.push(*axis);
        } else {
            color = color * axis.length + coordinate;
        }
    }
    split_as(rt, comm, color, Topology::Cartesian(Grid(kept)))
}

/// Shares out edges, given as source, destination and weight. Returns those that end at this rank
/// and those that start there.
pub fn share_edges(rt: &mut Runtime, comm: &Rc<Comm>, own: &[[i64; 3]]) -> Result<[Vec<Edge>; 2]> {
    let own = BufferMut::words(own.as_flattened());
    let sizes = coll::exchange(rt, comm, [own.bytes() as i64])?;
    let room = |[bytes]: [i64; 1]| BufferMut::scratch_bytes(bytes as usize);
    let all: Vec<_> = sizes.into_iter().map(room).collect();
    let mut plan = Plan::new(rt, comm, None, None)?;
    plan.allgather(&own, &all);
    coll::run(rt, plan)?;
    let words: Vec<i64> = all.iter().flat_map(|part| part.to_words()).collect();
    let [mut incoming, mut outgoing] = [Vec::new(), Vec::new()];
    for edge in words.as_chunks::<3>().0 {
        let ([source, destination, weight], me) = (edge.map(|word| word as Int), comm.rank as Int);
        let edge_to = |rank| Edge { rank, weight };
        incoming.extend((destination == me).then(|| edge_to(source)));
        outgoing.extend((source == me).then(|| edge_to(destination)));
    }
    Ok([incoming, outgoing])
}
