//! Finds the faster of two ways to do a recurring job, by timing both now and then.

use std::time::Duration;

/// Runs in a row that each way gets in a trial. The first ones find the caches as the other left them.
const TRIAL: usize = 6;
/// The runs at which the first trials begin. A job that is seldom done gets none, and goes the first way.
const EARLY_TRIALS: [usize; 3] = [16, 64, 256];
/// Runs between the later trials.
const PERIOD: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    First,
    Second,
}

#[derive(Default)]
pub struct Contest {
    runs: usize,
    /// Seconds a byte in each way's latest runs. The least counts, since noise only ever adds time.
    costs: [[f32; TRIAL]; 2],
}

impl Contest {
    pub fn next(&self) -> Way {
        let [first, second] = self
            .costs
            .map(|costs| costs.into_iter().fold(f32::MAX, f32::min));
        let latest_trial = match self.runs / PERIOD {
            0 => EARLY_TRIALS.into_iter().rfind(|&start| start <= self.runs),
            periods => Some(periods * PERIOD),
        };
        match latest_trial.map_or(0, |start| (self.runs - start) / TRIAL) {
            0 => Way::First,
            1 => Way::Second,
            _ if first <= second => Way::First,
            _ => Way::Second,
        }
    }

    pub fn record(&mut self, way: Way, bytes: usize, time: Duration) {
        let costs = &mut self.costs[way as usize];
        costs.rotate_right(1);
        costs[0] = time.as_secs_f32() / bytes as f32;
        self.runs += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// How many of `runs` go the first way, when the ways take these microseconds.
    fn firsts(contest: &mut Contest, runs: usize, times: [u64; 2]) -> usize {
        let mut run = || {
            let way = contest.next();
            contest.record(way, 1 << 20, Duration::from_micros(times[way as usize]));
            way
        };
        (0..runs).filter(|_| run() == Way::First).count()
    }

    #[test]
    fn a_rare_job_goes_the_first_way() {
        assert_eq!(firsts(&mut Contest::default(), 20, [65, 40]), 20);
    }

    #[test]
    fn a_winner_that_slows_down_is_dropped_before_the_next_trial() {
        let mut contest = Contest::default();
        firsts(&mut contest, 100, [40, 65]);
        assert_eq!(firsts(&mut contest, 100, [250, 65]), TRIAL);
    }

    #[test]
    fn a_winner_outlasts_a_few_interrupted_runs() {
        let mut contest = Contest::default();
        firsts(&mut contest, 100, [40, 65]);
        firsts(&mut contest, TRIAL - 1, [4000, 65]);
        assert_eq!(firsts(&mut contest, 100, [40, 65]), 100);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn whatever_came_before_the_slower_way_is_left_only_its_trials(
            earlier in (PERIOD..3 * PERIOD, [1..1000u64, 1..1000]),
            times in [1..1000u64, 1..1000],
        ) {
            let mut contest = Contest::default();
            firsts(&mut contest, earlier.0, earlier.1);
            firsts(&mut contest, PERIOD, times);
            let wanted = if times[0] <= times[1] { PERIOD - TRIAL } else { TRIAL };
            prop_assert_eq!(firsts(&mut contest, PERIOD, times), wanted);
        }
    }
}
