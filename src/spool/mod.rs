//! The folders, and every move between them. The folder that a file lies in is its whole state.
//!
//! `docs/service.md` lists each state that a kill can leave, and what becomes of it.

mod claim;
mod commit;
mod diagnose;
mod dir;
mod fit;
mod folder;
mod input;
mod intake;
mod lock;
mod log;
mod name;
mod originals;
mod quarantine;
mod rejudge;
mod requeue;
mod retire;
mod scan;
mod stage;
mod stored;
mod suspects;
mod visits;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use parking_lot::{Mutex, MutexGuard, RwLock};

pub(crate) use commit::{ResultContent, StagedResult};
pub(crate) use folder::StagedFolder;
pub(crate) use input::Input;
pub(crate) use input::claimed_input;
pub(crate) use intake::Ignored;
pub(crate) use intake::{Intake, JobKind};
pub(crate) use lock::{Lock, LockError};
pub(crate) use name::{Name, NameKey, Spelling, Spellings, is_hidden};
pub(crate) use quarantine::Quarantined;
pub(crate) use requeue::Requeued;
pub(crate) use scan::ScanItem;
pub(crate) use stored::StoredFile;
pub(crate) use suspects::{FATAL_CRASHES, InHand, Suspects};
pub(crate) use visits::{Opened, Upload};

use crate::config::{Folder, Folders};
use crate::fault::MachineError;
use crate::text::printable_path;
use dir::Dir;
use stage::Temporaries;

/// The six folders. None is kept open beyond one commit, so each may be replaced or mounted over.
#[derive(Clone)]
pub(crate) struct Spool {
    folders: Arc<Folders>,
    temporaries: Arc<Temporaries>,
    /// See [`Spool::lock_name`].
    name_locks: Arc<[Mutex<()>; 32]>,
    /// Whether the inbox may hold [`originals`].
    has_originals: Arc<AtomicBool>,
    /// Shared while an original is added, and exclusive while their empty folder is removed.
    originals: Arc<RwLock<()>>,
    /// See [`Spool::keeping_folders_open`].
    kept_open: Option<Arc<[OnceLock<Dir>; Folder::ALL.len()]>>,
}

/// Why a file stays in the inbox although its result was ready.
#[derive(Clone, Debug)]
pub(crate) enum CommitError {
    /// It is no longer what was read, so its result is out of date.
    Changed,
    /// A name that differs only in letter case has taken the place of its result.
    NameTaken,
    Machine(MachineError),
}

impl From<MachineError> for CommitError {
    fn from(error: MachineError) -> Self {
        Self::Machine(error)
    }
}

impl Spool {
    pub(crate) fn new(folders: Folders) -> Self {
        Self {
            temporaries: Arc::new(Temporaries::new(&folders[Folder::State])),
            folders: Arc::new(folders),
            name_locks: Arc::default(),
            has_originals: Arc::new(true.into()),
            originals: Arc::default(),
            kept_open: None,
        }
    }

    pub(crate) fn folders(&self) -> &Folders {
        &self.folders
    }

    /// Makes `folder` if it is missing.
    pub(crate) fn create(&self, folder: Folder) -> Result<(), MachineError> {
        fs::create_dir_all(&self.folders[folder]).map_err(self.cannot_write(folder))
    }

    /// The same spool for one short piece of work, in which each folder is opened only once. If
    /// one is moved meanwhile, the work goes on in it. If one is deleted, the work fails.
    fn keeping_folders_open(&self) -> Self {
        Self { kept_open: Some(Arc::default()), ..self.clone() }
    }

    fn root(&self, folder: Folder) -> io::Result<Dir> {
        let open = || Dir::open(&self.folders[folder]);
        let Some(kept) = self.kept_open.as_ref().map(|all| &all[folder as usize]) else {
            return open();
        };
        let dir = kept.get().cloned().map_or_else(open, Ok)?;
        Ok(kept.get_or_init(|| dir).clone())
    }

    /// The sub-folder `below` of `folder`.
    fn open(&self, folder: Folder, below: &Path) -> io::Result<Dir> {
        below.iter().try_fold(self.root(folder)?, |dir, name| dir.child(name))
    }

    /// The sub-folder `below` of `folder`, made if it is missing.
    fn make(&self, folder: Folder, below: &Path) -> io::Result<Dir> {
        let make_root =
            |_| fs::create_dir_all(&self.folders[folder]).and_then(|()| self.root(folder));
        below
            .iter()
            .try_fold(self.root(folder).or_else(make_root)?, |dir, name| dir.make_child(name))
    }

    /// Keeps other threads from publishing, moving or deleting the files of names with this key.
    fn lock_name(&self, key: NameKey) -> MutexGuard<'_, ()> {
        self.name_locks[key.0 as usize % self.name_locks.len()].lock()
    }

    fn cannot_write(&self, folder: Folder) -> impl Fn(io::Error) -> MachineError {
        self.cannot("write to", folder)
    }

    /// The message names no file, so that all the files which one fault holds up wait together.
    fn cannot(&self, verb: &'static str, folder: Folder) -> impl Fn(io::Error) -> MachineError {
        move |error| {
            let path = printable_path(&self.folders[folder]);
            MachineError::new(format!("cannot {verb} the {} folder {path}: {error}", folder.key()))
        }
    }
}

pub(crate) fn hash_of(file: &fs::File) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(file)?.finalize())
}

/// Turns "there is no such file" into `None`.
fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) => match error.raw_os_error() {
            Some(libc::ENOENT | libc::ENOTDIR | libc::ELOOP | libc::ENAMETOOLONG) => Ok(None),
            _ => Err(error),
        },
    }
}

/// Marks a point between two changes on disk, at which a test can hold the daemon or kill it.
fn step(name: &str) {
    if fail::has_failpoints() {
        ::log::trace!("reached {name}");
        // The action `return` stops the whole process here, until the test sends SIGCONT.
        fail::fail_point!(name, |_| drop(signal_hook::low_level::raise(libc::SIGSTOP)));
    }
}
