//! Finds the variable or heap block that holds an address.

use super::debug_info::{DebugInfo, Place, Variable};
use super::types::{POINTER_BYTES, Type, TypeId};
use crate::sys;
use crate::sys::backtrace::{self, Frame};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, OnceLock};

/// How many pointers are followed from a variable, in the search for one to a block.
const DEEPEST: usize = 3;
/// Of an array, that search looks at so many elements.
const WIDEST: usize = 8;

/// A block of the program's heap, as `heap.c` of the harness has it.
#[derive(Default)]
#[repr(C)]
pub struct HeapBlock {
    start: usize,
    length: usize,
    is_freed: bool,
}

/// An instrumented program's function that finds the block which holds an address.
pub static FIND_BLOCK: OnceLock<extern "C" fn(usize, &mut HeapBlock) -> bool> = OnceLock::new();
/// The memory that MPI has allocated for the program, by its start.
static ALLOCATED: Mutex<BTreeMap<usize, Object>> = Mutex::new(BTreeMap::new());

/// An optimiser lets variables share their places, so only an instrumented program's are read.
pub static DEBUG_INFO: LazyLock<DebugInfo> = LazyLock::new(|| {
    let executable = FIND_BLOCK
        .get()
        .and_then(|_| std::fs::read("/proc/self/exe").ok());
    DebugInfo::of(&executable.unwrap_or_default())
});
static BIAS: LazyLock<usize> = LazyLock::new(backtrace::program_bias);

#[derive(Clone)]
pub struct Object {
    pub memory: Range<usize>,
    pub home: Home,
}

