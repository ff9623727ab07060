//! The fast paths that most one-sided calls take: equal runs of one predefined type, which are
//! mapped here or fit in one RMA request. Each function returns `None`, having done nothing, for
//! anything unusual or wrong, which is left to the general path.

use super::operation::{Target, swappable};
use crate::abi::Int;
use crate::datatype::{Basic, Number};
use crate::group::Process;
use crate::handle::Handle;
use crate::mailbox::INLINE;
use crate::memory::{BufferArgs, BufferArgsMut, PeerView, Scalar, View, ViewMut};
use crate::op::{Action, Builtin, Kernel, Op};
use crate::progress;
use crate::state::{Runtime, State};
use crate::transport::SHARED_MAPPED_RUN;
use crate::window::TargetRun::{self, Mapped, Private};
use crate::window::WindowHandle;
use std::sync::atomic::{Ordering::SeqCst, fence};

/// The target's owner and memory, if they need no more checks. `origin` is one run of `length` bytes.
#[inline(always)]
fn locate(
    state: &State,
    origin: BufferArgs,
    length: usize,
    target: Target,
) -> Option<(Process, TargetRun<'_>)> {
    if origin.count_and_type() != (target.count, target.datatype) {
        return None;
    }
    let window = state.objects.windows.find(target.window)?;
    let member = window.members.get(target.rank as usize)?;
    let displacement = usize::try_from(target.displacement).ok()?;
    let run = member
        .memory
        .run(displacement.checked_mul(member.unit)?, length)?;
    let is_short = length <= INLINE / 2 || member.memory.is_mapped() && length < SHARED_MAPPED_RUN;
    (length > 0 && is_short && window.use_epoch(member)).then(|| (member.memory.owner(), run))
}

/// Acts on private memory with one RMA request.
#[inline(never)]
fn request(state: &State, action: Action, to: PeerView, from: &[View], result: Option<ViewMut>) {
    let mut operand = [0; INLINE];
    for (index, from) in from.iter().enumerate() {
        ViewMut::of(&mut operand[index * to.len()..][..to.len()]).copy_from(*from);
    }
    let peer_memory = &state.transport.peer_memory;
    let reply = peer_memory.execute_inline(action, to, operand);
    if let Some(result) = result {
        result.copy_from(View::of(&reply[..to.len()]));
    }
}

#[inline(always)]
pub fn put(state: &State, origin: BufferArgs, target: Target) -> Option<()> {
    let source = origin.as_run()?;
    match locate(state, origin, source.len(), target)?.1 {
        Mapped(to) => to.copy_from(source),
        Private(to) => request(state, Action::Write, to, &[source], None),
    }
    Some(())
}

#[inline(always)]
pub fn get(state: &State, origin: BufferArgsMut, target: Target) -> Option<()> {
    let result = origin.as_run_mut()?;
    match locate(state, *origin, result.len(), target)?.1 {
        Mapped(from) => result.copy_from(*from),
        Private(from) => request(state, Action::Read, from, &[], Some(result)),
    }
    Some(())
}

#[inline(always)]
pub fn accumulate(state: &State, origin: BufferArgs, op: Handle<Op>, target: Target) -> Option<()> {
    let op = Builtin::from_handle(op).filter(|&op| op != Builtin::NoOp)?;
    update(state, origin, None, op, target)
}

/// `origin` and `result` are one element of the target's type.
#[inline(always)]
pub fn fetch_and_op(
    state: &State,
    origin: BufferArgs,
    result: BufferArgsMut,
    op: Handle<Op>,
    target: Target,
) -> Option<()> {
    let (op, fetched) = (Builtin::from_handle(op)?, Some(result.as_run_mut()?));
    if op == Builtin::Sum {
        // Counters get a copy of `update` in which the operation is a constant.
        return update(state, origin, fetched, Builtin::Sum, target);
    }
    // MPI_NO_OP ignores the origin, which may be null.
    let origin = if op == Builtin::NoOp { *result } else { origin };
    update(state, origin, fetched, op, target)
}

#[inline(always)]
fn update(
    state: &State,
    origin: BufferArgs,
    result: Option<ViewMut>,
    op: Builtin,
    target: Target,
) -> Option<()> {
    let (basic, operand) = (
        Basic::from_handle(target.datatype.0 as u32)?,
        origin.as_run()?,
    );
    // Adding to one integer is what counters and locks do, and is worth doing without a kernel.
    let is_integer = matches!(basic.describe().number, Number::Signed | Number::Unsigned);
    let is_counter = op == Builtin::Sum && target.count == 1 && is_integer;
    if !is_counter {
        Kernel::find(op, basic)?;
    }
    let (owner, run) = locate(state, origin, operand.len(), target)?;
    let fetch = result.is_some();
    let action = Action::Update { op, basic, fetch };
    match run {
        Private(to) => request(state, action, to, &[operand], result),
        Mapped(to) => {
            let _guard = state.transport.peer_memory.lock(owner);
            match to.len() {
                8 if is_counter => add(operand, to, result, u64::wrapping_add),
                4 if is_counter => add(operand, to, result, u32::wrapping_add),
                _ => combine(action.kernel(), operand, to, result),
            }
        }
    }
    Some(())
}

#[inline(never)]
fn combine(kernel: Kernel, operand: View, target: ViewMut, result: Option<ViewMut>) {
    match result {
        Some(result) => kernel.fetch_and_apply(operand, target, result, &mut [0; Basic::WIDEST]),
        None => kernel.apply(operand, target),
    }
}

#[inline(always)]
fn add<T: Scalar>(operand: View, target: ViewMut, result: Option<ViewMut>, sum: fn(T, T) -> T) {
    let old = target.load();
    target.store(sum(old, operand.load()));
    if let Some(result) = result {
        result.store(old);
    }
}

/// The three buffers are one element of the target's type.
#[inline(always)]
pub fn compare_and_swap(
    state: &State,
    [origin, compare]: [BufferArgs; 2],
    result: BufferArgsMut,
    target: Target,
) -> Option<()> {
    let action = swappable(target.datatype).map(|basic| Action::CompareSwap { basic })?;
    let (new, expected, result) = (origin.as_run()?, compare.as_run()?, result.as_run_mut()?);
    match locate(state, origin, new.len(), target)? {
        (_, Private(to)) => request(state, action, to, &[new, expected], Some(result)),
        (owner, Mapped(to)) => {
            let _guard = state.transport.peer_memory.lock(owner);
            Action::compare_and_swap(to, new, expected, result);
        }
    }
    Some(())
}

/// `MPI_Win_flush` and `MPI_Win_flush_local`.
#[inline(always)]
pub fn flush(rt: &mut Runtime, window: WindowHandle, rank: Int) -> Option<()> {
    let window = rt.objects.windows.find(window)?;
    window.members.get(rank as usize)?.epoch.get().lock_mode()?;
    fence(SeqCst);
    progress::maybe_progress(rt);
    Some(())
}
