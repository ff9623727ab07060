//! Results as text for a terminal. Styles are escape codes, which the printer strips for a pipe.

pub mod bisect;
pub mod case;
mod cell;
pub mod check;
pub mod compare;
pub mod hunt;
pub mod mpis;
mod summary;

use anstyle::{AnsiColor, Style};
pub use cell::{evidence, explanation, percent, rate_text};
pub use summary::summary;

use crate::model::{Verdict, one_line};

pub const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Passed => AnsiColor::Green.on_default(),
        Verdict::Reproduced => AnsiColor::Yellow.on_default(),
        Verdict::Skipped => DIM,
        _ => AnsiColor::Red.on_default().bold(),
    }
}

pub fn styled(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

fn symptom_lines(symptoms: &[String]) -> impl Iterator<Item = String> {
    symptoms
        .iter()
        .map(|symptom| format!("  symptom: {}", one_line(symptom)))
}

/// Rows in aligned columns. Cells may be styled.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |cell: &str| {
        anstream::adapter::strip_str(cell)
            .map(|part| part.chars().count())
            .sum::<usize>()
    };
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns)
        .map(|column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell| width(cell))
                .max()
                .unwrap_or(0)
        })
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, most)| format!("{cell}{}", " ".repeat(most + 2 - width(cell))));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
