//! Keeps the conflicts that may be worth reporting, and chooses one.

use super::Set;
use super::access::{Access, Conflict, Kind};
use super::polling::Polling;
use crate::check::event::Site;
use std::ops::Range;
use std::rc::Rc;

pub struct Finding {
    pub earlier: Rc<Access>,
    pub later: Rc<Access>,
    pub conflict: Conflict,
    /// The analysis's number for the first byte.
    pub start: u64,
    /// The bytes, counted from the start of a window that is not dynamic, or of a file.
    pub offsets: Option<Range<u64>>,
}

impl Finding {
    /// Since MPI 3.0, conflicting accesses to a window are not erroneous (section 12.7), and those to
    /// a file never were. Freeing a window's memory, or misusing a local buffer, still is.
    pub fn is_erroneous(&self) -> bool {
        let both = [&self.earlier, &self.later];
        self.conflict == Conflict::Overlap
            || both.iter().any(|it| it.frees)
            || !both
                .iter()
                .any(|it| matches!(it.kind, Kind::Target(_) | Kind::File(_)))
    }
}

/// The first of each kind.
#[derive(Default)]
pub struct Findings {
    pub erroneous: Option<Finding>,
    pub undefined: Option<Finding>,
    /// One for each site that may yet turn out to poll.
    doubtful: Vec<(Site, Finding)>,
    suspects: Set<Site>,
}

impl Findings {
    pub fn add(&mut self, finding: Finding) {
        match finding.conflict {
            _ if finding.is_erroneous() => drop(self.erroneous.get_or_insert(finding)),
            Conflict::RaceUnlessPolling(site) if self.suspects.insert(site) => {
                self.doubtful.push((site, finding))
            }
            Conflict::RaceUnlessPolling(_) => {}
            _ => drop(self.undefined.get_or_insert(finding)),
        }
    }

    /// A doubtful one comes last, as the job may have ended before a poll could show itself.
    pub fn gravest(&self, polling: &Polling) -> Option<&Finding> {
        let races = self
            .doubtful
            .iter()
            .filter(|(site, it)| !polling.allows(*site, it.start));
        let certain = self.erroneous.iter().chain(&self.undefined);
        certain.chain(races.map(|(_, it)| it)).next()
    }
}
