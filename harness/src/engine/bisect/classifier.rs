//! Whether a build is good or bad, and how sure that is.
//!
//! One run that shows the bug makes a build bad for certain. The only possible mistake is to call
//! a build good that fails rarely, so everything here is about how many clean runs are enough.

use std::collections::{BTreeMap, BTreeSet};

use statrs::distribution::{Binomial, DiscreteCDF};
use statrs::function::factorial::ln_binomial;

use crate::model::{BuildState, Counts, Result};

/// The failures by which a bad build's rate is measured. Fewer would take many more clean runs.
const FAILURES_TO_MEASURE: u64 = 6;
const LEAST_CLEAN_RUNS: u64 = 3;
/// The runs that each build gets while the bug has not been seen and its rate is not known.
const RUNS_TO_FIRST_FAILURE: u64 = 50;
/// A build is skipped once it has this many unrelated failures, and more of them than clean runs.
const UNRELATED_TO_SKIP: u64 = 3;
/// A given rate is dropped once it makes a bad build's few failures this unlikely.
const ODDS_TO_DOUBT_A_RATE: f64 = 0.025;

pub trait Builds {
    /// The counts of one or more further runs. None if the build cannot be tried.
    fn sample(&mut self, build: &str) -> Result<Option<Counts>>;

    /// Told each time that a build's state is reached or changes.
    fn classified(&mut self, _build: &str, _state: BuildState) {}
}

#[derive(Clone, Copy, Debug)]
pub struct ConfidenceRule {
    pub confidence: f64,
    /// A low estimate of the share of runs that a bad build fails. Without one it is measured.
    pub rate: Option<f64>,
    /// For one build.
    pub most_runs: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Evidence {
    counts: Counts,
    is_unusable: bool,
    announced: Option<BuildState>,
}

pub struct Classifier<B> {
    pub builds: B,
    rule: ConfidenceRule,
    /// The number of builds that the search is expected to try.
    planned: usize,
    evidence: BTreeMap<String, Evidence>,
    /// The bad builds whose rates stand for those of all.
    references: BTreeSet<String>,
}

impl<B: Builds> Classifier<B> {
    pub fn new(builds: B, rule: ConfidenceRule, planned: usize) -> Self {
        Self {
            builds,
            rule,
            planned,
            evidence: BTreeMap::new(),
            references: BTreeSet::new(),
        }
    }

    /// Runs `builds` in turn until one shows the bug, so that there is a rate to judge the rest by.
    pub fn seek_failure(&mut self, builds: &[String]) -> Result<()> {
        while self.given_rate().is_none() && self.references.is_empty() {
            let open: Vec<_> = builds
                .iter()
                .filter(|build| self.settled(build).is_none())
                .collect();
            if open.is_empty() {
                break;
            }
            for build in open {
                self.sample(build)?;
                if self.settled(build) == Some(BuildState::Bad) {
                    return self.measure(build);
                }
            }
        }
        Ok(())
    }

    /// Runs the build as often as it takes.
    pub fn state(&mut self, build: &str) -> Result<BuildState> {
        loop {
            let Some(state) = self.settled(build) else {
                self.sample(build)?;
                continue;
            };
            if state == BuildState::Bad && self.references.is_empty() {
                self.measure(build)?;
            }
            let announced = &mut self.evidence.entry(build.into()).or_default().announced;
            if announced.replace(state) != Some(state) {
                self.builds.classified(build, state);
            }
            return Ok(state);
        }
    }

    /// Makes good builds stand against this bad one's rate too, unless a given rate holds.
    pub fn measure(&mut self, build: &str) -> Result<()> {
        if self.given_rate().is_some() {
            return Ok(());
        }
        self.references.insert(build.into());
        loop {
            let Evidence {
                counts,
                is_unusable,
                ..
            } = self.of(build);
            let is_spent = is_unusable || counts.runs() >= self.rule.most_runs;
            if is_spent || counts.matched >= FAILURES_TO_MEASURE {
                return Ok(());
            }
            self.sample(build)?;
        }
    }

    /// The clean runs that make a build good, by what is known now.
    pub fn clean_runs_needed(&self) -> u64 {
        let most = self.rule.most_runs;
        if self.given_rate().is_none() && self.references.is_empty() {
            return RUNS_TO_FIRST_FAILURE.min(most);
        }
        let (mut low, mut high) = (LEAST_CLEAN_RUNS.min(most), most);
        while low < high {
            let middle = low.midpoint(high);
            if self.confidence_after(middle) >= self.rule.confidence {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        high
    }

    /// The least odds that no bad build was called good. Zero if there is no rate to go by.
    pub fn confidence(&self) -> f64 {
        self.confidence_after(self.clean_runs_needed())
    }

    /// The lowest rate that the confidence rests on.
    pub fn rate(&self) -> Option<f64> {
        let measured = self
            .reference_counts()
            .map(|(failed, runs)| failed as f64 / runs as f64);
        self.given_rate().or(measured.min_by(f64::total_cmp))
    }

    /// The rate that was given, unless a bad build has been seen to fail less often.
    pub fn given_rate(&self) -> Option<f64> {
        self.rule.rate
    }

    fn confidence_after(&self, clean: u64) -> f64 {
        // Were a build as bad as a reference, their runs could have come in any order. These are
        // the odds that every failure then fell among the reference's, whatever the rate.
        let by_chance = |(failed, runs): (u64, u64)| {
            (ln_binomial(runs, failed) - ln_binomial(runs + clean, failed)).exp()
        };
        let miss = match self.given_rate() {
            Some(rate) => (1.0 - rate).powf(clean as f64),
            None => self
                .reference_counts()
                .map(by_chance)
                .reduce(f64::max)
                .unwrap_or(1.0),
        };
        (1.0 - miss * self.planned.max(self.evidence.len()) as f64).max(0.0)
    }

    fn reference_counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let counts = self.references.iter().map(|build| self.of(build).counts);
        counts.map(|counts| (counts.matched, counts.matched + counts.clean))
    }

    fn of(&self, build: &str) -> Evidence {
        self.evidence.get(build).copied().unwrap_or_default()
    }

    fn settled(&self, build: &str) -> Option<BuildState> {
        let Evidence {
            counts,
            is_unusable,
            ..
        } = self.of(build);
        if counts.matched > 0 {
            Some(BuildState::Bad)
        } else if is_unusable || counts.unrelated >= UNRELATED_TO_SKIP.max(counts.clean + 1) {
            Some(BuildState::Skipped)
        } else {
            (counts.clean >= self.clean_runs_needed()).then_some(BuildState::Good)
        }
    }

    fn sample(&mut self, build: &str) -> Result<()> {
        let sample = self.builds.sample(build)?;
        let evidence = self.evidence.entry(build.into()).or_default();
        match sample {
            Some(more) => evidence.counts.extend(more),
            None => evidence.is_unusable = true,
        }
        let Counts { matched, clean, .. } = evidence.counts;
        let is_contradicted = |rate: &mut f64| {
            let failures = Binomial::new(*rate, matched + clean);
            matched > 0
                && failures.is_ok_and(|failures| failures.cdf(matched) < ODDS_TO_DOUBT_A_RATE)
        };
        self.rule.rate.take_if(is_contradicted);
        Ok(())
    }
}
