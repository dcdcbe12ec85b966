//! Finds the tests in files, folders and zips, and accounts for every other file there.

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{self, Fault, Format, Node, Spill};
use super::layout::{self, Role, STATE_FOLDER};
use super::options::Options;
use super::root::{self, Kind, Root};
use super::set::{Answer, Error, Leftovers, Skipped, Test, TestSet};
use super::source::Source;
use crate::text::{natural_key, printable, printable_path};

/// The tests in these files, folders and archives, each once, and what else was there.
pub(crate) fn discover(paths: &[PathBuf], options: &Options) -> Result<TestSet, Error> {
    let roots = Root::resolve_all(paths)?;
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
            Kind::Zip => search.unzip(root, options)?,
        };
        search.pair(root, &files);
    }
    let (tests, leftovers) = search.finish();
    Ok(TestSet { tests, leftovers, ..TestSet::default() })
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

    fn unzip(&mut self, root: &Root, options: &Options) -> Result<Files, Error> {
        let mut spill = Spill::new(options.unpack_limit);
        let content = Source::file(&root.path).content().map_err(Fault::Archive);
        let encoding = options.names_encoding;
        let tree = match content.and_then(|it| archive::open(it, Format::Zip, encoding, &mut spill))
        {
            Ok(tree) => tree,
            Err(Fault::Archive(reason)) => {
                self.bar(root, &root.path, reason);
                return Ok(Files::new());
            }
            Err(machine) => return Err(machine.into()),
        };
        for name in &tree.outside {
            let test = self.bar(root, &root.path, "the entry points outside the zip".into());
            test.name = format!("{}/{}", test.name, printable(name.as_bytes()));
        }
        let nodes = tree.below(Path::new(""));
        let nodes = nodes.filter(|(path, _)| !path.iter().any(layout::is_litter));
        let files = nodes.filter_map(|(path, node)| {
            let source = match node {
                Node::File { content, .. } => Source::in_archive(content.clone()),
                Node::Link(_) => Source::unreadable("the zip entry is a symbolic link"),
                Node::Unreadable(reason) => Source::unreadable(reason),
                Node::Folder => return None,
            };
            Some((root.path.join(path), source))
        });
        Ok(files.collect())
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
        let answer = answers.next().map(|(path, source)| {
            let name = printable_path(&root.name(&path));
            self.used.insert(path);
            Answer { name, source }
        });
        for (path, _) in answers {
            let spare = Spare::Skipped("a second answer to its test");
            self.spare.insert(path.clone(), (printable_path(&root.name(&path)), spare));
        }
        self.tests.push(Test { answer, ..test(root, path, input) });
    }

    /// Something that may hold tests cannot be looked at. It counts as a test that is refused.
    fn bar(&mut self, root: &Root, path: &Path, reason: String) -> &mut Test {
        let index = self.tests.len();
        self.tests.push(test(root, path, Source::unreadable(reason)));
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
    let below = path.strip_prefix(&root.path).ok().filter(|it| it.file_name().is_some());
    let below = below.map_or_else(|| path.file_name().unwrap_or_default().into(), Path::to_owned);
    Test {
        name,
        visible: root.visible(path),
        mirror: root.mirror(path),
        input,
        answer: None,
        path: below,
    }
}

fn file_at(path: &Path) -> Option<Source> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(Source::sized(path.to_owned(), metadata.len()))
}

/// Links to files are followed: packages share tests between groups that way.
fn source_of(entry: &DirEntry) -> Result<Source, &'static str> {
    let path = entry.path();
    let metadata = match entry.metadata() {
        Ok(metadata) if metadata.is_symlink() => fs::metadata(&path),
        metadata => metadata,
    };
    match metadata {
        Ok(metadata) if metadata.is_file() => Ok(Source::sized(path, metadata.len())),
        Ok(metadata) if metadata.is_dir() => Err("a link to a folder"),
        Ok(_) => Err("not a regular file"),
        Err(error) => Ok(Source::unreadable(format!("cannot read the file: {error}"))),
    }
}
