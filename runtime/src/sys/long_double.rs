//! C's `long double` on x86-64, for which Rust has no type.

use std::arch::asm;
use std::cmp::Ordering;

/// Ten bytes of number and six of padding.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongDouble([u8; 16]);

macro_rules! arithmetic {
    ($trait:ident, $method:ident, $instruction:literal) => {
        impl std::ops::$trait for LongDouble {
            type Output = Self;

            fn $method(self, mut other: Self) -> Self {
                // SAFETY: reads both numbers, writes `other`, and leaves the x87 stack empty.
                unsafe {
                    asm!(
                        "fld tbyte ptr [{a}]", "fld tbyte ptr [{b}]", $instruction,
                        "fstp tbyte ptr [{b}]",
                        a = in(reg) &raw const self, b = in(reg) &raw mut other,
                        out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                        out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
                        options(nostack),
                    );
                }
                other
            }
        }
    };
}

arithmetic!(Add, add, "faddp st(1), st");
arithmetic!(Sub, sub, "fsubp st(1), st");
arithmetic!(Mul, mul, "fmulp st(1), st");

impl PartialEq for LongDouble {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for LongDouble {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let (unordered, below, above): (u8, u8, u8);
        // SAFETY: reads both numbers, and leaves the x87 stack empty.
        unsafe {
            asm!(
                "fld tbyte ptr [{b}]", "fld tbyte ptr [{a}]", "fucomip st, st(1)", "fstp st(0)",
                "setp {unordered}", "setb {below}", "seta {above}",
                a = in(reg) self, b = in(reg) other,
                unordered = out(reg_byte) unordered, below = out(reg_byte) below,
                above = out(reg_byte) above,
                out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
                options(nostack, readonly),
            );
        }
        (unordered == 0).then(|| above.cmp(&below))
    }
}
