//! The memory file that a job's ranks and launcher share: a header, a block for each rank, two
//! channels for each ordered pair of ranks, and then the shared heap.

use crate::coll::Ledger;
use crate::remote::Desk;
use crate::shm::barrier::Barrier;
use crate::shm::channel::Channel;
use crate::shm::doorbell::Doorbell;
use crate::shm::{Padded, Shared};
use crate::sys::{self, MemoryFile};
use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

pub const MAX_RANKS: usize = 1024;
pub const CELLS: usize = 128;
/// Names the descriptor under which a rank inherits the file.
pub const FILE_VARIABLE: &str = "MPIREPRO_RT_JOB";

/// The file is sparse and heap offsets are never reused, so it is as long as a file can well be.
const FILE_LENGTH: u64 = 1 << 62;
/// The first bytes of the file.
pub const MAGIC: [u8; 8] = *b"mpirepro";
/// Room for `check`, which lays it out as it likes.
const CHECK_LENGTH: u64 = 1 << 44;

/// A rank in `MPI_COMM_WORLD`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Process(pub u32);

impl Process {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::fmt::Display for Process {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "rank {}", self.0)
    }
}

#[repr(C)]
pub struct WorldHeader {
    magic: AtomicU64,
    size: AtomicU32,
    /// The launcher's process id; 0 in a singleton.
    pub launcher: AtomicI32,
    /// Whether ranks outnumber cores.
    pub oversubscribed: AtomicBool,
    /// The microsecond on `sys::clock` until which some rank's core counts as busy with other work.
    pub contended_until: AtomicU64,
    /// Taken by the one rank that gets to report a fatal error.
    pub failing: AtomicBool,
    /// Set by the launcher, to ask each rank what it waits for.
    pub deadlocked: AtomicBool,
    pub contexts: AtomicU32,
    pub heap_top: AtomicU64,
    pub finalize: Barrier,
    pub ledger: Ledger,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Unstarted,
    Running,
    Finalizing,
    Finalized,
    /// The rank has said why the job ends.
    Aborted,
}

#[repr(C)]
pub struct RankBlock {
    pub doorbell: Padded<Doorbell>,
    phase: AtomicU8,
    pub pid: AtomicI32,
    /// In a oversubscribed job, the core on which the rank lately yielded, plus one.
    pub core: AtomicUsize,
    /// Where the rank maps the header, for testing whether its memory can be read.
    pub header_address: AtomicUsize,
    /// One bit for each rank that has ever sent to this one, and their number.
    pub contacts: [AtomicU64; MAX_RANKS / 64],
    pub contact_count: AtomicU32,
    /// What the rank waits for in a deadlock, and whether it has written that.
    pub described: AtomicBool,
    waits_for: [AtomicU8; 1024],
    pub desk: Desk,
}

impl RankBlock {
    pub fn phase(&self) -> Phase {
        use Phase::*;
        [Unstarted, Running, Finalizing, Finalized, Aborted][usize::from(self.phase.load(Acquire))]
    }

    pub fn set_phase(&self, phase: Phase) {
        self.phase.store(phase as u8, Release);
    }

    pub fn describe_wait(&self, text: &str) {
        for (slot, byte) in self.waits_for.iter().zip(text.bytes()) {
            slot.store(byte, Relaxed);
        }
        self.described.store(true, Release);
    }

    pub fn described_wait(&self) -> String {
        sys::text_before_nul(&self.waits_for.each_ref().map(|byte| byte.load(Relaxed)))
    }
}

/// What one rank sends another. Replies and bulk data have a lane of their own, so that they never
/// queue behind envelopes.
pub type Link = [Channel<CELLS>; 2];

// SAFETY: atomics, and structures of `shm`, which are made of atomics and cells of plain data.
unsafe impl Shared for WorldHeader {}
// SAFETY: as above.
unsafe impl Shared for RankBlock {}
// SAFETY: as above.
unsafe impl Shared for Link {}

/// Views `count` values at `address`.
///
/// # Safety
/// The range is mapped and aligned for as long as `'a`, and all who share it see it as `T`s.
pub unsafe fn view<'a, T: Shared>(address: usize, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise, and that of `Shared`.
    unsafe { std::slice::from_raw_parts(address as *const T, count) }
}

/// A process's view of the job. The mapping lasts as long as the process.
#[derive(Clone, Copy)]
pub struct World {
    pub file: MemoryFile,
    pub header: &'static WorldHeader,
    pub ranks: &'static [RankBlock],
    links: &'static [Link],
}

impl World {
    pub fn create(size: usize, launcher: i32) -> io::Result<Self> {
        let world = Self::map(MemoryFile::create(FILE_LENGTH)?, size)?;
        world.header.magic.store(u64::from_ne_bytes(MAGIC), Relaxed);
        world.header.size.store(size as u32, Relaxed);
        world.header.launcher.store(launcher, Relaxed);
        world
            .header
            .oversubscribed
            .store(size > sys::Cores::allowed().count(), Relaxed);
        world.header.heap_top.store(world.check_area().end, Relaxed);
        Ok(world)
    }

    /// Joins the job whose file this process inherited.
    pub fn open(file: MemoryFile, size: usize) -> io::Result<Self> {
        let world = Self::map(file, size)?;
        if world.header.magic.load(Relaxed).to_ne_bytes() != MAGIC
            || world.header.size.load(Relaxed) != size as u32
        {
            return Err(io::Error::other("it is not a job of this size"));
        }
        Ok(world)
    }

    /// The offsets of the rank blocks, of the links, and of the end of both.
    fn layout(size: usize) -> [usize; 3] {
        let ranks = size_of::<WorldHeader>().next_multiple_of(align_of::<RankBlock>());
        let links = ranks + size * size_of::<RankBlock>();
        [ranks, links, links + size * size * size_of::<Link>()]
    }

    fn map(file: MemoryFile, size: usize) -> io::Result<Self> {
        let [ranks, links, end] = Self::layout(size);
        let base = file.map(0, end)?;
        // SAFETY: the mapping is never removed, and every process derives the same layout.
        let (header, ranks, links) = unsafe {
            (
                view(base, 1),
                view(base + ranks, size),
                view(base + links, size * size),
            )
        };
        Ok(Self {
            file,
            header: &header[0],
            ranks,
            links,
        })
    }

    /// The offsets in `file` of a zeroed, page-aligned range that only `check` uses.
    pub fn check_area(&self) -> std::ops::Range<u64> {
        let start = Self::layout(self.size())[2].next_multiple_of(sys::page_size()) as u64;
        start..start + CHECK_LENGTH
    }

    pub fn size(&self) -> usize {
        self.ranks.len()
    }

    pub fn processes(&self) -> impl Iterator<Item = Process> + use<> {
        (0..self.size() as u32).map(Process)
    }

    #[inline]
    pub fn block(&self, process: Process) -> &'static RankBlock {
        &self.ranks[process.index()]
    }

    #[inline]
    pub fn doorbell(&self, process: Process) -> &'static Doorbell {
        &self.block(process).doorbell.0
    }

    /// Wakes those of `processes` that sleep.
    pub fn ring_all(&self, processes: impl IntoIterator<Item = Process>) {
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        for process in processes {
            self.doorbell(process).ring_after_fence();
        }
    }

    pub fn link(&self, from: Process, to: Process) -> &'static Link {
        &self.links[to.index() * self.size() + from.index()]
    }
}
