//! MPIs and the host, as `mpis` lists them.

use std::collections::BTreeMap;

use super::{BOLD, styled};
use crate::model::{HostCheck, MpiListing, indent, plain};

pub fn describe(listing: &MpiListing) -> String {
    let text = match &listing.reason {
        Some(reason) => plain(&format!("unusable: {reason}")),
        None => describe_mpi(&listing.fingerprint),
    };
    format!(
        "{}\n{}",
        styled(BOLD, plain(&listing.mpi)),
        indent(&text, 2)
    )
}

/// A fingerprint as a line, with the settings and variables below it.
pub fn describe_mpi(facts: &BTreeMap<String, String>) -> String {
    let fact = |name: &str| facts.get(name).map(String::as_str).unwrap_or_default();
    let is_setting = |name: &str| name.contains('.');
    let others = facts
        .iter()
        .filter(|(name, _)| !is_setting(name) && !["family", "version"].contains(&name.as_str()));
    let others: Vec<String> = others
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let settings: Vec<String> = facts
        .iter()
        .filter(|(name, _)| is_setting(name))
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let text = format!(
        "{} {}, {}\n{}",
        fact("family"),
        fact("version"),
        others.join(" "),
        settings.join(" ")
    );
    plain(text.trim_end())
}

pub fn describe_host(checks: &[HostCheck]) -> String {
    let mut text = format!("\n{}", styled(BOLD, "this host"));
    for HostCheck {
        check,
        value,
        warning,
    } in checks
    {
        text += &format!("\n  {check:18}{}", plain(value));
        if let Some(warning) = warning {
            text += &format!("\n    {} {warning}", styled(BOLD, "warning:"));
        }
    }
    text
}
