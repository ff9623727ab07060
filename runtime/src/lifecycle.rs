//! Starts and ends MPI, for the world model and for each session (MPI 4.1 sections 11.2 and 11.3).
//! This is the one place that installs the hooks.

use crate::abi::CallName;
use crate::comm::Comm;
use crate::error::Result;
use crate::group::{Process, list_ranks};
use crate::hooks::{CheckerSlot, FaultSlot};
use crate::objects::Objects;
use crate::p2p::{buffered, partitioned};
use crate::progress::{self, Waiter};
use crate::request::{Request, Work};
use crate::session::SessionHandle;
use crate::state::{self, Runtime, State};
use crate::transport::{Channels, PeerMemory, Transport};
use crate::world::{Phase, RankBlock, World};
use crate::{check, fault, keyval, settings, sys};
use std::sync::{Mutex, MutexGuard};

/// This rank's block once it has joined its job, and how many sessions are open, the world model's included.
fn users() -> MutexGuard<'static, (Option<&'static RankBlock>, usize)> {
    static USERS: Mutex<(Option<&RankBlock>, usize)> = Mutex::new((None, 0));
    USERS.lock().expect("a panic aborts")
}

/// Keeps MPI running until the matching `close`. Only the first call chooses whether it is `threaded`.
pub fn open(call: CallName, threaded: bool) -> Result<()> {
    let (block, open) = &mut *users();
    if block.is_none() {
        let (world, me) = World::join()?;
        install(call, world, me, threaded)?;
        *block = Some(world.block(me));
    }
    if *open == 0 {
        block.inspect(|block| block.set_phase(Phase::Running));
        state::resume();
    }
    *open += 1;
    Ok(())
}

fn close(rt: &mut Runtime) {
    let (block, open) = &mut *users();
    *open -= 1;
    block.inspect(|block| {
        block.set_phase(if *open == 0 {
            Phase::Finalized
        } else {
            Phase::Running
        })
    });
    if *open == 0 {
        rt.finish();
        rt.checker.finalized();
    }
}

fn install(call: CallName, world: World, me: Process, threaded: bool) -> Result<()> {
    sys::buffer_stdout_by_line();
    let faults = FaultSlot(fault::from_environment(me)?);
    let checking = settings::check()?;
    let transport = Transport {
        world,
        me,
        channels: Channels::new(world, me, |peer, lane| faults.credits(peer, lane)),
        peer_memory: PeerMemory::new(world, me, settings::single_copy()?),
    };
    state::install(State {
        call,
        fast_paths: settings::fast_paths()? && !checking && faults.0.is_none(),
        objects: Objects::predefined(),
        requests: Default::default(),
        transport,
        messages: Default::default(),
        collectives: Default::default(),
        waiter: Waiter::new(&world, threaded),
        checker: CheckerSlot(checking.then(|| check::start(world, me)).transpose()?),
        faults,
    });
    Ok(())
}

/// Whether this call ends MPI. If so, fails unless the program has finished what it began.
fn check_last(state: &State) -> Result<bool> {
    let is_last = users().1 == 1;
    if is_last {
        partitioned::require_ready(state.requests.values())?;
        state.checker.finalizing(state)?;
    }
    Ok(is_last)
}

/// No other rank takes part, so the last session waits until this rank's sends need it no more.
pub fn finalize_session(rt: &mut Runtime, session: SessionHandle) -> Result<()> {
    rt.objects.sessions.get(session)?;
    buffered::detach(rt, session.0);
    if check_last(rt)? {
        let is_sending = |it: &Request| it.freed && matches!(it.work, Some(Work::Send(..)));
        let mut is_idle = |state: &State| {
            !state.requests.values().any(is_sending) && !state.messages.has_queued()
        };
        progress::wait_until(rt, &mut is_idle, &|_| {
            "its last messages to be received".into()
        });
    }
    rt.objects.sessions.remove(session)?;
    close(rt);
    Ok(())
}

/// Waiting for the other ranks lets this one finish sends whose requests it freed.
pub fn finalize(rt: &mut Runtime) -> Result<()> {
    for handle in [Comm::SELF, Comm::WORLD] {
        keyval::delete_all(rt, rt.objects.comm(handle)?.holder())?;
    }
    check_last(rt)?;
    let Transport { world, me, .. } = rt.transport;
    world.block(me).set_phase(Phase::Finalizing);
    let arrival = world.header.finalize.arrive(world.size());
    if arrival.last {
        world.ring_all(world.processes());
    }
    progress::wait_until(rt, &mut |_| world.header.finalize.passed(arrival), &|_| {
        let is_running = |&other: &_| world.block(other).phase() == Phase::Running;
        let absent = list_ranks(world.processes().filter(is_running));
        format!("{absent} to call MPI_Finalize")
    });
    rt.objects.comms.undefine(Comm::WORLD);
    rt.objects.comms.undefine(Comm::SELF);
    close(rt);
    Ok(())
}
