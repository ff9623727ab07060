//! Data representations: how elements are written to a file or by `MPI_Pack_external` (MPI 4.1 section 14.5).

use crate::callback::{DatarepCallbacks, MOST_ELEMENTS, Unlock};
use crate::datatype::{Basic, Number, Span, TypeHandle};
use crate::error::Result;
use crate::memory::{Buffer, BufferMut, View};

/// Any but the native one.
#[derive(Clone, Copy)]
pub enum Representation {
    External32,
    User(DatarepCallbacks),
}

/// The bytes of each predefined type in one representation. 0 for a type that is not needed.
pub struct Sizes([usize; Basic::COUNT]);

impl Sizes {
    pub fn bytes_of(&self, data: &Span) -> usize {
        let runs = data.shape.signature.runs(1);
        data.count
            * runs
                .map(|(basic, count)| count * self.0[basic.index()])
                .sum::<usize>()
    }

    /// The runs of the whole elements of `data` that fit in so many bytes, and each one's size there.
    fn runs<'a>(
        &'a self,
        data: &'a Span,
        mut room: usize,
    ) -> impl Iterator<Item = (Basic, usize, usize)> + 'a {
        data.shape
            .signature
            .runs(data.count)
            .map_while(move |(basic, count)| {
                let size = self.0[basic.index()];
                let fitting = count.min(room / size.max(1));
                room = if fitting < count {
                    0
                } else {
                    room - count * size
                };
                (fitting > 0).then_some((basic, fitting, size))
            })
    }
}

impl Representation {
    pub fn size_of(self, rt: &mut impl Unlock, basic: Basic) -> Result<usize> {
        match (self, basic.name()) {
            (Self::User(callbacks), _) => callbacks.size_of(rt, basic),
            (_, "MPI_WCHAR") => Ok(2),
            (_, "MPI_LONG" | "MPI_UNSIGNED_LONG") => Ok(4),
            _ => Ok(basic.size()),
        }
    }

    pub fn sizes(self, rt: &mut impl Unlock, data: &Span) -> Result<Sizes> {
        let mut sizes = [0; Basic::COUNT];
        for (basic, _) in data.shape.signature.runs(1) {
            if sizes[basic.index()] == 0 {
                sizes[basic.index()] = self.size_of(rt, basic)?;
            }
        }
        Ok(Sizes(sizes))
    }

    /// The bytes that stand for `data`.
    pub fn encode(
        self,
        rt: &mut impl Unlock,
        data: &Buffer,
        datatype: TypeHandle,
    ) -> Result<Buffer> {
        let sizes = self.sizes(rt, data)?;
        let encoded = BufferMut::scratch_bytes(sizes.bytes_of(data));
        match self {
            Self::User(user) if user.write.is_none() => {
                encoded.copy_from(data, 0..data.bytes().min(encoded.bytes()))
            }
            Self::User(user) => call_back(rt, (user, true), &sizes, (data, datatype), &encoded)?,
            Self::External32 => {
                let mut native = data.to_vec();
                let mut bytes = vec![0; encoded.bytes()];
                each_number(&sizes, data, &mut native, &mut bytes, to_external32);
                encoded.unpack(0, View::of(&bytes));
            }
        }
        Ok(encoded.read_only())
    }

    /// Stores the whole elements that `encoded` holds, and returns their native size.
    pub fn decode(
        self,
        rt: &mut impl Unlock,
        encoded: &Buffer,
        data: &BufferMut,
        datatype: TypeHandle,
    ) -> Result<usize> {
        let sizes = self.sizes(rt, data)?;
        let runs = sizes.runs(data, encoded.bytes());
        let filled: usize = runs.map(|(basic, count, _)| count * basic.size()).sum();
        match self {
            Self::User(user) if user.read.is_none() => {
                data.copy_from(encoded, 0..filled.min(encoded.bytes()))
            }
            Self::User(user) => call_back(rt, (user, false), &sizes, (data, datatype), encoded)?,
            Self::External32 => {
                let mut native = vec![0; filled];
                each_number(
                    &sizes,
                    data,
                    &mut native,
                    &mut encoded.to_vec(),
                    from_external32,
                );
                data.unpack(0, View::of(&native));
            }
        }
        Ok(filled)
    }
}

