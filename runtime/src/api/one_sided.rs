//! One-sided communication (MPI 4.1 chapter 12).

use super::comm::give_group;
use super::prelude::*;
use crate::abi::PROC_NULL;
use crate::datatype::Basic;
use crate::rma::{self, Contribution, RmaCall, Target, active, fast_path, lock};
use crate::shm::window_lock::LockMode;
use crate::window::{Flavor, SyncCall};

fn window_size(size: Aint) -> Result<usize> {
    ensure!(size >= 0, INVALID_SIZE, "the size {size} is negative");
    Ok(size as usize)
}

/// Makes a window, over the program's memory if there is a `base`. Returns the address of this
/// rank's memory in it.
fn create(
    rt: &mut Runtime,
    flavor: Flavor,
    (base, size, unit): (Option<Address>, Aint, Count),
    (info, comm): (InfoHandle, CommHandle),
    win: Out<WindowHandle>,
) -> Result<usize> {
    let (win, comm) = (win.checked()?, rt.objects.comm(comm)?);
    let hints = always_available::hints(info)?;
    comm.require_intra()?;
    let size = window_size(size)?;
    ensure!(
        unit > 0,
        INVALID_UNIT,
        "the displacement unit {unit} is not positive"
    );
    let own = match base {
        Some(base) if base.get() == 0 && size > 0 => {
            bail!(INVALID_ARGUMENT, "the base is null, and the size is {size}")
        }
        Some(base) => Contribution::new(base.window_memory(size), unit as usize, &hints),
        None => Contribution::to_allocate(size, unit as usize, &hints),
    };
    let window = rma::create(rt, (&comm, flavor, own))?;
    window.set_hints(&hints);
    win.set(window.handle).map(|()| window.own().memory.base())
}

fn lock_mode(lock_type: Int) -> Result<LockMode> {
    match lock_type {
        234 => Ok(LockMode::Exclusive),
        235 => Ok(LockMode::Shared),
        _ => bail!(
            INVALID_LOCK_TYPE,
            "{lock_type} is neither MPI_LOCK_EXCLUSIVE nor MPI_LOCK_SHARED"
        ),
    }
}

