//! Windows: their creation and their end (MPI 3.1 section 11.2).

use super::SyncCall;
use super::control::Control;
use crate::abi::{Aint, Int, class};
use crate::attribute::{Attributes, Holder, Owner};
use crate::comm::{Comm, ContextId};
use crate::error::{Errhandler, Result, failure};
use crate::group::Group;
use crate::handle::{Handle, object};
use crate::heap::{self, Mapping};
use crate::info::Info;
use crate::shm::window_lock::LockMode;
use crate::state::Runtime;
use crate::world::Process;
use crate::{check, fault, sys};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

pub type WindowHandle = Handle<Rc<Window>>;

object!(
    Rc<Window>,
    0x2000_0000,
    "window",
    INVALID_WINDOW,
    HANDLES_ERRORS
);

/// Numbered as `MPI_WIN_FLAVOR_*`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(i32)]
pub enum Flavor {
    Create = 1,
    Allocate,
    Dynamic,
    Shared,
}

/// How a window's members reach each other's memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    /// The runtime allocates the memory, and every member maps all of it.
    Mapped,
    /// The memory is the program's, and peers reach it through `remote`.
    Transport,
    /// The memory is the program's, and there is no peer.
    Loopback,
}

impl Backend {
    fn takes(self, flavor: Flavor, members: usize) -> bool {
        match self {
            Self::Mapped => matches!(flavor, Flavor::Allocate | Flavor::Shared),
            Self::Transport => members > 1,
            Self::Loopback => members == 1,
        }
    }
}

/// The access epoch that this rank has open on one member.
#[derive(Clone, Copy, PartialEq)]
pub enum EpochState {
    Closed,
    Started,
    /// The lock is not `taken` under `MPI_MODE_NOCHECK`.
    Locked {
        mode: LockMode,
        taken: bool,
    },
}

pub struct Member {
    pub process: Process,
    /// Where the member's memory starts: in this process if `direct`, and otherwise in its own.
    pub base: usize,
    pub direct: bool,
    pub size: usize,
    pub unit: usize,
    pub epoch: Cell<EpochState>,
}

#[derive(Default)]
pub enum Access {
    #[default]
    None,
    Started(Vec<usize>),
    /// Locks on this many members.
    Locked(usize),
    LockedAll,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fence {
    Closed,
    /// A fence has been called, which opens an epoch only if an operation follows.
    Open,
    /// An operation has followed, and the next fence must complete it.
    Used,
}

/// The values of the predefined attributes, which the program reads through pointers.
pub struct Facts {
    pub size: Aint,
    pub unit: Int,
    pub flavor: Flavor,
    pub model: Int,
}

pub struct Window {
    pub handle: WindowHandle,
    /// The same in every member, and in no other window or communicator.
    pub context: ContextId,
    pub group: Group,
    pub rank: usize,
    pub members: Box<[Member]>,
    pub facts: Facts,
    pub access: RefCell<Access>,
    /// The origins of the open exposure epoch.
    pub exposure: RefCell<Option<Vec<usize>>>,
    pub fence: Cell<Fence>,
    pub errhandler: Cell<Errhandler>,
    pub name: RefCell<Vec<u8>>,
    pub info: RefCell<Info>,
    pub attributes: Attributes,
    /// Lives in the first of `mappings`.
    control: Control<'static>,
    mappings: Vec<Mapping>,
}

/// What a member tells the others about its memory.
struct Offer {
    size: usize,
    unit: usize,
    address: usize,
    /// Where the program's memory lies in the shared heap, if it does.
    heap_offset: Option<u64>,
    /// Whether the member lets a shared window have gaps.
    noncontiguous: bool,
}

impl Offer {
    fn to_words(&self) -> [i64; 5] {
        let offset = self.heap_offset.map_or(-1, |offset| offset as i64);
        [
            self.size as i64,
            self.unit as i64,
            self.address as i64,
            offset,
            self.noncontiguous.into(),
        ]
    }

    fn from_words([size, unit, address, offset, noncontiguous]: [i64; 5]) -> Self {
        let [size, unit, address] = [size, unit, address].map(|word| word as usize);
        Self {
            size,
            unit,
            address,
            heap_offset: offset.try_into().ok(),
            noncontiguous: noncontiguous != 0,
        }
    }
}

impl Window {
    #[inline]
    pub(super) fn control(&self) -> Control<'_> {
        self.control
    }

