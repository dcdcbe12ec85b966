//! A program as one run of bytes, from which another machine builds what this one would.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::files::Files;
use super::{BuildError, Program};
use crate::sandbox::Scratch;

/// The bundle's folders for the program's own file or folder, and for what is laid beside it.
const OWN: &str = "own";
const EXTRA: &str = "extra";

impl Program {
    /// All its files. The same files give the same bytes.
    pub(crate) fn bundle(&self) -> Result<Vec<u8>, BuildError> {
        let (mut own, mut extra) = (Files::default(), Files::default());
        own.add(&self.path, self.boundary.as_deref())?;
        self.extra.iter().try_for_each(|path| extra.add(path, self.boundary.as_deref()))?;
        let folder = if self.path.is_dir() { "folder" } else { "" };
        let own = own.0.into_iter().map(|(name, it)| (Path::new(OWN).join(folder).join(name), it));
        let extra = extra.0.into_iter().map(|(name, bytes)| (Path::new(EXTRA).join(name), bytes));
        Ok(pack(own.chain(extra))?)
    }

    /// Lays out a [`Program::bundle`] in an empty `scratch`.
    pub(crate) fn unbundle(bundle: &[u8], scratch: &Scratch) -> io::Result<Self> {
        unpack(bundle, scratch)?;
        let own = fs::read_dir(scratch.path().join(OWN))?.next();
        let extra = Some(scratch.path().join(EXTRA)).filter(|folder| folder.is_dir());
        Ok(Self {
            path: own.ok_or(io::ErrorKind::NotFound)??.path(),
            extra: extra.into_iter().collect(),
            ..Self::default()
        })
    }
}

/// A tar archive of `files`, with no times or owners.
pub(crate) fn pack(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &*bytes)?;
    }
    archive.into_inner()
}

/// Undoes [`pack`]. Whatever the archive holds, it makes only plain files within `scratch`.
pub(crate) fn unpack(archive: &[u8], scratch: &Scratch) -> io::Result<()> {
    for entry in tar::Archive::new(archive).entries()? {
        let (entry, mut bytes) = (entry?, Vec::new());
        let name = entry.path()?.into_owned();
        // A sparse entry could claim any size.
        entry.take(archive.len() as u64).read_to_end(&mut bytes)?;
        scratch.write(name, &bytes)?;
    }
    Ok(())
}
