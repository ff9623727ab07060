//! Where a datatype's bytes lie: a tree whose size follows the type's description, not its data.

use std::ops::Range;
use std::rc::Rc;

#[derive(Default)]
pub struct Layout {
    /// In the order of the type map. None is empty.
    parts: Vec<Part>,
    size: usize,
    /// No run of adjacent bytes is shorter than this.
    shortest_run: usize,
}

/// `count` units, `stride` apart. A unit is a run of bytes or a nested layout.
#[derive(Clone)]
pub struct Part {
    offset: isize,
    count: usize,
    stride: isize,
    unit: usize,
    nested: Option<Rc<Layout>>,
    /// Bytes of data in the parts before this one.
    before: usize,
}

impl Part {
    fn run(offset: isize, length: usize) -> Self {
        Self {
            offset,
            count: 1,
            stride: 0,
            unit: length,
            nested: None,
            before: 0,
        }
    }

    fn is_run(&self) -> bool {
        self.count == 1 && self.nested.is_none()
    }

    /// `count` copies of a layout, in the simplest form that has the same bytes in the same order.
    pub fn repeat(layout: &Rc<Layout>, offset: isize, count: usize, stride: isize) -> Self {
        let (offset, unit, nested) = match &layout.parts[..] {
            [only] if count == 1 => {
                let mut moved = only.clone();
                moved.offset = offset.wrapping_add(only.offset);
                return moved;
            }
            [only] if only.is_run() => (offset.wrapping_add(only.offset), only.unit, None),
            _ => (offset, layout.size, Some(layout.clone())),
        };
        if nested.is_none() && stride == unit as isize {
            return Self::run(offset, count * unit);
        }
        Self {
            count,
            stride,
            nested,
            ..Self::run(offset, unit)
        }
    }

    pub fn shortest_run(&self) -> usize {
        self.nested
            .as_ref()
            .map_or(self.unit, |nested| nested.shortest_run)
    }

    /// Visits the address and length of each run that holds a byte of `range` of the packed data.
    pub fn walk(&self, base: usize, range: Range<usize>, visit: &mut dyn FnMut(usize, usize)) {
        if range.is_empty() {
            return;
        }
        let first = (range.start / self.unit) as isize;
        let mut address =
            base.wrapping_add_signed(self.offset.wrapping_add(first.wrapping_mul(self.stride)));
        let (mut skip, mut left) = (range.start % self.unit, range.len());
        while left > 0 {
            let length = left.min(self.unit - skip);
            match &self.nested {
                None => visit(address.wrapping_add(skip), length),
                Some(nested) => nested.walk(address, skip..skip + length, visit),
            }
            address = address.wrapping_add_signed(self.stride);
            (skip, left) = (0, left - length);
        }
    }
}

impl Layout {
    pub fn run(length: usize) -> Self {
        let mut layout = Self::default();
        layout.push(Part::run(0, length));
        layout
    }

    pub fn push(&mut self, part: Part) {
        let size = part.count * part.unit;
        if size == 0 {
            return;
        }
        let shortest = part.shortest_run();
        self.shortest_run = if self.size == 0 {
            shortest
        } else {
            self.shortest_run.min(shortest)
        };
        match self.parts.last_mut() {
            Some(last)
                if last.is_run()
                    && part.is_run()
                    && last.offset.wrapping_add_unsigned(last.unit) == part.offset =>
            {
                last.unit += size;
            }
            _ => self.parts.push(Part {
                before: self.size,
                ..part
            }),
        }
        self.size += size;
    }

    /// Whether the data is one run, in order.
    pub fn is_run(&self) -> bool {
        match &self.parts[..] {
            [] => true,
            [only] => only.is_run(),
            _ => false,
        }
    }

    fn walk(&self, base: usize, range: Range<usize>, visit: &mut dyn FnMut(usize, usize)) {
        let parts = &self.parts;
        let first = parts.partition_point(|it| it.before <= range.start) - 1;
        for part in parts[first..].iter().take_while(|it| it.before < range.end) {
            let start = range.start.saturating_sub(part.before);
            let end = (range.end - part.before).min(part.count * part.unit);
            if part.is_run() {
                let address = base.wrapping_add_signed(part.offset);
                visit(address.wrapping_add(start), end - start);
            } else {
                part.walk(base, start..end, visit);
            }
        }
    }
}
