//! Tells whether the files of a problem have changed, and whether they may still be changing.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use crate::sys::files::{self, Writers};
use crate::testset::files_below;

/// The files at or below some places, at one moment.
pub(super) struct Stamp(Vec<(PathBuf, Metadata)>);

impl Stamp {
    pub(super) fn of(places: &[PathBuf]) -> io::Result<Self> {
        files_below(places).map(Self)
    }

    /// It changes when a file is written, replaced, added or removed.
    pub(super) fn hash(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for (path, file) in &self.0 {
            let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
            hasher.update(path.as_os_str().as_encoded_bytes());
            hasher.update([file.ino(), file.size()].map(u64::to_le_bytes).as_flattened());
            hasher.update(times.map(i64::to_le_bytes).as_flattened());
        }
        hasher.finalize()
    }

    /// A file that changed less than `settle` ago.
    pub(super) fn fresh(&self, settle: Duration) -> Option<&PathBuf> {
        self.all_fresh(settle).map(|(path, _)| path).next()
    }

    /// A fresh file that may well get more bytes: it is empty, or its writers cannot be seen.
    pub(super) fn unfinished(&self, settle: Duration) -> Option<&PathBuf> {
        files::ignore_file_signals();
        let is_hidden_from_us =
            |path| File::open(path).is_ok_and(|file| files::writers(file) == Writers::Unknown);
        let mut fresh = self.all_fresh(settle);
        fresh.find(|(path, file)| file.len() == 0 || is_hidden_from_us(path)).map(|(path, _)| path)
    }

    fn all_fresh(&self, settle: Duration) -> impl Iterator<Item = &(PathBuf, Metadata)> {
        self.0.iter().filter(move |(_, file)| {
            let changed = Timestamp::new(file.ctime(), file.ctime_nsec() as i32);
            // The clock of a share may be ahead of ours.
            changed.is_ok_and(|time| Timestamp::now().duration_since(time).unsigned_abs() < settle)
        })
    }
}
