//! Collectives (MPI 3.1 chapter 5). Each is planned as rounds of messages and local steps, which
//! progress then works through, so the blocking and nonblocking forms are one.

mod algorithms;
mod ledger;

pub use algorithms::Root;
pub use ledger::{Ledger, Terms};

use crate::abi::Int;
use crate::comm::{Comm, ContextId};
use crate::datatype::Buffer;
use crate::error::{Error, Result};
use crate::op::Reduction;
use crate::p2p::{Incoming, Mode, Outgoing, Pattern};
use crate::request::{Request, RequestHandle, Work};
use crate::state::Runtime;
use crate::{check, report};
use std::collections::VecDeque;
use std::rc::Rc;

enum Step {
    Send(Buffer, usize),
    Receive(Buffer, usize),
    /// Waits for every message begun so far.
    Join,
    Copy {
        from: Buffer,
        to: Buffer,
    },
    Local(Box<dyn FnOnce(&mut Runtime)>),
}

pub struct Plan {
    comm: Rc<Comm>,
    context: ContextId,
    tag: Int,
    steps: VecDeque<Step>,
}

/// A plan under way.
pub struct Schedule {
    plan: Plan,
    request: RequestHandle,
    /// The messages begun and not yet found complete.
    pending: Vec<RequestHandle>,
    error: Option<Error>,
}

impl Plan {
    /// Begins the communicator's next collective, which must be the one that the others begin.
    pub fn new(
        runtime: &mut Runtime,
        comm: &Rc<Comm>,
        root: Option<usize>,
        reduction: Option<&Reduction>,
    ) -> Result<Self> {
        let sequence = comm.sequence.replace(comm.sequence.get().wrapping_add(1));
        let context = comm.context.get().collective();
        if comm.size() > 1 || comm.is_inter() {
            let root = root.map_or(0, |root| root as u32 + 1);
            let op = match reduction {
                Some(Reduction::Builtin(op, _)) => *op as u32,
                _ => 0,
            };
            runtime.agree(
                context,
                sequence,
                Terms {
                    root,
                    op,
                    assertions: 0,
                },
            )?;
        }
        Ok(Self::among(comm, context, sequence as Int & Int::MAX))
    }

    /// For an exchange in which only some members take part.
    pub fn among(comm: &Rc<Comm>, context: ContextId, tag: Int) -> Self {
        Self {
            comm: comm.clone(),
            context,
            tag,
            steps: VecDeque::new(),
        }
    }

    pub fn send(&mut self, buffer: &Buffer, rank: usize) {
        self.steps.push_back(Step::Send(buffer.clone(), rank));
    }

    pub fn receive(&mut self, buffer: &Buffer, rank: usize) {
        self.steps.push_back(Step::Receive(buffer.clone(), rank));
    }

    fn join(&mut self) {
        self.steps.push_back(Step::Join);
    }

    fn copy(&mut self, from: &Buffer, to: &Buffer) {
        self.steps.push_back(Step::Copy {
            from: from.clone(),
            to: to.clone(),
        });
    }

    /// Runs `step` once every message so far is complete.
    pub fn then(&mut self, step: impl FnOnce(&mut Runtime) + 'static) {
        self.join();
        self.steps.push_back(Step::Local(Box::new(step)));
    }
}

impl Schedule {
    /// Takes every step that need not wait. True if there was any.
    fn advance(&mut self, runtime: &mut Runtime) -> bool {
        let mut moved = false;
        while let Some(step) = self.plan.steps.pop_front() {
            let Plan { context, tag, .. } = self.plan;
            let result = match step {
                Step::Join if self.retire_pending(runtime) => Ok(()),
                Step::Join => {
                    self.plan.steps.push_front(step);
                    break;
                }
                Step::Send(buffer, rank) => {
                    let (comm, peer) = (self.plan.comm.clone(), Some(self.plan.comm.peers[rank]));
                    let message = Outgoing {
                        buffer,
                        comm,
                        context,
                        peer,
                        tag,
                        mode: Mode::Standard,
                    };
                    runtime
                        .begin_send(message)
                        .map(|request| self.pending.push(request))
                }
                Step::Receive(buffer, rank) => {
                    let pattern = Pattern {
                        context,
                        source: rank as Int,
                        tag,
                    };
                    let message = Incoming {
                        buffer,
                        comm: self.plan.comm.clone(),
                        pattern,
                    };
                    self.pending.push(runtime.begin_receive(message));
                    Ok(())
                }
                Step::Copy { from, to } => copy_own_part(&from, &to),
                Step::Local(step) => {
                    step(runtime);
                    Ok(())
                }
            };
            self.note(result.err());
            moved = true;
        }
        moved
    }

