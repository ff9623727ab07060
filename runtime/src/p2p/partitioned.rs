//! Partitioned communication (MPI 4.1 chapter 4).
//!
//! The whole buffer goes as one message, once its last partition is ready. The standard promises no
//! arrival before that.

use crate::abi::{ANY_SOURCE, ANY_TAG, Int, PROC_NULL};
use crate::comm::Comm;
use crate::error::Result;
use crate::memory::Buffer;
use crate::message::{Incoming, Outgoing};
use crate::request::{Request, RequestHandle, Role, Start, Work};
use crate::state::{Runtime, State};
use crate::world::MAX_RANKS;
use crate::{p2p, progress};
use std::rc::Rc;

/// Requests match in the order in which they were made. So the `source` of each has, above the
/// sender's rank, how many like it came before.
fn source(comm: &Comm, sender: Int, like: (Int, Int, bool)) -> Int {
    let mut made = comm.partitioned.borrow_mut();
    let above = made.entry(like).or_default();
    sender + std::mem::replace(above, above.wrapping_add(MAX_RANKS as Int) & Int::MAX)
}

pub fn send(mut message: Outgoing, rank: Int, partitions: usize) -> Start {
    message.source = source(&message.comm, message.source, (rank, message.tag, true));
    message.context = message.context.partitioned();
    Start::PartitionedSend(message, partitions)
}

pub fn receive(mut message: Incoming, partitions: usize) -> Result<Start> {
    let (rank, tag) = (message.pattern.source, message.pattern.tag);
    ensure!(
        rank != ANY_SOURCE,
        INVALID_RANK,
        "a partitioned receive cannot take MPI_ANY_SOURCE"
    );
    ensure!(
        tag != ANY_TAG,
        INVALID_TAG,
        "a partitioned receive cannot take MPI_ANY_TAG"
    );
    if rank != PROC_NULL {
        message.pattern.source = source(&message.comm, rank, (rank, tag, false));
    }
    message.pattern.context = message.pattern.context.partitioned();
    Ok(Start::PartitionedReceive(message, partitions))
}

fn part(buffer: &Buffer, index: usize, partitions: usize) -> Buffer {
    let count = buffer.count / partitions;
    buffer.slice(index * count, count)
}

pub fn start_send(
    rt: &mut Runtime,
    request: RequestHandle,
    message: &Outgoing,
    partitions: usize,
) -> Result<()> {
    if partitions == 0 {
        return p2p::start_send(rt, request, message.clone());
    }
    rt.requests[request].work = Some(Work::Partitions(vec![false; partitions].into(), partitions));
    Ok(())
}

pub fn start_receive(
    state: &mut State,
    request: RequestHandle,
    message: &Incoming,
    partitions: usize,
) {
    for index in (0..partitions).filter(|_| message.pattern.source != PROC_NULL) {
        let part = || part(&message.buffer, index, partitions);
        state
            .checker
            .partition_lent(state.call, request, index, &part, true);
    }
    p2p::start_receive(state, request, message.clone());
}

/// What a persistent request starts, and whether it is active.
fn persistent(state: &State, request: RequestHandle) -> Result<Option<(Rc<Start>, bool)>> {
    Ok(match &state.requests.get(request)?.role {
        Role::Persistent { start, active } => Some((start.clone(), *active)),
        _ => None,
    })
}

fn check_partition(partition: Int, partitions: usize) -> Result<usize> {
    let exists = (partition as usize) < partitions;
    ensure!(
        exists,
        INVALID_PARTITION,
        "there is no partition {partition} among {partitions}"
    );
    Ok(partition as usize)
}

/// `MPI_Pready`.
pub fn mark_ready(rt: &mut Runtime, request: RequestHandle, partition: Int) -> Result<()> {
    let found = persistent(rt, request)?;
    let Some((&Start::PartitionedSend(ref message, partitions), true)) =
        found.as_ref().map(|it| (&*it.0, it.1))
    else {
        bail!(
            REQUEST_STATE,
            "the request is no partitioned send that has been started"
        );
    };
    let index = check_partition(partition, partitions)?;
    let missing = match &mut rt.requests[request].work {
        Some(Work::Partitions(ready, missing)) if !ready[index] => {
            (ready[index], *missing) = (true, *missing - 1);
            *missing
        }
        _ => bail!(
            PARTITION_READY_TWICE,
            "partition {index} has been marked ready since MPI_Start"
        ),
    };
    if message.peer.is_some() {
        let part = || part(&message.buffer, index, partitions);
        rt.checker
            .partition_lent(rt.call, request, index, &part, false);
    }
    if missing > 0 {
        return Ok(());
    }
    rt.requests[request].work = None;
    rt.requests[request]
        .sections
        .iter()
        .for_each(|it| it.copy_in());
    p2p::start_send(rt, request, message.clone())
}

/// `MPI_Parrived`.
pub fn has_arrived(rt: &mut Runtime, request: RequestHandle, partition: Int) -> Result<bool> {
    if !rt.requests.is_active(request)? {
        return Ok(true);
    }
    let found = persistent(rt, request)?;
    let Some(&Start::PartitionedReceive(_, partitions)) = found.as_ref().map(|it| &*it.0) else {
        bail!(REQUEST_STATE, "the request is no partitioned receive");
    };
    let index = check_partition(partition, partitions)?;
    let has_arrived = progress::poll(rt, &mut |state| state.requests.is_complete(request));
    if has_arrived {
        rt.requests
            .get(request)?
            .sections
            .iter()
            .for_each(|it| it.copy_back());
        rt.checker.partition_arrived(request, index);
    }
    Ok(has_arrived)
}

/// The first partition that a send still waits for.
pub fn first_unready(request: &Request) -> Option<usize> {
    match &request.work {
        Some(Work::Partitions(ready, _)) => ready.iter().position(|is_ready| !is_ready),
        _ => None,
    }
}

/// For a call after which no partition of these requests can become ready.
pub fn require_ready<'a>(mut requests: impl Iterator<Item = &'a Request>) -> Result<()> {
    match requests.find_map(first_unready) {
        Some(index) => bail!(
            PARTITION_NEVER_READY,
            "MPI_Pready has not been called for partition {index} since MPI_Start"
        ),
        None => Ok(()),
    }
}
