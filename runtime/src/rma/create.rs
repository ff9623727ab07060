//! Makes a window on the first backend that takes it (MPI 4.1 section 12.2).

use crate::abi::class;
use crate::coll;
use crate::comm::{Comm, ContextId};
use crate::error::{Result, failure};
use crate::heap::{self, Mapping};
use crate::info::Info;
use crate::memory::ViewMut;
use crate::state::Runtime;
use crate::sys;
use crate::window::{Backend, Control, EpochState, Flavor, Member, MemberMemory};
use crate::window::{Window, WindowParts};
use std::cell::Cell;
use std::rc::Rc;

/// What a member brings to a window, and tells the others.
#[derive(Clone, Copy)]
pub struct Contribution {
    address: usize,
    size: usize,
    unit: usize,
    /// Where the program's memory lies in the shared heap, if it does.
    heap_offset: Option<u64>,
    /// Whether the member lets a shared window have gaps.
    noncontiguous: bool,
}

impl Contribution {
    pub fn new(memory: ViewMut<'static>, unit: usize, hints: &Info) -> Self {
        Self {
            address: memory.address(),
            size: memory.len(),
            unit,
            heap_offset: heap::locate(memory.address(), memory.len()),
            noncontiguous: hints.get(b"alloc_shared_noncontig") == Some(b"true"),
        }
    }

    /// For memory that the runtime is to allocate.
    pub fn to_allocate(size: usize, unit: usize, hints: &Info) -> Self {
        let empty = Self::new(ViewMut::of(&mut []), unit, hints);
        Self {
            address: 0,
            size,
            ..empty
        }
    }

    fn to_words(self) -> [i64; 5] {
        let [address, size, unit] = [self.address, self.size, self.unit].map(|it| it as i64);
        let offset = self.heap_offset.map_or(-1, |offset| offset as i64);
        [address, size, unit, offset, self.noncontiguous.into()]
    }

    fn from_words([address, size, unit, offset, noncontiguous]: [i64; 5]) -> Self {
        Self {
            address: address as usize,
            size: size as usize,
            unit: unit as usize,
            heap_offset: offset.try_into().ok(),
            noncontiguous: noncontiguous != 0,
        }
    }

    fn member(self, memory: MemberMemory) -> Member {
        let (unit, epoch) = (self.unit, Cell::new(EpochState::Closed));
        Member {
            memory,
            unit,
            epoch,
        }
    }
}

type Arguments<'a> = (&'a Rc<Comm>, Flavor, Contribution);

pub fn create(rt: &mut Runtime, arguments: Arguments) -> Result<Rc<Window>> {
    let (comm, flavor, own) = arguments;
    let count = comm.size();
    let allocates = matches!(flavor, Flavor::Allocate | Flavor::Shared);
    invariant!(allocates || own.address != 0 || own.size == 0);
    let parts = if allocates && rt.faults.offers(Backend::Heap) {
        in_heap(rt, arguments)
    } else if !allocates && count > 1 && rt.faults.offers(Backend::Peers) {
        among_peers(rt, arguments)
    } else if !allocates && count == 1 && rt.faults.offers(Backend::Local) {
        local(rt, flavor, own)
    } else {
        let text = format!("no backend takes a {count}-rank window of flavor {flavor:?}");
        Err(failure(class::WIN, text))
    }?;
    let make = |handle| Rc::new(Window::new(handle, comm, flavor, parts));
    let handle = rt.objects.windows.insert_with(make);
    let window = rt.objects.window(handle)?;
    rt.faults.window_created(&window, comm);
    rt.checker.window_created(rt.call, &window);
    Ok(window)
}

fn local(rt: &Runtime, flavor: Flavor, own: Contribution) -> Result<WindowParts> {
    let dynamic = flavor == Flavor::Dynamic;
    let mapping = Mapping::anonymous(Control::length(1, dynamic))?;
    // SAFETY: the contribution was made from a view of this process's memory.
    let memory = unsafe { MemberMemory::new(rt.transport.me, own.address, own.size, true) };
    Ok(WindowParts {
        context: ContextId::fresh(&rt.transport.world),
        // SAFETY: the mapping is new.
        control: unsafe { Control::new(mapping, 1, dynamic) },
        members: vec![own.member(memory)],
        mappings: Vec::new(),
    })
}

