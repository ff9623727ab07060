//! Legal programs that check their own results.

use crate::Program;

/// Runs with the kernel copying between processes, and again over the message path.
fn passes_on_both_paths(name: &str, sizes: &[usize]) {
    let mut program = Program::build(name);
    for single_copy in ["on", "off"] {
        program = program.with("MPIREPRO_RT_SINGLE_COPY", single_copy);
        sizes
            .iter()
            .for_each(|&ranks| program.run(ranks, &[]).passes());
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
fn threads() {
    passes_on_both_paths("threads", &[1, 2, 3]);
}

#[test]
fn crowded_ranks_keep_their_affinity() {
    let cores = std::thread::available_parallelism().unwrap().get();
    Program::build("crowd").run(cores + 6, &[]).passes();
}

#[test]
fn objects() {
    Program::build("objects").run(2, &[]).passes();
}

#[test]
fn operations_complete_while_the_target_computes() {
    passes_on_both_paths("busy_target", &[2]);
}

#[test]
fn operations_complete_when_the_kernel_refuses_to_copy() {
    Program::build("busy_target").run(2, &["refuse"]).passes();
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
    let program = Program::build("long_runs");
    for refused in ["0", "1"] {
        program.run(2, &[refused]).passes();
    }
}

#[test]
fn a_program_without_a_launcher_is_a_singleton() {
    Program::build("one_sided").execute(&["./program"]).passes();
}
