//! Writes a file under a hidden name. A reader of its folder sees the whole file or none of it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustix::fs::OFlags;

use super::dir::Dir;
use super::{Spool, Trouble, if_present};
use crate::config::Folder;

/// Names temporary files so that a daemon knows its own, even in an outbox that it shares.
pub(super) struct Temporaries {
    prefix: String,
    next: AtomicU64,
    /// Whether one could not be removed.
    pub(super) are_left: AtomicBool,
}

impl Temporaries {
    pub(super) fn new(state: &Path) -> Self {
        let owner = blake3::hash(state.as_os_str().as_bytes()).to_hex();
        let next = AtomicU64::new(RandomState::new().hash_one(0));
        Self { prefix: format!(".solverd-{}-", &owner[..8]), next, are_left: false.into() }
    }

    pub(super) fn includes(&self, name: &OsStr) -> bool {
        name.to_str().is_some_and(|name| name.starts_with(&self.prefix) && name.ends_with(".tmp"))
    }

    fn next(&self) -> OsString {
        format!("{}{:x}.tmp", self.prefix, self.next.fetch_add(1, Ordering::Relaxed)).into()
    }
}

/// A whole file that has yet to get its name. Dropping it removes the file.
pub(super) struct Staged {
    spool: Spool,
    pub(super) folder: Folder,
    pub(super) below: PathBuf,
    /// It lives beside its target: a rename cannot cross mounts.
    pub(super) file: OsString,
    is_named: bool,
}

impl Spool {
    pub(super) fn stage(
        &self,
        folder: Folder,
        below: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Staged> {
        let name = self.temporaries.next();
        let mut file = self
            .make(folder, below)?
            .file(&name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?;
        let staged = Staged {
            spool: self.clone(),
            folder,
            below: below.into(),
            file: name,
            is_named: false,
        };
        write(&mut file).map(|()| staged)
    }

    /// Puts a file in the inbox, unless one has that path already.
    pub(crate) fn drop_in(&self, path: &Path, bytes: &[u8]) -> Result<(), Trouble> {
        let (below, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default());
        let staged = self.stage(Folder::Inbox, below, |file| file.write_all(bytes));
        match staged.and_then(|staged| staged.name(|dir, file| dir.move_to(file, dir, name))) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            dropped => dropped.map_err(self.cannot_write(Folder::Inbox)),
        }
    }
}

impl Staged {
    pub(super) fn dir(&self) -> io::Result<Dir> {
        self.spool.open(self.folder, &self.below)
    }

    /// Has `rename` give the file its name.
    pub(super) fn name(
        mut self,
        rename: impl FnOnce(&Dir, &OsStr) -> io::Result<()>,
    ) -> io::Result<()> {
        rename(&self.dir()?, &self.file)?;
        self.is_named = true;
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if !self.is_named && if_present(self.dir().and_then(|dir| dir.remove(&self.file))).is_err()
        {
            self.spool.temporaries.are_left.store(true, Ordering::Relaxed);
        }
    }
}
