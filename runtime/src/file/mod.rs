//! Open files (MPI 4.1 chapter 14). The calls on them are in `io`.

#[allow(unsafe_code)]
mod control;
mod view;

pub use control::Control;
pub use view::FileView;

use crate::abi::{CallName, Count, Int};
use crate::comm::Comm;
use crate::error::{Errhandler, Result};
use crate::handle::{Handle, object};
use crate::info::Info;
use crate::memory::Buffer;
use crate::request::RequestHandle;
use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::rc::Rc;

pub type FileHandle = Handle<Rc<File>>;

object!(Rc<File>, 0x1000_0000, "file", INVALID_FILE, HANDLES_ERRORS);

/// The `amode` of `MPI_File_open`.
#[derive(Clone, Copy)]
pub struct AccessMode(pub Int);

impl AccessMode {
    pub const CREATE: Int = 1;
    pub const RDONLY: Int = 2;
    pub const WRONLY: Int = 4;
    pub const RDWR: Int = 8;
    pub const DELETE_ON_CLOSE: Int = 16;
    pub const EXCL: Int = 64;
    pub const APPEND: Int = 128;
    pub const SEQUENTIAL: Int = 256;

    pub fn has(self, bits: Int) -> bool {
        self.0 & bits != 0
    }

    pub fn check(self) -> Result<()> {
        let directions = self.0 & (Self::RDONLY | Self::WRONLY | Self::RDWR);
        ensure!(
            directions.count_ones() == 1,
            INVALID_AMODE,
            "the mode needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR"
        );
        let creates = self.has(Self::CREATE | Self::EXCL);
        ensure!(
            !(creates && self.has(Self::RDONLY)),
            INVALID_AMODE,
            "MPI_MODE_RDONLY rules out MPI_MODE_CREATE and MPI_MODE_EXCL"
        );
        ensure!(
            !(self.has(Self::SEQUENTIAL) && self.has(Self::RDWR)),
            INVALID_AMODE,
            "MPI_MODE_RDWR rules out MPI_MODE_SEQUENTIAL"
        );
        Ok(())
    }

    pub fn require_writable(self) -> Result<()> {
        ensure!(
            !self.has(Self::RDONLY),
            WRITE_TO_READ_ONLY,
            "the file was opened with MPI_MODE_RDONLY"
        );
        Ok(())
    }

    pub fn require_readable(self) -> Result<()> {
        ensure!(
            !self.has(Self::WRONLY),
            READ_FROM_WRITE_ONLY,
            "the file was opened with MPI_MODE_WRONLY"
        );
        Ok(())
    }

    pub fn require_seekable(self) -> Result<()> {
        ensure!(
            !self.has(Self::SEQUENTIAL),
            SEQUENTIAL_FILE,
            "the file was opened with MPI_MODE_SEQUENTIAL"
        );
        Ok(())
    }
}

pub struct File {
    pub handle: FileHandle,
    /// The file's own copy of the communicator. Its context tells this opening from any other.
    pub comm: Rc<Comm>,
    pub descriptor: std::fs::File,
    pub path: PathBuf,
    pub mode: AccessMode,
    pub view: RefCell<Rc<FileView>>,
    /// The individual file pointer, in etypes.
    pub position: Cell<Count>,
    pub control: Control,
    pub is_atomic: Cell<bool>,
    /// The call that began a split collective, and the request for its end.
    pub split: Cell<Option<(CallName, RequestHandle)>>,
    pub info: Info,
    pub errhandler: Cell<Errhandler>,
}

impl File {
    /// The same for every opening of the file, and not for a later one that has its inode.
    pub fn identity(&self) -> u64 {
        let metadata = self.descriptor.metadata().ok();
        let facts = metadata.map(|it| (it.dev(), it.ino(), it.created().ok()));
        BuildHasherDefault::<DefaultHasher>::default().hash_one(facts)
    }

    pub fn view(&self) -> Rc<FileView> {
        self.view.borrow().clone()
    }
}

/// A read or write whose arguments have been checked.
pub struct FileAccess {
    pub buffer: Buffer,
    pub writes: bool,
    /// Counts the bytes that the view shows.
    pub range: Range<usize>,
}
