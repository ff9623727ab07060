//! `mpiexec`: starts the ranks, and ends the job when one fails or all are stuck.

use crate::check::Monitor;
use crate::group::Process;
use crate::report::{self, FAILED};
use crate::shm::doorbell::WaitToken;
use crate::sys::{
    self,
    process::{self, Signals},
};
use crate::world::{FILE_VARIABLE, MAX_RANKS, Phase, World};
use std::ffi::{CString, OsString};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

const USAGE: &str = "usage: mpiexec [-n RANKS] [-env NAME VALUE]... PROGRAM [ARGUMENT]...";
const BAD_USAGE: i32 = 2;
const NOT_FOUND: i32 = 127;
const DEADLOCK_POLL: Duration = Duration::from_millis(10);

/// The launcher's `main`.
pub fn mpiexec() -> ExitCode {
    let status = match parse(std::env::args_os().skip(1)) {
        Ok(None) => 0,
        Ok(Some(plan)) => launch(&plan).unwrap_or_else(|error| {
            report::line(&format!("mpiexec: cannot start the job: {error}"));
            FAILED
        }),
        Err(problem) => {
            report::line(&format!("mpiexec: {problem}\n{USAGE}"));
            BAD_USAGE
        }
    };
    ExitCode::from(status as u8)
}

struct Plan {
    size: usize,
    variables: Vec<(OsString, OsString)>,
    command: Vec<CString>,
}

/// `None` if the arguments only asked for information.
fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Option<Plan>, String> {
    let (mut size, mut variables) = (1, Vec::new());
    let program = loop {
        let argument = arguments.next().ok_or("no program to run")?;
        let option = argument.to_string_lossy();
        let mut value = || arguments.next().ok_or(format!("{option} needs a value"));
        match &*option {
            "-n" | "-np" | "--np" => {
                let text = value()?.to_string_lossy().into_owned();
                size = (text
                    .parse()
                    .ok()
                    .filter(|size| (1..=MAX_RANKS).contains(size)))
                .ok_or(format!(
                    "{option} takes a number from 1 to {MAX_RANKS}, not '{text}'"
                ))?;
            }
            "-env" | "-genv" => {
                let name = value()?;
                if name.is_empty() || name.as_encoded_bytes().contains(&b'=') {
                    return Err(format!(
                        "{option} takes a name and then a value, not {name:?}"
                    ));
                }
                variables.push((name, value()?));
            }
            "--version" | "-V" => {
                println!("{}", crate::abi::LIBRARY_VERSION);
                return Ok(None);
            }
            "--help" | "-h" => {
                println!("{USAGE}");
                return Ok(None);
            }
            "--" => break value()?,
            _ if option.starts_with('-') => return Err(format!("unknown option {option}")),
            _ => break argument,
        }
    };
    let command = std::iter::once(program).chain(arguments);
    let command = command.map(|word| CString::new(word.into_vec()).expect("arguments hold no NUL"));
    Ok(Some(Plan {
        size,
        variables,
        command: command.collect(),
    }))
}

fn launch(plan: &Plan) -> io::Result<i32> {
    let world = World::create(plan.size, std::process::id() as i32)?;
    let signals = Signals::block();
    process::adopt_orphans();
    let own = [
        (FILE_VARIABLE, world.file.0 as usize),
        ("PMI_SIZE", plan.size),
    ];
    let own = own.map(|(name, value)| (name.into(), value.to_string().into()));
    process::set_variables(plan.variables.iter().chain(&own));
    let check = Monitor::prepare(&world)?;
    let mut ranks = Ranks {
        world,
        live: Vec::new(),
        status: 0,
    };
    for process in world.processes() {
        let failed = |error| report_exec_failure(&world, process, &plan.command[0], error);
        let pid = process::spawn_rank(process.0, &plan.command, &signals, failed)?;
        ranks.live.push((process, pid));
    }
    let monitor = check.map(Monitor::start).transpose()?;
    let status = ranks.supervise(&signals);
    drop(ranks);
    let has_finding = monitor.is_some_and(Monitor::finish);
    Ok(if has_finding { FAILED } else { status })
}

