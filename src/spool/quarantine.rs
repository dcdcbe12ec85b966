//! The quarantine: each input there has its reason beside it, and can go back to the inbox.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rustix::fs::{FileType, OFlags};

use super::dir::Dir;
use super::name::is_hidden;
use super::place::{Place, is_in_inbox};
use super::stage::Staged;
use super::{Name, Spelling, Spool, Trouble, if_present};
use crate::config::Folder;
use crate::sys::durable;
use crate::text::printable;

/// The last line of the `.err` of a file whose name has been answered since. It is a stored
/// format, so it must not change.
const SUPERSEDED: &str =
    "note: a later drop of this name was solved, so `solverd retry` skips this one\n";

/// An input in the quarantine, under its plain name.
pub(crate) struct Quarantined {
    name: Name,
    spelling: Spelling,
    /// The first line of its `.err`.
    pub(crate) reason: String,
    pub(crate) is_superseded: bool,
}

/// What [`Spool::retry`] did.
pub(crate) enum Retried {
    Queued,
    /// A later drop of its name was solved.
    Superseded,
    /// A later drop of its name is in the inbox.
    Overtaken,
}

impl Quarantined {
    pub(crate) fn path(&self) -> PathBuf {
        self.name.path(self.spelling)
    }
}

/// Gives a staged reason its name. An earlier input and its reason are set aside together.
pub(super) fn publish_reason(reason: Staged, name: &Name) -> io::Result<()> {
    reason.name(|dir, staged| {
        let (err, now) = (name.file("err"), Timestamp::now());
        let mut had_input = false;
        for spelling in Spelling::dot_in().chain([Spelling::AS_IS]) {
            let input = name.input(spelling);
            if dir.stat(&input)?.is_some()
                && input_at(dir, name.folder(), &input) == Some((name.clone(), spelling))
            {
                had_input = true;
                dir.set_aside(&input, now)?;
            }
        }
        // The same reason with no input is what a killed attempt at this very file left.
        if had_input || text_of(dir, &err)? != text_of(dir, staged)? {
            dir.set_aside(&err, now)?;
        }
        dir.replace(staged, &err)
    })
}

