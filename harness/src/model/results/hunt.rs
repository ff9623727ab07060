//! What `hunt` finds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::model::{Perturbation, Score, Speedup};

#[derive(Serialize)]
pub struct HuntResult {
    pub format: u32,
    pub kind: &'static str,
    pub case: String,
    pub variant: String,
    pub mpi: String,
    pub modelled: bool,
    pub fingerprint: BTreeMap<String, String>,
    pub symptoms: Vec<String>,
    /// The best settings showed the bug on fresh runs.
    pub found: bool,
    pub total: Score,
    /// Fresh runs only. It has none if it is itself the best.
    pub start: Measured,
    pub best: Option<Measured>,
    pub speedup: Option<Speedup>,
    pub command: Option<String>,
    pub yaml: Option<String>,
    pub log: Option<PathBuf>,
    pub other_failures: BTreeMap<String, u64>,
    pub notes: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Measured {
    pub settings: RunSettings,
    #[serde(flatten)]
    pub score: Score,
    #[serde(skip)]
    pub flags: String,
}

#[derive(PartialEq, Serialize)]
pub struct RunSettings {
    pub ranks: u32,
    pub args: Vec<String>,
    pub env: BTreeMap<String, Option<String>>,
    pub perturb: Perturbation,
}
