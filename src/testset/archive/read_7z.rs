//! Unpacks a 7z archive in one pass, since its files are compressed together.

use std::io::{self, BufReader, Write};

use rustix::fs::FileType;
use sevenz_rust2::{Archive, ArchiveEntry, ArchiveReader, Error, Password};

use super::entry::{ArchiveError, Content, EntryKind, ListedEntry, Wanted};
use super::limits::{self, LARGEST_DIRECTORY, Tally};
use super::region::Region;
use super::spill::Spill;

/// The most memory for a dictionary. The strongest preset of 7-Zip needs just over half.
const LARGEST_DICTIONARY: usize = 512 << 20;

/// The Windows attribute which says that the upper half of the attributes is a Unix mode.
const HAS_UNIX_MODE: u32 = 0x8000;

pub(super) fn list(
    region: Region,
    spill: &mut Spill,
    wanted: Wanted,
) -> Result<Vec<ListedEntry>, ArchiveError> {
    check_header(region.clone(), spill)?;
    let (packed, kibibytes) = (BufReader::new(region), LARGEST_DICTIONARY >> 10);
    let mut archive = ArchiveReader::new_with_memory_limit(packed, Password::empty(), kibibytes)
        .map_err(|error| ArchiveError::of(explain(error)))?;
    // More threads would each hold a block in memory.
    archive.set_thread_count(1);

    let mut listed = Vec::new();
    let unpack_all = |out: &mut dyn Write| {
        let unpacked = archive.for_each_entries(|entry, bytes| {
            let is_wanted = wanted(entry.name.as_bytes(), entry.size);
            let copied =
                if is_wanted { io::copy(bytes, out) } else { io::copy(bytes, &mut io::sink()) };
            if copied? != entry.size {
                return Err(io::Error::other("it is cut short").into());
            }
            listed.push((entry.clone(), is_wanted));
            Ok(true)
        });
        unpacked.map_err(explain)
    };
    let unpacked = spill.keep(unpack_all)?;

    let mut offset = 0;
    let place = |(entry, is_wanted): (ArchiveEntry, bool)| {
        let kind = if is_wanted {
            let region = unpacked.part(offset, entry.size);
            offset += entry.size;
            kind(&entry, region.ok_or_else(|| ArchiveError::archive("it is cut short"))?)
        } else {
            EntryKind::Unwanted
        };
        Ok(ListedEntry { name: entry.name.into_bytes(), is_unicode: true, kind })
    };
    listed.into_iter().map(place).collect()
}

/// Reads the list of entries alone, with much less memory than a dictionary may have.
fn check_header(region: Region, spill: &Spill) -> Result<(), ArchiveError> {
    let (mut packed, kibibytes) = (BufReader::new(region), (LARGEST_DIRECTORY >> 10) as usize);
    let archive = Archive::read_with_memory_limit(&mut packed, &Password::empty(), kibibytes);
    let archive = archive.map_err(|error| match error {
        Error::MaxMemLimited { .. } => limits::directory_too_large(),
        error => ArchiveError::of(explain(error)),
    })?;
    let mut tally = Tally::default();
    archive.files.iter().try_for_each(|entry| tally.add(entry.name.as_bytes()))?;
    let size = archive.files.iter().map(|entry| entry.size).fold(0, u64::saturating_add);
    spill.check_room(size)
}

fn kind(entry: &ArchiveEntry, region: Region) -> EntryKind {
    let attributes = entry.windows_attributes;
    let mode = if attributes & HAS_UNIX_MODE == 0 { 0 } else { attributes >> 16 };
    let content = Content::Plain(region);
    match FileType::from_raw_mode(mode) {
        _ if entry.is_directory => EntryKind::Folder,
        FileType::Symlink => content.into_link(),
        _ => EntryKind::File { content, is_executable: mode & 0o111 != 0 },
    }
}

fn explain(error: Error) -> io::Error {
    io::Error::other(match error {
        Error::Io(error, _) => return error,
        Error::MaxMemLimited { .. } => {
            format!("it needs more than {} MiB of memory to unpack", LARGEST_DICTIONARY >> 20)
        }
        Error::PasswordRequired => "it is encrypted".to_owned(),
        Error::UnsupportedCompressionMethod(method) if method.contains("AES") => {
            "it is encrypted".to_owned()
        }
        Error::UnsupportedCompressionMethod(method) => {
            format!("it has an unusual compression: {method}")
        }
        error => format!("it is damaged ({error})"),
    })
}
