//! The environment variables that configure the runtime. An empty value counts as unset.

use crate::error::{Result, other_failure};
use std::ffi::OsString;

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Whether a variable has the value `changed`. Any other value but `default` is an error.
fn switch(name: &str, changed: &str, default: &str) -> Result<bool> {
    match variable(name) {
        Some(value) if value == changed => Ok(true),
        Some(value) if value != default => Err(other_failure(format!(
            "{name} takes {changed} or {default}, not {value:?}"
        ))),
        _ => Ok(false),
    }
}

pub fn check() -> Result<bool> {
    switch("MPIREPRO_RT_CHECK", "1", "0")
}

pub fn single_copy() -> Result<bool> {
    Ok(!switch("MPIREPRO_RT_SINGLE_COPY", "off", "on")?)
}

pub fn fast_paths() -> Result<bool> {
    Ok(!switch("MPIREPRO_RT_FAST_PATHS", "off", "on")?)
}

pub fn fault() -> Option<OsString> {
    variable("MPIREPRO_RT_FAULT")
}

pub fn seed() -> Result<Option<u64>> {
    let parse = |text: OsString| {
        let seed = text.to_str().and_then(|text| text.parse().ok());
        seed.ok_or_else(|| {
            other_failure(format!(
                "MPIREPRO_RT_SEED takes a whole number, not {text:?}"
            ))
        })
    };
    variable("MPIREPRO_RT_SEED").map(parse).transpose()
}
