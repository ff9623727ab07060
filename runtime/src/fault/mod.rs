//! Fault models: historical defects of real MPIs, re-enacted on request. This is their seam.
//!
//! A model only changes a mechanism. What then goes wrong is found by the runtime's ordinary
//! invariants, errors and deadlock report.

mod reentrant;

use crate::abi::class;
use crate::check;
use crate::comm::Comm;
use crate::error::{Result, failure};
use crate::p2p::Lane;
use crate::request::RequestHandle;
use crate::rma::{Backend, Operation, SyncCall, Window};
use crate::shm::channel::{Draft, Header};
use crate::state::Runtime;
use crate::world::{CELLS, Process};
use std::rc::Rc;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    /// A reply's completion handler re-enters send progress, and so runs twice.
    ReentrantCompletion,
    /// A cell's stamp may become visible before its length and header.
    WeakPublish,
    /// The backend for a rank's own memory is excluded.
    NoWindowBackend,
    /// Credit for messages is returned only with a message in the other direction.
    LostCredit,
}

const NAMES: [(&str, Fault); 4] = [
    ("reentrant-completion", Fault::ReentrantCompletion),
    ("weak-publish", Fault::WeakPublish),
    ("no-window-backend", Fault::NoWindowBackend),
    ("lost-credit", Fault::LostCredit),
];

/// With `weak-publish`, one packet in this many has its stores seen out of order, for this long.
const REORDER_ODDS: u64 = 400;
const REORDER_TIME: Duration = Duration::from_millis(5);
/// With `lost-credit`, the receive buffers that a network card keeps posted for each peer.
const PREPOSTED: usize = 16;

pub struct Faults {
    fault: Option<Fault>,
    me: Process,
    random: u64,
    replies: reentrant::Replies,
}

impl Faults {
    pub fn from_environment(me: Process) -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let fault = variable("MPIREPRO_RT_FAULT").map(|name| {
            NAMES
                .iter()
                .find(|entry| name == entry.0)
                .map(|entry| entry.1)
                .ok_or_else(|| {
                    let known = NAMES.map(|entry| entry.0).join(", ");
                    failure(
                        class::OTHER,
                        format!("MPIREPRO_RT_FAULT is {name:?}, and the models are {known}"),
                    )
                })
        });
        let seed = match variable("MPIREPRO_RT_SEED") {
            Some(text) => text
                .to_str()
                .and_then(|text| text.parse().ok())
                .ok_or_else(|| {
                    failure(
                        class::OTHER,
                        format!("MPIREPRO_RT_SEED takes a whole number, not {text:?}"),
                    )
                })?,
            None => crate::sys::clock().as_secs_f64().to_bits(),
        };
        let random = mix(mix(seed) ^ u64::from(me.0));
        Ok(Self {
            fault: fault.transpose()?,
            me,
            random,
            replies: Default::default(),
        })
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.fault.is_some()
    }

    pub fn intercepts_rma(&self) -> bool {
        self.fault == Some(Fault::ReentrantCompletion)
    }

    pub fn offers(&self, backend: Backend) -> bool {
        self.fault != Some(Fault::NoWindowBackend) || backend != Backend::Loopback
    }

    #[inline]
    pub fn withholds_credit(&self, peer: Process, lane: Lane) -> bool {
        self.fault == Some(Fault::LostCredit) && lane == Lane::Envelopes && peer != self.me
    }

    /// How many packets may be on their way to a peer.
    pub fn credits(&self, peer: Process, lane: Lane) -> usize {
        if self.withholds_credit(peer, lane) {
            PREPOSTED
        } else {
            CELLS
        }
    }

    /// A processor always sees its own stores in order.
    fn reorders(&mut self, peer: Process) -> bool {
        self.fault == Some(Fault::WeakPublish) && peer != self.me && {
            self.random = mix(self.random);
            self.random.is_multiple_of(REORDER_ODDS)
        }
    }
}

/// One step of SplitMix64.
pub fn mix(state: u64) -> u64 {
    let state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

/// Stands in for `Draft::send`.
pub fn send(runtime: &mut Runtime, peer: Process, lane: Lane, draft: Draft, header: Header) {
    if runtime.faults.withholds_credit(peer, lane) {
        runtime.messaging.transport.return_credit(peer, lane);
    }
    if !runtime.faults.reorders(peer) {
        return draft.send(header);
    }
    // x86 keeps stores in order, so the model makes them in the order that a weaker processor may
    // show them. Nothing goes wrong unless the receiver looks in between.
    draft.publish();
    runtime.world.doorbell(peer).ring();
    if runtime.checking {
        check::polled();
    } else {
        std::thread::sleep(REORDER_TIME);
    }
    draft.describe(header);
}

pub fn window_created(runtime: &mut Runtime, window: &Rc<Window>, comm: &Rc<Comm>) {
    if runtime.faults.intercepts_rma() {
        reentrant::open(runtime, window, comm);
    }
}

/// Stands in for `Operation::perform`.
pub fn operation(runtime: &mut Runtime, operation: Operation, request: Option<RequestHandle>) {
    if runtime.faults.intercepts_rma() && request.is_none() {
        reentrant::hold_back(runtime, operation);
    } else {
        operation.perform(runtime);
    }
}

/// True if the model has done the call's work itself.
pub fn before_sync(runtime: &mut Runtime, window: &Rc<Window>, call: SyncCall) -> bool {
    runtime.faults.intercepts_rma() && reentrant::synchronize(runtime, window, call)
}

pub fn progress(runtime: &mut Runtime) -> bool {
    runtime.faults.intercepts_rma() && reentrant::progress(runtime)
}
