//! What a case expects of the bundled runtime, of other hosts, and of the user's own settings.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::Need::{Machine, Mpi};
use crate::support::{Project, Ran, Test, fixture, shared_cache, test};

const NEW_MPICH: &str = "mpich@5.0.2=h76636b3_0";
const WITH_SCOPE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../ci/with-ptrace-scope");

pub const TESTS: &[Test] = &[
    test!(an_error_that_the_runtime_reports_is_not_another_librarys_bug),
    test!(the_runtime_still_reproduces_a_programs_own_mistake),
    test!(changed_settings_leave_the_runtime_a_control),
    test!(a_requirement_can_leave_out_a_version, Mpi(NEW_MPICH)),
    test!(a_replaced_setting_is_named),
    test!(a_replaced_workaround_is_not_advised, Mpi("system:openmpi")),
    test!(ranges_keep_to_their_architecture, Mpi("system:mpich")),
    test!(
        mpich_does_without_cma_under_yama,
        Mpi(NEW_MPICH),
        Machine(can_mount)
    ),
];

const LIBRARY_BUG: &str =
    "symptoms: [{kind: nonzero-exit}]\naffects: [{mpi: openmpi, versions: '4.0'}]\n";

/// The case `x`, whose program ends as its argument says.
fn with_case(project: Project, fields: &str) -> Project {
    let source = fixture("programs/ends.c");
    project.write(
        "x/case.yaml",
        format!("title: t\nsource: {source:?}\n{fields}"),
    );
    project
}

fn on_bundled(fields: &str, flags: &[&str]) -> Value {
    let command = [&["run", "x", "--mpi", "bundled", "--json"], flags].concat();
    let result = with_case(Project::new(), fields).run(&command).one();
    json!([result["expected"], result["verdict"]])
}

fn an_error_that_the_runtime_reports_is_not_another_librarys_bug() {
    let cases = ["testall-masks-error", "complete-without-start"];
    let command = [
        &["run", "--mpi", "bundled", "--variant", "all", "--json"],
        &cases[..],
    ]
    .concat();
    let results = Project::new().run(&command).exits(0).json();
    let verdicts = Vec::from_iter(results.iter().map(|result| &result["verdict"]));
    assert_eq!(verdicts, ["passed"; 3]);

    let fatal = format!("{LIBRARY_BUG}args: [bad-rank]\n");
    assert_eq!(on_bundled(&fatal, &[]), json!(["unaffected", "failed"]));
    let on_purpose = fatal + "erroneous: true";
    assert_eq!(
        on_bundled(&on_purpose, &[]),
        json!(["unaffected", "passed"])
    );
}

fn the_runtime_still_reproduces_a_programs_own_mistake() {
    for fields in [
        String::new(),
        "unaffected: [{mpi: mpich}]".into(),
        format!("{LIBRARY_BUG}tags: [user-error]"),
        LIBRARY_BUG.replace("nonzero-exit", "invalid-program"),
    ] {
        let fields = format!("erroneous: true\nargs: [bad-rank]\n{fields}");
        assert_eq!(
            on_bundled(&fields, &[]),
            json!(["affected", "reproduced"]),
            "{fields}"
        );
    }
}

fn changed_settings_leave_the_runtime_a_control() {
    let flags = ["-n", "3", "--", "wrong"];
    assert_eq!(
        on_bundled(LIBRARY_BUG, &flags),
        json!(["unaffected", "regressed"])
    );
    let own = LIBRARY_BUG.replace("openmpi, versions: '4.0'", "bundled");
    assert_eq!(on_bundled(&own, &flags), json!(["unknown", "reproduced"]));
}

fn a_requirement_can_leave_out_a_version() {
    for (version, wanted) in [("5.0.1", "passed"), ("5.0.2", "skipped")] {
        let requires = format!("{{where: {{version: '!={version}, >=5'}}}}");
        let project = Project::new();
        project
            .write(
                "t/t.c",
                "#include <mpi.h>\nint main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }",
            )
            .write(
                "t/case.yaml",
                format!("{{title: t, source: t.c, requires: {requires}}}"),
            );
        let args = ["run", "t", "--mpi", NEW_MPICH, "--mpi=bundled", "--json"];
        let cells = project.run(&args).exits(0).json();
        // The control has no release to leave out.
        let verdicts = [&cells[0]["verdict"], &cells[1]["verdict"]];
        assert_eq!(verdicts, [wanted, "passed"]);
    }
}

