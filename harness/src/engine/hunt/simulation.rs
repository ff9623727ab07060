//! The shipped search, on simulated bugs whose best settings are known.

use super::search::{Runner, Search};
use super::space::{Dimension, Point, Setting};
use crate::model::{Choices, Judgement, Result, Score};

const TRIALS: u64 = 20;

/// From ranks, an argument, load, processors and delay (0 for none) to the odds of failing.
type Bug = fn([u64; 5]) -> f64;

struct Simulated(Bug, fastrand::Rng);

fn numbers(point: &Point) -> [u64; 5] {
    std::array::from_fn(|index| point[index].unwrap_or(0))
}

fn seconds([ranks, size, load, ..]: [u64; 5]) -> f64 {
    (0.2 + 0.05 * ranks as f64 + size as f64 / 2000.0) * (1.0 + 0.3 * load as f64)
}

impl Runner for Simulated {
    fn run(&mut self, point: &Point, limit: f64) -> Result<(Judgement, f64)> {
        let settings = numbers(point);
        Ok(match seconds(settings) {
            seconds if seconds > limit => (Judgement::TooSlow, limit),
            seconds if self.1.f64() < self.0(settings) => (Judgement::Matched, seconds),
            seconds => (Judgement::Clean, seconds),
        })
    }
}

/// The settings that two minutes of hunting end with, for each seed.
fn hunts(bug: Bug, trials: u64) -> Vec<Option<[u64; 5]>> {
    let range = |min, max, start| {
        Dimension::declared(Setting::Ranks, Choices::Between { min, max }, Some(start))
    };
    let dimensions = [
        range(2, 8, "4"),
        range(1, 5000, "8"),
        Dimension::perturbation(Setting::Load, None, [1, 2, 4]),
        Dimension::perturbation(Setting::Cpus, None, [1]),
        Dimension::perturbation(Setting::Delay, None, [10, 100, 1000]),
    ];
    let hunt = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut hunt = Search::new(Simulated(bug, random.fork()), &dimensions, 120.0, random);
        hunt.run().unwrap();
        assert!(hunt.total.seconds < 120.001);
        hunt.best.as_ref().map(numbers)
    };
    (0..trials).map(hunt).collect()
}

fn assert_five_times_sooner(bug: Bug) {
    let rate = |settings| bug(settings) / seconds(settings);
    let gain = |best: Option<_>| best.map_or(0.0, rate) / rate([4, 8, 0, 0, 0]);
    let gains: Vec<f64> = hunts(bug, TRIALS).into_iter().map(gain).collect();
    println!("{gains:.1?}");
    assert!(gains.iter().filter(|gain| **gain >= 5.0).count() as u64 * 10 >= TRIALS * 9);
}

#[test]
fn a_race_that_one_processor_hides() {
    assert_five_times_sooner(|[_, size, _, cpus, _]| match cpus {
        0 => 1.0 - 0.994f64.powi(size as i32),
        _ => 0.0,
    });
}

#[test]
fn a_race_that_needs_one_processor_and_the_right_delay() {
    assert_five_times_sooner(
        |[.., cpus, delay]| if (cpus, delay) == (1, 100) { 0.6 } else { 0.02 },
    );
}

#[test]
fn a_steady_failure_is_shrunk() {
    let found = hunts(
        |[ranks, size, ..]| f64::from(ranks >= 3 && size >= 300),
        TRIALS,
    );
    println!("{found:?}");
    assert!(
        found
            .iter()
            .all(|best| matches!(best, Some([3, 300..=375, 0, 0, 0])))
    );
}

#[test]
fn a_correct_program_gives_no_answer() {
    assert_eq!(hunts(|_| 0.0, 2), [None, None]);
}

#[test]
fn the_interval_of_a_speedup_covers_as_often_as_it_claims() {
    let mut random = fastrand::Rng::with_seed(1);
    // The seconds of a failing run, where a clean one takes 1: a crash, a plain failure, a hang.
    for failing in [0.1, 1.0, 6.0] {
        let mut measure = |odds: f64, time: f64| {
            let mut score = Score::default();
            while score.seconds < time {
                match random.f64() < odds {
                    true => score.add(Judgement::Matched, failing),
                    false => score.add(Judgement::Clean, 1.0),
                }
            }
            score
        };
        let rate = |odds: f64| odds / (odds * failing + 1.0 - odds);
        let truth = rate(0.7) / rate(0.05);
        let mut covers = || {
            let found = measure(0.7, 30.0)
                .speedup_over(&measure(0.05, 60.0))
                .unwrap();
            found.low <= truth && found.high.is_none_or(|high| truth <= high)
        };
        let covered = (0..400).filter(|_| covers()).count();
        println!("failing runs of {failing} s: {covered} of 400 covered");
        assert!(covered >= 380);
    }
}
