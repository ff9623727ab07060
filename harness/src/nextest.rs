//! A folder of cases as tests, for `cargo nextest run` or `cargo test`.
//!
//! Declare a test target with `harness = false`, and give it this `main`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     mpirepro::nextest::run(concat!(env!("CARGO_MANIFEST_DIR"), "/cases"))
//! }
//! ```
//!
//! There is one test for each cell, named `CASE::VARIANT::MPI`. The MPIs are `bundled`, `modelled`
//! and `pinned`, or those that `MPIREPRO_MPIS` lists as `--mpi` would. Nothing is downloaded: an
//! absent MPI is a skipped test, or a failed one if `MPIREPRO_REQUIRE_MPIS` is set.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};

use crate::cache::Cache;
use crate::case::{self, Program};
use crate::error::{Error, Result};
use crate::launch::LaunchOptions;
use crate::mpi::{self, Choice};
use crate::pipeline::{DEFAULT_BUDGET, Pipeline};
use crate::plan::{self, Cell, Changes};
use crate::verdict::Verdict;
use crate::{build, job, requirements, snapshot, terminal};

/// Runs the cases in the folder `cases` as tests, with snapshots in each case's `snapshots/`.
///
/// Call it first in `main`: the test program is started again to supervise each job.
pub fn run(cases: impl AsRef<Path>) -> ExitCode {
    job::supervisor::take_over_if_asked();
    let arguments = Arguments::from_args();
    match trials(cases.as_ref(), &arguments) {
        Ok(trials) => libtest_mimic::run(&arguments, trials).exit_code(),
        Err(error) => terminal::fail(error),
    }
}

fn trials(folder: &Path, arguments: &Arguments) -> Result<Vec<Trial>> {
    // nextest starts this program once for each test, so only that test's case is looked at.
    let only = arguments.filter.as_deref().filter(|_| arguments.exact);
    let may_hold_it = |file: &&std::path::PathBuf| {
        let name = file
            .parent()
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy();
        only.is_none_or(|test| test.starts_with(&format!("{name}::")))
    };
    let cases = case::case_files_in(folder)?
        .iter()
        .filter(may_hold_it)
        .map(|file| case::load(file))
        .collect::<Result<_>>()?;
    let pipeline = Arc::new(Pipeline::new(
        Cache::from_environment()?,
        LaunchOptions::default(),
    ));

    let mut trials = Vec::new();
    for cell in plan::cells(cases, "all", &choices()?, &Changes::default())? {
        let name = format!("{}::{}::{}", cell.case.name, cell.variant.name, cell.spec);
        if only.is_some_and(|test| test != name) {
            continue;
        }
        // A test that turns out to be ignored while it runs shows as passed, so this is decided now.
        let obstacle = obstacle(&pipeline, &cell);
        let is_skipped = match obstacle {
            Some(Obstacle::AbsentMpi(_)) => !crate::is_switched_on("MPIREPRO_REQUIRE_MPIS"),
            Some(Obstacle::Unmet(_)) => true,
            None => false,
        };
        let pipeline = pipeline.clone();
        let test = move || match obstacle {
            Some(Obstacle::AbsentMpi(reason) | Obstacle::Unmet(reason)) => Err(reason.into()),
            None => test(&pipeline, &cell),
        };
        trials.push(Trial::test(name, test).with_ignored_flag(is_skipped));
    }
    Ok(trials)
}

fn choices() -> Result<Vec<Choice>> {
    let listed = std::env::var("MPIREPRO_MPIS")
        .ok()
        .filter(|list| !list.trim().is_empty());
    let parse = |choice: &str| {
        choice
            .parse()
            .map_err(|cause| Error::Usage(format!("MPIREPRO_MPIS: {cause}")))
    };
    listed
        .as_deref()
        .unwrap_or("bundled,modelled,pinned")
        .split(',')
        .map(parse)
        .collect()
}

enum Obstacle {
    AbsentMpi(String),
    Unmet(String),
}

/// Any other error is left for the test itself to meet, and fail on.
fn obstacle(pipeline: &Pipeline, cell: &Cell) -> Option<Obstacle> {
    let unavailable =
        |error: Error| matches!(error, Error::Unavailable(_)).then(|| error.to_string());
    if let Err(error) = requirements::check_host(&cell.variant, &pipeline.options) {
        return unavailable(error).map(Obstacle::Unmet);
    }
    if !mpi::is_present(&cell.spec, &pipeline.cache) {
        return Some(Obstacle::AbsentMpi(format!(
            "{0} is not installed; `mpirepro mpis install {0}` installs it",
            cell.spec
        )));
    }
    if let Err(error) = pipeline.mpi(&cell.spec) {
        return unavailable(error).map(Obstacle::AbsentMpi);
    }
    let ready = pipeline.admit(cell).and_then(|mpi| {
        if let Program::Sources { files, .. } = &cell.variant.program {
            build::check_tools(files, &mpi, &pipeline.cache)?;
        }
        job::check_host_settings(&cell.variant.host)
    });
    ready.err().and_then(unavailable).map(Obstacle::Unmet)
}

fn test(pipeline: &Pipeline, cell: &Cell) -> Result<(), Failed> {
    let result = pipeline.settle(cell, DEFAULT_BUDGET)?;
    let evidence = anstream::adapter::strip_str(&terminal::evidence(&result)).to_string();
    if result.verdict == Verdict::Skipped {
        return Err(format!("{evidence}\nA test cannot be skipped once it runs: say what the case needs under `requires`.").into());
    }
    if result.verdict.is_surprise() {
        return Err(evidence.into());
    }
    println!("{evidence}");
    if let (Some(name), Some(file)) = (snapshot::name(cell), &cell.case.file) {
        let expectation = cell.expectation(&pipeline.mpi(&cell.spec)?.fingerprint);
        let text = snapshot::text(&result, expectation.criterion.symptoms());
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(file.with_file_name("snapshots"));
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, text));
    }
    Ok(())
}
