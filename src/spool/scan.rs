//! Lists what lies in a folder and below it.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::FileType;

use super::dir::Dir;
use super::input::{claimed_input, is_claim_folder};
use super::intake::Ignored;
use super::name::is_hidden;
use super::{Intake, Name, Spelling, Spool, if_present};
use crate::config::Folder;
use crate::fault::MachineError;
use crate::text::printable_path;

pub(crate) enum ScanItem {
    Input(Name, Spelling),
    Ignored(Ignored),
    /// A folder in which inputs may lie unseen.
    Unreadable(MachineError, PathBuf),
}

impl Spool {
    /// Reports the inputs in the inbox's sub-folder `below` and further down, claimed ones too.
    pub(crate) fn scan(&self, below: &Path, intake: &Intake, mut report: impl FnMut(ScanItem)) {
        let enter = |path: &Path| !is_hidden(path) || is_claim_folder(path);
        let unreadable = self.walk_all(Folder::Inbox, below, enter, |_, folder, file, kind| {
            let (path, is_regular) = (folder.join(file), kind == FileType::RegularFile);
            let input = intake.take(&path).or_else(|| claimed_input(&path));
            match input.filter(|_| is_regular) {
                Some((name, spelling)) => report(ScanItem::Input(name, spelling)),
                None if is_hidden(&path) => {}
                None => report(ScanItem::Ignored(intake.ignore(path, is_regular))),
            }
        });
        for (path, error) in unreadable {
            let whole = printable_path(&self.folders[Folder::Inbox].join(&path));
            report(ScanItem::Unreadable(
                MachineError::new(format!("cannot read the folder {whole}: {error}")),
                path,
            ));
        }
    }

    /// Whether `path`, below the inbox, is a folder.
    pub(crate) fn is_folder(&self, path: &Path) -> bool {
        self.folders[Folder::Inbox].join(path).symlink_metadata().is_ok_and(|entry| entry.is_dir())
    }

    /// Calls `visit` for each regular file in the sub-folders that it may `enter`, from `below` on.
    /// Returns those that could not be read.
    pub(super) fn walk(
        &self,
        folder: Folder,
        below: &Path,
        enter: impl Fn(&Path) -> bool,
        mut visit: impl FnMut(&Dir, &Path, &OsStr),
    ) -> Vec<(PathBuf, io::Error)> {
        self.walk_all(folder, below, enter, |dir, path, name, kind| {
            if kind == FileType::RegularFile {
                visit(dir, path, name);
            }
        })
    }

    /// The same for links, special files and the folders that it may not enter.
    pub(super) fn walk_all(
        &self,
        folder: Folder,
        below: &Path,
        enter: impl Fn(&Path) -> bool,
        mut visit: impl FnMut(&Dir, &Path, &OsStr, FileType),
    ) -> Vec<(PathBuf, io::Error)> {
        let (mut pending, mut unreadable) = (vec![below.to_owned()], Vec::new());
        while let Some(path) = pending.pop() {
            let listed = self.open(folder, &path).and_then(|dir| {
                dir.list(|name, kind| match kind {
                    FileType::Directory if enter(&path.join(name)) => pending.push(path.join(name)),
                    _ => visit(&dir, &path, name, kind),
                })
            });
            if let Err(error) = if_present(listed) {
                unreadable.push((path, error));
            }
        }
        unreadable
    }
}
