//! A saved line of `compare`, read leniently since any release may have written it.

use std::fmt;

use serde::Deserialize;

use crate::model::{DEFAULT_VARIANT, Ratio, labelled, one_line};

#[derive(Debug, Deserialize)]
pub(super) struct SavedComparison {
    pub case: String,
    pub metric: String,
    pub unit: Option<String>,
    /// `higher` or `lower`, if the metric says.
    pub better: Option<String>,
    /// The message size, for a row of a table.
    pub size: Option<u64>,
    #[serde(default)]
    pub pairs: u64,
    pub a: SavedSide,
    pub b: SavedSide,
    /// B over A.
    pub ratio: Option<Ratio>,
    pub confidence: f64,
    /// B against A: `higher`, `lower` or `none`.
    pub difference: String,
    #[serde(default)]
    pub command: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct SavedSide {
    pub mpi: String,
    pub variant: String,
    #[serde(default)]
    pub modelled: bool,
    pub median: f64,
}

impl SavedComparison {
    /// The rows of one `compare`, in order of size.
    pub fn tables(all: &[Self]) -> impl Iterator<Item = &[Self]> {
        all.chunk_by(|one, next| {
            (&one.command, &one.case, &one.metric) == (&next.command, &next.case, &next.metric)
                && one.size < next.size
        })
    }

    pub fn heading(&self) -> String {
        let unit = self.unit.as_ref().map(|unit| format!(" in {unit}"));
        format!("{}: {}{}", self.case, self.metric, unit.unwrap_or_default())
    }

    pub fn method(&self) -> String {
        format!(
            "Medians of {} pairs of runs. The interval of B / A is at {}%.",
            self.pairs,
            figure(self.confidence * 100.0)
        )
    }

    /// Exact, in the largest unit that divides it.
    pub fn size_text(&self) -> String {
        match self.size {
            None => String::new(),
            Some(size @ 1..) if size % (1 << 20) == 0 => format!("{} MiB", size >> 20),
            Some(size @ 1..) if size % (1 << 10) == 0 => format!("{} KiB", size >> 10),
            Some(size) => format!("{size} B"),
        }
    }

    pub fn ratio_text(&self) -> String {
        self.ratio.map_or("none".into(), |ratio| {
            let [estimate, low, high] = [ratio.estimate, ratio.low, ratio.high].map(figure);
            format!("{estimate} ({low} to {high})")
        })
    }

    /// None unless a difference was shown and the metric says which way is better.
    pub fn b_is_better(&self) -> Option<bool> {
        let is_shown = ["higher", "lower"].contains(&self.difference.as_str());
        self.better
            .as_ref()
            .filter(|_| is_shown)
            .map(|better| *better == self.difference)
    }

    pub fn finding(&self) -> String {
        match (self.b_is_better(), self.difference.as_str()) {
            (Some(true), _) => "B is better".into(),
            (Some(false), _) => "B is worse".into(),
            (None, "none") => "no difference shown".into(),
            (None, direction) => format!("B is {direction}"),
        }
    }
}

impl fmt::Display for SavedComparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let size = self.size.map(|_| format!(" at {}", self.size_text()));
        f.write_str(&one_line(&format!(
            "{}{}: {} on A, {}, and {} on B, {}. B / A is {}: {}",
            self.heading(),
            size.unwrap_or_default(),
            figure(self.a.median),
            self.a,
            figure(self.b.median),
            self.b,
            self.ratio_text(),
            self.finding()
        )))
    }
}

impl fmt::Display for SavedSide {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = match self.variant.as_str() {
            DEFAULT_VARIANT => self.mpi.clone(),
            variant => format!("{variant} on {}", self.mpi),
        };
        f.write_str(&labelled(&name, self.modelled))
    }
}

/// Three significant figures, and every digit before the point.
pub(super) fn figure(number: f64) -> String {
    if number.fract() == 0.0 {
        return number.to_string();
    }
    let decimals = (2.0 - number.abs().log10().floor()).clamp(0.0, 12.0) as usize;
    format!("{number:.decimals$}")
}
