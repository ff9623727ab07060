//! Datatypes (MPI 3.1 chapter 4). Lacks the external32 representation and the Fortran 90 kinds.

mod basic;
mod distribution;
mod layout;
mod shape;
mod signature;
mod span;

pub use basic::{Basic, Number};
pub use distribution::Distribution;
pub use shape::Shape;
pub use signature::Summary;
pub use span::Span;

use crate::abi::{Aint, Int};
use crate::attribute::Attributes;
use crate::error::Result;
use crate::handle::{Handle, Table, object};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

pub type TypeHandle = Handle<Rc<Datatype>>;

object!(Rc<Datatype>, 0x0c00_0000, "datatype", INVALID_DATATYPE);

pub struct Datatype {
    pub shape: Rc<Shape>,
    pub origin: Origin,
    pub committed: Cell<bool>,
    pub name: RefCell<Vec<u8>>,
    pub attributes: Attributes,
}

#[derive(Clone)]
pub enum Origin {
    Predefined(Basic),
    Derived(Rc<Contents>),
}

/// A constructor's arguments, as `MPI_Type_get_contents` gives them back.
pub struct Contents {
    pub combiner: Int,
    pub integers: Vec<Int>,
    pub addresses: Vec<Aint>,
    pub types: Vec<Rc<Datatype>>,
}

impl Datatype {
    pub fn new(shape: Rc<Shape>, origin: Origin) -> Rc<Self> {
        let (committed, name) = match origin {
            Origin::Predefined(basic) => (true, basic.name()),
            Origin::Derived(_) => (false, ""),
        };
        let (committed, name) = (Cell::new(committed), RefCell::new(name.into()));
        Rc::new(Self {
            shape,
            origin,
            committed,
            name,
            attributes: Attributes::default(),
        })
    }
}

pub struct Datatypes {
    /// Made on first use, to keep `MPI_Init` short.
    predefined: [OnceCell<Rc<Datatype>>; Basic::COUNT],
    pub derived: Table<Rc<Datatype>>,
}

impl Datatypes {
    pub fn new() -> Self {
        Self {
            predefined: std::array::from_fn(|_| OnceCell::new()),
            derived: Table::default(),
        }
    }

    #[inline]
    pub fn predefined(&self, basic: Basic) -> &Rc<Datatype> {
        self.predefined[basic.index()].get_or_init(|| {
            Datatype::new(Rc::new(Shape::predefined(basic)), Origin::Predefined(basic))
        })
    }

    #[inline]
    pub fn get(&self, handle: TypeHandle) -> Result<&Rc<Datatype>> {
        match Basic::from_handle(handle.0 as u32) {
            Some(basic) => Ok(self.predefined(basic)),
            None => self.derived.get(handle),
        }
    }

    /// The shape of a type that is fit for communication.
    #[inline]
    pub fn committed(&self, handle: TypeHandle) -> Result<Rc<Shape>> {
        let datatype = self.get(handle)?;
        ensure!(
            datatype.committed.get(),
            UNCOMMITTED,
            "the datatype needs MPI_Type_commit first"
        );
        Ok(datatype.shape.clone())
    }

    /// The shape for `count` elements. As in MPICH, the null type will do for none.
    #[inline]
    pub fn shape_for(&self, count: usize, handle: TypeHandle) -> Result<Rc<Shape>> {
        if count == 0 && handle.is_null() {
            return Ok(self.byte());
        }
        self.committed(handle)
    }

    pub fn byte(&self) -> Rc<Shape> {
        self.predefined(Basic::BYTE).shape.clone()
    }
}
