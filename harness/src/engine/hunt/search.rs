//! The stages of a hunt, and how they share its time.

use super::model::Model;
use super::space::{Dimension, Point};
use crate::model::{Judgement, Result, Score};

/// The share of the time left that each stage may take. The last stage has the rest.
const START_SHARE: f64 = 0.04;
const SEARCH_SHARE: f64 = 0.45;
const CONFIRM_SHARE: f64 = 0.15;
const SHRINK_SHARE: f64 = 0.25;
/// Settings that fail every time need little measuring.
const STEADY_SHRINK_SHARE: f64 = 0.8;

/// The failures after which a stage knows enough, and ends early.
const START_FAILURES: u64 = 3;
const SEARCH_FAILURES: u64 = 80;
const CONFIRM_FAILURES: u64 = 20;
const MEASURE_FAILURES: u64 = 60;

const MOST_START_RUNS: u64 = 20;
const FINALISTS: usize = 3;
/// Simpler settings are taken if they give this many failures at this share of the winner's rate.
/// Those that sometimes pass must do more, since they may have been lucky.
const STEADY_PROOF: (u64, f64) = (5, 0.75);
const FLAKY_PROOF: (u64, f64) = (10, 0.9);
/// A result whose fresh runs fall below this share of the start's rate gives way to the start.
const LEAST_SPEEDUP: f64 = 0.75;
/// A run is given up once it has taken this many times as long as the bug is known to need.
const SLOW_FACTOR: f64 = 4.0;
const LEAST_LIMIT_SECONDS: f64 = 2.0;

pub trait Runner {
    /// One run, which is cut after `limit` seconds. Gives the seconds that it took.
    fn run(&mut self, point: &Point, limit: f64) -> Result<(Judgement, f64)>;

    /// The seconds for which a hung job is watched before it is called one.
    fn stall(&self) -> f64 {
        0.0
    }

    /// Told how far the search is, before each run.
    fn show(&self, _stage: &str, _total: &Score) {}
}

#[derive(Debug)]
pub struct Search<'a, S> {
    pub runner: S,
    /// The settings that lead so far. None until the bug has been seen.
    pub best: Option<Point>,
    /// Of runs that had no part in choosing `best`.
    pub fresh_best: Score,
    pub fresh_start: Score,
    /// Of every run.
    pub total: Score,
    dimensions: &'a [Dimension],
    model: Model,
    budget: f64,
    stage: &'static str,
    /// The longest run that showed the bug, or that had the starting settings.
    longest_useful: f64,
}

impl<'a, S: Runner> Search<'a, S> {
    pub fn new(runner: S, dimensions: &'a [Dimension], budget: f64, random: fastrand::Rng) -> Self {
        Self {
            runner,
            best: None,
            fresh_best: Score::default(),
            fresh_start: Score::default(),
            total: Score::default(),
            dimensions,
            model: Model::new(dimensions, random),
            budget,
            stage: "",
            longest_useful: 0.0,
        }
    }

    pub fn start(&self) -> Point {
        self.dimensions
            .iter()
            .map(|dimension| dimension.start)
            .collect()
    }

    /// After an error the fields hold what had been found.
    pub fn run(&mut self) -> Result<()> {
        let searched = self.search();
        let mut leaders = self.model.leaders();
        self.best = leaders.first().cloned();
        searched?;
        leaders.truncate(FINALISTS);
        let Some(winner) = self.confirm(&leaders)? else {
            return Ok(());
        };
        self.best = Some(winner.clone());
        let best = self.shrink(winner)?;
        self.measure(&best)
    }

    fn search(&mut self) -> Result<()> {
        let until = self.stage("trying the starting settings", START_SHARE);
        while self.total.seconds < until
            && self.total.matched < START_FAILURES
            && self.total.runs < MOST_START_RUNS
        {
            self.explore(&self.start())?;
        }
        let mut until = self.stage("searching", SEARCH_SHARE);
        while self.total.matched == 0 && self.left() > 0.0 {
            let point = self.model.choose();
            self.explore(&point)?;
            // A late first sighting still leaves time to build on it.
            until = until.max(self.total.seconds + self.left() * SEARCH_SHARE / 2.0);
        }
        while self.total.seconds < until && self.total.matched < SEARCH_FAILURES {
            let point = self.model.choose();
            self.explore(&point)?;
        }
        Ok(())
    }

