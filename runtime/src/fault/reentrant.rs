//! The model `reentrant-completion`, after MPICH's ch3 device before 3.2.
//!
//! A get under an exclusive lock travels as a message that carries the unlock with it. The target
//! sends the reply in cells, and releases the lock in the reply's completion handler. A reply that
//! outgrows the cells completes from the send queue, whose handler runs while the reply is still
//! queued. Granting the lock to a waiter re-enters send progress, which runs that handler again.

use crate::abi::{ANY_SOURCE, Int};
use crate::comm::Comm;
use crate::datatype::Span;
use crate::hooks::FaultModel;
use crate::memory::{Buffer, BufferMut};
use crate::message::{Mode, Pattern, Route};
use crate::op::{Action, Transfer};
use crate::request::RequestHandle;
use crate::rma::lock;
use crate::shm::window_lock::LockMode;
use crate::state::{Runtime, State};
use crate::window::{EpochState, Operation, SyncCall, TargetBuffer, Window};
use crate::{completion, p2p, report};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

const CELLS: usize = 64;
const CELL_BYTES: usize = 64 << 10;

const GET_AND_UNLOCK: Int = 0;
const REPLY: Int = 1;

#[derive(Default)]
pub struct Model {
    ports: RefCell<Vec<Port>>,
    /// Gets that wait for the unlock that they will carry.
    deferred: RefCell<Vec<Operation>>,
    /// The sends that occupy this rank's cells.
    cells: RefCell<Vec<RequestHandle>>,
    /// Replies for which there were too few cells.
    send_queue: RefCell<VecDeque<Reply>>,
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

impl FaultModel for Model {
    fn window_created(&self, window: &Rc<Window>, comm: &Rc<Comm>) {
        let (window, comm) = (window.clone(), comm.clone());
        self.ports.borrow_mut().push(Port { window, comm });
    }

    /// Keeps the latest get of an exclusive epoch for the unlock, and performs anything else.
    fn perform(&self, state: &State, operation: Operation, has_request: bool) {
        let (member, target) = (operation.member(), &operation.target);
        let is_get = operation.action == Action::Read && target.len() > 0 && !has_request;
        let exclusive = member.epoch.get() == EpochState::Locked(LockMode::Exclusive);
        if !is_get || !exclusive || member.memory.is_mapped() {
            return operation.perform(&state.transport);
        }
        if let Some(earlier) = self.take_deferred(target.window(), target.rank()) {
            earlier.perform(&state.transport);
        }
        self.deferred.borrow_mut().push(operation);
    }

    fn synchronize(&self, rt: &mut Runtime, window: &Window, call: SyncCall) -> bool {
        if let SyncCall::Flush(_) | SyncCall::FlushLocal(_) = call {
            for get in self.deferred.take() {
                get.perform(&rt.transport);
            }
        }
        let SyncCall::Unlock(target, _) = call else {
            return false;
        };
        let is_this = |port: &&Port| port.window.context == window.context;
        let port = self.ports.borrow().iter().find(is_this).cloned();
        let carrier = port.zip(self.take_deferred(window, target));
        carrier
            .map(|(port, get)| port.get_and_unlock(rt, &get))
            .is_some()
    }

    fn progress(&self, rt: &mut Runtime) -> bool {
        self.ports.borrow_mut().retain(|Port { window, .. }| {
            let live = rt.objects.windows.find(window.handle);
            live.is_some_and(|live| Rc::ptr_eq(live, window))
        });
        let (ports, mut moved) = (self.ports.borrow().clone(), false);
        for port in ports {
            let Some(mut reply) = port.serve(rt) else {
                continue;
            };
            if self.send_queue.borrow().is_empty() && self.fill_cells(rt, &mut reply) {
                self.complete(rt, &reply);
            } else {
                self.send_queue.borrow_mut().push_back(reply);
            }
            moved = true;
        }
        moved | self.send_progress(rt)
    }
}

impl Port {
    fn route(&self, tag: Int) -> Route {
        Route::new(self.comm.clone(), self.window.context.internal(), tag)
    }

    fn send(&self, rt: &mut Runtime, buffer: Buffer, rank: usize, tag: Int) -> RequestHandle {
        let message = self
            .route(tag)
            .outgoing(buffer, Some(rank), Mode::Synchronous);
        p2p::begin_send(rt, message).expect("only a buffered send can fail to start")
    }

