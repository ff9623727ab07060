//! The messages of each collective. Reductions combine in rank order, so that they suit operations
//! that do not commute and give the same result in every run.
//!
//! `MPI_IN_PLACE` is resolved by the caller: it passes a rank's own part of the result as its input.

use super::Plan;
use crate::abi::{Int, PROC_NULL, ROOT};
use crate::comm::Comm;
use crate::error::Result;
use crate::memory::{Buffer, BufferMut};
use crate::op::Reduction;
use crate::plan::Step;
use crate::topology::Neighbours;

/// A rank's part in a rooted collective.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    /// The root of an intracommunicator, which contributes too.
    Me,
    /// The root of an intercommunicator.
    MeOfIntercomm,
    Rank(usize),
    /// A member of the root's group of an intercommunicator.
    Bystander,
}

impl Root {
    pub fn new(comm: &Comm, root: Int) -> Result<Self> {
        let size = comm.peers.len();
        Ok(match root {
            ROOT if comm.is_inter() => Self::MeOfIntercomm,
            PROC_NULL if comm.is_inter() => Self::Bystander,
            _ if root as usize >= size => {
                bail!(INVALID_ROOT, "there is no root {root} among {size}")
            }
            _ if root as usize == comm.rank && !comm.is_inter() => Self::Me,
            _ => Self::Rank(root as usize),
        })
    }

    pub fn is_me(self) -> bool {
        matches!(self, Self::Me | Self::MeOfIntercomm)
    }

    pub fn contributes(self) -> bool {
        matches!(self, Self::Me | Self::Rank(_))
    }

    /// The root's rank, where all members know it.
    pub fn agreed(self, comm: &Comm) -> Option<usize> {
        match self {
            Self::Me => Some(comm.rank),
            Self::Rank(rank) if !comm.is_inter() => Some(rank),
            _ => None,
        }
    }
}

/// The powers of two below `limit`.
fn distances(limit: usize) -> impl DoubleEndedIterator<Item = usize> {
    (0..limit.next_power_of_two().trailing_zeros()).map(|power| 1 << power)
}

impl Plan {
    fn is_me(&self, rank: usize) -> bool {
        rank == self.comm.rank && !self.comm.is_inter()
    }

    /// `right = left op right`, once the messages so far are complete.
    fn combine(&mut self, reduction: Reduction, left: &Buffer, right: &BufferMut) {
        self.then(Step::Combine(reduction, left.clone(), right.clone()));
    }

    pub fn barrier(&mut self, nothing: &BufferMut) {
        let (rank, size) = (self.comm.rank, self.comm.size());
        for distance in distances(size) {
            self.receive(nothing, (rank + size - distance) % size);
            self.send(nothing, (rank + distance) % size);
            self.join();
        }
    }

    /// A binomial tree, in an intracommunicator.
    pub fn broadcast(&mut self, buffer: &BufferMut, root: usize) {
        let size = self.comm.size();
        let place = (self.comm.rank + size - root) % size;
        let mut reach = size;
        if place != 0 {
            reach = 1 << place.trailing_zeros();
            self.receive(buffer, (place - reach + root) % size);
        }
        self.join();
        for distance in distances(reach.min(size - place)).rev() {
            self.send(buffer, (place + distance + root) % size);
        }
    }

    pub fn broadcast_from(&mut self, buffer: &BufferMut, root: Root) {
        match (root.agreed(&self.comm), root) {
            (Some(rank), _) => self.broadcast(buffer, rank),
            (None, Root::Rank(rank)) => self.receive(buffer, rank),
            (None, Root::MeOfIntercomm) => {
                (0..self.comm.peers.len()).for_each(|rank| self.send(buffer, rank))
            }
            (None, _) => {}
        }
    }

    /// `own` is given where the rank contributes, and `parts` is not empty at the root.
    pub fn gather(&mut self, own: Option<&Buffer>, parts: &[BufferMut], root: Root) {
        if let (Some(own), Root::Rank(rank)) = (own, root) {
            self.send(own, rank);
        }
        for (rank, part) in parts.iter().enumerate() {
            match own {
                Some(own) if self.is_me(rank) => self.copy(own, part),
                _ => self.receive(part, rank),
            }
        }
    }

    /// A root without `own` leaves its part in place.
    pub fn scatter(&mut self, parts: &[Buffer], own: Option<&BufferMut>, root: Root) {
        if let (Some(own), Root::Rank(rank)) = (own, root) {
            self.receive(own, rank);
        }
        for (rank, part) in parts.iter().enumerate() {
            match own {
                _ if !self.is_me(rank) => self.send(part, rank),
                Some(own) => self.copy(part, own),
                None => {}
            }
        }
    }

    pub fn alltoall(&mut self, outgoing: &[Buffer], incoming: &[BufferMut]) {
        // Each rank starts at another peer, so that they do not all send to one at once.
        let (first, size) = (self.comm.rank, self.comm.peers.len());
        let peers = (0..size).map(|step| (first + step) % size);
        for rank in peers.clone() {
            if self.is_me(rank) {
                self.copy(&outgoing[rank], &incoming[rank]);
            } else {
                self.receive(&incoming[rank], rank);
            }
        }
        for rank in peers {
            if !self.is_me(rank) {
                self.send(&outgoing[rank], rank);
            }
        }
    }

    pub fn alltoall_in_place(&mut self, parts: &[BufferMut]) {
        let copy_of = |part: &BufferMut| {
            let copy = BufferMut::packed_scratch(part.count, &part.shape);
            self.copy(part, &copy);
            copy.read_only()
        };
        let outgoing = Vec::from_iter(parts.iter().map(copy_of));
        self.alltoall(&outgoing, parts);
    }

