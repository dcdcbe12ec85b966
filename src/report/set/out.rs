//! The output folder. A file appears in it whole, and with `sync` only once it is on disk.

use std::collections::HashSet;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::Report;
use super::shard::Shard;
use crate::sys::durable;
use crate::testset::STATE_FOLDER;
use crate::text::printable_path;

/// Why the output folder cannot be written. It is always the machine's fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct OutError(String);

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
    pub(crate) fn open(path: &Path, shard: Option<Shard>, sync: bool) -> Result<Self, OutError> {
        let state = path.join(STATE_FOLDER);
        fs::create_dir_all(&state).map_err(cannot_write(path))?;
        // Shards share the folder with each other, but not with a run over the whole set.
        let mut locks = vec![lock(path, "lock", shard.is_some())?];
        if shard.is_some() {
            locks.push(lock(path, &Shard::mark(shard, "lock"), false)?);
        }
        let staging = state.join(Shard::mark(shard, "staging"));
        ignore_absent(fs::remove_dir_all(&staging))
            .and_then(|()| fs::create_dir(&staging))
            .map_err(cannot_write(&staging))?;
        let handle = File::open(path).map_err(cannot_write(path))?;
        let staged = AtomicU64::new(0);
        Ok(Self { path: path.to_owned(), shard, sync, staging, staged, handle, _locks: locks })
    }

    /// Writes `report.json` and `report.html`, and returns the path of the latter.
    pub(crate) fn write_report(&self, report: &Report) -> Result<PathBuf, OutError> {
        let [json, html] = self.report_names();
        let json_text = report.to_json();
        let page = crate::report::set::page(&json_text);
        self.publish(&[
            self.stage(&json, json_text.as_bytes())?,
            self.stage(&html, page.as_bytes())?,
        ])?;
        self.sync_names([html.as_path()])?;
        Ok(self.path.join(html))
    }

    /// Removes the last run's report, which a run that dies must not leave to speak for it.
    pub(crate) fn withdraw_report(&self) -> Result<(), OutError> {
        self.report_names().iter().try_for_each(|name| self.remove(name))
    }

    fn report_names(&self) -> [PathBuf; 2] {
        ["json", "html"].map(|extension| self.own_name("report", extension))
    }

    /// The name of a file that each shard has one of.
    pub(crate) fn own_name(&self, stem: &str, extension: &str) -> PathBuf {
        format!("{}.{extension}", Shard::mark(self.shard, stem)).into()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn stage(&self, name: &Path, bytes: &[u8]) -> Result<Staged, OutError> {
        self.stage_with(name, |file| file.write_all(bytes))
    }

    pub(crate) fn stage_with(
        &self,
        name: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<Staged, OutError> {
        let number = self.staged.fetch_add(1, Ordering::Relaxed);
        let (temporary, target) = (self.staging.join(number.to_string()), self.path.join(name));
        File::create_new(&temporary)
            .and_then(|mut file| write(&mut file))
            .map_err(cannot_write(&target))?;
        Ok(Staged { temporary, target })
    }

    /// Gives a group of files their names, after one sync for them all.
    pub(crate) fn publish(&self, group: &[Staged]) -> Result<(), OutError> {
        self.sync_all(group.iter().map(|staged| &staged.temporary))?;
        group.iter().try_for_each(|Staged { temporary, target }| {
            in_its_folder(target, || fs::rename(temporary, target))
        })
    }

    /// Puts on disk the folders that lead to these published files.
    pub(crate) fn sync_names<'a>(
        &self,
        names: impl IntoIterator<Item = &'a Path>,
    ) -> Result<(), OutError> {
        let parents: HashSet<_> = names.into_iter().filter_map(Path::parent).collect();
        let folders: HashSet<_> = parents.into_iter().flat_map(Path::ancestors).collect();
        self.sync_all(folders.into_iter().map(|folder| self.path.join(folder)))
    }

    fn sync_all(
        &self,
        mut paths: impl ExactSizeIterator<Item: AsRef<Path>>,
    ) -> Result<(), OutError> {
        if !self.sync {
            return Ok(());
        }
        let synced = match durable::sync_in_bulk(paths.len(), [Ok(&self.handle)]) {
            Ok(false) => paths.try_for_each(|path| File::open(path)?.sync_all()),
            synced => synced.map(drop),
        };
        synced.map_err(cannot_write(&self.path))
    }

    pub(crate) fn append(&self, name: &Path, text: &str) -> Result<(), OutError> {
        let path = self.path.join(name);
        in_its_folder(&path, || {
            OpenOptions::new().append(true).create(true).open(&path)?.write_all(text.as_bytes())
        })
    }

    pub(crate) fn remove(&self, name: &Path) -> Result<(), OutError> {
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

fn lock(out: &Path, name: &str, shared: bool) -> Result<File, OutError> {
    let path = out.join(STATE_FOLDER).join(name);
    let opened = OpenOptions::new().read(true).append(true).create(true).open(&path);
    let file = opened.map_err(cannot_write(out))?;
    match if shared { file.try_lock_shared() } else { file.try_lock() } {
        Err(TryLockError::WouldBlock) => {
            Err(OutError(format!("another solverd is writing to {}", printable_path(out))))
        }
        // Some cluster file systems have no locks, and those are where shards run.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}

/// Runs `make`, and if the folder of `path` is missing, makes that and runs it again.
fn in_its_folder(path: &Path, make: impl Fn() -> io::Result<()>) -> Result<(), OutError> {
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

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> OutError {
    move |error| OutError(format!("cannot write {}: {error}", printable_path(path)))
}
