//! The bundled runtime's ABI, held against a real MPICH's.

use crate::support::{Need, Project, Test, test};
use regex::Regex;

/// Debian's predates MPI 4.1.
const MPICH: &str = "mpich@5.0.2=h76636b3_0";

pub const TESTS: &[Test] = &[
    test!(constants_and_layouts_are_mpichs, Need::Mpi(MPICH)),
    test!(prototypes_are_mpichs, Need::Mpi(MPICH)),
    test!(every_declared_function_is_exported),
    test!(
        prebuilt_netpipe_passes_its_integrity_check,
        Need::Program("NPmpich2")
    ),
];

const HEADER: &str = include_str!(concat!(env!("OUT_DIR"), "/prefix/include/mpi.h"));

fn names(pattern: &str) -> Vec<&'static str> {
    let pattern = Regex::new(pattern).unwrap();
    pattern
        .captures_iter(HEADER)
        .map(|found| found.get(1).unwrap().as_str())
        .collect()
}

/// Builds `program.c` with an MPI, and returns what it prints.
fn output_on(project: &Project, mpi: &str) -> String {
    project
        .run(&["exec", mpi, "--", "sh", "-c", "mpicc program.c && ./a.out"])
        .exits(0)
        .stdout
}

fn constants_and_layouts_are_mpichs() {
    let mut expressions: Vec<String> = Vec::new();
    // The copy callbacks are addresses, and this MPICH has a later standard.
    let is_abi = |name: &&str| !name.ends_with("DUP_FN") && !name.ends_with("VERSION");
    expressions.extend(
        names(r"#define (MPI_\w+) ")
            .into_iter()
            .filter(is_abi)
            .map(String::from),
    );
    let types = names(r"(?m)^(?:typedef [^(\n]*[ *]|\} )(MPI_[A-Z][a-z]+);");
    expressions.extend(types.iter().map(|name| format!("sizeof({name})")));
    expressions.extend(
        names(r"(?m)^    int (\w+);")
            .iter()
            .map(|field| format!("offsetof(MPI_Status, {field})")),
    );
    assert!(expressions.len() > 250);

    let prints = expressions
        .iter()
        .map(|it| format!("printf(\"{it} %ld\\n\", (long)({it}));\n"));
    let includes = "#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\n";
    let project = Project::new();
    project.write(
        "program.c",
        format!(
            "{includes}int main(void) {{\n{}}}\n",
            prints.collect::<String>()
        ),
    );
    let [bundled, mpich] = ["bundled", MPICH].map(|mpi| output_on(&project, mpi));
    assert_eq!(bundled.lines().count(), expressions.len());
    assert_eq!(
        bundled.lines().collect::<Vec<_>>(),
        mpich.lines().collect::<Vec<_>>()
    );
}

/// A compiler rejects a second declaration that differs from the first.
fn prototypes_are_mpichs() {
    let start = HEADER.find("#define MPIREPRO_DECLARE").unwrap();
    let declarations = &HEADER[start..HEADER.find("#undef MPIREPRO_DECLARE").unwrap()];
    let project = Project::new();
    project.write(
        "program.c",
        format!("#include <mpi.h>\n{declarations}int main(void) {{}}\n"),
    );
    output_on(&project, MPICH);
}

fn every_declared_function_is_exported() {
    let functions = names(r"MPIREPRO_DECLARE\(\w+, (MPI_\w+),");
    assert!(functions.len() > 580);
    let addresses: String = functions
        .iter()
        .map(|name| format!("{name}, P{name},\n"))
        .collect();
    let project = Project::new();
    project.write(
        "program.c",
        format!("#include <mpi.h>\nvoid *all[] = {{{addresses}}};\nint main(void) {{}}\n"),
    );
    output_on(&project, "bundled");
}

fn prebuilt_netpipe_passes_its_integrity_check() {
    let netpipe = [
        "exec", "bundled", "--", "mpiexec", "-n", "2", "NPmpich2", "-i", "-n", "3", "-u", "1100000",
    ];
    let ran = Project::new().run(&netpipe).exits(0);
    let output = ran.stdout + &ran.stderr;
    let checks: Vec<_> = output.lines().filter(|line| line.contains("-->")).collect();
    assert!(checks.len() > 30, "{output}");
    assert!(
        checks
            .iter()
            .all(|line| line.ends_with("Integrity check passed")),
        "{output}"
    );
}
