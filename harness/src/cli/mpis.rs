//! `mpis`: the MPIs on this machine, and installing more.

use super::terminal;
use crate::engine::{Engine, targets};
use crate::exec::health;
use crate::model::{Choice, Error, Exit, FORMAT, MpiListing, Result, Spec, chosen_specs};
use crate::mpi;
use crate::mpi::cache::Cache;
use crate::mpi::config::Config;
use crate::mpi::install;
use crate::mpi::launch::LaunchOptions;
use crate::report::text;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON Lines, one object an MPI
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Install and probe MPIs now, not on first use
    Install {
        /// As for --mpi; `pinned` means every pin of ./cases, or else of the built-in catalogue
        #[arg(value_name = "SPEC", required = true, value_delimiter = ',')]
        specs: Vec<Choice>,
    },
}

impl Args {
    pub fn execute(self, cache: Cache) -> Result<Exit> {
        let specs = match &self.action {
            Some(Action::Install { specs }) => expand(specs, &cache)?,
            None => present(&cache)?,
        };
        let engine = Engine::new(cache, LaunchOptions::default());
        let host = if self.action.is_none() {
            health::checks()
        } else {
            Vec::new()
        };
        let mut exit = Exit::Success;
        for spec in specs {
            let mpi = engine.mpi(&spec);
            match &mpi {
                Err(error @ (Error::Interrupted | Error::Usage(_))) => return Err(error.clone()),
                // Listing a broken MPI is a success, and failing to install one is not.
                Err(_) if self.action.is_some() => exit = Exit::Harness,
                _ => {}
            }
            let listing = MpiListing {
                format: FORMAT,
                host: &host,
                mpi: spec.to_string(),
                modelled: spec.is_modelled(),
                usable: mpi.is_ok(),
                fingerprint: mpi
                    .as_ref()
                    .map(|mpi| mpi.fingerprint.facts().clone())
                    .unwrap_or_default(),
                reason: mpi.err().map(|error| error.to_string()),
            };
            terminal::print_as(self.json, &listing, text::mpis::describe)?;
        }
        if !self.json && !host.is_empty() {
            terminal::print(text::mpis::describe_host(&host))?;
        }
        Ok(exit)
    }
}

fn present(cache: &Cache) -> Result<Vec<Spec>> {
    let named = Config::get()?.mpis.keys().flat_map(|name| name.parse());
    let installed = install::installed(cache)
        .into_iter()
        .flat_map(|package| package.to_string().parse());
    Ok([Spec::bundled(None)]
        .into_iter()
        .chain(mpi::system_specs())
        .chain(named)
        .chain(installed)
        .collect())
}

fn expand(choices: &[Choice], cache: &Cache) -> Result<Vec<Spec>> {
    let mut specs = indexmap::IndexMap::new();
    for choice in choices {
        let chosen = match choice {
            Choice::One(spec) => vec![spec.clone()],
            per_case => {
                let cases = targets::find(&[], cache)?;
                let variants = cases.iter().flat_map(|case| &case.variants);
                variants
                    .flat_map(|variant| chosen_specs(variant, std::slice::from_ref(per_case)))
                    .collect()
            }
        };
        specs.extend(chosen.into_iter().map(|spec| (spec.to_string(), spec)));
    }
    Ok(specs.into_values().collect())
}
