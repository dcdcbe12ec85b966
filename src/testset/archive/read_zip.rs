//! Lists a zip. Its files are inflated later, one at a time and on any number of threads.

use std::io::Read;
use std::sync::Arc;

use zip::{CompressionMethod, SUPPORTED_COMPRESSION_METHODS, ZipArchive};

use super::entry::{ArchiveError, Content, EntryKind, ListedEntry, Wanted, plain_error};
use super::limits::{self, Tally};
use super::region::Region;

/// The flag of an entry whose name is in UTF-8.
const UNICODE_NAME: u16 = 1 << 11;

/// The records at the end of a zip lie within this many bytes, whatever its comment.
const LONGEST_END: u64 = 128 << 10;

pub(super) fn list(region: Region, wanted: Wanted) -> Result<Vec<ListedEntry>, ArchiveError> {
    check_declared_sizes(&region)?;
    let damaged = |error| ArchiveError::of(plain_error(error));
    let mut zip = ZipArchive::new(region).map_err(damaged)?;
    let mut tally = Tally::default();
    // Unpacking tools disagree on which of the two wins.
    if zip.has_duplicate_names() {
        return Err(ArchiveError::archive("it has two entries of the same name"));
    }
    // An error here is one entry's damaged header, which fails that entry alone.
    if zip.has_overlapping_files().unwrap_or(false) {
        return Err(ArchiveError::archive("its entries overlap, as those of a zip bomb do"));
    }

    let zip = Arc::new(zip);
    let entry = |index| {
        let entry = zip.by_index_data(index).map_err(damaged)?;
        tally.add(entry.name_raw())?;
        let content = Content::Zipped { zip: Arc::clone(&zip), index, size: entry.size() };
        let method = entry.compression();
        let kind = if entry.encrypted() {
            EntryKind::Unreadable("the zip entry is encrypted".to_owned())
        } else if !is_supported(method) {
            EntryKind::Unreadable(format!("the zip entry has an unusual compression: {method}"))
        } else if entry.is_symlink() {
            content.into_link()
        } else if !wanted(entry.name_raw(), entry.size()) {
            EntryKind::Unwanted
        } else {
            let is_executable = entry.unix_mode().is_some_and(|mode| mode & 0o111 != 0);
            EntryKind::File { content, is_executable }
        };
        let is_unicode = entry.flags().as_u16() & UNICODE_NAME != 0;
        Ok(ListedEntry { name: entry.name_raw().to_owned(), is_unicode, kind })
    };
    (0..zip.len()).map(entry).collect()
}

/// The zip crate loads the whole directory at once, so the limits are first held against what the
/// records at the end say of it.
fn check_declared_sizes(region: &Region) -> Result<(), ArchiveError> {
    let length = region.size().min(LONGEST_END);
    let mut end = Vec::new();
    let part = region.part(region.size() - length, length);
    part.map(|mut part| part.read_to_end(&mut end)).transpose().map_err(ArchiveError::of)?;
    let number = |at: usize, bytes: usize| {
        let digits = end.get(at..at + bytes).unwrap_or_default();
        digits.iter().rev().fold(0, |number, &digit| number << 8 | u64::from(digit))
    };
    // The same bytes may be a part of a packed file, and then they seldom describe what fits here.
    let check = |entries: u64, bytes: u64| {
        let may_be_true = bytes <= region.size() && entries <= bytes;
        if may_be_true { limits::check_directory(entries, bytes) } else { Ok(()) }
    };
    let find = |signature: &'static [u8]| memchr::memmem::find_iter(&end, signature);
    find(b"PK\x06\x06").try_for_each(|at| check(number(at + 32, 8), number(at + 40, 8)))?;
    find(b"PK\x05\x06")
        .filter(|&at| at as u64 + 22 + number(at + 20, 2) == length)
        .try_for_each(|at| check(number(at + 10, 2), number(at + 12, 4)))
}

/// The zip crate reads LZMA without listing it, and we read zstd ourselves.
fn is_supported(method: CompressionMethod) -> bool {
    SUPPORTED_COMPRESSION_METHODS.contains(&method)
        || [CompressionMethod::LZMA, CompressionMethod::ZSTD].contains(&method)
}
