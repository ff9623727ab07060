//! The system calls on files that the standard library lacks, or offers only for slices.

use super::{IoVec, check};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// Repeats a `pread` or `pwrite` until it has moved all of `memory`, or moves nothing. Returns how much it moved.
fn repeat(
    memory: IoVec,
    offset: u64,
    call: impl Fn(usize, usize, libc::off_t) -> isize,
) -> io::Result<usize> {
    let mut moved = 0;
    while moved < memory.length {
        match call(
            memory.address + moved,
            memory.length - moved,
            (offset + moved as u64) as _,
        ) {
            0 => break,
            bytes @ 1.. => moved += bytes as usize,
            _ if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
            _ => return Err(io::Error::last_os_error()),
        }
    }
    Ok(moved)
}

/// # Safety
/// The memory may be written.
pub unsafe fn read_at(file: &File, memory: IoVec, offset: u64) -> io::Result<usize> {
    // SAFETY: the caller's promise.
    repeat(memory, offset, |to, length, at| unsafe {
        libc::pread(file.as_raw_fd(), to as _, length, at)
    })
}

pub fn write_at(file: &File, memory: IoVec, offset: u64) -> io::Result<usize> {
    // SAFETY: the kernel only reads the memory, and checks that it may.
    repeat(memory, offset, |from, length, at| unsafe {
        libc::pwrite(file.as_raw_fd(), from as _, length, at)
    })
}

/// Gives a range its blocks, and lengthens the file if need be. Fails where the file system cannot.
pub fn allocate(file: &File, offset: u64, length: usize) -> io::Result<()> {
    // SAFETY: the call takes integers.
    check(unsafe { libc::fallocate(file.as_raw_fd(), 0, offset as _, length as _) }).map(drop)
}

/// Gives the start of a file its blocks, on any file system.
pub fn preallocate(file: &File, length: usize) -> io::Result<()> {
    // SAFETY: the call takes integers.
    match (length > 0).then(|| unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, length as _) }) {
        None | Some(0) => Ok(()),
        Some(code) => Err(io::Error::from_raw_os_error(code)),
    }
}

/// Runs `work` while a range of the file, which has its blocks, is mapped for writing.
pub fn with_mapped(
    file: &File,
    offset: u64,
    length: usize,
    work: impl FnOnce(IoVec),
) -> io::Result<()> {
    // A huge page takes one fault if it is mapped whole, and a slow one for each small page if not.
    const HUGE_PAGE: u64 = 2 << 20;
    let start = offset - offset % HUGE_PAGE;
    let (lead, end) = (
        (offset - start) as usize,
        (offset + length as u64).next_multiple_of(HUGE_PAGE),
    );
    let whole_pages = match file.metadata()?.len() {
        // So few faults cost less than the small pages would.
        size if size <= HUGE_PAGE / 8 => HUGE_PAGE,
        size => size - size % HUGE_PAGE,
    };
    let (mapped, huge) = (end - start, end.min(whole_pages).saturating_sub(start));
    let pages = super::map(libc::MAP_SHARED, file.as_raw_fd(), start, mapped as usize)?;
    // SAFETY: the ranges are in the new mapping, and the advice changes no content.
    unsafe {
        libc::madvise(pages as _, huge as usize, libc::MADV_HUGEPAGE);
        work(IoVec::new(pages + lead, length));
        libc::munmap(pages as _, mapped as usize);
    }
    Ok(())
}
