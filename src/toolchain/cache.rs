//! Keeps compiled programs and results under `$XDG_CACHE_HOME/solverd`, within a size limit.
//!
//! Every entry is named by a hash of all that it depends on. A folder appears by rename and never
//! changes; a log only grows. Whoever uses an entry holds a shared lock on it, so runs side by side
//! cannot evict each other's. Anything here may be deleted between runs.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use rustix::fs::{Access, StatVfsMountFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::text::printable_path;

/// The version of the layout and of every entry's format. Other versions are never opened.
const VERSION: &str = "v1";

pub(crate) struct Cache {
    /// The error says why there is none.
    folder: Result<PathBuf, String>,
    limit: u64,
    /// The bytes that were added since the last eviction.
    added: AtomicU64,
}

/// A folder of the cache, which stays for as long as this does.
pub(super) struct Entry {
    pub(super) path: PathBuf,
    _lock: File,
}

impl Entry {
    /// Removes it from the cache, unless somebody else is using it.
    pub(super) fn discard(self) {
        let Self { path, _lock: lock } = self;
        drop(lock);
        remove_if_unused(&path);
    }
}

impl Cache {
    pub(super) fn open(limit: u64) -> Self {
        Self { folder: make_folder(), limit, added: AtomicU64::new(0) }
    }

    /// Where it is. The error says why nothing can be cached.
    pub(crate) fn folder(&self) -> Result<&Path, &str> {
        self.folder.as_deref().map_err(String::as_str)
    }

    /// The size in bytes that it is held to.
    pub(super) fn limit(&self) -> u64 {
        self.limit
    }

    pub(super) fn get(&self, key: blake3::Hash) -> Option<Entry> {
        let path = self.path_of(key)?;
        let lock = File::open(&path).ok().filter(hold)?;
        Some(Entry { path, _lock: lock })
    }

    /// Adds the folder that `fill` fills, unless another run has added it meanwhile.
    pub(super) fn put(
        &self,
        key: blake3::Hash,
        fill: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<Entry> {
        let path = self.path_of(key).ok_or(io::ErrorKind::NotFound)?;
        let draft =
            tempfile::Builder::new().prefix("draft-").tempdir_in(path.with_file_name(""))?;
        let lock = Some(File::open(draft.path())?).filter(hold).ok_or(io::ErrorKind::NotFound)?;
        fill(draft.path())?;
        self.grow(size_of(draft.path()));
        match fs::rename(draft.path(), &path) {
            Ok(()) => Ok(Entry { path, _lock: lock }),
            Err(error) => self.get(key).ok_or(error),
        }
    }

    /// A file to read and to append whole lines to. Tell [`Cache::grow`] what is added to it.
    pub(crate) fn log(&self, key: blake3::Hash) -> Option<File> {
        let path = self.path_of(key)?.with_extension("jsonl");
        File::options().read(true).append(true).create(true).open(path).ok().filter(hold)
    }

    /// What `work` gave for this `key` before, or else what it gives now. Only a success is kept.
    pub(crate) fn remember<T: Serialize + DeserializeOwned, E>(
        &self,
        key: &serde_json::Value,
        work: impl FnOnce() -> io::Result<Result<T, E>>,
    ) -> io::Result<Result<T, E>> {
        let (log, mut bytes) = (self.log(blake3::hash(key.to_string().as_bytes())), Vec::new());
        let _ = log.as_ref().map(|mut log| log.read_to_end(&mut bytes));
        let mut lines =
            bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        if let Some(known) = lines.find_map(|line| serde_json::from_slice(line).ok()) {
            return Ok(Ok(known));
        }
        let result = work()?;
        if let (Some(mut log), Ok(value)) = (log, &result) {
            let line = serde_json::to_string(value)? + "\n";
            let _ = log.write_all(line.as_bytes());
            self.grow(line.len() as u64);
        }
        Ok(result)
    }

    /// Counts `bytes` more, and makes room after each tenth of the limit.
    pub(crate) fn grow(&self, bytes: u64) {
        if self.added.fetch_add(bytes, Ordering::Relaxed) + bytes > self.limit / 10 {
            self.evict();
        }
    }

    /// Deletes the entries that were used longest ago, until the rest fit the limit.
    fn evict(&self) {
        self.added.store(0, Ordering::Relaxed);
        let Ok(folder) = self.folder() else { return };
        let entries = fs::read_dir(folder.join(VERSION)).into_iter().flatten().flatten();
        let describe = |it: fs::DirEntry| Some((it.metadata().ok()?.modified().ok()?, it.path()));
        let mut entries: Vec<_> = entries.filter_map(describe).collect();
        entries.sort();
        let mut kept = 0;
        for (_, path) in entries.into_iter().rev() {
            let size = size_of(&path);
            if kept + size <= self.limit || !remove_if_unused(&path) {
                kept += size;
            }
        }
    }

    fn path_of(&self, key: blake3::Hash) -> Option<PathBuf> {
        Some(self.folder().ok()?.join(VERSION).join(&key.to_hex()[..40]))
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if *self.added.get_mut() > 0 {
            self.evict();
        }
    }
}

fn make_folder() -> Result<PathBuf, String> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let home = named.or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = home.ok_or("there is no home folder; set XDG_CACHE_HOME")?.join("solverd");
    let entries = folder.join(VERSION);
    let make = || {
        DirBuilder::new().recursive(true).mode(0o700).create(&entries)?;
        rustix::fs::access(&entries, Access::WRITE_OK)?;
        if rustix::fs::statvfs(&entries)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
            return Err(io::Error::other("programs cannot be run from its file system"));
        }
        folder.canonicalize()
    };
    make().map_err(|error| format!("cannot use {}: {error}", printable_path(&folder)))
}

/// Locks an entry against eviction and marks it as used, unless it has just been evicted.
fn hold(entry: &File) -> bool {
    let is_free = !matches!(entry.try_lock_shared(), Err(fs::TryLockError::WouldBlock));
    let _ = entry.set_modified(SystemTime::now());
    is_free && entry.metadata().is_ok_and(|metadata| metadata.nlink() > 0)
}

fn remove_if_unused(path: &Path) -> bool {
    let Some(_lock) = File::open(path).ok().filter(|entry| entry.try_lock().is_ok()) else {
        return false;
    };
    // A kill must not leave half a folder under a name that is believed.
    let doomed = path.with_extension("evicted");
    fs::rename(path, &doomed)
        .and_then(|()| fs::remove_dir_all(&doomed).or_else(|_| fs::remove_file(&doomed)))
        .is_ok()
}

fn size_of(entry: &Path) -> u64 {
    let files = WalkDir::new(entry).into_iter().flatten();
    files.flat_map(|file| file.path().symlink_metadata()).map(|file| file.blocks() * 512).sum()
}
