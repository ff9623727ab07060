//! Active-target synchronisation (MPI 3.1 sections 11.5.1 and 11.5.2).

use super::window::{Access, EpochState, Fence, Window};
use super::{SyncCall, check_assertions};
use crate::abi::{Int, MODE_NOCHECK, MODE_NOPRECEDE, MODE_NOPUT, MODE_NOSTORE, MODE_NOSUCCEED};
use crate::coll::Terms;
use crate::error::Result;
use crate::group::Group;
use crate::report;
use crate::state::Runtime;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

impl Window {
    /// Says what is open, if an access epoch is.
    pub(super) fn open_access_epoch(&self) -> Option<&'static str> {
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

    pub(super) fn require_no_access_epoch(&self) -> Result<()> {
        self.open_access_epoch()
            .map_or(Ok(()), |epoch| Err(broken!(MISNESTED, "{epoch}")))
    }

    /// A fence that no operation has followed opened no epoch, and now never will.
    pub(super) fn open_access(&self, access: Access) {
        self.fence.set(Fence::Closed);
        self.access.replace(access);
    }

    fn ranks_of(&self, group: &Group) -> Result<Vec<usize>> {
        let rank = |member| {
            let missing = || {
                broken!(
                    NOT_A_SUBGROUP,
                    "{member} is in the group and not in the window"
                )
            };
            self.group.rank_of(member).ok_or_else(missing)
        };
        group.members().map(rank).collect()
    }

    /// Whether `target` has posted an exposure epoch that `origin` has not completed.
    fn is_exposed(&self, target: usize, origin: usize) -> bool {
        self.control().epochs(target, origin).is_exposed()
    }

    fn list(&self, ranks: impl Iterator<Item = usize>) -> String {
        report::list(ranks.map(|rank| self.group[rank]))
    }
}

impl Runtime {
    /// Checks that every member makes the same collective call on the window.
    pub(super) fn agree_on_window(&mut self, window: &Window, assertions: Int) -> Result<()> {
        let sequence = window.control().seats[window.rank].fences.load(Relaxed);
        self.agree(
            window.context,
            sequence,
            Terms {
                assertions: assertions as u32,
                ..Terms::default()
            },
        )
    }

    pub(super) fn window_barrier(&mut self, window: &Window) {
        let control = window.control();
        let entered = |rank: usize| control.seats[rank].fences.load(Relaxed);
        let count = entered(window.rank).wrapping_add(1);
        control.seats[window.rank].fences.store(count, Relaxed);
        let barrier = &control.header.barrier.0;
        let arrival = barrier.arrive(window.members.len());
        if arrival.last {
            return self.world.ring_all(window.group.members());
        }
        self.wait_until(&mut |_| barrier.passed(arrival), &|runtime| {
            let absent = (0..window.members.len()).filter(|&rank| entered(rank) != count);
            format!("{} to call {}", window.list(absent), runtime.call)
        });
    }

    pub fn fence(&mut self, window: &Rc<Window>, assertions: Int) -> Result<()> {
        let collective = MODE_NOPRECEDE | MODE_NOSUCCEED;
        check_assertions(assertions, collective | MODE_NOSTORE | MODE_NOPUT)?;
        if window.fence.get() != Fence::Used {
            window.require_no_access_epoch()?;
        } else {
            let claims_none = assertions & MODE_NOPRECEDE != 0;
            ensure!(
                !claims_none,
                FALSE_ASSERTION,
                "MPI_MODE_NOPRECEDE is given, and this fence completes operations"
            );
        }
        let exposed = window.exposure.borrow().is_some();
        ensure!(
            !exposed,
            MISNESTED,
            "MPI_Win_post still lacks its MPI_Win_wait"
        );
        self.agree_on_window(window, assertions & collective)?;
        window.fence.set(if assertions & MODE_NOSUCCEED == 0 {
            Fence::Open
        } else {
            Fence::Closed
        });
        self.synchronize(window, SyncCall::Fence { assertions }, |runtime| {
            runtime.window_barrier(window)
        })
    }

