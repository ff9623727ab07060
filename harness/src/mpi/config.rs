//! The config file, which names a site's MPIs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use etcetera::BaseStrategy;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_saphyr::Spanned;

use crate::exec::files::read_yaml;
use crate::model::{Choice, Context, FORMAT, Fact, Result, Source, VariableName, Word};

/// The library reports these itself, and a result must not claim otherwise.
const PROBED_FACTS: [&str; 3] = ["family", "version", "fault"];

#[derive(Debug, Default)]
pub struct Config {
    pub file: Option<PathBuf>,
    pub mpis: IndexMap<String, SiteMpi>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConfigFile {
    format: Option<Spanned<u32>>,
    mpis: Option<IndexMap<String, Spanned<SiteMpi>>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SiteMpi {
    /// Shell commands, whose changes to the environment are kept.
    pub setup: Vec<Word>,
    pub prefix: Option<Word>,
    pub cc: Option<Word>,
    pub cxx: Option<Word>,
    pub fortran: Option<Word>,
    pub launcher: Option<Word>,
    pub launcher_args: Vec<Word>,
    /// Null unsets a variable.
    pub env: BTreeMap<VariableName, Option<Word>>,
    /// A command that runs its further arguments in a container.
    pub container: Vec<Word>,
    /// The plugin for `srun --mpi`.
    pub slurm_mpi: Option<Word>,
    pub facts: BTreeMap<Fact, Word>,
}

impl Config {
    /// Read on first use.
    pub fn get() -> Result<&'static Self> {
        static CONFIG: LazyLock<Result<Config>> =
            LazyLock::new(|| find().map_or_else(|| Ok(Config::default()), |file| read(&file)));
        CONFIG.as_ref().map_err(Clone::clone)
    }

    /// Relative paths in the file start here.
    pub fn folder(&self) -> &Path {
        let folder = self.file.as_deref().and_then(Path::parent);
        folder.unwrap_or(Path::new("/"))
    }
}

fn find() -> Option<PathBuf> {
    let named = std::env::var_os("MPIREPRO_CONFIG").filter(|file| !file.is_empty());
    named.map(PathBuf::from).or_else(|| {
        let personal = etcetera::choose_base_strategy()
            .map(|folders| folders.config_dir().join("mpirepro/config.yaml"));
        let mut usual = [PathBuf::from("mpirepro.yaml")].into_iter().chain(personal);
        usual.find(|file| file.exists())
    })
}

fn read(path: &Path) -> Result<Config> {
    let document = read_yaml(path)?;
    let file = document.parse::<Option<ConfigFile>>()?.unwrap_or_default();
    if let Some(format) = file.format.filter(|format| format.value != FORMAT) {
        let cause = format!("this mpirepro reads format {FORMAT}, not {}", format.value);
        return Err(document.refuse(Some(format.referenced), cause));
    }
    let mut mpis = IndexMap::new();
    for (name, entry) in file.mpis.unwrap_or_default() {
        if let Some(cause) = problem_with(&name, &entry.value) {
            return Err(document.refuse(Some(entry.referenced), cause));
        }
        mpis.insert(name, entry.value);
    }
    Ok(Config {
        file: Some(std::path::absolute(path).cannot_at("find", path)?),
        mpis,
    })
}

fn problem_with(name: &str, mpi: &SiteMpi) -> Option<String> {
    let means_itself = matches!(
        name.parse(),
        Ok(Choice::One(spec)) if spec.source == Source::Site(name.into())
    );
    if !means_itself {
        return Some(format!(
            "`{name}` cannot name an MPI: use letters, digits, `-`, `_` and `.`, \
             and none of bundled, system, pinned and modelled"
        ));
    }
    let mut facts = mpi.facts.keys().map(ToString::to_string);
    let probed = facts.find(|fact| PROBED_FACTS.contains(&fact.as_str()))?;
    Some(format!(
        "the library itself gives the fact `{probed}`; remove it from `{name}`"
    ))
}
