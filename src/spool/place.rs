//! Where in the inbox an input lies, under its own name or under the hidden one of a claim.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Spool;
use super::dir::Dir;
use super::name::{Name, Spelling};
use crate::config::Folder;

/// `x.in` is claimed as `.solverd-claimed-x.in`, or, if it is long, as `.solverd-claimed/x.in`.
pub(super) const CLAIMED: &str = ".solverd-claimed";
const PREFIX: &str = ".solverd-claimed-";

/// A longer stem would leave no room for the prefix on some file systems.
const LONG_STEM: usize = 100;

/// A file's folder, and its name there.
pub(super) struct Place {
    pub(super) dir: Dir,
    pub(super) file: OsString,
}

impl Place {
    pub(super) fn of(spool: &Spool, name: &Name, spelling: Spelling) -> io::Result<Self> {
        let (dir, file) = (spool.open(Folder::Inbox, name.folder())?, name.input(spelling));
        Ok(match spelling.is_claimed() {
            false => Self { dir, file },
            true if is_long(name) => Self { dir: dir.child(CLAIMED.as_ref())?, file },
            true => Self { dir, file: [PREFIX.as_ref(), &*file].into_iter().collect() },
        })
    }
}

/// Whether the inbox has this file, claimed or not.
pub(super) fn is_in_inbox(spool: &Spool, name: &Name, spelling: Spelling) -> bool {
    spelling.claimed_or_not().iter().any(|spelling| {
        Place::of(spool, name, spelling)
            .is_ok_and(|it| matches!(it.dir.stat(&it.file), Ok(Some(_))))
    })
}

pub(super) fn is_long(name: &Name) -> bool {
    name.stem().len() > LONG_STEM
}

pub(super) fn is_claim_folder(path: &Path) -> bool {
    path.ends_with(CLAIMED)
}

/// The input that the file at `path` below the inbox is, if it is a claimed one.
pub(crate) fn claimed_input(path: &Path) -> Option<(Name, Spelling)> {
    let (folder, file) = (path.parent()?, path.file_name()?);
    let original = match is_claim_folder(folder) {
        true => folder.with_file_name(file),
        false => folder.join(OsStr::from_bytes(file.as_bytes().strip_prefix(PREFIX.as_bytes())?)),
    };
    let (name, spelling) = Name::of(&original)?;
    (is_long(&name) == is_claim_folder(folder)).then(|| (name, spelling.claimed()))
}
