//! The program's own types, and whether a datatype agrees with one (MPI 4.1 section 3.3.1).

use crate::datatype::{Basic, Number, Span};
use std::collections::HashMap;

/// A mistake in a datatype shows in its first elements, so no more are compared.
const MOST_ELEMENTS: usize = 256;
pub const POINTER_BYTES: usize = size_of::<usize>();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(pub usize);

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Signed,
    Unsigned,
    /// Of either sign: an enumeration, a truth value or an address.
    Integer,
    Real,
    Complex,
}

pub enum Type {
    Alias(TypeId),
    Scalar {
        name: String,
        class: Class,
        size: usize,
    },
    /// `None` for `void`.
    Pointer(Option<TypeId>),
    Array {
        element: TypeId,
        lengths: Vec<Length>,
    },
    /// With each member's offset.
    Record {
        size: usize,
        members: Vec<(usize, TypeId)>,
    },
    /// May hold anything in so many bytes.
    Unknown(Option<usize>),
}

/// A dimension's number of elements.
pub enum Length {
    Fixed(usize),
    /// One more than the word at this distance from the canonical frame address.
    AfterLast(i64),
    Unknown,
}

#[derive(Default)]
pub struct Types(pub HashMap<TypeId, Type>);

/// How one number is stored. A complex one counts as two.
fn numbers(class: Class, size: usize) -> (Class, usize) {
    match class {
        Class::Complex => (Class::Real, size / 2),
        _ => (class, size),
    }
}

/// `None` for a type that may stand for any bytes.
fn class_of(basic: Basic) -> Option<Class> {
    Some(match basic.describe().number {
        _ if basic.size() == 1 => return None,
        _ if matches!(basic.name(), "MPI_AINT" | "MPI_OFFSET" | "MPI_COUNT") => Class::Integer,
        Number::Signed => Class::Signed,
        Number::Unsigned => Class::Unsigned,
        Number::Logical => Class::Integer,
        Number::Half | Number::Float | Number::Extended | Number::Quad => Class::Real,
        Number::Complex | Number::ExtendedComplex | Number::QuadComplex => Class::Complex,
        Number::Byte | Number::Pair(..) | Number::Opaque => return None,
    })
}

impl Types {
    /// Looks through qualifiers and other names.
    pub fn get(&self, id: TypeId) -> &Type {
        match self.0.get(&id) {
            Some(&Type::Alias(other)) => self.get(other),
            found => found.unwrap_or(&Type::Unknown(None)),
        }
    }

    /// `word_in_frame` reads the bounds of an array of variable length.
    pub fn size_with(
        &self,
        id: TypeId,
        word_in_frame: &dyn Fn(i64) -> Option<usize>,
    ) -> Option<usize> {
        match self.get(id) {
            Type::Alias(_) => None,
            Type::Unknown(size) => *size,
            Type::Pointer(_) => Some(POINTER_BYTES),
            Type::Scalar { size, .. } => Some(*size),
            // One that ends in a flexible array may be longer than it says.
            Type::Record { size, members } => members
                .last()
                .map_or(Some(0), |last| self.size(last.1))
                .map(|_| *size),
            Type::Array { element, lengths } => {
                lengths
                    .iter()
                    .try_fold(self.size_with(*element, word_in_frame)?, |size, length| {
                        size.checked_mul(match *length {
                            Length::Fixed(length) => length,
                            Length::AfterLast(at) => word_in_frame(at)?.checked_add(1)?,
                            Length::Unknown => return None,
                        })
                    })
            }
        }
    }

    pub fn size(&self, id: TypeId) -> Option<usize> {
        self.size_with(id, &|_| None)
    }

    /// Looks through arrays.
    pub fn element(&self, id: TypeId) -> TypeId {
        match self.get(id) {
            Type::Array { element, .. } => self.element(*element),
            _ => id,
        }
    }

    /// Says what lies at an offset in an array of this type, unless that is a number of this kind.
    fn contradiction(&self, id: TypeId, offset: usize, wanted: (Class, usize)) -> Option<String> {
        let id = self.element(id);
        let offset = offset.checked_rem(self.size(id)?)?;
        let (name, found) = match self.get(id) {
            Type::Scalar { name, class, size } if *size > 1 => (&**name, numbers(*class, *size)),
            Type::Pointer(_) => ("pointer", (Class::Integer, POINTER_BYTES)),
            Type::Record { members, .. } => {
                let holds = |it: &&(usize, TypeId)| {
                    offset >= it.0 && self.size(it.1).is_none_or(|size| offset < it.0 + size)
                };
                let found = members
                    .iter()
                    .filter(holds)
                    .map(|it| self.contradiction(it.1, offset - it.0, wanted));
                return found
                    .collect::<Option<Vec<_>>>()
                    .map(|mut all| all.pop().unwrap_or("padding".into()));
            }
            _ => return None,
        };
        let classes = [found.0, wanted.0];
        let is_alike = found.0 == wanted.0
            || classes.contains(&Class::Integer) && !classes.contains(&Class::Real);
        match offset % found.1 {
            0 if is_alike && found.1 == wanted.1 => None,
            0 => Some(format!("`{name}`")),
            _ => Some(format!("the middle of `{name}`")),
        }
    }

    /// Describes the first element of `data` that disagrees with the type of the bytes at `start..end`.
    pub fn compare(&self, id: TypeId, (start, end): (usize, usize), data: &Span) -> Option<String> {
        let runs = data.shape.signature.runs(data.count);
        let mut packed = 0;
        runs.flat_map(|(basic, count)| std::iter::repeat_n(basic, count))
            .take(MOST_ELEMENTS)
            .find_map(|basic| {
                let mut address = 0;
                data.runs(packed..packed + 1, &mut |found, _| address = found);
                packed += basic.size();
                let wanted = numbers(class_of(basic)?, basic.size());
                let offsets = (address..address + basic.size())
                    .step_by(wanted.1)
                    .filter(|it| (start..end).contains(it));
                offsets.map(|it| it - start).find_map(|offset| {
                    let found = self.contradiction(id, offset, wanted)?;
                    Some(format!(
                        "at byte {offset} the datatype has {}, and the program has {found}",
                        basic.name()
                    ))
                })
            })
    }
}
