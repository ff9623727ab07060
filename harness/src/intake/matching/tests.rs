//! Real logs, and some made-up ones, against the real catalogue.

use std::fs;
use std::sync::LazyLock;

use super::*;
use crate::engine::targets::{case_files_in, load};
use crate::intake::document::Document;
use crate::model::Case;

/// The best match, and any further one that rests on other evidence.
fn matches(text: impl AsRef<[u8]>) -> Vec<String> {
    static CATALOGUE: LazyLock<Vec<Case>> = LazyLock::new(|| {
        let files = case_files_in(concat!(env!("CARGO_MANIFEST_DIR"), "/cases").as_ref()).unwrap();
        files.iter().map(|file| load(file).unwrap()).collect()
    });
    let mut found = rank(&Document::parse(text.as_ref()), &CATALOGUE);
    found.dedup_by(|next, best| next.evidence == best.evidence && next.score < best.score);
    found.iter().map(|found| found.case.name.clone()).collect()
}

/// How the names of logs begin, for those that hold the library's own words or a stack.
const TELLING_LOGS: [(&str, &str); 17] = [
    ("acc_pair_many.", "acc-pair-many"),
    ("attach_disp0.debian-openmpi", "attach-disp0"),
    ("attach_disp0.openmpi", "attach-disp0"),
    ("attach_race.", "attach-race"),
    ("bw_cma_denied.", "cma-denied"),
    ("bw_small_shm.", "small-shm"),
    ("cas64_allocate.", "cas64-allocate"),
    ("cuda_warning.", "cuda-warning"),
    ("cxx_link.", "cxx-link"),
    ("isend_window_huge.", "many-requests"),
    ("many_gets_oneway.", "many-gets"),
    ("pscw_empty_group.", "pscw-empty-group"),
    ("rgetacc_noop_byte.", "rgetacc-noop-byte"),
    ("self_send_freed.", "self-send-freed"),
    ("struct_count_large.", "struct-count-large"),
    ("tvec.", "rma-counter-assert"),
    ("win_create.", "win-create-fails"),
];

/// Each log's name and text, and its case if it must be found.
fn logs() -> Vec<(String, String, Option<&'static str>)> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/logs"))
        .unwrap()
        .map(Result::unwrap);
    let mut logs: Vec<_> = files
        .map(|file| (file.file_name().into_string().unwrap(), file.path()))
        .filter(|(name, _)| name.ends_with(".txt"))
        .map(|(name, path)| {
            let case = TELLING_LOGS
                .into_iter()
                .find(|(start, _)| name.starts_with(start))
                .map(|(_, case)| case);
            (name, fs::read_to_string(path).unwrap(), case)
        })
        .collect();
    logs.sort();
    logs
}

#[test]
fn real_logs_find_their_own_case_and_no_other() {
    for (name, text, case) in logs() {
        let found = matches(text);
        let own = name.split('.').next().unwrap().replace('_', "-");
        match case {
            Some(case) => assert_eq!(found, [case], "{name}"),
            None => assert!(found.is_empty() || found == [own], "{name}: {found:?}"),
        }
    }
}

#[test]
fn wrapping_quoting_and_paths_do_not_matter() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, text, case) in logs() {
        let Some(case) = case else { continue };
        let text = text
            .replace("vm:", "n042.cluster.example.org:")
            .replace("/prefix/", "/sw/some where/")
            .replace("file src/", "file ../../build/src/")
            .replace("at line ", "at line 1");
        let width = random.usize(30..80);
        let mut quoted = String::from("It ends like this:\r\n> >");
        for word in text.split_whitespace() {
            if quoted.rsplit('\n').next().unwrap().len() + word.len() > width {
                quoted.push_str("\r\n> >");
            }
            quoted.push_str(&format!(" {word}"));
        }
        assert_eq!(matches(quoted), [case], "{name} quoted at {width}");
        let rows = text.lines().flat_map(|line| line.as_bytes().chunks(width));
        let folded = rows.collect::<Vec<_>>().join(&b'\n');
        assert_eq!(matches(folded), [case], "{name} folded at {width}");
    }
}

#[test]
fn unknown_failures_match_nothing() {
    for text in [
        "",
        "Segmentation fault (core dumped)",
        "Bus error",
        "mpirun detected that one or more processes exited with non-zero status\nExit code: 1",
        "[a:1] Signal: Segmentation fault (11)\n[a:1] [ 2] libmpi.so.40(PMPI_Allgather+0x1)[0x2]",
        "Caught signal 11\n 3 libmpich.so.12(MPI_Reduce+0x1) [0x2]",
        "Our job hangs in MPI_Waitall.",
        "Open MPI 4.0.1 hangs.",
        "It does not hang in MPI_Dist_graph_create, it is only slow.",
        "Assertion failed in file src/mpid/ch3/src/ch3u_handle_send_req.c at line 71: win_ptr->lock_count >= 0",
        "Assertion failed in file src/mpid/ch3/src/ch3u_rma_sync.c at line 71: win_ptr->at_completion_counter >= 0",
        "Assertion failed in file src/include/mpir_request.h at line 446: sreq != NULL",
        "*** An error occurred in MPI_Win_free\n*** MPI_ERR_WIN: invalid window",
        "*** An error occurred in MPI_Win_create\n*** MPI_ERR_SIZE: invalid size",
        "*** An error occurred in MPI_Recv\n*** MPI_ERR_TYPE: invalid datatype",
        "main.c:(.text+0x1): undefined reference to `MPI_Init'",
        "got 1 2 3 4 5 6 7 8 9, want 0",
    ] {
        assert_eq!(matches(text), [""; 0], "{text}");
    }
}

#[test]
fn prose_can_be_enough() {
    for (text, case) in [
        (
            "Assertion failed in file ch3_progress.c at line 9: !vc_ch->recv_active",
            "nemesis-payload-assert",
        ),
        (
            "Subject: assert(win_ptr->at_completion_counter>=0) fails\n\nWhy?",
            "rma-counter-assert",
        ),
        (
            "Now and then we hang in MPI_Dist_graph_create.",
            "dist-graph-loop",
        ),
        ("Open MPI 4.0.1 is stuck in MPI_Waitall.", "bw-hang"),
    ] {
        assert_eq!(matches(text), [case]);
    }
}
