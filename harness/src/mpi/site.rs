//! From an MPI in the config file to its programs and environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use super::cache::{Cache, Memo};
use super::config::{Config, SiteMpi};
use super::container::Container;
use super::scripts::scripts;
use super::toolchain::Toolchain;
use crate::exec::files::stamp;
use crate::exec::{Environment, Job};
use crate::model::{Context, Failure, Result, Word, affects_mpi, shell_line, strings};

const SETUP_LIMIT: Duration = Duration::from_secs(120);
/// These describe the shell that ran the set-up, not the MPI.
const SHELL_VARIABLES: [&str; 5] = ["_", "SHLVL", "PWD", "OLDPWD", "TMPDIR"];

type Variables = BTreeMap<String, Option<String>>;

/// The set-up commands run once in this process.
pub fn toolchain(name: &str, mpi: &SiteMpi, config: &Config, cache: &Cache) -> Result<Toolchain> {
    static KNOWN: LazyLock<Memo<String, Result<Toolchain>>> = LazyLock::new(Memo::default);
    KNOWN.get(name.into(), || {
        let mut changes = set_up(name, &mpi.setup, config.folder())?;
        for (variable, value) in &mpi.env {
            changes.insert(variable.0.clone(), value.clone().map(|value| value.0));
        }
        let search = ProgramSearch {
            name,
            folder: config.folder(),
            search_path: match changes.get("PATH") {
                Some(path) => path.clone(),
                None => std::env::var("PATH").ok(),
            },
        };
        let mut tools = if mpi.container.is_empty() {
            on_host(mpi, &search)?
        } else {
            let mut env = Environment::default();
            for (variable, value) in &changes {
                match value {
                    Some(value) => env.set(variable, value),
                    None => env.unset(variable),
                }
            }
            in_container(mpi, &search, env, cache)?
        };
        for (variable, value) in changes {
            let Some(value) = value else {
                tools.unset.push(variable);
                continue;
            };
            if affects_mpi(&variable) {
                tools.facts.insert(format!("env.{variable}"), value.clone());
            }
            tools.env.insert(variable, value);
        }
        let facts = mpi.facts.iter();
        tools
            .facts
            .extend(facts.map(|(fact, value)| (fact.to_string(), value.0.clone())));
        tools.launcher_args = strings(&mpi.launcher_args);
        tools.slurm_mpi = mpi.slurm_mpi.clone().map(|plugin| plugin.0);
        Ok(tools)
    })
}

/// Runs the commands in a login shell, where `module` is defined, and gives what then differs.
fn set_up(name: &str, commands: &[Word], folder: &Path) -> Result<Variables> {
    if commands.is_empty() {
        return Ok(Variables::new());
    }
    // Each is checked by itself, because set-up scripts are seldom written for `set -e`. The
    // listing goes to a nameless file, since profiles and modules print what they like.
    let steps = commands.iter().map(|command| {
        let command = shell_line([&command.0]);
        format!("eval {command} || {{ echo failed: {command}; exit 1; }}\n")
    });
    let listing = tempfile::tempfile().cannot("make a temporary file")?;
    let listing_path = format!(
        "/proc/{}/fd/{}",
        std::process::id(),
        std::os::fd::AsRawFd::as_raw_fd(&listing)
    );
    let script = format!(
        "{}/usr/bin/env -0 >{listing_path}",
        steps.collect::<String>()
    );
    let job = Job::tool(["bash", "-lc", &script]).in_folder(folder);
    let report = job.with_timeout(SETUP_LIMIT).run()?;
    let listing = std::fs::read(&listing_path).cannot("read the set-up's environment")?;
    if !report.succeeded() || listing.is_empty() {
        let what = format!("the set-up of `{name}` did not finish ({})", report.ending);
        return Err(report.failure(what, 8));
    }
    let listing = String::from_utf8_lossy(&listing);
    let after = listing.split('\0').filter_map(|line| line.split_once('='));
    let before = std::env::vars_os().filter_map(|(variable, _)| variable.into_string().ok());
    let mut changes: Variables = before.map(|variable| (variable, None)).collect();
    changes.extend(after.map(|(variable, value)| (variable.into(), Some(value.into()))));
    changes.retain(|variable, value| {
        !SHELL_VARIABLES.contains(&variable.as_str()) && *value != std::env::var(variable).ok()
    });
    Ok(changes)
}

/// Where the programs that an entry names are looked for.
struct ProgramSearch<'a> {
    name: &'a str,
    folder: &'a Path,
    search_path: Option<String>,
}

impl ProgramSearch<'_> {
    fn path(&self, text: &str) -> PathBuf {
        match (text.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(text),
        }
    }

    /// A bare name is looked for in `bin`, and then on the PATH that the set-up left.
    fn program(&self, text: &str, bin: Option<&Path>) -> Result<PathBuf> {
        if text.contains('/') {
            return Ok(self.path(text));
        }
        bin.map(|bin| bin.join(text))
            .filter(|program| program.exists())
            .or_else(|| which::which_in(text, self.search_path.as_ref(), self.folder).ok())
            .ok_or_else(|| {
                let (mpi, program) = (self.name.into(), text.into());
                Failure::SiteProgram { mpi, program }.into()
            })
    }
}

