//! Finds races in a sequence of events, by happens-before. It knows nothing of how they were logged.
//!
//! An access lasts from the call that begins it to the call that the standard says completes it.
//! Two accesses are ordered if the end of one happens before the beginning of the other.

mod access;
mod clock;
mod files;
mod findings;
mod flushes;
mod location;
mod operations;
mod polling;
mod ranges;

pub use access::{Access, Conflict, Kind, Mismatch};
pub use findings::Finding;

use super::event::{Bytes, Entry, Event, Key, OperationId, Reader, Site, Touch, Word};
use crate::group::Process;
use clock::{Actor, Clock};
use findings::Findings;
use flushes::Flushes;
use location::{Location, Write};
use operations::Operation;
use polling::{Polling, Value};
use ranges::Ranges;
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
type Set<T> = HashSet<T, BuildHasherDefault<Multiplier>>;

struct Thread {
    clock: Clock,
    /// The flag that the thread has just loaded. A load is logged before it is made, so the write
    /// that it saw may come later in the log.
    polled: Option<Polled>,
}

struct Polled {
    site: Site,
    range: Range<u64>,
    /// The number of the latest write when the load was logged.
    write: Option<u64>,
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
    /// Only for ranks that have started a thread.
    flushes: Map<Process, Flushes>,
    files: files::Files,
    writes: u64,
    polling: Polling,
    findings: Findings,
}

fn private(process: Process, bytes: Bytes) -> Range<u64> {
    let number =
        |address: u64| u64::from(process.0) << ADDRESS_BITS | address.min((1 << ADDRESS_BITS) - 1);
    number(bytes.start)..number(bytes.end)
}

impl Analysis {
    pub fn is_erroneous(&self) -> bool {
        self.findings.erroneous.is_some()
    }

    /// Whether there is a conflict in a window that no later event can withdraw.
    pub fn is_undefined(&self) -> bool {
        self.findings.undefined.is_some()
    }

    pub fn finding(&self) -> Option<&Finding> {
        self.findings.gravest(&self.polling)
    }

