//! The files of a package that is being read. No path that leaves the package is handed out.

use std::cell::OnceCell;
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::finding::Finding;
use super::test::Data;
use crate::fault::is_machine_fault;
use crate::testset::Source;
use crate::text::{printable, printable_path};

/// The most bytes of a file of settings, or of a source that is searched.
const MOST_TEXT: u64 = 16 << 20;

/// The most entries that are listed, since links to folders can multiply them without bound.
const MOST_ENTRIES: usize = 1_000_000;

/// An `Err` is a fault after which no solution can be judged fairly.
pub(super) type Read<T> = Result<T, Finding>;

/// Gives the files of one package to its reader, and collects the findings about them.
pub(super) struct Reading {
    root: PathBuf,
    scratch: PathBuf,
    listed: usize,
    pub(super) findings: Vec<Finding>,
    pub(super) lost_test: Option<Finding>,
    /// The first fault of the machine, after which the findings say nothing about the package.
    pub(super) machine_error: OnceCell<io::Error>,
}

/// A path below the package's folder. Nothing need be there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Place(PathBuf);

impl Place {
    pub(super) fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub(super) fn join(&self, name: impl AsRef<Path>) -> Self {
        Self(self.0.join(name))
    }

    pub(super) fn with_extension(&self, extension: &str) -> Self {
        Self(self.0.with_extension(extension))
    }

    /// The printable path.
    pub(super) fn shown(&self) -> String {
        printable_path(&self.0)
    }

    /// The printable path without its first folder, such as `data`.
    pub(super) fn shown_below_top(&self) -> String {
        printable_path(&self.0.components().skip(1).collect::<PathBuf>())
    }

    pub(super) fn name(&self) -> String {
        printable(self.0.file_name().unwrap_or_default().as_encoded_bytes())
    }

    pub(super) fn stem(&self) -> String {
        printable(self.0.file_stem().unwrap_or_default().as_encoded_bytes())
    }

    pub(super) fn extension(&self) -> &str {
        self.0.extension().and_then(|extension| extension.to_str()).unwrap_or("")
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Finding {
        Finding::error(self.shown(), message)
    }

    pub(super) fn warning(&self, message: impl Into<String>) -> Finding {
        Finding::warning(self.shown(), message)
    }
}

impl Reading {
    pub(super) fn new(folder: &Path, scratch: &Path) -> Read<Self> {
        let unreadable = |error| Place::new(".").error(format!("cannot be read: {error}"));
        let root = folder.canonicalize().map_err(unreadable)?;
        Ok(Self {
            root,
            scratch: scratch.to_owned(),
            listed: 0,
            findings: Vec::new(),
            lost_test: None,
            machine_error: OnceCell::new(),
        })
    }

    pub(super) fn folder_name(&self) -> String {
        Place::new(&self.root).name()
    }

    pub(super) fn note(&mut self, finding: Finding) {
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    /// Notes why a test is left out.
    pub(super) fn lose_test(&mut self, finding: Finding) {
        self.lost_test.get_or_insert_with(|| finding.clone());
        self.note(finding);
    }

    /// Where `place` really is, if anything is there.
    pub(super) fn resolve(&self, place: &Place) -> Read<Option<PathBuf>> {
        let refusal = || place.error("leads out of the package, so it is refused");
        if !place
            .0
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(refusal());
        }
        match self.root.join(&place.0).canonicalize() {
            Ok(real) if real.starts_with(&self.root) => Ok(Some(real)),
            Ok(_) => Err(refusal()),
            Err(error) if is_missing(&error) => Ok(None),
            Err(error) => Err(self.failure(place, "read", error)),
        }
    }

    /// Whether a folder is at `place`, or at the end of the link there, wherever that is.
    pub(super) fn is_folder(&self, place: &Place) -> bool {
        self.root.join(&place.0).is_dir()
    }

    pub(super) fn is_link(&self, place: &Place) -> bool {
        self.root.join(&place.0).is_symlink()
    }

    /// Whether there is a link anywhere below the folder at `place`.
    pub(super) fn has_links(&self, place: &Place) -> bool {
        WalkDir::new(self.path(place))
            .min_depth(1)
            .into_iter()
            .flatten()
            .any(|entry| entry.path_is_symlink())
    }

