//! Reads the one file, or the standard input, that a command was given.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::{UsageError, say};
use crate::engine::Engine;
use crate::job::Refusal;
use crate::sys::mapped;
use crate::sys::memory::buffer;
use crate::text::printable_path;

/// A smaller file is read sooner than it is mapped.
const WORTH_MAPPING: u64 = 64 << 10;

pub(super) struct Input {
    /// What messages call it.
    pub(super) shown: String,
    /// What rules and names see.
    pub(super) name: PathBuf,
    pub(super) bytes: Result<Vec<u8>, Refusal>,
}

/// Reads `path`, or standard input if it is absent or `-`, unless it is over `limit`.
pub(super) fn read(path: Option<&Path>, engine: &Engine, limit: u64) -> anyhow::Result<Input> {
    let input = OpenInput::open(path)?;
    Ok(Input { bytes: input.read(engine, limit)?, shown: input.shown, name: input.name })
}

/// An [`Input`] that is not yet read.
pub(super) struct OpenInput {
    pub(super) shown: String,
    pub(super) name: PathBuf,
    file: File,
    metadata: Metadata,
}

impl OpenInput {
    /// Opens `path`, or standard input if it is absent or `-`.
    pub(super) fn open(path: Option<&Path>) -> anyhow::Result<Self> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let shown = path.map_or_else(|| "<stdin>".to_owned(), printable_path);
        let (file, metadata) = open(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
                UsageError(format!("cannot read {shown}: {error}")).into()
            }
            _ => anyhow::Error::new(error).context(format!("cannot read {shown}")),
        })?;
        if file.is_terminal() {
            say("No file was named, so the input is read from the terminal. End it with Ctrl-D.\n");
        }
        Ok(Self { name: path.map(relative).unwrap_or_default(), shown, file, metadata })
    }

    /// The bytes, unless there are more than `limit`.
    pub(super) fn read(
        &self,
        engine: &Engine,
        limit: u64,
    ) -> anyhow::Result<Result<Vec<u8>, Refusal>> {
        let unreadable = || format!("cannot read {}", self.shown);
        // A pipe has no size, so the limit is checked again on what came out of it.
        let size = self.metadata.len();
        let mut bytes = Vec::new();
        if engine.admit(size).is_ok() {
            bytes = buffer(size).with_context(unreadable)?;
            let mut file = (&self.file).take(limit.saturating_add(1));
            file.read_to_end(&mut bytes).with_context(unreadable)?;
        }
        Ok(engine.admit(size.max(bytes.len() as u64)).map(|()| bytes))
    }

    /// What `compute` makes of the bytes of a large file, without copying them. After `None`, which
    /// may also mean that the file changed under `compute`, the input is still to be [read](Self::read).
    pub(super) fn compute_in_place<T>(
        &self,
        engine: &Engine,
        compute: impl FnOnce(&[u8]) -> T,
    ) -> Option<T> {
        let (mut file, size) = (&self.file, self.metadata.len());
        // Standard input may be a file of which another command has read the start.
        if size < WORTH_MAPPING || engine.admit(size).is_err() || file.stream_position().ok()? > 0 {
            return None;
        }
        let result = mapped::compute_on(file, &self.metadata, compute)?;
        file.seek(SeekFrom::Start(size)).ok().map(|_| result)
    }
}

fn open(path: Option<&Path>) -> io::Result<(File, Metadata)> {
    let file = match path {
        Some(path) => File::open(path)?,
        None => io::stdin().as_fd().try_clone_to_owned()?.into(),
    };
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        let advice = "it is a folder; `solverd batch` takes those";
        return Err(io::Error::new(ErrorKind::IsADirectory, advice));
    }
    Ok((file, metadata))
}

/// The path that rules and names see: the same for `a/x.in`, `./a/x.in` and `$PWD/a/x.in`.
fn relative(path: &Path) -> PathBuf {
    let base = if path.is_absolute() { std::env::current_dir().ok() } else { Some(".".into()) };
    base.and_then(|base| path.strip_prefix(base).ok()).unwrap_or(path).to_owned()
}
