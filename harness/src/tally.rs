//! Counts a cell's runs by signature, in constant memory.

use std::time::Instant;

use crate::case::{Criterion, Expectation};
use crate::error::Error;
use crate::job::Isolation;
use crate::logs;
use crate::outcome::{Kind, excerpt};
use crate::pipeline::{Ready, Run};
use crate::result::{CellResult, OutcomeGroup, SourceFile, seconds_since};
use crate::terminal::progress;
use crate::verdict::{Counts, Verdict, judge};

/// Past this many signatures, further ones are counted by kind alone, with no log.
const MOST_SIGNATURES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Every run's log is kept.
    Verdict,
    /// One log is kept for each signature, and with no symptom the first failure becomes one.
    Measurement,
}

#[derive(Debug)]
pub struct Tally<'a> {
    ready: &'a Ready,
    purpose: Purpose,
    pub expectation: Expectation,
    pub counts: Counts,
    groups: Vec<OutcomeGroup>,
    launch: Vec<String>,
    isolation: Isolation,
    started: Instant,
}

impl<'a> Tally<'a> {
    pub fn new(ready: &'a Ready, purpose: Purpose) -> Self {
        Self {
            ready,
            purpose,
            expectation: ready.expectation.clone(),
            counts: Counts::default(),
            groups: Vec::new(),
            launch: Vec::new(),
            isolation: Isolation::None,
            started: Instant::now(),
        }
    }

    /// Counts a run, and gives whether it showed a symptom.
    pub fn add(&mut self, run: &Run) -> bool {
        let outcome = &run.outcome;
        let criterion = &mut self.expectation.criterion;
        if self.purpose == Purpose::Measurement
            && criterion.is_empty()
            && ![Kind::Pass, Kind::BuildError].contains(&outcome.kind)
        {
            *criterion = Criterion::Signature(outcome.signature.clone());
        }
        let matched = criterion.matches(outcome, &run.report.output);
        match (matched, outcome.kind) {
            (true, _) => self.counts.matched += 1,
            (false, Kind::Pass) => self.counts.clean += 1,
            (false, _) => self.counts.unrelated += 1,
        }
        self.launch.clone_from(&run.report.command);
        self.isolation = run.report.isolation;

        let position = |groups: &[OutcomeGroup], signature: &str| {
            groups
                .iter()
                .position(|group| (group.signature.as_str(), group.matched) == (signature, matched))
        };
        let index = match position(&self.groups, &outcome.signature) {
            Some(index) => {
                if self.purpose == Purpose::Verdict {
                    self.keep_log(run);
                }
                index
            }
            None if self.groups.len() < MOST_SIGNATURES => self.open(self.group_of(run, matched)),
            None => {
                let signature = format!("other {}", outcome.kind);
                let known = position(&self.groups, &signature);
                known.unwrap_or_else(|| {
                    self.open(OutcomeGroup {
                        kind: outcome.kind,
                        signature,
                        matched,
                        ..OutcomeGroup::default()
                    })
                })
            }
        };
        self.groups[index].count += 1;
        matched
    }

    fn open(&mut self, group: OutcomeGroup) -> usize {
        self.groups.push(group);
        self.groups.len() - 1
    }

    /// A log that cannot be written must not cost the result.
    fn keep_log(&self, run: &Run) -> Option<std::path::PathBuf> {
        logs::keep(self.ready, run)
            .inspect_err(|error| progress::warn_once(&error.to_string()))
            .ok()
    }

    fn group_of(&self, run: &Run, matched: bool) -> OutcomeGroup {
        let outcome = run.outcome.clone();
        let is_clean = outcome.kind == Kind::Pass && !matched;
        OutcomeGroup {
            count: 0,
            matched,
            log: self.keep_log(run),
            excerpt: if is_clean {
                Vec::new()
            } else {
                excerpt(&run.report.output, &self.expectation.criterion.patterns())
            },
            ranks: run.rank_groups(),
            kind: outcome.kind,
            signature: outcome.signature,
            class: outcome.class,
            function: outcome.function,
            file: outcome.file,
            expression: outcome.expression,
            signal: outcome.signal,
            code: outcome.code,
            rule: outcome.rule,
        }
    }

    /// The result so far. `stopped_by` is the error that ended the runs, if one did.
    pub fn into_result(mut self, stopped_by: Option<Error>) -> CellResult {
        let Ready { cell, mpi, .. } = self.ready;
        self.groups
            .sort_by_key(|group| std::cmp::Reverse(group.count));
        let (verdict, reason) =
            match stopped_by.filter(|error| !matches!(error, Error::Interrupted)) {
                Some(error) => (Verdict::from(&error), Some(error.to_string())),
                None => (judge(&self.expectation, self.counts), None),
            };
        CellResult {
            expected: self.expectation.expected,
            verdict,
            reason,
            runs: self.counts.runs(),
            failures: self.counts.failures(),
            seconds: seconds_since(self.started),
            outcomes: self.groups,
            fingerprint: mpi.fingerprint.facts().clone(),
            isolation: self.isolation,
            env: cell.variant.env_for(mpi.family()),
            launch: self.launch,
            symptoms: self.expectation.criterion.descriptions(),
            sources: if self.counts.failures() > 0 {
                SourceFile::of(cell)
            } else {
                Vec::new()
            },
            ..CellResult::of(cell, self.ready.command.clone())
        }
    }
}

impl From<&Error> for Verdict {
    fn from(error: &Error) -> Self {
        match error {
            Error::Unavailable(_) => Self::Skipped,
            _ => Self::Error,
        }
    }
}
