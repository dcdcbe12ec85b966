//! Finds the tests in files, folders and zips, and accounts for every other file there.

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{Archive, Entry};
use super::layout::{self, Role};
use super::out::STATE_FOLDER;
use super::root::{self, Kind, Root};
use super::source::Source;
use crate::report::set::{Leftovers, Skipped};
use crate::text::{natural_key, printable, printable_path};

/// An input, with the set's own answer to it.
pub(super) struct Test {
    /// What reports call it.
    pub(super) name: String,
    /// The path that rules and problem names are matched against.
    pub(super) visible: PathBuf,
    /// The relative path from which the names of its outputs are made.
    pub(super) mirror: PathBuf,
    pub(super) input: Source,
    pub(super) expected: Option<Expected>,
}

pub(super) struct Expected {
    pub(super) name: String,
    pub(super) source: Source,
}

impl Test {
    /// The files that judging it reads.
    pub(super) fn sources(&self) -> impl Iterator<Item = &Source> + Clone {
        std::iter::once(&self.input).chain(self.expected.as_ref().map(|answer| &answer.source))
    }

    /// The bytes in those files.
    pub(super) fn size(&self) -> u64 {
        self.sources().map(Source::size).fold(0, u64::saturating_add)
    }
}

/// The tests under `roots` in natural order, each once, and what else was there.
pub(super) fn discover(roots: &[Root]) -> (Vec<Test>, Leftovers) {
    let mut search = Search::default();
    // Folders go first, so that a file which is also named by itself keeps its longer name.
    let mut roots: Vec<_> = roots.iter().collect();
    roots.sort_by_key(|root| (root.kind == Kind::File, root.path.iter().count()));
    for root in roots {
        let files = match root.kind {
            Kind::File => {
                file_at(&root.path).map(|file| (root.path.clone(), file)).into_iter().collect()
            }
            Kind::Folder => search.walk(root),
            Kind::Zip => search.unzip(root),
        };
        search.pair(root, &files);
    }
    search.finish()
}

/// Files by absolute path. In a zip, the zip stands for a folder.
type Files = HashMap<PathBuf, Source>;

#[derive(Default)]
struct Search {
    tests: Vec<Test>,
    /// The inputs and answers of `tests`.
    used: HashSet<PathBuf>,
    /// Other files with their names. A later root may yet make a test or an answer of one.
    spare: HashMap<PathBuf, (String, Spare)>,
}

enum Spare {
    Skipped(&'static str),
    AnswerWithoutInput,
}

impl Search {
    fn walk(&mut self, root: &Root) -> Files {
        let mut files = Files::new();
        let mut folders = vec![root.path.clone()];
        while let Some(folder) = folders.pop() {
            let listing = fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
            let entries = listing.unwrap_or_else(|error| {
                self.bar(root, &folder, format!("cannot read the folder: {error}"));
                Vec::new()
            });
            let is_output = entries.iter().any(|entry| entry.file_name() == STATE_FOLDER);
            if is_output && folder != root.path {
                continue;
            }
            for entry in entries.iter().filter(|entry| !layout::is_litter(&entry.file_name())) {
                let path = entry.path();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(path);
                    continue;
                }
                match source_of(entry) {
                    Ok(source) => drop(files.insert(path, source)),
                    Err(reason) => self.set_aside(root, &path, Spare::Skipped(reason)),
                }
            }
        }
        files
    }

    fn unzip(&mut self, root: &Root) -> Files {
        let entries = Archive::list(&root.path).unwrap_or_else(|reason| {
            self.bar(root, &root.path, reason);
            Vec::new()
        });
        let mut files = Files::new();
        for entry in entries {
            match entry {
                Entry::Inside(path, _) if path.iter().any(layout::is_litter) => {}
                Entry::Inside(path, source) => {
                    let twice = || Source::Barred("the zip has two entries for this path".into());
                    let slot = files.entry(root.path.join(path));
                    slot.and_modify(|first| *first = twice()).or_insert(source);
                }
                Entry::Outside(name) => {
                    let test =
                        self.bar(root, &root.path, "the entry points outside the zip".into());
                    test.name = format!("{}/{}", test.name, printable(name.as_bytes()));
                }
            }
        }
        files
    }

