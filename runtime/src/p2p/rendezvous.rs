//! Reads a long message straight from its sender's memory.

use super::protocol::Announcement;
use crate::datatype::Span;
use crate::memory::{BufferMut, PeerBuffer, View};
use crate::op::Transfer;
use crate::state::State;

/// Copies as much of the message as `buffer` holds. False if it must be sent in packets instead.
pub(super) fn pull(state: &State, message: Announcement, buffer: &BufferMut) -> bool {
    let (peer, address, length) = message.parts();
    let (bytes, peer_memory) = (length.min(buffer.bytes()), &state.transport.peer_memory);
    if bytes == 0 || address == 0 {
        return bytes == 0;
    }
    if peer == state.transport.me {
        // SAFETY: an announcement names the buffer of a send that is pending until it is answered.
        buffer.unpack(0, unsafe { View::new(address, bytes) });
        return true;
    }
    let span = Span::new(address, bytes, state.objects.datatypes.byte());
    // SAFETY: as above, and the transfer only reads.
    let source = unsafe { PeerBuffer::new(peer, span) };
    let transfer = Transfer::read(buffer, bytes, true);
    peer_memory.has_single_copy(peer) && peer_memory.execute(&transfer, &source)
}
