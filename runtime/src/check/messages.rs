//! Logs the order that messages and collectives guarantee (MPI 4.1 sections 3.4 and 6.1), and the
//! use that they and file accesses make of the program's buffers.
//!
//! A collective orders two ranks only where data must pass between them. The runtime's algorithms
//! send more messages than that, so each request gathers what its messages bring, and hands on or
//! keeps only what the standard promises.

use super::event::{Bytes, Event, FileUse, Key, OperationId, Part, Touch};
use super::memory::{self, Borrower};
use super::recorder::{self, Calls, each_run, log};
use crate::abi::CallName;
use crate::comm::ContextId;
use crate::file::{File, FileAccess};
use crate::group::Process;
use crate::memory::Buffer;
use crate::message::{Mode, Outgoing};
use crate::request::RequestHandle;
use crate::shm::channel::Header;
use std::collections::HashMap;
use std::rc::Rc;

/// The bit of a token that marks a synchronous send.
const SYNCHRONOUS: u32 = 1;

#[derive(Default)]
pub struct Traffic {
    me: Process,
    calls: Rc<Calls>,
    tokens: u32,
    /// The program's sends, receives and collectives that it has not completed.
    active: HashMap<i32, Active>,
    /// By context and tag.
    collectives: HashMap<(u32, i32), Collective>,
    /// The call and buffers of each collective that is yet to start, or may start again.
    planned: HashMap<(u32, i32), (CallName, Vec<Given>)>,
    begun: u64,
}

/// The parts of one buffer, and whether they are read or written.
pub type Given = (Vec<Buffer>, Part);

struct Active {
    call: CallName,
    /// Counts the requests begun, so that the oldest can be named.
    number: u64,
    role: Role,
    /// The uses of the program's buffers that last as long as the request, by partition.
    operations: HashMap<usize, OperationId>,
    /// For an access to a file, the context of its opening and its number.
    file: Option<(ContextId, OperationId)>,
    /// Buffers that count as loaded, or with true as stored, on completion: a receive cannot write
    /// before the send has begun.
    touched: Vec<(Buffer, bool)>,
}

enum Role {
    /// With the key of its reply, if it is synchronous.
    Send(Option<Key>),
    Receive,
    Generalized,
    /// Orders nothing, so far.
    Local,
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
    /// A collective on a file promises no order.
    Unordered,
}

impl Traffic {
    pub fn new(calls: Rc<Calls>, me: Process) -> Self {
        Self {
            me,
            calls,
            ..Self::default()
        }
    }

    /// Notes a request, unless that has been done.
    fn activate(&mut self, call: CallName, request: RequestHandle) -> &mut Active {
        self.begun += 1;
        self.active.entry(request.0).or_insert_with(|| Active {
            call,
            number: self.begun,
            role: Role::Local,
            operations: HashMap::new(),
            file: None,
            touched: Vec::new(),
        })
    }

    /// Checks buffers, and logs them as in use until the request ends or the partition arrives.
    pub fn lend(
        &mut self,
        call: CallName,
        request: RequestHandle,
        partition: usize,
        buffers: &[Given],
    ) {
        let (id, _) = self.calls.issue(call, None, false);
        for (parts, part) in buffers {
            memory::lend(
                call,
                Borrower::Operation(id),
                memory::check(call, parts.iter().map(|it| &**it)),
            );
            parts
                .iter()
                .for_each(|it| recorder::cover(id, *part, it, it.bytes()));
        }
        self.activate(call, request)
            .operations
            .insert(partition, id);
    }

    /// Checks a buffer, and lends it if the call returns before it is done with it. True if so.
    fn give(
        &mut self,
        call: CallName,
        request: RequestHandle,
        buffer: &Buffer,
        part: Part,
    ) -> bool {
        let is_lent = is_nonblocking(call) && !buffer.is_scratch();
        match is_lent {
            true => self.lend(call, request, 0, &[(vec![buffer.clone()], part)]),
            false => drop(memory::check(call, [&**buffer])),
        }
        is_lent
    }

    pub fn partition_arrived(&mut self, request: RequestHandle, partition: usize) {
        log(Event::Acquire(Key::Request(self.me, request.0)));
        let operation = self
            .active
            .get_mut(&request.0)
            .and_then(|it| it.operations.remove(&partition));
        operation.into_iter().for_each(recorder::complete_at_origin);
    }

