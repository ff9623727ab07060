//! Collectives and operations (MPI 4.1 chapter 6 and section 8.6).

use super::prelude::*;
use crate::abi::PROC_NULL;
use crate::callback::ReduceFunction;
use crate::coll::{self, Plan, Root};
use crate::comm::Comm;
use crate::completion;
use crate::datatype::Span;
use crate::memory::{Buffer, BufferMut};
use crate::op::{Op, Reduction};
use crate::request::Start;
use std::rc::Rc;
use std::slice::from_ref;

/// A buffer, a count and a datatype.
type Data<A> = (A, Count, TypeHandle);
type Input = Data<ConstAddress>;

/// A buffer that has a part for each peer.
#[derive(Clone, Copy)]
enum Parts<A> {
    Equal(Data<A>),
    /// With counts, and displacements in elements.
    Varying(A, Integers, Integers, TypeHandle),
    /// With counts, displacements in bytes, and datatypes.
    Typed(A, Integers, Integers, In<TypeHandle>),
}

use Parts::{Equal, Typed, Varying};

impl<A: BufferAddress> Parts<A> {
    fn address(self) -> A {
        let (Equal((address, ..)) | Varying(address, ..) | Typed(address, ..)) = self;
        address
    }

    fn buffers(self, Call { rt, .. }: Call, size: usize) -> Result<Vec<A::Buffer>> {
        let address = self.address();
        let part = |rank: usize| {
            let item = |array: Integers| array.at(rank).map(Count::from);
            let (count, datatype, at) = match self {
                Equal((_, count, datatype)) => {
                    (count, datatype, (rank as Aint).wrapping_mul(count as Aint))
                }
                Varying(_, counts, at, datatype) => (item(counts)?, datatype, item(at)? as Aint),
                Typed(_, counts, at, types) => {
                    (item(counts)?, types.slice(size)?[rank], item(at)? as Aint)
                }
            };
            let count = length(count)?;
            let shape = rt.objects.datatypes.shape_for(count, datatype)?;
            let offset = match self {
                Typed(..) => at,
                _ => at.wrapping_mul(shape.extent()),
            };
            // The address itself must not be MPI_IN_PLACE, nor null unless the offset is an address.
            if address.get() != 0 || !matches!(self, Typed(..)) {
                address.buffer(0, count, shape.clone())?;
            }
            address.buffer(offset, count, shape)
        };
        (0..size).map(part).collect()
    }
}

/// Catches the plainest aliasing, and leaves the rest to the checker: buffers of different datatypes
/// may interleave from one address.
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

/// A collective call, whose methods check its arguments and plan it.
#[derive(Clone, Copy)]
struct Call<'a> {
    rt: &'a Runtime,
    comm: &'a Rc<Comm>,
}

