//! Passive-target synchronisation (MPI 3.1 sections 11.5.3 and 11.5.4).

use super::window::{Access, EpochState, Window, WindowHandle};
use super::{SyncCall, check_assertions};
use crate::abi::{Int, MODE_NOCHECK, PROC_NULL};
use crate::error::Result;
use crate::shm::window_lock::LockMode;
use crate::state::Runtime;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;
use std::time::{Duration, Instant};

/// How long a newcomer stands back for those that already wait. Without this a rank that polls
/// under the lock would starve them. A strict queue would instead deadlock programs in which a
/// reader waits for another reader, with a writer queued between.
const COURTESY: Duration = Duration::from_micros(200);

impl Window {
    pub fn is_passive(&self) -> bool {
        matches!(*self.access.borrow(), Access::Locked(_) | Access::LockedAll)
    }

    /// The members that wait for some lock of this window, if any waits for that of `target`.
    pub fn lock_waiters(&self, target: usize) -> impl Iterator<Item = usize> {
        let seats = self.control().seats;
        let candidates = if seats[target].lock.waiters() > 0 {
            seats.len()
        } else {
            0
        };
        (0..candidates).filter(move |&rank| seats[rank].wants_lock.load(Relaxed) > 0)
    }
}

impl Runtime {
    fn acquire_lock(&mut self, window: &Window, target: usize, mode: LockMode) {
        let seats = window.control().seats;
        let lock = &seats[target].lock;
        let ahead = lock.waiters();
        if ahead > 0 && !self.checking {
            let start = Instant::now();
            while lock.waiters() >= ahead && start.elapsed() < COURTESY {
                self.progress();
                self.step_aside();
            }
        }
        if lock.try_acquire(mode) {
            return;
        }
        seats[window.rank].wants_lock.fetch_add(1, Relaxed);
        lock.join_waiters();
        let whom =
            |_: &Runtime| format!("whoever has locked the window of {}", window.group[target]);
        self.wait_until(&mut |_| lock.try_acquire(mode), &whom);
        lock.leave_waiters();
        seats[window.rank].wants_lock.fetch_sub(1, Relaxed);
    }

    pub fn release_lock(&mut self, window: &Window, target: usize, mode: LockMode) {
        let lock_holders = window.control().seats[target].lock.release(mode);
        invariant!(lock_holders >= 1);
        if lock_holders == 1 {
            window
                .lock_waiters(target)
                .for_each(|rank| self.world.doorbell(window.group[rank]).ring());
        }
    }

    fn take_hold(&mut self, window: &Window, target: usize) {
        if let EpochState::Locked { mode, taken: true } = window.members[target].epoch.get() {
            self.acquire_lock(window, target, mode);
        }
    }

    fn drop_hold(&mut self, window: &Window, target: usize, hold: EpochState) {
        match hold {
            EpochState::Locked { mode, taken: true } => self.release_lock(window, target, mode),
            _ => fence(SeqCst),
        }
    }

    pub fn lock(
        &mut self,
        window: &Rc<Window>,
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
        let hold = &window.members[target].epoch;
        ensure!(
            hold.get() == EpochState::Closed,
            MISNESTED,
            "this rank has locked rank {rank} already"
        );
        let exposed = target == window.rank && window.exposure.borrow().is_some();
        ensure!(
            !exposed,
            MISNESTED,
            "this rank has exposed its window with MPI_Win_post"
        );
        window.open_access(Access::Locked(held + 1));
        hold.set(EpochState::Locked {
            mode,
            taken: assertions & MODE_NOCHECK == 0,
        });
        self.synchronize(
            window,
            SyncCall::Lock {
                target,
                mode,
                assertions,
            },
            |runtime| runtime.take_hold(window, target),
        )
    }

    pub fn unlock(&mut self, window: &Rc<Window>, rank: Int) -> Result<()> {
        if rank == PROC_NULL {
            return Ok(());
        }
        let target = window.group.check_rank(rank)?;
        let hold = window.members[target].epoch.get();
        let (held, mode) = match (&*window.access.borrow(), hold) {
            (Access::Locked(held), EpochState::Locked { mode, .. }) => (*held, mode),
            _ => return Err(broken!(UNMATCHED, "no MPI_Win_lock is open on rank {rank}")),
        };
        window.access.replace(if held == 1 {
            Access::None
        } else {
            Access::Locked(held - 1)
        });
        // Operations deferred to this call are still carried out under the hold.
        let unlocked = self.synchronize(window, SyncCall::Unlock { target, mode }, |runtime| {
            runtime.drop_hold(window, target, hold)
        });
        window.members[target].epoch.set(EpochState::Closed);
        unlocked?;
        self.keep_moving();
        Ok(())
    }

