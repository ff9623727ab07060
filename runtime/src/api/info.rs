//! Info objects (MPI 3.1 chapter 9).

use super::prelude::*;
use crate::abi::{MAX_INFO_KEY, MAX_INFO_VAL};
use crate::info::Info;

fn check_key<'a>(key: Text) -> Result<&'a [u8]> {
    let key = key.bytes()?;
    if !(1..=MAX_INFO_KEY).contains(&key.len()) {
        bail!(INVALID_INFO_KEY, "the key has {} bytes", key.len());
    }
    Ok(key)
}

entry! {
    fn MPI_Info_create(objects, info: Out<InfoHandle>) {
        info.set(objects.infos.insert(Info::default()))
    }
    fn MPI_Info_dup(objects, info: InfoHandle, copy: Out<InfoHandle>) {
        copy.set(objects.infos.insert(objects.infos.get(info)?.clone()))
    }
    fn MPI_Info_free(objects, info: Out<InfoHandle>) {
        objects.infos.remove(info.get()?)?;
        info.set(Handle::NULL)
    }
    fn MPI_Info_set(objects, info: InfoHandle, key: Text, value: Text) {
        let value = value.bytes()?;
        ensure!(value.len() <= MAX_INFO_VAL, INVALID_INFO_VALUE, "the value has {} bytes", value.len());
        objects.infos.get_mut(info)?.set(check_key(key)?, value);
        Ok(())
    }
    fn MPI_Info_delete(objects, info: InfoHandle, key: Text) {
        let (info, key) = (objects.infos.get_mut(info)?, check_key(key)?);
        ensure!(info.get(key).is_some(), MISSING_INFO_KEY, "there is no key \"{}\"", key.escape_ascii());
        info.0.retain(|entry| entry.0 != key);
        Ok(())
    }
    fn MPI_Info_get(objects, info: InfoHandle, key: Text, room: Int, value: TextOut, flag: Out<Int>) {
        let found = objects.infos.get(info)?.get(check_key(key)?);
        if let Some(found) = found {
            value.set(found, length(room)? + 1)?;
        }
        flag.set(found.is_some().into())
    }
    fn MPI_Info_get_string(objects, info: InfoHandle, key: Text, room: Out<Int>, value: TextOut, flag: Out<Int>) {
        let found = objects.infos.get(info)?.get(check_key(key)?);
        if let Some(found) = found {
            if room.get()? > 0 {
                value.set(found, length(room.get()?)?)?;
            }
            room.set(found.len() as Int + 1)?;
        }
        flag.set(found.is_some().into())
    }
    fn MPI_Info_get_valuelen(objects, info: InfoHandle, key: Text, bytes: Out<Int>, flag: Out<Int>) {
        let found = objects.infos.get(info)?.get(check_key(key)?);
        if let Some(found) = found {
            bytes.set(found.len() as Int)?;
        }
        flag.set(found.is_some().into())
    }
    fn MPI_Info_get_nkeys(objects, info: InfoHandle, count: Out<Int>) {
        count.set(objects.infos.get(info)?.0.len() as Int)
    }
    fn MPI_Info_get_nthkey(objects, info: InfoHandle, index: Int, key: TextOut) {
        let entry = objects.infos.get(info)?.0.get(index as usize);
        let (name, _) = entry.ok_or_else(|| broken!(INVALID_ARGUMENT, "there is no key number {index}"))?;
        key.set(name, MAX_INFO_KEY + 1).map(drop)
    }
}
