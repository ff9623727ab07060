//! The pointers that a C caller passes.
//!
//! Only C can make these values, so holding one is holding the caller's promise that it is valid as
//! the standard describes. Their methods are therefore safe, and turn a null pointer into an error.

use crate::abi::{Count, Int, Status};
use crate::datatype::{Shape, Span, TypeHandle};
use crate::error::Result;
use crate::memory::{Buffer, BufferArgs, BufferArgsMut, BufferMut, IN_PLACE, ViewMut};
use std::ffi::CStr;
use std::rc::Rc;

#[inline]
fn check<T>(pointer: *const T) -> Result<()> {
    if pointer.is_null() {
        bail!(INVALID_ARGUMENT, "a pointer argument is null");
    }
    Ok(())
}

/// `const T *`: one value or an array.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// For `convert`, where the caller's promise covers the other type.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn get(self) -> Result<T> {
        Ok(self.slice(1)?[0])
    }

    /// The array, which lasts until the call returns.
    pub fn slice<'a>(self, count: usize) -> Result<&'a [T]> {
        if count == 0 {
            return Ok(&[]);
        }
        check(self.0)?;
        // SAFETY: the caller's promise.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) })
    }
}

/// `T *`: one value or an array, which the call writes and may first read.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// As `In::cast`.
    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }

    pub fn read_only(self) -> In<T> {
        In(self.0)
    }

    /// Fails now as a later `set` would, for calls that cannot be undone.
    #[inline]
    pub fn checked(self) -> Result<Self> {
        check(self.0).map(|()| self)
    }

    #[inline]
    pub fn get(self) -> Result<T> {
        check(self.0)?;
        // SAFETY: the caller's promise.
        Ok(unsafe { self.0.read_unaligned() })
    }

    #[inline]
    pub fn set(self, value: T) -> Result<()> {
        self.set_at(0, value)
    }

    #[inline]
    pub fn set_at(self, index: usize, value: T) -> Result<()> {
        check(self.0)?;
        // SAFETY: the caller's promise.
        unsafe { self.0.add(index).write_unaligned(value) };
        Ok(())
    }

    pub fn set_all(self, values: impl IntoIterator<Item = T>) -> Result<()> {
        let mut values = values.into_iter().enumerate();
        values.try_for_each(|(index, value)| self.set_at(index, value))
    }

    pub fn to_vec(self, count: usize) -> Result<Vec<T>> {
        self.read_only().slice(count).map(<[T]>::to_vec)
    }
}

/// `const char *`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const std::ffi::c_char);

impl Text {
    pub fn bytes<'a>(self) -> Result<&'a [u8]> {
        check(self.0)?;
        // SAFETY: the caller's promise.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }
}

/// `char *`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct TextOut(Out<u8>);

impl TextOut {
    /// Writes as much as fits in `room` bytes with a final NUL, and returns its length.
    pub fn set(self, text: &[u8], room: usize) -> Result<Int> {
        let text = &text[..text.len().min(room - 1)];
        self.0.set_all(text.iter().copied().chain([0]))?;
        Ok(text.len() as Int)
    }

    /// Writes as much as fits in `room`, if that is any, and then stores there what all of it takes.
    pub fn set_and_measure(self, text: &[u8], room: Out<Int>) -> Result<()> {
        if room.get()? > 0 {
            self.set(text, room.get()? as usize)?;
        }
        room.set(text.len() as Int + 1)
    }
}

/// `MPI_Status *`, which may be `MPI_STATUS_IGNORE`. Null, which is that constant in Open MPI, is
/// taken for it too.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct StatusOut(*mut Status);

impl StatusOut {
    #[inline]
    pub fn new(pointer: Out<Status>) -> Self {
        Self(pointer.0)
    }

    /// Leaves `MPI_ERROR` alone, as calls that complete one request must.
    #[inline]
    pub fn set(self, mut status: Status) {
        if self.0 as usize > 1 {
            // SAFETY: the caller's promise.
            unsafe {
                status.error = (*self.0).error;
                self.0.write(status);
            }
        }
    }

    #[inline]
    pub fn set_with_error(self, index: usize, status: Status) {
        if self.0 as usize > 1 {
            // SAFETY: the caller's promise.
            unsafe { self.0.add(index).write(status) };
        }
    }
}

/// `const void *`: a buffer that the call reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ConstAddress(usize);

/// `void *`: a buffer that the call may write, or a value that the runtime only hands back.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(usize);

/// The caller's promise covers the counts, datatypes and displacements that come with the address in
/// one call. An entry point passes no others to these methods.
pub trait BufferAddress: Copy {
    type Buffer;

    fn get(self) -> usize;

    /// The elements that start `offset` bytes from the address.
    fn buffer(self, offset: isize, count: usize, shape: Rc<Shape>) -> Result<Self::Buffer>;

    fn is_in_place(self) -> bool {
        self.get() == IN_PLACE
    }
}

macro_rules! buffer_address {
    ($address:ident, $buffer:ident) => {
        impl BufferAddress for $address {
            type Buffer = $buffer;

            fn get(self) -> usize {
                self.0
            }

            fn buffer(self, offset: isize, count: usize, shape: Rc<Shape>) -> Result<$buffer> {
                // SAFETY: the caller's promise.
                unsafe { $buffer::new(Span::new(self.0.wrapping_add_signed(offset), count, shape)) }
            }
        }
    };
}

buffer_address!(ConstAddress, Buffer);
buffer_address!(Address, BufferMut);

impl ConstAddress {
    #[inline(always)]
    pub fn with(self, count: Count, datatype: TypeHandle) -> BufferArgs {
        // SAFETY: the caller's promise.
        unsafe { BufferArgs::new(self.0, count, datatype) }
    }
}

impl Address {
    #[inline(always)]
    pub fn with(self, count: Count, datatype: TypeHandle) -> BufferArgsMut {
        // SAFETY: the caller's promise.
        unsafe { BufferArgsMut::new(self.read_only().with(count, datatype)) }
    }

    pub fn read_only(self) -> ConstAddress {
        ConstAddress(self.0)
    }

    /// Memory that the program gives to a window.
    pub fn window_memory(self, size: usize) -> ViewMut<'static> {
        // SAFETY: the caller's promise, which lasts until the window is freed or the memory detached.
        unsafe { ViewMut::new(self.0, size) }
    }
}