    /// The answer to `Event::Ask`.
    pub fn stale_value(&mut self, entry: Entry, reader: Reader, current: Word) -> Option<Word> {
        let actor = self.actor(entry.process, entry.thread);
        let (read, range, clock) = match reader {
            Reader::Load(site, bytes) => {
                let clock = &self.threads[actor.0 as usize].clock;
                ((site, true), self.resolve(entry.process, bytes), clock)
            }
            Reader::Fetch(id) => {
                let operation = self.operations.get(&(entry.process, id))?;
                (
                    (operation.site, false),
                    operation.runs.first()?.clone(),
                    &operation.issued,
                )
            }
        };
        self.polling
            .stale_value(read, (range, current), &self.memory, clock)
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
        if let Some(polled) = self.thread(actor).polled.take() {
            self.finish_load(actor, polled);
        }
        match event {
            Event::Program(_) | Event::Call { .. } | Event::Frame { .. } | Event::Ask(..) => {}
            Event::Mapped { bytes, offset } => self.map(private(process, bytes), offset),
            Event::Touch(touch) => self.touch(process, actor, touch),
            Event::Forget(bytes) => self
                .memory
                .remove_if(private(process, bytes), |it| !it.is_in_use()),
            Event::Loaded { calls } => self.polling.thread(actor).calls += u64::from(calls),
            Event::Issue {
                id,
                site,
                rma,
                has_request,
            } => self.issue((process, id), actor, site, rma, has_request),
            Event::Covers { id, part, bytes } => self.cover(process, actor, id, part, bytes),
            Event::Written { id, replaced } => self.land((process, id), replaced),
            Event::Fetched { id, is_stale } => self.fetch((process, id), actor, is_stale),
            Event::MergeThreads => self.merge_threads(process),
            Event::CompleteAtOrigin(id) => self.complete_at_origin((process, id), actor),
            Event::CompleteAtTarget(id) => self.complete_at_target((process, id), actor),
            Event::RequestEnded { id, seen } => self.end_request((process, id), actor, seen),
            Event::CompleteOn { id, key } => self.entrust((process, id), key),
            Event::Flushed(flush) => {
                if let Some(flushes) = self.flushes.get_mut(&process) {
                    flushes.flush(flush, &self.threads[actor.0 as usize].clock);
                }
            }
            Event::EndExposure(key) => {
                for access in self.entrusted.remove(&key).into_iter().flatten() {
                    access.complete(&self.thread(actor).clock);
                }
            }
            Event::FileSynced(opening) => self.sync_file(process, actor, opening),
            Event::FileIssue(id, site, file) => {
                self.issue_on_file((process, id), actor, site, file)
            }
            Event::FileCovers(id, bytes) => self.cover_file((process, id), actor, bytes),
            Event::FileComplete(id) => self.complete_on_file((process, id), actor),
            Event::Release(key) => {
                match key {
                    Key::Object(..) => drop(self.flushes.entry(process).or_default()),
                    Key::Lock(..) => {}
                    _ => self.polling.thread(actor).communications += 1,
                }
                let thread = self.thread(actor);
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

    /// Adds an access, and returns whether it conflicts with another.
    fn record(&mut self, access: &Rc<Access>, range: Range<u64>, actor: Actor) -> bool {
        let phase = access.kind.phase(range.start);
        let clock = &self.threads[actor.0 as usize].clock;
        let (findings, mappings, mut conflicts) = (&mut self.findings, &self.mappings, false);
        self.memory.update(range, |piece, location| {
            location.add(access, phase, clock, |earlier, conflict| {
                let offsets = [earlier, access].into_iter().find_map(|access| {
                    let Kind::Target(rma) = access.kind else {
                        return None;
                    };
                    let base = private(rma.space, Bytes::at(rma.base? as usize, 0)).start;
                    let base = base + mappings.get(base).copied().unwrap_or(0);
                    Some(piece.start.checked_sub(base)?..piece.end - base)
                });
                conflicts = true;
                findings.add(Finding {
                    earlier: earlier.clone(),
                    later: access.clone(),
                    conflict,
                    start: piece.start,
                    offsets,
                });
            });
        });
        conflicts
    }

    fn touch(&mut self, process: Process, actor: Actor, touch: Touch) {
        let Touch {
            site,
            writes,
            volatile,
            ..
        } = touch;
        let range = self.resolve(process, touch.bytes);
        let mut access = Access::new(
            Kind::LoadOrStore { writes, volatile },
            site,
            process,
            actor,
            None,
        );
        access.frees = touch.frees;
        access.landed.set(true);
        access.complete(&self.thread(actor).clock);
        let access = Rc::new(access);
        if writes {
            self.record(&access, range.clone(), actor);
            let clock = self.thread(actor).clock.clone();
            self.thread(actor).clock.tick();
            return self.publish(&access, range, &clock, touch.replaced);
        }
        let is_poll = !touch.is_stale && (volatile || self.polling.polls(site));
        if is_poll {
            self.observe(actor, range.clone());
        }
        let races = self.record(&access, range.clone(), actor);
        let may_be_flag = touch.in_window && range.end - range.start <= WIDEST_FLAG;
        let write = self.memory.get(range.start).and_then(Location::last_write);
        if may_be_flag && volatile {
            self.polling.add_flag(range.start);
        } else if may_be_flag {
            let value = if touch.is_stale {
                Value::Stale
            } else {
                Value::Current(write)
            };
            self.polling.read(actor, site, range.start, value);
        }
        if touch.is_stale {
            return;
        }
        let is_foreign = write.is_some_and(|it| it.storer != Some(process));
        if is_poll || may_be_flag {
            let (range, write) = (range.clone(), write.map(|it| it.number));
            self.thread(actor).polled = Some(Polled { site, range, write });
        }
        // A racing load brings order at once. Unless it turns out to poll, it is a finding itself.
        if !is_poll && (races || may_be_flag && is_foreign) {
            self.observe(actor, range);
        }
    }

    /// A load that was logged before the latest write may have seen it.
    fn finish_load(&mut self, actor: Actor, Polled { site, range, write }: Polled) {
        let latest = self.memory.get(range.start).and_then(Location::last_write);
        if latest.map(|it| it.number) == write {
            return;
        }
        if self.polling.has_waited(actor, site, range.start) {
            self.polling
                .read(actor, site, range.start, Value::Current(latest));
        }
        self.observe(actor, range);
    }

    fn observe(&mut self, actor: Actor, range: Range<u64>) {
        let clock = &mut self.threads[actor.0 as usize].clock;
        self.memory
            .update(range, |_, location| location.observe(clock));
    }

    /// Lets whoever sees a write learn of all that is in `clock`.
    fn publish(
        &mut self,
        access: &Rc<Access>,
        range: Range<u64>,
        clock: &Clock,
        replaced: Option<Word>,
    ) {
        self.writes += 1;
        let write = Write {
            number: self.writes,
            actor: access.actor,
            storer: (!access.is_at_target()).then_some(access.process),
            clock: clock.clone(),
        };
        let accumulated = match access.kind {
            Kind::Target(rma) => rma.action.is_atomic(),
            kind => matches!(kind, Kind::LoadOrStore { volatile: true, .. }),
        };
        if let Some(replaced) = replaced {
            self.polling.write(access, range.clone(), &write, replaced);
        }
        self.memory.update(range, |_, location| {
            location.publish(write.clone(), accumulated)
        });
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
}
