//! `build`: each cell is prepared, and not run.

use super::candidate::Candidate;
use super::{Engine, each_cell};
use crate::model::{Cell, Outcome, Result, excerpt};

/// Gives `deliver` each cell in order, with the compiler's complaint if it has one that is not the
/// case's own symptom.
pub fn prebuild(
    engine: &Engine,
    cells: &[Cell],
    mut deliver: impl FnMut(&Cell, Result<Option<String>>) + Send,
) {
    let complaint = |candidate: Candidate| {
        let output = candidate.refusal()?;
        let is_the_bug = candidate
            .expectation
            .criterion
            .matches(&Outcome::build_error(output), output);
        (!is_the_bug).then(|| excerpt(output, &[]).join("\n"))
    };
    let work = |cell: &Cell| Ok((cell.clone(), engine.prepare(cell).map(complaint)));
    each_cell(cells, None, work, |(cell, built)| deliver(&cell, built));
}
