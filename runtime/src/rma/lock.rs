//! Passive-target synchronisation (MPI 4.1 sections 12.5.3 and 12.5.4).

use super::{check_assertions, synchronize};
use crate::abi::{Int, MODE_NOCHECK, PROC_NULL};
use crate::error::Result;
use crate::progress;
use crate::shm::window_lock::LockMode;
use crate::state::{Runtime, State};
use crate::window::{Access, EpochState, SyncCall, Window, WindowHandle};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;
use std::time::{Duration, Instant};

/// How long a newcomer stands back for those that already wait. Without this a rank that polls
/// under the lock would starve them. A strict queue would instead deadlock programs in which a
/// reader waits for another reader, with a writer queued between.
const BACK_OFF: Duration = Duration::from_micros(200);

const EXPOSED: &str = "this rank has exposed its window with MPI_Win_post";

/// The members that wait for some lock of this window, if any waits for that of `target`.
pub fn waiters(window: &Window, target: usize) -> impl Iterator<Item = usize> {
    let slots = window.control.slots();
    let candidates = slots.len() * usize::from(slots[target].lock.waiters() > 0);
    (0..candidates).filter(move |&rank| slots[rank].wants_lock.load(Relaxed) > 0)
}

fn acquire(rt: &mut Runtime, window: &Window, target: usize, mode: LockMode) {
    let slots = window.control.slots();
    let lock = &slots[target].lock;
    let ahead = lock.waiters();
    if ahead > 0 && !rt.checker.schedules_ranks() {
        let start = Instant::now();
        while lock.waiters() >= ahead && start.elapsed() < BACK_OFF {
            progress::advance(rt);
            progress::yield_core(rt);
        }
    }
    if lock.try_acquire(mode) {
        return;
    }
    slots[window.rank].wants_lock.fetch_add(1, Relaxed);
    lock.join_waiters();
    let whom = |_: &State| format!("whoever has locked the window of {}", window.group[target]);
    progress::wait_until(rt, &mut |_| lock.try_acquire(mode), &whom);
    lock.leave_waiters();
    slots[window.rank].wants_lock.fetch_sub(1, Relaxed);
}

/// Holds no lock while it waits for one. Other MPIs lock each target on first use, so programs
/// mix `MPI_Win_lock_all` with nested exclusive locks in any order.
fn acquire_all(rt: &mut Runtime, window: &Window) {
    let (slots, mode) = (window.control.slots(), LockMode::Shared);
    let mut awaited = 0;
    loop {
        acquire(rt, window, awaited, mode);
        let mut others = (0..slots.len()).filter(|&target| target != awaited);
        let Some(busy) = others.find(|&target| !slots[target].lock.try_acquire(mode)) else {
            return;
        };
        for target in (0..slots.len()).filter(|&target| target < busy || target == awaited) {
            release(rt, window, target, mode);
        }
        awaited = busy;
    }
}

pub fn release(state: &State, window: &Window, target: usize, mode: LockMode) {
    let lock_holders = window.control.slots()[target].lock.release(mode);
    invariant!(lock_holders >= 1);
    if lock_holders == 1 {
        for rank in waiters(window, target) {
            state.transport.world.doorbell(window.group[rank]).ring();
        }
    }
}

fn open_epoch(mode: LockMode, assertions: Int) -> EpochState {
    match assertions & MODE_NOCHECK {
        0 => EpochState::Locked(mode),
        _ => EpochState::Unchecked(mode),
    }
}

fn end_epoch(state: &State, window: &Window, target: usize, epoch: EpochState) {
    match epoch {
        EpochState::Locked(mode) => release(state, window, target, mode),
        _ => fence(SeqCst),
    }
}

