//! Reads a zip one entry at a time, on any number of threads, and trusts nothing that it says.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zip::result::ZipError;
use zip::{SUPPORTED_COMPRESSION_METHODS, ZipArchive};

use super::source::{Source, read_exactly};
use crate::text::printable;

pub(super) struct Archive(ZipArchive<SharedFile>);

/// A file in a zip.
pub(super) enum Entry {
    /// At this path, which is relative and has no `..` in it.
    Inside(PathBuf, Source),
    /// Its name, which would lead out of any folder that the zip was unpacked in.
    Outside(String),
}

impl Archive {
    /// Lists the files of the zip at `path`. The error says why it cannot be used at all.
    pub(super) fn list(path: &Path) -> Result<Vec<Entry>, String> {
        let unreadable = |error| format!("cannot read the zip: {}", describe(error));
        let file = SharedFile::open(path).map_err(|error| unreadable(error.into()))?;
        let mut zip = ZipArchive::new(file).map_err(unreadable)?;
        // Unpacking tools disagree on which of two namesakes wins.
        if zip.has_duplicate_names() {
            return Err("the zip has two entries of the same name".to_owned());
        }
        // An error here is one entry's damaged header, which fails that entry alone.
        if zip.has_overlapping_files().unwrap_or(false) {
            return Err("the zip's entries overlap, as those of a zip bomb do".to_owned());
        }

        let archive = Arc::new(Self(zip));
        let mut entries = Vec::new();
        for index in 0..archive.0.len() {
            let entry = archive.0.by_index_data(index).map_err(unreadable)?;
            let name = decode(entry.name_raw());
            let source = if entry.is_symlink() {
                Source::Barred("the zip entry is a symbolic link".to_owned())
            } else if entry.encrypted() {
                Source::Barred("the zip entry is encrypted".to_owned())
            } else if !SUPPORTED_COMPRESSION_METHODS.contains(&entry.compression()) {
                Source::Barred("the zip entry has another compression than deflate".to_owned())
            } else {
                Source::Entry { archive: Arc::clone(&archive), index, size: entry.size() }
            };
            match enclosed(&name) {
                None => entries.push(Entry::Outside(name)),
                Some(_) if name.ends_with(['/', '\\']) => {}
                Some(path) => entries.push(Entry::Inside(path, source)),
            }
        }
        Ok(entries)
    }

    /// Inflates an entry no further than the size that the zip declares for it.
    pub(super) fn read(&self, index: usize) -> Result<Vec<u8>, String> {
        let mut zip = self.0.clone();
        let bytes = zip.by_index(index).and_then(|entry| {
            let size = entry.size();
            read_exactly(entry, size)?
                .ok_or_else(|| io::Error::other("it does not inflate to its declared size").into())
        });
        bytes.map_err(|error| format!("the zip entry is corrupt: {}", describe(error)))
    }
}

fn describe(error: ZipError) -> String {
    let text = match error {
        ZipError::Io(error) => error.to_string(),
        error => error.to_string(),
    };
    printable(text.as_bytes())
}

/// A name that is not UTF-8 is taken to come from a Cyrillic Windows.
fn decode(name: &[u8]) -> String {
    match str::from_utf8(name) {
        Ok(name) => name.to_owned(),
        Err(_) => encoding_rs::IBM866.decode_without_bom_handling(name).0.into_owned(),
    }
}

fn enclosed(name: &str) -> Option<PathBuf> {
    let has_drive = matches!(name.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    if has_drive || name.starts_with(['/', '\\']) || name.contains('\0') {
        return None;
    }
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    parts.map(|part| (part != "..").then_some(part)).collect()
}

/// An open file with a position of its own in each clone.
#[derive(Clone)]
struct SharedFile {
    file: Arc<File>,
    size: u64,
    position: u64,
}

impl SharedFile {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { size: file.metadata()?.len(), file: Arc::new(file), position: 0 })
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
