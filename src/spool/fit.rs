//! Finds out whether a folder can hold a name, and picks a substitute where it cannot.
//!
//! exFAT and SMB forbid some characters, and take `A.out` and `a.out` for one file. An answer must
//! have its input's name, so an input whose name does not fit the outbox is refused. The other
//! folders store it under a substitute.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::dir::Dir;
use super::input::is_in_inbox;
use super::name::{Name, Spelling, clip, is_often_forbidden, substitute};
use super::{JobKind, Spool, if_present};
use crate::config::Folder;
use crate::fault::MachineError;
use crate::job::{Cause, Refusal};
use crate::sys::files;
use crate::text::printable_path;

/// Every file system takes a name of this many bytes.
const SURELY_SHORT: usize = 100;

/// Why a folder cannot hold a name.
enum Misfit {
    TooLong,
    Forbidden,
    /// It would be taken for this entry, which differs in letter case.
    SameAs(OsString),
}

impl Spool {
    /// The reason that the outbox cannot hold the answer to `name`, if there is one.
    pub(crate) fn check_name(
        &self,
        name: &Name,
        spelling: Spelling,
        kind: JobKind,
    ) -> Result<Option<Refusal>, MachineError> {
        let fitted = self.fit(Folder::Outbox, name, kind.main_extension());
        let message = match fitted.map_err(self.cannot_write(Folder::Outbox))?.1 {
            None if kind != JobKind::Solution && self.yields_to_dot_in(name, spelling) => format!(
                "{} is for the answer to {name}; drop this file under another name",
                name.shown_as("out")
            ),
            None => return Ok(None),
            Some(Misfit::TooLong) => {
                "the file's name is too long for that of its answer; drop it under a shorter one"
                    .to_owned()
            }
            Some(Misfit::Forbidden) => {
                "the outbox's file system forbids a character of this name; drop it under another"
                    .to_owned()
            }
            Some(Misfit::SameAs(other)) => format!(
                "the outbox ignores letter case, and `{}` is there already; drop this file under \
                 another name",
                printable_path(other.as_ref())
            ),
        };
        Ok(Some(Refusal::new(Cause::NameTooLong, message)))
    }

    /// Whether this is a file such as `x.txt`, and the inbox or the archive has an `x.txt.in`.
    pub(super) fn yields_to_dot_in(&self, name: &Name, spelling: Spelling) -> bool {
        let is_archived = |other| {
            let archive = self.open(Folder::Archive, name.folder());
            archive.is_ok_and(|dir| matches!(dir.stat(&name.input(other)), Ok(Some(_))))
        };
        !spelling.is_dot_in()
            && Spelling::dot_in().any(|other| is_in_inbox(self, name, other) || is_archived(other))
    }

    /// `name`, or a substitute if `folder` cannot hold its file with this `extension`.
    pub(super) fn name_in(&self, folder: Folder, name: &Name, extension: &str) -> io::Result<Name> {
        Ok(self.fit(folder, name, extension)?.0)
    }

    /// Replaces each part of the path that does not fit, and also returns the first reason.
    fn fit(
        &self,
        folder: Folder,
        name: &Name,
        extension: &str,
    ) -> io::Result<(Name, Option<Misfit>)> {
        let root = if_present(self.open(folder, Path::new("")))?;
        // If the folder cannot be made, the write that follows will fail and report that.
        let Some(mut dir) = root.or_else(|| self.make(folder, Path::new("")).ok()) else {
            return Ok((name.clone(), None));
        };
        // Names below a sub-folder that has yet to be made are tested in its nearest existing parent.
        let (mut below, mut exists, mut first) = (PathBuf::new(), true, None);
        for part in name.folder() {
            let misfit = self.misfit(&dir, part, exists)?;
            let part =
                misfit.as_ref().map_or(part.into(), |_| substitute(part, dir.longest_name()));
            first = first.or(misfit);
            match exists.then(|| if_present(dir.child(&part))).transpose()?.flatten() {
                Some(child) => dir = child,
                None => exists = false,
            }
            below.push(part);
        }
        Ok(match self.misfit(&dir, &name.file(extension), exists)? {
            None if first.is_none() => (name.clone(), None),
            None => (Name::from_parts(&below, name.stem()), first),
            misfit => {
                let stem = substitute(name.stem(), dir.longest_name());
                (Name::from_parts(&below, &stem), first.or(misfit))
            }
        })
    }

    /// `is_inside` says that the entry would be in `dir` itself, and not in a new folder below it.
    fn misfit(&self, dir: &Dir, entry: &OsStr, is_inside: bool) -> io::Result<Option<Misfit>> {
        if entry.len() > SURELY_SHORT && entry.len() > dir.longest_name() {
            Ok(Some(Misfit::TooLong))
        } else if self.is_forbidden(dir, entry) {
            Ok(Some(Misfit::Forbidden))
        } else if is_inside {
            Ok(other_case(dir, entry)?.map(Misfit::SameAs))
        } else {
            Ok(None)
        }
    }

    /// Makes a temporary file with the unusual characters of `entry`, if it has any.
    fn is_forbidden(&self, dir: &Dir, entry: &OsStr) -> bool {
        let bytes = entry.as_bytes().iter().copied();
        let mut unusual: Vec<_> = bytes.clone().filter(|&byte| is_often_forbidden(byte)).collect();
        let is_text = entry.to_str().is_some();
        if is_text && (unusual.is_empty() && entry.is_ascii() || files::is_local(dir)) {
            return false;
        }
        unusual.extend(if is_text {
            bytes.filter(|byte| !byte.is_ascii()).collect()
        } else {
            vec![0xff]
        });
        let try_to_make = |characters: &OsStr| {
            let probe = self.temporaries.next_with(characters);
            dir.file(&probe, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL).map(|file| {
                drop(file);
                self.temporaries.note_removal(dir.remove(&probe));
            })
        };
        // File systems disagree on the error, so a second probe with a plain name must succeed to
        // show that the characters were the cause.
        try_to_make(clip(&OsString::from_vec(unusual), 64)).is_err_and(|error| {
            matches!(error.raw_os_error(), Some(libc::EINVAL | libc::EILSEQ | libc::ENOENT))
        }) && try_to_make(OsStr::new("")).is_ok()
    }
}

/// The entry of `dir` that `entry` leads to, if that is spelt in another letter case.
fn other_case(dir: &Dir, entry: &OsStr) -> io::Result<Option<OsString>> {
    let variant = match entry.to_ascii_uppercase() {
        upper if upper != entry => upper,
        _ => entry.to_ascii_lowercase(),
    };
    let has_no_case = variant == entry && entry.is_ascii();
    // Only a listing shows how an entry is spelt. These two look-ups spare most folders that.
    if has_no_case || dir.stat(entry)?.is_none() || dir.stat(&variant)?.is_none() {
        return Ok(None);
    }
    let folded = |name: &OsStr| name.to_string_lossy().to_uppercase();
    let (wanted, mut is_listed, mut other) = (folded(entry), false, None);
    dir.list(|listed, _| {
        is_listed |= listed == entry;
        if folded(listed) == wanted {
            other = Some(listed.to_owned());
        }
    })?;
    Ok(other.filter(|_| !is_listed))
}