    pub fn post_exposure(
        &mut self,
        window: &Rc<Window>,
        group: &Group,
        assertions: Int,
    ) -> Result<()> {
        check_assertions(assertions, MODE_NOCHECK | MODE_NOSTORE | MODE_NOPUT)?;
        let exposed = window.exposure.borrow().is_some();
        ensure!(
            !exposed,
            MISNESTED,
            "an earlier MPI_Win_post still lacks its MPI_Win_wait"
        );
        let locked = matches!(window.own().epoch.get(), EpochState::Locked { .. });
        ensure!(!locked, MISNESTED, "this rank has locked its own window");
        let origins = window.ranks_of(group)?;
        window.exposure.replace(Some(origins.clone()));
        self.synchronize(
            window,
            SyncCall::Post {
                origins: &origins,
                assertions,
            },
            |runtime| {
                for &origin in &origins {
                    window.control().epochs(window.rank, origin).post();
                }
                runtime.world.ring_all(group.members());
            },
        )
    }

    /// Waits for the targets to post, as the standard allows, so that operations never have to.
    pub fn start_access(
        &mut self,
        window: &Rc<Window>,
        group: &Group,
        assertions: Int,
    ) -> Result<()> {
        check_assertions(assertions, MODE_NOCHECK)?;
        window.require_no_access_epoch()?;
        let targets = window.ranks_of(group)?;
        let unposted = || {
            targets
                .iter()
                .copied()
                .filter(|&target| !window.is_exposed(target, window.rank))
        };
        if assertions & MODE_NOCHECK != 0 && unposted().next().is_some() {
            let who = window.list(unposted());
            return Err(broken!(
                FALSE_ASSERTION,
                "MPI_MODE_NOCHECK is given before MPI_Win_post on {who}"
            ));
        }
        window.open_access(Access::Started(targets.clone()));
        targets
            .iter()
            .for_each(|&target| window.members[target].epoch.set(EpochState::Started));
        self.synchronize(window, SyncCall::Start { targets: &targets }, |runtime| {
            let whom = |_: &Runtime| format!("{} to call MPI_Win_post", window.list(unposted()));
            runtime.wait_until(&mut |_| unposted().next().is_none(), &whom);
        })
    }

    pub fn complete_access(&mut self, window: &Rc<Window>) -> Result<()> {
        let targets = match &*window.access.borrow() {
            Access::Started(targets) => targets.clone(),
            _ => return Err(broken!(UNMATCHED, "no MPI_Win_start is open")),
        };
        window.access.replace(Access::None);
        targets
            .iter()
            .for_each(|&target| window.members[target].epoch.set(EpochState::Closed));
        self.synchronize(
            window,
            SyncCall::Complete { targets: &targets },
            |runtime| {
                for &target in &targets {
                    window.control().epochs(target, window.rank).complete();
                }
                runtime
                    .world
                    .ring_all(targets.iter().map(|&target| window.group[target]));
            },
        )
    }

    /// `MPI_Win_wait`, or without `block` `MPI_Win_test`. True if the exposure epoch has ended.
    pub fn end_exposure(&mut self, window: &Rc<Window>, block: bool) -> Result<bool> {
        let Some(origins) = window.exposure.borrow().clone() else {
            return Err(broken!(UNMATCHED, "no MPI_Win_post is open"));
        };
        let busy = || {
            origins
                .iter()
                .copied()
                .filter(|&origin| window.is_exposed(window.rank, origin))
        };
        if !block && !self.poll(&mut |_| busy().next().is_none()) {
            return Ok(false);
        }
        self.synchronize(window, SyncCall::Wait { origins: &origins }, |runtime| {
            let whom = |_: &Runtime| format!("{} to call MPI_Win_complete", window.list(busy()));
            runtime.wait_until(&mut |_| busy().next().is_none(), &whom);
            window.exposure.replace(None);
        })?;
        Ok(true)
    }
}
