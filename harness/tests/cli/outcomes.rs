//! Each way in which a program can end gets the same outcome on every family.

use crate::support::{Need::*, Project, Test, fixture, test};

pub const MVAPICH: &str = "mvapich@4.1=h079d206_22";
pub const INTEL: &str = "intel@2021.18.1";
pub const OPEN_MPI_5: &str = "openmpi@5.0.11=hee33aa4_0";
const MPICH_3: &str = "mpich@3.2.1=hc99cbb1_1014";

pub const TESTS: &[Test] = &[
    test!(on_bundled),
    test!(on_open_mpi_4, Mpi("system:openmpi")),
    test!(on_open_mpi_5, Mpi(OPEN_MPI_5)),
    test!(on_mpich, Mpi("system:mpich")),
    test!(on_mvapich, Mpi(MVAPICH)),
    test!(on_intel, Mpi(INTEL)),
    test!(an_abort_inside_old_mpich_is_an_mpi_error, Mpi(MPICH_3)),
    test!(a_refused_source_is_a_build_error),
    test!(a_function_that_the_runtime_lacks_is_a_skip),
    test!(cxx_runs, Program("c++")),
    test!(
        fortran_runs,
        Program("gfortran"),
        Mpi("system:openmpi"),
        Mpi("system:mpich")
    ),
    test!(a_missing_compiler_is_a_skip, Mpi("system:mpich")),
    test!(an_edited_header_builds_again),
    test!(
        a_prebuilt_program_runs_only_on_its_own_library,
        Mpi("system:mpich"),
        Mpi("system:openmpi")
    ),
    test!(a_missing_launcher_is_an_error, Mpi("system:mpich")),
    test!(
        another_mpis_launcher_is_an_error,
        Mpi("system:mpich"),
        Mpi("system:openmpi")
    ),
    test!(
        one_hang_in_the_probes_finalize_is_no_error,
        Mpi("system:mpich")
    ),
    test!(an_mpi_that_never_finalizes_is_an_error, Mpi("system:mpich")),
    test!(
        a_launcher_that_starts_nothing_is_an_error,
        Mpi("system:mpich")
    ),
];

fn check_endings(mpi: &str) {
    let bad_rank = if mpi == "bundled" {
        ("invalid-program", " in MPI_Send")
    } else {
        ("mpi-error", "MPI_ERR_RANK in MPI_Send")
    };
    for (args, (kind, signature)) in [
        (&["warn"][..], ("pass", "pass")),
        (&["wrong"], ("nonzero-exit", "exit status 1")),
        (&["abort"], ("nonzero-exit", "exit status 7")),
        // As a launcher's status, 11 is also SIGSEGV and an error class.
        (&["exit", "11"], ("nonzero-exit", "exit status 11")),
        (
            &["exit", "0"],
            ("nonzero-exit", "exit without MPI_Finalize"),
        ),
        (&["crash"], ("signal", "signal SIGSEGV")),
        (&["assert"], ("signal", "signal SIGABRT")),
        (&["bad-rank"], bad_rank),
    ] {
        let ran = Project::new().run(
            &[
                &[
                    "run",
                    &fixture("programs/ends.c"),
                    "--mpi",
                    mpi,
                    "--json",
                    "--",
                ],
                args,
            ]
            .concat(),
        );
        let result = ran.exits(if kind == "pass" { 0 } else { 1 }).one();
        let outcome = &result["outcomes"][0];
        assert_eq!(outcome["kind"], kind, "{result:#}");
        assert!(
            outcome["signature"].as_str().unwrap().ends_with(signature),
            "{result:#}"
        );
        let log = std::fs::read_to_string(outcome["log"].as_str().unwrap()).unwrap();
        assert_eq!(log.contains("last words"), args == ["abort"], "{log}");
    }
}

fn on_bundled() {
    check_endings("bundled");
}

fn on_open_mpi_4() {
    check_endings("system:openmpi");
}

fn on_open_mpi_5() {
    check_endings(OPEN_MPI_5);
}

fn on_mpich() {
    check_endings("system:mpich");
}

fn on_mvapich() {
    check_endings(MVAPICH);
}

fn on_intel() {
    check_endings(INTEL);
}