impl Call<'_> {
    fn plan(self, root: Option<usize>, reduction: Option<Reduction>) -> Result<Plan> {
        Plan::new(self.rt, self.comm, root, reduction)
    }

    fn given(self, inputs: &[Buffer], outputs: &[BufferMut]) -> Result<()> {
        self.rt.checker.buffers_given(self.rt.call, inputs, outputs)
    }

    /// Only the root has these.
    fn root_parts<A: BufferAddress>(self, parts: Parts<A>, root: Root) -> Result<Vec<A::Buffer>> {
        match root.is_me() {
            true => parts.buffers(self, self.comm.peers.len()),
            false => Ok(Vec::new()),
        }
    }

    fn buffer<A: BufferAddress>(self, (address, count, datatype): Data<A>) -> Result<A::Buffer> {
        let count = length(count)?;
        address.buffer(
            0,
            count,
            self.rt.objects.datatypes.shape_for(count, datatype)?,
        )
    }

    /// A buffer that only some ranks need to give.
    fn buffer_if<A: BufferAddress>(
        self,
        is_used: bool,
        data: Data<A>,
    ) -> Result<Option<A::Buffer>> {
        is_used.then(|| self.buffer(data)).transpose()
    }

    /// A rank's own data, which with `MPI_IN_PLACE` is in the `index`th of its `results`.
    fn input(self, own: Input, results: &[BufferMut], index: usize) -> Result<Buffer> {
        let result = results.get(index);
        if let Some(result) = result.filter(|_| own.0.is_in_place() && !self.comm.is_inter()) {
            self.given(&[], results)?;
            return Ok(result.read_only());
        }
        let own = self.buffer(own)?;
        result.map_or(Ok(()), |result| check_distinct(&own, result))?;
        self.given(from_ref(&own), results)?;
        Ok(own)
    }

    fn gather(self, own: Input, parts: Parts<Address>, root: Int) -> Result<Plan> {
        let root = Root::new(self.comm, root)?;
        let parts = self.root_parts(parts, root)?;
        if !root.contributes() {
            self.given(&[], &parts)?;
        }
        let own = || self.input(own, &parts, self.comm.rank);
        let own = root.contributes().then(own).transpose()?;
        let mut plan = self.plan(root.agreed(self.comm), None)?;
        plan.gather(own.as_ref(), &parts, root);
        Ok(plan)
    }

    fn scatter(self, parts: Parts<ConstAddress>, own: Data<Address>, root: Int) -> Result<Plan> {
        let root = Root::new(self.comm, root)?;
        let parts = self.root_parts(parts, root)?;
        let is_in_place = root == Root::Me && own.0.is_in_place();
        let own = self.buffer_if(root.contributes() && !is_in_place, own)?;
        if let Some((own, part)) = own.as_ref().zip(parts.get(self.comm.rank)) {
            check_distinct(own, part)?;
        }
        self.given(&parts, own.as_slice())?;
        let mut plan = self.plan(root.agreed(self.comm), None)?;
        plan.scatter(&parts, own.as_ref(), root);
        Ok(plan)
    }

    fn allgather(self, own: Input, parts: Parts<Address>) -> Result<Plan> {
        let buffers = parts.buffers(self, self.comm.peers.len())?;
        let own = self.input(own, &buffers, self.comm.rank)?;
        let mut plan = self.plan(None, None)?;
        match parts {
            Equal((address, ..)) => {
                let (count, shape) = (buffers[0].count * buffers.len(), buffers[0].shape.clone());
                plan.allgather_adjacent(&own, &address.buffer(0, count, shape)?);
            }
            _ => plan.allgather(&own, &buffers),
        }
        Ok(plan)
    }

    fn alltoall(self, outgoing: Parts<ConstAddress>, incoming: Parts<Address>) -> Result<Plan> {
        let incoming = incoming.buffers(self, self.comm.peers.len())?;
        if outgoing.address().is_in_place() && !self.comm.is_inter() {
            self.given(&[], &incoming)?;
            let mut plan = self.plan(None, None)?;
            plan.alltoall_in_place(&incoming);
            return Ok(plan);
        }
        let outgoing = outgoing.buffers(self, self.comm.peers.len())?;
        for (out, back) in outgoing.iter().zip(&incoming) {
            check_distinct(out, back)?;
        }
        self.given(&outgoing, &incoming)?;
        let mut plan = self.plan(None, None)?;
        plan.alltoall(&outgoing, &incoming);
        Ok(plan)
    }

    /// `outgoing` has one block for all destinations if the call `gathers`.
    fn neighbours(
        self,
        outgoing: Parts<ConstAddress>,
        incoming: Parts<Address>,
        gathers: bool,
    ) -> Result<Plan> {
        let Some(topology) = self.comm.topology.borrow().clone() else {
            bail!(INVALID_TOPOLOGY, "the communicator has no topology");
        };
        let neighbours = topology.neighbours(self.comm.rank);
        let destinations = neighbours.destinations.len();
        let mut outgoing = outgoing.buffers(
            self,
            if gathers {
                destinations.min(1)
            } else {
                destinations
            },
        )?;
        let incoming = incoming.buffers(self, neighbours.sources.len())?;
        // The block of a missing neighbour is not written, so it may lie anywhere.
        let used = neighbours
            .sources
            .iter()
            .zip(&incoming)
            .filter(|it| *it.0 != PROC_NULL);
        let read = neighbours
            .destinations
            .iter()
            .zip(outgoing.iter().cycle())
            .filter(|it| *it.0 != PROC_NULL);
        self.given(
            &Vec::from_iter(read.map(|it| it.1.clone())),
            &Vec::from_iter(used.map(|it| it.1.clone())),
        )?;
        outgoing = outgoing
            .iter()
            .cycle()
            .take(destinations)
            .cloned()
            .collect();
        let mut plan = self.plan(None, None)?;
        plan.exchange_with_neighbours(&neighbours, &outgoing, &incoming);
        Ok(plan)
    }

    fn reduce(self, own: Input, (result, op): (Address, OpHandle), root: Int) -> Result<Plan> {
        let root = Root::new(self.comm, root)?;
        if root == Root::Bystander {
            return self.plan(None, None);
        }
        let reduction = reduction(self.rt, op, own.2)?;
        let result = self.buffer_if(root.is_me(), (result, own.1, own.2))?;
        if !root.contributes() {
            self.given(&[], result.as_slice())?;
        }
        let own = || self.input(own, result.as_slice(), 0);
        let own = root.contributes().then(own).transpose()?;
        let agreed = (!self.comm.is_inter()).then_some(reduction);
        let mut plan = self.plan(root.agreed(self.comm), agreed)?;
        plan.reduce(reduction, own.as_ref(), result.as_ref(), root);
        Ok(plan)
    }

    fn reduce_scatter(
        self,
        (mut own, result): (ConstAddress, Address),
        counts: &[Count],
        (datatype, op): (TypeHandle, OpHandle),
    ) -> Result<Plan> {
        let reduction = reduction(self.rt, op, datatype)?;
        let mut firsts = vec![0];
        for &count in counts {
            firsts.push(firsts[firsts.len() - 1] + length(count)?);
        }
        let is_in_place = own.is_in_place() && !self.comm.is_inter();
        if is_in_place {
            own = result.read_only();
        }
        let shape = self.rt.objects.datatypes.committed(datatype)?;
        let own = own.buffer(0, firsts[counts.len()], shape)?;
        let (whole, result) = (
            result,
            self.buffer((result, counts[self.comm.rank], datatype))?,
        );
        match is_in_place {
            true => self.given(&[], &[whole.buffer(0, own.count, own.shape.clone())?])?,
            false => self.given(from_ref(&own), from_ref(&result))?,
        }
        let mut plan = self.plan(None, Some(reduction))?;
        if self.comm.is_inter() {
            plan.reduce_scatter_across(reduction, &own, firsts[self.comm.rank], &result);
        } else {
            let part = |ends: &[usize]| own.slice(ends[0], ends[1] - ends[0]);
            let parts: Vec<_> = firsts.windows(2).map(part).collect();
            plan.reduce_scatter(reduction, &parts, &result);
        }
        Ok(plan)
    }

    fn scan(self, own: Input, (result, op): (Address, OpHandle), inclusive: bool) -> Result<Plan> {
        self.comm.require_intra()?;
        let (reduction, has_result) = (
            reduction(self.rt, op, own.2)?,
            inclusive || self.comm.rank > 0,
        );
        let is_used = has_result || own.0.is_in_place();
        let result = self.buffer_if(is_used, (result, own.1, own.2))?;
        let own = self.input(own, result.as_slice(), 0)?;
        let mut plan = self.plan(None, Some(reduction))?;
        let result = result.filter(|_| has_result);
        plan.scan(reduction, &own, result.as_ref(), inclusive);
        Ok(plan)
    }
}

