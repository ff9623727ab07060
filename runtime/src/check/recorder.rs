//! A rank's end of the log. It needs no `Runtime`, as loads and stores are reported from anywhere.

use super::event::{Bytes, Entry, Event, OperationId, Part, RmaTarget, Site, Text, Touch};
use super::log::Area;
use super::scheduler::Turns;
use crate::datatype::Span;
use crate::group::Process;
use crate::heap::Mapping;
use crate::sys::{backtrace, padded_text};
use crate::world::World;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

/// The program's table has a byte for each line of this many bytes, and wraps round.
const LINE_BITS: u32 = 6;
/// How many arrays a loop may walk at once and still have its accesses merged.
const OPEN_RUNS: usize = 6;
/// So many of a thread's first accesses are logged at once, so that a crash does not lose them.
const PROMPT_TOUCHES: u64 = 10_000;
/// The length of the table, for a program that brings none.
const OWN_TABLE: usize = 1 << 16;

pub struct Recorder {
    area: &'static Area,
    turns: Turns,
    bias: usize,
    /// Whether the program reports its loads and stores.
    is_instrumented: bool,
}

static RECORDER: OnceLock<Recorder> = OnceLock::new();
/// Where an instrumented program looks up whether an access is worth reporting.
pub static WATCHED: OnceLock<&'static [AtomicU8]> = OnceLock::new();
/// The program's threads synchronise in ways that are not followed, so all count as one.
pub static THREADS_MERGED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Thread {
    number: u32,
    /// Whether this is the thread that takes the rank's turns.
    takes_turns: bool,
    /// Loads and stores not yet logged, which the next ones may extend.
    runs: [Touch; OPEN_RUNS],
    open: usize,
    touches: u64,
}

thread_local! {
    static THREAD: RefCell<Thread> = RefCell::default();
}

/// Does nothing in a signal handler that has interrupted the recorder.
fn with_thread<T>(work: impl FnOnce(&Recorder, &mut Thread) -> T) -> Option<T> {
    let recorder = RECORDER.get()?;
    THREAD.with(|thread| Some(work(recorder, &mut *thread.try_borrow_mut().ok()?)))
}

impl Recorder {
    fn push(&self, thread: &Thread, event: Event) {
        if thread.takes_turns {
            self.area.scheduler.beat();
        }
        let is_merged = THREADS_MERGED.load(Relaxed);
        self.area.log.push(Entry {
            process: self.turns.me,
            thread: if is_merged { 0 } else { thread.number },
            event,
        });
    }

    fn flush(&self, thread: &mut Thread) {
        for index in 0..std::mem::take(&mut thread.open) {
            self.push(thread, Event::Touch(thread.runs[index]));
        }
    }
}

/// Begins to record, and waits for the rank's first turn.
pub fn start(area: &'static Area, world: World, me: Process) {
    let turns = Turns {
        scheduler: &area.scheduler,
        world,
        me,
    };
    RECORDER.get_or_init(|| Recorder {
        area,
        turns,
        bias: backtrace::program_bias(),
        is_instrumented: WATCHED.get().is_some(),
    });
    WATCHED.get_or_init(|| Vec::from_iter((0..OWN_TABLE).map(|_| AtomicU8::new(0))).leak());
    with_thread(|_, thread| thread.takes_turns = true);
    turns.await_turn();
    let program = std::env::current_exe().unwrap_or_default();
    let path = program.as_os_str().as_encoded_bytes();
    for part in path.chunks(size_of::<Text>()) {
        log(Event::Program(padded_text(part)));
    }
}

/// The rank has finalized, and takes no more turns.
pub fn stop() {
    if let Some(turns) = turns() {
        turns.leave();
    }
    with_thread(|_, thread| thread.takes_turns = false);
}

pub fn me() -> Option<Process> {
    RECORDER.get().map(|recorder| recorder.turns.me)
}

/// The rank's turns, if this thread takes them. All that the thread has done is then in the log.
pub fn turns() -> Option<Turns> {
    with_thread(|recorder, thread| {
        recorder.flush(thread);
        (thread.takes_turns && recorder.turns.is_scheduling()).then_some(recorder.turns)
    })?
}

pub fn stop_scheduling(reason: &str) {
    if let Some(recorder) = RECORDER
        .get()
        .filter(|recorder| recorder.turns.is_scheduling())
    {
        recorder.turns.stop_scheduling(reason);
    }
}

/// Gives the calling thread another number, and returns the one that it had.
pub fn renumber_thread(number: u32) -> u32 {
    let renumber = |recorder: &Recorder, thread: &mut Thread| {
        recorder.flush(thread);
        std::mem::replace(&mut thread.number, number)
    };
    with_thread(renumber).unwrap_or(0)
}

pub fn log(event: Event) {
    with_thread(|recorder, thread| {
        recorder.flush(thread);
        recorder.push(thread, event);
    });
}

