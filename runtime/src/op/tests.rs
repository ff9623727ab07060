//! Compares the datatype engine and accumulate with a plain list of elements.

use crate::datatype::{Basic, Shape, Span};
use crate::memory::{BufferMut, View, ViewMut};
use crate::op::{Action, Builtin, Transfer};
use proptest::prelude::*;
use proptest::test_runner::Config;
use std::rc::Rc;

const CHAR: u32 = 0x4c00_0101;
const SHORT: u32 = 0x4c00_0203;
const INT: u32 = 0x4c00_0405;
const DOUBLE: u32 = 0x4c00_080b;
const SHORT_INT: u32 = 0x8c00_0003;

#[derive(Clone, Debug)]
enum Tree {
    Leaf(u32),
    Vector {
        count: usize,
        length: usize,
        stride: isize,
        of: Box<Tree>,
    },
    Struct(Vec<(isize, usize, Tree)>),
    Resized {
        lower: isize,
        extent: isize,
        of: Box<Tree>,
    },
}

/// A type map as section 5.1 defines it: elements and bound markers, each at an offset.
#[derive(Clone, Default)]
struct Model {
    elements: Vec<(isize, Basic)>,
    markers: Vec<(isize, isize)>,
    bounds: (isize, isize),
}

impl Model {
    fn extent(&self) -> isize {
        self.bounds.1 - self.bounds.0
    }

    fn of_copies<'a>(copies: impl IntoIterator<Item = (isize, &'a Model)>) -> Self {
        let (mut all, mut natural) = (Self::default(), Vec::new());
        for (at, part) in copies {
            all.elements.extend(
                part.elements
                    .iter()
                    .map(|&(offset, basic)| (at + offset, basic)),
            );
            all.markers.extend(
                part.markers
                    .iter()
                    .map(|&(lower, upper)| (at + lower, at + upper)),
            );
            natural.extend(
                part.elements
                    .first()
                    .map(|_| (at + part.bounds.0, at + part.bounds.1)),
            );
        }
        let bounds = if all.markers.is_empty() {
            &natural
        } else {
            &all.markers
        };
        let (lowest, highest) = (
            bounds.iter().map(|it| it.0).min(),
            bounds.iter().map(|it| it.1).max(),
        );
        all.bounds = (lowest.unwrap_or(0), highest.unwrap_or(0));
        all
    }

    fn run(&self, at: isize, count: usize) -> impl Iterator<Item = (isize, &Model)> {
        (0..count as isize).map(move |index| (at + index * self.extent(), self))
    }

    /// The offset of each byte of the packed data of `count` elements.
    fn bytes(&self, count: usize) -> Vec<isize> {
        let elements = Self::of_copies(self.run(0, count)).elements;
        elements
            .iter()
            .flat_map(|&(offset, basic)| offset..offset + basic.size() as isize)
            .collect()
    }
}

fn basic(handle: u32) -> Basic {
    Basic::from_handle(handle).unwrap()
}

fn build(tree: &Tree) -> (Shape, Model) {
    match tree {
        &Tree::Leaf(handle) => {
            let (elements, extent) = match handle {
                SHORT_INT => (vec![(0, basic(SHORT)), (4, basic(INT))], 8),
                _ => (vec![(0, basic(handle))], basic(handle).size() as isize),
            };
            (
                Shape::predefined(basic(handle)),
                Model {
                    elements,
                    markers: Vec::new(),
                    bounds: (0, extent),
                },
            )
        }
        &Tree::Vector {
            count,
            length,
            stride,
            ref of,
        } => {
            let (shape, model) = build(of);
            let rows = (0..count as isize).flat_map(|row| model.run(row * stride, length));
            (
                shape.vector(count, length, stride).unwrap(),
                Model::of_copies(rows),
            )
        }
        Tree::Struct(fields) => {
            let built: Vec<_> = fields
                .iter()
                .map(|(at, count, of)| (*at, *count, build(of)))
                .collect();
            let shape =
                Shape::structure(built.iter().map(|(at, count, of)| of.0.block(*at, *count)));
            let mut model = Model::of_copies(
                built
                    .iter()
                    .flat_map(|(at, count, of)| of.1.run(*at, *count)),
            );
            let alignment = model
                .elements
                .iter()
                .map(|element| element.1.size())
                .max()
                .unwrap_or(1);
            while model.markers.is_empty() && model.extent() % alignment as isize != 0 {
                model.bounds.1 += 1;
            }
            (shape.unwrap(), model)
        }
        &Tree::Resized {
            lower,
            extent,
            ref of,
        } => {
            let ((shape, model), bounds) = (build(of), (lower, lower + extent));
            (
                shape.resized(lower, extent),
                Model {
                    markers: vec![bounds],
                    bounds,
                    ..model
                },
            )
        }
    }
}

