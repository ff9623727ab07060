//! The lines that a rank prints on stderr, and how it ends the job.

use crate::abi::class;
use crate::error::Failure;
use crate::sys::{self, backtrace};

use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The exit status of a job that the runtime ends for a reason other than an MPI error class.
pub const FAILED: i32 = 1;

/// What a rank that has joined its job needs in order to end it.
pub struct Identity {
    pub rank: u32,
    /// Shared by all ranks, and set by the first that fails.
    pub failing: &'static AtomicBool,
    /// Tells the launcher that this rank has explained its exit.
    pub mark_aborted: Box<dyn Fn() + Send + Sync>,
}

static IDENTITY: OnceLock<Identity> = OnceLock::new();
/// Runs before a rank ends the job, on whichever thread does that.
pub static BEFORE_ABORT: OnceLock<fn()> = OnceLock::new();

pub fn identify(identity: Identity) {
    IDENTITY.get_or_init(|| identity);
}

/// Prints one line with one write, so that lines of different ranks do not mix.
pub fn line(text: &str) {
    // With stderr closed there is nobody to tell.
    let _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn rank_line(text: &str) {
    let rank = match IDENTITY.get() {
        Some(identity) => identity.rank.to_string(),
        None => std::env::var("PMI_RANK").unwrap_or_else(|_| "0".into()),
    };
    line(&format!("mpi[{rank}]: {text}"));
}

/// The text of the line for a failed call. Made on the calling thread, it names the source line.
pub fn describe(error: &Failure, function: &str) -> String {
    let text = &error.text;
    match error.rule {
        Some(rule) => {
            let (name, section, at) = (rule.name, rule.section, backtrace::at_caller());
            format!("invalid program: {name} in {function} (MPI 4.1 section {section}){at}: {text}")
        }
        None => format!("error {} in {function}: {text}", class::name(error.class)),
    }
}

/// Ends the job. Of several ranks that fail at once only the first reports; the others wait to be
/// killed, so that their exit does not cut its report short.
#[cold]
pub fn abort(status: i32, text: impl FnOnce() -> String) -> ! {
    sys::flush_stdout();
    BEFORE_ABORT.get().inspect(|hook| hook());
    let identity = IDENTITY.get();
    if identity.is_some_and(|identity| identity.failing.swap(true, Relaxed)) {
        sys::await_kill();
    }
    rank_line(&text());
    if let Some(identity) = identity {
        (identity.mark_aborted)();
    }
    sys::exit_now(status)
}

#[cold]
pub fn fatal(error: &Failure, function: &str) -> ! {
    let status = if (1..128).contains(&error.class) {
        error.class
    } else {
        FAILED
    };
    abort(status, || describe(error, function))
}

#[cold]
pub fn unsupported(function: &str) -> ! {
    abort(class::UNSUPPORTED_OPERATION, || {
        format!("unsupported function {function}")
    })
}

#[cold]
pub fn assertion_failed(file: &str, line: u32, expression: &str) -> ! {
    let file = &file[file.rfind("src/").unwrap_or(0)..];
    abort(FAILED, || {
        format!("assertion failed in {file}:{line}: {expression}")
    })
}

/// Ends the job unless the runtime's own state is as it must be.
macro_rules! invariant {
    ($condition:expr) => {
        if !$condition {
            $crate::report::assertion_failed(file!(), line!(), stringify!($condition));
        }
    };
}
