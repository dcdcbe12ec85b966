//! Reads the one file, or the standard input, that a command was given.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::{UsageError, say};
use crate::engine::Engine;
use crate::job::Refusal;
use crate::sys::memory::buffer;
use crate::text::printable_path;

pub(super) struct Input {
    /// What messages call it.
    pub(super) shown: String,
    /// What rules and names see.
    pub(super) name: PathBuf,
    pub(super) bytes: Result<Vec<u8>, Refusal>,
}

/// Reads `path`, or standard input if it is absent or `-`, unless it is over `limit`.
pub(super) fn read(path: Option<&Path>, engine: &Engine, limit: u64) -> anyhow::Result<Input> {
    let path = path.filter(|path| path.as_os_str() != "-");
    let shown = path.map_or_else(|| "<stdin>".to_owned(), printable_path);
    let unreadable = || format!("cannot read {shown}");
    let (file, metadata) = open(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
            UsageError(format!("{}: {error}", unreadable())).into()
        }
        _ => anyhow::Error::new(error).context(unreadable()),
    })?;
    if file.is_terminal() {
        say("No file was named, so the input is read from the terminal. End it with Ctrl-D.\n");
    }
    // A pipe has no size, so the limit is checked again on what came out of it.
    let size = metadata.len();
    let mut bytes = Vec::new();
    if engine.admit(size).is_ok() {
        bytes = buffer(size).with_context(unreadable)?;
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes).with_context(unreadable)?;
    }
    let bytes = engine.admit(size.max(bytes.len() as u64)).map(|()| bytes);
    Ok(Input { shown, name: path.map(relative).unwrap_or_default(), bytes })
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
