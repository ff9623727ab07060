//! Datatype constructors and queries (MPI 4.1 sections 5.1 and 19.1.9).

use super::prelude::*;
use crate::attribute::{Holder, Owner};
use crate::datatype::{
    Basic, Combiner, Contents, Datatype, Integer, Number, Origin, Shape, basic_of_kind,
};
use crate::keyval;
use std::rc::Rc;

/// Makes a datatype from a constructor's arguments.
fn derive(
    objects: &mut Objects,
    combiner: Combiner,
    integers: &[&[Integer]],
    old: &[TypeHandle],
    created: Out<TypeHandle>,
) -> Result<()> {
    let types = old.iter().map(|&old| objects.datatypes.get(old).cloned());
    let contents = Contents {
        combiner,
        integers: integers.concat(),
        types: types.collect::<Result<_>>()?,
    };
    let shape = contents.shape(&Vec::from_iter(
        contents.types.iter().map(|old| &*old.shape),
    ))?;
    let datatype = Datatype::new(Rc::new(shape), Origin::Derived(Rc::new(contents)));
    created
        .checked()?
        .set(objects.datatypes.derived.insert(datatype))
}

/// Arrays of `count` integers each, joined.
fn arrays(count: Integer, arrays: &[Integers]) -> Result<Vec<Integer>> {
    let arrays = arrays.iter().map(|array| array.to_vec(length(count)?));
    Ok(arrays.collect::<Result<Vec<_>>>()?.concat())
}

/// The same arguments give the same handle.
fn of_kind(
    objects: &mut Objects,
    combiner: Combiner,
    precision: Option<Int>,
    range: Int,
) -> Result<TypeHandle> {
    let (types, basic) = (
        &mut objects.datatypes,
        basic_of_kind(combiner, precision.unwrap_or(UNDEFINED), range)?,
    );
    let integers = Vec::from_iter(precision.into_iter().chain([range]).map(Integer::Int));
    let is_same = |it: &Contents| it.combiner == combiner && it.integers == integers;
    if let Some(&known) = types
        .kinds
        .iter()
        .find(|&&it| types.derived[it].contents().is_some_and(is_same))
    {
        return Ok(known);
    }
    let contents = Rc::new(Contents {
        combiner,
        integers,
        types: Vec::new(),
    });
    let datatype = Datatype::new(
        types.predefined(basic).shape.clone(),
        Origin::Derived(contents),
    );
    datatype.committed.set(true);
    let handle = types.derived.insert(datatype);
    types.kinds.push(handle);
    Ok(handle)
}

fn shape(objects: &Objects, datatype: TypeHandle) -> Result<&Shape> {
    Ok(&objects.datatypes.get(datatype)?.shape)
}

/// A constructor's arguments, by the array in which `MPI_Type_get_contents` returns them.
#[derive(Default)]
struct Decoded {
    integers: Vec<Int>,
    addresses: Vec<Aint>,
    large_counts: Vec<Count>,
    types: Vec<Rc<Datatype>>,
}

impl Decoded {
    fn new(objects: &Objects, datatype: TypeHandle, is_large: bool) -> Result<(Combiner, Self)> {
        let (contents, mut decoded) =
            (objects.datatypes.get(datatype)?.contents(), Self::default());
        for integer in contents.iter().flat_map(|it| &it.integers) {
            match *integer {
                Integer::Int(value) => decoded.integers.push(value),
                Integer::Aint(value) => decoded.addresses.push(value),
                Integer::Count(value) => decoded.large_counts.push(value),
            }
        }
        let can_decode = is_large || decoded.large_counts.is_empty();
        ensure!(
            can_decode,
            INVALID_DATATYPE,
            "only a large-count call decodes a type from a large-count constructor"
        );
        decoded
            .types
            .extend(contents.iter().flat_map(|it| it.types.clone()));
        Ok((contents.map_or(Combiner::Named, |it| it.combiner), decoded))
    }

    fn lengths(&self) -> [usize; 4] {
        [
            self.integers.len(),
            self.addresses.len(),
            self.large_counts.len(),
            self.types.len(),
        ]
    }
}

/// Without `large_counts`, this is the call that has no such array.
fn get_contents(
    objects: &mut Objects,
    datatype: TypeHandle,
    rooms: [Count; 4],
    (integers, addresses, large_counts, types): (
        Out<Int>,
        Out<Aint>,
        Option<Out<Count>>,
        Out<TypeHandle>,
    ),
) -> Result<()> {
    let (combiner, decoded) = Decoded::new(objects, datatype, large_counts.is_some())?;
    ensure!(
        combiner != Combiner::Named,
        INVALID_DATATYPE,
        "a named predefined datatype has no contents"
    );
    let fits = decoded
        .lengths()
        .into_iter()
        .zip(rooms)
        .all(|(needed, room)| needed as Count <= room);
    ensure!(
        fits,
        INVALID_ARGUMENT,
        "an array is shorter than MPI_Type_get_envelope says"
    );
    integers
        .set_all(decoded.integers)
        .and(addresses.set_all(decoded.addresses))?;
    large_counts.map_or(Ok(()), |out| out.set_all(decoded.large_counts))?;
    types.set_all(
        decoded
            .types
            .iter()
            .map(|old| objects.datatypes.hand_out(old)),
    )
}

