//! What a search finds: the tests, and the files that are part of none.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::root::Root;
use super::source::Source;

#[derive(Default)]
pub(crate) struct TestSet {
    /// The paths that were given.
    pub(crate) roots: Vec<Root>,
    /// In natural order. A folder or an archive that cannot be read is a test that cannot be.
    pub(crate) tests: Vec<Test>,
    /// How inputs and answers are named, such as `in/*.txt with out/*.txt`, commonest first.
    pub(crate) patterns: Vec<String>,
    /// What a person should know about the way in which the set was read.
    pub(crate) warnings: Vec<String>,
    pub(crate) leftovers: Leftovers,
}

impl TestSet {
    /// Whether answers found no test while tests found no answer, which must fail a run.
    pub(crate) fn has_lost_answers(&self) -> bool {
        !self.leftovers.answers_without_input.is_empty()
            && self.tests.iter().any(|test| test.answer.is_none())
    }
}

/// An input, with the set's own answer to it.
#[derive(Clone)]
pub(crate) struct Test {
    /// What reports call it: `set.zip/g1/1.in`. It is printable.
    pub(crate) name: String,
    /// Its path below the folder or archive that was given, or the name of a lone file: `g1/1.in`.
    pub(crate) path: PathBuf,
    /// As much of its path as may choose its problem, which is nothing above what was given.
    pub(crate) visible: PathBuf,
    /// Where it would lie in a copy of all that was given, with archives unpacked: `set/g1/1.in`.
    pub(crate) mirror: PathBuf,
    pub(crate) input: Source,
    pub(crate) answer: Option<Answer>,
    /// Where its answer lies, or would by the set's own pattern, as a path like `mirror`.
    pub(crate) answer_mirror: PathBuf,
    /// `mirror` without its file type: `set/1` for `set/1.in`, and all of `set/x.in.1a`.
    pub(crate) stem: PathBuf,
}

#[derive(Clone)]
pub(crate) struct Answer {
    /// What reports call it.
    pub(crate) name: String,
    pub(crate) source: Source,
}

impl Test {
    /// The input, and the answer if there is one.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> + Clone {
        std::iter::once(&self.input).chain(self.answer.as_ref().map(|answer| &answer.source))
    }

    /// The bytes in those files.
    pub(crate) fn size(&self) -> u64 {
        self.sources().map(Source::size).fold(0, u64::saturating_add)
    }
}

/// The files of a set that are part of no test, in natural order.
#[derive(Clone, Default)]
pub(crate) struct Leftovers {
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) answers_without_input: Vec<String>,
}

/// A file that was left out. Both texts are printable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Skipped {
    pub(crate) name: String,
    pub(crate) reason: String,
}
