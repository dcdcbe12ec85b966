//! How much an archive of any format may list. Memory grows with its entries and their names, which
//! a few kilobytes can multiply, so each reader counts them before it keeps them.

use super::entry::ArchiveError;

/// Enough for 100,000 tests that each have a folder, an input and an answer.
pub(crate) const MOST_ENTRIES: usize = 320_000;

/// The most bytes in the path of an entry, or in the target of a link.
const LONGEST_NAME: usize = 1024;

/// The most folders above an entry.
const DEEPEST: usize = 64;

/// The most bytes in all the names together.
const MOST_NAME_BYTES: usize = 32 << 20;

/// The most bytes in the list of entries of a zip or a 7z archive, which is loaded whole.
pub(super) const LARGEST_DIRECTORY: u64 = 64 << 20;

/// What an archive has listed so far.
#[derive(Default)]
pub(super) struct Tally {
    entries: usize,
    name_bytes: usize,
}

impl Tally {
    pub(super) fn add(&mut self, name: &[u8]) -> Result<(), ArchiveError> {
        self.entries += 1;
        at_most(MOST_ENTRIES, self.entries, "entries")?;
        self.add_target(name)?;
        let parts = name.split(|byte| b"/\\".contains(byte)).filter(|part| !part.is_empty());
        at_most(DEEPEST, parts.count().saturating_sub(1), "folders within each other")
    }

    /// Counts the target of a link, which is a name but no entry.
    pub(super) fn add_target(&mut self, name: &[u8]) -> Result<(), ArchiveError> {
        self.name_bytes += name.len();
        at_most(LONGEST_NAME, name.len(), "bytes in one name")?;
        at_most(MOST_NAME_BYTES, self.name_bytes, "bytes of names")
    }
}

/// Holds the limits against what an archive says of its list of entries, before that is loaded.
pub(super) fn check_directory(entries: u64, bytes: u64) -> Result<(), ArchiveError> {
    at_most(MOST_ENTRIES, entries.try_into().unwrap_or(usize::MAX), "entries")?;
    if bytes <= LARGEST_DIRECTORY { Ok(()) } else { Err(directory_too_large()) }
}

pub(super) fn directory_too_large() -> ArchiveError {
    ArchiveError::Archive(format!(
        "its list of entries takes more than {} MiB",
        LARGEST_DIRECTORY >> 20
    ))
}

/// A folder needs no entry of its own, but it costs as much as one.
pub(super) fn check_folders(folders: usize) -> Result<(), ArchiveError> {
    at_most(MOST_ENTRIES, folders, "folders")
}

fn at_most(most: usize, count: usize, what: &str) -> Result<(), ArchiveError> {
    if count <= most {
        Ok(())
    } else {
        Err(ArchiveError::Archive(format!("it has more than {most} {what}")))
    }
}