fn in_heap(rt: &mut Runtime, (comm, flavor, own): Arguments) -> Result<WindowParts> {
    let all = exchange(rt, comm, own)?;
    let adjacent = flavor == Flavor::Shared && !all.iter().all(|it| it.noncontiguous);
    let page = sys::page_size();
    let alignment = if adjacent { 1 } else { page };
    heap::check_available(all.iter().fold(0, |sum, it| it.size.saturating_add(sum)))?;
    let mut starts = vec![Control::length(all.len(), false).next_multiple_of(page)];
    for (rank, member) in all.iter().enumerate() {
        starts.push((starts[rank] + member.size).next_multiple_of(alignment));
    }
    let mut parts = share_control(rt, comm, flavor, starts[all.len()], false)?;
    for (rank, member) in all.into_iter().enumerate() {
        let start = parts.control.mapping().address() + starts[rank];
        let base = if member.size > 0 || adjacent {
            start
        } else {
            0
        };
        // SAFETY: the range lies in the window's own mapping, past the control block.
        let memory = unsafe { MemberMemory::new(comm.group[rank], base, member.size, true) };
        parts.members.push(member.member(memory));
    }
    Ok(parts)
}

fn among_peers(rt: &mut Runtime, (comm, flavor, own): Arguments) -> Result<WindowParts> {
    let (all, dynamic) = (exchange(rt, comm, own)?, flavor == Flavor::Dynamic);
    let (world, me) = (rt.transport.world, rt.transport.me);
    let needs_thread = comm.group.members().zip(&all).any(|(peer, theirs)| {
        let is_private = dynamic || theirs.size > 0 && theirs.heap_offset.is_none();
        peer != me && is_private && !rt.transport.peer_memory.has_single_copy(peer)
    });
    let length = Control::length(all.len(), dynamic);
    let mut parts = share_control(rt, comm, flavor, length, needs_thread)?;
    for (owner, theirs) in comm.group.members().zip(all) {
        let (mut base, mut is_mapped) = (theirs.address, owner == me);
        if let Some(offset) = theirs.heap_offset.filter(|_| owner != me) {
            let mapping = Mapping::new(&world, offset, theirs.size)?;
            (base, is_mapped) = (mapping.address(), true);
            parts.mappings.push(mapping);
        }
        // SAFETY: the owner made its contribution from a view, and the window keeps the mapping.
        let memory = unsafe { MemberMemory::new(owner, base, theirs.size, is_mapped) };
        parts.members.push(theirs.member(memory));
    }
    Ok(parts)
}

fn exchange(rt: &mut Runtime, comm: &Rc<Comm>, own: Contribution) -> Result<Vec<Contribution>> {
    let all = coll::exchange(rt, comm, own.to_words())?;
    Ok(all.into_iter().map(Contribution::from_words).collect())
}

/// Has every member map the same `length` new bytes of the heap, which begin with the control
/// block. If any member `needs_thread`, all start their progress threads.
fn share_control(
    rt: &mut Runtime,
    comm: &Rc<Comm>,
    flavor: Flavor,
    length: usize,
    needs_thread: bool,
) -> Result<WindowParts> {
    let world = rt.transport.world;
    let (offset, context) = match comm.rank {
        0 => (heap::reserve(&world, length), ContextId::fresh(&world).0),
        _ => (0, 0),
    };
    let own = [offset as i64, context.into(), needs_thread.into()];
    let all = coll::exchange(rt, comm, own)?;
    if all.iter().any(|&[.., needs_thread]| needs_thread != 0) {
        rt.transport.peer_memory.start_progress_thread()?;
    }
    let mapping = Mapping::new(&world, all[0][0] as u64, length)?;
    Ok(WindowParts {
        context: ContextId(all[0][1] as u32),
        // SAFETY: rank 0 has just reserved the range, and `length` includes the control block.
        control: unsafe { Control::new(mapping, all.len(), flavor == Flavor::Dynamic) },
        members: Vec::new(),
        mappings: Vec::new(),
    })
}
