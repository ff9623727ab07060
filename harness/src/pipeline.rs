//! The one path from a cell to its runs, which every command takes.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::build::{self, Built, Recipe};
use crate::cache::{Cache, Memo};
use crate::case::{Expectation, Expected, Program};
use crate::cluster::interference;
use crate::error::{Error, Result};
use crate::interrupt::Cancel;
use crate::job::{Ending, Isolation, Job, Report, layer, relay};
use crate::launch::{self, LaunchOptions};
use crate::mpi::{Mpi, Spec};
use crate::outcome::{Kind, Outcome, classify, last_lines};
use crate::plan::Cell;
use crate::requirements;
use crate::result::{CellResult, RankGroup};
use crate::tally::{Purpose, Tally};
use crate::verdict::is_settled;

/// For how long a flaky cell repeats before it is called inconclusive.
pub const DEFAULT_BUDGET: Duration = Duration::from_secs(10 * 60);

#[derive(Debug)]
pub struct Pipeline {
    pub cache: Cache,
    pub options: LaunchOptions,
    mpis: Memo<String, Result<Arc<Mpi>>>,
    programs: Memo<(Recipe, String), Result<Built>>,
    layer: OnceLock<Result<PathBuf>>,
}

/// A cell whose MPI works and whose program is built.
#[derive(Clone, Debug)]
pub struct Ready {
    pub cell: Cell,
    pub mpi: Arc<Mpi>,
    pub expectation: Expectation,
    /// The mpirepro command that runs the cell again.
    pub command: String,
    pub cache: Cache,
    work: Work,
}

#[derive(Clone, Debug)]
enum Work {
    Launch(Box<Job>),
    /// The build failed, and that is what every run comes to.
    Refused(Report),
}

/// One launch of a cell.
#[derive(Clone, Debug)]
pub struct Run {
    pub outcome: Outcome,
    pub report: Report,
}

impl Pipeline {
    pub fn new(cache: Cache, options: LaunchOptions) -> Self {
        Self {
            cache,
            options,
            mpis: Memo::default(),
            programs: Memo::default(),
            layer: OnceLock::new(),
        }
    }

    /// Installed and probed on first use.
    pub fn mpi(&self, spec: &Spec) -> Result<Arc<Mpi>> {
        self.mpis.get(spec.to_string(), || {
            Mpi::resolve(spec, &self.options, &self.cache).map(Arc::new)
        })
    }

    /// The cell's MPI, if the cell's requirements are met.
    pub fn admit(&self, cell: &Cell) -> Result<Arc<Mpi>> {
        requirements::check_host(&cell.variant, &self.options)?;
        let mpi = self.mpi(&cell.spec)?;
        requirements::check_mpi(&cell.variant, &mpi.fingerprint)?;
        Ok(mpi)
    }

    /// Builds at most once in this process, however often a cell or a changed copy is prepared.
    pub fn prepare(&self, cell: &Cell) -> Result<Ready> {
        let mpi = self.admit(cell)?;
        let expectation = self.expectation(cell, &mpi);
        let work = match self.build(cell, &mpi)? {
            Built::Program(program) => {
                let layer = (!self.options.no_watch)
                    .then(|| self.layer.get_or_init(|| layer::build(&self.cache)).clone())
                    .transpose()?;
                let job = launch::job(
                    &mpi,
                    &cell.variant,
                    &program,
                    &expectation.criterion,
                    layer.as_deref(),
                    &self.options,
                )?;
                // A bare program's arguments may name files, as they would on a plain command line.
                Work::Launch(Box::new(Job {
                    folder: std::env::current_dir().ok().filter(|_| cell.case.is_bare()),
                    ..job
                }))
            }
            Built::Refused { command, output } => Work::Refused(Report {
                command,
                output,
                ending: Ending::Exited(1),
                seconds: 0.0,
                isolation: Isolation::None,
                progress: None,
            }),
        };
        Ok(Ready {
            cell: cell.clone(),
            command: self.command(cell),
            cache: self.cache.clone(),
            mpi,
            expectation,
            work,
        })
    }

    /// A bug that was seen on one host need not show across several, and its absence is no fix.
    fn expectation(&self, cell: &Cell, mpi: &Mpi) -> Expectation {
        let mut expectation = cell.expectation(&mpi.fingerprint);
        let used = self.options.cluster.hosts_used(cell.variant.ranks);
        let is_for_one_host = cell
            .variant
            .requires
            .hosts
            .is_none_or(|hosts| hosts.get() == 1);
        if expectation.expected == Expected::Affected
            && is_for_one_host
            && used.is_ok_and(|used| used > 1)
        {
            expectation.expected = Expected::Unknown;
        }
        expectation
    }

    fn build(&self, cell: &Cell, mpi: &Mpi) -> Result<Built> {
        let (folder, files) = match &cell.variant.program {
            Program::Executable(path) => return Ok(Built::Program(path.clone())),
            Program::Sources { folder, files } => (folder.clone(), files.clone()),
        };
        let recipe = Recipe {
            folder,
            files,
            leading_flags: cell.variant.leading_cflags.clone(),
            flags: cell.variant.cflags_for(mpi.family()),
            instrumented: cell.instrumented,
        };
        self.programs
            .get((recipe.clone(), mpi.build_key.clone()), || {
                build::build(&recipe, mpi, &self.cache)
            })
    }

