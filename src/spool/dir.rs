//! An open folder. Names are looked up in it alone, and a symbolic link is never followed, so
//! whoever may write in the spool cannot steer the daemon out of it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use rustix::fs::{self, Access, AtFlags, FileType, Mode, OFlags, RenameFlags, Stat};
use rustix::io::Errno;

use super::if_present;
use super::name::clip;

const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

const ASIDE_SUFFIX: &str = ".%Y%m%dT%H%M%S%.6fZ";

/// Splits the suffix off the name of a file that was set aside. Other names get an empty suffix.
pub(super) fn split_aside_suffix(name: &OsStr) -> (&OsStr, &OsStr) {
    let bytes = name.as_bytes();
    let (plain, suffix) =
        bytes.split_at(bytes.len().saturating_sub(".20260102T030405.123456Z".len()));
    match jiff::civil::DateTime::strptime(ASIDE_SUFFIX, suffix) {
        Ok(_) => (OsStr::from_bytes(plain), OsStr::from_bytes(suffix)),
        Err(_) => (name, OsStr::new("")),
    }
}

#[derive(Clone)]
pub(super) struct Dir(Arc<OwnedFd>);

impl Dir {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(fs::open(path, FOLDER, Mode::empty())?.into()))
    }

    pub(super) fn child(&self, name: &OsStr) -> io::Result<Self> {
        Ok(Self(fs::openat(self, name, FOLDER | OFlags::NOFOLLOW, Mode::empty())?.into()))
    }

    /// The folder `name`, made if it is missing. Whatever else has that name is set aside.
    pub(super) fn make_child(&self, name: &OsStr) -> io::Result<Self> {
        if let Some(child) = if_present(self.child(name))? {
            return Ok(child);
        }
        if self.kind(name)?.is_some_and(|kind| kind != FileType::Directory) {
            self.set_aside(name, Timestamp::now())?;
        }
        match fs::mkdirat(self, name, Mode::from_raw_mode(0o777)) {
            Ok(()) | Err(Errno::EXIST) => self.child(name),
            Err(error) => Err(error.into()),
        }
    }

    /// Opens `name`, without waiting for the other end if it is a FIFO.
    pub(super) fn file(&self, name: &OsStr, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        Ok(fs::openat(self, name, flags, Mode::from_raw_mode(0o666))?.into())
    }

    pub(super) fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        if_present(fs::statat(self, name, AtFlags::SYMLINK_NOFOLLOW).map_err(Into::into))
    }

    pub(super) fn kind(&self, name: &OsStr) -> io::Result<Option<FileType>> {
        Ok(self.stat(name)?.map(|stat| FileType::from_raw_mode(stat.st_mode)))
    }

    /// Calls `visit` with the name and kind of each entry.
    pub(super) fn list(&self, mut visit: impl FnMut(&OsStr, FileType)) -> io::Result<()> {
        for entry in fs::Dir::read_from(self)? {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            match entry.file_type() {
                _ if name == "." || name == ".." => {}
                FileType::Unknown => {
                    self.kind(name)?.into_iter().for_each(|kind| visit(name, kind))
                }
                kind => visit(name, kind),
            }
        }
        Ok(())
    }

    pub(super) fn check_writable(&self) -> io::Result<()> {
        Ok(fs::accessat(self, ".", Access::WRITE_OK, AtFlags::EACCESS)?)
    }

    /// The most bytes that a name here can have.
    pub(super) fn longest_name(&self) -> usize {
        fs::fstatvfs(self).map_or(255, |system| system.f_namemax.clamp(64, 255) as usize)
    }

    /// Renames `name` to `target`, in the place of any file there. A folder is set aside.
    pub(super) fn replace(&self, name: &OsStr, target: &OsStr) -> io::Result<()> {
        let rename = || fs::renameat(self, name, self, target);
        match rename() {
            Err(Errno::ISDIR) => {
                self.set_aside(target, Timestamp::now()).and_then(|()| Ok(rename()?))
            }
            renamed => Ok(renamed?),
        }
    }

    /// Moves `name` to `target` in `to`, or fails with [`ErrorKind::AlreadyExists`].
    pub(super) fn move_to(&self, name: &OsStr, to: &Dir, target: &OsStr) -> io::Result<()> {
        match fs::renameat_with(self, name, to, target, RenameFlags::NOREPLACE) {
            // NFS and some others cannot do it in one step.
            Err(Errno::INVAL | Errno::NOSYS) => match to.stat(target)? {
                Some(_) => Err(Errno::EXIST.into()),
                None => Ok(fs::renameat(self, name, to, target)?),
            },
            moved => Ok(moved?),
        }
    }

    /// Moves `name` to `target` in `to`, and sets aside what stands there.
    pub(super) fn move_over(&self, name: &OsStr, to: &Dir, target: &OsStr) -> io::Result<()> {
        match self.move_to(name, to, target) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                to.set_aside(target, Timestamp::now())?;
                super::step("set-aside");
                self.move_to(name, to, target)
            }
            moved => moved,
        }
    }

    /// Frees `name`, by adding `time` to the name of whatever has it.
    pub(super) fn set_aside(&self, name: &OsStr, mut time: Timestamp) -> io::Result<()> {
        loop {
            match self.move_to(name, self, &self.aside_name(name, time)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => time = Timestamp::now(),
                moved => return if_present(moved).map(drop),
            }
        }
    }

    /// What `name` becomes when it is set aside at `time`.
    pub(super) fn aside_name(&self, name: &OsStr, time: Timestamp) -> OsString {
        let suffix = time.strftime(ASIDE_SUFFIX).to_string();
        [clip(name, self.longest_name() - suffix.len()), suffix.as_ref()].into_iter().collect()
    }

    /// Removes the file `name`, and tells whether there was one.
    pub(super) fn remove(&self, name: &OsStr) -> io::Result<bool> {
        match fs::unlinkat(self, name, AtFlags::empty()) {
            Err(Errno::ISDIR) => Ok(false),
            removed => Ok(if_present(removed.map_err(Into::into))?.is_some()),
        }
    }

    /// Removes the file or folder `name`, with all that it holds.
    pub(super) fn remove_tree(&self, name: &OsStr) -> io::Result<()> {
        if self.remove(name)? {
            return Ok(());
        }
        let Some(folder) = if_present(self.child(name))? else { return Ok(()) };
        let mut entries = Vec::new();
        folder.list(|entry, _| entries.push(entry.to_owned()))?;
        entries.iter().try_for_each(|entry| folder.remove_tree(entry))?;
        Ok(fs::unlinkat(self, name, AtFlags::REMOVEDIR)?)
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        match fs::fsync(self) {
            // Some network file systems have no such thing, and write names through.
            Err(Errno::INVAL | Errno::NOTSUP) => Ok(()),
            synced => Ok(synced?),
        }
    }
}

impl AsFd for Dir {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
