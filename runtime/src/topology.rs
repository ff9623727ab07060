//! Process topologies (MPI 4.1 section 8.5). Ranks are never reordered.

use crate::abi::{Int, PROC_NULL};
use crate::error::Result;

pub enum Topology {
    Cartesian(Grid),
    Graph(Graph),
    Distributed(DistributedGraph),
}

/// The ranks of a neighbourhood collective, in the order of their blocks.
pub struct Neighbours {
    pub sources: Vec<Int>,
    pub destinations: Vec<Int>,
    /// Whether they are the lower and the upper one of each dimension of a grid.
    pub are_paired: bool,
}

impl Topology {
    pub fn neighbours(&self, rank: usize) -> Neighbours {
        let ranks = |edges: &[Edge]| Vec::from_iter(edges.iter().map(|edge| edge.rank));
        let sources = match self {
            Self::Cartesian(grid) => {
                let sides = |axis| [-1, 1].map(|side| grid.neighbour(rank as Int, axis, side));
                (0..grid.0.len()).flat_map(sides).collect()
            }
            Self::Graph(graph) => graph.neighbours(rank).into(),
            Self::Distributed(graph) => ranks(&graph.sources),
        };
        let destinations = match self {
            Self::Distributed(graph) => ranks(&graph.destinations),
            _ => sources.clone(),
        };
        Neighbours {
            sources,
            destinations,
            are_paired: matches!(self, Self::Cartesian(_)),
        }
    }
}

impl Graph {
    pub fn neighbours(&self, rank: usize) -> &[Int] {
        let first = rank.checked_sub(1).map_or(0, |before| self.index[before]);
        &self.edges[first as usize..self.index[rank] as usize]
    }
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

/// `count` factors of `product`, falling, and as close together as can be.
pub fn balanced_factors(product: Int, count: usize) -> Option<Vec<Int>> {
    let small = (1..=product.isqrt()).filter(|divisor| product % divisor == 0);
    let mut divisors: Vec<Int> = small.flat_map(|it| [it, product / it]).collect();
    divisors.sort_unstable();
    divisors.dedup();
    let mut best = None;
    search_factors(product, count, &divisors, &mut Vec::new(), &mut best);
    best
}

/// Tries each way to end `chosen` with `count` of the `divisors` whose product is `rest`.
fn search_factors(
    rest: Int,
    count: usize,
    divisors: &[Int],
    chosen: &mut Vec<Int>,
    best: &mut Option<Vec<Int>>,
) {
    let spread = |factors: &[Int]| {
        factors
            .first()
            .zip(factors.last())
            .map_or(0, |(first, last)| first - last)
    };
    if rest == 1 {
        let factors = [chosen.clone(), vec![1; count]].concat();
        if best
            .as_ref()
            .is_none_or(|best| spread(&factors) < spread(best))
        {
            *best = Some(factors);
        }
        return;
    }
    for (index, &factor) in divisors.iter().enumerate() {
        let first = chosen.first().copied().unwrap_or(factor);
        // The last factor must be at least this for the spread to shrink.
        let least = best
            .as_ref()
            .map_or(1, |best| (first - spread(best) + 1).max(1));
        let can_end = count > 0
            && factor.saturating_pow(count as u32) >= rest
            && least.saturating_pow(count as u32 - 1) <= rest / factor;
        if rest % factor == 0 && can_end {
            chosen.push(factor);
            search_factors(rest / factor, count - 1, &divisors[..=index], chosen, best);
            chosen.pop();
        }
    }
}
