//! The safest way to put N keys in N keyholes.
//!
//! Key j in keyhole i sets off a bomb with probability p(i, j), and the product of all 1 − p is to
//! be as large as it can be. An input is any number of cases, each N and then N rows of N
//! probabilities, and a closing `0`.
//!
//! An answer is right when no other beats it by a factor of 1 + 10⁻¹⁰, or of 1 + N · 10⁻¹² beyond
//! N = 100.
//!
//! ```
//! use solverd::keys;
//!
//! let input = keys::parse(b"2\n0.4 0.5\n0.5 0.6\n0\n")?;
//! assert_eq!(keys::solve(&input)?.cases(), [[2, 1]]);
//! assert!(keys::check(&input, b"1\n2\n").is_err());
//! # Ok::<(), solverd::Diagnostic>(())
//! ```

mod auction;
mod case;
mod check;
mod cost;
mod edits;
mod generate;
#[cfg(test)]
mod hard_families;
mod kernels;
mod matrix;
mod meter;
mod paths;
mod prices;
mod proof;
mod read;
mod runner_up;
mod solve;

use std::fmt;

use fearless_simd::Level;

use super::output::OutputReader;
use super::{Edit, MOST_GENERATED, Problem, Recipe, Rejection, Secret, unproven};
use crate::job::{Deadline, Refusal, Trace};
use crate::text::{Diagnostic, Strict, Text, push_numbers};
use matrix::Matrix;
use proof::Assignment;
use read::Cases;

const MOST_KEYS: u32 = 5000;
const STATEMENT_KEYS: u32 = 100;

/// The cases of an input.
#[derive(Debug)]
pub struct Input(Vec<Matrix>);

/// The safest assignment for each case. It displays as the text of an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer(Vec<Vec<u32>>);

/// Reads an input of up to 5,000 keys a case.
///
/// # Errors
/// If the text is not a whole input, or has a probability outside 0 to 1.
pub fn parse(file: &[u8]) -> Result<Input, Diagnostic> {
    let text = Text::decode(file)?;
    let mut cases = Cases::new(&text, Level::new());
    std::iter::from_fn(|| cases.next().transpose()).collect::<Result<_, _>>().map(Input)
}

/// Finds the safest assignments and proves them, in O(N³) time a case.
///
/// # Errors
/// Only if a proof fails, which would be a bug.
pub fn solve(Input(cases): &Input) -> Result<Answer, Diagnostic> {
    let best = |matrix| proven(matrix, Deadline::NEVER, &mut Trace::default());
    let cases = cases.iter().map(|matrix| Ok(numbered(&best(matrix)?)));
    cases.collect::<Result<_, _>>().map(Answer)
}

/// Accepts every right answer and no other, in O(N³) time a case.
///
/// # Errors
/// If `output` is malformed, uses a key twice, or is less safe than it could be.
pub fn check(Input(cases): &Input, output: &[u8]) -> Result<(), Diagnostic> {
    let output = Text::decode_answer(output)?;
    let mut reader = OutputReader::new(&output);
    for (number, matrix) in (1..).zip(cases) {
        check_case(&mut reader, number, matrix, Deadline::NEVER)?;
    }
    Ok(reader.end()?)
}

impl Answer {
    /// For each case, the key for each keyhole in turn. Keys count from 1.
    pub fn cases(&self) -> &[Vec<u32>] {
        &self.0
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.0.iter().for_each(|keys| push_case(&mut text, keys));
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

fn push_case(text: &mut Vec<u8>, keys: &[u32]) {
    if !text.is_empty() {
        text.push(b'\n');
    }
    push_numbers(text, keys.iter().copied(), b'\n');
}

fn numbered(assignment: &Assignment) -> Vec<u32> {
    assignment.keys.iter().map(|&key| key as u32 + 1).collect()
}

fn proven(matrix: &Matrix, deadline: Deadline, trace: &mut Trace) -> Result<Assignment, Refusal> {
    let level = Level::new();
    let best = trace.time("solve", || solve::solve(level, matrix, deadline))?;
    trace.time("prove", || proof::verify(level, matrix, &best)).map_err(unproven)?;
    Ok(best)
}

fn check_case(
    reader: &mut OutputReader,
    number: usize,
    matrix: &Matrix,
    deadline: Deadline,
) -> Result<(), Rejection> {
    let best = proven(matrix, deadline, &mut Trace::default())?;
    check::against_best(reader, number, matrix, &best)
}

pub(super) struct Keys;

const BOUNDS: [&str; 4] = ["N = 1", "N = 100", "p = 0.00001", "p = 0.99999"];

impl Problem for Keys {
    fn name(&self) -> &'static str {
        "keys"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["keyholes", "treasure", "ключі"]
    }

    fn statement(&self) -> &'static str {
        include_str!("statement.txt")
    }

