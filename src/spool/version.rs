//! Tells whether a file has changed: by its metadata, and where that is not enough, by its hash.

use std::fs::File;
use std::io;
use std::time::{Duration, SystemTime};

use rustix::fs::Stat;

/// A file's identity, size and times. A write gives another version, unless it comes within the
/// same tick of the file system's clock as the write before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    device: u64,
    inode: u64,
    size: u64,
    modified: i128,
    changed: i128,
}

impl Version {
    // The types of these fields differ between architectures.
    #[allow(clippy::unnecessary_cast)]
    pub(super) fn of(stat: &Stat) -> Self {
        let time = |seconds, nanoseconds| seconds * 1_000_000_000 + nanoseconds;
        Self {
            device: stat.st_dev as u64,
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            modified: time(stat.st_mtime as i128, stat.st_mtime_nsec as i128),
            changed: time(stat.st_ctime as i128, stat.st_ctime_nsec as i128),
        }
    }

    pub(crate) fn size(self) -> u64 {
        self.size
    }

    /// The time of the last write, in nanoseconds since 1970.
    pub(crate) fn modified(self) -> i128 {
        self.modified
    }

    /// The time of the last write or move, in nanoseconds since 1970.
    pub(super) fn changed(self) -> i128 {
        self.changed
    }

    /// Whether `later` has the same content, although it may have been renamed, linked or chmodded.
    pub(super) fn has_same_content(self, later: Self) -> bool {
        // Some network file systems number a file anew when it is renamed.
        (self.size, self.modified) == (later.size, later.modified)
    }

    pub(super) fn is_same_file(self, other: Self) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }

    /// The time since the file was last written or moved, by its file system's clock.
    pub(super) fn age(self) -> Duration {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i128;
        Duration::from_nanos((now - self.changed).clamp(0, u64::MAX.into()) as u64)
    }

    /// Whether a write at this moment might leave the times as they are.
    pub(super) fn is_within_a_tick(self) -> bool {
        let counts_seconds = self.changed % 10_000_000 == 0;
        self.age() < Duration::from_millis(if counts_seconds { 2100 } else { 20 })
    }

    /// A hash of this version that stays the same across restarts. It is never 0.
    pub(super) fn id(self) -> u64 {
        let fields = [self.inode.into(), self.size.into(), self.changed].map(i128::to_le_bytes);
        let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(fields.as_flattened()).as_bytes();
        u64::from_le_bytes([a, b, c, d, e, f, g, h]).max(1)
    }
}

pub(super) fn hash_of(file: &File) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(file)?.finalize())
}
