//! Reads and writes, in all their forms (MPI 4.1 section 14.4).

use super::{share, system_error, transfer};
use crate::abi::{Count, Status};
use crate::coll::{self, Plan};
use crate::completion::{self, Outcome};
use crate::error::Result;
use crate::file::{File, FileAccess, FileView};
use crate::memory::{Buffer, BufferArgs, BufferArgsMut, BufferMut};
use crate::request::RequestHandle;
use crate::state::Runtime;
use crate::sys;
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;

/// Where in the view an access begins.
#[derive(Clone, Copy)]
pub enum Position {
    Explicit(Count),
    Individual,
    Shared,
    /// At the shared pointer, after the data of the lower ranks.
    Ordered,
}

#[derive(Clone, Copy)]
pub enum Data {
    Read(BufferArgsMut),
    Write(BufferArgs),
}

/// The buffer, again if it is to be filled, and its length in the file.
type Checked = (Buffer, Option<BufferMut>, usize);

fn check(
    rt: &mut Runtime,
    file: &File,
    view: &FileView,
    position: Position,
    data: Data,
) -> Result<Checked> {
    if matches!(position, Position::Explicit(_) | Position::Individual) {
        file.mode.require_seekable()?;
    }
    let types = &rt.objects.datatypes;
    let (buffer, sink) = match data {
        Data::Read(data) => file
            .mode
            .require_readable()
            .and(data.resolve(types))
            .map(|it| (it.read_only(), Some(it)))?,
        Data::Write(data) => (file.mode.require_writable().and(data.resolve(types))?, None),
    };
    let length = match view.representation {
        Some(representation) => representation.sizes(rt, &buffer)?.bytes_of(&buffer),
        None => buffer.bytes(),
    };
    let (etype, unit) = (&view.types[0].shape, view.etype.size());
    ensure!(
        length.is_multiple_of(unit),
        ETYPE_MISMATCH,
        "the data has {length} bytes, which is no multiple of the etype's {unit}"
    );
    if !etype.signature.accepts(buffer.summary(), buffer.bytes()) {
        let (given, wanted) = (buffer.summary(), etype.signature.summary(etype.size()));
        rt.checker.error_handled(
            rt.call,
            &broken!(
                ETYPE_MISMATCH,
                "the data is {given}, and the etype is {wanted}"
            ),
        );
    }
    Ok((buffer, sink, length))
}

/// Moves the pointer by so many etypes, and returns where the access begins.
fn advance(rt: &mut Runtime, file: &File, position: Position, etypes: Count) -> Result<Count> {
    let advance_shared =
        |etypes: Count| file.control.position.fetch_add(etypes as u64, SeqCst) as Count;
    Ok(match position {
        Position::Explicit(offset) => offset,
        Position::Individual => file
            .position
            .replace(file.position.get().saturating_add(etypes)),
        Position::Shared => advance_shared(etypes),
        Position::Ordered => {
            let (_, all) = share(rt, &file.comm, Ok(()), [etypes, 0])?;
            let sum = |ranks: usize| all[..ranks].iter().map(|it| it[0]).sum::<Count>();
            let first = if file.comm.rank == 0 {
                advance_shared(sum(all.len()))
            } else {
                0
            };
            share(rt, &file.comm, Ok(()), [first, 0])?.1[0][0] + sum(file.comm.rank)
        }
    })
}

/// Returns the number of the buffer's bytes that were read or written.
fn carry_out(
    rt: &mut Runtime,
    file: &File,
    access: &FileAccess,
    sink: Option<BufferMut>,
    data: Data,
) -> Result<usize> {
    let (view, range) = (file.view(), access.range.clone());
    let (_, datatype) = match data {
        Data::Read(data) => data.count_and_type(),
        Data::Write(data) => data.count_and_type(),
    };
    let exclusively = |work: &dyn Fn(Range<usize>) -> std::io::Result<usize>| {
        let result = match file.is_atomic.get() {
            true => file
                .control
                .atomicity
                .with(sys::back_off, |_| work(range.clone())),
            false => work(range.clone()),
        };
        result.map_err(|error| system_error(&file.path, error))
    };
    let read = |into: &BufferMut| {
        exclusively(&|range| transfer::read(&file.descriptor, &view, range, into))
    };
    let write =
        |from: &Buffer| exclusively(&|range| transfer::write(&file.descriptor, &view, range, from));
    match (sink, view.representation) {
        (Some(sink), None) => read(&sink),
        (Some(sink), Some(representation)) => {
            let encoded = BufferMut::scratch_bytes(range.len());
            let filled = encoded.slice(0, read(&encoded)?);
            representation.decode(rt, &filled, &sink, datatype)
        }
        (None, None) => write(&access.buffer),
        (None, Some(representation)) => {
            write(&representation.encode(rt, &access.buffer, datatype)?)
                .map(|_| access.buffer.bytes())
        }
    }
}

/// Carries an access out. Its request is complete at once, or if it is collective once all ranks have come.
pub fn begin(
    rt: &mut Runtime,
    file: &File,
    position: Position,
    data: Data,
    is_collective: bool,
) -> Result<RequestHandle> {
    let view = file.view();
    if is_collective {
        require_no_split(file)?;
    }
    let (buffer, sink, length) = check(rt, file, &view, position, data)?;
    let offset = advance(rt, file, position, (length / view.etype.size()) as Count)?;
    let access = FileAccess {
        buffer,
        writes: sink.is_none(),
        range: view.range(offset, length)?,
    };
    let plan = is_collective
        .then(|| Plan::new(rt, &file.comm, None, None))
        .transpose()?;
    let request = rt.requests.add(None, None);
    rt.checker.file_accessed(rt.call, file, &access, request);
    let moved = carry_out(rt, file, &access, sink, data);
    if let Some(mut plan) = plan {
        plan.barrier(&BufferMut::scratch_bytes(0));
        coll::start(rt, request, plan);
    }
    let moved = moved.inspect_err(|_| completion::release(rt, request))?;
    rt.requests[request].status = Status::EMPTY.with_bytes(moved);
    Ok(request)
}

pub fn require_no_split(file: &File) -> Result<()> {
    match file.split.get() {
        Some((call, _)) => bail!(SPLIT_COLLECTIVE, "an earlier {call} still lacks its end"),
        None => Ok(()),
    }
}

/// Ends the split collective that the call of the like name began.
pub fn end_split(rt: &mut Runtime, file: &File) -> Result<Outcome> {
    let begin = rt.call.replace("_end", "_begin");
    let Some((_, request)) = file.split.get().filter(|it| *it.0 == begin) else {
        bail!(SPLIT_COLLECTIVE, "no {begin} is under way on the file");
    };
    file.split.set(None);
    Ok(completion::wait(rt, request))
}
