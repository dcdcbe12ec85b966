//! Lists a zip. Its files are inflated later, one at a time and on any number of threads.

use std::sync::Arc;

use zip::{CompressionMethod, SUPPORTED_COMPRESSION_METHODS, ZipArchive};

use super::entry::{Content, Entry, Fault, Kind, MOST_ENTRIES, plain_error};
use super::region::Region;

/// The flag of an entry whose name is in UTF-8.
const UNICODE_NAME: u16 = 1 << 11;

pub(super) fn list(region: Region) -> Result<Vec<Entry>, Fault> {
    let damaged = |error| Fault::archive(plain_error(error));
    let mut zip = ZipArchive::new(region).map_err(damaged)?;
    if zip.len() > MOST_ENTRIES {
        return Err(Fault::too_many_entries());
    }
    // Unpacking tools disagree on which of the two wins.
    if zip.has_duplicate_names() {
        return Err(Fault::archive("it has two entries of the same name"));
    }
    // An error here is one entry's damaged header, which fails that entry alone.
    if zip.has_overlapping_files().unwrap_or(false) {
        return Err(Fault::archive("its entries overlap, as those of a zip bomb do"));
    }

    let zip = Arc::new(zip);
    let entry = |index| {
        let entry = zip.by_index_data(index).map_err(damaged)?;
        let content = Content::Zipped { zip: Arc::clone(&zip), index, size: entry.size() };
        let method = entry.compression();
        let kind = if entry.encrypted() {
            Kind::Unreadable("the zip entry is encrypted".to_owned())
        } else if !is_supported(method) {
            Kind::Unreadable(format!("the zip entry has an unusual compression: {method}"))
        } else if entry.is_symlink() {
            content.into_link()
        } else {
            let is_executable = entry.unix_mode().is_some_and(|mode| mode & 0o111 != 0);
            Kind::File { content, is_executable }
        };
        let is_unicode = entry.flags().as_u16() & UNICODE_NAME != 0;
        Ok(Entry { name: entry.name_raw().to_owned(), is_unicode, kind })
    };
    (0..zip.len()).map(entry).collect()
}

/// The zip crate reads LZMA without listing it, and we read zstd ourselves.
fn is_supported(method: CompressionMethod) -> bool {
    SUPPORTED_COMPRESSION_METHODS.contains(&method)
        || [CompressionMethod::LZMA, CompressionMethod::ZSTD].contains(&method)
}
