//! The values and layouts of the MPICH ABI that the runtime uses. `include/mpi.h` has them all.

pub type Int = std::ffi::c_int;
pub type Aint = isize;
pub type Count = i64;
/// The name of an MPI function. The second reference keeps it one word wide.
pub type CallName = &'static &'static str;

pub const LIBRARY_VERSION: &str = concat!("mpirepro runtime ", env!("CARGO_PKG_VERSION"));

pub const SUCCESS: Int = 0;
pub const UNDEFINED: Int = -32766;
pub const PROC_NULL: Int = -1;
pub const ANY_SOURCE: Int = -2;
pub const ROOT: Int = -3;
pub const ANY_TAG: Int = -1;
pub const TAG_UB: Int = Int::MAX;

pub const IDENT: Int = 0;
pub const CONGRUENT: Int = 1;
pub const SIMILAR: Int = 2;
pub const UNEQUAL: Int = 3;

pub const THREAD_SINGLE: Int = 0;
pub const THREAD_MULTIPLE: Int = 3;

pub const MODE_NOCHECK: Int = 1024;
pub const MODE_NOSTORE: Int = 2048;
pub const MODE_NOPUT: Int = 4096;
pub const MODE_NOPRECEDE: Int = 8192;
pub const MODE_NOSUCCEED: Int = 16384;

pub const BSEND_OVERHEAD: usize = 96;
pub const MAX_PROCESSOR_NAME: usize = 128;
pub const MAX_OBJECT_NAME: usize = 128;
pub const MAX_ERROR_STRING: usize = 512;
pub const MAX_DATAREP_STRING: usize = 128;
pub const MAX_INFO_KEY: usize = 255;
pub const MAX_INFO_VAL: usize = 1024;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Status {
    count_lo: u32,
    count_hi_and_cancelled: u32,
    pub source: Int,
    pub tag: Int,
    pub error: Int,
}

impl Status {
    pub const EMPTY: Self = Self::new(ANY_SOURCE, ANY_TAG, 0);
    pub const FROM_PROC_NULL: Self = Self::new(PROC_NULL, ANY_TAG, 0);

    pub const fn new(source: Int, tag: Int, bytes: usize) -> Self {
        let count_hi_and_cancelled = (bytes as u64 >> 32 << 1) as u32;
        Self {
            count_lo: bytes as u32,
            count_hi_and_cancelled,
            source,
            tag,
            error: SUCCESS,
        }
    }

    pub fn bytes(&self) -> usize {
        (u64::from(self.count_hi_and_cancelled >> 1) << 32 | u64::from(self.count_lo)) as usize
    }

    pub fn with_bytes(self, bytes: usize) -> Self {
        let mut status = Self::new(self.source, self.tag, bytes);
        status.error = self.error;
        status.with_cancelled(self.cancelled())
    }

    pub fn cancelled(&self) -> bool {
        self.count_hi_and_cancelled & 1 != 0
    }

    pub fn with_cancelled(mut self, cancelled: bool) -> Self {
        self.count_hi_and_cancelled = self.count_hi_and_cancelled & !1 | u32::from(cancelled);
        self
    }
}

/// Error classes.
pub mod class {
    use super::Int;

    macro_rules! classes {
        ($($class:ident = $value:literal, $meaning:literal;)+) => {
            $(pub const $class: Int = $value;)+
            const ALL: &[(Int, &str, &str)] =
                &[$(($class, concat!("MPI_ERR_", stringify!($class)), $meaning)),+];
        };
    }

    classes! {
        BUFFER = 1, "invalid buffer";
        COUNT = 2, "invalid count";
        TYPE = 3, "invalid datatype";
        TAG = 4, "invalid tag";
        COMM = 5, "invalid communicator";
        RANK = 6, "invalid rank";
        ROOT = 7, "invalid root";
        GROUP = 8, "invalid group";
        OP = 9, "invalid operation";
        TOPOLOGY = 10, "invalid topology";
        DIMS = 11, "invalid dimensions";
        ARG = 12, "invalid argument";
        UNKNOWN = 13, "unknown error";
        TRUNCATE = 14, "data truncated";
        OTHER = 15, "other error";
        INTERN = 16, "internal error";
        IN_STATUS = 17, "the error code is in a status";
        PENDING = 18, "request still pending";
        REQUEST = 19, "invalid request";
        ACCESS = 20, "permission denied";
        AMODE = 21, "invalid access mode";
        BAD_FILE = 22, "invalid file name";
        CONVERSION = 23, "a data conversion function failed";
        DUP_DATAREP = 24, "the data representation is defined already";
        FILE_EXISTS = 25, "the file exists";
        FILE_IN_USE = 26, "the file is in use";
        FILE = 27, "invalid file handle";
        INFO = 28, "invalid info object";
        INFO_KEY = 29, "invalid info key";
        INFO_VALUE = 30, "invalid info value";
        INFO_NOKEY = 31, "no such info key";
        IO = 32, "input or output failed";
        NAME = 33, "invalid service name";
        NO_MEM = 34, "out of memory";
        NOT_SAME = 35, "ranks disagree about a collective's argument";
        NO_SPACE = 36, "not enough space";
        NO_SUCH_FILE = 37, "no such file";
        PORT = 38, "invalid port name";
        QUOTA = 39, "quota exceeded";
        READ_ONLY = 40, "the file is read-only";
        SERVICE = 41, "the service name is not published";
        SPAWN = 42, "processes could not be spawned";
        UNSUPPORTED_DATAREP = 43, "unsupported data representation";
        UNSUPPORTED_OPERATION = 44, "unsupported operation";
        WIN = 45, "invalid window";
        BASE = 46, "invalid base address";
        LOCKTYPE = 47, "invalid lock type";
        KEYVAL = 48, "invalid attribute key";
        RMA_CONFLICT = 49, "conflicting accesses to a window";
        RMA_SYNC = 50, "wrong synchronization of one-sided calls";
        SIZE = 51, "invalid size";
        DISP = 52, "invalid displacement";
        ASSERT = 53, "invalid assertion";
        RMA_RANGE = 55, "target memory is outside the window";
        RMA_ATTACH = 56, "memory cannot be attached";
        RMA_SHARED = 57, "memory cannot be shared";
        RMA_FLAVOR = 58, "wrong flavor of window";
        SESSION = 75, "invalid session";
        PROC_ABORTED = 76, "a peer has aborted";
        VALUE_TOO_LARGE = 77, "a value is too large to store";
        ERRHANDLER = 80, "invalid error handler";
    }

    /// The highest class that `mpi.h` defines.
    pub const LAST: Int = ERRHANDLER;

    fn find(class: Int) -> Option<&'static (Int, &'static str, &'static str)> {
        ALL.iter().find(|entry| entry.0 == class)
    }

    pub fn name(class: Int) -> &'static str {
        find(class).map_or("MPI_ERR_UNKNOWN", |entry| entry.1)
    }

    pub fn describe(class: Int) -> String {
        match find(class) {
            Some((_, name, meaning)) => format!("{name}: {meaning}"),
            None if class == super::SUCCESS => "MPI_SUCCESS: no error".into(),
            None => format!("error class {class}"),
        }
    }
}
