//! Groups and communicators (MPI 4.1 chapter 7).

use super::error_handling::{handled_by, handler_for};
use super::prelude::*;
use crate::abi::{CONGRUENT, IDENT, PROC_NULL};
use crate::attribute::Owner;
use crate::error::check_tag;
use crate::group::Group;
use crate::info::{Info, MEMORY_KINDS};
use crate::p2p::buffered;
use crate::{coll, comm_create, completion, keyval, session};

/// `int [][3]`.
type Triplets = In<[Int; 3]>;

const RESOURCE_GUIDED: Int = 4;

/// Whether a kind of `MPI_Comm_split_type` puts every rank, of the one host, together. Ranks are not
/// bound, so no smaller resource holds any.
fn spans_host(kind: Int, hints: &Info) -> bool {
    const SHARED: Int = 1;
    const HW_GUIDED: Int = 2;
    let is_memory = hints.get(b"mpi_hw_resource_type") == Some(b"mpi_shared_memory");
    kind == SHARED || is_memory && [HW_GUIDED, RESOURCE_GUIDED].contains(&kind)
}

pub fn give_group(objects: &mut Objects, group: Group, handle: Out<GroupHandle>) -> Result<()> {
    handle.checked()?.set(match group.is_empty() {
        true => Group::EMPTY,
        false => objects.groups.insert(group),
    })
}

/// Begins to copy a communicator. The copy has these hints, or else the original's.
fn duplicate(
    rt: &mut Runtime,
    comm: CommHandle,
    info: Option<Info>,
    copy: Out<CommHandle>,
) -> Result<RequestHandle> {
    let (comm, copy) = (rt.objects.comm(comm)?, copy.checked()?);
    let info = info.unwrap_or_else(|| comm.info.borrow().clone());
    let (handle, request) = comm_create::dup(rt, &comm, info)?;
    copy.set(handle).map(|()| request)
}

fn free(rt: &mut Runtime, Freed(handle): Freed<CommHandle>) -> Result<()> {
    let comm = rt.objects.comm(handle.get()?)?;
    if !comm.handle.is_predefined() {
        keyval::delete_all(rt, comm.holder())?;
        buffered::detach(rt, comm.handle.0);
    }
    rt.objects.comms.remove(comm.handle)?;
    handle.set(Handle::NULL)
}