    pub fn file_accessed(
        &mut self,
        call: CallName,
        file: &File,
        access: &FileAccess,
        request: RequestHandle,
    ) {
        let FileAccess {
            buffer,
            writes,
            range,
        } = access;
        if !self.give(
            call,
            request,
            buffer,
            if *writes { Part::Source } else { Part::Sink },
        ) {
            self.touch(call, buffer, !writes);
        }
        let (id, opening) = (self.calls.next_operation(), file.comm.context.get());
        let usage = FileUse {
            file: file.identity(),
            opening,
            writes: *writes,
            is_atomic: file.is_atomic.get(),
        };
        log(Event::FileIssue(id, self.calls.site(call), usage));
        file.view().runs(range.clone(), &mut |offset, length| {
            log(Event::FileCovers(id, Bytes::at(offset, length)))
        });
        self.activate(call, request).file = Some((opening, id));
    }

    /// The call that began a nonblocking access through this handle which is still under way.
    pub fn unfinished_on(&self, file: &File) -> Option<CallName> {
        let is_on_file = |it: &&Active| {
            it.file.is_some_and(|it| it.0 == file.comm.context.get()) && is_nonblocking(it.call)
        };
        Some(
            self.active
                .values()
                .filter(is_on_file)
                .min_by_key(|it| it.number)?
                .call,
        )
    }

    /// Logs a buffer's use as a load or store.
    fn touch(&self, call: CallName, buffer: &Buffer, writes: bool) {
        if recorder::is_watched(buffer) {
            let site = self.calls.site(call);
            each_run(buffer, buffer.bytes(), |bytes| {
                log(Event::Touch(Touch {
                    site,
                    bytes,
                    writes,
                    ..Touch::default()
                }))
            });
        }
    }

    fn touch_on_completion(&mut self, request: RequestHandle, buffer: &Buffer, writes: bool) {
        let active = self.active.get_mut(&request.0);
        if let Some(active) = active.filter(|it| it.operations.is_empty() && !buffer.is_scratch()) {
            active.touched.push((buffer.clone(), writes));
        }
    }

    pub fn send_started(&mut self, call: CallName, request: RequestHandle, message: &Outgoing) {
        let buffer = &message.buffer;
        if let Some(collective) = self.collectives.get(&(message.context.0, message.tag)) {
            self.touch_on_completion(collective.request, buffer, false);
        } else if message.context.is_point_to_point() {
            // Partitions are lent one by one.
            if !message.context.is_partitioned()
                && !self.give(call, request, buffer, Part::Source)
                && !buffer.is_scratch()
            {
                self.touch(call, buffer, false);
            }
            // Nothing else is sent between this and `message_sent`.
            let reply = Key::Reply(self.me, self.tokens | SYNCHRONOUS);
            let role = Role::Send((message.mode == Mode::Synchronous).then_some(reply));
            self.activate(call, request).role = role;
        }
    }

    pub fn message_sent(&mut self, message: &Outgoing) -> u32 {
        let token = self.tokens | u32::from(message.mode == Mode::Synchronous);
        self.tokens = self.tokens.wrapping_add(2);
        let to = Key::Message(self.me, token);
        if let Some(collective) = self.collectives.get_mut(&(message.context.0, message.tag)) {
            collective.received_last = false;
            let from = Key::Request(self.me, collective.request.0);
            log(Event::Pass { from, to });
        } else if message.context.is_point_to_point() {
            log(Event::Release(to));
        }
        token
    }

    pub fn receive_started(
        &mut self,
        call: CallName,
        request: RequestHandle,
        buffer: &Buffer,
        context: ContextId,
    ) {
        log(Event::Release(Key::Request(self.me, request.0)));
        if !context.is_partitioned() {
            self.give(call, request, buffer, Part::Sink);
        }
        self.activate(call, request).role = Role::Receive;
    }

