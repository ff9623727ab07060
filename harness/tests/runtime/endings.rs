//! How a job ends, and what it says.

use crate::{PREFIX, Program};
use std::path::Path;

#[test]
fn a_failing_rank_ends_the_job_and_leaves_no_process() {
    Program::build("endings").both_ways(failing_ranks);
}

fn failing_ranks(program: &Program) {
    for (how, status, line) in [
        ("signal", 138, "mpiexec: rank 2 died of signal SIGUSR1"),
        ("abort", 7, r"mpi\[2\]: MPI_Abort with code 7"),
        (
            "exit",
            1,
            "mpiexec: rank 2 exited with status 0 without MPI_Finalize",
        ),
        ("fail", 3, "mpiexec: rank 2 exited with status 3"),
        (
            "unsupported",
            44,
            r"mpi\[2\]: unsupported function MPI_Open_port",
        ),
    ] {
        let ending = program.run(3, &[how]);
        ending.fails(status, line);
        let pids: Vec<_> = ending
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("pid "))
            .collect();
        assert_eq!(pids.len(), 3, "output was lost: {ending:?}");
        assert!(
            !pids.iter().any(|pid| Path::new("/proc").join(pid).exists()),
            "{how}"
        );
    }
}

#[test]
fn a_deadlock_says_who_waits_for_whom() {
    Program::build("endings").both_ways(deadlocks);
}

fn deadlocks(program: &Program) {
    let cycle = [
        "MPI_Recv for rank 1 to send tag 5",
        "MPI_Recv for rank 0 to send tag 5",
    ];
    for (how, waits) in [
        ("cycle", cycle),
        ("threaded-cycle", cycle),
        (
            "lone-fence",
            [
                "MPI_Win_fence for rank 1 to call MPI_Win_fence",
                "MPI_Finalize for rank 0 to call MPI_Finalize",
            ],
        ),
        (
            "held-lock",
            [
                "MPI_Win_lock for whoever has locked the window of rank 1",
                "MPI_Win_lock for whoever has locked the window of rank 0",
            ],
        ),
        (
            "no-post",
            [
                "MPI_Win_start for rank 1 to call MPI_Win_post",
                "MPI_Win_start for rank 0 to call MPI_Win_post",
            ],
        ),
    ] {
        let line = |rank: usize| {
            format!(
                r"mpiexec: rank {rank} waits in {} at .+\.[ch]:\d+",
                waits[rank]
            )
        };
        program
            .run(2, &[how])
            .fails(1, &format!("mpiexec: deadlock\n{}\n{}", line(0), line(1)));
    }
}

#[test]
fn a_singleton_reports_its_own_deadlock() {
    let ending = Program::build("endings").execute(&["./program", "cycle"]);
    ending.fails(
        1,
        "mpiexec: deadlock\nmpiexec: rank 0 waits in MPI_Recv for rank 0 to send tag 5 at .+",
    );
}

#[test]
fn a_slow_rank_is_no_deadlock() {
    Program::build("endings").both_ways(|it| it.run(3, &["slow"]).passes());
}

#[test]
fn the_launcher_takes_wrappers_and_names_bad_input() {
    let (program, mpiexec) = (Program::build("endings"), format!("{PREFIX}/bin/mpiexec"));
    let launch = |arguments: &[&str]| program.execute(&[&[&*mpiexec], arguments].concat());
    launch(&["-np", "2", "sh", "-c", "./program; exit"]).passes();
    launch(&["-n", "0", "./program"]).fails(
        2,
        "mpiexec: -n takes a number from 1 to 1024, not '0'\nusage: .+",
    );
    launch(&["-n", "2", "./absent"]).fails(127, "mpiexec: cannot run ./absent: No such file.+");
    let one_never_starts = ["-n", "2", "sh", "-c", "[ $PMI_RANK = 1 ] || exec ./program"];
    launch(&one_never_starts).fails(
        1,
        "mpiexec: rank 1 exited with status 0 without MPI_Finalize",
    );
}
