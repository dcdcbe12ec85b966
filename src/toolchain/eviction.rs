//! Holds the cache to its size, without looking at every entry in every run.
//!
//! Runs count what they add in a tally, and never subtract from it. Only when that passes the limit,
//! or is missing, are the entries measured, and those that were used longest ago deleted. That also
//! finds the draft of an entry that a kill has left uncounted.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use walkdir::WalkDir;

/// The tally's unit, in bytes.
pub(super) const BLOCK: u64 = 4096;

/// This file has one byte for each block, so that runs side by side can add to it without a lock.
const TALLY: &str = "tally";

/// Notes that the cache in `folder` has grown by this many `blocks`.
pub(super) fn count(folder: &Path, blocks: u64) {
    if blocks == 0 {
        return;
    }
    let tally = folder.join(TALLY);
    let opened = File::options().append(true).open(&tally);
    if opened.and_then(|mut file| io::copy(&mut io::repeat(0).take(blocks), &mut file)).is_err() {
        let _ = fs::remove_file(&tally);
    }
}

/// Brings the cache in `folder` within `limit`, as far as its entries are not in use.
pub(super) fn make_room(folder: &Path, limit: u64) {
    let tally = folder.join(TALLY);
    let counted = || tally.metadata().ok().map(|tally| tally.len());
    let before = counted();
    if before.is_some_and(|blocks| blocks.saturating_mul(BLOCK) <= limit) {
        return;
    }
    // With a tenth to spare, a full cache is not measured again by the very next run.
    let kept = evict(folder, limit - limit / 10).div_ceil(BLOCK);
    let added_meanwhile = counted().unwrap_or(0).saturating_sub(before.unwrap_or(0));
    let opened = File::options().append(true).create(true).open(&tally);
    if opened.and_then(|tally| tally.set_len(kept + added_meanwhile)).is_err() {
        let _ = fs::remove_file(&tally);
    }
}

/// Deletes the entries that were used longest ago, until the rest fit in `room`. Returns their size.
fn evict(folder: &Path, room: u64) -> u64 {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let is_version = |name: &str| name.strip_prefix('v').is_some_and(|n| n.parse::<u8>().is_ok());
    let versions = list(folder).filter(|entry| entry.file_name().to_str().is_some_and(is_version));
    let entries = versions.flat_map(|version| list(&version.path()));
    let describe =
        |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut entries: Vec<_> = entries.filter_map(describe).collect();
    entries.sort();
    let mut kept = 0;
    for (_, path) in entries.into_iter().rev() {
        let size = size_of(&path);
        if kept + size <= room || !remove_if_unused(&path) {
            kept += size;
        }
    }
    kept
}

pub(super) fn remove_if_unused(path: &Path) -> bool {
    let lock = File::open(path).ok().filter(|entry| entry.try_lock().is_ok());
    lock.is_some() && remove(path).is_ok()
}

/// It is renamed first, so that nobody finds half of it.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    let doomed = path.with_extension(format!("{:016x}", RandomState::new().hash_one(0)));
    fs::rename(path, &doomed)?;
    fs::remove_dir_all(&doomed).or_else(|_| fs::remove_file(&doomed))
}

pub(super) fn size_of(entry: &Path) -> u64 {
    let files = WalkDir::new(entry).into_iter().flatten();
    files.flat_map(|file| file.path().symlink_metadata()).map(|file| file.blocks() * 512).sum()
}