    fn command(&self, cell: &Cell) -> String {
        cell.command("run", &self.options.flags())
    }

    /// Runs a cell until it has a verdict, or until `budget` is spent. Fails only if interrupted.
    pub fn settle(&self, cell: &Cell, budget: Duration) -> Result<CellResult> {
        let ready = match self.prepare(cell) {
            Ok(ready) => ready,
            Err(error) => return self.unprepared(cell, error),
        };
        let mut tally = Tally::new(&ready, Purpose::Verdict);
        let started = Instant::now();
        loop {
            match ready.run(fastrand::u64(..), &Cancel::default()) {
                Ok(run) => tally.add(&run),
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error) => return Ok(tally.into_result(Some(error))),
            };
            if is_settled(&tally.expectation, tally.counts)
                || tally.expectation.rate.is_some() && started.elapsed() >= budget
            {
                return Ok(tally.into_result(None));
            }
        }
    }

    /// The result of a cell that `error` kept from running, with nothing asked of its MPI.
    pub fn unrun(&self, cell: &Cell, error: &Error) -> CellResult {
        CellResult {
            verdict: error.into(),
            reason: Some(error.to_string()),
            ..CellResult::of(cell, self.command(cell))
        }
    }

    /// The result of a cell that [`Self::prepare`] refused. Fails only if interrupted.
    pub fn unprepared(&self, cell: &Cell, error: Error) -> Result<CellResult> {
        if let Error::Interrupted = error {
            return Err(error);
        }
        let mut result = self.unrun(cell, &error);
        // A cell that this host cannot run must not install its MPI.
        let mpi = requirements::check_host(&cell.variant, &self.options)
            .and_then(|()| self.mpi(&cell.spec));
        if let Ok(mpi) = mpi {
            result.expected = self.expectation(cell, &mpi).expected;
            result.fingerprint = mpi.fingerprint.facts().clone();
        }
        Ok(result)
    }
}

impl Ready {
    /// The compiler's output, if it refused the program.
    pub fn refusal(&self) -> Option<&str> {
        match &self.work {
            Work::Refused(report) => Some(&report.output),
            Work::Launch(_) => None,
        }
    }

    /// `seed` fixes the perturbation. An error means that the run says nothing about the bug.
    pub fn run(&self, seed: u64, cancel: &Cancel) -> Result<Run> {
        let job = match &self.work {
            Work::Refused(report) => {
                return Ok(Run {
                    outcome: Outcome::build_error(&report.output),
                    report: report.clone(),
                });
            }
            Work::Launch(job) => Job {
                seed,
                ..Job::clone(job)
            },
        };
        let report = job.run_unless(cancel)?;
        let route = self.mpi.route.as_ref().filter(|_| !report.succeeded());
        if let Some(cause) =
            route.and_then(|route| interference::cause(route, self.mpi.family(), &report))
        {
            return Err(Error::Harness(cause));
        }
        let sources = self.cell.variant.program.sources();
        let sources: Vec<&str> = sources.iter().map(|(name, _)| *name).collect();
        let outcome = classify(self.mpi.family(), &report, &sources)?;
        self.check_trust(&outcome, &report, !sources.is_empty())?;
        Ok(Run { outcome, report })
    }

    /// Fails if the run was not a fair trial of this MPI.
    fn check_trust(&self, outcome: &Outcome, report: &Report, built_here: bool) -> Result<()> {
        let distrust = |cause: String| Err(Error::Harness(cause));
        let progress = report.progress.as_ref();
        let loaded =
            progress.and_then(|progress| self.mpi.tools.real_path(progress.library.as_ref()?).ok());
        if let Some(loaded) = loaded.filter(|loaded| *loaded != self.mpi.library) {
            let spec = &self.cell.spec;
            return distrust(format!(
                "the program loaded {}, which is not the library of {spec}",
                loaded.display()
            ));
        }
        if outcome.kind == Kind::Pass {
            return Ok(());
        }
        if let Some(line) = report
            .output
            .lines()
            .find(|line| line.starts_with(relay::CANNOT_START))
        {
            return distrust(line.trim_start_matches("mpirepro: ").into());
        }
        // A prebuilt program may be static, and then the layer sees no rank even if it started.
        if built_here
            && !self.cell.variant.cflags.contains(&"-static".into())
            && progress.is_some_and(|progress| progress.processes == 0)
        {
            return distrust(format!(
                "the launcher started no rank ({}):\n{}",
                report.ending,
                last_lines(&report.output, 8)
            ));
        }
        let is_expected = || {
            self.expectation
                .criterion
                .patterns()
                .iter()
                .any(|pattern| pattern.is_match("No space left on device"))
        };
        if report.output.contains("No space left on device")
            && self.cell.variant.host.shm_size.is_none()
            && !is_expected()
        {
            return distrust(format!(
                "the job ran out of disk space:\n{}",
                last_lines(&report.output, 4)
            ));
        }
        Ok(())
    }
}

impl Run {
    /// Where the ranks were, if the job had to be stopped.
    pub fn rank_groups(&self) -> Vec<RankGroup> {
        match (&self.report.progress, self.report.ending) {
            (Some(progress), Ending::Stalled | Ending::TimedOut) => RankGroup::of(&progress.ranks),
            _ => Vec::new(),
        }
    }
}
