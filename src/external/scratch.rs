//! The private folder that a program runs in, which is gone afterwards whatever was put there.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

const PRIVATE: u32 = 0o700;

/// Removed when it is dropped.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        DirBuilder::new().mode(PRIVATE).create(path)?;
        Ok(Self(path.to_owned()))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// Makes the file `name`, and the folders that lead to it, from the next `length` bytes.
    pub(super) fn store(&self, name: &str, from: &mut impl Read, length: u64) -> io::Result<()> {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.0))?;
        fill(File::create(path)?, from, length).map(drop)
    }

    /// A file with no name that holds the next `length` bytes. As standard input it can be mapped
    /// or rewound, as on a judge, and a program that never reads it blocks nobody.
    pub(super) fn hold(&self, from: &mut impl Read, length: u64) -> io::Result<File> {
        fill(tempfile::tempfile_in(&self.0)?, from, length)
    }

    /// The first `limit` bytes of `name`, if that is a regular file.
    pub(super) fn read(&self, name: &str, limit: usize) -> Vec<u8> {
        let (path, mut bytes) = (self.0.join(name), Vec::new());
        if path.is_file() {
            let _ =
                File::open(path).and_then(|file| file.take(limit as u64).read_to_end(&mut bytes));
        }
        bytes
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.0);
    }
}

fn fill(mut file: File, from: &mut impl Read, length: u64) -> io::Result<File> {
    if io::copy(&mut from.take(length), &mut file)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    file.rewind()?;
    Ok(file)
}

/// Removes a scratch folder, also one in which a program has locked folders against us.
pub(super) fn remove(scratch: &Path) {
    if fs::remove_dir_all(scratch).is_ok() {
        return;
    }
    let mut pending = vec![scratch.to_owned()];
    while let Some(path) = pending.pop() {
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let _ = fs::set_permissions(&path, Permissions::from_mode(PRIVATE));
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|e| e.path()));
        }
    }
    let _ = fs::remove_dir_all(scratch);
}

/// Whether the disk that `scratch` was on has next to no room even without it.
pub(super) fn disk_is_full(scratch: &Path) -> bool {
    let disk = scratch.parent().and_then(|parent| rustix::fs::statvfs(parent).ok());
    disk.is_some_and(|disk| disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < 1 << 20)
}
