//! A temporary file for what can only be read from its start: a compressed tar, a 7z archive, and
//! an archive inside a zip. Each is unpacked into it once, and its files are then read from there.
//!
//! The file has no name, so nothing is left behind whatever ends the process.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytesize::ByteSize;

use super::entry::ArchiveError;
use super::region::Region;
use crate::text::printable_path;

pub(crate) struct Spill {
    /// Made when it is first needed.
    file: Option<Arc<File>>,
    size: u64,
    passed_over: u64,
    limit: u64,
}

impl Spill {
    /// A spill that holds at most `limit` bytes.
    pub(crate) fn new(limit: u64) -> Self {
        Self { file: None, size: 0, passed_over: 0, limit }
    }

    /// Refuses `bytes` more, if they would pass the limit.
    pub(super) fn check_room(&self, bytes: u64) -> Result<(), ArchiveError> {
        let room = self.limit - self.size - self.passed_over;
        if bytes > room { Err(too_large(self.limit)) } else { Ok(()) }
    }

    /// Counts `bytes` that are unpacked and dropped, since that takes time all the same.
    pub(super) fn pass_over(&mut self, bytes: u64) -> Result<(), ArchiveError> {
        self.check_room(bytes).map(|()| self.passed_over += bytes)
    }

    /// Keeps what `fill` writes. What it wrote before a failure still counts towards the limit, so
    /// that many bombs cost no more than one.
    pub(crate) fn keep(
        &mut self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Region, ArchiveError> {
        let file = match &self.file {
            Some(file) => Arc::clone(file),
            None => Arc::clone(self.file.insert(tempfile::tempfile().map_err(no_room)?.into())),
        };
        let start = self.size;
        let appender = Appender { file: &file, spill: self, fault: None };
        let mut buffered = BufWriter::with_capacity(1 << 16, appender);
        let filled = fill(&mut buffered).and_then(|()| buffered.flush());
        let (Appender { fault, .. }, _) = buffered.into_parts();
        fault.map_or(filled.map_err(ArchiveError::of), Err)?;
        file.set_len(self.size).map_err(no_room)?;
        Ok(Region::new(file, start, self.size - start))
    }
}

/// Remembers its own failure, which would otherwise pass for damage in the archive.
struct Appender<'a> {
    file: &'a File,
    spill: &'a mut Spill,
    fault: Option<ArchiveError>,
}

impl Appender<'_> {
    fn append(&mut self, bytes: &[u8]) -> Result<(), ArchiveError> {
        self.spill.check_room(bytes.len() as u64)?;
        let size = &mut self.spill.size;
        // Zeros are left as a hole, which takes no room.
        if bytes.iter().any(|&byte| byte != 0) {
            self.file.write_all_at(bytes, *size).map_err(no_room)?;
        }
        *size += bytes.len() as u64;
        Ok(())
    }
}

impl Write for Appender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes).map(|()| bytes.len()).map_err(|fault| {
            self.fault = Some(fault);
            io::ErrorKind::Other.into()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn too_large(limit: u64) -> ArchiveError {
    let limit = ByteSize(limit).display().iec();
    ArchiveError::Archive(format!("it unpacks to more than the limit of {limit}"))
}

fn no_room(error: io::Error) -> ArchiveError {
    let folder = printable_path(&std::env::temp_dir());
    ArchiveError::Machine(format!(
        "cannot unpack into {folder}: {error}; TMPDIR names another folder"
    ))
}
