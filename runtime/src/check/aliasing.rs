//! Finds bytes that one call both reads and writes, or writes twice (MPI 4.1 sections 2.3 and 6.5).
//!
//! Buffers may interleave, so only their runs can tell. That is too slow for an ordinary run.

use super::event::Bytes;
use super::recorder::{each_run, reach};
use crate::datatype::Span;
use crate::error::Result;

/// Bytes that the call writes, or with false reads.
type Use = (Bytes, bool);

pub fn check<'a>(
    inputs: impl Iterator<Item = &'a Span>,
    outputs: impl Iterator<Item = &'a Span>,
) -> Result<()> {
    let spans = inputs
        .map(|it| (it, false))
        .chain(outputs.map(|it| (it, true)));
    let spans: Vec<_> = spans.filter(|(span, _)| span.bytes() > 0).collect();
    let reaches = spans.iter().map(|&(span, writes)| (reach(span), writes));
    if find_overlap(reaches.collect()).is_none() {
        return Ok(());
    }
    let mut runs = Vec::new();
    for (span, writes) in spans {
        each_run(span, span.bytes(), |bytes| runs.push((bytes, writes)));
    }
    match find_overlap(runs) {
        Some(Overlap::ReadAndWritten) => bail!(
            ALIASED_BUFFERS,
            "a buffer that the call reads overlaps one that it writes"
        ),
        Some(Overlap::WrittenTwice) => bail!(
            OVERLAPPING_ENTRIES,
            "blocks that the call receives overlap each other"
        ),
        None => Ok(()),
    }
}

#[derive(Debug, PartialEq)]
enum Overlap {
    ReadAndWritten,
    WrittenTwice,
}

fn find_overlap(mut uses: Vec<Use>) -> Option<Overlap> {
    uses.sort_unstable_by_key(|(bytes, _)| bytes.start);
    // The furthest end so far of a read, and of a write.
    let (mut ends, mut found) = ([0; 2], None);
    for (bytes, writes) in uses {
        if bytes.start < ends[usize::from(!writes)] {
            return Some(Overlap::ReadAndWritten);
        }
        let end = &mut ends[usize::from(writes)];
        if writes && bytes.start < *end {
            found = Some(Overlap::WrittenTwice);
        }
        *end = bytes.end.max(*end);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn overlaps_agree_with_counting_each_byte(runs in prop::collection::vec((0..40usize, 1..6usize, any::<bool>()), 0..8)) {
            let mut counts = [[0; 2]; 48];
            for &(start, length, writes) in &runs {
                counts[start..start + length].iter_mut().for_each(|it| it[usize::from(writes)] += 1);
            }
            let aliased = counts.iter().any(|&[reads, writes]| reads > 0 && writes > 0);
            let twice = counts.iter().any(|&[_, writes]| writes > 1);
            let wanted = aliased.then_some(Overlap::ReadAndWritten).or(twice.then_some(Overlap::WrittenTwice));
            let uses = runs.iter().map(|&(start, length, writes)| (Bytes::at(start, length), writes));
            prop_assert_eq!(find_overlap(uses.collect()), wanted);
        }
    }
}