/// Runs in a forked child. Only the first to fail reports, and its exit ends the job.
fn report_exec_failure(world: &World, process: Process, program: &CString, error: io::Error) {
    if !world.header.failing.swap(true, Relaxed) {
        let program = program.to_string_lossy();
        report::line(&format!("mpiexec: cannot run {program}: {error}"));
        world.block(process).set_phase(Phase::Aborted);
        sys::exit_now(NOT_FOUND);
    }
}

/// The ranks that still run, with their process ids. Dropping them kills them.
struct Ranks {
    world: World,
    live: Vec<(Process, i32)>,
    /// The first non-zero status of a rank that finalized.
    status: i32,
}

impl Ranks {
    fn supervise(&mut self, signals: &Signals) -> i32 {
        while !self.live.is_empty() {
            let verdict = match signals.wait(DEADLOCK_POLL) {
                Some(libc::SIGCHLD) => self.reap(),
                Some(signal) => Some(128 + signal),
                None => self.deadlocked().then(|| self.report_deadlock()),
            };
            if let Some(status) = verdict {
                return status;
            }
        }
        self.status
    }

    /// Collects the ranks that ended. Returns the job's status if one of them ends it.
    fn reap(&mut self) -> Option<i32> {
        while let Some((pid, status)) = process::reap_child() {
            if let Some(index) = self.live.iter().position(|&(_, live)| live == pid) {
                let (process, _) = self.live.remove(index);
                if let Some(status) = self.judge(process, status) {
                    return Some(status);
                }
            }
        }
        None
    }

    fn judge(&mut self, process: Process, status: i32) -> Option<i32> {
        if libc::WIFSIGNALED(status) {
            let signal = libc::WTERMSIG(status);
            report::line(&format!(
                "mpiexec: {process} died of signal {}",
                process::signal_name(signal)
            ));
            return Some(128 + signal);
        }
        let status = libc::WEXITSTATUS(status);
        match self.world.block(process).phase() {
            Phase::Aborted => Some(status),
            Phase::Finalized | Phase::Unstarted if status == 0 => None,
            // The others are past their last MPI call too, and may have output still to write.
            Phase::Finalized => {
                if self.status == 0 {
                    report::line(&format!("mpiexec: {process} exited with status {status}"));
                    self.status = status;
                }
                None
            }
            _ => Some(report_unfinalized(process, status)),
        }
    }

    /// Two equal passes show one moment at which every live rank was stuck, and a stuck rank is
    /// woken only by one that is not.
    fn deadlocked(&self) -> bool {
        let tokens = || -> Option<Vec<WaitToken>> {
            self.live
                .iter()
                .map(|&(process, _)| self.world.doorbell(process).stuck())
                .collect()
        };
        tokens().is_some_and(|first| tokens() == Some(first))
    }

    fn report_deadlock(&self) -> i32 {
        let world = &self.world;
        let is_live = |process| self.live.iter().any(|&(live, _)| live == process);
        let never_started = |&process: &Process| {
            !is_live(process) && world.block(process).phase() == Phase::Unstarted
        };
        if let Some(process) = world.processes().find(never_started) {
            return report_unfinalized(process, 0);
        }
        world.header.deadlocked.store(true, SeqCst);
        world.ring_all(world.processes());
        // A rank that is stopped, as by a debugger, never answers.
        let deadline = Instant::now() + Duration::from_secs(10);
        let mut lines = String::from("mpiexec: deadlock");
        for &(process, _) in &self.live {
            let block = world.block(process);
            while !block.described.load(SeqCst) && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(1));
            }
            lines += &format!("\nmpiexec: {process} {}", block.described_wait());
        }
        report::line(&lines);
        FAILED
    }
}

impl Drop for Ranks {
    fn drop(&mut self) {
        process::kill_descendants(self.live.iter().map(|&(_, pid)| pid).collect());
    }
}

fn report_unfinalized(process: Process, status: i32) -> i32 {
    report::line(&format!(
        "mpiexec: {process} exited with status {status} without MPI_Finalize"
    ));
    status.max(FAILED)
}
