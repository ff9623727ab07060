//! What the Fortran library needs of the runtime: `fortran/sections.c` calls these for array sections.

use super::prelude::*;
use crate::datatype::{Combiner, Contents, Datatype, Origin, Section, Shape, Span};
use crate::memory::BufferMut;
use crate::report;
use crate::request::Staged;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;

// The Fortran library sets these when it is loaded.
#[unsafe(no_mangle)]
static MPI_F_STATUS_IGNORE: AtomicUsize = AtomicUsize::new(0);
#[unsafe(no_mangle)]
static MPI_F_STATUSES_IGNORE: AtomicUsize = AtomicUsize::new(0);
#[unsafe(no_mangle)]
static MPI_F08_STATUS_IGNORE: AtomicUsize = AtomicUsize::new(0);
#[unsafe(no_mangle)]
static MPI_F08_STATUSES_IGNORE: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The copies of the sections that the thread's current call was given.
    static STAGED: RefCell<Vec<Staged>> = RefCell::default();
}

/// A committed type of which one element is the `count` elements in the section. Null if the
/// arguments are not valid, which is for `call` itself to report.
#[unsafe(no_mangle)]
extern "C" fn mpirepro_section_type(
    call: Text,
    section: &Section,
    count: Count,
    datatype: TypeHandle,
) -> TypeHandle {
    let mut handle = Handle::NULL;
    super::enter(&"an array section", None, |rt| {
        let types = &mut rt.objects.datatypes;
        if let Ok((shape, old)) = types
            .committed(datatype)
            .and_then(|it| Ok((it, types.get(datatype)?.clone())))
        {
            let call = String::from_utf8_lossy(call.bytes()?);
            let shape = section.shape_of(&Span::new(0, length(count)?, shape));
            let shape = shape.unwrap_or_else(|error| report::fatal(&error, &call));
            let contents = Contents {
                combiner: Combiner::Dup,
                integers: Vec::new(),
                types: vec![old],
            };
            let created = Datatype::new(Rc::new(shape), Origin::Derived(Rc::new(contents)));
            created.committed.set(true);
            handle = types.derived.insert(created);
        }
        Ok(())
    });
    handle
}

fn note_staged(copy: usize, length: Option<usize>) {
    super::enter(&"an array section", None, |rt| {
        rt.checker.section_staged(copy, length);
        Ok(())
    });
}

/// The address of a copy whose elements are adjacent.
///
/// # Safety
/// The section is the program's memory until the call is complete, and writable if it `is_written`.
#[unsafe(no_mangle)]
unsafe extern "C" fn mpirepro_stage_section(section: &Section, is_written: bool) -> usize {
    let copy = BufferMut::scratch_bytes(section.bytes());
    let shape = section
        .shape_of(&Span::new(0, copy.count, Shape::byte()))
        .expect("a section holds its own bytes");
    // SAFETY: the caller's promise.
    let section = unsafe { BufferMut::unchecked(Span::new(section.address, 1, Rc::new(shape))) };
    let (address, is_settled) = (copy.address, Cell::new(false));
    let staged = Staged {
        section,
        copy,
        is_written,
        is_settled,
        next: None,
    };
    staged.copy_in();
    note_staged(address, Some(staged.copy.bytes()));
    STAGED.with_borrow_mut(|all| all.push(staged));
    address
}

/// Writes a copy back, or leaves that to the request of the call.
#[unsafe(no_mangle)]
extern "C" fn mpirepro_unstage_section(copy: usize, request: Option<&RequestHandle>) {
    let found =
        STAGED.with_borrow_mut(|all| all.extract_if(.., |it| it.copy.address == copy).next());
    let mut staged = found.expect("the section was staged");
    note_staged(copy, None);
    let Some(&request) = request else {
        return staged.copy_back();
    };
    super::enter(&"an array section", None, |rt| {
        let sections = &mut rt.requests.get_mut(request)?.sections;
        staged.next = sections.take();
        *sections = Some(Box::new(staged));
        Ok(())
    });
}
