//! Active-target synchronisation, and `MPI_Win_free` (MPI 4.1 sections 12.5.1, 12.5.2 and 12.2.5).

use super::{check_assertions, synchronize};
use crate::abi::{Int, MODE_NOCHECK, MODE_NOPRECEDE, MODE_NOPUT, MODE_NOSTORE, MODE_NOSUCCEED};
use crate::error::Result;
use crate::group::{Group, list_ranks};
use crate::state::{Runtime, State};
use crate::window::{Access, EpochState, Fence, SyncCall, Window};
use crate::world::CollectiveArguments;
use crate::{coll, keyval, progress};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

const STILL_EXPOSED: &str = "MPI_Win_post still lacks its MPI_Win_wait";

fn ranks_of(window: &Window, group: &Group) -> Result<Vec<usize>> {
    let rank = |member| match window.group.rank_of(member) {
        Some(rank) => Ok(rank),
        None => bail!(
            NOT_A_SUBGROUP,
            "{member} is in the group and not in the window"
        ),
    };
    group.members().map(rank).collect()
}

/// Names those of `ranks` that a call waits for.
fn list(window: &Window, ranks: &[usize], is_awaited: impl Fn(&usize) -> bool) -> String {
    let awaited = ranks.iter().filter(|rank| is_awaited(rank));
    list_ranks(awaited.map(|&rank| window.group[rank]))
}

/// Checks that every member makes the same collective call on the window.
fn match_call(state: &State, window: &Window, assertions: Int) -> Result<()> {
    let sequence = window.control.slots()[window.rank].fences.load(Relaxed);
    let arguments = CollectiveArguments {
        assertions: assertions as u32,
        ..Default::default()
    };
    coll::match_call(state, window.context, sequence, arguments)
}

fn barrier(rt: &mut Runtime, window: &Window) {
    let (slots, barrier) = (window.control.slots(), &window.control.header().barrier.0);
    let entered = |rank: usize| slots[rank].fences.load(Relaxed);
    let count = entered(window.rank).wrapping_add(1);
    slots[window.rank].fences.store(count, Relaxed);
    let arrival = barrier.arrive(slots.len());
    if arrival.last {
        return rt.transport.world.ring_all(window.group.members());
    }
    progress::wait_until(rt, &mut |_| barrier.passed(arrival), &|state| {
        let all = Vec::from_iter(0..slots.len());
        let absent = list(window, &all, |&rank| entered(rank) != count);
        format!("{absent} to call {}", state.call)
    });
}

pub fn fence(rt: &mut Runtime, window: &Window, assertions: Int) -> Result<()> {
    let collective = MODE_NOPRECEDE | MODE_NOSUCCEED;
    check_assertions(assertions, collective | MODE_NOSTORE | MODE_NOPUT)?;
    if window.fence.get() != Fence::Used {
        window.require_no_access_epoch()?;
    } else if assertions & MODE_NOPRECEDE != 0 {
        bail!(
            FALSE_ASSERTION,
            "MPI_MODE_NOPRECEDE is given, and this fence completes operations"
        );
    }
    ensure!(!window.is_exposed(), MISNESTED, "{STILL_EXPOSED}");
    match_call(rt, window, assertions & collective)?;
    window.fence.set(match assertions & MODE_NOSUCCEED {
        0 => Fence::Open,
        _ => Fence::Closed,
    });
    let call = SyncCall::Fence(assertions);
    synchronize(rt, window, call, |rt| barrier(rt, window));
    Ok(())
}

pub fn free(rt: &mut Runtime, window: &Window) -> Result<()> {
    if let Some(epoch) = window.open_access_epoch() {
        bail!(FREED_IN_EPOCH, "{epoch}");
    }
    ensure!(!window.is_exposed(), FREED_IN_EPOCH, "{STILL_EXPOSED}");
    keyval::delete_all(rt, window.holder())?;
    match_call(rt, window, 0)?;
    synchronize(rt, window, SyncCall::Free, |rt| barrier(rt, window));
    rt.objects.windows.remove(window.handle)?;
    // Until they depart, the others still read the barrier.
    let departed = window.control.header().departed.fetch_add(1, AcqRel) + 1;
    if departed as usize == window.members.len() {
        window.control.mapping().discard();
    }
    Ok(())
}

