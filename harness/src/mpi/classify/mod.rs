//! From a finished job to its outcome.
//!
//! The exit status alone misleads: Hydra gives 11 both for SIGSEGV and for `exit(11)`, 0 when one
//! rank exits early and the others are killed, and Intel's gives 255 for nearly everything. So the
//! library's words come first, then what the call interposer saw, and the status last.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use libc::{SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM};

use super::build::is_standard;
use super::family::{Messages, Traits};
use crate::exec::watch::{RankExit, RankState};
use crate::exec::{Ending, JobReport};
use crate::model::{
    Failure, Family, Kind, Outcome, Result, Unavailable, find, find_all, pattern, signal_name,
};

/// Launchers send these to the ranks that remain once a job has failed.
pub const CLEAN_UP_SIGNALS: [i32; 5] = [SIGKILL, SIGTERM, SIGHUP, SIGINT, SIGPIPE];

/// Without the interposer, a status below this is likelier a program's own than an error class.
const FIRST_TELLING_CLASS: i32 = 45;

/// `sources` names the program's own files, whose assertions are not the library's.
///
/// An error means that the run says nothing about the program or the library.
pub fn classify(family: Family, report: &JobReport, sources: &[&str]) -> Result<Outcome> {
    let output = report.output.as_str();
    let ranks = report
        .activity
        .as_ref()
        .map_or(&[][..], |activity| &activity.ranks);
    let status = match report.ending {
        Ending::Exited(status) => status,
        _ => -1,
    };
    let mut messages = (Traits::of(family).read_output)(output, status);
    // srun words a crash as no family does, so the agent that starts remote ranks says it too.
    let seen_by_agent = find_all!(output, r"^mpirepro: a rank on \S+ died of signal (\d+)");
    messages
        .signals
        .extend(seen_by_agent.filter_map(|[number]| number.parse::<i32>().ok()));
    if let Some(finding) = messages.finding.take() {
        return Ok(finding);
    }
    let stopped = matches!(report.ending, Ending::Stalled | Ending::TimedOut);
    if status == 0 {
        return Ok(early_exit(ranks).unwrap_or_else(Outcome::pass));
    }
    check_started(family, report, &messages)?;
    if let Some(fatal) = messages
        .fatal
        .take()
        .or_else(|| library_assertion(output, sources, ranks))
    {
        return Ok(fatal);
    }
    let calls: BTreeSet<String> = ranks.iter().filter_map(|rank| rank.call.clone()).collect();
    // A launcher's status for a signal is also one that a program can exit with.
    let is_own_status = |signal: i32| {
        ranks
            .iter()
            .any(|rank| rank.exit == Some(RankExit::ByProgram(128 + signal)))
    };
    messages.signals.retain(|signal| !is_own_status(*signal));
    // A launcher can hang after a crash, and then the crash is still what happened.
    if let Some(crash) = messages
        .signals
        .iter()
        .find(|signal| !CLEAN_UP_SIGNALS.contains(signal))
    {
        return Ok(Outcome::signal(*crash, calls));
    }
    if stopped {
        return Ok(if report.ending == Ending::Stalled {
            Outcome::hang(calls)
        } else {
            Outcome::timeout(calls)
        });
    }
    if let Some(outcome) = by_rank_exit(family, &messages, ranks) {
        return Ok(outcome);
    }
    if let Ending::Killed(signal) = report.ending {
        return Err(Failure::LauncherKilled(signal_name(signal)).into());
    }
    if let Some(signal) = messages.signals.first() {
        return Ok(Outcome::signal(*signal, calls));
    }
    // The message was lost, but no rank left of its own accord, and the status is a class.
    let is_telling = if report.activity.is_some() {
        !calls.is_empty()
    } else {
        status >= FIRST_TELLING_CLASS
    };
    Ok(match messages.class_of_status.filter(|_| is_telling) {
        Some(class) => Outcome::mpi_error(
            Some(class),
            calls
                .first()
                .filter(|_| calls.len() == 1)
                .map(String::as_str),
        ),
        None => Outcome::nonzero_exit(status),
    })
}

/// Fails if the program never got to run.
fn check_started(family: Family, report: &JobReport, messages: &Messages) -> Result<()> {
    let output = report.output.as_str();
    let unresolved = find!(
        output,
        r"symbol lookup error: .*undefined symbol: P?(MPIX?_\w+)"
    )
    .map(|[name]| name);
    let lacking = unresolved.filter(|name| family == Family::Bundled && is_standard(name));
    if let Some(function) = messages.unsupported.as_deref().or(lacking) {
        return Err(Unavailable::Function(function.into()).into());
    }
    if report
        .activity
        .as_ref()
        .is_some_and(|activity| !activity.ranks.is_empty())
    {
        return Ok(());
    }
    let loader = find!(
        output,
        r"(error while loading shared libraries: .*|symbol lookup error: .*)"
    )
    .map(|[line]| line);
    match messages.launch_failure.as_deref().or(loader) {
        Some(cause) => Err(Failure::JobDidNotStart(cause.into()).into()),
        None => Ok(()),
    }
}

/// The first failed `assert` that is not the program's own.
fn library_assertion(output: &str, sources: &[&str], ranks: &[RankState]) -> Option<Outcome> {
    let file_name = |path: &str| path.rsplit('/').next().map(String::from);
    let all_inside = !ranks.is_empty() && ranks.iter().all(|rank| rank.call.is_some());
    let is_the_librarys = |file: &str| {
        let looks_like_one = pattern!(r"(^|/)((ompi|opal|orte|pmix|prte|mca|prov|uc[pst]|src/mpi\w*)/|(osc|btl|pml|coll|opal|ompi|pmix)_)").is_match(file);
        !sources
            .iter()
            .any(|source| file_name(source) == file_name(file))
            && (all_inside || looks_like_one)
    };
    let from_libc = find_all!(output, r"(\S+):\d+: [^\n]*?Assertion [`'](.*)' failed")
        .filter(|[file, _]| is_the_librarys(file));
    let from_ucx = find_all!(output, r"\] +(\S+\.\w+):\d+ +Assertion `(.*?)' failed");
    from_libc
        .chain(from_ucx)
        .next()
        .map(|[file, expression]| Outcome::assertion(file, expression))
}

/// The outcome that follows from the way a rank left.
fn by_rank_exit(family: Family, messages: &Messages, ranks: &[RankState]) -> Option<Outcome> {
    let own_code = ranks.iter().find_map(|rank| match rank.exit? {
        RankExit::Abort(code) => Some(code & 0xff),
        RankExit::ByProgram(code) if code != 0 => Some(code),
        _ => None,
    });
    if let Some(code) = own_code.or(messages.abort.map(|code| code & 0xff)) {
        return Some(Outcome::nonzero_exit(code));
    }
    early_exit(ranks).or_else(|| {
        ranks.iter().find_map(|rank| match rank.exit? {
            RankExit::ByLibrary(code) if code != 0 => Some(Outcome::mpi_error(
                (Traits::of(family).read_output)("", code).class_of_status,
                rank.call.as_deref(),
            )),
            _ => None,
        })
    })
}

/// A rank that exits without `MPI_Finalize` takes the others with it, so the job has not passed.
fn early_exit(ranks: &[RankState]) -> Option<Outcome> {
    ranks.iter().find_map(|rank| match rank.exit? {
        RankExit::ByProgram(0) if !rank.finalized => {
            Some(Outcome::new(Kind::NonzeroExit, "exit without MPI_Finalize"))
        }
        RankExit::ByProgram(code) if code != 0 => Some(Outcome::nonzero_exit(code)),
        _ => None,
    })
}
