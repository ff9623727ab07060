//! Info objects (MPI 4.1 chapter 10). Since MPI 4.0 they need no `MPI_Init`.

use super::prelude::*;
use crate::abi::{MAX_INFO_KEY, MAX_INFO_VAL};
use crate::info::Info;
use crate::world::World;

fn check_key<'a>(key: Text) -> Result<&'a [u8]> {
    let key = key.bytes()?;
    if !(1..=MAX_INFO_KEY).contains(&key.len()) {
        bail!(INVALID_INFO_KEY, "the key has {} bytes", key.len());
    }
    Ok(key)
}

fn lookup(info: InfoHandle, key: Text) -> Result<Option<Vec<u8>>> {
    Ok(tables()
        .infos
        .get(info)?
        .get(check_key(key)?)
        .map(Vec::from))
}

anytime! {
    fn MPI_Info_create(info: Out<InfoHandle>) {
        info.set(tables().infos.insert(Info::default()))
    }
    fn MPI_Info_create_env(_argc: Int, _argv: Address, info: Out<InfoHandle>) {
        info.set(tables().infos.insert(Info::environment(World::launched_size())))
    }
    fn MPI_Info_dup(info: InfoHandle, copy: Out<InfoHandle>) {
        let original = tables().infos.get(info)?.clone();
        copy.set(tables().infos.insert(original))
    }
    fn MPI_Info_free(info: Out<InfoHandle>) {
        tables().infos.remove(info.get()?)?;
        info.set(Handle::NULL)
    }
    fn MPI_Info_set(info: InfoHandle, key: Text, value: Text) {
        let value = value.bytes()?;
        ensure!(value.len() <= MAX_INFO_VAL, INVALID_INFO_VALUE, "the value has {} bytes", value.len());
        tables().infos.get_mut(info)?.set(check_key(key)?, value);
        Ok(())
    }
    fn MPI_Info_delete(info: InfoHandle, key: Text) {
        let mut tables = tables();
        let (info, key) = (tables.infos.get_mut(info)?, check_key(key)?);
        ensure!(info.get(key).is_some(), MISSING_INFO_KEY, "there is no key \"{}\"", key.escape_ascii());
        info.0.retain(|entry| entry.0 != key);
        Ok(())
    }
    fn MPI_Info_get(info: InfoHandle, key: Text, room: Int, value: TextOut, flag: Out<Int>) {
        let found = lookup(info, key)?;
        if let Some(found) = &found {
            value.set(found, length(room)? + 1)?;
        }
        flag.set(found.is_some().into())
    }
    fn MPI_Info_get_string(info: InfoHandle, key: Text, room: Out<Int>, value: TextOut, flag: Out<Int>) {
        let found = lookup(info, key)?;
        if let Some(found) = &found {
            value.set_and_measure(found, room)?;
        }
        flag.set(found.is_some().into())
    }
    fn MPI_Info_get_valuelen(info: InfoHandle, key: Text, bytes: Out<Int>, flag: Out<Int>) {
        let found = lookup(info, key)?;
        if let Some(found) = &found {
            bytes.set(found.len() as Int)?;
        }
        flag.set(found.is_some().into())
    }
    fn MPI_Info_get_nkeys(info: InfoHandle, count: Out<Int>) {
        count.set(tables().infos.get(info)?.0.len() as Int)
    }
    fn MPI_Info_get_nthkey(info: InfoHandle, index: Int, key: TextOut) {
        let tables = tables();
        let entry = tables.infos.get(info)?.0.get(index as usize);
        let (name, _) = entry.ok_or_else(|| broken!(INVALID_ARGUMENT, "there is no key number {index}"))?;
        key.set(name, MAX_INFO_KEY + 1).map(drop)
    }
}
