//! Process topologies (MPI 4.1 chapter 8).

use super::prelude::*;
use crate::comm::Comm;
use crate::comm_create;
use crate::topology::{DistributedGraph, Edge, Graph, Grid, Topology, balanced_factors};
use std::rc::Rc;

static MARKERS: [Int; 2] = [0; 2];
#[unsafe(no_mangle)]
static MPI_UNWEIGHTED: &Int = &MARKERS[0];
#[unsafe(no_mangle)]
static MPI_WEIGHTS_EMPTY: &Int = &MARKERS[1];

fn is_unweighted(address: usize) -> bool {
    address == MARKERS.as_ptr() as usize
}

fn topology(objects: &Objects, comm: CommHandle) -> Result<Option<Rc<Topology>>> {
    Ok(objects.comms.get(comm)?.topology.borrow().clone())
}

fn lacks<T>(kind: &str) -> Result<T> {
    bail!(INVALID_TOPOLOGY, "the communicator has no {kind} topology")
}

fn grid(objects: &Objects, comm: CommHandle) -> Result<Grid> {
    match topology(objects, comm)?.as_deref() {
        Some(Topology::Cartesian(grid)) => Ok(grid.clone()),
        _ => lacks("Cartesian"),
    }
}

fn graph(objects: &Objects, comm: CommHandle) -> Result<Graph> {
    match topology(objects, comm)?.as_deref() {
        Some(Topology::Graph(graph)) => Ok(graph.clone()),
        _ => lacks("graph"),
    }
}

fn distributed(objects: &Objects, comm: CommHandle) -> Result<DistributedGraph> {
    match topology(objects, comm)?.as_deref() {
        Some(Topology::Distributed(graph)) => Ok(graph.clone()),
        _ => lacks("distributed graph"),
    }
}

fn graph_neighbours(objects: &Objects, comm: CommHandle, rank: Int) -> Result<Vec<Int>> {
    let graph = graph(objects, comm)?;
    Ok(graph
        .neighbours(objects.comms.get(comm)?.group.check_rank(rank)?)
        .into())
}

fn read_edges(comm: &Comm, count: usize, ranks: In<Int>, weights: In<Int>) -> Result<Vec<Edge>> {
    let is_weighted = !is_unweighted(weights.address());
    let weights = weights.slice(if is_weighted { count } else { 0 })?;
    let edge = |(index, &rank): (usize, &Int)| {
        let weight = weights.get(index).copied().unwrap_or(1);
        comm.group.check_rank(rank).map(|_| Edge { rank, weight })
    };
    ranks.slice(count)?.iter().enumerate().map(edge).collect()
}

fn write_edges(
    edges: &[Edge],
    weighted: bool,
    room: Int,
    ranks: Out<Int>,
    weights: Out<Int>,
) -> Result<()> {
    let edges = &edges[..edges.len().min(length(room)?)];
    if weighted && !is_unweighted(weights.address()) {
        weights.set_all(edges.iter().map(|edge| edge.weight))?;
    }
    ranks.set_all(edges.iter().map(|edge| edge.rank))
}

fn read_grid(count: Int, lengths: In<Int>, periods: In<Int>) -> Result<Grid> {
    let count = length(count)?;
    Grid::new(lengths.slice(count)?, periods.slice(count)?)
}

