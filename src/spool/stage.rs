//! Writes a file under a hidden name, so that a reader of its folder sees the whole file or none of
//! it, and syncs such files and their names: one by one when they are few, and all at once otherwise.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustix::fs::OFlags;

use super::dir::Dir;
use super::{Spool, if_present};
use crate::config::Folder;
use crate::fault::MachineError;
use crate::sys::durable;
use crate::sys::files::check_written_out;

/// Names temporary files so that a daemon knows its own, even in an outbox that it shares.
pub(super) struct Temporaries {
    prefix: String,
    next: AtomicU64,
    /// Whether one could not be removed.
    are_left: AtomicBool,
}

impl Temporaries {
    pub(super) fn new(state: &Path) -> Self {
        let owner = blake3::hash(state.as_os_str().as_bytes()).to_hex();
        let next = AtomicU64::new(RandomState::new().hash_one(0));
        Self { prefix: format!(".solverd-{}-", &owner[..8]), next, are_left: false.into() }
    }

    fn includes(&self, name: &OsStr) -> bool {
        name.as_bytes().starts_with(self.prefix.as_bytes()) && name.as_bytes().ends_with(b".tmp")
    }

    /// A new name that contains `characters`.
    pub(super) fn next_with(&self, characters: &OsStr) -> OsString {
        let start = format!("{}{:x}", self.prefix, self.next.fetch_add(1, Ordering::Relaxed));
        [start.as_ref(), characters, ".tmp".as_ref()].into_iter().collect()
    }

    /// Remembers a failed removal, so that the next daemon sweeps the folders.
    pub(super) fn note_removal<T>(&self, removal: io::Result<T>) {
        if if_present(removal).is_err() {
            self.are_left.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn are_left(&self) -> bool {
        self.are_left.load(Ordering::Relaxed)
    }
}

/// A whole file that has yet to get its name. Dropping it removes the file.
pub(super) struct Staged {
    pub(super) spool: Spool,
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
        let name = self.temporaries.next_with("".as_ref());
        let mut file = self
            .make(folder, below)?
            .file(&name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?;
        let staged = Staged::new(self, folder, below, name);
        write(&mut file)?;
        durable::close(file)?;
        Ok(staged)
    }

    /// Removes the temporary files that an earlier daemon left. Call it before making any.
    pub(super) fn sweep(&self) {
        for folder in Folder::ALL {
            let remove = |dir: &Dir, _: &Path, file: &OsStr, _| {
                if self.temporaries.includes(file) {
                    self.temporaries.note_removal(dir.remove_tree(file));
                }
            };
            let enter =
                |path: &Path| !path.file_name().is_some_and(|name| self.temporaries.includes(name));
            for (_, error) in self.walk_all(folder, "".as_ref(), enter, remove) {
                // The daemon cannot have written to a folder that it may not read.
                if error.kind() != io::ErrorKind::PermissionDenied {
                    self.temporaries.note_removal::<()>(Err(error));
                }
            }
        }
    }

    /// Puts a file in the inbox, unless one has that path already.
    pub(crate) fn drop_in(&self, path: &Path, bytes: &[u8]) -> Result<(), MachineError> {
        let (below, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default());
        let staged = self.stage(Folder::Inbox, below, |file| file.write_all(bytes));
        match staged.and_then(|staged| staged.name(|dir, file| dir.move_to(file, dir, name))) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            dropped => dropped.map_err(self.cannot_write(Folder::Inbox)),
        }
    }

    /// After an error none of `files` may be published: each must be written again.
    pub(super) fn sync_data(&self, files: &[&Staged]) -> Result<(), MachineError> {
        let folders = files.iter().map(|staged| (staged.folder, staged.below.as_path())).collect();
        let are_synced = self.sync_in_bulk(files.len(), &folders)?;
        // `syncfs` reports an error only to the first who asks, so each file is asked for its own.
        let check =
            |file: File| if are_synced { check_written_out(file) } else { file.sync_data() };
        files.iter().try_for_each(|staged| {
            let file = staged.dir().and_then(|dir| dir.file(&staged.file, OFlags::RDONLY));
            file.and_then(check).map_err(self.cannot_write(staged.folder))
        })
    }

    /// Syncs these sub-folders and those that lead to them, which may be new.
    pub(super) fn sync_names<'a>(
        &self,
        folders: impl Iterator<Item = (Folder, &'a Path)>,
    ) -> Result<(), MachineError> {
        let with_parents =
            |(folder, below): (Folder, &'a Path)| below.ancestors().map(move |p| (folder, p));
        let folders: HashSet<_> = folders.flat_map(with_parents).collect();
        if self.sync_in_bulk(folders.len(), &folders)? {
            return Ok(());
        }
        folders.into_iter().try_for_each(|(folder, below)| {
            let synced = self.open(folder, below).and_then(|dir| dir.sync());
            if_present(synced).map(drop).map_err(self.cannot_write(folder))
        })
    }

    /// Tells whether it synced. If not, the caller syncs each of the `count` files.
    fn sync_in_bulk(
        &self,
        count: usize,
        folders: &HashSet<(Folder, &Path)>,
    ) -> Result<bool, MachineError> {
        let mut current = Folder::Outbox;
        let dirs = folders.iter().filter_map(|&(folder, below)| {
            current = folder;
            if_present(self.open(folder, below)).transpose()
        });
        let synced = durable::sync_in_bulk(count, dirs);
        synced.map_err(self.cannot_write(current))
    }
}

impl Staged {
    pub(super) fn new(spool: &Spool, folder: Folder, below: &Path, file: OsString) -> Self {
        Self { spool: spool.clone(), folder, below: below.into(), file, is_named: false }
    }

    pub(super) fn path(&self) -> PathBuf {
        self.spool.folders[self.folder].join(&self.below).join(&self.file)
    }

    pub(super) fn dir(&self) -> io::Result<Dir> {
        self.spool.open(self.folder, &self.below)
    }

    /// Calls `rename` with the file's folder and temporary name, to give it its real one.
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
        if self.is_named {
            return;
        }
        // Removing by path needs no descriptor, and the process may have none left.
        let removed = self.dir().and_then(|dir| dir.remove_tree(&self.file));
        self.spool.temporaries.note_removal(removed.or_else(|_| fs::remove_file(self.path())));
    }
}
