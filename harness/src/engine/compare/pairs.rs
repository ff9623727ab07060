//! The paired figures of two sides, and what they come to.

use std::collections::BTreeMap;

use super::figures::{Figures, Label};
use crate::engine::candidate::Candidate;
use crate::model::{CONFIDENCE, Comparison, Difference, FORMAT, Ratio, Side, median};

/// The paired figures so far, by row.
#[derive(Debug, Default)]
pub struct Pairs(BTreeMap<Option<u64>, Vec<[f64; 2]>>);

impl Pairs {
    /// Keeps the rows that both runs printed.
    pub fn add(&mut self, [a, b]: &[Figures; 2]) {
        for (size, a) in &a.rows {
            if let Some(b) = b.rows.get(size) {
                self.0.entry(*size).or_default().push([*a, *b]);
            }
        }
    }

    pub fn rows(&self) -> usize {
        self.0.len()
    }

    pub fn compare(&self, cells: &[Candidate; 2], label: &Label, command: &str) -> Vec<Comparison> {
        let row = |(size, pairs): (&Option<u64>, &Vec<[f64; 2]>)| {
            let ratio = Ratio::of(pairs, self.rows());
            let [a, b] = [0, 1].map(|side| {
                let Candidate { cell, mpi, .. } = &cells[side];
                let samples: Vec<f64> = pairs.iter().map(|pair| pair[side]).collect();
                Side {
                    mpi: cell.spec.to_string(),
                    variant: cell.variant.name.clone(),
                    modelled: cell.spec.is_modelled(),
                    fingerprint: mpi.fingerprint.facts().clone(),
                    median: median(&samples),
                    samples,
                }
            });
            Comparison {
                format: FORMAT,
                kind: "comparison",
                case: cells[0].cell.case.name.clone(),
                metric: label.name.clone(),
                unit: label.unit.clone(),
                better: label.better,
                size: *size,
                pairs: pairs.len(),
                a,
                b,
                difference: ratio.map_or(Difference::None, Ratio::difference),
                ratio,
                confidence: CONFIDENCE,
                command: command.into(),
            }
        };
        self.0.iter().map(row).collect()
    }
}
