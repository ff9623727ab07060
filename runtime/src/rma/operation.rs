//! One-sided operations: their checks and their execution (MPI 3.1 section 11.3).

use super::window::{EpochState, Fence, Flavor, Member, Window, WindowHandle};
use crate::abi::{Aint, Int, PROC_NULL};
use crate::datatype::{Basic, Buffer, Number, Span, TypeHandle};
use crate::error::Result;
use crate::handle::Handle;
use crate::op::{Builtin, Op};
use crate::pointer::{Address, length};
use crate::remote::{Action, Transfer};
use crate::request::{Request, RequestHandle};
use crate::state::Runtime;
use crate::{check, fault};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

/// The arguments that name an operation's target.
#[derive(Clone, Copy)]
pub struct Target {
    pub window: WindowHandle,
    pub rank: Int,
    pub displacement: Aint,
    pub count: Int,
    pub datatype: TypeHandle,
}

/// The arguments that name a buffer at the origin.
pub type Local = (Address, Int, TypeHandle);

/// A checked operation. It owns what it needs, so it can be performed later.
pub struct Operation {
    pub window: Rc<Window>,
    pub target: usize,
    pub action: Action,
    /// The target's data. Less the member's `base`, its addresses are offsets into the window.
    pub memory: Span,
    pub source: Option<Buffer>,
    pub compare: Option<Buffer>,
    pub result: Option<Buffer>,
}

impl Operation {
    /// How much of the target's packed data is touched.
    pub fn bytes(&self) -> usize {
        match (&self.source, &self.result) {
            (Some(source), None) => source.bytes(),
            _ => self.memory.bytes(),
        }
    }

    pub fn perform(&self, runtime: &Runtime) {
        let operands = self
            .source
            .as_ref()
            .map_or(self.bytes(), |source| source.bytes());
        self.perform_part(runtime, self.action, self.source.as_ref(), 0..operands);
        // Elements of the target beyond the origin's are only fetched.
        if let Action::Update { basic, fetch, .. } = self.action {
            let fetch_only = Action::Update {
                op: Builtin::NoOp,
                basic,
                fetch,
            };
            self.perform_part(runtime, fetch_only, None, operands..self.bytes());
        }
    }

    fn perform_part(
        &self,
        runtime: &Runtime,
        action: Action,
        source: Option<&Buffer>,
        range: std::ops::Range<usize>,
    ) {
        if range.is_empty() {
            return;
        }
        let (compare, result) = (self.compare.as_ref(), self.result.as_ref());
        let transfer = Transfer {
            action,
            memory: &self.memory,
            source,
            compare,
            result,
            range,
            optional: false,
        };
        let member = &self.window.members[self.target];
        if !member.direct {
            let done = runtime.remote.execute(member.process, &transfer);
            invariant!(done);
            return;
        }
        let own_base = self.window.control().seats[self.target].base.load(Relaxed);
        let shift = own_base.wrapping_sub(member.base);
        if own_base != 0 && runtime.remote.copy_mapped(member.process, &transfer, shift) {
            return;
        }
        let _guard = action
            .is_atomic()
            .then(|| runtime.remote.lock(member.process));
        // SAFETY: the span is checked to lie in the window, which this process can address.
        transfer.run_on(&unsafe { Buffer::assume(self.memory.clone()) });
    }

    fn check_types(&self) -> Result<()> {
        if let Some(source) = &self.source {
            check_fit(source, "origin", &self.memory, "target")?;
        }
        if let Some(result) = &self.result {
            check_fit(&self.memory, "target", result, "result")?;
        }
        Ok(())
    }

