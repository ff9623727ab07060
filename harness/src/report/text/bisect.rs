//! What `bisect` tells a person.

use super::{BOLD, styled, symptom_lines, table};
use crate::model::{BisectStep, Bisection, BuildState, Change, indent, one_line, plain};

pub fn describe(case: &str, found: &Bisection) -> String {
    let mut text = vec![styled(BOLD, one_line(case))];
    text.extend(symptom_lines(&found.symptoms));
    text.extend([String::new(), describe_steps(&found.steps), String::new()]);
    if found.changes.is_empty() {
        text.push(describe_no_change(found));
    } else {
        text.extend(found.changes.iter().map(|it| describe_change(found, it)));
        text.push(describe_confidence(found));
    }
    text.join("\n")
}

fn describe_steps(steps: &[BisectStep]) -> String {
    let row = |BisectStep {
                   label,
                   state,
                   record,
                   ..
               }: &BisectStep| {
        let mut runs = match record.runs {
            0 => "not run".into(),
            runs => format!("{} of {runs} runs", record.matched),
        };
        if record.unrelated > 0 {
            runs += &format!(", {} failed otherwise", record.unrelated);
        }
        vec![state.to_string(), runs, label.clone()]
    };
    let table = table(steps.iter().map(row));
    let mut lines = Vec::new();
    for (row, BisectStep { record, .. }) in table.lines().zip(steps) {
        lines.push(row.to_owned());
        if let Some(reason) = &record.reason {
            let log = record.log.as_ref().filter(|_| record.matched == 0);
            let log = log
                .map(|log| format!("\nlog: {}", log.display()))
                .unwrap_or_default();
            lines.push(indent(&plain(&format!("{}{log}", reason.trim_end())), 4));
        }
    }
    lines.join("\n")
}

fn describe_change(found: &Bisection, change: &Change) -> String {
    let label = |build: &str| {
        found
            .step(build)
            .map_or(build.into(), |step| step.label.clone())
    };
    let (what, was, bad) = match change.to {
        BuildState::Good => ("Fixed", BuildState::Bad, &change.before),
        _ => ("Broken", BuildState::Good, &change.after),
    };
    let mut text = styled(BOLD, format!("{what} in {}", label(&change.after)));
    for skipped in &change.skipped {
        text += &format!("\n  or in {}, which was skipped", label(skipped));
    }
    text += &format!("\n  last {was}: {}", label(&change.before));
    if let Some(log) = found.step(bad).and_then(|step| step.record.log.as_ref()) {
        text += &format!("\n  log: {}", log.display());
    }
    text
}

fn describe_no_change(found: &Bisection) -> String {
    match (found.has(BuildState::Good), found.has(BuildState::Bad)) {
        (false, false) => "No answer: every build was skipped.".into(),
        (false, true) => "No change found: every build that could be tried shows the bug.".into(),
        (true, true) => "No change found: the commits around the fork were skipped.".into(),
        (true, false) => format!(
            "No change found: the bug did not show in {} runs of any build that could be tried.\n\
             For a rarer bug give its --rate, or let `mpirepro hunt` find better settings.",
            found.clean_runs
        ),
    }
}

fn describe_confidence(found: &Bisection) -> String {
    let source = if found.rate_measured {
        "measured"
    } else {
        "given"
    };
    let mut text = format!(
        "Confidence {:.2}%: each good build passed {} runs, against a {source} failure rate of {:.1}%.",
        (found.confidence * 1e4).floor().min(9999.0) / 100.0,
        found.clean_runs,
        found.rate.unwrap_or_default() * 100.0
    );
    if !found.is_sure() {
        text += "\nThat is less than --confidence asks for, so this is no answer; raise --runs.";
    }
    text
}
