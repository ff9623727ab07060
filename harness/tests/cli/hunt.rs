use serde_json::json;

use crate::support::{Project, Ran, Test, fixture, test};

pub const TESTS: &[Test] = &[
    test!(the_command_and_the_variant_work_when_pasted),
    test!(a_bare_file_adopts_its_first_failure),
    test!(a_correct_program_gives_no_answer),
    test!(a_hunt_keeps_the_program_that_it_began_with),
    test!(bad_ranges_are_refused),
];

const CASE: &str = "title: Overflow
source: threshold.c
args: ['1']
families: {bundled: {env: {MODE: lazy}}}
hunt:
  ranks: {min: 2, max: 3}
  args: {1: {values: ['1', '300']}}
  env: {MODE: {values: [lazy, eager]}}
variants:
  known:
    args: ['1']
    # Only this variant says what the bug looks like.
    symptoms:
    - {kind: nonzero-exit, output: overflowed}
";

fn project() -> Project {
    let project = Project::new();
    project.write(
        "threshold.c",
        std::fs::read(fixture("search/threshold.c")).unwrap(),
    );
    project.write("case.yaml", CASE);
    project
}

/// Gives a printed command to a real shell.
fn paste(project: &Project, command: &str) -> Ran {
    let mut shell = std::process::Command::new("sh");
    let script = format!("mpirepro() {{ \"$0\" \"$@\"; }}; {command}");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_mpirepro")]);
    shell
        .current_dir(project.path(""))
        .env("MPIREPRO_CACHE", crate::support::shared_cache());
    shell.output().unwrap().into()
}

// These two hunts end as soon as they have seen enough failures, long before their time.
fn the_command_and_the_variant_work_when_pasted() {
    let project = project();
    let hunt = project
        .run(&["hunt", ".", "--mpi=bundled", "--variant=known", "--json"])
        .exits(0)
        .one();
    let best = &hunt["best"]["settings"];
    assert_eq!(
        json!([best["ranks"], best["args"], best["env"]]),
        json!([3, ["300"], {"MODE": "eager"}])
    );
    assert_eq!(hunt["start"]["matched"], 0);
    assert!(hunt["speedup"]["low"].as_f64().unwrap() > 1.0, "{hunt}");

    paste(&project, hunt["command"].as_str().unwrap())
        .exits(0)
        .says("reproduced");
    let variant = hunt["yaml"].as_str().unwrap().replace('\n', "\n  ");
    project.write("case.yaml", format!("{CASE}  {variant}\n"));
    let cell = project
        .run(&["run", ".", "--mpi=bundled", "--variant=hunted", "--json"])
        .one();
    assert_eq!(cell["verdict"], "regressed", "{variant}");
}

fn a_bare_file_adopts_its_first_failure() {
    let project = project();
    let args = [
        "hunt",
        "threshold.c",
        "--mpi=bundled",
        "--env=MODE=eager",
        "--vary=ranks=3",
        "--",
        "300",
    ];
    let ran = project
        .run(&args)
        .exits(0)
        .says("symptom: exit status 1")
        .says("times sooner");
    let command = ran
        .stdout
        .lines()
        .find(|line| line.contains("mpirepro loop"))
        .unwrap();
    paste(&project, command).exits(0).says("reproduced");
}

fn a_correct_program_gives_no_answer() {
    let program = fixture("search/two_ranks.c");
    let hunt = Project::new()
        .run(&["hunt", &program, "--mpi=bundled", "--for=3s", "--json"])
        .exits(1)
        .one();
    assert_eq!(
        json!([hunt["found"], hunt["best"], hunt["symptoms"]]),
        json!([false, null, []])
    );
}

fn bad_ranges_are_refused() {
    for (range, message) in [
        (
            "2=1..9",
            "argument 2 is to be varied, but has no starting value",
        ),
        ("ranks=0..4", "ranks must be a whole number"),
        ("1=9..1", "not a range"),
    ] {
        project()
            .run(&["hunt", ".", "--mpi=bundled", "--vary", range])
            .exits(2)
            .says(message);
    }
}

fn a_hunt_keeps_the_program_that_it_began_with() {
    let project = Project::new();
    let removes_its_source = "#include <stdio.h>\nint main(void) { remove(\"x.c\"); return 7; }\n";
    project.write("x.c", removes_its_source);
    let args = ["hunt", "x.c", "--mpi=bundled", "--for=5", "--json"];
    let hunt = project.run(&args).exits(0).one();
    assert!(!project.path("x.c").exists());
    assert!(hunt["total"]["matched"].as_u64() > Some(1), "{hunt}");
}
