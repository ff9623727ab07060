//! What a one-sided operation does to memory, wherever that memory is.

use crate::datatype::{Basic, Buffer, STAGE, Span, copy_slice};
use crate::op::{Builtin, Kernel};
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Action {
    #[default]
    Read,
    Write,
    /// An accumulate. With `fetch` it gives back what was there.
    Update {
        op: Builtin,
        basic: Basic,
        fetch: bool,
    },
    CompareSwap {
        basic: Basic,
    },
}

impl Action {
    pub fn is_atomic(self) -> bool {
        !matches!(self, Self::Read | Self::Write)
    }

    pub fn writes(self) -> bool {
        !matches!(
            self,
            Self::Read
                | Self::Update {
                    op: Builtin::NoOp,
                    ..
                }
        )
    }

    /// Whether the origin gets what was in the target.
    pub fn fetches(self) -> bool {
        !matches!(self, Self::Write | Self::Update { fetch: false, .. })
    }

    /// The bytes that must be handled together.
    pub fn element_size(self) -> usize {
        match self {
            Self::Read | Self::Write => 1,
            Self::Update { basic, .. } | Self::CompareSwap { basic } => basic.size(),
        }
    }

    /// The length of the operand for `bytes` of target. A swap's is the new value, then the old.
    pub fn operand_length(self, bytes: usize) -> usize {
        if matches!(self, Self::CompareSwap { .. }) {
            2 * bytes
        } else {
            bytes
        }
    }

    /// Acts on packed `target` with `operand`, which then holds any reply. True if it wrote.
    pub fn apply(self, target: &mut [u8], operand: &mut [u8]) -> bool {
        match self {
            Self::Read
            | Self::Update {
                op: Builtin::NoOp, ..
            } => {
                copy_slice(target, operand);
                return false;
            }
            Self::Write => copy_slice(operand, target),
            Self::Update {
                op,
                basic,
                fetch: false,
            } => kernel(op, basic).apply(operand, target),
            Self::Update {
                op,
                basic,
                fetch: true,
            } => {
                let mut old = [0; 256];
                let piece = old.len() - old.len() % basic.size();
                for (target, operand) in target.chunks_mut(piece).zip(operand.chunks_mut(piece)) {
                    let old = &mut old[..target.len()];
                    old.copy_from_slice(target);
                    kernel(op, basic).apply(operand, target);
                    operand.copy_from_slice(old);
                }
            }
            Self::CompareSwap { .. } => {
                let (new, expected) = operand.split_at_mut(target.len());
                if target != expected {
                    new.copy_from_slice(target);
                    return false;
                }
                target.swap_with_slice(new);
            }
        }
        true
    }
}

fn kernel(op: Builtin, basic: Basic) -> Kernel {
    Kernel::find(op, basic).expect("the origin has checked the operation")
}

/// An action, the target memory, and the origin's buffers.
pub struct Transfer<'a> {
    pub action: Action,
    pub memory: &'a Span,
    pub source: Option<&'a Buffer>,
    pub compare: Option<&'a Buffer>,
    pub result: Option<&'a Buffer>,
    /// The part of the packed data to act on.
    pub range: Range<usize>,
    /// The caller has another way, so the transfer fails where it would wait for the target to enter MPI.
    pub optional: bool,
}

impl Transfer<'_> {
    pub fn part(&self, range: Range<usize>) -> Self {
        Self { range, ..*self }
    }

    /// Splits the range into whole elements, at most `most` bytes at a time.
    pub fn pieces(&self, most: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let end = self.range.end;
        let step = if self.range.len() <= most {
            most
        } else {
            most - most % self.action.element_size()
        };
        self.range
            .clone()
            .step_by(step)
            .map(move |start| start..end.min(start + step))
    }

    pub fn load_operand(&self, piece: &Range<usize>, operand: &mut [u8]) {
        let (first, second) = operand.split_at_mut(piece.len());
        if let Some(source) = self.source {
            source.pack(piece.start, first);
        }
        if let Some(compare) = self.compare {
            compare.pack(piece.start, second);
        }
    }

    pub fn store_reply(&self, piece: &Range<usize>, operand: &[u8]) {
        if let Some(result) = self.result {
            result.unpack(piece.start, &operand[..piece.len()]);
        }
    }

    /// Acts on memory that this process can address. For an atomic action the caller holds the
    /// target's lock.
    pub fn run_on(&self, target: &Buffer) {
        match (self.action, self.source, self.result) {
            (Action::Read, _, Some(result)) => return result.copy_from(target, self.range.end),
            (Action::Write, Some(source), _) => return target.copy_from(source, self.range.end),
            (Action::Update { op, basic, .. }, Some(source), result) => {
                let apply = |from: &[u8], to: &mut [u8]| {
                    // A fetch goes piece by piece, so that the kernel finds the target in the cache.
                    for piece in self.pieces(if result.is_some() {
                        STAGE
                    } else {
                        self.range.len()
                    }) {
                        self.store_reply(&piece, &to[piece.clone()]);
                        kernel(op, basic).apply(&from[piece.clone()], &mut to[piece]);
                    }
                };
                // The standard forbids one buffer for both, and real MPIs let it pass.
                let is_shared = result.is_some_and(|result| result.address == source.address);
                if !is_shared
                    && source
                        .with_run(|from| target.with_run(|to| apply(from, to)))
                        .flatten()
                        .is_some()
                {
                    return;
                }
            }
            _ => {}
        }
        let stage = self.range.len().min(STAGE);
        let mut stages = vec![0; stage + self.action.operand_length(stage)];
        let (packed, operand) = stages.split_at_mut(stage);
        for piece in self.pieces(STAGE) {
            let packed = &mut packed[..piece.len()];
            let operand = &mut operand[..self.action.operand_length(piece.len())];
            self.load_operand(&piece, operand);
            target.pack(piece.start, packed);
            if self.action.apply(packed, operand) {
                target.unpack(piece.start, packed);
            }
            self.store_reply(&piece, operand);
        }
    }
}
