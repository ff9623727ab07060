//! `bisect`: finds the releases or commits at which a bug comes or goes.
//!
//! [`classifier`] calls a build good or bad and [`search`] chooses the builds. Both are pure.
//! [`runner`] gives them real runs.

mod classifier;
mod runner;
mod search;
#[cfg(test)]
mod simulation;

use std::num::NonZeroUsize;

use classifier::Classifier;
pub use classifier::ConfidenceRule;
use runner::BisectRunner;

use super::Engine;
use crate::exec::events::{note, warn};
use crate::model::{
    Bisection, BuildState, Case, Cell, Changes, Choice, Error, Exit, Rate, Result, Spec, Usage,
    plan_cells,
};
use crate::mpi::cache::Cache;
use crate::mpi::git::{CommitBuilder, History};
use crate::mpi::releases::Releases;

pub enum Range {
    Releases(Vec<String>),
    /// The bad end comes first, so that its failure is the one to be adopted.
    Commits(CommitBuilder, [String; 2]),
}

pub struct Bisect {
    pub range: Range,
    pub rule: ConfidenceRule,
    pub jobs: NonZeroUsize,
    /// Do not resume an interrupted bisection.
    pub fresh: bool,
    /// Keep the commits' prefixes afterwards.
    pub keep: bool,
}

impl Range {
    pub fn of_releases(items: &[Releases], offline: bool, cache: &Cache) -> Result<Self> {
        let mut releases = indexmap::IndexSet::new();
        for item in items {
            releases.extend(item.list(offline, cache)?);
        }
        if releases.len() < 2 {
            return Err(Usage::TooFewReleases(releases.len()).into());
        }
        Ok(Self::Releases(releases.into_iter().collect()))
    }

    pub fn of_commits(builder: CommitBuilder, good: &str, bad: &str) -> Result<Self> {
        let repository = &builder.repository;
        let ends = [repository.commit(bad)?, repository.commit(good)?];
        if ends[0] == ends[1] {
            return Err(Usage::SameCommit(good.into(), bad.into()).into());
        }
        if repository.merge_base(&ends[0], &ends[1])?.is_none() {
            return Err(Usage::UnrelatedCommits(good.into(), bad.into()).into());
        }
        Ok(Self::Commits(builder, ends))
    }

    /// How many builds the search is expected to try.
    fn planned_builds(&self) -> Result<usize> {
        match self {
            Self::Releases(releases) => Ok(releases.len()),
            Self::Commits(builder, [bad, good]) => {
                Ok(builder.repository.distance(bad, good)?.max(1).ilog2() as usize + 3)
            }
        }
    }
}

/// The cell to bisect, with a spec that each build replaces.
pub fn cell(case: Case, variant: &str, changes: &Changes) -> Result<Cell> {
    let any = [Choice::One(Spec::bundled(None))];
    let cells = plan_cells(vec![case], variant, &any, changes)?;
    let [cell] = <[Cell; 1]>::try_from(cells).map_err(|_| Usage::ManyVariants)?;
    Ok(cell)
}

impl Bisect {
    /// The journal is kept until `deliver` has succeeded, so that no run is lost.
    pub fn run(
        &self,
        engine: &Engine,
        cell: &Cell,
        deliver: impl FnOnce(&Bisection) -> Result<()>,
    ) -> Result<Exit> {
        let planned = self.range.planned_builds()?;
        let runner = BisectRunner::open(engine, cell, self)?;
        let mut rule = self.rule;
        rule.rate = rule.rate.or(declared_rate(cell));
        let mut classifier = Classifier::new(runner, rule, planned);
        let changes = match &self.range {
            Range::Releases(releases) => search::scan(&mut classifier, releases),
            Range::Commits(builder, ends) => {
                search::bisect(&mut classifier, &builder.repository, ends)
            }
        };
        if let Err(Error::Interrupted) = changes {
            note("the same command resumes this bisection");
        }
        let found = Bisection {
            changes: changes?,
            steps: classifier.builds.steps(),
            confidence: classifier.confidence(),
            wanted_confidence: rule.confidence,
            rate: classifier.rate(),
            rate_measured: classifier.given_rate().is_none(),
            clean_runs: classifier.clean_runs_needed(),
            symptoms: classifier.builds.symptoms(),
        };
        let state = |build| found.step(build).map(|step| step.state);
        if let Range::Commits(_, [bad, good]) = &self.range
            && (state(bad), state(good)) == (Some(BuildState::Good), Some(BuildState::Bad))
        {
            warn("--good shows the bug and --bad does not, so they were swapped");
        }
        deliver(&found)?;
        classifier.builds.discard(self.keep)?;
        Ok(found.exit())
    }
}

/// The case's lowest rate, which says nothing of other ranks, arguments or variables.
fn declared_rate(cell: &Cell) -> Option<f64> {
    let mut changes = cell.changes.clone();
    (changes.timeout, changes.stall) = (None, None);
    let rates = cell.variant.affects.iter().filter_map(|entry| entry.rate);
    let lowest = rates.map(Rate::get).reduce(f64::min);
    lowest.filter(|_| changes.flags().is_empty())
}
