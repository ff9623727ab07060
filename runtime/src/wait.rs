//! The one loop in which a call blocks. It spins, then yields, then sleeps on the rank's doorbell.

use crate::crowd::Yields;
use crate::shm::doorbell::WaitToken;
use crate::state::Runtime;
use crate::sys::{self, backtrace};
use crate::world::World;
use crate::{check, fault, report};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

/// Polls before the first yield, when each rank has a core: some ten microseconds.
const SPINS: u32 = 400;
/// Yields before sleeping. A yield hands the core over for a fraction of the cost of a futex.
const YIELDS: u32 = 400;
const CROWDED_YIELDS: u32 = 16;
/// How often a sleeper looks whether the threads that were outside MPI have ended.
const THREAD_POLL: Duration = Duration::from_millis(20);

pub struct Waiting {
    /// Whether ranks outnumber cores.
    pub oversubscribed: bool,
    pub yields: Yields,
    /// The latest token, and how many threads have joined it.
    token: WaitToken,
    nappers: usize,
    /// Calls of `keep_moving` so far.
    polls: u32,
}

impl Waiting {
    pub fn new(world: &World) -> Self {
        let oversubscribed = world.header.oversubscribed.load(Relaxed);
        Self {
            oversubscribed,
            yields: Yields::default(),
            token: WaitToken::default(),
            nappers: 0,
            polls: 0,
        }
    }
}

/// Says whom a call waits for. It is asked only in a deadlock.
pub type Whom<'a> = &'a dyn Fn(&Runtime) -> String;

impl Runtime {
    /// Does what can be done without waiting. True if anything was.
    pub fn progress(&mut self) -> bool {
        let mut moved = self.remote.serve();
        moved |= self.move_packets();
        if !self.schedules.is_empty() {
            moved |= self.advance_schedules();
        }
        if self.intercepted {
            moved |= fault::progress(self);
        }
        if moved && self.threaded {
            self.wake_other_threads();
        }
        moved
    }

    /// Blocks until `ready`. Whoever makes it true from another process must ring this rank's doorbell.
    pub fn wait_until(&mut self, ready: &mut dyn FnMut(&mut Runtime) -> bool, whom: Whom) {
        if ready(self) {
            return;
        }
        let spins = if self.waiting.oversubscribed || self.threaded {
            0
        } else {
            SPINS
        };
        let yields = if self.waiting.oversubscribed {
            CROWDED_YIELDS
        } else {
            YIELDS
        };
        let mut idle = 0;
        self.remote.attend(true);
        loop {
            let moved = self.progress();
            if ready(self) {
                break;
            }
            if moved || self.checking && check::blocked(self, whom) {
                idle = 0;
                if self.threaded {
                    self.outside(|| ());
                }
            } else if idle < spins {
                idle += 1;
                std::hint::spin_loop();
            } else if idle < spins + yields && self.try_yield() {
                idle += 1;
            } else if self.try_sleep(ready, whom) {
                break;
            } else {
                idle = 0;
            }
        }
        self.remote.attend(false);
    }

    /// Lets another rank have the core for a moment, where no doorbell will ring.
    pub fn step_aside(&mut self) {
        if !self.try_yield() {
            self.outside(sys::sleep_briefly);
        }
    }

    /// Sleeps until the doorbell rings, unless a last look finds something. True if that was `ready`.
    fn try_sleep(&mut self, ready: &mut dyn FnMut(&mut Runtime) -> bool, whom: Whom) -> bool {
        let doorbell = self.world.doorbell(self.me);
        self.remote.attend(false);
        let token = doorbell.arm();
        let moved = self.progress();
        let done = ready(self);
        if !moved && !done {
            self.sleep(token, whom);
        } else if self.threaded {
            doorbell.ring();
        } else {
            doorbell.disarm();
        }
        self.remote.attend(true);
        done
    }

    fn sleep(&mut self, token: WaitToken, whom: Whom) {
        let (world, doorbell) = (self.world, self.world.doorbell(self.me));
        if self.waiting.token != token {
            (self.waiting.token, self.waiting.nappers) = (token, 0);
        }
        self.waiting.nappers += 1;
        let mut overslept = false;
        loop {
            // Under MPI_THREAD_MULTIPLE a thread outside MPI may yet make the call that is awaited.
            if !self.threaded || overslept && self.every_thread_naps(token) {
                doorbell.mark_stuck(token);
            }
            if world.header.launcher.load(Relaxed) == 0 && doorbell.stuck().is_some() {
                self.report_deadlock(whom);
            }
            let limit = self.threaded.then_some(THREAD_POLL);
            let rang = self.outside(|| doorbell.sleep(token, limit));
            if world.header.deadlocked.load(SeqCst) {
                self.report_deadlock(whom);
            }
            if rang {
                return;
            }
            overslept = true;
        }
    }

    fn every_thread_naps(&self, token: WaitToken) -> bool {
        let accounted = self.waiting.nappers + usize::from(self.remote.has_agent());
        self.waiting.token == token && sys::thread_count() == Some(accounted)
    }

    /// Tells the launcher what this rank waits for, and waits to be killed. A singleton has no
    /// launcher, and prints the launcher's lines itself.
    pub fn report_deadlock(&self, whom: Whom) -> ! {
        sys::flush_stdout();
        let text = format!(
            "waits in {} for {}{}",
            self.call,
            whom(self),
            backtrace::at_caller()
        );
        if self.world.header.launcher.load(Relaxed) == 0 {
            report::line(&format!("mpiexec: deadlock\nmpiexec: {} {text}", self.me));
            sys::exit_now(report::FAILED);
        }
        self.world.block(self.me).describe_wait(&text);
        loop {
            std::thread::park();
        }
    }

    /// This thread may have finished what another sleeps for.
    pub fn wake_other_threads(&self) {
        self.world.doorbell(self.me).ring_after_fence();
    }

    /// For tests and probes: whether `ready` holds after one round of progress. If not, the program
    /// will likely ask again, so other ranks are given the core.
    pub fn poll(&mut self, ready: &mut dyn FnMut(&mut Runtime) -> bool) -> bool {
        if ready(self) {
            return true;
        }
        self.progress();
        ready(self) || {
            self.found_nothing();
            false
        }
    }

    fn found_nothing(&mut self) {
        if self.checking {
            check::polled();
        }
        self.waiting.polls = self.waiting.polls.wrapping_add(1);
        let competes = self.waiting.oversubscribed || self.threaded;
        if self
            .waiting
            .polls
            .is_multiple_of(if competes { 16 } else { 1024 })
        {
            self.step_aside();
        } else if competes {
            self.try_yield();
        }
    }

    /// For one-sided calls that never block, but in which a program may poll a window. Now and
    /// then it moves messages, and lets the rank that is polled for have the core.
    #[inline]
    pub fn keep_moving(&mut self) {
        self.waiting.polls = self.waiting.polls.wrapping_add(1);
        if self.waiting.polls.is_multiple_of(32) {
            self.take_a_breath();
        }
    }

    #[inline(never)]
    fn take_a_breath(&mut self) {
        self.progress();
        if self.waiting.oversubscribed && self.waiting.polls.is_multiple_of(64) {
            self.step_aside();
        }
    }
}
