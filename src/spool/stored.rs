//! Lists, reads and deletes the files of the archive, the quarantine, the outbox and the logs.
//!
//! These folders may hold other people's files too. The caller decides which are solverd's.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::OFlags;

use super::dir::split_aside_suffix;
use super::name::{NameKey, is_hidden, may_be_altered};
use super::quarantine::text_of;
use super::{Name, Spool, hash_of};
use crate::config::Folder;
use crate::stamp::Stamp;

/// A regular file, as it was when it was listed.
pub(crate) struct Stored {
    pub(crate) folder: Folder,
    /// Relative to the folder.
    pub(crate) path: PathBuf,
    pub(crate) stamp: Stamp,
    /// The time since it came to the folder, or was last added to.
    pub(crate) age: Duration,
}

impl Stored {
    /// Its path without the suffix of a file that was set aside.
    pub(crate) fn plain_path(&self) -> PathBuf {
        self.path.with_file_name(split_aside_suffix(self.path.file_name().unwrap_or_default()).0)
    }

    /// Its plain path without solverd's extension.
    pub(crate) fn stem(&self) -> PathBuf {
        let plain = self.plain_path();
        match self.folder {
            Folder::Outbox | Folder::Logs => plain.with_extension(""),
            _ if Name::of(&plain).is_some_and(|(_, spelling)| spelling.is_dot_in()) => {
                plain.with_extension("")
            }
            _ => plain,
        }
    }

    /// Whether it may be stored under another name than it was dropped with.
    pub(crate) fn may_be_renamed(&self) -> bool {
        self.stem().iter().any(may_be_altered)
    }

    pub(crate) fn key(&self) -> NameKey {
        NameKey::of(&self.stem())
    }

    pub(crate) fn parent(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

impl Spool {
    /// Visits the files in `folder` that are not hidden. Tells whether all of it could be read.
    pub(crate) fn list_stored(&self, folder: Folder, mut visit: impl FnMut(Stored)) -> bool {
        let is_visible = |path: &Path| !is_hidden(path);
        let unreadable = self.walk(folder, "".as_ref(), is_visible, |dir, below, file| {
            if let Some(stat) = dir.stat(file).ok().flatten().filter(|_| is_visible(file.as_ref()))
            {
                let stamp = Stamp::from(&stat);
                visit(Stored { folder, path: below.join(file), stamp, age: stamp.age() });
            }
        });
        unreadable.is_empty()
    }

    pub(crate) fn open_stored(&self, file: &Stored) -> io::Result<File> {
        let dir = self.open(file.folder, file.parent())?;
        dir.file(file.path.file_name().unwrap_or_default(), OFlags::RDONLY)
    }

    pub(crate) fn hash_stored(&self, file: &Stored) -> io::Result<blake3::Hash> {
        hash_of(&self.open_stored(file)?)
    }

    /// Deletes `file` unless it has changed since it was listed, and tells whether it did. An input
    /// in the quarantine takes its reason along.
    pub(crate) fn delete_stored(&self, file: &Stored) -> io::Result<bool> {
        let _alone = self.lock_name(file.key());
        let dir = self.open(file.folder, file.parent())?;
        let name = file.path.file_name().unwrap_or_default();
        if dir.stat(name)?.as_ref().map(Stamp::from) != Some(file.stamp) {
            return Ok(false);
        }
        if file.folder == Folder::Quarantine {
            let mut reason = file.stem().file_name().unwrap_or_default().to_owned();
            reason.extend([".err".as_ref(), split_aside_suffix(name).1]);
            if text_of(&dir, &reason)?.is_some_and(|text| text.starts_with("error: ")) {
                dir.remove(&reason)?;
            }
        }
        dir.remove(name)
    }
}
