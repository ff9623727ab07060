//! Fault models: historical defects of real MPIs, re-enacted on request through `FaultModel`.
//!
//! A model only changes a mechanism. What then goes wrong is found by the runtime's ordinary
//! invariants, errors and deadlock report.

mod reentrant;

use crate::error::{Result, other_failure};
use crate::group::Process;
use crate::hooks::FaultModel;
use crate::random::mix;
use crate::shm::channel::{Draft, Header};
use crate::state::State;
use crate::window::Backend;
use crate::world::{CELLS, Lane};
use crate::{settings, sys};
use std::cell::Cell;
use std::time::Duration;

/// The model that `MPIREPRO_RT_FAULT` names, if it is set.
pub fn from_environment(me: Process) -> Result<Option<&'static dyn FaultModel>> {
    let seed = settings::seed()?.unwrap_or_else(|| sys::clock().as_secs_f64().to_bits());
    let random = Cell::new(mix(mix(seed) ^ u64::from(me.0)));
    let Some(name) = settings::fault() else {
        return Ok(None);
    };
    let models: [(&str, Box<dyn FaultModel>); _] = [
        ("reentrant-completion", Box::<reentrant::Model>::default()),
        ("weak-publish", Box::new(WeakPublish { random })),
        ("no-window-backend", Box::new(NoWindowBackend)),
        ("lost-credit", Box::new(LostCredit { me })),
    ];
    let known = models.each_ref().map(|model| model.0).join(", ");
    let unknown = format!("MPIREPRO_RT_FAULT is {name:?}, and the models are {known}");
    let model = models.into_iter().find(|model| name == model.0);
    Ok(Some(Box::leak(model.ok_or(other_failure(unknown))?.1)))
}

/// A cell's stamp may become visible before its length and header.
struct WeakPublish {
    random: Cell<u64>,
}

/// One packet in this many has its stores seen out of order, for this long.
const REORDER_ODDS: u64 = 400;
const REORDER_TIME: Duration = Duration::from_millis(5);

impl FaultModel for WeakPublish {
    fn publish(&self, state: &mut State, peer: Process, _: Lane, draft: Draft, header: Header) {
        // A processor always sees its own stores in order.
        let reorders = peer != state.transport.me && {
            self.random.update(mix);
            self.random.get().is_multiple_of(REORDER_ODDS)
        };
        if !reorders {
            return draft.send(header);
        }
        // x86 keeps stores in order, so the model makes them in the order that a weaker processor may
        // show them. Nothing goes wrong unless the receiver looks in between.
        draft.publish();
        state.transport.world.doorbell(peer).ring();
        match state.checker.schedules_ranks() {
            true => state.checker.polled(),
            false => std::thread::sleep(REORDER_TIME),
        }
        draft.describe(header);
    }
}

/// The backend for a window without peers is excluded, as a site's configuration may exclude one.
struct NoWindowBackend;

impl FaultModel for NoWindowBackend {
    fn offers(&self, backend: Backend) -> bool {
        backend != Backend::Local
    }
}

/// Credit for messages is returned only with a message in the other direction.
struct LostCredit {
    me: Process,
}

/// The receive buffers that a network card keeps posted for each peer.
const PREPOSTED: usize = 16;

impl FaultModel for LostCredit {
    fn returns_credit(&self, peer: Process, lane: Lane) -> bool {
        lane != Lane::Envelopes || peer == self.me
    }

    fn credits(&self, peer: Process, lane: Lane) -> usize {
        match self.returns_credit(peer, lane) {
            true => CELLS,
            false => PREPOSTED,
        }
    }

    fn publish(&self, state: &mut State, peer: Process, lane: Lane, draft: Draft, header: Header) {
        if !self.returns_credit(peer, lane) {
            state.transport.channels.return_credit(peer, lane);
        }
        draft.send(header);
    }
}
