//! Reaches another rank's private memory. Every call here has finished its work when it returns.
//!
//! There are two ways. A request left in the target's mailbox is executed by the target, which is
//! fastest while the target polls. Otherwise the origin takes the request back and executes it with
//! `process_vm_readv` and `process_vm_writev`. Where those are refused, a progress thread in the
//! target serves the mailbox, so that operations complete while the target is outside MPI.
//!
//! Requests are made only here, and only from a `PeerView` or `PeerBuffer`, which is what lets the
//! target trust the addresses in them.

use super::paths::Tuners;
use crate::error::{Result, other_failure};
use crate::group::Process;
use crate::mailbox::single_copy::{self, Side};
use crate::mailbox::{self, Executor, INLINE, Mailbox, PayloadKind, RmaRequest, SLOTS, Slot};
use crate::memory::{PeerBuffer, PeerView, View};
use crate::op::{Action, Transfer};
use crate::shm::{bounce, spin};
use crate::sys::{self, Direction, IoVec};
use crate::world::{MAGIC, World};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Polls of an unclaimed request before the origin takes it back: a few system calls' worth.
const POLLS_BEFORE_RETRACTING: u32 = 128;
const SHORTEST_PIECE: usize = 16 << 10;

pub struct PeerMemory {
    pub(super) world: World,
    pub(super) me: Process,
    pub(super) oversubscribed: bool,
    pub(super) tuners: Tuners,
    own: &'static Mailbox,
    /// For each rank, whether the kernel copies to and from it, once that has been tried.
    single_copy: Vec<Cell<Option<bool>>>,
    has_progress_thread: Cell<bool>,
    /// Requests executed for a target that was not polling.
    unpolled: Cell<u32>,
}

/// The lock of a rank's mailbox. Its holder has no request in any slot between calls.
pub struct MailboxGuard {
    peer: Process,
    _guard: spin::Guard<'static>,
}

/// A request that has been executed, or else waits in a slot.
struct Submitted {
    request: RmaRequest,
    waits_in: Option<&'static Slot>,
}

impl PeerMemory {
    pub fn new(world: World, me: Process, single_copy: bool) -> Self {
        invariant!(world.block(me).pid.load(Relaxed) == std::process::id() as i32);
        Self {
            world,
            me,
            oversubscribed: world.header.oversubscribed.load(Relaxed),
            tuners: Tuners::default(),
            own: &world.block(me).mailbox,
            single_copy: vec![Cell::new((!single_copy).then_some(false)); world.size()],
            has_progress_thread: Cell::new(false),
            unpolled: Cell::new(0),
        }
    }

    /// Executes the requests in this rank's mailbox. True if there were any.
    #[inline]
    pub fn serve(&self) -> bool {
        // SAFETY: `new` has checked that the mailbox is this process's.
        self.own.has_requests() && unsafe { self.own.serve() }
    }

    /// Tells origins whether this rank is calling `serve` in a loop.
    #[inline]
    pub fn set_polling(&self, is_polling: bool) {
        self.own.is_polled.0.store(is_polling, Relaxed);
    }

    /// How many threads this process has, leaving out the progress thread.
    pub fn program_threads(&self) -> Option<usize> {
        Some(sys::thread_count()? - usize::from(self.has_progress_thread.get()))
    }

    pub fn start_progress_thread(&self) -> Result<()> {
        if !self.has_progress_thread.get() {
            let (thread, own) = (
                std::thread::Builder::new().name("mpi-progress".into()),
                self.own,
            );
            // SAFETY: as in `serve`.
            sys::without_signals(|| thread.spawn(move || unsafe { serve_forever(own) }))
                .map_err(|error| other_failure(format!("cannot start a thread: {error}")))?;
            self.has_progress_thread.set(true);
        }
        Ok(())
    }

    /// Whether the kernel copies to and from a rank that has started. Reading known bytes also shows
    /// that its process id means the same here.
    pub fn has_single_copy(&self, peer: Process) -> bool {
        let known = &self.single_copy[peer.index()];
        known.get().unwrap_or_else(|| {
            let mut magic = [0u8; 8];
            let header = self.world.block(peer).header_address.load(Relaxed);
            let (own, other) = (
                IoVec::new(&raw mut magic as usize, 8),
                [IoVec::new(header, 8)],
            );
            // SAFETY: the read fills `magic`, and the write puts back the constant that was read.
            let copy = |way| unsafe { sys::copy_across(way, own, self.pid(peer), &other) };
            let works = copy(Direction::FromOther) && magic == MAGIC && copy(Direction::ToOther);
            known.set(Some(works));
            works
        })
    }

    fn pid(&self, peer: Process) -> i32 {
        self.world.block(peer).pid.load(Relaxed)
    }

