//! A rank's end of the log. It needs no `Runtime`, as loads and stores are reported from anywhere.

use super::Area;
use super::event::{Bytes, Entry, Event, Site, Text, Touch};
use super::turns::Turns;
use crate::datatype::Span;
use crate::sys::backtrace;
use crate::world::{Process, World};
use std::cell::RefCell;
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

// SAFETY: a recorder is only a view of memory that is made to be shared.
unsafe impl Send for Recorder {}
// SAFETY: as above.
unsafe impl Sync for Recorder {}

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
            self.area.rota.beat();
        }
        let thread = if THREADS_MERGED.load(Relaxed) {
            0
        } else {
            thread.number
        };
        self.area.log.push(Entry {
            process: self.turns.me,
            thread,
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
        rota: &area.rota,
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
    for part in program
        .as_os_str()
        .as_encoded_bytes()
        .chunks(size_of::<Text>())
    {
        log(Event::Program(text(part)));
    }
}

/// The rank has finalized, and takes no more turns.
pub fn stop() {
    if let Some(turns) = turns() {
        turns.leave();
    }
    with_thread(|_, thread| thread.takes_turns = false);
}

fn text(bytes: &[u8]) -> Text {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

pub fn me() -> Option<Process> {
    RECORDER.get().map(|recorder| recorder.turns.me)
}

/// The rank's turns, if this thread takes them. All that the thread has done is then in the log.
pub fn turns() -> Option<Turns> {
    with_thread(|recorder, thread| {
        recorder.flush(thread);
        (thread.takes_turns && recorder.turns.in_force()).then_some(recorder.turns)
    })?
}

pub fn dissolve_turns(reason: &str) {
    if let Some(recorder) = RECORDER.get().filter(|recorder| recorder.turns.in_force()) {
        recorder.turns.dissolve(reason);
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
/// without this, chance would decide which finding comes first. Safe to call in any run.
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
        if thread.touches <= PROMPT_TOUCHES || !thread.takes_turns || !recorder.turns.in_force() {
            recorder.flush(thread);
            return recorder.push(thread, Event::Touch(touch));
        }
        let joins = |run: &&mut Touch| {
            (run.site, run.writes) == (site, writes)
                && run.bytes.start <= bytes.end
                && bytes.start <= run.bytes.end
        };
        if let Some(run) = thread.runs[..thread.open].iter_mut().find(joins) {
            run.bytes = Bytes {
                start: run.bytes.start.min(bytes.start),
                end: run.bytes.end.max(bytes.end),
            };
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
    lines
        .take(table.len())
        .map(|line| &table[line as usize & (table.len() - 1)])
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
    let bytes = Bytes::at(
        span.address.wrapping_add(reach.start as usize),
        (reach.end - reach.start) as usize,
    );
    span.bytes() > 0
        && WATCHED
            .get()
            .is_some_and(|table| lines(table, bytes).any(|line| line.load(Relaxed) != 0))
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

/// The sites of MPI calls that the analysis has been told of.
#[derive(Default)]
pub struct Sites(HashSet<Site>);

impl Sites {
    /// Where the current call comes from.
    pub fn of_call(&mut self, name: &str) -> Site {
        const CALL: u64 = 1 << 63;
        let (bias, is_instrumented) = RECORDER
            .get()
            .map_or((0, false), |it| (it.bias, it.is_instrumented));
        // A binding such as rsmpi puts frames of its own between the program and MPI.
        let mut frames = [0; 6];
        let depth = if is_instrumented { 1 } else { frames.len() };
        let found = backtrace::callers(&mut frames[..depth]);
        let frames = &mut frames[..found];
        frames.iter_mut().for_each(|address| *address -= bias);
        let site =
            Site(BuildHasherDefault::<DefaultHasher>::default().hash_one((name, &*frames)) | CALL);
        if self.0.insert(site) {
            log(Event::Call {
                site,
                name: text(name.as_bytes()),
            });
            frames.iter().for_each(|&offset| {
                log(Event::Frame {
                    site,
                    offset: offset as u64,
                })
            });
        }
        site
    }
}
