//! Reduction operations (MPI 3.1 section 5.9).

mod kernel;

pub use kernel::Kernel;

use crate::abi::Int;
use crate::datatype::{Basic, Buffer, Number, Shape, TypeHandle};
use crate::error::Result;
use crate::handle::{Handle, Table, object};
use crate::report;
use crate::state::Runtime;
use std::ffi::c_void;

object!(Op, 0x1800_0000, "operation", INVALID_OP);

/// The predefined operations, numbered as in their handles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(u8)]
pub enum Builtin {
    #[default]
    NoOp = 14,
    Max = 1,
    Min,
    Sum,
    Prod,
    Land,
    Band,
    Lor,
    Bor,
    Lxor,
    Bxor,
    Minloc,
    Maxloc,
    Replace,
}

impl Builtin {
    pub const ALL: [Self; 14] = {
        use Builtin::*;
        [
            Max, Min, Sum, Prod, Land, Band, Lor, Bor, Lxor, Bxor, Minloc, Maxloc, Replace, NoOp,
        ]
    };

    #[inline]
    pub fn from_handle(handle: Handle<Op>) -> Option<Self> {
        Self::ALL
            .get(handle.0.wrapping_sub(0x5800_0001) as usize)
            .copied()
    }

    pub fn name(self) -> String {
        match self {
            Self::NoOp => "MPI_NO_OP".into(),
            other => format!("MPI_{other:?}").to_uppercase(),
        }
    }

    /// The loop that applies this operation to a type, if the standard defines that.
    pub fn kernel(self, basic: Basic) -> Result<Kernel> {
        Kernel::find(self, basic).ok_or_else(|| {
            let number = match basic.describe().number {
                Number::Pair(value, _) => Basic::half(value).describe().number,
                number => number,
            };
            let long_double = matches!(number, Number::Extended | Number::ExtendedComplex);
            if number == Number::Quad || long_double && !cfg!(target_arch = "x86_64") {
                report::unsupported(&format!("{} on {}", self.name(), basic.name()));
            }
            broken!(
                UNDEFINED_REDUCTION,
                "{} is not defined for {}",
                self.name(),
                basic.name()
            )
        })
    }
}

pub type UserFunction = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut Int, *mut TypeHandle);

#[derive(Clone, Copy)]
pub enum Op {
    Builtin(Builtin),
    User {
        function: UserFunction,
        commutes: bool,
    },
}

impl Op {
    pub fn predefined() -> Table<Op> {
        let mut table = Table::default();
        for builtin in Builtin::ALL {
            table.define(
                Handle::new(0x5800_0000 | builtin as u32),
                Op::Builtin(builtin),
            );
        }
        table
    }
}

/// An operation bound to a datatype.
#[derive(Clone, Copy)]
pub enum Reduction {
    Builtin(Builtin, Kernel),
    User(UserFunction, TypeHandle),
}

impl Reduction {
    pub fn new(runtime: &Runtime, op: Handle<Op>, datatype: TypeHandle) -> Result<Self> {
        let shape = runtime.datatypes.committed(datatype)?;
        let builtin = match *runtime.ops.get(op)? {
            Op::User { function, .. } => return Ok(Self::User(function, datatype)),
            Op::Builtin(builtin) => builtin,
        };
        let one_sided = matches!(builtin, Builtin::Replace | Builtin::NoOp);
        ensure!(
            !one_sided,
            UNDEFINED_REDUCTION,
            "{} is only for one-sided calls",
            builtin.name()
        );
        let Some(basic) = shape.element else {
            return Err(broken!(
                UNDEFINED_REDUCTION,
                "{} needs a predefined type",
                builtin.name()
            ));
        };
        Ok(Self::Builtin(builtin, builtin.kernel(basic)?))
    }

    /// Fresh memory for `count` elements, in the layout on which the operation works.
    pub fn scratch(&self, count: usize, shape: &std::rc::Rc<Shape>) -> Buffer {
        match self {
            Self::Builtin(..) => Buffer::packed_scratch(count, shape),
            Self::User(..) => Buffer::scratch(count, shape.clone()),
        }
    }

    /// `right = left op right`. For a user operation both have the datatype's own layout.
    pub fn apply(&self, runtime: &mut Runtime, left: &Buffer, right: &Buffer) {
        match *self {
            Self::Builtin(_, kernel) => {
                let in_place =
                    left.with_run(|left| right.with_run(|right| kernel.apply(left, right)));
                if in_place.flatten().is_none() {
                    let mut packed = right.to_vec();
                    kernel.apply(&left.to_vec(), &mut packed);
                    right.unpack(0, &packed);
                }
            }
            Self::User(..) if right.count == 0 => {}
            Self::User(function, mut datatype) => {
                let (mut count, left, right) = (right.count as Int, left.address, right.address);
                // SAFETY: the program gave this function for buffers of this type.
                runtime.outside(|| unsafe {
                    function(left as _, right as _, &mut count, &mut datatype)
                });
            }
        }
    }
}