entry! {
    fn MPI_Type_contiguous(objects, count: Integer, old: TypeHandle, created: Out<TypeHandle>) {
        derive(objects, Combiner::Contiguous, &[&[count]], &[old], created)
    }
    fn MPI_Type_vector(objects, count: Integer, block: Integer, stride: Integer, old: TypeHandle, created: Out<TypeHandle>) {
        derive(objects, Combiner::Vector, &[&[count, block, stride]], &[old], created)
    }
    fn MPI_Type_create_hvector | MPI_Type_hvector(objects, count: Integer, block: Integer, stride: Integer, old: TypeHandle, created: Out<TypeHandle>) {
        derive(objects, Combiner::Hvector, &[&[count, block, stride]], &[old], created)
    }
    fn MPI_Type_indexed(objects, count: Integer, lengths: Integers, offsets: Integers, old: TypeHandle, created: Out<TypeHandle>) {
        derive(objects, Combiner::Indexed, &[&[count], &arrays(count, &[lengths, offsets])?], &[old], created)
    }
    fn MPI_Type_create_hindexed | MPI_Type_hindexed(objects, count: Integer, lengths: Integers, offsets: Integers, old: TypeHandle, created: Out<TypeHandle>) {
        derive(objects, Combiner::Hindexed, &[&[count], &arrays(count, &[lengths, offsets])?], &[old], created)
    }
    fn MPI_Type_create_indexed_block(objects, count: Integer, block: Integer, offsets: Integers, old: TypeHandle, created: Out<TypeHandle>) {
        derive(objects, Combiner::IndexedBlock, &[&[count, block], &arrays(count, &[offsets])?], &[old], created)
    }
    fn MPI_Type_create_hindexed_block(objects, count: Integer, block: Integer, offsets: Integers, old: TypeHandle, created: Out<TypeHandle>) {
        derive(objects, Combiner::HindexedBlock, &[&[count, block], &arrays(count, &[offsets])?], &[old], created)
    }
    fn MPI_Type_create_struct | MPI_Type_struct(
        objects, count: Integer, lengths: Integers, offsets: Integers, types: In<TypeHandle>, created: Out<TypeHandle>,
    ) {
        derive(objects, Combiner::Struct, &[&[count], &arrays(count, &[lengths, offsets])?], types.slice(length(count)?)?, created)
    }
    fn MPI_Type_create_resized(objects, old: TypeHandle, lower: Integer, extent: Integer, created: Out<TypeHandle>) {
        derive(objects, Combiner::Resized, &[&[lower, extent]], &[old], created)
    }
    fn MPI_Type_create_subarray(
        objects, count: Integer, sizes: Integers, subsizes: Integers, starts: Integers, order: Integer, old: TypeHandle,
        created: Out<TypeHandle>,
    ) {
        derive(objects, Combiner::Subarray, &[&[count], &arrays(count, &[sizes, subsizes, starts])?, &[order]], &[old], created)
    }
    fn MPI_Type_create_darray(
        objects, size: Integer, rank: Integer, count: Integer, sizes: Integers, distributions: Integers, blocks: Integers,
        grid: Integers, order: Integer, old: TypeHandle, created: Out<TypeHandle>,
    ) {
        let arrays = arrays(count, &[sizes, distributions, blocks, grid])?;
        derive(objects, Combiner::Darray, &[&[size, rank, count], &arrays, &[order]], &[old], created)
    }
    fn MPI_Type_dup(rt, old: TypeHandle, created: Out<TypeHandle>) {
        derive(&mut rt.objects, Combiner::Dup, &[], &[old], created)?;
        let (original, copy) = (rt.objects.datatypes.get(old)?.clone(), rt.objects.datatypes.get(created.get()?)?.clone());
        copy.committed.set(original.committed.get());
        keyval::copy_all(rt, Holder(Owner::Type, old.0, &original.attributes), &copy.attributes)
    }
    fn MPI_Type_create_f90_real(objects, precision: Int, range: Int, created: Out<TypeHandle>) {
        created.set(of_kind(objects, Combiner::F90Real, Some(precision), range)?)
    }
    fn MPI_Type_create_f90_complex(objects, precision: Int, range: Int, created: Out<TypeHandle>) {
        created.set(of_kind(objects, Combiner::F90Complex, Some(precision), range)?)
    }
    fn MPI_Type_create_f90_integer(objects, range: Int, created: Out<TypeHandle>) {
        created.set(of_kind(objects, Combiner::F90Integer, None, range)?)
    }
    fn MPI_Type_commit(objects, datatype: Out<TypeHandle>) {
        objects.datatypes.get(datatype.get()?)?.committed.set(true);
        Ok(())
    }
    fn MPI_Type_free(rt, datatype: Out<TypeHandle>) {
        let handle = datatype.get()?;
        let owner = rt.objects.datatypes.get(handle)?.clone();
        let is_derived = owner.contents().is_some() && !rt.objects.datatypes.kinds.contains(&handle);
        ensure!(is_derived, INVALID_DATATYPE, "a predefined datatype cannot be freed");
        keyval::delete_all(rt, Holder(Owner::Type, handle.0, &owner.attributes))?;
        rt.objects.datatypes.derived.remove(handle)?;
        datatype.set(Handle::NULL)
    }

    fn MPI_Type_size | MPI_Type_size_x(objects, datatype: TypeHandle, size: IntegerOut) {
        size.set(shape(objects, datatype)?.size())
    }
    fn MPI_Type_get_extent | MPI_Type_get_extent_x(objects, datatype: TypeHandle, lower: IntegerOut, extent: IntegerOut) {
        let shape = shape(objects, datatype)?;
        lower.set(shape.lower_bound()).and(extent.set(shape.extent()))
    }
    fn MPI_Type_get_true_extent | MPI_Type_get_true_extent_x(objects, datatype: TypeHandle, lower: IntegerOut, extent: IntegerOut) {
        let data = shape(objects, datatype)?.data();
        lower.set(data.start).and(extent.set(data.len()))
    }
    fn MPI_Type_get_envelope(
        objects, datatype: TypeHandle, integers: IntegerOut, addresses: IntegerOut, types: IntegerOut, made_by: Out<Int>,
    ) {
        let (combiner, decoded) = Decoded::new(objects, datatype, false)?;
        let lengths = decoded.lengths();
        integers.set(lengths[0]).and(addresses.set(lengths[1])).and(types.set(lengths[3])).and(made_by.set(combiner as Int))
    }
    fn MPI_Type_get_envelope_c(
        objects, datatype: TypeHandle, integers: IntegerOut, addresses: IntegerOut, large_counts: IntegerOut,
        types: IntegerOut, made_by: Out<Int>,
    ) {
        let (combiner, decoded) = Decoded::new(objects, datatype, true)?;
        [integers, addresses, large_counts, types].into_iter().zip(decoded.lengths()).try_for_each(|(out, length)| out.set(length))?;
        made_by.set(combiner as Int)
    }
    fn MPI_Type_get_contents(
        objects, datatype: TypeHandle, integer_room: Count, address_room: Count, type_room: Count,
        integers: Out<Int>, addresses: Out<Aint>, types: Out<TypeHandle>,
    ) {
        get_contents(objects, datatype, [integer_room, address_room, 0, type_room], (integers, addresses, None, types))
    }
    fn MPI_Type_get_contents_c(
        objects, datatype: TypeHandle, integer_room: Count, address_room: Count, count_room: Count, type_room: Count,
        integers: Out<Int>, addresses: Out<Aint>, counts: Out<Count>, types: Out<TypeHandle>,
    ) {
        get_contents(objects, datatype, [integer_room, address_room, count_room, type_room], (integers, addresses, Some(counts), types))
    }
    fn MPI_Type_match_size(_rt, class: Int, size: Int, datatype: Out<TypeHandle>) {
        let family = ["REAL", "INTEGER", "COMPLEX"].get((class as usize).wrapping_sub(1));
        let basic = family.and_then(|family| Basic::named(&format!("MPI_{family}{size}")));
        datatype.set(basic.ok_or_else(|| broken!(INVALID_ARGUMENT, "class {class} has no type of {size} bytes"))?.handle())
    }
    fn MPI_Type_get_value_index(objects, value: TypeHandle, index: TypeHandle, pair: Out<TypeHandle>) {
        objects.datatypes.get(value).and(objects.datatypes.get(index))?;
        let found = Basic::all().find(|it| it.describe().number == Number::Pair(value.0 as u32, index.0 as u32));
        pair.set(found.map_or(Handle::NULL, Basic::handle))
    }

    // Removed in MPI 3.0, and still found in old reports.
    fn MPI_Type_extent(objects, datatype: TypeHandle, extent: Out<Aint>) {
        extent.set(shape(objects, datatype)?.extent())
    }
    fn MPI_Type_lb(objects, datatype: TypeHandle, lower: Out<Aint>) {
        lower.set(shape(objects, datatype)?.lower_bound())
    }
    fn MPI_Type_ub(objects, datatype: TypeHandle, upper: Out<Aint>) {
        let shape = shape(objects, datatype)?;
        upper.set(shape.lower_bound().wrapping_add(shape.extent()))
    }
}

anytime! {
    fn MPI_Get_address(location: ConstAddress, address: Out<Aint>) {
        address.set(location.get() as Aint)
    }
}

pub(super) use MPI_Get_address as MPI_Address;

pub(super) fn MPI_Aint_add(base: Aint, offset: Aint) -> Aint {
    base.wrapping_add(offset)
}

pub(super) fn MPI_Aint_diff(first: Aint, second: Aint) -> Aint {
    first.wrapping_sub(second)
}
