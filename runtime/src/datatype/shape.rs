//! A datatype's geometry, and how the constructors of MPI 4.1 section 5.1 combine it.

use super::basic::{Basic, LOWER_BOUND, Number, UPPER_BOUND};
use super::layout::{Layout, Part};
use super::signature::Signature;
use crate::error::Result;
use std::ops::Range;
use std::rc::Rc;

/// The bounds of every buffer rest on the fields that other modules cannot change.
#[derive(Clone)]
pub struct Shape {
    pub(super) size: usize,
    lower: Bound,
    upper: Bound,
    /// From the first byte of data to the last.
    pub(super) data: Range<isize>,
    alignment: usize,
    /// Whether the data of one element is one run.
    pub(super) is_run: bool,
    /// The one predefined type from which this is built, if there is only one.
    pub element: Option<Basic>,
    /// Whether no constructor has given a displacement in bytes (section 2.4).
    pub is_portable: bool,
    pub(super) layout: Rc<Layout>,
    pub signature: Rc<Signature>,
}

#[derive(Clone, Copy, Default)]
struct Bound {
    at: isize,
    /// Set by a resize or a marker, and so outranking any bound that the data gives.
    explicit: bool,
}

/// `count` copies of a shape, `stride` apart, from `offset`.
pub struct Block<'a> {
    pub offset: isize,
    pub count: usize,
    pub stride: isize,
    pub shape: &'a Shape,
}

impl Shape {
    pub fn predefined(basic: Basic) -> Self {
        if let Number::Pair(value, index) = basic.describe().number {
            let [value, index] = [value, index].map(|half| Self::predefined(Basic::half(half)));
            let offset = value.size.next_multiple_of(index.alignment) as isize;
            let pair = Self::structure([value.block(0, 1), index.block(offset, 1)]);
            return Self {
                element: Some(basic),
                ..pair.expect("a pair is small")
            };
        }
        let (size, handle) = (basic.size(), basic.describe().handle);
        Self {
            size,
            lower: Bound {
                at: 0,
                explicit: handle == LOWER_BOUND,
            },
            upper: Bound {
                at: size as isize,
                explicit: handle == UPPER_BOUND,
            },
            data: 0..size as isize,
            alignment: basic.alignment(),
            is_run: true,
            element: Some(basic),
            is_portable: true,
            layout: Rc::new(Layout::run(size)),
            signature: Rc::new(Signature::of(basic)),
        }
    }

    pub fn byte() -> Rc<Self> {
        Rc::new(Self::predefined(Basic::BYTE))
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn data(&self) -> Range<isize> {
        self.data.clone()
    }

    pub fn lower_bound(&self) -> isize {
        self.lower.at
    }

    #[inline]
    pub fn extent(&self) -> isize {
        self.upper.at.wrapping_sub(self.lower.at)
    }

    /// Whether an array of this type is its packed data.
    pub fn is_packed(&self) -> bool {
        self.is_run && self.data.start == 0 && self.extent() == self.size as isize
    }

    /// The type of this one's packed data.
    pub fn packed(&self) -> Self {
        let layout = Rc::new(Layout::run(self.size));
        let size = self.size as isize;
        Self {
            layout,
            is_run: true,
            data: 0..size,
            ..self.resized(0, size)
        }
    }

    pub fn resized(&self, lower: isize, extent: isize) -> Self {
        let bound = |at| Bound { at, explicit: true };
        Self {
            lower: bound(lower),
            upper: bound(lower.wrapping_add(extent)),
            ..self.clone()
        }
    }

    /// `count` adjacent elements from `offset`.
    pub fn block(&self, offset: isize, count: usize) -> Block<'_> {
        Block {
            offset,
            count,
            stride: self.extent(),
            shape: self,
        }
    }

    pub fn vector(&self, count: usize, length: usize, stride: isize) -> Result<Self> {
        let row = Self::combine([self.block(0, length)])?;
        let count = if length == 0 { 0 } else { count };
        Self::combine([Block {
            offset: 0,
            count,
            stride,
            shape: &row,
        }])
    }

