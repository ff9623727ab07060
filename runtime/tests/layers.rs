//! The layers that `src/lib.rs` declares, held against the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

type Names = BTreeSet<String>;

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The modules in each paragraph of `lib.rs`, from the bottom layer up.
fn layers() -> Vec<Names> {
    let library = fs::read_to_string(source_folder().join("lib.rs")).unwrap();
    let name = |line: &str| Some(line.strip_prefix("mod ")?.strip_suffix(';')?.into());
    let paragraphs = library.split("\n\n");
    let layers = paragraphs.map(|text| text.lines().filter_map(name).collect());
    layers.filter(|layer: &Names| !layer.is_empty()).collect()
}

fn code_of(module: &Path) -> String {
    if module.is_dir() {
        let entries = fs::read_dir(module).unwrap();
        return entries.map(|it| code_of(&it.unwrap().path())).collect();
    }
    let text = fs::read_to_string(module.with_extension("rs")).unwrap();
    let code = text.lines().filter(|it| !it.trim_start().starts_with("//"));
    code.flat_map(|line| [line, "\n"]).collect()
}

/// The first segment of each path that follows `crate::`.
fn roots(code: &str) -> Names {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut found = Names::new();
    for path in code.split("crate::").skip(1) {
        let paths = match path.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![path],
        };
        let root = |path: &str| path.trim().chars().take_while(|&it| is_word(it)).collect();
        found.extend(paths.into_iter().map(root));
    }
    found
}

/// The other modules that each one names.
fn imports() -> BTreeMap<String, Names> {
    let modules: Names = layers().into_iter().flatten().collect();
    let imports_of = |module: &String| {
        let mut used = &roots(&code_of(&source_folder().join(module))) & &modules;
        used.remove(module);
        (module.clone(), used)
    };
    modules.iter().map(imports_of).collect()
}

fn reachable(imports: &BTreeMap<String, Names>, from: &str) -> Names {
    let (mut found, mut pending) = (Names::new(), Vec::from_iter(&imports[from]));
    while let Some(module) = pending.pop() {
        if found.insert(module.clone()) {
            pending.extend(&imports[module]);
        }
    }
    found
}

#[test]
fn every_form_of_import_is_seen() {
    let code =
        "use crate::{coll,\n p2p::send};\nuse crate::rma::{self, lock};\ncrate::sys::clock()";
    assert_eq!(Vec::from_iter(roots(code)), ["coll", "p2p", "rma", "sys"]);
}

#[test]
fn no_module_uses_a_higher_layer() {
    let (imports, mut allowed) = (imports(), Names::new());
    for layer in layers() {
        allowed.extend(layer.clone());
        for module in layer {
            let higher = &imports[&module] - &allowed;
            assert!(higher.is_empty(), "{module} uses {higher:?}");
        }
    }
}

#[test]
fn only_the_core_is_a_cycle() {
    let imports = imports();
    let is_in_a_cycle = |module: &&String| reachable(&imports, module).contains(*module);
    let in_cycles: Vec<_> = imports.keys().filter(is_in_a_cycle).collect();
    let core = ["coll", "completion", "hooks", "p2p", "progress", "state"];
    assert_eq!(in_cycles, core);
}

#[test]
fn only_start_up_names_the_checker_or_the_fault_models() {
    for (module, used) in imports() {
        let names_one = used.contains("check") || used.contains("fault");
        let starts_up = module == "lifecycle" || module == "launcher";
        assert_eq!(names_one, starts_up, "{module}");
    }
}
