//! A queue of packets from one rank to another, with flow control by credit.
//!
//! A packet takes one cell of one cache line. A payload too large for the cell goes to a ring of
//! bytes beside the cells. The sender publishes a cell by stamping it with the packet's number, and
//! the receiver returns credit by publishing how many cells and bytes it has consumed.

use super::atomics::{
    AtomicU32, AtomicU64, Padded, RELAXED, SharedBytes, UnsafeCell, acquire, full_fence, release,
};

const INLINE: usize = 16;
const RING_BYTES: usize = 128 << 10;
pub const MAX_PAYLOAD: usize = RING_BYTES / 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Header {
    pub kind: u8,
    pub flags: u8,
    /// Set by the channel: the low bits of the packet's number.
    pub sequence: u16,
    pub context: u32,
    pub source: i32,
    pub tag: i32,
    pub total: u64,
    pub signature: u64,
    pub request: i32,
    pub token: u32,
}

const HEADER_LEN: usize = size_of::<Header>();

#[derive(Default)]
#[repr(C, align(64))]
struct Cell {
    /// The number of the packet in the cell, counted from 1.
    stamp: AtomicU32,
    /// The length of header and payload.
    length: AtomicU32,
    header: UnsafeCell<Header>,
    inline: UnsafeCell<[u8; INLINE]>,
}

#[derive(Default)]
#[repr(C)]
struct Credit {
    /// The receiver's `Position`.
    returned: AtomicU64,
    /// Set by a sender that found no room, and so wants waking when credit returns.
    starved: AtomicU32,
}

/// `CELLS` is a power of two.
#[repr(C)]
pub struct Channel<const CELLS: usize> {
    credit: Padded<Credit>,
    cells: [Cell; CELLS],
    ring: SharedBytes<RING_BYTES>,
}

impl<const CELLS: usize> Default for Channel<CELLS> {
    fn default() -> Self {
        let cells = std::array::from_fn(|_| Cell::default());
        Self {
            credit: Padded::default(),
            cells,
            ring: SharedBytes::default(),
        }
    }
}

/// Packets and ring bytes since the start. Both wrap.
#[derive(Clone, Copy, Default)]
struct Position {
    packets: u32,
    bytes: u32,
}

impl Position {
    /// Where the next payload starts in the ring, and the position after it. A payload is never
    /// split: one that would pass the end starts at 0, and the bytes that it skips count as used.
    #[inline]
    fn advance(self, payload: usize) -> (usize, Position) {
        let mut start = self.bytes as usize % RING_BYTES;
        let mut used = 0;
        if payload > INLINE {
            used = payload.next_multiple_of(64);
            if start + used > RING_BYTES {
                used += RING_BYTES - start;
                start = 0;
            }
        }
        let packets = self.packets.wrapping_add(1);
        (
            start,
            Position {
                packets,
                bytes: self.bytes.wrapping_add(used as u32),
            },
        )
    }
}

pub struct Sender<'a, const CELLS: usize> {
    channel: &'a Channel<CELLS>,
    sent: Position,
    /// The receiver's position when last read.
    returned: Position,
    credits: u32,
}

/// A cell whose payload is written, and which still lacks its header and its stamp.
pub struct Draft<'a> {
    cell: &'a Cell,
    number: u32,
    payload: usize,
}

impl<'a, const CELLS: usize> Sender<'a, CELLS> {
    /// A sender that may have `credits` packets unconsumed.
    ///
    /// # Safety
    /// A channel has one sender in its life.
    pub unsafe fn new(channel: &'a Channel<CELLS>, credits: usize) -> Self {
        let (sent, returned) = Default::default();
        Self {
            channel,
            sent,
            returned,
            credits: credits.min(CELLS) as u32,
        }
    }