entry! {
    fn MPI_Group_size(objects, group: GroupHandle, size: Out<Int>) {
        size.set(objects.groups.get(group)?.len() as Int)
    }
    fn MPI_Group_rank(rt, group: GroupHandle, rank: Out<Int>) {
        rank.set(or_undefined(rt.objects.groups.get(group)?.rank_of(rt.transport.me)))
    }
    fn MPI_Group_translate_ranks(objects, from: GroupHandle, count: Int, ranks: In<Int>, to: GroupHandle, translated: Out<Int>) {
        let (from, to) = (objects.groups.get(from)?, objects.groups.get(to)?);
        for (index, &rank) in ranks.slice(length(count)?)?.to_vec().iter().enumerate() {
            let rank = match rank {
                PROC_NULL => PROC_NULL,
                rank => or_undefined(to.rank_of(from[from.check_rank(rank)?])),
            };
            translated.set_at(index, rank)?;
        }
        Ok(())
    }
    fn MPI_Group_compare(objects, first: GroupHandle, second: GroupHandle, result: Out<Int>) {
        result.set(objects.groups.get(first)?.compare(objects.groups.get(second)?))
    }
    fn MPI_Group_union(objects, first: GroupHandle, second: GroupHandle, result: Out<GroupHandle>) {
        give_group(objects, objects.groups.get(first)?.union(objects.groups.get(second)?), result)
    }
    fn MPI_Group_intersection(objects, first: GroupHandle, second: GroupHandle, result: Out<GroupHandle>) {
        give_group(objects, objects.groups.get(first)?.intersection(objects.groups.get(second)?), result)
    }
    fn MPI_Group_difference(objects, first: GroupHandle, second: GroupHandle, result: Out<GroupHandle>) {
        give_group(objects, objects.groups.get(first)?.difference(objects.groups.get(second)?), result)
    }
    fn MPI_Group_incl(objects, group: GroupHandle, count: Int, ranks: In<Int>, result: Out<GroupHandle>) {
        give_group(objects, objects.groups.get(group)?.include(ranks.slice(length(count)?)?)?, result)
    }
    fn MPI_Group_excl(objects, group: GroupHandle, count: Int, ranks: In<Int>, result: Out<GroupHandle>) {
        let group = objects.groups.get(group)?;
        give_group(objects, group.difference(&group.include(ranks.slice(length(count)?)?)?), result)
    }
    fn MPI_Group_range_incl(objects, group: GroupHandle, count: Int, ranges: Triplets, result: Out<GroupHandle>) {
        let group = objects.groups.get(group)?;
        give_group(objects, group.include(&group.expand(ranges.slice(length(count)?)?)?)?, result)
    }
    fn MPI_Group_range_excl(objects, group: GroupHandle, count: Int, ranges: Triplets, result: Out<GroupHandle>) {
        let group = objects.groups.get(group)?;
        let excluded = group.include(&group.expand(ranges.slice(length(count)?)?)?)?;
        give_group(objects, group.difference(&excluded), result)
    }
    fn MPI_Group_free(objects, group: Out<GroupHandle>) {
        // A constructor may give the empty group, which the program then frees like any other.
        if group.get()? != Group::EMPTY {
            objects.groups.remove(group.get()?)?;
        }
        group.set(Handle::NULL)
    }

    fn MPI_Comm_size(objects, comm: CommHandle, size: Out<Int>) {
        size.set(objects.comms.get(comm)?.size() as Int)
    }
    fn MPI_Comm_rank(objects, comm: CommHandle, rank: Out<Int>) {
        rank.set(objects.comms.get(comm)?.rank as Int)
    }
    fn MPI_Comm_group(objects, comm: CommHandle, group: Out<GroupHandle>) {
        give_group(objects, objects.comm(comm)?.group.clone(), group)
    }
    fn MPI_Comm_compare(objects, first: CommHandle, second: CommHandle, result: Out<Int>) {
        let (one, other) = (objects.comm(first)?, objects.comm(second)?);
        let groups = one.group.compare(&other.group).max(one.peers.compare(&other.peers));
        result.set(if first == second { IDENT } else { groups.max(CONGRUENT) })
    }
    fn MPI_Comm_dup(rt, comm: CommHandle, copy: Out<CommHandle>) {
        let request = duplicate(rt, comm, None, copy)?;
        completion::finish(rt, request)
    }
    fn MPI_Comm_dup_with_info(rt, comm: CommHandle, info: InfoHandle, copy: Out<CommHandle>) {
        let info = always_available::hints(info)?;
        let request = duplicate(rt, comm, Some(info), copy)?;
        completion::finish(rt, request)
    }
    fn MPI_Comm_idup(rt, comm: CommHandle, copy: Out<CommHandle>, request: Out<RequestHandle>) {
        request.checked()?.set(duplicate(rt, comm, None, copy)?)
    }
    fn MPI_Comm_idup_with_info(rt, comm: CommHandle, info: InfoHandle, copy: Out<CommHandle>, request: Out<RequestHandle>) {
        request.checked()?.set(duplicate(rt, comm, Some(always_available::hints(info)?), copy)?)
    }
    fn MPI_Comm_create_from_group(rt, group: GroupHandle, tag: Text, info: InfoHandle, handler: ErrhandlerHandle, created: Out<CommHandle>) {
        let handler = handler_for(handler, Owner::Comm)?;
        handled_by((CommHandle::NULL.0, handler), || {
            let (created, group, hints) = (created.checked()?, rt.objects.group(group)?, always_available::hints(info)?);
            let handle = comm_create::from_group(rt, group, tag.bytes()?, handler)?;
            rt.objects.comms.find(handle).map(|comm| comm.info.replace(hints));
            created.set(handle)
        })
    }
    fn MPI_Comm_create(rt, comm: CommHandle, group: GroupHandle, created: Out<CommHandle>) {
        let (created, comm, group) = (created.checked()?, rt.objects.comm(comm)?, rt.objects.group(group)?);
        created.set(comm_create::create(rt, &comm, &group)?)
    }
    fn MPI_Comm_create_group(rt, comm: CommHandle, group: GroupHandle, tag: Int, created: Out<CommHandle>) {
        let (tag, created, comm, group) = (check_tag(tag)?, created.checked()?, rt.objects.comm(comm)?, rt.objects.group(group)?);
        created.set(comm_create::of_group(rt, &comm, group, tag)?)
    }
    fn MPI_Comm_split(rt, comm: CommHandle, color: Int, key: Int, created: Out<CommHandle>) {
        ensure!(color >= 0 || color == UNDEFINED, INVALID_ARGUMENT, "the color {color} is negative");
        let (created, comm) = (created.checked()?, rt.objects.comm(comm)?);
        created.set(comm_create::split(rt, &comm, color, key)?)
    }
    fn MPI_Comm_split_type(rt, comm: CommHandle, kind: Int, key: Int, info: InfoHandle, created: Out<CommHandle>) {
        let (hints, created, comm) = (always_available::hints(info)?, created.checked()?, rt.objects.comm(comm)?);
        let color = match hints.get(b"mpi_pset_name").filter(|_| kind == RESOURCE_GUIDED && comm.group.session.is_some()) {
            Some(name) => session::process_set(name, &rt.transport.world, rt.transport.me).map_or(UNDEFINED, |set| set[0].0 as Int),
            None if spans_host(kind, &hints) => 0,
            None => UNDEFINED,
        };
        created.set(comm_create::split(rt, &comm, color, key)?)
    }
    fn MPI_Comm_free(rt, comm: Freed<CommHandle>) {
        free(rt, comm)
    }
    fn MPI_Comm_disconnect(rt, comm: Freed<CommHandle>) {
        // Once all members have come, none has anything left to receive.
        let everyone = rt.objects.comm(comm.0.get()?)?.everyone();
        coll::exchange(rt, &everyone, [0])?;
        free(rt, comm)
    }
    fn MPI_Comm_get_parent(_rt, parent: Out<CommHandle>) {
        // No process of this runtime is spawned.
        parent.set(Handle::NULL)
    }
    fn MPI_Comm_set_info(objects, comm: CommHandle, info: InfoHandle) {
        objects.comm(comm)?.info.borrow_mut().update(&always_available::hints(info)?);
        Ok(())
    }
    fn MPI_Comm_get_info(objects, comm: CommHandle, info: Out<InfoHandle>) {
        let mut hints = Info::of(&[MEMORY_KINDS]);
        hints.update(&objects.comm(comm)?.info.borrow());
        info.set(tables().infos.insert(hints))
    }

    fn MPI_Comm_test_inter(objects, comm: CommHandle, flag: Out<Int>) {
        flag.set(objects.comm(comm)?.is_inter().into())
    }
    fn MPI_Comm_remote_size(objects, comm: CommHandle, size: Out<Int>) {
        let comm = objects.comm(comm)?;
        comm.require_inter()?;
        size.set(comm.peers.len() as Int)
    }
    fn MPI_Comm_remote_group(objects, comm: CommHandle, group: Out<GroupHandle>) {
        let comm = objects.comm(comm)?;
        comm.require_inter()?;
        give_group(objects, comm.peers.clone(), group)
    }
    fn MPI_Intercomm_create(
        rt, local: CommHandle, leader: Int, bridge: CommHandle, remote_leader: Int, tag: Int,
        created: Out<CommHandle>,
    ) {
        let local = rt.objects.comm(local)?;
        local.require_intra()?;
        let leader = local.group.check_rank(leader)?;
        let mut crossing = None;
        if local.rank == leader {
            let (tag, bridge) = (check_tag(tag)?, rt.objects.comm(bridge)?);
            crossing = Some((bridge.clone(), bridge.peers.check_rank(remote_leader)?, tag));
        }
        created.checked()?.set(comm_create::intercomm(rt, &local, leader, crossing)?)
    }
    fn MPI_Intercomm_create_from_groups(
        rt, local: GroupHandle, leader: Int, remote: GroupHandle, remote_leader: Int, tag: Text, info: InfoHandle,
        handler: ErrhandlerHandle, created: Out<CommHandle>,
    ) {
        let handler = handler_for(handler, Owner::Comm)?;
        handled_by((CommHandle::NULL.0, handler), || {
            always_available::hints(info)?;
            // Only the leader need know the remote group.
            let groups = [(rt.objects.group(local)?, leader), (rt.objects.group(remote).unwrap_or_default(), remote_leader)];
            created.checked()?.set(comm_create::intercomm_from_groups(rt, groups, tag.bytes()?, handler)?)
        })
    }
    fn MPI_Intercomm_merge(rt, comm: CommHandle, high: Int, merged: Out<CommHandle>) {
        let (merged, comm) = (merged.checked()?, rt.objects.comm(comm)?);
        merged.set(comm_create::merge(rt, &comm, high != 0)?)
    }
}
