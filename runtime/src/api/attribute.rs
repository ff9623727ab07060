//! Attributes and names (MPI 3.1 sections 6.7 and 6.8).

use super::environment::FIRST_ADDED_CODE;
use super::prelude::*;
use crate::abi::{self, MAX_OBJECT_NAME};
use crate::attribute::{Holder, Owner};
use crate::callback::{AttributeCallbacks, CopyFunction, DeleteFunction};
use crate::comm::Comm;
use crate::datatype::Datatype;
use crate::keyval;
use crate::objects::{Key, Keyval};
use std::cell::RefCell;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

type Copier = Option<CopyFunction>;
type Deleter = Option<DeleteFunction>;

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

fn new_key(owner: Owner, copy: Copier, delete: Deleter, extra: Address) -> Keyval {
    let extra = extra.get();
    let callbacks = AttributeCallbacks {
        copy,
        delete,
        extra,
    };
    Keyval { owner, callbacks }
}

fn free_key(objects: &Objects, owner: Owner, key: Out<Key>) -> Result<()> {
    objects.keyval(key.get()?, owner)?;
    key.set(Handle::NULL)
}

fn give_attribute(found: Option<usize>, value: PointerOut, flag: Out<Int>) -> Result<()> {
    found.map_or(Ok(()), |found| value.set(found))?;
    flag.set(found.is_some().into())
}

fn comm_attribute(objects: &Objects, comm: CommHandle, key: Key) -> Result<Option<usize>> {
    // The program is given pointers to these, in the order of their keys.
    static PREDEFINED: [AtomicI32; 7] = [const { AtomicI32::new(0) }; 7];
    const FIRST_KEY: Int = 0x6440_0001;
    let comm = objects.comms.get(comm)?;
    let last_code = FIRST_ADDED_CODE - 1 + objects.added_errors.len() as Int;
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
    match (0..values.len()).find(|&index| key.0 == FIRST_KEY + 2 * index as Int) {
        Some(index) => {
            PREDEFINED[index].store(values[index], Relaxed);
            Ok(Some(PREDEFINED[index].as_ptr() as usize))
        }
        None => keyval::get(objects, comm.holder(), key),
    }
}

fn window_attribute(objects: &Objects, win: WindowHandle, key: Key) -> Result<Option<usize>> {
    let window = objects.windows.get(win)?;
    Ok(Some(match key.0 {
        0x6600_0001 => window.own().memory.base(),
        0x6600_0003 => &raw const window.attribute_values.size as usize,
        0x6600_0005 => &raw const window.attribute_values.unit as usize,
        0x6600_0007 => &raw const window.attribute_values.flavor as usize,
        0x6600_0009 => &raw const window.attribute_values.model as usize,
        _ => return keyval::get(objects, window.holder(), key),
    }))
}

pub fn type_holder(datatype: &Datatype, handle: TypeHandle) -> Holder<'_> {
    Holder(Owner::Type, handle.0, &datatype.attributes)
}

fn set_name(slot: &RefCell<Vec<u8>>, name: Text) -> Result<()> {
    slot.replace(name.bytes()?.trim_ascii_end().into());
    Ok(())
}

fn get_name(slot: &RefCell<Vec<u8>>, name: TextOut, written: Out<Int>) -> Result<()> {
    written.set(name.set(&slot.borrow(), MAX_OBJECT_NAME)?)
}

entry! {
    fn MPI_Comm_create_keyval | MPI_Keyval_create(objects, copy: Copier, delete: Deleter, key: Out<Key>, extra: Address) {
        key.set(objects.keyvals.insert(new_key(Owner::Comm, copy, delete, extra)))
    }
    fn MPI_Comm_free_keyval | MPI_Keyval_free(objects, key: Out<Key>) {
        free_key(objects, Owner::Comm, key)
    }
    fn MPI_Comm_set_attr | MPI_Attr_put(rt, comm: CommHandle, key: Key, value: Address) {
        let comm = rt.objects.comm(comm)?;
        keyval::set(rt, comm.holder(), key, value.get())
    }
    fn MPI_Comm_get_attr | MPI_Attr_get(objects, comm: CommHandle, key: Key, value: PointerOut, flag: Out<Int>) {
        give_attribute(comm_attribute(objects, comm, key)?, value, flag)
    }
    fn MPI_Comm_delete_attr | MPI_Attr_delete(rt, comm: CommHandle, key: Key) {
        let comm = rt.objects.comm(comm)?;
        keyval::delete(rt, comm.holder(), key)
    }

    fn MPI_Win_create_keyval(objects, copy: Copier, delete: Deleter, key: Out<Key>, extra: Address) {
        key.set(objects.keyvals.insert(new_key(Owner::Win, copy, delete, extra)))
    }
    fn MPI_Win_free_keyval(objects, key: Out<Key>) {
        free_key(objects, Owner::Win, key)
    }
    fn MPI_Win_set_attr(rt, win: WindowHandle, key: Key, value: Address) {
        let win = rt.objects.window(win)?;
        keyval::set(rt, win.holder(), key, value.get())
    }
    fn MPI_Win_get_attr(objects, win: WindowHandle, key: Key, value: PointerOut, flag: Out<Int>) {
        give_attribute(window_attribute(objects, win, key)?, value, flag)
    }
    fn MPI_Win_delete_attr(rt, win: WindowHandle, key: Key) {
        let win = rt.objects.window(win)?;
        keyval::delete(rt, win.holder(), key)
    }

    fn MPI_Type_create_keyval(objects, copy: Copier, delete: Deleter, key: Out<Key>, extra: Address) {
        key.set(objects.keyvals.insert(new_key(Owner::Type, copy, delete, extra)))
    }
    fn MPI_Type_free_keyval(objects, key: Out<Key>) {
        free_key(objects, Owner::Type, key)
    }
    fn MPI_Type_set_attr(rt, datatype: TypeHandle, key: Key, value: Address) {
        let owner = rt.objects.datatypes.get(datatype)?.clone();
        keyval::set(rt, type_holder(&owner, datatype), key, value.get())
    }
    fn MPI_Type_get_attr(objects, datatype: TypeHandle, key: Key, value: PointerOut, flag: Out<Int>) {
        give_attribute(keyval::get(objects, type_holder(objects.datatypes.get(datatype)?, datatype), key)?, value, flag)
    }
    fn MPI_Type_delete_attr(rt, datatype: TypeHandle, key: Key) {
        let owner = rt.objects.datatypes.get(datatype)?.clone();
        keyval::delete(rt, type_holder(&owner, datatype), key)
    }

    fn MPI_Comm_set_name(objects, comm: CommHandle, name: Text) {
        set_name(&objects.comms.get(comm)?.name, name)
    }
    fn MPI_Comm_get_name(objects, comm: CommHandle, name: TextOut, written: Out<Int>) {
        get_name(&objects.comms.get(comm)?.name, name, written)
    }
    fn MPI_Win_set_name(objects, win: WindowHandle, name: Text) {
        set_name(&objects.windows.get(win)?.name, name)
    }
    fn MPI_Win_get_name(objects, win: WindowHandle, name: TextOut, written: Out<Int>) {
        get_name(&objects.windows.get(win)?.name, name, written)
    }
    fn MPI_Type_set_name(objects, datatype: TypeHandle, name: Text) {
        set_name(&objects.datatypes.get(datatype)?.name, name)
    }
    fn MPI_Type_get_name(objects, datatype: TypeHandle, name: TextOut, written: Out<Int>) {
        get_name(&objects.datatypes.get(datatype)?.name, name, written)
    }
}
