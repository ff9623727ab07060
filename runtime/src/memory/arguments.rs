//! A buffer as a call gives it, before any check.

use super::{Buffer, BufferMut, View, ViewMut};
use crate::abi::Count;
use crate::datatype::{Basic, Datatypes, Span, TypeHandle};
use crate::error::{Result, length};

#[derive(Clone, Copy)]
pub struct BufferArgs {
    address: usize,
    count: Count,
    datatype: TypeHandle,
}

#[derive(Clone, Copy)]
pub struct BufferArgsMut(BufferArgs);

impl std::ops::Deref for BufferArgsMut {
    type Target = BufferArgs;

    #[inline]
    fn deref(&self) -> &BufferArgs {
        &self.0
    }
}

impl BufferArgs {
    /// # Safety
    /// If the arguments pass the checks of `resolve`, they are as `Buffer::new` requires.
    #[inline]
    pub unsafe fn new(address: usize, count: Count, datatype: TypeHandle) -> Self {
        Self {
            address,
            count,
            datatype,
        }
    }

    #[inline]
    pub fn count_and_type(self) -> (Count, TypeHandle) {
        (self.count, self.datatype)
    }

    /// For the fast paths: the bytes, if the arguments are valid and name one run of a predefined type.
    #[inline(always)]
    pub fn as_run(&self) -> Option<View<'static>> {
        let size = Basic::dense_size(self.datatype.0 as u32)?;
        let bytes = u32::try_from(self.count).ok()? as usize * size;
        let is_valid = self.address as isize > 0 || bytes == 0;
        // SAFETY: the promise given to `new`. The address is neither null nor `MPI_IN_PLACE`.
        is_valid.then(|| unsafe { View::new(self.address, bytes) })
    }

    #[inline(always)]
    fn span(self, datatypes: &Datatypes) -> Result<Span> {
        let count = length(self.count)?;
        let shape = datatypes.shape_for(count, self.datatype)?;
        Ok(Span::new(self.address, count, shape))
    }

    #[inline(always)]
    pub fn resolve(self, datatypes: &Datatypes) -> Result<Buffer> {
        // SAFETY: the promise given to `new`.
        unsafe { Buffer::new(self.span(datatypes)?) }
    }
}

impl BufferArgsMut {
    /// # Safety
    /// If the arguments pass the checks of `resolve`, they are as `BufferMut::new` requires.
    #[inline]
    pub unsafe fn new(arguments: BufferArgs) -> Self {
        Self(arguments)
    }

    #[inline(always)]
    pub fn as_run_mut(&self) -> Option<ViewMut<'static>> {
        // SAFETY: the promise given to `new`.
        self.as_run()
            .map(|run| unsafe { ViewMut::new(run.address(), run.len()) })
    }

    #[inline(always)]
    pub fn resolve(self, datatypes: &Datatypes) -> Result<BufferMut> {
        // SAFETY: the promise given to `new`.
        unsafe { BufferMut::new(self.span(datatypes)?) }
    }
}
