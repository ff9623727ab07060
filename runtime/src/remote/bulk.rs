//! Transfers with long contiguous runs, whose copying is shared with a target that polls inside MPI.
//!
//! Private memory can be reached in two ways. Through the bounce buffers, each rank copies every byte
//! once: at the speed of `memcpy` if their cores share a cache, and several times slower if not. In a
//! split copy, each rank has the kernel copy a part, which is slower but moves no line between caches.
//! A process cannot tell whether the cache is shared, least of all in a virtual machine, so it times both.

use super::contest::Way;
use super::desk::{Errand, Order};
use super::{Action, Remote, Transfer, kernel};
use crate::datatype::{bytes_at, copy};
use crate::shm::spin::Guard;
use crate::world::Process;
use std::ops::Range;
use std::time::Instant;

/// From this length, a run is worth a system call of its own.
const LONG_RUN: usize = 16 << 10;
/// From these lengths, a run of private or of mapped memory is worth sharing with the target.
const SHARED_RUN: usize = 64 << 10;
pub const SHARED_MAPPED_RUN: usize = 512 << 10;
/// A longer run goes in pieces, each by the way that is then the faster.
const LONGEST_PIECE: usize = 4 << 20;

/// A class of transfers that cost about the same per byte, and so share their timings.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind {
    peer: Process,
    mapped: bool,
    writes: bool,
    atomic: bool,
    magnitude: u32,
}

/// A part of a transfer that is one run at both ends.
struct Run<'a> {
    peer: Process,
    transfer: Transfer<'a>,
    /// Where it starts in the target's process, and in this one.
    target: usize,
    local: usize,
}

impl<'a> Run<'a> {
    fn length(&self) -> usize {
        self.transfer.range.len()
    }

    fn part(&self, Range { start, end }: Range<usize>) -> Self {
        let first = self.transfer.range.start;
        Self {
            peer: self.peer,
            transfer: self.transfer.part(first + start..first + end),
            target: self.target + start,
            local: self.local + start,
        }
    }

    fn after(&self, bytes: usize) -> Self {
        self.part(bytes..self.length())
    }

    /// Cuts off the first of so many equal parts, between elements and between cache lines.
    fn cut(&self, parts: usize) -> (Self, Self) {
        let unit = 64 * self.transfer.action.element_size();
        let first = self.length() / parts / unit * unit;
        (self.part(0..first), self.after(first))
    }

    /// Visits the runs of a transfer, if they are long and the origin has just one buffer, which is
    /// contiguous. An address in the target is `shift` past that in the transfer.
    fn each(
        peer: Process,
        transfer: &Transfer<'a>,
        (shortest, shift): (usize, usize),
        mut visit: impl FnMut(&Self),
    ) -> bool {
        let local = match (transfer.action, transfer.source, transfer.result) {
            (Action::Read, _, Some(local)) | (_, Some(local), None) => local.contiguous(),
            _ => None,
        };
        let is_long = || transfer.range.len().min(transfer.memory.shortest_run()) >= shortest;
        let Some(local) = local.filter(|_| is_long()) else {
            return false;
        };
        for piece in transfer.pieces(LONGEST_PIECE) {
            let mut start = piece.start;
            transfer.memory.runs(piece, &mut |address, length| {
                visit(&Self {
                    peer,
                    transfer: transfer.part(start..start + length),
                    target: address.wrapping_add(shift),
                    local: local + start,
                });
                start += length;
            });
        }
        true
    }
}

impl Remote {
    /// As `execute`. `None` unless the transfer has long runs that the kernel may copy.
    pub(super) fn execute_in_bulk(&self, peer: Process, transfer: &Transfer) -> Option<bool> {
        let mut done = true;
        let execute = |run: &Run| done = done && self.execute_run(run);
        let is_bulk = transfer.range.len() >= LONG_RUN
            && self.has_single_copy(peer)
            && Run::each(peer, transfer, (LONG_RUN, 0), execute);
        is_bulk.then_some(done)
    }

    fn execute_run(&self, run: &Run) -> bool {
        let is_shared = run.length() >= SHARED_RUN && !self.oversubscribed;
        let guard = match run.transfer.action.is_atomic() {
            true => Some(self.lock(run.peer)),
            false => is_shared.then(|| self.try_lock(run.peer)).flatten(),
        };
        match &guard {
            Some(guard) if is_shared && self.is_attended(run.peer) => {
                self.on_faster_path(run, false, |way| match way {
                    Way::First => self.split_copy(run, guard),
                    Way::Second => self.relay(run.peer, &run.transfer, Some(guard)),
                })
            }
            Some(guard) if is_shared => {
                self.world.doorbell(run.peer).ring();
                self.split_copy(run, guard)
            }
            _ => self.copy_by_kernel(run, guard.as_ref()),
        }
    }