fn trees(leaves: &'static [u32]) -> impl Strategy<Value = Tree> {
    prop::sample::select(leaves)
        .prop_map(Tree::Leaf)
        .prop_recursive(3, 12, 3, |inner| {
            // Multiples of 4 often make runs that touch, which the engine merges.
            let offset = || prop_oneof![-20isize..40, (-2isize..6).prop_map(|words| 4 * words)];
            prop_oneof![
                (0usize..4, 0usize..4, offset(), inner.clone()).prop_map(
                    |(count, length, stride, of)| Tree::Vector {
                        count,
                        length,
                        stride,
                        of: of.into()
                    }
                ),
                prop::collection::vec((offset(), 0usize..3, inner.clone()), 0..4)
                    .prop_map(Tree::Struct),
                (offset(), offset(), inner).prop_map(|(lower, extent, of)| Tree::Resized {
                    lower,
                    extent,
                    of: of.into()
                }),
            ]
        })
}

const MIXED: &[u32] = &[CHAR, SHORT, INT, DOUBLE, SHORT_INT];

/// Memory that holds `count` elements, and the index in it of offset 0.
fn memory_for(model: &Model, count: usize) -> (Vec<u8>, isize) {
    let reach = model
        .bytes(count)
        .iter()
        .map(|offset| offset.abs() + 1)
        .max()
        .unwrap_or(0);
    (
        (0..2 * reach)
            .map(|index| (index * 37 + index / 256) as u8)
            .collect(),
        reach,
    )
}

/// A buffer over `memory`, which must outlive its use.
#[allow(unsafe_code)]
fn buffer_in(memory: &mut [u8], origin: isize, count: usize, shape: Shape) -> BufferMut {
    let address = memory.as_mut_ptr() as usize + origin as usize;
    // SAFETY: `memory_for` covers every byte, and each test keeps the memory past the buffer's use.
    unsafe { BufferMut::unchecked(Span::new(address, count, Rc::new(shape))) }
}

