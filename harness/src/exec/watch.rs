//! Hung or slow: follows each rank through the call interposer's table.
//!
//! Ranks spin while they wait, so their use of the processor says nothing. A job is stalled when
//! every live rank waits in MPI and no call completes.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::interposer::{Slot, Table, call_name};
use super::{processes, stacks};

pub const DEFAULT_STALL: Duration = Duration::from_secs(2);

/// A thread that works this long between two tests is computing, not polling.
const WORK_PER_POLL: Duration = Duration::from_micros(100);
/// Processor time below this, between two samples, is a sleeping thread's.
const IDLE_WORK: Duration = Duration::from_millis(2);

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Watch {
    pub ranks: u32,
    /// Without it the job runs to its time limit, since one legal call can take long.
    pub stall: Option<Duration>,
}

/// What the interposer saw, as the job ended.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RankActivity {
    /// Processes that the launcher started as ranks, whether or not they reached MPI.
    pub processes: u32,
    /// The MPI library that the ranks loaded.
    pub library: Option<PathBuf>,
    /// The ranks that reached MPI, in order.
    pub ranks: Vec<RankState>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RankState {
    pub rank: i32,
    /// The call that it was in, or was polling with.
    pub call: Option<String>,
    pub finalized: bool,
    pub exit: Option<RankExit>,
    /// Function names, innermost first. Taken only from a job that had to be stopped.
    pub stack: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum RankExit {
    ByProgram(i32),
    /// The library ended the process from inside a call.
    ByLibrary(i32),
    Abort(i32),
}

/// One thread, at one moment.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
struct Sample {
    slot: Slot,
    alive: bool,
    /// Time on a processor, and time spent ready and waiting for one.
    worked: Duration,
    queued: Duration,
}

impl Sample {
    fn take(slot: Slot) -> Self {
        let times =
            std::fs::read_to_string(format!("/proc/{}/task/{}/schedstat", slot.pid, slot.tid))
                .unwrap_or_default();
        let mut times = times
            .split_whitespace()
            .flat_map(str::parse)
            .map(Duration::from_nanos);
        Self {
            slot,
            alive: processes::is_alive(slot.tid),
            worked: times.next().unwrap_or_default(),
            queued: times.next().unwrap_or_default(),
        }
    }
}

/// Every thread that has called MPI, at one moment.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(super) struct Samples {
    samples: Vec<Sample>,
    overflowed: bool,
}

pub(super) fn sample(table: &mut Table) -> Samples {
    let contents = table.read();
    Samples {
        samples: contents.slots.into_iter().map(Sample::take).collect(),
        overflowed: contents.overflowed,
    }
}

impl Samples {
    /// Adds another host's threads, whose ids `renumber` makes unique.
    pub fn extend(&mut self, other: &Self, mut renumber: impl FnMut(i32) -> i32) {
        self.overflowed |= other.overflowed;
        for mut sample in other.samples.iter().copied() {
            (sample.slot.pid, sample.slot.tid) =
                (renumber(sample.slot.pid), renumber(sample.slot.tid));
            self.samples.push(sample);
        }
    }
}

/// Measures for how long a job has been stalled.
#[derive(Debug, Default)]
struct StallTimer {
    ranks: usize,
    /// A thread that has not polled for this long has gone on to something else.
    poll_gap: Duration,
    /// By thread: its last sample, and the time since its last poll.
    threads: HashMap<i32, (Sample, Duration)>,
    wall: Duration,
    /// Leaves out time in which a rank wanted a processor and got none, and time in `MPI_Init`,
    /// so that a loaded machine does not turn a slow run into a hang.
    scheduled: Duration,
}

impl StallTimer {
    fn advance(&mut self, samples: &[Sample], elapsed: Duration) {
        let mut moving = false;
        let mut descheduled = Duration::ZERO;
        let mut waits_by_process: BTreeMap<i32, bool> = BTreeMap::new();
        for now in samples {
            let (before, since_poll) = self.threads.entry(now.slot.tid).or_default();
            let polls = now.slot.empty_polls.saturating_sub(before.slot.empty_polls);
            *since_poll = if polls > 0 {
                Duration::ZERO
            } else {
                *since_poll + elapsed
            };
            moving |= now.slot.completed != before.slot.completed;
            if now.alive {
                let polling = now.slot.empty_poll != 0 && *since_poll <= self.poll_gap;
                let allowed =
                    IDLE_WORK + WORK_PER_POLL.saturating_mul(polls.try_into().unwrap_or(u32::MAX));
                moving |= now.slot.call == 0 && now.worked.saturating_sub(before.worked) > allowed;
                *waits_by_process.entry(now.slot.pid).or_default() |= now.slot.call != 0 || polling;
                let starting = now.slot.completed == 0
                    && call_name(now.slot.call).is_some_and(|call| call.contains("Init"));
                descheduled = descheduled.max(if starting {
                    elapsed
                } else {
                    now.queued.saturating_sub(before.queued)
                });
            }
            *before = *now;
        }
        let arrived = samples
            .iter()
            .map(|sample| sample.slot.pid)
            .collect::<std::collections::HashSet<_>>()
            .len();
        let all_wait = arrived >= self.ranks
            && !waits_by_process.is_empty()
            && waits_by_process.values().all(|waits| *waits);
        if all_wait && !moving {
            self.wall += elapsed;
            self.scheduled += elapsed.saturating_sub(descheduled);
        } else {
            (self.wall, self.scheduled) = Default::default();
        }
    }
}

