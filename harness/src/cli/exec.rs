//! `exec`: any command, with one MPI's programs first on PATH.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::model::{Context, Exit, Result, Spec};
use crate::mpi::Mpi;
use crate::mpi::cache::Cache;
use crate::mpi::launch::LaunchOptions;
use crate::mpi::scripts::shims;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// One MPI, as for --mpi
    spec: Spec,
    /// The command and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Args {
    /// Returns only on failure: the command takes this process's place, and gives its own status.
    pub fn execute(self, cache: Cache) -> Result<Exit> {
        let mpi = Mpi::resolve(&self.spec, &LaunchOptions::default(), &cache)?;
        let mut env = mpi.tools.run_environment();
        (mpi.traits().prepare)(&mut env);
        env.prepend("PATH", &shims(&mpi, &cache)?);
        let mut command = Command::new(&self.command[0]);
        env.apply_to(&mut command);
        let cause = command.args(&self.command[1..]).exec();
        Err(cause).cannot_at("run", self.command[0].as_ref())
    }
}
