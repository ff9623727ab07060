//! Typed memory: where its bytes are, and how they are copied.

use super::copy::copy;
use super::layout::Part;
use super::shape::Shape;
use super::signature::Summary;
use crate::error::Result;
use crate::pointer::Address;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::rc::Rc;

/// The piece in which data is staged between two scattered buffers. It stays in the L1 cache.
pub const STAGE: usize = 8 << 10;

/// `count` elements at an address of any process. It gives no access to them.
#[derive(Clone)]
pub struct Span {
    pub address: usize,
    pub count: usize,
    pub shape: Rc<Shape>,
}

impl Span {
    /// The length of the packed data.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.count * self.shape.size
    }

    /// Where the data starts, if it is one run.
    #[inline]
    pub fn contiguous(&self) -> Option<usize> {
        let shape = &self.shape;
        let adjacent = self.count <= 1 || shape.extent() == shape.size as isize;
        (shape.is_run && adjacent).then(|| self.address.wrapping_add_signed(shape.data.start))
    }

    /// The offsets from `address` of the lowest byte of data and of the byte past the highest.
    pub fn reach(&self) -> Range<i128> {
        let last = self.count.saturating_sub(1) as i128 * self.shape.extent() as i128;
        last.min(0) + self.shape.data.start as i128..last.max(0) + self.shape.data.end as i128
    }

    fn part(&self) -> Part {
        Part::repeat(&self.shape.layout, 0, self.count, self.shape.extent())
    }

    pub fn shortest_run(&self) -> usize {
        self.part().shortest_run()
    }

    /// Visits, in order, the address and length of each run that holds `range` of the packed data.
    pub fn runs(&self, range: Range<usize>, visit: &mut dyn FnMut(usize, usize)) {
        invariant!(range.end <= self.bytes());
        self.part().walk(self.address, range, visit);
    }

    #[inline]
    pub fn summary(&self) -> Summary {
        self.shape.signature.summary(self.bytes())
    }
}

type Storage = Rc<[UnsafeCell<MaybeUninit<u128>>]>;

/// A span of this process's memory that MPI may read, and write if the call says so.
#[derive(Clone)]
pub struct Buffer {
    span: Span,
    /// Keeps the runtime's own memory alive.
    storage: Option<Storage>,
}

impl std::ops::Deref for Buffer {
    type Target = Span;

    #[inline]
    fn deref(&self) -> &Span {
        &self.span
    }
}

impl Buffer {
    #[inline]
    pub fn of_program(address: Address, count: usize, shape: Rc<Shape>) -> Result<Self> {
        let span = Span {
            address: address.get(),
            count,
            shape,
        };
        let fits = count
            .checked_mul(span.shape.size)
            .is_some_and(|all| all <= isize::MAX as usize);
        ensure!(
            fits,
            INVALID_COUNT,
            "the size of {count} elements overflows MPI_Aint"
        );
        if span.bytes() > 0 {
            // With MPI_BOTTOM, which is null, the datatype holds the addresses.
            let is_null = span.address == 0 && span.shape.data.start == 0;
            ensure!(
                !is_null,
                INVALID_BUFFER,
                "the buffer is null, and its count is {count}"
            );
            ensure!(
                !address.is_in_place(),
                INVALID_BUFFER,
                "MPI_IN_PLACE is not allowed here"
            );
        }
        Ok(Self {
            span,
            storage: None,
        })
    }

    /// # Safety
    /// The span's data is this process's memory, valid for as long as the buffer is used.
    #[inline]
    pub unsafe fn assume(span: Span) -> Self {
        Self {
            span,
            storage: None,
        }
    }

