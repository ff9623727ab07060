//! Keeps MPI bug reports as cases, and reruns them on real MPIs and on a bundled runtime.
//!
//! The only stable part of this library is [`nextest`]. The rest is one pipeline, which every
//! command calls:
//!
//! ```text
//! case + mpi -> plan -> build -> launch -> outcome -> verdict -> result
//! ```

mod bisect;
mod build;
mod cache;
mod case;
mod check;
#[doc(hidden)]
pub mod cli;
mod cluster;
mod compare;
mod error;
mod hunt;
mod intake;
mod interrupt;
mod job;
mod launch;
mod logs;
mod mpi;
pub mod nextest;
mod outcome;
mod pipeline;
mod plan;
mod repeat;
mod report;
mod requirements;
mod result;
mod snapshot;
mod stats;
mod tally;
mod terminal;
mod throttle;
mod verdict;

fn is_switched_on(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Property tests run the same cases every time, and leave no files.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
