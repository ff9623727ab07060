//! Type signatures: the sequence of predefined types in a datatype.
//!
//! A message carries one word that sums its signature up. The receiver works out the same word for
//! as many bytes of its own type. The hash is a polynomial, so that of a concatenation or repetition
//! follows from those of its parts, and equal signatures never differ.

use super::basic::{Basic, PACKED};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Empty,
    Uniform(Basic),
    Mixed,
    /// Holds `MPI_PACKED`, which matches anything, or `MPI_BYTE`, which real MPIs treat likewise.
    Untyped,
}

#[derive(Clone, Copy)]
pub struct Digest {
    content: Content,
    bytes: usize,
    pub elements: usize,
    hash: u64,
    /// The hash's multiplier, to the power of `elements`.
    scale: u64,
}

/// One word that stands for a signature of known length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary(pub u64);

impl Summary {
    const ANYTHING: Self = Self(0);
    const MIXED: u64 = 1 << 63;

    fn uniform(basic: Basic) -> Self {
        Self(basic.index() as u64 + 1)
    }

    fn basic(self) -> Option<Basic> {
        Basic::all().find(|&basic| Self::uniform(basic) == self)
    }

    /// Whether the two are names for one kind of number, as `MPI_LONG` and `MPI_INT64_T` are.
    pub fn is_stored_like(self, other: Self) -> bool {
        let storage = |summary: Self| summary.basic().map(|it| (it.describe().number, it.size()));
        storage(self).is_some() && storage(self) == storage(other)
    }
}

impl std::fmt::Display for Summary {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(
            self.basic()
                .map_or("a sequence of several types", Basic::name),
        )
    }
}

impl Default for Digest {
    fn default() -> Self {
        Self {
            content: Content::Empty,
            bytes: 0,
            elements: 0,
            hash: 0,
            scale: 1,
        }
    }
}

impl Digest {
    fn then(self, next: Self) -> Self {
        let content = match (self.content, next.content) {
            (Content::Empty, only) | (only, Content::Empty) => only,
            (Content::Untyped, _) | (_, Content::Untyped) => Content::Untyped,
            (first, second) if first == second => first,
            _ => Content::Mixed,
        };
        Self {
            content,
            bytes: self.bytes + next.bytes,
            elements: self.elements + next.elements,
            hash: self.hash.wrapping_mul(next.scale).wrapping_add(next.hash),
            scale: self.scale.wrapping_mul(next.scale),
        }
    }

    fn times(self, count: usize) -> Self {
        (0..usize::BITS - count.leading_zeros())
            .rev()
            .fold(Self::default(), |half, bit| {
                let double = half.then(half);
                if count >> bit & 1 == 1 {
                    double.then(self)
                } else {
                    double
                }
            })
    }

    #[inline]
    fn summary(&self) -> Summary {
        match self.content {
            Content::Empty | Content::Untyped => Summary::ANYTHING,
            Content::Uniform(basic) => Summary::uniform(basic),
            Content::Mixed => Summary(self.hash | Summary::MIXED),
        }
    }
}

#[derive(Default)]
pub struct Signature {
    digest: Digest,
    /// The predefined type of every element, if they have one.
    only: Option<Basic>,
    /// Signatures with their repeat counts. Empty in a predefined type.
    parts: Vec<(Rc<Signature>, usize)>,
}

impl Signature {
    pub fn of(basic: Basic) -> Self {
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
        if basic.size() == 0 {
            return Self::default();
        }
        let untyped = basic == Basic::BYTE || basic.describe().handle == PACKED;
        let content = if untyped {
            Content::Untyped
        } else {
            Content::Uniform(basic)
        };
        let hash = Summary::uniform(basic).0;
        let digest = Digest {
            content,
            bytes: basic.size(),
            elements: 1,
            hash,
            scale: MULTIPLIER,
        };
        Self {
            digest,
            only: Some(basic),
            parts: Vec::new(),
        }
    }

    pub fn push(&mut self, part: &Rc<Signature>, count: usize) {
        if part.digest.bytes * count == 0 {
            return;
        }
        self.only = part
            .only
            .filter(|_| self.parts.is_empty() || self.only == part.only);
        self.digest = self.digest.then(part.digest.times(count));
        match self.parts.last_mut() {
            Some((last, repeats)) if Rc::ptr_eq(last, part) => *repeats += count,
            _ => self.parts.push((part.clone(), count)),
        }
    }

    /// The predefined types of so many repeats, in order, each with its number of adjacent elements.
    pub fn runs(&self, repeats: usize) -> Box<dyn Iterator<Item = (Basic, usize)> + '_> {
        match self.only {
            Some(basic) => Box::new([(basic, repeats * self.digest.elements)].into_iter()),
            None => {
                let parts = self.parts.iter().cycle().take(repeats * self.parts.len());
                Box::new(parts.flat_map(|(part, count)| part.runs(*count)))
            }
        }
    }

    /// The first `bytes` of this signature repeated without end. `None` if that splits an element.
    pub fn prefix(&self, bytes: usize) -> Option<Digest> {
        if bytes == 0 {
            return Some(Digest::default());
        }
        let mut digest = self.digest.times(bytes.checked_div(self.digest.bytes)?);
        for (part, count) in &self.parts {
            if digest.bytes == bytes {
                break;
            }
            digest =
                digest.then(part.prefix((bytes - digest.bytes).min(part.digest.bytes * count))?);
        }
        (digest.bytes == bytes).then_some(digest)
    }

    /// The summary of `bytes` of this signature.
    #[inline]
    pub fn summary(&self, bytes: usize) -> Summary {
        match self.digest.content {
            Content::Mixed => self
                .prefix(bytes)
                .map_or(Summary(Summary::MIXED), |all| all.summary()),
            _ => self.digest.summary(),
        }
    }

    /// Whether a receiver of this signature may take `bytes` that were sent as `sent`.
    #[inline]
    pub fn accepts(&self, sent: Summary, bytes: usize) -> bool {
        let own = self.summary(bytes);
        own == sent || bytes == 0 || own == Summary::ANYTHING || sent == Summary::ANYTHING
    }

    /// The length in bytes of the first `elements` of this signature repeated without end.
    pub fn bytes_in(&self, elements: usize) -> usize {
        let whole = elements.checked_div(self.digest.elements).unwrap_or(0);
        let (mut bytes, mut left) = (
            whole * self.digest.bytes,
            elements - whole * self.digest.elements,
        );
        for (part, count) in &self.parts {
            let taken = left.min(part.digest.elements * count);
            bytes += part.bytes_in(taken);
            left -= taken;
        }
        bytes
    }
}
