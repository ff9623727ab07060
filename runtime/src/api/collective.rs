//! Collectives and operations (MPI 3.1 chapter 5).

use super::prelude::*;
use crate::callback::ReduceFunction;
use crate::coll::{self, Plan, Root};
use crate::comm::Comm;
use crate::datatype::Span;
use crate::memory::{Buffer, BufferMut};
use crate::op::{Op, Reduction};
use std::rc::Rc;

/// A buffer, a count and a datatype.
type Data<A> = (A, Int, TypeHandle);
type Input = Data<ConstAddress>;

/// A buffer that has a part for each peer.
#[derive(Clone, Copy)]
enum Parts<A> {
    Equal(Data<A>),
    /// With counts, and displacements in elements.
    Varying(A, In<Int>, In<Int>, TypeHandle),
    /// With counts, displacements in bytes, and datatypes.
    Typed(A, In<Int>, In<Int>, In<TypeHandle>),
}

use Parts::{Equal, Typed, Varying};

impl<A: BufferAddress> Parts<A> {
    fn address(self) -> A {
        let (Equal((address, ..)) | Varying(address, ..) | Typed(address, ..)) = self;
        address
    }

    fn buffers(self, rt: &Runtime, comm: &Comm) -> Result<Vec<A::Buffer>> {
        let (address, size) = (self.address(), comm.peers.len());
        let part = |rank: usize| {
            let item = |array: In<Int>| array.slice(size).map(|array| array[rank]);
            let (count, datatype, at) = match self {
                Equal((_, count, datatype)) => (count, datatype, rank as Aint * count as Aint),
                Varying(_, counts, at, datatype) => (item(counts)?, datatype, item(at)? as Aint),
                Typed(_, counts, at, types) => {
                    (item(counts)?, types.slice(size)?[rank], item(at)? as Aint)
                }
            };
            let count = length(count)?;
            let shape = rt.objects.datatypes.shape_for(count, datatype)?;
            // The address itself must be neither null nor MPI_IN_PLACE.
            address.buffer(0, count, shape.clone())?;
            let offset = match self {
                Typed(..) => at,
                _ => at.wrapping_mul(shape.extent()),
            };
            address.buffer(offset, count, shape)
        };
        (0..size).map(part).collect()
    }
}

fn buffer<A: BufferAddress>(
    rt: &Runtime,
    (address, count, datatype): Data<A>,
) -> Result<A::Buffer> {
    let count = length(count)?;
    address.buffer(0, count, rt.objects.datatypes.shape_for(count, datatype)?)
}

/// A buffer that only some ranks need to give.
fn buffer_if<A: BufferAddress>(
    is_used: bool,
    rt: &Runtime,
    data: Data<A>,
) -> Result<Option<A::Buffer>> {
    is_used.then(|| buffer(rt, data)).transpose()
}

/// A rank's own data, which with `MPI_IN_PLACE` is in its `result`.
fn input(rt: &Runtime, comm: &Comm, own: Input, result: Option<&BufferMut>) -> Result<Buffer> {
    match result {
        Some(result) if own.0.is_in_place() && !comm.is_inter() => Ok(result.read_only()),
        Some(result) => buffer(rt, own).and_then(|own| check_distinct(&own, result).map(|()| own)),
        None => buffer(rt, own),
    }
}

/// Buffers of different datatypes may interleave from one address.
fn check_distinct(one: &Span, other: &Span) -> Result<()> {
    let is_same = one.address == other.address && Rc::ptr_eq(&one.shape, &other.shape);
    if is_same && one.bytes().min(other.bytes()) > 0 {
        bail!(
            ALIASED_BUFFERS,
            "the send and receive buffers are the same; use MPI_IN_PLACE"
        );
    }
    Ok(())
}

fn reduction(rt: &Runtime, op: OpHandle, datatype: TypeHandle) -> Result<Reduction> {
    let shape = rt.objects.datatypes.committed(datatype)?;
    Reduction::new(*rt.objects.ops.get(op)?, datatype, &shape)
}

fn gather(
    rt: &Runtime,
    comm: &Rc<Comm>,
    own: Input,
    parts: Parts<Address>,
    root: Int,
) -> Result<Plan> {
    let root = Root::new(comm, root)?;
    let parts = root.is_me().then(|| parts.buffers(rt, comm));
    let parts = parts.transpose()?.unwrap_or_default();
    let own = || input(rt, comm, own, parts.get(comm.rank));
    let own = root.contributes().then(own).transpose()?;
    let mut plan = Plan::new(rt, comm, root.agreed(comm), None)?;
    plan.gather(own.as_ref(), &parts, root);
    Ok(plan)
}

