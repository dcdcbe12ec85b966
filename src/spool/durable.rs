//! Puts files and their names on disk: one by one when they are few, and all at once otherwise.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use rustix::fs::OFlags;

use super::stage::Staged;
use super::{Spool, if_present};
use crate::config::Folder;
use crate::fault::MachineError;
use crate::sys::durable;
use crate::sys::files::check_written_out;

impl Spool {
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
