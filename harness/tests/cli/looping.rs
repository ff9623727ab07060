//! Verdicts over several runs, in `run` and in `loop`, on a program that fails on a known schedule.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::jobs::eventually;
use crate::support::{Project, Ran, Test, fixture, test};

pub const TESTS: &[Test] = &[
    test!(run_repeats_until_the_verdict_means_something),
    test!(a_spent_budget_is_inconclusive),
    test!(a_changed_case_expects_nothing),
    test!(a_loop_counts_each_signature_and_keeps_one_log),
    test!(a_bare_loop_adopts_the_first_failure),
    test!(until_fail_stops_at_the_first),
    test!(no_failures_are_a_bound),
    test!(ctrl_c_prints_the_result_so_far),
    test!(a_skipped_loop_is_still_a_loop),
    test!(saved_shards_get_the_verdict_of_one_long_loop),
];

const AFFECTED: &str = "affects: [{mpi: bundled}]";
const FLAKY: &str = "affects: [{mpi: bundled, rate: 0.3}]";
const FLAKY_ELSEWHERE: &str = "affects: [{mpi: mpich, rate: 0.3}]";

fn project(schedule: &str, expectation: &str) -> Project {
    let project = Project::new();
    let (source, counter) = (fixture("programs/counts.c"), project.path("counter"));
    let symptoms = "symptoms: [{kind: nonzero-exit, output: got 41}]";
    project.write("x/case.yaml", format!("title: t\nsource: {source:?}\nargs: [{counter:?}, {schedule:?}]\n{symptoms}\n{expectation}"));
    project
}

fn figures(result: &Value) -> Value {
    json!([result["verdict"], result["runs"], result["failures"]])
}

fn run_repeats_until_the_verdict_means_something() {
    for (schedule, expectation, wanted, exit) in [
        ("f", AFFECTED, json!(["reproduced", 1, 1]), 0),
        (".", AFFECTED, json!(["fixed", 3, 0]), 1),
        ("c", AFFECTED, json!(["failed", 1, 1]), 1),
        (".", "", json!(["passed", 1, 0]), 0),
        ("f", "", json!(["regressed", 1, 1]), 1),
        ("......f", FLAKY, json!(["reproduced", 7, 1]), 0),
        (".", FLAKY, json!(["fixed", 26, 0]), 1),
        (".", FLAKY_ELSEWHERE, json!(["passed", 13, 0]), 0),
        ("....f", FLAKY_ELSEWHERE, json!(["regressed", 5, 1]), 1),
    ] {
        let ran = project(schedule, expectation).run(&["run", "x", "--mpi", "bundled", "--json"]);
        assert_eq!(
            figures(&ran.exits(exit).one()),
            wanted,
            "{schedule} {expectation}"
        );
    }
}

fn a_spent_budget_is_inconclusive() {
    let ran =
        project(".", FLAKY).run(&["run", "x", "--mpi", "bundled", "--budget", "1us", "--json"]);
    assert_eq!(figures(&ran.exits(1).one()), json!(["inconclusive", 1, 0]));
}

fn a_changed_case_expects_nothing() {
    let expected = |change: &[&str]| {
        project(".", AFFECTED)
            .run(&[&["run", "x", "--mpi", "bundled", "--json"], change].concat())
            .one()["expected"]
            .clone()
    };
    assert_eq!(expected(&["-n", "3"]), "unknown");
    assert_eq!(expected(&["--env", "A=b"]), "unknown");
    assert_eq!(expected(&["-n", "2", "--timeout", "50s"]), "affected");
}

