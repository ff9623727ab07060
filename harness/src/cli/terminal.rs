//! Printing. Results go to stdout; progress and errors go to stderr.

use std::io::Write;
use std::process::ExitCode;

use itertools::Itertools;
use miette::{GraphicalReportHandler, GraphicalTheme};
use serde::Serialize;

use super::progress;
use crate::engine::shards::Role;
use crate::model::{CellResult, Context, Error, Exit, Result, Verdict, overall_exit, plain};
use crate::report::text::{style_of, styled, summary};

/// Prints a line to stdout, in colour only on a terminal. A closed pipe is no error.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    let written = progress::suspend(|| writeln!(anstream::stdout(), "{text}"));
    match written {
        Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written.cannot("write the result"),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(value).cannot("encode the result")?)
}

/// Prints `value` as a line of JSON, or else as `text` words it.
pub fn print_as<T: Serialize>(
    json: bool,
    value: &T,
    text: impl FnOnce(&T) -> String,
) -> Result<()> {
    if json {
        print_json(value)
    } else {
        print(text(value))
    }
}

/// As [`print_as`], with a line of JSON for each.
pub fn print_all<T: Serialize>(
    json: bool,
    values: &[T],
    text: impl FnOnce(&[T]) -> String,
) -> Result<()> {
    match json {
        false if !values.is_empty() => print(text(values)),
        _ => values.iter().try_for_each(print_json),
    }
}

/// Runs `strategy`, and prints JSON Lines as its results arrive, or else text once all have.
pub fn print_cells(
    json: bool,
    strategy: impl FnOnce(&mut (dyn FnMut(CellResult) + Send)) -> Result<Role>,
) -> Result<Exit> {
    let (mut results, mut printed) = (Vec::new(), Ok(()));
    let role = strategy(&mut |result| {
        if json && printed.is_ok() {
            printed = print_json(&result);
        }
        results.push(result);
    })?;
    printed?;
    if !json && !results.is_empty() {
        print(summary(&results))?;
    }
    Ok(match role {
        Role::Command => overall_exit(results.iter().map(|result| result.verdict)),
        Role::ArrayTask => Exit::Success,
    })
}

/// Reports the error that ended a command.
pub fn fail(error: Error) -> ExitCode {
    let exit = error.exit();
    let label = styled(style_of(Verdict::Error), "error:");
    let text = match error {
        Error::Interrupted => "interrupted".into(),
        Error::BadYaml(bad) => {
            let mut quoted = String::new();
            let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode_nocolor())
                .with_wrap_lines(false);
            let _ = handler.render_report(&mut quoted, &*bad);
            let snippet = quoted
                .lines()
                .skip_while(|line| !line.contains("╭─"))
                .join("\n");
            format!("{label} {}\n{}", plain(&bad.to_string()), plain(&snippet))
        }
        error => format!("{label} {}", plain(&error.to_string())),
    };
    let _ = writeln!(anstream::stderr(), "{text}");
    ExitCode::from(exit as u8)
}
