//! Moves a view's bytes to and from a file.

use super::{View, ViewMut};
use crate::sys::{IoVec, file};
use std::fs::File;
use std::io;

impl View<'_> {
    pub fn write_to(self, to: &File, offset: u64) -> io::Result<()> {
        match file::write_at(to, IoVec::new(self.address(), self.len()), offset)? {
            written if written == self.len() => Ok(()),
            _ => Err(io::ErrorKind::WriteZero.into()),
        }
    }
}

impl ViewMut<'_> {
    /// Returns the number of bytes, which is smaller than the view's at the end of the file.
    pub fn read_from(self, from: &File, offset: u64) -> io::Result<usize> {
        // SAFETY: the view is writable.
        unsafe { file::read_at(from, IoVec::new(self.address(), self.len()), offset) }
    }

    /// Gives `work` a view of part of a file, which grows to hold it.
    pub fn with_file(
        of: &File,
        offset: u64,
        length: usize,
        work: impl FnOnce(ViewMut),
    ) -> io::Result<()> {
        // A store to a page without a block would end in a signal if the disk were full.
        file::allocate(of, offset, length)?;
        file::with_mapped(of, offset, length, |it| {
            // SAFETY: the mapping is writable, and outlasts `work`.
            work(unsafe { ViewMut::new(it.address, it.length) })
        })
    }
}