/// Has the program convert all the elements that `encoded` has room for, in as few calls as can be.
fn call_back(
    rt: &mut impl Unlock,
    (user, writes): (DatarepCallbacks, bool),
    sizes: &Sizes,
    data: (&Buffer, TypeHandle),
    encoded: &Buffer,
) -> Result<()> {
    let function = if writes { user.write } else { user.read };
    let function = function.expect("without a function the data is copied");
    // The elements and bytes of each call.
    let mut calls = vec![(0, 0)];
    for (_, mut count, size) in sizes.runs(data.0, encoded.bytes()) {
        while let Some((elements, bytes)) = calls.last_mut().filter(|_| count > 0) {
            let taken = count.min(MOST_ELEMENTS - *elements);
            (*elements, *bytes, count) = (*elements + taken, *bytes + taken * size, count - taken);
            calls.extend((count > 0).then_some((0, 0)));
        }
    }
    let (mut first, mut start) = (0, 0);
    for (elements, bytes) in calls.into_iter().filter(|it| it.0 > 0) {
        user.convert(
            rt,
            function,
            data,
            &encoded.slice(start, bytes),
            (first, elements),
        )?;
        (first, start) = (first + elements, start + bytes);
    }
    Ok(())
}

/// Pairs each number in packed native data with its place in `encoded`. A complex one counts as two.
fn each_number(
    sizes: &Sizes,
    data: &Span,
    mut native: &mut [u8],
    mut encoded: &mut [u8],
    visit: fn(Number, &mut [u8], &mut [u8]),
) {
    for (basic, count, size) in sizes.runs(data, encoded.len()) {
        let (number, parts) = match basic.describe().number {
            Number::Complex => (Number::Float, 2),
            Number::ExtendedComplex => (Number::Extended, 2),
            Number::QuadComplex => (Number::Quad, 2),
            number => (number, 1),
        };
        let own = native
            .split_off_mut(..count * basic.size())
            .expect("the data holds its elements");
        let other = encoded
            .split_off_mut(..count * size)
            .expect("the elements fit");
        for (own, other) in own
            .chunks_mut(basic.size() / parts)
            .zip(other.chunks_mut(size / parts))
        {
            visit(number, own, other);
        }
    }
}

/// The 80-bit format of x86 shows the leading bit that binary128 implies, and has 49 bits fewer after it.
const X87: bool = cfg!(target_arch = "x86_64");
const X87_LEADING_BIT: u64 = 1 << 63;

/// An integer that does not fit loses its high bytes.
fn to_external32(number: Number, native: &mut [u8], encoded: &mut [u8]) {
    if let (Number::Extended, true, Some(bytes)) = (number, X87, native.first_chunk_mut()) {
        let bits = u128::from_le_bytes(*bytes);
        let (exponent, fraction) = ((bits >> 64) as u16, bits as u64 & !X87_LEADING_BIT);
        *bytes = (u128::from(exponent) << 112 | u128::from(fraction) << 49).to_le_bytes();
    }
    encoded.copy_from_slice(&native[..encoded.len()]);
    encoded.reverse();
}

fn from_external32(number: Number, native: &mut [u8], encoded: &mut [u8]) {
    let is_negative = number == Number::Signed && encoded[0] >= 0x80;
    native.fill(if is_negative { 0xff } else { 0 });
    encoded.reverse();
    native[..encoded.len()].copy_from_slice(encoded);
    if let (Number::Extended, true, Some(bytes)) = (number, X87, native.first_chunk_mut()) {
        let bits = u128::from_le_bytes(*bytes);
        let (exponent, fraction) = ((bits >> 112) as u16, (bits >> 49) as u64 & !X87_LEADING_BIT);
        let leading = if exponent << 1 == 0 {
            0
        } else {
            X87_LEADING_BIT
        };
        *bytes = (u128::from(exponent) << 64 | u128::from(leading | fraction)).to_le_bytes();
    }
}
