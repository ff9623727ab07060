//! A rank's end of the log. It needs no `Runtime`, as loads and stores are reported from anywhere.

use super::event::{
    Bytes, Entry, Event, OperationId, Part, Reader, RmaTarget, Site, Text, Touch, Word,
};
use super::log::Area;
use super::memory::{self, Borrower};
use super::scheduler::Turns;
use super::stale::{self, Hold};
use crate::datatype::Span;
use crate::group::Process;
use crate::heap::Mapping;
use crate::memory::ViewMut;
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
/// And so many after each call, so that the flags of a loop that polls are not merged.
const PROMPT_AFTER_CALL: u32 = 32;
/// The bits of a line in the table.
pub const BUFFER: u8 = 1;
pub const WINDOW: u8 = 2;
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
    /// Loads from windows since the thread last called MPI or slept.
    loads: u32,
    hold: Option<Hold>,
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

    /// Logs that the thread's loads are made, and ends its hold.
    fn finish_loads(&self, thread: &mut Thread, calls: bool) {
        self.flush(thread);
        if thread.loads > 0 {
            self.push(thread, Event::Loaded { calls });
        }
        if calls {
            thread.loads = 0;
        }
        if let Some(hold) = thread.hold.take() {
            self.area.windows.release(hold);
        }
    }

    fn ask(&self, thread: &mut Thread, reader: Reader, current: Word) -> Option<Word> {
        self.flush(thread);
        self.area
            .windows
            .await_answer(|| self.push(thread, Event::Ask(reader, current)))
    }

    /// Notes what a store to a window replaces, or lets a load see an earlier value.
    fn prepare_for_window(&self, thread: &mut Thread, touch: &mut Touch, memory: ViewMut<'static>) {
        let windows = &self.area.windows;
        let is_shown = |thread: &Thread| {
            thread.hold.is_some_and(|it| it.is_stale) && stale::is_shown(touch.bytes)
        };
        if thread.hold.is_some_and(|it| !it.is_stale) || touch.writes && is_shown(thread) {
            self.finish_loads(thread, false);
        }
        windows.await_hold(thread.hold);
        let may_be_flag = touch.bytes.fits_word() && !touch.volatile;
        if touch.writes {
            touch.replaced = may_be_flag.then(|| stale::word_of(*memory));
            return;
        }
        thread.loads = thread.loads.saturating_add(1);
        if may_be_flag && !is_shown(thread) && stale::is_worth_asking(touch.site) {
            thread.hold = Some(windows.exclusively(thread.hold, || {
                let stale = self.ask(
                    thread,
                    Reader::Load(touch.site, touch.bytes),
                    stale::word_of(*memory),
                );
                windows.hold(thread.hold, memory, stale)
            }));
        }
        touch.is_stale = is_shown(thread);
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

/// The thread `calls` MPI or sleeps, or else is interrupted.
pub fn finish_loads(calls: bool) {
    with_thread(|recorder, thread| recorder.finish_loads(thread, calls));
}

pub fn is_instrumented() -> bool {
    RECORDER.get().is_some_and(|it| it.is_instrumented)
}

/// Carries out an operation alone, so that the log has operations in the order that they really had.
pub fn exclusively(work: impl FnOnce()) {
    finish_loads(true);
    let recorder = RECORDER.get().expect("the hooks come after the recorder");
    recorder.area.windows.exclusively(None, work);
}

/// An earlier value for a remote read to see. Only for use in `exclusively`.
pub fn ask_about_fetch(id: OperationId, current: Word) -> Option<Word> {
    with_thread(|recorder, thread| recorder.ask(thread, Reader::Fetch(id), current))?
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

/// Returns only if the analysis has found nothing erroneous so far. Were a rank to report a broken rule
/// without this, chance would decide which finding comes first.
pub fn await_analysis() {
    with_thread(|recorder, thread| {
        recorder.flush(thread);
        recorder.area.log.await_reader();
    });
}

/// A load or store of `memory` that the code which returns to `caller` is about to make.
pub fn touch(caller: usize, memory: ViewMut<'static>, mut touch: Touch) {
    with_thread(|recorder, thread| {
        let site = Site(caller.wrapping_sub(recorder.bias) as u64);
        let (bytes, writes) = (Bytes::at(memory.address(), memory.len()), touch.writes);
        (touch.site, touch.bytes, touch.in_window) = (site, bytes, has_bit(bytes, WINDOW));
        if touch.in_window {
            recorder.prepare_for_window(thread, &mut touch, memory);
        }
        thread.touches += 1;
        // Holding an access back is safe only while no other rank can look at the memory.
        if thread.touches <= PROMPT_TOUCHES
            || touch.in_window && !writes && thread.loads <= PROMPT_AFTER_CALL
            || thread.hold.is_some()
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
            run.replaced = run.replaced.filter(|_| run.bytes == bytes);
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
pub fn watch(bytes: Bytes, bit: u8) {
    if let Some(table) = WATCHED.get() {
        lines(table, bytes).for_each(|line| line.store(line.load(Relaxed) | bit, Relaxed));
    }
}

fn has_bit(bytes: Bytes, bits: u8) -> bool {
    let is_set = |line: &AtomicU8| line.load(Relaxed) & bits != 0;
    WATCHED
        .get()
        .is_some_and(|table| lines(table, bytes).any(is_set))
}

/// From the lowest byte of a span's data to the highest.
pub fn reach(span: &Span) -> Bytes {
    let reach = span.reach();
    let start = span.address.wrapping_add(reach.start as usize);
    Bytes::at(start, (reach.end - reach.start) as usize)
}

/// Whether a span may overlap a window, or a buffer that an operation has used.
pub fn is_watched(span: &Span) -> bool {
    span.bytes() > 0 && has_bit(reach(span), BUFFER | WINDOW)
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
        watch(bytes, BUFFER);
        log(Event::Covers { id, part, bytes });
    });
}

/// The operation is done with its local buffers.
pub fn complete_at_origin(id: OperationId) {
    memory::end_loan(Borrower::Operation(id));
    log(Event::CompleteAtOrigin(id));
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
    pub fn issue(
        &self,
        name: &str,
        rma: Option<RmaTarget>,
        has_request: bool,
    ) -> (OperationId, Site) {
        let (id, site) = (self.next_operation(), self.site(name));
        log(Event::Issue {
            id,
            site,
            rma,
            has_request,
        });
        (id, site)
    }

    pub fn next_operation(&self) -> OperationId {
        self.operations.update(|count| count + 1);
        OperationId(self.operations.get())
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
