//! Catches collectives that do not match, at the cost of one shared cache line and no waiting.
//!
//! The first rank to begin a communicator's nth collective records what it called, and each later
//! rank compares. A record may be overwritten by a rank that runs far ahead: that hides a mismatch,
//! and never invents one.

use crate::comm::ContextId;
use crate::error::Result;
use crate::group::Process;
use crate::state::State;
use crate::sys;
use crate::world::{CollectiveArguments, CollectiveCall};

pub fn match_call(
    state: &State,
    context: ContextId,
    sequence: u32,
    arguments: CollectiveArguments,
) -> Result<()> {
    let own = CollectiveCall {
        context: context.0,
        sequence,
        caller: state.transport.me.0,
        arguments,
        function: sys::padded_text(state.call.as_bytes()),
    };
    let slots = &state.transport.world.header.collectives;
    let index = (context.0 / ContextId::KINDS)
        .wrapping_mul(101)
        .wrapping_add(sequence) as usize
        % slots.len();
    let first = slots[index].call.with(sys::back_off, |first| {
        if (first.context, first.sequence) != (own.context, sequence) || first.function[0] == 0 {
            *first = own;
        }
        *first
    });

    let (other, theirs) = (Process(first.caller), first.arguments);
    if first.function != own.function {
        let name = sys::text_before_nul(&first.function);
        bail!(COLLECTIVE_MISMATCH, "{other} calls {name} at this point");
    }
    if theirs.root != arguments.root {
        let [root, own] = [theirs.root, arguments.root].map(|root| root.wrapping_sub(1));
        bail!(COLLECTIVE_MISMATCH, "{other} gives root {root}, not {own}");
    }
    if theirs.op != arguments.op {
        bail!(COLLECTIVE_MISMATCH, "{other} gives another operation");
    }
    ensure!(
        theirs.assertions == arguments.assertions,
        FALSE_ASSERTION,
        "MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED must be given by all ranks or none, and {other} differs"
    );
    Ok(())
}
