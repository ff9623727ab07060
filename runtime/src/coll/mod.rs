//! Collectives (MPI 4.1 chapter 6). Each is planned as rounds of messages and local steps, which
//! progress then works through, so the blocking and nonblocking forms are one.

mod algorithms;
mod matcher;

pub use crate::plan::Plan;
pub use algorithms::Root;
pub use matcher::match_call;

use crate::abi::Int;
use crate::comm::{Comm, ContextId};
use crate::error::{Error, Result};
use crate::group::list_ranks;
use crate::memory::{Buffer, BufferMut};
use crate::message::Mode;
use crate::op::Reduction;
use crate::plan::Step;
use crate::request::{RequestHandle, Work};
use crate::state::{Runtime, State};
use crate::world::CollectiveArguments;
use crate::{completion, p2p, report};
use std::collections::VecDeque;
use std::rc::Rc;

/// A plan under way.
pub struct Schedule {
    plan: Plan,
    request: RequestHandle,
    /// The messages begun and not yet found complete.
    pending: Vec<RequestHandle>,
    error: Option<Error>,
}

pub type Schedules = VecDeque<Schedule>;

impl Plan {
    /// Begins the communicator's next collective, which must be the one that the others begin.
    pub fn new(
        state: &State,
        comm: &Rc<Comm>,
        root: Option<usize>,
        reduction: Option<Reduction>,
    ) -> Result<Self> {
        let sequence = comm.sequence.replace(comm.sequence.get().wrapping_add(1));
        let context = comm.context.get().collective();
        if comm.size() > 1 || comm.is_inter() {
            let arguments = CollectiveArguments {
                root: root.map_or(0, |root| root as u32 + 1),
                op: match reduction {
                    Some(Reduction::Builtin(op, _)) => op as u32,
                    _ => 0,
                },
                assertions: 0,
            };
            match_call(state, context, sequence, arguments)?;
        }
        let tag = sequence as Int & Int::MAX;
        state.checker.collective_planned(state.call, context, tag);
        Ok(Self::among(comm, context, tag))
    }
}

impl Schedule {
    /// Takes every step that need not wait, and then completes or queues itself. True if it took any.
    fn advance(mut self, rt: &mut Runtime) -> bool {
        let mut moved = false;
        while let Some(step) = self.plan.steps.pop_front() {
            if matches!(step, Step::Join) && !self.retire_pending(rt) {
                self.plan.steps.push_front(step);
                // With a fatal handler, the others may be waiting on a mismatch that is already known.
                if let Some(error) = &self.error
                    && self.plan.comm.errhandler.get().ends_job()
                {
                    report::fatal(error, rt.call);
                }
                rt.collectives.push_back(self);
                return moved;
            }
            let error = self.take_step(rt, step).err();
            self.error = self.error.or(error);
            moved = true;
        }
        rt.requests[self.request].error = self.error;
        rt.requests.complete(self.request);
        moved
    }

    fn take_step(&mut self, rt: &mut Runtime, step: Step) -> Result<()> {
        match step {
            Step::Join => {}
            Step::Send(buffer, rank) => {
                let message = self
                    .plan
                    .route()
                    .outgoing(buffer, Some(rank), Mode::Standard);
                self.pending.push(p2p::begin_send(rt, message)?);
            }
            Step::Receive(buffer, rank) => {
                let message = self.plan.route().incoming(buffer, rank as Int);
                self.pending.push(p2p::begin_receive(rt, message));
            }
            Step::Copy(from, to) => copy_own_part(&from, &to)?,
            Step::Combine(reduction, left, right) => reduction.apply(rt, &left, &right),
            Step::Adopt(comm, chosen) => comm.set_context(ContextId(chosen.to_words()[0] as u32)),
        }
        Ok(())
    }

    fn retire_pending(&mut self, rt: &mut Runtime) -> bool {
        while let Some(mut request) = self.pending.pop_if(|it| rt.requests.is_complete(*it)) {
            let (_, error) = completion::retire(rt, &mut request);
            self.error = self.error.take().or(error);
        }
        self.pending.is_empty()
    }
}

/// A rank's message to itself.
fn copy_own_part(from: &Buffer, to: &BufferMut) -> Result<()> {
    let (sent, room) = (from.bytes(), to.bytes());
    if from.address != to.address || !Rc::ptr_eq(&from.shape, &to.shape) {
        to.copy_from(from, 0..sent.min(room));
    }
    ensure!(
        sent == room,
        COLLECTIVE_AMOUNT,
        "this rank sends {sent} bytes and expects {room} of itself"
    );
    let (sent_as, received_as) = (from.summary(), to.summary());
    ensure!(
        to.shape.signature.accepts(sent_as, sent),
        TYPE_MISMATCH,
        "this rank sends {sent_as} and receives it as {received_as}"
    );
    Ok(())
}

pub fn begin(rt: &mut Runtime, plan: Plan) -> RequestHandle {
    let request = rt.requests.add(None, Some(plan.comm.clone()));
    start(rt, request, plan);
    request
}

pub fn start(rt: &mut Runtime, request: RequestHandle, mut plan: Plan) {
    plan.join();
    rt.requests[request].work = Some(Work::Collective);
    rt.checker
        .collective_started(rt.call, request, plan.context, plan.tag);
    let schedule = Schedule {
        plan,
        request,
        pending: Vec::new(),
        error: None,
    };
    schedule.advance(rt);
}

pub fn run(rt: &mut Runtime, plan: Plan) -> Result<()> {
    let request = begin(rt, plan);
    completion::finish(rt, request)
}

/// Gives every member of an intracommunicator the words of all, by rank.
pub fn exchange<const N: usize>(
    rt: &mut Runtime,
    comm: &Rc<Comm>,
    own: [i64; N],
) -> Result<Vec<[i64; N]>> {
    let own = BufferMut::words(&own);
    let all = BufferMut::scratch_bytes(own.bytes() * comm.size());
    let mut plan = Plan::new(rt, comm, None, None)?;
    plan.allgather_adjacent(&own, &all);
    run(rt, plan)?;
    Ok(all.to_words().as_chunks().0.to_vec())
}

/// Advances every collective under way. True if any took a step.
pub fn advance(rt: &mut Runtime) -> bool {
    let mut moved = false;
    // A schedule is out of the list while it runs, as a user operation may call MPI.
    for _ in 0..rt.collectives.len() {
        moved |= rt.collectives.pop_front().is_some_and(|it| it.advance(rt));
    }
    moved
}

pub fn describe_wait(state: &State, request: RequestHandle) -> String {
    let schedule = state.collectives.iter().filter(|it| it.request == request);
    let peer_of = |&message: &RequestHandle| match &state.requests[message].work {
        Some(Work::Send(_, peer, _)) => Some(*peer),
        Some(Work::Receive(receive)) => receive.peer,
        _ => None,
    };
    let pending = schedule.flat_map(|schedule| &schedule.pending);
    let peers: Vec<_> = pending.filter_map(peer_of).collect();
    let in_order = state.transport.world.processes();
    let ranks = list_ranks(in_order.filter(|process| peers.contains(process)));
    format!("{ranks} to take part in the collective")
}