#[derive(Debug)]
pub(super) struct Watcher {
    overflowed: bool,
    stall: Option<Duration>,
    /// The length of stall that makes a job at its time limit a hang.
    stall_at_limit: Duration,
    timer: StallTimer,
    last_sample: Instant,
}

impl Watcher {
    pub fn new(watch: &Watch, timeout: Duration) -> Self {
        let stall_at_limit = watch.stall.unwrap_or(DEFAULT_STALL).min(timeout / 2);
        Self {
            overflowed: false,
            stall: watch.stall,
            stall_at_limit,
            timer: StallTimer {
                ranks: watch.ranks as usize,
                poll_gap: stall_at_limit * 3 / 4,
                ..StallTimer::default()
            },
            last_sample: Instant::now(),
        }
    }

    /// `samples` is None if there is nothing new to go by.
    pub fn is_stalled(&mut self, samples: Option<Samples>, at_time_limit: bool) -> bool {
        if let Some(samples) = samples {
            let elapsed = std::mem::replace(&mut self.last_sample, Instant::now()).elapsed();
            self.timer.advance(&samples.samples, elapsed);
            self.overflowed = samples.overflowed;
        }
        let stalled_early = self
            .stall
            .is_some_and(|stall| self.timer.scheduled >= stall);
        !self.overflowed
            && (stalled_early || at_time_limit && self.timer.wall >= self.stall_at_limit)
    }
}

/// `stopped` says that the ranks are still there, and worth a look at their stacks.
pub(super) fn activity(table: &mut Table, stopped: bool) -> RankActivity {
    let contents = table.read();
    let mut by_process: BTreeMap<(i32, i32), (RankState, i32)> = BTreeMap::new();
    for slot in &contents.slots {
        let (state, thread) = by_process
            .entry((slot.rank, slot.pid))
            .or_insert((RankState::default(), slot.tid));
        state.rank = slot.rank;
        state.finalized |= slot.finalized;
        state.exit = state.exit.or(slot.exit);
        let polled = if stopped { slot.empty_poll } else { 0 };
        if state.call.is_none()
            && let Some(call) = call_name(slot.call).or(call_name(polled))
        {
            (state.call, *thread) = (Some(call), slot.tid);
        }
    }
    if stopped {
        let threads: Vec<(i32, i32)> = by_process
            .iter()
            .map(|((_, pid), (_, tid))| (*pid, *tid))
            .collect();
        for ((state, _), stack) in by_process.values_mut().zip(stacks::of(&threads)) {
            state.stack = stack;
        }
    }
    RankActivity {
        processes: contents.processes,
        library: contents.library,
        ranks: by_process.into_values().map(|(state, _)| state).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_millis(100);
    const BARRIER: i32 = 44;

    /// Rank 0 spins in a call; `other` gives rank 1 at each of 30 looks.
    fn timer_with(other: impl Fn(u32, &mut Sample)) -> StallTimer {
        let mut timer = StallTimer {
            ranks: 2,
            poll_gap: INTERVAL * 15,
            ..StallTimer::default()
        };
        for look in 0..=30 {
            let rank = |pid| Sample {
                slot: Slot {
                    pid,
                    tid: pid,
                    completed: 1,
                    ..Slot::default()
                },
                alive: true,
                ..Sample::default()
            };
            let mut samples = [rank(1), rank(2)];
            (samples[0].slot.call, samples[0].worked) = (BARRIER, INTERVAL * look);
            other(look, &mut samples[1]);
            timer.advance(&samples, INTERVAL);
        }
        timer
    }

    fn polling(polls_per_look: u64) -> impl Fn(u32, &mut Sample) {
        move |look, rank| {
            (rank.slot.empty_poll, rank.slot.empty_polls) = (7, polls_per_look * u64::from(look));
            rank.worked = INTERVAL * look;
        }
    }

    #[test]
    fn waiting_polling_and_dead_ranks_stand_still() {
        assert_eq!(
            timer_with(|_, rank| rank.slot.call = BARRIER).scheduled,
            INTERVAL * 30
        );
        assert_eq!(timer_with(polling(100_000)).scheduled, INTERVAL * 30);
        assert_eq!(
            timer_with(|_, rank| rank.alive = false).scheduled,
            INTERVAL * 30
        );
    }

    #[test]
    fn a_rank_that_computes_sleeps_or_completes_calls_does_not() {
        assert!(
            timer_with(|look, rank| rank.worked = INTERVAL * look)
                .wall
                .is_zero()
        );
        assert!(timer_with(|_, _| ()).wall.is_zero());
        assert!(timer_with(polling(10)).wall.is_zero());
        assert!(
            timer_with(|_, rank| (rank.slot.empty_poll, rank.slot.empty_polls) = (7, 1))
                .wall
                .is_zero()
        );
        assert!(
            timer_with(|look, rank| (rank.slot.call, rank.slot.completed) = (BARRIER, look.into()))
                .wall
                .is_zero()
        );
    }

    #[test]
    fn time_without_a_processor_does_not_count() {
        let starved = timer_with(|look, rank| {
            (rank.slot.call, rank.queued) = (BARRIER, INTERVAL * look * 9 / 10)
        });
        assert_eq!(
            (starved.wall, starved.scheduled),
            (INTERVAL * 30, INTERVAL * 3)
        );
    }

    #[test]
    fn a_slow_start_does_not_count() {
        let starting = timer_with(|_, rank| (rank.slot.call, rank.slot.completed) = (1, 0));
        assert!(starting.scheduled.is_zero());
    }
}
