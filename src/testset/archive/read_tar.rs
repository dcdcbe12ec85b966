//! Lists a tar. The files of a plain one are read later from where they lie in it, and those of a
//! compressed one are unpacked on the way.

use std::cell::Cell;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::{panic, thread};

use tar::EntryType;

use super::compression::Compression;
use super::entry::{ArchiveError, Content, EntryKind, ListedEntry, Wanted};
use super::limits::Tally;
use super::region::Region;
use super::spill::Spill;

/// The most bytes in the headers of one entry. The tar crate holds them in memory.
const LARGEST_HEADERS: u64 = 1 << 20;

/// The bytes in an entry's own header.
const HEADER: u64 = 512;

pub(super) fn list(
    region: &Region,
    spill: &mut Spill,
    wanted: Wanted,
) -> Result<Vec<ListedEntry>, ArchiveError> {
    let allowance = Cell::new(LARGEST_HEADERS);
    let mut tar = tar::Archive::new(GuardedReader { inner: region.clone(), allowance: &allowance });
    list_entries(tar.entries_with_seek(), &allowance, Some(region), spill, wanted)
}

pub(super) fn list_compressed(
    packed: Region,
    compression: Compression,
    spill: &mut Spill,
    wanted: Wanted,
) -> Result<Vec<ListedEntry>, ArchiveError> {
    let cannot_start = |error| ArchiveError::Machine(format!("cannot unpack an archive: {error}"));
    let (reader, mut writer) = io::pipe().map_err(cannot_start)?;
    thread::scope(|scope| {
        let undo = move || compression.undo(packed, &mut writer);
        let undoing = thread::Builder::new().spawn_scoped(scope, undo).map_err(cannot_start)?;
        let listed = list_stream(BufReader::with_capacity(1 << 16, reader), spill, wanted);
        match undoing.join().unwrap_or_else(|panic| panic::resume_unwind(panic)) {
            // The pipe breaks when the listing has failed first.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(ArchiveError::of(error)),
            _ => listed,
        }
    })
}

fn list_stream(
    inner: impl Read,
    spill: &mut Spill,
    wanted: Wanted,
) -> Result<Vec<ListedEntry>, ArchiveError> {
    let allowance = Cell::new(LARGEST_HEADERS);
    let mut tar = tar::Archive::new(GuardedReader { inner, allowance: &allowance });
    let entries = list_entries(tar.entries(), &allowance, None, spill, wanted)?;
    // The compressor's checksum comes last.
    spill.keep(|out| io::copy(&mut tar.into_inner().inner, out).map(drop))?;
    Ok(entries)
}

/// `plain` is the whole tar, unless that can be read only once.
fn list_entries(
    tar: io::Result<tar::Entries<impl Read>>,
    allowance: &Cell<u64>,
    plain: Option<&Region>,
    spill: &mut Spill,
    wanted: Wanted,
) -> Result<Vec<ListedEntry>, ArchiveError> {
    let (mut entries, mut tally) = (Vec::new(), Tally::default());
    for entry in tar.map_err(ArchiveError::of)? {
        let mut entry = entry.map_err(ArchiveError::of)?;
        allowance.set(u64::MAX);
        let name = entry.path_bytes().into_owned();
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        tally.add(&name)?;
        tally.add_target(&target)?;
        let is_executable = entry.header().mode().is_ok_and(|mode| mode & 0o111 != 0);
        let file =
            |region| Some(EntryKind::File { content: Content::Plain(region), is_executable });
        let entry_type = entry.header().entry_type();
        let kind = match entry_type {
            _ if is_pax_sparse(&mut entry) => {
                Some(EntryKind::Unreadable("a sparse file in the PAX format".to_owned()))
            }
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                if !wanted(&name, entry.size()) {
                    Some(EntryKind::Unwanted)
                } else if let Some(region) = plain.filter(|_| !entry_type.is_gnu_sparse()) {
                    let part = region.part(entry.raw_file_position(), entry.size());
                    file(part.ok_or_else(|| ArchiveError::archive("it is cut short"))?)
                } else {
                    file(spill.keep(|out| io::copy(&mut entry, out).map(drop))?)
                }
            }
            EntryType::Directory => Some(EntryKind::Folder),
            EntryType::Symlink => Some(EntryKind::Link(target)),
            EntryType::Link => Some(EntryKind::HardLink(target)),
            EntryType::XGlobalHeader => None,
            _ => Some(EntryKind::Unreadable("not a regular file".to_owned())),
        };
        if plain.is_none() {
            let is_kept = matches!(kind, Some(EntryKind::File { .. }));
            spill.pass_over(HEADER.saturating_add(if is_kept { 0 } else { entry.size() }))?;
            io::copy(&mut entry, &mut io::sink()).map_err(ArchiveError::of)?;
        }
        entries.extend(kind.map(|kind| ListedEntry { name, is_unicode: false, kind }));
        allowance.set(LARGEST_HEADERS);
    }
    Ok(entries)
}

/// The tar crate would give such a file's map of holes as a part of its content.
fn is_pax_sparse(entry: &mut tar::Entry<impl Read>) -> bool {
    entry.header().entry_type().is_file()
        && (entry.pax_extensions().into_iter().flatten().flatten().flatten())
            .any(|extension| extension.key_bytes().starts_with(b"GNU.sparse."))
}

/// Fails once more than the allowance has been read, and at the end of the bytes. A whole tar ends
/// with a block of zeros, but the tar crate would take one that is cut between two files for whole.
struct GuardedReader<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for GuardedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        if count == 0 && !buffer.is_empty() {
            return Err(io::Error::other("it is cut short"));
        }
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header is too large"))?);
        Ok(count)
    }
}

impl Seek for GuardedReader<'_, Region> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}