fn scatter(
    rt: &Runtime,
    comm: &Rc<Comm>,
    parts: Parts<ConstAddress>,
    own: Data<Address>,
    root: Int,
) -> Result<Plan> {
    let root = Root::new(comm, root)?;
    let parts = root.is_me().then(|| parts.buffers(rt, comm));
    let parts = parts.transpose()?.unwrap_or_default();
    let is_in_place = root == Root::Me && own.0.is_in_place();
    let own = buffer_if(root.contributes() && !is_in_place, rt, own)?;
    if let Some((own, part)) = own.as_ref().zip(parts.get(comm.rank)) {
        check_distinct(own, part)?;
    }
    let mut plan = Plan::new(rt, comm, root.agreed(comm), None)?;
    plan.scatter(&parts, own.as_ref(), root);
    Ok(plan)
}

fn allgather(rt: &Runtime, comm: &Rc<Comm>, own: Input, parts: Parts<Address>) -> Result<Plan> {
    let buffers = parts.buffers(rt, comm)?;
    let own = input(rt, comm, own, buffers.get(comm.rank))?;
    let mut plan = Plan::new(rt, comm, None, None)?;
    match parts {
        Equal((address, ..)) => {
            let (count, shape) = (buffers[0].count * buffers.len(), buffers[0].shape.clone());
            plan.allgather_adjacent(&own, &address.buffer(0, count, shape)?);
        }
        _ => plan.allgather(&own, &buffers),
    }
    Ok(plan)
}

fn alltoall(
    rt: &Runtime,
    comm: &Rc<Comm>,
    outgoing: Parts<ConstAddress>,
    incoming: Parts<Address>,
) -> Result<Plan> {
    let incoming = incoming.buffers(rt, comm)?;
    let outgoing = match outgoing.address().is_in_place() && !comm.is_inter() {
        true => incoming.iter().map(|part| part.snapshot()).collect(),
        false => outgoing.buffers(rt, comm)?,
    };
    for (out, back) in outgoing.iter().zip(&incoming) {
        check_distinct(out, back)?;
    }
    let mut plan = Plan::new(rt, comm, None, None)?;
    plan.alltoall(&outgoing, &incoming);
    Ok(plan)
}

fn reduce(
    rt: &Runtime,
    comm: &Rc<Comm>,
    own: Input,
    (result, op): (Address, OpHandle),
    root: Int,
) -> Result<Plan> {
    let root = Root::new(comm, root)?;
    if root == Root::Bystander {
        return Plan::new(rt, comm, None, None);
    }
    let reduction = reduction(rt, op, own.2)?;
    let result = buffer_if(root.is_me(), rt, (result, own.1, own.2))?;
    let own = || input(rt, comm, own, result.as_ref());
    let own = root.contributes().then(own).transpose()?;
    let agreed = (!comm.is_inter()).then_some(reduction);
    let mut plan = Plan::new(rt, comm, root.agreed(comm), agreed)?;
    plan.reduce(reduction, own.as_ref(), result.as_ref(), root);
    Ok(plan)
}

fn reduce_scatter(
    rt: &Runtime,
    comm: &Rc<Comm>,
    (mut own, result): (ConstAddress, Address),
    counts: &[Int],
    (datatype, op): (TypeHandle, OpHandle),
) -> Result<Plan> {
    let reduction = reduction(rt, op, datatype)?;
    let mut firsts = vec![0];
    for &count in counts {
        firsts.push(firsts[firsts.len() - 1] + length(count)?);
    }
    if own.is_in_place() && !comm.is_inter() {
        own = result.read_only();
    }
    let shape = rt.objects.datatypes.committed(datatype)?;
    let own = own.buffer(0, firsts[counts.len()], shape)?;
    let result = buffer(rt, (result, counts[comm.rank], datatype))?;
    let mut plan = Plan::new(rt, comm, None, Some(reduction))?;
    if comm.is_inter() {
        plan.reduce_scatter_across(reduction, &own, firsts[comm.rank], &result);
    } else {
        let part = |ends: &[usize]| own.slice(ends[0], ends[1] - ends[0]);
        let parts: Vec<_> = firsts.windows(2).map(part).collect();
        plan.reduce_scatter(reduction, &parts, &result);
    }
    Ok(plan)
}

