//! Fortran's kinds and array sections (MPI 4.1 sections 19.1.9 and 19.1.12), as gfortran has them.

use super::shape::Block;
use super::{Basic, Combiner, Shape, Span};
use crate::abi::{Aint, Int, UNDEFINED};
use crate::error::Result;

/// The predefined type of the smallest kind that has this decimal precision and range.
pub fn basic_of_kind(combiner: Combiner, precision: Int, range: Int) -> Result<Basic> {
    let integers = [
        (2, "INTEGER1"),
        (4, "INTEGER2"),
        (9, "INTEGER4"),
        (18, "INTEGER8"),
        (38, "INTEGER16"),
    ];
    let reals = [
        (6, 37, "REAL4", "COMPLEX8"),
        (15, 307, "REAL8", "COMPLEX16"),
        #[cfg(target_arch = "x86_64")]
        (18, 4931, "LONG_DOUBLE", "C_LONG_DOUBLE_COMPLEX"),
        (33, 4931, "REAL16", "COMPLEX32"),
    ];
    let real = reals.iter().find(|it| precision <= it.0 && range <= it.1);
    let name = match combiner {
        _ if (precision, range) == (UNDEFINED, UNDEFINED) => None,
        Combiner::F90Integer => integers.iter().find(|it| range <= it.0).map(|it| it.1),
        Combiner::F90Real => real.map(|it| it.2),
        _ => real.map(|it| it.3),
    };
    let basic = name.and_then(|name| Basic::named(&format!("MPI_{name}")));
    basic.ok_or_else(|| broken!(INVALID_ARGUMENT, "no kind has that precision and range"))
}

/// An array section, as `fortran/sections.c` describes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Section {
    pub address: usize,
    element_bytes: usize,
    rank: usize,
    /// The length of each, and its stride in bytes.
    dimensions: [Dimension; 15],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Dimension(usize, Aint);

impl Section {
    /// The bytes of an element count as the first dimension.
    fn dimensions(&self) -> Vec<Dimension> {
        [
            &[Dimension(self.element_bytes, 1)],
            &self.dimensions[..self.rank],
        ]
        .concat()
    }

    pub fn bytes(&self) -> usize {
        self.dimensions().iter().map(|it| it.0).product()
    }

    /// One element that holds what `data` would, were the section's elements adjacent from address 0.
    pub fn shape_of(&self, data: &Span) -> Result<Shape> {
        let (reach, bytes) = (data.reach(), self.bytes());
        let fits = data.bytes() == 0 || reach.start >= 0 && reach.end <= bytes as i128;
        ensure!(
            fits,
            SHORT_BUFFER,
            "the count and datatype cover {} bytes of an array section of {bytes}",
            reach.end
        );
        // For each dimension, the shape of one step along it.
        let (dimensions, mut steps) = (self.dimensions(), vec![Shape::predefined(Basic::BYTE)]);
        for (index, &Dimension(length, stride)) in dimensions.iter().enumerate() {
            steps.push(steps[index].vector(length, 1, stride)?);
        }
        let along = || dimensions.iter().zip(&steps);
        let mut blocks = Vec::new();
        data.runs(0..data.bytes(), &mut |mut start, length| {
            let end = start + length;
            while start < end {
                let place =
                    |(dimension, step): (&Dimension, &Shape)| start / step.size() % dimension.0;
                let is_whole = |(_, step): &(_, &Shape)| {
                    start.is_multiple_of(step.size()) && step.size() <= end - start
                };
                let widest @ (dimension, shape) = along().rfind(is_whole).expect("a byte is whole");
                let count = ((end - start) / shape.size()).min(dimension.0 - place(widest));
                let offset = along().map(|it| place(it) as Aint * it.0.1).sum();
                blocks.push(Block {
                    offset,
                    count,
                    stride: dimension.1,
                    shape,
                });
                start += count * shape.size();
            }
        });
        let typed = Shape::combine([data.shape.block(0, data.count)])?;
        let mut shape = Shape::combine(blocks)?;
        (shape.signature, shape.element) = (typed.signature, typed.element);
        Ok(shape)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::rc::Rc;

    fn addresses(span: &Span) -> Vec<usize> {
        let mut all = Vec::new();
        span.runs(0..span.bytes(), &mut |start, length| {
            all.extend(start..start + length)
        });
        all
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_type_picks_from_a_section_what_it_would_from_a_copy(
            element_bytes in 1..5usize,
            axes in prop::collection::vec((1..5usize, -40..40isize), 1..4),
            (count, length, stride) in (1..5usize, 1..30usize, 0..30isize),
        ) {
            let mut section = Section { address: 1 << 20, element_bytes, rank: axes.len(), dimensions: [Dimension(0, 0); 15] };
            let mut copy = Vec::from_iter(section.address..section.address + element_bytes);
            for (index, &(length, stride)) in axes.iter().enumerate() {
                section.dimensions[index] = Dimension(length, stride);
                copy = (0..length as isize).flat_map(|at| copy.iter().map(move |it| it.wrapping_add_signed(at * stride))).collect();
            }
            let data = Span::new(0, 1, Rc::new(Shape::byte().vector(count, length, stride).unwrap()));
            let wanted: Option<Vec<usize>> = addresses(&data).iter().map(|&at| copy.get(at).copied()).collect();
            let shape = section.shape_of(&data).ok();
            prop_assert_eq!(shape.map(|it| addresses(&Span::new(section.address, 1, Rc::new(it)))), wanted);
        }
    }
}