    /// Has the origin and the target each copy a part of a run through the kernel.
    fn split_copy(&self, run: &Run, guard: &Guard) -> bool {
        // For an update the origin must read and write back, where the target only reads.
        let (mine, theirs) = run.cut(2 + usize::from(run.transfer.action.is_atomic()));
        let mut done = 0;
        let helped = self.offer_to_target(&theirs, guard, || done = self.try_kernel_copy(&mine));
        self.copy_by_kernel(&mine.after(done), Some(guard))
            && self.copy_by_kernel(&theirs.after(helped), Some(guard))
    }

    /// Has the kernel copy a run. Whatever it refuses goes through the bounce buffers.
    fn copy_by_kernel(&self, run: &Run, guard: Option<&Guard>) -> bool {
        let refused = run.after(self.try_kernel_copy(run)).transfer;
        refused.range.is_empty() || self.relay(run.peer, &refused, guard)
    }

    /// Returns how many bytes of the run the kernel copied.
    fn try_kernel_copy(&self, run: &Run) -> usize {
        // SAFETY: the run lies in the origin's buffer.
        let local = unsafe { bytes_at(run.local, run.length()) };
        kernel::as_origin(run.transfer.action, self.pid(run.peer), run.target, local)
    }

    /// Carries out a put or get on memory that this process maps, if its runs are long. The target
    /// maps it `shift` bytes higher.
    pub fn copy_mapped(&self, peer: Process, transfer: &Transfer, shift: usize) -> bool {
        let is_alone = peer == self.me || self.oversubscribed || transfer.action.is_atomic();
        let copy_run = |run: &Run| self.copy_mapped_run(run, shift);
        !is_alone && Run::each(peer, transfer, (SHARED_MAPPED_RUN, shift), copy_run)
    }

    fn copy_mapped_run(&self, run: &Run, shift: usize) {
        let alone = |run: &Run| {
            let mapped = run.target.wrapping_sub(shift);
            let (from, to) = match run.transfer.action {
                Action::Read => (mapped, run.local),
                _ => (run.local, mapped),
            };
            // SAFETY: the run lies in the origin's buffer, and in a window that is mapped here.
            unsafe { copy(from as *const u8, to as *mut u8, run.length()) };
        };
        let can_help = self.is_attended(run.peer) && self.has_single_copy(run.peer);
        let Some(guard) = can_help.then(|| self.try_lock(run.peer)).flatten() else {
            self.nudge(run.peer);
            return alone(run);
        };
        self.on_faster_path(run, true, |way| match way {
            Way::First => {
                // The target must go through the kernel, which takes four times as long.
                let (theirs, mine) = run.cut(6);
                let helped = self.offer_to_target(&theirs, &guard, || alone(&mine));
                alone(&theirs.after(helped));
            }
            Way::Second => alone(run),
        });
    }

    /// Offers the target a run while this rank works. Returns how many bytes of it the target did.
    fn offer_to_target(&self, run: &Run, _: &Guard, work: impl FnOnce()) -> usize {
        let slot = self.world.block(run.peer).desk.slot(0);
        let pid = self.pid(self.me);
        let order = Order {
            action: run.transfer.action,
            errand: Errand::Share { pid },
            length: run.length() as u32,
            target: run.target,
            partner: run.local,
            ..Order::default()
        };
        // SAFETY: the lock is held, and the order is settled below.
        unsafe { slot.post(order) };
        work();
        if slot.retract() {
            return 0;
        }
        self.await_answer(run.peer, slot).length as usize
    }

    /// Runs `work` with the path that the timings favour, and records how long it took.
    fn on_faster_path<T>(&self, run: &Run, mapped: bool, work: impl FnOnce(Way) -> T) -> T {
        let kind = Kind {
            peer: run.peer,
            mapped,
            writes: run.transfer.action.writes(),
            atomic: run.transfer.action.is_atomic(),
            magnitude: run.length().max(1).ilog2(),
        };
        let mut contests = self.contests.borrow_mut();
        let contest = contests.entry(kind).or_default();
        let (way, start) = (contest.next(), Instant::now());
        let result = work(way);
        contest.record(way, run.length(), start.elapsed());
        result
    }
}
