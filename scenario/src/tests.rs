use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use itertools::Itertools;

use crate::element::Value;
use crate::program::{Arg, CType, Check, Shape, Step};
use crate::shrink::Shrinker;
use crate::{Area, Mismatch, Scenario, Series, source, wire};

/// Of every area, on 1 to 6 ranks.
fn sample(count: u64) -> impl Iterator<Item = Scenario> {
    (0..count).map(|number| {
        let series = Series {
            seed: 1,
            areas: Area::all(),
            ranks: 1 + number as usize % 6,
            is_threaded: number % 5 == 0,
        };
        series.scenario(number)
    })
}

fn words(scenario: &Scenario) -> Vec<u8> {
    let mut bytes = Vec::new();
    (0..scenario.program.ranks).for_each(|rank| wire::encode(&scenario.program, rank, &mut bytes));
    bytes
}

#[test]
fn a_scenario_is_its_choices() {
    for (scenario, again) in sample(2000).zip(sample(2000)) {
        let rebuilt = Scenario::of(scenario.choices.clone()).unwrap();
        assert_eq!(rebuilt.features, scenario.features);
        assert!(
            words(&rebuilt) == words(&scenario),
            "{:?}",
            scenario.choices
        );
        assert!(words(&again) == words(&scenario));
    }
}

#[test]
fn no_file_takes_thousands_of_turns_of_a_hinted_buffer() {
    let mut hinted = 0;
    for scenario in sample(6000) {
        scenario.program.visit(&mut |step, _| {
            if let Step::Call(_, args) = step
                && let [
                    _,
                    Arg::Text("cb_buffer_size" | "ind_wr_buffer_size"),
                    Arg::Text(size),
                ] = args[..]
            {
                let file = scenario
                    .program
                    .variables
                    .iter()
                    .find(|it| it.name == "file")
                    .unwrap();
                let (Shape::Array(length), CType::Element(element)) = (file.shape, file.c_type)
                else {
                    panic!("{file:?}")
                };
                assert!(length * element.extent() / size.parse::<usize>().unwrap() < 64);
                hinted += 1;
            }
        });
    }
    assert!(hinted > 50, "{hinted}");
}

#[test]
fn any_part_of_the_choices_is_a_scenario_or_is_refused() {
    let (mut random, mut built) = (fastrand::Rng::with_seed(1), 0);
    for mut scenario in sample(3000) {
        scenario.choices.retain(|_| random.u8(..4) > 0);
        if let Some(part) = Scenario::of(scenario.choices) {
            built += usize::from(!words(&part).is_empty());
        }
    }
    assert!(built > 2700, "{built}");
}

#[test]
fn failures_of_one_bug_shrink_to_one_scenario() {
    let bug = [
        "one-sided",
        "reduction",
        "MPI_Win_create",
        "logical operation",
    ];
    let mut fails = |it: &Scenario| bug.iter().all(|feature| it.has(feature)).then_some(());
    let failing = sample(6000)
        .filter(|it| fails(it).is_some())
        .take(8)
        .collect_vec();
    assert_eq!(failing.len(), 8);
    for scenario in failing {
        let mut shrinker = Shrinker::new(scenario, (), &mut fails);
        shrinker.drop_choices();
        shrinker.lower_choices(|_| false);
        let features = &shrinker.best.features;
        // MPI_C_BOOL has only logical operations, so there they are no choice.
        assert!(
            *features == BTreeSet::from(bug) || features.contains("MPI_C_BOOL"),
            "{features:?}"
        );
    }
}

#[test]
fn a_failure_that_is_rare_once_simpler_shrinks_in_a_loop() {
    let mut fails = |it: &Scenario| {
        let shows = it.is_repeated() || it.has("several epochs");
        (shows && it.has("flush")).then_some(())
    };
    let scenario = sample(2000).find(|it| !it.is_repeated() && fails(it).is_some());
    let mut shrinker = Shrinker::new(scenario.unwrap(), (), &mut fails);
    shrinker.drop_choices();
    assert!(shrinker.best.has("several epochs"));
    assert!(shrinker.drop_choices_in_a_loop());
    shrinker.drop_loop();
    assert!(!shrinker.best.has("several epochs") && shrinker.best.is_repeated());
}

#[test]
fn a_pair_of_scenarios_is_one_and_then_the_other() {
    let (scenarios, mut pairs) = (sample(1200).filter(|it| !it.is_repeated()).collect_vec(), 0);
    for (earlier, later) in scenarios.iter().zip(&scenarios[30..]) {
        let is_one_launch = earlier.program.ranks == later.program.ranks
            && earlier.program.is_threaded == later.program.is_threaded;
        let Some(pair) = later.after(earlier).filter(|_| is_one_launch) else {
            continue;
        };
        let calls = [
            earlier.program.functions(),
            vec!["MPI_Barrier"],
            later.program.functions(),
        ];
        assert_eq!(pair.program.functions(), calls.concat());
        assert_eq!(
            (pair.earlier.as_ref(), &pair.features),
            (Some(&earlier.features), &later.features)
        );
        pairs += 1;
    }
    assert!(pairs > 20, "{pairs}");
}

#[test]
fn a_default_that_the_failure_needs_is_named() {
    let mut fails = |it: &Scenario| (it.has("broadcast") && it.has("nonblocking")).then_some(());
    let scenario = sample(500).find(|it| fails(it).is_some()).unwrap();
    let mut shrinker = Shrinker::new(scenario, (), &mut fails);
    shrinker.drop_choices();
    assert_eq!(shrinker.best.program.subject, "MPI_Ibcast");
    assert_eq!(shrinker.needed_defaults(), ["broadcast"]);
}

#[test]
fn the_simplest_scenario_reads_well() {
    let program = Scenario::of(Vec::new()).unwrap().program;
    let mut check = 0;
    program.visit(&mut |step, _| {
        if let Step::Check(number, Check::Holds(..)) = step {
            check = *number;
        }
    });
    let text = source::render(
        &program,
        Some(Mismatch {
            check,
            rank: 0,
            index: 0,
        }),
        "It packs.",
    );
    assert_eq!(text, include_str!("simplest.c"));
}

/// Against the bundled runtime's header, which includes the least.
#[test]
fn every_file_compiles_without_a_warning() {
    let mut seen = BTreeSet::new();
    for scenario in sample(4000) {
        if scenario.features.is_subset(&seen) {
            continue;
        }
        seen.extend(&scenario.features);
        let mut checks = Vec::new();
        scenario.program.visit(&mut |step, _| {
            if let Step::Check(number, check) = step {
                let rank = match check {
                    Check::Holds(_, by_rank) => by_rank
                        .iter()
                        .position(|it| it.first().is_some_and(|it| *it != Value::UNDEFINED)),
                    _ => Some(0),
                };
                checks.extend(rank.map(|rank| Mismatch {
                    check: *number,
                    rank,
                    index: 0,
                }));
            }
        });
        let mismatch = checks.get(seen.len() % checks.len().max(1)).copied();
        let text = source::render(&scenario.program, mismatch, "It passes.");
        let flags = "-fsyntax-only -fopenmp -Wall -Wextra -Werror -xc -".split(' ');
        let whole = text.replace("#include <mpi.h>", mpirepro_runtime::HEADER);
        let mut compiler = Command::new("cc")
            .args(flags)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        compiler
            .stdin
            .take()
            .unwrap()
            .write_all(whole.as_bytes())
            .unwrap();
        assert!(compiler.wait().unwrap().success(), "{text}");
    }
    assert!(seen.len() > 150, "{}", seen.len());
}
