//! What a one-sided operation does to memory, wherever that memory is.

use super::{Builtin, Kernel};
use crate::datatype::Basic;
use crate::memory::{Buffer, BufferMut, STAGE, View, ViewMut};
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
        match self {
            Self::Update { op, .. } => op != Builtin::NoOp,
            other => other != Self::Read,
        }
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
    pub fn apply(self, target: ViewMut, operand: ViewMut) -> bool {
        match self {
            Self::Write => target.copy_from(*operand),
            Self::Update { fetch: false, .. } => self.kernel().apply(*operand, target),
            Self::Update { .. } if self.writes() => match target.len() {
                ..=Basic::WIDEST => self.fetch_and_update(target, operand, &mut [0; Basic::WIDEST]),
                _ => self.fetch_and_update(target, operand, &mut [0; 1024]),
            },
            Self::Read | Self::Update { .. } => {
                operand.copy_from(*target);
                return false;
            }
            Self::CompareSwap { .. } => {
                let new = operand.part(0..target.len());
                let expected = operand.part(target.len()..operand.len());
                return Self::compare_and_swap(target, *new, *expected, new);
            }
        }
        true
    }

    /// Works in pieces that fit in `old`. Clearing a long one would slow a single element down.
    #[inline(always)]
    fn fetch_and_update(self, target: ViewMut, operand: ViewMut, old: &mut [u8]) {
        let (kernel, step) = (self.kernel(), old.len() - old.len() % self.element_size());
        for start in (0..target.len()).step_by(step) {
            let piece = start..target.len().min(start + step);
            let (target, operand) = (target.part(piece.clone()), operand.part(piece));
            kernel.fetch_and_apply(*operand, target, operand, old);
        }
    }

    /// Swaps one integer. True if it wrote.
    #[inline(always)]
    pub fn compare_and_swap(target: ViewMut, new: View, expected: View, result: ViewMut) -> bool {
        let (mut old, mut wanted, length) = ([0; 16], [0; 16], target.len());
        ViewMut::of(&mut old[..length]).copy_from(*target);
        ViewMut::of(&mut wanted[..length]).copy_from(expected);
        if old == wanted {
            target.copy_from(new);
        }
        result.copy_from(View::of(&old[..length]));
        old == wanted
    }

    /// The loop of an accumulate.
    pub fn kernel(self) -> Kernel {
        let Self::Update { op, basic, .. } = self else {
            unreachable!("only an accumulate has a kernel");
        };
        Kernel::find(op, basic).expect("the origin has checked the operation")
    }
}

/// An action, and the origin's buffers for it.
pub struct Transfer<'a> {
    pub action: Action,
    pub source: Option<&'a Buffer>,
    pub compare: Option<&'a Buffer>,
    pub result: Option<&'a BufferMut>,
    /// The part of the packed data to act on.
    pub range: Range<usize>,
    /// The caller has another way, so the transfer fails where it would wait for the target to enter MPI.
    pub optional: bool,
}

impl<'a> Transfer<'a> {
    /// Reads the first `bytes` of the target.
    pub fn read(result: &'a BufferMut, bytes: usize, optional: bool) -> Self {
        Self {
            action: Action::Read,
            source: None,
            compare: None,
            result: Some(result),
            range: 0..bytes,
            optional,
        }
    }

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

    /// The origin's bytes, if it has only one buffer and that is contiguous. They are writable if
    /// the action is a read.
    pub fn origin_run(&self) -> Option<View<'a>> {
        let run = match (self.action, self.source, self.result) {
            (Action::Read, _, Some(result)) => result.as_run(),
            (action, Some(source), None) if !action.fetches() => source.as_run(),
            _ => None,
        };
        Some(run?.part(self.range.clone()))
    }

    /// Fills the start of `room` with the operand for a piece, and returns that part of it.
    pub fn load_operand<'r>(&self, piece: &Range<usize>, room: &'r mut [u8]) -> ViewMut<'r> {
        let operand = ViewMut::of(&mut room[..self.action.operand_length(piece.len())]);
        if let Some(source) = self.source {
            source.pack(piece.start, operand.part(0..piece.len()));
        }
        if let Some(compare) = self.compare {
            compare.pack(piece.start, operand.part(piece.len()..operand.len()));
        }
        operand
    }

    pub fn store_reply(&self, piece: &Range<usize>, reply: View) {
        if let Some(result) = self.result {
            result.unpack(piece.start, reply.part(0..piece.len()));
        }
    }

    /// Acts on memory that this process can address. For an atomic action the caller holds the
    /// target's lock.
    pub fn apply_to(&self, target: &BufferMut) {
        let range = self.range.clone();
        match (self.action, self.source, self.result) {
            (Action::Read, _, Some(result)) => return result.copy_from(target, range),
            (Action::Write, Some(source), _) => return target.copy_from(source, range),
            // The standard forbids one buffer as source and result, and real MPIs let it pass.
            (Action::Update { .. }, Some(source), result)
                if result.is_none_or(|result| result.address != source.address) =>
            {
                if let Some((from, to)) = source.as_run().zip(target.as_run_mut()) {
                    // A fetch goes piece by piece, so that the kernel finds the target in the cache.
                    for piece in self.pieces(result.map_or(range.len(), |_| STAGE)) {
                        let to = to.part(piece.clone());
                        self.store_reply(&piece, *to);
                        self.action.kernel().apply(from.part(piece), to);
                    }
                    return;
                }
            }
            _ => {}
        }
        let stage = range.len().min(STAGE);
        let mut stages = vec![0; stage + self.action.operand_length(stage)];
        let (packed, operand) = stages.split_at_mut(stage);
        for piece in self.pieces(STAGE) {
            let packed = ViewMut::of(&mut packed[..piece.len()]);
            let operand = self.load_operand(&piece, operand);
            target.pack(piece.start, packed);
            if self.action.apply(packed, operand) {
                target.unpack(piece.start, *packed);
            }
            self.store_reply(&piece, *operand);
        }
    }
}
