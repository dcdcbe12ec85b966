//! Reads a file of a test set, from a folder or a zip, and never more of it than the limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::Archive;
use crate::engine::Engine;
use crate::job::{Cause, Refusal};

/// Where a file's bytes are to be had.
#[derive(Clone)]
pub(super) enum Source {
    File {
        path: PathBuf,
        size: u64,
    },
    Entry {
        archive: Arc<Archive>,
        index: usize,
        size: u64,
    },
    /// Turned away when it was found, for this reason.
    Barred(String),
}

impl Source {
    /// The size when it was found.
    pub(super) fn size(&self) -> u64 {
        match self {
            Self::File { size, .. } | Self::Entry { size, .. } => *size,
            Self::Barred(_) => 0,
        }
    }

    pub(super) fn read(&self, engine: &Engine) -> Result<Vec<u8>, Refusal> {
        engine.admit(self.size())?;
        let bytes = match self {
            Self::File { path, size } => read_file(path, *size),
            Self::Entry { archive, index, .. } => archive.read(*index),
            Self::Barred(reason) => Err(reason.clone()),
        };
        bytes.map_err(|reason| Refusal::new(Cause::Malformed, reason))
    }
}

fn read_file(path: &Path, size: u64) -> Result<Vec<u8>, String> {
    match File::open(path).and_then(|file| read_exactly(file, size)) {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => Err("the file changed while the set was being solved".to_owned()),
        Err(error) => Err(format!("cannot read the file: {error}")),
    }
}

/// All of `reader` if that is `size` bytes. One byte more is enough to give up.
pub(super) fn read_exactly(reader: impl Read, size: u64) -> io::Result<Option<Vec<u8>>> {
    let most = size.saturating_add(1);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(most).unwrap_or(usize::MAX))?;
    reader.take(most).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 == size).then_some(bytes))
}
