//! A file view: which bytes of a file a rank sees, and as what (MPI 4.1 section 14.3).

use crate::abi::Count;
use crate::datatype::{Datatype, Shape, Span};
use crate::error::Result;
use crate::representation::Representation;
use std::ops::Range;
use std::rc::Rc;

pub struct FileView {
    pub displacement: usize,
    /// The etype and the filetype, as the program gave them.
    pub types: [Rc<Datatype>; 2],
    pub representation_name: Vec<u8>,
    pub representation: Option<Representation>,
    /// The two types as they lie in the file.
    pub etype: Rc<Shape>,
    pub filetype: Rc<Shape>,
    /// Whether each byte that the view shows lies after the one before.
    is_ascending: bool,
}

impl FileView {
    /// The view with which a file is opened.
    pub fn of_bytes(byte: &Rc<Datatype>) -> Self {
        Self {
            displacement: 0,
            types: [byte.clone(), byte.clone()],
            representation_name: b"native".into(),
            representation: None,
            etype: byte.shape.clone(),
            filetype: byte.shape.clone(),
            is_ascending: true,
        }
    }

    /// Checks the two types as they lie in the file, and takes them.
    pub fn set_shapes(
        &mut self,
        [etype, filetype]: [Rc<Shape>; 2],
        is_writable: bool,
    ) -> Result<()> {
        ensure!(etype.size() > 0, INVALID_VIEW, "the etype is empty");
        let (unit, size) = (etype.size(), filetype.size());
        ensure!(
            size.is_multiple_of(unit),
            INVALID_VIEW,
            "the filetype has {size} bytes, which is no multiple of the etype's {unit}"
        );
        ensure!(
            filetype.data().start >= 0,
            INVALID_VIEW,
            "the filetype has a negative displacement"
        );
        ensure!(
            size == 0 || filetype.extent() > 0,
            INVALID_VIEW,
            "the filetype's extent is not positive"
        );
        let (mut last, mut decreases, mut overlaps) = (0..0, false, false);
        Span::new(0, 1, filetype.clone()).runs(0..size, &mut |start, length| {
            decreases |= start < last.start;
            overlaps |= start < last.end;
            last = start..start + length;
        });
        ensure!(
            !decreases,
            INVALID_VIEW,
            "the filetype's displacements decrease"
        );
        ensure!(
            !(overlaps && is_writable),
            INVALID_VIEW,
            "parts of the filetype overlap, and the file may be written"
        );
        self.is_ascending = !overlaps && filetype.data().len() as isize <= filetype.extent();
        (self.etype, self.filetype) = (etype, filetype);
        Ok(())
    }

    /// Real MPIs compare only the sizes.
    pub fn is_made_of_etype(&self) -> bool {
        let [etype, filetype] = self.types.each_ref().map(|it| &it.shape);
        etype
            .signature
            .accepts(filetype.signature.summary(filetype.size()), filetype.size())
    }

    /// The view's bytes for an access of `length` at an offset in etypes.
    pub fn range(&self, offset: Count, length: usize) -> Result<Range<usize>> {
        ensure!(
            offset >= 0,
            INVALID_OFFSET,
            "the offset {offset} is negative"
        );
        let size = self.filetype.size() as i128;
        ensure!(
            size > 0 || length == 0,
            INVALID_VIEW,
            "the filetype is empty, so the view has no room for data"
        );
        let start = i128::from(offset) * self.etype.size() as i128;
        let end = start + length as i128;
        let reach = (end / size.max(1) + 1).saturating_mul(self.filetype.extent() as i128);
        let room =
            i128::from(Count::MAX) - self.displacement as i128 - self.filetype.data().end as i128;
        ensure!(
            end.max(reach) <= room,
            INVALID_OFFSET,
            "the offset {offset} is past the end of any file"
        );
        Ok(start as usize..end as usize)
    }

    fn tiles(&self, end: usize) -> Span {
        Span::new(
            self.displacement,
            end.div_ceil(self.filetype.size().max(1)),
            self.filetype.clone(),
        )
    }

    /// Among the view's first `end` bytes.
    pub fn shortest_run(&self, end: usize) -> usize {
        self.tiles(end).shortest_run()
    }

    /// Visits the file offset and length of each run that holds a range of the view's bytes.
    pub fn runs(&self, range: Range<usize>, visit: &mut dyn FnMut(usize, usize)) {
        if !range.is_empty() {
            self.tiles(range.end).runs(range, visit);
        }
    }

    /// Where one of the view's bytes lies in the file.
    pub fn offset_of(&self, byte: usize) -> usize {
        let mut found = self.displacement;
        self.runs(
            byte..byte + self.filetype.size().min(1),
            &mut |offset, _| found = offset,
        );
        found
    }

    /// From the first byte of a range to the last, as file offsets, if no byte of it lies outside.
    pub fn hull(&self, range: &Range<usize>) -> Option<Range<usize>> {
        self.is_ascending
            .then(|| self.offset_of(range.start)..self.offset_of(range.end - 1) + 1)
    }

    /// The offset of the first etype that begins at or after the end of a file of this length.
    pub fn end_of_file(&self, length: usize) -> Count {
        let (unit, size) = (self.etype.size(), self.filetype.size());
        let tiles = length / self.filetype.extent().max(1) as usize + 1;
        let (mut low, mut high) = (0, tiles * (size / unit));
        while low < high {
            match low + (high - low) / 2 {
                middle if self.offset_of(middle * unit) < length => low = middle + 1,
                middle => high = middle,
            }
        }
        low as Count
    }
}
