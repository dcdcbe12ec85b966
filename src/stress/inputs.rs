//! Where the inputs of a search come from.

use std::borrow::Cow;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::candidate::Candidate;
use super::outcome::Fault;
use super::programs::Programs;
use super::schedule;
use crate::judge::Loaded;
use crate::package::{Data, Test};
use crate::problems::Problem;
use crate::text::{plain_bytes, printable_path};

/// Each `--seed` has this many seeds of the generator to itself.
const GENERATOR_SEEDS: u128 = 1_000_000;

/// A sequence of inputs, each of which depends only on the seed and on its number.
pub(super) struct Inputs<'a> {
    programs: &'a Programs,
    source: Source<'a>,
    seed: u64,
    usual: Arc<Test>,
}

enum Source<'a> {
    BuiltIn(&'static dyn Problem),
    Generator,
    /// The package's own, the smallest first.
    Tests(Vec<&'a Test>),
}

/// An input that has to be legal.
pub(super) struct Drawn {
    pub(super) candidate: Candidate,
    /// What to call it if it is not.
    pub(super) name: String,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(programs: &'a Programs, seed: u64) -> Self {
        let source = match programs.built_in {
            _ if programs.has_generator() => Source::Generator,
            Some(problem) => Source::BuiltIn(problem),
            None => {
                let tests = programs.jury.package.tests.iter();
                let mut tests: Vec<_> = tests.filter(|test| size(test).is_some()).collect();
                tests.sort_by_key(|test| size(test));
                Source::Tests(tests)
            }
        };
        Self { programs, source, seed, usual: programs.usual_test() }
    }

    pub(super) fn count(&self) -> usize {
        match &self.source {
            Source::Tests(tests) => tests.len(),
            Source::BuiltIn(_) | Source::Generator => usize::MAX,
        }
    }

    pub(super) fn draw(&self, number: usize) -> Result<Drawn, Fault> {
        match &self.source {
            Source::BuiltIn(problem) => {
                let input = schedule::input(*problem, self.seed, number);
                Ok(self.drawn(input, format!("input {number} of the built-in generator")))
            }
            Source::Generator => {
                let seed = generator_seed(self.seed, number);
                let name = format!("what the generator makes of the seed {seed}");
                Ok(self.drawn(self.programs.generate(seed)?, name))
            }
            Source::Tests(tests) => read(tests[number]),
        }
    }

    /// A fresh input that may be smaller than `best`. `number` goes on from those that were drawn.
    pub(super) fn rival(&self, number: usize, best: &Candidate) -> Result<Candidate, Fault> {
        match self.source {
            Source::BuiltIn(problem) => {
                Ok(best.with_input(schedule::rival(problem, self.seed, number, &best.input)))
            }
            _ => Ok(self.draw(number)?.candidate),
        }
    }

    /// The test of the package that has this name, or else the file at this path.
    pub(super) fn named(&self, path: &Path) -> Result<Drawn, Fault> {
        let name = printable_path(path);
        if let Some(test) = self.programs.jury.package.tests.iter().find(|it| *it.name == name) {
            return read(test);
        }
        let unknown = |error| Fault::usage(format!("{name} is neither a test nor a file: {error}"));
        let file = fs::read(path).map_err(unknown)?;
        let input = if self.programs.built_in.is_some() { tidy(&file) } else { file };
        Ok(self.drawn(input, name))
    }

    fn drawn(&self, input: Vec<u8>, name: String) -> Drawn {
        Drawn { candidate: Candidate { input, like: Arc::clone(&self.usual) }, name }
    }
}

/// The size of an input that is there to be read.
fn size(test: &Test) -> Option<u64> {
    match &test.input {
        Data::Stored(source) => Some(source.size()),
        Data::Bytes(bytes) => Some(bytes.len() as u64),
        Data::Generated(_) | Data::Solved => None,
    }
}

fn read(test: &Test) -> Result<Drawn, Fault> {
    let mut like = test.clone();
    like.answer = None;
    let name = format!("the test {}", test.name);
    let unreadable = |why| Fault::Jury { message: format!("{name}: {why}"), input: None };
    let input = Cow::into_owned(Loaded::read(&like).map_err(unreadable)?.input);
    Ok(Drawn { candidate: Candidate { input, like: Arc::new(like) }, name })
}

/// A file as people save it, with the white space that a built-in validator asks for.
fn tidy(file: &[u8]) -> Vec<u8> {
    let mut tidy = Vec::new();
    for line in plain_bytes(file).split(|byte| matches!(byte, b'\n' | b'\r')) {
        let words: Vec<_> =
            line.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty()).collect();
        if !words.is_empty() {
            tidy.extend(words.join(&b' '));
            tidy.push(b'\n');
        }
    }
    tidy
}

/// 1, 2, 3 and so on for the seed 1. All are positive and fit a C `int`.
fn generator_seed(seed: u64, number: usize) -> u32 {
    let place = u128::from(seed.wrapping_sub(1)) * GENERATOR_SEEDS + number as u128;
    (place % i32::MAX as u128) as u32 + 1
}
