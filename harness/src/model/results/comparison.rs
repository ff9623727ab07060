//! What `compare` finds.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{Better, Difference, Ratio};

/// One figure of both cells: the object that `--json` prints.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub format: u32,
    pub kind: &'static str,
    pub case: String,
    pub metric: String,
    pub unit: Option<String>,
    pub better: Option<Better>,
    /// The row of a table.
    pub size: Option<u64>,
    pub pairs: usize,
    pub a: Side,
    pub b: Side,
    /// `b` over `a`. None with too few pairs, or a figure that is not above zero.
    pub ratio: Option<Ratio>,
    /// Holds for all the rows of a table together.
    pub confidence: f64,
    pub difference: Difference,
    pub command: String,
}

#[derive(Debug, Serialize)]
pub struct Side {
    pub mpi: String,
    pub variant: String,
    pub modelled: bool,
    pub fingerprint: BTreeMap<String, String>,
    pub median: f64,
    pub samples: Vec<f64>,
}
