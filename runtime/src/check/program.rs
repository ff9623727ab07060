//! The entry points through which an instrumented program reports its loads, stores and threads.
//! `mpirepro check` links their callers into the program. Outside `check` they do nothing.

use super::event::{Bytes, Event, Key, Touch};
use super::memory::{FIND_BLOCK, HeapBlock};
use super::recorder::{self, THREADS_MERGED, WATCHED};
use crate::memory::ViewMut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};
use std::time::Duration;

/// Each thread widens every clock, so past this many they count as one.
const MOST_THREADS: u32 = 512;

/// The thread numbers given out so far.
static THREADS: AtomicU32 = AtomicU32::new(0);

/// # Safety
/// The table lasts as long as the process, and its length is a power of two.
#[unsafe(no_mangle)]
unsafe extern "C" fn mpirepro_check_register(table: *const AtomicU8, length: usize) {
    // SAFETY: the caller's promise.
    WATCHED.get_or_init(|| unsafe { std::slice::from_raw_parts(table, length) });
}

/// `find` fills in the block of the program's heap that holds an address, and says whether there is one.
#[unsafe(no_mangle)]
extern "C" fn mpirepro_check_register_heap(find: extern "C" fn(usize, &mut HeapBlock) -> bool) {
    FIND_BLOCK.get_or_init(|| find);
}

/// # Safety
/// The program is about to make this access. A window is writable, also where it is only loaded.
#[unsafe(no_mangle)]
unsafe extern "C" fn mpirepro_check_access(
    address: usize,
    length: usize,
    writes: bool,
    volatile: bool,
    caller: usize,
) {
    let touch = Touch {
        writes,
        volatile,
        ..Touch::default()
    };
    // SAFETY: the caller's promise. Only a word that an operation has written is written here.
    recorder::touch(caller, unsafe { ViewMut::new(address, length) }, touch);
}

/// # Safety
/// The program is about to free this block.
#[unsafe(no_mangle)]
unsafe extern "C" fn mpirepro_check_free(address: usize, length: usize, caller: usize) {
    let touch = Touch {
        writes: true,
        frees: true,
        ..Touch::default()
    };
    // SAFETY: the caller's promise.
    recorder::touch(caller, unsafe { ViewMut::new(address, length) }, touch);
    recorder::log(Event::Forget(Bytes::at(address, length)));
}

/// The memory is newly allocated, and may have been another thread's.
#[unsafe(no_mangle)]
extern "C" fn mpirepro_check_forget(address: usize, length: usize) {
    if THREADS.load(Relaxed) > 0 {
        recorder::log(Event::Forget(Bytes::at(address, length)));
    }
}

/// The program has run for a while, and may be spinning on a flag.
#[unsafe(no_mangle)]
extern "C" fn mpirepro_check_pause() {
    recorder::finish_loads(false);
    if let Some(turns) = recorder::turns() {
        turns.after_polling();
    }
}

/// False if the caller has to do its own sleeping.
#[unsafe(no_mangle)]
extern "C" fn mpirepro_check_sleep(seconds: u64, nanoseconds: u32) -> bool {
    recorder::finish_loads(true);
    let time =
        Duration::from_secs(seconds).saturating_add(Duration::from_nanos(nanoseconds.into()));
    recorder::turns().map(|turns| turns.sleep(time)).is_some()
}

/// A number for a thread that is about to start, or 0 before `MPI_Init`, when nothing is recorded.
#[unsafe(no_mangle)]
extern "C" fn mpirepro_check_new_thread() -> u32 {
    let number = recorder::me().map_or(0, |_| THREADS.fetch_add(1, Relaxed) + 1);
    if number > MOST_THREADS {
        mpirepro_check_merge_threads();
    }
    number
}

/// Returns the number that the calling thread had.
#[unsafe(no_mangle)]
extern "C" fn mpirepro_check_become(thread: u32) -> u32 {
    recorder::renumber_thread(thread)
}

#[unsafe(no_mangle)]
extern "C" fn mpirepro_check_merge_threads() {
    if THREADS.load(Relaxed) > 0 && !THREADS_MERGED.load(Relaxed) {
        recorder::log(Event::MergeThreads);
    }
    THREADS_MERGED.store(true, Relaxed);
}

fn log_object(address: usize, event: fn(Key) -> Event) {
    if let Some(owner) = recorder::me().filter(|_| THREADS.load(Relaxed) > 0) {
        recorder::finish_loads(false);
        recorder::log(event(Key::Object(owner, address as u64)));
    }
}

#[unsafe(no_mangle)]
extern "C" fn mpirepro_check_release(object: usize) {
    log_object(object, Event::Release);
}

#[unsafe(no_mangle)]
extern "C" fn mpirepro_check_acquire(object: usize) {
    log_object(object, Event::Acquire);
}
