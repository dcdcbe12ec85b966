//! Lists a plain tar. Its files are read later from where they lie in it.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use tar::EntryType;

use super::entry::{Content, Entry, Fault, Kind, LONGEST_PATH, MOST_ENTRIES};
use super::region::Region;
use super::spill::Spill;

/// The most bytes in the headers of one entry. The tar crate holds them in memory.
const LARGEST_HEADERS: u64 = 1 << 20;

pub(super) fn list(region: &Region, spill: &mut Spill) -> Result<Vec<Entry>, Fault> {
    let allowance = Cell::new(LARGEST_HEADERS);
    let mut tar =
        tar::Archive::new(GuardedReader { region: region.clone(), allowance: &allowance });
    let mut entries = Vec::new();
    for entry in tar.entries_with_seek().map_err(Fault::archive)? {
        let mut entry = entry.map_err(Fault::archive)?;
        allowance.set(u64::MAX);
        let name = entry.path_bytes().into_owned();
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        if name.len().max(target.len()) > LONGEST_PATH {
            return Err(Fault::archive("one of its names is too long"));
        }
        let is_executable = entry.header().mode().is_ok_and(|mode| mode & 0o111 != 0);
        let file = |region| Some(Kind::File { content: Content::Plain(region), is_executable });
        let kind = match entry.header().entry_type() {
            _ if is_pax_sparse(&mut entry) => {
                Some(Kind::Unreadable("a sparse file in the PAX format".to_owned()))
            }
            EntryType::Regular | EntryType::Continuous => {
                let part = region.part(entry.raw_file_position(), entry.size());
                file(part.ok_or_else(|| Fault::archive("it is cut short"))?)
            }
            EntryType::GNUSparse => file(spill.keep(|out| io::copy(&mut entry, out).map(drop))?),
            EntryType::Directory => Some(Kind::Folder),
            EntryType::Symlink => Some(Kind::Link(target)),
            EntryType::Link => Some(Kind::HardLink(target)),
            EntryType::XGlobalHeader => None,
            _ => Some(Kind::Unreadable("not a regular file".to_owned())),
        };
        entries.extend(kind.map(|kind| Entry { name, is_unicode: false, kind }));
        if entries.len() > MOST_ENTRIES {
            return Err(Fault::too_many_entries());
        }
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

/// Fails once more than the allowance has been read, and at the end of the region. A whole tar ends
/// with a block of zeros, but the tar crate would take one that is cut between two files for whole.
struct GuardedReader<'a> {
    region: Region,
    allowance: &'a Cell<u64>,
}

impl Read for GuardedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.region.read(buffer)?;
        if count == 0 && !buffer.is_empty() {
            return Err(io::Error::other("it is cut short"));
        }
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header is too large"))?);
        Ok(count)
    }
}

impl Seek for GuardedReader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.region.seek(to)
    }
}
