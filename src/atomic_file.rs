//! Replaces a file so that a reader sees all of the old content or all of the new.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::sys::durable;

const DRAFT_PREFIX: &str = ".solverd-draft-";

/// The next content of a file, under a hidden name. Dropping it removes it.
pub(crate) struct Draft {
    path: TempPath,
    target: PathBuf,
}

impl Draft {
    /// Writes the draft beside `target`, since a rename cannot cross mounts. The folder must exist.
    pub(crate) fn write(target: &Path, bytes: &[u8]) -> io::Result<Self> {
        // Opening the file here leaves its mode to the umask, and its random name out of errors.
        let create = |path: &Path| File::create_new(path);
        let folder = target.parent().unwrap_or(target);
        let created = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, create)?;
        let (file, path) = created.into_parts();
        durable::write_and_close(file, bytes)?;
        Ok(Self { path, target: target.to_owned() })
    }

    /// Sets the permission bits, on file systems that have them.
    pub(crate) fn with_mode(self, mode: u32) -> Self {
        let _ = fs::set_permissions(&self.path, Permissions::from_mode(mode));
        self
    }

    /// Puts the content on disk, so that a power cut cannot leave the target empty.
    pub(crate) fn synced(self) -> io::Result<Self> {
        File::open(&self.path)?.sync_data()?;
        Ok(self)
    }

    /// Where the draft lies, for a caller that syncs many at once.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn publish(self) -> io::Result<()> {
        Ok(self.path.persist(self.target)?)
    }

    /// Publishes the draft unless the target's name is taken. That error is of the kind
    /// [`io::ErrorKind::AlreadyExists`].
    pub(crate) fn publish_new(self) -> io::Result<()> {
        match self.path.persist_noclobber(&self.target) {
            Ok(()) => Ok(()),
            Err(_) if self.target.symlink_metadata().is_ok() => {
                Err(io::ErrorKind::AlreadyExists.into())
            }
            // Some file systems can neither link nor rename without replacing.
            Err(failure) => Ok(failure.path.persist(self.target)?),
        }
    }
}

/// Removes the drafts that a killed process left in `folder`. Nobody may be writing one there.
pub(crate) fn remove_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes()) {
            // A draft that stays is in nobody's way.
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_published_draft_changes_the_target_and_none_stays_behind() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("file");
        Draft::write(&target, b"old").unwrap().publish().unwrap();
        drop(Draft::write(&target, b"dropped").unwrap());
        std::mem::forget(Draft::write(&target, b"killed").unwrap());
        remove_drafts(folder.path());
        assert_eq!(fs::read(&target).unwrap(), b"old");

        let refused = Draft::write(&target, b"rival").unwrap().publish_new().unwrap_err();
        assert_eq!(refused.kind(), io::ErrorKind::AlreadyExists);
        Draft::write(&target, b"new").unwrap().synced().unwrap().publish().unwrap();
        assert_eq!(fs::read(&target).unwrap(), b"new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
