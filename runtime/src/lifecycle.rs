//! `MPI_Init` and `MPI_Finalize`. This is the one place that installs the hooks.

use crate::abi::CallName;
use crate::comm::Comm;
use crate::error::Result;
use crate::group::list_ranks;
use crate::hooks::{CheckerSlot, FaultSlot};
use crate::objects::Objects;
use crate::progress::{self, Waiter};
use crate::state::{self, Runtime, State};
use crate::transport::{Channels, PeerMemory, Transport};
use crate::world::{Phase, World};
use crate::{check, fault, keyval, settings, sys};

pub fn initialize(call: CallName, threaded: bool) -> Result<()> {
    if state::started() {
        bail!(OUTSIDE_INIT, "MPI has been initialized already");
    }
    let (world, me) = World::join()?;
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
        objects: Objects::predefined(&world, me),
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

/// Waiting for the other ranks lets this one finish sends whose requests it freed.
pub fn finalize(rt: &mut Runtime) -> Result<()> {
    for handle in [Comm::SELF, Comm::WORLD] {
        keyval::delete_all(rt, rt.objects.comm(handle)?.holder())?;
    }
    rt.checker.finalizing()?;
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
    world.block(me).set_phase(Phase::Finalized);
    rt.finish();
    rt.checker.finalized();
    Ok(())
}
