//! Building a reproducer: once for each content, set of flags and MPI.

mod inputs;
mod language;
mod rust;

use std::path::{Path, PathBuf};

use crate::cache::{Cache, digest, file_name};
use crate::error::{Error, Result};
use crate::job::{Ending, Job};
use crate::mpi::{Family, Mpi, Toolchain};
use crate::outcome::{find, find_all, last_lines, pattern};
use crate::terminal::progress;
pub use language::Language;

/// The names of the standard's C functions, without `MPI_`.
const STANDARD_FUNCTIONS: &str = include_str!("standard_functions.txt");

/// What to compile.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Recipe {
    pub folder: PathBuf,
    pub files: Vec<String>,
    pub leading_flags: Vec<String>,
    pub flags: Vec<String>,
    /// Compile with the hooks through which the bundled runtime sees loads and stores.
    pub instrumented: bool,
}

#[derive(Clone, Debug)]
pub enum Built {
    Program(PathBuf),
    /// The compiler or linker refused the source. That is an outcome, and is never cached.
    Refused {
        command: Vec<String>,
        output: String,
    },
}

pub fn build(recipe: &Recipe, mpi: &Mpi, cache: &Cache) -> Result<Built> {
    let language = check_tools(&recipe.files, mpi, cache)?;
    let compiler = if language == Language::Rust {
        rust::compiler_version()?
    } else {
        String::new()
    };
    let key = digest(&(
        recipe,
        inputs::contents(recipe)?,
        &mpi.build_key,
        compiler,
        strict_flags(language),
    ));
    let name = file_name(
        &Path::new(&recipe.files[0])
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy(),
    );

    let mut refusal = None;
    let built = cache
        .entry("builds", &key)
        .guarding([&name])
        .ensure(|folder| {
            let program = folder.join(&name);
            let commands = match language {
                Language::Rust => vec![rust::command(recipe, mpi, &program, cache)?],
                _ => native_commands(recipe, language, &mpi.tools, &program),
            };
            let _shown = progress::step(format!("building {}", recipe.files[0]));
            for command in commands {
                let mut env = mpi.tools.build_environment();
                // Messages are matched against symptoms, so they must not be translated.
                env.set("LC_ALL", "C");
                let report = Job {
                    env,
                    folder: Some(recipe.folder.clone()),
                    ..Job::tool(command)
                }
                .run()?;
                if !report.succeeded() {
                    check_refusal(report.ending, &report.output, mpi)?;
                    refusal = Some(Built::Refused {
                        command: report.command,
                        output: report.output,
                    });
                    return Err(Error::Interrupted);
                }
            }
            Ok(())
        });
    refusal.map_or_else(
        || built.map(|folder| Built::Program(folder.join(&name))),
        Ok,
    )
}

/// The program's language, if this machine and this MPI can build it.
pub fn check_tools(files: &[String], mpi: &Mpi, cache: &Cache) -> Result<Language> {
    let language = Language::of_program(files).map_err(Error::Usage)?;
    if !mpi.tools.wrapper(language).exists() {
        return Err(Error::Unavailable(format!(
            "this MPI has no {language} bindings"
        )));
    }
    require_compiler(language, &mpi.tools)?;
    if language == Language::Rust {
        rust::check_tools(mpi, cache)?;
    }
    Ok(language)
}

/// Checks for the compiler that the wrapper would call.
pub fn require_compiler(language: Language, tools: &Toolchain) -> Result<()> {
    if tools.container.is_some() {
        // Its compiler is inside, where this process cannot look.
        return Ok(());
    }
    let path = tools.build_environment().get("PATH");
    let mut show = std::process::Command::new(tools.wrapper(language));
    tools.build_environment().apply_to(&mut show);
    let shown = show
        .arg("-show")
        .output()
        .ok()
        .filter(|shown| shown.status.success());
    let line = shown
        .map(|shown| String::from_utf8_lossy(&shown.stdout).into_owned())
        .unwrap_or_default();
    match line.split_whitespace().next() {
        Some(compiler)
            if which::which_in(compiler.trim_matches(['"', '\'']), path, ".").is_err() =>
        {
            Err(Error::Unavailable(format!(
                "the compiler {compiler} is missing (Debian: apt install {})",
                language.debian_package()
            )))
        }
        _ => Ok(()),
    }
}

