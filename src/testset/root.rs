//! The folders, archives and lone files that are searched, and what the files in each are called.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::archive::{Format, folder_name};
use super::error::Error;
use super::source::Source;
use crate::text::printable_path;

/// A path that was given, or an archive that was found in one.
pub(crate) struct Root {
    /// Absolute. A link in the last place is kept, since its name is the one that the user chose.
    pub(crate) path: PathBuf,
    pub(super) kind: RootKind,
    /// The end of `path` that reports show: its last name, or more where two roots share that.
    label: PathBuf,
    /// What the paths of the same names in a [`Test`](super::Test) begin with.
    pub(super) mirror: PathBuf,
    visible: PathBuf,
    below: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RootKind {
    File,
    Folder,
    Archive(Format),
}

impl Root {
    /// One root for each different path.
    pub(super) fn resolve_all(paths: &[PathBuf]) -> Result<Vec<Self>, Error> {
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for path in paths {
            let (path, is_folder) = resolve(path).or_else(|error| {
                let error = Error::unless_machine(path, error)?;
                Err(Error::usage(format!("cannot read {}: {error}", printable_path(path))))
            })?;
            let kind = if is_folder { RootKind::Folder } else { kind_of_file(&path)? };
            if seen.insert(path.clone()) {
                found.push((path, kind));
            }
        }
        let labels = labels(&found.iter().map(|(path, _)| path.as_path()).collect::<Vec<_>>());
        let root = |((path, kind), label): ((PathBuf, RootKind), PathBuf)| {
            let unpacked = |path: &Path| match kind {
                RootKind::Archive(_) => folder_name(path),
                RootKind::File | RootKind::Folder => path.to_owned(),
            };
            let name = Path::new(label.file_name().unwrap_or_default());
            let below = if kind == RootKind::File { name.to_owned() } else { PathBuf::new() };
            Self { mirror: unpacked(&label), visible: unpacked(name), below, path, kind, label }
        };
        Ok(found.into_iter().zip(labels).map(root).collect())
    }

    /// The root for an archive that lies at `path` in this one.
    pub(super) fn inner(&self, path: &Path, format: Format) -> Self {
        Self {
            path: path.to_owned(),
            kind: RootKind::Archive(format),
            label: self.name(path),
            mirror: folder_name(&self.mirror(path)),
            visible: folder_name(&self.visible(path)),
            below: folder_name(&self.below(path)),
        }
    }

    pub(crate) fn is_folder(&self) -> bool {
        self.kind == RootKind::Folder
    }

    /// What reports call it.
    pub(crate) fn label(&self) -> String {
        printable_path(&self.label)
    }

    /// The folder that it has in a copy of all that was given. A lone file has none.
    pub(crate) fn mirror_folder(&self) -> Option<&Path> {
        (self.kind != RootKind::File).then_some(&self.mirror)
    }

    /// What reports call the file at `path`, which is this root or lies in it or near it.
    pub(super) fn name(&self, path: &Path) -> PathBuf {
        self.rebase(&self.label, path)
    }

    pub(super) fn mirror(&self, path: &Path) -> PathBuf {
        self.rebase(&self.mirror, path)
    }

    pub(super) fn visible(&self, path: &Path) -> PathBuf {
        self.rebase(&self.visible, path)
    }

    pub(super) fn below(&self, path: &Path) -> PathBuf {
        self.rebase(&self.below, path)
    }

    /// `path` with `top` in the place of this root. It compares bytes, which is several times
    /// faster than comparing components, and right since `path` was built from the root's own.
    fn rebase(&self, top: &Path, path: &Path) -> PathBuf {
        match path.as_os_str().as_bytes().strip_prefix(self.path.as_os_str().as_bytes()) {
            Some([]) => top.to_owned(),
            Some([b'/', rest @ ..]) => {
                let mut joined = PathBuf::with_capacity(top.as_os_str().len() + 1 + rest.len());
                joined.extend([top.as_os_str(), OsStr::from_bytes(rest)]);
                joined
            }
            _ => {
                let mut bases = self.path.ancestors().skip(self.label.iter().count());
                bases.find_map(|base| path.strip_prefix(base).ok()).unwrap_or(path).to_owned()
            }
        }
    }
}

/// The absolute path, and whether it is a folder's.
fn resolve(given: &Path) -> io::Result<(PathBuf, bool)> {
    let metadata = fs::metadata(given)?;
    let path = match given.parent().zip(given.file_name()) {
        Some((folder, name)) => Path::new(".").join(folder).canonicalize()?.join(name),
        None => given.canonicalize()?,
    };
    if !metadata.is_file() && !metadata.is_dir() {
        return Err(io::Error::other("it is neither a file nor a folder"));
    }
    Ok((path, metadata.is_dir()))
}

fn kind_of_file(path: &Path) -> Result<RootKind, Error> {
    // A user's program may take an archive as its input.
    if path.extension().is_some_and(|end| end == "in") {
        return Ok(RootKind::File);
    }
    Ok(Source::file(path).format_at(path)?.map_or(RootKind::File, RootKind::Archive))
}

/// The shortest end of each path that no other has.
fn labels(paths: &[&Path]) -> Vec<PathBuf> {
    let mut labels: Vec<PathBuf> =
        paths.iter().map(|path| path.file_name().unwrap_or_default().into()).collect();
    loop {
        let mut uses = HashMap::<PathBuf, usize>::new();
        labels.iter().for_each(|label| *uses.entry(label.clone()).or_default() += 1);
        let mut grew = false;
        for (label, path) in labels.iter_mut().zip(paths).filter(|(label, _)| uses[*label] > 1) {
            let above = path.iter().rev().nth(label.iter().count());
            if let Some(folder) = above.filter(|&folder| folder != OsStr::new("/")) {
                *label = Path::new(folder).join(&label);
                grew = true;
            }
        }
        if !grew {
            return labels;
        }
    }
}
