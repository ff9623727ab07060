//! Moves packed data between a buffer and a range of a view's bytes.

use crate::file::FileView;
use crate::memory::{Buffer, BufferMut, View, ViewMut};
use crate::sys;
use std::fs::File;
use std::io;
use std::ops::Range;

/// Bounds the memory that an access takes for a copy of scattered data.
const PIECE: usize = 8 << 20;
/// Data that needs no copy is written in longer pieces, so that ranks seldom meet at the end of the file.
const UNCOPIED_PIECE: usize = 1 << 30;
/// From this length on, a run is written faster into blocks that it has been given beforehand.
const ALLOCATED_WRITE: usize = 256 << 10;
/// From this length on, a write is faster through a mapping: ranks then need no lock on the file.
const MAPPED_WRITE: usize = 4 << 20;
/// So it is from this many runs on, each of which would take a system call.
const MAPPED_RUNS: usize = 16;
/// A mapped write gives blocks to the holes in it too, so it may span only so many times its length.
const SPARSEST: usize = 64;
/// Runs that are much shorter than this are read in one call with what lies between them.
const READ_AHEAD: usize = 64 << 10;

/// Each piece of `range`, with its start in the buffer's data.
fn pieces(range: Range<usize>, length: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let piece = move |start: usize| (start - range.start, start..range.end.min(start + length));
    range.step_by(length).map(piece)
}

/// Visits each run's file offset and its place in the piece, until `visit` fails or returns false.
fn each_run(
    view: &FileView,
    piece: Range<usize>,
    mut visit: impl FnMut(usize, Range<usize>) -> io::Result<bool>,
) -> io::Result<bool> {
    let (mut start, mut result) = (0, Ok(true));
    view.runs(piece, &mut |offset, length| {
        if matches!(result, Ok(true)) {
            result = visit(offset, start..start + length);
        }
        start += length;
    });
    result
}

pub fn write(
    file: &File,
    view: &FileView,
    range: Range<usize>,
    data: &Buffer,
) -> io::Result<usize> {
    let mut stage = Vec::new();
    let length = data.as_run().map_or(PIECE, |_| UNCOPIED_PIECE);
    for (start, piece) in pieces(range, length) {
        let packed = match data.as_run() {
            Some(run) => run.part(start..start + piece.len()),
            None => {
                stage.resize(piece.len(), 0);
                data.pack(start, ViewMut::of(&mut stage));
                View::of(&stage)
            }
        };
        if !write_mapped(file, view, piece.clone(), packed) {
            each_run(view, piece, |offset, part| {
                if part.len() >= ALLOCATED_WRITE {
                    // If the disk is full, the write says so.
                    _ = sys::file::allocate(file, offset as u64, part.len());
                }
                packed
                    .part(part)
                    .write_to(file, offset as u64)
                    .map(|()| true)
            })?;
        }
    }
    Ok(data.bytes())
}

/// Stores only the view's own bytes, so ranks may interleave. False if that is not worth it, or cannot be done.
fn write_mapped(file: &File, view: &FileView, piece: Range<usize>, packed: View) -> bool {
    let is_worth = |hull: &Range<usize>| {
        let has_many_runs = || {
            hull.len() > piece.len() && view.shortest_run(piece.end) * MAPPED_RUNS <= piece.len()
        };
        (piece.len() >= MAPPED_WRITE || has_many_runs()) && hull.len() / SPARSEST <= piece.len()
    };
    let Some(hull) = view.hull(&piece).filter(is_worth) else {
        return false;
    };
    let store = |mapped: ViewMut| {
        let mut start = 0;
        view.runs(piece, &mut |offset, length| {
            let place = offset - hull.start;
            mapped
                .part(place..place + length)
                .copy_from(packed.part(start..start + length));
            start += length;
        });
    };
    ViewMut::with_file(file, hull.start as u64, hull.len(), store).is_ok()
}

/// Returns the number of bytes before the end of the file. The rest of the buffer stays as it is.
pub fn read(
    file: &File,
    view: &FileView,
    range: Range<usize>,
    data: &BufferMut,
) -> io::Result<usize> {
    let (mut stage, mut total) = (Vec::new(), 0);
    // Bytes of the file, and the offset of the first.
    let (mut ahead, mut ahead_start) = (Vec::new(), 0);
    for (start, piece) in pieces(range, PIECE) {
        let packed = data
            .as_run_mut()
            .map(|run| run.part(start..start + piece.len()));
        stage.resize(if packed.is_some() { 0 } else { piece.len() }, 0);
        let (into, mut filled) = (packed.unwrap_or(ViewMut::of(&mut stage)), 0);
        let has_more = each_run(view, piece, |offset, part| {
            let (run, length) = (into.part(part.clone()), part.len());
            let found = if length > READ_AHEAD / 64 || length == into.len() {
                run.read_from(file, offset as u64)?
            } else {
                if offset < ahead_start || offset + length > ahead_start + ahead.len() {
                    ahead.resize(READ_AHEAD, 0);
                    let found = ViewMut::of(&mut ahead).read_from(file, offset as u64)?;
                    ahead.truncate(found);
                    ahead_start = offset;
                }
                let known = &ahead[offset - ahead_start..];
                let found = known.len().min(length);
                run.part(0..found).copy_from(View::of(&known[..found]));
                found
            };
            filled += found;
            Ok(found == length)
        })?;
        if packed.is_none() {
            data.unpack(start, *into.part(0..filled));
        }
        total += filled;
        if !has_more {
            break;
        }
    }
    Ok(total)
}
