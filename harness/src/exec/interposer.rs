//! The call interposer (`interposer.c`): its source, how a job is given it, and its table.

use std::fmt::Write;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::environment::Environment;
use super::watch::RankExit;
use crate::model::{Context, Result};

pub const LIBRARY: &str = "libmpi-interposer.so";
pub(super) const TABLE: &str = "calls";
const HEADER_BYTES: usize = 4096;
const SLOT_BYTES: usize = 64;

/// The calls that communicate or may wait, without `MPI_`. Local queries are left out, so that
/// calling `MPI_Wtime` in a polling loop does not count as activity. After a colon stands the
/// position, from 0, of the argument that is zero when a test or probe found nothing.
const CALLS: &str = "Init Init_thread Finalize Abort Session_init Session_finalize \
    Test:1 Testall:2 Testany:3 Testsome:2 Iprobe:3 Improbe:3 Win_test:1 Request_get_status:1 Parrived:2 \
    Wait Waitall Waitany Waitsome Probe Mprobe Cancel Start Startall Request_free Buffer_detach \
    Send Bsend Rsend Ssend Isend Ibsend Irsend Issend Recv Irecv Mrecv Imrecv \
    Sendrecv Sendrecv_replace Isendrecv Isendrecv_replace Pready \
    Barrier Bcast Gather Gatherv Scatter Scatterv Allgather Allgatherv Alltoall Alltoallv Alltoallw \
    Reduce Allreduce Reduce_scatter Reduce_scatter_block Scan Exscan Reduce_local \
    Ibarrier Ibcast Igather Igatherv Iscatter Iscatterv Iallgather Iallgatherv Ialltoall Ialltoallv Ialltoallw \
    Ireduce Iallreduce Ireduce_scatter Ireduce_scatter_block Iscan Iexscan \
    Neighbor_allgather Neighbor_allgatherv Neighbor_alltoall Neighbor_alltoallv Neighbor_alltoallw \
    Comm_dup Comm_dup_with_info Comm_idup Comm_create Comm_create_group Comm_create_from_group Comm_split \
    Comm_split_type Comm_free Comm_disconnect Comm_spawn Comm_spawn_multiple Comm_accept Comm_connect \
    Intercomm_create Intercomm_merge Cart_create Cart_sub Graph_create Dist_graph_create Dist_graph_create_adjacent \
    Win_create Win_allocate Win_allocate_shared Win_create_dynamic Win_attach Win_detach Win_free \
    Put Get Accumulate Get_accumulate Fetch_and_op Compare_and_swap Rput Rget Raccumulate Rget_accumulate \
    Win_fence Win_post Win_start Win_complete Win_wait Win_lock Win_unlock Win_lock_all Win_unlock_all \
    Win_flush Win_flush_all Win_flush_local Win_flush_local_all Win_sync \
    Type_commit Type_free Pack Unpack \
    File_open File_close File_sync File_set_view File_set_size File_read File_write File_read_at File_write_at \
    File_read_all File_write_all File_read_at_all File_write_at_all File_read_ordered File_write_ordered";

fn calls() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    CALLS.split_whitespace().map(|call| {
        call.split_once(':')
            .map_or((call, None), |(name, flag)| (name, Some(flag)))
    })
}

/// Calls are numbered from 1.
pub(super) fn call_name(number: i32) -> Option<String> {
    calls()
        .nth(usize::try_from(number).ok()?.checked_sub(1)?)
        .map(|(name, _)| format!("MPI_{name}"))
}

pub fn source() -> String {
    let mut source = String::from(include_str!("interposer.c"));
    for ((name, flag), number) in calls().zip(1..) {
        let role = match (name, flag) {
            ("Finalize" | "Session_finalize", _) => "FINALIZE",
            ("Abort", _) => "ABORTS",
            (_, Some(_)) => "POLL",
            _ => "PLAIN",
        };
        // Fortran bindings call PMPI_ names directly, so they are wrapped too.
        let fortran = ["_", "_f08_", "_f08ts_"]
            .map(|ending| (format!("mpi_{}{ending}", name.to_lowercase()), 1));
        for (symbol, is_fortran) in [(format!("MPI_{name}"), 0)].into_iter().chain(fortran) {
            let _ = writeln!(
                source,
                "WRAP({symbol}, {number}, {role}, {}, {is_fortran})",
                flag.unwrap_or("0")
            );
        }
    }
    source
}