    pub fn no_put(&self, rank: usize) -> &[std::sync::atomic::AtomicBool; 3] {
        &self.control.seats[rank].no_put
    }

    pub fn own(&self) -> &Member {
        &self.members[self.rank]
    }

    pub fn holder(&self) -> Holder<'_> {
        Holder {
            owner: Owner::Win,
            handle: self.handle.0,
            attributes: &self.attributes,
        }
    }

    pub fn require(&self, flavor: Flavor) -> Result<()> {
        let actual = self.facts.flavor;
        ensure!(
            actual == flavor,
            WRONG_FLAVOR,
            "the window's flavor is {actual:?}, not {flavor:?}"
        );
        Ok(())
    }

    pub fn attach(&self, address: usize, size: Aint) -> Result<()> {
        self.require(Flavor::Dynamic)?;
        ensure!(size >= 0, INVALID_SIZE, "the size {size} is negative");
        self.control().regions[self.rank].attach(address..address.saturating_add(size as usize))
    }

    pub fn detach(&self, address: usize) -> Result<()> {
        self.require(Flavor::Dynamic)?;
        self.control().regions[self.rank].detach(address)
    }

    /// Takes in the hints that the standard defines. They are reported back, and only
    /// `alloc_shared_noncontig` changes anything.
    pub fn set_hints(&self, hints: &Info) {
        let mut info = self.info.borrow_mut();
        for (key, value) in &mut info.0 {
            if let Some(given) = hints.get(key) {
                *value = given.into();
            }
        }
    }
}

fn default_hints() -> Info {
    let mut info = Info::default();
    info.set(b"accumulate_ordering", b"rar,raw,war,waw");
    info.set(b"accumulate_ops", b"same_op_no_op");
    for key in [
        "no_locks",
        "same_size",
        "same_disp_unit",
        "alloc_shared_noncontig",
    ] {
        info.set(key.as_bytes(), b"false");
    }
    info
}

/// Where each member's memory starts after the control block, and where the last ends.
fn place_memory(adjacent: bool, offers: &[Offer], control_length: usize) -> Result<Vec<usize>> {
    let page = sys::page_size();
    let alignment = if adjacent { 1 } else { page };
    heap::check_available(
        offers
            .iter()
            .fold(0, |total, offer| offer.size.saturating_add(total)),
    )?;
    let mut starts = vec![control_length.next_multiple_of(page)];
    for offer in offers {
        starts.push((starts[starts.len() - 1] + offer.size).next_multiple_of(alignment));
    }
    Ok(starts)
}

impl Runtime {
    #[inline]
    pub fn window(&self, handle: WindowHandle) -> Result<Rc<Window>> {
        self.windows.get(handle).cloned()
    }

