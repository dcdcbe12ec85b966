//! The private folder that a program runs in, which is gone afterwards whatever was put there.
//!
//! Its maker holds a lock on it, so one that nobody has locked was left by a kill.

use std::ffi::{CStr, CString};
use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Component, Path, PathBuf};
use std::sync::Once;

use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags, chmodat, openat, renameat, unlinkat};
use rustix::io::Errno;

use super::blob::Blob;
use super::rlimits::explain;
use crate::fault::is_machine_fault;
use crate::sys::durable;
use crate::text::printable_path;

const PREFIX: &str = "solverd-run-";
const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

/// An empty folder under `$TMPDIR`. It is removed when it is dropped.
pub(crate) struct Scratch {
    path: PathBuf,
    folder: File,
}

impl Scratch {
    pub(crate) fn new() -> io::Result<Self> {
        loop {
            if let Some(scratch) = Self::try_new().map_err(unwritable)? {
                return Ok(scratch);
            }
        }
    }

    /// `None` if another solverd's sweep took the folder before it was locked.
    fn try_new() -> io::Result<Option<Self>> {
        let name = format!("{PREFIX}{:016x}", RandomState::new().hash_one(std::process::id()));
        let path = std::env::temp_dir().canonicalize()?.join(name);
        DirBuilder::new().mode(0o700).create(&path)?;
        let folder = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened.inspect_err(|_| drop(fs::remove_dir(&path)))?,
        };
        // Where a folder cannot be locked, it cannot be swept either.
        let _ = folder.lock();
        Ok((folder.metadata()?.nlink() > 0).then_some(Self { path, folder }))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn folder(&self) -> BorrowedFd<'_> {
        self.folder.as_fd()
    }

    /// Makes the file `name`, and the folders that lead to it. Call it before any program has run.
    pub(crate) fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
        self.copy(name, &bytes.into())
    }

    /// The same for bytes that may be in a file.
    pub(crate) fn copy(&self, name: impl AsRef<Path>, blob: &Blob) -> io::Result<()> {
        let path = self.path.join(inside(name.as_ref())?);
        if let Some(folder) = path.parent().filter(|&folder| folder != self.path) {
            fs::create_dir_all(folder).map_err(unwritable)?;
        }
        let mut file = File::create(path).map_err(unwritable)?;
        blob.copy_to(&mut file).and_then(|()| durable::close(file)).map_err(unwritable)
    }

    /// A file with no name that holds `bytes`. As standard input it can be mapped or rewound, and
    /// a program that never reads it blocks nobody.
    pub(crate) fn unnamed(&self, bytes: &[u8]) -> io::Result<File> {
        let mut file = tempfile::tempfile_in(&self.path).map_err(unwritable)?;
        file.write_all(bytes).map_err(unwritable)?;
        file.rewind().map(|()| file)
    }

    /// Opens the regular file `name`. No link is followed, since a program may have made one that
    /// leads to a file which only solverd can read.
    pub(crate) fn open(&self, name: impl AsRef<Path>) -> io::Result<File> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let mut file = None::<OwnedFd>;
        for part in inside(name.as_ref())? {
            let parent = file.as_ref().map_or(self.folder.as_fd(), AsFd::as_fd);
            file = Some(openat(parent, part, flags, Mode::empty())?);
        }
        let file = File::from(file.ok_or(Errno::NOENT)?);
        if file.metadata()?.is_file() { Ok(file) } else { Err(Errno::NOENT.into()) }
    }

    /// The first `limit` bytes of `name`, if a program has left such a regular file. An error is the
    /// machine's fault.
    pub(crate) fn find(
        &self,
        name: impl AsRef<Path>,
        limit: u64,
    ) -> io::Result<Option<Blob<'static>>> {
        match self.open(name).and_then(|file| Blob::of_file(file, limit)) {
            Err(error) if is_machine_fault(&error) => Err(error),
            found => Ok(found.ok()),
        }
    }

    /// The same, in memory.
    pub(crate) fn read(&self, name: impl AsRef<Path>, limit: u64) -> io::Result<Option<Vec<u8>>> {
        self.find(name, limit)?.map(Blob::into_vec).transpose()
    }

    /// The same, and the file is removed.
    pub(crate) fn take(&self, name: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
        // Reading it has shown that no link is on the way.
        Ok(self.read(name, limit)?.filter(|_| fs::remove_file(self.path.join(name)).is_ok()))
    }
}

/// Refuses a name that could lead out of the folder. Names can come from a package.
fn inside(name: &Path) -> io::Result<&Path> {
    if name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Ok(name);
    }
    let why = format!("{} is not in the scratch folder", printable_path(name));
    Err(io::Error::new(io::ErrorKind::InvalidInput, why))
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

