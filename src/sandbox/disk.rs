//! Measures what a program keeps on disk, and how full that disk is.

use std::collections::HashSet;
use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use walkdir::WalkDir;

use super::tree::Member;
use crate::fault::is_machine_fault;

/// Empty files use up a disk too, so each counts as at least this much.
const SMALLEST_FILE: u64 = 16 << 10;

/// In bytes.
pub(super) struct Disk {
    /// What this user can still write, if the disk has a size at all.
    pub(super) room: u64,
    pub(super) used: u64,
}

impl Disk {
    pub(super) fn of(folder: &Path) -> Self {
        let Ok(disk) = rustix::fs::statvfs(folder) else { return Self { room: u64::MAX, used: 0 } };
        let free = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
        let room = match (disk.f_files, disk.f_ffree, disk.f_blocks) {
            (1.., 0, _) => 0,
            (_, _, 0) => u64::MAX,
            _ => disk.f_frsize.saturating_mul(free),
        };
        Self {
            room,
            used: disk.f_frsize.saturating_mul(disk.f_blocks.saturating_sub(disk.f_bfree)),
        }
    }
}

/// Whether a program's files take more than `limit`. So does a folder that the program has made
/// impossible to measure, since it could hide anything.
pub(super) fn is_over(limit: u64, scratch: &Path, members: &[Member]) -> bool {
    let is_hidden =
        |error: io::Error| error.kind() != ErrorKind::NotFound && !is_machine_fault(&error);
    let mut used = 0;
    files_of(scratch, members).any(|file| {
        used += file.as_ref().map_or(0, room_taken);
        used > limit || file.is_err_and(is_hidden)
    })
}

/// The room that a program's files take.
pub(super) fn used(scratch: &Path, members: &[Member]) -> u64 {
    files_of(scratch, members).flatten().map(|file| room_taken(&file)).sum()
}

/// The room that the files in `scratch` take.
pub(super) fn size(scratch: &Path) -> u64 {
    used(scratch, &[])
}

pub(super) fn has_file_of(length: u64, scratch: &Path) -> bool {
    files_of(scratch, &[]).flatten().any(|file| file.is_file() && file.len() == length)
}

fn room_taken(file: &Metadata) -> u64 {
    (file.blocks() * 512).max(SMALLEST_FILE)
}

/// The files in `scratch`, and the deleted ones that `members` hold open.
fn files_of(scratch: &Path, members: &[Member]) -> impl Iterator<Item = io::Result<Metadata>> {
    let mut seen = HashSet::new();
    let deleted = (members.iter().flat_map(Member::open_files))
        .filter(move |file| file.is_file() && file.nlink() == 0 && seen.insert(file.ino()));
    let named = WalkDir::new(scratch).into_iter().map(|entry| match entry {
        Ok(entry) => entry.path().symlink_metadata(),
        Err(error) => Err(error.into_io_error().unwrap_or(ErrorKind::Other.into())),
    });
    named.chain(deleted.map(Ok))
}
