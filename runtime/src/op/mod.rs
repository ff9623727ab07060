//! Reduction operations (MPI 4.1 section 6.9), and what one-sided operations do to memory.

mod kernel;
#[cfg(test)]
mod tests;
mod transfer;

pub use kernel::Kernel;
pub use transfer::{Action, Transfer};

use crate::callback::{ReduceFunction, Unlock};
use crate::datatype::{Basic, Number, Shape, TypeHandle};
use crate::error::Result;
use crate::handle::{Handle, Table, object};
use crate::memory::{Buffer, BufferMut, View, ViewMut};
use crate::report;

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
            if basic.describe().number == Number::Half {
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

#[derive(Clone, Copy)]
pub enum Op {
    Builtin(Builtin),
    User {
        function: ReduceFunction,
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
    User(ReduceFunction, TypeHandle),
}

impl Reduction {
    pub fn new(op: Op, datatype: TypeHandle, shape: &Shape) -> Result<Self> {
        let builtin = match op {
            Op::User { function, .. } => return Ok(Self::User(function, datatype)),
            Op::Builtin(builtin) => builtin,
        };
        let one_sided = matches!(builtin, Builtin::Replace | Builtin::NoOp);
        let name = || builtin.name();
        ensure!(
            !one_sided,
            UNDEFINED_REDUCTION,
            "{} is only for one-sided calls",
            name()
        );
        let Some(basic) = shape.element else {
            bail!(UNDEFINED_REDUCTION, "{} needs a predefined type", name());
        };
        Ok(Self::Builtin(builtin, builtin.kernel(basic)?))
    }

    /// Fresh memory for `count` elements, in the layout on which the operation works.
    pub fn scratch(&self, count: usize, shape: &std::rc::Rc<Shape>) -> BufferMut {
        match self {
            Self::Builtin(..) => BufferMut::packed_scratch(count, shape),
            Self::User(..) => BufferMut::scratch(count, shape.clone()),
        }
    }

    /// `right = left op right`. For a user operation both have the datatype's own layout.
    pub fn apply(&self, rt: &mut impl Unlock, left: &Buffer, right: &BufferMut) {
        match (*self, left.as_run().zip(right.as_run_mut())) {
            (Self::Builtin(_, kernel), Some((left, right))) => kernel.apply(left, right),
            (Self::Builtin(_, kernel), None) => {
                let mut packed = right.to_vec();
                kernel.apply(View::of(&left.to_vec()), ViewMut::of(&mut packed));
                right.unpack(0, View::of(&packed));
            }
            (Self::User(..), _) if right.count == 0 => {}
            (Self::User(function, datatype), _) => function.call(rt, left, right, datatype),
        }
    }
}
