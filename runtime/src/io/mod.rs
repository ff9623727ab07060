//! MPI-IO on a local file system (MPI 4.1 chapter 14).
//!
//! Each rank reads and writes its own data before the call returns, through the page cache that all
//! share. Collective calls therefore only agree on arguments and errors, and wait for each other.

pub mod access;
mod transfer;

use crate::abi::{Count, Int, class};
use crate::comm::{Comm, ContextId};
use crate::datatype::{Basic, Datatype, Shape};
use crate::error::{Error, Result, failure};
use crate::file::{AccessMode, Control, File, FileHandle, FileView};
use crate::handle::Handle;
use crate::info::{Info, MEMORY_KINDS};
use crate::objects::Objects;
use crate::representation::Representation;
use crate::state::Runtime;
use crate::{coll, heap, sys};
use std::cell::Cell;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;

const DISPLACEMENT_CURRENT: Count = -54_278_278;

pub fn system_error(path: &Path, error: io::Error) -> Error {
    let class = match error.raw_os_error().unwrap_or(0) {
        libc::ENOENT => class::NO_SUCH_FILE,
        libc::EEXIST => class::FILE_EXISTS,
        libc::EACCES | libc::EPERM => class::ACCESS,
        libc::EROFS => class::READ_ONLY,
        libc::ENOSPC => class::NO_SPACE,
        libc::EDQUOT => class::QUOTA,
        libc::EBUSY | libc::ETXTBSY => class::FILE_IN_USE,
        libc::ENAMETOOLONG | libc::ENOTDIR | libc::EISDIR | libc::ELOOP => class::BAD_FILE,
        _ => class::IO,
    };
    failure(class, format!("{}: {error}", path.display()))
}

/// Waits for all ranks, and fails on each if `own` has on any. Gives it, and each rank's `words`.
fn share<T>(
    rt: &mut Runtime,
    comm: &Rc<Comm>,
    own: Result<T>,
    words: [i64; 2],
) -> Result<(T, Vec<[i64; 2]>)> {
    let class = own.as_ref().err().map_or(0, |error| error.class);
    let all = coll::exchange(rt, comm, [class.into(), words[0], words[1]])?;
    let own = own?;
    match all.iter().position(|it| it[0] != 0) {
        Some(rank) => Err(failure(
            all[rank][0] as Int,
            format!("the call failed on {}", comm.group[rank]),
        )),
        None => Ok((
            own,
            Vec::from_iter(all.into_iter().map(|[_, words @ ..]| words)),
        )),
    }
}

/// As `share`, for words that must be the same on every rank.
fn agree<T>(
    rt: &mut Runtime,
    comm: &Rc<Comm>,
    own: Result<T>,
    words: [i64; 2],
    what: &str,
) -> Result<T> {
    let (own, all) = share(rt, comm, own, words)?;
    match all.iter().position(|theirs| *theirs != words) {
        Some(rank) => bail!(
            FILE_ARGUMENTS_DIFFER,
            "{} gives another {what}",
            comm.group[rank]
        ),
        None => Ok(own),
    }
}

/// Has the first rank do something for all, which have agreed on it.
fn on_first_rank(rt: &mut Runtime, file: &File, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let result = if file.comm.rank == 0 { work() } else { Ok(()) };
    share(rt, &file.comm, result, [0; 2]).map(drop)
}

fn open_descriptor(path: &Path, mode: AccessMode, creates: bool) -> Result<std::fs::File> {
    let creates = creates && mode.has(AccessMode::CREATE);
    let mut options = std::fs::File::options();
    options
        .write(!mode.has(AccessMode::RDONLY))
        .create(creates)
        .create_new(creates && mode.has(AccessMode::EXCL));
    // Only a file that may be read can be mapped.
    let opened =
        options
            .read(true)
            .open(path)
            .or_else(|error| match mode.has(AccessMode::WRONLY) {
                true => options.read(false).open(path),
                false => Err(error),
            });
    opened.map_err(|error| system_error(path, error))
}

pub fn size(file: &File) -> Result<usize> {
    let metadata = file.descriptor.metadata();
    Ok(metadata
        .map_err(|error| system_error(&file.path, error))?
        .len() as usize)
}

