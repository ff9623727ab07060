//! The part of a window's state that its members share.

use crate::error::Result;
use crate::shm::barrier::Barrier;
use crate::shm::epochs::EpochCounters;
use crate::shm::spin::SpinLock;
use crate::shm::window_lock::WindowLock;
use crate::shm::{Padded, Shared};
use crate::sys;
use crate::world::view;
use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

/// Address space is reserved for this many attached regions a member. Only those in use take memory.
const MOST_REGIONS: usize = 1 << 20;

#[repr(C)]
pub struct Header {
    pub barrier: Padded<Barrier>,
    /// Members that have finished with this memory.
    pub departed: AtomicU32,
}

#[repr(C, align(128))]
pub struct Seat {
    pub lock: WindowLock,
    /// Where the member's memory starts in its own process. 0 until it has mapped that.
    pub base: AtomicUsize,
    /// How many locks of this window the member waits for.
    pub wants_lock: AtomicU32,
    /// How many fences the member has entered, counting `MPI_Win_free` as one.
    pub fences: AtomicU32,
    /// Under `check`, whether the member gave `MPI_MODE_NOPUT` to its latest even fence, odd fence and post.
    pub no_put: [AtomicBool; 3],
}

/// The memory that one member has attached to a dynamic window.
#[repr(C)]
pub struct Regions {
    lock: SpinLock,
    count: UnsafeCell<usize>,
    /// Start and end, sorted.
    list: UnsafeCell<[[usize; 2]; MOST_REGIONS]>,
}

// SAFETY: atomics, and cells of plain data.
unsafe impl Shared for Header {}
// SAFETY: as above.
unsafe impl Shared for Seat {}
// SAFETY: as above.
unsafe impl Shared for EpochCounters {}
// SAFETY: as above.
unsafe impl Shared for Regions {}

#[derive(Clone, Copy)]
pub struct Control<'a> {
    pub header: &'a Header,
    pub seats: &'a [Seat],
    epochs: &'a [EpochCounters],
    /// Empty unless the window is dynamic.
    pub regions: &'a [Regions],
}

impl<'a> Control<'a> {
    /// The offsets of the seats, the epochs, the regions and the end.
    fn layout(members: usize, dynamic: bool) -> [usize; 4] {
        let seats = size_of::<Header>();
        let epochs = seats + members * size_of::<Seat>();
        let regions = epochs + members * members * size_of::<EpochCounters>();
        [
            seats,
            epochs,
            regions,
            regions + usize::from(dynamic) * members * size_of::<Regions>(),
        ]
    }

    pub fn length(members: usize, dynamic: bool) -> usize {
        Self::layout(members, dynamic)[3]
    }

    /// # Safety
    /// `length` bytes at the page-aligned `address` are mapped for `'a`, and used only as this.
    pub unsafe fn at(address: usize, members: usize, dynamic: bool) -> Self {
        let [seats, epochs, regions, _] = Self::layout(members, dynamic);
        // SAFETY: the caller's promise.
        unsafe {
            Self {
                header: &view(address, 1)[0],
                seats: view(address + seats, members),
                epochs: view(address + epochs, members * members),
                regions: view(address + regions, usize::from(dynamic) * members),
            }
        }
    }

    pub fn epochs(&self, target: usize, origin: usize) -> &'a EpochCounters {
        &self.epochs[target * self.seats.len() + origin]
    }
}

impl Regions {
    fn with<T>(&self, work: impl FnOnce(&mut [[usize; 2]], &mut usize) -> T) -> T {
        let _guard = self.lock.lock(sys::back_off);
        // SAFETY: the lock is held.
        unsafe { work(&mut *self.list.get(), &mut *self.count.get()) }
    }

    pub fn attach(&self, Range { start, end }: Range<usize>) -> Result<()> {
        self.with(|list, count| {
            ensure!(
                *count < list.len(),
                INVALID_ATTACH,
                "{count} regions are attached already"
            );
            let index = list[..*count].partition_point(|&region| region < [start, end]);
            let is_real = |region: &&[usize; 2]| region[0] < region[1];
            let before = list[..index].iter().rev().find(is_real);
            let after = list[index..*count].iter().find(is_real);
            let overlaps = before
                .into_iter()
                .chain(after)
                .any(|&[from, to]| from < end && start < to);
            ensure!(
                start == end || !overlaps,
                INVALID_ATTACH,
                "the memory overlaps some that is attached"
            );
            list.copy_within(index..*count, index + 1);
            list[index] = [start, end];
            *count += 1;
            Ok(())
        })
    }

    pub fn detach(&self, start: usize) -> Result<()> {
        self.with(|list, count| {
            let index = list[..*count].partition_point(|region| region[0] < start);
            let found = index < *count && list[index][0] == start;
            ensure!(
                found,
                INVALID_ATTACH,
                "no attached memory starts at {start:#x}"
            );
            list.copy_within(index + 1..*count, index);
            *count -= 1;
            Ok(())
        })
    }

    /// Whether every byte of a range is attached. It may span adjacent regions.
    pub fn cover(&self, range: Range<usize>) -> bool {
        self.with(|list, &mut count| {
            let after = list[..count].partition_point(|region| region[0] <= range.start);
            let first = list[..after]
                .iter()
                .rposition(|region| region[0] < region[1])
                .unwrap_or(0);
            let mut covered = range.start;
            for &[start, end] in &list[first..count] {
                if start > covered || covered >= range.end {
                    break;
                }
                covered = covered.max(end);
            }
            covered >= range.end
        })
    }
}
