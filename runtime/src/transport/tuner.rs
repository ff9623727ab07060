//! Finds the faster of two paths for a recurring transfer, by timing both now and then.

use std::time::Duration;

/// Runs in a row that each path gets in a trial. The first ones find the caches as the other left them.
const TRIAL: usize = 6;
/// The runs at which the first trials begin. A transfer that is seldom done gets none, and takes the first path.
const EARLY_TRIALS: [usize; 3] = [16, 64, 256];
/// Runs between the later trials.
const PERIOD: usize = 1024;

/// The caller says what each means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Path {
    First,
    Second,
}

#[derive(Default)]
pub struct PathTuner {
    runs: usize,
    /// Seconds a byte in each path's latest runs. The least counts, since noise only ever adds time.
    costs: [[f32; TRIAL]; 2],
}

impl PathTuner {
    pub fn next(&self) -> Path {
        let [first, second] = self
            .costs
            .map(|costs| costs.into_iter().fold(f32::MAX, f32::min));
        let latest_trial = match self.runs / PERIOD {
            0 => EARLY_TRIALS.into_iter().rfind(|&start| start <= self.runs),
            periods => Some(periods * PERIOD),
        };
        match latest_trial.map_or(0, |start| (self.runs - start) / TRIAL) {
            0 => Path::First,
            1 => Path::Second,
            _ if first <= second => Path::First,
            _ => Path::Second,
        }
    }

    pub fn record(&mut self, path: Path, bytes: usize, time: Duration) {
        let costs = &mut self.costs[path as usize];
        costs.rotate_right(1);
        costs[0] = time.as_secs_f32() / bytes as f32;
        self.runs += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// How many of `runs` take the first path, when the paths take these microseconds.
    fn firsts(tuner: &mut PathTuner, runs: usize, times: [u64; 2]) -> usize {
        let mut run = || {
            let path = tuner.next();
            tuner.record(path, 1 << 20, Duration::from_micros(times[path as usize]));
            path
        };
        (0..runs).filter(|_| run() == Path::First).count()
    }

    #[test]
    fn a_rare_transfer_takes_the_first_path() {
        assert_eq!(firsts(&mut PathTuner::default(), 20, [65, 40]), 20);
    }

    #[test]
    fn a_path_that_slows_down_is_dropped_before_the_next_trial() {
        let mut tuner = PathTuner::default();
        firsts(&mut tuner, 100, [40, 65]);
        assert_eq!(firsts(&mut tuner, 100, [250, 65]), TRIAL);
    }

    #[test]
    fn a_few_interrupted_runs_do_not_change_the_choice() {
        let mut tuner = PathTuner::default();
        firsts(&mut tuner, 100, [40, 65]);
        firsts(&mut tuner, TRIAL - 1, [4000, 65]);
        assert_eq!(firsts(&mut tuner, 100, [40, 65]), 100);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_slower_path_is_taken_only_in_trials(
            earlier in (PERIOD..3 * PERIOD, [1..1000u64, 1..1000]),
            times in [1..1000u64, 1..1000],
        ) {
            let mut tuner = PathTuner::default();
            firsts(&mut tuner, earlier.0, earlier.1);
            firsts(&mut tuner, PERIOD, times);
            let wanted = if times[0] <= times[1] { PERIOD - TRIAL } else { TRIAL };
            prop_assert_eq!(firsts(&mut tuner, PERIOD, times), wanted);
        }
    }
}
