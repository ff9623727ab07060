//! A collective as rounds of messages and local steps. `coll` makes plans and works through them.

use crate::abi::Int;
use crate::comm::{Comm, ContextId};
use crate::memory::{Buffer, BufferMut};
use crate::message::Route;
use crate::op::Reduction;
use std::collections::VecDeque;
use std::rc::Rc;

#[derive(Clone)]
pub enum Step {
    Send(Buffer, usize),
    Receive(BufferMut, usize),
    /// Waits for every message begun so far.
    Join,
    Copy(Buffer, BufferMut),
    /// `right = left op right`.
    Combine(Reduction, Buffer, BufferMut),
    /// Gives a new communicator the context that the buffer holds.
    Adopt(Rc<Comm>, Buffer),
}

#[derive(Clone)]
pub struct Plan {
    pub comm: Rc<Comm>,
    pub context: ContextId,
    pub tag: Int,
    pub steps: VecDeque<Step>,
}

impl Plan {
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

    pub fn receive(&mut self, buffer: &BufferMut, rank: usize) {
        self.steps.push_back(Step::Receive(buffer.clone(), rank));
    }

    pub fn join(&mut self) {
        self.steps.push_back(Step::Join);
    }

    pub fn copy(&mut self, from: &Buffer, to: &BufferMut) {
        self.steps.push_back(Step::Copy(from.clone(), to.clone()));
    }

    /// Takes `step` once every message so far is complete.
    pub fn then(&mut self, step: Step) {
        self.join();
        self.steps.push_back(step);
    }

    pub fn route(&self) -> Route {
        Route::new(self.comm.clone(), self.context, self.tag)
    }
}
