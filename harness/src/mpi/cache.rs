//! The user's cache: installed MPIs, built programs and logs.
//!
//! Several harnesses may share it, and any may be killed. So an entry is filled under a file lock,
//! and counts only once its seal, which is written last and atomically, matches its contents.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use etcetera::BaseStrategy;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::exec::files::{create_parent, write_atomically};
use crate::exec::interrupt;
use crate::model::{Context, Error, Result};

const SEAL: &str = ".sealed";

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    pub fn from_environment() -> Result<Self> {
        let root = match std::env::var_os("MPIREPRO_CACHE").filter(|root| !root.is_empty()) {
            Some(root) => std::path::absolute(root).cannot("resolve MPIREPRO_CACHE")?,
            None => etcetera::choose_base_strategy()
                .cannot("find a cache folder; set MPIREPRO_CACHE")?
                .cache_dir()
                .join("mpirepro"),
        };
        Ok(Self { root })
    }

    pub fn area(&self, area: &str) -> PathBuf {
        self.root.join(area)
    }

    pub fn entry(&self, area: &str, name: &str) -> Entry {
        Entry {
            path: self.area(area).join(name),
            guarded: Vec::new(),
        }
    }

    /// A folder that holds these (name, contents), written once for each content. `finish` may add
    /// to it, and the files that it makes are named in `made`.
    pub fn store(
        &self,
        area: &str,
        files: &[(&str, impl AsRef<[u8]>)],
        made: &[&str],
        finish: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let contents = files
            .iter()
            .map(|(name, bytes)| (name, digest_bytes(bytes.as_ref())));
        let names = files.iter().map(|(name, _)| name).chain(made);
        let key = digest(&(Vec::from_iter(contents), std::env::consts::ARCH));
        self.entry(area, &key).guarding(names).ensure(|folder| {
            for (name, bytes) in files {
                write_atomically(&folder.join(name), bytes.as_ref())?;
            }
            finish(folder)
        })
    }

    /// Writes embedded files out, once for each content.
    pub fn unpack(&self, area: &str, files: &include_dir::Dir<'_>) -> Result<PathBuf> {
        self.unpack_then(area, files, |_| Ok(()))
    }

    /// As [`Self::unpack`], with a last step before the folder counts as whole.
    pub fn unpack_then(
        &self,
        area: &str,
        files: &include_dir::Dir<'_>,
        finish: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<PathBuf> {
        let embedded = embedded_files(files);
        let mut hasher = Sha256::new();
        for file in &embedded {
            hasher.update(digest(&file.path()));
            hasher.update(file.contents());
        }
        self.entry(area, &shorten(&hasher.finalize()))
            .guarding(embedded.iter().map(|file| file.path()))
            .ensure(|folder| {
                files
                    .extract(folder)
                    .and_then(|()| finish(folder))
                    .cannot_at("write", folder)
            })
    }
}

fn embedded_files<'a>(folder: &include_dir::Dir<'a>) -> Vec<&'a include_dir::File<'a>> {
    folder
        .files()
        .chain(folder.dirs().flat_map(embedded_files))
        .collect()
}

/// One folder of the cache.
#[derive(Debug)]
pub struct Entry {
    path: PathBuf,
    guarded: Vec<PathBuf>,
}

impl Entry {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Names the files whose loss or damage makes the entry be filled again.
    pub fn guarding(mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.guarded = files.into_iter().map(|file| self.path.join(file)).collect();
        self
    }

    pub fn is_whole(&self) -> bool {
        let sealed = fs::read_to_string(self.path.join(SEAL));
        matches!((sealed, self.seal()), (Ok(sealed), Ok(now)) if sealed == now)
    }

    /// The entry's folder, which `fill` first fills from empty unless it is whole.
    pub fn ensure(&self, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        if self.is_whole() {
            return Ok(self.path.clone());
        }
        let _lock = self.lock()?;
        if !self.is_whole() {
            self.clear()?;
            fs::create_dir_all(&self.path).cannot_at("create", &self.path)?;
            let filled = fill(&self.path)
                .and_then(|()| write_atomically(&self.path.join(SEAL), self.seal()?.as_bytes()));
            if let Err(error) = filled {
                // The first error is the one to report; an unsealed folder is only wasted space.
                let _ = self.clear();
                return Err(error);
            }
        }
        Ok(self.path.clone())
    }

    /// Waits for sole use of the entry. The kernel releases the lock of a killed harness.
    pub fn lock(&self) -> Result<File> {
        let path = self.path.with_added_extension("lock");
        create_parent(&path)?;
        let file = File::create(&path).cannot_at("create", &path)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(cause)) => return Err(cause).cannot_at("lock", &path),
                Err(TryLockError::WouldBlock) if interrupt::requested() => {
                    return Err(Error::Interrupted);
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
            }
        }
    }

    fn clear(&self) -> Result<()> {
        if self.path.exists() {
            // The seal goes first, so that a half-removed entry never looks whole.
            let _ = fs::remove_file(self.path.join(SEAL));
            fs::remove_dir_all(&self.path).cannot_at("remove", &self.path)?;
        }
        Ok(())
    }

    /// Covers the entry's own path too: conda prefixes and rpaths do not survive a move.
    fn seal(&self) -> Result<String> {
        let mut hasher = Sha256::new();
        hasher.update(digest(&fs::canonicalize(&self.path).ok()));
        for file in &self.guarded {
            hasher.update(fs::read(file).cannot_at("read", file)?);
        }
        Ok(shorten(&hasher.finalize()))
    }
}

/// A short name for a value, for use as a cache key.
pub fn digest(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).unwrap_or_else(|cause| cause.to_string().into_bytes());
    digest_bytes(&json)
}

pub fn digest_bytes(bytes: &[u8]) -> String {
    shorten(&Sha256::digest(bytes))
}

fn shorten(hash: &[u8]) -> String {
    hex::encode(&hash[..10])
}

/// Computes each key's value once, however many threads ask.
#[derive(Debug)]
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = self
            .0
            .lock()
            .expect("no holder panics")
            .entry(key)
            .or_default()
            .clone();
        cell.get_or_init(compute).clone()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    fn entry(root: &Path) -> Entry {
        Cache { root: root.into() }
            .entry("area", "name")
            .guarding(["file"])
    }

    fn fill(folder: &Path) -> Result<()> {
        fs::write(folder.join("file"), "whole").cannot("write")
    }

    #[test]
    fn concurrent_users_fill_an_entry_once() {
        let root = tempfile::tempdir().unwrap();
        let fills = AtomicU32::new(0);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let counted = |folder: &Path| {
                        fills.fetch_add(1, Ordering::Relaxed);
                        fill(folder)
                    };
                    entry(root.path()).ensure(counted).unwrap()
                });
            }
        });
        assert_eq!(fills.into_inner(), 1);
    }

    #[test]
    fn a_damaged_entry_is_filled_again() {
        let root = tempfile::tempdir().unwrap();
        let file = entry(root.path()).ensure(fill).unwrap().join("file");
        fs::write(&file, "wh").unwrap();
        entry(root.path()).ensure(fill).unwrap();
        assert_eq!(fs::read_to_string(file).unwrap(), "whole");
    }

    #[test]
    fn a_failed_fill_leaves_nothing() {
        let root = tempfile::tempdir().unwrap();
        let entry = entry(root.path());
        let failing = |folder: &Path| fill(folder).and(Err(Error::Interrupted));
        assert!(entry.ensure(failing).is_err());
        assert!(!entry.path().exists());
    }
}