fn on_host(mpi: &SiteMpi, search: &ProgramSearch) -> Result<Toolchain> {
    let mut tools = match &mpi.prefix {
        Some(prefix) => {
            let prefix = search.path(&prefix.0);
            let real = prefix.canonicalize().cannot_at("use the prefix", &prefix)?;
            Toolchain::in_prefix(&real, "site")
        }
        None => {
            let cc = search.program(mpi.cc.as_ref().map_or("mpicc", |cc| &cc.0), None)?;
            let bin = cc.parent().unwrap_or(Path::new("/"));
            // Debian's mpicc.mpich goes with mpiexec.mpich.
            let file = cc.file_name().unwrap_or_default().to_string_lossy();
            let suffix = file.strip_prefix("mpicc").unwrap_or_default();
            let mut tools = Toolchain::in_folder(bin, suffix, "site");
            tools.adapt_to(bin.parent().unwrap_or(bin));
            tools
        }
    };
    let bin = tools.bin.clone();
    for (named, program) in [
        (&mpi.cc, &mut tools.cc),
        (&mpi.cxx, &mut tools.cxx),
        (&mpi.fortran, &mut tools.fortran),
        (&mpi.launcher, &mut tools.launcher),
    ] {
        if let Some(named) = named {
            *program = search.program(&named.0, bin.as_deref())?;
        }
    }
    Ok(tools)
}

/// Makes a prefix of scripts, each of which runs one of the MPI's programs in the container.
fn in_container(
    mpi: &SiteMpi,
    search: &ProgramSearch,
    env: Environment,
    cache: &Cache,
) -> Result<Toolchain> {
    let mut wrapper = strings(&mpi.container);
    wrapper[0] = search.program(&wrapper[0], None)?.display().to_string();
    let mut images = Vec::new();
    for word in &mut wrapper {
        if word.starts_with("./") || word.starts_with("~/") {
            *word = search.path(word).display().to_string();
        }
        images.extend(stamp(Path::new(word)).filter(|_| Path::new(word).is_file()));
    }
    // The stamps make a new image another MPI, which is probed and built for afresh.
    let enter = format!("# {images:?}\n{}", Container::entry_line(wrapper));
    let enter = scripts(&[("enter", enter)], cache)?.join("enter");
    let suffix = mpi.cc.as_ref().and_then(|cc| cc.0.rsplit_once("mpicc"));
    let (folder, suffix) = suffix.unwrap_or_default();
    let inside = |name: &'static str, named: &Option<Word>, suffix: &str| {
        let program = named
            .as_ref()
            .map_or(format!("{folder}{name}{suffix}"), Word::to_string);
        match &mpi.prefix {
            Some(prefix) if !program.contains('/') => (name, format!("{prefix}/bin/{program}")),
            _ => (name, program),
        }
    };
    let mut programs = vec![
        inside("mpicc", &mpi.cc, suffix),
        inside("mpicxx", &mpi.cxx, suffix),
        inside("mpifort", &mpi.fortran, suffix),
        inside("mpiexec", &None, suffix),
        inside("ompi_info", &None, ""),
    ];
    keep_present(&mut programs, &enter, search.name, env)?;
    for (_, program) in &mut programs {
        let words = [enter.display().to_string(), program.clone()];
        *program = format!("exec {} \"$@\"", shell_line(words));
    }
    let mut tools = Toolchain::in_folder(&scripts(&programs, cache)?, "", "site");
    if let Some(launcher) = &mpi.launcher {
        tools.launcher = search.program(&launcher.0, None)?;
    }
    tools.container = Some(Container {
        enter,
        holds_launcher: mpi.launcher.is_none(),
    });
    Ok(tools)
}

/// Drops the programs that the container lacks, so that a missing wrapper is no build error.
fn keep_present(
    programs: &mut Vec<(&str, String)>,
    enter: &Path,
    name: &str,
    env: Environment,
) -> Result<()> {
    const SEARCH: &str = r#"for p; do if command -v "$p" >/dev/null; then echo "has $p"; fi; done"#;
    let mut command = vec![enter.display().to_string()];
    command.extend(["/bin/sh", "-c", SEARCH, "sh"].map(String::from));
    command.extend(programs.iter().map(|(_, program)| program.clone()));
    let report = Job::tool(command).with_env(env).run()?;
    let has = |program: &str| {
        report
            .output
            .lines()
            .any(|line| line.strip_prefix("has ") == Some(program))
    };
    let cc = &programs[0].1;
    if !has(cc) {
        let ending = report.ending;
        let what = format!("the container of `{name}` did not start, or has no {cc} ({ending})");
        return Err(report.failure(what, 6));
    }
    programs.retain(|(_, program)| has(program));
    Ok(())
}