    fn retire_pending(&mut self, runtime: &mut Runtime) -> bool {
        while let Some(mut request) = self.pending.pop_if(|request| runtime.is_complete(*request)) {
            self.note(runtime.retire(&mut request).1);
        }
        self.pending.is_empty()
    }

    fn note(&mut self, error: Option<Error>) {
        self.error = self.error.take().or(error);
    }
}

/// A rank's message to itself.
fn copy_own_part(from: &Buffer, to: &Buffer) -> Result<()> {
    let (sent, room) = (from.bytes(), to.bytes());
    if from.address != to.address || !Rc::ptr_eq(&from.shape, &to.shape) {
        to.copy_from(from, sent.min(room));
    }
    ensure!(
        sent == room,
        COLLECTIVE_AMOUNT,
        "this rank sends {sent} bytes and expects {room} of itself"
    );
    let (sent_as, received_as) = (from.summary(), to.summary());
    let fits = to.shape.signature.accepts(sent_as, sent);
    ensure!(
        fits,
        TYPE_MISMATCH,
        "this rank sends {sent_as} and receives it as {received_as}"
    );
    Ok(())
}

impl Runtime {
    pub fn begin(&mut self, mut plan: Plan) -> RequestHandle {
        plan.join();
        let request = self.requests.insert(Request::new(
            Some(Work::Collective),
            Some(plan.comm.clone()),
        ));
        if self.checking {
            check::collective_started(self, request, plan.context, plan.tag);
        }
        self.advance_schedule(Schedule {
            plan,
            request,
            pending: Vec::new(),
            error: None,
        });
        request
    }

    pub fn run(&mut self, plan: Plan) -> Result<()> {
        let request = self.begin(plan);
        self.finish_request(request).1.map_or(Ok(()), Err)
    }

    /// Gives every member of an intracommunicator the words of all, by rank.
    pub fn exchange<const N: usize>(
        &mut self,
        comm: &Rc<Comm>,
        own: [i64; N],
    ) -> Result<Vec<[i64; N]>> {
        Ok(self.exchange_words(comm, &own)?.as_chunks().0.to_vec())
    }

    fn exchange_words(&mut self, comm: &Rc<Comm>, own: &[i64]) -> Result<Vec<i64>> {
        let own = self.datatypes.words(own);
        let all = self.datatypes.scratch(own.bytes() * comm.size());
        let mut plan = Plan::new(self, comm, None, None)?;
        plan.allgather_adjacent(&own, &all);
        self.run(plan)?;
        Ok(all.to_words())
    }

    pub fn advance_schedules(&mut self) -> bool {
        let mut moved = false;
        // A schedule is out of the list while it runs, as a user operation may call MPI.
        for _ in 0..self.schedules.len() {
            if let Some(schedule) = self.schedules.pop_front() {
                moved |= self.advance_schedule(schedule);
            }
        }
        moved
    }

    fn advance_schedule(&mut self, mut schedule: Schedule) -> bool {
        let moved = schedule.advance(self);
        if schedule.plan.steps.is_empty() {
            self.requests[schedule.request].error = schedule.error;
            self.complete(schedule.request);
        } else {
            // With a fatal handler, the others may be waiting on a mismatch that is already known.
            if let (Some(error), crate::error::Errhandler::Fatal) =
                (&schedule.error, schedule.plan.comm.errhandler.get())
            {
                report::fatal(error, self.call);
            }
            self.schedules.push_back(schedule);
        }
        moved
    }

    pub fn describe_collective(&self, request: RequestHandle) -> String {
        let schedule = self
            .schedules
            .iter()
            .find(|schedule| schedule.request == request);
        let pending = schedule.into_iter().flat_map(|schedule| &schedule.pending);
        let mut peers: Vec<_> = pending
            .filter_map(|&message| match &self.requests[message].work {
                Some(Work::Send { peer, .. }) => Some(*peer),
                Some(Work::Receive(receive)) => receive.peer,
                _ => None,
            })
            .collect();
        peers.sort_unstable();
        peers.dedup();
        format!("{} to take part in the collective", report::list(peers))
    }
}
