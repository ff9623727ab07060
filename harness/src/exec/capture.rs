//! A job's output, within a fixed amount of memory.

use std::collections::VecDeque;

const HEAD: usize = 1 << 20;
const TAIL: usize = 1 << 20;

/// Keeps the beginning and the end: a symptom is usually the last thing printed.
#[derive(Debug)]
pub struct Capture {
    head_limit: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: u64,
}

impl Capture {
    pub fn new(keep_all: bool) -> Self {
        Self {
            head_limit: if keep_all { usize::MAX } else { HEAD },
            head: Vec::new(),
            tail: VecDeque::new(),
            cut: 0,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.head_limit - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(TAIL);
        self.tail.drain(..excess);
        self.cut += excess as u64;
    }

    pub fn into_text(mut self) -> String {
        if self.cut > 0 {
            self.head
                .extend(format!("\n[mpirepro cut {} bytes of output here]\n", self.cut).bytes());
        }
        self.head.extend(self.tail);
        // Open MPI 5 ends its messages with a NUL, which makes a log binary to grep.
        String::from_utf8_lossy(&self.head).replace('\0', "")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, ..crate::seeded() })]

        #[test]
        fn both_ends_are_kept_and_the_cut_is_counted(chunks in prop::collection::vec(0..900_000usize, 0..6)) {
            let mut capture = Capture::new(false);
            capture.push(b"first");
            chunks.iter().for_each(|length| capture.push(&vec![b'x'; *length]));
            capture.push(b"last");
            let total = chunks.iter().sum::<usize>() + 9;
            let text = capture.into_text();
            prop_assert!(text.starts_with("first") && text.ends_with("last"));
            match total.saturating_sub(HEAD + TAIL) {
                0 => prop_assert_eq!(text.len(), total),
                cut => prop_assert!(text.contains(&format!("cut {cut} bytes")) && text.len() < HEAD + TAIL + 99, "no mark"),
            }
        }
    }
}
