//! A result that is a whole folder. It is filled under a hidden name, and appears by one rename.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use rustix::fs::{self, FileType, Mode, RenameFlags};
use rustix::io::Errno;

use super::dir::Dir;
use super::stage::Staged;
use super::{Name, NameKey, Spool, StoredFile, if_present};
use crate::config::Folder;
use crate::fault::MachineError;
use crate::stamp::Stamp;
use crate::testset::STATE_FOLDER;

/// A folder in the outbox that has yet to get its name. Dropping it removes all that it holds.
pub(crate) struct StagedFolder(pub(super) Staged);

impl StagedFolder {
    pub(crate) fn path(&self) -> PathBuf {
        self.0.path()
    }
}

impl Spool {
    /// An empty folder for the result of `name`.
    pub(crate) fn stage_folder(&self, name: &Name) -> Result<StagedFolder, MachineError> {
        let temporary = self.temporaries.next_with("".as_ref());
        let make = |dir: Dir| Ok(fs::mkdirat(&dir, &temporary, Mode::from_raw_mode(0o777))?);
        let made = self.make(Folder::Outbox, name.folder()).and_then(make);
        made.map_err(self.cannot_write(Folder::Outbox))?;
        Ok(StagedFolder(Staged::new(self, Folder::Outbox, name.folder(), temporary)))
    }

    /// Deletes the folder that `report` lies in, unless a later drop has replaced it since the listing.
    pub(crate) fn delete_folder_of(&self, report: &StoredFile) -> io::Result<bool> {
        let folder = report.parent();
        let _alone = self.lock_name(NameKey::of(&folder.with_extension("")));
        let now =
            self.open(Folder::Outbox, folder)?.stat(report.path.file_name().unwrap_or_default())?;
        if now.as_ref().map(Stamp::from) != Some(report.stamp) {
            return Ok(false);
        }
        let dir = self.open(Folder::Outbox, folder.parent().unwrap_or(folder))?;
        self.withdraw_folder(&dir, folder.file_name().unwrap_or_default()).map(|()| true)
    }

    /// Gives the folder `staged` the name `target`, in the place of an earlier result.
    pub(super) fn replace_folder(
        &self,
        dir: &Dir,
        staged: &OsStr,
        target: &OsStr,
    ) -> io::Result<()> {
        if !is_result(dir, target)? {
            dir.set_aside(target, Timestamp::now())?;
            return dir.move_to(staged, dir, target);
        }
        match fs::renameat_with(dir, staged, dir, target, RenameFlags::EXCHANGE) {
            // NFS and some others cannot swap two names, so there is a moment with no result.
            Err(Errno::INVAL | Errno::NOSYS) => {
                self.withdraw_folder(dir, target)?;
                dir.move_to(staged, dir, target)
            }
            swapped => {
                swapped?;
                super::step("swapped");
                self.temporaries.note_removal(dir.remove_tree(staged));
                Ok(())
            }
        }
    }

    /// Removes the result `target`, if there is one. A reader sees all of it or nothing.
    pub(super) fn withdraw_folder(&self, dir: &Dir, target: &OsStr) -> io::Result<()> {
        if is_result(dir, target)? {
            let hidden = self.temporaries.next_with("".as_ref());
            dir.move_to(target, dir, &hidden)?;
            self.temporaries.note_removal(dir.remove_tree(&hidden));
        }
        Ok(())
    }
}

/// Whether `name` is a folder that solverd wrote a set's answers to.
fn is_result(dir: &Dir, name: &OsStr) -> io::Result<bool> {
    let Some(folder) = if_present(dir.child(name))? else { return Ok(false) };
    Ok(folder.kind(STATE_FOLDER.as_ref())? == Some(FileType::Directory))
}
