//! Attributes and names (MPI 3.1 sections 6.7 and 6.8).

use super::environment::FIRST_ADDED_CODE;
use super::prelude::*;
use crate::abi::{self, MAX_OBJECT_NAME};
use crate::attribute::{CopyFunction, DeleteFunction, Holder, Keyval, Owner};
use crate::datatype::Datatype;
use std::cell::RefCell;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

type Key = Handle<Keyval>;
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
    copy.set(value.get())
        .and(keep.set(1))
        .map_or_else(|error| error.class, |()| abi::SUCCESS)
}

fn create_key(
    rt: &mut Runtime,
    owner: Owner,
    copy: Copier,
    delete: Deleter,
    extra: Address,
) -> Key {
    rt.keyvals.insert(Keyval {
        owner,
        copy,
        delete,
        extra: extra.get(),
    })
}

fn free_key(rt: &Runtime, owner: Owner, key: Out<Key>) -> Result<()> {
    rt.keyval(key.get()?, owner)?;
    key.set(Handle::NULL)
}

fn answer(found: Option<usize>, value: PointerOut, flag: Out<Int>) -> Result<()> {
    found
        .map_or(Ok(()), |found| value.set(found))
        .and(flag.set(found.is_some().into()))
}

fn comm_attribute(rt: &Runtime, comm: CommHandle, key: Key) -> Result<Option<usize>> {
    // The program is given pointers to these, in the order of their keys.
    static PREDEFINED: [AtomicI32; 7] = [const { AtomicI32::new(0) }; 7];
    const FIRST_KEY: Int = 0x6440_0001;
    let comm = rt.comms.get(comm)?;
    let last_code = FIRST_ADDED_CODE - 1 + rt.added_errors.len() as Int;
    let (host, io, global_clock, universe, application) = (
        abi::PROC_NULL,
        abi::ANY_SOURCE,
        1,
        rt.world.size() as Int,
        0,
    );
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
        None => rt.get_attribute(comm.holder(), key),
    }
}

fn window_attribute(rt: &Runtime, win: WindowHandle, key: Key) -> Result<Option<usize>> {
    let window = rt.windows.get(win)?;
    Ok(Some(match key.0 {
        0x6600_0001 => window.own().base,
        0x6600_0003 => &raw const window.facts.size as usize,
        0x6600_0005 => &raw const window.facts.unit as usize,
        0x6600_0007 => &raw const window.facts.flavor as usize,
        0x6600_0009 => &raw const window.facts.model as usize,
        _ => return rt.get_attribute(window.holder(), key),
    }))
}

pub fn type_holder(datatype: &Datatype, handle: TypeHandle) -> Holder<'_> {
    Holder {
        owner: Owner::Type,
        handle: handle.0,
        attributes: &datatype.attributes,
    }
}

fn set_name(slot: &RefCell<Vec<u8>>, name: Text) -> Result<()> {
    slot.replace(name.bytes()?.trim_ascii_end().into());
    Ok(())
}

fn get_name(slot: &RefCell<Vec<u8>>, name: TextOut, written: Out<Int>) -> Result<()> {
    written.set(name.set(&slot.borrow(), MAX_OBJECT_NAME)?)
}

