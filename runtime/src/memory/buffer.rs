//! Typed memory of this process, and copies to and from it.

use super::copy::copy;
use super::{View, ViewMut};
use crate::datatype::{Shape, Span};
use crate::error::Result;
use std::cell::UnsafeCell;
use std::ops::{Deref, Range};
use std::rc::Rc;

/// The piece in which data is staged between two scattered buffers. It stays in the L1 cache.
pub const STAGE: usize = 8 << 10;
/// The address that is `MPI_IN_PLACE`.
pub const IN_PLACE: usize = usize::MAX;

/// A span that may be read.
#[derive(Clone)]
pub struct Buffer {
    span: Span,
    /// Keeps the runtime's own memory alive.
    storage: Option<Rc<[UnsafeCell<u128>]>>,
}

/// A span that may be read and written.
#[derive(Clone)]
pub struct BufferMut(Buffer);

impl Deref for Buffer {
    type Target = Span;

    #[inline]
    fn deref(&self) -> &Span {
        &self.span
    }
}

impl Deref for BufferMut {
    type Target = Buffer;

    #[inline]
    fn deref(&self) -> &Buffer {
        &self.0
    }
}

impl Buffer {
    /// Fails for what is plainly no buffer.
    ///
    /// # Safety
    /// Otherwise the span's data is this process's memory, readable for as long as the buffer is used.
    #[inline]
    pub unsafe fn new(span: Span) -> Result<Self> {
        span.check_size(isize::MAX as usize)?;
        if span.bytes() > 0 {
            // With MPI_BOTTOM, which is null, the datatype holds the addresses.
            let is_null = span.address == 0 && span.shape.data().start == 0;
            let (count, in_place) = (span.count, span.address == IN_PLACE);
            ensure!(
                !is_null,
                INVALID_BUFFER,
                "the buffer is null, and its count is {count}"
            );
            ensure!(
                !in_place,
                INVALID_BUFFER,
                "MPI_IN_PLACE is not allowed here"
            );
        }
        Ok(Self {
            span,
            storage: None,
        })
    }

    /// Whether the memory is the runtime's own.
    pub fn is_scratch(&self) -> bool {
        self.storage.is_some()
    }

    /// A packed copy of the data.
    pub fn snapshot(&self) -> Self {
        let copy = BufferMut::packed_scratch(self.count, &self.shape);
        copy.copy_from(self, 0..self.bytes());
        copy.0
    }

    /// `count` elements from the element `first`.
    pub fn slice(&self, first: usize, count: usize) -> Self {
        invariant!(first <= self.count && count <= self.count - first);
        let offset = first as isize * self.shape.extent();
        let address = self.address.wrapping_add_signed(offset);
        Self {
            span: Span::new(address, count, self.shape.clone()),
            storage: self.storage.clone(),
        }
    }

    /// The data in place, if it is one run.
    #[inline]
    pub fn as_run(&self) -> Option<View<'_>> {
        // SAFETY: a buffer's data is readable.
        Some(unsafe { View::new(self.contiguous()?, self.bytes()) })
    }

    /// Fills `into` with packed data, from its byte `start`.
    #[inline]
    pub fn pack(&self, start: usize, into: ViewMut) {
        // SAFETY: the run is the buffer's, and `packed` has as many bytes left.
        self.zip(start, *into, |run, packed, length| unsafe {
            copy(run, packed, length)
        });
    }

    /// Pairs each run of the data, from its byte `start`, with the next bytes of `packed`.
    #[inline]
    fn zip(&self, start: usize, packed: View, visit: impl Fn(*mut u8, *mut u8, usize)) {
        invariant!(start <= self.bytes() && packed.len() <= self.bytes() - start);
        let mut cursor = packed.start;
        match self.contiguous() {
            Some(address) => visit(address.wrapping_add(start) as *mut u8, cursor, packed.len()),
            None => self.runs(start..start + packed.len(), &mut |address, length| {
                visit(address as *mut u8, cursor, length);
                cursor = cursor.wrapping_add(length);
            }),
        }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut data = vec![0; self.bytes()];
        self.pack(0, ViewMut::of(&mut data));
        data
    }

    /// The inverse of `BufferMut::words`.
    pub fn to_words(&self) -> Vec<i64> {
        let bytes = self.to_vec();
        let words = bytes.as_chunks().0.iter();
        words.map(|&word| i64::from_ne_bytes(word)).collect()
    }
}

