//! The generator behind every seeded choice.

/// One step of SplitMix64.
pub fn mix(state: u64) -> u64 {
    let state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

/// The same in every rank.
pub fn hash(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |hash, &byte| mix(hash ^ u64::from(byte)))
}
