//! The model `reentrant-completion`, after MPICH's ch3 device before 3.2.
//!
//! A get under an exclusive lock travels as a message that carries the unlock with it. The target
//! sends the reply in cells, and releases the lock in the reply's completion handler. A reply that
//! outgrows the cells completes from the send queue, whose handler runs while the reply is still
//! queued. Granting the lock to a waiter re-enters send progress, which runs that handler again.

use crate::abi::{ANY_SOURCE, Int};
use crate::comm::{Comm, ContextId};
use crate::datatype::{Buffer, Span};
use crate::p2p::{Incoming, Mode, Outgoing, Pattern};
use crate::remote::Action;
use crate::request::RequestHandle;
use crate::rma::{EpochState, Operation, SyncCall, Window};
use crate::shm::window_lock::LockMode;
use crate::state::Runtime;
use std::collections::VecDeque;
use std::rc::Rc;

const CELLS: usize = 64;
const CELL_BYTES: usize = 64 << 10;

const GET_AND_UNLOCK: Int = 0;
const REPLY: Int = 1;

#[derive(Default)]
pub struct Replies {
    ports: Vec<Port>,
    /// Gets that wait for the unlock that they will carry.
    held: Vec<Operation>,
    /// The sends that occupy this rank's cells.
    cells: Vec<RequestHandle>,
    /// Replies for which there were too few cells.
    send_queue: VecDeque<Reply>,
}

/// Where a window's messages go.
#[derive(Clone)]
struct Port {
    window: Rc<Window>,
    comm: Rc<Comm>,
}

#[derive(Clone)]
struct Reply {
    port: Port,
    origin: usize,
    data: Buffer,
    sent: usize,
}

impl Port {
    fn context(&self) -> ContextId {
        self.window.context.internal()
    }

    fn pattern(&self, source: Int, tag: Int) -> Pattern {
        Pattern {
            context: self.context(),
            source,
            tag,
        }
    }

    fn send(&self, runtime: &mut Runtime, buffer: Buffer, rank: usize, tag: Int) -> RequestHandle {
        let (comm, peer) = (self.comm.clone(), Some(self.window.group[rank]));
        let message = Outgoing {
            buffer,
            comm,
            context: self.context(),
            peer,
            tag,
            mode: Mode::Synchronous,
        };
        runtime
            .begin_send(message)
            .expect("only a buffered send can fail to start")
    }

    fn receive(
        &self,
        runtime: &mut Runtime,
        buffer: Buffer,
        source: Int,
        tag: Int,
    ) -> RequestHandle {
        runtime.begin_receive(Incoming {
            buffer,
            comm: self.comm.clone(),
            pattern: self.pattern(source, tag),
        })
    }
}

pub fn open(runtime: &mut Runtime, window: &Rc<Window>, comm: &Rc<Comm>) {
    runtime.faults.replies.ports.push(Port {
        window: window.clone(),
        comm: comm.clone(),
    });
}

/// Keeps the latest get of an exclusive epoch for the unlock, and performs anything else.
pub fn hold_back(runtime: &mut Runtime, operation: Operation) {
    let member = &operation.window.members[operation.target];
    let exclusive = member.epoch.get()
        == EpochState::Locked {
            mode: LockMode::Exclusive,
            taken: true,
        };
    if operation.action != Action::Read || member.direct || !exclusive || operation.bytes() == 0 {
        return operation.perform(runtime);
    }
    if let Some(earlier) = take_held(runtime, &operation.window, operation.target) {
        earlier.perform(runtime);
    }
    runtime.faults.replies.held.push(operation);
}

fn take_held(runtime: &mut Runtime, window: &Rc<Window>, target: usize) -> Option<Operation> {
    let held = &mut runtime.faults.replies.held;
    let index = held
        .iter()
        .position(|get| Rc::ptr_eq(&get.window, window) && get.target == target)?;
    Some(held.remove(index))
}

/// True if the call was an unlock that a get has carried.
pub fn synchronize(runtime: &mut Runtime, window: &Rc<Window>, call: SyncCall) -> bool {
    let is_this = |port: &Port| Rc::ptr_eq(&port.window, window);
    match call {
        SyncCall::Unlock { target, .. } => {
            let port = runtime
                .faults
                .replies
                .ports
                .iter()
                .find(|port| is_this(port))
                .cloned();
            if let (Some(port), Some(get)) = (port, take_held(runtime, window, target)) {
                get_and_unlock(runtime, &port, &get);
                return true;
            }
        }
        SyncCall::Flush { .. } => {
            for get in std::mem::take(&mut runtime.faults.replies.held) {
                get.perform(runtime);
            }
        }
        _ => {}
    }
    false
}

