use super::testbed::{log_of, with_case};
use crate::support::Project;

pub fn a_module_is_loaded_once_and_reaches_the_ranks() {
    let project =
        with_case(Project::new(), "variants: {again: {}}\n").with_env("UCX_LOG_LEVEL", "error");
    project
        .write("site/modules/mpi/1", "#%Module\nsetenv GREETING {from a module}\nunsetenv UCX_LOG_LEVEL\n")
        .write(
            "site/mpis.yaml",
            "\u{feff}mpis:\r\n  ours:\r\n    setup: [module use modules, module load mpi/1, echo >> count]\r\n    \
             cc: mpicc.mpich\r\n    launcher_args: [-prepend-rank]\r\n    env: {MPIR_CVAR_NOLOCAL: 0}\r\n    \
             facts: {commit: 0123456}\r\n",
        );
    let project = project.with_env("MPIREPRO_CONFIG", "site/mpis.yaml");
    let results = project
        .run(&["run", "here", "--variant", "all", "--mpi", "ours", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        (results.len(), project.read("site/count").as_str()),
        (2, "\n")
    );
    let facts = &results[0]["fingerprint"];
    assert_eq!(
        ["family", "origin", "commit", "env.MPIR_CVAR_NOLOCAL"]
            .map(|fact| facts[fact].as_str().unwrap()),
        ["mpich", "site", "0123456", "0"]
    );
    assert!(facts["env.UCX_LOG_LEVEL"].is_null());
    let log = log_of(&results[0]);
    assert!(
        log.contains("GREETING=from a module UCX_LOG_LEVEL=unset"),
        "{log}"
    );
    assert!(
        log.contains("mpiexec.mpich") && log.contains("-prepend-rank"),
        "{log}"
    );
}

pub fn a_bad_config_file_is_refused_by_line() {
    let project = with_case(Project::new(), "");
    for (text, wanted) in [
        (
            "mpis:\n  ours:\n    prefx: /opt\n",
            "mpirepro.yaml:3: unknown key `prefx`; did you mean `prefix`?",
        ),
        (
            "mpis:\n  system: {prefix: /opt}\n",
            "mpirepro.yaml:2: `system` cannot name an MPI",
        ),
        (
            "mpis:\n  ours: {facts: {version: 9}}\n",
            "mpirepro.yaml:2: the library itself gives",
        ),
        (
            "format: 2\n",
            "mpirepro.yaml:1: this mpirepro reads format 1",
        ),
        ("mpis: {ours1: {}}\n", "did you mean `ours1`?"),
        ("# nothing yet\n", "`ours` does not name an MPI"),
    ] {
        project.write("mpirepro.yaml", text);
        project
            .run(&["run", "here", "--mpi", "ours"])
            .exits(2)
            .says(wanted);
    }
    let project = project.with_env("MPIREPRO_CONFIG", "absent.yaml");
    project
        .run(&["mpis"])
        .exits(2)
        .says("absent.yaml: No such file");
}

pub fn a_failed_set_up_is_an_error() {
    let project = with_case(Project::new(), "");
    project.write(
        "home/mpirepro/config.yaml",
        "mpis:\n  ours:\n    setup: [ls no-such-module, 'true']\n",
    );
    let home = project.path("home");
    let project = project.with_env("XDG_CONFIG_HOME", home.display());
    let ran = project
        .run(&["run", "here", "--mpi", "ours", "--json"])
        .exits(3);
    assert_eq!(
        ran.says("failed: ls no-such-module").one()["verdict"],
        "error"
    );
}

/// The wrappers' names exist only inside the container, which also clears the loader's variables.
pub fn an_mpi_in_a_container_runs() {
    let project = with_case(
        Project::new(),
        "args: [hang]\nstall: 1s\nsymptoms: [{kind: hang, function: MPI_Recv}]\n",
    );
    project.write(
        "mpirepro.yaml",
        "mpis:
  inside: &image
    container: [bwrap, --dev-bind, /, /, --tmpfs, /mnt, --setenv, GREETING, contained,
                --symlink, /usr/bin/mpicc.mpich, /mnt/bin/mpicc,
                --symlink, /usr/bin/mpiexec.mpich, /mnt/bin/mpiexec,
                --symlink, /usr/bin/hydra_pmi_proxy, /mnt/bin/hydra_pmi_proxy,
                --unsetenv, LD_LIBRARY_PATH, --unsetenv, LD_PRELOAD]
    prefix: /mnt
  hybrid: {<<: *image, launcher: mpiexec.mpich}
",
    );
    let results = project
        .run(&["run", "here", "--mpi", "inside,hybrid", "--json"])
        .exits(0)
        .json();
    assert_eq!(results.len(), 2);
    for result in results {
        assert_eq!(result["verdict"], "reproduced", "{result}");
        assert_eq!(log_of(&result).matches("GREETING=contained").count(), 2);
    }
    project.write("main.cpp", "int main() {}\n");
    project
        .run(&["run", "main.cpp", "--mpi", "inside"])
        .exits(3)
        .says("no C++ bindings");
}

pub fn mpis_lists_the_sites_and_checks_the_host() {
    let project = Project::new();
    let cache = project.path("cache");
    let project = project.with_env("MPIREPRO_CACHE", cache.display());
    project.write(
        "mpirepro.yaml",
        "mpis:\n  ours: {cc: mpicc.mpich}\n  gone: {prefix: ./nowhere}\n",
    );
    let entries = project.run(&["mpis", "--json"]).exits(0).json();
    let entry = |name: &str| entries.iter().find(|entry| entry["mpi"] == name).unwrap();
    assert_eq!(entry("ours")["fingerprint"]["family"], "mpich");
    assert_eq!(entry("gone")["usable"], false);
    let checks = entry("ours")["host"].as_array().unwrap().iter();
    assert_eq!(
        checks
            .map(|check| check["check"].as_str().unwrap())
            .collect::<Vec<_>>(),
        [
            "locked-memory",
            "/dev/shm",
            "process_vm_readv",
            "infiniband",
            "namespaces"
        ]
    );

    let mut limited = std::process::Command::new("prlimit");
    limited
        .args(["--memlock=32768", super::testbed::MPIREPRO, "mpis"])
        .env("MPIREPRO_CACHE", cache);
    crate::support::Ran::from(limited.output().unwrap())
        .exits(0)
        .says("locked-memory     32.0 KiB");
}
