//! What `compare` tells a person.

use super::{BOLD, styled, table, title};
use crate::model::{
    Better, CONFIDENCE, Comparison, DEFAULT_VARIANT, Difference, Side, labelled, one_line,
};

pub fn describe(rows: &[Comparison]) -> String {
    let first = &rows[0];
    let name = |side: &Side| {
        let variant = Some(&side.variant).filter(|name| *name != DEFAULT_VARIANT);
        let variant = variant
            .map(|name| format!(", variant {name}"))
            .unwrap_or_default();
        one_line(&(labelled(&side.mpi, side.modelled) + &variant))
    };
    let unit = first
        .unit
        .as_ref()
        .map(|unit| format!(" in {unit}"))
        .unwrap_or_default();
    let interval = format!("{:.0}% interval", CONFIDENCE * 100.0);
    let heading = ["size", "A", "B", "B/A", &interval, ""].map(|word| styled(BOLD, word));
    let lone = usize::from(rows.iter().all(|row| row.size.is_none()));
    let lines = std::iter::once(heading)
        .chain(rows.iter().map(columns))
        .map(|row| row[lone..].to_vec());
    format!(
        "{}: {}, medians of {} interleaved runs each\n  A  {}\n  B  {}\n\n{}",
        title(&first.case),
        one_line(&format!("{}{unit}", first.metric)),
        first.pairs,
        name(&first.a),
        name(&first.b),
        table(lines)
    )
}

fn columns(row: &Comparison) -> [String; 6] {
    let finding = match (row.difference, row.better) {
        (Difference::None, _) if row.ratio.is_none() => {
            "no difference shown: too few runs, or a figure not above 0"
        }
        (Difference::None, _) => "no difference shown",
        (Difference::Higher, None) => "B is higher",
        (Difference::Lower, None) => "B is lower",
        (Difference::Higher, Some(Better::Higher)) | (Difference::Lower, Some(Better::Lower)) => {
            "B is better"
        }
        _ => "B is worse",
    };
    let interval = row
        .ratio
        .map(|ratio| format!("{} to {}", digits(ratio.low), digits(ratio.high)));
    [
        row.size.map(|size| size.to_string()).unwrap_or_default(),
        digits(row.a.median),
        digits(row.b.median),
        row.ratio
            .map(|ratio| digits(ratio.estimate))
            .unwrap_or_default(),
        interval.unwrap_or_default(),
        finding.into(),
    ]
}

/// Four significant digits.
fn digits(figure: f64) -> String {
    let decimals = if figure == 0.0 {
        0.0
    } else {
        3.0 - figure.abs().log10().floor()
    };
    format!("{figure:.*}", decimals.max(0.0) as usize)
}