    /// Like `combine`, but padded as a C structure is.
    pub fn structure<'a>(blocks: impl IntoIterator<Item = Block<'a>>) -> Result<Self> {
        let mut shape = Self::combine(blocks)?;
        if !shape.upper.explicit && !shape.lower.explicit {
            let padding = shape
                .extent()
                .wrapping_neg()
                .rem_euclid(shape.alignment as isize);
            shape.upper.at = shape.upper.at.wrapping_add(padding);
        }
        Ok(shape)
    }

    pub fn combine<'a>(blocks: impl IntoIterator<Item = Block<'a>>) -> Result<Self> {
        let mut builder = Builder::default();
        for block in blocks {
            let fits = builder.add(&block).is_some();
            ensure!(
                fits,
                INVALID_ARGUMENT,
                "the datatype's size or extent overflows MPI_Aint"
            );
        }
        Ok(builder.finish())
    }

    /// One dimension of an array of `length` elements, of which the given runs of indices are kept.
    /// A run is a first index, a length, a number of repeats and their distance.
    pub fn select(&self, length: usize, runs: &[[usize; 4]]) -> Result<Self> {
        let bytes = |elements: usize| (elements as isize).wrapping_mul(self.extent());
        let mut pieces = Vec::new();
        for &[first, length, repeats, distance] in runs {
            pieces.push((bytes(first), self.vector(repeats, length, bytes(distance))?));
        }
        let kept = Self::combine(pieces.iter().map(|(offset, piece)| piece.block(*offset, 1)))?;
        Ok(kept.resized(0, bytes(length)))
    }
}

#[derive(Default)]
struct Builder {
    size: usize,
    lower: Option<Bound>,
    upper: Option<Bound>,
    data: Option<Range<isize>>,
    alignment: usize,
    element: Option<Basic>,
    layout: Layout,
    signature: Signature,
}

impl Builder {
    /// `None` on overflow.
    fn add(&mut self, block: &Block) -> Option<()> {
        let (offset, count, stride, shape) = (block.offset, block.count, block.stride, block.shape);
        let has_bounds = shape.size > 0 || shape.lower.explicit || shape.upper.explicit;
        if count == 0 || !has_bounds {
            return Some(());
        }
        let last = offset.checked_add(stride.checked_mul(count as isize - 1)?)?;
        let (low, high) = (offset.min(last), offset.max(last));
        let lower = Bound {
            at: low.checked_add(shape.lower.at)?,
            ..shape.lower
        };
        let upper = Bound {
            at: high.checked_add(shape.upper.at)?,
            ..shape.upper
        };
        let lowest = self.lower.into_iter().chain([lower]);
        self.lower = lowest.min_by_key(|bound| (!bound.explicit, bound.at));
        let highest = self.upper.into_iter().chain([upper]);
        self.upper = highest.max_by_key(|bound| (bound.explicit, bound.at));
        if shape.size == 0 {
            return Some(());
        }
        let data = low.checked_add(shape.data.start)?..high.checked_add(shape.data.end)?;
        self.data = Some(match &self.data {
            Some(known) => known.start.min(data.start)..known.end.max(data.end),
            None => data,
        });
        self.element = shape
            .element
            .filter(|_| self.size == 0 || self.element == shape.element);
        self.size = self.size.checked_add(shape.size.checked_mul(count)?)?;
        isize::try_from(self.size).ok()?;
        self.alignment = self.alignment.max(shape.alignment);
        self.layout
            .push(Part::repeat(&shape.layout, offset, count, stride));
        self.signature.push(&shape.signature, count);
        Some(())
    }

    fn finish(self) -> Shape {
        Shape {
            size: self.size,
            lower: self.lower.unwrap_or_default(),
            upper: self.upper.unwrap_or_default(),
            data: self.data.unwrap_or_default(),
            alignment: self.alignment.max(1),
            is_run: self.layout.is_run(),
            element: self.element,
            is_portable: true,
            layout: Rc::new(self.layout),
            signature: Rc::new(self.signature),
        }
    }
}
