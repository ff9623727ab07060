//! From an entry point's arguments to its body's, which serves the large-count form too.

use super::Freed;
use super::pointer::{Address, ConstAddress, In, Out, StatusOut};
use crate::abi::{Aint, Count, Int, Status, UNDEFINED};
use crate::datatype::Integer;
use crate::error::Result;
use crate::file::FileHandle;
use crate::handle::Handle;

pub trait FromC<T> {
    fn from_c(argument: T) -> Self;
}

impl<T> FromC<T> for T {
    #[inline(always)]
    fn from_c(argument: T) -> T {
        argument
    }
}

impl<T> FromC<Out<T>> for Freed<T> {
    fn from_c(handle: Out<T>) -> Self {
        Self(handle)
    }
}

/// `MPI_File`, which is a pointer in this ABI. It holds a handle.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct FilePointer(pub usize);

impl FilePointer {
    pub const NULL: Self = Self(0);

    pub fn handle(self) -> FileHandle {
        match self.0 {
            0 => Handle::NULL,
            bits => Handle::new(bits as u32),
        }
    }
}

/// An array of integers of any of C's widths.
#[derive(Clone, Copy)]
pub enum Integers {
    Ints(In<Int>),
    Aints(In<Aint>),
    Counts(In<Count>),
}

impl Integers {
    pub fn at(self, index: usize) -> Result<Integer> {
        Ok(match self {
            Self::Ints(array) => Integer::Int(array.slice(index + 1)?[index]),
            Self::Aints(array) => Integer::Aint(array.slice(index + 1)?[index]),
            Self::Counts(array) => Integer::Count(array.slice(index + 1)?[index]),
        })
    }

    pub fn to_vec(self, length: usize) -> Result<Vec<Integer>> {
        (0..length).map(|index| self.at(index)).collect()
    }
}

/// A pointer to an integer of any of C's widths.
#[derive(Clone, Copy)]
pub enum IntegerOut {
    Int(Out<Int>),
    Wide(Out<Count>),
}

impl IntegerOut {
    pub fn get(self) -> Result<Count> {
        match self {
            Self::Int(pointer) => pointer.get().map(Count::from),
            Self::Wide(pointer) => pointer.get(),
        }
    }

    /// Stores `MPI_UNDEFINED` if the value does not fit.
    pub fn set(self, value: impl TryInto<Count>) -> Result<()> {
        let value = value.try_into().unwrap_or(UNDEFINED.into());
        match self {
            Self::Int(pointer) => pointer.set(value.try_into().unwrap_or(UNDEFINED)),
            Self::Wide(pointer) => pointer.set(value),
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ty: $convert:expr;)+) => {$(
        impl FromC<$from> for $to {
            #[inline(always)]
            fn from_c(argument: $from) -> Self {
                ($convert as fn($from) -> $to)(argument)
            }
        }
    )+};
}

conversions! {
    Int => Count: Count::from;
    Aint => Count: |value| value as Count;
    Int => Integer: Integer::Int;
    Aint => Integer: Integer::Aint;
    Count => Integer: Integer::Count;
    In<Int> => Integers: Integers::Ints;
    In<Aint> => Integers: Integers::Aints;
    In<Count> => Integers: Integers::Counts;
    Out<Int> => IntegerOut: IntegerOut::Int;
    Out<Aint> => IntegerOut: |pointer| IntegerOut::Wide(pointer.cast());
    Out<Count> => IntegerOut: IntegerOut::Wide;
    Out<Status> => StatusOut: StatusOut::new;
    FilePointer => FileHandle: FilePointer::handle;
    // Fortran's five integers are laid out as the C structure is.
    In<Int> => In<Status>: In::cast;
    Out<Int> => Out<Status>: Out::cast;
    // MPI-1 had no `const`.
    Address => ConstAddress: Address::read_only;
    Out<Int> => Integers: |array| Integers::Ints(array.read_only());
    Out<Aint> => Integers: |array| Integers::Aints(array.read_only());
}

impl<T: Copy> FromC<Out<T>> for In<T> {
    fn from_c(array: Out<T>) -> Self {
        array.read_only()
    }
}
