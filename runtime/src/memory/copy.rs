//! Copies bytes.

/// `memmove`, without the call for one word. A word is then also stored whole, which programs that
/// poll their window count on.
///
/// # Safety
/// As for `std::ptr::copy`.
#[inline(always)]
pub unsafe fn copy(from: *const u8, to: *mut u8, length: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match length {
            8 => to
                .cast::<u64>()
                .write_unaligned(from.cast::<u64>().read_unaligned()),
            4 => to
                .cast::<u32>()
                .write_unaligned(from.cast::<u32>().read_unaligned()),
            0 => {}
            #[cfg(target_arch = "x86_64")]
            2048..=65536 => copy_by_vectors(from, to, length),
            _ => std::ptr::copy(from, to, length),
        }
    }
}

/// For the lengths in which data passes between ranks. glibc copies them with `rep movsb`, which
/// on AMD's Zen 3 takes over twice as long when the source is in another core's cache.
///
/// # Safety
/// As for `std::ptr::copy`.
#[cfg(target_arch = "x86_64")]
unsafe fn copy_by_vectors(from: *const u8, to: *mut u8, length: usize) {
    use std::arch::x86_64::__m256i;
    type Block = [__m256i; 4];

    #[target_feature(enable = "avx2")]
    unsafe fn copy_blocks(from: *const __m256i, to: *mut __m256i, blocks: usize) {
        for index in (0..blocks).map(|block| 4 * block) {
            // SAFETY: the caller's promise. A volatile write keeps the loop from becoming a `memcpy`.
            unsafe {
                for index in index..index + 4 {
                    to.add(index)
                        .write_volatile(from.add(index).read_unaligned());
                }
            }
        }
    }

    let overlap = from.addr().abs_diff(to.addr()) < length;
    // SAFETY: the caller's promise, and the three parts lie within the length.
    unsafe {
        if overlap || !is_x86_feature_detected!("avx2") {
            return std::ptr::copy(from, to, length);
        }
        let head = to.addr().wrapping_neg() % align_of::<Block>();
        let blocks = (length - head) / size_of::<Block>();
        let tail = head + blocks * size_of::<Block>();
        std::ptr::copy(from, to, head);
        copy_blocks(from.add(head).cast(), to.add(head).cast(), blocks);
        std::ptr::copy(from.add(tail), to.add(tail), length - tail);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn copy_is_memmove(from in 0..9000usize, to in 0..9000usize, length in 0..5000usize) {
            let mut memory: Vec<u8> = (0..14000).map(|index| (index % 251) as u8).collect();
            let mut wanted = memory.clone();
            wanted.copy_within(from..from + length, to);
            let base = memory.as_mut_ptr();
            // SAFETY: both ranges lie in `memory`.
            unsafe { super::copy(base.add(from), base.add(to), length) };
            prop_assert!(memory == wanted);
        }
    }
}
