//! IEEE binary128, for which Rust has no stable type: Fortran's 16-byte real, and C's `long double` on Arm.

use std::arch::asm;
use std::cmp::Ordering;
use std::mem::transmute;

#[cfg(target_arch = "aarch64")]
type Register = std::arch::aarch64::uint8x16_t;
#[cfg(target_arch = "x86_64")]
type Register = std::arch::x86_64::__m128i;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Quad(pub u128);

/// The compiler's support library does the arithmetic. It takes and gives vector registers.
macro_rules! arithmetic {
    ($trait:ident, $method:ident, $function:ident) => {
        impl std::ops::$trait for Quad {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                unsafe extern "C" {
                    fn $function();
                }
                // SAFETY: the call follows the C convention, and any 16 bytes are a value of either type.
                unsafe {
                    let [mut left, right] = transmute::<[Self; 2], [Register; 2]>([self, other]);
                    let function = $function as *const ();
                    #[cfg(target_arch = "aarch64")]
                    asm!("blr {}", in(reg) function, inout("v0") left, in("v1") right, clobber_abi("C"));
                    #[cfg(target_arch = "x86_64")]
                    asm!("call {}", in(reg) function, inout("xmm0") left, in("xmm1") right, clobber_abi("C"));
                    transmute::<Register, Self>(left)
                }
            }
        }
    };
}

arithmetic!(Add, add, __addtf3);
arithmetic!(Sub, sub, __subtf3);
arithmetic!(Mul, mul, __multf3);

impl Quad {
    /// An integer that is ordered as the number is. `None` for a NaN.
    fn rank(self) -> Option<i128> {
        const INFINITY: i128 = 0x7fff << 112;
        let (bits, magnitude) = (self.0 as i128, self.0 as i128 & i128::MAX);
        (magnitude <= INFINITY).then_some(magnitude * bits.signum())
    }
}

impl PartialEq for Quad {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Quad {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.rank()?.cmp(&other.rank()?))
    }
}