fn a_replaced_setting_is_named() {
    let fields = "env: {LEVEL: 1, SAME: a, GONE: null, GIVEN: 1, NEW: 1, PATH: /opt}";
    let own = [("LEVEL", "2"), ("SAME", "a"), ("GONE", "b"), ("GIVEN", "2")];
    let set = |project: Project, (name, value)| project.with_env(name, value);
    let project = with_case(own.into_iter().fold(Project::new(), set), fields);
    for command in [&["run"][..], &["loop", "--runs", "1"]] {
        let command = [command, &["x", "--mpi", "bundled", "--env", "GIVEN=3"]].concat();
        let result = project.run(&[&command[..], &["--json"]].concat()).one();
        assert_eq!(result["replaced"], json!({"GONE": "b", "LEVEL": "2"}));
        let sentence = "The case unset your GONE=b, and replaced your LEVEL=2 with 1";
        project.run(&command).exits(0).says(sentence);
    }
}

fn a_replaced_workaround_is_not_advised() {
    const ADVICE: &str = "Set OMPI_MCA_osc=^ucx";
    const SENTENCE: &str = "The case replaced your OMPI_MCA_osc=^ucx with ^ucx,pt2pt";
    let run = |project: Project, mpis| project.run(&["run", "win-create-fails", "--mpi", mpis]);
    let with_value = |value| Project::new().with_env("OMPI_MCA_osc", value);
    for mpis in ["system:openmpi", "bundled,system:openmpi"] {
        let ran = run(with_value("^ucx"), mpis).exits(0).says(SENTENCE);
        assert!(!ran.stdout.contains(ADVICE), "{}", ran.stdout);
    }
    run(with_value("rdma"), "system:openmpi")
        .says("replaced your OMPI_MCA_osc=rdma")
        .says(ADVICE);

    let project = Project::new();
    project.write(".openmpi/mca-params.conf", "osc = ^ucx\n");
    let home = project.path("").display().to_string();
    // The probe remembers where the user's file is, so this user gets a cache of their own.
    let project = project
        .with_env("HOME", &home)
        .with_env("MPIREPRO_CACHE", "cache");
    run(project, "system:openmpi").says(SENTENCE);
}

fn ranges_keep_to_their_architecture() {
    for (list, expected) in [("affects", "affected"), ("unaffected", "unaffected")] {
        for (fields, wanted) in [
            ("", expected),
            ("measured_on: x86_64", "unknown"),
            ("measured_on: [x86_64, riscv64]", expected),
            ("measured_on: x86_64\nportable: true", expected),
        ] {
            let fields = format!("symptoms: [{{kind: signal}}]\n{list}: [{{mpi: any}}]\n{fields}");
            let project = with_case(Project::new(), &fields);
            let site = "mpis: {other: {cc: mpicc.mpich, facts: {arch: riscv64}}}";
            let command = ["run", "x", "--mpi", "other,bundled", "--json"];
            let results = project.write("mpirepro.yaml", site).run(&command).json();
            let found = [0, 1].map(|index| &results[index]["expected"]);
            assert_eq!(found, [wanted, "unaffected"], "{fields}");
        }
    }
    with_case(Project::new(), "measured_on: x86")
        .run(&["show", "x"])
        .exits(2)
        .says("x86_64");
}

fn can_mount() -> bool {
    let trial = Command::new("unshare")
        .args(["--map-root-user", "--mount", "true"])
        .output();
    trial.is_ok_and(|output| output.status.success())
}

fn mpich_does_without_cma_under_yama() {
    for (scope, wanted) in [
        ("0", ["affected", "reproduced"]),
        ("1", ["unaffected", "passed"]),
    ] {
        let mut command = Command::new(WITH_SCOPE);
        command.args([scope, env!("CARGO_BIN_EXE_mpirepro")]);
        command.args(["run", "cma-denied", "--mpi", NEW_MPICH, "--json"]);
        let output = command.env("MPIREPRO_CACHE", shared_cache()).output();
        let result = Ran::from(output.unwrap()).exits(0).one();
        assert_eq!(result["fingerprint"]["ptrace_scope"], scope);
        assert_eq!([&result["expected"], &result["verdict"]], wanted);
    }
}
