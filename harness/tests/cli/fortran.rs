//! The bundled runtime's Fortran bindings.

use crate::support::{Need::Program, Project, Test, fixture, test};

pub const TESTS: &[Test] = &[
    test!(each_binding_passes, Program("gfortran")),
    test!(a_profiling_layer_sees_fortran_calls, Program("gfortran")),
    test!(a_dynamic_process_is_a_skip, Program("gfortran")),
];

fn each_binding_passes() {
    for program in ["mpif.f", "use_mpi.f90", "use_mpi_f08.f90"] {
        for ranks in ["1", "2", "3"] {
            let source = fixture(&format!("runtime/{program}"));
            // mpif.h declares far more than one program uses.
            let args = [
                "run",
                &source,
                "--mpi=bundled",
                "-n",
                ranks,
                "--cflag=-Wno-unused-parameter",
            ];
            Project::new().run(&args).exits(0).says("passed");
        }
    }
}

fn a_profiling_layer_sees_fortran_calls() {
    let project = Project::new();
    project.write(
        "profiled.f90",
        "use mpi\ncall MPI_Init(i)\ncall MPI_Finalize(i)\nend\n\
         subroutine MPI_Finalize(i)\nuse mpi, only: PMPI_Finalize\nprint *, 'seen'\ncall PMPI_Finalize(i)\nend\n",
    );
    let script = "mpifort -w profiled.f90 && ./a.out";
    project
        .run(&["exec", "bundled", "--", "sh", "-c", script])
        .exits(0)
        .says("seen");
}

fn a_dynamic_process_is_a_skip() {
    let project = Project::new();
    project.write(
        "port.f90",
        "use mpi_f08\ncharacter(len=MPI_MAX_PORT_NAME) :: port\ncall MPI_Init()\ncall MPI_Open_port(MPI_INFO_NULL, port)\nend\n",
    );
    project
        .run(&["run", "port.f90", "--mpi=bundled"])
        .says("skipped")
        .says("MPI_OPEN_PORT");
}