    /// Each block goes to, or comes from, the neighbour in the same place.
    pub fn exchange_with_neighbours(
        &mut self,
        neighbours: &Neighbours,
        outgoing: &[Buffer],
        incoming: &[BufferMut],
    ) {
        for (&source, block) in neighbours.sources.iter().zip(incoming) {
            if source != PROC_NULL {
                self.receive(block, source as usize);
            }
        }
        // One rank may be the neighbour on both sides of a grid's dimension, and expects first
        // what was sent upwards (section 8.6.1).
        for place in (0..outgoing.len()).map(|place| place ^ usize::from(neighbours.are_paired)) {
            if neighbours.destinations[place] != PROC_NULL {
                self.send(&outgoing[place], neighbours.destinations[place] as usize);
            }
        }
    }

    pub fn allgather(&mut self, own: &Buffer, parts: &[BufferMut]) {
        self.alltoall(&vec![own.clone(); parts.len()], parts);
    }

    /// Where the parts are equal slices of `all`. Gathering and broadcasting spares every pair of
    /// ranks from opening a link.
    pub fn allgather_adjacent(&mut self, own: &Buffer, all: &BufferMut) {
        let size = self.comm.peers.len();
        let count = all.count / size;
        let parts = || Vec::from_iter((0..size).map(|rank| all.slice(rank * count, count)));
        if self.comm.is_inter() || size <= 2 {
            return self.allgather(own, &parts());
        }
        match self.comm.rank {
            0 => self.gather(Some(own), &parts(), Root::Me),
            _ => self.gather(Some(own), &[], Root::Rank(0)),
        }
        self.join();
        self.broadcast(all, 0);
    }

    /// Reduces up a binomial tree. Returns the result at rank 0.
    fn reduce_to_first(&mut self, reduction: Reduction, own: &Buffer) -> Option<Buffer> {
        let (rank, size) = (self.comm.rank, self.comm.size());
        let mut so_far = own.clone();
        for distance in distances(size) {
            if rank & distance != 0 {
                self.send(&so_far, rank - distance);
                self.join();
                return None;
            }
            if rank + distance < size {
                let later = reduction.scratch(own.count, &own.shape);
                self.receive(&later, rank + distance);
                self.combine(reduction, &so_far, &later);
                so_far = later.read_only();
            }
        }
        Some(so_far)
    }

    /// Combines one part from each peer into `result`. `own` stands in for this rank's part.
    fn fold(&mut self, reduction: Reduction, own: Option<&Buffer>, result: &BufferMut) {
        let size = self.comm.peers.len();
        let scratch = |_| reduction.scratch(result.count, &result.shape);
        let parts: Vec<_> = (0..size).map(scratch).collect();
        self.gather(own, &parts, Root::Me);
        self.join();
        for pair in parts.windows(2) {
            self.combine(reduction, &pair[0], &pair[1]);
        }
        self.copy(&parts[size - 1], result);
    }

    /// `own` is given where the rank contributes, and `result` at the root.
    pub fn reduce(
        &mut self,
        reduction: Reduction,
        own: Option<&Buffer>,
        result: Option<&BufferMut>,
        root: Root,
    ) {
        let (Some(own), Some(root)) = (own, root.agreed(&self.comm)) else {
            return match result {
                Some(result) => self.fold(reduction, None, result),
                None => self.gather(own, &[], root),
            };
        };
        match (self.reduce_to_first(reduction, own), result) {
            (Some(total), Some(result)) => self.copy(&total, result),
            (Some(total), None) => self.send(&total, root),
            (None, Some(result)) => self.receive(result, 0),
            (None, None) => {}
        }
    }

    pub fn allreduce(&mut self, reduction: Reduction, own: &Buffer, result: &BufferMut) {
        let size = self.comm.peers.len();
        if self.comm.is_inter() || size == 2 {
            return self.reduce_scatter(reduction, &vec![own.clone(); size], result);
        }
        if let Some(total) = self.reduce_to_first(reduction, own) {
            self.copy(&total, result);
        }
        self.broadcast(result, 0);
    }

    /// `parts` has this rank's contribution to each peer's result.
    pub fn reduce_scatter(&mut self, reduction: Reduction, parts: &[Buffer], result: &BufferMut) {
        let mut own = None;
        for (rank, part) in parts.iter().enumerate() {
            if self.is_me(rank) {
                own = Some(part);
            } else {
                self.send(part, rank);
            }
        }
        self.fold(reduction, own, result);
    }

    /// Across an intercommunicator the groups split the vector differently, so each member reduces
    /// all of it and keeps the elements from `first`.
    pub fn reduce_scatter_across(
        &mut self,
        reduction: Reduction,
        own: &Buffer,
        first: usize,
        result: &BufferMut,
    ) {
        let total = reduction.scratch(own.count, &own.shape);
        self.allreduce(reduction, own, &total);
        self.copy(&total.slice(first, result.count), result);
    }

    /// A chain. An exclusive scan leaves rank 0's result alone.
    pub fn scan(
        &mut self,
        reduction: Reduction,
        own: &Buffer,
        result: Option<&BufferMut>,
        inclusive: bool,
    ) {
        let (rank, size) = (self.comm.rank, self.comm.size());
        let [before, through] = [(); 2].map(|()| reduction.scratch(own.count, &own.shape));
        self.copy(own, &through);
        if rank > 0 {
            self.receive(&before, rank - 1);
            self.combine(reduction, &before, &through);
        }
        if rank + 1 < size {
            self.send(&through, rank + 1);
        }
        if let Some(result) = result {
            self.copy(if inclusive { &through } else { &before }, result);
        }
    }
}