    /// The best of many looks better than it is, so the finalists run afresh, for equal times.
    fn confirm(&mut self, finalists: &[Point]) -> Result<Option<Point>> {
        let until = self.stage("confirming", CONFIRM_SHARE);
        let mut fresh = vec![Score::default(); finalists.len()];
        while self.total.seconds < until
            && fresh.iter().map(|score| score.matched).sum::<u64>() < CONFIRM_FAILURES
            && let Some((point, score)) = finalists
                .iter()
                .zip(&mut fresh)
                .min_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds))
        {
            let (judgement, seconds) = self.explore(point)?;
            score.add(judgement, seconds);
        }
        let mut leaders = self.model.leaders().into_iter();
        Ok(leaders.find(|point| finalists.contains(point)))
    }

    /// Takes away what the failure does not need, and lowers each number as far as it bears.
    fn shrink(&mut self, mut best: Point) -> Result<Point> {
        let winner = self.model.score(&best);
        let is_steady = winner.matched == winner.runs;
        let share = if is_steady {
            STEADY_SHRINK_SHARE
        } else {
            SHRINK_SHARE
        };
        let (rate, until) = (winner.per_second(), self.stage("shrinking", share));
        let mut floors: Vec<Option<u64>> = vec![None; best.len()];
        // Each dimension gets one try a round, so that none uses up the time.
        for round in 0.. {
            let mut is_done = true;
            for (index, dimension) in self.dimensions.iter().enumerate() {
                let Some(value) = dimension.simpler(best[index], floors[index], round == 0) else {
                    continue;
                };
                is_done = false;
                let mut simpler = best.clone();
                simpler[index] = value;
                match self.fails_as_often(&simpler, rate, until)? {
                    Some(true) => best = simpler,
                    Some(false) => floors[index] = value,
                    None => return Ok(best),
                }
                self.best = Some(best.clone());
            }
            if is_done {
                break;
            }
        }
        Ok(best)
    }

    /// None if the time ran out first.
    fn fails_as_often(&mut self, point: &Point, rate: f64, until: f64) -> Result<Option<bool>> {
        let mut score = Score::default();
        while self.total.seconds < until {
            let (judgement, seconds) = self.try_once(point)?;
            score.add(judgement, seconds);
            let is_steady = score.matched == score.runs;
            let (failures, share) = if is_steady { STEADY_PROOF } else { FLAKY_PROOF };
            // Three failures behind is enough to give up early.
            if score.seconds * rate * share > (score.matched + 3).min(failures) as f64 {
                return Ok(Some(false));
            }
            if score.matched >= failures {
                return Ok(Some(true));
            }
        }
        Ok(None)
    }

    /// Interleaves the result with the start, which gets twice the time since it fails less.
    fn measure(&mut self, best: &Point) -> Result<()> {
        self.stage("measuring", 1.0);
        let start = self.start();
        while self.left() > 0.0
            && self.fresh_best.matched + self.fresh_start.matched < MEASURE_FAILURES
        {
            let is_start =
                *best != start && self.fresh_start.seconds < 2.0 * self.fresh_best.seconds;
            let (judgement, seconds) = self.try_once(if is_start { &start } else { best })?;
            // Being last is not the fault of a setting.
            if judgement != Judgement::TooSlow || self.left() > 0.0 {
                let score = if is_start {
                    &mut self.fresh_start
                } else {
                    &mut self.fresh_best
                };
                score.add(judgement, seconds);
            }
        }
        let speedup = self.fresh_best.speedup_over(&self.fresh_start);
        if speedup
            .and_then(|speedup| speedup.estimate)
            .is_some_and(|estimate| estimate < LEAST_SPEEDUP)
        {
            self.best = Some(start);
            self.fresh_best = std::mem::take(&mut self.fresh_start);
        }
        Ok(())
    }

    /// Gives the time at which the stage is to end.
    fn stage(&mut self, name: &'static str, share: f64) -> f64 {
        self.stage = name;
        self.total.seconds + self.left() * share
    }

    fn left(&self) -> f64 {
        self.budget - self.total.seconds
    }

    fn explore(&mut self, point: &Point) -> Result<(Judgement, f64)> {
        let (judgement, seconds) = self.try_once(point)?;
        self.model.add(point, judgement, seconds);
        Ok((judgement, seconds))
    }

    fn try_once(&mut self, point: &Point) -> Result<(Judgement, f64)> {
        let is_start = *point == self.start();
        let mut run_limit = (SLOW_FACTOR * self.longest_useful).max(LEAST_LIMIT_SECONDS);
        if self.total.matched == 0 {
            // The bug may be in just those runs that are being cut.
            run_limit *= (self.total.cut as f64 / 4.0).exp2();
        }
        let limit = if is_start {
            f64::INFINITY
        } else {
            run_limit + self.runner.stall()
        };
        self.runner.show(self.stage, &self.total);
        let (judgement, seconds) = self.runner.run(point, limit.min(self.left()))?;
        if judgement == Judgement::Matched || is_start && judgement == Judgement::Clean {
            self.longest_useful = self.longest_useful.max(seconds);
        }
        self.total.add(judgement, seconds);
        Ok((judgement, seconds))
    }
}
