//! How a call fails.

use crate::abi::{Count, Int, class};
use crate::rules::Rule;

pub type Result<T> = std::result::Result<T, Error>;
pub type Error = Box<Failure>;

#[derive(Clone)]
pub struct Failure {
    pub class: Int,
    /// The rule that the program broke, if the failure is its fault.
    pub rule: Option<&'static Rule>,
    pub text: String,
    /// The object whose handler applies, and that handler, if the call's arguments do not name it.
    pub handler: Option<(Int, Errhandler)>,
    /// Whether the call returns `MPI_ERR_IN_STATUS` in place of the class.
    pub in_status: bool,
}

impl std::fmt::Debug for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text)
    }
}

/// The error handler that is set on a communicator, window, file or session.
#[derive(Clone, Copy, PartialEq)]
pub enum Errhandler {
    Fatal,
    /// Ends the whole job too, as the standard lets `MPI_Abort` do.
    Abort,
    Return,
    /// The handle of one that the program made.
    User(Int),
}

impl Errhandler {
    pub fn ends_job(self) -> bool {
        matches!(self, Self::Fatal | Self::Abort)
    }
}

/// A failure that is not the program's fault.
#[cold]
pub fn failure(class: Int, text: String) -> Error {
    Box::new(Failure {
        class,
        rule: None,
        text,
        handler: None,
        in_status: false,
    })
}

/// A failure of the class `MPI_ERR_OTHER`.
pub fn other_failure(text: String) -> Error {
    failure(class::OTHER, text)
}

#[cold]
pub fn violation(rule: &'static Rule, text: std::fmt::Arguments) -> Error {
    let mut error = failure(rule.class, text.to_string());
    error.rule = Some(rule);
    error
}

/// The error for a broken rule of the standard.
macro_rules! broken {
    ($rule:ident, $($text:tt)+) => {
        $crate::error::violation(&$crate::rules::$rule, format_args!($($text)+))
    };
}

/// Returns the error for a broken rule.
macro_rules! bail {
    ($rule:ident, $($text:tt)+) => {
        return Err(broken!($rule, $($text)+))
    };
}

/// Returns the error for a broken rule unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $rule:ident, $($text:tt)+) => {
        if !$condition {
            bail!($rule, $($text)+);
        }
    };
}

/// Converts a count that the program gave.
#[inline]
pub fn length(count: impl Into<Count>) -> Result<usize> {
    let count = count.into();
    ensure!(count >= 0, INVALID_COUNT, "the count {count} is negative");
    Ok(count as usize)
}

#[inline]
pub fn check_tag(tag: Int) -> Result<Int> {
    ensure!(tag >= 0, INVALID_TAG, "the tag {tag} is negative");
    Ok(tag)
}
