//! How one dimension of `MPI_Type_create_darray` is dealt out (MPI 4.1 section 5.1.4).

use crate::abi::Count;
use crate::error::Result;

const BLOCK: Count = 121;
const CYCLIC: Count = 122;
const NONE: Count = 123;
const DEFAULT_ARGUMENT: Count = -49767;

/// Every kind of distribution is blocks of some length, dealt to the processes in turn.
pub struct Distribution {
    length: usize,
    block: usize,
    processes: usize,
}

impl Distribution {
    pub fn new(kind: Count, argument: Count, length: usize, processes: usize) -> Result<Self> {
        let block = match (kind, argument) {
            (NONE, _) => length.max(1),
            (BLOCK, DEFAULT_ARGUMENT) => length.div_ceil(processes).max(1),
            (CYCLIC, DEFAULT_ARGUMENT) => 1,
            (CYCLIC, 1..) => argument as usize,
            (BLOCK, 1..) if argument as usize * processes >= length => argument as usize,
            _ => {
                bail!(
                    INVALID_ARGUMENT,
                    "distribution {kind} cannot take blocks of {argument}"
                );
            }
        };
        Ok(Self {
            length,
            block,
            processes,
        })
    }

    /// One process's whole blocks and its last, short one, as `Shape::select` takes them.
    pub fn share(&self, process: usize) -> [[usize; 4]; 2] {
        let (first, round) = (process * self.block, self.processes * self.block);
        let whole = (self.length + round - self.block - first) / round;
        let last = first + whole * round;
        [
            [first, self.block, whole, round],
            [last, self.length.saturating_sub(last), 1, 0],
        ]
    }
}
