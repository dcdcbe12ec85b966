//! The files that are being paired, and what has been decided about each.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::pattern::Naming;
use super::words::{Side, Split, Words, folder_side, is_among};
use crate::testset::archive::{has_archive_extension, is_document};

/// Programs, documents and settings. Packages have an `input.tex` beside an `output.tex`.
const NO_TEST_EXTENSIONS: &str = "c cc cpp cxx h hpp py pyc java class kt pas dpr rs go js cs hs rb \
    sh bat exe ctd viva tex md rst html css pdf doc png jpg jpeg svg gif yaml yml toml xml log desc \
    hint download statement";

/// Packages have an `input_validators/run` beside an `output_validators/run`.
const NO_TEST_WORDS: &str =
    "readme makefile license validator validators visualizer visualizers submissions";

/// What pairing knows of a file.
pub(crate) struct Candidate<'a> {
    /// Absolute, with an archive in the place of a folder.
    pub(crate) path: &'a Path,
    /// Its path from the folder or archive that was given, whose own name is the first word.
    pub(crate) mirror: &'a Path,
    /// The length of that name. Its words count for little, since a whole set may lie in `out/`.
    pub(crate) top: usize,
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// In a folder or an archive that was given.
    Found,
    /// Given by its own path, which makes it a test whatever it is called.
    Named,
    /// Beside what was given. It can be an answer, and is otherwise not mentioned.
    Neighbour,
}

impl<'a> Candidate<'a> {
    pub(super) fn bytes(&self) -> &'a [u8] {
        self.mirror.as_os_str().as_bytes()
    }

    pub(super) fn folder(&self) -> &'a [u8] {
        &self.bytes()[..memchr::memrchr(b'/', self.bytes()).unwrap_or(0)]
    }

    /// Whether the name of its folder says inputs or answers.
    pub(super) fn folder_side(&self) -> Option<Side> {
        folder_side(self.folder().rsplit(|&byte| byte == b'/').next()?)
    }

    pub(super) fn words(&self, split: Split) -> Words<'a> {
        Words::new(self.bytes(), split)
    }

    /// Whether its name has a number in it, or its folder's name is one.
    pub(super) fn has_number(&self) -> bool {
        let mut names = self.bytes()[self.top..].rsplit(|&byte| byte == b'/');
        names.next().is_some_and(|name| name.iter().any(u8::is_ascii_digit))
            || names
                .next()
                .is_some_and(|folder| !folder.is_empty() && folder.iter().all(u8::is_ascii_digit))
    }

    /// Whether words of role may make it a part of a test.
    pub(super) fn may_be_data(&self, words: &Words) -> bool {
        let mut own = words.list.iter().filter(|word| word.span.start >= self.top);
        let extension = self.mirror.extension().unwrap_or_default();
        !(is_among(extension.as_bytes(), NO_TEST_EXTENSIONS)
            || has_archive_extension(self.mirror)
            || is_document(self.mirror)
            || own.any(|word| is_among(words.text(word), NO_TEST_WORDS)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// Nothing has claimed it.
    Spare,
    /// An input. The numbers are those of its answer among the files, and of its naming.
    Test {
        answer: Option<usize>,
        naming: Option<usize>,
    },
    Answer,
    /// It fits a test that has a better answer.
    SecondAnswer,
    /// It looks like an answer, and fits no test.
    LostAnswer,
}

/// A naming, and the pairs that follow it.
pub(crate) struct NamingCount {
    pub(crate) naming: Naming,
    pub(crate) pairs: usize,
}

pub(super) struct PairingState<'a> {
    pub(super) files: &'a [Candidate<'a>],
    pub(super) fates: Vec<Fate>,
    pub(super) namings: Vec<NamingCount>,
    numbers: HashMap<Naming, usize>,
}

impl<'a> PairingState<'a> {
    pub(super) fn new(files: &'a [Candidate<'a>]) -> Self {
        let fates = vec![Fate::Spare; files.len()];
        Self { files, fates, namings: Vec::new(), numbers: HashMap::new() }
    }

    /// The files that nothing has claimed, with their numbers.
    pub(super) fn spare(&self) -> impl Iterator<Item = (usize, &'a Candidate<'a>)> {
        self.files.iter().enumerate().filter(|&(index, _)| self.fates[index] == Fate::Spare)
    }

    /// The number of `naming` in [`PairingState::namings`].
    pub(super) fn number(&mut self, naming: Naming) -> usize {
        *self.numbers.entry(naming).or_insert_with_key(|naming| {
            self.namings.push(NamingCount { naming: naming.clone(), pairs: 0 });
            self.namings.len() - 1
        })
    }

    pub(super) fn join(&mut self, input: usize, answer: usize, naming: Option<usize>) {
        self.fates[input] = Fate::Test { answer: Some(answer), naming };
        self.fates[answer] = Fate::Answer;
        if let Some(naming) = naming {
            self.namings[naming].pairs += 1;
        }
    }
}
