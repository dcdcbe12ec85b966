//! Tells the format of an archive from its first bytes. A new format starts here.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::compression::Compression;

/// The size of a tar's header, which is the longest of the signatures.
const HEAD: usize = 512;

/// Formats that we do not read: a name, and a signature with its offset.
const FOREIGN: [(&str, usize, &[u8]); 9] = [
    ("RAR", 0, b"Rar!\x1a\x07"),
    ("CAB", 0, b"MSCF\0\0\0\0"),
    ("LZ4", 0, b"\x04\x22\x4d\x18"),
    ("lzip", 0, b"LZIP\x01"),
    ("LZMA", 0, b"\x5d\0\0\x80\0"),
    ("compress (.Z)", 0, b"\x1f\x9d\x90"),
    ("ARJ", 0, b"\x60\xea"),
    ("LHA", 2, b"-lh5-"),
    ("ACE", 7, b"**ACE**"),
];

const EXTENSIONS: [&str; 15] = [
    "zip", "7z", "rar", "tar", "gz", "xz", "zst", "bz2", "tgz", "txz", "tzst", "tbz", "tbz2", "lz",
    "lz4",
];

/// Documents and programs that are zips inside.
const DOCUMENTS: [&str; 11] =
    ["docx", "xlsx", "xlsm", "pptx", "odt", "ods", "odp", "epub", "jar", "whl", "apk"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Zip,
    Tar(Option<Compression>),
    SevenZip,
    /// One that we know only by name.
    Foreign(&'static str),
}

impl Format {
    /// The format of the bytes that `copy` writes. It is cut short once enough has been seen.
    pub(crate) fn detect(copy: impl Fn(&mut dyn Write) -> io::Result<()>) -> Option<Self> {
        let head = head_of(HEAD, &copy);
        if let Some(compression) = Compression::of(&head) {
            // bzip2 gives nothing before it has read a whole block, of up to 900 kB.
            let packed = head_of(1 << 20, &copy);
            let unpacked = head_of(HEAD, |out| compression.undo(packed.as_slice(), out));
            // What cannot be decompressed at all is passed on, to be reported as damaged.
            let may_be_tar = unpacked.is_empty() || is_tar(&unpacked);
            return may_be_tar.then_some(Self::Tar(Some(compression)));
        }
        match head.as_slice() {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] => {
                Some(Self::Zip)
            }
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Some(Self::SevenZip),
            head if is_tar(head) => Some(Self::Tar(None)),
            head => FOREIGN.into_iter().find_map(|(name, offset, signature)| {
                head.get(offset..)?.starts_with(signature).then_some(Self::Foreign(name))
            }),
        }
    }

    /// The format that the extension of `path` promises.
    pub(crate) fn by_name(path: &Path) -> Option<Self> {
        [("zip", Self::Zip), ("7z", Self::SevenZip), ("tar", Self::Tar(None))]
            .into_iter()
            .find_map(|(extension, format)| has_extension(path, &[extension]).then_some(format))
    }

    /// What messages call an archive of this format.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Zip => "zip",
            Self::Tar(_) => "tar",
            Self::SevenZip => "7z archive",
            Self::Foreign(_) => "archive",
        }
    }
}

/// Up to `size` of the first bytes that `copy` writes.
pub(crate) fn head_of(size: usize, copy: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Vec<u8> {
    let mut head = vec![0; size];
    let mut room = head.as_mut_slice();
    // A full buffer ends the copy with an error. Any other error is met again by whoever reads on.
    let _ = copy(&mut room);
    let length = size - room.len();
    head.truncate(length);
    head
}

/// Old tars have no signature, but every header holds the sum of its own bytes.
fn is_tar(head: &[u8]) -> bool {
    let Some(head) = head.get(..HEAD) else { return false };
    let mut header = tar::Header::from_byte_slice(head).clone();
    let stored = header.cksum().ok();
    header.set_cksum();
    head.contains(&0) && stored.is_some() && stored == header.cksum().ok()
}

/// Whether `path` is named like a document or a program that is a zip inside, such as a `.docx`.
pub(crate) fn is_document(path: &Path) -> bool {
    has_extension(path, &DOCUMENTS)
}

pub(crate) fn has_archive_extension(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
}

/// The folder that an archive would be unpacked into: `set` for `set.zip` and for `set.tar.gz`.
pub(crate) fn folder_name(archive: &Path) -> PathBuf {
    let mut folder = archive.with_extension("");
    if has_extension(&folder, &["tar"]) && !has_extension(archive, &["zip"]) {
        folder.set_extension("");
    }
    // An archive called `...zip` must not turn into `..`.
    let is_sound = folder.file_name().is_some() && folder.parent() == archive.parent();
    if is_sound { folder } else { archive.to_owned() }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}