fn scan(
    rt: &Runtime,
    comm: &Rc<Comm>,
    own: Input,
    (result, op): (Address, OpHandle),
    inclusive: bool,
) -> Result<Plan> {
    comm.require_intra()?;
    let (reduction, has_result) = (reduction(rt, op, own.2)?, inclusive || comm.rank > 0);
    let result = buffer_if(
        has_result || own.0.is_in_place(),
        rt,
        (result, own.1, own.2),
    )?;
    let own = input(rt, comm, own, result.as_ref())?;
    let mut plan = Plan::new(rt, comm, None, Some(reduction))?;
    let result = result.filter(|_| has_result);
    plan.scan(reduction, &own, result.as_ref(), inclusive);
    Ok(plan)
}

/// Defines the blocking and the nonblocking form of collectives. The communicator is the last
/// argument, and the body gives the plan.
macro_rules! collective {
    ($(fn $blocking:ident | $nonblocking:ident($rt:ident, $comm:ident $(, $argument:ident: $type:ty)* $(,)?) $plan:block)+) => {
        entry! {$(
            fn $blocking($rt $(, $argument: $type)*, $comm: CommHandle) {
                let $comm = &$rt.objects.comm($comm)?;
                let plan = $plan;
                coll::run($rt, plan)
            }
            fn $nonblocking($rt $(, $argument: $type)*, $comm: CommHandle, request: Out<RequestHandle>) {
                let ($comm, request) = (&$rt.objects.comm($comm)?, request.checked()?);
                let plan = $plan;
                request.set(coll::begin($rt, plan))
            }
        )+}
    };
}

