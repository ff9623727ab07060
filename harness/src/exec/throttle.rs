//! Chooses how many jobs run side by side.
//!
//! No fixed number suits: a failing Open MPI launcher mostly sleeps, so eight at once are six times
//! faster, while spinning ranks that share a core crawl. So the limit rises while processors are
//! measured idle and memory lasts, and falls when they are overrun.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use rustix::thread::sched_getaffinity;

use super::interrupt;
use crate::model::Result;

const MEASURE_EVERY: Duration = Duration::from_millis(100);
const MOST_JOBS_A_CORE: usize = 4;

pub struct Throttle {
    most: usize,
    state: Mutex<State>,
    freed: Condvar,
}

struct State {
    running: usize,
    limit: usize,
    /// None if the limit is fixed.
    meter: Option<LoadMeter>,
}

/// Permission to run one job.
struct Permit<'a>(&'a Throttle);

impl Throttle {
    /// With `jobs`, exactly that many run.
    pub fn new(jobs: Option<NonZeroUsize>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let state = State {
            running: 0,
            limit: jobs.map_or(1, NonZeroUsize::get),
            meter: jobs.is_none().then(|| LoadMeter::new(cores)),
        };
        Self {
            most: jobs.map_or(cores * MOST_JOBS_A_CORE, NonZeroUsize::get),
            state: Mutex::new(state),
            freed: Condvar::new(),
        }
    }

    /// Calls `work` with 0, 1, 2 and so on below `count`, side by side, until each thread's breaks.
    pub fn repeat(&self, count: u64, work: impl Fn(u64) -> ControlFlow<()> + Sync) {
        let next = AtomicU64::new(0);
        let worker = || loop {
            let _permit = self.acquire();
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= count || work(index).is_break() {
                return;
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..count.min(self.most as u64) {
                scope.spawn(worker);
            }
        });
    }

    /// Gives `work`'s result for each item to `deliver`, in the items' order. After Ctrl-C it gives
    /// those that had finished.
    pub fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync,
        deliver: impl FnMut(R) + Send,
    ) {
        let queue = Mutex::new((0, BTreeMap::new(), deliver));
        self.repeat(items.len() as u64, |index| {
            let item = (!interrupt::requested()).then(|| &items[index as usize]);
            let Some(Ok(result)) = item.map(&work) else {
                return ControlFlow::Break(());
            };
            let (due, finished, deliver) = &mut *queue.lock().expect("no holder panics");
            finished.insert(index, result);
            while let Some(result) = finished.remove(due) {
                deliver(result);
                *due += 1;
            }
            ControlFlow::Continue(())
        });
        let (_, finished, deliver) = queue.into_inner().expect("no holder panics");
        finished.into_values().for_each(deliver);
    }

    fn acquire(&self) -> Permit<'_> {
        let mut state = self.state.lock().expect("no holder panics");
        loop {
            let State {
                running,
                limit,
                meter,
            } = &mut *state;
            if let Some(load) = meter.as_mut().and_then(LoadMeter::read) {
                *limit = load.next_limit(*limit, *running).clamp(1, self.most);
            }
            if running < limit {
                *running += 1;
                return Permit(self);
            }
            state = self
                .freed
                .wait_timeout(state, MEASURE_EVERY)
                .expect("no holder panics")
                .0;
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        if let Ok(mut state) = self.0.state.lock() {
            state.running -= 1;
        }
        self.0.freed.notify_one();
    }
}

/// The machine, since it was last measured.
#[derive(Clone, Copy, Debug)]
struct Load {
    cores: usize,
    idle_cores: f64,
    runnable_threads: usize,
    free_memory: u64,
    /// The fall in free memory since the first job began.
    used_memory: u64,
}

impl Load {
    fn next_limit(&self, limit: usize, running: usize) -> usize {
        let memory_per_job = self.used_memory / running.max(1) as u64;
        if self.free_memory < 2 * memory_per_job || self.free_memory < self.used_memory / 2 {
            limit.min(running).saturating_sub(1)
        } else if self.idle_cores >= 0.3 && running + 1 >= limit {
            // One job may take two cores, and a large machine should not fill one job at a time.
            limit + (self.idle_cores as usize / 4).max(1)
        } else if self.idle_cores < 0.05 && self.runnable_threads > 2 * self.cores + 1 {
            limit - 1
        } else {
            limit
        }
    }
}

