//! Runs of bytes that may alias each other.

use super::copy::copy;
use crate::sys;
use std::marker::PhantomData;
use std::ops::Range;

/// Bytes that may be read.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) start: *mut u8,
    length: usize,
    memory: PhantomData<&'a [u8]>,
}

/// Bytes that may be read and written. Like `&[Cell<u8>]`, it is not exclusive.
#[derive(Clone, Copy)]
pub struct ViewMut<'a>(View<'a>);

impl<'a> std::ops::Deref for ViewMut<'a> {
    type Target = View<'a>;

    #[inline]
    fn deref(&self) -> &View<'a> {
        &self.0
    }
}

impl<'a> View<'a> {
    /// # Safety
    /// The range is empty, or readable memory of this process for as long as `'a`.
    #[inline]
    pub unsafe fn new(address: usize, length: usize) -> Self {
        Self::from_pointer(address as *mut u8, length)
    }

    #[inline]
    pub fn of(bytes: &'a [u8]) -> Self {
        Self::from_pointer(bytes.as_ptr().cast_mut(), bytes.len())
    }

    #[inline]
    fn from_pointer(start: *mut u8, length: usize) -> Self {
        Self {
            start,
            length,
            memory: PhantomData,
        }
    }

    #[inline]
    pub fn address(self) -> usize {
        self.start as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        self.length
    }

    #[inline]
    pub fn part(self, range: Range<usize>) -> Self {
        invariant!(range.start <= range.end && range.end <= self.length);
        Self::from_pointer(self.start.wrapping_add(range.start), range.len())
    }

    /// The value of a view that holds exactly one.
    #[inline(always)]
    pub fn load<T: Scalar>(self) -> T {
        invariant!(self.length == size_of::<T>());
        // SAFETY: the view is as long as the value, and any bytes are a `Scalar`.
        unsafe { self.start.cast::<T>().read_unaligned() }
    }
}

impl<'a> ViewMut<'a> {
    /// # Safety
    /// The range is empty, or writable memory of this process for as long as `'a`.
    #[inline]
    pub unsafe fn new(address: usize, length: usize) -> Self {
        Self(View::from_pointer(address as *mut u8, length))
    }

    #[inline]
    pub fn of(bytes: &'a mut [u8]) -> Self {
        Self(View::from_pointer(bytes.as_mut_ptr(), bytes.len()))
    }

    #[inline]
    pub fn part(self, range: Range<usize>) -> Self {
        Self(self.0.part(range))
    }

    #[inline(always)]
    pub fn store<T: Scalar>(self, value: T) {
        invariant!(self.length == size_of::<T>());
        // SAFETY: the view is as long as the value.
        unsafe { self.start.cast::<T>().write_unaligned(value) }
    }

    /// The two have one length, and may overlap.
    #[inline(always)]
    pub fn copy_from(self, source: View) {
        invariant!(source.length == self.length);
        // SAFETY: both views are valid for this length.
        unsafe { copy(source.start, self.start, self.length) };
    }

    /// Replaces each element with `combine` of the operand's and its own.
    #[inline(always)]
    pub fn combine<T: Scalar>(self, operand: View, combine: impl Fn(T, T) -> T) {
        let (from, to) = (operand.start.cast::<T>(), self.start.cast::<T>());
        for index in 0..self.length.min(operand.length) / size_of::<T>() {
            // SAFETY: the element lies in both views, and any bytes are a `Scalar`.
            unsafe {
                let (operand, target) = (from.add(index), to.add(index));
                target.write_unaligned(combine(operand.read_unaligned(), target.read_unaligned()));
            }
        }
    }

    /// As `combine`, with a second copy of the loop for processors that have AVX2.
    #[inline(always)]
    pub fn combine_wide<T: Scalar>(self, operand: View, combine: impl Fn(T, T) -> T) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn wide<T: Scalar>(target: ViewMut, operand: View, combine: impl Fn(T, T) -> T) {
                target.combine(operand, combine);
            }
            // SAFETY: the processor has the feature.
            return unsafe { wide(self, operand, combine) };
        }
        self.combine(operand, combine);
    }
}

/// An element of a reduction.
///
/// # Safety
/// The type has no padding, and every bit pattern is a value of it.
pub unsafe trait Scalar: Copy {}

/// A value and its index, packed, for `MPI_MINLOC` and `MPI_MAXLOC`.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Located<V: Copy, I: Copy>(pub V, pub I);

macro_rules! scalars {
    ($($type:ty),+) => {$(
        // SAFETY: a number.
        unsafe impl Scalar for $type {}
    )+};
}

scalars!(
    u8,
    u16,
    u32,
    u64,
    u128,
    i8,
    i16,
    i32,
    i64,
    i128,
    f32,
    f64,
    sys::Quad
);
#[cfg(target_arch = "x86_64")]
scalars!(sys::LongDouble);
// SAFETY: an array has no padding.
unsafe impl<T: Scalar> Scalar for [T; 2] {}
// SAFETY: a packed structure has no padding.
unsafe impl<V: Scalar, I: Scalar> Scalar for Located<V, I> {}