    pub fn message_matched(
        &mut self,
        mut request: RequestHandle,
        buffer: &Buffer,
        sender: Process,
        header: &Header,
    ) {
        let from = Key::Message(sender, header.token);
        if let Some(collective) = self.collectives.get_mut(&(header.context, header.tag)) {
            (request, collective.received_last) = (collective.request, true);
            let to = Key::Request(self.me, request.0);
            if collective.flow == Flow::FromRoot {
                log(Event::Drop(to));
            }
            if header.total > 0 && collective.flow != Flow::Unordered
                || collective.flow == Flow::Barrier
            {
                log(Event::Pass { from, to });
            }
        } else if ContextId(header.context).is_point_to_point() {
            let own = Key::Request(self.me, request.0);
            if header.token & SYNCHRONOUS != 0 {
                let to = Key::Reply(sender, header.token);
                log(Event::Pass { from: own, to });
            }
            log(Event::Pass { from, to: own });
        }
        log(Event::Drop(from));
        let filled = (header.total as usize / buffer.shape.size().max(1)).min(buffer.count);
        self.touch_on_completion(request, &buffer.slice(0, filled), true);
    }

    pub fn collective_planned(&mut self, call: CallName, name: (u32, i32), buffers: Vec<Given>) {
        self.planned.insert(name, (call, buffers));
    }

    pub fn collective_started(&mut self, call: CallName, request: RequestHandle, name: (u32, i32)) {
        let (planner, buffers) = self.planned.remove(&name).unwrap_or((call, Vec::new()));
        if is_nonblocking(call) && !buffers.is_empty() {
            self.lend(call, request, 0, &buffers);
        }
        if planner.ends_with("_init") {
            self.planned.insert(name, (planner, buffers));
        }
        let flow = match planner.trim_end_matches("_init") {
            "MPI_Bcast" | "MPI_Ibcast" => Flow::FromRoot,
            "MPI_Reduce" | "MPI_Ireduce" => Flow::ToRoot,
            "MPI_Barrier" | "MPI_Ibarrier" => Flow::Barrier,
            // Every MPI has ranks wait for each other in these two, and programs count on it.
            "MPI_File_open" | "MPI_File_close" => Flow::Direct,
            other if other.starts_with("MPI_File_") => Flow::Unordered,
            _ => Flow::Direct,
        };
        log(Event::Release(Key::Request(self.me, request.0)));
        let collective = Collective {
            request,
            flow,
            received_last: false,
        };
        self.collectives.insert(name, collective);
        self.activate(call, request).role = Role::Collective(name);
    }

    pub fn generalized_completed(&mut self, request: RequestHandle) {
        log(Event::Release(Key::Request(self.me, request.0)));
        self.activate(&"MPI_Grequest_start", request).role = Role::Generalized;
    }

    /// The program may learn by other means that a freed request is complete, so that buffer counts
    /// as free at once.
    pub fn request_ended(&mut self, call: CallName, request: RequestHandle, seen: bool) {
        let Some(active) = self.active.remove(&request.0) else {
            return;
        };
        let own = Key::Request(self.me, request.0);
        let (key, orders) = match active.role {
            Role::Send(reply) => (reply, true),
            Role::Local => (None, false),
            Role::Receive | Role::Generalized => (Some(own), true),
            Role::Collective(name) => {
                let orders = |it: Collective| it.flow != Flow::ToRoot || it.received_last;
                (
                    Some(own),
                    self.collectives.remove(&name).is_some_and(orders),
                )
            }
        };
        if let Some(key) = key {
            if seen && orders {
                log(Event::Acquire(key));
            }
            log(Event::Drop(key));
        }
        let mut operations = Vec::from_iter(active.operations.into_values());
        operations.sort_by_key(|id| id.0);
        operations
            .into_iter()
            .for_each(recorder::complete_at_origin);
        if let Some((_, id)) = active.file {
            log(Event::FileComplete(id));
        }
        for (buffer, writes) in active.touched {
            self.touch(call, &buffer, writes);
        }
    }

    /// The call that began the oldest request that the program has neither completed nor freed.
    pub fn unfinished(&self) -> Option<CallName> {
        Some(self.active.values().min_by_key(|it| it.number)?.call)
    }
}

/// Whether a call leaves its buffers in use when it returns.
fn is_nonblocking(call: CallName) -> bool {
    ["MPI_I", "MPI_Start", "MPI_File_i"]
        .iter()
        .any(|start| call.starts_with(start))
        || call.ends_with("_begin")
}