fn get_and_unlock(runtime: &mut Runtime, port: &Port, get: &Operation) {
    let (bytes, mut runs) = (get.bytes(), Vec::new());
    get.memory.runs(0..bytes, &mut |address, length| {
        runs.extend([address as i64, length as i64])
    });
    let data = runtime.datatypes.scratch(bytes);
    let mut requests = vec![port.send(
        runtime,
        runtime.datatypes.words(&runs),
        get.target,
        GET_AND_UNLOCK,
    )];
    for start in (0..bytes).step_by(CELL_BYTES) {
        let cell = data.slice(start, CELL_BYTES.min(bytes - start));
        requests.push(port.receive(runtime, cell, get.target as Int, REPLY));
    }
    runtime.wait_for_all(&requests);
    requests
        .into_iter()
        .for_each(|request| runtime.abandon(request));
    if let Some(result) = &get.result {
        result.copy_from(&data, bytes);
    }
}

pub fn progress(runtime: &mut Runtime) -> bool {
    let Runtime {
        faults, windows, ..
    } = runtime;
    faults.replies.ports.retain(|port| {
        windows
            .find(port.window.handle)
            .is_some_and(|it| Rc::ptr_eq(it, &port.window))
    });
    let mut moved = false;
    for port in runtime.faults.replies.ports.clone() {
        moved |= serve(runtime, port);
    }
    moved | send_progress(runtime)
}

/// Answers a get that has come.
fn serve(runtime: &mut Runtime, port: Port) -> bool {
    let Some(message) = runtime
        .messaging
        .find_unexpected(port.pattern(ANY_SOURCE, GET_AND_UNLOCK))
    else {
        return false;
    };
    let status = message.status();
    let runs = runtime.datatypes.scratch(status.bytes());
    let request = port.receive(runtime, runs.clone(), status.source, GET_AND_UNLOCK);
    runtime.finish_request(request);
    let runs = runs.to_words();
    let runs = runs.as_chunks::<2>().0;
    let data = runtime
        .datatypes
        .scratch(runs.iter().map(|&[_, length]| length as usize).sum());
    let mut filled = 0;
    for &[address, length] in runs {
        let span = Span {
            address: address as usize,
            count: length as usize,
            shape: runtime.datatypes.byte(),
        };
        // SAFETY: the origin has checked the get against this rank's window.
        data.slice(filled, span.count)
            .copy_from(&unsafe { Buffer::assume(span) }, length as usize);
        filled += length as usize;
    }
    let mut reply = Reply {
        port,
        origin: status.source as usize,
        data,
        sent: 0,
    };
    if runtime.faults.replies.send_queue.is_empty() && fill_cells(runtime, &mut reply) {
        complete(runtime, &reply);
    } else {
        runtime.faults.replies.send_queue.push_back(reply);
    }
    true
}

/// Sends as much of a reply as there are free cells for. True if none of it is left.
fn fill_cells(runtime: &mut Runtime, reply: &mut Reply) -> bool {
    let mut cells = std::mem::take(&mut runtime.faults.replies.cells);
    for free in cells
        .extract_if(.., |&mut cell| runtime.is_complete(cell))
        .collect::<Vec<_>>()
    {
        runtime.abandon(free);
    }
    while cells.len() < CELLS && reply.sent < reply.data.count {
        let cell = reply
            .data
            .slice(reply.sent, CELL_BYTES.min(reply.data.count - reply.sent));
        reply.sent += cell.count;
        cells.push(reply.port.send(runtime, cell, reply.origin, REPLY));
    }
    runtime.faults.replies.cells = cells;
    reply.sent == reply.data.count
}

fn send_progress(runtime: &mut Runtime) -> bool {
    let mut moved = false;
    while let Some(mut reply) = runtime.faults.replies.send_queue.front().cloned() {
        let finished = fill_cells(runtime, &mut reply);
        runtime.faults.replies.send_queue[0].sent = reply.sent;
        if !finished {
            break;
        }
        // The defect is the order of these two lines.
        complete(runtime, &reply);
        runtime.faults.replies.send_queue.pop_front();
        moved = true;
    }
    moved
}

/// A reply's completion handler.
fn complete(runtime: &mut Runtime, reply: &Reply) {
    let window = &reply.port.window;
    let has_remote_waiter = window
        .lock_waiters(window.rank)
        .any(|rank| rank != window.rank && rank != reply.origin);
    runtime.release_lock(window, window.rank, LockMode::Exclusive);
    if has_remote_waiter {
        // The grant is a packet, and sending one first drives the queue.
        send_progress(runtime);
    }
}
