//! Runs the analysis on a thread of the launcher, and puts its finding into words.

use super::analysis::{Access, Analysis, Conflict, Finding, Kind, Mismatch};
use super::event::{Entry, Event, Site, Text};
use super::log::{Area, POLL_INTERVAL};
use crate::group::Process;
use crate::op::Action;
use crate::sys::{self, backtrace};
use crate::world::World;
use crate::{report, rules, settings};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// How long a job goes on once its result is undefined, in case it is erroneous too. It may never end.
const AFTER_UNDEFINED: Duration = Duration::from_secs(10);

/// The analysis of a job whose ranks have not started yet.
pub struct Prepared(&'static Area);

pub struct Monitor {
    job_ended: Arc<AtomicBool>,
    /// Gives whether there was a finding.
    thread: JoinHandle<bool>,
}

impl Monitor {
    /// `None` unless the job is to be checked. The ranks reject any setting that is not valid.
    pub fn prepare(world: &World) -> io::Result<Option<Prepared>> {
        if !settings::check().unwrap_or(false) {
            return Ok(None);
        }
        let area = Area::of(world)?;
        area.is_read.store(true, Relaxed);
        area.scheduler.open(world, super::seed());
        Ok(Some(Prepared(area)))
    }

    /// Once the finding is settled the thread sends the launcher SIGTERM, which ends the job.
    pub fn start(Prepared(area): Prepared) -> io::Result<Self> {
        let job_ended = Arc::new(AtomicBool::new(false));
        let ended = job_ended.clone();
        let thread = std::thread::Builder::new()
            .name("mpi-monitor".into())
            .spawn(move || analyse(area, &ended))?;
        Ok(Self { job_ended, thread })
    }

    /// Once the ranks are gone, prints the finding and returns true if there is one.
    pub fn finish(self) -> bool {
        self.job_ended.store(true, Release);
        self.thread.thread().unpark();
        self.thread.join().expect("a panic aborts")
    }
}

fn analyse(area: &Area, job_ended: &AtomicBool) -> bool {
    let (mut analysis, mut names) = (Analysis::default(), Names::default());
    let mut undefined_since = None;
    loop {
        let is_last_round = job_ended.load(Acquire);
        let taken = area.log.drain(|entry| {
            names.learn(&entry);
            analysis.apply(entry);
            if let Event::Ask(reader, current) = entry.event {
                area.windows
                    .answer(analysis.stale_value(entry, reader, current));
            }
            !analysis.is_erroneous()
        });
        if analysis.is_undefined()
            && undefined_since.get_or_insert_with(Instant::now).elapsed() > AFTER_UNDEFINED
        {
            break;
        }
        match taken {
            None => break,
            Some(0) if is_last_round => break,
            Some(0) => area.windows.await_question(POLL_INTERVAL),
            Some(_) => {}
        }
    }
    // Until the job has ended the launcher reaps every child, and would take `addr2line` too.
    if !job_ended.load(Acquire) {
        sys::process::terminate_self();
    }
    while !job_ended.load(Acquire) {
        std::thread::park();
    }
    let finding = analysis.finding().map(|it| names.describe(it));
    let found = finding.inspect(|line| report::line(line)).is_some();
    // The launcher is about to exit, and need not free millions of records first.
    std::mem::forget(analysis);
    found
}

/// What is needed to name a site.
#[derive(Default)]
struct Names {
    programs: HashMap<Process, Vec<u8>>,
    /// The function called, and the return addresses.
    calls: HashMap<Site, (Text, Vec<u64>)>,
}

impl Names {
    fn learn(&mut self, entry: &Entry) {
        match entry.event {
            Event::Program(part) => {
                let path = self.programs.entry(entry.process).or_default();
                path.extend(part.iter().filter(|&&byte| byte != 0));
            }
            Event::Call { site, name } => drop(self.calls.insert(site, (name, Vec::new()))),
            Event::Frame { site, offset } => self.calls.entry(site).or_default().1.push(offset),
            _ => {}
        }
    }

    fn function(&self, access: &Access) -> String {
        match self.calls.get(&access.site) {
            Some((name, _)) => sys::text_before_nul(name),
            None if access.frees => "a call of free".into(),
            None if access.kind.writes() => "a store".into(),
            None => "a load".into(),
        }
    }

    /// " at FILE:LINE", or nothing if that is unknown. A library's header is better than nothing.
    fn at(&self, access: &Access) -> String {
        let path = self.programs.get(&access.process);
        let program = OsStr::from_bytes(path.map_or(&[], Vec::as_slice)).as_ref();
        let (own, call) = ([access.site.0], self.calls.get(&access.site));
        let offsets = call.map_or(&own[..], |(_, frames)| frames);
        let locate = |&offset: &u64| backtrace::positions(program, offset as usize);
        let positions: Vec<_> = offsets.iter().flat_map(locate).collect();
        let best = positions.iter().find(|it| backtrace::is_own(it));
        let best = best.or(positions.first());
        best.map_or(String::new(), |position| format!(" at {position}"))
    }

    fn describe(&self, finding: &Finding) -> String {
        // The line is that of an operation, and of the later one if both are.
        let (main, other) = match finding.later.kind {
            Kind::LoadOrStore { .. } => (&*finding.earlier, &*finding.later),
            _ => (&*finding.later, &*finding.earlier),
        };
        let is_message = |access: &Access| matches!(access.kind, Kind::Message { .. });
        let rule = match finding.conflict {
            Conflict::Overlap => &rules::OVERLAPPING_ENTRIES,
            Conflict::Accumulates(_) => &rules::CONFLICTING_ACCUMULATES,
            _ if matches!(main.kind, Kind::File(_)) => &rules::FILE_RACE,
            _ if main.is_at_target() || other.is_at_target() => &rules::WINDOW_RACE,
            _ if is_message(main) => &rules::MESSAGE_BUFFER_RACE,
            _ => &rules::ORIGIN_BUFFER_RACE,
        };
        let (function, what_it_does) = (self.function(main), what_it_does(main, finding));
        let (name, at) = (self.function(other), self.at(other));
        let other_access = format!("{name} by {}{at}", other.process);
        let text = match finding.conflict {
            Conflict::Overlap => {
                format!("it {what_it_does} twice, as entries of its datatype overlap")
            }
            Conflict::Accumulates(mismatch) => {
                let reason = explain(mismatch);
                format!(
                    "it {what_it_does} concurrently with {other_access}, and the two are not atomic: {reason}"
                )
            }
            Conflict::Race | Conflict::RaceUnlessPolling(_) => {
                let (verb, advice) = (verb(other), self.advice(finding));
                let same = if matches!(main.kind, Kind::File(_)) {
                    "bytes"
                } else {
                    "memory"
                };
                format!("it {what_it_does} while {other_access} {verb} the same {same}; {advice}")
            }
        };
        let (rank, name, section, at) = (main.process.0, rule.name, rule.section, self.at(main));
        let verdict = match finding.is_erroneous() {
            true => "invalid program",
            false => "undefined result",
        };
        format!(
            "mpi[{rank}]: {verdict}: {name} in {function} (MPI 4.1 section {section}){at}: {text}"
        )
    }

    fn advice(&self, Finding { earlier, later, .. }: &Finding) -> &'static str {
        match earlier.kind {
            Kind::File(one)
                if matches!(later.kind, Kind::File(other) if other.opening == one.opening)
                    && earlier.process == later.process =>
            {
                "complete the request first"
            }
            Kind::File(_) => {
                "give them different bytes, or between the two call MPI_File_sync, synchronize the ranks, and call MPI_File_sync again"
            }
            _ if later.frees
                && !self.at(later).is_empty()
                && self.at(earlier) == self.at(later) =>
            {
                "the buffer is a temporary, such as the compiler's copy of an array section, which does not outlast its statement"
            }
            Kind::Message { .. } if earlier.actor == later.actor => "complete the request first",
            Kind::Origin { .. } if earlier.actor == later.actor => {
                "complete the first at its origin before the second begins, as with a flush, an unlock or a fence"
            }
            Kind::Target(_) if earlier.actor == later.actor => {
                "complete the first at its target before the second begins, as with MPI_Win_flush, an unlock or a fence"
            }
            _ if earlier.process == later.process => {
                "complete one, and synchronize the threads, before the other begins"
            }
            _ => "complete one, and synchronize the ranks, before the other begins",
        }
    }
}