/// Returns only if the analysis has no certain finding so far. Were a rank to report a broken rule
/// without this, chance would decide which finding comes first.
pub fn await_analysis() {
    with_thread(|recorder, thread| {
        recorder.flush(thread);
        recorder.area.log.await_reader();
    });
}

/// A load or store, made by the code that returns to `caller`.
pub fn touch(caller: usize, bytes: Bytes, writes: bool, volatile: bool) {
    with_thread(|recorder, thread| {
        let site = Site(caller.wrapping_sub(recorder.bias) as u64);
        let touch = Touch {
            site,
            bytes,
            writes,
            volatile,
        };
        thread.touches += 1;
        // Holding an access back is safe only while no other rank can look at the memory.
        if thread.touches <= PROMPT_TOUCHES
            || !thread.takes_turns
            || !recorder.turns.is_scheduling()
        {
            recorder.flush(thread);
            return recorder.push(thread, Event::Touch(touch));
        }
        let joins = |run: &&mut Touch| {
            (run.site, run.writes) == (site, writes)
                && run.bytes.start <= bytes.end
                && bytes.start <= run.bytes.end
        };
        if let Some(run) = thread.runs[..thread.open].iter_mut().find(joins) {
            run.bytes.start = run.bytes.start.min(bytes.start);
            run.bytes.end = run.bytes.end.max(bytes.end);
            return;
        }
        if thread.open == OPEN_RUNS {
            recorder.flush(thread);
        }
        thread.runs[thread.open] = touch;
        thread.open += 1;
    });
}

fn lines(table: &[AtomicU8], bytes: Bytes) -> impl Iterator<Item = &AtomicU8> {
    let lines = bytes.start >> LINE_BITS..bytes.end.div_ceil(1 << LINE_BITS);
    let slot = |line| &table[line as usize & (table.len() - 1)];
    lines.take(table.len()).map(slot)
}

/// Has the program report its loads and stores of these bytes from now on.
pub fn watch(bytes: Bytes) {
    if let Some(table) = WATCHED.get() {
        lines(table, bytes).for_each(|line| line.store(1, Relaxed));
    }
}

/// Whether a span may overlap a window, or a buffer that an operation has used.
pub fn is_watched(span: &Span) -> bool {
    let reach = span.reach();
    let start = span.address.wrapping_add(reach.start as usize);
    let bytes = Bytes::at(start, (reach.end - reach.start) as usize);
    let table = WATCHED.get().filter(|_| span.bytes() > 0);
    table.is_some_and(|table| lines(table, bytes).any(|line| line.load(Relaxed) != 0))
}

/// Visits the runs of the first `bytes` of a span's data.
pub fn each_run(span: &Span, bytes: usize, mut visit: impl FnMut(Bytes)) {
    match span.contiguous() {
        _ if bytes == 0 => {}
        Some(address) => visit(Bytes::at(address, bytes)),
        None => span.runs(0..bytes, &mut |address, length| {
            visit(Bytes::at(address, length))
        }),
    }
}

/// Logs the first `length` bytes of a local buffer as an operation's.
pub fn cover(id: OperationId, part: Part, buffer: &Span, length: usize) {
    each_run(buffer, length, |bytes| {
        watch(bytes);
        log(Event::Covers { id, part, bytes });
    });
}

/// Logs which part of the shared heap a mapping's addresses stand for, or that they no longer do.
pub fn log_mapping(mapping: &Mapping, is_mapped: bool) {
    if let Some((pages, offset)) = mapping.shared_pages() {
        let (bytes, offset) = (
            Bytes::at(pages.start, pages.len()),
            is_mapped.then_some(offset),
        );
        log(Event::Mapped { bytes, offset });
    }
}

/// Numbers the rank's operations, and describes each site that calls MPI once.
#[derive(Default)]
pub struct Calls {
    sites: RefCell<HashSet<Site>>,
    operations: Cell<u64>,
}

impl Calls {
    /// Logs that the current call begins an operation.
    pub fn issue(&self, name: &str, rma: Option<RmaTarget>) -> OperationId {
        self.operations.update(|count| count + 1);
        let (id, site) = (OperationId(self.operations.get()), self.site(name));
        log(Event::Issue { id, site, rma });
        id
    }

    /// Where the current call comes from.
    pub fn site(&self, name: &str) -> Site {
        const CALL: u64 = 1 << 63;
        let recorder = RECORDER.get().expect("the hooks come after the recorder");
        // A binding such as rsmpi puts frames of its own between the program and MPI.
        let mut frames = [0; 6];
        let depth = if recorder.is_instrumented { 1 } else { 6 };
        let found = backtrace::callers(&mut frames[..depth]);
        let frames = &mut frames[..found];
        frames.iter_mut().for_each(|it| *it -= recorder.bias);
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((name, &*frames));
        let (site, name) = (Site(hash | CALL), padded_text(name.as_bytes()));
        if self.sites.borrow_mut().insert(site) {
            log(Event::Call { site, name });
            for offset in frames.iter().map(|&offset| offset as u64) {
                log(Event::Frame { site, offset });
            }
        }
        site
    }
}
