//! Which builds to try, and the changes that they show.

use super::classifier::{Builds, Classifier};
use crate::model::{BuildState, Change, Result};
use crate::mpi::git::History;

/// How far in from each end of a merged branch a commit that builds is looked for.
const TRIES_AT_A_BRANCH_END: usize = 4;

/// Every change among releases. Each is tried, since a bug can go and come back between any two.
pub fn scan<B: Builds>(classifier: &mut Classifier<B>, releases: &[String]) -> Result<Vec<Change>> {
    classifier.seek_failure(releases)?;
    until_sure(classifier, |classifier| {
        let (mut changes, mut skipped) = (Vec::new(), Vec::new());
        let mut last: Option<(&String, BuildState)> = None;
        for release in releases {
            let to = classifier.state(release)?;
            if to == BuildState::Skipped {
                skipped.push(release.clone());
                continue;
            }
            let skipped = std::mem::take(&mut skipped);
            if let Some((before, _)) = last.replace((release, to)).filter(|(_, was)| *was != to) {
                changes.push(Change {
                    before: before.clone(),
                    after: release.clone(),
                    to,
                    skipped,
                });
            }
        }
        Ok(changes)
    })
}

/// One change between two commits, whichever is the older. None unless one is good and one bad.
pub fn bisect<B: Builds>(
    classifier: &mut Classifier<B>,
    history: &impl History,
    ends: &[String; 2],
) -> Result<Vec<Change>> {
    classifier.seek_failure(ends)?;
    until_sure(classifier, |classifier| {
        let states = [classifier.state(&ends[0])?, classifier.state(&ends[1])?];
        let base = history.merge_base(&ends[0], &ends[1])?;
        let (Some(base), [BuildState::Good, BuildState::Bad] | [BuildState::Bad, BuildState::Good]) =
            (base, states)
        else {
            return Ok(Vec::new());
        };
        // Where the ends are on two branches, the change is on the one that differs from the fork.
        let fork = classifier.state(&base)?;
        let mut found = None;
        for (end, state) in ends.iter().zip(states) {
            if found.is_none() && state != fork {
                found = follow(classifier, history, &base, end, state)?;
            }
        }
        Ok(found.into_iter().collect())
    })
}

/// Searches again for as long as what was found raises the number of clean runs that are needed.
/// No run is repeated, and a good build that now fails sends the search another way.
fn until_sure<B: Builds>(
    classifier: &mut Classifier<B>,
    search: impl Fn(&mut Classifier<B>) -> Result<Vec<Change>>,
) -> Result<Vec<Change>> {
    loop {
        let needed = classifier.clean_runs_needed();
        let changes = search(classifier)?;
        for change in &changes {
            classifier.measure(match change.to {
                BuildState::Bad => &change.after,
                _ => &change.before,
            })?;
        }
        if classifier.clean_runs_needed() == needed {
            return Ok(changes);
        }
    }
}

/// The change to the state `to` on the way from `old` to `new`, inside a merged branch if it is there.
///
/// Unlike `git bisect` this assumes nothing of a commit that it has not tried. A branch that forked
/// before the bug came is good without holding the fix.
fn follow<B: Builds>(
    classifier: &mut Classifier<B>,
    history: &impl History,
    old: &str,
    new: &str,
    to: BuildState,
) -> Result<Option<Change>> {
    let Some(change) = narrow(classifier, &history.path(old, new)?, to)? else {
        return Ok(None);
    };
    for parent in history.parents(&change.after)? {
        if parent != change.before
            && !change.skipped.contains(&parent)
            && let Some(fork) = history.merge_base(&change.before, &parent)?
            && let Some(inner) = follow(classifier, history, &fork, &parent, to)?
        {
            return Ok(Some(inner));
        }
    }
    Ok(Some(change))
}

/// Halves a path whose end, and not its start, has the state `to`.
fn narrow<B: Builds>(
    classifier: &mut Classifier<B>,
    path: &[String],
    to: BuildState,
) -> Result<Option<Change>> {
    let mut first_usable = |inwards: &mut dyn Iterator<Item = usize>| -> Result<_> {
        for index in inwards.take(TRIES_AT_A_BRANCH_END) {
            match classifier.state(&path[index])? {
                BuildState::Skipped => {}
                state => return Ok(Some((index, state == to))),
            }
        }
        Ok(None)
    };
    let Some((mut high, true)) = first_usable(&mut (0..path.len()).rev())? else {
        return Ok(None);
    };
    let Some((mut low, false)) = first_usable(&mut (0..high))? else {
        return Ok(None);
    };
    let mut skipped = std::collections::BTreeSet::new();
    loop {
        // Broken commits come in runs, so the next try is as far from them as it can be.
        let mut tried = vec![low];
        tried.extend(skipped.range(low..high).chain([&high]));
        let gaps = tried.windows(2).filter(|gap| gap[1] - gap[0] > 1);
        let Some(widest) = gaps.max_by_key(|gap| gap[1] - gap[0]) else {
            return Ok(Some(Change {
                before: path[low].clone(),
                after: path[high].clone(),
                to,
                skipped: path[low + 1..high].to_vec(),
            }));
        };
        let middle = widest[0].midpoint(widest[1]);
        match classifier.state(&path[middle])? {
            BuildState::Skipped => drop(skipped.insert(middle)),
            state if state == to => high = middle,
            _ => low = middle,
        }
    }
}
