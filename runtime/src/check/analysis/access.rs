//! Which accesses to the same bytes may not be concurrent (MPI 4.1 sections 12.3 and 12.7).

use super::clock::{Actor, Clock, Moment};
use crate::check::event::{FileUse, OperationId, RmaTarget, Site};
use crate::datatype::{Basic, Number};
use crate::group::Process;
use crate::op::Action;
use crate::op::Builtin;
use std::cell::{Cell, RefCell};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The program's own load or store.
    LoadOrStore {
        writes: bool,
        volatile: bool,
    },
    /// The buffer of a nonblocking send or receive.
    Message {
        writes: bool,
    },
    /// A buffer at the origin of a one-sided operation.
    Origin {
        writes: bool,
    },
    Target(RmaTarget),
    File(FileUse),
}

#[derive(Debug)]
pub struct Access {
    pub kind: Kind,
    pub site: Site,
    pub process: Process,
    pub actor: Actor,
    pub operation: Option<OperationId>,
    pub frees: bool,
    /// From when the standard guarantees that the access is over.
    complete: Cell<Option<Moment>>,
    /// Later calls of other threads that guarantee the same.
    complete_again: RefCell<Box<[Moment]>>,
    /// Whether it has really happened, as a rank that reads the memory would see.
    pub landed: Cell<bool>,
}

impl Access {
    /// One that has not happened yet.
    pub fn new(
        kind: Kind,
        site: Site,
        process: Process,
        actor: Actor,
        operation: Option<OperationId>,
    ) -> Self {
        Self {
            kind,
            site,
            process,
            actor,
            operation,
            frees: false,
            complete: Cell::new(None),
            complete_again: RefCell::default(),
            landed: Cell::new(false),
        }
    }

    pub fn is_under_way(&self) -> bool {
        self.complete.get().is_none()
    }

    /// Whether the access is known to be over at this time.
    pub fn precedes(&self, clock: &Clock) -> bool {
        let has_seen = |moment: &Moment| clock.has_seen(*moment);
        self.complete.get().is_some_and(|first| {
            has_seen(&first) || self.complete_again.borrow().iter().any(has_seen)
        })
    }

    /// A thread ticks after whatever hands its clock on, so nobody else has seen this moment yet.
    pub fn complete(&self, clock: &Clock) {
        if self.is_under_way() {
            self.complete.set(Some(clock.now()));
        } else if !self.precedes(clock) {
            self.complete_again
                .replace_with(|earlier| [earlier, &[clock.now()][..]].concat().into());
        }
    }

    pub fn is_at_target(&self) -> bool {
        matches!(self.kind, Kind::Target(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conflict {
    Race,
    /// A race, unless this site turns out to poll: the unified model lets a load poll for a remote
    /// update, and a remote read for a store.
    RaceUnlessPolling(Site),
    /// Accumulates that are not atomic with respect to each other.
    Accumulates(Mismatch),
    /// One datatype has the bytes written twice.
    Overlap,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mismatch {
    Window,
    Type(Basic, Basic),
    Alignment,
    Operation(Builtin, Builtin),
}

impl Kind {
    pub fn writes(self) -> bool {
        match self {
            Self::LoadOrStore { writes, .. }
            | Self::Message { writes }
            | Self::Origin { writes } => writes,
            Self::Target(rma) => rma.action.writes(),
            Self::File(file) => file.writes,
        }
    }

    /// Where, modulo their size, the elements of an accumulate start, given the start of one of its
    /// runs. A run of pairs may start within an element, so pairs count as aligned.
    pub fn phase(self, start: u64) -> u8 {
        match self {
            Self::Target(rma) => element(rma.action)
                .filter(|basic| !matches!(basic.describe().number, Number::Pair(..)))
                .map_or(0, |basic| (start % basic.size().max(1) as u64) as u8),
            _ => 0,
        }
    }
}

fn element(action: Action) -> Option<Basic> {
    match action {
        Action::Update { basic, .. } | Action::CompareSwap { basic } => Some(basic),
        Action::Read | Action::Write => None,
    }
}

/// What is wrong if the two accesses overlap and are concurrent.
pub fn conflict(first: &Access, second: &Access, same_phase: bool) -> Option<Conflict> {
    if !first.kind.writes() && !second.kind.writes() {
        return None;
    }
    if first.operation.is_some()
        && (first.process, first.operation) == (second.process, second.operation)
    {
        return std::ptr::eq(first, second).then_some(Conflict::Overlap);
    }
    match (first.kind, second.kind) {
        (Kind::LoadOrStore { .. }, Kind::LoadOrStore { .. }) => None,
        (Kind::Target(_), Kind::LoadOrStore { .. }) => conflict(second, first, same_phase),
        (Kind::LoadOrStore { writes, volatile }, Kind::Target(rma))
            if writes != rma.action.writes() =>
        {
            let reader = if writes { second } else { first };
            (!volatile).then_some(Conflict::RaceUnlessPolling(reader.site))
        }
        (Kind::Target(one), Kind::Target(other)) => {
            let Some((left, right)) = element(one.action).zip(element(other.action)) else {
                return Some(Conflict::Race);
            };
            let mismatch = if one.window != other.window {
                Some(Mismatch::Window)
            } else if left != right {
                Some(Mismatch::Type(left, right))
            } else if !same_phase {
                Some(Mismatch::Alignment)
            } else if first.process != second.process {
                mixed_operations(one, other)
            } else {
                // One origin's accumulates are ordered, so their operations may differ.
                None
            };
            mismatch.map(Conflict::Accumulates)
        }
        _ => Some(Conflict::Race),
    }
}

/// The hint `accumulate_ops` (section 12.2.1). A compare-and-swap has no operation to differ in.
fn mixed_operations(one: RmaTarget, other: RmaTarget) -> Option<Mismatch> {
    let (Action::Update { op: left, .. }, Action::Update { op: right, .. }) =
        (one.action, other.action)
    else {
        return None;
    };
    let may_read = !one.same_op && [left, right].contains(&Builtin::NoOp);
    (left != right && !may_read).then_some(Mismatch::Operation(left, right))
}
