//! Holds each buffer against the memory that it lies in: its length, its lifetime and its type.
//!
//! A buffer that is too short or gone ends the job at once, since using it could harm the runtime.

mod debug_info;
mod loans;
#[allow(unsafe_code)]
mod objects;
mod types;

pub use loans::{Borrower, end_loan, lend, verify_loans};
pub use objects::{FIND_BLOCK, HeapBlock, Object, note_allocation, note_section};

use super::recorder::{each_run, reach};
use crate::abi::CallName;
use crate::datatype::Span;
use crate::error::Result;
use crate::report;
use crate::sys::backtrace;
use objects::{DEBUG_INFO, Found, Home};
use std::collections::BTreeMap;
use std::sync::Mutex;
use types::Type;

/// Comparing types takes long, so only the first buffers that are given at each place are compared.
const COMPARISONS_A_SITE: u32 = 32;
/// Of a buffer that lies in several objects, so many runs are looked up.
const MOST_RUNS: usize = 64;

/// Checks the parts of one buffer, and returns the objects that they lie in.
pub fn check<'a>(call: CallName, parts: impl IntoIterator<Item = &'a Span>) -> Vec<Object> {
    let mut parts = Vec::from_iter(parts.into_iter().filter(|it| it.bytes() > 0));
    parts.sort_by_key(|it| reach(it).start);
    let mut objects = Vec::new();
    // The parts of these calls have displacements in bytes, which may lead to other objects.
    let apart = call.contains("lltoallw");
    for parts in parts.chunks(if apart { 1 } else { parts.len().max(1) }) {
        let checked = check_parts(call, parts, &mut objects);
        checked.unwrap_or_else(|error| report::fatal(&error, call));
    }
    objects
}

fn locate(address: u64) -> Result<Option<Object>> {
    match objects::find(address as usize) {
        Found::Live(object) => Ok(Some(object)),
        Found::Dangling(fate) => bail!(DANGLING_BUFFER, "the buffer {fate}"),
        Found::Unknown => Ok(None),
    }
}

fn require_inside(object: &Object, start: u64, end: u64) -> Result<()> {
    let (name, memory) = (object.name(), &object.memory);
    let (first, last) = (
        start as i128 - memory.start as i128,
        end as i128 - 1 - memory.start as i128,
    );
    let size = memory.len();
    ensure!(
        first >= 0 && last < size as i128,
        SHORT_BUFFER,
        "the call may use bytes {first} to {last} of {name}, which has only {size}"
    );
    Ok(())
}

/// `parts` are in the order of their addresses.
fn check_parts(call: CallName, parts: &[&Span], objects: &mut Vec<Object>) -> Result<()> {
    let first = parts[0];
    let (start, end) = (
        reach(first).start,
        parts.iter().map(|it| reach(it).end).max().unwrap_or(0),
    );
    let element = reach(&Span::new(first.address, 1, first.shape.clone()));
    // A negative stride leads down from the first byte, perhaps out of its object.
    let mut anchor = start;
    each_run(first, 1, |byte| anchor = byte.start);
    let object = locate(anchor)?;
    let holds_element = |it: &Object| require_inside(it, element.start, element.end).is_ok();
    // Displacements in bytes may join several variables into one element.
    if !first.shape.is_portable && !object.as_ref().is_some_and(holds_element) {
        return parts.iter().try_for_each(|part| check_runs(part, objects));
    }
    let Some(object) = object else {
        return Ok(());
    };
    require_inside(&object, start, end)?;
    if let Some(text) = is_due(call)
        .then(|| compare_types(&object, first))
        .flatten()
    {
        let error = broken!(BUFFER_TYPE, "in {}, {text}", object.name());
        report::rank_line(&report::describe(&error, call));
        *counts().entry(site(call)).or_default() = COMPARISONS_A_SITE;
    }
    objects.push(object);
    Ok(())
}

/// Each run may go on from one object to the next, but not out of a heap block.
fn check_runs(part: &Span, objects: &mut Vec<Object>) -> Result<()> {
    let mut runs = Vec::new();
    each_run(part, part.bytes(), |run| {
        runs.extend((runs.len() < MOST_RUNS).then_some(run))
    });
    for run in runs {
        if let Some(object) = locate(run.start)? {
            if matches!(object.home, Home::Heap | Home::Section) {
                require_inside(&object, run.start, run.end)?;
            }
            objects.push(object);
        }
    }
    Ok(())
}

fn site(call: CallName) -> (&'static str, usize) {
    let mut caller = [0];
    backtrace::callers(&mut caller);
    (call, caller[0])
}

fn counts() -> std::sync::MutexGuard<'static, BTreeMap<(&'static str, usize), u32>> {
    static COUNTS: Mutex<BTreeMap<(&str, usize), u32>> = Mutex::new(BTreeMap::new());
    COUNTS.lock().expect("a panic aborts")
}

/// Counts a comparison at the place of this call, and says whether to make it.
fn is_due(call: CallName) -> bool {
    FIND_BLOCK.get().is_some() && {
        let (site, mut counts) = (site(call), counts());
        let count = counts.entry(site).or_default();
        *count = count.saturating_add(1);
        *count <= COMPARISONS_A_SITE
    }
}

/// A heap block has no type, so it is taken to hold what the pointers to the buffer say. If they
/// differ, one that agrees with the datatype is enough.
fn compare_types(object: &Object, data: &Span) -> Option<String> {
    let (types, end) = (&DEBUG_INFO.types, object.memory.end);
    match object.home {
        Home::Static(variable) | Home::Stack(variable, _) => {
            types.compare(variable.type_id, (object.memory.start, end), data)
        }
        Home::Section | Home::Shared => None,
        Home::Heap => {
            let compare = |pointee: Option<_>| {
                // A block may go on with other types: after a structure, or where the datatype has displacements in bytes.
                let element = types.element(pointee?);
                let is_record = matches!(types.get(element), Type::Record { .. });
                let end = match is_record || !data.shape.is_portable {
                    true => end.min(data.address + types.size(element)?),
                    false => end,
                };
                types.compare(pointee?, (data.address, end), data)
            };
            let all = objects::pointee_types(data.address)
                .into_iter()
                .map(compare);
            all.collect::<Option<Vec<_>>>()?.pop()
        }
    }
}
