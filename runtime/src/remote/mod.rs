//! Reaches another rank's private memory. Every call here has finished its work when it returns.
//!
//! There are two ways. An order left at the target's desk is carried out by the target, which is
//! fastest while the target polls. Otherwise the origin takes the order back and carries it out
//! with `process_vm_readv` and `process_vm_writev`. Where those are refused, an agent thread in the
//! target serves the desk, so that operations complete while the target is outside MPI.

mod bulk;
mod contest;
mod desk;
mod kernel;
mod relay;
mod transfer;

pub use bulk::SHARED_MAPPED_RUN;
pub use desk::{Desk, INLINE};
pub use transfer::{Action, Transfer};

use crate::abi::class;
use crate::error::{Result, failure};
use crate::shm::spin::Guard;
use crate::sys::{self, IoVec};
use crate::world::{Process, World};
use contest::Contest;
use desk::{Order, Reach, Slot};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Polls of an unclaimed order before the origin takes it back: a few system calls' worth.
const PATIENCE: u32 = 128;

pub struct Remote {
    world: World,
    me: Process,
    desk: &'static Desk,
    oversubscribed: bool,
    /// For each rank, whether the kernel copies to and from it, once that has been tried.
    single_copy: Vec<Cell<Option<bool>>>,
    has_agent: bool,
    /// Orders carried out for a target that was not polling.
    unattended: Cell<u32>,
    contests: RefCell<BTreeMap<bulk::Kind, Contest>>,
}

/// An order that is carried out, or else waits at the desk.
struct Submitted {
    order: Order,
    waits_in: Option<&'static Slot>,
}

impl Remote {
    pub fn new(world: World, me: Process, single_copy: bool) -> Self {
        Self {
            world,
            me,
            desk: &world.block(me).desk,
            oversubscribed: world.header.oversubscribed.load(Relaxed),
            single_copy: vec![Cell::new((!single_copy).then_some(false)); world.size()],
            has_agent: false,
            unattended: Cell::new(0),
            contests: RefCell::default(),
        }
    }

    #[inline]
    pub fn serve(&self) -> bool {
        self.desk.serve()
    }

    #[inline]
    pub fn attend(&self, attending: bool) {
        self.desk.attended.0.store(attending, Relaxed);
    }

    pub fn has_agent(&self) -> bool {
        self.has_agent
    }

    pub fn start_agent(&mut self) -> Result<()> {
        struct Owned(&'static Desk);
        // SAFETY: a desk is made to be shared.
        unsafe impl Send for Owned {}
        if !self.has_agent {
            let desk = Owned(self.desk);
            let thread = std::thread::Builder::new().name("mpi-agent".into());
            sys::without_signals(|| thread.spawn(move || run_agent({ desk }.0))).map_err(
                |error| failure(class::OTHER, format!("cannot start a thread: {error}")),
            )?;
            self.has_agent = true;
        }
        Ok(())
    }

    /// Whether the kernel copies to and from a rank that has started. Reading known bytes also shows
    /// that its process id means the same here.
    pub fn has_single_copy(&self, peer: Process) -> bool {
        let known = &self.single_copy[peer.index()];
        known.get().unwrap_or_else(|| {
            let mut magic = [0; 8];
            let address = self.world.block(peer).header_address.load(Relaxed);
            let (pid, place) = (self.pid(peer), [IoVec { address, length: 8 }]);
            let reads = sys::read_process(pid, &place, &mut magic) && magic == crate::world::MAGIC;
            known.set(Some(reads && sys::write_process(pid, &place, &magic)));
            known.get() == Some(true)
        })
    }

    fn pid(&self, peer: Process) -> i32 {
        self.world.block(peer).pid.load(Relaxed)
    }

    fn is_attended(&self, peer: Process) -> bool {
        !self.oversubscribed && self.world.block(peer).desk.attended.0.load(Relaxed)
    }

    /// Takes the lock under which atomic actions on a rank's memory run.
    #[inline]
    pub fn lock(&self, peer: Process) -> Guard<'static> {
        self.world.block(peer).desk.lock.0.lock(|pauses| {
            // The holder may be waiting for this rank's desk.
            if !self.serve() {
                sys::back_off(pauses);
            }
        })
    }

