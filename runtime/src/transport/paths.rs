//! Chooses how a transfer travels. The copying of long runs is shared with a target that polls.
//!
//! Private memory can be reached in two ways. Through the bounce buffers, each rank copies every byte
//! once: at the speed of `memcpy` if their cores share a cache, and several times slower if not. In a
//! split copy, each rank has the kernel copy a part, which is slower but moves no line between caches.
//! A process cannot tell whether the cache is shared, least of all in a virtual machine, so it times both.

use super::peer_memory::{MailboxGuard, PeerMemory};
use super::tuner::{Path, PathTuner};
use crate::group::Process;
use crate::mailbox::INLINE;
use crate::memory::{BufferMut, PeerBuffer, PeerView, View};
use crate::op::Transfer;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

/// From this length, a run is worth a system call of its own.
const LONG_RUN: usize = 16 << 10;
/// From these lengths, a run of private or of mapped memory is worth sharing with the target.
const SHARED_RUN: usize = 64 << 10;
pub const SHARED_MAPPED_RUN: usize = 512 << 10;
/// A longer run goes in pieces, each by the path that is then the faster.
const LONGEST_PIECE: usize = 4 << 20;

/// A class of transfers that cost about the same per byte, and so share their timings.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TransferClass {
    peer: Process,
    mapped: bool,
    writes: bool,
    atomic: bool,
    magnitude: u32,
}

pub(super) type Tuners = RefCell<BTreeMap<TransferClass, PathTuner>>;

/// A part of a transfer that is one run at both ends.
struct Run<'a> {
    transfer: Transfer<'a>,
    target: PeerView,
}

impl<'a> Run<'a> {
    fn part(&self, range: Range<usize>) -> Self {
        let first = self.transfer.range.start;
        Self {
            transfer: self.transfer.part(first + range.start..first + range.end),
            target: self.target.part(range),
        }
    }

    fn after(&self, bytes: usize) -> Self {
        self.part(bytes..self.target.len())
    }

    /// Cuts off the first of so many equal parts, between elements and between cache lines.
    fn cut(&self, parts: usize) -> (Self, Self) {
        let unit = 64 * self.transfer.action.element_size();
        let first = self.target.len() / parts / unit * unit;
        (self.part(0..first), self.after(first))
    }

    /// Whether a transfer consists of runs of at least `shortest` bytes.
    fn are_long(transfer: &Transfer, target: &PeerBuffer, shortest: usize) -> bool {
        transfer.range.len() >= shortest
            && transfer.origin_run().is_some()
            && target.shortest_run() >= shortest
    }

    fn each(transfer: &Transfer<'a>, target: &PeerBuffer, mut visit: impl FnMut(&Self)) {
        for piece in transfer.pieces(LONGEST_PIECE) {
            let mut start = piece.start;
            target.runs(piece, |target| {
                let transfer = transfer.part(start..start + target.len());
                start += target.len();
                visit(&Self { transfer, target });
            });
        }
    }
}

impl PeerMemory {
    /// Executes a transfer on a rank's private memory. False only if the transfer is optional.
    pub fn execute(&self, transfer: &Transfer, target: &PeerBuffer) -> bool {
        let range = &transfer.range;
        if Run::are_long(transfer, target, LONG_RUN) && self.has_single_copy(target.owner()) {
            let mut done = true;
            Run::each(transfer, target, |run| {
                done = done && self.execute_run(run, target)
            });
            return done;
        }
        let is_short = transfer.action.operand_length(range.len()) <= INLINE && !transfer.optional;
        let Some(run) = target.as_run().filter(|_| is_short) else {
            return self.lock_and_buffer(transfer, target, None);
        };
        let mut operand = [0; INLINE];
        transfer.load_operand(range, &mut operand);
        let reply = self.execute_inline(transfer.action, run.part(range.clone()), operand);
        transfer.store_reply(range, View::of(&reply));
        true
    }

    /// Goes through the bounce buffers, taking the mailbox's lock unless it is `held`.
    fn lock_and_buffer(
        &self,
        transfer: &Transfer,
        target: &PeerBuffer,
        held: Option<&mut MailboxGuard>,
    ) -> bool {
        let mut taken = match held {
            Some(_) => None,
            None if transfer.optional => self.try_lock(target.owner()),
            None => Some(self.lock(target.owner())),
        };
        let guard = held.or(taken.as_mut());
        guard.is_some_and(|guard| self.execute_buffered(transfer, target, guard))
    }

