//! Lets one rank run at a time, in an order that depends on the seed alone.
//!
//! Time is virtual. A rank that gives up the turn says when it is due again, and the turn goes to
//! whichever rank is due first and is not asleep on its doorbell. So no rank starves.

use crate::group::Process;
use crate::random::mix;
use crate::shm::shared_structs;
use crate::world::{MAX_RANKS, World};
use crate::{report, sys};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

/// Delays, in virtual microseconds. That of a call is a random power of two up to `1 << 10`.
const CALL_DELAY_BITS: u64 = 11;
/// Before operations are carried out, the other ranks get time for some twenty calls.
const LATE_DELAY: u64 = 4096;
const POLL_DELAY: u64 = 8192;

/// After every so many calls of a rank, it offers the turn less often, down to one call in
/// `RAREST_OFFER`. A long run would otherwise spend its time switching processes.
const CALLS_A_STAGE: u64 = 1024;
const RAREST_OFFER: u64 = 256;

/// A rank that keeps the turn for this long without a sign of life may be waiting for another by
/// means that cannot be seen from here.
const SILENT_SECONDS: u32 = 3;
const NEVER: u64 = u64::MAX;

shared_structs! {
    pub struct Scheduler {
        /// The ranks have stopped taking turns.
        is_stopped: AtomicBool,
        /// Every rank is asleep, so the first to wake takes the turn.
        is_idle: AtomicBool,
        now: AtomicU64,
        random: AtomicU64,
        /// Changes while the holder of the turn is alive.
        heartbeat: AtomicU64,
        slots: [RankSlot; MAX_RANKS],
    }

    struct RankSlot {
        /// 1 when the turn has been handed to the rank.
        has_turn: AtomicU32,
        due: AtomicU64,
        calls: AtomicU64,
    }
}

/// One rank's view.
#[derive(Clone, Copy)]
pub struct Turns {
    pub scheduler: &'static Scheduler,
    pub world: World,
    pub me: Process,
}

impl Scheduler {
    /// Gives the first turn. Called once, before any rank waits.
    pub fn open(&self, world: &World, seed: u64) {
        self.random.store(seed, Relaxed);
        for slot in &self.slots[..world.size()] {
            slot.due.store(self.call_delay(), Relaxed);
        }
        self.hand_on(world);
    }

    fn random(&self) -> u64 {
        let next = mix(self.random.load(Relaxed));
        self.random.store(next, Relaxed);
        next
    }

    fn call_delay(&self) -> u64 {
        let random = self.random();
        (1 << (random % CALL_DELAY_BITS)) + (random >> 60)
    }

    /// Shows that the holder of the turn is alive.
    pub fn beat(&self) {
        self.heartbeat
            .store(self.heartbeat.load(Relaxed) + 1, Relaxed);
    }

    fn next(&self, world: &World) -> Option<Process> {
        let is_awake = |&process: &Process| world.doorbell(process).stuck().is_none();
        let due = |process: Process| (self.slots[process.index()].due.load(Relaxed), process);
        let dues = world.processes().filter(is_awake).map(due);
        let (due, process) = dues.min().filter(|&(due, _)| due != NEVER)?;
        self.now.fetch_max(due, Relaxed);
        self.beat();
        Some(process)
    }

    fn give_turn(&self, process: Process) {
        let has_turn = &self.slots[process.index()].has_turn;
        has_turn.store(1, SeqCst);
        sys::futex_wake(has_turn);
    }

    fn hand_on(&self, world: &World) {
        match self.next(world) {
            Some(process) => self.give_turn(process),
            None => self.is_idle.store(true, SeqCst),
        }
    }
}

impl Turns {
    pub fn is_scheduling(&self) -> bool {
        !self.scheduler.is_stopped.load(Relaxed)
    }

    /// Lets all ranks run freely from here on. The analysis goes on, but no seed replays the run.
    pub fn stop_scheduling(&self, reason: &str) {
        if !self.scheduler.is_stopped.swap(true, SeqCst) {
            let text = format!("the seed no longer fixes the order of ranks: {reason}");
            report::rank_line(&text);
            self.world
                .processes()
                .for_each(|it| self.scheduler.give_turn(it));
        }
    }

    fn slot(&self) -> &RankSlot {
        &self.scheduler.slots[self.me.index()]
    }

    pub fn await_turn(&self) {
        let (scheduler, has_turn) = (self.scheduler, &self.slot().has_turn);
        let (mut heartbeat, mut silent) = (scheduler.heartbeat.load(Relaxed), 0);
        while self.is_scheduling()
            && has_turn.swap(0, SeqCst) == 0
            && !scheduler.is_idle.swap(false, SeqCst)
        {
            let (start, second) = (Instant::now(), Duration::from_secs(1));
            sys::futex_wait(has_turn, 0, Some(second));
            let before = std::mem::replace(&mut heartbeat, scheduler.heartbeat.load(Relaxed));
            let waited = u32::from(start.elapsed() >= second);
            silent = if before == heartbeat {
                silent + waited
            } else {
                0
            };
            if silent == SILENT_SECONDS {
                self.stop_scheduling(&format!(
                    "a rank showed no sign of life for {SILENT_SECONDS} s"
                ));
            }
        }
    }

    fn set_due(&self, delay: u64) {
        let due = self.scheduler.now.load(Relaxed).saturating_add(delay);
        self.slot().due.store(due.min(NEVER - 1), Relaxed);
    }

    fn offer(&self, delay: u64) {
        self.set_due(delay.saturating_add(self.scheduler.call_delay()));
        if let Some(next) = self
            .scheduler
            .next(&self.world)
            .filter(|&next| next != self.me)
        {
            self.scheduler.give_turn(next);
            self.await_turn();
        }
    }

    fn offer_now_and_then(&self, delay: u64) {
        let calls = self.slot().calls.fetch_add(1, Relaxed);
        let odds = (1 + calls / CALLS_A_STAGE).min(RAREST_OFFER);
        self.scheduler.beat();
        if self.scheduler.random().is_multiple_of(odds) {
            self.offer(delay);
        }
    }

    pub fn before_call(&self) {
        self.offer_now_and_then(0);
    }

    pub fn before_completing(&self) {
        self.offer_now_and_then(LATE_DELAY);
    }

    pub fn after_polling(&self) {
        self.offer(POLL_DELAY);
    }

    /// Passes the time first virtually and then really, so that the order does not depend on load.
    pub fn sleep(&self, time: Duration) {
        let start = Instant::now();
        let delay = u64::try_from(time.as_micros()).unwrap_or(NEVER);
        self.offer(delay.max(POLL_DELAY));
        while let Some(left) = time.checked_sub(start.elapsed()) {
            self.scheduler.beat();
            std::thread::sleep(left.min(Duration::from_millis(500)));
        }
    }

    /// For a rank that is stuck on its doorbell. It must `await_turn` once that has rung.
    pub fn give_up_turn(&self) {
        self.set_due(self.scheduler.call_delay());
        self.scheduler.hand_on(&self.world);
    }

    pub fn leave(&self) {
        self.slot().due.store(NEVER, Relaxed);
        self.scheduler.hand_on(&self.world);
    }
}