    fn try_lock(&self, peer: Process) -> Option<Guard<'static>> {
        self.world.block(peer).desk.lock.0.try_lock()
    }

    /// Carries out a transfer whose memory is a rank's own. False only if it is optional.
    pub fn execute(&self, peer: Process, transfer: &Transfer) -> bool {
        if let Some(done) = self.execute_in_bulk(peer, transfer) {
            return done;
        }
        let (action, piece) = (transfer.action, &transfer.range);
        let length = action.operand_length(piece.len());
        if let (Some(start), ..=INLINE) = (transfer.memory.contiguous(), length)
            && !transfer.optional
        {
            let mut operand = [0; INLINE];
            transfer.load_operand(piece, &mut operand[..length]);
            let reply =
                self.execute_inline(peer, action, start + piece.start, piece.len(), operand);
            transfer.store_reply(piece, &reply);
            return true;
        }
        self.relay(peer, transfer, None)
    }

    /// Acts on one short run, and returns the operand with any reply in it.
    pub fn execute_inline(
        &self,
        peer: Process,
        action: Action,
        target: usize,
        length: usize,
        operand: [u8; INLINE],
    ) -> [u8; INLINE] {
        let _guard = self.lock(peer);
        let order = Order {
            action,
            length: length as u32,
            target,
            operand,
            ..Order::default()
        };
        self.settle(peer, self.submit(peer, 0, order), false)
            .operand
    }

    /// The caller holds the desk's lock, and has no other order in this slot.
    #[inline(always)]
    fn submit(&self, peer: Process, slot: usize, mut order: Order) -> Submitted {
        let desk = &self.world.block(peer).desk;
        let slot = desk.slot(slot);
        if !self.is_attended(peer) && self.carry_out_here(peer, &mut order) {
            return Submitted {
                order,
                waits_in: None,
            };
        }
        // SAFETY: the caller's promise.
        unsafe { slot.post(order) };
        if !self.has_single_copy(peer) && !self.is_attended(peer) {
            desk.posted.ring();
        }
        Submitted {
            order,
            waits_in: Some(slot),
        }
    }

    /// Only an `optional` order comes back failed.
    #[inline(always)]
    fn settle(&self, peer: Process, submitted: Submitted, optional: bool) -> Order {
        let mut order = submitted.order;
        let Some(slot) = submitted.waits_in else {
            return order;
        };
        let desk = &self.world.block(peer).desk;
        for _ in 0..if self.oversubscribed { 0 } else { PATIENCE } {
            // SAFETY: this rank posted the order.
            if let Some(answer) = unsafe { slot.answer() } {
                return answer;
            }
            // Two ranks that ask each other at once would otherwise both run out of patience.
            self.serve();
            std::hint::spin_loop();
        }
        if (optional || self.has_single_copy(peer)) && slot.retract() {
            order.failed = !self.carry_out_here(peer, &mut order);
            if optional || !order.failed {
                return order;
            }
            // SAFETY: the lock is still held, and the order was retracted.
            unsafe { slot.post(order) };
        }
        desk.posted.ring();
        self.await_answer(peer, slot)
    }

    fn carry_out_here(&self, peer: Process, order: &mut Order) -> bool {
        if !self.has_single_copy(peer) {
            return false;
        }
        let mut attempt = *order;
        // SAFETY: the order is not at the desk, and no memory of this process is its target.
        unsafe {
            self.world
                .block(peer)
                .desk
                .carry_out(&mut attempt, Reach::Process(self.pid(peer)))
        };
        if attempt.failed {
            // The kernel may refuse just this memory, so it is asked again.
            self.single_copy[peer.index()].set(None);
            return false;
        }
        *order = attempt;
        self.nudge(peer);
        true
    }

    /// A target that has dozed off in a long wait answers a stream of orders faster awake.
    fn nudge(&self, peer: Process) {
        self.unattended.set(self.unattended.get().wrapping_add(1));
        if !self.oversubscribed && self.unattended.get().is_multiple_of(16) {
            self.world.doorbell(peer).ring();
        }
    }

    fn await_answer(&self, peer: Process, slot: &Slot) -> Order {
        let desk = &self.world.block(peer).desk;
        // SAFETY: this rank posted the order.
        let answer = || unsafe { slot.answer() };
        let spins = if self.oversubscribed { 0 } else { 1024 };
        let mut step = 0;
        loop {
            if let Some(order) = answer() {
                return order;
            }
            self.serve();
            if step < spins {
                step += 1;
                std::hint::spin_loop();
            } else {
                let token = desk.answered.arm();
                let limit = Some(Duration::from_millis(1));
                if answer().is_none() && !desk.answered.sleep(token, limit) {
                    // If the kernel began to refuse after the window was made, there is no agent.
                    self.world.doorbell(peer).ring();
                }
                desk.answered.disarm();
            }
        }
    }
}

fn run_agent(desk: &Desk) {
    // Orders come in streams, so the agent lingers before it sleeps.
    const LINGER: u32 = 256;
    let mut idle = LINGER;
    loop {
        if desk.serve() {
            idle = 0;
        } else if idle < LINGER {
            idle += 1;
            std::hint::spin_loop();
        } else {
            let token = desk.posted.arm();
            if !desk.has_orders() {
                desk.posted.sleep(token, None);
            }
            desk.posted.disarm();
        }
    }
}
