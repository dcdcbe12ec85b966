//! Lists the files in a folder or an archive, and follows the links that stay inside it.

use std::collections::HashSet;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{BadLink, MOST_ENTRIES, Node, Tree};
use super::error::Error;
use super::layout::{self, STATE_FOLDER};
use super::pairing::names_answers;
use super::source::Source;

/// The most files that may come from archives and from links to folders, all together. A few
/// kilobytes of either can stand for any number of files.
const MOST_FILES: usize = MOST_ENTRIES;

/// The most times that a link to a folder is followed. If each of a chain of folders has two links
/// to the next, the paths double at each step, and each system call must resolve a longer one.
const MOST_FOLDER_LINKS: usize = 5000;

/// A long path counts as an extra file for every so many bytes, so the limit bounds memory too.
const BYTES_PER_FILE: usize = 256;

/// What lies below one root. Paths are absolute, with an archive in the place of a folder.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) files: Vec<(PathBuf, Source)>,
    /// What cannot be a test, and why.
    pub(super) skipped: Vec<(PathBuf, &'static str)>,
    /// Folders that may hold tests, and why they cannot be read.
    pub(super) unreadable: Vec<(PathBuf, String)>,
    /// Those of `files` that are links to files outside the root.
    pub(super) outside_links: Vec<PathBuf>,
}

/// Counts files towards [`MOST_FILES`], and links towards [`MOST_FOLDER_LINKS`].
#[derive(Default)]
pub(super) struct FileCount {
    files: usize,
    folder_links: usize,
}

impl FileCount {
    fn add(&mut self, path: &Path) -> Result<(), Error> {
        self.files += 1 + path.as_os_str().len() / BYTES_PER_FILE;
        at_most(MOST_FILES, self.files, "files in archives and behind links")
    }

    fn add_folder_link(&mut self) -> Result<(), Error> {
        self.folder_links += 1;
        at_most(MOST_FOLDER_LINKS, self.folder_links, "ways through links to folders")
    }
}

fn at_most(most: usize, count: usize, what: &str) -> Result<(), Error> {
    if count <= most {
        Ok(())
    } else {
        Err(Error::usage(format!("the set has more than {most} {what}")))
    }
}

/// The real folders of the links that were followed on the way to a folder.
#[derive(Clone, Default)]
struct Trail(Vec<PathBuf>);

impl Trail {
    /// The trail beyond a link that lies in `folder`, unless its `target` leads back to the link.
    fn follow(&self, folder: &Path, target: &Path) -> Result<Self, BadLink> {
        let mut trail = self.clone();
        trail.0.push(folder.to_owned());
        let loops = trail.0.iter().any(|passed| passed.starts_with(target));
        if loops { Err(BadLink::Loops) } else { Ok(trail) }
    }
}

