//! The predefined datatypes.

use super::TypeHandle;

/// How an element's bytes are read in a reduction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Signed,
    Unsigned,
    Float,
    Complex,
    /// C's `long double`, and its complex.
    Extended,
    ExtendedComplex,
    /// Fortran's 16-byte real, and its complex.
    Quad,
    QuadComplex,
    /// Can be moved, but not reduced.
    Half,
    Logical,
    Byte,
    /// A value and an index, for `MPI_MINLOC` and `MPI_MAXLOC`, by the handles of their types.
    Pair(u32, u32),
    Opaque,
}

pub struct Description {
    pub handle: u32,
    pub name: &'static str,
    pub number: Number,
    /// Bytes of data, without padding.
    pub size: usize,
}

const fn plain(handle: u32, name: &'static str, number: Number) -> Description {
    Description {
        handle,
        name,
        number,
        size: size_in(handle),
    }
}

const fn pair(handle: u32, name: &'static str, value: u32, index: u32) -> Description {
    Description {
        handle,
        name,
        number: Pair(value, index),
        size: size_in(value) + size_in(index),
    }
}

const fn size_in(handle: u32) -> usize {
    (handle >> 8 & 0xff) as usize
}

use Number::*;

const SHORT: u32 = 0x4c00_0203;
const INT: u32 = 0x4c00_0405;
const LONG: u32 = 0x4c00_0807;
const FLOAT: u32 = 0x4c00_040a;
const DOUBLE: u32 = 0x4c00_080b;
const LONG_DOUBLE: u32 = 0x4c00_100c;
const INTEGER: u32 = 0x4c00_041b;
const REAL: u32 = 0x4c00_041c;
const DOUBLE_PRECISION: u32 = 0x4c00_081f;
pub const PACKED: u32 = 0x4c00_010f;
pub const LOWER_BOUND: u32 = 0x4c00_0010;
pub const UPPER_BOUND: u32 = 0x4c00_0011;

/// `MPI_CHAR` is no number in the standard, but MPICH and Open MPI both reduce it.
const CHAR: Number = if std::ffi::c_char::MIN == 0 {
    Unsigned
} else {
    Signed
};

const ALL: &[Description] = &[
    plain(0x4c00_010d, "MPI_BYTE", Byte),
    plain(0x4c00_0101, "MPI_CHAR", CHAR),
    plain(0x4c00_0118, "MPI_SIGNED_CHAR", Signed),
    plain(0x4c00_0102, "MPI_UNSIGNED_CHAR", Unsigned),
    plain(0x4c00_040e, "MPI_WCHAR", Opaque),
    plain(SHORT, "MPI_SHORT", Signed),
    plain(0x4c00_0204, "MPI_UNSIGNED_SHORT", Unsigned),
    plain(INT, "MPI_INT", Signed),
    plain(0x4c00_0406, "MPI_UNSIGNED", Unsigned),
    plain(LONG, "MPI_LONG", Signed),
    plain(0x4c00_0808, "MPI_UNSIGNED_LONG", Unsigned),
    plain(0x4c00_0809, "MPI_LONG_LONG_INT", Signed),
    plain(0x4c00_0819, "MPI_UNSIGNED_LONG_LONG", Unsigned),
    plain(FLOAT, "MPI_FLOAT", Float),
    plain(DOUBLE, "MPI_DOUBLE", Float),
    plain(LONG_DOUBLE, "MPI_LONG_DOUBLE", Extended),
    plain(PACKED, "MPI_PACKED", Opaque),
    plain(LOWER_BOUND, "MPI_LB", Opaque),
    plain(UPPER_BOUND, "MPI_UB", Opaque),
    plain(0x4c00_0137, "MPI_INT8_T", Signed),
    plain(0x4c00_0238, "MPI_INT16_T", Signed),
    plain(0x4c00_0439, "MPI_INT32_T", Signed),
    plain(0x4c00_083a, "MPI_INT64_T", Signed),
    plain(0x4c00_013b, "MPI_UINT8_T", Unsigned),
    plain(0x4c00_023c, "MPI_UINT16_T", Unsigned),
    plain(0x4c00_043d, "MPI_UINT32_T", Unsigned),
    plain(0x4c00_083e, "MPI_UINT64_T", Unsigned),
    plain(0x4c00_013f, "MPI_C_BOOL", Logical),
    plain(0x4c00_0840, "MPI_C_COMPLEX", Complex),
    plain(0x4c00_1041, "MPI_C_DOUBLE_COMPLEX", Complex),
    plain(0x4c00_2042, "MPI_C_LONG_DOUBLE_COMPLEX", ExtendedComplex),
    plain(0x4c00_0843, "MPI_AINT", Signed),
    plain(0x4c00_0844, "MPI_OFFSET", Signed),
    plain(0x4c00_0845, "MPI_COUNT", Signed),
    plain(0x4c00_0133, "MPI_CXX_BOOL", Logical),
    plain(0x4c00_0834, "MPI_CXX_FLOAT_COMPLEX", Complex),
    plain(0x4c00_1035, "MPI_CXX_DOUBLE_COMPLEX", Complex),
    plain(0x4c00_2036, "MPI_CXX_LONG_DOUBLE_COMPLEX", ExtendedComplex),
    plain(0x4c00_011a, "MPI_CHARACTER", Opaque),
    plain(INTEGER, "MPI_INTEGER", Signed),
    plain(REAL, "MPI_REAL", Float),
    plain(0x4c00_041d, "MPI_LOGICAL", Logical),
    plain(0x4c00_081e, "MPI_COMPLEX", Complex),
    plain(DOUBLE_PRECISION, "MPI_DOUBLE_PRECISION", Float),
    plain(0x4c00_1022, "MPI_DOUBLE_COMPLEX", Complex),
    plain(0x4c00_0427, "MPI_REAL4", Float),
    plain(0x4c00_0829, "MPI_REAL8", Float),
    plain(0x4c00_102b, "MPI_REAL16", Quad),
    plain(0x4c00_0828, "MPI_COMPLEX8", Complex),
    plain(0x4c00_102a, "MPI_COMPLEX16", Complex),
    plain(0x4c00_202c, "MPI_COMPLEX32", QuadComplex),
    plain(0x4c00_012d, "MPI_INTEGER1", Signed),
    plain(0x4c00_022f, "MPI_INTEGER2", Signed),
    plain(0x4c00_0430, "MPI_INTEGER4", Signed),
    plain(0x4c00_0831, "MPI_INTEGER8", Signed),
    plain(0x4c00_1032, "MPI_INTEGER16", Signed),
    // An extension of MPICH's, which mpi4py's wheel takes for granted.
    plain(0x4c00_0246, "MPIX_C_FLOAT16", Half),
    pair(0x4c00_0816, "MPI_2INT", INT, INT),
    pair(0x4c00_0820, "MPI_2INTEGER", INTEGER, INTEGER),
    pair(0x4c00_0821, "MPI_2REAL", REAL, REAL),
    pair(
        0x4c00_1023,
        "MPI_2DOUBLE_PRECISION",
        DOUBLE_PRECISION,
        DOUBLE_PRECISION,
    ),
    pair(0x8c00_0000, "MPI_FLOAT_INT", FLOAT, INT),
    pair(0x8c00_0001, "MPI_DOUBLE_INT", DOUBLE, INT),
    pair(0x8c00_0002, "MPI_LONG_INT", LONG, INT),
    pair(0x8c00_0003, "MPI_SHORT_INT", SHORT, INT),
    pair(0x8c00_0004, "MPI_LONG_DOUBLE_INT", LONG_DOUBLE, INT),
];