    /// What is in the folder at `place`, by name, without hidden files and editors' backups.
    pub(super) fn list(&mut self, place: &Place) -> Read<Vec<Place>> {
        let Some(folder) = self.resolve(place)?.filter(|real| real.is_dir()) else {
            return Ok(Vec::new());
        };
        let names = fs::read_dir(folder).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
        });
        let mut names = names.map_err(|error| self.failure(place, "read", error))?;
        self.count(place, names.len())?;
        names.retain(|name| !is_ignored(name.as_encoded_bytes()));
        names.sort();
        Ok(names.into_iter().map(|name| place.join(name)).collect())
    }

    /// The real path and the size of the regular file at `place`.
    fn file(&self, place: &Place) -> Read<Option<(PathBuf, u64)>> {
        let Some(real) = self.resolve(place)? else { return Ok(None) };
        match real.metadata().map_err(|error| self.failure(place, "read", error))? {
            metadata if metadata.is_file() => Ok(Some((real, metadata.len()))),
            _ => Err(place.error("is not a regular file")),
        }
    }

    /// The input or the answer at `place`.
    pub(super) fn data(&self, place: &Place) -> Read<Option<Data>> {
        Ok(self.file(place)?.map(|(path, _)| Data::Stored(Source::file(path))))
    }

    /// The text at `place`, without a BOM. What is not UTF-8, such as a name, is replaced.
    pub(super) fn text(&self, place: &Place) -> Read<Option<String>> {
        let Some((path, size)) = self.file(place)? else { return Ok(None) };
        if size > MOST_TEXT {
            return Err(place.error(format!("is larger than {} MiB", MOST_TEXT >> 20)));
        }
        let bytes = fs::read(path).map_err(|error| self.failure(place, "read", error))?;
        Ok(Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()))
    }

    /// The file at `place`, or all the files below it. Each is known to be within the package.
    pub(super) fn files(&mut self, place: &Place) -> Read<Vec<Place>> {
        self.resolve(place)?.ok_or_else(|| place.error("is missing"))?;
        let (root, mut files) = (self.root.clone(), Vec::new());
        let below_root = |path: &Path| Place::new(path.strip_prefix(&root).unwrap_or(path));
        for entry in WalkDir::new(root.join(&place.0)).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| {
                let place = error.path().map_or_else(|| place.clone(), below_root);
                match error.into_io_error() {
                    None => place.error("is a link to a folder that holds it"),
                    Some(error) if is_missing(&error) => place.error("is a link to nothing"),
                    Some(error) => self.failure(&place, "read", error),
                }
            })?;
            let found = below_root(entry.path());
            self.count(place, 1)?;
            if entry.file_type().is_dir() {
                self.resolve(&found)?;
            } else if self.file(&found)?.is_some() {
                files.push(found);
            }
        }
        Ok(files)
    }

    /// The path of a program or a folder, of which [`Reading::files`] has approved. A link keeps
    /// its own name, which may tell the language.
    pub(super) fn path(&self, place: &Place) -> PathBuf {
        self.root.join(&place.0)
    }

    /// The path of the altered copy of `place`.
    pub(super) fn copy_path(&self, place: &Place) -> PathBuf {
        self.scratch.join(&place.0)
    }

    /// Writes an altered copy of `place`, outside the package.
    pub(super) fn write_copy(&self, place: &Place, bytes: &[u8]) -> Read<PathBuf> {
        let path = self.copy_path(place);
        let written = fs::create_dir_all(path.parent().unwrap_or(&self.scratch))
            .and_then(|()| crate::sys::durable::write(&path, bytes));
        written.map_err(|error| self.failure(place, "copied", error))?;
        Ok(path)
    }

    /// The finding that `place` cannot be read or copied, as `verb` says.
    pub(super) fn failure(&self, place: &Place, verb: &str, error: io::Error) -> Finding {
        let finding = place.error(format!("cannot be {verb}: {error}"));
        if is_machine_fault(&error) {
            let message = format!("the package's {} {}", finding.path, finding.message);
            self.machine_error.get_or_init(|| io::Error::new(error.kind(), message));
        }
        finding
    }

    fn count(&mut self, place: &Place, entries: usize) -> Read<()> {
        self.listed += entries;
        match self.listed {
            ..=MOST_ENTRIES => Ok(()),
            _ => Err(place.error(format!("takes the package past {MOST_ENTRIES} files"))),
        }
    }
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn is_ignored(name: &[u8]) -> bool {
    matches!(name, [b'.' | b'-' | b'#', ..] | [.., b'~'])
        || [&b"__pycache__"[..], b"__MACOSX", b"Thumbs.db"].contains(&name)
}
