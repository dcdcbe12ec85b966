//! The version of a user's program: a hash of its table and of the files that the table names.
//!
//! A file is read again only when its metadata changes.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use walkdir::WalkDir;

use super::fingerprint::{Part, quoted};
use crate::job::unique_version;
use crate::stamp::Stamp;
use crate::sync::lock;

/// Folders are searched for new files during at most one part in this many of the time.
const SEARCH_SHARE: u32 = 20;
/// A search that is quicker than this is repeated every time.
const QUICK_SEARCH: Duration = Duration::from_millis(5);

pub(super) struct Version {
    parts: Vec<Part>,
    latest: Mutex<Option<Arc<Snapshot>>>,
}

/// The program's files at one moment.
struct Snapshot {
    version: String,
    files: HashMap<PathBuf, Hashed>,
    /// Until then, no folder is searched unless a known file has changed.
    next_search: Instant,
}

#[derive(Clone)]
struct Hashed {
    stamp: Stamp,
    /// False if a later write could still have got the same stamp.
    is_settled: bool,
    /// As it enters the version.
    text: String,
}

impl Version {
    pub(super) fn of(parts: Vec<Part>) -> Self {
        Self { parts, latest: Mutex::default() }
    }

    pub(super) fn now(&self) -> String {
        self.snapshot().version.clone()
    }

    /// Does `run`, and returns with its result the version that it ran. If a file changed
    /// meanwhile, nobody can know which that was, and the version equals no other.
    pub(super) fn during<T>(&self, run: impl FnOnce() -> T) -> (T, String) {
        let before = self.snapshot();
        let result = run();
        let is_same = before.is_unchanged() && before.version == self.snapshot().version;
        (result, if is_same { before.version.clone() } else { unique_version() })
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        let mut latest = lock(&self.latest);
        if let Some(snapshot) = &*latest
            && Instant::now() < snapshot.next_search
            && snapshot.files.values().all(|file| file.is_settled)
            && snapshot.is_unchanged()
        {
            return Arc::clone(snapshot);
        }
        let snapshot = Arc::new(Snapshot::take(&self.parts, latest.as_deref()));
        Arc::clone(latest.insert(snapshot))
    }
}

impl Snapshot {
    fn take(parts: &[Part], earlier: Option<&Self>) -> Self {
        let (mut hasher, mut files) = (blake3::Hasher::new(), HashMap::new());
        let mut searching = Duration::ZERO;
        for part in parts {
            let (root, is_wanted) = match part {
                Part::Text(text) => {
                    hasher.update(text.as_bytes());
                    continue;
                }
                Part::Files(root, is_wanted) => (root, is_wanted),
            };
            let started = Instant::now();
            let entries = WalkDir::new(root).sort_by_file_name().into_iter().flatten();
            let found: Vec<_> =
                entries.filter(|it| it.depth() == 0 || is_wanted(it.path())).collect();
            searching += started.elapsed();
            for entry in found {
                let Some(stamp) = Stamp::of(entry.path()) else { continue };
                let known = earlier.and_then(|earlier| earlier.files.get(entry.path()));
                let known = known.filter(|known| known.is_settled && known.stamp == stamp);
                let file = known.cloned().unwrap_or_else(|| Hashed::read(entry.path(), stamp));
                let name = quoted(entry.file_name().as_bytes());
                hasher.update(format!("{name} {}", file.text).as_bytes());
                files.insert(entry.into_path(), file);
            }
        }
        let pause = searching.saturating_sub(QUICK_SEARCH) * SEARCH_SHARE;
        let version = hasher.finalize().to_hex()[..32].to_owned();
        Self { version, files, next_search: Instant::now() + pause }
    }

    fn is_unchanged(&self) -> bool {
        self.files.iter().all(|(path, file)| Stamp::of(path) == Some(file.stamp))
    }
}

impl Hashed {
    fn read(path: &Path, stamp: Stamp) -> Self {
        let is_settled = stamp.is_settled();
        let hash = File::open(path)
            .and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
        let (text, is_settled) = match hash {
            Ok(hash) => (format!("Ok(Hash(\"{hash}\"))"), is_settled),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                ("Err(PermissionDenied)".to_owned(), is_settled)
            }
            Err(_) => (unique_version(), false),
        };
        Self { stamp, is_settled, text }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_is_read_again_only_after_it_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("program");
        fs::write(&path, "old").unwrap();
        let parts = [Part::Files(path.clone(), |_| true)];
        let mut first = Snapshot::take(&parts, None);
        let file = first.files.get_mut(&path).unwrap();
        (file.is_settled, file.text) = (true, "remembered".to_owned());
        assert_eq!(Snapshot::take(&parts, Some(&first)).files[&path].text, "remembered");

        fs::write(&path, "newer").unwrap();
        let text = &Snapshot::take(&parts, Some(&first)).files[&path].text;
        assert!(text.contains(blake3::hash(b"newer").to_hex().as_str()), "{text}");
    }
}