pub fn post(rt: &mut Runtime, window: &Window, group: &Group, assertions: Int) -> Result<()> {
    check_assertions(assertions, MODE_NOCHECK | MODE_NOSTORE | MODE_NOPUT)?;
    let locked = window.own().epoch.get().lock_mode().is_some();
    ensure!(
        !window.is_exposed(),
        MISNESTED,
        "an earlier {STILL_EXPOSED}"
    );
    ensure!(!locked, MISNESTED, "this rank has locked its own window");
    let origins = ranks_of(window, group)?;
    window.exposure.replace(Some(origins.clone()));
    synchronize(rt, window, SyncCall::Post(&origins, assertions), |rt| {
        for &origin in &origins {
            window.control.epochs(window.rank, origin).post();
        }
        rt.transport.world.ring_all(group.members());
    });
    Ok(())
}

/// Waits for the targets to post, as the standard allows, so that operations never have to.
pub fn start(rt: &mut Runtime, window: &Window, group: &Group, assertions: Int) -> Result<()> {
    check_assertions(assertions, MODE_NOCHECK)?;
    window.require_no_access_epoch()?;
    let targets = ranks_of(window, group)?;
    let unposted = |&target: &usize| !window.control.epochs(target, window.rank).is_exposed();
    let who = || list(window, &targets, unposted);
    if assertions & MODE_NOCHECK != 0 && targets.iter().any(unposted) {
        bail!(
            FALSE_ASSERTION,
            "MPI_MODE_NOCHECK is given before MPI_Win_post on {}",
            who()
        );
    }
    window.open_access(Access::Started(targets.clone()));
    for &target in &targets {
        window.members[target].epoch.set(EpochState::Started);
    }
    synchronize(rt, window, SyncCall::Start(&targets), |rt| {
        let whom = |_: &State| format!("{} to call MPI_Win_post", who());
        progress::wait_until(rt, &mut |_| !targets.iter().any(unposted), &whom);
    });
    Ok(())
}

pub fn complete(rt: &mut Runtime, window: &Window) -> Result<()> {
    let targets = match &mut *window.access.borrow_mut() {
        Access::Started(targets) => std::mem::take(targets),
        _ => bail!(UNMATCHED, "no MPI_Win_start is open"),
    };
    window.access.replace(Access::None);
    synchronize(rt, window, SyncCall::Complete(&targets), |rt| {
        for &target in &targets {
            window.members[target].epoch.set(EpochState::Closed);
            window.control.epochs(target, window.rank).complete();
        }
        let processes = targets.iter().map(|&target| window.group[target]);
        rt.transport.world.ring_all(processes);
    });
    Ok(())
}

/// `MPI_Win_wait`, or without `block` `MPI_Win_test`. True if the exposure epoch has ended.
pub fn wait(rt: &mut Runtime, window: &Window, block: bool) -> Result<bool> {
    let Some(origins) = window.exposure.borrow().clone() else {
        bail!(UNMATCHED, "no MPI_Win_post is open");
    };
    let busy = |&origin: &usize| window.control.epochs(window.rank, origin).is_exposed();
    let mut ready = |_: &State| !origins.iter().any(busy);
    if !block && !progress::poll(rt, &mut ready) {
        return Ok(false);
    }
    synchronize(rt, window, SyncCall::Wait(&origins), |rt| {
        let whom = |_: &State| format!("{} to call MPI_Win_complete", list(window, &origins, busy));
        progress::wait_until(rt, &mut ready, &whom);
        window.exposure.replace(None);
    });
    Ok(true)
}
