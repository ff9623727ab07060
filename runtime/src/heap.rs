//! Memory that every rank can map: windows, and the blocks of `MPI_Alloc_mem`.

use crate::abi::class;
use crate::error::{Result, failure};
use crate::sys::{self, MemoryFile};
use crate::world::World;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

/// The length and file offset of each live mapping, by address.
static MAPPINGS: Mutex<BTreeMap<usize, (usize, u64)>> = Mutex::new(BTreeMap::new());

fn mappings() -> std::sync::MutexGuard<'static, BTreeMap<usize, (usize, u64)>> {
    MAPPINGS.lock().expect("a panic aborts")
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

/// Pages that are mapped until this value is dropped.
pub struct Mapping {
    pages: Range<usize>,
    /// The file and offset of the first page, unless the pages are anonymous.
    backing: Option<(MemoryFile, u64)>,
    /// The byte that was asked for.
    address: usize,
}

impl Mapping {
    /// Maps a range of the heap.
    pub fn new(world: &World, offset: u64, length: usize) -> Result<Self> {
        let lead = offset as usize % sys::page_size();
        Self::map(Some((world.file, offset - lead as u64)), lead, length)
    }

    /// Maps zeroed memory that no other rank sees.
    pub fn anonymous(length: usize) -> Result<Self> {
        Self::map(None, 0, length)
    }

    fn map(backing: Option<(MemoryFile, u64)>, lead: usize, length: usize) -> Result<Self> {
        let length = (lead + length.max(1)).next_multiple_of(sys::page_size());
        let start = match backing {
            Some((file, offset)) => file.map(offset, length),
            None => sys::map_anonymous(length),
        };
        let start = start.map_err(|error| {
            let text = format!("cannot map {length} bytes of shared memory: {error}");
            failure(class::NO_MEM, text)
        })?;
        mappings().extend(backing.map(|(_, offset)| (start, (length, offset))));
        Ok(Self {
            pages: start..start + length,
            backing,
            address: start + lead,
        })
    }

    pub fn address(&self) -> usize {
        self.address
    }

    /// The addresses of the pages and the file offset of the first, unless they are anonymous.
    pub fn shared_pages(&self) -> Option<(Range<usize>, u64)> {
        Some((self.pages.clone(), self.backing?.1))
    }

    /// Frees the pages, for every rank.
    pub fn discard(&self) {
        if let Some((file, offset)) = self.backing {
            file.discard(offset, self.pages.len());
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        mappings().remove(&self.pages.start);
        // SAFETY: the range is this value's own mapping.
        unsafe { libc::munmap(self.pages.start as *mut _, self.pages.len()) };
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

    /// The mapping of the block at `address`, if there is one and it is shared.
    pub fn mapping(&self, address: usize) -> Option<&Mapping> {
        match self.0.get(&address)? {
            Block::Shared(mapping) => Some(mapping),
            Block::Private(_) => None,
        }
    }

    pub fn free(&mut self, address: usize) -> Result<()> {
        match self.0.remove(&address) {
            Some(Block::Shared(mapping)) => mapping.discard(),
            Some(Block::Private(_)) => {}
            None if address == 0 => {}
            None => bail!(INVALID_BASE, "{address:#x} is not from MPI_Alloc_mem"),
        }
        Ok(())
    }
}