    #[inline]
    fn mailbox(&self, peer: Process) -> &'static Mailbox {
        &self.world.block(peer).mailbox
    }

    pub(super) fn is_polling(&self, peer: Process) -> bool {
        !self.oversubscribed && self.mailbox(peer).is_polled.0.load(Relaxed)
    }

    /// Takes the lock under which atomic actions on a rank's memory run.
    #[inline]
    pub fn lock(&self, peer: Process) -> MailboxGuard {
        let _guard = self.mailbox(peer).lock.0.lock(|pauses| {
            // The holder may be waiting for this rank's mailbox.
            if !self.serve() {
                sys::back_off(pauses);
            }
        });
        MailboxGuard { peer, _guard }
    }

    pub(super) fn try_lock(&self, peer: Process) -> Option<MailboxGuard> {
        let _guard = self.mailbox(peer).lock.0.try_lock()?;
        Some(MailboxGuard { peer, _guard })
    }

    /// Acts on one short run, and returns the operand with any reply in it.
    pub fn execute_inline(
        &self,
        action: Action,
        target: PeerView,
        operand: [u8; INLINE],
    ) -> [u8; INLINE] {
        invariant!(action.operand_length(target.len()) <= INLINE);
        let request = RmaRequest {
            action,
            length: target.len() as u32,
            target: target.address(),
            operand,
            ..RmaRequest::default()
        };
        let peer = target.owner();
        let _guard = self.lock(peer);
        // SAFETY: the lock is held, and the request's target is a `PeerView`.
        unsafe {
            self.complete(peer, self.submit(peer, 0, request), false)
                .operand
        }
    }

    /// Passes a transfer of any shape through the target's bounce buffers: the origin fills or
    /// empties one while the target works on others. False only if the transfer is optional.
    pub(super) fn execute_buffered(
        &self,
        transfer: &Transfer,
        target: &PeerBuffer,
        guard: &mut MailboxGuard,
    ) -> bool {
        invariant!(guard.peer == target.owner());
        let (peer, mailbox) = (guard.peer, self.mailbox(guard.peer));
        // Short pieces cut the time that one side idles at each end, but each costs a request.
        let preferred = (transfer.range.len() / 16).clamp(SHORTEST_PIECE, mailbox::BOUNCE_BYTES);
        // A piece may begin and end in the middle of a run.
        let longest = target
            .shortest_run()
            .saturating_mul(mailbox::BOUNCE_RUNS - 2);
        let fill = |piece: &Range<usize>, buffer| {
            // SAFETY: the lock is held, and `pipeline` has no request out on this buffer.
            let (bounce, mut runs) = (unsafe { mailbox.bounce_buffer(buffer) }, 0u16);
            target.runs(piece.clone(), |run| {
                bounce.runs[usize::from(runs)] = IoVec::new(run.address(), run.len());
                runs += 1;
            });
            transfer.load_operand(piece, &mut bounce.operand);
            RmaRequest {
                action: transfer.action,
                payload: PayloadKind::Bounce { buffer, runs },
                length: piece.len() as u32,
                ..RmaRequest::default()
            }
        };
        let pieces = transfer.pieces(preferred.min(longest));
        // SAFETY: the lock is held, the runs are those of a `PeerBuffer`, and `pipeline` uses only
        // slots and buffers that are free.
        unsafe {
            bounce::pipeline::<SLOTS, { mailbox::BOUNCE_BUFFERS }, _, _, _>(
                pieces,
                fill,
                |slot, request| self.submit(peer, slot, request),
                |submitted| !self.complete(peer, submitted, transfer.optional).failed,
                |piece, buffer| {
                    transfer.store_reply(piece, View::of(&mailbox.bounce_buffer(buffer).operand))
                },
            )
        }
    }

    /// Has the kernel copy a transfer that is one run at both ends. Returns how many bytes it did.
    pub(super) fn execute_by_kernel(&self, transfer: &Transfer, target: PeerView) -> usize {
        let (origin, pid) = (origin_of(transfer, target), self.pid(target.owner()));
        // SAFETY: the origin's run allows the action, and the target is a `PeerView`.
        unsafe {
            single_copy::execute(transfer.action, Side::Origin, origin, pid, target.address())
        }
    }

    /// Offers the target such a transfer while this rank does `work`. Returns how many bytes the target did.
    pub(super) fn offer_to_target(
        &self,
        transfer: &Transfer,
        target: PeerView,
        guard: &mut MailboxGuard,
        work: impl FnOnce(),
    ) -> usize {
        invariant!(guard.peer == target.owner());
        let (slot, pid) = (&self.mailbox(guard.peer).slots[0].0, self.pid(self.me));
        let request = RmaRequest {
            action: transfer.action,
            payload: PayloadKind::AtOrigin { pid },
            length: target.len() as u32,
            target: target.address(),
            origin: origin_of(transfer, target).address,
            ..RmaRequest::default()
        };
        // SAFETY: as in `execute_by_kernel`. The lock is held, and the request ends in this call.
        unsafe {
            slot.post(request);
            work();
            match slot.retract() {
                true => 0,
                false => self.await_answer(guard.peer, slot).length as usize,
            }
        }
    }

    /// # Safety
    /// The caller holds the mailbox's lock until it has passed the result to `complete`, and has no
    /// other request in this slot. The request's memory is valid for its action.
    #[inline(always)]
    unsafe fn submit(&self, peer: Process, slot: usize, mut request: RmaRequest) -> Submitted {
        let mailbox = self.mailbox(peer);
        // SAFETY: the caller's promise.
        let waits_in = unsafe {
            let is_done = !self.is_polling(peer) && self.execute_here(peer, &mut request);
            (!is_done)
                .then(|| &mailbox.slots[slot].0)
                .inspect(|slot| slot.post(request))
        };
        if waits_in.is_some() && !self.has_single_copy(peer) && !self.is_polling(peer) {
            mailbox.posted.ring();
        }
        Submitted { request, waits_in }
    }

    /// Returns the request as it was answered. Only an `optional` one comes back failed.
    ///
    /// # Safety
    /// `submitted` is from `submit` for the same peer.
    #[inline(always)]
    unsafe fn complete(&self, peer: Process, submitted: Submitted, optional: bool) -> RmaRequest {
        let mut request = submitted.request;
        let Some(slot) = submitted.waits_in else {
            return request;
        };
        let polls = if self.oversubscribed {
            0
        } else {
            POLLS_BEFORE_RETRACTING
        };
        // SAFETY: this rank posted the request, still holds the lock, and posts it again only once retracted.
        unsafe {
            for _ in 0..polls {
                if let Some(answer) = slot.answer() {
                    return answer;
                }
                // Two ranks that ask each other at once would otherwise both give up.
                self.serve();
                std::hint::spin_loop();
            }
            if (optional || self.has_single_copy(peer)) && slot.retract() {
                request.failed = !self.execute_here(peer, &mut request);
                if optional || !request.failed {
                    return request;
                }
                slot.post(request);
            }
            self.mailbox(peer).posted.ring();
            self.await_answer(peer, slot)
        }
    }

    /// False, leaving the request as it was, if the kernel refuses.
    ///
    /// # Safety
    /// As for `submit`, and the request is in no slot.
    unsafe fn execute_here(&self, peer: Process, request: &mut RmaRequest) -> bool {
        if !self.has_single_copy(peer) {
            return false;
        }
        let (mut attempt, executor) = (*request, Executor::Origin(self.pid(peer)));
        // SAFETY: the caller's promise.
        unsafe { self.mailbox(peer).execute(&mut attempt, executor) };
        if attempt.failed {
            // The kernel may refuse just this memory, so it is asked again.
            self.single_copy[peer.index()].set(None);
            return false;
        }
        *request = attempt;
        self.wake_now_and_then(peer);
        true
    }

    /// A target that has gone to sleep in a long wait would answer a stream of requests faster awake.
    pub(super) fn wake_now_and_then(&self, peer: Process) {
        self.unpolled.update(|count| count.wrapping_add(1));
        if !self.oversubscribed && self.unpolled.get().is_multiple_of(16) {
            self.world.doorbell(peer).ring();
        }
    }

    /// # Safety
    /// This rank posted the request in the slot.
    unsafe fn await_answer(&self, peer: Process, slot: &Slot) -> RmaRequest {
        let answered = &self.mailbox(peer).answered;
        // SAFETY: the caller's promise.
        let answer = || unsafe { slot.answer() };
        let mut spins = if self.oversubscribed { 0 } else { 1024 };
        loop {
            if let Some(request) = answer() {
                return request;
            }
            self.serve();
            if spins > 0 {
                spins -= 1;
                std::hint::spin_loop();
                continue;
            }
            let token = answered.arm();
            if answer().is_none() && !answered.sleep(token, Some(Duration::from_millis(1))) {
                // If the kernel began to refuse after the window was made, there is no progress thread.
                self.world.doorbell(peer).ring();
            }
            answered.disarm();
        }
    }
}

/// The origin's one run in a transfer to or from `target`.
fn origin_of(transfer: &Transfer, target: PeerView) -> IoVec {
    let run = transfer
        .origin_run()
        .filter(|run| run.len() == target.len());
    let run = run.expect("the transfer is one run at both ends");
    IoVec::new(run.address(), run.len())
}

/// The progress thread.
///
/// # Safety
/// The mailbox is this process's own.
unsafe fn serve_forever(mailbox: &Mailbox) {
    // Requests come in streams, so the thread spins for a while before it sleeps.
    const SPINS: u32 = 256;
    let mut idle = SPINS;
    loop {
        // SAFETY: the caller's promise.
        if mailbox.has_requests() && unsafe { mailbox.serve() } {
            idle = 0;
        } else if idle < SPINS {
            idle += 1;
            std::hint::spin_loop();
        } else {
            let token = mailbox.posted.arm();
            if !mailbox.has_requests() {
                mailbox.posted.sleep(token, None);
            }
            mailbox.posted.disarm();
        }
    }
}
