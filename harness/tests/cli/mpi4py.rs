//! Scripts that use mpi4py's wheel, which opens its MPI with `dlopen`.

use serde_json::Value;

use crate::outcomes::{INTEL, OPEN_MPI_5};
use crate::support::{Need::*, Project, Test, test};

const PYTHON: &str = "python-mpi4py";

pub const TESTS: &[Test] = &[
    test!(
        a_correct_script_passes,
        Program(PYTHON),
        Mpi(OPEN_MPI_5),
        Mpi(INTEL),
        Mpi("system:openmpi")
    ),
    test!(check_applies_the_rules_that_need_no_loads, Program(PYTHON)),
    test!(
        another_mpis_library_is_an_error,
        Program(PYTHON),
        Mpi("system:openmpi"),
        Mpi("system:mpich")
    ),
    test!(
        an_exception_on_one_rank_explains_the_hang,
        Program(PYTHON),
        Mpi(OPEN_MPI_5)
    ),
    test!(
        a_function_that_the_mpi_lacks_is_a_skip,
        Program(PYTHON),
        Mpi("system:openmpi")
    ),
];

fn run(mpi: &str, body: &str) -> Value {
    let python = which::which(PYTHON).unwrap().display().to_string();
    let project = Project::new();
    project.write(
        "t.py",
        format!("from mpi4py import MPI\nworld = MPI.COMM_WORLD\n{body}\n"),
    );
    let args = [
        "run", &python, "--mpi", mpi, "--stall", "1s", "--json", "--", "t.py",
    ];
    project.run(&args).one()
}

fn a_correct_script_passes() {
    for mpi in ["bundled", "system:openmpi", OPEN_MPI_5, INTEL] {
        let result = run(mpi, "assert world.allreduce(1) == 2");
        assert_eq!(result["verdict"], "passed", "{result:#}");
    }
}

fn check_applies_the_rules_that_need_no_loads() {
    let python = which::which(PYTHON).unwrap().display().to_string();
    let project = Project::new();
    project.write(
        "t.py",
        "import sys\nfrom mpi4py import MPI\nwin = MPI.Win.Allocate(2, comm=MPI.COMM_WORLD)\nwin.Fence()\n\
         win.Put(b'x', 0, MPI.COMM_WORLD.rank * int(sys.argv[1]))\nwin.Fence()\nwin.Free()\n",
    );
    let check = |distance| project.run(&["check", &python, "--", "t.py", distance]);
    check("1")
        .exits(0)
        .says("loads and stores, as it is prebuilt");
    check("0").exits(1).says("window-race in MPI_Put");
}

/// Debian's MPICH has no `libmpi.so.12`, so the wheel takes Open MPI's library.
fn another_mpis_library_is_an_error() {
    let result = run("system:mpich", "world.allreduce(1)");
    let reason = result["reason"].to_string();
    assert!(reason.contains("is not the library of"), "{result:#}");
}

fn an_exception_on_one_rank_explains_the_hang() {
    let result = run(
        OPEN_MPI_5,
        "if world.rank: raise ValueError('bad shape')\nworld.Barrier()",
    );
    assert_eq!(result["outcomes"][0]["kind"], "hang", "{result:#}");
    assert_eq!(result["outcomes"][0]["detail"], "ValueError: bad shape");
}

fn a_function_that_the_mpi_lacks_is_a_skip() {
    let lacking = run("system:openmpi", "MPI.Session.Init()");
    assert_eq!(lacking["verdict"], "skipped", "{lacking:#}");
    assert_eq!(
        run("system:openmpi", "raise NotImplementedError")["verdict"],
        "failed"
    );
}