    fn execute_run(&self, run: &Run, whole: &PeerBuffer) -> bool {
        let peer = whole.owner();
        let is_shared = run.target.len() >= SHARED_RUN && !self.oversubscribed;
        let mut guard = match run.transfer.action.is_atomic() {
            true => Some(self.lock(peer)),
            false => is_shared.then(|| self.try_lock(peer)).flatten(),
        };
        match guard.as_mut() {
            Some(guard) if is_shared && self.is_polling(peer) => {
                self.on_faster_path(run, false, |path| match path {
                    Path::First => self.split_copy(run, whole, guard),
                    Path::Second => self.execute_buffered(&run.transfer, whole, guard),
                })
            }
            Some(guard) if is_shared => {
                self.world.doorbell(peer).ring();
                self.split_copy(run, whole, guard)
            }
            guard => self.copy_by_kernel(run, whole, guard),
        }
    }

    /// Has the origin and the target each copy a part of a run through the kernel.
    fn split_copy(&self, run: &Run, whole: &PeerBuffer, guard: &mut MailboxGuard) -> bool {
        // For an update the origin must read and write back, where the target only reads.
        let (mine, theirs) = run.cut(2 + usize::from(run.transfer.action.is_atomic()));
        let mut done = 0;
        let work = || done = self.execute_by_kernel(&mine.transfer, mine.target);
        let by_target = self.offer_to_target(&theirs.transfer, theirs.target, guard, work);
        self.copy_by_kernel(&mine.after(done), whole, Some(guard))
            && self.copy_by_kernel(&theirs.after(by_target), whole, Some(guard))
    }

    /// Has the kernel copy a run. Whatever it refuses goes through the bounce buffers.
    fn copy_by_kernel(
        &self,
        run: &Run,
        whole: &PeerBuffer,
        held: Option<&mut MailboxGuard>,
    ) -> bool {
        let done = self.execute_by_kernel(&run.transfer, run.target);
        let refused = run.after(done).transfer;
        refused.range.is_empty() || self.lock_and_buffer(&refused, whole, held)
    }

    /// Executes a put or get on memory that is `mapped` here, if its runs are long. `target` is the
    /// same memory in its owner's process. False if nothing was done.
    pub fn copy_mapped(
        &self,
        transfer: &Transfer,
        mapped: &BufferMut,
        target: &PeerBuffer,
    ) -> bool {
        let is_alone =
            target.owner() == self.me || self.oversubscribed || transfer.action.is_atomic();
        let is_shared = !is_alone && Run::are_long(transfer, target, SHARED_MAPPED_RUN);
        if is_shared {
            Run::each(transfer, target, |run| self.copy_mapped_run(run, mapped));
        }
        is_shared
    }

    fn copy_mapped_run(&self, run: &Run, mapped: &BufferMut) {
        let (peer, alone) = (run.target.owner(), |run: &Run| {
            run.transfer.apply_to(mapped)
        });
        let can_help = self.is_polling(peer) && self.has_single_copy(peer);
        let Some(mut guard) = can_help.then(|| self.try_lock(peer)).flatten() else {
            self.wake_now_and_then(peer);
            return alone(run);
        };
        self.on_faster_path(run, true, |path| match path {
            Path::First => {
                // The target must go through the kernel, which takes four times as long.
                let (theirs, mine) = run.cut(6);
                let work = || alone(&mine);
                let done = self.offer_to_target(&theirs.transfer, theirs.target, &mut guard, work);
                alone(&theirs.after(done));
            }
            Path::Second => alone(run),
        });
    }

    /// Runs `work` with the path that the timings favour, and records how long it took.
    fn on_faster_path<T>(&self, run: &Run, mapped: bool, work: impl FnOnce(Path) -> T) -> T {
        let class = TransferClass {
            peer: run.target.owner(),
            mapped,
            writes: run.transfer.action.writes(),
            atomic: run.transfer.action.is_atomic(),
            magnitude: run.target.len().max(1).ilog2(),
        };
        let mut tuners = self.tuners.borrow_mut();
        let tuner = tuners.entry(class).or_default();
        let (path, start) = (tuner.next(), Instant::now());
        let result = work(path);
        tuner.record(path, run.target.len(), start.elapsed());
        result
    }
}