struct LoadMeter {
    cores: usize,
    first_free_memory: u64,
    measured_at: Instant,
    idle_ticks: u64,
}

impl LoadMeter {
    fn new(cores: usize) -> Self {
        Self {
            cores,
            first_free_memory: available_memory(),
            measured_at: Instant::now(),
            idle_ticks: processor_use().0,
        }
    }

    fn read(&mut self) -> Option<Load> {
        let elapsed =
            Some(self.measured_at.elapsed()).filter(|elapsed| *elapsed >= MEASURE_EVERY)?;
        let (idle_ticks, runnable_threads) = processor_use();
        let idle_seconds = idle_ticks.saturating_sub(self.idle_ticks) as f64
            / rustix::param::clock_ticks_per_second() as f64;
        (self.measured_at, self.idle_ticks) = (Instant::now(), idle_ticks);
        let free_memory = available_memory();
        Some(Load {
            cores: self.cores,
            idle_cores: (idle_seconds / elapsed.as_secs_f64()).min(self.cores as f64),
            runnable_threads,
            free_memory,
            used_memory: self.first_free_memory.saturating_sub(free_memory),
        })
    }
}

/// The idle ticks of the processors that this process may use, and the threads ready to run.
fn processor_use() -> (u64, usize) {
    let allowed = sched_getaffinity(None).ok();
    let (mut idle, mut runnable) = (0, 0);
    for line in std::fs::read_to_string("/proc/stat")
        .unwrap_or_default()
        .lines()
    {
        let mut words = line.split_whitespace();
        let name = words.next().unwrap_or_default();
        let cpu = name
            .strip_prefix("cpu")
            .and_then(|number| number.parse().ok());
        if cpu.is_some_and(|cpu| {
            cpu < rustix::thread::CpuSet::MAX_CPU && allowed.is_some_and(|set| set.is_set(cpu))
        }) {
            // The fourth and fifth figures: idle, and waiting for the disk.
            idle += words
                .skip(3)
                .take(2)
                .flat_map(str::parse::<u64>)
                .sum::<u64>();
        } else if name == "procs_running" {
            runnable = words.flat_map(str::parse::<usize>).sum();
        }
    }
    (idle, runnable)
}

/// The bytes that can be used without swapping, within this container's limit if it has one.
pub fn available_memory() -> u64 {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let figure = |text: &str, name: &str| {
        text.lines().find_map(|line| {
            line.strip_prefix(name)?
                .split_whitespace()
                .next()?
                .parse::<u64>()
                .ok()
        })
    };
    let host = figure(&read("/proc/meminfo"), "MemAvailable:")
        .map_or(u64::MAX, |kibibytes| kibibytes << 10);
    let limit = figure(&read("/sys/fs/cgroup/memory.max"), "");
    let container = limit.map(|limit| {
        limit.saturating_sub(figure(&read("/sys/fs/cgroup/memory.stat"), "anon ").unwrap_or(0))
    });
    host.min(container.unwrap_or(u64::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDLE: Load = Load {
        cores: 2,
        idle_cores: 1.5,
        runnable_threads: 1,
        free_memory: 8 << 30,
        used_memory: 1 << 20,
    };

    #[test]
    fn the_limit_follows_the_processors() {
        assert_eq!(IDLE.next_limit(3, 3), 4);
        assert_eq!(
            Load {
                idle_cores: 0.0,
                runnable_threads: 3,
                ..IDLE
            }
            .next_limit(3, 3),
            3
        );
        assert_eq!(
            Load {
                idle_cores: 0.0,
                runnable_threads: 7,
                ..IDLE
            }
            .next_limit(3, 3),
            2
        );
    }

    #[test]
    fn an_unused_limit_does_not_rise() {
        assert_eq!(IDLE.next_limit(5, 1), 5);
    }

    #[test]
    fn scarce_memory_beats_idle_processors() {
        assert_eq!(
            Load {
                free_memory: 3 << 30,
                used_memory: 6 << 30,
                ..IDLE
            }
            .next_limit(3, 3),
            2
        );
    }
}
