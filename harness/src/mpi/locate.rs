//! From a spec to the programs that it means.

use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::config::Config;
use super::family::{Traits, bundled};
use super::toolchain::Toolchain;
use super::{install, site};
use crate::model::{Context, Family, Result, Source, Spec, Unavailable, Usage, did_you_mean};

/// Finds the MPI's programs, installing a package if it is not there yet.
pub fn locate(spec: &Spec, cache: &Cache) -> Result<Toolchain> {
    match &spec.source {
        Source::Bundled(fault) => bundled::toolchain(*fault, cache),
        Source::Path => on_path(),
        Source::Distribution { family, .. } => of_distribution(*family),
        Source::Package(package) => install::ensure(package, cache),
        Source::Prefix(prefix) => {
            let prefix = std::fs::canonicalize(prefix).cannot_at("use the prefix", prefix)?;
            Ok(Toolchain::in_prefix(&prefix, "prefix"))
        }
        Source::Site(name) => {
            let config = Config::get()?;
            match config.mpis.get(name) {
                Some(mpi) => site::toolchain(name, mpi, config, cache),
                None => Err(unknown(name, config).into()),
            }
        }
    }
}

fn unknown(name: &str, config: &Config) -> Usage {
    match (name.parse::<Family>(), &config.file) {
        (Ok(family), _) => Usage::MpiWithoutVersion(name.into(), family),
        (_, Some(file)) => {
            let hint = did_you_mean(name, config.mpis.keys().map(String::as_str));
            Usage::MpiNotInConfig(name.into(), file.clone(), hint)
        }
        (_, None) => Usage::NoSuchMpi(name.into()),
    }
}

/// False if [`locate`] would have to download it.
pub fn is_present(spec: &Spec, cache: &Cache) -> bool {
    match &spec.source {
        Source::Package(package) => install::is_installed(package, cache),
        _ => true,
    }
}

/// The distribution's MPIs, and the one on PATH if it is another.
pub fn system_specs() -> Vec<Spec> {
    let mut wrappers = Vec::new();
    let names = Family::ALL.map(|family| format!("system:{family}"));
    let found = Family::ALL
        .map(of_distribution)
        .into_iter()
        .zip(names)
        .chain([(on_path(), "system".into())]);
    found
        .filter_map(|(tools, name)| {
            let wrapper = std::fs::canonicalize(tools.ok()?.cc).ok()?;
            let is_new = !wrappers.contains(&wrapper);
            wrappers.push(wrapper);
            name.parse().ok().filter(|_| is_new)
        })
        .collect()
}

fn on_path() -> Result<Toolchain> {
    let cc = which::which("mpicc").map_err(|_| Unavailable::MpiOnPath)?;
    let bin = cc.parent().unwrap_or(Path::new("/"));
    let mut tools = Toolchain::in_folder(bin, "", "system");
    // The launcher is the one that the user would get, even if it belongs to another MPI: the
    // probe then says so.
    if let Ok(launcher) = which::which("mpiexec") {
        tools.launcher = launcher;
    }
    tools.adapt_to(bin.parent().unwrap_or(bin));
    Ok(tools)
}

fn of_distribution(family: Family) -> Result<Toolchain> {
    let suffix = format!(".{family}");
    let debian = Toolchain::in_folder(Path::new("/usr/bin"), &suffix, "system");
    let red_hat = Toolchain::in_prefix(&PathBuf::from(format!("/usr/lib64/{family}")), "system");
    let installed = [debian, red_hat]
        .into_iter()
        .find(|tools| tools.cc.exists());
    Ok(installed.ok_or(match Traits::of(family).debian_packages {
        Some(packages) => Unavailable::DistributionPackages(family, packages),
        None => Unavailable::DistributionFamily(family),
    })?)
}
