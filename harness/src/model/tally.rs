//! Counts a trial's runs by signature, in constant memory.

use crate::model::{Counts, Judgement, Outcome, OutcomeGroup};

/// Past this many signatures, further ones are counted by kind alone, with no evidence.
const MOST_SIGNATURES: usize = 100;

#[derive(Debug, Default)]
pub struct Tally {
    pub counts: Counts,
    groups: Vec<OutcomeGroup>,
}

impl Tally {
    /// Counts a run. If it is the first of its signature, gives its group, to add evidence to.
    pub fn add(&mut self, outcome: &Outcome, judgement: Judgement) -> Option<&mut OutcomeGroup> {
        self.counts.add(judgement);
        let matched = judgement == Judgement::Matched;
        let position = |signature: &str| {
            let is_it = |group: &OutcomeGroup| {
                group.outcome.signature == signature && group.matched == matched
            };
            self.groups.iter().position(is_it)
        };
        let other = Outcome::new(outcome.kind, format!("other {}", outcome.kind));
        let has_room = self.groups.len() < MOST_SIGNATURES;
        let overflow = || position(&other.signature).filter(|_| !has_room);
        if let Some(index) = position(&outcome.signature).or_else(overflow) {
            self.groups[index].count += 1;
            return None;
        }
        let outcome = if has_room { outcome.clone() } else { other };
        self.groups.push(OutcomeGroup::first(outcome, matched));
        self.groups.last_mut().filter(|_| has_room)
    }

    /// The commonest first.
    pub fn into_groups(mut self) -> Vec<OutcomeGroup> {
        self.groups
            .sort_by_key(|group| std::cmp::Reverse(group.count));
        self.groups
    }
}

#[test]
fn endless_signatures_are_counted_by_kind() {
    let mut tally = Tally::default();
    let mut is_new = |code| {
        tally
            .add(&Outcome::nonzero_exit(code), Judgement::Unrelated)
            .is_some()
    };
    assert_eq!(
        (0..150).chain([0]).filter(|code| is_new(*code)).count(),
        100
    );
    let groups = tally.into_groups();
    let counted = |index: usize| {
        (
            groups[index].outcome.signature.as_str(),
            groups[index].count,
        )
    };
    assert_eq!(groups.len(), 101);
    assert_eq!(
        [counted(0), counted(1)],
        [("other nonzero-exit", 50), ("exit status 0", 2)]
    );
}
