//! Partitioned communication (MPI 4.1 chapter 4).

use super::point_to_point::{incoming, outgoing, persist};
use super::prelude::*;
use crate::message::Mode;
use crate::p2p::partitioned;

/// The number of partitions, and of elements in all.
fn counts(partitions: Int, count: Count, info: InfoHandle) -> Result<(usize, Count)> {
    always_available::hints(info)?;
    ensure!(
        partitions >= 0,
        INVALID_PARTITION,
        "the number of partitions, {partitions}, is negative"
    );
    length(count).map(|_| (partitions as usize, count.saturating_mul(partitions.into())))
}

entry! {
    fn MPI_Psend_init(
        rt, buf: ConstAddress, partitions: Int, count: Count, datatype: TypeHandle, rank: Int, tag: Int,
        comm: CommHandle, info: InfoHandle, request: Out<RequestHandle>,
    ) {
        let (partitions, total) = counts(partitions, count, info)?;
        let message = outgoing(rt, buf.with(total, datatype), (rank, tag, comm), Mode::Standard)?;
        request.checked()?.set(persist(rt, partitioned::send(message, rank, partitions), comm)?)
    }
    fn MPI_Precv_init(
        rt, buf: Address, partitions: Int, count: Count, datatype: TypeHandle, rank: Int, tag: Int,
        comm: CommHandle, info: InfoHandle, request: Out<RequestHandle>,
    ) {
        let (partitions, total) = counts(partitions, count, info)?;
        let message = incoming(rt, buf.with(total, datatype), (rank, tag, comm))?;
        request.checked()?.set(persist(rt, partitioned::receive(message, partitions)?, comm)?)
    }
    fn MPI_Pready(rt, partition: Int, request: RequestHandle) {
        partitioned::mark_ready(rt, request, partition)
    }
    fn MPI_Pready_range(rt, first: Int, last: Int, request: RequestHandle) {
        (first..=last).try_for_each(|partition| partitioned::mark_ready(rt, request, partition))
    }
    fn MPI_Pready_list(rt, count: Int, partitions: In<Int>, request: RequestHandle) {
        partitions.slice(length(count)?)?.iter().try_for_each(|&it| partitioned::mark_ready(rt, request, it))
    }
    fn MPI_Parrived(rt, request: RequestHandle, partition: Int, flag: Out<Int>) {
        flag.set(partitioned::has_arrived(rt, request, partition)?.into())
    }
}
