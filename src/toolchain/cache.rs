//! Keeps compiled programs and results under `$XDG_CACHE_HOME/solverd`, within a size limit.
//!
//! Every entry is named by a hash of all that it depends on. A folder appears by rename, never
//! changes, and is checked against its checksum before use; a log only grows. Whoever uses an entry
//! holds a shared lock on it, so runs side by side cannot evict each other's. Anything here may be
//! deleted or damaged at any time, and that costs only the work of making it again.

use std::collections::{HashMap, HashSet};
use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use parking_lot::Mutex;
use rustix::fs::{Access, StatVfsMountFlags};
use serde::Serialize;

use super::eviction::{self, BLOCK, remove, remove_if_unused, size_of};
use super::listing;
use crate::fault::is_machine_fault;
use crate::stamp::Listing;
use crate::text::printable_path;

/// The version of the layout of the folder. Other versions are only ever evicted.
const VERSION: &str = "v2";

/// The two parts of an entry that is a folder.
const FILES: &str = "files";
const CHECKSUM: &str = "checksum";

/// The extension of a file that is named by the hash of its own bytes.
const BYTES: &str = "bytes";

/// An entry of this size is hashed again only if its files have changed since the last check.
const SLOW_TO_CHECK: u64 = 16 << 20;

/// The kinds of thing that the cache holds. A new kind of cached thing is a variant here.
#[derive(Clone, Copy, Serialize)]
pub(crate) enum Kind {
    /// A folder with a compiled program.
    Build,
    /// A folder with a language's precompiled library.
    Library,
    /// A log of the outcomes of one session's tasks.
    Outcomes,
    /// A log with the version of a compiler or an interpreter.
    ToolVersion,
    /// A test, a program's source or a task's output, by its own hash.
    Bytes,
}

/// The name of an entry. Entries of different kinds never share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key(blake3::Hash);

impl Key {
    /// `facts` are all that the entry depends on.
    pub(crate) fn new(kind: Kind, facts: &impl Serialize) -> Self {
        Self(blake3::hash(serde_json::json!([kind, facts]).to_string().as_bytes()))
    }

    pub(super) fn of_build(id: blake3::Hash) -> Self {
        Self::new(Kind::Build, &id.to_hex().as_str())
    }

    fn of_bytes(hash: blake3::Hash) -> Self {
        Self::new(Kind::Bytes, &hash.to_hex().as_str())
    }
}

pub(crate) struct Cache {
    /// The error says why there is none.
    folder: Result<PathBuf, String>,
    limit: u64,
    /// The bytes that were added since room was last made.
    added: AtomicU64,
    /// The large entries, as they were when they last matched their checksums.
    checked: Mutex<HashMap<Key, Listing>>,
    /// After [`Cache::forget`], the entries that have been made since. No other counts.
    made_anew: Mutex<Option<HashSet<Key>>>,
}

/// A folder of the cache. It is not evicted for as long as this lasts.
pub(super) struct Entry {
    pub(super) path: PathBuf,
    /// Its files, as they were when they matched their checksum.
    pub(super) listing: Listing,
    _lock: File,
}

impl Entry {
    /// Removes it from the cache, unless somebody else is using it.
    pub(super) fn discard(self) {
        let Self { mut path, _lock: lock, .. } = self;
        drop(lock);
        path.pop();
        remove_if_unused(&path);
    }
}

impl Cache {
    pub(super) fn open(limit: u64) -> Self {
        let (added, checked, made_anew) = Default::default();
        Self { folder: make_folder(), limit, added, checked, made_anew }
    }

    /// From now on, what was built before is built again, and replaced.
    pub(crate) fn forget(&self) {
        *self.made_anew.lock() = Some(HashSet::new());
    }

    /// Where it is. The error says why nothing can be cached.
    pub(crate) fn folder(&self) -> Result<&Path, &str> {
        self.folder.as_deref().map_err(String::as_str)
    }

    /// The size in bytes that it is held to.
    pub(super) fn limit(&self) -> u64 {
        self.limit
    }

    /// The folder of this `key`, if it is there and intact.
    pub(super) fn get(&self, key: Key) -> Option<Entry> {
        if self.is_forgotten(key) {
            None
        } else {
            self.open_entry(key).ok().map(|(entry, _)| entry)
        }
    }