collective! {
    fn MPI_Barrier | MPI_Ibarrier(rt, comm) {
        let (mut plan, nothing) = (Plan::new(rt, comm, None, None)?, BufferMut::scratch_bytes(0));
        match comm.is_inter() {
            true => plan.allgather_adjacent(&nothing, &nothing),
            false => plan.barrier(&nothing),
        }
        plan
    }
    fn MPI_Bcast | MPI_Ibcast(rt, comm, buf: Address, count: Int, datatype: TypeHandle, root: Int) {
        let root = Root::new(comm, root)?;
        let data = buffer_if(root != Root::Bystander, rt, (buf, count, datatype))?;
        let mut plan = Plan::new(rt, comm, root.agreed(comm), None)?;
        data.inspect(|data| plan.broadcast_from(data, root));
        plan
    }
    fn MPI_Gather | MPI_Igather(
        rt, comm, sendbuf: ConstAddress, sendcount: Int, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Int, recvtype: TypeHandle, root: Int,
    ) {
        gather(rt, comm, (sendbuf, sendcount, sendtype), Equal((recvbuf, recvcount, recvtype)), root)?
    }
    fn MPI_Gatherv | MPI_Igatherv(
        rt, comm, sendbuf: ConstAddress, sendcount: Int, sendtype: TypeHandle, recvbuf: Address,
        recvcounts: In<Int>, displs: In<Int>, recvtype: TypeHandle, root: Int,
    ) {
        gather(rt, comm, (sendbuf, sendcount, sendtype), Varying(recvbuf, recvcounts, displs, recvtype), root)?
    }
    fn MPI_Scatter | MPI_Iscatter(
        rt, comm, sendbuf: ConstAddress, sendcount: Int, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Int, recvtype: TypeHandle, root: Int,
    ) {
        scatter(rt, comm, Equal((sendbuf, sendcount, sendtype)), (recvbuf, recvcount, recvtype), root)?
    }
    fn MPI_Scatterv | MPI_Iscatterv(
        rt, comm, sendbuf: ConstAddress, sendcounts: In<Int>, displs: In<Int>, sendtype: TypeHandle,
        recvbuf: Address, recvcount: Int, recvtype: TypeHandle, root: Int,
    ) {
        scatter(rt, comm, Varying(sendbuf, sendcounts, displs, sendtype), (recvbuf, recvcount, recvtype), root)?
    }
    fn MPI_Allgather | MPI_Iallgather(
        rt, comm, sendbuf: ConstAddress, sendcount: Int, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Int, recvtype: TypeHandle,
    ) {
        allgather(rt, comm, (sendbuf, sendcount, sendtype), Equal((recvbuf, recvcount, recvtype)))?
    }
    fn MPI_Allgatherv | MPI_Iallgatherv(
        rt, comm, sendbuf: ConstAddress, sendcount: Int, sendtype: TypeHandle, recvbuf: Address,
        recvcounts: In<Int>, displs: In<Int>, recvtype: TypeHandle,
    ) {
        allgather(rt, comm, (sendbuf, sendcount, sendtype), Varying(recvbuf, recvcounts, displs, recvtype))?
    }
    fn MPI_Alltoall | MPI_Ialltoall(
        rt, comm, sendbuf: ConstAddress, sendcount: Int, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Int, recvtype: TypeHandle,
    ) {
        alltoall(rt, comm, Equal((sendbuf, sendcount, sendtype)), Equal((recvbuf, recvcount, recvtype)))?
    }
    fn MPI_Alltoallv | MPI_Ialltoallv(
        rt, comm, sendbuf: ConstAddress, sendcounts: In<Int>, sdispls: In<Int>, sendtype: TypeHandle,
        recvbuf: Address, recvcounts: In<Int>, rdispls: In<Int>, recvtype: TypeHandle,
    ) {
        let outgoing = Varying(sendbuf, sendcounts, sdispls, sendtype);
        alltoall(rt, comm, outgoing, Varying(recvbuf, recvcounts, rdispls, recvtype))?
    }
    fn MPI_Alltoallw | MPI_Ialltoallw(
        rt, comm, sendbuf: ConstAddress, sendcounts: In<Int>, sdispls: In<Int>, sendtypes: In<TypeHandle>,
        recvbuf: Address, recvcounts: In<Int>, rdispls: In<Int>, recvtypes: In<TypeHandle>,
    ) {
        let outgoing = Typed(sendbuf, sendcounts, sdispls, sendtypes);
        alltoall(rt, comm, outgoing, Typed(recvbuf, recvcounts, rdispls, recvtypes))?
    }
    fn MPI_Reduce | MPI_Ireduce(
        rt, comm, sendbuf: ConstAddress, recvbuf: Address, count: Int, datatype: TypeHandle, op: OpHandle,
        root: Int,
    ) {
        reduce(rt, comm, (sendbuf, count, datatype), (recvbuf, op), root)?
    }
    fn MPI_Allreduce | MPI_Iallreduce(
        rt, comm, sendbuf: ConstAddress, recvbuf: Address, count: Int, datatype: TypeHandle, op: OpHandle,
    ) {
        let (reduction, result) = (reduction(rt, op, datatype)?, buffer(rt, (recvbuf, count, datatype))?);
        let own = input(rt, comm, (sendbuf, count, datatype), Some(&result))?;
        let mut plan = Plan::new(rt, comm, None, Some(reduction))?;
        plan.allreduce(reduction, &own, &result);
        plan
    }
    fn MPI_Reduce_scatter | MPI_Ireduce_scatter(
        rt, comm, sendbuf: ConstAddress, recvbuf: Address, counts: In<Int>, datatype: TypeHandle, op: OpHandle,
    ) {
        reduce_scatter(rt, comm, (sendbuf, recvbuf), counts.slice(comm.size())?, (datatype, op))?
    }
    fn MPI_Reduce_scatter_block | MPI_Ireduce_scatter_block(
        rt, comm, sendbuf: ConstAddress, recvbuf: Address, count: Int, datatype: TypeHandle, op: OpHandle,
    ) {
        reduce_scatter(rt, comm, (sendbuf, recvbuf), &vec![count; comm.size()], (datatype, op))?
    }
    fn MPI_Scan | MPI_Iscan(
        rt, comm, sendbuf: ConstAddress, recvbuf: Address, count: Int, datatype: TypeHandle, op: OpHandle,
    ) {
        scan(rt, comm, (sendbuf, count, datatype), (recvbuf, op), true)?
    }
    fn MPI_Exscan | MPI_Iexscan(
        rt, comm, sendbuf: ConstAddress, recvbuf: Address, count: Int, datatype: TypeHandle, op: OpHandle,
    ) {
        scan(rt, comm, (sendbuf, count, datatype), (recvbuf, op), false)?
    }
}

entry! {
    fn MPI_Reduce_local(rt, left: ConstAddress, right: Address, count: Int, datatype: TypeHandle, op: OpHandle) {
        let (left, right) = (buffer(rt, (left, count, datatype))?, buffer(rt, (right, count, datatype))?);
        check_distinct(&left, &right)?;
        reduction(rt, op, datatype)?.apply(rt, &left, &right);
        Ok(())
    }
    fn MPI_Op_create(objects, function: Option<ReduceFunction>, commutes: Int, op: Out<OpHandle>) {
        let function = function.ok_or_else(|| broken!(INVALID_ARGUMENT, "the function is null"))?;
        op.checked()?.set(objects.ops.insert(Op::User { function, commutes: commutes != 0 }))
    }
    fn MPI_Op_free(objects, op: Out<OpHandle>) {
        objects.ops.remove(op.get()?)?;
        op.set(Handle::NULL)
    }
    fn MPI_Op_commutative(objects, op: OpHandle, commutes: Out<Int>) {
        commutes.set((!matches!(objects.ops.get(op)?, Op::User { commutes: false, .. })).into())
    }
}
