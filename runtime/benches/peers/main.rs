//! Runs `measure.c` on the runtime and on real MPIs, interleaved and on two cores, and prints a
//! Markdown table of medians with the runtime's ratio to the best peer.
//!
//!     cargo bench -p mpirepro-runtime [-- SPEC...]
//!
//! The first SPEC is the one that is judged. `MPIREPRO` names a built harness to use in place of
//! `cargo run`.

mod machine;
mod table;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;
use table::Sample;

const SPECS: [&str; 5] = [
    "bundled",
    "mpich@3.4.3",
    "mpich@5.0.2",
    "openmpi@5.0.11",
    "intel@2021.18.1",
];
const ROUNDS: usize = 21;
/// Each part of `measure.c`, its ranks, and how many rounds it takes part in.
const PARTS: [(&str, usize, usize); 4] = [
    ("launch", 4, ROUNDS),
    ("operations", 2, ROUNDS),
    ("fences", 8, 7),
    ("files", 2, 7),
];
const LAUNCH: &str = "launch 4 ranks and create a window (ms)";

struct Mpi {
    spec: String,
    environment: Vec<(OsString, OsString)>,
    program: PathBuf,
}

fn stdout_of(command: &mut Command) -> Result<Vec<u8>, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("{program}: {error}"))?;
    if !output.status.success() {
        return Err(format!(
            "{program}: {}\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        ));
    }
    Ok(output.stdout)
}

fn harness() -> Command {
    std::env::var_os("MPIREPRO")
        .map(Command::new)
        .unwrap_or_else(|| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args(["run", "--quiet", "--release", "--package", "mpirepro", "--"]);
            cargo
        })
}

impl Mpi {
    /// Takes the MPI's environment once, so that no timing includes the harness.
    fn prepare(index: usize, spec: String) -> Result<Self, String> {
        eprintln!("preparing {spec}");
        let listing = stdout_of(harness().args(["exec", &spec, "--", "env", "-0"]))?;
        let variable = |entry: &[u8]| {
            let (name, value) = entry.split_at(entry.iter().position(|&byte| byte == b'=')?);
            Some((
                OsString::from_vec(name.into()),
                OsString::from_vec(value[1..].into()),
            ))
        };
        let environment = listing
            .split(|&byte| byte == 0)
            .filter_map(variable)
            .collect();
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("measure-{index}"));
        let mpi = Self {
            spec,
            environment,
            program,
        };
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/measure.c");
        stdout_of(
            mpi.command("mpicc")
                .args(["-O2", source, "-o"])
                .arg(&mpi.program),
        )?;
        Ok(mpi)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.environment.iter().cloned());
        command
    }

    fn measure(&self, part: &str, ranks: usize) -> Result<Vec<Sample>, String> {
        let mut command = self.command("mpiexec");
        command
            .envs(machine::LOOPBACK)
            .current_dir(env!("CARGO_TARGET_TMPDIR"))
            .args(["-n", &ranks.to_string()])
            .arg(&self.program)
            .arg(part);
        let start = Instant::now();
        let stdout = stdout_of(&mut command).map_err(|error| format!("{}: {error}", self.spec))?;
        let launch = (part == "launch").then(|| Sample {
            measure: LAUNCH.into(),
            value: start.elapsed().as_secs_f64() * 1e3,
            distances: Vec::new(),
        });
        let stdout = String::from_utf8_lossy(&stdout);
        let printed = stdout.lines().filter_map(Sample::parse);
        Ok(launch.into_iter().chain(printed).collect())
    }
}

fn run() -> Result<(), String> {
    let mut specs: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    if specs.is_empty() {
        specs = SPECS.map(String::from).into();
    }
    let mpis = specs
        .iter()
        .cloned()
        .enumerate()
        .map(|(index, spec)| Mpi::prepare(index, spec));
    let mpis: Vec<_> = mpis.collect::<Result<_, _>>()?;
    machine::keep_to_two_cores();
    machine::keep_to_loopback()
        .map_err(|error| format!("cannot make a network with only loopback: {error}"))?;
    let mut samples: Vec<_> = mpis.iter().map(|_| Vec::new()).collect();
    for round in 0..ROUNDS {
        eprintln!("round {} of {ROUNDS}", round + 1);
        for (part, ranks, _) in PARTS.into_iter().filter(|&(.., rounds)| round < rounds) {
            for (mpi, samples) in mpis.iter().zip(&mut samples) {
                samples.extend(mpi.measure(part, ranks)?);
            }
        }
    }
    table::print(&specs, &samples);
    Ok(())
}

fn main() -> ExitCode {
    run().map_or_else(
        |problem| {
            eprintln!("{problem}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