pub fn lock(
    rt: &mut Runtime,
    window: &Window,
    mode: LockMode,
    rank: Int,
    assertions: Int,
) -> Result<()> {
    check_assertions(assertions, MODE_NOCHECK)?;
    if rank == PROC_NULL {
        return Ok(());
    }
    let target = window.group.check_rank(rank)?;
    let held = match *window.access.borrow() {
        Access::Locked(held) => held,
        _ => window.require_no_access_epoch().map(|()| 0)?,
    };
    let (member, epoch) = (&window.members[target], open_epoch(mode, assertions));
    if member.epoch.get() != EpochState::Closed {
        bail!(MISNESTED, "this rank has locked rank {rank} already");
    }
    let exposed = target == window.rank && window.is_exposed();
    ensure!(!exposed, MISNESTED, "{EXPOSED}");
    window.open_access(Access::Locked(held + 1));
    member.epoch.set(epoch);
    synchronize(rt, window, SyncCall::Lock(target, epoch), |rt| {
        if epoch == EpochState::Locked(mode) {
            acquire(rt, window, target, mode);
        }
    });
    Ok(())
}

pub fn unlock(rt: &mut Runtime, window: &Window, rank: Int) -> Result<()> {
    if rank == PROC_NULL {
        return Ok(());
    }
    let target = window.group.check_rank(rank)?;
    let epoch = window.members[target].epoch.get();
    let (access, mode) = match (&*window.access.borrow(), epoch.lock_mode()) {
        (Access::Locked(1), Some(mode)) => (Access::None, mode),
        (Access::Locked(held), Some(mode)) => (Access::Locked(held - 1), mode),
        _ => bail!(UNMATCHED, "no MPI_Win_lock is open on rank {rank}"),
    };
    window.access.replace(access);
    // Operations that a hook has deferred to this call are still carried out in the epoch.
    let call = SyncCall::Unlock(target, mode);
    synchronize(rt, window, call, |rt| end_epoch(rt, window, target, epoch));
    window.members[target].epoch.set(EpochState::Closed);
    progress::maybe_progress(rt);
    Ok(())
}

pub fn lock_all(rt: &mut Runtime, window: &Window, assertions: Int) -> Result<()> {
    check_assertions(assertions, MODE_NOCHECK)?;
    window.require_no_access_epoch()?;
    ensure!(!window.is_exposed(), MISNESTED, "{EXPOSED}");
    window.open_access(Access::LockedAll);
    let epoch = open_epoch(LockMode::Shared, assertions);
    window.members.iter().for_each(|it| it.epoch.set(epoch));
    synchronize(rt, window, SyncCall::LockAll(epoch), |rt| {
        if let EpochState::Locked(_) = epoch {
            acquire_all(rt, window);
        }
    });
    Ok(())
}

pub fn unlock_all(rt: &mut Runtime, window: &Window) -> Result<()> {
    let locked = matches!(*window.access.borrow(), Access::LockedAll);
    ensure!(locked, UNMATCHED, "no MPI_Win_lock_all is open");
    window.access.replace(Access::None);
    synchronize(rt, window, SyncCall::UnlockAll, |rt| {
        for (target, member) in window.members.iter().enumerate() {
            end_epoch(rt, window, target, member.epoch.replace(EpochState::Closed));
        }
    });
    progress::maybe_progress(rt);
    Ok(())
}

/// `MPI_Win_flush` and `MPI_Win_flush_local`.
#[inline(never)]
pub fn flush(rt: &mut Runtime, window: WindowHandle, rank: Int, local: bool) -> Result<()> {
    let window = rt.objects.window(window)?;
    if rank == PROC_NULL {
        return Ok(());
    }
    let target = window.group.check_rank(rank)?;
    if window.members[target].epoch.get().lock_mode().is_none() {
        bail!(
            FLUSH_OUTSIDE_PASSIVE,
            "this rank holds no lock on rank {rank}"
        );
    }
    match local {
        true => order_memory(rt, &window, SyncCall::FlushLocal(Some(target))),
        false => order_memory(rt, &window, SyncCall::Flush(Some(target))),
    }
}

/// Any flush, and `MPI_Win_sync`. Operations are complete already, so only their order is left.
pub fn order_memory(rt: &mut Runtime, window: &Window, call: SyncCall) -> Result<()> {
    let locked = matches!(
        *window.access.borrow(),
        Access::Locked(_) | Access::LockedAll
    );
    ensure!(
        locked,
        FLUSH_OUTSIDE_PASSIVE,
        "this rank holds no lock on the window"
    );
    synchronize(rt, window, call, |_| fence(SeqCst));
    progress::maybe_progress(rt);
    Ok(())
}
