//! Reads a file of a test set, from a folder or an archive, and never more of it than a limit.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use super::archive::{Content, Format, Region};
use crate::fault::is_machine_fault;
use crate::text::printable;

/// Where a file's bytes are to be had.
#[derive(Clone)]
pub(crate) struct Source(Place);

#[derive(Clone)]
enum Place {
    File { path: PathBuf, size: u64 },
    Archive(Content),
    Unreadable(String),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error("the file is larger than the limit of {}", ByteSize(*.limit).display().iec())]
    TooLarge { limit: u64 },
    #[error("{0}")]
    Unreadable(String),
    #[error("cannot read the file: {0}")]
    Machine(io::Error),
}

impl Source {
    /// The file at `path`. If there is none, reading it says so.
    pub(crate) fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        match fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => Self::sized(path, metadata.len()),
            Ok(_) => Self::unreadable("not a regular file"),
            Err(error) => Self::unreadable(format!("cannot read the file: {error}")),
        }
    }

    pub(super) fn sized(path: PathBuf, size: u64) -> Self {
        Self(Place::File { path, size })
    }

    pub(super) fn in_archive(content: Content) -> Self {
        Self(Place::Archive(content))
    }

    pub(super) fn unreadable(reason: impl Into<String>) -> Self {
        Self(Place::Unreadable(reason.into()))
    }

    /// The size when it was found.
    pub(crate) fn size(&self) -> u64 {
        match &self.0 {
            Place::File { size, .. } => *size,
            Place::Archive(content) => content.size(),
            Place::Unreadable(_) => 0,
        }
    }

    /// Where it lies, unless that is in an archive or it cannot be read.
    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.0 {
            Place::File { path, .. } => Some(path),
            _ => None,
        }
    }

    /// Why it cannot be read, if that was known when it was found.
    pub(crate) fn fault(&self) -> Option<&str> {
        match &self.0 {
            Place::Unreadable(reason) => Some(reason),
            _ => None,
        }
    }

    /// All of its bytes, if they are no more than `limit`.
    pub(crate) fn read(&self, limit: u64) -> Result<Vec<u8>, ReadError> {
        if self.size() > limit {
            return Err(ReadError::TooLarge { limit });
        }
        let unreadable = |error| {
            if is_machine_fault(&error) {
                ReadError::Machine(error)
            } else {
                ReadError::Unreadable(self.explain(&error))
            }
        };
        let mut bytes = Vec::new();
        // The spare byte lets a reader see the end of the file without growing the buffer.
        let room = usize::try_from(self.size().saturating_add(1)).unwrap_or(usize::MAX);
        bytes.try_reserve_exact(room).map_err(io::Error::from).map_err(unreadable)?;
        match &self.0 {
            Place::File { path, size } => File::open(path)
                .and_then(|file| file.take(room as u64).read_to_end(&mut bytes))
                .and_then(|count| unchanged(count as u64, *size)),
            _ => self.copy_to(&mut bytes),
        }
        .map_err(unreadable)?;
        Ok(bytes)
    }

    /// Writes all of its bytes to `out`, with little memory.
    pub(crate) fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        match &self.0 {
            Place::File { path, size } => {
                let mut file = File::open(path)?.take(size.saturating_add(1));
                unchanged(io::copy(&mut file, out)?, *size)
            }
            Place::Archive(content) => content.copy_to(out),
            Place::Unreadable(reason) => Err(io::Error::other(reason.clone())),
        }
    }

    /// Its format, if it is an archive.
    pub(super) fn format(&self) -> Option<Format> {
        Format::detect(|out| self.copy_to(out))
    }

    /// Its format, where `path` is its name. A file that is named like an archive and has no known
    /// signature is taken for a damaged one, or for a zip that unpacks itself.
    pub(super) fn format_at(&self, path: &Path) -> Option<Format> {
        self.format().or_else(|| Format::by_name(path))
    }

    /// Its bytes as the readers of archives take them.
    pub(super) fn content(&self) -> Result<Content, String> {
        match &self.0 {
            Place::File { path, .. } => {
                Region::open(path).map(Content::Plain).map_err(|error| self.explain(&error))
            }
            Place::Archive(content) => Ok(content.clone()),
            Place::Unreadable(reason) => Err(reason.clone()),
        }
    }

    pub(super) fn explain(&self, error: &io::Error) -> String {
        let error = printable(error.to_string().as_bytes());
        match &self.0 {
            Place::File { .. } => format!("cannot read the file: {error}"),
            Place::Archive(_) => format!("the archive's entry is corrupt: {error}"),
            Place::Unreadable(_) => error,
        }
    }
}

fn unchanged(read: u64, found: u64) -> io::Result<()> {
    match read == found {
        true => Ok(()),
        false => Err(io::Error::other("it changed while the set was in use")),
    }
}
