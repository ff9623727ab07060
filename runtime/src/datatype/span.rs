//! Where the bytes of typed memory lie.

use super::layout::Part;
use super::shape::Shape;
use super::signature::Summary;
use crate::error::Result;
use std::ops::Range;
use std::rc::Rc;

/// `count` elements at an address of any process. It gives no access to them.
#[derive(Clone)]
pub struct Span {
    pub address: usize,
    pub count: usize,
    pub shape: Rc<Shape>,
}

impl Span {
    #[inline]
    pub fn new(address: usize, count: usize, shape: Rc<Shape>) -> Self {
        Self {
            address,
            count,
            shape,
        }
    }

    /// Fails if the packed data would be longer than `limit`.
    #[inline]
    pub fn check_size(&self, limit: usize) -> Result<()> {
        let count = self.count;
        let fits = count
            .checked_mul(self.shape.size)
            .is_some_and(|all| all <= limit);
        ensure!(
            fits,
            INVALID_COUNT,
            "the size of {count} elements overflows MPI_Aint"
        );
        Ok(())
    }

    /// The length of the packed data.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.count * self.shape.size
    }

    /// Where the data starts, if it is one run.
    #[inline]
    pub fn contiguous(&self) -> Option<usize> {
        let shape = &self.shape;
        let adjacent = self.count <= 1 || shape.extent() == shape.size as isize;
        (shape.is_run && adjacent).then(|| self.address.wrapping_add_signed(shape.data.start))
    }

    /// The offsets from `address` of the lowest byte of data and of the byte past the highest.
    pub fn reach(&self) -> Range<i128> {
        let last = self.count.saturating_sub(1) as i128 * self.shape.extent() as i128;
        last.min(0) + self.shape.data.start as i128..last.max(0) + self.shape.data.end as i128
    }

    fn part(&self) -> Part {
        Part::repeat(&self.shape.layout, 0, self.count, self.shape.extent())
    }

    pub fn shortest_run(&self) -> usize {
        self.part().shortest_run()
    }

    /// Visits, in order, the address and length of each run that holds `range` of the packed data.
    pub fn runs(&self, range: Range<usize>, visit: &mut dyn FnMut(usize, usize)) {
        invariant!(range.end <= self.bytes());
        self.part().walk(self.address, range, visit);
    }

    #[inline]
    pub fn summary(&self) -> Summary {
        self.shape.signature.summary(self.bytes())
    }
}
