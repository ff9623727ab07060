//! Memory that MPI goes on using after a call has returned, and which must last until it is done.

use super::objects::{self, Found, Home, Object};
use crate::abi::CallName;
use crate::check::event::OperationId;
use crate::comm::ContextId;
use crate::sys::backtrace;
use crate::{report, sys};
use std::collections::{BTreeMap, HashMap};
use std::sync::{LazyLock, Mutex, MutexGuard};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Borrower {
    Operation(OperationId),
    Window(ContextId),
}

struct Loan {
    object: Object,
    /// The first call that was given the object, and whether that made a window.
    call: CallName,
    is_window: bool,
    /// Only this thread can tell whether a variable of its stack still exists.
    thread: libc::pthread_t,
    borrowers: usize,
    /// A block may end just before the call that completes a put or an accumulate from its variable.
    /// Many programs do that, and the variable's place is seldom reused so soon. True until that call.
    may_outlast_block: bool,
}

#[derive(Default)]
struct Loans {
    /// By the object's address.
    objects: BTreeMap<usize, Loan>,
    borrowers: HashMap<Borrower, Vec<usize>>,
}

fn loans() -> MutexGuard<'static, Loans> {
    static LOANS: LazyLock<Mutex<Loans>> = LazyLock::new(Mutex::default);
    LOANS.lock().expect("a panic aborts")
}

pub fn lend(call: CallName, borrower: Borrower, objects: Vec<Object>) {
    let (mut loans, is_window) = (loans(), matches!(borrower, Borrower::Window(_)));
    // Freeing an operation's buffer counts as a store, which the search for races finds.
    let may_end = |it: &Object| {
        matches!(it.home, Home::Stack(..)) || is_window && matches!(it.home, Home::Heap)
    };
    for object in objects.into_iter().filter(may_end) {
        let (start, thread) = (object.memory.start, sys::this_thread());
        loans.borrowers.entry(borrower).or_default().push(start);
        let loan = Loan {
            object,
            call,
            is_window,
            thread,
            borrowers: 0,
            may_outlast_block: ["MPI_Put", "MPI_Accumulate"].contains(&call.trim_end_matches("_c")),
        };
        loans.objects.entry(start).or_insert(loan).borrowers += 1;
    }
}

pub fn end_loan(borrower: Borrower) {
    let mut loans = loans();
    for start in loans.borrowers.remove(&borrower).into_iter().flatten() {
        let loan = loans
            .objects
            .get_mut(&start)
            .expect("an object stays while it has a borrower");
        loan.borrowers -= 1;
        if loan.borrowers == 0 {
            loans.objects.remove(&start);
        }
    }
}

impl Loan {
    /// What has become of the object, if it is known to be gone.
    fn fate(&mut self) -> Option<&'static str> {
        let Home::Stack(variable, frame_address) = self.object.home else {
            let is_live = matches!(
                objects::on_heap(self.object.memory.start),
                Some(Found::Live(_))
            );
            return (!is_live).then_some("has been freed");
        };
        let mut is_gone = false;
        if self.thread == sys::this_thread() && backtrace::own_stack().is_some() {
            backtrace::frames(|frame| {
                if frame.memory.end < frame_address {
                    return true;
                }
                let is_it = |it: &Object| {
                    it.memory.start == self.object.memory.start
                        && it.variable().is_some_and(|it| std::ptr::eq(it, variable))
                };
                let found = objects::in_frame(&frame).find(|(object, _)| is_it(object));
                is_gone = found.is_none_or(|(_, is_in_scope)| {
                    !is_in_scope && !std::mem::take(&mut self.may_outlast_block)
                });
                false
            });
        }
        is_gone.then_some("has gone out of scope")
    }
}

/// Ends the job if memory that MPI still uses is gone. `call` has just begun, and touched none of it.
pub fn verify_loans(call: CallName) {
    let error = loans().objects.values_mut().find_map(|loan| {
        let (fate, name, lender) = (loan.fate()?, loan.object.name(), loan.call);
        Some(match loan.is_window {
            true => broken!(
                DANGLING_WINDOW,
                "{name}, which was given to {lender}, {fate} before MPI_Win_free"
            ),
            false => broken!(
                DANGLING_BUFFER,
                "{name}, which was given to {lender}, {fate} before that operation was completed"
            ),
        })
    });
    error.inspect(|error| report::fatal(error, call));
}
