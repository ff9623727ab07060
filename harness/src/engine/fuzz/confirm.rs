//! A shrunk scenario becomes a finding only if its own C file fails, and the file is not at fault.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::driver::Fault;
use super::investigate::Suspect;
use super::knowledge::Knowledge;
use super::triggers::Sketch;
use crate::engine::check::Check;
use crate::engine::record::{Observed, observe_on};
use crate::engine::trial::StoppingRule;
use crate::engine::{Engine, targets};
use crate::model::{
    Cell, Changes, Error, FailedRun, Failure, Kind, Observation, Outcome, Ranks, Result, Spec,
    Time, Trigger, pattern,
};
use crate::mpi;
use mpirepro_scenario::{Area, source};

const STALL: Duration = Duration::from_secs(2);
const TIMEOUT: Duration = Duration::from_secs(10);
/// In microseconds. A file with more to do may reach its time limit just by being slow.
const MOST_WORK_FOR_TIMEOUT: usize = 10_000;
/// A longer file is seldom read, and a later failure may shrink further.
const MOST_LINES: usize = 60;
const RUNS: u64 = 3;
/// For a file that fails in only some runs.
const MORE_RUNS: u64 = 10;
const TIME_FOR_RUNS: Duration = Duration::from_secs(5);

/// A confirmed bug, ready to be written as a case.
pub struct Finding {
    pub name: String,
    pub title: String,
    pub source: String,
    /// Its ranks, variables, compiler flags and time limits.
    pub changes: Changes,
    pub triggers: Vec<Trigger>,
    /// The runs on the MPI itself, and then on controls.
    pub observed: Observed,
    /// `check` found nothing in it. Otherwise the bundled runtime could not judge it.
    pub is_checked: bool,
    /// The catalogue's case for the same bug.
    pub known: Option<String>,
}

/// Why a suspect is no finding.
#[derive(Debug, thiserror::Error)]
pub enum Doubt {
    #[error("its file passes")]
    Passes,
    #[error("it reaches its time limit, but may only be slow")]
    Slow,
    #[error("its file does not shrink to {MOST_LINES} lines")]
    Long,
    #[error("its file could not be judged: {0}")]
    Unjudged(Failure),
    #[error("it is like an earlier finding")]
    Duplicate,
    #[error("the MPI says that it does not support this: {0}")]
    Unsupported(Outcome),
    #[error("its file fails `check`: {0}")]
    FailsCheck(Outcome),
    #[error("it passes on no other real MPI, so the model may be wrong")]
    NoControl,
}

pub struct Confirmer<'a> {
    pub engine: &'a Engine,
    pub spec: &'a Spec,
    /// The command line's variables.
    pub changes: &'a Changes,
    pub controls: Vec<Spec>,
    pub knowledge: &'a Mutex<Knowledge>,
}

/// A finding, or else why there is none, with the path of the file.
pub type Verdict = Result<Finding, (Doubt, PathBuf)>;

