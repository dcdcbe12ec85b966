//! The output folder of `batch`, `judge`, `verify` and `merge`.
//!
//! A file appears in it whole, and with `sync` only once it is on disk.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::fault::MachineError;
use crate::sys::durable;
use crate::testset::{STATE_FOLDER, Shard};
use crate::text::printable_path;

/// The most that Linux takes in one name, and in a whole path.
const LONGEST_NAME: usize = 255;
const LONGEST_PATH: usize = 4095;

/// Every file system takes a name of this length. eCryptfs stops at 143.
const SAFE_LENGTH: usize = 100;

const STAGING: &str = "staging";

/// The right to write in an output folder, for a whole set or for one shard of it.
pub(crate) struct OutFolder {
    path: PathBuf,
    shard: Option<Shard>,
    sync: bool,
    staging: PathBuf,
    staged: AtomicU64,
    /// Opened before anything is written, so that a sync through it reports every write error.
    handle: File,
    _locks: Vec<File>,
}

/// A whole file that has yet to get its name.
pub(crate) struct Staged {
    temporary: PathBuf,
    target: PathBuf,
}

impl OutFolder {
    /// Makes the folder if need be, and clears away what a killed run left unfinished.
    pub(crate) fn open(
        path: &Path,
        shard: Option<Shard>,
        sync: bool,
    ) -> Result<Self, MachineError> {
        let state = path.join(STATE_FOLDER);
        fs::create_dir_all(&state).map_err(cannot_write(path))?;
        // Shards share the folder with each other, but not with a run over the whole set.
        let (lock_of_all, is_locked) = lock(path, "lock", shard.is_some())?;
        let mut locks = vec![lock_of_all];
        if shard.is_some() {
            locks.push(lock(path, &Shard::mark(shard, "lock"), false)?.0);
        } else if is_locked {
            clear_staging_of_shards(&state);
        }
        let staging = state.join(Shard::mark(shard, STAGING));
        ignore_absent(fs::remove_dir_all(&staging))
            .and_then(|()| fs::create_dir(&staging))
            .map_err(cannot_write(&staging))?;
        let handle = File::open(path).map_err(cannot_write(path))?;
        let staged = AtomicU64::new(0);
        Ok(Self { path: path.to_owned(), shard, sync, staging, staged, handle, _locks: locks })
    }

    /// Publishes the files that tell of a whole run, each with its content, and puts their names on
    /// disk. They lie at the top of the folder.
    pub(super) fn write_results<const N: usize>(
        &self,
        names: &[PathBuf; N],
        contents: [&[u8]; N],
    ) -> Result<(), MachineError> {
        let staged = names.iter().zip(contents).map(|(name, bytes)| self.stage(name, bytes));
        self.publish(&staged.collect::<Result<Vec<_>, _>>()?)?;
        self.sync_names(names.iter().map(PathBuf::as_path))
    }

