//! The built-in problems. A new one is a folder here and a line in [`ALL`].
//!
//! Nothing in this module or below it does I/O.

pub mod bincoin;
pub mod clubs;
pub(crate) mod edit;
pub mod keys;
mod output;
pub(crate) mod random;
mod recipe;

use std::fmt::Display;

use crate::job::{Deadline, Refusal, Trace};
use crate::text::{Diagnostic, Text};
use edit::Edit;
use recipe::Secret;
pub(crate) use recipe::{BuiltInTest, MIXED, Recipe};

/// The most numbers to generate. More would not fit in the default `limits.input_size`.
const MOST_GENERATED: usize = 30_000_000;

static ALL: &[&dyn Problem] = &[&keys::Keys, &bincoin::Bincoin, &clubs::Clubs];

pub(crate) fn all() -> impl Iterator<Item = &'static dyn Problem> {
    ALL.iter().copied()
}

/// The problem that answers to `name`, in any letter case.
pub(crate) fn find(name: &str) -> Option<&'static dyn Problem> {
    let name = name.to_lowercase();
    all().find(|problem| problem.name() == name || problem.aliases().contains(&name.as_str()))
}

/// Everything that the commands need from a built-in problem.
pub(crate) trait Problem: Sync {
    fn name(&self) -> &'static str;

    /// Its other names, in lower case.
    fn aliases(&self) -> &'static [&'static str];

    /// What the problem asks, its formats and its limits, as lines of plain text.
    fn statement(&self) -> &'static str;

    /// The limits of the statement that a thorough test set reaches, such as `n = 100000`.
    fn bounds(&self) -> &'static [&'static str];

    /// Whether `input`, which nothing has named, is a complete input of this problem.
    fn recognise(&self, input: &Text) -> Result<(), Diagnostic>;

    /// Whether `input` starts as one of this problem does, which takes no time to tell. If it does
    /// and [`Problem::answer`] succeeds, then [`Problem::recognise`] must succeed too.
    fn fits_start(&self, input: &Text) -> bool;

    /// The most bytes that answering or checking allocates, for an input that begins with the number
    /// `first` and holds no more than `numbers` numbers.
    fn memory_needed(&self, first: u64, numbers: u64) -> u64;

    /// The mistake in `input`, if a single one is all that keeps it from being an input of this problem.
    fn likely_mistake(&self, input: &Text) -> Option<Diagnostic>;

    /// Parses, solves and proves, and records in `trace` the notes, bounds and time of each step.
    fn answer(
        &self,
        input: &Text,
        deadline: Deadline,
        trace: &mut Trace,
    ) -> Result<Vec<u8>, Refusal>;

    /// Accepts every right answer to `input`, and no other.
    fn check(&self, input: &Text, output: &Text, deadline: Deadline) -> Result<(), Rejection>;

    /// Holds `input` to the statement's limits, layout and promises, byte for byte.
    fn validate(&self, input: &[u8]) -> Result<(), Diagnostic>;

    /// The shapes that [`Problem::generate`] makes, each with a description. The first is the default.
    fn shapes(&self) -> &'static [(&'static str, &'static str)];

    /// The flag of `generate` that sets [`Recipe::second`], without its dashes.
    fn second_dimension(&self) -> &'static str;

    /// An input that depends on `recipe` alone. An error says which sizes are possible.
    fn generate(&self, recipe: Recipe) -> Result<Vec<u8>, String>;

    /// The inputs that illustrate the statement.
    fn samples(&self) -> Vec<String>;

    /// How the other tests are generated, the small ones first.
    fn secrets(&self) -> &'static [Secret];

    /// The test that one of [`Problem::secrets`] describes.
    fn secret_test(&self, index: usize) -> Option<BuiltInTest> {
        recipe::secret_test(self, index)
    }

    /// The problem's own test set: the samples, and then the secret tests. All are legal, and
    /// together they reach every one of [`Problem::bounds`].
    fn tests(&self) -> Vec<BuiltInTest> {
        recipe::test_set(self)
    }

    /// The most keys, employees or clubs that the statement allows.
    fn largest_size(&self) -> usize;

    /// A legal input of about `size`, in which `seed` chooses everything else.
    fn explore(&self, seed: u64, size: usize) -> Vec<u8>;

    /// The ways to simplify a legal `input`. Those that take most away come first.
    fn edits(&self, input: &[u8]) -> Vec<Edit>;
}

/// Why an output was not accepted.
#[derive(Debug)]
pub(crate) enum Rejection {
    /// The input has no answer, or the check ran out of time, so no output can be checked.
    Unjudged(Refusal),
    /// The output does not have the form of an answer.
    Malformed(Diagnostic),
    /// The output is invalid, or worse than the best.
    Wrong(Diagnostic),
}

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        Self::Unjudged(refusal)
    }
}

impl From<Rejection> for Diagnostic {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Unjudged(refusal) => refusal.diagnostic,
            Rejection::Malformed(why) | Rejection::Wrong(why) => why,
        }
    }
}

/// What is given in place of an answer that has failed its proof.
fn unproven(flaw: impl Display) -> Refusal {
    Refusal::bug(format!("the answer failed its proof: {flaw}"))
}
