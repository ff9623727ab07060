//! Attributes and names (MPI 4.1 sections 7.7 and 7.8).

use super::prelude::*;
use crate::abi::{self, MAX_OBJECT_NAME};
use crate::attribute::{Holder, Owner};
use crate::callback::{AttributeCallbacks, CopyFunction, DeleteFunction};
use crate::comm::Comm;
use crate::keyval;
use crate::objects::{Key, Keyval};
use crate::window::Window;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

/// `MPI_COMM_DUP_FN` and its kin, under the name that the ABI gives them.
#[unsafe(no_mangle)]
extern "C" fn MPIR_Dup_fn(
    _: Int,
    _: Int,
    _: Address,
    value: Address,
    copy: PointerOut,
    keep: Out<Int>,
) -> Int {
    let result = copy.set(value.get()).and(keep.set(1));
    result.map_or_else(|error| error.class, |()| abi::SUCCESS)
}

fn comm_attribute(objects: &Objects, _: &Comm, key: Key) -> Option<usize> {
    // The program is given pointers to these, in the order of their keys.
    static PREDEFINED: [AtomicI32; 7] = [const { AtomicI32::new(0) }; 7];
    const FIRST_KEY: Int = 0x6440_0001;
    let last_code = tables().last_used_code();
    let (host, io, universe) = (
        abi::PROC_NULL,
        abi::ANY_SOURCE,
        objects.comms[Comm::WORLD].size() as Int,
    );
    let (global_clock, application) = (1, 0);
    let values = [
        abi::TAG_UB,
        host,
        io,
        global_clock,
        universe,
        last_code,
        application,
    ];
    let index = (0..values.len()).find(|&index| key.0 == FIRST_KEY + 2 * index as Int)?;
    PREDEFINED[index].store(values[index], Relaxed);
    Some(PREDEFINED[index].as_ptr() as usize)
}

fn window_attribute(_: &Objects, window: &Window, key: Key) -> Option<usize> {
    let values = &window.attribute_values;
    Some(match key.0 {
        0x6600_0001 => window.own().memory.base(),
        0x6600_0003 => &raw const values.size as usize,
        0x6600_0005 => &raw const values.unit as usize,
        0x6600_0007 => &raw const values.flavor as usize,
        0x6600_0009 => &raw const values.model as usize,
        _ => return None,
    })
}

/// The calls that communicators, windows and datatypes have alike. `$predefined` gives the value of
/// a predefined attribute.
macro_rules! caching {
    ($owner:ident, $handle:ty, $table:ident, $null:literal, $predefined:expr, [
        $($create:ident)|+, $($free:ident)|+, $($set:ident)|+, $($get:ident)|+, $($delete:ident)|+,
        $set_name:ident, $get_name:ident
    ]) => {
        entry! {
            fn $($create)|+(objects, copy: Option<CopyFunction>, delete: Option<DeleteFunction>, key: Out<Key>, extra: Address) {
                let callbacks = AttributeCallbacks { copy, delete, extra: extra.get() };
                key.set(objects.keyvals.insert(Keyval { owner: Owner::$owner, callbacks }))
            }
            fn $($free)|+(objects, key: Out<Key>) {
                objects.keyval(key.get()?, Owner::$owner)?;
                key.set(Handle::NULL)
            }
            fn $($set)|+(rt, handle: $handle, key: Key, value: Address) {
                let object = rt.objects.$table.get(handle)?.clone();
                keyval::set(rt, Holder(Owner::$owner, handle.0, &object.attributes), key, value.get())
            }
            fn $($get)|+(objects, handle: $handle, key: Key, value: PointerOut, flag: Out<Int>) {
                let object = objects.$table.get(handle)?;
                let found = match $predefined(&*objects, object, key) {
                    None => keyval::get(objects, Holder(Owner::$owner, handle.0, &object.attributes), key)?,
                    predefined => predefined,
                };
                found.map_or(Ok(()), |found| value.set(found)).and(flag.set(found.is_some().into()))
            }
            fn $($delete)|+(rt, handle: $handle, key: Key) {
                let object = rt.objects.$table.get(handle)?.clone();
                keyval::delete(rt, Holder(Owner::$owner, handle.0, &object.attributes), key)
            }
            fn $set_name(objects, handle: $handle, name: Text) {
                objects.$table.get(handle)?.name.replace(name.bytes()?.trim_ascii_end().into());
                Ok(())
            }
            fn $get_name(objects, handle: $handle, name: TextOut, written: Out<Int>) {
                // Since MPI 4.1 the null handle has a name too.
                if handle.is_null() {
                    return written.set(name.set($null, MAX_OBJECT_NAME)?);
                }
                written.set(name.set(&objects.$table.get(handle)?.name.borrow(), MAX_OBJECT_NAME)?)
            }
        }
    };
}

caching! { Comm, CommHandle, comms, b"MPI_COMM_NULL", comm_attribute, [
    MPI_Comm_create_keyval | MPI_Keyval_create, MPI_Comm_free_keyval | MPI_Keyval_free,
    MPI_Comm_set_attr | MPI_Attr_put, MPI_Comm_get_attr | MPI_Attr_get, MPI_Comm_delete_attr | MPI_Attr_delete,
    MPI_Comm_set_name, MPI_Comm_get_name
]}
caching! { Win, WindowHandle, windows, b"MPI_WIN_NULL", window_attribute, [
    MPI_Win_create_keyval, MPI_Win_free_keyval, MPI_Win_set_attr, MPI_Win_get_attr, MPI_Win_delete_attr,
    MPI_Win_set_name, MPI_Win_get_name
]}
caching! { Type, TypeHandle, datatypes, b"MPI_DATATYPE_NULL", |_, _, _| None, [
    MPI_Type_create_keyval, MPI_Type_free_keyval, MPI_Type_set_attr, MPI_Type_get_attr, MPI_Type_delete_attr,
    MPI_Type_set_name, MPI_Type_get_name
]}
