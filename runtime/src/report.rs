//! The lines that a rank prints on stderr, and how it ends the job.

use crate::abi::class;
use crate::error::Failure;
use crate::sys::{self, backtrace};
use crate::world::{Phase, Process, World};
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

/// The exit status of a job that the runtime ends for a reason other than an MPI error class.
pub const FAILED: i32 = 1;

struct Identity(World, Process);

// SAFETY: a `World` is only a view of memory that is made to be shared.
unsafe impl Send for Identity {}
// SAFETY: as above.
unsafe impl Sync for Identity {}

static IDENTITY: OnceLock<Identity> = OnceLock::new();

pub fn identify(world: World, me: Process) {
    IDENTITY.get_or_init(|| Identity(world, me));
}

/// Prints one line with one write, so that lines of different ranks do not mix.
pub fn line(text: &str) {
    // With stderr closed there is nobody to tell.
    let _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn rank_line(text: &str) {
    let rank = match IDENTITY.get() {
        Some(Identity(_, me)) => me.0.to_string(),
        None => std::env::var("PMI_RANK").unwrap_or_else(|_| "0".into()),
    };
    line(&format!("mpi[{rank}]: {text}"));
}

/// The text of the line for a failed call. Made on the calling thread, it names the source line.
pub fn describe(error: &Failure, function: &str) -> String {
    crate::check::await_analysis();
    let text = &error.text;
    match error.rule {
        Some(rule) => {
            let (name, section, at) = (rule.name, rule.section, backtrace::at_caller());
            format!("invalid program: {name} in {function} (MPI 3.1 section {section}){at}: {text}")
        }
        None => format!("error {} in {function}: {text}", class::name(error.class)),
    }
}

/// Ends the job. Of several ranks that fail at once only the first speaks; the others wait to be
/// killed, lest their exit cut its report short.
#[cold]
pub fn abort(status: i32, text: impl FnOnce() -> String) -> ! {
    sys::flush_stdout();
    let identity = IDENTITY.get();
    if identity.is_some_and(|Identity(world, _)| world.header.failing.swap(true, Relaxed)) {
        loop {
            std::thread::park();
        }
    }
    rank_line(&text());
    if let Some(Identity(world, me)) = identity {
        world.block(*me).set_phase(Phase::Aborted);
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

/// Lists ranks for a message, cutting a long list short.
pub fn list(processes: impl IntoIterator<Item = Process>) -> String {
    const MOST: usize = 8;
    let all: Vec<String> = processes
        .into_iter()
        .map(|process| process.0.to_string())
        .collect();
    match all.len() {
        0 => "the other ranks".into(),
        1 => format!("rank {}", all[0]),
        2..=MOST => format!("ranks {}", all.join(", ")),
        count => format!("ranks {} and {} more", all[..MOST].join(", "), count - MOST),
    }
}
