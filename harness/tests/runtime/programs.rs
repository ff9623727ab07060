//! Legal programs that check their own results.

use crate::Program;

/// Runs with the kernel copying between processes, and again over the message path.
fn passes_on_both_paths(name: &str, sizes: &[usize]) {
    for single_copy in ["on", "off"] {
        let program = Program::build(name).with("MPIREPRO_RT_SINGLE_COPY", single_copy);
        program.both_ways(|it| sizes.iter().for_each(|&ranks| it.run(ranks, &[]).passes()));
    }
}

#[test]
fn one_sided() {
    passes_on_both_paths("one_sided", &[1, 2, 5]);
}

#[test]
fn point_to_point() {
    passes_on_both_paths("point_to_point", &[1, 2, 3]);
}

#[test]
fn collectives() {
    passes_on_both_paths("collectives", &[1, 2, 3, 7, 64]);
}

#[test]
fn requests() {
    passes_on_both_paths("requests", &[1, 2, 3]);
}

#[test]
fn sessions() {
    passes_on_both_paths("sessions", &[1, 2, 3]);
}

#[test]
fn files() {
    let program = Program::build("files");
    for (ranks, arguments) in [(1, &[][..]), (2, &["long"]), (5, &[])] {
        program.run(ranks, arguments).passes();
    }
}

#[test]
fn threads() {
    passes_on_both_paths("threads", &[1, 2, 3]);
}

#[test]
fn oversubscribed_ranks_keep_their_affinity() {
    let cores = std::thread::available_parallelism().unwrap().get();
    Program::build("oversubscribed").both_ways(|it| it.run(cores + 6, &[]).passes());
}

#[test]
fn objects() {
    Program::build("objects").both_ways(|it| it.run(2, &[]).passes());
}

#[test]
fn what_mpi_4_allows() {
    Program::build("mpi_4").both_ways(|it| {
        it.run(3, &["error"]).passes();
        it.execute(&["./program"]).passes();
    });
}

#[test]
fn operations_complete_while_the_target_computes() {
    passes_on_both_paths("busy_target", &[2]);
}

#[test]
fn operations_complete_when_the_kernel_refuses_to_copy() {
    Program::build("busy_target").both_ways(|it| it.run(2, &["refuse"]).passes());
}

#[test]
fn a_message_that_the_kernel_cannot_read_holds_nothing_up() {
    passes_on_both_paths("unreadable_message", &[2, 3]);
}

#[test]
fn long_runs() {
    passes_on_both_paths("long_runs", &[2, 3]);
}

#[test]
fn long_runs_arrive_whole_when_the_kernel_begins_to_refuse_one_side() {
    Program::build("long_runs").both_ways(|program| {
        for refused in ["0", "1"] {
            program.run(2, &[refused]).passes();
        }
    });
}

#[test]
fn a_program_without_a_launcher_is_a_singleton() {
    Program::build("one_sided").both_ways(|it| it.execute(&["./program"]).passes());
}

#[test]
fn the_switch_sends_calls_down_the_longer_general_path() {
    for call in ["put", "send"] {
        let [fast, general] = ["on", "off"].map(|value| {
            let program = Program::build("call_depth").with("MPIREPRO_RT_FAST_PATHS", value);
            let ending = program.execute(&["./program", call]);
            ending.stdout.parse::<u32>().unwrap()
        });
        assert!(fast < general, "{call}: {fast} and {general} frames");
    }
}
