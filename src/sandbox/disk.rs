//! Measures what a program keeps on disk, and tells a full disk from a program that filled it.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use walkdir::WalkDir;

use super::tree::Member;

/// Empty files use up a disk too, so each counts as at least this much.
const SMALLEST_FILE: u64 = 16 << 10;

/// Whether the files in `scratch`, and the deleted ones that `members` hold open, take more than
/// `limit`. So does a folder that cannot be measured, since it could hide anything.
pub(super) fn is_over(limit: u64, scratch: &Path, members: &[Member]) -> bool {
    let mut seen = HashSet::new();
    let deleted = open_files(members).filter(|it| it.is_file() && it.nlink() == 0);
    let mut used = 0;
    files_in(scratch).chain(deleted.filter(|it| seen.insert(it.ino())).map(Ok)).any(|file| {
        used += file.as_ref().map_or(0, room_taken);
        used > limit || file.is_err_and(|error| error.kind() != ErrorKind::NotFound)
    })
}

/// The size of the files in `scratch`.
pub(super) fn size(scratch: &Path) -> u64 {
    files_in(scratch).flatten().map(|file| room_taken(&file)).sum()
}

fn room_taken(file: &Metadata) -> u64 {
    (file.blocks() * 512).max(SMALLEST_FILE)
}

fn files_in(folder: &Path) -> impl Iterator<Item = io::Result<Metadata>> {
    WalkDir::new(folder).into_iter().map(|entry| entry?.path().symlink_metadata())
}

fn open_files(members: &[Member]) -> impl Iterator<Item = Metadata> {
    let lists = members.iter().flat_map(|member| fs::read_dir(format!("/proc/{}/fd", member.id)));
    lists.flatten().flatten().flat_map(|descriptor| fs::metadata(descriptor.path()))
}

/// The bytes that this user can still write on the disk of `scratch`, if it has a size at all.
pub(super) fn room(scratch: &Path) -> u64 {
    match rustix::fs::statvfs(scratch) {
        Ok(disk) if disk.f_files > 0 && disk.f_ffree == 0 => 0,
        Ok(disk) if disk.f_blocks > 0 => {
            let is_root = rustix::process::geteuid().is_root();
            disk.f_frsize.saturating_mul(if is_root { disk.f_bfree } else { disk.f_bavail })
        }
        _ => u64::MAX,
    }
}
