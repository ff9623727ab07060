//! Memory that every rank can map: windows, and the blocks of `MPI_Alloc_mem`.

use crate::abi::class;
use crate::error::{Result, failure};
use crate::sys::{self, MemoryFile};
use crate::world::World;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

/// The length and file offset of each live mapping, by address.
static MAPPINGS: Mutex<BTreeMap<usize, (usize, u64)>> = Mutex::new(BTreeMap::new());

fn mappings() -> std::sync::MutexGuard<'static, BTreeMap<usize, (usize, u64)>> {
    MAPPINGS
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Refuses what could never be backed: the file is sparse, so the kernel would not.
pub fn check_available(length: usize) -> Result<()> {
    if length > 1 << 20 && length > sys::total_memory() {
        let text = format!("{length} bytes is more than this machine's memory and swap");
        return Err(failure(class::NO_MEM, text));
    }
    Ok(())
}

/// Takes a zeroed range of the job's file, and returns its page-aligned offset.
pub fn reserve(world: &World, length: usize) -> u64 {
    let length = length.max(1).next_multiple_of(sys::page_size());
    world.header.heap_top.fetch_add(length as u64, Relaxed)
}

/// The file offset of a range of this process's memory, if it lies in the heap.
pub fn locate(address: usize, length: usize) -> Option<u64> {
    let (&start, &(mapped, offset)) = mappings().range(..=address).next_back()?;
    (address.checked_add(length)? <= start + mapped).then(|| offset + (address - start) as u64)
}

pub struct Mapping {
    file: MemoryFile,
    start: usize,
    length: usize,
    offset: u64,
    /// From the start of the first page to the byte that was asked for.
    lead: usize,
}

impl Mapping {
    pub fn new(world: &World, offset: u64, length: usize) -> Result<Self> {
        let lead = offset as usize % sys::page_size();
        let offset = offset - lead as u64;
        let length = (lead + length.max(1)).next_multiple_of(sys::page_size());
        let start = world.file.map(offset, length).map_err(|error| {
            failure(
                class::NO_MEM,
                format!("cannot map {length} bytes of shared memory: {error}"),
            )
        })?;
        mappings().insert(start, (length, offset));
        crate::check::heap_mapped(start, length, Some(offset));
        Ok(Self {
            file: world.file,
            start,
            length,
            offset,
            lead,
        })
    }

    pub fn address(&self) -> usize {
        self.start + self.lead
    }

    /// Frees the pages, for every rank.
    pub fn discard(&self) {
        self.file.discard(self.offset, self.length);
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        mappings().remove(&self.start);
        crate::check::heap_mapped(self.start, self.length, None);
        // SAFETY: the range is this value's own mapping.
        unsafe { libc::munmap(self.start as *mut _, self.length) };
    }
}

/// The blocks of `MPI_Alloc_mem`, by address. They are shared, so that a window created over one is
/// as fast as an allocated window.
#[derive(Default)]
pub struct Allocations(BTreeMap<usize, Block>);

enum Block {
    Shared(Mapping),
    Private(#[expect(dead_code, reason = "held until it is freed")] Vec<u128>),
}

impl Allocations {
    /// The kernel limits a process's mappings, so blocks past this many are private.
    const MOST_SHARED: usize = 1024;

    pub fn allocate(&mut self, world: &World, length: usize) -> Result<usize> {
        check_available(length)?;
        let (address, block) = if self.0.len() < Self::MOST_SHARED {
            let mapping = Mapping::new(world, reserve(world, length), length)?;
            (mapping.address(), Block::Shared(mapping))
        } else {
            let mut memory = Vec::new();
            memory
                .try_reserve_exact(length / size_of::<u128>() + 1)
                .map_err(|error| failure(class::NO_MEM, error.to_string()))?;
            (memory.as_mut_ptr() as usize, Block::Private(memory))
        };
        self.0.insert(address, block);
        Ok(address)
    }

    pub fn free(&mut self, address: usize) -> Result<()> {
        match self.0.remove(&address) {
            Some(Block::Shared(mapping)) => mapping.discard(),
            Some(Block::Private(_)) => {}
            None => ensure!(
                address == 0,
                INVALID_BASE,
                "{address:#x} is not from MPI_Alloc_mem"
            ),
        }
        Ok(())
    }
}