/// With `MPIREPRO_STRICT` set, warnings are errors.
pub fn strict_flags(language: Language) -> &'static [&'static str] {
    match language {
        _ if !crate::is_switched_on("MPIREPRO_STRICT") => &[],
        Language::Rust => &["-Dwarnings"],
        _ => &["-Wall", "-Wextra", "-Werror"],
    }
}

/// A name that begins with `-` or `@` would be read as an option.
fn as_input(file: &str) -> String {
    let folder = if file.starts_with(['-', '@']) {
        "./"
    } else {
        ""
    };
    format!("{folder}{file}")
}

fn native_commands(
    recipe: &Recipe,
    language: Language,
    tools: &Toolchain,
    program: &Path,
) -> Vec<Vec<String>> {
    let text = |path: &Path| path.display().to_string();
    let start = |language: Language| {
        let mut command = vec![
            text(tools.wrapper(language)),
            // With DWARF 5, addr2line 2.40 blames the including file for a line in a header.
            "-gdwarf-4".into(),
            "-O1".into(),
            "-pthread".into(),
        ];
        command.extend(strict_flags(language).iter().map(|flag| (*flag).into()));
        if language == Language::Fortran {
            // Module files would otherwise land beside the user's sources.
            command.push(format!("-J{}", text(&program.with_file_name(""))));
        }
        command
    };
    let sources = recipe
        .files
        .iter()
        .filter_map(|file| Some((as_input(file), Language::of_file(file)?)));

    let mut commands = Vec::new();
    let mut link = start(language);
    if recipe.instrumented || sources.clone().any(|(_, own)| own != language) {
        for (index, (file, own)) in sources.enumerate() {
            let object = text(&program.with_file_name(format!("{index}.o")));
            // The flag is left out of the link, so the hooks come from the runtime and not libtsan.
            let hooks = recipe
                .instrumented
                .then(|| "-fsanitize=thread".to_owned())
                .into_iter()
                .collect();
            let input = vec!["-c".into(), file, "-o".into(), object.clone()];
            commands.push(
                [
                    start(own),
                    hooks,
                    recipe.leading_flags.clone(),
                    input,
                    recipe.flags.clone(),
                ]
                .concat(),
            );
            link.push(object);
        }
    } else {
        link.extend(recipe.leading_flags.clone());
        link.extend(sources.map(|(file, _)| file));
    }
    commands.push(
        [
            link,
            vec!["-o".into(), text(program)],
            recipe.flags.clone(),
            tools.link_flags.clone(),
            vec!["-lm".into()],
        ]
        .concat(),
    );
    commands
}

/// Fails if the build's failure says nothing about the source.
fn check_refusal(ending: Ending, output: &str, mpi: &Mpi) -> Result<()> {
    let broken = pattern!("No space left on device|Disk quota exceeded|Killed signal|out of memory allocating|Cannot allocate memory").is_match(output);
    if broken || !matches!(ending, Ending::Exited(_)) {
        return Err(Error::Harness(format!(
            "the compiler could not finish ({ending}):\n{}",
            last_lines(output, 4)
        )));
    }
    if let Some([module]) = find!(
        output,
        r"Cannot read module file '(?:[^']*/)?(mpi\w*\.mod)'"
    ) {
        return Err(Error::Unavailable(format!(
            "this MPI's {module} was made by another version of gfortran"
        )));
    }
    let mut missing = find_all!(
        output,
        r"(?:undefined reference to|implicit declaration of function|undeclared function|cannot find function) .P?(MPIX?_\w+)"
    )
    .chain(find_all!(output, r"'P?(MPIX?_\w+)' was not declared"))
    .map(|[function]| function);
    match missing.find(|function| is_standard(function)) {
        Some(function) if mpi.family() == Family::Bundled => Err(unsupported(function)),
        _ => Ok(()),
    }
}

pub fn unsupported(function: &str) -> Error {
    Error::Unavailable(format!("the bundled runtime does not have {function}"))
}

/// False for a misspelling, which is the program's mistake. Extensions count as standard.
pub fn is_standard(function: &str) -> bool {
    let name = function.trim_start_matches("MPI_");
    let name = name.strip_suffix("_c").unwrap_or(name);
    function.starts_with("MPIX_")
        || name.starts_with("T_")
        || STANDARD_FUNCTIONS
            .split_whitespace()
            .any(|known| known == name)
}
