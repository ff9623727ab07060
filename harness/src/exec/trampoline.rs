//! Carries a program's arguments past a launcher that would read them.
//!
//! Open MPI and Hydra take a lone `:` for the start of another program. Such a command goes through
//! this same executable, with a letter before each word.

use std::os::unix::process::CommandExt;
use std::process::Command;

pub(super) const ARGUMENT: &str = "--trampoline";
/// Begins the line that says why a rank's program never ran.
pub const CANNOT_START: &str = "mpirepro: cannot start a rank";

/// The words to give a launcher so that it runs `program` as it is.
pub fn protect(program: Vec<String>) -> Vec<String> {
    match std::env::current_exe() {
        Ok(trampoline) if program.iter().any(|word| word == ":") => {
            let start = [trampoline.display().to_string(), ARGUMENT.into()];
            let words = program.iter().map(|word| format!("w{word}"));
            start.into_iter().chain(words).collect()
        }
        _ => program,
    }
}

pub(super) fn run() -> ! {
    let mut words = std::env::args().skip(2).map(|word| {
        let word = word.strip_prefix('w');
        word.unwrap_or_default().to_owned()
    });
    let program = words.next().unwrap_or_default();
    let cause = Command::new(&program).args(words).exec();
    eprintln!("{CANNOT_START}: {program}: {cause}");
    std::process::exit(127)
}
