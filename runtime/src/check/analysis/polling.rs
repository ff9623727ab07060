//! Tells polls from other reads. The unified model lets a load poll for a remote update, and a
//! remote read for a store (MPI 4.1 section 12.7).
//!
//! A poll is a read that comes back until the value changes. One that finds its flag set at once
//! looks like any racing read. So a racing read is shown the value from before the write, as it might
//! have been in another run, to see whether it comes back.

use super::access::Access;
use super::clock::{Actor, Clock, Moment};
use super::location::{Location, Write};
use super::ranges::Ranges;
use super::{Map, Set};
use crate::check::event::{Site, Word};
use std::cmp::Reverse;
use std::ops::Range;
use std::rc::Rc;

/// A site polls if it rereads a word so often, with calls but no communication in between.
const IDLE_REREADS: u32 = 2;
/// A loop that does communicate must reread a word so often, and stop when it changes.
const BUSY_REREADS: u32 = 12;
/// Of a word's updates, half this many of the first and of the latest are kept.
const MOST_UPDATES: usize = 32;
/// A table of more words than this starts afresh.
const MOST_WORDS: usize = 1 << 14;

#[derive(Default)]
pub struct Polling {
    sites: Map<Site, Verdict>,
    /// The words that are polled. Any read may look at one.
    flags: Set<u64>,
    updates: Map<u64, Vec<Update>>,
    threads: Map<Actor, Thread>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Polls,
    /// It rereads a word that no write has raced with yet. That says nothing of its other words.
    Rereads,
    /// A loop that communicates has seen its word change, and has not read it since.
    Stopped,
    /// It has read the word again, so it was not waiting for that.
    WentOn,
}

/// A write of at most a word.
struct Update {
    access: Rc<Access>,
    number: u64,
    begun: Moment,
    range: Range<u64>,
    replaced: Word,
}

#[derive(Default)]
pub struct Thread {
    /// Counts messages, remote updates, flags seen, and synchronisation with other ranks except by locks.
    pub communications: u64,
    /// Counts MPI calls and sleeps.
    pub calls: u64,
    /// The word that each site read last.
    latest: Map<Site, u64>,
    readings: Map<u64, Vec<Reading>>,
    /// The number of the write that was last seen at each flag.
    polled: Map<u64, u64>,
}

/// One site's reads of one word.
#[derive(Default)]
struct Reading {
    site: Site,
    /// The number of the write that it saw last.
    write: Option<u64>,
    communications: u64,
    calls: u64,
    rereads: u32,
    idle_rereads: u32,
    has_stopped: bool,
}

/// What a read gets.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Stale,
    Current(Option<&'a Write>),
}

fn entry<V: Default>(table: &mut Map<u64, V>, word: u64) -> &mut V {
    if table.len() > MOST_WORDS {
        table.clear();
    }
    table.entry(word).or_default()
}

impl Polling {
    pub fn thread(&mut self, actor: Actor) -> &mut Thread {
        self.threads.entry(actor).or_default()
    }

    pub fn polls(&self, site: Site) -> bool {
        self.sites.get(&site) == Some(&Verdict::Polls)
    }

    /// Whether a site's read of a word may race with a write.
    pub fn allows(&self, site: Site, word: u64) -> bool {
        let verdict = self.sites.get(&site);
        verdict.is_some_and(|&it| it != Verdict::WentOn) || self.flags.contains(&word)
    }

    pub fn add_flag(&mut self, word: u64) {
        self.flags.insert(word);
    }

    /// Whether a thread has long been reading one value at a site.
    pub fn has_waited(&self, actor: Actor, site: Site, word: u64) -> bool {
        let readings = self
            .threads
            .get(&actor)
            .and_then(|it| it.readings.get(&word));
        let mut readings = readings.into_iter().flatten();
        readings.any(|it| it.site == site && it.rereads >= BUSY_REREADS)
    }

    pub fn read(&mut self, actor: Actor, site: Site, word: u64, value: Value) {
        let known = self.sites.get(&site).copied();
        let verdict = match known {
            Some(Verdict::Polls) => {
                self.thread(actor).poll(word, value);
                known
            }
            _ => self.thread(actor).read(actor, site, word, value),
        };
        if matches!(verdict, Some(Verdict::Polls | Verdict::Rereads)) {
            self.add_flag(word);
        }
        match verdict {
            None | Some(Verdict::Rereads) => {}
            Some(Verdict::Stopped) if known == Some(Verdict::WentOn) => {}
            Some(verdict) => drop(self.sites.insert(site, verdict)),
        }
    }