pub fn open(
    rt: &mut Runtime,
    comm: &Rc<Comm>,
    path: &Path,
    mode: AccessMode,
) -> Result<FileHandle> {
    comm.require_intra()?;
    agree(rt, comm, mode.check(), [mode.0.into(), 0], "access mode")?;
    let world = rt.transport.world;
    let (created, words) = match comm.rank {
        0 => {
            let words = [
                heap::reserve(&world, Control::LENGTH) as i64,
                ContextId::fresh(&world).0.into(),
            ];
            (open_descriptor(path, mode, true).map(Some), words)
        }
        _ => (Ok(None), [0; 2]),
    };
    let (created, all) = share(rt, comm, created, words)?;
    let (context, me) = (ContextId(all[0][1] as u32), rt.transport.me);
    let byte = rt.objects.datatypes.predefined(Basic::BYTE);
    let file = created
        .map_or_else(|| open_descriptor(path, mode, false), Ok)
        .and_then(|descriptor| {
            let file = File {
                handle: Handle::NULL,
                comm: Rc::new(Comm::new(
                    Handle::NULL,
                    context,
                    me,
                    comm.group.clone(),
                    None,
                )),
                descriptor,
                path: std::path::absolute(path).map_err(|error| system_error(path, error))?,
                mode,
                view: Rc::new(FileView::of_bytes(byte)).into(),
                position: Cell::new(0),
                control: Control::new(&world, all[0][0] as u64)?,
                is_atomic: Cell::new(false),
                split: Cell::new(None),
                info: Info::of(&[("filename", &path.to_string_lossy()), MEMORY_KINDS]),
                errhandler: rt.objects.file_errhandler.clone(),
            };
            if mode.has(AccessMode::APPEND) {
                file.position.set(size(&file)? as Count);
                file.control
                    .position
                    .store(file.position.get() as u64, SeqCst);
            }
            Ok(file)
        });
    let (file, _) = share(rt, comm, file, [0; 2])?;
    rt.checker.file_settled(rt.call, &file, true);
    Ok(rt
        .objects
        .files
        .insert_with(|handle| Rc::new(File { handle, ..file })))
}

/// For a collective call before which every access through this handle must be complete.
fn settle(rt: &Runtime, file: &File, synchronizes: bool) -> Result<()> {
    access::require_no_split(file)?;
    rt.checker.file_settled(rt.call, file, synchronizes);
    Ok(())
}

pub fn close(rt: &mut Runtime, file: &File) -> Result<()> {
    settle(rt, file, true)?;
    share(rt, &file.comm, Ok(()), [0; 2])?;
    rt.objects.files.remove(file.handle)?;
    on_first_rank(rt, file, || {
        file.control.discard();
        let is_deleted = file.mode.has(AccessMode::DELETE_ON_CLOSE);
        if is_deleted {
            delete(&file.path)
        } else {
            Ok(())
        }
    })
}

pub fn delete(path: &Path) -> Result<()> {
    std::fs::remove_file(path).map_err(|error| system_error(path, error))
}

pub fn sync(rt: &mut Runtime, file: &File) -> Result<()> {
    settle(rt, file, true)?;
    share(rt, &file.comm, Ok(()), [0; 2])?;
    on_first_rank(rt, file, || match file.descriptor.sync_data() {
        // A device has nothing to store.
        Err(error) if error.kind() != io::ErrorKind::InvalidInput => {
            Err(system_error(&file.path, error))
        }
        _ => Ok(()),
    })
}

/// `MPI_File_set_size`, or else `MPI_File_preallocate`.
pub fn resize(rt: &mut Runtime, file: &File, length: Count, truncates: bool) -> Result<()> {
    let check = || {
        ensure!(
            length >= 0,
            INVALID_ARGUMENT,
            "the size {length} is negative"
        );
        file.mode
            .require_writable()
            .and(file.mode.require_seekable())?;
        settle(rt, file, false)
    };
    let checked = check();
    agree(rt, &file.comm, checked, [length, 0], "size")?;
    on_first_rank(rt, file, || {
        let result = match truncates {
            true => file.descriptor.set_len(length as u64),
            false => sys::file::preallocate(&file.descriptor, length as usize),
        };
        result.map_err(|error| system_error(&file.path, error))
    })
}

pub fn set_atomicity(rt: &mut Runtime, file: &File, is_atomic: bool) -> Result<()> {
    agree(rt, &file.comm, Ok(()), [is_atomic.into(), 0], "flag")?;
    file.is_atomic.set(is_atomic);
    Ok(())
}