fn calling(function: &str) -> String {
    format!(
        "#include <mpi.h>\nint main(void) {{ MPI_Init(0, 0); {function}; return MPI_Finalize(); }}\n"
    )
}

/// The library has its launcher kill the rank, and says little else.
fn an_abort_inside_old_mpich_is_an_mpi_error() {
    let source = r#"#include <mpi.h>
int main(void)
{
    long value = 1, packed;
    MPI_Aint end = 0;
    MPI_Init(0, 0);
    MPI_Pack_external("external32", &value, 1, MPI_LONG, &packed, sizeof packed, &end);
    return MPI_Finalize();
}"#;
    let project = Project::new();
    project.write("pack.c", source);
    let run = project.run(&["run", "pack.c", "-n", "1", "--mpi", MPICH_3, "--json"]);
    assert_eq!(run.exits(1).one()["outcomes"][0]["kind"], "mpi-error");
}

fn a_refused_source_is_a_build_error() {
    let project = Project::new();
    project.write("typo.c", calling("MPI_Barier(MPI_COMM_WORLD)"));
    let result = project
        .run(&["run", "typo.c", "--mpi", "bundled", "--json"])
        .exits(1)
        .one();
    assert_eq!(
        (&result["verdict"], &result["outcomes"][0]["kind"]),
        (&"failed".into(), &"build-error".into())
    );
    project
        .run(&["run", "typo.c", "--mpi", "bundled"])
        .says("MPI_Barier");
}

fn a_function_that_the_runtime_lacks_is_a_skip() {
    let project = Project::new();
    project.write(
        "undeclared.c",
        calling("int a, b; MPI_Abi_get_version(&a, &b)"),
    );
    project.write(
        "declared.c",
        calling("MPI_Comm c; MPI_Comm_spawn(\"x\", 0, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &c, 0)"),
    );
    for (file, function) in [
        ("undeclared.c", "MPI_Abi_get_version"),
        ("declared.c", "MPI_Comm_spawn"),
    ] {
        let result = project
            .run(&["run", file, "--mpi", "bundled", "--json"])
            .exits(3)
            .says(function)
            .one();
        assert_eq!(result["verdict"], "skipped");
    }
}

fn cxx_runs() {
    let args = [
        "run",
        &fixture("programs/sum.cpp"),
        "--mpi",
        "bundled",
        "-n",
        "4",
        "--symptom",
        "^sum 6$",
        "--json",
    ];
    assert_eq!(
        Project::new().run(&args).exits(0).one()["verdict"],
        "reproduced"
    );
}

fn fortran_runs() {
    let mpis = "system:openmpi,system:mpich,bundled";
    let ran = Project::new().run(&[
        "run",
        &fixture("programs/sum.f90"),
        "--mpi",
        mpis,
        "--symptom",
        "^sum 1$",
        "--json",
    ]);
    let verdicts: Vec<_> = ran
        .exits(0)
        .json()
        .iter()
        .map(|cell| cell["verdict"].clone())
        .collect();
    assert_eq!(verdicts, ["reproduced"; 3]);
}

fn a_missing_compiler_is_a_skip() {
    let project = Project::new().with_env("MPICH_FC", "no-such-fortran");
    project
        .run(&["run", &fixture("programs/sum.f90"), "--mpi", "system:mpich"])
        .exits(3)
        .says("1 skipped")
        .says("apt install gfortran");
}

fn an_edited_header_builds_again() {
    let project = Project::new();
    project.write("main.c", "#include <mpi.h>\n#include \"sub/status.h\"\nint main(void) { MPI_Init(0, 0); MPI_Finalize(); return STATUS; }");
    project.write("sub/status.h", "#include \"value.h\"");
    for status in [0, 1, 0] {
        project.write("sub/value.h", format!("#define STATUS {status}"));
        project
            .run(&["run", "main.c", "--mpi", "bundled"])
            .exits(status);
    }
}

