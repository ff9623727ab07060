//! `fuzz`, on the bundled runtime, its fault models and a real MPI.

use serde_json::{Value, json};

use crate::outcomes::{INTEL, MVAPICH, OPEN_MPI_5};
use crate::support::{Need::*, Project, Test, test};

const OPEN_MPI_4_0: &str = "openmpi@4.0.1=hc99cbb1_2";
const MPICH_5: [&str; 2] = ["mpich@5.0.2=h76636b3_0", "mpich@5.0.1=hfbb40bb_4"];

pub const TESTS: &[Test] = &[
    test!(the_bundled_runtime_gives_no_finding),
    test!(a_fault_model_is_found_and_labelled),
    test!(
        a_real_bug_becomes_a_case_and_is_then_avoided,
        Mpi(OPEN_MPI_5),
        Mpi("system:mpich")
    ),
    test!(
        a_bug_that_the_catalogue_lacks_is_exit_1,
        Mpi(OPEN_MPI_4_0),
        Mpi(OPEN_MPI_5)
    ),
    test!(
        a_crash_that_needs_earlier_calls_is_found,
        Mpi(INTEL),
        Mpi(OPEN_MPI_5)
    ),
    test!(
        the_checker_clears_a_finding_that_no_control_can_run,
        Mpi(OPEN_MPI_5),
        Mpi(OPEN_MPI_4_0)
    ),
    test!(
        two_failing_controls_outvote_the_checker,
        Mpi(MPICH_5[0]),
        Mpi(MPICH_5[1]),
        Mpi(MVAPICH)
    ),
    test!(
        an_mpi_is_not_its_own_control_under_another_name,
        Mpi(OPEN_MPI_5)
    ),
    test!(
        ranks_that_act_as_if_apart_give_no_false_finding,
        Mpi("system:mpich")
    ),
    test!(bad_input_is_named),
];

/// The findings, and the summary.
fn fuzz(project: &Project, line: &str, exit: i32) -> (Vec<Value>, Value) {
    let mut lines = project
        .run_line(&format!("fuzz --json {line}"))
        .exits(exit)
        .json();
    let summary = lines.pop().unwrap();
    assert_eq!(summary["kind"], "fuzz");
    (lines, summary)
}

fn the_bundled_runtime_gives_no_finding() {
    let project = Project::new();
    let (findings, summary) = fuzz(&project, "--mpi bundled --seed 1 --scenarios 5000", 0);
    assert_eq!(findings, [] as [Value; 0]);
    assert_eq!(summary["set_aside"], json!([]));
    assert_eq!(summary["scenarios"], 5000);
    assert_eq!(summary["left_out"], json!([]));
}

fn a_fault_model_is_found_and_labelled() {
    let project = Project::new();
    let line = "--mpi bundled+no-window-backend --area one-sided -n 1 --seed 1 --scenarios 100 --from-scratch --jobs 2";
    let (findings, summary) = fuzz(&project, line, 0);
    let [finding] = &findings[..] else {
        panic!("{findings:#?}")
    };
    assert_eq!(finding["known"], "win-create-fails");
    assert!(finding["modelled"] == true && summary["modelled"] == true);
    let rerun = project.run(&["run", "findings", "--mpi", "modelled"]);
    rerun.exits(0).says("reproduced (modelled)");
}

/// Open MPI garbles a partitioned transfer whose datatype has gaps.
fn a_real_bug_becomes_a_case_and_is_then_avoided() {
    let project = Project::new();
    let line = format!(
        "--mpi {OPEN_MPI_5} --control system:mpich --area point-to-point -n 2 --scenarios 120 --from-scratch"
    );
    let (findings, _) = fuzz(&project, &format!("{line} --seed 1"), 0);
    let partitioned = findings
        .iter()
        .find(|it| it["triggers"].to_string().contains("partitioned"));
    let finding = partitioned.unwrap_or_else(|| panic!("{findings:#?}"));
    assert_eq!(finding["known"], "precv-derived");
    let (path, name) = (
        finding["path"].as_str().unwrap(),
        finding["case"].as_str().unwrap(),
    );
    let source = project.read(&format!("{path}/{}.c", name.replace('-', "_")));
    assert!(
        source.lines().count() <= 60 && source.contains("MPI_Psend_init("),
        "{source}"
    );
    let verdicts = project
        .run(&["run", path, "--mpi", "bundled,pinned", "--json"])
        .exits(0)
        .json();
    let verdicts = Vec::from_iter(verdicts.iter().map(|it| &it["verdict"]));
    assert_eq!(verdicts, ["passed", "reproduced", "passed"]);

    // The same scenarios again, with only the cases to go by.
    std::fs::remove_file(project.path("findings/fuzz.json")).unwrap();
    let (findings, again) = fuzz(&project, &format!("{line} --seed 1"), 0);
    assert_eq!(findings, [] as [Value; 0]);
    assert!(again["avoided"].as_u64() > Some(0), "{again:#}");
    let resumed = project.run_line(&format!("fuzz --mpi {OPEN_MPI_5} --for 1ms --json"));
    assert_eq!(
        resumed.exits(0).says("going on from round").one()["seed"],
        1
    );
}