    fn pair(&mut self, root: &Root, files: &Files) {
        // The answer to a lone file, or to one in a CMS `input` folder, lies outside the root.
        let find = |path: PathBuf| {
            let outside = root.kind != Kind::Zip && !path.starts_with(&root.path);
            let source = if outside { file_at(&path) } else { files.get(&path).cloned() };
            source.map(|source| (path, source))
        };
        let exists = |path: &Path| find(path.to_owned()).is_some();
        for (path, input) in files {
            let role = layout::role(path);
            if layout::is_counterexample(&root.visible(path)) {
                self.set_aside(root, path, Spare::Skipped("a test of a validator or checker"));
            } else if role == Role::Answer {
                self.set_aside(root, path, Spare::AnswerWithoutInput);
            } else if role == Role::Other && root.kind != Kind::File {
                let reason = match root::is_zip(path) {
                    true => "a zip, which is opened only when it is named",
                    false => "not named like a test",
                };
                self.set_aside(root, path, Spare::Skipped(reason));
            } else {
                let answers: Vec<_> = layout::answer_candidates(path)
                    .filter_map(find)
                    .filter(|(answer, _)| layout::owns(path, answer, exists))
                    .collect();
                if role == Role::Bare && answers.is_empty() && root.kind != Kind::File {
                    let reason = "not named like a test, and with no answer beside it";
                    self.set_aside(root, path, Spare::Skipped(reason));
                } else {
                    self.add(root, path, input.clone(), answers);
                }
            }
        }
    }

    fn add(&mut self, root: &Root, path: &Path, input: Source, answers: Vec<(PathBuf, Source)>) {
        if !self.used.insert(path.to_owned()) {
            return;
        }
        let mut answers = answers.into_iter();
        let expected = answers.next().map(|(path, source)| {
            let name = printable_path(&root.name(&path));
            self.used.insert(path);
            Expected { name, source }
        });
        for (path, _) in answers {
            let spare = Spare::Skipped("a second answer to its test");
            self.spare.insert(path.clone(), (printable_path(&root.name(&path)), spare));
        }
        self.tests.push(Test { expected, ..test(root, path, input) });
    }

    /// Something that may hold tests cannot be looked at. It counts as a test that is refused.
    fn bar(&mut self, root: &Root, path: &Path, reason: String) -> &mut Test {
        let index = self.tests.len();
        self.tests.push(test(root, path, Source::Barred(reason)));
        &mut self.tests[index]
    }

    fn set_aside(&mut self, root: &Root, path: &Path, spare: Spare) {
        let name = printable_path(&root.name(path));
        self.spare.entry(path.to_owned()).or_insert((name, spare));
    }

    fn finish(mut self) -> (Vec<Test>, Leftovers) {
        self.tests.sort_by_cached_key(|test| natural_key(&test.name));
        self.spare.retain(|path, _| !self.used.contains(path));
        let mut spare: Vec<_> = self.spare.into_values().collect();
        spare.sort_by_cached_key(|(name, _)| natural_key(name));
        let mut leftovers = Leftovers::default();
        for (name, spare) in spare {
            match spare {
                Spare::Skipped(why) => leftovers.skipped.push(Skipped { name, reason: why.into() }),
                Spare::AnswerWithoutInput => leftovers.answers_without_input.push(name),
            }
        }
        (self.tests, leftovers)
    }
}

fn test(root: &Root, path: &Path, input: Source) -> Test {
    let name = printable_path(&root.name(path));
    Test { name, visible: root.visible(path), mirror: root.mirror(path), input, expected: None }
}

fn file_at(path: &Path) -> Option<Source> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(Source::File { path: path.to_owned(), size: metadata.len() })
}

/// Links to files are followed: packages share tests between groups that way.
fn source_of(entry: &DirEntry) -> Result<Source, &'static str> {
    let path = entry.path();
    let metadata = match entry.metadata() {
        Ok(metadata) if metadata.is_symlink() => fs::metadata(&path),
        metadata => metadata,
    };
    match metadata {
        Ok(metadata) if metadata.is_file() => Ok(Source::File { path, size: metadata.len() }),
        Ok(metadata) if metadata.is_dir() => Err("a link to a folder"),
        Ok(_) => Err("not a regular file"),
        Err(error) => Ok(Source::Barred(format!("cannot read the file: {error}"))),
    }
}