/// Defines the blocking, the nonblocking and the persistent form of collectives. The communicator is
/// the last argument, and the body gives the plan.
macro_rules! collective {
    ($(fn $blocking:ident | $nonblocking:ident | $persistent:ident($call:ident $(, $argument:ident: $type:ty)* $(,)?) $plan:block)+) => {$(
        mod $blocking {
            use super::*;

            #[inline(never)]
            pub fn plan(rt: &Runtime, $($argument: $type,)* comm: CommHandle) -> Result<Plan> {
                let $call = Call { comm: &rt.objects.comm(comm)?, rt };
                $plan
            }
        }

        entry! {
            fn $blocking(rt $(, $argument: $type)*, comm: CommHandle) {
                let plan = $blocking::plan(rt, $($argument,)* comm)?;
                coll::run(rt, plan)
            }
            fn $nonblocking(rt $(, $argument: $type)*, comm: CommHandle, request: Out<RequestHandle>) {
                let (request, plan) = (request.checked()?, $blocking::plan(rt, $($argument,)* comm)?);
                request.set(coll::begin(rt, plan))
            }
            fn $persistent(rt $(, $argument: $type)*, comm: CommHandle, info: InfoHandle, request: Out<RequestHandle>) {
                always_available::hints(info)?;
                let (request, plan) = (request.checked()?, $blocking::plan(rt, $($argument,)* comm)?);
                let comm = plan.comm.clone();
                request.set(completion::persist(rt, Start::Collective(plan), comm))
            }
        }
    )+};
}

