//! Info objects (MPI 4.1 chapter 10).

use crate::handle::{Handle, Table, object};

object!(Info, 0x1c00_0000, "info object", INVALID_INFO);

/// The hint that every session, communicator, window and file has (section 11.4.3).
pub const MEMORY_KINDS: (&str, &str) = ("mpi_memory_alloc_kinds", "mpi,system");

/// Keys and values, in the order in which the keys were first set.
#[derive(Clone, Default)]
pub struct Info(pub Vec<(Vec<u8>, Vec<u8>)>);

impl Info {
    pub fn predefined(ranks: usize) -> Table<Info> {
        let mut table = Table::default();
        table.define(Handle::new(0x5c00_0001), Self::environment(ranks));
        table
    }

    /// What `MPI_INFO_ENV` holds.
    pub fn environment(ranks: usize) -> Self {
        Self::of(&[("maxprocs", &ranks.to_string()), MEMORY_KINDS])
    }

    pub fn of(entries: &[(&str, &str)]) -> Self {
        Self(Vec::from_iter(
            entries
                .iter()
                .map(|&(key, value)| (key.into(), value.into())),
        ))
    }

    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.0
            .iter()
            .find(|entry| entry.0 == key)
            .map(|entry| &entry.1[..])
    }

    pub fn set(&mut self, key: &[u8], value: &[u8]) {
        match self.0.iter_mut().find(|entry| entry.0 == key) {
            Some(entry) => entry.1 = value.into(),
            None => self.0.push((key.into(), value.into())),
        }
    }

    pub fn update(&mut self, other: &Info) {
        for (key, value) in &other.0 {
            self.set(key, value);
        }
    }
}
