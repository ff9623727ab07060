//! Which settings to run next: Thompson sampling over a Poisson model.
//!
//! There are far more combinations than runs. So a point's failures per second are modelled as a
//! product of one factor for each of its values, and every run tells something about all the points
//! that share a value with it. A further factor of the point's own takes up what only the
//! combination does. Each factor has a gamma prior, and so can be drawn exactly given the others.

use std::collections::BTreeMap;

use super::space::{Dimension, Point, Value};
use crate::model::{Judgement, Score};

/// The prior of a point's own factor counts for this many failures.
const OWN_FACTOR_WEIGHT: u64 = 2;
/// The share of runs that change one value of the choice at random, in case the model is wrong.
const RANDOM_SHARE: f64 = 0.15;

#[derive(Debug)]
struct Tried {
    score: Score,
    factor: f64,
}

#[derive(Debug)]
pub struct Model {
    base: f64,
    /// By dimension.
    factors: Vec<BTreeMap<Value, f64>>,
    tried: BTreeMap<Point, Tried>,
    random: fastrand::Rng,
}

impl Model {
    pub fn new(dimensions: &[Dimension], random: fastrand::Rng) -> Self {
        let even =
            |dimension: &Dimension| dimension.levels.iter().map(|level| (*level, 1.0)).collect();
        Self {
            base: 1.0,
            factors: dimensions.iter().map(even).collect(),
            tried: BTreeMap::new(),
            random,
        }
    }

    pub fn add(&mut self, point: &Point, judgement: Judgement, seconds: f64) {
        let untried = Tried {
            score: Score::default(),
            factor: 1.0,
        };
        self.tried
            .entry(point.clone())
            .or_insert(untried)
            .score
            .add(judgement, seconds);
    }

    /// A point, drawn about as often as it is likely to be the best.
    pub fn choose(&mut self) -> Point {
        self.redraw();
        let highest =
            |levels: &BTreeMap<Value, f64>| *levels.iter().max_by(|a, b| a.1.total_cmp(b.1))?.0;
        let composed: Point = self.factors.iter().map(highest).collect();
        let neighbour = self.change_one_value(composed.clone());
        let candidates = self.failing_points().chain([&composed, &neighbour]);
        let best = candidates
            .map(|point| (point, self.rate(point)))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let best = best.map_or(&composed, |(point, _)| point).clone();
        if self.random.f64() < RANDOM_SHARE {
            self.change_one_value(best)
        } else {
            best
        }
    }

    /// The points that have shown the bug, by their mean rate under the model, highest first.
    pub fn leaders(&mut self) -> Vec<Point> {
        let mut totals: Vec<(Point, f64)> = self
            .failing_points()
            .map(|point| (point.clone(), 0.0))
            .collect();
        for _ in 0..30 {
            self.redraw();
            totals
                .iter_mut()
                .for_each(|(point, total)| *total += self.rate(point).ln());
        }
        totals.sort_by(|a, b| b.1.total_cmp(&a.1));
        totals.into_iter().map(|(point, _)| point).collect()
    }

    pub fn score(&self, point: &Point) -> Score {
        self.tried
            .get(point)
            .map(|tried| tried.score)
            .unwrap_or_default()
    }

    fn failing_points(&self) -> impl Iterator<Item = &Point> {
        self.tried
            .iter()
            .filter(|(_, tried)| tried.score.matched > 0)
            .map(|(point, _)| point)
    }

    fn change_one_value(&mut self, mut point: Point) -> Point {
        let dimension = self.random.usize(..point.len());
        let others = self.factors[dimension]
            .keys()
            .filter(|level| **level != point[dimension]);
        point[dimension] = *self
            .random
            .choice(others.collect::<Vec<_>>())
            .unwrap_or(&point[dimension]);
        point
    }

    fn rate(&self, point: &Point) -> f64 {
        self.shared_rate(point) * self.tried.get(point).map_or(1.0, |tried| tried.factor)
    }

    fn shared_rate(&self, point: &Point) -> f64 {
        let factors = self
            .factors
            .iter()
            .zip(point)
            .map(|(levels, value)| levels[value]);
        self.base * factors.product::<f64>()
    }

    /// One sweep of a Gibbs sampler.
    fn redraw(&mut self) {
        // For each point, the failures that the factors as drawn would expect.
        let expect = |(point, tried): (&Point, &Tried)| {
            self.shared_rate(point) * tried.factor * tried.score.seconds
        };
        let mut expected: Vec<f64> = self.tried.iter().map(expect).collect();
        let seen: Vec<u64> = self
            .tried
            .values()
            .map(|tried| tried.score.matched)
            .collect();
        let mut redraw = |factor: &mut f64, weight: u64, points: &[usize]| {
            let (mut shape, mut rate) = (weight, weight as f64);
            for point in points {
                shape += seen[*point];
                rate += expected[*point] / *factor;
            }
            let drawn = gamma(&mut self.random, shape, rate);
            points
                .iter()
                .for_each(|point| expected[*point] *= drawn / *factor);
            *factor = drawn;
        };
        redraw(&mut self.base, 1, &Vec::from_iter(0..seen.len()));
        for (dimension, levels) in self.factors.iter_mut().enumerate() {
            let mut sharing: BTreeMap<Value, Vec<usize>> = BTreeMap::new();
            for (index, point) in self.tried.keys().enumerate() {
                sharing.entry(point[dimension]).or_default().push(index);
            }
            for (level, factor) in levels {
                redraw(factor, 1, &sharing.remove(level).unwrap_or_default());
            }
        }
        for (index, tried) in self.tried.values_mut().enumerate() {
            redraw(&mut tried.factor, OWN_FACTOR_WEIGHT, &[index]);
        }
    }
}

/// A draw from the gamma distribution: the time until the `shape`-th event of a Poisson process.
fn gamma(random: &mut fastrand::Rng, shape: u64, rate: f64) -> f64 {
    let waited: f64 = (0..shape).map(|_| -(-random.f64()).ln_1p()).sum();
    waited.max(f64::EPSILON) / rate
}
