//! Logs the order that messages and collectives guarantee (MPI 3.1 sections 3.4 and 5.1), and the
//! use that they make of the program's buffers.
//!
//! A collective orders two ranks only where data must pass between them. The runtime's algorithms
//! send more messages than that, so each request gathers what its messages bring, and hands on or
//! keeps only what the standard promises.

use super::event::{Event, Key, OperationId, Part, Touch};
use super::recorder::{self, each_run, log};
use crate::comm::ContextId;
use crate::datatype::Buffer;
use crate::p2p::{Mode, Outgoing};
use crate::request::{Receive, RequestHandle, Work};
use crate::shm::channel::Header;
use crate::state::{Call, Runtime};
use crate::world::Process;
use std::collections::HashMap;

/// The bit of a token that marks a synchronous send.
const SYNCHRONOUS: u32 = 1;

#[derive(Default)]
pub struct Traffic {
    tokens: u32,
    /// The program's sends, receives and collectives that it has not completed.
    active: HashMap<i32, Active>,
    /// By context and tag.
    collectives: HashMap<(u32, i32), Collective>,
    begun: u64,
}

struct Active {
    call: Call,
    /// Counts the requests begun, so that the oldest can be named.
    number: u64,
    role: Role,
    /// The use of its buffer by a nonblocking send or receive.
    operation: Option<OperationId>,
    /// Buffers that count as loaded, or with true as stored, on completion: a receive cannot write
    /// before the send has begun.
    touched: Vec<(Buffer, bool)>,
}

enum Role {
    Send { synchronous: Option<u32> },
    Receive,
    Collective((u32, i32)),
}

struct Collective {
    request: RequestHandle,
    flow: Flow,
    /// Whether the rank's latest message was one that it received.
    received_last: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    /// Even an empty message orders.
    Barrier,
    /// Other ranks only relay the root's data.
    FromRoot,
    /// Other ranks only relay data to the root, which alone ends by receiving.
    ToRoot,
    /// Each message with data stands for a dependence.
    Direct,
}

fn request_key(runtime: &Runtime, request: RequestHandle) -> Key {
    Key::Request {
        owner: runtime.me,
        handle: request.0,
    }
}

fn activate(
    runtime: &mut Runtime,
    request: RequestHandle,
    role: Role,
    operation: Option<OperationId>,
) {
    let traffic = &mut runtime.checker.traffic;
    traffic.begun += 1;
    let active = Active {
        call: runtime.call,
        number: traffic.begun,
        role,
        operation,
        touched: Vec::new(),
    };
    traffic.active.insert(request.0, active);
}

/// In a nonblocking call, logs that the buffer is in use until the request completes.
fn lend(runtime: &mut Runtime, buffer: &Buffer, part: Part) -> Option<OperationId> {
    let is_nonblocking = runtime.call.starts_with("MPI_I") || runtime.call.starts_with("MPI_Start");
    (is_nonblocking && !buffer.is_scratch()).then(|| {
        let id = runtime.checker.issue(runtime.call, None);
        super::cover(id, part, buffer, buffer.bytes());
        id
    })
}

/// Logs a buffer's use as a load or store.
fn touch(runtime: &mut Runtime, buffer: &Buffer, writes: bool) {
    if recorder::is_watched(buffer) {
        let site = runtime.checker.sites.of_call(runtime.call);
        each_run(buffer, buffer.bytes(), |bytes| {
            log(Event::Touch(Touch {
                site,
                bytes,
                writes,
                volatile: false,
            }))
        });
    }
}

fn touch_on_completion(
    traffic: &mut Traffic,
    request: RequestHandle,
    buffer: &Buffer,
    writes: bool,
) {
    if let Some(active) = traffic
        .active
        .get_mut(&request.0)
        .filter(|it| it.operation.is_none() && !buffer.is_scratch())
    {
        active.touched.push((buffer.clone(), writes));
    }
}

pub fn send_started(runtime: &mut Runtime, request: RequestHandle, message: &Outgoing) {
    let traffic = &mut runtime.checker.traffic;
    if let Some(collective) = traffic.collectives.get(&(message.context.0, message.tag)) {
        touch_on_completion(traffic, collective.request, &message.buffer, false);
    } else if message.context.is_point_to_point() {
        // Nothing else is sent between this and `message_sent`.
        let synchronous =
            (message.mode == Mode::Synchronous).then_some(traffic.tokens | SYNCHRONOUS);
        let operation = lend(runtime, &message.buffer, Part::Source);
        if operation.is_none() && !message.buffer.is_scratch() {
            touch(runtime, &message.buffer, false);
        }
        activate(runtime, request, Role::Send { synchronous }, operation);
    }
}