/// This release packs a long as 8 bytes of external32, where 4 are due.
fn a_bug_that_the_catalogue_lacks_is_exit_1() {
    let line = format!(
        "--mpi {OPEN_MPI_4_0} --control {OPEN_MPI_5} --area datatypes -n 1 --seed 1 --scenarios 300"
    );
    let (findings, summary) = fuzz(&Project::new(), &line, 1);
    let is_it = |it: &Value| {
        it["known"].is_null()
            && it["title"]
                .to_string()
                .contains("8-byte elements, external32")
    };
    assert!(
        findings.iter().any(is_it) && summary["new"] != 0,
        "{findings:#?}"
    );
}

fn a_crash_that_needs_earlier_calls_is_found() {
    let others = [
        "derived type",
        "neighborhood",
        "MPI_Testall",
        "gather",
        "several epochs",
        "MPI_PROC_NULL",
    ];
    let progress = json!({INTEL: {"seed": 1, "round": 0, "avoided": others.map(|it| [it])}});
    let project = Project::new();
    project.write("findings/fuzz.json", progress.to_string());
    let line = format!(
        "--mpi {INTEL} --control {OPEN_MPI_5} --area collectives,one-sided -n 2 --scenarios 1000 --from-scratch --json"
    );
    let lines = project.run_line(&format!("fuzz {line}")).json();
    assert!(
        lines
            .iter()
            .any(|it| it["known"] == "rput-after-persistent"),
        "{lines:#?}"
    );
}

/// The control has no partitioned calls.
fn the_checker_clears_a_finding_that_no_control_can_run() {
    let line = format!(
        "--mpi {OPEN_MPI_5} --control {OPEN_MPI_4_0} --area point-to-point -n 2 --seed 1 --scenarios 120 --from-scratch"
    );
    let (findings, summary) = fuzz(&Project::new(), &line, 0);
    let is_partitioned = |it: &Value| it["triggers"].to_string().contains("partitioned");
    assert!(findings.iter().any(is_partitioned), "{summary:#}");
}

/// All three have this bug of MPICH's.
fn two_failing_controls_outvote_the_checker() {
    let [newest, older] = MPICH_5;
    let search = |controls: &str| {
        let line = "--area point-to-point -n 2 --seed 1 --scenarios 200 --from-scratch";
        let (findings, summary) = fuzz(
            &Project::new(),
            &format!("--mpi {newest} --control {controls} {line}"),
            0,
        );
        let is_found = findings
            .iter()
            .any(|it| it["known"] == "recv-init-procnull");
        (
            is_found,
            summary["set_aside"].to_string().contains("MPI_PROC_NULL"),
        )
    };
    assert_eq!(search(older), (true, false));
    assert_eq!(search(&format!("{older},{MVAPICH}")), (false, true));
}

fn an_mpi_is_not_its_own_control_under_another_name() {
    Project::new()
        .run_line(&format!("fuzz --mpi openmpi@5.0.11 --control {OPEN_MPI_5}"))
        .exits(2)
        .says("another real MPI");
}

fn ranks_that_act_as_if_apart_give_no_false_finding() {
    let line = "--mpi system:mpich --env MPIR_CVAR_NOLOCAL=1 --area communicators -n 2 --seed 1 --scenarios 300";
    let lines = Project::new()
        .run_line(&format!("fuzz --json {line}"))
        .json();
    assert_eq!(lines.last().unwrap()["scenarios"], 300);
    assert!(
        !lines.iter().any(|it| it.to_string().contains("split_type")),
        "{lines:#?}"
    );
}

fn bad_input_is_named() {
    let project = Project::new();
    project.write("file", "").write("damaged/fuzz.json", "{");
    for (line, exit, message) in [
        (
            "--mpi bundled --area rma",
            2,
            "one-sided, io and algorithms",
        ),
        ("--mpi bundled -n 17", 2, "1 to 16 ranks"),
        ("--mpi bundled,system", 2, "name one MPI"),
        ("--mpi pinned", 2, "name one MPI"),
        (
            "--mpi bundled --area algorithms",
            3,
            "force a collective algorithm",
        ),
        ("--mpi bundled --control nope", 2, "nope"),
        ("--mpi bundled --control bundled", 2, "another real MPI"),
        ("--mpi bundled --out file", 3, "cannot create file"),
        ("--mpi bundled --out damaged", 3, "fuzz.json"),
    ] {
        project
            .run_line(&format!("fuzz {line}"))
            .exits(exit)
            .says(message);
    }
}
