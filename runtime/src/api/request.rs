//! Completion, statuses and generalized requests (MPI 3.1 sections 3.7 to 3.9, 12.2 and 12.3).

use super::point_to_point::set_status;
use super::prelude::*;
use crate::abi::SUCCESS;
use crate::callback::{CancelFunction, FreeFunction, QueryFunction, RequestCallbacks};
use crate::completion::{self, Outcome};
use crate::error::Error;
use crate::progress;
use crate::request::{Role, Work};
use crate::state::State;

type Querier = Option<QueryFunction>;
type Freer = Option<FreeFunction>;
type Canceller = Option<CancelFunction>;

/// An array of requests, and the indices and handles of those that are active.
struct Batch {
    array: Out<RequestHandle>,
    count: usize,
    indices: Vec<usize>,
    active: Vec<RequestHandle>,
}

impl Batch {
    fn new(rt: &mut Runtime, count: Int, array: Out<RequestHandle>) -> Result<Self> {
        let (count, mut indices, mut active) = (length(count)?, Vec::new(), Vec::new());
        for (index, handle) in array.to_vec(count)?.into_iter().enumerate() {
            if rt.requests.is_active(handle)? {
                indices.push(index);
                active.push(handle);
            }
        }
        rt.checker.requests_awaited(rt, &active);
        Ok(Self {
            array,
            count,
            indices,
            active,
        })
    }

    /// Waits, or else looks once, for a request to be complete. Returns the places in `active` of
    /// those that are.
    fn await_any(&self, rt: &mut Runtime, block: bool) -> Vec<usize> {
        let mut any = |state: &State| self.active.iter().any(|&it| state.requests.is_complete(it));
        if block {
            let whom = |state: &State| completion::describe_wait(state, &self.active);
            progress::wait_until(rt, &mut any, &whom);
        } else {
            progress::poll(rt, &mut any);
        }
        let is_complete = |&place: &usize| rt.requests.is_complete(self.active[place]);
        (0..self.active.len()).filter(is_complete).collect()
    }

    fn retire(&self, rt: &mut Runtime, place: usize) -> Result<Outcome> {
        let mut handle = self.active[place];
        let outcome = completion::retire(rt, &mut handle);
        self.array.set_at(self.indices[place], handle)?;
        Ok(outcome)
    }

    /// Retires requests, each given with the index of its status. Errors go into the statuses.
    fn retire_many(
        &self,
        rt: &mut Runtime,
        which: impl Iterator<Item = (usize, usize)>,
        statuses: StatusOut,
    ) -> Result<()> {
        let mut first_error = None;
        for (slot, place) in which {
            let (mut status, error) = self.retire(rt, place)?;
            status.error = error.as_ref().map_or(SUCCESS, |error| error.class);
            statuses.set_with_error(slot, status);
            first_error = first_error.or(error);
        }
        first_error.map_or(Ok(()), |mut error| {
            error.in_status = true;
            Err(error)
        })
    }

    fn retire_all(&self, rt: &mut Runtime, statuses: StatusOut) -> Result<()> {
        (0..self.count).for_each(|index| statuses.set_with_error(index, Status::EMPTY));
        self.retire_many(rt, self.indices.iter().copied().zip(0..), statuses)
    }

    /// False if there are active requests and none is complete.
    fn any(
        &self,
        rt: &mut Runtime,
        block: bool,
        index: Out<Int>,
        status: StatusOut,
    ) -> Result<(bool, Option<Error>)> {
        index.set(UNDEFINED)?;
        if self.active.is_empty() {
            status.set_with_error(0, Status::EMPTY);
            return Ok((true, None));
        }
        let Some(&place) = self.await_any(rt, block).first() else {
            return Ok((false, None));
        };
        index.set(self.indices[place] as Int)?;
        Ok((true, set_status(self.retire(rt, place)?, status).err()))
    }