impl BufferMut {
    /// # Safety
    /// As for `Buffer::new`, and the data is writable too.
    #[inline]
    pub unsafe fn new(span: Span) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Buffer::new(span).map(Self) }
    }

    /// # Safety
    /// The span's data is this process's memory, writable for as long as the buffer is used.
    pub unsafe fn unchecked(span: Span) -> Self {
        let storage = None;
        Self(Buffer { span, storage })
    }

    /// Zeroed memory of the runtime's own, laid out as `count` elements of `shape`.
    pub fn scratch(count: usize, shape: Rc<Shape>) -> Self {
        let mut span = Span::new(0, count, shape);
        // A user operation may assign whole structures, padding and all.
        let lower = span.shape.lower_bound() as i128;
        let upper = lower + count as i128 * span.shape.extent() as i128;
        let reach = span.reach();
        let start = reach.start.min(lower).div_euclid(16) * 16;
        let words = ((reach.end.max(upper) - start) as usize).div_ceil(16);
        // SAFETY: zero is an integer.
        let storage = unsafe { Rc::<[UnsafeCell<u128>]>::new_zeroed_slice(words).assume_init() };
        span.address = (storage.as_ptr() as usize).wrapping_sub(start as usize);
        let storage = Some(storage);
        Self(Buffer { span, storage })
    }

    /// Scratch memory for the packed data of `count` elements of `shape`.
    pub fn packed_scratch(count: usize, shape: &Rc<Shape>) -> Self {
        match shape.is_packed() {
            true => Self::scratch(count, shape.clone()),
            false => Self::scratch(count, Rc::new(shape.packed())),
        }
    }

    pub fn scratch_bytes(bytes: usize) -> Self {
        Self::scratch(bytes, Shape::byte())
    }

    /// Scratch memory that holds a copy of `words`.
    pub fn words(words: &[i64]) -> Self {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let buffer = Self::scratch_bytes(bytes.len());
        buffer.unpack(0, View::of(&bytes));
        buffer
    }

    pub fn read_only(&self) -> Buffer {
        self.0.clone()
    }

    pub fn slice(&self, first: usize, count: usize) -> Self {
        Self(self.0.slice(first, count))
    }

    #[inline]
    pub fn as_run_mut(&self) -> Option<ViewMut<'_>> {
        // SAFETY: this buffer's data is writable.
        Some(unsafe { ViewMut::new(self.contiguous()?, self.bytes()) })
    }

    /// Stores `from` as packed data, from its byte `start`.
    #[inline]
    pub fn unpack(&self, start: usize, from: View) {
        // SAFETY: the run is this buffer's, and `packed` has as many bytes left.
        self.zip(start, from, |run, packed, length| unsafe {
            copy(packed, run, length)
        });
    }

    /// Copies a range of the packed data of `source` to the same range of this buffer's.
    pub fn copy_from(&self, source: &Buffer, range: Range<usize>) {
        if let Some(run) = source.as_run() {
            return self.unpack(range.start, run.part(range));
        }
        if let Some(run) = self.as_run_mut() {
            return source.pack(range.start, run.part(range));
        }
        let mut stage = [0; STAGE];
        for start in range.clone().step_by(STAGE) {
            let stage = ViewMut::of(&mut stage[..STAGE.min(range.end - start)]);
            source.pack(start, stage);
            self.unpack(start, *stage);
        }
    }
}
