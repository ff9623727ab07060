//! The bundled runtime: embedded in this binary, and unpacked into an ordinary prefix.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

use include_dir::{Dir, include_dir};

use super::{Details, LauncherSettings, Messages, Traits};
use crate::model::{Fault, Language, Outcome, Result, find, find_all, signal_number};
use crate::mpi::cache::Cache;
use crate::mpi::toolchain::Toolchain;

static PREFIX: Dir<'_> = include_dir!("$OUT_DIR/prefix");

const FAULT_VARIABLE: &str = "MPIREPRO_RT_FAULT";

pub const TRAITS: Traits = Traits {
    version_pattern: r"mpirepro runtime ([0-9.]*[0-9])",
    debian_packages: None,
    compiler_variables: &[
        ("MPICH_CC", Language::C),
        ("MPICH_CXX", Language::Cxx),
        ("MPICH_FC", Language::Fortran),
    ],
    adapt_prefix: |_, _| (),
    inspect: |_, _| Ok(Details::default()),
    prepare: |_| (),
    launcher: LauncherSettings::NONE,
    grace: Duration::from_millis(100),
    settings: &["MPIREPRO_RT_SINGLE_COPY=off", "MPIREPRO_RT_FAST_PATHS=off"],
    algorithms: Vec::new,
    read_output,
};

pub fn toolchain(fault: Option<Fault>, cache: &Cache) -> Result<Toolchain> {
    let prefix = cache.unpack_then("bundled", &PREFIX, finish_prefix)?;
    let mut tools = Toolchain::in_prefix(&prefix, "bundled");
    // Always set, so that an inherited value cannot bring in a model that no result is labelled with.
    tools.env.insert(
        FAULT_VARIABLE.into(),
        fault.map(|fault| fault.to_string()).unwrap_or_default(),
    );
    tools
        .facts
        .extend(fault.map(|fault| ("fault".into(), fault.to_string())));
    Ok(tools)
}

/// Adds what embedding cannot carry: modes and links.
fn finish_prefix(prefix: &Path) -> std::io::Result<()> {
    for program in fs::read_dir(prefix.join("bin"))? {
        fs::set_permissions(program?.path(), fs::Permissions::from_mode(0o755))?;
    }
    // Programs built for Debian's MPICH and for MVAPICH ask for the last two.
    for name in ["libmpi.so", "libmpich.so.12", "libmpi.so.0"] {
        symlink("libmpi.so.12", prefix.join("lib").join(name))?;
    }
    symlink("mpifort", prefix.join("bin/mpif90"))?;
    symlink("mpiexec", prefix.join("bin/mpirun"))
}

fn read_output(output: &str, _: i32) -> Messages {
    let assertion = || {
        find!(output, r"mpi\[\d+\]: assertion failed in (\S+?):\d+: (.*)")
            .map(|[file, text]| Outcome::assertion(file, text))
    };
    let error = || {
        find!(output, r"mpi\[\d+\]: error (\w+) in (\w+)")
            .map(|[class, call]| Outcome::mpi_error(Some(class.into()), Some(call)))
    };
    let deadlock = || {
        let calls =
            find_all!(output, r"mpiexec: rank \d+ waits in (\w+)").map(|[call]| call.to_owned());
        output
            .contains("mpiexec: deadlock")
            .then(|| Outcome::hang(calls.collect()))
    };
    let finding = |wanted: &str| {
        find_all!(output, r"mpi\[\d+\]: ([a-z ]+): ([\w-]+)( in \w+|)")
            .find(|[label, _, _]| *label == wanted)
            .map(|[label, rule, call]| Outcome {
                undefined: label == "undefined result",
                ..Outcome::invalid_program(rule, call.strip_prefix(" in "))
            })
    };
    Messages {
        finding: finding("invalid program").or_else(|| finding("undefined result")),
        fatal: assertion().or_else(error).or_else(deadlock),
        signals: find_all!(output, r"mpiexec: rank \d+ died of signal (\w+)")
            .filter_map(|[name]| signal_number(name))
            .collect(),
        abort: find!(output, r"mpi\[\d+\]: MPI_Abort with code (-?\d+)")
            .and_then(|[code]| code.parse().ok()),
        unsupported: find!(output, r"mpi\[\d+\]: unsupported function (\w+)")
            .map(|[function]| function.into()),
        launch_failure: find!(output, r"^mpiexec: (cannot .*)").map(|[line]| line.into()),
        ..Messages::default()
    }
}
