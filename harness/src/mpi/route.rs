//! Where ranks run: here, on named hosts, or in a Slurm allocation.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use super::cache::{Cache, digest};
use super::scripts::scripts;
use super::toolchain::Toolchain;
use crate::exec::hosts::Host;
use crate::exec::{hosts, slurm};
use crate::model::{Context, Ranks, Result, Unavailable, flag_words, shell_line, strings};

#[derive(Clone, Debug, Default)]
pub struct ClusterOptions {
    /// Each once. With none, and without `slurm`, ranks run here.
    pub hosts: Vec<Host>,
    pub ranks_per_host: Option<NonZeroU32>,
    pub remote_shell: Option<String>,
    pub listen: Option<IpAddr>,
    pub slurm: bool,
    pub slurm_mpi: Option<String>,
}

/// Hosts other than this one, ready to be launched on.
#[derive(Clone, Debug)]
pub struct Route {
    pub hosts: Vec<Host>,
    pub ranks_per_host: Option<NonZeroU32>,
    pub starter: Starter,
    /// Where the ranks' agents find the supervisor.
    pub address: IpAddr,
    pub shared: PathBuf,
}

#[derive(Clone, Debug)]
pub enum Starter {
    /// The MPI's own launcher, with a remote shell if one was named.
    Launcher(Option<PathBuf>),
    /// With a plugin, if not the family's usual one.
    Srun(Option<String>),
}

impl ClusterOptions {
    pub fn is_local(&self) -> bool {
        !self.slurm && self.hosts.is_empty()
    }

    /// How many hosts a job of this size would use.
    pub fn hosts_used(&self, ranks: Ranks) -> Result<usize> {
        if self.is_local() {
            return Ok(1);
        }
        hosts::place(&self.hosts()?, ranks.get(), self.ranks_per_host).map(|counts| counts.len())
    }

    fn hosts(&self) -> Result<Vec<Host>> {
        if self.slurm {
            slurm::allocated_hosts()
        } else {
            Ok(self.hosts.clone())
        }
    }

    /// The flags that give these options again.
    pub fn flags(&self) -> Vec<String> {
        let hosts = (!self.hosts.is_empty()).then(|| strings(&self.hosts).join(","));
        [
            strings(self.slurm.then_some("--slurm")),
            flag_words("--hosts", hosts),
            flag_words("--ranks-per-host", self.ranks_per_host),
            flag_words("--remote-shell", &self.remote_shell),
            flag_words("--listen", self.listen),
            flag_words("--slurm-mpi", &self.slurm_mpi),
        ]
        .concat()
    }

    /// None if this MPI's ranks are to run right here.
    pub fn route(&self, tools: &Toolchain, cache: &Cache) -> Result<Option<Route>> {
        if self.is_local() {
            return Ok(None);
        }
        let hosts = self.hosts()?;
        let is_only_here = self.slurm && slurm::is_on_only_node(&hosts);
        if tools
            .facts
            .get("origin")
            .is_some_and(|origin| origin == "bundled")
        {
            return match is_only_here {
                true => Ok(None),
                false => Err(Unavailable::BundledOnOtherHost.into()),
            };
        }
        let starter = if self.slurm {
            Starter::Srun(self.slurm_mpi.clone().or(tools.slurm_mpi.clone()))
        } else if tools
            .container
            .as_ref()
            .is_some_and(|container| container.holds_launcher)
        {
            return Err(Unavailable::HostLauncher.into());
        } else {
            let shell = self.remote_shell.as_deref();
            Starter::Launcher(
                shell
                    .map(|shell| as_one_program(shell, cache))
                    .transpose()?,
            )
        };
        let names: Vec<&str> = hosts.iter().map(|host| host.name.as_str()).collect();
        let address = match self.listen {
            Some(address) => address,
            None => hosts::own_address(if is_only_here { &[] } else { &names })?,
        };
        Ok(Some(Route {
            hosts,
            ranks_per_host: self.ranks_per_host,
            starter,
            address,
            shared: cache.area("jobs"),
        }))
    }
}

/// Hydra takes no arguments for its remote shell, and Open MPI splits the path at spaces.
fn as_one_program(command: &str, cache: &Cache) -> Result<PathBuf> {
    let command = if command.contains('/') && Path::new(command).is_file() {
        let path = std::path::absolute(command).cannot("find the remote shell")?;
        shell_line([path.display().to_string()])
    } else {
        command.into()
    };
    let name = "remote-shell";
    Ok(scripts(&[(name, format!("exec {command} \"$@\""))], cache)?.join(name))
}

impl Route {
    /// Changes whenever a probe through this route must be made again.
    pub fn key(&self) -> String {
        match &self.starter {
            Starter::Launcher(shell) => {
                let first_two: Vec<_> = self.hosts.iter().take(2).map(|host| &host.name).collect();
                digest(&(first_two, shell))
            }
            Starter::Srun(plugin) => digest(&(plugin, std::env::var("SLURM_CLUSTER_NAME").ok())),
        }
    }

    /// Without limits, so that a probe's two ranks fit, and use two hosts if there are two.
    pub fn unlimited(mut self) -> Self {
        self.hosts.iter_mut().for_each(|host| host.slots = None);
        self.ranks_per_host = None;
        self
    }

    pub fn is_srun(&self) -> bool {
        matches!(self.starter, Starter::Srun(_))
    }
}
