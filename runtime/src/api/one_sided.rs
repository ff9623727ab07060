//! One-sided communication (MPI 3.1 chapter 11).

use super::comm::give_group;
use super::prelude::*;
use crate::abi::PROC_NULL;
use crate::rma::{Flavor, SyncCall, Target, Verb};
use crate::shm::window_lock::LockMode;

/// Makes a window, and returns the address of this rank's memory in it.
fn create(
    rt: &mut Runtime,
    flavor: Flavor,
    memory: (usize, Aint, Int),
    (info, comm): (InfoHandle, CommHandle),
    win: Out<WindowHandle>,
) -> Result<usize> {
    win.checked()?;
    let window = rt.create_window(&rt.comm(comm)?, flavor, memory, &rt.hints(info)?)?;
    win.set(window.handle).map(|()| window.own().base)
}

fn lock_mode(lock_type: Int) -> Result<LockMode> {
    match lock_type {
        234 => Ok(LockMode::Exclusive),
        235 => Ok(LockMode::Shared),
        _ => Err(broken!(
            INVALID_LOCK_TYPE,
            "{lock_type} is neither MPI_LOCK_EXCLUSIVE nor MPI_LOCK_SHARED"
        )),
    }
}

entry! {
    fn MPI_Win_create(rt, base: Address, size: Aint, unit: Int, info: InfoHandle, comm: CommHandle, win: Out<WindowHandle>) {
        create(rt, Flavor::Create, (base.get(), size, unit), (info, comm), win).map(drop)
    }
    fn MPI_Win_allocate(rt, size: Aint, unit: Int, info: InfoHandle, comm: CommHandle, base: PointerOut, win: Out<WindowHandle>) {
        base.checked()?.set(create(rt, Flavor::Allocate, (0, size, unit), (info, comm), win)?)
    }
    fn MPI_Win_allocate_shared(
        rt, size: Aint, unit: Int, info: InfoHandle, comm: CommHandle, base: PointerOut, win: Out<WindowHandle>,
    ) {
        base.checked()?.set(create(rt, Flavor::Shared, (0, size, unit), (info, comm), win)?)
    }
    fn MPI_Win_create_dynamic(rt, info: InfoHandle, comm: CommHandle, win: Out<WindowHandle>) {
        create(rt, Flavor::Dynamic, (0, 0, 1), (info, comm), win).map(drop)
    }
    fn MPI_Win_shared_query(rt, win: WindowHandle, rank: Int, size: Out<Aint>, unit: Out<Int>, base: PointerOut) {
        let window = rt.window(win)?;
        window.require(Flavor::Shared)?;
        let member = match rank {
            PROC_NULL => window.members.iter().find(|member| member.size > 0).unwrap_or(&window.members[0]),
            rank => &window.members[window.group.check_rank(rank)?],
        };
        size.set(member.size as Aint).and(unit.set(member.unit as Int)).and(base.set(member.base))
    }
    fn MPI_Win_attach(rt, win: WindowHandle, base: Address, size: Aint) {
        rt.windows.get(win)?.attach(base.get(), size)?;
        if rt.checking {
            crate::check::memory_attached(base.get(), size as usize);
        }
        Ok(())
    }
    fn MPI_Win_detach(rt, win: WindowHandle, base: ConstAddress) {
        rt.windows.get(win)?.detach(base.get())
    }
    fn MPI_Win_free(rt, win: Freed<WindowHandle>) {
        rt.free_window(win.0.get()?)?;
        win.0.set(Handle::NULL)
    }
    fn MPI_Win_get_group(rt, win: WindowHandle, group: Out<GroupHandle>) {
        give_group(rt, rt.window(win)?.group.clone(), group)
    }
    fn MPI_Win_set_info(rt, win: WindowHandle, info: InfoHandle) {
        rt.window(win)?.set_hints(&rt.hints(info)?);
        Ok(())
    }
    fn MPI_Win_get_info(rt, win: WindowHandle, info: Out<InfoHandle>) {
        info.set(rt.infos.insert(rt.window(win)?.info.borrow().clone()))
    }

    fn MPI_Put(
        rt, origin: ConstAddress, origin_count: Int, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Int, datatype: TypeHandle, window: WindowHandle,
    ) {
        rt.put((origin, origin_count, origin_type), Target { window, rank, displacement, count, datatype })
    }
    fn MPI_Get(
        rt, origin: Address, origin_count: Int, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Int, datatype: TypeHandle, window: WindowHandle,
    ) {
        rt.get((origin, origin_count, origin_type), Target { window, rank, displacement, count, datatype })
    }
    fn MPI_Accumulate(
        rt, origin: ConstAddress, origin_count: Int, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Int, datatype: TypeHandle, op: OpHandle, window: WindowHandle,
    ) {
        rt.accumulate((origin, origin_count, origin_type), Target { window, rank, displacement, count, datatype }, op)
    }
    fn MPI_Get_accumulate(
        rt, origin: ConstAddress, origin_count: Int, origin_type: TypeHandle, result: Address,
        result_count: Int, result_type: TypeHandle, rank: Int, displacement: Aint, count: Int,
        datatype: TypeHandle, op: OpHandle, window: WindowHandle,
    ) {
        let (origin, result) = ((origin, origin_count, origin_type), Some((result, result_count, result_type)));
        rt.issue(Verb::Accumulate { origin, result, op }, Target { window, rank, displacement, count, datatype }, None)
    }
    fn MPI_Fetch_and_op(
        rt, origin: ConstAddress, result: Address, datatype: TypeHandle, rank: Int, displacement: Aint,
        op: OpHandle, window: WindowHandle,
    ) {
        rt.fetch_and_op(origin, result, Target { window, rank, displacement, count: 1, datatype }, op)
    }
    fn MPI_Compare_and_swap(
        rt, origin: ConstAddress, compare: ConstAddress, result: Address, datatype: TypeHandle, rank: Int,
        displacement: Aint, window: WindowHandle,
    ) {
        rt.compare_and_swap([origin, compare, result], Target { window, rank, displacement, count: 1, datatype })
    }
    fn MPI_Rput(
        rt, origin: ConstAddress, origin_count: Int, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Int, datatype: TypeHandle, window: WindowHandle, request: Out<RequestHandle>,
    ) {
        let verb = Verb::Put((origin, origin_count, origin_type));
        request.checked()?.set(rt.issue_with_request(verb, Target { window, rank, displacement, count, datatype })?)
    }
    fn MPI_Rget(
        rt, origin: Address, origin_count: Int, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Int, datatype: TypeHandle, window: WindowHandle, request: Out<RequestHandle>,
    ) {
        let verb = Verb::Get((origin, origin_count, origin_type));
        request.checked()?.set(rt.issue_with_request(verb, Target { window, rank, displacement, count, datatype })?)
    }
    fn MPI_Raccumulate(
        rt, origin: ConstAddress, origin_count: Int, origin_type: TypeHandle, rank: Int, displacement: Aint,
        count: Int, datatype: TypeHandle, op: OpHandle, window: WindowHandle, request: Out<RequestHandle>,
    ) {
        let verb = Verb::Accumulate { origin: (origin, origin_count, origin_type), result: None, op };
        request.checked()?.set(rt.issue_with_request(verb, Target { window, rank, displacement, count, datatype })?)
    }
    fn MPI_Rget_accumulate(
        rt, origin: ConstAddress, origin_count: Int, origin_type: TypeHandle, result: Address,
        result_count: Int, result_type: TypeHandle, rank: Int, displacement: Aint, count: Int,
        datatype: TypeHandle, op: OpHandle, window: WindowHandle, request: Out<RequestHandle>,
    ) {
        let (origin, result) = ((origin, origin_count, origin_type), Some((result, result_count, result_type)));
        let verb = Verb::Accumulate { origin, result, op };
        request.checked()?.set(rt.issue_with_request(verb, Target { window, rank, displacement, count, datatype })?)
    }

    fn MPI_Win_fence(rt, assertions: Int, win: WindowHandle) {
        rt.fence(&rt.window(win)?, assertions)
    }
    fn MPI_Win_post(rt, group: GroupHandle, assertions: Int, win: WindowHandle) {
        rt.post_exposure(&rt.window(win)?, &rt.groups.get(group)?.clone(), assertions)
    }
    fn MPI_Win_start(rt, group: GroupHandle, assertions: Int, win: WindowHandle) {
        rt.start_access(&rt.window(win)?, &rt.groups.get(group)?.clone(), assertions)
    }
    fn MPI_Win_complete(rt, win: WindowHandle) {
        rt.complete_access(&rt.window(win)?)
    }
    fn MPI_Win_wait(rt, win: WindowHandle) {
        rt.end_exposure(&rt.window(win)?, true).map(drop)
    }
    fn MPI_Win_test(rt, win: WindowHandle, flag: Out<Int>) {
        flag.checked()?.set(rt.end_exposure(&rt.window(win)?, false)?.into())
    }
    fn MPI_Win_lock(rt, lock_type: Int, rank: Int, assertions: Int, win: WindowHandle) {
        rt.lock(&rt.window(win)?, lock_mode(lock_type)?, rank, assertions)
    }
    fn MPI_Win_unlock(rt, rank: Int, win: WindowHandle) {
        rt.unlock(&rt.window(win)?, rank)
    }
    fn MPI_Win_lock_all(rt, assertions: Int, win: WindowHandle) {
        rt.lock_all(&rt.window(win)?, assertions)
    }
    fn MPI_Win_unlock_all(rt, win: WindowHandle) {
        rt.unlock_all(&rt.window(win)?)
    }
    fn MPI_Win_flush(rt, rank: Int, win: WindowHandle) {
        rt.flush(win, rank, false)
    }
    fn MPI_Win_flush_local(rt, rank: Int, win: WindowHandle) {
        rt.flush(win, rank, true)
    }
    fn MPI_Win_flush_all(rt, win: WindowHandle) {
        rt.order_memory(&rt.window(win)?, SyncCall::Flush { target: None, local: false })
    }
    fn MPI_Win_flush_local_all(rt, win: WindowHandle) {
        rt.order_memory(&rt.window(win)?, SyncCall::Flush { target: None, local: true })
    }
    fn MPI_Win_sync(rt, win: WindowHandle) {
        rt.order_memory(&rt.window(win)?, SyncCall::Memory)
    }
}