    pub fn lock_all(&mut self, window: &Rc<Window>, assertions: Int) -> Result<()> {
        check_assertions(assertions, MODE_NOCHECK)?;
        window.require_no_access_epoch()?;
        let exposed = window.exposure.borrow().is_some();
        ensure!(
            !exposed,
            MISNESTED,
            "this rank has exposed its window with MPI_Win_post"
        );
        window.open_access(Access::LockedAll);
        let hold = EpochState::Locked {
            mode: LockMode::Shared,
            taken: assertions & MODE_NOCHECK == 0,
        };
        window
            .members
            .iter()
            .for_each(|member| member.epoch.set(hold));
        self.synchronize(window, SyncCall::LockAll { assertions }, |runtime| {
            if assertions & MODE_NOCHECK == 0 {
                runtime.acquire_all(window);
            }
        })
    }

    /// Holds no lock while it waits for one. Other MPIs lock each target on first use, so programs
    /// mix `MPI_Win_lock_all` with nested exclusive locks in any order.
    fn acquire_all(&mut self, window: &Window) {
        let seats = window.control().seats;
        let mut awaited = 0;
        loop {
            self.acquire_lock(window, awaited, LockMode::Shared);
            let mut others = (0..seats.len()).filter(|&target| target != awaited);
            let Some(busy) =
                others.find(|&target| !seats[target].lock.try_acquire(LockMode::Shared))
            else {
                return;
            };
            for target in (0..seats.len()).filter(|&target| target < busy || target == awaited) {
                self.release_lock(window, target, LockMode::Shared);
            }
            awaited = busy;
        }
    }

    pub fn unlock_all(&mut self, window: &Rc<Window>) -> Result<()> {
        let locked = matches!(*window.access.borrow(), Access::LockedAll);
        ensure!(locked, UNMATCHED, "no MPI_Win_lock_all is open");
        window.access.replace(Access::None);
        self.synchronize(window, SyncCall::UnlockAll, |runtime| {
            for (target, member) in window.members.iter().enumerate() {
                runtime.drop_hold(window, target, member.epoch.replace(EpochState::Closed));
            }
        })?;
        self.keep_moving();
        Ok(())
    }

    /// `MPI_Win_flush` and `MPI_Win_flush_local`.
    #[inline(always)]
    pub fn flush(&mut self, handle: WindowHandle, rank: Int, local: bool) -> Result<()> {
        let member = self
            .windows
            .find(handle)
            .and_then(|window| window.members.get(rank as usize));
        if self.intercepted
            || !member.is_some_and(|member| matches!(member.epoch.get(), EpochState::Locked { .. }))
        {
            return self.flush_with_checks(handle, rank, local);
        }
        fence(SeqCst);
        self.keep_moving();
        Ok(())
    }

    #[inline(never)]
    fn flush_with_checks(&mut self, handle: WindowHandle, rank: Int, local: bool) -> Result<()> {
        let window = self.window(handle)?;
        if rank == PROC_NULL {
            return Ok(());
        }
        let target = window.group.check_rank(rank)?;
        let locked = matches!(
            window.members[target].epoch.get(),
            EpochState::Locked { .. }
        );
        ensure!(
            locked,
            FLUSH_OUTSIDE_PASSIVE,
            "this rank holds no lock on rank {rank}"
        );
        self.order_memory(
            &window,
            SyncCall::Flush {
                target: Some(target),
                local,
            },
        )
    }

    /// Any flush, and `MPI_Win_sync`. Operations are complete already, so only their order is left.
    pub fn order_memory(&mut self, window: &Rc<Window>, call: SyncCall) -> Result<()> {
        ensure!(
            window.is_passive(),
            FLUSH_OUTSIDE_PASSIVE,
            "this rank holds no lock on the window"
        );
        self.synchronize(window, call, |_| fence(SeqCst))?;
        self.keep_moving();
        Ok(())
    }
}
