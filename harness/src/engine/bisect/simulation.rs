//! The shipped search, on simulated builds whose truth is known.

use std::collections::BTreeSet;

use super::classifier::{Builds, Classifier, ConfidenceRule};
use super::search::{bisect, scan};
use crate::model::{BuildState, Change, Counts, Result};
use crate::mpi::git::History;

const TRIALS: usize = 200;

/// Builds named by their index: each has its failure rate, or is broken.
struct SimulatedBuilds {
    rates: Vec<Option<f64>>,
    side_by_side: u64,
    random: fastrand::Rng,
    tried: BTreeSet<String>,
}

impl Builds for SimulatedBuilds {
    fn sample(&mut self, build: &str) -> Result<Option<Counts>> {
        self.tried.insert(build.into());
        Ok(self.rates[index(build)].map(|rate| {
            let mut counts = Counts::default();
            for _ in 0..self.side_by_side {
                match self.random.f64() {
                    _ if self.random.u8(..100) == 0 => counts.unrelated += 1,
                    draw if draw < rate => counts.matched += 1,
                    _ => counts.clean += 1,
                }
            }
            counts
        }))
    }
}

struct LinearHistory;

impl History for LinearHistory {
    fn path(&self, old: &str, new: &str) -> Result<Vec<String>> {
        Ok(names(index(old)..index(new) + 1))
    }

    fn parents(&self, commit: &str) -> Result<Vec<String>> {
        Ok(names(index(commit) - 1..index(commit)))
    }

    fn merge_base(&self, a: &str, b: &str) -> Result<Option<String>> {
        Ok(Some(index(a).min(index(b)).to_string()))
    }
}

fn index(build: &str) -> usize {
    build.parse().unwrap()
}

fn names(indices: std::ops::Range<usize>) -> Vec<String> {
    indices.map(|index| index.to_string()).collect()
}

fn classifier(
    rates: &[Option<f64>],
    rate: Option<f64>,
    planned: usize,
    seed: u64,
) -> Classifier<SimulatedBuilds> {
    let world = SimulatedBuilds {
        rates: rates.into(),
        side_by_side: 1 + seed % 2 * 3,
        random: fastrand::Rng::with_seed(seed),
        tried: BTreeSet::new(),
    };
    // Low enough for mistakes to be counted in a quick simulation.
    let rule = ConfidenceRule {
        confidence: 0.9,
        rate,
        most_runs: 1000,
    };
    Classifier::new(world, rule, planned)
}

fn truth(rates: &[Option<f64>]) -> Vec<Change> {
    let usable = rates
        .iter()
        .enumerate()
        .filter_map(|(at, rate)| Some((at, (*rate)? > 0.0)));
    let usable: Vec<_> = usable.collect();
    let changes = usable.windows(2).filter(|pair| pair[0].1 != pair[1].1);
    changes
        .map(|pair| Change {
            before: pair[0].0.to_string(),
            after: pair[1].0.to_string(),
            to: if pair[1].1 {
                BuildState::Bad
            } else {
                BuildState::Good
            },
            skipped: names(pair[0].0 + 1..pair[1].0),
        })
        .collect()
}

/// Each bad build's rate, and the rate that is declared.
const BUGS: [(f64, Option<f64>); 5] = [
    (1.0, None),
    (0.6, None),
    (0.15, None),
    (0.15, Some(0.15)),
    (0.5, Some(0.1)),
];

fn assert_as_often_as_claimed(what: &str, mut is_right: impl FnMut(f64, Option<f64>, u64) -> bool) {
    for (rate, declared) in BUGS {
        let right = (0..TRIALS)
            .filter(|seed| is_right(rate, declared, *seed as u64))
            .count();
        println!("{what}, rate {rate}, declared {declared:?}: {right} of {TRIALS} right");
        assert!(right * 10 >= TRIALS * 9);
        assert!(rate < 1.0 || right == TRIALS);
    }
}

#[test]
fn a_scan_is_right_as_often_as_it_claims() {
    assert_as_often_as_claimed("releases", |rate, declared, seed| {
        let mut random = fastrand::Rng::with_seed(!seed);
        let mut release = || {
            [
                None,
                Some(0.0),
                Some(0.0),
                Some(rate),
                Some(rate),
                Some(rate),
            ][random.usize(..6)]
        };
        let rates: Vec<_> = (0..10).map(|_| release()).collect();
        let mut classifier = classifier(&rates, declared, rates.len(), seed);
        let found = scan(&mut classifier, &names(0..rates.len())).unwrap();
        assert!(found.is_empty() || classifier.confidence() >= 0.9);
        found == truth(&rates)
    });
}

#[test]
fn a_bisection_is_right_as_often_as_it_claims() {
    assert_as_often_as_claimed("commits", |rate, declared, seed| {
        let mut random = fastrand::Rng::with_seed(!seed);
        let (change, is_fix) = (random.usize(1..200), random.bool());
        let mut commit = |at: usize| {
            let is_broken = !at.is_multiple_of(199) && random.u8(..8) == 0;
            (!is_broken).then_some(if (at < change) == is_fix { rate } else { 0.0 })
        };
        let rates: Vec<_> = (0..200).map(&mut commit).collect();
        let mut classifier = classifier(&rates, declared, 10, seed);
        bisect(&mut classifier, &LinearHistory, &["199".into(), "0".into()]).unwrap()
            == truth(&rates)
    });
}

#[test]
fn a_long_run_of_broken_commits_is_stepped_over() {
    let commit = |at| (!(300..700).contains(&at)).then_some(f64::from(at >= 850));
    let rates: Vec<_> = (0..1000).map(commit).collect();
    let mut classifier = classifier(&rates, None, 12, 0);
    let found = bisect(&mut classifier, &LinearHistory, &["999".into(), "0".into()]).unwrap();
    assert_eq!(found, truth(&rates));
    assert!(
        classifier.builds.tried.len() <= 14,
        "{:?}",
        classifier.builds.tried
    );
}

#[test]
fn a_rate_that_the_runs_contradict_is_measured() {
    let mut classifier = classifier(&[Some(0.5); 12], Some(1.0), 12, 0);
    assert_eq!(scan(&mut classifier, &names(0..12)).unwrap(), []);
    assert!(classifier.given_rate().is_none() && classifier.rate().unwrap() < 1.0);
}

#[test]
fn nothing_is_claimed_of_a_bug_that_was_never_seen() {
    let mut classifier = classifier(&[Some(0.0); 3], None, 3, 0);
    assert_eq!(scan(&mut classifier, &names(0..3)).unwrap(), []);
    assert_eq!(classifier.confidence(), 0.0);
}
