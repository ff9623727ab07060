//! Datatypes (MPI 4.1 chapter 5).

mod basic;
mod constructor;
mod distribution;
mod fortran;
mod layout;
mod shape;
mod signature;
mod span;

pub use basic::{Basic, Number};
pub use constructor::{Combiner, Contents, Integer};
pub use fortran::{Section, basic_of_kind};
pub use shape::Shape;
pub use signature::Summary;
pub use span::Span;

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

    pub fn contents(&self) -> Option<&Contents> {
        match &self.origin {
            Origin::Predefined(_) => None,
            Origin::Derived(contents) => Some(contents),
        }
    }

    /// The type's shape where each predefined element has the size that `size_of` gives, and no
    /// alignment. Displacements in bytes are not scaled (section 14.5.1).
    pub fn shape_with(&self, size_of: &mut dyn FnMut(Basic) -> Result<usize>) -> Result<Shape> {
        if let Some(contents) = self.contents().filter(|it| !it.types.is_empty()) {
            let old = contents.types.iter().map(|old| old.shape_with(size_of));
            let old = old.collect::<Result<Vec<_>>>()?;
            return contents.shape(&Vec::from_iter(&old));
        }
        let mut bytes = 0;
        for (basic, count) in self.shape.signature.runs(1) {
            bytes += count * size_of(basic)?;
        }
        match bytes {
            0 => Ok((*self.shape).clone()),
            _ => Shape::combine([Shape::byte().block(0, bytes)]),
        }
    }
}

pub struct Datatypes {
    /// Made on first use, to keep `MPI_Init` short.
    predefined: [OnceCell<Rc<Datatype>>; Basic::COUNT],
    pub derived: Table<Rc<Datatype>>,
    /// The types of Fortran's kinds. They are among the derived ones, and yet count as predefined.
    pub kinds: Vec<TypeHandle>,
}

impl Datatypes {
    pub fn new() -> Self {
        Self {
            predefined: std::array::from_fn(|_| OnceCell::new()),
            derived: Table::default(),
            kinds: Vec::new(),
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

    /// A handle that the program may keep, and must free unless the type is predefined.
    pub fn hand_out(&mut self, datatype: &Rc<Datatype>) -> TypeHandle {
        if let Origin::Predefined(basic) = datatype.origin {
            return basic.handle();
        }
        let kind = self
            .kinds
            .iter()
            .find(|&&it| Rc::ptr_eq(&self.derived[it], datatype));
        kind.copied().unwrap_or_else(|| {
            let copy = Datatype::new(datatype.shape.clone(), datatype.origin.clone());
            copy.committed.set(datatype.committed.get());
            self.derived.insert(copy)
        })
    }

    pub fn byte(&self) -> Rc<Shape> {
        self.predefined(Basic::BYTE).shape.clone()
    }
}