    fn check_range(&self, displacement: Aint) -> Result<()> {
        let (member, rank) = (&self.window.members[self.target], self.target);
        let (start, reach) = (
            displacement as i128 * member.unit as i128,
            self.memory.reach(),
        );
        let (from, to) = (start + reach.start, start + reach.end);
        if self.window.facts.flavor != Flavor::Dynamic {
            let size = member.size;
            ensure!(
                from >= 0 && to <= size as i128,
                OUTSIDE_WINDOW,
                "bytes {from} to {} are outside the window of rank {rank}, which has {size}",
                to - 1
            );
            return Ok(());
        }
        let regions = &self.window.control().regions[rank];
        let mut attached = from >= 0 && to <= isize::MAX as i128;
        if attached && !regions.cover(from as usize..to as usize) {
            let mut visit =
                |address, length| attached = attached && regions.cover(address..address + length);
            self.memory.runs(0..self.bytes(), &mut visit);
        }
        // No process maps the first pages, so this is an offset taken for an address.
        let advice = match from {
            ..0x1_0000 => {
                "; on a dynamic window the displacement is the address that MPI_Get_address gives at the target"
            }
            _ => "",
        };
        ensure!(
            attached,
            OUTSIDE_ATTACHED,
            "rank {rank} has not attached the {} bytes at displacement {displacement:#x}{advice}",
            to - from
        );
        Ok(())
    }
}

/// Data goes from one span to the other as if sent and received.
fn check_fit(from: &Span, from_name: &str, to: &Span, to_name: &str) -> Result<()> {
    let (sent, room) = (from.bytes(), to.bytes());
    ensure!(
        sent <= room,
        RMA_TRUNCATED,
        "the {from_name} has {sent} bytes and the {to_name} only {room}"
    );
    ensure!(
        to.shape.signature.accepts(from.summary(), sent),
        RMA_TYPE_MISMATCH,
        "the {from_name} is {} and the {to_name} is {}",
        from.summary(),
        to.summary()
    );
    Ok(())
}

impl Window {
    /// Whether an access epoch is open on a member. Under a fence, notes that it is in use.
    #[inline(always)]
    pub(super) fn admits(&self, member: &Member) -> bool {
        member.epoch.get() != EpochState::Closed || {
            let fenced = self.fence.get() != Fence::Closed;
            if fenced {
                self.fence.set(Fence::Used);
            }
            fenced
        }
    }
}

impl Runtime {
    /// Begins a request-based operation.
    pub fn issue_with_request(&mut self, verb: Verb, target: Target) -> Result<RequestHandle> {
        let request = self.requests.insert(Request::new(None, None));
        self.issue(verb, target, Some(request))
            .inspect_err(|_| self.abandon(request))?;
        self.keep_moving();
        Ok(request)
    }

    /// Checks an operation in full, and carries it out.
    #[inline(never)]
    pub fn issue(
        &mut self,
        verb: Verb,
        target: Target,
        request: Option<RequestHandle>,
    ) -> Result<()> {
        let window = self.window(target.window)?;
        let count = length(target.count)?;
        let memory = Span {
            address: 0,
            count,
            shape: self.datatypes.shape_for(count, target.datatype)?,
        };
        let fits = count.checked_mul(memory.shape.size).is_some();
        ensure!(
            fits,
            INVALID_COUNT,
            "the size of {count} elements overflows MPI_Aint"
        );
        if target.rank == PROC_NULL {
            return Ok(());
        }
        let rank = window.group.check_rank(target.rank)?;
        let mut operation = Operation {
            window,
            target: rank,
            action: Action::Read,
            memory,
            source: None,
            compare: None,
            result: None,
        };
        self.bind(verb, target, &mut operation)?;
        operation.check_types()?;

        let (window, displacement) = (&operation.window, target.displacement);
        let member = &window.members[rank];
        let is_locked = matches!(member.epoch.get(), EpochState::Locked { .. });
        if request.is_some() && !is_locked {
            let error = broken!(
                REQUEST_OUTSIDE_PASSIVE,
                "a request-based operation needs a lock on rank {rank}"
            );
            check::go_on_despite(self, window, error)?;
        }
        let is_dynamic = window.facts.flavor == Flavor::Dynamic;
        ensure!(
            displacement >= 0 || is_dynamic,
            NEGATIVE_DISPLACEMENT,
            "the displacement {displacement} is negative"
        );
        operation.memory.address = member
            .base
            .wrapping_add((displacement as usize).wrapping_mul(member.unit));
        if operation.bytes() > 0 {
            operation.check_range(displacement)?;
        }
        ensure!(
            window.admits(member),
            OUTSIDE_EPOCH,
            "no fence, MPI_Win_start or lock gives access to rank {rank}"
        );

        if !self.intercepted {
            operation.perform(self);
        } else if self.checking {
            check::hold(self, operation, request)?;
        } else {
            fault::operation(self, operation, request);
        }
        Ok(())
    }

