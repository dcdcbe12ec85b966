//! The order of clubs that earns most sweets.
//!
//! All n clubs are attended, one at a time and prerequisites first. If the i-th has the number j,
//! it pays nⁱ⁻¹ · j sweets. An input is n, and then for each club its count of prerequisites and
//! their numbers.
//!
//! ```
//! use solverd::clubs;
//!
//! let input = clubs::parse(b"4\n1 4\n0\n0\n0\n")?;
//! assert_eq!(clubs::solve(&input)?.order(), [4, 1, 2, 3]);
//! assert!(clubs::check(&input, b"2 3 4 1\n").is_err());
//! # Ok::<(), solverd::Diagnostic>(())
//! ```

mod club_set;
mod edits;
mod generate;
mod lookahead;
mod prerequisites;
mod prove;
mod read;
mod solve;

use std::fmt;

use super::output::OutputReader;
use super::{Edit, MOST_GENERATED, Problem, Recipe, Rejection, Secret, unproven};
use crate::job::{Deadline, Refusal, Trace};
use crate::sys::memory;
use crate::text::{Diagnostic, Mark, Strict, Text, push_line};
use prerequisites::Prerequisites;
use solve::Cycle;

const MOST_CLUBS: u32 = 10_000_000;
const STATEMENT_CLUBS: u32 = 100_000;
const STATEMENT_NEEDS: usize = 200_000;

/// The clubs and what each needs.
#[derive(Clone, Debug)]
pub struct Input(Prerequisites);

/// The best order. It displays as the text of an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer(Vec<u32>);

/// Reads an input of up to 10,000,000 clubs.
///
/// # Errors
/// If the text is not a whole input, or names a club that does not exist.
pub fn parse(file: &[u8]) -> Result<Input, Diagnostic> {
    read::lenient(&Text::decode(file)?).map(Input)
}

/// Finds the best order and proves it, in O(n + Σk) time.
///
/// # Errors
/// If the prerequisites form a cycle.
pub fn solve(Input(prerequisites): &Input) -> Result<Answer, Diagnostic> {
    let order =
        solve::best_order(prerequisites).map_err(|cycle| Diagnostic::new(cycle.to_string()))?;
    prove::prove(prerequisites, &order).map_err(unproven)?;
    Ok(Answer(order))
}

/// Accepts the best order and no other, in O(n + Σk) time.
///
/// # Errors
/// If `output` is malformed, invalid or worse than the best.
pub fn check(Input(prerequisites): &Input, output: &[u8]) -> Result<(), Diagnostic> {
    Ok(check_output(prerequisites, &Text::decode_answer(output)?)?)
}

impl Answer {
    /// The numbers of the clubs, from 1, in the order of attendance.
    pub fn order(&self) -> &[u32] {
        &self.0
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut text = memory::about_to_fill(self.0.len() * (self.0.len().ilog10() as usize + 2));
        push_line(&mut text, self.0.iter().copied());
        text
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.to_bytes()))
    }
}

fn check_output(prerequisites: &Prerequisites, output: &Text) -> Result<(), Rejection> {
    let mut reader = OutputReader::new(output);
    let order = reader.numbers(prerequisites.clubs() as usize, None, "a club")?;
    reader.end()?;
    let order: Vec<_> = order.into_iter().map(i32::cast_unsigned).collect();
    prove::prove(prerequisites, &order)
        .map_err(|flaw| reader.wrong(Mark::FIRST.plus(flaw.place()), flaw.to_string()))
}

const CYCLE_LABEL: &str = "the cycle starts here";

/// The best order, or the cycle that `input` has instead.
fn order_of(prerequisites: &Prerequisites, input: &Text) -> Result<Vec<u32>, Refusal> {
    let located = |cycle: Cycle| {
        input.scan().error_at(read::mark_of(prerequisites, &cycle), cycle.to_string(), CYCLE_LABEL)
    };
    Ok(solve::best_order(prerequisites).map_err(located)?)
}

pub(super) struct Clubs;

const BOUNDS: [&str; 4] = ["n = 1", "n = 100000", "k = n − 1", "Σk = 200000"];

impl Problem for Clubs {
    fn name(&self) -> &'static str {
        "clubs"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["makhovnyky", "гуртки", "кружки"]
    }

    fn statement(&self) -> &'static str {
        include_str!("statement.txt")
    }

    fn bounds(&self) -> &'static [&'static str] {
        &BOUNDS
    }

    fn recognise(&self, input: &Text) -> Result<(), Diagnostic> {
        input.scan().first_line_holds(1, "just `n`")?;
        read::as_written(input).map(drop)
    }

    fn fits_start(&self, input: &Text) -> bool {
        input.scan().first_line_holds(1, "just `n`").is_ok()
    }

    fn memory_needed(&self, clubs: u64, numbers: u64) -> u64 {
        36 * clubs.min(MOST_CLUBS.into()) + 8 * numbers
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
        let prerequisites = trace.time("parse", || read::lenient(input))?;
        deadline.check()?;
        let order = trace.time("solve", || order_of(&prerequisites, input))?;
        deadline.check()?;
        trace.time("prove", || prove::prove(&prerequisites, &order)).map_err(unproven)?;
        let clubs = prerequisites.clubs();
        trace.reach(
            BOUNDS,
            [
                clubs == 1,
                clubs >= STATEMENT_CLUBS,
                clubs > 1 && prerequisites.longest() >= clubs as usize - 1,
                prerequisites.all().len() >= STATEMENT_NEEDS,
            ],
        );
        // The text of the answer can then have this memory, whose pages are already there.
        drop(prerequisites);
        Ok(Answer(order).to_bytes())
    }

    fn check(&self, input: &Text, output: &Text, _: Deadline) -> Result<(), Rejection> {
        let prerequisites = read::lenient(input).map_err(Refusal::from)?;
        order_of(&prerequisites, input)?;
        check_output(&prerequisites, output)
    }

    fn validate(&self, input: &[u8]) -> Result<(), Diagnostic> {
        let mut input = Strict::new(input);
        let prerequisites = read::strict(&mut input)?;
        solve::best_order(&prerequisites).map(drop).map_err(|cycle| {
            input.error_at(read::mark_of(&prerequisites, &cycle), cycle.to_string(), CYCLE_LABEL)
        })
    }

    fn shapes(&self) -> &'static [(&'static str, &'static str)] {
        generate::SHAPES
    }

    fn second_dimension(&self) -> &'static str {
        "edges"
    }

    fn generate(&self, recipe: Recipe) -> Result<Vec<u8>, String> {
        let n = recipe.checked_size(STATEMENT_CLUBS, MOST_CLUBS)?;
        let most = generate::most_edges(n).min(MOST_GENERATED);
        let edges = recipe.checked_second(0..=most, "a number of prerequisites")?;
        Ok(generate::generate(recipe.seed, n, edges, recipe.shape))
    }

    fn samples(&self) -> Vec<String> {
        generate::SAMPLES.map(String::from).into()
    }

    fn secrets(&self) -> &'static [Secret] {
        generate::SECRETS
    }

    fn largest_size(&self) -> usize {
        STATEMENT_CLUBS as usize
    }

    fn explore(&self, seed: u64, size: usize) -> Vec<u8> {
        generate::explore(seed, size)
    }

    fn edits(&self, input: &[u8]) -> Vec<Edit> {
        read::strict(&mut Strict::new(input))
            .ok()
            .and_then(|prerequisites| edits::edits(&prerequisites))
            .unwrap_or_default()
    }
}
