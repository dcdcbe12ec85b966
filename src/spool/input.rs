//! Reads an input where it lies, and remembers exactly which version of it that was.

use std::fs::File;
use std::io::{self, Read};
use std::time::Duration;

use rustix::fs::{FileType, OFlags, Stat};

use super::place::Place;
use super::version::Version;
use super::{Name, Spelling, Spellings, Spool, Trouble, if_present};
use crate::config::Folder;
use crate::sys::files::{self, Writers};
use crate::sys::memory;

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
    /// Whether its times could miss a write, so that only the hash can show that it is unchanged.
    pub(super) needs_hash_check: bool,
}

impl Spool {
    /// Opens the oldest of the files that `name` stands for, and removes those that are gone from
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
        present.sort_by_key(|(spelling, _, stat)| {
            (!spelling.is_claimed(), Version::of(stat).changed())
        });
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
            needs_hash_check: false,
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
        files::writers(&self.file) == Writers::Present
    }

    /// The time since it last changed, or zero if its times come from another machine's clock.
    pub(crate) fn known_age(&self) -> Duration {
        if files::is_local(&self.file) { self.version().age() } else { Duration::ZERO }
    }

    fn read(&mut self) -> io::Result<Option<(Vec<u8>, blake3::Hash)>> {
        let version = self.version();
        self.seen.needs_hash_check = version.is_within_a_tick() || !files::is_local(&self.file);
        let mut bytes = memory::buffer(version.size())?;
        (&self.file).take(version.size() + 1).read_to_end(&mut bytes)?;
        let after = Version::of(&rustix::fs::fstat(&self.file)?);
        if bytes.len() as u64 != version.size() || !version.has_same_content(after) {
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