entry! {
    fn MPI_Win_create(rt, base: Address, size: Aint, unit: Count, info: InfoHandle, comm: CommHandle, win: Out<WindowHandle>) {
        create(rt, Flavor::Create, (Some(base), size, unit), (info, comm), win).map(drop)
    }
    fn MPI_Win_allocate(rt, size: Aint, unit: Count, info: InfoHandle, comm: CommHandle, base: PointerOut, win: Out<WindowHandle>) {
        base.checked()?.set(create(rt, Flavor::Allocate, (None, size, unit), (info, comm), win)?)
    }
    fn MPI_Win_allocate_shared(
        rt, size: Aint, unit: Count, info: InfoHandle, comm: CommHandle, base: PointerOut, win: Out<WindowHandle>,
    ) {
        base.checked()?.set(create(rt, Flavor::Shared, (None, size, unit), (info, comm), win)?)
    }
    fn MPI_Win_create_dynamic(rt, info: InfoHandle, comm: CommHandle, win: Out<WindowHandle>) {
        create(rt, Flavor::Dynamic, (None, 0, 1), (info, comm), win).map(drop)
    }
    fn MPI_Win_shared_query(rt, win: WindowHandle, rank: Int, size: Out<Aint>, unit: IntegerOut, base: PointerOut) {
        let window = rt.objects.window(win)?;
        ensure!(window.attribute_values.flavor != Flavor::Dynamic, WRONG_FLAVOR, "a dynamic window cannot be queried");
        let member = match rank {
            PROC_NULL => window.members.iter().find(|member| member.memory.addressable().len() > 0).unwrap_or(&window.members[0]),
            rank => &window.members[window.group.check_rank(rank)?],
        };
        let memory = member.memory.addressable();
        rt.checker.memory_exposed(rt.call, memory);
        size.set(memory.len() as Aint).and(unit.set(member.unit)).and(base.set(memory.address()))
    }
    fn MPI_Win_attach(rt, win: WindowHandle, base: Address, size: Aint) {
        let window = rt.objects.windows.get(win)?;
        window.require(Flavor::Dynamic)?;
        let memory = base.window_memory(window_size(size)?);
        window.attach(memory).map(|()| rt.checker.memory_exposed(rt.call, *memory))
    }
    fn MPI_Win_detach(objects, win: WindowHandle, base: ConstAddress) {
        let window = objects.windows.get(win)?;
        window.require(Flavor::Dynamic).and_then(|()| window.detach(base.get()))
    }
    fn MPI_Win_free(rt, win: Freed<WindowHandle>) {
        let window = rt.objects.window(win.0.get()?)?;
        active::free(rt, &window)?;
        win.0.set(Handle::NULL)
    }
    fn MPI_Win_get_group(objects, win: WindowHandle, group: Out<GroupHandle>) {
        give_group(objects, objects.window(win)?.group.clone(), group)
    }
    fn MPI_Win_set_info(objects, win: WindowHandle, info: InfoHandle) {
        objects.window(win)?.set_hints(&always_available::hints(info)?);
        Ok(())
    }
    fn MPI_Win_get_info(objects, win: WindowHandle, info: Out<InfoHandle>) {
        info.set(tables().infos.insert(objects.window(win)?.info.borrow().clone()))
    }

    fn MPI_Get_accumulate(
        rt, origin: ConstAddress, origin_count: Count, origin_type: TypeHandle, result: Address,
        result_count: Count, result_type: TypeHandle, rank: Int, displacement: Aint, count: Count,
        datatype: TypeHandle, op: OpHandle, window: WindowHandle,
    ) {
        let call = RmaCall::Accumulate(origin.with(origin_count, origin_type), Some(result.with(result_count, result_type)), op);
        rma::issue(rt, call, Target { window, rank, displacement, count, datatype }, None)
    }
    fn MPI_Rput(
        rt, origin: ConstAddress, origin_count: Count, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Count, datatype: TypeHandle, window: WindowHandle, request: Out<RequestHandle>,
    ) {
        let call = RmaCall::Put(origin.with(origin_count, origin_type));
        request.checked()?.set(rma::issue_with_request(rt, call, Target { window, rank, displacement, count, datatype })?)
    }
    fn MPI_Rget(
        rt, origin: Address, origin_count: Count, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Count, datatype: TypeHandle, window: WindowHandle, request: Out<RequestHandle>,
    ) {
        let call = RmaCall::Get(origin.with(origin_count, origin_type));
        request.checked()?.set(rma::issue_with_request(rt, call, Target { window, rank, displacement, count, datatype })?)
    }
    fn MPI_Raccumulate(
        rt, origin: ConstAddress, origin_count: Count, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Count, datatype: TypeHandle, op: OpHandle, window: WindowHandle, request: Out<RequestHandle>,
    ) {
        let call = RmaCall::Accumulate(origin.with(origin_count, origin_type), None, op);
        request.checked()?.set(rma::issue_with_request(rt, call, Target { window, rank, displacement, count, datatype })?)
    }
    fn MPI_Rget_accumulate(
        rt, origin: ConstAddress, origin_count: Count, origin_type: TypeHandle, result: Address,
        result_count: Count, result_type: TypeHandle, rank: Int, displacement: Aint, count: Count,
        datatype: TypeHandle, op: OpHandle, window: WindowHandle, request: Out<RequestHandle>,
    ) {
        let call = RmaCall::Accumulate(origin.with(origin_count, origin_type), Some(result.with(result_count, result_type)), op);
        request.checked()?.set(rma::issue_with_request(rt, call, Target { window, rank, displacement, count, datatype })?)
    }
    fn MPI_Win_test(rt, win: WindowHandle, flag: Out<Int>) {
        let (flag, window) = (flag.checked()?, rt.objects.window(win)?);
        flag.set(active::wait(rt, &window, false)?.into())
    }
}

