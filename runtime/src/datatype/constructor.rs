//! The shape that each constructor gives for its arguments (MPI 4.1 sections 5.1.2 to 5.1.7).

use super::distribution::Distribution;
use super::{Datatype, Shape};
use crate::abi::{Aint, Count, Int};
use crate::error::{Result, length};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Combiner {
    Named = 1,
    Dup,
    Contiguous,
    Vector,
    Hvector = 6,
    Indexed,
    Hindexed = 9,
    IndexedBlock,
    Struct = 12,
    Subarray,
    Darray,
    F90Real,
    F90Complex,
    F90Integer,
    Resized,
    HindexedBlock,
}

/// An argument with its C type, which decides the array in which `MPI_Type_get_contents` returns it.
#[derive(Clone, Copy, PartialEq)]
pub enum Integer {
    Int(Int),
    Aint(Aint),
    Count(Count),
}

impl From<Integer> for Count {
    fn from(integer: Integer) -> Self {
        match integer {
            Integer::Int(value) => value.into(),
            Integer::Aint(value) => value as Self,
            Integer::Count(value) => value,
        }
    }
}

/// A constructor's call.
pub struct Contents {
    pub combiner: Combiner,
    /// In the order of the call, with each array in full.
    pub integers: Vec<Integer>,
    pub types: Vec<Rc<Datatype>>,
}

impl Contents {
    /// `old` has the shape of each of `types`.
    pub fn shape(&self, old: &[&Shape]) -> Result<Shape> {
        use Combiner::*;
        let values = Vec::from_iter(self.integers.iter().map(|&it| Count::from(it)));
        let is_portable = !matches!(self.combiner, Hvector | Hindexed | HindexedBlock | Struct);
        let bytes = |offset: Count| match is_portable {
            true => old[0].extent().saturating_mul(offset as Aint),
            false => offset as Aint,
        };
        let block = |of: usize, count: Count, offset: Count| {
            Ok(old[of].block(bytes(offset), length(count)?))
        };
        let mut shape = match (self.combiner, &values[..]) {
            (Contiguous, &[count]) => Shape::combine([block(0, count, 0)?]),
            (Vector | Hvector, &[count, each, stride]) => {
                old[0].vector(length(count)?, length(each)?, bytes(stride))
            }
            (Indexed | Hindexed, [_, arrays @ ..]) => {
                let [counts, offsets] = split(arrays);
                let blocks = counts
                    .iter()
                    .zip(offsets)
                    .map(|(&count, &at)| block(0, count, at));
                Shape::combine(blocks.collect::<Result<Vec<_>>>()?)
            }
            (IndexedBlock | HindexedBlock, [_, count, offsets @ ..]) => {
                let blocks = offsets.iter().map(|&at| block(0, *count, at));
                Shape::combine(blocks.collect::<Result<Vec<_>>>()?)
            }
            (Struct, [_, arrays @ ..]) => {
                let [counts, offsets] = split(arrays);
                let blocks = (0..old.len()).map(|of| block(of, counts[of], offsets[of]));
                Shape::structure(blocks.collect::<Result<Vec<_>>>()?)
            }
            (Resized, &[lower, extent]) => Ok(old[0].resized(lower as Aint, extent as Aint)),
            (Subarray, [_, arrays @ .., order]) => subarray(old[0], split(arrays), *order),
            (Darray, [size, rank, _, arrays @ .., order]) => {
                darray(old[0], (*size, *rank), split(arrays), *order)
            }
            _ => Ok(old[0].clone()),
        }?;
        shape.is_portable = is_portable && old.iter().all(|old| old.is_portable);
        Ok(shape)
    }
}

/// Arrays of one length that follow each other.
fn split<const N: usize>(arrays: &[Count]) -> [&[Count]; N] {
    let length = arrays.len() / N;
    std::array::from_fn(|index| &arrays[index * length..][..length])
}

/// The dimensions of an array, from the one whose elements are adjacent.
fn innermost_first(dimensions: usize, order: Count) -> Result<Vec<usize>> {
    const ORDER_C: Count = 56;
    const ORDER_FORTRAN: Count = 57;
    match order {
        ORDER_C => Ok((0..dimensions).rev().collect()),
        ORDER_FORTRAN => Ok((0..dimensions).collect()),
        _ => bail!(
            INVALID_ARGUMENT,
            "{order} is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN"
        ),
    }
}

fn subarray(old: &Shape, [sizes, subsizes, starts]: [&[Count]; 3], order: Count) -> Result<Shape> {
    let mut dimensions = innermost_first(sizes.len(), order)?.into_iter();
    dimensions.try_fold(old.clone(), |inner, at| {
        let (size, subsize, start) = (
            length(sizes[at])?,
            length(subsizes[at])?,
            length(starts[at])?,
        );
        ensure!(
            start + subsize <= size,
            INVALID_ARGUMENT,
            "dimension {at} of the subarray ends past {size}"
        );
        inner.select(size, &[[start, subsize, 1, 0]])
    })
}

fn darray(
    old: &Shape,
    (size, rank): (Count, Count),
    [sizes, kinds, blocks, grid]: [&[Count]; 4],
    order: Count,
) -> Result<Shape> {
    let processes = |axes: &[Count]| {
        axes.iter()
            .fold(1, |all: Count, &axis| all.saturating_mul(axis.max(0)))
    };
    ensure!(
        processes(grid) == size,
        INVALID_ARGUMENT,
        "the grid does not have {size} processes"
    );
    ensure!(
        (0..size).contains(&rank),
        INVALID_RANK,
        "there is no rank {rank} among {size}"
    );
    let mut dimensions = innermost_first(sizes.len(), order)?.into_iter();
    dimensions.try_fold(old.clone(), |inner, at| {
        let (size, coordinate) = (
            length(sizes[at])?,
            rank / processes(&grid[at + 1..]) % grid[at],
        );
        let distribution = Distribution::new(kinds[at], blocks[at], size, grid[at] as usize)?;
        inner.select(size, &distribution.share(coordinate as usize))
    })
}
