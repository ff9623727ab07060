//! Sets, copies and deletes attributes, with the callbacks of their keys (MPI 4.1 section 7.7).

use crate::attribute::{Attributes, Holder};
use crate::error::Result;
use crate::handle::Handle;
use crate::objects::{Key, Objects};
use crate::state::Runtime;

pub fn get(
    objects: &Objects,
    Holder(owner, _, attributes): Holder,
    key: Key,
) -> Result<Option<usize>> {
    objects.keyval(key, owner)?;
    let entries = attributes.borrow();
    Ok(entries.iter().find(|it| it.0 == key.0).map(|it| it.1))
}

pub fn set(rt: &mut Runtime, holder: Holder, key: Key, value: usize) -> Result<()> {
    delete(rt, holder, key)?;
    holder.2.borrow_mut().push((key.0, value));
    Ok(())
}

pub fn delete(rt: &mut Runtime, holder: Holder, key: Key) -> Result<()> {
    let Holder(_, handle, attributes) = holder;
    if let Some(value) = get(&rt.objects, holder, key)? {
        let callbacks = rt.objects.keyvals[key].callbacks;
        callbacks.delete(rt, handle, key.0, value)?;
    }
    attributes.borrow_mut().retain(|entry| entry.0 != key.0);
    Ok(())
}

/// Deletes the newest first, as section 11.2.4 asks of `MPI_COMM_SELF`.
pub fn delete_all(rt: &mut Runtime, holder: Holder) -> Result<()> {
    let newest = || holder.2.borrow().last().copied();
    while let Some((key, _)) = newest() {
        delete(rt, holder, Handle::new(key as u32))?;
    }
    Ok(())
}

pub fn copy_all(rt: &mut Runtime, Holder(_, handle, from): Holder, to: &Attributes) -> Result<()> {
    let entries = from.borrow().clone();
    for (key, value) in entries {
        let callbacks = rt.objects.keyvals[Handle::new(key as u32)].callbacks;
        if let Some(copied) = callbacks.copy(rt, handle, key, value)? {
            to.borrow_mut().push((key, copied));
        }
    }
    Ok(())
}