impl Spool {
    /// Marks a quarantined input of this name, if there is one, as outdated.
    pub(super) fn supersede(&self, name: &Name) -> io::Result<()> {
        let find_unmarked = || {
            let name = self.name_in(Folder::Quarantine, name, "err")?;
            let (dir, err) = (self.open(Folder::Quarantine, name.folder())?, name.file("err"));
            let is_due = text_of(&dir, &err)?.is_some_and(|text| !text.ends_with(SUPERSEDED));
            io::Result::Ok(is_due.then_some((dir, err)))
        };
        match find_unmarked() {
            Ok(Some((dir, err))) => {
                let file = dir.file(&err, OFlags::WRONLY | OFlags::APPEND)?;
                durable::write_and_close(file, SUPERSEDED.as_bytes())
            }
            // An answer waits for free descriptors, but not for a quarantine that is unreadable.
            Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn quarantined(&self) -> Result<Vec<Quarantined>, Trouble> {
        let mut all = Vec::new();
        let visit = |dir: &Dir, folder: &Path, file: &OsStr| {
            let Some((name, spelling)) = input_at(dir, folder, file) else { return };
            let text = text_of(dir, &name.file("err")).ok().flatten().unwrap_or_default();
            let reason = text.lines().next().unwrap_or("its .err is missing or unreadable");
            let reason = printable(reason.strip_prefix("error: ").unwrap_or(reason).as_bytes());
            all.push(Quarantined {
                name,
                spelling,
                reason,
                is_superseded: text.ends_with(SUPERSEDED),
            });
        };
        match self.walk(Folder::Quarantine, "".as_ref(), |path| !is_hidden(path), visit).pop() {
            Some((_, error)) => Err(self.cannot("read", Folder::Quarantine)(error)),
            None => Ok(all),
        }
    }

    /// The length of [`Spool::quarantined`], without reading any reason.
    pub(crate) fn count_quarantined(&self) -> usize {
        let mut count = 0;
        self.walk(
            Folder::Quarantine,
            "".as_ref(),
            |path| !is_hidden(path),
            |dir, folder, file| {
                count += usize::from(input_at(dir, folder, file).is_some());
            },
        );
        count
    }

    /// Moves `file` back to the inbox and removes its `.err`, unless a later drop has come.
    pub(crate) fn retry(&self, file: &Quarantined) -> Result<Retried, Trouble> {
        let Quarantined { name, spelling, .. } = file;
        if file.is_superseded {
            return Ok(Retried::Superseded);
        } else if spelling.alike().any(|spelling| is_in_inbox(self, name, spelling)) {
            return Ok(Retried::Overtaken);
        }
        let stuck = self.cannot("move a file out of", Folder::Quarantine);
        let dir = self.open(Folder::Quarantine, name.folder()).map_err(&stuck)?;
        dir.check_writable().map_err(&stuck)?;
        let from = Place { dir, file: name.input(*spelling) };

        // The reason goes first: once the input is back, a daemon may write a new one at any time.
        let reason = text_of(&from.dir, &name.file("err")).map_err(&stuck)?;
        from.dir.remove(&name.file("err")).map_err(&stuck)?;
        let moved = self.requeue(&from, name);
        if let (Err(_), Some(reason)) = (&moved, reason) {
            let err =
                from.dir.file(&name.file("err"), OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL);
            let _ = err.and_then(|err| durable::write_and_close(err, reason.as_bytes()));
        }
        match moved {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(Retried::Overtaken),
            moved => moved.map(|()| Retried::Queued).map_err(self.cannot_write(Folder::Inbox)),
        }
    }

    fn requeue(&self, from: &Place, name: &Name) -> io::Result<()> {
        let inbox = self.make_like_its_parent(name.folder())?;
        match from.dir.move_to(&from.file, &inbox, &from.file) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
            moved => return moved,
        }
        let copy = self.copy(from, Folder::Inbox, name.folder(), true)?;
        let original = from.dir.stat(&from.file)?.map(|stat| stat.st_ino);
        copy.name(|inbox, copy| inbox.move_to(copy, inbox, &from.file))?;
        inbox.sync()?;
        // A quick daemon may have put the copy in the place of the original already.
        if from.dir.stat(&from.file)?.map(|stat| stat.st_ino) == original {
            from.dir.remove(&from.file)?;
        }
        Ok(())
    }

    /// Makes a sub-folder of the inbox with its parent's mode, so that the daemon can move files
    /// out of it whatever the umask of the user who retries.
    pub(super) fn make_like_its_parent(&self, below: &Path) -> io::Result<Dir> {
        below.iter().try_fold(self.make(Folder::Inbox, "".as_ref())?, |parent, name| {
            if let Some(child) = if_present(parent.child(name))? {
                return Ok(child);
            }
            let mode = rustix::fs::Mode::from_raw_mode(rustix::fs::fstat(&parent)?.st_mode);
            rustix::fs::mkdirat(&parent, name, mode)?;
            let child = parent.child(name)?;
            let _ = rustix::fs::fchmod(&child, mode);
            Ok(child)
        })
    }
}

/// The input that `file` in the quarantine is. Any but a `*.in` file is known by its `.err`.
fn input_at(dir: &Dir, folder: &Path, file: &OsStr) -> Option<(Name, Spelling)> {
    let (name, spelling) = Name::of(&folder.join(file))?;
    let is_regular = |file: &OsStr| matches!(dir.kind(file), Ok(Some(FileType::RegularFile)));
    let has_reason = || {
        !file.as_encoded_bytes().ends_with(b".err")
            && is_regular(&name.file("err"))
            && is_regular(file)
    };
    (spelling.is_dot_in() || has_reason()).then_some((name, spelling))
}

/// The text of a reason, if `file` is a regular file.
pub(super) fn text_of(dir: &Dir, file: &OsStr) -> io::Result<Option<String>> {
    if dir.kind(file)? != Some(FileType::RegularFile) {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    dir.file(file, OFlags::RDONLY)?.take(1 << 20).read_to_end(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}