pub(super) fn unwritable(error: io::Error) -> io::Error {
    let error = explain(error);
    let parent = printable_path(&std::env::temp_dir());
    io::Error::new(error.kind(), format!("cannot write a scratch folder in {parent}: {error}"))
}

/// Removes the scratch folders that a killed solverd of this user has left.
pub(super) fn sweep() {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX))
            && let Ok(folder) = openat(CWD, entry.path(), FOLDER, Mode::empty()).map(File::from)
            && folder.metadata().is_ok_and(|metadata| metadata.uid() == user)
            && folder.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

pub(super) fn sweep_once() {
    static SWEPT: Once = Once::new();
    SWEPT.call_once(sweep);
}

/// Removes a scratch folder, however deep it is and whatever modes a program has set in it.
pub(super) fn remove(path: &Path) {
    let Ok(name) = CString::new(path.as_os_str().as_encoded_bytes()) else { return };
    if let Ok(top) = open_folder(CWD, &name) {
        // Sub-folders move up to the top as they are met, so two open folders are enough.
        let mut moved = 0;
        let mut pending = remove_files(&top);
        while let Some(name) = pending.pop() {
            let Ok(folder) = open_folder(&top, &name) else { continue };
            for inner in remove_files(&folder) {
                moved += 1;
                let Ok(free) = CString::new(format!("{PREFIX}{moved}")) else { continue };
                let _ = chmodat(&folder, &inner, Mode::RWXU, AtFlags::empty());
                pending.extend(renameat(&folder, &inner, &top, &free).ok().map(|()| free));
            }
            let _ = unlinkat(&top, &name, AtFlags::REMOVEDIR);
        }
    }
    let _ = fs::remove_dir(path);
}

/// Opens a folder, and lets its owner list and change it.
fn open_folder(parent: impl AsFd, name: &CStr) -> rustix::io::Result<OwnedFd> {
    let open = || openat(&parent, name, FOLDER, Mode::empty());
    let folder = match open() {
        Err(Errno::ACCESS) => {
            chmodat(&parent, name, Mode::RWXU, AtFlags::empty()).and_then(|()| open())
        }
        opened => opened,
    }?;
    if rustix::fs::fstat(&folder)?.st_mode & 0o700 != 0o700 {
        rustix::fs::fchmod(&folder, Mode::RWXU)?;
    }
    Ok(folder)
}

/// Removes all but the folders in `folder`, and returns the names of those.
fn remove_files(folder: &OwnedFd) -> Vec<CString> {
    let entries = Dir::read_from(folder).into_iter().flatten().map_while(Result::ok);
    let names = entries.map(|entry| entry.file_name().to_owned());
    let mut names: Vec<_> =
        names.filter(|name| ![c".", c".."].contains(&name.as_c_str())).collect();
    names.retain(|name| unlinkat(folder, name, AtFlags::empty()) == Err(Errno::ISDIR));
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_far_deeper_than_any_path_is_removed() {
        let scratch = Scratch::new().unwrap();
        let mut folder = OwnedFd::from(File::open(scratch.path()).unwrap());
        for _ in 0..5000 {
            rustix::fs::mkdirat(&folder, "deeper", Mode::RWXU).unwrap();
            folder = openat(&folder, "deeper", FOLDER, Mode::empty()).unwrap();
        }
        let path = scratch.path().to_owned();
        drop(scratch);
        assert!(!path.exists());
    }

    #[test]
    fn links_that_a_program_left_are_not_followed() {
        let (scratch, other) = (Scratch::new().unwrap(), Scratch::new().unwrap());
        other.write("answer", b"42").unwrap();
        std::os::unix::fs::symlink(other.path(), scratch.path().join("folder")).unwrap();
        std::os::unix::fs::symlink("folder/answer", scratch.path().join("file")).unwrap();
        assert_eq!(fs::read(scratch.path().join("file")).unwrap(), b"42");
        assert_eq!(
            ["file", "folder/answer"].map(|name| scratch.read(name, 9).unwrap()),
            [None, None]
        );
    }

    #[test]
    fn no_name_leads_out_of_the_folder() {
        let (scratch, other) = (Scratch::new().unwrap(), Scratch::new().unwrap());
        other.write("secret", b"x").unwrap();
        let absolute = other.path().join("secret");
        let relative = Path::new("..").join(other.path().file_name().unwrap()).join("secret");
        for name in [absolute, relative] {
            assert!(scratch.path().join(&name).is_file());
            assert!(scratch.open(&name).is_err() && scratch.write(&name, b"y").is_err());
        }
    }
}
