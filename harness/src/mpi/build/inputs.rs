//! The files that a build reads, so that editing any of them builds the program again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::Recipe;
use crate::model::{Context, Result, find_all};
use crate::mpi::cache::digest_bytes;

/// A digest of each source, of what it includes from its own and the `-I` folders, and of each
/// file that the flags name.
pub fn contents(recipe: &Recipe) -> Result<BTreeMap<PathBuf, String>> {
    let flags = || recipe.leading_flags.iter().chain(&recipe.flags);
    // Both `-Idir` and `-I dir` leave a word that is a folder.
    let named: Vec<PathBuf> = flags()
        .map(|flag| recipe.folder.join(flag.trim_start_matches("-I")))
        .collect();
    let mut pending: Vec<PathBuf> = recipe
        .files
        .iter()
        .map(|file| recipe.folder.join(file))
        .collect();
    pending.extend(named.iter().filter(|path| path.is_file()).cloned());

    let mut digests = BTreeMap::new();
    while let Some(file) = pending.pop() {
        let real = fs::canonicalize(&file).cannot_at("read", &file)?;
        if digests.contains_key(&real) {
            continue;
        }
        let bytes = fs::read(&real).cannot_at("read", &file)?;
        digests.insert(real, digest_bytes(&bytes));
        let beside = file.parent().unwrap_or(Path::new("/"));
        let folders = || {
            [beside]
                .into_iter()
                .chain(named.iter().map(PathBuf::as_path))
        };
        for name in references(&String::from_utf8_lossy(&bytes)) {
            pending.extend(
                folders()
                    .map(|folder| folder.join(&name))
                    .filter(|path| path.is_file()),
            );
        }
    }
    Ok(digests)
}

/// What a source brings in: C and Fortran includes, and Rust modules.
fn references(source: &str) -> Vec<String> {
    let includes = find_all!(
        source,
        r#"(?i:include)(?:_str|_bytes)?[!( \t]*["<']([^">'\n]+)"#
    )
    .map(|[file]| file.to_owned());
    let modules = find_all!(source, r"\bmod (\w+);")
        .flat_map(|[name]| [format!("{name}.rs"), format!("{name}/mod.rs")]);
    includes.chain(modules).collect()
}
