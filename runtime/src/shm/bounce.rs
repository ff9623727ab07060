//! The order in which a long transfer passes through a ring of shared bounce buffers.
//!
//! The origin fills a buffer and submits a request that names it. The target owns that buffer until
//! the request is settled. With a request in each of several slots, both sides copy at once.

/// Moves each of `pieces` through the next buffer, in four steps:
///
/// 1. `fill` writes the buffer with the given index, and returns the request for it.
/// 2. `submit` puts the request in the slot with the given index, which is free.
/// 3. `settle` waits for the request to end, and says whether it succeeded.
/// 4. `drain` reads the reply from the buffer.
///
/// No unsettled request names a buffer that `fill` or `drain` is given. After a failure, the
/// requests already made are settled, nothing more is filled or drained, and the result is false.
#[inline]
pub fn pipeline<const SLOTS: usize, const BUFFERS: u8, Piece, Request, Pending>(
    pieces: impl Iterator<Item = Piece>,
    mut fill: impl FnMut(&Piece, u8) -> Request,
    mut submit: impl FnMut(usize, Request) -> Pending,
    mut settle: impl FnMut(Pending) -> bool,
    mut drain: impl FnMut(&Piece, u8),
) -> bool {
    // A buffer is filled while every slot still has a request on another.
    const { assert!(BUFFERS as usize > SLOTS) };
    let mut in_flight = [const { None }; SLOTS];
    let pieces = pieces.zip((0..BUFFERS).cycle()).map(Some);
    // A last round without pieces settles what is still in the slots.
    let turns = pieces.chain([const { None }; SLOTS]);
    let mut ok = true;
    for (next, slot) in turns.zip((0..SLOTS).cycle()) {
        let next = next.filter(|_| ok);
        let filled = next.map(|(piece, buffer)| (fill(&piece, buffer), piece, buffer));
        let settled = in_flight[slot].take().map(|(pending, piece, buffer)| {
            ok &= settle(pending);
            (piece, buffer)
        });
        in_flight[slot] =
            filled.map(|(request, piece, buffer)| (submit(slot, request), piece, buffer));
        if let Some((piece, buffer)) = settled.filter(|_| ok) {
            drain(&piece, buffer);
        }
    }
    ok
}
