//! Checks a one-sided operation in full, and issues it (MPI 4.1 section 12.3).

use crate::abi::{Aint, Count, Int, PROC_NULL};
use crate::datatype::{Basic, Number, Span, TypeHandle};
use crate::error::{Result, length};
use crate::handle::Handle;
use crate::memory::{Buffer, BufferArgs, BufferArgsMut, BufferMut};
use crate::objects::Objects;
use crate::op::{Action, Builtin, Op};
use crate::request::RequestHandle;
use crate::state::{Runtime, State};
use crate::window::{Flavor, Operation, TargetBuffer, WindowHandle};
use crate::{completion, progress};

/// The arguments that name an operation's target.
#[derive(Clone, Copy)]
pub struct Target {
    pub window: WindowHandle,
    pub rank: Int,
    pub displacement: Aint,
    pub count: Count,
    pub datatype: TypeHandle,
}

/// The other arguments of an operation, as the program gives them.
#[derive(Clone, Copy)]
pub enum RmaCall {
    Put(BufferArgs),
    Get(BufferArgsMut),
    /// The operand, and the result if the call fetches.
    Accumulate(BufferArgs, Option<BufferArgsMut>, Handle<Op>),
    /// The new value, the value to compare with, and the result.
    CompareSwap(BufferArgs, BufferArgs, BufferArgsMut),
}

/// The buffers at the origin.
#[derive(Default)]
struct Origin {
    source: Option<Buffer>,
    compare: Option<Buffer>,
    result: Option<BufferMut>,
}

/// Begins a request-based operation.
pub fn issue_with_request(rt: &mut Runtime, call: RmaCall, to: Target) -> Result<RequestHandle> {
    let request = rt.requests.add(None, None);
    issue(rt, call, to, Some(request)).inspect_err(|_| completion::release(rt, request))?;
    progress::maybe_progress(rt);
    Ok(request)
}

#[inline(never)]
pub fn issue(
    state: &mut State,
    call: RmaCall,
    target: Target,
    request: Option<RequestHandle>,
) -> Result<()> {
    let objects = &state.objects;
    let (window, count) = (objects.window(target.window)?, length(target.count)?);
    let shape = objects.datatypes.shape_for(count, target.datatype)?;
    let span = Span::new(0, count, shape);
    span.check_size(usize::MAX)?;
    if target.rank == PROC_NULL {
        return Ok(());
    }
    let rank = window.group.check_rank(target.rank)?;
    let mut origin = Origin::default();
    let action = origin.resolve(objects, call, &span)?;
    let mut bytes = span.bytes();
    if let Some(source) = &origin.source {
        check_fit(source, "origin", &span, "target")?;
    }
    match (&origin.source, &origin.result) {
        (_, Some(result)) => check_fit(&span, "target", result, "result")?,
        (source, None) => bytes = source.as_ref().map_or(bytes, |source| source.bytes()),
    }

    let (member, displacement) = (&window.members[rank], target.displacement);
    if request.is_some() && member.epoch.get().lock_mode().is_none() {
        let error = broken!(
            REQUEST_OUTSIDE_PASSIVE,
            "a request-based operation needs a lock on rank {rank}"
        );
        state.checker.tolerate(state.call, &window, error)?;
    }
    if displacement < 0 && window.attribute_values.flavor != Flavor::Dynamic {
        bail!(
            NEGATIVE_DISPLACEMENT,
            "the displacement {displacement} is negative"
        );
    }
    let offset = displacement as i128 * member.unit as i128;
    let operation = Operation {
        action,
        target: TargetBuffer::new(window, rank, offset, span, bytes)?,
        source: origin.source,
        compare: origin.compare,
        result: origin.result,
    };
    if !operation.target.window().use_epoch(operation.member()) {
        bail!(
            OUTSIDE_EPOCH,
            "no fence, MPI_Win_start or lock gives access to rank {rank}"
        );
    }
    state.checker.issue(state, operation, request)
}

impl Origin {
    /// Checks and takes in the call's buffers, and returns its action.
    fn resolve(&mut self, objects: &Objects, call: RmaCall, target: &Span) -> Result<Action> {
        let types = &objects.datatypes;
        Ok(match call {
            RmaCall::Put(source) => {
                self.source = Some(source.resolve(types)?);
                Action::Write
            }
            RmaCall::Get(result) => {
                self.result = Some(result.resolve(types)?);
                Action::Read
            }
            RmaCall::Accumulate(source, result, op) => {
                let Op::Builtin(op) = *objects.ops.get(op)? else {
                    bail!(ACCUMULATE_OP, "a user-defined operation is not allowed");
                };
                let fetch = result.is_some();
                if op != Builtin::NoOp {
                    self.source = Some(source.resolve(types)?);
                } else if !fetch {
                    bail!(ACCUMULATE_OP, "MPI_NO_OP needs a call that fetches");
                }
                self.result = result.map(|it| it.resolve(types)).transpose()?;
                let basic = self.accumulated_type(target, op)?;
                Action::Update { op, basic, fetch }
            }
            RmaCall::CompareSwap(source, compare, result) => {
                let Some(basic) = swappable(source.count_and_type().1) else {
                    bail!(
                        ACCUMULATE_TYPE,
                        "the datatype must be a predefined integer, logical or byte"
                    );
                };
                self.source = Some(source.resolve(types)?);
                self.compare = Some(compare.resolve(types)?);
                self.result = Some(result.resolve(types)?);
                Action::CompareSwap { basic }
            }
        })
    }

    /// The one predefined type of which all of an accumulate's datatypes must be built.
    fn accumulated_type(&self, target: &Span, op: Builtin) -> Result<Basic> {
        if target.bytes() == 0 {
            return Ok(Basic::BYTE);
        }
        let Some(basic) = target.shape.element else {
            bail!(
                ACCUMULATE_TYPE,
                "the target datatype mixes predefined types"
            );
        };
        let mut buffers = self.source.iter().chain(self.result.as_deref());
        if let Some(misfit) = buffers.find(|it| it.bytes() > 0 && it.shape.element != Some(basic)) {
            let other = misfit.shape.element.map_or("several types", Basic::name);
            bail!(
                ACCUMULATE_TYPE,
                "the target is built of {} and a buffer at the origin of {other}",
                basic.name()
            );
        }
        op.kernel(basic).map(|_| basic)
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

#[inline]
pub(super) fn swappable(datatype: TypeHandle) -> Option<Basic> {
    use Number::{Byte, Logical, Signed, Unsigned};
    let basic = Basic::from_handle(datatype.0 as u32)?;
    matches!(basic.describe().number, Signed | Unsigned | Logical | Byte).then_some(basic)
}