#[derive(Clone, Copy)]
pub enum Home {
    Heap,
    /// The copy that stands in for a Fortran array section during a call.
    Section,
    /// In static memory, or as lasting.
    Static(&'static Variable),
    /// With the canonical address of the frame.
    Stack(&'static Variable, usize),
    /// Several variables, as under Fortran's `equivalence`.
    Shared,
}

pub enum Found {
    Live(Object),
    /// With what has become of the memory.
    Dangling(String),
    Unknown,
}

impl Object {
    pub fn variable(&self) -> Option<&'static Variable> {
        match self.home {
            Home::Static(variable) | Home::Stack(variable, _) => Some(variable),
            Home::Heap | Home::Section | Home::Shared => None,
        }
    }

    pub fn name(&self) -> String {
        match (self.variable(), self.home) {
            (Some(variable), _) if !variable.name.is_empty() => format!("`{}`", variable.name),
            (_, Home::Heap) => "the heap block".into(),
            (_, Home::Section) => "the array section".into(),
            _ => "the variable".into(),
        }
    }
}

/// Notes a block that MPI gives the program, or with `None` takes back.
pub fn note_allocation(start: usize, length: Option<usize>) {
    note(start, length, Home::Heap);
}

/// Likewise, the copy of an array section.
pub fn note_section(start: usize, length: Option<usize>) {
    note(start, length, Home::Section);
}

fn note(start: usize, length: Option<usize>, home: Home) {
    let mut blocks = ALLOCATED.lock().expect("a panic aborts");
    match length.map(|length| start..start + length) {
        Some(memory) => blocks.insert(start, Object { memory, home }),
        None => blocks.remove(&start),
    };
}

pub fn on_heap(address: usize) -> Option<Found> {
    let mut block = HeapBlock::default();
    if !FIND_BLOCK
        .get()
        .is_some_and(|find| find(address, &mut block))
    {
        let blocks = ALLOCATED.lock().expect("a panic aborts");
        let (_, object) = blocks.range(..=address).next_back()?;
        return (address <= object.memory.end).then(|| Found::Live(object.clone()));
    }
    Some(match block.is_freed {
        true => Found::Dangling("is in a heap block that has been freed".into()),
        false => Found::Live(Object {
            memory: block.start..block.start + block.length,
            home: Home::Heap,
        }),
    })
}

/// # Safety
/// The word is readable.
unsafe fn word_at(address: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { (address as *const usize).read_unaligned() }
}

/// The variables of a frame, each with whether it is in scope.
pub fn in_frame(frame: &Frame) -> impl Iterator<Item = (Object, bool)> {
    // One byte back from the return address is inside the call.
    let (code, memory) = (
        frame.return_address.wrapping_sub(*BIAS + 1) as u64,
        &frame.memory,
    );
    let function = DEBUG_INFO.function_at(code);
    function
        .into_iter()
        .flat_map(|it| &it.variables)
        .filter_map(move |variable| {
            let word = |offset: i64| {
                let address = memory.end.wrapping_add_signed(offset as isize);
                // SAFETY: the word lies in a live frame.
                (memory.contains(&address)).then(|| unsafe { word_at(address) })
            };
            let is_in_scope =
                variable.scope.is_empty() || variable.scope.iter().any(|it| it.contains(&code));
            let size = DEBUG_INFO.types.size_with(variable.type_id, &word)?;
            let start = match variable.place {
                Place::InFrame(offset) => memory.end.wrapping_add_signed(offset as isize),
                // Before its declaration has run, an array of variable length has any address and size.
                Place::Behind(offset) => word(offset)
                    .filter(|it| is_in_scope && memory.contains(it) && size <= memory.end - it)?,
                Place::Static(_) => return None,
            };
            let home = match function?.is_main && variable.scope.is_empty() {
                true => Home::Static(variable),
                false => Home::Stack(variable, memory.end),
            };
            Some((
                Object {
                    memory: start..start + size,
                    home,
                },
                is_in_scope,
            ))
        })
}

fn static_object(variable: &'static Variable) -> Option<Object> {
    let (Place::Static(address), size) = (variable.place, DEBUG_INFO.types.size(variable.type_id)?)
    else {
        return None;
    };
    let start = address as usize + *BIAS;
    Some(Object {
        memory: start..start + size,
        home: Home::Static(variable),
    })
}

/// One object for variables that overlap.
fn join(objects: impl Iterator<Item = Object>) -> Found {
    let joined = objects.reduce(|one, other| {
        match one.memory == other.memory && one.name() == other.name() {
            true => one,
            false => Object {
                memory: one.memory.start.min(other.memory.start)
                    ..one.memory.end.max(other.memory.end),
                home: Home::Shared,
            },
        }
    });
    joined.map_or(Found::Unknown, Found::Live)
}

fn on_stack(address: usize) -> Found {
    let (mut found, mut is_innermost) = (Found::Unknown, true);
    backtrace::frames(|frame| {
        if std::mem::take(&mut is_innermost) && address < frame.memory.start {
            found = Found::Dangling("is on the stack of a function that has returned".into());
        } else if frame.memory.contains(&address) {
            let holders = in_frame(&frame).filter(|it| it.0.memory.contains(&address));
            let (live, dead): (Vec<_>, Vec<_>) = holders.partition(|it| it.1);
            found = match dead.first().filter(|_| live.is_empty()) {
                Some((object, _)) => Found::Dangling(format!(
                    "is in {}, which has gone out of scope",
                    object.name()
                )),
                None => join(live.into_iter().map(|it| it.0)),
            };
        }
        address >= frame.memory.end
    });
    found
}

pub fn find(address: usize) -> Found {
    if let Some(found) = on_heap(address) {
        return found;
    }
    // Without a limit on its size, a stack's bounds take in other memory.
    let stack = backtrace::own_stack().filter(|it| it.contains(&address));
    if stack.is_some_and(|_| address + (1 << 30) > &raw const address as usize) {
        return on_stack(address);
    }
    let statics = &DEBUG_INFO.statics;
    let place = Place::Static(address.wrapping_sub(*BIAS) as u64);
    let before = statics[..statics.partition_point(|it| it.place <= place)]
        .iter()
        .rev()
        .take(WIDEST);
    match join(
        before
            .filter_map(static_object)
            .filter(|it| it.memory.contains(&address)),
    ) {
        Found::Unknown if !sys::is_mapped(address) => {
            Found::Dangling("is at an address where the process has no memory".into())
        }
        found => found,
    }
}

/// What the pointers to an address say it holds, of those that this thread's variables lead to. `None` for `void`.
pub fn pointee_types(address: usize) -> Vec<Option<TypeId>> {
    let mut roots = Vec::from_iter(DEBUG_INFO.statics.iter().filter_map(static_object));
    backtrace::frames(|frame| {
        roots.extend(in_frame(&frame).filter(|it| it.1).map(|it| it.0));
        true
    });
    let mut found = Vec::new();
    for root in roots {
        let variable = root.variable().expect("each root is a variable");
        find_pointers(variable.type_id, root.memory, address, DEEPEST, &mut found);
    }
    found
}

/// `memory` is live, and holds one or more values of the type.
fn find_pointers(
    id: TypeId,
    memory: Range<usize>,
    wanted: usize,
    depth: usize,
    found: &mut Vec<Option<TypeId>>,
) {
    let types = &DEBUG_INFO.types;
    let (id, end) = (types.element(id), memory.end);
    let size = types.size(id).unwrap_or(0).max(POINTER_BYTES);
    for start in memory
        .step_by(size)
        .take(WIDEST)
        .filter(|start| start + size <= end)
    {
        match types.get(id) {
            Type::Record { members, .. } => {
                for &(offset, member) in members {
                    let member_end = start + offset + types.size(member).unwrap_or(0);
                    find_pointers(
                        member,
                        start + offset..member_end.min(end),
                        wanted,
                        depth,
                        found,
                    );
                }
            }
            &Type::Pointer(pointee) => {
                // SAFETY: the word lies in `memory`.
                let value = unsafe { word_at(start) };
                if value == wanted {
                    found.push(pointee);
                } else if let (Some(pointee), 1.., Some(Found::Live(block))) =
                    (pointee, depth, on_heap(value))
                {
                    find_pointers(pointee, value..block.memory.end, wanted, depth - 1, found);
                }
            }
            _ => return,
        }
    }
}
