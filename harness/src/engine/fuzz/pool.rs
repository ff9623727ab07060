//! Keeps a driver alive for each kind of launch, and starts another when one is lost.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::net::UnixListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::driver::{Answer, Driver, Fault, JobThread};
use super::settings::Setting;
use crate::engine::{Candidate, Engine, targets};
use crate::model::{Cell, Changes, Context, Error, Failure, Ranks, Result, Spec, last_lines};
use mpirepro_scenario::{Program, wire};

const CASE: &str =
    "format: 1\ntitle: The driver of fuzz\nsource: driver.c\ncflags: [-ldl]\ntimeout: 1000h\n";
const LONGEST_START: Duration = Duration::from_secs(60);
/// Each waits for its next scenario without using a processor.
const MOST_DRIVERS: usize = 12;
/// Libraries leak a little in some scenarios.
const SCENARIOS_FOR_A_LAUNCH: u64 = 50_000;

/// The model takes all ranks to share memory, and a variable may put each on a host of its own.
const FOR_ONE_HOST: [&str; 2] = ["MPI_Comm_split_type", "MPI_Win_allocate_shared"];

/// Ranks, whether they use threads, and the library's setting.
type Launch = (usize, bool, Setting);

pub struct Pool<'a> {
    engine: &'a Engine,
    built: &'a Candidate,
    /// Held while scenarios run. Ranks spin, so two jobs on the same processors together get through
    /// far fewer than one alone.
    processors: &'a Mutex<()>,
    /// The least recently used comes first.
    drivers: IndexMap<Launch, Driver>,
    stopping: Vec<JobThread>,
    start_times: HashMap<Launch, Duration>,
    pub deadline: Instant,
    pub launches: u64,
    /// How long the last programs took, without a launch or a wait for the processors.
    pub last_run: Duration,
    /// Functions that the MPI has turned out not to have.
    pub lacking: BTreeSet<String>,
}

pub fn build_driver(engine: &Engine, spec: &Spec, changes: &Changes) -> Result<Candidate> {
    let files = [("driver.c", wire::DRIVER), (targets::CASE_FILE, CASE)];
    let case = Arc::new(targets::store(&engine.cache, "fuzz", &files)?);
    let built = engine.prepare(&Cell::new(&case, case.base(), spec, changes))?;
    match built.refusal().map(|output| last_lines(output, 12)) {
        Some(output) => Err(Failure::Tool("the driver does not build".into(), output).into()),
        None => Ok(built),
    }
}

impl<'a> Pool<'a> {
    pub fn new(
        engine: &'a Engine,
        built: &'a Candidate,
        processors: &'a Mutex<()>,
        deadline: Instant,
    ) -> Self {
        Self {
            engine,
            built,
            processors,
            drivers: IndexMap::new(),
            stopping: Vec::new(),
            start_times: HashMap::new(),
            deadline,
            launches: 0,
            last_run: Duration::ZERO,
            lacking: BTreeSet::new(),
        }
    }

    /// Some libraries now and then hang in `MPI_Init`, which must not end a long search.
    fn launch(&mut self, launch: &Launch) -> Result<Driver> {
        if let Some(before) = self.start_times.get(launch) {
            match self.start(launch, Duration::from_secs(2) + *before * 5) {
                Err(Error::Failure(_)) => {}
                driver => return driver,
            }
        }
        let started = Instant::now();
        let driver = self.start(launch, LONGEST_START)?;
        self.start_times.insert(launch.clone(), started.elapsed());
        Ok(driver)
    }

    fn start(
        &mut self,
        (ranks, is_threaded, setting): &Launch,
        patience: Duration,
    ) -> Result<Driver> {
        self.stopping.retain(|job| !job.has_ended());
        let folder = tempfile::Builder::new()
            .prefix("mpirepro-")
            .tempdir()
            .cannot("make a folder")?;
        let socket = folder.path().join("link");
        let listener = UnixListener::bind(&socket).cannot_at("listen at", &socket)?;
        let Cell {
            case,
            spec,
            changes,
            ..
        } = &self.built.cell;
        let level = if *is_threaded { "multiple" } else { "single" };
        let changes = Changes {
            ranks: Ranks::new(*ranks as u32),
            env: [setting.variables(), changes.env.clone()].concat(),
            args: Some(vec![socket.display().to_string(), level.into()]),
            ..Changes::default()
        };
        let cell = Cell::new(case, case.base(), spec, &changes);
        self.launches += 1;
        Driver::start(
            self.engine.with_settings(self.built, &cell)?,
            &listener,
            patience,
            self.deadline,
        )
    }

    /// The next scenarios get new jobs, which no earlier one has damaged.
    pub fn restart(&mut self, setting: &Setting, program: &Program) {
        let launch = (program.ranks, program.is_threaded, setting.clone());
        self.stopping
            .extend(self.drivers.shift_remove(&launch).map(Driver::stop));
    }

    /// Runs programs that can share a launch. The answers end with the first death or hang, which is
    /// a program that takes `patience` longer than it should.
    pub fn run(
        &mut self,
        setting: &Setting,
        programs: &[&Program],
        patience: Duration,
    ) -> Result<Vec<Answer>> {
        let Some(first) = programs.first() else {
            return Ok(Vec::new());
        };
        if Instant::now() > self.deadline {
            return Err(Error::Interrupted);
        }
        let launch = (first.ranks, first.is_threaded, setting.clone());
        let mut driver = match self.drivers.shift_remove(&launch) {
            Some(driver) => driver,
            None => self.launch(&launch)?,
        };
        let limit = |it: &Program| patience + it.longest_time();
        let turn = self.processors.lock().expect("no holder panics");
        let started = Instant::now();
        let answers = driver.run(programs, limit, self.deadline);
        self.last_run = started.elapsed();
        drop(turn);
        match answers.as_ref().map(|answers| answers.last()) {
            Ok(Some(Answer::Failed(Fault::Died | Fault::Hung))) | Err(_) => {
                self.stopping.push(driver.stop())
            }
            _ if driver.scenarios > SCENARIOS_FOR_A_LAUNCH => self.stopping.push(driver.stop()),
            _ => drop(self.drivers.insert(launch, driver)),
        }
        if self.drivers.len() > MOST_DRIVERS {
            self.stopping
                .extend(self.drivers.shift_remove_index(0).map(|it| it.1.stop()));
        }
        for answer in answers.iter().flatten() {
            if let Answer::Lacking(function) = answer {
                self.lacking.insert(function.clone());
            }
        }
        answers
    }

    pub fn run_one(
        &mut self,
        setting: &Setting,
        program: &Program,
        patience: Duration,
    ) -> Result<Option<Fault>> {
        Ok(match self.run(setting, &[program], patience)?.pop() {
            Some(Answer::Failed(fault)) => Some(fault),
            _ => None,
        })
    }

    pub fn can_run(&self, setting: &Setting, program: &Program) -> bool {
        let has_variables = !setting.is_default() || !self.built.cell.changes.env.is_empty();
        let is_out = |name: &&str| {
            self.lacking.contains(*name) || has_variables && FOR_ONE_HOST.contains(name)
        };
        !program.functions().iter().any(is_out)
    }
}

impl Drop for Pool<'_> {
    fn drop(&mut self) {
        self.stopping
            .extend(self.drivers.drain(..).map(|(_, driver)| driver.stop()));
        self.stopping.drain(..).for_each(|job| drop(job.join()));
    }
}