    /// Asks the target for the get's runs, each as an offset into its window and a length.
    fn get_and_unlock(&self, rt: &mut Runtime, get: &Operation) {
        let (bytes, target, base) = (
            get.target.len(),
            get.target.rank(),
            get.member().memory.base(),
        );
        let mut runs = Vec::new();
        let mut add = |address, length| runs.extend([(address - base) as i64, length as i64]);
        get.target.span().runs(0..bytes, &mut add);
        let (runs, data) = (BufferMut::words(&runs), BufferMut::scratch_bytes(bytes));
        let mut requests = vec![self.send(rt, runs.read_only(), target, GET_AND_UNLOCK)];
        for start in (0..bytes).step_by(CELL_BYTES) {
            let cell = data.slice(start, CELL_BYTES.min(bytes - start));
            let message = self.route(REPLY).incoming(cell, target as Int);
            requests.push(p2p::begin_receive(rt, message));
        }
        completion::wait_and_release(rt, &requests);
        if let Some(result) = &get.result {
            result.copy_from(&data, 0..bytes);
        }
    }

    /// Reads the data for a get, if one has come.
    fn serve(self, rt: &mut Runtime) -> Option<Reply> {
        let route = self.route(GET_AND_UNLOCK);
        let pattern = Pattern::new(route.context, ANY_SOURCE, route.tag);
        let status = rt.messages.find_unexpected(pattern)?.status();
        let runs = BufferMut::scratch_bytes(status.bytes());
        p2p::receive(rt, route.incoming(runs.clone(), status.source));
        let (runs, mut filled) = (runs.to_words(), 0);
        let runs = runs.as_chunks::<2>().0;
        let data = BufferMut::scratch_bytes(runs.iter().map(|run| run[1] as usize).sum());
        for &[offset, length] in runs {
            let (window, length) = (self.window.clone(), length as usize);
            let span = Span::new(0, length, rt.objects.datatypes.byte());
            let run = TargetBuffer::new(window, self.window.rank, offset.into(), span, length);
            let run = run.unwrap_or_else(|error| report::fatal(&error, rt.call));
            let into = data.slice(filled, length);
            run.execute(
                &rt.transport.peer_memory,
                &Transfer::read(&into, length, false),
            );
            filled += length;
        }
        Some(Reply {
            port: self,
            origin: status.source as usize,
            data: data.read_only(),
            sent: 0,
        })
    }
}

impl Model {
    fn take_deferred(&self, window: &Window, rank: usize) -> Option<Operation> {
        let mut deferred = self.deferred.borrow_mut();
        let mut targets = deferred.iter().map(|get| &get.target);
        let index =
            targets.position(|it| it.window().context == window.context && it.rank() == rank)?;
        Some(deferred.remove(index))
    }

    /// Sends as much of a reply as there are free cells for. True if none of it is left.
    fn fill_cells(&self, rt: &mut Runtime, reply: &mut Reply) -> bool {
        let mut cells = self.cells.take();
        cells.retain(|&cell| !completion::release_if_complete(rt, cell));
        while cells.len() < CELLS && reply.sent < reply.data.count {
            let length = CELL_BYTES.min(reply.data.count - reply.sent);
            let cell = reply.data.slice(reply.sent, length);
            reply.sent += length;
            cells.push(reply.port.send(rt, cell, reply.origin, REPLY));
        }
        self.cells.replace(cells);
        reply.sent == reply.data.count
    }

    fn send_progress(&self, rt: &mut Runtime) -> bool {
        let (first, mut moved) = (|| self.send_queue.borrow().front().cloned(), false);
        while let Some(mut reply) = first() {
            let finished = self.fill_cells(rt, &mut reply);
            self.send_queue.borrow_mut()[0].sent = reply.sent;
            if !finished {
                break;
            }
            // The defect is the order of these two lines.
            self.complete(rt, &reply);
            self.send_queue.borrow_mut().pop_front();
            moved = true;
        }
        moved
    }

    /// A reply's completion handler.
    fn complete(&self, rt: &mut Runtime, reply: &Reply) {
        let (window, me) = (&reply.port.window, reply.port.window.rank);
        let is_remote = |rank| rank != me && rank != reply.origin;
        let has_remote_waiter = lock::waiters(window, me).any(is_remote);
        lock::release(rt, window, me, LockMode::Exclusive);
        if has_remote_waiter {
            // The grant is a packet, and sending one first drives the queue.
            self.send_progress(rt);
        }
    }
}