    fn some(
        &self,
        rt: &mut Runtime,
        block: bool,
        count: Out<Int>,
        indices: Out<Int>,
        statuses: StatusOut,
    ) -> Result<()> {
        if self.active.is_empty() {
            return count.set(UNDEFINED);
        }
        let places = self.await_any(rt, block);
        count.set(places.len() as Int)?;
        indices.set_all(places.iter().map(|&place| self.indices[place] as Int))?;
        self.retire_many(rt, places.into_iter().enumerate(), statuses)
    }
}

/// Looks once whether a request is complete, and sets `flag`. True if it is complete and active.
fn test(
    rt: &mut Runtime,
    handle: RequestHandle,
    flag: Out<Int>,
    status: StatusOut,
) -> Result<bool> {
    if !rt.requests.is_active(handle)? {
        status.set_with_error(0, Status::EMPTY);
        return flag.set(1).map(|()| false);
    }
    rt.checker.requests_awaited(rt, &[handle]);
    let complete = progress::poll(rt, &mut |state| state.requests.is_complete(handle));
    flag.set(complete.into()).map(|()| complete)
}

fn retire(rt: &mut Runtime, request: Out<RequestHandle>, status: StatusOut) -> Result<()> {
    let mut handle = request.get()?;
    let outcome = completion::retire(rt, &mut handle);
    request.set(handle).and(set_status(outcome, status))
}

fn received_bytes(status: In<Status>) -> Result<usize> {
    if status.address() == 1 {
        bail!(INVALID_ARGUMENT, "the status is MPI_STATUS_IGNORE");
    }
    Ok(status.get()?.bytes())
}

fn elements(objects: &Objects, status: In<Status>, datatype: TypeHandle) -> Result<Option<usize>> {
    let signature = &objects.datatypes.get(datatype)?.shape.signature;
    let prefix = signature.prefix(received_bytes(status)?);
    Ok(prefix.map(|prefix| prefix.elements))
}

fn set_elements(
    objects: &Objects,
    status: Out<Status>,
    datatype: TypeHandle,
    count: Count,
) -> Result<()> {
    ensure!(count >= 0, INVALID_COUNT, "the count {count} is negative");
    let (old, shape) = (status.get()?, &objects.datatypes.get(datatype)?.shape);
    status.set(old.with_bytes(shape.signature.bytes_in(count as usize)))
}

