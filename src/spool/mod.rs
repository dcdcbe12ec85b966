//! The folders, and every move between them. Where a file lies is its state; nothing else is.
//!
//! `docs/service.md` lists each state that a kill can leave, and what becomes of it.

mod claim;
mod commit;
mod dir;
mod durable;
mod input;
mod lock;
mod log;
mod name;
mod quarantine;
mod retire;
mod scan;
mod stage;
mod suspects;
mod tidy;

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

pub(crate) use claim::claimed_input;
pub(crate) use commit::{Halt, Prepared};
pub(crate) use input::{Input, Version};
pub(crate) use lock::{Lock, LockError};
pub(crate) use name::{Name, Spelling, Spellings, is_hidden};
pub(crate) use quarantine::{Quarantined, Retried};
pub(crate) use scan::Found;
pub(crate) use suspects::{FATAL_DEATHS, Suspects};

use crate::config::{Folder, Folders};
use crate::text::printable_path;
use dir::Dir;
use stage::Temporaries;

/// The six folders. Each is opened anew for each use, so it may be replaced or mounted over.
#[derive(Clone)]
pub(crate) struct Spool {
    folders: Arc<Folders>,
    temporaries: Arc<Temporaries>,
}

/// The machine is unwell. The text names no file, so it is the same for all that it holds up.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Trouble(pub(crate) String);

impl Spool {
    pub(crate) fn new(folders: Folders) -> Self {
        let temporaries = Arc::new(Temporaries::new(&folders[Folder::State]));
        Self { folders: Arc::new(folders), temporaries }
    }

    pub(crate) fn folders(&self) -> &Folders {
        &self.folders
    }

    /// Makes `folder` if it is missing.
    pub(crate) fn create(&self, folder: Folder) -> Result<(), Trouble> {
        fs::create_dir_all(&self.folders[folder]).map_err(self.cannot_write(folder))
    }

    /// The sub-folder `below` of `folder`.
    fn open(&self, folder: Folder, below: &Path) -> io::Result<Dir> {
        below.iter().try_fold(Dir::open(&self.folders[folder])?, |dir, name| dir.child(name))
    }

    /// The sub-folder `below` of `folder`, made if it is missing.
    fn make(&self, folder: Folder, below: &Path) -> io::Result<Dir> {
        let root = &self.folders[folder];
        let root =
            Dir::open(root).or_else(|_| fs::create_dir_all(root).and_then(|()| Dir::open(root)))?;
        below.iter().try_fold(root, |dir, name| dir.make_child(name))
    }

    fn cannot_write(&self, folder: Folder) -> impl Fn(io::Error) -> Trouble {
        self.cannot("write to", folder)
    }

    fn cannot(&self, verb: &'static str, folder: Folder) -> impl Fn(io::Error) -> Trouble {
        move |error| {
            let path = printable_path(&self.folders[folder]);
            Trouble(format!("cannot {verb} the {} folder {path}: {error}", folder.key()))
        }
    }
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

/// Marks a point between two changes on disk, at which a test can stop the daemon and kill it.
fn step(name: &str) {
    if fail::has_failpoints() {
        ::log::trace!("reached {name}");
        fail::fail_point!(name);
    }
}