/// `None` for the native one.
pub fn representation(objects: &Objects, name: &[u8]) -> Result<Option<Representation>> {
    match (name, objects.representations.iter().find(|it| it.0 == name)) {
        (b"native" | b"internal", _) => Ok(None),
        (b"external32", _) => Ok(Some(Representation::External32)),
        (_, Some(registered)) => Ok(Some(Representation::User(registered.1))),
        _ => Err(failure(
            class::UNSUPPORTED_DATAREP,
            format!(
                "there is no data representation \"{}\"",
                name.escape_ascii()
            ),
        )),
    }
}

pub fn shape_in_file(
    rt: &mut Runtime,
    representation: Option<Representation>,
    datatype: &Datatype,
) -> Result<Rc<Shape>> {
    match representation {
        Some(it) => datatype
            .shape_with(&mut |basic| it.size_of(rt, basic))
            .map(Rc::new),
        None => Ok(datatype.shape.clone()),
    }
}

fn make_view(
    rt: &mut Runtime,
    file: &File,
    displacement: Count,
    types: [Rc<Datatype>; 2],
    name: &[u8],
) -> Result<FileView> {
    settle(rt, file, false)?;
    let is_current = displacement == DISPLACEMENT_CURRENT;
    let is_allowed = is_current == file.mode.has(AccessMode::SEQUENTIAL);
    ensure!(
        is_allowed,
        INVALID_VIEW,
        "MPI_DISPLACEMENT_CURRENT and MPI_MODE_SEQUENTIAL need each other"
    );
    ensure!(
        displacement >= 0 || is_current,
        INVALID_VIEW,
        "the displacement {displacement} is negative"
    );
    let mut view = FileView::of_bytes(&types[0]);
    (view.displacement, view.types) = (displacement as usize, types.clone());
    (view.representation, view.representation_name) =
        (representation(&rt.objects, name)?, name.into());
    let [etype, filetype] = types.map(|it| shape_in_file(rt, view.representation, &it));
    view.set_shapes([etype?, filetype?], !file.mode.has(AccessMode::RDONLY))?;
    if !view.is_made_of_etype() {
        rt.checker.error_handled(
            rt.call,
            &broken!(INVALID_VIEW, "the filetype is not made of the etype"),
        );
    }
    Ok(view)
}

pub fn set_view(
    rt: &mut Runtime,
    file: &File,
    displacement: Count,
    types: Result<[Rc<Datatype>; 2]>,
    name: &[u8],
) -> Result<()> {
    let view = types.and_then(|types| make_view(rt, file, displacement, types, name));
    let words = [
        view.as_ref().map_or(0, |it| it.etype.size() as i64),
        crate::random::hash(name) as i64,
    ];
    let mut view = agree(
        rt,
        &file.comm,
        view,
        words,
        "size of etype, or another data representation",
    )?;
    if displacement == DISPLACEMENT_CURRENT {
        view.displacement = byte_offset(file, file.control.position.load(SeqCst) as Count)?;
        share(rt, &file.comm, Ok(()), [0; 2])?;
    }
    file.view.replace(Rc::new(view));
    file.position.set(0);
    on_first_rank(rt, file, || {
        file.control.position.store(0, SeqCst);
        Ok(())
    })
}

pub fn byte_offset(file: &File, offset: Count) -> Result<usize> {
    let view = file.view();
    Ok(view.offset_of(view.range(offset, 0)?.start))
}

/// Where a seek leads from the `current` position.
pub fn seek_target(file: &File, current: Count, offset: Count, whence: Int) -> Result<Count> {
    file.mode.require_seekable()?;
    let target = offset.saturating_add(match whence {
        600 => 0,
        602 => current,
        604 => file.view().end_of_file(size(file)?),
        _ => bail!(
            INVALID_ARGUMENT,
            "{whence} is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END"
        ),
    });
    ensure!(
        target >= 0,
        INVALID_OFFSET,
        "the position {target} is negative"
    );
    Ok(target)
}

pub fn seek_shared(rt: &mut Runtime, file: &File, offset: Count, whence: Int) -> Result<()> {
    agree(
        rt,
        &file.comm,
        file.mode.require_seekable(),
        [offset, whence.into()],
        "offset or whence",
    )?;
    let position = &file.control.position;
    on_first_rank(rt, file, || {
        let target = seek_target(file, position.load(SeqCst) as Count, offset, whence)?;
        position.store(target as u64, SeqCst);
        Ok(())
    })
}
