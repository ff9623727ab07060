//! The fast paths for short messages, which need no request. Anything unusual or wrong is left to
//! the general path.

use super::protocol::{self, EAGER_LIMIT, WANTS_REPLY, kind};
use super::send_queue::try_send;
use crate::abi::{ANY_SOURCE, ANY_TAG, Int, Status};
use crate::datatype::{Basic, Summary};
use crate::memory::{BufferArgs, BufferArgsMut, View, ViewMut};
use crate::message::{Envelope, Mode, Outgoing, Pattern, describe_receive};
use crate::progress;
use crate::request::Sent;
use crate::shm::channel::Header;
use crate::state::{Runtime, State};

/// The receive that a blocked `MPI_Recv` has open. It is younger than every posted one.
pub struct BlockedReceive {
    pattern: Pattern,
    room: ViewMut<'static>,
    summary: Summary,
    /// `None` until a message fits.
    outcome: Option<Match>,
}

#[derive(Clone, Copy)]
pub(super) enum Match {
    Received(Status),
    /// The message needs the general path, and waits among the unexpected ones.
    Declined,
}

impl BlockedReceive {
    /// Offers a message that no posted receive took. `None` if it is not for this one either.
    #[inline]
    pub(super) fn offer(&mut self, header: &Header, payload: &[u8]) -> Option<Match> {
        if self.outcome.is_some() || !self.pattern.fits(header) {
            return None;
        }
        let is_eager = header.kind == kind::WHOLE && header.flags & WANTS_REPLY == 0;
        let bytes = payload.len();
        self.outcome = Some(Match::Declined);
        if is_eager && bytes <= self.room.len() && header.signature == self.summary.0 {
            self.room.part(0..bytes).copy_from(View::of(payload));
            let status = Status::new(header.source, header.tag, bytes);
            self.outcome = Some(Match::Received(status));
        }
        self.outcome
    }
}

/// The type signature of `bytes` of a predefined type.
#[inline(always)]
fn summarize(state: &State, data: BufferArgs, bytes: usize) -> Option<Summary> {
    let basic = Basic::from_handle(data.count_and_type().1.0 as u32)?;
    let shape = &state.objects.datatypes.predefined(basic).shape;
    Some(shape.signature.summary(bytes))
}

/// Sends a run of a predefined type. `None` if nothing was done.
#[inline(always)]
pub fn send(state: &mut State, data: BufferArgs, to: Envelope, mode: Mode) -> Option<Sent> {
    let (rank, tag, comm) = (mode == Mode::Standard).then_some(to)?;
    let run = data
        .as_run()
        .filter(|run| run.len() <= EAGER_LIMIT && tag >= 0)?;
    let summary = summarize(state, data, run.len())?;
    let comm = state.objects.comms.find(comm)?;
    let peer = *comm.peers.get(rank as usize)?;
    let header = protocol::whole(
        comm.rank as Int,
        comm.context.get(),
        tag,
        run.len(),
        summary,
    );
    let fill = |into: &mut [u8]| ViewMut::of(into).copy_from(run);
    try_send(state, peer, header, run.len(), fill)
}

/// Sends a short message of any type, if it can leave at once.
#[inline]
pub(super) fn send_at_once(state: &mut State, message: &Outgoing) -> Option<Sent> {
    let (buffer, bytes) = (&message.buffer, message.buffer.bytes());
    let is_eager = matches!(message.mode, Mode::Standard | Mode::Ready) && bytes <= EAGER_LIMIT;
    let peer = message.peer.filter(|_| is_eager && state.fast_paths)?;
    let fill = |into: &mut [u8]| buffer.pack(0, ViewMut::of(into));
    try_send(state, peer, protocol::header_of(message), bytes, fill)
}

/// Receives a run of a predefined type, blocking. `None` if nothing was received.
#[inline(always)]
pub fn receive(rt: &mut Runtime, data: BufferArgsMut, from: Envelope) -> Option<Status> {
    let (source, tag, comm) = from;
    let room = data.as_run_mut()?;
    let summary = summarize(rt, *data, room.len())?;
    let comm = rt.objects.comms.find(comm)?;
    let pattern = Pattern::new(comm.context.get(), source, tag);
    let peer = comm.peers.get(source as usize).copied();
    let is_valid = (peer.is_some() || source == ANY_SOURCE) && tag >= ANY_TAG;
    let is_alone = !rt.waiter.threaded && rt.messages.blocked_receive.is_none();
    if !is_valid || !is_alone || !rt.messages.unexpected.is_empty() {
        return None;
    }
    rt.messages.blocked_receive = Some(BlockedReceive {
        pattern,
        room,
        summary,
        outcome: None,
    });
    let mut ready = |state: &State| {
        let receive = state.messages.blocked_receive.as_ref();
        receive.is_none_or(|receive| receive.outcome.is_some())
    };
    progress::wait_until(rt, &mut ready, &|_| describe_receive(peer, tag));
    match rt.messages.blocked_receive.take()?.outcome? {
        Match::Received(status) => Some(status),
        Match::Declined => None,
    }
}
