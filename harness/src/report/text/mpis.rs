//! MPIs and the host, as `mpis` lists them.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{BOLD, styled};
use crate::model::{HostCheck, MpiListing, plain, section};

pub fn describe(listing: &MpiListing) -> String {
    let text = match &listing.reason {
        Some(reason) => plain(&format!("unusable: {reason}")),
        None => describe_mpi(&listing.fingerprint),
    };
    section(styled(BOLD, plain(&listing.mpi)), [text])
}

/// A fingerprint as a line, with the settings and variables below it.
pub fn describe_mpi(facts: &BTreeMap<String, String>) -> String {
    let fact = |name: &str| facts.get(name).map(String::as_str).unwrap_or_default();
    let listed = |are_settings: bool| {
        let is_listed = |name: &str| {
            name.contains('.') == are_settings && name != "family" && name != "version"
        };
        let own = facts.iter().filter(|(name, _)| is_listed(name));
        own.map(|(name, value)| format!("{name}={value}")).join(" ")
    };
    let (family, version) = (fact("family"), fact("version"));
    let text = format!("{family} {version}, {}\n{}", listed(false), listed(true));
    plain(text.trim_end())
}

pub fn describe_host(checks: &[HostCheck]) -> String {
    let mut text = format!("\n{}", styled(BOLD, "this host"));
    for it in checks {
        text += &format!("\n  {:18}{}", it.check, plain(&it.value));
        if let Some(warning) = &it.warning {
            text += &format!("\n    {} {warning}", styled(BOLD, "warning:"));
        }
    }
    text
}
