//! A cell's result: the object that `--json` prints, and that every report is made from.
//!
//! Fields are only ever added, each with a default, so that stored results keep opening.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::case::Expected;
use crate::case::format::{FORMAT, Perturbation};
use crate::job::Isolation;
use crate::outcome::Kind;
use crate::plan::Cell;
use crate::stats::Interval;
use crate::verdict::Verdict;

/// A longer reproducer is named in a result, and not quoted.
const MOST_SOURCE_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct CellResult {
    pub format: u32,
    pub case: String,
    pub variant: String,
    /// The spec, as given.
    pub mpi: String,
    pub modelled: bool,
    pub expected: Expected,
    pub verdict: Verdict,
    /// Why the cell was skipped, or met an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub runs: u64,
    /// Runs that did not pass, or that showed a symptom.
    pub failures: u64,
    pub seconds: f64,
    /// The 95% interval of the failure rate, from `loop`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<Interval>,
    /// One for each distinct signature, the commonest first.
    pub outcomes: Vec<OutcomeGroup>,
    pub fingerprint: BTreeMap<String, String>,
    pub isolation: Isolation,

    pub ranks: u32,
    pub args: Vec<String>,
    /// The case's and the command line's variables; null for one that was unset.
    pub env: BTreeMap<String, Option<String>>,
    pub perturb: Perturbation,
    /// The mpirepro command that runs the cell again.
    pub command: String,
    /// The launcher's command line.
    pub launch: Vec<String>,

    pub title: String,
    pub tags: Vec<String>,
    pub reports: Vec<String>,
    pub fix: Option<String>,
    pub workaround: Option<String>,
    /// What counted as the bug.
    pub symptoms: Vec<String>,
    /// The reproducer, where a run failed.
    pub sources: Vec<SourceFile>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct OutcomeGroup {
    pub kind: Kind,
    pub signature: String,
    pub count: u64,
    /// These runs showed a symptom.
    pub matched: bool,
    /// The log of the first such run, unless it could not be written.
    pub log: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The lines of that run's output that matter.
    pub excerpt: Vec<String>,
    /// Where the ranks were, if that run had to be stopped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranks: Vec<RankGroup>,
}

/// Ranks that were in the same call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct RankGroup {
    pub ranks: Vec<i32>,
    /// None for ranks outside MPI.
    pub call: Option<String>,
    /// The ranks had ended.
    pub exited: bool,
    /// The first rank's stack, innermost first, where it could be had.
    pub stack: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SourceFile {
    pub name: String,
    pub text: Option<String>,
}

impl CellResult {
    /// What is known of a cell before it runs.
    pub fn of(cell: &Cell, command: String) -> Self {
        let variant = &cell.variant;
        Self {
            format: FORMAT,
            case: cell.case.name.clone(),
            variant: variant.name.clone(),
            mpi: cell.spec.to_string(),
            modelled: cell.spec.is_modelled(),
            ranks: variant.ranks.get(),
            args: variant.args.clone(),
            perturb: variant.perturb,
            command,
            title: variant.title.clone(),
            tags: variant.tags.clone(),
            reports: variant.reports.clone(),
            fix: variant.fix.clone(),
            workaround: variant.workaround.clone(),
            ..Self::default()
        }
    }

    /// The case, with the variant unless it is the default.
    pub fn label(&self) -> String {
        match self.variant.as_str() {
            crate::case::DEFAULT_VARIANT => self.case.clone(),
            variant => format!("{}/{variant}", self.case),
        }
    }

    /// The verdict as people read it. A fault model's always says so.
    pub fn verdict_text(&self) -> String {
        format!(
            "{}{}",
            self.verdict,
            if self.modelled { " (modelled)" } else { "" }
        )
    }

    pub fn failing_outcomes(&self) -> impl Iterator<Item = &OutcomeGroup> {
        self.outcomes
            .iter()
            .filter(|group| group.matched || group.kind != Kind::Pass)
    }
}

impl SourceFile {
    pub fn of(cell: &Cell) -> Vec<Self> {
        let read = |(name, path): (&str, PathBuf)| Self {
            name: name.into(),
            text: std::fs::read(path)
                .ok()
                .filter(|bytes| bytes.len() <= MOST_SOURCE_BYTES)
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
        };
        cell.variant
            .program
            .sources()
            .into_iter()
            .map(read)
            .collect()
    }
}

impl RankGroup {
    pub fn of(ranks: &[crate::job::RankState]) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for state in ranks {
            let exited = state.departure.is_some();
            match groups
                .iter_mut()
                .find(|group| group.call == state.call && group.exited == exited)
            {
                Some(group) => group.ranks.push(state.rank),
                None => groups.push(Self {
                    ranks: vec![state.rank],
                    call: state.call.clone(),
                    exited,
                    stack: state.stack.clone(),
                }),
            }
        }
        groups
    }
}

/// "ranks 0-2, 5 in MPI_Waitall", and the stack below it.
impl std::fmt::Display for RankGroup {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let spans = self
            .ranks
            .chunk_by(|a, b| a.checked_add(1) == Some(*b))
            .map(|span| match span {
                [first, .., last] => format!("{first}-{last}"),
                _ => span[0].to_string(),
            });
        let plural = if self.ranks.len() == 1 { "" } else { "s" };
        write!(f, "rank{plural} {} ", spans.collect::<Vec<_>>().join(", "))?;
        match &self.call {
            Some(call) => write!(f, "in {call}")?,
            None if self.exited => f.write_str("exited")?,
            None => f.write_str("outside MPI")?,
        }
        if !self.stack.is_empty() {
            write!(f, "\n  {}", self.stack.join(" < "))?;
        }
        Ok(())
    }
}

/// To the millisecond, as a result records it.
pub fn seconds_since(start: Instant) -> f64 {
    (start.elapsed().as_secs_f64() * 1000.0).round() / 1000.0
}