    /// Fills in an operation's action and origin buffers.
    fn bind(&self, verb: Verb, target: Target, operation: &mut Operation) -> Result<()> {
        let buffer =
            |(address, count, datatype): Local| self.datatypes.buffer(address, count, datatype);
        match verb {
            Verb::Put(origin) => {
                (operation.action, operation.source) = (Action::Write, Some(buffer(origin)?))
            }
            Verb::Get(origin) => operation.result = Some(buffer(origin)?),
            Verb::Accumulate { origin, result, op } => {
                let Op::Builtin(op) = *self.ops.get(op)? else {
                    return Err(broken!(
                        ACCUMULATE_OP,
                        "a user-defined operation is not allowed"
                    ));
                };
                let fetch = result.is_some();
                ensure!(
                    fetch || op != Builtin::NoOp,
                    ACCUMULATE_OP,
                    "MPI_NO_OP needs a call that fetches"
                );
                operation.source = (op != Builtin::NoOp).then(|| buffer(origin)).transpose()?;
                operation.result = result.map(buffer).transpose()?;
                operation.action = Action::Update {
                    op,
                    basic: accumulated_type(operation, op)?,
                    fetch,
                };
            }
            Verb::CompareSwap {
                origin,
                compare,
                result,
            } => {
                let Some(basic) = swappable(target.datatype) else {
                    return Err(broken!(
                        ACCUMULATE_TYPE,
                        "the datatype must be a predefined integer, logical or byte"
                    ));
                };
                let one = |address| buffer((address, 1, target.datatype)).map(Some);
                operation.action = Action::CompareSwap { basic };
                (operation.source, operation.compare, operation.result) =
                    (one(origin)?, one(compare)?, one(result)?);
            }
        }
        Ok(())
    }
}

/// An operation as the program gives it.
#[derive(Clone, Copy)]
pub enum Verb {
    Put(Local),
    Get(Local),
    Accumulate {
        origin: Local,
        result: Option<Local>,
        op: Handle<Op>,
    },
    CompareSwap {
        origin: Address,
        compare: Address,
        result: Address,
    },
}

#[inline]
pub(super) fn swappable(datatype: TypeHandle) -> Option<Basic> {
    Basic::from_handle(datatype.0 as u32).filter(|basic| {
        matches!(
            basic.describe().number,
            Number::Signed | Number::Unsigned | Number::Logical | Number::Byte
        )
    })
}

/// The one predefined type of which all of an accumulate's datatypes must be built.
fn accumulated_type(operation: &Operation, op: Builtin) -> Result<Basic> {
    if operation.memory.bytes() == 0 {
        return Ok(Basic::BYTE);
    }
    let Some(basic) = operation.memory.shape.element else {
        return Err(broken!(
            ACCUMULATE_TYPE,
            "the target datatype mixes predefined types"
        ));
    };
    for local in operation
        .source
        .iter()
        .chain(&operation.result)
        .filter(|local| local.bytes() > 0)
    {
        let name = local.shape.element.map_or("several types", Basic::name);
        let same = local.shape.element == Some(basic);
        ensure!(
            same,
            ACCUMULATE_TYPE,
            "the target is built of {} and a buffer at the origin of {name}",
            basic.name()
        );
    }
    op.kernel(basic).map(|_| basic)
}
