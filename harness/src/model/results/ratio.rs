//! The median of paired ratios, with the sign test's interval.
//!
//! Timings are skewed and have outliers. This interval assumes nothing about their distribution.

use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

use crate::model::median;

pub const CONFIDENCE: f64 = 0.95;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Ratio {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

/// The second side, against the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Difference {
    Higher,
    Lower,
    /// None was shown, which is not to say that there is none.
    None,
}

impl Ratio {
    /// The interval is widened so that those of all `rows` of a table hold together.
    pub fn of(pairs: &[[f64; 2]], rows: usize) -> Option<Self> {
        let mut ratios: Vec<f64> = pairs
            .iter()
            .map(|[a, b]| (*a > 0.0 && *b > 0.0).then(|| b / a))
            .collect::<Option<_>>()?;
        ratios.sort_by(f64::total_cmp);
        let outside = left_outside(ratios.len(), rows)?;
        Some(Self {
            estimate: median(&ratios),
            low: ratios[outside],
            high: ratios[ratios.len() - 1 - outside],
        })
    }

    pub fn difference(self) -> Difference {
        if self.low > 1.0 {
            Difference::Higher
        } else if self.high < 1.0 {
            Difference::Lower
        } else {
            Difference::None
        }
    }
}

/// How many ratios the interval may leave out at each end, if there can be an interval.
fn left_outside(pairs: usize, rows: usize) -> Option<usize> {
    let below_median = Binomial::new(0.5, pairs as u64).ok()?;
    let odds = (1.0 - CONFIDENCE) / (2 * rows.max(1)) as f64;
    (0..pairs)
        .take_while(|count| below_median.cdf(*count as u64) <= odds)
        .last()
}

/// Measures sides 0 and 1, in random order, so that a machine which drifts slows both alike.
pub fn measure_pair<T, E>(
    random: &mut fastrand::Rng,
    mut measure: impl FnMut(usize) -> Result<T, E>,
) -> Result<[T; 2], E> {
    let first = random.usize(..2);
    let mut pair = [measure(first)?, measure(1 - first)?];
    pair.rotate_left(first);
    Ok(pair)
}

/// The fewest pairs that give a table of this many rows its intervals.
pub fn least_pairs(rows: usize) -> usize {
    (1..usize::MAX)
        .find(|pairs| left_outside(*pairs, rows).is_some())
        .unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twenty_pairs_give_the_sixth_and_fifteenth_ratio() {
        let pairs: Vec<[f64; 2]> = (1..=20).rev().map(|b| [1.0, f64::from(b)]).collect();
        let Ratio {
            estimate,
            low,
            high,
        } = Ratio::of(&pairs, 1).unwrap();
        assert_eq!((low, high), (6.0, 15.0));
        assert!((estimate - 10.5).abs() < 1e-9);
        assert_eq!((least_pairs(1), least_pairs(23)), (6, 10));
    }

    #[test]
    fn no_interval_is_made_up() {
        assert_eq!(Ratio::of(&[[1.0, 2.0]; 5], 1), None);
        assert_eq!(Ratio::of(&[[0.0, 2.0]; 9], 1), None);
        let equal = Ratio::of(&[[0.05, 0.05]; 9], 1).unwrap();
        assert_eq!(equal.difference(), Difference::None);
    }

    /// On a machine that slows by 2% with each run, and stalls in one run of ten.
    fn simulate(random: &mut fastrand::Rng, truth: f64, pairs: usize, rows: usize) -> Ratio {
        let (mut noise, mut drift) = (random.fork(), 1.0);
        let mut time = |side: usize| {
            drift *= 1.02;
            let stall = if noise.u8(..10) == 0 { 8.0 } else { 1.0 };
            Ok::<_, ()>([1.0, truth][side] * drift * stall * (1.0 - 0.05 * noise.f64().ln()))
        };
        let pairs: Vec<_> = (0..pairs)
            .flat_map(|_| measure_pair(random, &mut time))
            .collect();
        Ratio::of(&pairs, rows).unwrap()
    }

    #[test]
    fn intervals_cover_as_often_as_they_claim() {
        let mut random = fastrand::Rng::with_seed(1);
        for (truth, pairs, rows) in [(1.0, 6, 1), (1.0, 20, 1), (1.3, 20, 1), (1.0, 20, 12)] {
            let mut covers = || {
                let ratio = simulate(&mut random, truth, pairs, rows);
                (ratio.low..=ratio.high).contains(&truth)
            };
            let covered = (0..2000).filter(|_| (0..rows).all(|_| covers())).count();
            println!("ratio {truth}, {pairs} pairs, {rows} rows: {covered} of 2000 covered");
            // 1900 is 95%, and the simulation's own standard error is 10.
            assert!(covered >= 1880);
        }
    }

    #[test]
    fn a_real_difference_is_shown() {
        let mut random = fastrand::Rng::with_seed(1);
        let shown = (0..500)
            .filter(|_| simulate(&mut random, 1.2, 20, 1).difference() == Difference::Higher)
            .count();
        println!("a ratio of 1.2 was shown in {shown} of 500");
        assert!(shown >= 450);
    }
}
