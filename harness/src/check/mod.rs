//! Runs a cell under the bundled runtime's costly analysis, in one or more orders of its ranks.

mod instrument;
mod text;

pub use text::describe;

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::case::{Criterion, Expected};
use crate::error::Result;
use crate::interrupt::Cancel;
use crate::outcome::{Kind, Outcome, find, find_all};
use crate::pipeline::{Pipeline, Ready, Run};
use crate::plan::Cell;
use crate::result::{CellResult, OutcomeGroup, seconds_since};
use crate::tally::{Purpose, Tally};
use crate::verdict::Verdict;

const FIRST_SEED: u64 = 1;
const DEFAULT_SCHEDULES: u32 = 4;
/// A fault model may need a rare order.
const MODEL_SCHEDULES: u32 = 32;
/// Unless told otherwise, a program that runs for longer than this is run once. A fault model is
/// not, since one order that passes says little about it.
const LONG_RUN_SECONDS: f64 = 2.0;
/// The analysis makes a run, and a single call with a scattered datatype, many times slower. The
/// runtime reports a deadlock at once, so only ranks that poll wait for the stall time.
const LEAST_TIMEOUT: Duration = Duration::from_secs(120);
const LEAST_STALL: Duration = Duration::from_secs(20);

/// Which orders of ranks and deferred operations are tried.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Schedules {
    /// Fixes the order in which ranks and deferred operations proceed, and tries that order alone
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// How many seeds to try, counting up [default: 4, or 1 if a run takes over 2 s; 32 with a fault model]
    #[arg(long, value_name = "N")]
    schedules: Option<NonZeroU32>,
}

/// A cell's result, with what `check` adds to it.
#[derive(Debug, Serialize)]
pub struct Checked {
    #[serde(flatten)]
    pub result: CellResult,
    /// The case says that this variant is wrong on purpose.
    pub erroneous: bool,
    /// The seed of the last run, which is the one with the finding if there is any.
    pub seed: Option<u64>,
    /// Whether that seed fixed the order of the ranks to the end.
    pub replayable: bool,
    /// What the runtime said was wrong, a line each.
    pub findings: Vec<String>,
    pub not_examined: Vec<String>,
}

impl Checked {
    fn unrun(cell: &Cell, result: CellResult) -> Self {
        Self {
            result,
            erroneous: cell.variant.erroneous,
            seed: None,
            replayable: false,
            findings: Vec::new(),
            not_examined: Vec::new(),
        }
    }
}

/// Stops at the first run that does not pass. Fails only if interrupted.
pub fn check(pipeline: &Pipeline, cell: &Cell, schedules: Schedules) -> Result<Checked> {
    let command = |seed: Option<u64>| {
        let seed = seed.map(|seed| vec!["--seed".into(), seed.to_string()]);
        cell.command(
            "check",
            &[seed.unwrap_or_default(), pipeline.options.flags()].concat(),
        )
    };
    let unrun = |error| {
        let result = pipeline.unprepared(cell, error)?;
        Ok(Checked::unrun(
            cell,
            CellResult {
                command: command(schedules.seed),
                ..result
            },
        ))
    };
    let mut built = cell.clone();
    let (variant, given) = (&mut built.variant, &cell.changes);
    variant.timeout = given
        .timeout
        .map_or(variant.timeout.max(LEAST_TIMEOUT), |time| time.0);
    variant.stall = Some(
        given
            .stall
            .map_or(variant.stall.unwrap_or_default().max(LEAST_STALL), |time| {
                time.0
            }),
    );
    let blindness = match pipeline
        .admit(cell)
        .and_then(|_| instrument::instrument(&mut built, &pipeline.cache))
    {
        Ok(blindness) => blindness,
        Err(error) => return unrun(error),
    };
    let prepare = |seed: u64| -> Result<Ready> {
        let mut cell = built.clone();
        for (name, value) in [("MPIREPRO_RT_CHECK", 1), ("MPIREPRO_RT_SEED", seed)] {
            let name = name.parse().expect("the name is a valid one");
            let value = value.to_string().parse().expect("a number is a word");
            cell.variant.set_variable(name, value);
        }
        let mut ready = pipeline.prepare(&cell)?;
        ready.command = command(Some(seed));
        // The question is whether the program is legal, whatever the case expects of an MPI.
        ready.expectation.expected = Expected::Unknown;
        ready.expectation.rate = None;
        if !cell.spec.is_modelled() {
            ready.expectation.criterion = Criterion::Symptoms(Vec::new());
        }
        Ok(ready)
    };

    let first = schedules.seed.unwrap_or(FIRST_SEED);
    let most = match (schedules.schedules, schedules.seed) {
        (Some(given), _) => given.get(),
        (None, Some(_)) => 1,
        (None, None) if cell.spec.is_modelled() => MODEL_SCHEDULES,
        (None, None) => DEFAULT_SCHEDULES,
    };
    let (started, mut passes) = (Instant::now(), 0);
    let (seed, ready, last) = loop {
        let seed = first.wrapping_add(passes);
        let attempt =
            prepare(seed).and_then(|ready| Ok((ready.run(seed, &Cancel::default())?, ready)));
        let (run, ready) = match attempt {
            Ok(done) => done,
            Err(error) => return unrun(error),
        };
        let may_end_early = schedules.schedules.is_none() && !cell.spec.is_modelled();
        let is_long = may_end_early && run.report.seconds > LONG_RUN_SECONDS;
        if run.outcome.kind != Kind::Pass || is_long || passes + 1 == u64::from(most) {
            break (seed, ready, run);
        }
        passes += 1;
    };

    let mut tally = Tally::new(&ready, Purpose::Verdict);
    let is_symptom = tally.add(&last);
    let mut result = tally.into_result(None);
    add_passes(&mut result, passes);
    result.seconds = seconds_since(started);
    result.verdict = match last.outcome.kind {
        Kind::Pass => Verdict::Passed,
        Kind::Timeout => Verdict::Inconclusive,
        _ if is_symptom => Verdict::Reproduced,
        _ => Verdict::Failed,
    };

    let disorder = find!(
        &last.report.output,
        r"mpi\[\d+\]: the seed no longer fixes the order of ranks: (.*)"
    );
    let disorder = disorder.map(|[reason]| reason);
    Ok(Checked {
        erroneous: cell.variant.erroneous,
        seed: Some(seed),
        replayable: disorder.is_none(),
        findings: findings(&last),
        not_examined: text::not_examined(&built, (first, seed), blindness, disorder),
        result,
    })
}

/// Counts the runs before the last, which passed and whose logs are not kept.
fn add_passes(result: &mut CellResult, count: u64) {
    result.runs += count;
    match result
        .outcomes
        .iter_mut()
        .find(|group| group.kind == Kind::Pass)
    {
        Some(group) => group.count += count,
        None if count > 0 => result.outcomes.push(OutcomeGroup {
            signature: Outcome::pass().signature,
            count,
            ..OutcomeGroup::default()
        }),
        None => {}
    }
}

fn findings(run: &Run) -> Vec<String> {
    const MOST: usize = 20;
    let lines = find_all!(
        &run.report.output,
        r"((?:mpi\[\d+\]: (?:invalid program:|assertion failed|error MPI_)|mpiexec: (?:deadlock|rank \d+ waits in)).*)"
    );
    let mut seen = std::collections::HashSet::new();
    lines
        .map(|[line]| line)
        .filter(|line| seen.insert(*line))
        .take(MOST)
        .map(String::from)
        .collect()
}