    /// The name of a file that each shard has one of.
    pub(crate) fn own_name(&self, stem: &str, extension: &str) -> PathBuf {
        format!("{}.{extension}", Shard::mark(self.shard, stem)).into()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether `A` and `a` are one name here, as on exFAT and most SMB shares.
    pub(crate) fn folds_case(&self) -> Result<bool, MachineError> {
        let probe = self.staging.join("case");
        durable::write(&probe, b"").map_err(cannot_write(&self.path))?;
        Ok(self.staging.join("CASE").exists())
    }

    /// Why no file here can be called `name`, in words that follow "the name".
    pub(crate) fn refuses(&self, name: &Path) -> Result<Option<String>, MachineError> {
        let length = self.path.as_os_str().len() + 1 + name.as_os_str().len();
        if length > LONGEST_PATH || name.iter().any(|part| part.len() > LONGEST_NAME) {
            return Ok(Some("would be too long".to_owned()));
        }
        // File systems differ in what they forbid and in the error that they give, so we try.
        for part in name.iter().filter(|part| !is_portable(part)) {
            let folder = self.temporary();
            fs::create_dir(&folder).map_err(cannot_write(&self.path))?;
            let made = fs::create_dir(folder.join(part));
            fs::remove_dir_all(&folder).map_err(cannot_write(&self.path))?;
            match made {
                Ok(()) => {}
                Err(error) if is_about_the_name(&error) => {
                    let part = printable_path(part.as_ref());
                    return Ok(Some(format!("is not allowed in the output folder: {part}")));
                }
                Err(error) => return Err(cannot_write(&self.path)(error)),
            }
        }
        Ok(None)
    }

    fn temporary(&self) -> PathBuf {
        self.staging.join(self.staged.fetch_add(1, Ordering::Relaxed).to_string())
    }

    pub(crate) fn stage(&self, name: &Path, bytes: &[u8]) -> Result<Staged, MachineError> {
        self.stage_with(name, |file| file.write_all(bytes))
    }

    pub(crate) fn stage_with(
        &self,
        name: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<Staged, MachineError> {
        let (temporary, target) = (self.temporary(), self.path.join(name));
        let written = File::create_new(&temporary).and_then(|mut file| {
            write(&mut file)?;
            durable::close(file)
        });
        if let Err(error) = written {
            // On a full disk the room is wanted at once. Whatever stays goes with the folder.
            let _ = fs::remove_file(&temporary);
            return Err(cannot_write(&target)(error));
        }
        Ok(Staged { temporary, target })
    }

    /// Gives a group of files their names, after one sync for them all.
    pub(crate) fn publish(&self, group: &[Staged]) -> Result<(), MachineError> {
        self.sync_all(group.iter().map(|staged| &staged.temporary))?;
        group.iter().try_for_each(|Staged { temporary, target }| {
            in_its_folder(target, || fs::rename(temporary, target))
        })
    }

    /// Puts on disk the folders that lead to these published files.
    pub(crate) fn sync_names<'a>(
        &self,
        names: impl IntoIterator<Item = &'a Path>,
    ) -> Result<(), MachineError> {
        let parents: HashSet<_> = names.into_iter().filter_map(Path::parent).collect();
        let folders: HashSet<_> = parents.into_iter().flat_map(Path::ancestors).collect();
        self.sync_all(folders.into_iter().map(|folder| self.path.join(folder)))
    }

    fn sync_all(
        &self,
        mut paths: impl ExactSizeIterator<Item: AsRef<Path>>,
    ) -> Result<(), MachineError> {
        if !self.sync {
            return Ok(());
        }
        let synced = match durable::sync_in_bulk(paths.len(), [Ok(&self.handle)]) {
            Ok(false) => paths.try_for_each(|path| File::open(path)?.sync_all()),
            synced => synced.map(drop),
        };
        synced.map_err(cannot_write(&self.path))
    }

    pub(crate) fn append(&self, name: &Path, text: &str) -> Result<(), MachineError> {
        let path = self.path.join(name);
        in_its_folder(&path, || {
            let file = OpenOptions::new().append(true).create(true).open(&path)?;
            durable::write_and_close(file, text.as_bytes())
        })
    }

    pub(crate) fn remove(&self, name: &Path) -> Result<(), MachineError> {
        let path = self.path.join(name);
        ignore_absent(fs::remove_file(&path)).map_err(cannot_write(&path))
    }
}

impl Drop for OutFolder {
    fn drop(&mut self) {
        // Whatever stays is cleared by the next run.
        let _ = fs::remove_dir_all(&self.staging);
    }
}

/// Removes what killed shards left unfinished. The caller must know that none is running.
fn clear_staging_of_shards(state: &Path) {
    for entry in fs::read_dir(state).into_iter().flatten().flatten() {
        if entry.file_name().as_bytes().starts_with(STAGING.as_bytes()) {
            // What cannot be removed is in nobody's way.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_portable(name: &OsStr) -> bool {
    let name = name.as_bytes();
    name.len() <= SAFE_LENGTH
        && !name.ends_with(b".")
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte))
}

fn is_about_the_name(error: &io::Error) -> bool {
    use libc::{EACCES, EILSEQ, EINVAL, ENAMETOOLONG, ENOENT, EPERM};
    matches!(error.raw_os_error(), Some(EINVAL | EILSEQ | ENAMETOOLONG | ENOENT | EPERM | EACCES))
}

/// The lock's file, and whether the file system really locks it.
fn lock(out: &Path, name: &str, shared: bool) -> Result<(File, bool), MachineError> {
    let path = out.join(STATE_FOLDER).join(name);
    let opened = OpenOptions::new().read(true).append(true).create(true).open(&path);
    let file = opened.map_err(cannot_write(out))?;
    match if shared { file.try_lock_shared() } else { file.try_lock() } {
        Err(TryLockError::WouldBlock) => {
            Err(MachineError::new(format!("another solverd is writing to {}", printable_path(out))))
        }
        Ok(()) => Ok((file, true)),
        // Some cluster file systems have no locks, and those are where shards run.
        Err(TryLockError::Error(_)) => Ok((file, false)),
    }
}

/// Runs `make`, and if the folder of `path` is missing, makes that and runs it again.
fn in_its_folder(path: &Path, make: impl Fn() -> io::Result<()>) -> Result<(), MachineError> {
    let made = match (make(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| make())
        }
        (made, _) => made,
    };
    made.map_err(cannot_write(path))
}

fn ignore_absent(removed: io::Result<()>) -> io::Result<()> {
    match removed {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        removed => removed,
    }
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> MachineError {
    move |error| MachineError::new(format!("cannot write {}: {error}", printable_path(path)))
}
