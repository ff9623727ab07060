//! Sends, receives and probes (MPI 4.1 chapter 3).

use super::prelude::*;
use crate::abi::PROC_NULL;
use crate::completion::{self, Outcome};
use crate::memory::{BufferArgs, BufferArgsMut};
use crate::message::{Envelope, Incoming, Mode, Outgoing, Pattern};
use crate::p2p::{self, Message, fast_path};
use crate::request::{Request, Role, Start};
use std::slice::from_ref;

pub type MessageHandle = Handle<Message>;

const MESSAGE_NO_PROC: MessageHandle = Handle::new(0x6c00_0000);

#[inline]
pub fn outgoing(rt: &Runtime, data: BufferArgs, to: Envelope, mode: Mode) -> Result<Outgoing> {
    let (rank, tag, comm) = to;
    let comm = rt.objects.comm(comm)?;
    Outgoing::checked(data.resolve(&rt.objects.datatypes)?, comm, rank, tag, mode)
}

#[inline]
pub fn incoming(
    rt: &Runtime,
    data: BufferArgsMut,
    (rank, tag, comm): Envelope,
) -> Result<Incoming> {
    let comm = rt.objects.comm(comm)?;
    Ok(Incoming {
        buffer: data.resolve(&rt.objects.datatypes)?,
        pattern: Pattern::checked(&comm, rank, tag)?,
        comm,
    })
}

#[inline]
pub fn set_status((outcome, error): Outcome, status: StatusOut) -> Result<()> {
    status.set(outcome);
    error.map_or(Ok(()), Err)
}

pub fn persist(rt: &mut Runtime, start: Start, comm: CommHandle) -> Result<RequestHandle> {
    let comm = rt.objects.comm(comm)?;
    Ok(completion::persist(rt, start, comm))
}

fn begin_exchange(rt: &mut Runtime, out: Outgoing, back: Incoming) -> Result<RequestHandle> {
    if out.peer.is_some() && back.pattern.source != PROC_NULL {
        rt.checker
            .buffers_given(rt.call, from_ref(&out.buffer), from_ref(&back.buffer))?;
    }
    let receive = p2p::begin_receive(rt, back);
    rt.requests[receive].role = Role::Exchange(p2p::begin_send(rt, out)?);
    Ok(receive)
}

/// The send takes a copy of the buffer.
fn begin_replace(
    rt: &mut Runtime,
    data: BufferArgsMut,
    [to, from]: [Envelope; 2],
) -> Result<RequestHandle> {
    let mut out = outgoing(rt, *data, to, Mode::Standard)?;
    rt.checker
        .buffers_given(rt.call, from_ref(&out.buffer), &[])?;
    out.buffer = out.buffer.snapshot();
    incoming(rt, data, from).and_then(|back| begin_exchange(rt, out, back))
}

fn probe(rt: &mut Runtime, from: Envelope, block: bool, out: StatusOut) -> Result<Option<Pattern>> {
    let (source, tag, comm) = from;
    let comm = rt.objects.comm(comm)?;
    let pattern = Pattern::checked(&comm, source, tag)?;
    let found = p2p::probe(rt, &comm, pattern, block);
    Ok(found.map(|found| out.set(found)).map(|()| pattern))
}

/// Sets aside the message that a probe has just found.
fn set_aside(rt: &mut Runtime, found: Option<Pattern>) -> MessageHandle {
    match found {
        Some(pattern) if pattern.source == PROC_NULL => MESSAGE_NO_PROC,
        Some(pattern) => rt.messages.set_aside(pattern).unwrap_or(Handle::NULL),
        None => Handle::NULL,
    }
}

fn begin_matched(
    rt: &mut Runtime,
    data: BufferArgsMut,
    message: Out<MessageHandle>,
) -> Result<RequestHandle> {
    let request;
    if message.get()? == MESSAGE_NO_PROC {
        request = rt.requests.add(None, None);
        rt.requests[request].status = Status::FROM_PROC_NULL;
    } else {
        let buffer = data.resolve(&rt.objects.datatypes)?;
        request = p2p::begin_matched(rt, message.get()?, buffer)?;
    }
    message.set(Handle::NULL).map(|()| request)
}

/// The blocking, nonblocking and persistent forms of one send mode.
macro_rules! send_mode {
    ($mode:ident: $blocking:ident, $nonblocking:ident, $persistent:ident) => {
        fast_entry! {
            fn $blocking(rt, buf: ConstAddress, count: Count, datatype: TypeHandle, rank: Int, tag: Int, comm: CommHandle) {
                let (data, to) = (buf.with(count, datatype), (rank, tag, comm));
                fast_path::send(rt, data, to, Mode::$mode).map(drop)
            } else {
                outgoing(rt, data, to, Mode::$mode).and_then(|message| p2p::send(rt, message))
            }
            fn $nonblocking(
                rt, buf: ConstAddress, count: Count, datatype: TypeHandle, rank: Int, tag: Int, comm: CommHandle,
                request: Out<RequestHandle>,
            ) {
                let (data, to, request) = (buf.with(count, datatype), (rank, tag, comm), request.checked());
                request.ok().and_then(|request| {
                    let sent = Some(fast_path::send(rt, data, to, Mode::$mode)?);
                    request.set(rt.requests.insert(Request { sent, ..Request::new(None, None) })).ok()
                })
            } else {
                let (request, message) = (request?, outgoing(rt, data, to, Mode::$mode)?);
                request.set(p2p::begin_send(rt, message)?)
            }
        }
        entry! {
            fn $persistent(
                rt, buf: ConstAddress, count: Count, datatype: TypeHandle, rank: Int, tag: Int, comm: CommHandle,
                request: Out<RequestHandle>,
            ) {
                let message = outgoing(rt, buf.with(count, datatype), (rank, tag, comm), Mode::$mode)?;
                request.checked()?.set(persist(rt, Start::Send(message), comm)?)
            }
        }
    };
}

