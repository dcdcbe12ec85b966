//! Puts files and their names on disk: one by one when they are few, and all at once in a crowd.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use rustix::fs::{OFlags, fstat, syncfs};

use super::stage::Staged;
use super::{Spool, Trouble, if_present};
use crate::config::Folder;
use crate::sys::files::{self, CROWD};

impl Spool {
    pub(super) fn sync_data(&self, files: &[&Staged]) -> Result<(), Trouble> {
        let folders = files.iter().map(|staged| (staged.folder, staged.below.as_path())).collect();
        if files.len() >= CROWD && self.sync_file_systems(&folders)? {
            return Ok(());
        }
        files.iter().try_for_each(|staged| {
            let file = staged.dir().and_then(|dir| dir.file(&staged.file, OFlags::RDONLY));
            file.and_then(|file| file.sync_data()).map_err(self.cannot_write(staged.folder))
        })
    }

    /// Syncs these sub-folders and those that lead to them, which may be new.
    pub(super) fn sync_names<'a>(
        &self,
        folders: impl Iterator<Item = (Folder, &'a Path)>,
    ) -> Result<(), Trouble> {
        let with_parents =
            |(folder, below): (Folder, &'a Path)| below.ancestors().map(move |p| (folder, p));
        let folders: HashSet<_> = folders.flat_map(with_parents).collect();
        if folders.len() >= CROWD && self.sync_file_systems(&folders)? {
            return Ok(());
        }
        folders.into_iter().try_for_each(|(folder, below)| {
            let synced = self.open(folder, below).and_then(|dir| dir.sync());
            if_present(synced).map(drop).map_err(self.cannot_write(folder))
        })
    }

    /// Tells whether all the folders are on file systems that can be synced as a whole.
    fn sync_file_systems(&self, folders: &HashSet<(Folder, &Path)>) -> Result<bool, Trouble> {
        let mut devices = HashSet::new();
        for &(folder, below) in folders {
            let mut sync = || -> io::Result<bool> {
                let dir = self.open(folder, below)?;
                let is_local = files::is_local(&dir);
                if is_local && devices.insert(fstat(&dir)?.st_dev) {
                    syncfs(&dir)?;
                }
                Ok(is_local)
            };
            if !sync().map_err(self.cannot_write(folder))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