impl Listing {
    pub(super) fn of_folder(root: &Path, count: &mut FileCount) -> Result<Self, Error> {
        let mut listing = Self::default();
        let real_root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let mut folders = vec![(root.to_owned(), Trail::default())];
        while let Some((folder, trail)) = folders.pop() {
            let entries = fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
            let entries = entries.or_else(|error| {
                let error = Error::unless_machine(&folder, error)?;
                listing
                    .unreadable
                    .push((folder.clone(), format!("cannot read the folder: {error}")));
                Ok::<_, Error>(Vec::new())
            })?;
            if folder != root && is_output(&folder) {
                if may_hold_answers_of_the_set(&folder, &entries) {
                    let reason = "it was used as --out, so the answers in it are not compared; \
                                  remove its .solverd if they are the set's own";
                    listing.skipped.push((folder, reason));
                }
                continue;
            }
            for entry in entries.iter().filter(|entry| !layout::is_litter(&entry.file_name())) {
                let path = entry.path();
                if !trail.0.is_empty() {
                    count.add(&path)?;
                }
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => folders.push((path, trail.clone())),
                    Ok(kind) if kind.is_symlink() => {
                        if let Some(linked) = listing.add_link(path, &real_root, &trail) {
                            count.add_folder_link()?;
                            folders.push(linked);
                        }
                    }
                    _ => listing.add_file(path, entry)?,
                }
            }
        }
        Ok(listing)
    }

    fn add_file(&mut self, path: PathBuf, entry: &DirEntry) -> Result<(), Error> {
        let source = match entry.metadata() {
            Ok(metadata) if metadata.is_file() => Source::found(path.clone(), &metadata),
            Ok(_) => {
                self.skipped.push((path, "not a regular file"));
                return Ok(());
            }
            Err(error) => {
                let error = Error::unless_machine(&path, error)?;
                Source::unreadable(format!("cannot read the file: {error}"))
            }
        };
        self.files.push((path, source));
        Ok(())
    }

    /// Returns the link if it leads to a folder that should be listed.
    ///
    /// A link to a file is followed wherever it leads: one group of a package may be given alone,
    /// and share its tests with the others.
    fn add_link(&mut self, path: PathBuf, root: &Path, trail: &Trail) -> Option<(PathBuf, Trail)> {
        let target = match path.canonicalize() {
            Ok(target) => target,
            Err(error) => {
                let reason = match error.raw_os_error() {
                    Some(libc::ELOOP) => BadLink::Loops.reason().to_owned(),
                    Some(libc::ENOENT) => BadLink::Dangles.reason().to_owned(),
                    _ => format!("cannot read the file: {error}"),
                };
                self.files.push((path, Source::unreadable(reason)));
                return None;
            }
        };
        let is_inside = target.starts_with(root);
        if target.is_dir() {
            let folder =
                path.parent().and_then(|parent| parent.canonicalize().ok()).unwrap_or_default();
            match if is_inside { trail.follow(&folder, &target) } else { Err(BadLink::Leaves) } {
                Ok(trail) => return Some((path, trail)),
                Err(bad) => self.skipped.push((path, bad.reason())),
            }
        } else if target.is_file() {
            self.outside_links.extend((!is_inside).then(|| path.clone()));
            self.files.push((path.clone(), Source::file(path)));
        } else {
            self.skipped.push((path, "not a regular file"));
        }
        None
    }

    /// Lists `tree` as if it were unpacked at `root`.
    pub(super) fn of_archive(
        root: &Path,
        tree: &Tree,
        count: &mut FileCount,
    ) -> Result<Self, Error> {
        let mut listing = Self::default();
        let outputs = output_folders(tree);
        let mut folders = vec![(root.to_owned(), PathBuf::new(), Trail::default())];
        while let Some((shown, real, trail)) = folders.pop() {
            for (below, node) in tree.below(&real) {
                let path = shown.join(below);
                count.add(&path)?;
                let is_ours =
                    || real.join(below).ancestors().any(|folder| outputs.contains(folder));
                if below.iter().any(layout::is_litter) || (!outputs.is_empty() && is_ours()) {
                    continue;
                }
                let source = match node {
                    Node::Link(_) => {
                        let link = real.join(below);
                        match tree.resolve(&link) {
                            Ok((target, Node::Folder)) => {
                                count.add_folder_link()?;
                                match trail.follow(link.parent().unwrap_or(&real), &target) {
                                    Ok(trail) => folders.push((path, target, trail)),
                                    Err(bad) => listing.skipped.push((path, bad.reason())),
                                }
                                continue;
                            }
                            Ok((_, node)) => source_of(node),
                            Err(bad) => Some(Source::unreadable(bad.reason())),
                        }
                    }
                    node => source_of(node),
                };
                listing.files.extend(source.map(|source| (path, source)));
            }
        }
        Ok(listing)
    }
}

/// The paths in `folder`. One that is missing or may not be read has none.
pub(crate) fn entries_of(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let paths =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    paths.or_else(|error| Error::unless_machine(folder, error).map(|_| Vec::new()))
}

pub(super) fn is_output(folder: &Path) -> bool {
    folder.join(STATE_FOLDER).symlink_metadata().is_ok()
}

/// Whether an output folder is named like `out`, and has more files at its top than a run's own.
fn may_hold_answers_of_the_set(folder: &Path, entries: &[DirEntry]) -> bool {
    let is_answer = |entry: &DirEntry| {
        let name = entry.file_name();
        let is_ours = |start: &&str| name.as_encoded_bytes().starts_with(start.as_bytes());
        entry.path().is_file() && ![".", "report", "upload"].iter().any(is_ours)
    };
    folder.file_name().is_some_and(names_answers) && entries.iter().any(is_answer)
}

/// The output folders that were packed along with a set.
fn output_folders(tree: &Tree) -> HashSet<&Path> {
    let paths = tree.below(Path::new("")).map(|(path, _)| path);
    let states =
        paths.filter_map(|path| path.ancestors().find(|folder| folder.ends_with(STATE_FOLDER)));
    states.filter_map(Path::parent).filter(|folder| folder.file_name().is_some()).collect()
}

fn source_of(node: &Node) -> Option<Source> {
    match node {
        Node::File { content, .. } => Some(Source::in_archive(content.clone())),
        Node::Unreadable(reason) => Some(Source::unreadable(reason)),
        Node::Unwanted => Some(Source::unreadable(super::archive::UNWANTED)),
        Node::Folder | Node::Link(_) => None,
    }
}
