//! What the ranks tell the analysis.

use crate::comm::ContextId;
use crate::group::Process;
use crate::op::Action;

/// A place in the program, the same in every rank and every run. For a load or store it is the
/// offset of the code in the executable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site(pub u64);

/// Counts a rank's one-sided operations and nonblocking messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperationId(pub u64);

/// Part of a string, filled up with zeros.
pub type Text = [u8; 32];

/// The value of a flag, filled up with zeros.
pub type Word = [u8; 8];

/// A run of addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bytes {
    pub start: u64,
    pub end: u64,
}

impl Bytes {
    pub fn at(address: usize, length: usize) -> Self {
        Self {
            start: address as u64,
            end: address.saturating_add(length) as u64,
        }
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn fits_word(self) -> bool {
        (1..=size_of::<Word>()).contains(&self.len())
    }
}

/// Something through which order passes from one thread to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// The unlocks of one mode at one target: the exclusive ones, or with false the shared.
    Lock(ContextId, Process, bool),
    /// A window's odd or even fences. No rank gets two fences ahead of another.
    Fence(ContextId, bool),
    Post(Epoch),
    Complete(Epoch),
    /// With the sender, and the token in the message's header.
    Message(Process, u32),
    /// From the receive of such a message back to its synchronous send.
    Reply(Process, u32),
    /// What a rank's request has gathered for whoever completes it.
    Request(Process, i32),
    /// A rank's mutex, atomic variable or OpenMP construct, by its address.
    Object(Process, u64),
}

/// The epochs of post, start, complete and wait between two ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Epoch {
    pub window: ContextId,
    pub target: Process,
    pub origin: Process,
}

/// A load or store of the program's, or several adjacent ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Touch {
    pub site: Site,
    pub bytes: Bytes,
    pub writes: bool,
    /// Volatile or atomic: the program expects the memory to change under it.
    pub volatile: bool,
    /// A store that stands for freeing the memory.
    pub frees: bool,
    /// The program's own access to what may be a window.
    pub in_window: bool,
    /// A load that is shown an earlier value.
    pub is_stale: bool,
    /// What a store overwrites.
    pub replaced: Option<Word>,
}

/// A read that is willing to see an earlier value.
#[derive(Clone, Copy, Debug)]
pub enum Reader {
    Load(Site, Bytes),
    Fetch(OperationId),
}

/// What a one-sided operation does at its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RmaTarget {
    pub window: ContextId,
    pub target: Process,
    pub action: Action,
    /// The rank in whose address space the target's bytes are given.
    pub space: Process,
    /// Where the window starts there, unless it is dynamic.
    pub base: Option<u64>,
    /// The window's `accumulate_ops` is `same_op`.
    pub same_op: bool,
}

/// What a read or write does to a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileUse {
    /// The same for every opening of one file.
    pub file: u64,
    /// The same for the handles from one `MPI_File_open`.
    pub opening: ContextId,
    pub writes: bool,
    pub is_atomic: bool,
}

/// What a synchronisation call completes.
#[derive(Clone, Copy, Debug)]
pub struct Flush {
    pub window: ContextId,
    /// `None` for every target.
    pub target: Option<Process>,
    pub is_local: bool,
}

/// Which of an operation's memory is meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// A buffer at the origin that is read.
    Source,
    /// A buffer at the origin that is written.
    Sink,
    Target,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// The next part of the executable's path.
    Program(Text),
    /// Begins to describe a site that calls MPI.
    Call {
        site: Site,
        name: Text,
    },
    /// The next return address of that call, as an offset in the executable.
    Frame {
        site: Site,
        offset: u64,
    },
    /// These addresses now stand for a range of the shared heap, or no longer do.
    Mapped {
        bytes: Bytes,
        offset: Option<u64>,
    },

    Touch(Touch),
    /// The memory has a new owner, which is ordered after the last one by means that are not seen.
    Forget(Bytes),
    /// The thread has made its latest load, and now calls MPI or sleeps, or else is only interrupted.
    Loaded {
        calls: bool,
    },
    /// The rank waits to hear which earlier value the read may see in place of this one.
    Ask(Reader, Word),

    /// A one-sided operation begins, or without a target a nonblocking send or receive.
    Issue {
        id: OperationId,
        site: Site,
        rma: Option<RmaTarget>,
        has_request: bool,
    },
    Covers {
        id: OperationId,
        part: Part,
        bytes: Bytes,
    },
    /// The operation now really writes its target, which the program may notice by reading.
    Written {
        id: OperationId,
        replaced: Option<Word>,
    },
    /// The operation has really read its target.
    Fetched {
        id: OperationId,
        is_stale: bool,
    },
    CompleteAtOrigin(OperationId),
    CompleteAtTarget(OperationId),
    /// The program lets go of a one-sided operation's request, and has `seen` it complete or not.
    RequestEnded {
        id: OperationId,
        seen: bool,
    },
    /// A call would have completed the rank's operations, had another thread's not done so first.
    Flushed(Flush),
    /// The operation will be complete at its target with the next `EndExposure` of the key.
    CompleteOn {
        id: OperationId,
        key: Key,
    },
    EndExposure(Key),

    /// The rank opens, synchronizes or closes a file.
    FileSynced(ContextId),
    FileIssue(OperationId, Site, FileUse),
    /// With offsets in the file.
    FileCovers(OperationId, Bytes),
    FileComplete(OperationId),

    /// Adds all that the thread has done or knows of to the key.
    Release(Key),
    Acquire(Key),
    Pass {
        from: Key,
        to: Key,
    },
    Drop(Key),
    /// From here on the rank's threads count as one.
    MergeThreads,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub process: Process,
    /// Numbers the rank's threads. Those of unknown origin count as thread 0.
    pub thread: u32,
    pub event: Event,
}
