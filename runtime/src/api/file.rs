//! Files (MPI 4.1 chapter 14).

use super::comm::give_group;
use super::convert::FilePointer;
use super::error_handling::handled_by;
use super::point_to_point::set_status;
use super::prelude::*;
use crate::abi::{MAX_DATAREP_STRING, class};
use crate::callback::{ConversionFunction, DatarepCallbacks, ExtentFunction};
use crate::completion;
use crate::error::failure;
use crate::file::{AccessMode, FileHandle};
use crate::io;
use crate::io::access::{self, Data, Position};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;

fn path<'a>(name: Text) -> Result<&'a Path> {
    name.bytes().map(|name| OsStr::from_bytes(name).as_ref())
}

/// Runs a call whose errors go to the handler of this file, which may be `MPI_FILE_NULL`.
fn on_file(
    rt: &mut Runtime,
    file: FileHandle,
    work: impl FnOnce(&mut Runtime) -> Result<()>,
) -> Result<()> {
    handled_by(rt.objects.handler_of(Some(file.0)), || work(rt))
}

pub(super) fn MPI_File_c2f(file: FilePointer) -> Int {
    file.0 as Int
}

pub(super) fn MPI_File_f2c(file: Int) -> FilePointer {
    FilePointer(file as u32 as usize)
}

entry! {
    fn MPI_File_open(rt, comm: CommHandle, name: Text, mode: Int, info: InfoHandle, file: Out<FilePointer>) {
        on_file(rt, Handle::NULL, |rt| {
            let (comm, _) = (rt.objects.comm(comm)?, always_available::hints(info)?);
            file.set(FilePointer::NULL)?;
            file.set(MPI_File_f2c(io::open(rt, &comm, path(name)?, AccessMode(mode))?.0))
        })
    }
    fn MPI_File_close(rt, file: Out<FilePointer>) {
        let handle = file.get()?.handle();
        on_file(rt, handle, |rt| io::close(rt, &*rt.objects.file(handle)?).and_then(|()| file.set(FilePointer::NULL)))
    }
    fn MPI_File_delete(rt, name: Text, info: InfoHandle) {
        on_file(rt, Handle::NULL, |_| always_available::hints(info).and_then(|_| io::delete(path(name)?)))
    }
    fn MPI_Register_datarep | MPI_Register_datarep_c(
        rt, name: Text, read: Option<ConversionFunction>, write: Option<ConversionFunction>,
        extent: Option<ExtentFunction>, extra: Address,
    ) {
        on_file(rt, Handle::NULL, |rt| {
            let (name, extent) = (name.bytes()?, extent.ok_or_else(|| broken!(INVALID_ARGUMENT, "the extent function is null"))?);
            ensure!((1..MAX_DATAREP_STRING).contains(&name.len()), INVALID_ARGUMENT, "the name has {} bytes", name.len());
            if io::representation(&rt.objects, name).is_ok() {
                return Err(failure(class::DUP_DATAREP, format!("\"{}\" is defined already", name.escape_ascii())));
            }
            rt.objects.representations.push((name.into(), DatarepCallbacks { read, write, extent, extra: extra.get() }));
            Ok(())
        })
    }
}

/// Defines calls on an open file. That is the first argument, and the body has it looked up.
macro_rules! file_calls {
    ($(fn $name:ident($rt:ident, $file:ident $(, $argument:ident: $type:ty)* $(,)?) $body:block)+) => {
        entry! {$(
            fn $name($rt, $file: FileHandle $(, $argument: $type)*) {
                let $file = &*$rt.objects.file($file)?;
                $body
            }
        )+}
    };
}