pub fn message_sent(runtime: &mut Runtime, message: &Outgoing) -> u32 {
    let (me, traffic) = (runtime.me, &mut runtime.checker.traffic);
    let token = traffic.tokens | u32::from(message.mode == Mode::Synchronous);
    traffic.tokens = traffic.tokens.wrapping_add(2);
    let key = Key::Message { sender: me, token };
    if let Some(collective) = traffic
        .collectives
        .get_mut(&(message.context.0, message.tag))
    {
        collective.received_last = false;
        let handle = collective.request.0;
        log(Event::Pass {
            from: Key::Request { owner: me, handle },
            to: key,
        });
    } else if message.context.is_point_to_point() {
        log(Event::Release(key));
    }
    token
}

pub fn receive_started(
    runtime: &mut Runtime,
    request: RequestHandle,
    buffer: &Buffer,
    context: ContextId,
) {
    if context.is_point_to_point() {
        log(Event::Release(request_key(runtime, request)));
        let operation = lend(runtime, buffer, Part::Sink);
        activate(runtime, request, Role::Receive, operation);
    }
}

pub fn message_matched(
    runtime: &mut Runtime,
    request: RequestHandle,
    sender: Process,
    header: &Header,
) {
    let (me, token) = (runtime.me, header.token);
    let from = Key::Message { sender, token };
    let mut owner = request;
    if let Some(collective) = runtime
        .checker
        .traffic
        .collectives
        .get_mut(&(header.context, header.tag))
    {
        let to = Key::Request {
            owner: me,
            handle: collective.request.0,
        };
        if collective.flow == Flow::FromRoot {
            log(Event::Drop(to));
        }
        if header.total > 0 || collective.flow == Flow::Barrier {
            log(Event::Pass { from, to });
        }
        collective.received_last = true;
        owner = collective.request;
    } else if ContextId(header.context).is_point_to_point() {
        let to = request_key(runtime, request);
        if token & SYNCHRONOUS != 0 {
            log(Event::Pass {
                from: to,
                to: Key::Reply { sender, token },
            });
        }
        log(Event::Pass { from, to });
    }
    log(Event::Drop(from));
    if let Some(Work::Receive(Receive { buffer, .. })) = &runtime.requests[request].work {
        let filled = (header.total as usize / buffer.shape.size.max(1)).min(buffer.count);
        touch_on_completion(
            &mut runtime.checker.traffic,
            owner,
            &buffer.slice(0, filled),
            true,
        );
    }
}

pub fn message_probed(sender: Process, header: &Header) {
    log(Event::Acquire(Key::Message {
        sender,
        token: header.token,
    }));
}

pub fn collective_started(
    runtime: &mut Runtime,
    request: RequestHandle,
    context: ContextId,
    tag: i32,
) {
    let flow = match *runtime.call {
        "MPI_Bcast" | "MPI_Ibcast" => Flow::FromRoot,
        "MPI_Reduce" | "MPI_Ireduce" => Flow::ToRoot,
        call if call.ends_with("arrier") => Flow::Barrier,
        _ => Flow::Direct,
    };
    log(Event::Release(request_key(runtime, request)));
    let collective = Collective {
        request,
        flow,
        received_last: false,
    };
    runtime
        .checker
        .traffic
        .collectives
        .insert((context.0, tag), collective);
    activate(runtime, request, Role::Collective((context.0, tag)), None);
}

/// The program lets go of a request, and has `seen` it complete or not. It may learn by other means
/// that a freed request is complete, so that buffer counts as free at once.
pub fn request_ended(runtime: &mut Runtime, request: RequestHandle, seen: bool) {
    let Some(active) = runtime.checker.traffic.active.remove(&request.0) else {
        return;
    };
    let own = request_key(runtime, request);
    let (key, orders) = match active.role {
        Role::Send { synchronous } => (
            synchronous.map(|token| Key::Reply {
                sender: runtime.me,
                token,
            }),
            true,
        ),
        Role::Receive => (Some(own), true),
        Role::Collective(name) => {
            let collective = runtime.checker.traffic.collectives.remove(&name);
            (
                Some(own),
                collective.is_some_and(|it| it.flow != Flow::ToRoot || it.received_last),
            )
        }
    };
    if let Some(key) = key {
        if seen && orders {
            log(Event::Acquire(key));
        }
        log(Event::Drop(key));
    }
    if let Some(id) = active.operation {
        log(Event::CompleteAtOrigin(id));
    }
    for (buffer, writes) in active.touched {
        touch(runtime, &buffer, writes);
    }
}

/// The call that began the oldest request that the program has neither completed nor freed.
pub fn unfinished(runtime: &Runtime) -> Option<Call> {
    let active = runtime.checker.traffic.active.values();
    active
        .min_by_key(|active| active.number)
        .map(|active| active.call)
}
