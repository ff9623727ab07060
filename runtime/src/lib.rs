//! A multi-process, shared-memory MPI with the MPICH ABI.
//!
//! Each paragraph of modules below is a layer, which uses no later one. `tests/layers.rs` enforces
//! that. Only the modules with an `allow` may hold unsafe code.

#![deny(unsafe_code)]

// Errors, settings and the operating system.
#[macro_use]
mod error;
#[macro_use]
mod report;
mod abi;
mod handle;
mod random;
mod rules;
mod settings;
#[allow(unsafe_code)]
mod sys;

// Queues and locks in shared memory.
#[allow(unsafe_code)]
mod shm;

// Plain data, and views of the program's memory and functions.
mod attribute;
#[allow(unsafe_code)]
mod callback;
mod datatype;
mod group;
mod info;
#[allow(unsafe_code)]
mod memory;
mod op;
mod representation;

// The memory that the ranks share, and the ways in which bytes move between them.
#[allow(unsafe_code)]
mod heap;
#[allow(unsafe_code)]
mod mailbox;
mod transport;
#[allow(unsafe_code)]
mod world;

// What handles name.
mod always_available;
mod comm;
mod file;
mod message;
mod objects;
mod plan;
mod request;
mod session;
mod topology;
mod window;

// The core. Its modules use each other, since any call that waits must advance every protocol.
mod coll;
mod completion;
mod hooks;
mod p2p;
mod progress;
mod state;

// Calls that are built on the core.
mod comm_create;
mod io;
mod keyval;
mod rma;

// The implementations of the hooks.
mod check;
mod fault;

// The ways in.
#[allow(unsafe_code)]
mod api;
mod launcher;
mod lifecycle;

pub use launcher::mpiexec;

/// The whole of `mpi.h`.
pub const HEADER: &str = include_str!(concat!(env!("OUT_DIR"), "/prefix/include/mpi.h"));

/// Property tests run the same cases every time, and leave no files.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