    /// Fresh memory, laid out as `count` elements of `shape`.
    pub fn scratch(count: usize, shape: Rc<Shape>) -> Self {
        let mut span = Span {
            address: 0,
            count,
            shape,
        };
        // A user operation may assign whole structures, padding and all.
        let lower = span.shape.lower_bound() as i128;
        let upper = lower + count as i128 * span.shape.extent() as i128;
        let reach = span.reach();
        let start = reach.start.min(lower).div_euclid(16) * 16;
        let words = ((reach.end.max(upper) - start) as usize).div_ceil(16);
        // SAFETY: a `MaybeUninit` needs no initialising.
        let storage: Storage = unsafe { Rc::new_uninit_slice(words).assume_init() };
        span.address = (storage.as_ptr() as usize).wrapping_sub(start as usize);
        Self {
            span,
            storage: Some(storage),
        }
    }

    /// Fresh memory for the packed data of `count` elements of `shape`.
    pub fn packed_scratch(count: usize, shape: &Rc<Shape>) -> Self {
        Self::scratch(
            count,
            if shape.is_packed() {
                shape.clone()
            } else {
                Rc::new(shape.packed())
            },
        )
    }

    /// Whether the memory is the runtime's own.
    pub fn is_scratch(&self) -> bool {
        self.storage.is_some()
    }

    /// A packed copy of the data.
    pub fn snapshot(&self) -> Self {
        let copy = Self::packed_scratch(self.count, &self.shape);
        copy.copy_from(self, self.bytes());
        copy
    }

    /// `count` elements from the element `first`.
    pub fn slice(&self, first: usize, count: usize) -> Self {
        invariant!(first + count <= self.count);
        let address = self
            .address
            .wrapping_add_signed(first as isize * self.shape.extent());
        Self {
            span: Span {
                address,
                count,
                shape: self.shape.clone(),
            },
            storage: self.storage.clone(),
        }
    }

    /// Lends the data in place, if it is one run.
    #[inline]
    pub fn with_run<T>(&self, work: impl FnOnce(&mut [u8]) -> T) -> Option<T> {
        // SAFETY: a buffer's data is valid, and the loan ends with this call.
        self.contiguous()
            .map(|start| work(unsafe { bytes_at(start, self.bytes()) }))
    }

    /// Fills `into` with packed data, from its byte `start`.
    #[inline]
    pub fn pack(&self, start: usize, into: &mut [u8]) {
        let mut cursor = into.as_mut_ptr();
        self.for_runs(start..start + into.len(), |address, length| {
            // SAFETY: the run is the buffer's, and the runs add up to the length of `into`.
            unsafe {
                copy(address as *const u8, cursor, length);
                cursor = cursor.add(length);
            }
        });
    }

    /// Stores `from` as packed data, from its byte `start`.
    #[inline]
    pub fn unpack(&self, start: usize, from: &[u8]) {
        let mut cursor = from.as_ptr();
        self.for_runs(start..start + from.len(), |address, length| {
            // SAFETY: the run is the buffer's, and the runs add up to the length of `from`.
            unsafe {
                copy(cursor, address as *mut u8, length);
                cursor = cursor.add(length);
            }
        });
    }

    #[inline]
    fn for_runs(&self, range: Range<usize>, mut visit: impl FnMut(usize, usize)) {
        invariant!(range.end <= self.bytes());
        match self.contiguous() {
            Some(address) => visit(address.wrapping_add(range.start), range.len()),
            None => self.runs(range, &mut visit),
        }
    }

    /// Copies the first `bytes` of the packed data of `source`.
    pub fn copy_from(&self, source: &Buffer, bytes: usize) {
        if source
            .with_run(|data| self.unpack(0, &data[..bytes]))
            .is_some()
            || self
                .with_run(|data| source.pack(0, &mut data[..bytes]))
                .is_some()
        {
            return;
        }
        let mut stage = [0; STAGE];
        for start in (0..bytes).step_by(STAGE) {
            let stage = &mut stage[..STAGE.min(bytes - start)];
            source.pack(start, stage);
            self.unpack(start, stage);
        }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut data = vec![0; self.bytes()];
        self.pack(0, &mut data);
        data
    }
}

/// # Safety
/// The range is valid memory of this process for as long as `'a`, or empty.
#[inline]
pub unsafe fn bytes_at<'a>(address: usize, length: usize) -> &'a mut [u8] {
    if length == 0 {
        return &mut [];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(address as *mut u8, length) }
}