fast_entry! {
    fn MPI_Put(
        rt, origin: ConstAddress, origin_count: Count, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Count, datatype: TypeHandle, window: WindowHandle,
    ) {
        let (origin, target) = (origin.with(origin_count, origin_type), Target { window, rank, displacement, count, datatype });
        fast_path::put(rt, origin, target)
    } else {
        rma::issue(rt, RmaCall::Put(origin), target, None)
    }
    fn MPI_Get(
        rt, origin: Address, origin_count: Count, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Count, datatype: TypeHandle, window: WindowHandle,
    ) {
        let (origin, target) = (origin.with(origin_count, origin_type), Target { window, rank, displacement, count, datatype });
        fast_path::get(rt, origin, target)
    } else {
        rma::issue(rt, RmaCall::Get(origin), target, None)
    }
    fn MPI_Accumulate(
        rt, origin: ConstAddress, origin_count: Count, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Count, datatype: TypeHandle, op: OpHandle, window: WindowHandle,
    ) {
        let (origin, target) = (origin.with(origin_count, origin_type), Target { window, rank, displacement, count, datatype });
        fast_path::accumulate(rt, origin, op, target)
    } else {
        rma::issue(rt, RmaCall::Accumulate(origin, None, op), target, None)
    }
    fn MPI_Fetch_and_op(
        rt, origin: ConstAddress, result: Address, datatype: TypeHandle, rank: Int, displacement: Aint,
        op: OpHandle, window: WindowHandle,
    ) {
        let (origin, result, target) =
            (origin.with(1, datatype), result.with(1, datatype), Target { window, rank, displacement, count: 1, datatype });
        fast_path::fetch_and_op(rt, origin, result, op, target)
    } else {
        rt.objects.datatypes.get(datatype)?;
        ensure!(Basic::from_handle(datatype.0 as u32).is_some(), ACCUMULATE_TYPE, "the datatype must be a predefined one");
        rma::issue(rt, RmaCall::Accumulate(origin, Some(result), op), target, None)
    }
    fn MPI_Compare_and_swap(
        rt, origin: ConstAddress, compare: ConstAddress, result: Address, datatype: TypeHandle, rank: Int,
        displacement: Aint, window: WindowHandle,
    ) {
        let (origin, compare, result, target) =
            (origin.with(1, datatype), compare.with(1, datatype), result.with(1, datatype), Target { window, rank, displacement, count: 1, datatype });
        fast_path::compare_and_swap(rt, [origin, compare], result, target)
    } else {
        rma::issue(rt, RmaCall::CompareSwap(origin, compare, result), target, None)
    }
    fn MPI_Win_flush(rt, rank: Int, win: WindowHandle) {
        fast_path::flush(rt, win, rank)
    } else {
        lock::flush(rt, win, rank, false)
    }
    fn MPI_Win_flush_local(rt, rank: Int, win: WindowHandle) {
        fast_path::flush(rt, win, rank)
    } else {
        lock::flush(rt, win, rank, true)
    }
}

/// Defines synchronisation calls. The window is the last argument, and the body has it looked up.
macro_rules! synchronization {
    ($(fn $name:ident($rt:ident, $window:ident $(, $argument:ident: $type:ty)*) $body:block)+) => {
        entry! {$(
            fn $name($rt $(, $argument: $type)*, $window: WindowHandle) {
                let $window = &$rt.objects.window($window)?;
                $body
            }
        )+}
    };
}

synchronization! {
    fn MPI_Win_fence(rt, window, assertions: Int) {
        active::fence(rt, window, assertions)
    }
    fn MPI_Win_post(rt, window, group: GroupHandle, assertions: Int) {
        rt.objects.group(group).and_then(|group| active::post(rt, window, &group, assertions))
    }
    fn MPI_Win_start(rt, window, group: GroupHandle, assertions: Int) {
        rt.objects.group(group).and_then(|group| active::start(rt, window, &group, assertions))
    }
    fn MPI_Win_complete(rt, window) {
        active::complete(rt, window)
    }
    fn MPI_Win_wait(rt, window) {
        active::wait(rt, window, true).map(drop)
    }
    fn MPI_Win_lock(rt, window, lock_type: Int, rank: Int, assertions: Int) {
        lock::lock(rt, window, lock_mode(lock_type)?, rank, assertions)
    }
    fn MPI_Win_unlock(rt, window, rank: Int) {
        lock::unlock(rt, window, rank)
    }
    fn MPI_Win_lock_all(rt, window, assertions: Int) {
        lock::lock_all(rt, window, assertions)
    }
    fn MPI_Win_unlock_all(rt, window) {
        lock::unlock_all(rt, window)
    }
    fn MPI_Win_flush_all(rt, window) {
        lock::order_memory(rt, window, SyncCall::Flush(None))
    }
    fn MPI_Win_flush_local_all(rt, window) {
        lock::order_memory(rt, window, SyncCall::FlushLocal(None))
    }
    fn MPI_Win_sync(rt, window) {
        lock::order_memory(rt, window, SyncCall::WinSync)
    }
}
