//! Unpacks an archive into a folder, and writes nothing outside that folder.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use bytesize::ByteSize;

use super::archive::{self, Content, Node, Spill, Tree, UNWANTED, Wanted};
use super::discover::Options;
use super::error::Error;
use super::paths::relative;
use super::set::Skipped;
use super::source::Source;
use crate::fault::is_machine_fault;
use crate::sys::durable;
use crate::text::{printable, printable_path};

/// Whether the file at `path` is an archive by its content, even one that we cannot read, such as
/// a RAR. A Word file or a jar is one too: [`is_document`](super::is_document) tells those by name.
pub(crate) fn is_archive(path: &Path) -> bool {
    try_is_archive(path).unwrap_or(false)
}

/// The same as [`is_archive`], but a fault of the machine is an error.
pub(crate) fn try_is_archive(path: &Path) -> Result<bool, Error> {
    Ok(Source::file(path).format()?.is_some())
}

/// An entry that was not unpacked.
#[derive(Debug)]
pub(crate) struct LeftOut {
    pub(crate) entry: Skipped,
    pub(crate) why: Omission,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Omission {
    Unwanted,
    /// It is a link that cannot be followed.
    Link,
    /// It is damaged or encrypted, or has a name that cannot be used.
    Unreadable,
    /// The disk had no room for it.
    NoRoom,
}

/// Unpacks `archive` into a folder that is new or empty, with run bits and the links that stay
/// inside. Returns the entries that were left out. Archives inside it stay packed.
pub(crate) fn unpack(archive: &Path, into: &Path) -> Result<Vec<Skipped>, Error> {
    let left_out = unpack_some(archive, into, &mut |_, _| true).map_err(|error| match error {
        Error::Usage(reason) => Error::usage(format!("{}: {reason}", printable_path(archive))),
        other => other,
    })?;
    let require_room = |LeftOut { entry, why }| match why {
        Omission::NoRoom => Err(Error::machine(entry.reason)),
        _ => Ok(entry),
    };
    left_out.into_iter().map(require_room).collect()
}

/// The same as [`unpack`] for the files that are `wanted`, by their name and size. One for which
/// the disk has no room is left out too. An error does not name the archive.
pub(crate) fn unpack_some(
    archive: &Path,
    into: &Path,
    wanted: Wanted,
) -> Result<Vec<LeftOut>, Error> {
    unpack_with(archive, into, &Options::default(), wanted)
}

fn unpack_with(
    archive: &Path,
    into: &Path,
    options: &Options,
    wanted: Wanted,
) -> Result<Vec<LeftOut>, Error> {
    let tree = open(archive, options, wanted)?;
    let cannot_write = |path: &Path, error| {
        Error::machine(format!("cannot write {}: {error}", printable_path(path)))
    };
    fs::create_dir_all(into).map_err(|error| cannot_write(into, error))?;

    let outside = tree.outside.iter().map(|name| {
        let reason = "the entry points outside the archive".to_owned();
        let entry = Skipped { name: printable(name.as_bytes()), reason };
        LeftOut { entry, why: Omission::Unreadable }
    });
    let mut left_out: Vec<_> = outside.collect();
    // Links are made last, when every folder is there, so that nothing is written through one.
    // Small files come first, so that a large one cannot take their room.
    let mut nodes: Vec<_> = tree.below(Path::new("")).collect();
    nodes.sort_by_key(|(_, node)| (matches!(node, Node::Link(_)), size_on_disk(node)));
    for (path, node) in nodes {
        let (why, reason) = match (write(&tree, path, node, into), node) {
            (Ok(()), _) => continue,
            (Err(WriteError::Entry(reason)), Node::Link(_)) => (Omission::Link, reason),
            (Err(WriteError::Entry(reason)), Node::Unwanted) => (Omission::Unwanted, reason),
            (Err(WriteError::Entry(reason)), _) => (Omission::Unreadable, reason),
            (Err(WriteError::Disk(error)), _) => {
                let has_no_room = error.kind() == ErrorKind::StorageFull;
                let failure = cannot_write(&into.join(path), error);
                if !has_no_room || fs::remove_file(into.join(path)).is_err() {
                    return Err(failure);
                }
                (Omission::NoRoom, failure.to_string())
            }
        };
        left_out.push(LeftOut { entry: Skipped { name: printable_path(path), reason }, why });
    }
    Ok(left_out)
}

fn size_on_disk(node: &Node) -> u64 {
    match node {
        Node::File { content, .. } => content.size(),
        _ => 0,
    }
}

fn open(archive: &Path, options: &Options, wanted: Wanted) -> Result<Tree, Error> {
    let source = Source::file(archive);
    let content = source.content()?;
    let format = source.format_at(archive)?;
    let format = format.ok_or_else(|| Error::usage("it is no archive".to_owned()))?;
    let (limit, encoding) = (options.unpack_limit, options.names_encoding);
    let tree = archive::open(content, format, encoding, &mut Spill::new(limit), wanted)?;
    let sizes = tree.below(Path::new("")).map(|(_, node)| size_on_disk(node));
    if sizes.fold(0, u64::saturating_add) > limit {
        let limit = ByteSize(limit).display().iec();
        return Err(Error::usage(format!("it unpacks to more than the limit of {limit}")));
    }
    Ok(tree)
}

enum WriteError {
    /// This entry cannot be unpacked, but the others still can.
    Entry(String),
    Disk(io::Error),
}

impl From<io::Error> for WriteError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::AlreadyExists | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
                Self::Entry("another entry has its place".to_owned())
            }
            ErrorKind::InvalidFilename | ErrorKind::InvalidInput => {
                Self::Entry(format!("its name cannot be used here: {error}"))
            }
            _ => Self::Disk(error),
        }
    }
}