collective! {
    fn MPI_Barrier | MPI_Ibarrier | MPI_Barrier_init(call) {
        let (mut plan, nothing) = (call.plan(None, None)?, BufferMut::scratch(0, call.rt.objects.datatypes.byte()));
        match call.comm.is_inter() {
            true => plan.allgather_adjacent(&nothing, &nothing),
            false => plan.barrier(&nothing),
        }
        Ok(plan)
    }
    fn MPI_Bcast | MPI_Ibcast | MPI_Bcast_init(call, buf: Address, count: Count, datatype: TypeHandle, root: Int) {
        let root = Root::new(call.comm, root)?;
        let data = call.buffer_if(root != Root::Bystander, (buf, count, datatype))?;
        match &data {
            Some(data) if root.is_me() => call.given(from_ref(data), &[])?,
            data => call.given(&[], data.as_slice())?,
        }
        let mut plan = call.plan(root.agreed(call.comm), None)?;
        data.inspect(|data| plan.broadcast_from(data, root));
        Ok(plan)
    }
    fn MPI_Gather | MPI_Igather | MPI_Gather_init(
        call, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Count, recvtype: TypeHandle, root: Int,
    ) {
        call.gather((sendbuf, sendcount, sendtype), Equal((recvbuf, recvcount, recvtype)), root)
    }
    fn MPI_Gatherv | MPI_Igatherv | MPI_Gatherv_init(
        call, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, recvbuf: Address,
        recvcounts: Integers, displs: Integers, recvtype: TypeHandle, root: Int,
    ) {
        call.gather((sendbuf, sendcount, sendtype), Varying(recvbuf, recvcounts, displs, recvtype), root)
    }
    fn MPI_Scatter | MPI_Iscatter | MPI_Scatter_init(
        call, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Count, recvtype: TypeHandle, root: Int,
    ) {
        call.scatter(Equal((sendbuf, sendcount, sendtype)), (recvbuf, recvcount, recvtype), root)
    }
    fn MPI_Scatterv | MPI_Iscatterv | MPI_Scatterv_init(
        call, sendbuf: ConstAddress, sendcounts: Integers, displs: Integers, sendtype: TypeHandle,
        recvbuf: Address, recvcount: Count, recvtype: TypeHandle, root: Int,
    ) {
        call.scatter(Varying(sendbuf, sendcounts, displs, sendtype), (recvbuf, recvcount, recvtype), root)
    }
    fn MPI_Allgather | MPI_Iallgather | MPI_Allgather_init(
        call, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Count, recvtype: TypeHandle,
    ) {
        call.allgather((sendbuf, sendcount, sendtype), Equal((recvbuf, recvcount, recvtype)))
    }
    fn MPI_Allgatherv | MPI_Iallgatherv | MPI_Allgatherv_init(
        call, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, recvbuf: Address,
        recvcounts: Integers, displs: Integers, recvtype: TypeHandle,
    ) {
        call.allgather((sendbuf, sendcount, sendtype), Varying(recvbuf, recvcounts, displs, recvtype))
    }
    fn MPI_Alltoall | MPI_Ialltoall | MPI_Alltoall_init(
        call, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Count, recvtype: TypeHandle,
    ) {
        call.alltoall(Equal((sendbuf, sendcount, sendtype)), Equal((recvbuf, recvcount, recvtype)))
    }
    fn MPI_Alltoallv | MPI_Ialltoallv | MPI_Alltoallv_init(
        call, sendbuf: ConstAddress, sendcounts: Integers, sdispls: Integers, sendtype: TypeHandle,
        recvbuf: Address, recvcounts: Integers, rdispls: Integers, recvtype: TypeHandle,
    ) {
        let outgoing = Varying(sendbuf, sendcounts, sdispls, sendtype);
        call.alltoall(outgoing, Varying(recvbuf, recvcounts, rdispls, recvtype))
    }
    fn MPI_Alltoallw | MPI_Ialltoallw | MPI_Alltoallw_init(
        call, sendbuf: ConstAddress, sendcounts: Integers, sdispls: Integers, sendtypes: In<TypeHandle>,
        recvbuf: Address, recvcounts: Integers, rdispls: Integers, recvtypes: In<TypeHandle>,
    ) {
        let outgoing = Typed(sendbuf, sendcounts, sdispls, sendtypes);
        call.alltoall(outgoing, Typed(recvbuf, recvcounts, rdispls, recvtypes))
    }
    fn MPI_Reduce | MPI_Ireduce | MPI_Reduce_init(
        call, sendbuf: ConstAddress, recvbuf: Address, count: Count, datatype: TypeHandle, op: OpHandle,
        root: Int,
    ) {
        call.reduce((sendbuf, count, datatype), (recvbuf, op), root)
    }
    fn MPI_Allreduce | MPI_Iallreduce | MPI_Allreduce_init(
        call, sendbuf: ConstAddress, recvbuf: Address, count: Count, datatype: TypeHandle, op: OpHandle,
    ) {
        let (reduction, result) = (reduction(call.rt, op, datatype)?, call.buffer((recvbuf, count, datatype))?);
        let own = call.input((sendbuf, count, datatype), from_ref(&result), 0)?;
        let mut plan = call.plan(None, Some(reduction))?;
        plan.allreduce(reduction, &own, &result);
        Ok(plan)
    }
    fn MPI_Reduce_scatter | MPI_Ireduce_scatter | MPI_Reduce_scatter_init(
        call, sendbuf: ConstAddress, recvbuf: Address, counts: Integers, datatype: TypeHandle, op: OpHandle,
    ) {
        let counts = Vec::from_iter(counts.to_vec(call.comm.size())?.into_iter().map(Count::from));
        call.reduce_scatter((sendbuf, recvbuf), &counts, (datatype, op))
    }
    fn MPI_Reduce_scatter_block | MPI_Ireduce_scatter_block | MPI_Reduce_scatter_block_init(
        call, sendbuf: ConstAddress, recvbuf: Address, count: Count, datatype: TypeHandle, op: OpHandle,
    ) {
        call.reduce_scatter((sendbuf, recvbuf), &vec![count; call.comm.size()], (datatype, op))
    }
    fn MPI_Scan | MPI_Iscan | MPI_Scan_init(
        call, sendbuf: ConstAddress, recvbuf: Address, count: Count, datatype: TypeHandle, op: OpHandle,
    ) {
        call.scan((sendbuf, count, datatype), (recvbuf, op), true)
    }
    fn MPI_Exscan | MPI_Iexscan | MPI_Exscan_init(
        call, sendbuf: ConstAddress, recvbuf: Address, count: Count, datatype: TypeHandle, op: OpHandle,
    ) {
        call.scan((sendbuf, count, datatype), (recvbuf, op), false)
    }
    fn MPI_Neighbor_allgather | MPI_Ineighbor_allgather | MPI_Neighbor_allgather_init(
        call, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Count, recvtype: TypeHandle,
    ) {
        call.neighbours(Equal((sendbuf, sendcount, sendtype)), Equal((recvbuf, recvcount, recvtype)), true)
    }
    fn MPI_Neighbor_allgatherv | MPI_Ineighbor_allgatherv | MPI_Neighbor_allgatherv_init(
        call, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, recvbuf: Address,
        recvcounts: Integers, displs: Integers, recvtype: TypeHandle,
    ) {
        call.neighbours(Equal((sendbuf, sendcount, sendtype)), Varying(recvbuf, recvcounts, displs, recvtype), true)
    }
    fn MPI_Neighbor_alltoall | MPI_Ineighbor_alltoall | MPI_Neighbor_alltoall_init(
        call, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, recvbuf: Address,
        recvcount: Count, recvtype: TypeHandle,
    ) {
        call.neighbours(Equal((sendbuf, sendcount, sendtype)), Equal((recvbuf, recvcount, recvtype)), false)
    }
    fn MPI_Neighbor_alltoallv | MPI_Ineighbor_alltoallv | MPI_Neighbor_alltoallv_init(
        call, sendbuf: ConstAddress, sendcounts: Integers, sdispls: Integers, sendtype: TypeHandle,
        recvbuf: Address, recvcounts: Integers, rdispls: Integers, recvtype: TypeHandle,
    ) {
        let outgoing = Varying(sendbuf, sendcounts, sdispls, sendtype);
        call.neighbours(outgoing, Varying(recvbuf, recvcounts, rdispls, recvtype), false)
    }
    fn MPI_Neighbor_alltoallw | MPI_Ineighbor_alltoallw | MPI_Neighbor_alltoallw_init(
        call, sendbuf: ConstAddress, sendcounts: Integers, sdispls: Integers, sendtypes: In<TypeHandle>,
        recvbuf: Address, recvcounts: Integers, rdispls: Integers, recvtypes: In<TypeHandle>,
    ) {
        let outgoing = Typed(sendbuf, sendcounts, sdispls, sendtypes);
        call.neighbours(outgoing, Typed(recvbuf, recvcounts, rdispls, recvtypes), false)
    }
}

entry! {
    fn MPI_Reduce_local(rt, left: ConstAddress, right: Address, count: Count, datatype: TypeHandle, op: OpHandle) {
        let types = &rt.objects.datatypes;
        let (left, right) = (left.with(count, datatype).resolve(types)?, right.with(count, datatype).resolve(types)?);
        check_distinct(&left, &right)?;
        rt.checker.buffers_given(rt.call, from_ref(&left), from_ref(&right))?;
        reduction(rt, op, datatype)?.apply(rt, &left, &right);
        Ok(())
    }
    fn MPI_Op_create | MPI_Op_create_c(objects, function: Option<ReduceFunction>, commutes: Int, op: Out<OpHandle>) {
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