send_mode!(Standard: MPI_Send, MPI_Isend, MPI_Send_init);
send_mode!(Buffered: MPI_Bsend, MPI_Ibsend, MPI_Bsend_init);
send_mode!(Synchronous: MPI_Ssend, MPI_Issend, MPI_Ssend_init);
send_mode!(Ready: MPI_Rsend, MPI_Irsend, MPI_Rsend_init);

fast_entry! {
    fn MPI_Recv(rt, buf: Address, count: Count, datatype: TypeHandle, rank: Int, tag: Int, comm: CommHandle, status: StatusOut) {
        let (data, from) = (buf.with(count, datatype), (rank, tag, comm));
        fast_path::receive(rt, data, from).map(|received| status.set(received))
    } else {
        incoming(rt, data, from).and_then(|message| set_status(p2p::receive(rt, message), status))
    }
}

entry! {
    fn MPI_Irecv(
        rt, buf: Address, count: Count, datatype: TypeHandle, rank: Int, tag: Int, comm: CommHandle,
        request: Out<RequestHandle>,
    ) {
        let (request, message) = (request.checked()?, incoming(rt, buf.with(count, datatype), (rank, tag, comm))?);
        request.set(p2p::begin_receive(rt, message))
    }
    fn MPI_Recv_init(
        rt, buf: Address, count: Count, datatype: TypeHandle, rank: Int, tag: Int, comm: CommHandle,
        request: Out<RequestHandle>,
    ) {
        let message = incoming(rt, buf.with(count, datatype), (rank, tag, comm))?;
        request.checked()?.set(persist(rt, Start::Receive(message), comm)?)
    }

    fn MPI_Sendrecv(
        rt, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, dest: Int, sendtag: Int,
        recvbuf: Address, recvcount: Count, recvtype: TypeHandle, source: Int, recvtag: Int,
        comm: CommHandle, status: StatusOut,
    ) {
        let out = outgoing(rt, sendbuf.with(sendcount, sendtype), (dest, sendtag, comm), Mode::Standard)?;
        let back = incoming(rt, recvbuf.with(recvcount, recvtype), (source, recvtag, comm))?;
        let request = begin_exchange(rt, out, back)?;
        set_status(completion::wait(rt, request), status)
    }
    fn MPI_Isendrecv(
        rt, sendbuf: ConstAddress, sendcount: Count, sendtype: TypeHandle, dest: Int, sendtag: Int,
        recvbuf: Address, recvcount: Count, recvtype: TypeHandle, source: Int, recvtag: Int,
        comm: CommHandle, request: Out<RequestHandle>,
    ) {
        let out = outgoing(rt, sendbuf.with(sendcount, sendtype), (dest, sendtag, comm), Mode::Standard)?;
        let back = incoming(rt, recvbuf.with(recvcount, recvtype), (source, recvtag, comm))?;
        request.checked()?.set(begin_exchange(rt, out, back)?)
    }
    fn MPI_Sendrecv_replace(
        rt, buf: Address, count: Count, datatype: TypeHandle, dest: Int, sendtag: Int, source: Int,
        recvtag: Int, comm: CommHandle, status: StatusOut,
    ) {
        let request = begin_replace(rt, buf.with(count, datatype), [(dest, sendtag, comm), (source, recvtag, comm)])?;
        set_status(completion::wait(rt, request), status)
    }
    fn MPI_Isendrecv_replace(
        rt, buf: Address, count: Count, datatype: TypeHandle, dest: Int, sendtag: Int, source: Int,
        recvtag: Int, comm: CommHandle, request: Out<RequestHandle>,
    ) {
        request.checked()?.set(begin_replace(rt, buf.with(count, datatype), [(dest, sendtag, comm), (source, recvtag, comm)])?)
    }

    fn MPI_Probe(rt, source: Int, tag: Int, comm: CommHandle, status: StatusOut) {
        probe(rt, (source, tag, comm), true, status).map(drop)
    }
    fn MPI_Iprobe(rt, source: Int, tag: Int, comm: CommHandle, flag: Out<Int>, status: StatusOut) {
        flag.set(probe(rt, (source, tag, comm), false, status)?.is_some().into())
    }
    fn MPI_Mprobe(rt, source: Int, tag: Int, comm: CommHandle, message: Out<MessageHandle>, status: StatusOut) {
        let found = probe(rt, (source, tag, comm), true, status)?;
        message.checked()?.set(set_aside(rt, found))
    }
    fn MPI_Improbe(rt, source: Int, tag: Int, comm: CommHandle, flag: Out<Int>, message: Out<MessageHandle>, status: StatusOut) {
        let found = probe(rt, (source, tag, comm), false, status)?;
        flag.set(found.is_some().into())?;
        message.checked()?.set(set_aside(rt, found))
    }
    fn MPI_Mrecv(rt, buf: Address, count: Count, datatype: TypeHandle, message: Out<MessageHandle>, status: StatusOut) {
        let request = begin_matched(rt, buf.with(count, datatype), message)?;
        set_status(completion::wait(rt, request), status)
    }
    fn MPI_Imrecv(rt, buf: Address, count: Count, datatype: TypeHandle, message: Out<MessageHandle>, request: Out<RequestHandle>) {
        request.checked()?.set(begin_matched(rt, buf.with(count, datatype), message)?)
    }
}