    /// Adds the folder that `fill` fills, unless another run has added it meanwhile.
    pub(super) fn put(
        &self,
        key: Key,
        fill: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<Entry> {
        let path = self.path_to_write(key).ok_or(io::ErrorKind::NotFound)?;
        let draft =
            tempfile::Builder::new().prefix("draft-").tempdir_in(path.with_file_name(""))?;
        let _lock = Some(File::open(draft.path())?).filter(hold).ok_or(io::ErrorKind::NotFound)?;
        let files = draft.path().join(FILES);
        fs::create_dir(&files)?;
        fill(&files)?;
        // The checksum shows what a power cut has spoilt, so nothing is synced.
        let checksum = listing::checksum(&listing::list(&files)?, &files)?;
        fs::write(draft.path().join(CHECKSUM), checksum.as_bytes())?;
        self.grow(size_of(draft.path()));
        let is_stale = |(_, other): (Entry, _)| other != checksum && self.is_forgotten(key);
        if self.open_entry(key).is_ok_and(is_stale) {
            remove(&path)?;
        }
        // If this fails because another run was quicker, that run's entry is as good.
        let _ = fs::rename(draft.path(), &path);
        self.note_made(key);
        self.open_entry(key).map(|(entry, _)| entry)
    }

    /// An entry with its checksum. One that is damaged is removed, even if it is in use.
    fn open_entry(&self, key: Key) -> io::Result<(Entry, blake3::Hash)> {
        let folder = self.path_of(key).ok_or(io::ErrorKind::NotFound)?;
        let held = Some(File::open(&folder)?).filter(hold).ok_or(io::ErrorKind::NotFound)?;
        let (listing, checksum) = self.check(key, &folder).inspect_err(|error| {
            if !is_machine_fault(error) {
                let _ = remove(&folder);
            }
        })?;
        Ok((Entry { path: folder.join(FILES), listing, _lock: held }, checksum))
    }

    fn check(&self, key: Key, folder: &Path) -> io::Result<(Listing, blake3::Hash)> {
        let files = folder.join(FILES);
        let listing = listing::list(&files)?;
        let checksum = blake3::Hash::from_slice(&fs::read(folder.join(CHECKSUM))?);
        let checksum = checksum.map_err(|_| io::ErrorKind::InvalidData)?;
        let is_checked = self.checked.lock().get(&key) == Some(&listing);
        if !is_checked && listing::checksum(&listing, &files)? != checksum {
            return Err(io::ErrorKind::InvalidData.into());
        } else if size_of(&files) >= SLOW_TO_CHECK {
            self.checked.lock().insert(key, listing.clone());
        }
        Ok((listing, checksum))
    }

    /// A file to read and to append whole lines to. Tell [`Cache::grow`] what is added to it.
    pub(super) fn log(&self, key: Key) -> Option<File> {
        let path = self.path_to_write(key)?.with_extension("jsonl");
        let log =
            File::options().read(true).append(true).create(true).open(path).ok().filter(hold)?;
        // However little a new log gets, it takes a whole block.
        if log.metadata().is_ok_and(|log| log.len() == 0) {
            self.grow(BLOCK);
        }
        Some(log)
    }

    /// The bytes that have this `hash`, if they are here.
    pub(crate) fn bytes(&self, hash: &str) -> Option<Vec<u8>> {
        let (hash, mut bytes) = (blake3::Hash::from_hex(hash).ok()?, Vec::new());
        let file =
            File::open(self.path_of(Key::of_bytes(hash))?.with_extension(BYTES)).ok().filter(hold);
        file?.read_to_end(&mut bytes).ok()?;
        (blake3::hash(&bytes) == hash).then_some(bytes)
    }

    /// Keeps `bytes` if it can, and returns their hash. A write that is torn fails that hash.
    pub(crate) fn put_bytes(&self, bytes: &[u8]) -> String {
        let hash = blake3::hash(bytes);
        if self
            .path_to_write(Key::of_bytes(hash))
            .is_some_and(|path| fs::write(path.with_extension(BYTES), bytes).is_ok())
        {
            self.grow((bytes.len() as u64).next_multiple_of(BLOCK));
        }
        hash.to_string()
    }

    /// Counts `bytes` more, and makes room after each tenth of the limit.
    pub(super) fn grow(&self, bytes: u64) {
        let before = self.added.fetch_add(bytes, Ordering::Relaxed);
        let Ok(folder) = self.folder() else { return };
        eviction::count(folder, (before + bytes).div_ceil(BLOCK) - before.div_ceil(BLOCK));
        if before + bytes > self.limit / 10 {
            self.make_room();
        }
    }

    fn make_room(&self) {
        if let (1.., Ok(folder)) = (self.added.swap(0, Ordering::Relaxed), self.folder()) {
            eviction::make_room(folder, self.limit);
        }
    }

    fn path_of(&self, key: Key) -> Option<PathBuf> {
        Some(self.folder().ok()?.join(VERSION).join(&key.0.to_hex()[..40]))
    }

    /// The same, and the cache's folder is made again if somebody has deleted it.
    fn path_to_write(&self, key: Key) -> Option<PathBuf> {
        self.path_of(key).filter(|path| make_private(&path.with_file_name("")).is_ok())
    }

    fn is_forgotten(&self, key: Key) -> bool {
        self.made_anew.lock().as_ref().is_some_and(|made| !made.contains(&key))
    }

    fn note_made(&self, key: Key) {
        if let Some(made) = &mut *self.made_anew.lock() {
            made.insert(key);
        }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.make_room();
    }
}

fn make_folder() -> Result<PathBuf, String> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let home = named.or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = home.ok_or("there is no home folder; set XDG_CACHE_HOME")?.join("solverd");
    let entries = folder.join(VERSION);
    let make = || {
        make_private(&entries)?;
        rustix::fs::access(&entries, Access::WRITE_OK)?;
        // Its owner could put any program there, and a confined one could not read it anyway.
        if entries.metadata()?.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::Error::other("it belongs to another user"));
        } else if !can_execute_in(&entries) {
            return Err(io::Error::other("programs cannot be run from its file system"));
        }
        folder.canonicalize()
    };
    make().map_err(|error| format!("cannot use {}: {error}", printable_path(&folder)))
}

pub(super) fn can_execute_in(folder: &Path) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|disk| !disk.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Locks an entry against eviction and marks it as used, unless it has just been evicted.
fn hold(entry: &File) -> bool {
    let is_free = !matches!(entry.try_lock_shared(), Err(fs::TryLockError::WouldBlock));
    let _ = entry.set_modified(SystemTime::now());
    is_free && entry.metadata().is_ok_and(|metadata| metadata.nlink() > 0)
}
