//! The loops that apply a predefined operation to packed elements.

use super::Builtin::{self, *};
use crate::datatype::{Basic, Number};
use crate::memory::{Located, View, ViewMut};
use crate::sys::{LongDouble, Quad};
use std::ops::{Add, Mul, Sub};
use std::sync::OnceLock;

/// Combines the packed elements of an operand into those of a target.
#[derive(Clone, Copy)]
pub struct Kernel(fn(View, ViewMut));

impl Kernel {
    #[inline]
    pub fn find(op: Builtin, basic: Basic) -> Option<Self> {
        type Row = [Option<Kernel>; 16];
        static ROWS: [OnceLock<Row>; Basic::COUNT] = [const { OnceLock::new() }; Basic::COUNT];
        let row = ROWS[basic.index()].get_or_init(|| {
            let mut row = [None; 16];
            for op in Builtin::ALL {
                row[op as usize] = choose(op, basic);
            }
            row
        });
        row[op as usize]
    }

    #[inline]
    pub fn apply(self, operand: View, target: ViewMut) {
        invariant!(operand.len() == target.len());
        self.0(operand, target);
    }

    /// Also gives `result` what the target held. That waits in `old`, as `result` may be the operand.
    #[inline(always)]
    pub fn fetch_and_apply(self, operand: View, target: ViewMut, result: ViewMut, old: &mut [u8]) {
        let old = ViewMut::of(&mut old[..target.len()]);
        old.copy_from(*target);
        self.apply(operand, target);
        result.copy_from(*old);
    }
}

/// A kernel for `$type`, which the compiler vectorises for the baseline processor.
macro_rules! kernel {
    ($type:ty, $combine:expr) => {
        Some(Kernel(|from, to| to.combine::<$type>(from, $combine)))
    };
}

/// Likewise, with a second copy for AVX2. Kept for the common operations, as it costs build time.
macro_rules! wide_kernel {
    ($type:ty, $combine:expr) => {
        Some(Kernel(|from, to| to.combine_wide::<$type>(from, $combine)))
    };
}

macro_rules! ordering {
    ($type:ty, $op:expr, $kernel:ident) => {
        match $op {
            Max => $kernel!($type, |a, b| if a > b { a } else { b }),
            Min => $kernel!($type, |a, b| if a < b { a } else { b }),
            _ => None,
        }
    };
}

macro_rules! integer {
    ($unsigned:ty, $signed:ty, $op:expr, $is_signed:expr) => {
        match $op {
            Sum => wide_kernel!($unsigned, <$unsigned>::wrapping_add),
            Prod => kernel!($unsigned, <$unsigned>::wrapping_mul),
            Land => kernel!($unsigned, |a, b| ((a != 0) & (b != 0)).into()),
            Lor => kernel!($unsigned, |a, b| (a | b != 0).into()),
            Lxor => kernel!($unsigned, |a, b| ((a != 0) != (b != 0)).into()),
            Band => kernel!($unsigned, |a, b| a & b),
            Bor => kernel!($unsigned, |a, b| a | b),
            Bxor => kernel!($unsigned, |a, b| a ^ b),
            _ if $is_signed => ordering!($signed, $op, wide_kernel),
            _ => ordering!($unsigned, $op, kernel),
        }
    };
}

macro_rules! real {
    ($type:ty, $op:expr, $kernel:ident) => {
        match $op {
            Sum => $kernel!($type, |a, b| a + b),
            Prod => kernel!($type, |a, b| a * b),
            _ => ordering!($type, $op, $kernel),
        }
    };
}

macro_rules! complex {
    ($type:ty, $op:expr) => {
        match $op {
            Sum => kernel!($type, |a, b| a + b),
            Prod => kernel!([$type; 2], complex_product),
            _ => None,
        }
    };
}

macro_rules! located {
    ($value:ty, $index:ty, $op:expr) => {
        match $op {
            Maxloc => kernel!(Located<$value, $index>, |a, b| best(a, b, |a, b| a > b)),
            Minloc => kernel!(Located<$value, $index>, |a, b| best(a, b, |a, b| a < b)),
            _ => None,
        }
    };
}

fn complex_product<T>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2]
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
{
    [a * c - b * d, a * d + b * c]
}

/// The better value, and of equal values the lower index.
fn best<V, I>(
    one: Located<V, I>,
    other: Located<V, I>,
    better: impl Fn(V, V) -> bool,
) -> Located<V, I>
where
    V: Copy + PartialOrd,
    I: Copy + PartialOrd,
{
    let (Located(value, index), Located(other_value, other_index)) = (one, other);
    let wins = better(value, other_value) || value == other_value && index < other_index;
    if wins { one } else { other }
}

fn choose(op: Builtin, basic: Basic) -> Option<Kernel> {
    match (op, basic.describe().number, basic.size()) {
        (NoOp, ..) => Some(Kernel(|_, _| ())),
        (Replace, ..) => Some(Kernel(|from, to| to.copy_from(from))),
        (_, Number::Signed, size) => choose_integer(op, size, true),
        (_, Number::Unsigned, size)
        | (Land | Lor | Lxor, Number::Logical, size)
        | (Band | Bor | Bxor, Number::Byte, size) => choose_integer(op, size, false),
        (_, Number::Float, 4) => real!(f32, op, wide_kernel),
        (_, Number::Float, _) => real!(f64, op, wide_kernel),
        (_, Number::Complex, 8) => complex!(f32, op),
        (_, Number::Complex, _) => complex!(f64, op),
        (_, Number::Extended, _) => real!(LongDouble, op, kernel),
        (_, Number::ExtendedComplex, _) => complex!(LongDouble, op),
        (_, Number::Quad, _) => real!(Quad, op, kernel),
        (_, Number::QuadComplex, _) => complex!(Quad, op),
        (_, Number::Pair(value, index), _) => {
            let (value, index) = (Basic::half(value).describe(), Basic::half(index).describe());
            match (value.number, value.size, index.number) {
                (Number::Signed, 2, _) => located!(i16, i32, op),
                (Number::Signed, 4, _) => located!(i32, i32, op),
                (Number::Signed, _, _) => located!(i64, i32, op),
                (Number::Float, 4, Number::Signed) => located!(f32, i32, op),
                (Number::Float, _, Number::Signed) => located!(f64, i32, op),
                (Number::Float, 4, _) => located!(f32, f32, op),
                (Number::Float, _, _) => located!(f64, f64, op),
                (Number::Extended, ..) => located!(LongDouble, i32, op),
                _ => None,
            }
        }
        _ => None,
    }
}

fn choose_integer(op: Builtin, size: usize, is_signed: bool) -> Option<Kernel> {
    match size {
        1 => integer!(u8, i8, op, is_signed),
        2 => integer!(u16, i16, op, is_signed),
        4 => integer!(u32, i32, op, is_signed),
        8 => integer!(u64, i64, op, is_signed),
        _ => integer!(u128, i128, op, is_signed),
    }
}