impl Confirmer<'_> {
    pub fn confirm(
        &self,
        suspect: &Suspect,
        triggers: &[Trigger],
        known: Option<String>,
        deadline: Instant,
    ) -> Result<Verdict> {
        let program = &suspect.scenario.program;
        // The call says which area it is.
        let features = triggers[0].iter().map(String::as_str);
        let features = Vec::from_iter(features.filter(|it| it.parse::<Area>().is_err()));
        let about = match features.is_empty() {
            true => String::new(),
            false => format!(": {}", features.join(", ")),
        };
        let (source, mut changes) = self.file_of(suspect, &about);
        let yaml = "format: 1\ntitle: A finding\nsource: finding.c\n";
        let files = [("finding.c", source.as_str()), (targets::CASE_FILE, yaml)];
        let case = Arc::new(targets::store(&self.engine.cache, "fuzz", &files)?);
        let cell = |spec: &Spec| Cell::new(&case, case.base(), spec, &changes);
        let doubt = |doubt| Ok(Err((doubt, case.base().program.sources().remove(0).1)));

        let own = match self.observe_failures(&cell(self.spec), suspect.fault, deadline) {
            Err(Error::Failure(cause)) => return doubt(Doubt::Unjudged(cause)),
            own => own?,
        };
        let Some(outcome) = own.failures.first().map(|run| run.outcome.clone()) else {
            return doubt(Doubt::Passes);
        };
        let is_brief = !suspect.scenario.is_repeated() && program.work() < MOST_WORK_FOR_TIMEOUT;
        if outcome.kind == Kind::Timeout && !is_brief {
            return doubt(Doubt::Slow);
        }
        let sketch = Sketch {
            subject: program.subject.clone(),
            trigger: triggers[0].clone(),
            outcome: outcome.clone(),
            case: known.clone(),
        };
        let knowledge = || self.knowledge.lock().expect("no holder panics");
        let is_duplicate = |known: &Knowledge| known.confirmed.iter().any(|it| it.is_like(&sketch));
        if is_duplicate(&knowledge()) {
            return doubt(Doubt::Duplicate);
        }
        if source.lines().count() > MOST_LINES {
            return doubt(Doubt::Long);
        }
        if is_refusal(&outcome, !changes.env.is_empty()) {
            return doubt(Doubt::Unsupported(outcome));
        }
        let checked = self.check(cell(&Spec::bundled(None)))?;
        if let Some(outcome) = checked.clone().filter(|it| it.kind != Kind::Pass) {
            return doubt(Doubt::FailsCheck(outcome));
        }
        let (control, dissenters) = self.find_control(&cell, checked.is_some(), deadline)?;
        // With `check` on the model's side, it takes two more real MPIs to outvote it.
        if control.is_none() && (checked.is_none() || dissenters >= 2) {
            return doubt(Doubt::NoControl);
        }
        // Another worker may have confirmed its like meanwhile.
        let mut learnt = knowledge();
        if is_duplicate(&learnt) {
            return doubt(Doubt::Duplicate);
        }
        learnt.confirmed.push(sketch);

        let verb = match (outcome.kind, suspect.fault) {
            (Kind::NonzeroExit, Fault::Wrong(_)) => "gives a wrong result",
            (Kind::Hang | Kind::Timeout, _) => "hangs",
            (Kind::Signal, _) => "crashes",
            _ => "fails",
        };
        changes.stall.take_if(|_| outcome.kind != Kind::Hang);
        changes.timeout.take_if(|_| outcome.kind != Kind::Timeout);
        let call = call_to_blame(&outcome, &program.subject, &source);
        Ok(Ok(Finding {
            name: name_of(call, &features),
            title: format!("{call} {verb}{about}"),
            source,
            changes,
            triggers: triggers.into(),
            observed: Observed {
                seen: [own].into_iter().chain(control).collect(),
                skipped: Vec::new(),
            },
            is_checked: checked.is_some(),
            known,
        }))
    }

    /// Its C source, and how that is to be built and run.
    fn file_of(&self, suspect: &Suspect, about: &str) -> (String, Changes) {
        let (scenario, program) = (&suspect.scenario, &suspect.scenario.program);
        let ranks = if scenario.is_local() {
            1
        } else {
            program.ranks
        };
        let env = [suspect.setting.variables(), self.changes.env.clone()].concat();
        let variables = env.iter().map(|(name, value)| format!("{name}={value} "));
        let comment = format!(
            "{}{about}. It should print nothing, and exit with 0. Run it with `{}mpiexec -n {ranks}`.",
            program.subject,
            variables.format("").to_string().replace("*/", "* /")
        );
        let mismatch = match suspect.fault {
            Fault::Wrong(mismatch) => Some(mismatch),
            _ => None,
        };
        let text = source::render(program, mismatch, &comment);
        // The turns of a loop each return from a call, so only one turn's work can look like a stall.
        let once = scenario
            .repeated(1)
            .map_or(program.clone(), |it| it.program);
        let more = Duration::from_secs(once.longest_time().as_secs());
        let changes = Changes {
            ranks: Ranks::new(ranks as u32),
            env,
            cflags: Vec::from_iter(text.contains("#pragma omp").then(|| "-fopenmp".into())),
            stall: Some(Time(STALL + more)),
            timeout: Some(Time(TIMEOUT + more)),
            ..Changes::default()
        };
        (text, changes)
    }

    fn observe_failures(
        &self,
        cell: &Cell,
        fault: Fault,
        deadline: Instant,
    ) -> Result<Observation> {
        // A launcher mostly sleeps while it ends a failed job, whereas ranks that hang spin.
        let jobs = if fault == Fault::Hung { 1 } else { RUNS };
        let mut seen = self.observe(cell, RUNS, jobs, deadline)?;
        if seen.good_output.is_some() {
            let more = self.observe(cell, MORE_RUNS, 1, deadline)?;
            seen.runs += more.runs;
            seen.failures.extend(more.failures);
        }
        // Neither a job that did not start nor one failure among passes says much of the scenario.
        let has_started = |run: &FailedRun| {
            !run.outcome
                .calls
                .iter()
                .any(|it| it.starts_with("MPI_Init"))
        };
        seen.failures.retain(has_started);
        if seen.failures.len() == 1 && seen.runs > 1 {
            seen.failures.clear();
        }
        Ok(seen)
    }

    /// The first real MPI on which the file passes, and how many failed before it. Those may have bugs
    /// of their own. None is installed for a file that `is_checked`.
    fn find_control(
        &self,
        cell: &dyn Fn(&Spec) -> Cell,
        is_checked: bool,
        deadline: Instant,
    ) -> Result<(Option<Observation>, usize)> {
        let is_due = |it: &&Spec| !is_checked || mpi::is_present(it, &self.engine.cache);
        let (controls, mut dissenters) = (self.controls.iter().filter(is_due), 0);
        for control in controls.filter(|_| !self.spec.is_modelled()) {
            match self.observe(&cell(control), 1, 1, deadline) {
                Ok(seen) if seen.failures.is_empty() => return Ok((Some(seen), dissenters)),
                Ok(_) => dissenters += 1,
                Err(Error::Unavailable(_) | Error::Failure(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok((None, dissenters))
    }

    fn observe(&self, cell: &Cell, runs: u64, jobs: u64, deadline: Instant) -> Result<Observation> {
        let candidate = self.engine.prepare(cell)?;
        let rule = StoppingRule {
            time: Some(TIME_FOR_RUNS),
            cut_after: Some(deadline.saturating_duration_since(Instant::now())),
            ..StoppingRule::after_runs(runs)
        };
        let observation = observe_on(&candidate, rule, NonZeroUsize::new(jobs as usize), None)?;
        if Instant::now() > deadline {
            Err(Error::Interrupted)
        } else {
            Ok(observation)
        }
    }

    /// None if the bundled runtime cannot judge it, or is itself the MPI at fault.
    fn check(&self, mut cell: Cell) -> Result<Option<Outcome>> {
        if self.spec.source == cell.spec.source {
            return Ok(None);
        }
        // The analysis is slow, and has limits of its own.
        (cell.changes.timeout, cell.changes.stall) = (None, None);
        let check = Check {
            seed: None,
            schedules: None,
            jobs: None,
        };
        match check.check(self.engine, &cell) {
            Err(Error::Unavailable(_)) => Ok(None),
            checked => Ok(checked?
                .result
                .outcomes
                .into_iter()
                .next()
                .map(|group| group.outcome)),
        }
    }
}

/// The call that failed or hung, unless it only waits for another, or is one that the library made.
fn call_to_blame<'a>(outcome: &'a Outcome, subject: &'a str, source: &str) -> &'a str {
    let only_waits = pattern!("^MPI_(Wait|Test|Barrier|Finalize|Win_(free|wait|test))");
    let hung = outcome.calls.iter().filter(|it| !only_waits.is_match(it));
    let mut calls = outcome.function.iter().chain(hung);
    let own = calls.find(|it| source.contains(&format!("{it}(")));
    own.map_or(subject, String::as_str)
}

/// An MPI may refuse what it does not support, and a chosen component may not be there.
fn is_refusal(outcome: &Outcome, has_variables: bool) -> bool {
    let selects_component =
        |call: &String| pattern!("^MPI_(Win_(create|allocate)|File_open)").is_match(call);
    outcome
        .class
        .as_ref()
        .is_some_and(|class| class.contains("UNSUPPORTED"))
        || has_variables
            && outcome.kind == Kind::MpiError
            && outcome.function.as_ref().is_some_and(selects_component)
}

/// The call, and then as many of the features as keep the name short.
fn name_of(subject: &str, features: &[&str]) -> String {
    const MOST_LETTERS: usize = 48;
    const FILLERS: [&str; 9] = ["", "mpi", "type", "create", "the", "of", "or", "is", "are"];
    let mut words: Vec<String> = Vec::new();
    for feature in [subject]
        .iter()
        .chain(features)
        .filter(|it| !it.contains('='))
    {
        let own = feature
            .split(|it: char| !it.is_alphanumeric())
            .map(str::to_lowercase);
        let own = own.filter(|it| {
            !FILLERS.contains(&it.as_str()) && !words.iter().any(|known| known.contains(it))
        });
        let longer = [words.clone(), own.collect()].concat();
        if words.is_empty() || longer.join("-").len() <= MOST_LETTERS {
            words = longer;
        }
    }
    words.join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_names_a_call_that_the_file_makes() {
        let source = "MPI_Win_start(); MPI_Put(); MPI_Win_wait(); MPI_Barrier();";
        let hang = |calls: &[&str]| Outcome::hang(calls.iter().map(|it| it.to_string()).collect());
        let crash = |call: &str| Outcome::signal(11, Some(call.into()));
        for (outcome, call) in [
            (hang(&["MPI_Barrier", "MPI_Win_start"]), "MPI_Win_start"),
            (hang(&["MPI_Win_wait"]), "MPI_Put"),
            (crash("MPI_Barrier"), "MPI_Barrier"),
            (crash("MPI_Testall"), "MPI_Put"),
        ] {
            assert_eq!(call_to_blame(&outcome, "MPI_Put", source), call);
        }
    }
}
