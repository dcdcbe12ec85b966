//! Puts files and their names on disk: one by one when they are few, and all at once in a crowd.

use std::collections::HashSet;
use std::path::Path;

use rustix::fs::OFlags;

use super::stage::Staged;
use super::{Spool, Trouble, if_present};
use crate::config::Folder;
use crate::sys::durable;

impl Spool {
    pub(super) fn sync_data(&self, files: &[&Staged]) -> Result<(), Trouble> {
        let folders = files.iter().map(|staged| (staged.folder, staged.below.as_path())).collect();
        if self.sync_in_bulk(files.len(), &folders) {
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
        if self.sync_in_bulk(folders.len(), &folders) {
            return Ok(());
        }
        folders.into_iter().try_for_each(|(folder, below)| {
            let synced = self.open(folder, below).and_then(|dir| dir.sync());
            if_present(synced).map(drop).map_err(self.cannot_write(folder))
        })
    }

    /// After an error each file is synced by itself, which shows the folder that is at fault.
    fn sync_in_bulk(&self, count: usize, folders: &HashSet<(Folder, &Path)>) -> bool {
        let dirs = folders.iter().map(|&(folder, below)| self.open(folder, below));
        durable::sync_in_bulk(count, dirs).unwrap_or(false)
    }
}
