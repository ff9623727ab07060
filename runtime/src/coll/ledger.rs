//! Catches collectives that do not match, at the cost of one shared cache line and no waiting.
//!
//! The first rank to begin a communicator's nth collective notes what it called, and each later
//! rank compares. A note may be overwritten by a rank that runs far ahead: that hides a mismatch,
//! and never invents one.

use crate::comm::ContextId;
use crate::error::Result;
use crate::shm::spin::SpinLock;
use crate::state::Runtime;
use crate::sys;
use crate::world::Process;
use std::cell::UnsafeCell;

const PAGES: usize = 256;
const TEXT: usize = 32;

#[repr(C)]
pub struct Ledger([Page; PAGES]);

#[repr(C, align(64))]
struct Page {
    lock: SpinLock,
    note: UnsafeCell<Note>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Note {
    context: u32,
    sequence: u32,
    author: u32,
    terms: Terms,
    /// All zero in a page never used.
    function: [u8; TEXT],
}

/// The arguments on which all ranks must agree. Zero where there is none.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Terms {
    /// The root, plus one.
    pub root: u32,
    /// A predefined operation's number.
    pub op: u32,
    /// A fence's assertions.
    pub assertions: u32,
}

impl Runtime {
    pub fn agree(&self, context: ContextId, sequence: u32, terms: Terms) -> Result<()> {
        let mut function = [0; TEXT];
        let name = &self.call.as_bytes()[..self.call.len().min(TEXT)];
        function[..name.len()].copy_from_slice(name);
        let own = Note {
            context: context.0,
            sequence,
            author: self.me.0,
            terms,
            function,
        };
        let index = (context.0 / 4).wrapping_mul(101).wrapping_add(sequence) as usize % PAGES;
        let page = &self.world.header.ledger.0[index];
        let guard = page.lock.lock(sys::back_off);
        // SAFETY: the lock is held.
        let note = unsafe { &mut *page.note.get() };
        if (note.context, note.sequence) != (own.context, own.sequence) || note.function[0] == 0 {
            *note = own;
        }
        let first = *note;
        drop(guard);

        let (other, theirs) = (Process(first.author), first.terms);
        let called = || sys::text_before_nul(&first.function);
        ensure!(
            first.function == function,
            COLLECTIVE_MISMATCH,
            "{other} calls {} at this point",
            called()
        );
        let roots = [theirs.root, terms.root].map(|root| root.wrapping_sub(1));
        ensure!(
            roots[0] == roots[1],
            COLLECTIVE_MISMATCH,
            "{other} gives root {}, not {}",
            roots[0],
            roots[1]
        );
        ensure!(
            theirs.op == terms.op,
            COLLECTIVE_MISMATCH,
            "{other} gives another operation"
        );
        ensure!(
            theirs.assertions == terms.assertions,
            FALSE_ASSERTION,
            "MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED must be given by all ranks or none, and {other} differs"
        );
        Ok(())
    }
}