    pub fn write(&mut self, access: &Rc<Access>, range: Range<u64>, write: &Write, replaced: Word) {
        // The thread resets its flag, and may then wait for it anew.
        self.thread(access.actor).readings.remove(&range.start);
        let updates = entry(&mut self.updates, range.start);
        if updates.len() == MOST_UPDATES {
            updates.remove(MOST_UPDATES / 2);
        }
        updates.push(Update {
            access: access.clone(),
            number: write.number,
            begun: write.clock.now(),
            range,
            replaced,
        });
    }

    /// The earliest value that a racing read may see in place of `current`, unless enough is known
    /// of its site or word. The read is a load, or else a one-sided operation's.
    pub fn stale_value(
        &self,
        (site, is_load): (Site, bool),
        (range, current): (Range<u64>, Word),
        memory: &Ranges<Location>,
        clock: &Clock,
    ) -> Option<Word> {
        let is_known = self
            .sites
            .get(&site)
            .is_some_and(|&it| it != Verdict::Stopped);
        if is_known
            || self.flags.contains(&range.start)
            || self.has_waited(clock.now().actor, site, range.start)
        {
            return None;
        }
        let may_poll_for = |write: &Access| write.is_at_target() == is_load;
        let is_unseen = |update: &&Update| {
            let location = memory.get(update.range.start.max(range.start));
            location.is_some_and(|location| {
                let has_passed = location.has_passed(&update.access, clock);
                may_poll_for(&update.access)
                    && location.unordered_writes(clock).any(may_poll_for)
                    && !has_passed.unwrap_or(clock.has_seen(update.begun))
            })
        };
        let starts = range.start.saturating_sub(size_of::<Word>() as u64)..range.end;
        let updates = starts
            .filter_map(|start| self.updates.get(&start))
            .flatten();
        let mut updates: Vec<_> = updates.filter(|it| it.range.end > range.start).collect();
        updates.sort_by_key(|it| Reverse(it.number));
        let mut value = current;
        for update in updates.into_iter().take_while(is_unseen) {
            for (address, byte) in update.range.clone().zip(update.replaced) {
                if range.contains(&address) {
                    value[(address - range.start) as usize] = byte;
                }
            }
        }
        (value != current).then_some(value)
    }
}

impl Thread {
    /// A poll that sees a new value has received a message, and what follows it is not idle.
    fn poll(&mut self, word: u64, value: Value) {
        if let Value::Current(Some(write)) = value {
            let seen = std::mem::replace(entry(&mut self.polled, word), write.number);
            self.communications += u64::from(seen != write.number);
        }
    }

    /// What a read shows about its site, if anything.
    fn read(&mut self, actor: Actor, site: Site, word: u64, value: Value) -> Option<Verdict> {
        let is_same_word = self.latest.insert(site, word) == Some(word);
        let readings = entry(&mut self.readings, word);
        let mut now = Reading {
            site,
            communications: self.communications,
            calls: self.calls,
            ..Reading::default()
        };
        let before = readings.iter().position(|it| it.site == site);
        let before = before.map(|index| readings.swap_remove(index));
        let (write, is_own) = match value {
            Value::Stale => (before.as_ref().and_then(|it| it.write), false),
            Value::Current(write) => (
                write.map(|it| it.number),
                write.is_none_or(|it| it.actor == actor),
            ),
        };
        now.write = write;
        let verdict = before.and_then(|before| {
            let has_changed = before.write != write && !is_own;
            let has_called = before.calls != now.calls;
            let is_idle = before.communications == now.communications;
            if before.write == write {
                now.rereads = before.rereads.saturating_add(1);
            }
            if is_idle {
                now.idle_rereads = before.idle_rereads + u32::from(has_called);
            }
            // Without a call, a loop over several words is more likely a computation.
            let has_spun = is_idle && has_changed && (has_called || is_same_word);
            now.has_stopped = has_changed && before.rereads >= BUSY_REREADS;
            let has_waited = now.idle_rereads >= IDLE_REREADS;
            if has_spun || has_waited && matches!(value, Value::Stale) {
                Some(Verdict::Polls)
            } else if has_waited {
                Some(Verdict::Rereads)
            } else if before.has_stopped {
                Some(Verdict::WentOn)
            } else {
                now.has_stopped.then_some(Verdict::Stopped)
            }
        });
        readings.push(now);
        verdict
    }
}
