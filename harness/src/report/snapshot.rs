//! The part of a result that is the same on every run and every machine.

use crate::model::{Cell, CellResult, Kind, Source, Symptom, file_name};

/// The name of the cell's snapshot. Only bundled and pinned cells have one.
pub fn name(cell: &Cell) -> Option<String> {
    let is_own_model = || {
        cell.variant
            .modelled()
            .is_some_and(|model| cell.spec.source == Source::Bundled(Some(model.fault)))
    };
    let is_fixed_build = if cell.spec.is_modelled() {
        is_own_model()
    } else {
        !cell.spec.is_real() || cell.is_pinned()
    };
    is_fixed_build.then(|| {
        format!(
            "{}.{}",
            cell.variant.name,
            file_name(&cell.spec.to_string())
        )
    })
}

pub fn text(result: &CellResult, symptoms: &[Symptom]) -> String {
    let mut lines = vec![format!("verdict: {}", result.verdict_text())];
    let failure = result.failing_outcomes().next();
    if failure.is_some_and(|group| group.matched) && !fix_the_signature(symptoms) {
        lines.extend(symptoms.iter().map(|symptom| format!("symptom: {symptom}")));
    } else if let Some(group) = failure.or(result.outcomes.first()) {
        lines.extend([
            format!("kind: {}", group.outcome.kind),
            format!("signature: {}", group.outcome.signature),
        ]);
    }
    lines.join("\n")
}

/// False where runs that show the bug can differ in their signature.
fn fix_the_signature(symptoms: &[Symptom]) -> bool {
    let [only] = symptoms else { return false };
    match only.kind {
        Kind::Assertion => only.expression.is_some(),
        Kind::MpiError => only.class.is_some() && only.function.is_some(),
        Kind::Signal => only.signal.is_some(),
        Kind::NonzeroExit | Kind::InvalidProgram => true,
        // Ranks stop in different calls, compilers word their errors differently, and a warning's
        // signature says nothing.
        Kind::Hang | Kind::Timeout | Kind::BuildError | Kind::Pass => false,
    }
}
