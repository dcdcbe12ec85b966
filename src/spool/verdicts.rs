//! What judging keeps in the folders: the verdicts and standings of the outbox, and the solutions of
//! the archive.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::dir::Dir;
use super::name::is_hidden;
use super::{Intake, Kind, Spool, Stored, if_present};
use crate::config::Folder;
use crate::fault::MachineError;
use crate::stamp::Stamp;

impl Spool {
    /// The files of the outbox that are named like the JSON verdict on a solution.
    pub(crate) fn verdict_files(&self, intake: &Intake) -> Result<Vec<Stored>, MachineError> {
        let is_verdict = |path: &Path| {
            path.extension().is_some_and(|it| it == Kind::Solution.main_extension())
                && intake.kind(&path.with_extension("")) == Some(Kind::Solution)
        };
        self.files_named(Folder::Outbox, is_verdict)
    }

    /// The paths of the solutions in the archive, each of which is the last judged drop of its name.
    pub(crate) fn archived_solutions(&self, intake: &Intake) -> Result<Vec<PathBuf>, MachineError> {
        let is_solution = |path: &Path| intake.kind(path) == Some(Kind::Solution);
        Ok(self.files_named(Folder::Archive, is_solution)?.into_iter().map(|it| it.path).collect())
    }

    fn files_named(
        &self,
        folder: Folder,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<Vec<Stored>, MachineError> {
        let mut files = Vec::new();
        let visit = |dir: &Dir, below: &Path, file: &OsStr| {
            let path = below.join(file);
            if let Some(Ok(Some(stat))) =
                (is_wanted(&path) && !is_hidden(&path)).then(|| dir.stat(file))
            {
                let stamp = Stamp::from(&stat);
                files.push(Stored { folder, path, stamp, age: stamp.age() });
            }
        };
        let unreadable = self.walk(folder, "".as_ref(), |path| !is_hidden(path), visit);
        // A sub-folder that may not be read, such as lost+found, is not one that solverd wrote to.
        let matters = |(path, error): &(PathBuf, io::Error)| {
            path.as_os_str().is_empty() || error.kind() != ErrorKind::PermissionDenied
        };
        match unreadable.into_iter().find(matters) {
            Some((_, error)) => Err(self.cannot("read", folder)(error)),
            None => Ok(files),
        }
    }

    /// The content of a file that was listed, or `None` if it is gone or may not be read.
    pub(crate) fn read_stored(&self, file: &Stored) -> Result<Option<Vec<u8>>, MachineError> {
        match if_present(self.open_stored(file).and_then(read_all)) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(None),
            read => read.map_err(self.cannot("read", file.folder)),
        }
    }

    /// Whether the top of the outbox has anything called `name`.
    pub(crate) fn outbox_has(&self, name: &str) -> bool {
        let outbox = self.open(Folder::Outbox, "".as_ref());
        matches!(outbox.and_then(|dir| dir.stat(name.as_ref())), Ok(Some(_)))
    }

    /// Replaces the file `name` at the top of the outbox, unless it holds `bytes` already.
    pub(crate) fn keep_in_outbox(
        &self,
        name: &str,
        bytes: &[u8],
        sync: bool,
    ) -> Result<(), MachineError> {
        let (top, name) = (Path::new(""), OsStr::new(name));
        let old = self.open(Folder::Outbox, top).and_then(|dir| dir.file(name, OFlags::RDONLY));
        if old
            .and_then(|file| read_all(file.take(bytes.len() as u64 + 1)))
            .is_ok_and(|it| it == bytes)
        {
            return Ok(());
        }
        let staged = self.stage(Folder::Outbox, top, |file| {
            file.write_all(bytes)?;
            if sync { file.sync_data() } else { Ok(()) }
        });
        super::step("standings-staged");
        let named = staged.and_then(|staged| staged.name(|dir, file| dir.replace(file, name)));
        named.map_err(self.cannot_write(Folder::Outbox))
    }
}

fn read_all(mut file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes)
}