    /// Takes a cell and has `fill` write the payload. `None` if there is no credit.
    #[inline(always)]
    pub fn draft(&mut self, payload: usize, fill: impl FnOnce(&mut [u8])) -> Option<Draft<'a>> {
        invariant!(payload <= MAX_PAYLOAD);
        let (start, next) = self.sent.advance(payload);
        if !self.affords(next) && !self.collect_credit(next) {
            return None;
        }
        self.sent = next;
        let cell = &self.channel.cells[next.packets as usize % CELLS];
        if payload <= INLINE {
            // SAFETY: the credit shows that the receiver has finished with this cell.
            cell.inline
                .with_mut(|inline| fill(unsafe { &mut (&mut *inline)[..payload] }));
        } else {
            let ring = &self.channel.ring;
            // SAFETY: likewise for these bytes, which `advance` keeps inside the ring.
            ring.with_range(start, payload, |bytes| fill(unsafe { &mut *bytes }));
        }
        Some(Draft {
            cell,
            number: next.packets,
            payload,
        })
    }

    #[inline]
    fn affords(&self, next: Position) -> bool {
        next.packets.wrapping_sub(self.returned.packets) <= self.credits
            && next.bytes.wrapping_sub(self.returned.bytes) as usize <= RING_BYTES
    }

    fn collect_credit(&mut self, next: Position) -> bool {
        let credit = &self.channel.credit.0;
        let mut refresh = || {
            let word = credit.returned.load(acquire());
            self.returned = Position {
                packets: (word >> 32) as u32,
                bytes: word as u32,
            };
            self.affords(next)
        };
        refresh() || {
            credit.starved.store(1, RELAXED);
            // Pairs with the fence in `return_credit`: we see the credit, or are seen starved.
            full_fence();
            refresh()
        }
    }
}

impl Draft<'_> {
    #[inline]
    pub fn send(self, header: Header) {
        self.describe(header);
        self.publish();
    }

    #[inline]
    pub fn describe(&self, header: Header) {
        let header = Header {
            sequence: self.number as u16,
            ..header
        };
        // SAFETY: the receiver has finished with the cell's last packet.
        self.cell
            .header
            .with_mut(|slot| unsafe { slot.write(header) });
        self.cell
            .length
            .store((HEADER_LEN + self.payload) as u32, RELAXED);
    }

    #[inline]
    pub fn publish(&self) {
        // Release: whoever sees the stamp sees the length, the header and the payload.
        self.cell.stamp.store(self.number, release());
    }
}

pub struct Receiver<'a, const CELLS: usize> {
    channel: &'a Channel<CELLS>,
    consumed: Position,
}

impl<'a, const CELLS: usize> Receiver<'a, CELLS> {
    /// # Safety
    /// A channel has one receiver in its life.
    pub unsafe fn new(channel: &'a Channel<CELLS>) -> Self {
        Self {
            channel,
            consumed: Position::default(),
        }
    }

    #[inline]
    fn published(&self) -> Option<&'a Cell> {
        let number = self.consumed.packets.wrapping_add(1);
        let cell = &self.channel.cells[number as usize % CELLS];
        (cell.stamp.load(acquire()) == number).then_some(cell)
    }

    #[inline]
    pub fn has_packet(&self) -> bool {
        self.published().is_some()
    }

    /// Hands the next packet to `consume`, if there is one.
    #[inline]
    pub fn receive(&mut self, consume: impl FnOnce(Header, &[u8])) -> bool {
        let Some(cell) = self.published() else {
            return false;
        };
        let packet_len = cell.length.load(RELAXED) as usize;
        invariant!(packet_len >= HEADER_LEN);
        let payload = packet_len - HEADER_LEN;
        let (start, next) = self.consumed.advance(payload);
        // SAFETY: the stamp shows the cell written, and it stays so until credit is returned.
        let header = cell.header.with(|header| unsafe { header.read() });
        let expected_sequence = next.packets as u16;
        invariant!(header.sequence == expected_sequence);
        self.consumed = next;
        if payload <= INLINE {
            // SAFETY: as for the header.
            cell.inline
                .with(|inline| consume(header, unsafe { &(&*inline)[..payload] }));
        } else {
            let ring = &self.channel.ring;
            // SAFETY: as for the header, and `advance` gave the sender the same place.
            ring.with_range(start, payload, |bytes| consume(header, unsafe { &*bytes }));
        }
        true
    }

    /// Gives back all that was consumed. True if the sender waits for that and must be woken.
    #[inline]
    pub fn return_credit(&self) -> bool {
        let credit = &self.channel.credit.0;
        let word = u64::from(self.consumed.packets) << 32 | u64::from(self.consumed.bytes);
        credit.returned.store(word, release());
        full_fence();
        credit.starved.load(RELAXED) != 0 && credit.starved.swap(0, RELAXED) != 0
    }
}