/// Preloads the interposer in `folder`. It does nothing in a process that is not a rank.
pub fn preload(env: &mut Environment, folder: &Path) {
    // By name alone, because LD_PRELOAD cannot hold a path with spaces.
    env.prepend("LD_PRELOAD", Path::new(LIBRARY));
    env.prepend("LD_LIBRARY_PATH", folder);
    // AddressSanitizer otherwise refuses to run behind any preloaded library.
    env.prepend("ASAN_OPTIONS", Path::new("verify_asan_link_order=0"));
}

pub(super) fn connect(env: &mut Environment, table: &Path, output: &Path) {
    env.set("MPIREPRO_CALL_TABLE", table.display());
    env.set("MPIREPRO_OUTPUT", output.display());
}

pub(super) fn delay(env: &mut Environment, limit: Duration, seed: u64) {
    env.set(
        "MPIREPRO_DELAY",
        format_args!("{seed} {}", limit.as_nanos()),
    );
}

/// One thread's line in the table.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize, serde::Serialize)]
pub(super) struct Slot {
    pub completed: u64,
    pub empty_polls: u64,
    pub pid: i32,
    pub tid: i32,
    pub rank: i32,
    pub call: i32,
    pub empty_poll: i32,
    pub finalized: bool,
    pub exit: Option<RankExit>,
}

#[derive(Debug, Default)]
pub(super) struct TableContents {
    /// Processes that the launcher started as ranks, whether or not they reached MPI.
    pub processes: u32,
    /// More threads called MPI than the table has slots for.
    pub overflowed: bool,
    pub library: Option<PathBuf>,
    pub slots: Vec<Slot>,
}

#[derive(Debug)]
pub(super) struct Table {
    file: File,
    bytes: Vec<u8>,
}

impl Table {
    pub fn create(path: &Path, ranks: u32) -> Result<Self> {
        let file = File::options()
            .read(true)
            .write(true)
            .create_new(true)
            .open(path);
        file.and_then(|file| Self::in_file(file, ranks))
            .cannot_at("write", path)
    }

    pub fn in_file(file: File, ranks: u32) -> std::io::Result<Self> {
        let bytes = vec![0; HEADER_BYTES + SLOT_BYTES * (128 + 16 * ranks as usize)];
        // Written out, not sparse: on a full disk a rank's first store would be a SIGBUS.
        file.write_all_at(&bytes, 0)?;
        Ok(Self { file, bytes })
    }

    pub fn read(&mut self) -> TableContents {
        if self.file.read_exact_at(&mut self.bytes, 0).is_err() {
            return TableContents::default();
        }
        let (header, slots) = self.bytes.split_at(HEADER_BYTES);
        let threads = u32::from_ne_bytes(field(header, 4)) as usize;
        let library = std::ffi::CStr::from_bytes_until_nul(&header[8..])
            .ok()
            .filter(|path| !path.is_empty());
        TableContents {
            processes: u32::from_ne_bytes(field(header, 0)),
            overflowed: threads > slots.len() / SLOT_BYTES,
            library: library.map(|path| path.to_string_lossy().into_owned().into()),
            slots: slots
                .chunks(SLOT_BYTES)
                .take(threads)
                .map(Slot::decode)
                .filter(|slot| slot.pid != 0)
                .collect(),
        }
    }
}

impl Slot {
    fn decode(bytes: &[u8]) -> Self {
        let int = |index: usize| i32::from_ne_bytes(field(bytes, 16 + 4 * index));
        Self {
            completed: u64::from_ne_bytes(field(bytes, 0)),
            empty_polls: u64::from_ne_bytes(field(bytes, 8)),
            pid: int(0),
            tid: int(1),
            rank: int(2),
            call: int(3),
            empty_poll: int(4),
            finalized: int(5) != 0,
            exit: match int(6) {
                1 => Some(RankExit::ByProgram(int(7))),
                2 => Some(RankExit::ByLibrary(int(7))),
                3 => Some(RankExit::Abort(int(7))),
                _ => None,
            },
        }
    }
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[offset + index])
}
