//! Why a command or a cell could not go on, and the exit codes.

mod failure;
mod unavailable;
mod usage;

use std::fmt::Display;
use std::path::Path;

pub use failure::Failure;
use miette::{Diagnostic, NamedSource, SourceSpan};
pub use unavailable::Unavailable;
pub use usage::Usage;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The exit codes, ordered so that the greater one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success = 0,
    /// A verdict that nobody expected, a finding, or no answer.
    Surprise = 1,
    Usage = 2,
    Harness = 3,
    Interrupted = 130,
}

impl Exit {
    /// For a command that looks for something.
    pub fn of_answer(found: bool) -> Self {
        if found { Self::Success } else { Self::Surprise }
    }
}

/// The variant decides the exit code and a cell's verdict. What it holds names the cause.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error(transparent)]
    BadYaml(#[from] Box<BadYaml>),
    /// A cell becomes `skipped`.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// A cell becomes `error`.
    #[error(transparent)]
    Failure(#[from] Failure),
    #[error("interrupted")]
    Interrupted,
}

/// A mistake in a case or a config file, with the text to quote.
#[derive(Clone, Debug, thiserror::Error, Diagnostic)]
#[error("{}:{line}: {cause}", .text.name())]
pub struct BadYaml {
    pub line: usize,
    pub cause: String,
    #[source_code]
    pub text: NamedSource<String>,
    #[label]
    pub at: SourceSpan,
}

impl Error {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Usage(_) | Self::BadYaml(_) => Exit::Usage,
            Self::Unavailable(_) | Self::Failure(_) => Exit::Harness,
            Self::Interrupted => Exit::Interrupted,
        }
    }
}

/// Says what was being tried when a call to the system failed.
pub trait Context<T>: Sized {
    fn cannot(self, action: impl Display) -> Result<T>;

    /// For an input that the user named, which makes the failure a usage error.
    fn reading(self, input: impl Display) -> Result<T>;

    fn cannot_at(self, verb: &str, path: &Path) -> Result<T> {
        self.cannot(format_args!("{verb} {}", path.display()))
    }
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, action: impl Display) -> Result<T> {
        self.map_err(|cause| Failure::System(action.to_string(), cause.to_string()).into())
    }

    fn reading(self, input: impl Display) -> Result<T> {
        self.map_err(|cause| Usage::Unreadable(input.to_string(), cause.to_string()).into())
    }
}
