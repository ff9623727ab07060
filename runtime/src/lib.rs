//! A multi-process, shared-memory MPI with the MPICH ABI.
//!
//! From the outside in:
//!
//! - `api` holds the C entry points, one file for each chapter of the standard. Each goes through
//!   `state::enter`, and all blocking goes through `Runtime::wait_until`, which yields
//!   as `crowd` allows.
//! - `rma`, `p2p`, `coll`, `comm`, `datatype` and `op` do the work.
//! - `remote` reaches another rank's private memory, `heap` hands out shared memory, and `job` lays
//!   out the one memory file that the ranks and the `launcher` share.
//! - `shm` holds the queues and locks that live in that file.
//! - `check` and `fault` are the seams for the costly analysis and for the fault models.

#[macro_use]
mod error;

mod abi;
mod api;
mod attribute;
mod check;
mod coll;
mod comm;
mod crowd;
mod datatype;
mod fault;
mod group;
mod handle;
mod heap;
mod info;
mod launcher;
mod op;
mod p2p;
mod pointer;
mod remote;
mod report;
mod request;
mod rma;
mod rules;
mod shm;
mod world;

mod state;
mod sys;
mod topology;
mod wait;

pub use launcher::mpiexec;

/// Property tests run the same cases every time, and leave no files.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