/// The low byte of a handle tells the types apart, once the top bit is folded into it.
const fn slot(handle: u32) -> usize {
    ((handle | handle >> 24 & 0x80) & 0xff) as usize
}

/// For each slot, the handle that belongs there and its index in `ALL`.
static BY_SLOT: [(u32, u8); 256] = {
    // No handle in slot 0 is 1, and none in another slot is 0.
    let mut table = [(0, 0); 256];
    table[0].0 = 1;
    let mut index = 0;
    while index < ALL.len() {
        table[slot(ALL[index].handle)] = (ALL[index].handle, index as u8);
        index += 1;
    }
    table
};

/// A predefined datatype.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Basic(u8);

impl Basic {
    pub const BYTE: Self = Self(0);
    /// The size of the widest predefined type.
    pub const WIDEST: usize = 32;
    pub const COUNT: usize = ALL.len();

    pub fn all() -> impl Iterator<Item = Self> {
        (0..ALL.len() as u8).map(Self)
    }

    #[inline]
    pub fn from_handle(handle: u32) -> Option<Self> {
        let (found, index) = BY_SLOT[slot(handle)];
        (found == handle).then_some(Self(index))
    }

    /// The size of a predefined type that has no padding.
    #[inline]
    pub fn dense_size(handle: u32) -> Option<usize> {
        Self::from_handle(handle)
            .filter(|_| handle >> 31 == 0)
            .map(|_| size_in(handle))
    }

    /// One of the two halves of a `Number::Pair`.
    pub fn half(handle: u32) -> Self {
        Self::from_handle(handle).expect("pairs are made of predefined types")
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub fn describe(self) -> &'static Description {
        &ALL[self.index()]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|basic| basic.name() == name)
    }

    pub fn handle(self) -> TypeHandle {
        TypeHandle::new(self.describe().handle)
    }

    pub fn name(self) -> &'static str {
        self.describe().name
    }

    #[inline]
    pub fn size(self) -> usize {
        self.describe().size
    }

    pub fn alignment(self) -> usize {
        match self.describe().number {
            Complex | ExtendedComplex | QuadComplex => self.size() / 2,
            _ => self.size().clamp(1, 16),
        }
    }
}
