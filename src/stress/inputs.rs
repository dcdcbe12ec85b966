//! Where the inputs of a search come from.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::candidate::Candidate;
use super::outcome::Fault;
use super::programs::{NO_REFERENCE, Programs, size};
use super::schedule;
use crate::judge::OpenTest;
use crate::package::{Data, Test};
use crate::problems::Problem;
use crate::sandbox::Blob;
use crate::text::{plain_bytes, printable_path};

/// Each `--seed` has this many seeds of the generator to itself.
const GENERATOR_SEEDS: u128 = 1_000_000;

/// A sequence of inputs, each of which depends only on the seed and on its number.
pub(super) struct Inputs<'a> {
    programs: &'a Programs,
    /// These come first, the smallest first.
    tests: Vec<&'a Test>,
    /// What follows them without end.
    source: Option<Source>,
    seed: u64,
    usual: Arc<Test>,
}

#[derive(Clone, Copy)]
enum Source {
    BuiltIn(&'static dyn Problem),
    Generator,
}

/// An input that has to be legal.
pub(super) struct Drawn {
    pub(super) candidate: Candidate,
    /// What to call it if it is not.
    pub(super) name: String,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(programs: &'a Programs, seed: u64) -> Self {
        let source = if programs.has_generator() {
            Some(Source::Generator)
        } else {
            programs.built_in.map(Source::BuiltIn)
        };
        // The schedule of a built-in problem has its own places for the secret tests.
        let comes_first = |test: &&Test| match test.input {
            Data::Stored(_) => true,
            Data::Bytes(_) => test.is_sample || programs.built_in.is_none(),
            Data::Generated(_) | Data::Solved => false,
        };
        let mut tests: Vec<_> = programs.package.tests.iter().filter(comes_first).collect();
        tests.sort_by_key(|test| size(&test.input));
        Self { programs, tests, source, seed, usual: programs.usual_test() }
    }

    /// `usize::MAX` if there is no end to them.
    pub(super) fn count(&self) -> usize {
        if self.source.is_some() { usize::MAX } else { self.tests.len() }
    }

    pub(super) fn is_generated(&self, number: usize) -> bool {
        number >= self.tests.len() && matches!(self.source, Some(Source::Generator))
    }

    pub(super) fn draw(&self, number: usize) -> Result<Drawn, Fault> {
        let Some(number) = number.checked_sub(self.tests.len()) else {
            return self.read(self.tests[number]);
        };
        if let Some(Source::BuiltIn(problem)) = self.source {
            let input = schedule::input(problem, self.seed, number);
            return Ok(self.drawn(input, format!("input {number} of the built-in generator")));
        }
        let seed = generator_seed(self.seed, number);
        let name = format!("what the generator makes of the seed {seed}");
        Ok(self.drawn(self.programs.generate(seed)?, name))
    }

    /// A fresh input that may be smaller than `best`. `number` goes on from those that were drawn.
    pub(super) fn rival(&self, number: usize, best: &Candidate) -> Result<Candidate, Fault> {
        match self.source {
            Some(Source::BuiltIn(problem)) => {
                Ok(best.with_input(schedule::rival(problem, self.seed, number, &best.input)))
            }
            _ => Ok(self.draw(number)?.candidate),
        }
    }

    /// The test of the package that has this name, or else the file at this path.
    pub(super) fn named(&self, path: &Path) -> Result<Drawn, Fault> {
        let name = printable_path(path);
        if let Some(test) = self.programs.package.tests.iter().find(|test| *test.name == name) {
            return self.read(test);
        }
        let unknown = |error| Fault::usage(format!("{name} is neither a test nor a file: {error}"));
        let file = fs::read(path).map_err(unknown)?;
        if !self.programs.can_judge_new_inputs() {
            return Err(Fault::usage(NO_REFERENCE));
        }
        Ok(self.drawn(self.as_validated(&file), name))
    }

    fn read(&self, test: &Test) -> Result<Drawn, Fault> {
        let mut like = test.clone();
        like.answer.take_if(|answer| matches!(answer, Data::Solved));
        let name = format!("the test {}", test.name);
        let unreadable = |why| Fault::Jury { message: format!("{name}: {why}"), input: None };
        let OpenTest { input, answer, .. } = match OpenTest::open(&like) {
            Ok(opened) => opened,
            Err(why) => return Err(unreadable(why.of_the_jury()?)),
        };
        let (input, answer) =
            (self.as_validated(&input.into_vec()?), answer.map(Blob::into_vec).transpose()?);
        Ok(Drawn { candidate: Candidate { input, answer, like: Arc::new(like) }, name })
    }

    fn as_validated(&self, file: &[u8]) -> Vec<u8> {
        if self.programs.built_in.is_some() { tidy(file) } else { file.to_vec() }
    }

    fn drawn(&self, input: Vec<u8>, name: String) -> Drawn {
        Drawn { candidate: Candidate { input, answer: None, like: Arc::clone(&self.usual) }, name }
    }
}

/// A file as people save it, with the white space that a built-in validator asks for.
fn tidy(file: &[u8]) -> Vec<u8> {
    let mut tidy = Vec::new();
    for line in plain_bytes(file).split(|byte| matches!(byte, b'\n' | b'\r')) {
        let words: Vec<_> =
            line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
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
