//! Finds races in a sequence of events, by happens-before. It knows nothing of how they were logged.
//!
//! An access lasts from the call that begins it to the call that the standard says completes it.
//! Two accesses are ordered if the end of one happens before the beginning of the other.

mod access;
mod clock;
mod location;
mod ranges;

pub use access::{Access, Conflict, Kind, Mismatch};

use super::event::{Bytes, Entry, Event, Key, OperationId, Part, RmaTarget, Site, Touch};
use crate::group::Process;
use crate::op::Action;
use clock::{Actor, Clock};
use location::{Location, Write};
use ranges::Ranges;
use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;
use std::rc::Rc;

/// All memory is numbered as one: each rank's own under its number, and the shared heap above.
const ADDRESS_BITS: u32 = 52;
const SHARED_HEAP: u64 = 1 << 63;
/// A longer read is not taken for a poll.
const WIDEST_FLAG: u64 = 16;

/// Keys are small numbers of the runtime's own, and hashing them is much of the work.
#[derive(Default)]
pub struct Multiplier(u64);

impl Hasher for Multiplier {
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.0 = (self.0 ^ u64::from_ne_bytes(word))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(26);
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

type Map<K, V> = HashMap<K, V, BuildHasherDefault<Multiplier>>;

pub struct Finding {
    pub earlier: Rc<Access>,
    pub later: Rc<Access>,
    pub conflict: Conflict,
    /// The bytes, counted from the start of a window that is not dynamic.
    pub offsets: Option<Range<u64>>,
}

struct Thread {
    clock: Clock,
    /// Counts what the thread has done that a polling loop would not do.
    deeds: u64,
    /// What each site last read.
    readings: Map<Site, Reading>,
    /// The flag that the thread has just loaded. A load is logged before it is made, so the write
    /// that it saw may come later in the log.
    polled: Option<Range<u64>>,
}

struct Reading {
    address: u64,
    write: Option<u64>,
    deeds: u64,
}

/// An operation that is not yet complete at both ends.
struct Operation {
    site: Site,
    issued: Clock,
    origin: [Option<Rc<Access>>; 2],
    target: Option<Rc<Access>>,
    /// The target's bytes.
    runs: Vec<Range<u64>>,
    is_message: bool,
    is_complete_at_origin: bool,
}

impl Operation {
    fn at_target(&self) -> Option<(Rc<Access>, Action)> {
        let access = self.target.as_ref()?;
        let Kind::Target(rma) = access.kind else {
            return None;
        };
        Some((access.clone(), rma.action))
    }
}

#[derive(Default)]
pub struct Analysis {
    actors: Map<(Process, u32), Actor>,
    threads: Vec<Thread>,
    /// For each mapping of the shared heap, what to add to its addresses.
    mappings: Ranges<u64>,
    memory: Ranges<Location>,
    keys: Map<Key, Clock>,
    operations: Map<(Process, OperationId), Operation>,
    entrusted: Map<Key, Vec<Rc<Access>>>,
    writes: u64,
    polling: HashSet<Site, BuildHasherDefault<Multiplier>>,
    findings: Findings,
}

#[derive(Default)]
struct Findings {
    /// In order: the first for each site that may yet turn out to poll, and then a certain one.
    list: Vec<Finding>,
    suspects: HashSet<Site, BuildHasherDefault<Multiplier>>,
    is_certain: bool,
}

fn private(process: Process, bytes: Bytes) -> Range<u64> {
    let number =
        |address: u64| u64::from(process.0) << ADDRESS_BITS | address.min((1 << ADDRESS_BITS) - 1);
    number(bytes.start)..number(bytes.end)
}

impl Analysis {
    /// Whether there is a finding that no later event can withdraw.
    pub fn is_certain(&self) -> bool {
        self.findings.is_certain
    }

    /// The first finding.
    pub fn finding(&self) -> Option<&Finding> {
        self.findings
            .list
            .iter()
            .find(|finding| match finding.conflict {
                Conflict::RaceUnlessPolling(site) => !self.polling.contains(&site),
                _ => true,
            })
    }

    pub fn apply(
        &mut self,
        Entry {
            process,
            thread,
            event,
        }: Entry,
    ) {
        let actor = self.actor(process, thread);
        if let Some(flag) = self.thread(actor).polled.take() {
            self.observe(actor, flag);
        }
        match event {
            Event::Program(_) | Event::Call { .. } | Event::Frame { .. } => {}
            Event::Mapped { bytes, offset } => self.map(private(process, bytes), offset),
            Event::Touch(touch) => self.touch(process, actor, touch),
            Event::Forget(bytes) => self.memory.remove(private(process, bytes)),
            Event::Issue { id, site, rma } => self.issue(process, actor, id, site, rma),
            Event::Covers { id, part, bytes } => self.cover(process, actor, id, part, bytes),
            Event::Written(id) => self.land(process, id),
            Event::Fetched(id) => self.fetch(process, actor, id),
            Event::MergeThreads => self.merge_threads(process),
            Event::CompleteAtOrigin(id) => self.complete_at_origin(process, actor, id),
            Event::CompleteAtTarget(id) => {
                let access = self.take_target(process, id);
                self.complete(actor, access);
            }
            Event::CompleteOn { id, key } => {
                let access = self.take_target(process, id);
                self.entrusted.entry(key).or_default().extend(access);
            }
            Event::EndExposure(key) => {
                let accesses = self.entrusted.remove(&key);
                self.complete(actor, accesses.into_iter().flatten());
            }
            Event::Release(key) => {
                let thread = self.thread(actor);
                thread.deeds += u64::from(!matches!(key, Key::Lock { .. } | Key::Object { .. }));
                let clock = thread.clock.clone();
                thread.clock.tick();
                self.add_to(key, clock);
            }
            Event::Acquire(key) => {
                if let Some(clock) = self.keys.get(&key) {
                    self.threads[actor.0 as usize].clock.join(clock);
                }
            }
            Event::Pass { from, to } => {
                if let Some(clock) = self.keys.get(&from) {
                    self.add_to(to, clock.clone());
                }
            }
            Event::Drop(key) => drop(self.keys.remove(&key)),
        }
    }

