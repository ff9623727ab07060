//! Groups (MPI 4.1 section 7.3).

use crate::abi::{IDENT, Int, SIMILAR, UNEQUAL};
use crate::error::Result;
use crate::handle::{Handle, Table, object};

use std::rc::Rc;

/// A rank in `MPI_COMM_WORLD`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Process(pub u32);

impl Process {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::fmt::Display for Process {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "rank {}", self.0)
    }
}

/// Lists ranks for a message, cutting a long list short.
pub fn list_ranks(processes: impl IntoIterator<Item = Process>) -> String {
    const MOST: usize = 8;
    let all = Vec::from_iter(processes.into_iter().map(|it| it.0.to_string()));
    match all.len() {
        0 => "the other ranks".into(),
        1 => format!("rank {}", all[0]),
        2..=MOST => format!("ranks {}", all.join(", ")),
        count => format!("ranks {} and {} more", all[..MOST].join(", "), count - MOST),
    }
}

object!(Group, 0x0800_0000, "group", INVALID_GROUP);

#[derive(Clone, Default)]
pub struct Group {
    members: Rc<[Process]>,
    /// The handle of the session from which the group is derived, if it is.
    pub session: Option<Int>,
}

impl std::ops::Deref for Group {
    type Target = [Process];

    #[inline]
    fn deref(&self) -> &[Process] {
        &self.members
    }
}

impl FromIterator<Process> for Group {
    fn from_iter<I: IntoIterator<Item = Process>>(members: I) -> Self {
        Self {
            members: Vec::from_iter(members).into(),
            session: None,
        }
    }
}

impl Group {
    pub const EMPTY: Handle<Group> = Handle::new(0x4800_0000);

    pub fn predefined() -> Table<Group> {
        let mut table = Table::default();
        table.define(Self::EMPTY, Self::default());
        table
    }

    pub fn members(&self) -> impl Iterator<Item = Process> {
        self.iter().copied()
    }

    pub fn rank_of(&self, process: Process) -> Option<usize> {
        self.members().position(|member| member == process)
    }

    #[inline]
    pub fn check_rank(&self, rank: Int) -> Result<usize> {
        let size = self.len();
        ensure!(
            (rank as usize) < size,
            INVALID_RANK,
            "there is no rank {rank} among {size}"
        );
        Ok(rank as usize)
    }

    /// The members with these ranks, in this order.
    pub fn include(&self, ranks: &[Int]) -> Result<Self> {
        let mut seen = vec![false; self.len()];
        for &rank in ranks {
            let repeated = std::mem::replace(&mut seen[self.check_rank(rank)?], true);
            ensure!(!repeated, INVALID_RANK, "rank {rank} is listed twice");
        }
        Ok(self.derive(ranks.iter().map(|&rank| self[rank as usize])))
    }

    /// The ranks that triplets of first, last and stride stand for.
    pub fn expand(&self, ranges: &[[Int; 3]]) -> Result<Vec<Int>> {
        let mut ranks = Vec::new();
        for &[first, last, stride] in ranges {
            let distance = i64::from(last) - i64::from(first);
            let runs = stride != 0 && distance.signum() * i64::from(stride) >= 0;
            ensure!(
                runs,
                INVALID_ARGUMENT,
                "a stride of {stride} never leads from {first} to {last}"
            );
            for step in 0..=distance / i64::from(stride) {
                let rank = (i64::from(first) + step * i64::from(stride)) as Int;
                self.check_rank(rank)?;
                ranks.push(rank);
            }
        }
        Ok(ranks)
    }

    /// Another group of the same session.
    pub fn derive(&self, members: impl Iterator<Item = Process>) -> Self {
        Self {
            session: self.session,
            ..members.collect()
        }
    }

    fn select(&self, is_kept: impl Fn(&Process) -> bool) -> Self {
        self.derive(self.members().filter(is_kept))
    }

    pub fn difference(&self, other: &Self) -> Self {
        self.select(|member| !other.contains(member))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.select(|member| other.contains(member))
    }

    pub fn union(&self, other: &Self) -> Self {
        self.derive(self.members().chain(other.difference(self).members()))
    }

    pub fn compare(&self, other: &Self) -> Int {
        if self.members == other.members {
            IDENT
        } else if self.len() == other.len() && self.difference(other).is_empty() {
            SIMILAR
        } else {
            UNEQUAL
        }
    }
}