fn verb(access: &Access) -> &'static str {
    match access.kind {
        kind if !kind.writes() => "reads",
        Kind::Target(rma) if rma.action != Action::Write => "updates",
        _ => "writes",
    }
}

fn what_it_does(access: &Access, finding: &Finding) -> String {
    let what = match (access.kind, &finding.offsets) {
        (Kind::Target(rma), Some(bytes)) => {
            let (first, last) = (bytes.start, bytes.end - 1);
            format!("bytes {first} to {last} of the window of {}", rma.target)
        }
        (Kind::File(_), Some(bytes)) => {
            format!("bytes {} to {} of the file", bytes.start, bytes.end - 1)
        }
        (Kind::Target(rma), None) => format!("the window of {}", rma.target),
        _ => "its local buffer".into(),
    };
    format!("{} {what}", verb(access))
}

fn explain(mismatch: Mismatch) -> String {
    match mismatch {
        Mismatch::Window => "they go through different windows".into(),
        Mismatch::Type(one, other) => {
            format!("one is of {} and the other of {}", one.name(), other.name())
        }
        Mismatch::Alignment => "their elements overlap in part".into(),
        Mismatch::Operation(one, other) => format!(
            "one uses {} and the other {}, which the window's accumulate_ops does not allow",
            one.name(),
            other.name()
        ),
    }
}
