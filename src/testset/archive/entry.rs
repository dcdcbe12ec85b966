//! What the reader of each format lists, and the way to an entry's bytes.

use std::io::{self, Read, Write};
use std::sync::Arc;

use flate2::CrcWriter;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::compression::Compression;
use super::region::Region;
use crate::fault::is_machine_fault;
use crate::text::printable;

/// Says whether a file of this name and size should be unpacked.
pub(crate) type Wanted<'a> = &'a mut dyn FnMut(&[u8], u64) -> bool;

/// The reason of a file that was not [`Wanted`].
pub(crate) const UNWANTED: &str = "too large to be unpacked";

/// The most bytes that Linux takes in a path, and so in the target of a link.
const LONGEST_PATH: usize = 4095;

/// An entry as its archive has it, with names in an encoding that is not yet known.
pub(super) struct ListedEntry {
    pub(super) name: Vec<u8>,
    /// Whether the archive says that the name is in UTF-8.
    pub(super) is_unicode: bool,
    pub(super) kind: EntryKind,
}

pub(super) enum EntryKind {
    File {
        content: Content,
        is_executable: bool,
    },
    Folder,
    /// Its target is a path from the link's own folder.
    Link(Vec<u8>),
    /// Its target is the name of an earlier entry.
    HardLink(Vec<u8>),
    /// A file that was not [`Wanted`].
    Unwanted,
    /// It holds the reason.
    Unreadable(String),
}

/// Why an archive cannot be used at all.
#[derive(Debug)]
pub(crate) enum ArchiveError {
    /// It is damaged, foreign or too large.
    Archive(String),
    /// This machine could not hold what it unpacks to.
    Machine(String),
}

impl ArchiveError {
    pub(super) fn archive(reason: impl ToString) -> Self {
        Self::Archive(printable(reason.to_string().as_bytes()))
    }

    /// An error in reading, which is damage unless the system says otherwise.
    pub(super) fn of(error: io::Error) -> Self {
        // A decoder calls its own limit a lack of memory, but gives no number of an error.
        if error.raw_os_error().is_some() && is_machine_fault(&error) {
            Self::Machine(format!("cannot read an archive: {error}"))
        } else {
            Self::archive(error)
        }
    }
}

/// The bytes of a file in an archive.
#[derive(Clone)]
pub(crate) enum Content {
    Plain(Region),
    Zipped { zip: Arc<ZipArchive<Region>>, index: usize, size: u64 },
}

impl Content {
    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Plain(region) => region.size(),
            Self::Zipped { size, .. } => *size,
        }
    }

    /// Writes exactly [`Content::size`] bytes, or fails.
    pub(crate) fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = Counted { out, left: self.size() };
        match self {
            Self::Plain(region) => drop(io::copy(&mut region.clone(), &mut out)?),
            Self::Zipped { zip, index, .. } => inflate(ZipArchive::clone(zip), *index, &mut out)?,
        }
        if out.left == 0 { Ok(()) } else { Err(wrong_size()) }
    }

    /// The target of the link that this content stands for.
    pub(super) fn into_link(self) -> EntryKind {
        let mut target = Vec::new();
        if self.size() <= LONGEST_PATH as u64 && self.copy_to(&mut target).is_ok() {
            EntryKind::Link(target)
        } else {
            EntryKind::Unreadable("a link whose target cannot be read".to_owned())
        }
    }
}

fn inflate(mut zip: ZipArchive<Region>, index: usize, out: &mut dyn Write) -> io::Result<()> {
    let method = zip.by_index_data(index).map_err(plain_error)?.compression();
    if method != CompressionMethod::ZSTD {
        return io::copy(&mut zip.by_index(index).map_err(plain_error)?, out).map(drop);
    }
    // The zip crate would bring a second zstd decoder.
    let mut entry = zip.by_index_raw(index).map_err(plain_error)?;
    let mut out = CrcWriter::new(out);
    Compression::Zstd.undo(entry.by_ref(), &mut out)?;
    if out.crc().sum() == entry.crc32() {
        Ok(())
    } else {
        Err(io::Error::other("its checksum is wrong"))
    }
}

/// The zip crate's own message for an I/O error leaves out the cause.
pub(super) fn plain_error(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(error) => error,
        error => io::Error::other(error),
    }
}

/// Takes no more bytes than were declared.
struct Counted<'a> {
    out: &'a mut dyn Write,
    left: u64,
}

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.left = self.left.checked_sub(bytes.len() as u64).ok_or_else(wrong_size)?;
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn wrong_size() -> io::Error {
    io::Error::other("it does not unpack to its declared size")
}