entry! {
    fn MPI_Wait(rt, request: Out<RequestHandle>, status: StatusOut) {
        let handle = request.get()?;
        if !rt.requests.is_active(handle)? {
            status.set_with_error(0, Status::EMPTY);
            return Ok(());
        }
        rt.checker.requests_awaited(rt, &[handle]);
        completion::wait_for_all(rt, &[handle]);
        retire(rt, request, status)
    }
    fn MPI_Test(rt, request: Out<RequestHandle>, flag: Out<Int>, status: StatusOut) {
        if test(rt, request.get()?, flag, status)? { retire(rt, request, status) } else { Ok(()) }
    }
    fn MPI_Request_get_status(rt, request: RequestHandle, flag: Out<Int>, status: StatusOut) {
        if test(rt, request, flag, status)? { set_status(completion::peek(rt, request), status) } else { Ok(()) }
    }
    fn MPI_Waitall(rt, count: Int, requests: Out<RequestHandle>, statuses: StatusOut) {
        let batch = Batch::new(rt, count, requests)?;
        completion::wait_for_all(rt, &batch.active);
        batch.retire_all(rt, statuses)
    }
    fn MPI_Testall(rt, count: Int, requests: Out<RequestHandle>, flag: Out<Int>, statuses: StatusOut) {
        let batch = Batch::new(rt, count, requests)?;
        let complete = progress::poll(rt, &mut |state| batch.active.iter().all(|&handle| state.requests.is_complete(handle)));
        flag.set(complete.into())?;
        if complete { batch.retire_all(rt, statuses) } else { Ok(()) }
    }
    fn MPI_Waitany(rt, count: Int, requests: Out<RequestHandle>, index: Out<Int>, status: StatusOut) {
        Batch::new(rt, count, requests)?.any(rt, true, index, status)?.1.map_or(Ok(()), Err)
    }
    fn MPI_Testany(rt, count: Int, requests: Out<RequestHandle>, index: Out<Int>, flag: Out<Int>, status: StatusOut) {
        let (found, error) = Batch::new(rt, count, requests)?.any(rt, false, index, status)?;
        flag.set(found.into()).and(error.map_or(Ok(()), Err))
    }
    fn MPI_Waitsome(rt, count: Int, requests: Out<RequestHandle>, done: Out<Int>, indices: Out<Int>, statuses: StatusOut) {
        Batch::new(rt, count, requests)?.some(rt, true, done, indices, statuses)
    }
    fn MPI_Testsome(rt, count: Int, requests: Out<RequestHandle>, done: Out<Int>, indices: Out<Int>, statuses: StatusOut) {
        Batch::new(rt, count, requests)?.some(rt, false, done, indices, statuses)
    }
    fn MPI_Request_free(rt, request: Out<RequestHandle>) {
        completion::free(rt, request.get()?)?;
        request.set(Handle::NULL)
    }
    fn MPI_Cancel(rt, request: Out<RequestHandle>) {
        completion::cancel(rt, request.get()?)
    }
    fn MPI_Start(rt, request: Out<RequestHandle>) {
        completion::start(rt, request.get()?)
    }
    fn MPI_Startall(rt, count: Int, requests: Out<RequestHandle>) {
        requests.to_vec(length(count)?)?.into_iter().try_for_each(|request| completion::start(rt, request))
    }

    fn MPI_Get_count(objects, status: In<Status>, datatype: TypeHandle, count: Out<Int>) {
        let (bytes, size) = (received_bytes(status)?, objects.datatypes.get(datatype)?.shape.size());
        count.set(or_undefined(bytes.is_multiple_of(size).then(|| bytes / size.max(1))))
    }
    fn MPI_Get_elements(objects, status: In<Status>, datatype: TypeHandle, count: Out<Int>) {
        count.set(or_undefined(elements(objects, status, datatype)?))
    }
    fn MPI_Get_elements_x(objects, status: In<Status>, datatype: TypeHandle, count: Out<Count>) {
        count.set(elements(objects, status, datatype)?.map_or(UNDEFINED.into(), |count| count as Count))
    }
    fn MPI_Test_cancelled(_rt, status: In<Status>, flag: Out<Int>) {
        received_bytes(status)?;
        flag.set(status.get()?.cancelled().into())
    }
    fn MPI_Status_set_cancelled(_rt, status: Out<Status>, flag: Int) {
        status.set(status.get()?.with_cancelled(flag != 0))
    }
    fn MPI_Status_set_elements(objects, status: Out<Status>, datatype: TypeHandle, count: Int) {
        set_elements(objects, status, datatype, count.into())
    }
    fn MPI_Status_set_elements_x(objects, status: Out<Status>, datatype: TypeHandle, count: Count) {
        set_elements(objects, status, datatype, count)
    }
    // Fortran's five integers are laid out as the C structure is.
    fn MPI_Status_c2f | MPI_Status_f2c(_rt, from: In<Status>, to: Out<Status>) {
        to.set(from.get()?)
    }

    fn MPI_Grequest_start(rt, query: Querier, free: Freer, cancel: Canceller, extra: Address, request: Out<RequestHandle>) {
        let (request, handle) = (request.checked()?, rt.requests.add(Some(Work::External), None));
        rt.requests[handle].role = Role::Generalized(RequestCallbacks { query, free, cancel, extra: extra.get() });
        request.set(handle)
    }
    fn MPI_Grequest_complete(rt, request: RequestHandle) {
        completion::complete_generalized(rt, request)
    }
}