    /// Makes a window of any flavor. `address` matters only to `Flavor::Create`.
    pub fn create_window(
        &mut self,
        comm: &Rc<Comm>,
        flavor: Flavor,
        (address, size, unit): (usize, Aint, Int),
        hints: &Info,
    ) -> Result<Rc<Window>> {
        comm.require_intra()?;
        ensure!(size >= 0, INVALID_SIZE, "the size {size} is negative");
        ensure!(
            unit > 0,
            INVALID_UNIT,
            "the displacement unit {unit} is not positive"
        );
        let has_memory = flavor != Flavor::Create || address != 0 || size == 0;
        ensure!(
            has_memory,
            INVALID_ARGUMENT,
            "the base is null, and the size is {size}"
        );
        let (count, dynamic) = (comm.size(), flavor == Flavor::Dynamic);
        let backend = [Backend::Mapped, Backend::Transport, Backend::Loopback]
            .into_iter()
            .find(|&backend| self.faults.offers(backend) && backend.takes(flavor, count))
            .ok_or_else(|| {
                failure(
                    class::WIN,
                    format!("no backend takes a {count}-rank window of flavor {flavor:?}"),
                )
            })?;

        let offer = Offer {
            size: size as usize,
            unit: unit as usize,
            address,
            heap_offset: heap::locate(address, size as usize),
            noncontiguous: hints.get(b"alloc_shared_noncontig") == Some(b"true"),
        };
        let offers: Vec<_> = self
            .exchange(comm, offer.to_words())?
            .into_iter()
            .map(Offer::from_words)
            .collect();
        let adjacent = flavor == Flavor::Shared && !offers.iter().all(|offer| offer.noncontiguous);
        let control_length = Control::length(count, dynamic);
        let starts = match backend {
            Backend::Mapped => place_memory(adjacent, &offers, control_length)?,
            _ => vec![control_length],
        };
        let length = starts[starts.len() - 1];

        let is_private = |offer: &Offer| dynamic || offer.size > 0 && offer.heap_offset.is_none();
        let needs_agent = backend == Backend::Transport
            && (comm.group.members().zip(&offers)).any(|(peer, offer)| {
                peer != self.me && is_private(offer) && !self.remote.has_single_copy(peer)
            });
        let (offset, context) = match comm.rank {
            0 => (
                heap::reserve(&self.world, length),
                ContextId::fresh(&self.world).0,
            ),
            _ => (0, 0),
        };
        let replies = self.exchange(comm, [offset as i64, context.into(), needs_agent.into()])?;
        if replies.iter().any(|&[.., needs_agent]| needs_agent != 0) {
            self.remote.start_agent()?;
        }

        let mut mappings = vec![Mapping::new(&self.world, replies[0][0] as u64, length)?];
        let mapped = mappings[0].address();
        let mut members = Vec::new();
        for (rank, (process, offer)) in comm.group.members().zip(&offers).enumerate() {
            let (base, direct) = match offer.heap_offset {
                _ if backend == Backend::Mapped && offer.size == 0 && !adjacent => (0, true),
                _ if backend == Backend::Mapped => (mapped + starts[rank], true),
                Some(offset) if process != self.me => {
                    mappings.push(Mapping::new(&self.world, offset, offer.size)?);
                    (mappings[mappings.len() - 1].address(), true)
                }
                _ => (offer.address, process == self.me),
            };
            let Offer { size, unit, .. } = *offer;
            members.push(Member {
                process,
                base,
                direct,
                size,
                unit,
                epoch: Cell::new(EpochState::Closed),
            });
        }

        const UNIFIED: Int = 2;
        let handle = self.windows.insert_with(|handle| {
            Rc::new(Window {
                handle,
                context: ContextId(replies[0][1] as u32),
                group: comm.group.clone(),
                rank: comm.rank,
                members: members.into(),
                facts: Facts {
                    size,
                    unit,
                    flavor,
                    model: UNIFIED,
                },
                access: RefCell::default(),
                exposure: RefCell::default(),
                fence: Cell::new(Fence::Closed),
                errhandler: Cell::new(Errhandler::Fatal),
                name: RefCell::default(),
                info: RefCell::new(default_hints()),
                attributes: Attributes::default(),
                // SAFETY: the window owns the mapping, and lends the view only for its own life.
                control: unsafe { Control::at(mapped, count, dynamic) },
                mappings,
            })
        });
        let window = self.window(handle)?;
        let seat = &window.control().seats[window.rank];
        seat.base.store(window.own().base, Relaxed);
        window.set_hints(hints);
        fault::window_created(self, &window, comm);
        if self.checking {
            check::window_created(&window);
        }
        Ok(window)
    }

    pub fn free_window(&mut self, handle: WindowHandle) -> Result<()> {
        let window = self.window(handle)?;
        if let Some(epoch) = window.open_access_epoch() {
            return Err(broken!(FREED_IN_EPOCH, "{epoch}"));
        }
        let exposed = window.exposure.borrow().is_some();
        ensure!(
            !exposed,
            FREED_IN_EPOCH,
            "MPI_Win_post still lacks its MPI_Win_wait"
        );
        self.delete_attributes(window.holder())?;
        self.agree_on_window(&window, 0)?;
        self.synchronize(&window, SyncCall::Free, |runtime| {
            runtime.window_barrier(&window)
        })?;
        self.windows.remove(handle)?;
        // Until they depart, the others still read the barrier.
        if window.control().header.departed.fetch_add(1, AcqRel) as usize + 1
            == window.members.len()
        {
            window.mappings[0].discard();
        }
        Ok(())
    }
}
