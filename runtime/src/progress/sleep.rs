//! Sleeps on the rank's doorbell, which is also where a rank learns of a deadlock.

use super::{Ready, Whom, advance};
use crate::callback::Unlock;
use crate::report;
use crate::shm::doorbell::WaitToken;
use crate::state::{Runtime, State};
use crate::sys::{self, backtrace};
use crate::transport::Transport;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

/// How often a sleeper looks whether the threads that were outside MPI have ended.
const THREAD_POLL: Duration = Duration::from_millis(20);

/// Sleeps until the doorbell rings, unless a last look finds something. True if that was `ready`.
pub fn try_sleep(rt: &mut Runtime, ready: Ready, whom: Whom) -> bool {
    let doorbell = rt.transport.doorbell();
    rt.transport.peer_memory.set_polling(false);
    let token = doorbell.arm();
    let (moved, done) = (advance(rt), ready(rt));
    if !moved && !done {
        sleep(rt, token, whom);
    } else if rt.waiter.threaded {
        doorbell.ring();
    } else {
        doorbell.disarm();
    }
    rt.transport.peer_memory.set_polling(true);
    done
}

fn sleep(rt: &mut Runtime, token: WaitToken, whom: Whom) {
    let (header, doorbell) = (rt.transport.world.header, rt.transport.doorbell());
    let (threaded, (latest, sleepers)) = (rt.waiter.threaded, rt.waiter.sleepers);
    rt.waiter.sleepers = (token, if latest == token { sleepers + 1 } else { 1 });
    let mut timed_out = false;
    loop {
        // Under MPI_THREAD_MULTIPLE a thread outside MPI may yet make the call that is awaited.
        if !threaded || timed_out && every_thread_sleeps(rt, token) {
            doorbell.mark_stuck(token);
        }
        if header.launcher.load(Relaxed) == 0 && doorbell.stuck().is_some() {
            report_deadlock(rt, whom);
        }
        let rang = rt.unlocked(|| doorbell.sleep(token, threaded.then_some(THREAD_POLL)));
        if header.deadlocked.load(SeqCst) {
            report_deadlock(rt, whom);
        }
        if rang {
            return;
        }
        timed_out = true;
    }
}

fn every_thread_sleeps(state: &State, token: WaitToken) -> bool {
    let (latest, sleepers) = state.waiter.sleepers;
    latest == token && state.transport.peer_memory.program_threads() == Some(sleepers)
}

/// Tells the launcher what this rank waits for, and waits to be killed. A singleton has no
/// launcher, and prints the launcher's lines itself.
pub fn report_deadlock(state: &State, whom: Whom) -> ! {
    sys::flush_stdout();
    let Transport { world, me, .. } = state.transport;
    let (call, whom, at) = (state.call, whom(state), backtrace::at_caller());
    let text = format!("waits in {call} for {whom}{at}");
    if world.header.launcher.load(Relaxed) == 0 {
        report::line(&format!("mpiexec: deadlock\nmpiexec: {me} {text}"));
        sys::exit_now(report::FAILED);
    }
    world.block(me).describe_wait(&text);
    sys::await_kill()
}
