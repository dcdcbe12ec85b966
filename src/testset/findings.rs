//! Gathers tests and leftovers as a search goes, and puts them in order at its end.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::archive::{Format, folder_name, has_archive_extension, head_of};
use super::error::Error;
use super::layout::{self, Role};
use super::pairing::{self, Candidate, Fate, Origin, Patterns};
use super::root::Root;
use super::set::{Answer, Leftovers, Skipped, Test, TestSet};
use super::source::Source;
use crate::text::{natural_key, printable_path};

/// A file that awaits pairing.
pub(super) struct FoundFile<'a> {
    pub(super) root: &'a Root,
    pub(super) path: PathBuf,
    pub(super) source: Source,
    pub(super) origin: Origin,
}

#[derive(Default)]
pub(super) struct Findings {
    tests: Vec<Test>,
    /// The paths of the tests' inputs and answers.
    used: HashSet<OsString>,
    /// Other files with their names. One that is also given by its own path may yet be used.
    spare: HashMap<OsString, (String, Spare)>,
    /// The number of pairs that follow each naming.
    patterns: HashMap<String, usize>,
    /// Links that leave the set, with their names.
    outside_links: Vec<(PathBuf, String)>,
    pub(super) warnings: Vec<String>,
}

enum Spare {
    Skipped(String),
    LostAnswer,
}

impl Findings {
    /// Pairs `files` among themselves, and returns the fate of each.
    pub(super) fn pair(
        &mut self,
        files: &[FoundFile],
        patterns: &Patterns,
    ) -> Result<Vec<Fate>, Error> {
        let mirrors: Vec<_> = files.iter().map(|file| file.root.mirror(&file.path)).collect();
        let candidates: Vec<_> = (files.iter().zip(&mirrors))
            .map(|(FoundFile { root, path, origin, .. }, mirror)| {
                let top = if *origin == Origin::Found { root.mirror.as_os_str().len() } else { 0 };
                Candidate { path, mirror, top, origin: *origin }
            })
            .collect();
        let pairing = pairing::pair(&candidates, patterns)?;
        for counted in pairing.namings.iter().filter(|counted| counted.pairs > 0) {
            *self.patterns.entry(counted.naming.to_string()).or_default() += counted.pairs;
        }
        self.warnings.extend(pairing.suggestions.iter().map(|flags| {
            format!(
                "other files are named like the tests; if they are answers, pair them with {flags}, \
                 and if not, give --inputs alone"
            )
        }));

        self.used.reserve(files.len());
        for ((file, candidate), &fate) in files.iter().zip(&candidates).zip(&pairing.fates) {
            let FoundFile { root, path, source, origin } = file;
            match fate {
                Fate::Test { answer, naming } => {
                    let answer_mirror = match answer {
                        Some(answer) => Some(mirrors[answer].clone()),
                        None => pairing.answer_to(candidate, naming),
                    };
                    let answer = answer.map(|answer| &files[answer]).map(|file| Answer {
                        name: printable_path(&file.root.name(&file.path)),
                        source: file.source.clone(),
                    });
                    let (stem, answer_mirror) = output_names(candidate, naming, answer_mirror);
                    let test = bare_test(root, path, source.clone());
                    self.tests.push(Test { answer, answer_mirror, stem, ..test });
                    self.mark_used(path);
                }
                Fate::Answer => self.mark_used(path),
                _ if *origin == Origin::Neighbour => {}
                Fate::SecondAnswer => self.skip(root, path, "a second answer to its test"),
                Fate::LostAnswer if is_compiled(file) => {
                    self.skip(root, path, "a compiled program")
                }
                Fate::LostAnswer => self.set_aside(root, path, Spare::LostAnswer),
                Fate::Spare if is_archive_of_answers(path) => {
                    self.set_aside(root, path, Spare::LostAnswer)
                }
                Fate::Spare => self.skip(root, path, why_spare(file, patterns)),
            }
        }
        Ok(pairing.fates)
    }

    /// The paths of the inputs that have no answer, outside archives.
    pub(super) fn unanswered(&self) -> impl Iterator<Item = &Path> {
        self.tests.iter().filter(|test| test.answer.is_none()).filter_map(|test| test.input.path())
    }

    /// Gives each test that has no answer the one that `other` has found for the same input.
    pub(super) fn take_answers(&mut self, other: Self) {
        let answer_of = |test: Test| Some((test.input.path()?.to_owned(), test.answer?));
        let mut answers: HashMap<_, _> = other.tests.into_iter().filter_map(answer_of).collect();
        for test in self.tests.iter_mut().filter(|test| test.answer.is_none()) {
            test.answer = test.input.path().and_then(|path| answers.remove(path));
        }
        for (pattern, pairs) in other.patterns {
            *self.patterns.entry(pattern).or_default() += pairs;
        }
    }

    pub(super) fn is_used(&self, path: &Path) -> bool {
        self.used.contains(path.as_os_str())
    }

    pub(super) fn mark_used(&mut self, path: &Path) {
        self.used.insert(path.into());
    }

    pub(super) fn skip(&mut self, root: &Root, path: &Path, reason: &str) {
        self.set_aside(root, path, Spare::Skipped(reason.to_owned()));
    }

