//! Follows the files of a program that runs in place, so that its id changes when they do.
//!
//! A file is read again only when its stamp changes, and a folder is searched again only when its
//! own stamp does.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use walkdir::WalkDir;

use crate::job::unique_version;
use crate::stamp::Stamp;

/// Folders are searched for new files during at most one part in this many of the time.
const SEARCH_SHARE: u32 = 20;
/// A search that is quicker than this is never put off.
const QUICK_SEARCH: Duration = Duration::from_millis(5);

/// A program at one moment. If two revisions are equal, no file of it was written between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Revision {
    pub(crate) id: blake3::Hash,
    /// How often its files were seen to change. This shows an edit that was undone again.
    pub(super) changes: u64,
}

/// A file, or a folder of which some files count.
pub(super) struct Root {
    pub(super) path: PathBuf,
    pub(super) selection: Selection,
}

/// The files of a folder that count.
#[derive(Clone, Copy)]
pub(super) enum Selection {
    /// Java's classes. A class path is often the config's own folder, where tests come and go.
    Classes,
    /// All but those that Python writes as it runs.
    Sources,
    /// Those directly in it that have one of these extensions.
    Siblings(&'static [&'static str]),
}

pub(super) struct Tracker {
    /// All that the id depends on besides the files.
    facts: String,
    roots: Vec<Root>,
    latest: Mutex<Option<Snapshot>>,
}

/// The program's files at one moment.
struct Snapshot {
    revision: Revision,
    files: HashMap<PathBuf, HashedFile>,
    /// The folders that were searched, each with its stamp if that had settled.
    folders: Vec<(PathBuf, Option<Stamp>)>,
    /// Until then, no folder is searched unless a known file has changed.
    next_search: Instant,
}

#[derive(Clone, Copy)]
struct HashedFile {
    stamp: Stamp,
    /// False if a later write could still have got the same stamp.
    is_settled: bool,
    hash: blake3::Hash,
}

impl Tracker {
    pub(super) fn new(facts: String, roots: Vec<Root>) -> Self {
        Self { facts, roots, latest: Mutex::default() }
    }

    pub(super) fn revision(&self) -> Revision {
        let mut latest = self.latest.lock();
        if let Some(snapshot) = latest.as_ref().filter(|snapshot| snapshot.is_current()) {
            return snapshot.revision;
        }
        let snapshot = self.snapshot(latest.as_ref());
        latest.insert(snapshot).revision
    }

    fn snapshot(&self, earlier: Option<&Snapshot>) -> Snapshot {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.facts.as_bytes());
        let (mut files, mut folders, mut searching) = (HashMap::new(), Vec::new(), Duration::ZERO);
        for root in &self.roots {
            let started = Instant::now();
            let found = root.search(&mut folders);
            searching += started.elapsed();
            for path in found {
                let Some(stamp) = Stamp::of(&path) else { continue };
                let known = earlier.and_then(|earlier| earlier.files.get(&path));
                let known = known.filter(|known| known.is_settled && known.stamp == stamp);
                let file = known.copied().unwrap_or_else(|| HashedFile::read(&path, stamp));
                let name = path.file_name().unwrap_or_default().as_encoded_bytes();
                hasher.update(blake3::hash(name).as_bytes()).update(file.hash.as_bytes());
                files.insert(path, file);
            }
        }
        let changes = earlier
            .map_or(0, |earlier| earlier.revision.changes + u64::from(!earlier.has_same_stamps()));
        let next_search = Instant::now() + searching.saturating_sub(QUICK_SEARCH) * SEARCH_SHARE;
        Snapshot {
            revision: Revision { id: hasher.finalize(), changes },
            files,
            folders,
            next_search,
        }
    }
}

impl Root {
    /// Its files, in a fixed order. The folders that were searched for them are added to `folders`.
    fn search(&self, folders: &mut Vec<(PathBuf, Option<Stamp>)>) -> Vec<PathBuf> {
        let depth = if let Selection::Siblings(_) = self.selection { 1 } else { usize::MAX };
        let mut files = Vec::new();
        for entry in WalkDir::new(&self.path).max_depth(depth).into_iter().flatten() {
            let is_root = entry.depth() == 0;
            let is_folder = if is_root { self.path.is_dir() } else { entry.file_type().is_dir() };
            if is_folder && entry.depth() < depth {
                let stamp = folder_stamp(entry.path()).filter(|stamp| stamp.is_settled());
                folders.push((entry.into_path(), stamp));
            } else if is_root || self.selection.includes(entry.path()) {
                files.push(entry.into_path());
            }
        }
        if files.is_empty() && !self.path.exists() {
            // Nothing shows when it comes back, so it is looked for every time.
            folders.push((self.path.clone(), None));
        }
        files.sort();
        files
    }
}

impl Selection {
    fn includes(self, file: &Path) -> bool {
        let extension = file.extension().and_then(OsStr::to_str).unwrap_or_default();
        match self {
            Self::Classes => ["class", "jar"].contains(&extension),
            Self::Sources => extension != "pyc",
            Self::Siblings(extensions) => extensions.contains(&extension),
        }
    }
}

impl Snapshot {
    fn is_current(&self) -> bool {
        let has_same_entries = |(path, stamp): &(PathBuf, Option<Stamp>)| {
            stamp.is_some() && folder_stamp(path) == *stamp
        };
        self.files.values().all(|file| file.is_settled)
            && self.has_same_stamps()
            && (Instant::now() < self.next_search || self.folders.iter().all(has_same_entries))
    }

    fn has_same_stamps(&self) -> bool {
        self.files.iter().all(|(path, file)| Stamp::of(path) == Some(file.stamp))
    }
}

impl HashedFile {
    fn read(path: &Path, stamp: Stamp) -> Self {
        let is_settled = stamp.is_settled();
        let hash = File::open(path)
            .and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
        match hash {
            Ok(hash) => Self { stamp, is_settled, hash },
            // A program may be executed without being readable.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                Self { stamp, is_settled, hash: blake3::hash(b"unreadable") }
            }
            Err(_) => {
                Self { stamp, is_settled: false, hash: blake3::hash(unique_version().as_bytes()) }
            }
        }
    }
}

/// It changes whenever an entry of the folder is added, removed or renamed.
fn folder_stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().as_ref().map(Stamp::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tracker(path: &Path, selection: Selection) -> Tracker {
        Tracker::new(String::new(), vec![Root { path: path.to_owned(), selection }])
    }

    #[test]
    fn a_file_is_read_again_only_after_it_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("program");
        fs::write(&path, "old").unwrap();
        let (tracker, remembered) = (tracker(&path, Selection::Sources), blake3::hash(b"other"));
        let mut first = tracker.snapshot(None);
        let file = first.files.get_mut(&path).unwrap();
        (file.is_settled, file.hash) = (true, remembered);
        assert_eq!(tracker.snapshot(Some(&first)).files[&path].hash, remembered);

        fs::write(&path, "newer").unwrap();
        assert_eq!(tracker.snapshot(Some(&first)).files[&path].hash, blake3::hash(b"newer"));
    }

    #[test]
    fn only_siblings_in_the_same_language_change_the_id() {
        let folder = tempfile::tempdir().unwrap();
        let tracker = tracker(folder.path(), Selection::Siblings(&["py"]));
        let id_with = |name: &str| {
            fs::write(folder.path().join(name), "").unwrap();
            tracker.revision().id
        };
        let first = id_with("sum.py");
        fs::create_dir(folder.path().join("class")).unwrap();
        assert_eq!([id_with("1.in"), id_with("class/anna.py")], [first; 2]);
        assert_ne!(id_with("helper.py"), first);
    }
}
