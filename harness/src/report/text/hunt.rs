//! What `hunt` tells a person.

use super::{BOLD, styled, symptom_lines, table};
use crate::model::{HuntResult, Measured, Speedup, indent, labelled, one_line, plain};

pub fn describe(hunt: &HuntResult) -> String {
    let HuntResult {
        case, mpi, total, ..
    } = hunt;
    let name = labelled(format_args!("{case} on {mpi}"), hunt.modelled);
    let mut lines = vec![format!(
        "{}: {} of {} runs showed the bug, in {:.0} s",
        styled(BOLD, one_line(&name)),
        total.matched,
        total.runs,
        total.seconds
    )];
    lines.extend(symptom_lines(&hunt.symptoms));
    let other = |(signature, count): (&String, &u64)| {
        format!("  not counted: {count} x {}", one_line(signature))
    };
    lines.extend(hunt.other_failures.iter().map(other));
    lines.extend(
        hunt.log
            .iter()
            .map(|log| format!("  log: {}", log.display())),
    );
    lines.push(String::new());

    if let (Some(best), Some(command), Some(yaml)) = (&hunt.best, &hunt.command, &hunt.yaml) {
        let heading =
            ["", "fresh runs", "a failure every", "settings"].map(|word| styled(BOLD, word));
        let mut rows = vec![heading.to_vec(), row("best", best)];
        if best.settings != hunt.start.settings {
            rows.insert(1, row("start", &hunt.start));
        }
        lines.extend([table(rows), String::new(), styled(BOLD, finding(hunt))]);
        lines.push(format!("\nTo run it:\n  {}", plain(command)));
        lines.push(format!(
            "\nTo keep it, under `variants:` in case.yaml:\n{}",
            indent(&plain(yaml), 2)
        ));
    } else {
        lines.push(
            "The bug did not show. Try a longer --for, another --mpi, or more to --vary.".into(),
        );
    }
    lines.extend(hunt.notes.iter().map(|note| format!("\n{note}")));
    lines.join("\n")
}

fn row(name: &str, Measured { score, flags, .. }: &Measured) -> Vec<String> {
    let every = match score.matched {
        0 => format!("none in {:.1} s", score.seconds),
        _ => format!("{:.2} s", score.per_second().recip()),
    };
    vec![
        name.into(),
        format!("{} of {} failed", score.matched, score.runs),
        every,
        one_line(flags),
    ]
}

fn finding(hunt: &HuntResult) -> String {
    let Some(Speedup {
        estimate,
        low,
        high,
    }) = hunt.speedup.filter(|speedup| speedup.low > 1.0)
    else {
        return match hunt.found {
            true => "It fails, though no sooner than with the starting settings, as far as these runs show.",
            false => "These settings showed the bug, but fresh runs did not confirm it. Try a longer --for.",
        }
        .into();
    };
    match (estimate, high) {
        (Some(estimate), Some(high)) => {
            format!("Fails {estimate:.1} times sooner (95% interval {low:.1} to {high:.1}).")
        }
        _ => format!("Fails at least {low:.1} times sooner (at 95%)."),
    }
}
