//! Packing, natively and in external32 (MPI 4.1 sections 5.2 and 5.3).

use super::prelude::*;
use crate::datatype::Span;
use crate::memory::{Buffer, BufferMut};
use crate::representation::Representation::External32;
use std::slice::from_ref;

/// The next `bytes` of a packing buffer. Advances the position.
fn packed_part<A: BufferAddress>(
    objects: &Objects,
    (packed, size, position): (A, Count, IntegerOut),
    bytes: usize,
) -> Result<A::Buffer> {
    let (start, size) = (length(position.get()?)?, length(size)?);
    ensure!(
        start + bytes <= size,
        PACK_OVERFLOW,
        "{bytes} bytes from position {start} overrun a buffer of {size}"
    );
    // The address itself must be neither null nor MPI_IN_PLACE.
    packed.buffer(0, bytes, objects.datatypes.byte())?;
    let part = packed.buffer(start as isize, bytes, objects.datatypes.byte())?;
    position.set(start + bytes).map(|()| part)
}

fn check_buffers(rt: &Runtime, from: &Buffer, to: &BufferMut) -> Result<()> {
    rt.checker
        .buffers_given(rt.call, from_ref(from), from_ref(to))
}

fn copy_packed(rt: &Runtime, from: &Buffer, to: &BufferMut) -> Result<()> {
    check_buffers(rt, from, to).map(|()| to.copy_from(from, 0..from.bytes()))
}

fn external_bytes(rt: &mut Runtime, name: Text, data: &Span) -> Result<usize> {
    let name = name.bytes()?;
    ensure!(
        name == b"external32",
        INVALID_ARGUMENT,
        "the representation is \"{}\", not \"external32\"",
        name.escape_ascii()
    );
    Ok(External32.sizes(rt, data)?.bytes_of(data))
}

fn elements(objects: &Objects, count: Count, datatype: TypeHandle) -> Result<Span> {
    let span = Span::new(
        0,
        length(count)?,
        objects.datatypes.get(datatype)?.shape.clone(),
    );
    span.check_size(Count::MAX as usize).map(|()| span)
}

entry! {
    fn MPI_Pack(
        rt, data: ConstAddress, count: Count, datatype: TypeHandle, packed: Address, size: Count,
        position: IntegerOut, comm: CommHandle,
    ) {
        rt.objects.comms.get(comm)?;
        let data = data.with(count, datatype).resolve(&rt.objects.datatypes)?;
        copy_packed(rt, &data, &packed_part(&rt.objects, (packed, size, position), data.bytes())?)
    }
    fn MPI_Unpack(
        rt, packed: ConstAddress, size: Count, position: IntegerOut, data: Address, count: Count,
        datatype: TypeHandle, comm: CommHandle,
    ) {
        rt.objects.comms.get(comm)?;
        let data = data.with(count, datatype).resolve(&rt.objects.datatypes)?;
        copy_packed(rt, &packed_part(&rt.objects, (packed, size, position), data.bytes())?, &data)
    }
    fn MPI_Pack_size(objects, count: Count, datatype: TypeHandle, comm: CommHandle, size: IntegerOut) {
        objects.comms.get(comm)?;
        size.set(elements(objects, count, datatype)?.bytes())
    }

    fn MPI_Pack_external(
        rt, name: Text, data: ConstAddress, count: Count, datatype: TypeHandle, packed: Address, size: Count,
        position: IntegerOut,
    ) {
        let data = data.with(count, datatype).resolve(&rt.objects.datatypes)?;
        let bytes = external_bytes(rt, name, &data)?;
        let packed = packed_part(&rt.objects, (packed, size, position), bytes)?;
        check_buffers(rt, &data, &packed)?;
        packed.copy_from(&External32.encode(rt, &data, datatype)?, 0..bytes);
        Ok(())
    }
    fn MPI_Unpack_external(
        rt, name: Text, packed: ConstAddress, size: Count, position: IntegerOut, data: Address, count: Count,
        datatype: TypeHandle,
    ) {
        let data = data.with(count, datatype).resolve(&rt.objects.datatypes)?;
        let bytes = external_bytes(rt, name, &data)?;
        let packed = packed_part(&rt.objects, (packed, size, position), bytes)?;
        check_buffers(rt, &packed, &data)?;
        External32.decode(rt, &packed, &data, datatype).map(drop)
    }
    fn MPI_Pack_external_size(rt, name: Text, count: Count, datatype: TypeHandle, size: IntegerOut) {
        let data = elements(&rt.objects, count, datatype)?;
        size.set(external_bytes(rt, name, &data)?)
    }
}