    fn set_aside(&mut self, root: &Root, path: &Path, spare: Spare) {
        let name = printable_path(&root.name(path));
        self.spare.entry(path.into()).or_insert((name, spare));
    }

    /// Something that may hold tests cannot be looked at. It counts as a test that cannot be read.
    pub(super) fn add_unreadable(&mut self, root: &Root, path: &Path, reason: String) -> &mut Test {
        let index = self.tests.len();
        let test = bare_test(root, path, Source::unreadable(reason));
        let (stem, answer_mirror) =
            (layout::stem(&test.mirror), layout::usual_answer(&test.mirror));
        self.tests.push(Test { stem, answer_mirror, ..test });
        &mut self.tests[index]
    }

    pub(super) fn add_outside_link(&mut self, root: &Root, link: PathBuf) {
        let name = printable_path(&root.name(&link));
        self.outside_links.push((link, name));
    }

    pub(super) fn finish(mut self, roots: Vec<Root>) -> TestSet {
        self.tests.sort_by_cached_key(|test| natural_key(&test.name));
        self.warn_of_outside_links();
        self.spare.retain(|path, _| !self.used.contains(path));
        let mut spare: Vec<_> = self.spare.into_values().collect();
        spare.sort_by_cached_key(|(name, _)| natural_key(name));
        let mut leftovers = Leftovers::default();
        for (name, spare) in spare {
            match spare {
                Spare::Skipped(reason) => leftovers.skipped.push(Skipped { name, reason }),
                Spare::LostAnswer => leftovers.answers_without_input.push(name),
            }
        }
        let mut patterns: Vec<_> = self.patterns.into_iter().collect();
        patterns.sort_by_cached_key(|(pattern, pairs)| (Reverse(*pairs), pattern.clone()));
        let patterns = patterns.into_iter().map(|(pattern, _)| pattern).collect();
        TestSet { roots, tests: self.tests, patterns, warnings: self.warnings, leftovers }
    }

    fn warn_of_outside_links(&mut self) {
        let used = self.outside_links.iter().filter(|(link, _)| self.is_used(link));
        let Some(first) = used.clone().map(|(_, name)| name).min_by_key(|name| natural_key(name))
        else {
            return;
        };
        self.warnings.push(match used.count() - 1 {
            0 => format!("{first} is a link that leaves the set, and was followed"),
            more => {
                format!("{first} and {more} more are links that leave the set, and were followed")
            }
        });
    }
}

/// A test with no answer, and no names yet for its outputs.
fn bare_test(root: &Root, path: &Path, input: Source) -> Test {
    Test {
        name: printable_path(&root.name(path)),
        path: root.below(path),
        visible: root.visible(path),
        mirror: root.mirror(path),
        input,
        answer: None,
        answer_mirror: PathBuf::new(),
        stem: PathBuf::new(),
    }
}

/// The [`Test::stem`] and the [`Test::answer_mirror`] of `input`. `answer` is where the set keeps
/// its answer or would, if the set shows that.
fn output_names(
    input: &Candidate,
    naming: Option<usize>,
    answer: Option<PathBuf>,
) -> (PathBuf, PathBuf) {
    // A file that was given by its path may be of any type, unless a pattern explains its end.
    let has_layout_answer = |answer: &PathBuf| layout::role(answer) == Role::Answer;
    let has_own_type = input.origin == Origin::Named
        && (naming.is_none() || answer.as_ref().is_some_and(has_layout_answer));
    let stem = if has_own_type || layout::has_file_type(input.mirror) {
        layout::stem(input.mirror)
    } else {
        input.mirror.to_owned()
    };
    let answer = answer.unwrap_or_else(|| {
        if has_own_type || layout::is_named_like_input(input.path) {
            layout::usual_answer(input.mirror)
        } else {
            stem.with_added_extension("out")
        }
    });
    (stem, answer)
}

fn why_spare<'a>(file: &'a FoundFile, patterns: &Patterns) -> &'a str {
    let format =
        has_archive_extension(&file.path).then(|| file.source.format_at(&file.path).ok().flatten());
    file.source.fault().unwrap_or(match patterns {
        _ if format == Some(Some(Format::Zip)) => "a zip, which is opened only when it is named",
        _ if format.flatten().is_some() => "an archive, which is opened only when it is named",
        _ if format.is_some() => "a compressed file, which is read only once it is unpacked",
        Patterns::Inputs(_) | Patterns::Both(..) => "it does not match --inputs",
        Patterns::Inferred if layout::role(&file.path) == Role::Bare => {
            "not named like a test, and with no answer beside it"
        }
        Patterns::Inferred => "not named like a test",
    })
}

/// Such as an `answers.zip`, which stays closed if it lies beside loose tests.
fn is_archive_of_answers(path: &Path) -> bool {
    has_archive_extension(path) && folder_name(path).file_name().is_some_and(pairing::names_answers)
}

/// Compilers name their work `a.out`, `sol` and `libx.a`. Names with a number are not worth opening.
pub(super) fn is_compiled(file: &FoundFile) -> bool {
    let name = file.path.file_name().unwrap_or_default();
    !name.as_bytes().iter().any(u8::is_ascii_digit)
        && matches!(&head_of(4, |out| file.source.copy_to(out))[..], b"\x7fELF" | b"!<ar")
}
