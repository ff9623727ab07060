//! Process topologies (MPI 3.1 section 7.5). Ranks are never reordered. Lacks the neighbourhood
//! collectives.

use crate::abi::{Int, PROC_NULL};
use crate::error::Result;

pub enum Topology {
    Cartesian(Grid),
    Graph(Graph),
    Distributed(DistributedGraph),
}

#[derive(Clone)]
pub struct Graph {
    pub index: Vec<Int>,
    pub edges: Vec<Int>,
}

#[derive(Clone)]
pub struct DistributedGraph {
    pub sources: Vec<Edge>,
    pub destinations: Vec<Edge>,
    pub weighted: bool,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub rank: Int,
    pub weight: Int,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub length: Int,
    pub periodic: bool,
}

#[derive(Clone)]
pub struct Grid(pub Vec<Axis>);

impl Grid {
    pub fn new(lengths: &[Int], periods: &[Int]) -> Result<Self> {
        if lengths.iter().any(|&length| length <= 0) {
            bail!(INVALID_DIMS, "a dimension is not positive");
        }
        let axis = |(&length, &period)| Axis {
            length,
            periodic: period != 0,
        };
        Ok(Self(lengths.iter().zip(periods).map(axis).collect()))
    }

    pub fn size(&self) -> usize {
        let lengths = self.0.iter().map(|axis| axis.length as usize);
        lengths.fold(1, usize::saturating_mul)
    }

    pub fn coordinates(&self, mut rank: Int) -> Vec<Int> {
        let mut coordinates = vec![0; self.0.len()];
        for (coordinate, axis) in coordinates.iter_mut().zip(&self.0).rev() {
            (*coordinate, rank) = (rank % axis.length, rank / axis.length);
        }
        coordinates
    }

    /// `None` off the edge of a dimension that is not periodic.
    pub fn rank(&self, coordinates: &[Int]) -> Option<Int> {
        let mut axes = self.0.iter().zip(coordinates);
        axes.try_fold(0, |rank, (axis, &coordinate)| {
            let wrapped = coordinate.rem_euclid(axis.length);
            (axis.periodic || wrapped == coordinate).then_some(rank * axis.length + wrapped)
        })
    }

    pub fn neighbour(&self, rank: Int, axis: usize, distance: Int) -> Int {
        let mut coordinates = self.coordinates(rank);
        coordinates[axis] = coordinates[axis].saturating_add(distance);
        self.rank(&coordinates).unwrap_or(PROC_NULL)
    }
}

/// `count` factors of `product`, none above `most`, falling, and as close together as can be.
pub fn balanced_factors(product: Int, count: usize, most: Int) -> Option<Vec<Int>> {
    if product == 1 || count == 0 {
        return (product == 1).then(|| vec![1; count]);
    }
    let small = (1..=product.isqrt()).filter(|divisor| product % divisor == 0);
    let mut firsts: Vec<Int> = small.flat_map(|it| [it, product / it]).collect();
    firsts.retain(|&first| first <= most && first.saturating_pow(count as u32) >= product);
    firsts.sort_unstable();
    firsts.dedup();
    let complete = |first: Int| {
        let rest = balanced_factors(product / first, count - 1, first)?;
        Some([vec![first], rest].concat())
    };
    let candidates = firsts.into_iter().filter_map(complete);
    candidates.min_by_key(|factors| (factors[0] - factors[count - 1], -factors[0]))
}
