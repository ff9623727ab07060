//! A legal and an illegal program for each rule that every run checks.

use crate::{PREFIX, Program, fixture, read};
use regex::Regex;

/// A `BREAKS` mark in `rules.c`.
struct Scenario {
    name: String,
    rule: String,
    class: i32,
    line: usize,
}

fn scenarios() -> Vec<Scenario> {
    let header = read(format!("{PREFIX}/include/mpi.h"));
    let value = |name: &str| {
        let definition = format!("#define {name} ");
        header
            .lines()
            .find_map(|line| line.strip_prefix(&definition)?.parse().ok())
            .unwrap()
    };
    let mark = Regex::new(r#"BREAKS\((\w+), "(.+?)", (\w+),"#).unwrap();
    let scenario = |(line, text)| {
        let (_, [name, rule, class]) = mark.captures(text)?.extract();
        Some(Scenario {
            name: name.into(),
            rule: rule.into(),
            class: value(class),
            line,
        })
    };
    let source = read(fixture("rules"));
    let scenarios: Vec<_> = (1..).zip(source.lines()).filter_map(scenario).collect();
    assert!(scenarios.len() > 30);
    scenarios
}

#[test]
fn legal_programs_pass() {
    Program::build("rules").both_ways(|program| {
        for scenario in scenarios() {
            program.run(2, &[&scenario.name, "legal"]).passes();
        }
    });
}

#[test]
fn illegal_programs_are_told_the_rule_and_the_line() {
    Program::build("rules").both_ways(|program| {
    for Scenario {
        name,
        rule,
        class,
        line,
    } in scenarios()
    {
        let report = format!(
            r"mpi\[[01]\]: invalid program: {rule} in MPI_\w+ \(MPI 4\.1 section [\d.]+\) at .+/rules\.c:{line}: .+"
        );
        // Before MPI_Init there is no job, so both ranks may speak, and so may the launcher.
        let report = if name == "early" {
            format!("{report}(\n.+)*")
        } else {
            report
        };
        program.run(2, &[&name, "illegal"]).fails(class, &report);
    }
});
}

#[test]
fn errors_return_gives_the_class_silently() {
    Program::build("rules").both_ways(|program| {
        for Scenario { name, class, .. } in scenarios().into_iter().filter(|it| it.name != "early")
        {
            let ending = program.run(2, &[&name, "returned"]);
            ending.fails(0, r"mpi\[[01]\]: MPI_Abort with code 0");
            assert!(
                ending.stdout.starts_with(&format!("class {class}\n")),
                "{name}: {ending:?}"
            );
        }
    });
}

#[test]
fn displacement_zero_on_a_dynamic_window_points_to_get_address() {
    let ending = Program::build("rules").run(2, &["unattached", "illegal"]);
    assert!(ending.stderr.contains("MPI_Get_address"), "{ending:?}");
}
