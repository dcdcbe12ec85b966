//! Gives each test a place of its own in the output folder, away from anybody's test set.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::{Error, Options};
use crate::testset::layout::{self, Role};
use crate::testset::{Kind, Root, Source, Test};
use crate::text::printable_path;

/// The most that Linux takes in one name, and in a whole path.
const LONGEST_NAME: usize = 255;
const LONGEST_PATH: usize = 4095;

/// A test and where its results go, relative to the output folder.
pub(super) struct Placed {
    pub(super) test: Test,
    pub(super) answer: PathBuf,
    pub(super) log: Option<PathBuf>,
}

impl Placed {
    /// Whether its files can be made below `out`.
    pub(super) fn fits(&self, out: &Path) -> bool {
        std::iter::once(&self.answer).chain(&self.log).all(|path| {
            out.as_os_str().len() + 1 + path.as_os_str().len() <= LONGEST_PATH
                && path.iter().all(|name| name.len() <= LONGEST_NAME)
        })
    }
}

/// Names depend on the whole set and on nothing else, so all shards agree on them.
pub(super) fn place(tests: Vec<Test>, options: &Options) -> Vec<Placed> {
    let mut taken = Taken::default();
    let mut examples = HashMap::new();
    for test in &tests {
        taken.reserve_folders_of(&test.mirror);
        if let Some(expected) = &test.answer {
            let example = || PathBuf::from(&expected.name);
            examples.entry(kind_of(&test.mirror)).or_insert_with(example);
        }
    }
    let place_one = |test: Test| {
        let wish = if options.layout_names {
            let own = test.answer.as_ref().map(|expected| Path::new(&expected.name));
            let example = own.or_else(|| examples.get(&kind_of(&test.mirror)).map(AsRef::as_ref));
            layout::answer_name(&test.mirror, example)
        } else {
            layout::with_extension(&test.mirror, "out")
        };
        let answer = taken.claim(wish, &test.mirror);
        let log = options
            .logs
            .then(|| taken.claim(layout::with_extension(&test.mirror, "log"), &test.mirror));
        Placed { test, answer, log }
    };
    tests.into_iter().map(place_one).collect()
}

/// Inputs with the same folder and extension are taken to have answers that are named alike.
fn kind_of(input: &Path) -> PathBuf {
    input.with_file_name("_").with_extension(layout::extension(input).unwrap_or_default())
}

#[derive(Default)]
struct Taken(HashSet<PathBuf>);

impl Taken {
    fn reserve_folders_of(&mut self, file: &Path) {
        for folder in file.ancestors().skip(1) {
            if self.0.contains(folder) {
                break;
            }
            self.0.insert(folder.to_owned());
        }
    }

    /// `1.out` if that is free, else `1.in.out`, `1.in.2.out` and so on.
    fn claim(&mut self, wish: PathBuf, input: &Path) -> PathBuf {
        let extension = wish.extension().unwrap_or_default().to_owned();
        let mut path = wish;
        let mut attempt = 0;
        while !self.0.insert(path.clone()) {
            attempt += 1;
            path = input.to_owned();
            if attempt > 1 {
                path.add_extension(attempt.to_string());
            }
            path.add_extension(&extension);
        }
        path
    }
}

/// Refuses an output folder in which an answer could replace a set's own, or pass for one later.
pub(super) fn keep_apart(out: &Path, roots: &[Root], placed: &[Placed]) -> Result<(), Error> {
    let Ok(real_out) = out.canonicalize() else { return Ok(()) };
    let crowded = |folder: &Path| {
        let folder = printable_path(folder);
        Err(Error::Usage(format!(
            "{folder} holds tests, and answers must not mix with them; choose another --out"
        )))
    };

    // A later search would skip the output folder, and with it these files.
    let sources = placed.iter().flat_map(|placed| placed.test.sources());
    for root in roots.iter().filter(|root| root.kind == Kind::Folder) {
        let real_root = root.path.canonicalize().unwrap_or_default();
        let Ok(inner) = real_out.strip_prefix(real_root) else { continue };
        let inner = root.path.join(inner);
        let is_within = |s: &Source| s.path().is_some_and(|path| path.starts_with(&inner));
        if sources.clone().any(is_within) {
            return crowded(out);
        }
    }

    let folders: HashSet<_> = placed.iter().filter_map(|placed| placed.answer.parent()).collect();
    for folder in folders.into_iter().map(|folder| out.join(folder)) {
        if holds_tests(&folder)
            || layout::cms_input_folder(&folder).is_some_and(|f| holds_tests(&f))
        {
            return crowded(&folder);
        }
    }
    Ok(())
}

fn holds_tests(folder: &Path) -> bool {
    let mut paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.any(|path| match layout::role(&path) {
        Role::Input => path.is_file(),
        Role::Bare => path.is_file() && layout::answer_candidates(&path).any(|path| path.is_file()),
        Role::Answer | Role::Other => false,
    })
}
