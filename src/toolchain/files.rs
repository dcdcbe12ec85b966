//! The files of a program, held in memory between their folder and the sandbox.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use walkdir::WalkDir;

use super::BuildError;
use crate::fault::is_machine_fault;
use crate::sandbox::Scratch;
use crate::sys::durable;
use crate::text::printable_path;

const LARGEST: u64 = 64 << 20;

/// Contents by relative path.
#[derive(Default)]
pub(super) struct Files(pub(super) BTreeMap<PathBuf, Vec<u8>>);

impl Files {
    /// Adds the file at `path` under its own name, or the content of the folder there.
    ///
    /// A link that leaves `boundary`, or else the folder, is refused: it could lead to an answer.
    pub(super) fn add(&mut self, path: &Path, boundary: Option<&Path>) -> Result<(), BuildError> {
        let real = path.canonicalize().map_err(unreadable)?;
        if !real.is_dir() {
            return self
                .read(path.file_name().unwrap_or_default().as_ref(), &real)
                .map_err(unreadable);
        }
        let mut entries = WalkDir::new(&real).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(|error| unreadable(error.into()))?;
            let name = entry.path().strip_prefix(&real).unwrap_or(entry.path());
            let target = entry.path().canonicalize().map_err(unreadable)?;
            if !target.starts_with(boundary.unwrap_or(&real)) {
                let name = printable_path(name);
                return Err(BuildError::Rejected(format!(
                    "the link {name} leads out of its folder"
                )));
            } else if name.ends_with(".git") && entry.file_type().is_dir() {
                entries.skip_current_dir();
            } else if entry.file_type().is_file() {
                self.read(name, &target).map_err(unreadable)?;
            }
        }
        Ok(())
    }

    fn read(&mut self, name: &Path, path: &Path) -> io::Result<()> {
        let room = LARGEST.saturating_sub(self.0.values().map(|bytes| bytes.len() as u64).sum());
        let mut bytes = Vec::new();
        if File::open(path)?.take(room + 1).read_to_end(&mut bytes)? as u64 > room {
            return Err(io::Error::other(format!("it is larger than {}", ByteSize(LARGEST))));
        }
        self.0.insert(name.to_owned(), bytes);
        Ok(())
    }

    pub(super) fn has(&self, name: impl AsRef<Path>) -> bool {
        self.0.contains_key(name.as_ref())
    }

    pub(super) fn mention(&self, text: &str) -> bool {
        self.0.values().any(|bytes| memchr::memmem::find(bytes, text.as_bytes()).is_some())
    }

    pub(super) fn hash_into(&self, hasher: &mut blake3::Hasher) {
        for (name, bytes) in &self.0 {
            hasher.update(blake3::hash(name.as_os_str().as_encoded_bytes()).as_bytes());
            hasher.update(blake3::hash(bytes).as_bytes());
        }
    }

    /// Every file may be executed there, since scripts lose that right in a zip.
    pub(super) fn write_to(&self, scratch: &Scratch) -> io::Result<()> {
        self.0.iter().try_for_each(|(name, bytes)| {
            scratch.write(name, bytes)?;
            fs::set_permissions(scratch.path().join(name), Permissions::from_mode(0o700))
        })
    }
}

/// Copies the files in the folder `below` of `built`, but not the hidden folders in which compilers
/// keep their own caches.
pub(super) fn copy_out(built: &Scratch, below: &Path, to: &Path) -> io::Result<()> {
    let top = built.path().join(below);
    let is_cache = |entry: &walkdir::DirEntry| {
        entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    for entry in WalkDir::new(&top).min_depth(1).into_iter().filter_entry(|entry| !is_cache(entry))
    {
        let entry = entry?;
        let name = entry.path().strip_prefix(&top).map_err(io::Error::other)?;
        fs::create_dir_all(to.join(name.parent().unwrap_or(name)))?;
        if entry.file_type().is_symlink() {
            // Whoever follows it is in the sandbox.
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, to.join(name))?;
        } else if entry.file_type().is_file() {
            let mut copy =
                File::options().write(true).create_new(true).mode(0o700).open(to.join(name))?;
            let mut original = built.open(below.join(name))?;
            io::copy(&mut original, &mut copy)?;
            // Python takes a compiled module only if its source still has the same time.
            let _ = original.metadata()?.modified().and_then(|time| copy.set_modified(time));
            durable::close(copy)?;
        }
    }
    Ok(())
}

fn unreadable(error: io::Error) -> BuildError {
    if is_machine_fault(&error) {
        BuildError::Machine(error)
    } else {
        BuildError::Rejected(format!("cannot read it: {error}"))
    }
}