fn a_prebuilt_program_runs_only_on_its_own_library() {
    let project = Project::new();
    project
        .run(&[
            "exec",
            "system:mpich",
            "--",
            "mpicc",
            &fixture("programs/ends.c"),
            "-o",
            "ends",
        ])
        .exits(0);
    let ran = project.run(&[
        "run",
        "./ends",
        "--mpi",
        "system:mpich,bundled,system:openmpi",
        "--json",
    ]);
    let verdicts: Vec<_> = ran
        .exits(3)
        .says("not the library of system:openmpi")
        .json()
        .iter()
        .map(|cell| cell["verdict"].clone())
        .collect();
    assert_eq!(verdicts, ["passed", "passed", "error"]);
}

/// A prefix with MPICH's compiler wrapper, and this launcher.
fn project_with_prefix(launcher: Option<&str>) -> Project {
    let project = Project::new();
    std::fs::create_dir_all(project.path("mpi/bin")).unwrap();
    for (target, name) in [
        (Some("/usr/bin/mpicc.mpich"), "mpi/bin/mpicc"),
        (launcher, "mpi/bin/mpiexec"),
    ] {
        target
            .into_iter()
            .for_each(|target| std::os::unix::fs::symlink(target, project.path(name)).unwrap());
    }
    project
}

fn a_missing_launcher_is_an_error() {
    let ran = project_with_prefix(None).run(&["run", "bw-hang", "--mpi", "./mpi", "--json"]);
    assert_eq!(
        ran.exits(3).says("mpiexec is missing").one()["verdict"],
        "error"
    );
}

fn another_mpis_launcher_is_an_error() {
    let project = project_with_prefix(Some("/usr/bin/mpiexec.openmpi"));
    let ran = project
        .with_env("OMPI_MCA_plm_rsh_agent", "false")
        .run(&["run", "bw-hang", "--mpi", "./mpi", "--json"]);
    assert_eq!(ran.exits(3).says("mpiexec").one()["verdict"], "error");
}

/// MPICH, behind a launcher that first runs `script`, in which `$bad` is `bad_finalize.c` as a library.
fn project_with_bad_finalize(script: &str) -> Project {
    use std::os::unix::fs::PermissionsExt;
    let project = project_with_prefix(None);
    let built = std::process::Command::new("cc")
        .args([
            "-shared",
            "-fPIC",
            &fixture("programs/bad_finalize.c"),
            "-o",
        ])
        .arg(project.path("mpi/bin/bad.so"))
        .status();
    assert!(built.unwrap().success());
    // LD_PRELOAD cannot name a path with a space, as the project's has.
    let find = r#"bad=bad.so; export LD_LIBRARY_PATH="${0%/*}""#;
    let launcher = format!("#!/bin/sh\n{find}\n{script}\nexec /usr/bin/mpiexec.mpich \"$@\"\n");
    project.write("mpi/bin/mpiexec", launcher);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(project.path("mpi/bin/mpiexec"), executable).unwrap();
    project
}

fn one_hang_in_the_probes_finalize_is_no_error() {
    let project = project_with_bad_finalize(r#"mkdir "$0.hung" && export HANG=1 LD_PRELOAD=$bad"#);
    let ran = project.run(&["run", "win-create-fails", "--mpi", "./mpi", "--json"]);
    assert_eq!(ran.exits(0).one()["verdict"], "passed");
    assert!(project.path("mpi/bin/mpiexec.hung").exists());
}

fn an_mpi_that_never_finalizes_is_an_error() {
    let project = project_with_bad_finalize("export LD_PRELOAD=$bad");
    let ran = project.run(&["run", "win-create-fails", "--mpi", "./mpi", "--json"]);
    let ran = ran.exits(3).says("cannot run a minimal job");
    assert_eq!(ran.one()["verdict"], "error");
}

fn a_launcher_that_starts_nothing_is_an_error() {
    let project = Project::new();
    let source = fixture("programs/ends.c");
    let families = "families: {mpich: {launcher_args: [-wdir, /no/such/folder, -launcher, none]}}";
    project.write(
        "x/case.yaml",
        format!("title: t\nsource: {source:?}\nsymptoms: [{{kind: nonzero-exit}}]\n{families}"),
    );
    assert_eq!(
        project
            .run(&["run", "x", "--mpi", "system:mpich", "--json"])
            .exits(3)
            .one()["verdict"],
        "error"
    );
}
