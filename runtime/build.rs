//! Generates all that follows from `functions.txt`: the entry points, and the headers and Fortran
//! sources of an MPI prefix. A dependent's build script finds those in `DEP_MPIREPRO_RUNTIME_PREFIX`,
//! and this crate's sources in `DEP_MPIREPRO_RUNTIME_SOURCE`.

mod generate {
    pub mod c;
    pub mod fortran;
    pub mod table;
    pub mod wrappers;
}

use generate::{c, fortran, table, wrappers};
use std::path::PathBuf;
use std::{env, fs, io};

const HEADER: &str = include_str!("include/mpi.h");
/// The hand-written part of the Fortran library, in the order in which it must be read.
const HELPERS: &str = concat!(
    include_str!("fortran/arguments.c"),
    include_str!("fortran/sections.c"),
    include_str!("fortran/callbacks.c"),
);

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let (out, functions) = (folder("OUT_DIR"), table::functions());
    let fill = |template| fortran::fill(template, HEADER, &functions);
    let library = HELPERS.to_owned() + &wrappers::wrappers(&functions, HELPERS);
    for (file, text) in [
        ("entry_points.rs", c::entry_points(&functions)),
        ("prefix/include/mpi.h", c::header(HEADER, &functions)),
        (
            "prefix/include/mpif.h",
            fill(include_str!("fortran/mpif.h")),
        ),
        (
            "prefix/src/modules.F90",
            fill(include_str!("fortran/modules.F90")),
        ),
        ("prefix/src/wrappers.c", library),
    ] {
        let path = out.join(file);
        fs::create_dir_all(path.parent().expect("the path has a folder"))?;
        fs::write(path, text)?;
    }
    let (source, prefix) = (folder("CARGO_MANIFEST_DIR"), out.join("prefix"));
    println!("cargo::metadata=source={}", source.display());
    println!("cargo::metadata=prefix={}", prefix.display());
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
