//! The bundled runtime, tested through its own `mpicc` and `mpiexec` on the programs in
//! `fixtures/runtime`.

mod endings;
mod faults;
mod programs;
mod rules;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const PREFIX: &str = concat!(env!("OUT_DIR"), "/prefix");

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../fixtures/runtime/{name}.c"))
}

/// A fixture, built in a folder of its own.
struct Program {
    folder: tempfile::TempDir,
    variables: Vec<(&'static str, &'static str)>,
}

#[derive(Debug)]
struct Ending {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Program {
    fn build(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        symlink(
            format!("{PREFIX}/lib/libmpi.so.12"),
            folder.path().join("libmpi.so"),
        )
        .unwrap();
        let built = Command::new(format!("{PREFIX}/bin/mpicc"))
            .args([
                "-g", "-O1", "-Wall", "-Wextra", "-Werror", "-pthread", "-L.", "-o", "program",
            ])
            .arg(fixture(name))
            .current_dir(&folder)
            .status();
        assert!(built.unwrap().success());
        Self {
            folder,
            variables: Vec::new(),
        }
    }

    fn with(mut self, name: &'static str, value: &'static str) -> Self {
        self.variables.push((name, value));
        self
    }

    /// Calls `test` with the runtime's fast paths on, and again with them off.
    fn both_ways(mut self, test: impl Fn(&Self)) {
        for fast_paths in ["on", "off"] {
            self = self.with("MPIREPRO_RT_FAST_PATHS", fast_paths);
            test(&self);
        }
    }

    fn run(&self, ranks: usize, arguments: &[&str]) -> Ending {
        let mpiexec = format!("{PREFIX}/bin/mpiexec");
        self.execute(
            &[
                &[&*mpiexec, "-n", &ranks.to_string(), "./program"],
                arguments,
            ]
            .concat(),
        )
    }

    fn execute(&self, command: &[&str]) -> Ending {
        let output = Command::new("timeout")
            .arg("300")
            .args(command)
            .current_dir(&self.folder)
            .envs(self.variables.iter().copied())
            .env_remove("LD_LIBRARY_PATH")
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ending {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ending {
    #[track_caller]
    fn passes(&self) {
        let clean = self.status == 0 && self.stderr.is_empty() && self.stdout.ends_with("done\n");
        assert!(clean, "{self:#?}");
    }

    /// `pattern` is a regular expression for the whole of stderr.
    #[track_caller]
    fn fails(&self, status: i32, pattern: &str) {
        let matches = regex::Regex::new(&format!("^{pattern}\n$"))
            .unwrap()
            .is_match(&self.stderr);
        assert!(
            self.status == status && matches,
            "want status {status} and {pattern}\n{self:#?}"
        );
    }
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}
