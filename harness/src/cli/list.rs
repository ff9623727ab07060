//! `list`: one line or object for each case.

use super::terminal;
use crate::engine::targets;
use crate::model::{Exit, Listing, Result};
use crate::mpi::cache::Cache;
use crate::report::text;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// As for `run`
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Only cases with this tag; repeats
    #[arg(long)]
    tag: Vec<String>,
    /// Print JSON Lines, one object a case
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self, cache: Cache) -> Result<Exit> {
        let cases = targets::find(&self.targets, &cache)?;
        let mut listings = Vec::from_iter(cases.iter().map(Listing::of));
        listings.retain(|listing| self.tag.iter().all(|tag| listing.tags.contains(tag)));
        match self.json {
            true => listings.iter().try_for_each(terminal::print_json)?,
            false => terminal::print(text::case::list(&listings))?,
        }
        Ok(Exit::Success)
    }
}
