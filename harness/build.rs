//! Builds the bundled runtime into `$OUT_DIR/prefix`, which the harness embeds.
//!
//! `cargo install` installs only binaries, and stable cargo cannot depend on a shared library. So a
//! wrapper crate is written to `$OUT_DIR` and built by a nested cargo, always optimised.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// What the runtime's own build script makes.
const GENERATED: [&str; 4] = [
    "include/mpi.h",
    "include/mpif.h",
    "src/modules.F90",
    "src/wrappers.c",
];

fn main() -> io::Result<()> {
    let source = PathBuf::from(variable("DEP_MPIREPRO_RUNTIME_SOURCE"));
    let generated = PathBuf::from(variable("DEP_MPIREPRO_RUNTIME_PREFIX"));
    let out = PathBuf::from(variable("OUT_DIR"));
    for input in ["Cargo.toml", "bin", "src"] {
        println!("cargo::rerun-if-changed={}", source.join(input).display());
    }
    // The library embeds the catalogue, and cargo would not notice a new file in it.
    println!("cargo::rerun-if-changed=cases");

    let wrapper = out.join("wrapper");
    write_wrapper(&wrapper, &source)?;
    build(&wrapper)?;

    let built = wrapper.join(format!("target/{}/release", variable("TARGET")));
    for (from, to) in [
        (built.join("libmpi.so"), "lib/libmpi.so.12"),
        (built.join("mpiexec"), "bin/mpiexec"),
        (source.join("bin/mpicc"), "bin/mpicc"),
        (source.join("bin/mpicc"), "bin/mpicxx"),
        (source.join("bin/mpicc"), "bin/mpifort"),
    ]
    .into_iter()
    .chain(GENERATED.map(|file| (generated.join(file), file)))
    {
        let to = out.join("prefix").join(to);
        fs::create_dir_all(to.parent().expect("the path has a folder"))?;
        fs::copy(from, to)?;
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn write_wrapper(folder: &Path, source: &Path) -> io::Result<()> {
    let manifest = format!(
        r#"[package]
name = "mpi"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[[bin]]
name = "mpiexec"
path = "mpiexec.rs"

[dependencies]
mpirepro-runtime = {{ path = {source:?} }}

[profile.release]
opt-level = 2
panic = "abort"
strip = true
# Less code to map and relocate, in every rank.
lto = true
codegen-units = 1

# These only read debug information, once, under `check`.
[profile.release.package]
elf.opt-level = 0
gimli.opt-level = 1

[workspace]
"#
    );
    fs::create_dir_all(folder)?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::write(
        folder.join("build.rs"),
        r#"fn main() { println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libmpi.so.12") }"#,
    )?;
    fs::write(folder.join("lib.rs"), "extern crate mpirepro_runtime;\n")?;
    fs::write(
        folder.join("mpiexec.rs"),
        "fn main() -> std::process::ExitCode { mpirepro_runtime::mpiexec() }\n",
    )
}

fn build(wrapper: &Path) -> io::Result<()> {
    let status = Command::new(variable("CARGO"))
        .current_dir(wrapper)
        .args(["build", "--release", "--offline", "--target-dir", "target"])
        .args(["--target", &variable("TARGET")])
        // The outer build's lint driver, flags and locked build folder must not reach this one.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env("CARGO_BUILD_BUILD_DIR", wrapper.join("target"))
        .status()?;
    if status.success() {
        Ok(())
    } else {
        Err(io::Error::other("the bundled runtime did not build"))
    }
}