proptest! {
    #![proptest_config(Config { cases: 400, ..crate::seeded() })]

    #[test]
    fn size_and_bounds_follow_the_type_map(tree in trees(MIXED)) {
        let (shape, model) = build(&tree);
        let bytes = model.bytes(1);
        prop_assert_eq!(shape.size(), bytes.len());
        prop_assert_eq!((shape.lower_bound(), shape.extent()), (model.bounds.0, model.extent()));
        let data = bytes.iter().min().map_or(0, |&low| low)..bytes.iter().max().map_or(0, |high| high + 1);
        prop_assert_eq!(shape.data(), data);
    }

    #[test]
    fn any_piece_packs_and_unpacks(tree in trees(MIXED), count in 0usize..4, ends: [prop::sample::Index; 2]) {
        let (shape, model) = build(&tree);
        let offsets = model.bytes(count);
        let [start, end] = ends.map(|end| end.index(offsets.len() + 1));
        let piece = start.min(end)..start.max(end);
        let (mut memory, origin) = memory_for(&model, count);
        let mut expected = memory.clone();
        let buffer = buffer_in(&mut memory, origin, count, shape);

        let mut packed = vec![0; piece.len()];
        buffer.pack(piece.start, ViewMut::of(&mut packed));
        for (byte, offset) in packed.iter_mut().zip(&offsets[piece.clone()]) {
            prop_assert_eq!(*byte, memory[(origin + offset) as usize]);
            *byte = !*byte;
            expected[(origin + offset) as usize] = *byte;
        }
        buffer.unpack(piece.start, View::of(&packed));
        prop_assert_eq!(&memory, &expected);

        let mut shortest = usize::MAX;
        buffer.runs(0..offsets.len(), &mut |_, length| shortest = shortest.min(length));
        prop_assert!(buffer.shortest_run() <= shortest);
    }

    #[test]
    fn a_receive_accepts_just_the_prefixes_of_its_signature(sent in trees(&[SHORT, INT, SHORT_INT]), received in trees(&[SHORT, INT, SHORT_INT])) {
        let ((sent, sent_model), (received, received_model)) = (build(&sent), build(&received));
        prop_assume!(received.size() > 0);
        let mut expected = received_model.elements.iter().cycle();
        let is_prefix = sent_model.elements.iter().all(|element| expected.next().unwrap().1 == element.1);
        prop_assert_eq!(received.signature.accepts(sent.signature.summary(sent.size()), sent.size()), is_prefix);
        let elements = sent.signature.prefix(2 * sent.size()).map(|digest| digest.elements);
        prop_assert_eq!(elements, Some(2 * sent_model.elements.len()));
        prop_assert_eq!(sent.signature.bytes_in(2 * sent_model.elements.len()), 2 * sent.size());
    }

    #[test]
    fn accumulate_acts_on_each_element(
        (handle, is_signed) in prop::sample::select(&[
            (0x4c00_0137, true), (0x4c00_013b, false), (0x4c00_0238, true), (0x4c00_023c, false),
            (0x4c00_0439, true), (0x4c00_043d, false), (0x4c00_083a, true), (0x4c00_083e, false),
        ][..]),
        op in prop::sample::select(&Builtin::ALL[..]).prop_filter("pairs only", |op| !matches!(op, Builtin::Minloc | Builtin::Maxloc)),
        (rows, length, gap) in (1usize..5, prop_oneof![1usize..70, Just(1100)], 0usize..3),
        fetch: bool,
        salt: u8,
    ) {
        let (element, size) = (basic(handle), basic(handle).size());
        let stride = ((length + gap) * size) as isize;
        let (shape, model) = build(&Tree::Vector { count: rows, length, stride, of: Tree::Leaf(handle).into() });
        let (mut memory, origin) = memory_for(&model, 1);
        let operands: Vec<u8> = (0..shape.size()).map(|index| (index / 8 % 3 * (index + usize::from(salt))) as u8).collect();
        let number = |bytes: &[u8]| {
            let sign = if is_signed && bytes[size - 1] > 127 { -1 } else { 0 };
            bytes.iter().rev().fold(sign, |number: i128, &byte| number << 8 | i128::from(byte))
        };
        let (mut expected, mut old) = (memory.clone(), Vec::new());
        for (&(offset, _), operand) in model.elements.iter().zip(operands.chunks(size)) {
            let target = &mut expected[(origin + offset) as usize..][..size];
            old.extend_from_slice(target);
            let (a, b) = (number(operand), number(target));
            let new = match op {
                Builtin::Max => a.max(b),
                Builtin::Min => a.min(b),
                Builtin::Sum => a + b,
                Builtin::Prod => a.wrapping_mul(b),
                Builtin::Land => (a != 0 && b != 0).into(),
                Builtin::Lor => (a != 0 || b != 0).into(),
                Builtin::Lxor => ((a == 0) ^ (b == 0)).into(),
                Builtin::Band => a & b,
                Builtin::Bor => a | b,
                Builtin::Bxor => a ^ b,
                Builtin::Replace => a,
                _ => b,
            };
            target.copy_from_slice(&new.to_le_bytes()[..size]);
        }

        let target = buffer_in(&mut memory, origin, 1, shape);
        let [source, result] = [(); 2].map(|()| BufferMut::packed_scratch(1, &target.shape));
        source.unpack(0, View::of(&operands));
        let (action, range) = (Action::Update { op, basic: element, fetch }, 0..operands.len());
        let (source, fetched) = (Some(&*source), fetch.then_some(&result));
        Transfer { action, source, compare: None, result: fetched, range, optional: false }.apply_to(&target);
        prop_assert_eq!(memory, expected);
        prop_assert!(!fetch || result.to_vec() == old);
    }
}

#[test]
fn floating_reductions_give_the_arithmetic_result() {
    let apply = |op: Builtin, handle, operand: &[f64], target: &[f64]| {
        let bytes = |numbers: &[f64]| {
            numbers
                .iter()
                .flat_map(|number| number.to_ne_bytes())
                .collect::<Vec<_>>()
        };
        let mut target = bytes(target);
        op.kernel(basic(handle))
            .unwrap()
            .apply(View::of(&bytes(operand)), ViewMut::of(&mut target));
        target
            .as_chunks()
            .0
            .iter()
            .map(|&number| f64::from_ne_bytes(number))
            .collect::<Vec<_>>()
    };
    const COMPLEX: u32 = 0x4c00_1041;
    const PAIR: u32 = 0x4c00_1023;
    assert_eq!(
        apply(Builtin::Min, DOUBLE, &[-1.5, 4.0], &[2.0, 3.0]),
        [-1.5, 3.0]
    );
    assert_eq!(
        apply(Builtin::Prod, COMPLEX, &[1.0, 2.0], &[3.0, 4.0]),
        [-5.0, 10.0]
    );
    assert_eq!(
        apply(
            Builtin::Maxloc,
            PAIR,
            &[5.0, 1.0, 2.0, 0.0],
            &[5.0, 3.0, 4.0, 9.0]
        ),
        [5.0, 1.0, 4.0, 9.0]
    );
}