    fn bounds(&self) -> &'static [&'static str] {
        &BOUNDS
    }

    fn recognise(&self, input: &Text) -> Result<(), Diagnostic> {
        let first = || input.scan_decimals(read::skim);
        first().integer(1..=MOST_KEYS, "the number of keys of case 1")?;
        read::skim(&mut first())
    }

    fn fits_start(&self, input: &Text) -> bool {
        read::has_a_first_row(input)
    }

    fn memory_needed(&self, _: u64, numbers: u64) -> u64 {
        // A later case may be larger than the first, and take nearly all the numbers.
        9 * numbers
    }

    fn likely_mistake(&self, input: &Text) -> Option<Diagnostic> {
        read::likely_mistake(input)
    }

    fn answer(
        &self,
        input: &Text,
        deadline: Deadline,
        trace: &mut Trace,
    ) -> Result<Vec<u8>, Refusal> {
        let mut cases = Cases::new(input, Level::new());
        let mut text = Vec::new();
        // The first case that is sure to explode, and the number of later ones.
        let mut doomed = None;
        let (mut smallest, mut largest) = (usize::MAX, 0);
        while let Some(matrix) = trace.time("parse", || cases.next())? {
            let best = proven(&matrix, deadline, trace)?;
            if matrix.total(&best.keys).is_none() {
                doomed = Some(doomed.map_or((cases.number, 0), |(first, more)| (first, more + 1)));
            }
            (smallest, largest) = (smallest.min(matrix.size()), largest.max(matrix.size()));
            push_case(&mut text, &numbered(&best));
        }
        if let Some((first, more)) = doomed {
            let others = if more == 0 { String::new() } else { format!(" and {more} more") };
            trace
                .notes
                .push(format!("in case {first}{others}, every assignment is sure to explode"));
        }
        let (least, greatest) = cases.extremes;
        trace.reach(
            BOUNDS,
            [
                smallest == 1,
                largest >= STATEMENT_KEYS as usize,
                least <= 1,
                greatest >= cost::STEPS - 1,
            ],
        );
        Ok(text)
    }

    fn check(&self, input: &Text, output: &Text, deadline: Deadline) -> Result<(), Rejection> {
        let (mut cases, mut reader) = (Cases::new(input, Level::new()), OutputReader::new(output));
        let mut verdict = Ok(());
        // A bad input outweighs a wrong output, so the cases after a wrong one are still read.
        while let Some(matrix) = cases.next().map_err(Refusal::from)? {
            verdict =
                verdict.and_then(|()| check_case(&mut reader, cases.number, &matrix, deadline));
        }
        verdict.and_then(|()| reader.end())
    }

    fn validate(&self, input: &[u8]) -> Result<(), Diagnostic> {
        let mut input = Strict::new(input);
        while let Some((case, start)) = read::strict(&mut input)? {
            let matrix = Matrix::of_steps(Level::new(), case.size, &case.steps);
            let best = proven(&matrix, Deadline::NEVER, &mut Trace::default())?;
            if let Some(runner_up::RunnerUp { margin, keyhole }) =
                runner_up::too_close(&matrix, &best)
            {
                let message = format!(
                    "the best assignment must win by a factor of 1.00001, and it wins by {:.8}",
                    1.0 + margin
                );
                let mark = start.plus(keyhole * matrix.size() + best.keys[keyhole]);
                return Err(input.error_at(mark, message, "the second best does without this key"));
            }
        }
        Ok(())
    }

    fn shapes(&self) -> &'static [(&'static str, &'static str)] {
        generate::SHAPES
    }

    fn second_dimension(&self) -> &'static str {
        "cases"
    }

    fn generate(&self, recipe: Recipe) -> Result<Vec<u8>, String> {
        let size = recipe.checked_size(STATEMENT_KEYS, MOST_KEYS)?;
        let most = MOST_GENERATED / (size * size);
        let cases = recipe.checked_second(1..=most, "a number of cases")?;
        Ok(generate::generate(recipe.seed, size, cases, recipe.shape))
    }

    fn samples(&self) -> Vec<String> {
        generate::SAMPLES.map(String::from).into()
    }

    fn secrets(&self) -> &'static [Secret] {
        generate::SECRETS
    }

    fn largest_size(&self) -> usize {
        STATEMENT_KEYS as usize
    }

    fn explore(&self, seed: u64, size: usize) -> Vec<u8> {
        generate::explore(seed, size)
    }

    fn edits(&self, input: &[u8]) -> Vec<Edit> {
        let mut input = Strict::new(input);
        edits::edits(std::iter::from_fn(|| Some(read::strict(&mut input).ok()??.0)).collect())
    }
}
