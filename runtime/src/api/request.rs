//! Completion and generalized requests (MPI 4.1 sections 3.7 to 3.9 and 13.2).

use super::point_to_point::set_status;
use super::prelude::*;
use crate::abi::SUCCESS;
use crate::callback::{CancelFunction, FreeFunction, QueryFunction, RequestCallbacks};
use crate::completion::{self, Outcome};
use crate::error::Error;
use crate::p2p::partitioned;
use crate::progress;
use crate::request::{Role, Work};
use crate::state::State;

type Querier = Option<QueryFunction>;
type Freer = Option<FreeFunction>;
type Canceller = Option<CancelFunction>;

/// An array of requests, and the indices and handles of those that are active.
struct Batch {
    /// `None` if the call leaves the requests as they are.
    array: Option<Out<RequestHandle>>,
    count: usize,
    indices: Vec<usize>,
    active: Vec<RequestHandle>,
}

impl Batch {
    fn new(rt: &mut Runtime, count: Int, array: Out<RequestHandle>) -> Result<Self> {
        let batch = Self::to_inspect(rt, count, array.read_only())?;
        Ok(Self {
            array: Some(array),
            ..batch
        })
    }

    fn to_inspect(rt: &mut Runtime, count: Int, array: In<RequestHandle>) -> Result<Self> {
        let (count, mut indices, mut active) = (length(count)?, Vec::new(), Vec::new());
        for (index, &handle) in array.slice(count)?.iter().enumerate() {
            if rt.requests.is_active(handle)? {
                indices.push(index);
                active.push(handle);
            }
        }
        rt.checker.requests_awaited(rt, &active);
        Ok(Self {
            array: None,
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
        let Some(array) = self.array else {
            return Ok(completion::peek(rt, handle));
        };
        let outcome = completion::retire(rt, &mut handle);
        array.set_at(self.indices[place], handle)?;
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

    fn test_all(&self, rt: &mut Runtime, flag: Out<Int>, statuses: StatusOut) -> Result<()> {
        let complete = progress::poll(rt, &mut |state| {
            self.active.iter().all(|&it| state.requests.is_complete(it))
        });
        flag.set(complete.into())?;
        if complete {
            self.retire_all(rt, statuses)
        } else {
            Ok(())
        }
    }

    fn test_any(
        &self,
        rt: &mut Runtime,
        index: Out<Int>,
        flag: Out<Int>,
        status: StatusOut,
    ) -> Result<()> {
        let (found, error) = self.any(rt, false, index, status)?;
        flag.set(found.into()).and(error.map_or(Ok(()), Err))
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

/// A thread that waits cannot mark a partition ready, and without `MPI_THREAD_MULTIPLE` no other may.
#[inline]
fn wait_for_all(rt: &mut Runtime, handles: &[RequestHandle]) -> Result<()> {
    if !rt.waiter.threaded {
        partitioned::require_ready(handles.iter().map(|&handle| &rt.requests[handle]))?;
    }
    completion::wait_for_all(rt, handles);
    Ok(())
}

entry! {
    fn MPI_Wait(rt, request: Out<RequestHandle>, status: StatusOut) {
        let handle = request.get()?;
        if !rt.requests.is_active(handle)? {
            status.set_with_error(0, Status::EMPTY);
            return Ok(());
        }
        rt.checker.requests_awaited(rt, &[handle]);
        wait_for_all(rt, &[handle])?;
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
        wait_for_all(rt, &batch.active)?;
        batch.retire_all(rt, statuses)
    }
    fn MPI_Testall(rt, count: Int, requests: Out<RequestHandle>, flag: Out<Int>, statuses: StatusOut) {
        Batch::new(rt, count, requests)?.test_all(rt, flag, statuses)
    }
    fn MPI_Request_get_status_all(rt, count: Int, requests: In<RequestHandle>, flag: Out<Int>, statuses: StatusOut) {
        Batch::to_inspect(rt, count, requests)?.test_all(rt, flag, statuses)
    }
    fn MPI_Waitany(rt, count: Int, requests: Out<RequestHandle>, index: Out<Int>, status: StatusOut) {
        Batch::new(rt, count, requests)?.any(rt, true, index, status)?.1.map_or(Ok(()), Err)
    }
    fn MPI_Testany(rt, count: Int, requests: Out<RequestHandle>, index: Out<Int>, flag: Out<Int>, status: StatusOut) {
        Batch::new(rt, count, requests)?.test_any(rt, index, flag, status)
    }
    fn MPI_Request_get_status_any(rt, count: Int, requests: In<RequestHandle>, index: Out<Int>, flag: Out<Int>, status: StatusOut) {
        Batch::to_inspect(rt, count, requests)?.test_any(rt, index, flag, status)
    }
    fn MPI_Waitsome(rt, count: Int, requests: Out<RequestHandle>, done: Out<Int>, indices: Out<Int>, statuses: StatusOut) {
        Batch::new(rt, count, requests)?.some(rt, true, done, indices, statuses)
    }
    fn MPI_Testsome(rt, count: Int, requests: Out<RequestHandle>, done: Out<Int>, indices: Out<Int>, statuses: StatusOut) {
        Batch::new(rt, count, requests)?.some(rt, false, done, indices, statuses)
    }
    fn MPI_Request_get_status_some(rt, count: Int, requests: In<RequestHandle>, done: Out<Int>, indices: Out<Int>, statuses: StatusOut) {
        Batch::to_inspect(rt, count, requests)?.some(rt, false, done, indices, statuses)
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

    fn MPI_Grequest_start(rt, query: Querier, free: Freer, cancel: Canceller, extra: Address, request: Out<RequestHandle>) {
        let (request, handle) = (request.checked()?, rt.requests.add(Some(Work::External), None));
        rt.requests[handle].role = Role::Generalized(RequestCallbacks { query, free, cancel, extra: extra.get() });
        request.set(handle)
    }
    fn MPI_Grequest_complete(rt, request: RequestHandle) {
        completion::complete_generalized(rt, request)
    }
}
