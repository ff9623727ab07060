//! Memory that a rank has opened to the others, by its addresses in that rank's process.

use crate::datatype::Span;
use crate::group::Process;
use std::ops::Range;

pub struct PeerBuffer {
    owner: Process,
    span: Span,
}

/// One run of such memory.
#[derive(Clone, Copy)]
pub struct PeerView {
    owner: Process,
    address: usize,
    length: usize,
}

impl PeerBuffer {
    /// # Safety
    /// `owner` lets this rank access the span's data, for as long and in such ways as it is used.
    pub unsafe fn new(owner: Process, span: Span) -> Self {
        Self { owner, span }
    }

    pub fn owner(&self) -> Process {
        self.owner
    }

    pub fn shortest_run(&self) -> usize {
        self.span.shortest_run()
    }

    /// Visits, in order, each run that holds `range` of the packed data.
    #[inline]
    pub fn runs(&self, range: Range<usize>, mut visit: impl FnMut(PeerView)) {
        let owner = self.owner;
        self.span.runs(range, &mut |address, length| {
            visit(PeerView {
                owner,
                address,
                length,
            })
        });
    }

    pub fn as_run(&self) -> Option<PeerView> {
        // SAFETY: the promise given to `new`.
        Some(unsafe { PeerView::new(self.owner, self.span.contiguous()?, self.span.bytes()) })
    }
}

impl PeerView {
    /// # Safety
    /// As for `PeerBuffer::new`.
    #[inline]
    pub unsafe fn new(owner: Process, address: usize, length: usize) -> Self {
        Self {
            owner,
            address,
            length,
        }
    }

    #[inline]
    pub fn owner(self) -> Process {
        self.owner
    }

    #[inline]
    pub fn address(self) -> usize {
        self.address
    }

    #[inline]
    pub fn len(self) -> usize {
        self.length
    }

    pub fn part(self, range: Range<usize>) -> Self {
        invariant!(range.start <= range.end && range.end <= self.length);
        Self {
            address: self.address + range.start,
            length: range.len(),
            ..self
        }
    }
}
