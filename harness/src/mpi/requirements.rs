//! Whether this machine and an MPI have what a case needs.

use std::fs;

use super::Mpi;
use super::build::has_function;
use super::cache::Cache;
use super::launch::LaunchOptions;
use crate::exec::health;
use crate::exec::throttle::available_memory;
use crate::model::{Family, Fingerprint, Result, Size, Unavailable, Variant, Version, strings};

fn require(met: bool, need: impl FnOnce() -> String) -> Result<()> {
    if met {
        Ok(())
    } else {
        Err(Unavailable::Requirement(need()).into())
    }
}

/// Checked first, so that no MPI is installed for a cell that cannot run.
pub fn check_host(variant: &Variant, options: &LaunchOptions) -> Result<()> {
    let needs = &variant.requires;
    if let Some(arch) = &needs.arch {
        let machine = rustix::system::uname()
            .machine()
            .to_string_lossy()
            .into_owned();
        let usual_name = match arch.as_str() {
            "arm64" => "aarch64",
            "amd64" | "x86-64" => "x86_64",
            other => other,
        };
        require(usual_name == machine, || {
            format!("{arch}, and this is {machine}")
        })?;
    }
    require(!needs.infiniband || has_active_infiniband(), || {
        "an active InfiniBand port".into()
    })?;
    let used = options.cluster.hosts_used(variant.ranks)?;
    if let Some(hosts) = needs.hosts {
        require(hosts.get() as usize <= used, || {
            match options.cluster.is_local() {
                true => format!("{hosts} hosts; see --hosts and --slurm"),
                false => format!("{hosts} hosts, and its ranks would be on {used}"),
            }
        })?;
    }
    require(
        variant.host.shm_size.is_none() || options.cluster.is_local(),
        || "a private /dev/shm, which --hosts and --slurm rule out".into(),
    )?;
    if let Some(memory) = needs.memory {
        let free = available_memory();
        require(free >= memory.0, || {
            format!("{memory} of memory, and {} is free", Size(free))
        })?;
    }
    if let Some(features) = &needs.cpu {
        let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        for feature in &features.0 {
            require(
                cpuinfo.split_whitespace().any(|word| word == feature),
                || format!("a processor with {feature}"),
            )?;
        }
    }
    require(
        variant.host.shm_size.is_none() || !options.no_isolate,
        || "a private /dev/shm, which --no-isolate rules out".into(),
    )?;
    require(variant.perturb.delay.is_none() || !options.no_watch, || {
        "the call interposer for its delays, which --no-watch rules out".into()
    })
}

pub fn check_mpi(variant: &Variant, mpi: &Fingerprint) -> Result<()> {
    let needs = &variant.requires;
    if let Some(families) = &needs.mpi {
        require(families.0.contains(&mpi.family), || {
            strings(&families.0).join(" or ")
        })?;
    }
    if let Some(standard) = &needs.standard {
        let has = mpi
            .get("standard")
            .and_then(|version| version.parse::<Version>().ok());
        require(has.is_some_and(|has| has >= *standard), || {
            format!("version {standard} of the MPI standard")
        })?;
    }
    // A version is a real MPI's release. The bundled runtime is the control for them all.
    let mut facts = needs.facts.clone();
    facts.retain(|fact, _| mpi.family != Family::Bundled || fact.to_string() != "version");
    let unmet = mpi.first_unmet(&facts);
    require(unmet.is_none(), || {
        format!("an MPI with {}", unmet.unwrap_or_default())
    })
}

pub fn check_functions(variant: &Variant, mpi: &Mpi, cache: &Cache) -> Result<()> {
    for function in variant.requires.functions.iter().flat_map(|list| &list.0) {
        if !has_function(function, mpi, cache)? {
            return Err(Unavailable::Function(function.to_string()).into());
        }
    }
    Ok(())
}

fn has_active_infiniband() -> bool {
    let ports = health::ports(health::INFINIBAND_DEVICES.as_ref());
    ports.iter().any(health::Port::is_active)
}