file_calls! {
    fn MPI_File_set_size(rt, file, size: Count) {
        io::resize(rt, file, size, true)
    }
    fn MPI_File_preallocate(rt, file, size: Count) {
        io::resize(rt, file, size, false)
    }
    fn MPI_File_get_size(rt, file, size: IntegerOut) {
        size.set(io::size(file)?)
    }
    fn MPI_File_get_group(rt, file, group: Out<GroupHandle>) {
        give_group(&mut rt.objects, file.comm.group.clone(), group)
    }
    fn MPI_File_get_amode(rt, file, mode: Out<Int>) {
        mode.set(file.mode.0)
    }
    fn MPI_File_set_info(rt, _file, info: InfoHandle) {
        // No hint has an effect.
        always_available::hints(info).map(drop)
    }
    fn MPI_File_get_info(rt, file, info: Out<InfoHandle>) {
        info.set(tables().infos.insert(file.info.clone()))
    }
    fn MPI_File_set_view(rt, file, displacement: Count, etype: TypeHandle, filetype: TypeHandle, name: Text, info: InfoHandle) {
        let committed = |handle| rt.objects.datatypes.committed(handle).and(rt.objects.datatypes.get(handle).cloned());
        let types = always_available::hints(info).and_then(|_| Ok([committed(etype)?, committed(filetype)?]));
        io::set_view(rt, file, displacement, types, name.bytes()?)
    }
    fn MPI_File_get_view(rt, file, displacement: IntegerOut, etype: Out<TypeHandle>, filetype: Out<TypeHandle>, name: TextOut) {
        let view = file.view();
        name.set(&view.representation_name, MAX_DATAREP_STRING).and(displacement.set(view.displacement))?;
        [etype, filetype].into_iter().zip(&view.types).try_for_each(|(out, it)| out.set(rt.objects.datatypes.hand_out(it)))
    }
    fn MPI_File_get_type_extent(rt, file, datatype: TypeHandle, extent: IntegerOut) {
        let datatype = rt.objects.datatypes.get(datatype)?.clone();
        extent.set(io::shape_in_file(rt, file.view().representation, &datatype)?.extent())
    }
    fn MPI_File_set_atomicity(rt, file, flag: Int) {
        io::set_atomicity(rt, file, flag != 0)
    }
    fn MPI_File_get_atomicity(rt, file, flag: Out<Int>) {
        flag.set(file.is_atomic.get().into())
    }
    fn MPI_File_sync(rt, file) {
        io::sync(rt, file)
    }
    fn MPI_File_seek(rt, file, offset: Count, whence: Int) {
        io::seek_target(file, file.position.get(), offset, whence).map(|target| file.position.set(target))
    }
    fn MPI_File_seek_shared(rt, file, offset: Count, whence: Int) {
        io::seek_shared(rt, file, offset, whence)
    }
    fn MPI_File_get_position(rt, file, offset: Out<Count>) {
        file.mode.require_seekable().and_then(|()| offset.set(file.position.get()))
    }
    fn MPI_File_get_position_shared(rt, file, offset: IntegerOut) {
        file.mode.require_seekable().and_then(|()| offset.set(file.control.position.load(SeqCst)))
    }
    fn MPI_File_get_byte_offset(rt, file, offset: Count, displacement: IntegerOut) {
        displacement.set(io::byte_offset(file, offset)?)
    }
}

/// Defines the forms of a read or write: each is `blocking`, `nonblocking`, or the `begin` or `end` of a split one.
macro_rules! accesses {
    ($($position:ident $offset:tt, $is_collective:literal: $($form:ident $read:ident $write:ident),+;)+) => {$($(
        accesses!(@$form $read, Read, Address, $position $offset, $is_collective);
        accesses!(@$form $write, Write, ConstAddress, $position $offset, $is_collective);
    )+)+};
    (@end $name:ident, $direction:ident, $address:ty, $($unused:tt)+) => {
        file_calls! {
            fn $name(rt, file, _buf: $address, status: StatusOut) {
                set_status(access::end_split(rt, file)?, status)
            }
        }
    };
    (@blocking $($rest:tt)+) => {
        accesses!(@define $($rest)+, |rt, file, request, status: StatusOut| set_status(completion::wait(rt, request), status));
    };
    (@nonblocking $($rest:tt)+) => {
        accesses!(@define $($rest)+, |rt, file, request, out: Out<RequestHandle>| out.set(request));
    };
    (@begin $($rest:tt)+) => {
        accesses!(@define $($rest)+, |rt, file, request| {
            file.split.set(Some((rt.call, request)));
            Ok(())
        });
    };
    (
        @define $name:ident, $direction:ident, $address:ty, $position:ident [$($offset:ident)?], $is_collective:literal,
        |$rt:ident, $file:ident, $request:ident $(, $last:ident: $type:ty)?| $finish:expr
    ) => {
        file_calls! {
            fn $name($rt, $file $(, $offset: Count)?, buf: $address, count: Count, datatype: TypeHandle $(, $last: $type)?) {
                let (position, data) = (Position::$position$(($offset))?, Data::$direction(buf.with(count, datatype)));
                let $request = access::begin($rt, $file, position, data, $is_collective)?;
                $finish
            }
        }
    };
}

accesses! {
    Explicit [offset], false:
        blocking MPI_File_read_at MPI_File_write_at,
        nonblocking MPI_File_iread_at MPI_File_iwrite_at;
    Explicit [offset], true:
        blocking MPI_File_read_at_all MPI_File_write_at_all,
        nonblocking MPI_File_iread_at_all MPI_File_iwrite_at_all,
        begin MPI_File_read_at_all_begin MPI_File_write_at_all_begin,
        end MPI_File_read_at_all_end MPI_File_write_at_all_end;
    Individual [], false:
        blocking MPI_File_read MPI_File_write,
        nonblocking MPI_File_iread MPI_File_iwrite;
    Individual [], true:
        blocking MPI_File_read_all MPI_File_write_all,
        nonblocking MPI_File_iread_all MPI_File_iwrite_all,
        begin MPI_File_read_all_begin MPI_File_write_all_begin,
        end MPI_File_read_all_end MPI_File_write_all_end;
    Shared [], false:
        blocking MPI_File_read_shared MPI_File_write_shared,
        nonblocking MPI_File_iread_shared MPI_File_iwrite_shared;
    Ordered [], true:
        blocking MPI_File_read_ordered MPI_File_write_ordered,
        begin MPI_File_read_ordered_begin MPI_File_write_ordered_begin,
        end MPI_File_read_ordered_end MPI_File_write_ordered_end;
}
