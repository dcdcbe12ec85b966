//! The paths that `batch` was given, each with a label that tells it from the others.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::set::Error;
use crate::text::printable_path;

pub(crate) struct Root {
    /// Absolute. A link in the last place is kept, since its name is the one that the user chose.
    pub(crate) path: PathBuf,
    pub(crate) kind: Kind,
    /// The end of `path`: its last name, or more where two roots have the same one.
    label: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Zip,
}

impl Root {
    /// One root for each different path.
    pub(crate) fn resolve_all(paths: &[PathBuf]) -> Result<Vec<Self>, Error> {
        let mut seen = HashSet::new();
        let mut roots = Vec::new();
        for path in paths {
            let root = Self::resolve(path).map_err(|error| {
                Error::Usage(format!("cannot read {}: {error}", printable_path(path)))
            })?;
            if seen.insert(root.path.clone()) {
                roots.push(root);
            }
        }
        while lengthen_shared_labels(&mut roots) {}
        Ok(roots)
    }

    fn resolve(given: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(given)?;
        let path = match given.parent().zip(given.file_name()) {
            Some((folder, name)) => Path::new(".").join(folder).canonicalize()?.join(name),
            None => given.canonicalize()?,
        };
        let kind = match metadata.is_file() {
            true if is_zip(&path) => Kind::Zip,
            true => Kind::File,
            false if metadata.is_dir() => Kind::Folder,
            false => return Err(io::Error::other("it is neither a file nor a folder")),
        };
        Ok(Self { label: path.file_name().unwrap_or_default().into(), path, kind })
    }

    /// What reports call the file at `path`, which is this root or lies in it or near it.
    pub(crate) fn name(&self, path: &Path) -> PathBuf {
        let above = self.path.ancestors().nth(self.label.iter().count());
        let mut bases = above.into_iter().flat_map(Path::ancestors);
        bases.find_map(|base| path.strip_prefix(base).ok()).unwrap_or(path).to_owned()
    }

    /// Where the file at `path` would lie in a copy of the set, with a zip unpacked.
    pub(crate) fn mirror(&self, path: &Path) -> PathBuf {
        self.below(&self.label, path)
    }

    /// As much of `path` as may choose its problem: nothing above this root.
    pub(crate) fn visible(&self, path: &Path) -> PathBuf {
        self.below(self.label.file_name().unwrap_or_default().as_ref(), path)
    }

    fn below(&self, top: &Path, path: &Path) -> PathBuf {
        let mut below = if self.kind == Kind::Zip { top.with_extension("") } else { top.into() };
        // A zip called `...zip` must not turn into `..`.
        if below.file_name().is_none() {
            below = top.into();
        }
        below.extend(path.strip_prefix(&self.path).into_iter().flatten());
        below
    }
}

pub(crate) fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

/// Adds a folder to the front of each label that two roots share. Says whether any grew.
fn lengthen_shared_labels(roots: &mut [Root]) -> bool {
    let mut uses = HashMap::<PathBuf, usize>::new();
    for root in roots.iter() {
        *uses.entry(root.label.clone()).or_default() += 1;
    }
    let mut grew = false;
    for root in roots.iter_mut().filter(|root| uses[&root.label] > 1) {
        let above = root.path.iter().rev().nth(root.label.iter().count());
        if let Some(folder) = above.filter(|&folder| folder != OsStr::new("/")) {
            root.label = Path::new(folder).join(&root.label);
            grew = true;
        }
    }
    grew
}
