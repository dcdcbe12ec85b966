//! Reads a file of a test set, from a folder or an archive, and never more of it than a limit.
//!
//! A file is read only as it was when it was found, and never while a writer has it open.

use std::cell::OnceCell;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use super::archive::{ArchiveError, Content, Format, Region};
use super::error::Error;
use super::writers;
use crate::fault::is_machine_fault;
use crate::stamp::Stamp;
use crate::text::printable;

/// Where a file's bytes are to be had.
#[derive(Clone)]
pub(crate) struct Source(Location);

#[derive(Clone)]
enum Location {
    File { path: PathBuf, stamp: Stamp },
    Archive(Content),
    Unreadable(String),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error("the file is larger than the limit of {}", ByteSize(*.limit).display().iec())]
    TooLarge { limit: u64 },
    #[error("{0}")]
    Unreadable(String),
    /// It says nothing about the file.
    #[error("cannot read the file: {0}")]
    Machine(io::Error),
}

impl Source {
    /// The file at `path`. If there is none, reading it says so.
    pub(crate) fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        match fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => Self::found(path, &metadata),
            Ok(_) => Self::unreadable("not a regular file"),
            Err(error) => Self::unreadable(format!("cannot read the file: {error}")),
        }
    }

    pub(super) fn found(path: PathBuf, metadata: &Metadata) -> Self {
        Self(Location::File { path, stamp: metadata.into() })
    }

    pub(super) fn in_archive(content: Content) -> Self {
        Self(Location::Archive(content))
    }

    pub(super) fn unreadable(reason: impl Into<String>) -> Self {
        Self(Location::Unreadable(reason.into()))
    }

    /// The size when it was found.
    pub(crate) fn size(&self) -> u64 {
        match &self.0 {
            Location::File { stamp, .. } => stamp.size(),
            Location::Archive(content) => content.size(),
            Location::Unreadable(_) => 0,
        }
    }

    /// Where it lies, unless that is in an archive or it cannot be read.
    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.0 {
            Location::File { path, .. } => Some(path),
            _ => None,
        }
    }

    /// Why it cannot be read, if that was known when it was found.
    pub(crate) fn fault(&self) -> Option<&str> {
        match &self.0 {
            Location::Unreadable(reason) => Some(reason),
            _ => None,
        }
    }

    /// Whether it is still as it was when it was found. An archive's entry always is.
    pub(crate) fn is_unchanged(&self) -> bool {
        self.path().is_none_or(|path| fs::metadata(path).is_ok_and(|now| self.is_as_found(&now)))
    }

    fn is_as_found(&self, now: &Metadata) -> bool {
        matches!(self.0, Location::File { stamp, .. } if stamp.has_same_content(now.into()))
    }

    /// Opens a source that has a [`Source::path`]. It waits a moment for a writer.
    pub(crate) fn open(&self) -> io::Result<File> {
        let file = File::open(self.path().ok_or(io::ErrorKind::Unsupported)?)?;
        if !writers::wait_until_closed(&file) {
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, "a writer has it open"));
        }
        self.check_unchanged(&file).map(|()| file)
    }

    /// Has `read`, which returns its count of bytes, take the whole file.
    fn read_whole(&self, read: impl FnOnce(io::Take<&File>) -> io::Result<u64>) -> io::Result<()> {
        let file = self.open()?;
        let count = read((&file).take(self.size().saturating_add(1)))?;
        if count == self.size() { self.check_unchanged(&file) } else { Err(changed()) }
    }

    fn check_unchanged(&self, file: &File) -> io::Result<()> {
        if self.is_as_found(&file.metadata()?) { Ok(()) } else { Err(changed()) }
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
            Location::File { .. } => {
                self.read_whole(|mut file| Ok(file.read_to_end(&mut bytes)? as u64))
            }
            _ => self.copy_to(&mut bytes),
        }
        .map_err(unreadable)?;
        Ok(bytes)
    }

    /// Writes all of its bytes to `out`, with little memory.
    pub(crate) fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        match &self.0 {
            Location::File { .. } => self.read_whole(|mut file| io::copy(&mut file, out)),
            Location::Archive(content) => content.copy_to(out),
            Location::Unreadable(reason) => Err(io::Error::other(reason.clone())),
        }
    }

    /// Its format, if it is an archive. Only the machine's fault is an error.
    pub(super) fn format(&self) -> Result<Option<Format>, Error> {
        let failure = OnceCell::new();
        let format = Format::detect(|out| {
            // A file that has a writer is refused when it is read, whatever its format.
            let copied = match self.path() {
                Some(path) => {
                    File::open(path).and_then(|mut file| io::copy(&mut file, out)).map(drop)
                }
                None => self.copy_to(out),
            };
            copied.inspect_err(|error| {
                if is_machine_fault(error) {
                    failure.get_or_init(|| format!("cannot read a file: {error}"));
                }
            })
        });
        failure.into_inner().map_or(Ok(format), |reason| Err(Error::machine(reason)))
    }

    /// Its format, where `path` is its name. A file that is named like an archive and has no known
    /// signature is taken for a damaged one, or for a zip that unpacks itself.
    pub(super) fn format_at(&self, path: &Path) -> Result<Option<Format>, Error> {
        Ok(self.format()?.or_else(|| Format::by_name(path)))
    }

    /// Its bytes as the readers of archives take them.
    pub(super) fn content(&self) -> Result<Content, ArchiveError> {
        match &self.0 {
            Location::File { .. } => {
                self.open().and_then(Region::whole).map(Content::Plain).map_err(|error| {
                    let reason = self.explain(&error);
                    if is_machine_fault(&error) {
                        ArchiveError::Machine(reason)
                    } else {
                        ArchiveError::Archive(reason)
                    }
                })
            }
            Location::Archive(content) => Ok(content.clone()),
            Location::Unreadable(reason) => Err(ArchiveError::Archive(reason.clone())),
        }
    }

    pub(super) fn explain(&self, error: &io::Error) -> String {
        let error = printable(error.to_string().as_bytes());
        match &self.0 {
            Location::File { .. } => format!("cannot read the file: {error}"),
            Location::Archive(_) => format!("the archive's entry is corrupt: {error}"),
            Location::Unreadable(_) => error,
        }
    }
}

fn changed() -> io::Error {
    io::Error::other("it changed while the set was in use")
}