entry! {
    fn MPI_Topo_test(objects, comm: CommHandle, kind: Out<Int>) {
        kind.set(match topology(objects, comm)?.as_deref() {
            None => UNDEFINED,
            Some(Topology::Graph(_)) => 1,
            Some(Topology::Cartesian(_)) => 2,
            Some(Topology::Distributed(_)) => 3,
        })
    }
    fn MPI_Dims_create(_rt, nodes: Int, count: Int, lengths: Out<Int>) {
        let given = lengths.to_vec(length(count)?)?;
        let rest = given.iter().filter(|&&length| length != 0).try_fold(nodes, |rest, &length| {
            (length > 0 && rest % length == 0).then(|| rest / length)
        });
        let free = given.iter().filter(|&&length| length == 0).count();
        let factors = rest.filter(|&rest| rest > 0).and_then(|rest| balanced_factors(rest, free));
        let factors = factors.ok_or_else(|| broken!(INVALID_DIMS, "{given:?} cannot be filled to make {nodes}"))?;
        let mut factors = factors.into_iter();
        lengths.set_all(given.iter().filter_map(|&length| if length == 0 { factors.next() } else { Some(length) }))
    }
    fn MPI_Cart_create(
        rt, comm: CommHandle, count: Int, lengths: In<Int>, periods: In<Int>, _reorder: Int,
        created: Out<CommHandle>,
    ) {
        let (grid, created, comm) = (read_grid(count, lengths, periods)?, created.checked()?, rt.objects.comm(comm)?);
        created.set(comm_create::with_topology(rt, &comm, grid.size(), Topology::Cartesian(grid))?)
    }
    fn MPI_Cart_map(objects, comm: CommHandle, count: Int, lengths: In<Int>, periods: In<Int>, rank: Out<Int>) {
        rank.set(or_undefined(objects.comms.get(comm)?.node_in(read_grid(count, lengths, periods)?.size())?))
    }
    fn MPI_Cartdim_get(objects, comm: CommHandle, count: Out<Int>) {
        count.set(grid(objects, comm)?.0.len() as Int)
    }
    fn MPI_Cart_get(objects, comm: CommHandle, room: Int, lengths: Out<Int>, periods: Out<Int>, coordinates: Out<Int>) {
        let (grid, room) = (grid(objects, comm)?, length(room)?);
        lengths.set_all(grid.0.iter().take(room).map(|axis| axis.length))?;
        periods.set_all(grid.0.iter().take(room).map(|axis| axis.periodic.into()))?;
        coordinates.set_all(grid.coordinates(objects.comm(comm)?.rank as Int).into_iter().take(room))
    }
    fn MPI_Cart_rank(objects, comm: CommHandle, coordinates: In<Int>, rank: Out<Int>) {
        let grid = grid(objects, comm)?;
        let coordinates = coordinates.slice(grid.0.len())?;
        rank.set(grid.rank(coordinates).ok_or_else(|| broken!(INVALID_ARGUMENT, "{coordinates:?} is off the grid"))?)
    }
    fn MPI_Cart_coords(objects, comm: CommHandle, rank: Int, room: Int, coordinates: Out<Int>) {
        objects.comm(comm)?.group.check_rank(rank)?;
        coordinates.set_all(grid(objects, comm)?.coordinates(rank).into_iter().take(length(room)?))
    }
    fn MPI_Cart_shift(objects, comm: CommHandle, axis: Int, distance: Int, source: Out<Int>, destination: Out<Int>) {
        let (grid, rank) = (grid(objects, comm)?, objects.comm(comm)?.rank as Int);
        ensure!((axis as usize) < grid.0.len(), INVALID_DIMS, "the grid has no dimension {axis}");
        source.set(grid.neighbour(rank, axis as usize, distance.saturating_neg()))?;
        destination.set(grid.neighbour(rank, axis as usize, distance))
    }
    fn MPI_Cart_sub(rt, comm: CommHandle, keep: In<Int>, created: Out<CommHandle>) {
        let (grid, comm) = (grid(&rt.objects, comm)?, rt.objects.comm(comm)?);
        created.checked()?.set(comm_create::subgrid(rt, &comm, &grid, keep.slice(grid.0.len())?)?)
    }

    fn MPI_Graph_create(
        rt, comm: CommHandle, nodes: Int, index: In<Int>, edges: In<Int>, _reorder: Int,
        created: Out<CommHandle>,
    ) {
        let index = index.slice(length(nodes)?)?.to_vec();
        ensure!([0].iter().chain(&index).is_sorted(), INVALID_TOPOLOGY, "the index does not rise");
        let edges = edges.slice(index.last().map_or(0, |&count| count as usize))?.to_vec();
        ensure!(edges.iter().all(|node| (0..nodes).contains(node)), INVALID_TOPOLOGY, "an edge leads to no node");
        let (created, comm) = (created.checked()?, rt.objects.comm(comm)?);
        created.set(comm_create::with_topology(rt, &comm, index.len(), Topology::Graph(Graph { index, edges }))?)
    }
    fn MPI_Graph_map(objects, comm: CommHandle, nodes: Int, _index: In<Int>, _edges: In<Int>, rank: Out<Int>) {
        rank.set(or_undefined(objects.comms.get(comm)?.node_in(length(nodes)?)?))
    }
    fn MPI_Graphdims_get(objects, comm: CommHandle, nodes: Out<Int>, edge_count: Out<Int>) {
        let Graph { index, edges } = graph(objects, comm)?;
        nodes.set(index.len() as Int).and(edge_count.set(edges.len() as Int))
    }
    fn MPI_Graph_get(objects, comm: CommHandle, index_room: Int, edge_room: Int, index: Out<Int>, edges: Out<Int>) {
        let graph = graph(objects, comm)?;
        index.set_all(graph.index.into_iter().take(length(index_room)?))?;
        edges.set_all(graph.edges.into_iter().take(length(edge_room)?))
    }
    fn MPI_Graph_neighbors_count(objects, comm: CommHandle, rank: Int, count: Out<Int>) {
        count.set(graph_neighbours(objects, comm, rank)?.len() as Int)
    }
    fn MPI_Graph_neighbors(objects, comm: CommHandle, rank: Int, room: Int, neighbors: Out<Int>) {
        neighbors.set_all(graph_neighbours(objects, comm, rank)?.into_iter().take(length(room)?))
    }

    fn MPI_Dist_graph_create_adjacent(
        rt, comm: CommHandle, indegree: Int, sources: In<Int>, source_weights: In<Int>, outdegree: Int,
        destinations: In<Int>, destination_weights: In<Int>, info: InfoHandle, _reorder: Int,
        created: Out<CommHandle>,
    ) {
        let comm = rt.objects.comm(comm)?;
        always_available::hints(info)?;
        let graph = DistributedGraph {
            sources: read_edges(&comm, length(indegree)?, sources, source_weights)?,
            destinations: read_edges(&comm, length(outdegree)?, destinations, destination_weights)?,
            weighted: !is_unweighted(source_weights.address()),
        };
        created.checked()?.set(comm_create::with_topology(rt, &comm, comm.size(), Topology::Distributed(graph))?)
    }
    fn MPI_Dist_graph_create(
        rt, comm: CommHandle, count: Int, sources: In<Int>, degrees: In<Int>, destinations: In<Int>,
        weights: In<Int>, info: InfoHandle, _reorder: Int, created: Out<CommHandle>,
    ) {
        let (comm, count) = (rt.objects.comm(comm)?, length(count)?);
        comm.require_intra()?;
        always_available::hints(info)?;
        let mut starts = Vec::new();
        for (&source, &degree) in sources.slice(count)?.iter().zip(degrees.slice(count)?) {
            starts.extend(std::iter::repeat_n(comm.group.check_rank(source)? as i64, length(degree)?));
        }
        let ends = read_edges(&comm, starts.len(), destinations, weights)?;
        let edges: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| [start, end.rank.into(), end.weight.into()]).collect();
        let [sources, destinations] = comm_create::share_edges(rt, &comm, &edges)?;
        let graph = DistributedGraph { sources, destinations, weighted: !is_unweighted(weights.address()) };
        created.checked()?.set(comm_create::with_topology(rt, &comm, comm.size(), Topology::Distributed(graph))?)
    }
    fn MPI_Dist_graph_neighbors_count(objects, comm: CommHandle, indegree: Out<Int>, outdegree: Out<Int>, weighted: Out<Int>) {
        let graph = distributed(objects, comm)?;
        indegree.set(graph.sources.len() as Int)?;
        outdegree.set(graph.destinations.len() as Int)?;
        weighted.set(graph.weighted.into())
    }
    fn MPI_Dist_graph_neighbors(
        objects, comm: CommHandle, source_room: Int, sources: Out<Int>, source_weights: Out<Int>,
        destination_room: Int, destinations: Out<Int>, destination_weights: Out<Int>,
    ) {
        let graph = distributed(objects, comm)?;
        write_edges(&graph.sources, graph.weighted, source_room, sources, source_weights)?;
        write_edges(&graph.destinations, graph.weighted, destination_room, destinations, destination_weights)
    }
}