fn a_loop_counts_each_signature_and_keeps_one_log() {
    let project = project("..f.fc..f.", FLAKY);
    let cache = project.path("cache");
    let project = project.with_env("MPIREPRO_CACHE", cache.display());
    let result = project
        .run(&["loop", "x", "--mpi", "bundled", "--runs", "50", "--json"])
        .exits(1)
        .one();
    assert_eq!(figures(&result), json!(["failed", 50, 20]));
    let counts: Vec<Value> = result["outcomes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|group| json!([group["signature"], group["count"]]))
        .collect();
    assert_eq!(
        counts,
        [
            json!(["pass", 30]),
            json!(["exit status 1", 15]),
            json!(["signal SIGSEGV", 5])
        ]
    );
    let rate = |end: &str| (result["rate"][end].as_f64().unwrap() * 1000.0).round();
    assert_eq!((rate("low"), rate("high")), (264.0, 548.0));
    let days = std::fs::read_dir(cache.join("logs")).unwrap().flatten();
    assert_eq!(
        days.flat_map(|day| std::fs::read_dir(day.path()).unwrap())
            .count(),
        3
    );
}

fn bare_loop(args: &[&str], schedule: &str) -> Ran {
    Project::new().run(
        &[
            &["loop", &fixture("programs/counts.c"), "--mpi", "bundled"],
            args,
            &["--", "counter", schedule],
        ]
        .concat(),
    )
}

fn a_bare_loop_adopts_the_first_failure() {
    let args = ["--runs", "8", "--jobs", "1", "--json"];
    assert_eq!(
        figures(&bare_loop(&args, ".c").exits(0).one()),
        json!(["reproduced", 8, 4])
    );
    assert_eq!(
        figures(&bare_loop(&args, ".c.f").exits(1).one()),
        json!(["failed", 8, 4])
    );
    let other_symptom = [&args[..], &["--symptom", "got 41"]].concat();
    assert_eq!(
        figures(&bare_loop(&other_symptom, ".c").exits(1).one()),
        json!(["failed", 8, 4])
    );
}

fn until_fail_stops_at_the_first() {
    let ran = bare_loop(&["--until-fail", "--jobs", "1", "--json"], "....f");
    assert_eq!(figures(&ran.exits(0).one()), json!(["reproduced", 5, 1]));
}

fn no_failures_are_a_bound() {
    bare_loop(&[], ".")
        .exits(0)
        .says("no failures in 100 runs")
        .says("under 3.7% at 95%");
}

fn ctrl_c_prints_the_result_so_far() {
    let project = project("f.", FLAKY);
    let mut command = project.command(&[
        "loop", "x", "--mpi", "bundled", "--for", "10m", "--jobs", "2", "--json",
    ]);
    let harness = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("ten runs", || {
        std::fs::read(project.path("counter")).is_ok_and(|runs| runs.len() >= 10)
    });
    kill_process(Pid::from_child(&harness), Signal::INT).unwrap();
    let result = Ran::from(harness.wait_with_output().unwrap())
        .exits(130)
        .one();
    assert!(
        result["verdict"] == "reproduced" && result["runs"].as_u64().unwrap() >= 8,
        "{result:#}"
    );
}

fn saved_shards_get_the_verdict_of_one_long_loop() {
    for (expectation, runs, wanted) in [
        (AFFECTED, ["1", "1"], "inconclusive"),
        (AFFECTED, ["1", "2"], "fixed"),
        (FLAKY, ["13", "12"], "inconclusive"),
        (FLAKY, ["13", "13"], "fixed"),
    ] {
        let project = project(".", expectation);
        for (file, runs) in ["a", "b"].into_iter().zip(runs) {
            let shard = project.run(&["loop", "x", "--mpi", "bundled", "--runs", runs, "--json"]);
            assert_eq!(shard.one()["verdict"], "inconclusive");
            project.write(file, shard.stdout);
        }
        let table = project.run(&["report", "a", "b"]).exits(0).stdout;
        let row = table.lines().find(|row| row.starts_with("x "));
        assert_eq!(
            row.unwrap().split_whitespace().nth(1),
            Some(wanted),
            "{table}"
        );
    }
}

fn a_skipped_loop_is_still_a_loop() {
    let project = project("", "requires: {hosts: 2}");
    let result = project.run(&["loop", "x", "--mpi=bundled", "--json"]).one();
    assert_eq!(
        [&result["verdict"], &result["strategy"]],
        ["skipped", "loop"]
    );
}
