//! `show`: one case in full.

use super::terminal;
use crate::engine::targets;
use crate::model::{Description, Exit, Listing, Result};
use crate::mpi::cache::Cache;
use crate::report::text;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A case's name, folder or case.yaml
    case: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self, cache: Cache) -> Result<Exit> {
        let case = targets::find_one(&self.case, &cache)?;
        let variants = case.variants.iter();
        let details = variants.map(|it| (it.name.as_str(), text::case::details(it).into()));
        let description = Description {
            listing: Listing::of(&case),
            summary: case.base().summary.as_deref(),
            file: case.file.as_deref(),
            details: details.collect(),
        };
        terminal::print_as(self.json, &description, |_| text::case::describe(&case))?;
        Ok(Exit::Success)
    }
}
