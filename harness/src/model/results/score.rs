//! Matching failures per second, and how two such rates compare.

use serde::Serialize;

use crate::model::{Judgement, rate_interval};

/// The runs of one setting.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Score {
    pub runs: u64,
    pub matched: u64,
    pub unrelated: u64,
    pub cut: u64,
    pub seconds: f64,
    #[serde(skip)]
    matched_seconds: f64,
    #[serde(skip)]
    squared_seconds: f64,
}

/// How many times sooner, with a 95% interval. With no failure to divide by, there is only `low`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Speedup {
    pub estimate: Option<f64>,
    pub low: f64,
    pub high: Option<f64>,
}

impl Score {
    pub fn add(&mut self, judgement: Judgement, seconds: f64) {
        self.runs += 1;
        self.seconds += seconds;
        self.squared_seconds += seconds * seconds;
        match judgement {
            Judgement::Clean => {}
            Judgement::Unrelated => self.unrelated += 1,
            Judgement::TooSlow => self.cut += 1,
            Judgement::Matched => {
                self.matched += 1;
                self.matched_seconds += seconds;
            }
        }
    }

    pub fn per_second(&self) -> f64 {
        self.matched as f64 / self.seconds.max(f64::MIN_POSITIVE)
    }

    /// The variance of the count of failures over a Poisson count's. It is above 1 where failing
    /// runs are the quick ones, since they then come in bursts.
    fn dispersion(&self) -> f64 {
        let rate = self.per_second();
        let excess = rate * (rate * self.squared_seconds - 2.0 * self.matched_seconds);
        1.0 + excess / self.matched.max(1) as f64
    }

    /// Given their sum, two Poisson counts split as a binomial whose odds are the rates' ratio.
    pub fn speedup_over(&self, start: &Self) -> Option<Speedup> {
        if self.matched + start.matched == 0 || self.runs == 0 || start.runs == 0 {
            return None;
        }
        let dispersion = self.dispersion().max(start.dispersion()).max(1.0);
        let [own, other] =
            [self, start].map(|side| (side.matched as f64 / dispersion).round() as u64);
        let share = rate_interval(own, own + other);
        let ratio = |share: f64| share / (1.0 - share) * start.seconds / self.seconds;
        Some(Speedup {
            estimate: (start.matched > 0).then(|| self.per_second() / start.per_second()),
            low: ratio(share.low),
            high: (share.high < 1.0).then(|| ratio(share.high)),
        })
    }
}
