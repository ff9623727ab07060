//! `hunt`: searches for the settings under which a bug fails soonest.
//!
//! [`search`] is pure: it chooses points of a [`space`] with the help of a [`model`], and hands
//! them to a [`search::Runner`]. [`runner`] has the one that makes real runs.

mod model;
mod runner;
mod search;
#[cfg(test)]
mod simulation;
mod space;
mod variant;

use std::time::Duration;

use runner::HuntRunner;
use search::Search;
pub use space::Vary;

use super::candidate::Candidate;
use super::{Engine, logs};
use crate::model::{
    Cell, Changes, Expected, FORMAT, Failure, HuntResult, Measured, Result, RunSettings, Score,
    last_lines, shell_line,
};
use crate::mpi::Mpi;

pub struct Hunt {
    /// For each cell.
    pub time: Duration,
    /// Ranges beside the case's.
    pub vary: Vec<Vary>,
    /// Fixes the search's own choices.
    pub seed: Option<u64>,
}

impl Hunt {
    /// Gives the result to `deliver`, also if an error or Ctrl-C then ends the hunt.
    pub fn run(
        &self,
        engine: &Engine,
        mut cell: Cell,
        deliver: impl FnOnce(HuntResult) -> Result<()>,
    ) -> Result<()> {
        for vary in &self.vary {
            vary.add_to(&mut cell.variant.hunt);
        }
        let start = engine.prepare(&cell)?;
        if let Some(output) = start.refusal() {
            let what = format!("the program does not build on {}", cell.spec);
            return Err(Failure::Tool(what, last_lines(output, 12)).into());
        }
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
        let dimensions =
            space::dimensions(&cell, start.mpi.family(), cores, !engine.options.no_watch)?;
        let mut random = self
            .seed
            .map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
        let runner = HuntRunner::new(engine, &start, &dimensions, random.fork());
        let mut search = Search::new(runner, &dimensions, self.time.as_secs_f64(), random);
        let ending = search.run();
        if search.total.runs > 0 || ending.is_ok() {
            deliver(result(engine, &start, search))?;
        }
        ending
    }
}

/// Of each variant's cells, the one that is likeliest to show the bug, and a real one before a model.
pub fn likeliest(engine: &Engine, cells: &[Cell]) -> Vec<Cell> {
    let order = |cell: &&Cell| {
        let expected = engine.admit(cell).map(|mpi| {
            let variant = cell.unchanged_variant();
            variant
                .expectation(&mpi.fingerprint, cell.case.is_bare())
                .expected
        });
        let place = match expected {
            Ok(Expected::Affected) => 0,
            Ok(Expected::Unknown) => 1,
            Ok(Expected::Unaffected) => 2,
            Err(_) => 3,
        };
        (place, !cell.spec.is_real())
    };
    let variants = cells.chunk_by(|a, b| a.variant.name == b.variant.name);
    variants
        .filter_map(|cells| cells.iter().min_by_key(order))
        .cloned()
        .collect()
}

fn result(engine: &Engine, start: &Candidate, search: Search<HuntRunner>) -> HuntResult {
    let (cell, runner) = (&start.cell, search.runner);
    let best = search.best.as_ref().map(|point| runner.cell_at(point));
    let command = |mut best: Cell| {
        if let Some(signature) = runner.oracle.adopted() {
            best.changes.symptom = format!("^{}$", regex::escape(signature)).parse().ok();
        }
        engine.command(&best, "loop", &["--until-fail".into()])
    };
    let found = search.fresh_best.matched > 0;
    let cut = "Some runs were cut as too slow. If the bug is a hang, give --stall.";
    let doubted = "Failures at rank counts where the program never passed were not counted. If it supports them, give --vary ranks=2..8.";
    let notes = [
        (!found && search.total.cut > 1).then_some(cut),
        runner.doubted_ranks.then_some(doubted),
    ];
    let last_match = runner.last_match.as_ref();
    HuntResult {
        format: FORMAT,
        kind: "hunt",
        case: cell.case.name.clone(),
        variant: cell.variant.name.clone(),
        mpi: cell.spec.to_string(),
        modelled: cell.spec.is_modelled(),
        fingerprint: start.mpi.fingerprint.facts().clone(),
        symptoms: runner.oracle.criterion.descriptions(),
        found,
        total: search.total,
        start: measured(cell, &start.mpi, search.fresh_start),
        best: best
            .as_ref()
            .map(|best| measured(best, &start.mpi, search.fresh_best)),
        speedup: search.fresh_best.speedup_over(&search.fresh_start),
        yaml: best.as_ref().map(variant::yaml),
        command: best.map(command),
        log: last_match.and_then(|(candidate, run)| logs::keep(candidate, run)),
        other_failures: runner.others,
        notes: notes.into_iter().flatten().collect(),
    }
}

fn measured(cell: &Cell, mpi: &Mpi, score: Score) -> Measured {
    let variant = &cell.variant;
    let changes = Changes {
        ranks: Some(variant.ranks),
        args: Some(variant.args.clone()).filter(|args| !args.is_empty()),
        symptom: None,
        ..cell.changes.clone()
    };
    Measured {
        settings: RunSettings {
            ranks: variant.ranks.get(),
            args: variant.args.clone(),
            env: variant.env_for(mpi.family()),
            perturb: variant.perturb,
        },
        score,
        flags: shell_line(changes.flags()),
    }
}