fn write(tree: &Tree, path: &Path, node: &Node, into: &Path) -> Result<(), WriteError> {
    let target = into.join(path);
    let folder = path.parent().unwrap_or(path);
    match node {
        Node::Folder => Ok(fs::create_dir_all(target)?),
        Node::Unreadable(reason) => Err(WriteError::Entry(reason.clone())),
        Node::Unwanted => Err(WriteError::Entry(UNWANTED.to_owned())),
        Node::File { content, is_executable } => {
            fs::create_dir_all(into.join(folder))?;
            write_file(content, *is_executable, &target)
        }
        Node::Link(_) => {
            let (real, _) =
                tree.resolve(path).map_err(|bad| WriteError::Entry(bad.reason().into()))?;
            let is_link = |folder: &Path| into.join(folder).is_symlink();
            if folder.ancestors().any(|above| above.file_name().is_some() && is_link(above)) {
                return Err(WriteError::Entry("it lies below a symbolic link".to_owned()));
            }
            fs::create_dir_all(into.join(folder))?;
            // The link goes straight to its real target, whatever way the archive took there.
            Ok(symlink(relative(folder, &real), target)?)
        }
    }
}

fn write_file(content: &Content, is_executable: bool, path: &Path) -> Result<(), WriteError> {
    let mode = if is_executable { 0o777 } else { 0o666 };
    let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
    let mut out = Watched { file, has_failed: false };
    match content.copy_to(&mut out) {
        Ok(()) => Ok(durable::close(out.file)?),
        Err(error) if out.has_failed || is_machine_fault(&error) => Err(WriteError::Disk(error)),
        Err(error) => {
            fs::remove_file(path)?;
            Err(WriteError::Entry(Source::in_archive(content.clone()).explain(&error)))
        }
    }
}

/// Tells an error of the disk from one of the archive.
struct Watched {
    file: File,
    has_failed: bool,
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect_err(|_| self.has_failed = true)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use tar::EntryType::{self, Link, Regular, Symlink};

    use super::*;

    /// A tar of entries whose names are written as they are. The text is a content or a target.
    fn write_tar(path: &Path, entries: &[(&str, EntryType, &str)]) {
        let mut tar = tar::Builder::new(File::create(path).unwrap());
        for &(name, kind, text) in entries {
            let mut header = tar::Header::new_old();
            let (content, target) = if kind == Regular { (text, "") } else { ("", text) };
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
            header.set_entry_type(kind);
            header.set_mode(if name.ends_with("run") { 0o4755 } else { 0o644 });
            header.set_size(content.len() as u64);
            header.set_cksum();
            tar.append(&header, content.as_bytes()).unwrap();
        }
        tar.finish().unwrap();
    }

    #[test]
    fn run_bits_and_inner_links_are_kept_and_nothing_gets_out() {
        let folder = tempfile::tempdir().unwrap();
        let [archive, into] = ["a.tar", "into"].map(|name| folder.path().join(name));
        let entries = [
            ("bin/run", Regular, "text"),
            ("copy", Link, "bin/run"),
            ("deep/alias", Symlink, "../bin"),
            ("../escaped", Regular, ""),
            ("deep/top", Symlink, ".."),
            ("above", Symlink, "deep/top/.."),
            ("away", Symlink, ".."),
            ("away/through", Regular, ""),
            ("loop", Symlink, "loop"),
        ];
        write_tar(&archive, &entries);
        assert!(is_archive(&archive));
        let skipped = unpack(&archive, &into).unwrap();
        let names: Vec<_> = skipped.iter().map(|entry| entry.name.as_str()).collect();
        assert_eq!(names, ["../escaped", "above", "away", "loop"]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
        for name in ["copy", "deep/alias/run"] {
            assert_eq!(fs::read(into.join(name)).unwrap(), b"text");
            assert_eq!(fs::metadata(into.join(name)).unwrap().permissions().mode() & 0o4100, 0o100);
        }

        let tight = Options { unpack_limit: 7, ..Options::default() };
        let refused = unpack_with(&archive, &folder.path().join("tight"), &tight, &mut |_, _| true)
            .unwrap_err();
        assert!(refused.to_string().contains("more than the limit"), "{refused}");
    }
}
