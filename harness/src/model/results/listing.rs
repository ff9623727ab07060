//! What `list`, `show`, `mpis` and `match` print.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::model::{Case, FORMAT, Variant, strings};

/// A case in brief.
#[derive(Serialize)]
pub struct Listing<'a> {
    pub format: u32,
    pub case: &'a str,
    pub title: &'a str,
    pub tags: &'a [String],
    pub pinned: Vec<String>,
    /// The families that the case lists as affected.
    pub affects: indexmap::IndexSet<String>,
    pub model: Option<String>,
    pub variants: Vec<&'a str>,
    pub reports: &'a [String],
    pub fix: Option<&'a str>,
    pub workaround: Option<&'a str>,
}

impl<'a> Listing<'a> {
    pub fn of(case: &'a Case) -> Self {
        let base = case.base();
        Self {
            format: FORMAT,
            case: &case.name,
            title: &base.title,
            tags: &base.tags,
            pinned: strings(&base.pinned),
            affects: base
                .affects
                .iter()
                .map(|entry| entry.mpi.to_string())
                .collect(),
            model: base.model.as_ref().map(|model| model.fault.to_string()),
            variants: case
                .variants
                .iter()
                .map(|variant| variant.name.as_str())
                .collect(),
            reports: &base.reports,
            fix: base.fix.as_deref(),
            workaround: base.workaround.as_deref(),
        }
    }
}

#[derive(Serialize)]
pub struct Description<'a> {
    #[serde(flatten)]
    pub listing: Listing<'a>,
    pub summary: Option<&'a str>,
    pub file: Option<&'a Path>,
    /// By variant, then by heading: the lines that the text shows.
    pub details: BTreeMap<&'a str, BTreeMap<&'static str, Vec<String>>>,
}

#[derive(Serialize)]
pub struct MpiListing<'a> {
    pub format: u32,
    pub mpi: String,
    pub modelled: bool,
    pub usable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub fingerprint: BTreeMap<String, String>,
    /// The same in every entry.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub host: &'a [HostCheck],
}

#[derive(Clone, Debug, Serialize)]
pub struct HostCheck {
    pub check: &'static str,
    pub value: String,
    /// What may go wrong, and the remedy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<&'static str>,
}

/// A case that resembles a report, as `match` prints it.
pub fn match_line(case: &Case, variant: &Variant, score: f64, evidence: &str) -> impl Serialize {
    serde_json::json!({
        "format": FORMAT,
        "case": case.name,
        "score": score,
        "variant": variant.name,
        "title": variant.title,
        "evidence": evidence,
        "tags": variant.tags,
        "affects": strings(&variant.affects),
        "fix": variant.fix,
        "workaround": variant.workaround,
        "reports": variant.reports,
    })
}