entry! {
    fn MPI_Comm_create_keyval(rt, copy: Copier, delete: Deleter, key: Out<Key>, extra: Address) {
        key.set(create_key(rt, Owner::Comm, copy, delete, extra))
    }
    fn MPI_Comm_free_keyval(rt, key: Out<Key>) {
        free_key(rt, Owner::Comm, key)
    }
    fn MPI_Comm_set_attr(rt, comm: CommHandle, key: Key, value: Address) {
        rt.set_attribute(rt.comm(comm)?.holder(), key, value.get())
    }
    fn MPI_Comm_get_attr(rt, comm: CommHandle, key: Key, value: PointerOut, flag: Out<Int>) {
        answer(comm_attribute(rt, comm, key)?, value, flag)
    }
    fn MPI_Comm_delete_attr(rt, comm: CommHandle, key: Key) {
        rt.delete_attribute(rt.comm(comm)?.holder(), key)
    }
    fn MPI_Keyval_create(rt, copy: Copier, delete: Deleter, key: Out<Key>, extra: Address) {
        key.set(create_key(rt, Owner::Comm, copy, delete, extra))
    }
    fn MPI_Keyval_free(rt, key: Out<Key>) {
        free_key(rt, Owner::Comm, key)
    }
    fn MPI_Attr_put(rt, comm: CommHandle, key: Key, value: Address) {
        rt.set_attribute(rt.comm(comm)?.holder(), key, value.get())
    }
    fn MPI_Attr_get(rt, comm: CommHandle, key: Key, value: PointerOut, flag: Out<Int>) {
        answer(comm_attribute(rt, comm, key)?, value, flag)
    }
    fn MPI_Attr_delete(rt, comm: CommHandle, key: Key) {
        rt.delete_attribute(rt.comm(comm)?.holder(), key)
    }

    fn MPI_Win_create_keyval(rt, copy: Copier, delete: Deleter, key: Out<Key>, extra: Address) {
        key.set(create_key(rt, Owner::Win, copy, delete, extra))
    }
    fn MPI_Win_free_keyval(rt, key: Out<Key>) {
        free_key(rt, Owner::Win, key)
    }
    fn MPI_Win_set_attr(rt, win: WindowHandle, key: Key, value: Address) {
        rt.set_attribute(rt.window(win)?.holder(), key, value.get())
    }
    fn MPI_Win_get_attr(rt, win: WindowHandle, key: Key, value: PointerOut, flag: Out<Int>) {
        answer(window_attribute(rt, win, key)?, value, flag)
    }
    fn MPI_Win_delete_attr(rt, win: WindowHandle, key: Key) {
        rt.delete_attribute(rt.window(win)?.holder(), key)
    }

    fn MPI_Type_create_keyval(rt, copy: Copier, delete: Deleter, key: Out<Key>, extra: Address) {
        key.set(create_key(rt, Owner::Type, copy, delete, extra))
    }
    fn MPI_Type_free_keyval(rt, key: Out<Key>) {
        free_key(rt, Owner::Type, key)
    }
    fn MPI_Type_set_attr(rt, datatype: TypeHandle, key: Key, value: Address) {
        rt.set_attribute(type_holder(&rt.datatypes.get(datatype)?.clone(), datatype), key, value.get())
    }
    fn MPI_Type_get_attr(rt, datatype: TypeHandle, key: Key, value: PointerOut, flag: Out<Int>) {
        answer(rt.get_attribute(type_holder(rt.datatypes.get(datatype)?, datatype), key)?, value, flag)
    }
    fn MPI_Type_delete_attr(rt, datatype: TypeHandle, key: Key) {
        rt.delete_attribute(type_holder(&rt.datatypes.get(datatype)?.clone(), datatype), key)
    }

    fn MPI_Comm_set_name(rt, comm: CommHandle, name: Text) {
        set_name(&rt.comms.get(comm)?.name, name)
    }
    fn MPI_Comm_get_name(rt, comm: CommHandle, name: TextOut, written: Out<Int>) {
        get_name(&rt.comms.get(comm)?.name, name, written)
    }
    fn MPI_Win_set_name(rt, win: WindowHandle, name: Text) {
        set_name(&rt.windows.get(win)?.name, name)
    }
    fn MPI_Win_get_name(rt, win: WindowHandle, name: TextOut, written: Out<Int>) {
        get_name(&rt.windows.get(win)?.name, name, written)
    }
    fn MPI_Type_set_name(rt, datatype: TypeHandle, name: Text) {
        set_name(&rt.datatypes.get(datatype)?.name, name)
    }
    fn MPI_Type_get_name(rt, datatype: TypeHandle, name: TextOut, written: Out<Int>) {
        get_name(&rt.datatypes.get(datatype)?.name, name, written)
    }
}