    fn actor(&mut self, process: Process, thread: u32) -> Actor {
        *self.actors.entry((process, thread)).or_insert_with(|| {
            let actor = Actor(self.threads.len() as u32);
            self.threads.push(Thread {
                clock: Clock::new(actor),
                deeds: 0,
                readings: Map::default(),
                polled: None,
            });
            actor
        })
    }

    fn thread(&mut self, actor: Actor) -> &mut Thread {
        &mut self.threads[actor.0 as usize]
    }

    fn add_to(&mut self, key: Key, mut clock: Clock) {
        if let Some(earlier) = self.keys.get(&key) {
            clock.join(earlier);
        }
        self.keys.insert(key, clock);
    }

    fn map(&mut self, range: Range<u64>, offset: Option<u64>) {
        match offset.map(|offset| (SHARED_HEAP | offset) - range.start) {
            Some(distance) => self.mappings.update(range, |_, value| *value = distance),
            None => self.mappings.remove(range),
        }
    }

    /// The one number of each of these bytes, through whichever mapping they are reached.
    fn resolve(&self, process: Process, bytes: Bytes) -> Range<u64> {
        let range = private(process, bytes);
        let distance = self.mappings.get(range.start).copied().unwrap_or(0);
        range.start + distance..range.end + distance
    }

    fn record(&mut self, access: &Rc<Access>, range: Range<u64>, actor: Actor) {
        let phase = access.kind.phase(range.start);
        let (clock, findings, mappings) = (
            &self.threads[actor.0 as usize].clock,
            &mut self.findings,
            &self.mappings,
        );
        self.memory.update(range, |piece, location| {
            location.add(access, phase, clock, |earlier, conflict| {
                let is_new = match conflict {
                    _ if findings.is_certain => false,
                    Conflict::RaceUnlessPolling(site) => findings.suspects.insert(site),
                    _ => !std::mem::replace(&mut findings.is_certain, true),
                };
                if is_new {
                    let offsets = [earlier, access].into_iter().find_map(|access| {
                        let Kind::Target(rma) = access.kind else {
                            return None;
                        };
                        let base = private(rma.space, Bytes::at(rma.base? as usize, 0)).start;
                        let base = base + mappings.get(base).copied().unwrap_or(0);
                        Some(piece.start.checked_sub(base)?..piece.end - base)
                    });
                    findings.list.push(Finding {
                        earlier: earlier.clone(),
                        later: access.clone(),
                        conflict,
                        offsets,
                    });
                }
            });
        });
    }

    fn touch(
        &mut self,
        process: Process,
        actor: Actor,
        Touch {
            site,
            bytes,
            writes,
            volatile,
        }: Touch,
    ) {
        let range = self.resolve(process, bytes);
        if !writes && (volatile || self.polls(actor, site, &range)) {
            self.observe(actor, range.clone());
            self.thread(actor).polled = Some(range.clone());
        }
        let access = Rc::new(Access {
            kind: Kind::LoadOrStore { writes, volatile },
            site,
            process,
            actor,
            operation: None,
            complete: Cell::new(Some(self.thread(actor).clock.now())),
            landed: Cell::new(true),
        });
        self.record(&access, range.clone(), actor);
        if writes {
            let clock = self.thread(actor).clock.clone();
            self.thread(actor).clock.tick();
            self.publish(range, actor, &clock, volatile);
        }
    }

    /// Whether a reading site polls: some thread has read one word there twice running, and seen
    /// another's write in between.
    fn polls(&mut self, actor: Actor, site: Site, range: &Range<u64>) -> bool {
        if range.end - range.start > WIDEST_FLAG {
            return false;
        }
        if self.polling.contains(&site) {
            return true;
        }
        let write = self.memory.get(range.start).and_then(Location::last_write);
        let thread = &mut self.threads[actor.0 as usize];
        let now = Reading {
            address: range.start,
            write: write.map(|write| write.number),
            deeds: thread.deeds,
        };
        let has_changed = thread.readings.get(&site).is_some_and(|before| {
            (before.address, before.deeds) == (now.address, now.deeds) && before.write != now.write
        });
        thread.readings.insert(site, now);
        has_changed && write.is_some_and(|write| write.actor != actor) && self.polling.insert(site)
    }

