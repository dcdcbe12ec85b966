//! Reads an input where it lies, and remembers exactly which version of it that was.

use std::fs::File;
use std::io::{self, Read};
use std::time::{Duration, SystemTime};

use rustix::fs::{FileType, OFlags, Stat};

use super::claim::Place;
use super::{Name, Spelling, Spellings, Spool, Trouble, if_present};
use crate::config::Folder;
use crate::sys::{files, memory};

/// What a file's metadata says of its content. Any write gives another version, but for one
/// within the same tick of the file system's clock.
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

    /// Whether `later` is this version, but for a rename, a new link or new permissions.
    pub(super) fn survives_in(self, later: Self) -> bool {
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
    fn is_within_a_tick(self) -> bool {
        let counts_seconds = self.changed % 10_000_000 == 0;
        self.age() < Duration::from_millis(if counts_seconds { 2100 } else { 20 })
    }

    /// A short mark of this version that holds across restarts.
    pub(super) fn mark(self) -> u64 {
        let fields = [self.inode.into(), self.size.into(), self.changed].map(i128::to_le_bytes);
        let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(fields.as_flattened()).as_bytes();
        u64::from_le_bytes([a, b, c, d, e, f, g, h]).max(1)
    }
}

/// An open input.
pub(crate) struct Input {
    file: File,
    pub(super) seen: Seen,
}

/// The input as it was when it was read.
pub(super) struct Seen {
    pub(super) name: Name,
    pub(super) spelling: Spelling,
    pub(super) version: Version,
    /// `None` for a file that was refused unread.
    pub(super) hash: Option<blake3::Hash>,
    /// Whether only the hash can show that it is unchanged.
    pub(super) is_doubtful: bool,
}

impl Spool {
    /// Opens the oldest of the files that `name` stands for, and strikes those that are gone from
    /// `spellings`.
    pub(crate) fn open_input(
        &self,
        name: &Name,
        spellings: &mut Spellings,
    ) -> Result<Option<Input>, Trouble> {
        let unreadable = self.cannot("read a file in", Folder::Inbox);
        let mut present = Vec::new();
        for spelling in spellings.iter() {
            let place = if_present(Place::of(self, name, spelling)).map_err(&unreadable)?;
            let stat = place.as_ref().map(|place| place.dir.stat(&place.file)).transpose();
            match place.zip(stat.map_err(&unreadable)?.flatten()) {
                Some((place, stat)) if is_regular(&stat) => present.push((spelling, place, stat)),
                _ => *spellings = spellings.without(spelling),
            }
        }
        // A claimed file was dropped before any that has taken its name since.
        present
            .sort_by_key(|(spelling, _, stat)| (!spelling.is_claimed(), Version::of(stat).changed));
        let Some((spelling, place, _)) = present.into_iter().next() else { return Ok(None) };
        let Some(file) =
            if_present(place.dir.file(&place.file, OFlags::RDONLY)).map_err(&unreadable)?
        else {
            return Ok(None);
        };
        let stat = rustix::fs::fstat(&file).map_err(|error| unreadable(error.into()))?;
        let seen = Seen {
            name: name.clone(),
            spelling,
            version: Version::of(&stat),
            hash: None,
            is_doubtful: false,
        };
        Ok(is_regular(&stat).then_some(Input { file, seen }))
    }

    /// The content of `input` with its hash, or `None` if it changed meanwhile.
    pub(crate) fn read(
        &self,
        input: &mut Input,
    ) -> Result<Option<(Vec<u8>, blake3::Hash)>, Trouble> {
        input.read().map_err(self.cannot("read a file in", Folder::Inbox))
    }
}

impl Input {
    pub(crate) fn spelling(&self) -> Spelling {
        self.seen.spelling
    }

    pub(crate) fn version(&self) -> Version {
        self.seen.version
    }

    pub(crate) fn has_writer(&self) -> bool {
        files::has_writer(&self.file)
    }

    /// How long it is known to have been left alone. Another machine's clock proves nothing.
    pub(crate) fn known_age(&self) -> Duration {
        if files::is_local(&self.file) { self.version().age() } else { Duration::ZERO }
    }

    fn read(&mut self) -> io::Result<Option<(Vec<u8>, blake3::Hash)>> {
        let version = self.version();
        self.seen.is_doubtful = version.is_within_a_tick() || !files::is_local(&self.file);
        let mut bytes = memory::buffer(version.size)?;
        (&self.file).take(version.size + 1).read_to_end(&mut bytes)?;
        let after = Version::of(&rustix::fs::fstat(&self.file)?);
        if bytes.len() as u64 != version.size || !version.survives_in(after) {
            return Ok(None);
        }
        let hash = blake3::hash(&bytes);
        self.seen.hash = Some(hash);
        Ok(Some((bytes, hash)))
    }
}

fn is_regular(stat: &Stat) -> bool {
    FileType::from_raw_mode(stat.st_mode) == FileType::RegularFile
}

pub(super) fn hash_of(file: &File) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(file)?.finalize())
}
