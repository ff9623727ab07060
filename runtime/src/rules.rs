//! The rules of MPI 4.1 that every run checks. Names are stable: cases and snapshots hold them.

use crate::abi::{Int, class};

pub struct Rule {
    pub name: &'static str,
    pub section: &'static str,
    /// What the call returns under `MPI_ERRORS_RETURN`.
    pub class: Int,
}

macro_rules! rules {
    ($($rule:ident = $name:literal, $section:literal, $class:ident;)+) => {
        $(pub static $rule: Rule = Rule { name: $name, section: $section, class: class::$class };)+
    };
}

rules! {
    OUTSIDE_INIT = "call-outside-init", "11.2", OTHER;
    INVALID_ARGUMENT = "invalid-argument", "2.3", ARG;
    ALIASED_BUFFERS = "aliased-buffers", "2.3", BUFFER;

    INVALID_COMM = "invalid-handle", "2.5.1", COMM;
    INVALID_GROUP = "invalid-handle", "2.5.1", GROUP;
    INVALID_DATATYPE = "invalid-handle", "2.5.1", TYPE;
    INVALID_WINDOW = "invalid-handle", "2.5.1", WIN;
    INVALID_REQUEST = "invalid-handle", "2.5.1", REQUEST;
    INVALID_OP = "invalid-handle", "2.5.1", OP;
    INVALID_INFO = "invalid-handle", "2.5.1", INFO;
    INVALID_KEYVAL = "invalid-handle", "2.5.1", KEYVAL;
    INVALID_ERRHANDLER = "invalid-handle", "2.5.1", ARG;
    INVALID_FILE = "invalid-handle", "2.5.1", FILE;
    INVALID_SESSION = "invalid-handle", "2.5.1", SESSION;

    INVALID_BUFFER = "invalid-buffer", "3.2.2", BUFFER;
    INVALID_COUNT = "invalid-count", "3.2.2", COUNT;
    INVALID_RANK = "invalid-rank", "3.2.3", RANK;
    INVALID_TAG = "invalid-tag", "3.2.3", TAG;
    TRUNCATED = "truncated-message", "3.2.4", TRUNCATE;
    TYPE_MISMATCH = "type-mismatch", "3.3.1", TYPE;
    EARLY_READY_SEND = "early-ready-send", "3.4", OTHER;
    BUFFER_EXHAUSTED = "send-buffer-exhausted", "3.6", BUFFER;
    REQUEST_STATE = "wrong-request-state", "3.9", REQUEST;
    INVALID_PARTITION = "invalid-partition", "4.2.2", ARG;
    PARTITION_READY_TWICE = "partition-ready-twice", "4.2.2", REQUEST;
    PARTITION_NEVER_READY = "partition-never-ready", "4.2.2", REQUEST;
    PARTITIONED_AMOUNT = "partition-mismatch", "4.2.1", TRUNCATE;
    UNCOMMITTED = "uncommitted-datatype", "5.1.9", TYPE;
    PACK_OVERFLOW = "truncated-message", "5.2", TRUNCATE;

    INVALID_ROOT = "invalid-rank", "6.1", ROOT;
    UNDEFINED_REDUCTION = "undefined-reduction", "6.9.2", OP;
    COLLECTIVE_MISMATCH = "collective-mismatch", "6.14", OTHER;
    COLLECTIVE_AMOUNT = "collective-mismatch", "6.1", TRUNCATE;
    NOT_A_SUBGROUP = "invalid-argument", "7.4.2", GROUP;
    COMM_KIND = "wrong-communicator-kind", "7.6", COMM;
    INVALID_TOPOLOGY = "invalid-topology", "8.5", TOPOLOGY;
    INVALID_DIMS = "invalid-topology", "8.5", DIMS;
    INVALID_BASE = "invalid-argument", "9.2", BASE;
    INVALID_INFO_KEY = "invalid-argument", "10", INFO_KEY;
    INVALID_INFO_VALUE = "invalid-argument", "10", INFO_VALUE;
    MISSING_INFO_KEY = "invalid-argument", "10", INFO_NOKEY;

    INVALID_SIZE = "invalid-argument", "12.2.1", SIZE;
    INVALID_UNIT = "invalid-argument", "12.2.1", DISP;
    WRONG_FLAVOR = "wrong-window-flavor", "12.2", RMA_FLAVOR;
    INVALID_ATTACH = "invalid-attach", "12.2.4", RMA_ATTACH;
    OUTSIDE_ATTACHED = "access-outside-attached-memory", "12.2.4", RMA_RANGE;
    FREED_IN_EPOCH = "window-freed-in-epoch", "12.2.5", RMA_SYNC;
    NEGATIVE_DISPLACEMENT = "access-outside-window", "12.3.1", DISP;
    OUTSIDE_WINDOW = "access-outside-window", "12.3.1", RMA_RANGE;
    RMA_TYPE_MISMATCH = "type-mismatch", "12.3.1", TYPE;
    RMA_TRUNCATED = "truncated-message", "12.3.1", TRUNCATE;
    ACCUMULATE_TYPE = "invalid-accumulate", "12.3.4", TYPE;
    ACCUMULATE_OP = "invalid-accumulate", "12.3.4", OP;
    REQUEST_OUTSIDE_PASSIVE = "operation-outside-epoch", "12.3.5", RMA_SYNC;
    OUTSIDE_EPOCH = "operation-outside-epoch", "12.5", RMA_SYNC;
    MISNESTED = "misnested-synchronization", "12.5", RMA_SYNC;
    UNMATCHED = "unmatched-synchronization", "12.5", RMA_SYNC;
    INVALID_LOCK_TYPE = "invalid-argument", "12.5.3", LOCKTYPE;
    FLUSH_OUTSIDE_PASSIVE = "flush-outside-passive-epoch", "12.5.4", RMA_SYNC;
    INVALID_ASSERTION = "invalid-argument", "12.5.5", ASSERT;
    FALSE_ASSERTION = "false-assertion", "12.5.5", RMA_SYNC;

    INVALID_AMODE = "invalid-access-mode", "14.2.1", AMODE;
    WRITE_TO_READ_ONLY = "invalid-access-mode", "14.2.1", READ_ONLY;
    READ_FROM_WRITE_ONLY = "invalid-access-mode", "14.2.1", ACCESS;
    SEQUENTIAL_FILE = "invalid-access-mode", "14.2.1", UNSUPPORTED_OPERATION;
    FILE_ARGUMENTS_DIFFER = "collective-mismatch", "14.6.4", NOT_SAME;
    INVALID_VIEW = "invalid-view", "14.3", IO;
    INVALID_OFFSET = "invalid-argument", "14.4.1", ARG;
    ETYPE_MISMATCH = "type-mismatch", "14.6.6", TYPE;
    SPLIT_COLLECTIVE = "unmatched-split-collective", "14.4.5", IO;

    // Only `check` finds these.
    SHORT_BUFFER = "buffer-too-short", "3.2.2", BUFFER;
    DANGLING_BUFFER = "dangling-buffer", "3.2.2", BUFFER;
    DANGLING_WINDOW = "dangling-buffer", "12.2.5", BUFFER;
    BUFFER_TYPE = "buffer-type-mismatch", "3.3.1", TYPE;
    FILE_IN_USE = "unfinished-operation", "14.6.1", FILE_IN_USE;
    FILE_RACE = "file-race", "14.6.1", IO;
    MESSAGE_BUFFER_RACE = "buffer-race", "3.7.2", BUFFER;
    OVERLAPPING_ENTRIES = "overlapping-entries", "5.1", TYPE;
    UNFINISHED = "unfinished-operation", "11.2.2", OTHER;
    ORIGIN_BUFFER_RACE = "buffer-race", "12.3", RMA_CONFLICT;
    WINDOW_RACE = "window-race", "12.7", RMA_CONFLICT;
    CONFLICTING_ACCUMULATES = "conflicting-accumulates", "12.7.1", RMA_CONFLICT;
}