    fn observe(&mut self, actor: Actor, range: Range<u64>) {
        let clock = &mut self.threads[actor.0 as usize].clock;
        self.memory
            .update(range, |_, location| location.observe(clock));
    }

    fn publish(&mut self, range: Range<u64>, actor: Actor, clock: &Clock, accumulated: bool) {
        self.writes += 1;
        let write = Write {
            number: self.writes,
            actor,
            clock: clock.clone(),
        };
        self.memory.update(range, |_, location| {
            location.publish(write.clone(), accumulated)
        });
    }

    fn issue(
        &mut self,
        process: Process,
        actor: Actor,
        id: OperationId,
        site: Site,
        rma: Option<RmaTarget>,
    ) {
        let thread = self.thread(actor);
        thread.deeds += u64::from(rma.is_none_or(|rma| rma.action.writes()));
        let issued = thread.clock.clone();
        thread.clock.tick();
        let operation = Operation {
            site,
            issued,
            origin: [None, None],
            target: rma.map(|rma| pending(Kind::Target(rma), site, process, actor, id)),
            runs: Vec::new(),
            is_message: rma.is_none(),
            is_complete_at_origin: false,
        };
        self.operations.insert((process, id), operation);
    }

    fn cover(&mut self, process: Process, actor: Actor, id: OperationId, part: Part, bytes: Bytes) {
        let Some(operation) = self.operations.get_mut(&(process, id)) else {
            return;
        };
        let writes = part == Part::Sink;
        let access = match &operation.target {
            Some(target) if part == Part::Target => target.clone(),
            _ => {
                let kind = if operation.is_message {
                    Kind::Message { writes }
                } else {
                    Kind::Origin { writes }
                };
                let new = || pending(kind, operation.site, process, actor, id);
                operation.origin[usize::from(writes)]
                    .get_or_insert_with(new)
                    .clone()
            }
        };
        let range = match access.kind {
            Kind::Target(rma) => self.resolve(rma.space, bytes),
            _ => self.resolve(process, bytes),
        };
        if part == Part::Target
            && let Some(operation) = self.operations.get_mut(&(process, id))
        {
            if operation.runs.is_empty() {
                operation.runs.reserve_exact(1);
            }
            operation.runs.push(range.clone());
        }
        self.record(&access, range, actor);
    }

    fn land(&mut self, process: Process, id: OperationId) {
        let Some(operation) = self.operations.get(&(process, id)) else {
            return;
        };
        let Some((access, action)) = operation.at_target() else {
            return;
        };
        access.landed.set(true);
        let issued = operation.issued.clone();
        for run in operation.runs.clone() {
            self.publish(run, access.actor, &issued, action.is_atomic());
        }
    }

    fn fetch(&mut self, process: Process, actor: Actor, id: OperationId) {
        let Some(operation) = self.operations.get_mut(&(process, id)) else {
            return;
        };
        let Some((access, action)) = operation.at_target() else {
            return;
        };
        access.landed.set(true);
        let runs = std::mem::take(&mut operation.runs);
        let polls = !action.writes() && runs.len() == 1 && self.polls(actor, access.site, &runs[0]);
        if polls || action.is_atomic() {
            runs.into_iter().for_each(|run| self.observe(actor, run));
        }
    }

    fn merge_threads(&mut self, process: Process) {
        let first = self.actor(process, 0);
        for (_, actor) in self
            .actors
            .iter()
            .filter(|((owner, _), _)| *owner == process)
        {
            let clock = self.threads[actor.0 as usize].clock.clone();
            self.threads[first.0 as usize].clock.join(&clock);
        }
    }

    fn complete_at_origin(&mut self, process: Process, actor: Actor, id: OperationId) {
        let Some(operation) = self.operations.get_mut(&(process, id)) else {
            return;
        };
        let accesses = std::mem::take(&mut operation.origin);
        operation.is_complete_at_origin = true;
        if operation.target.is_none() {
            self.operations.remove(&(process, id));
        }
        self.complete(actor, accesses.into_iter().flatten());
    }

    fn take_target(&mut self, process: Process, id: OperationId) -> Option<Rc<Access>> {
        let operation = self.operations.get_mut(&(process, id))?;
        let access = operation.target.take();
        if operation.is_complete_at_origin {
            self.operations.remove(&(process, id));
        }
        access
    }

    /// A thread ticks after whatever hands its clock on, so nobody else has seen this moment yet.
    fn complete(&mut self, actor: Actor, accesses: impl IntoIterator<Item = Rc<Access>>) {
        let now = self.thread(actor).clock.now();
        accesses
            .into_iter()
            .for_each(|access| access.complete.set(Some(now)));
    }
}

fn pending(kind: Kind, site: Site, process: Process, actor: Actor, id: OperationId) -> Rc<Access> {
    Rc::new(Access {
        kind,
        site,
        process,
        actor,
        operation: Some(id),
        complete: Cell::new(None),
        landed: Cell::new(false),
    })
}
