//! A tree, recovered from its shuffled in-order walks.
//!
//! Each of n employees has zero or two subordinates. A record lists one subtree, chosen by a coin,
//! then the boss, then the other subtree. An input is `n k` and k records. Any tree that could
//! have produced them all is right.
//!
//! ```
//! use solverd::bincoin;
//!
//! let input = bincoin::parse(b"5 3\n3 1 4 2 5\n5 2 4 1 3\n4 1 3 2 5\n")?;
//! assert_eq!(bincoin::solve(&input)?.bosses(), [2, -1, 1, 1, 2]);
//! assert!(bincoin::check(&input, b"-1 1 1 2 2\n").is_err());
//! # Ok::<(), solverd::Diagnostic>(())
//! ```

mod edits;
mod generate;
mod prove;
mod read;
mod records;
mod solve;
mod tree;

use std::fmt;
use std::ops::RangeInclusive;

use super::output::OutputReader;
use super::{Edit, MOST_GENERATED, Problem, Recipe, Rejection, Secret, unproven};
use crate::job::{Deadline, Refusal, Trace};
use crate::text::{Diagnostic, Mark, Strict, Text, push_line};
use records::Records;

const MOST_EMPLOYEES: u32 = 1_000_000;
const STATEMENT_EMPLOYEES: u32 = 999;
const STATEMENT_RECORDS: RangeInclusive<u32> = 50..=100;

/// The records of a tree.
#[derive(Clone, Debug)]
pub struct Input(Records);

/// A tree that fits every record. It displays as the text of an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer(Vec<i32>);

/// Reads an input of up to 1,000,000 employees.
///
/// # Errors
/// If the text is not a whole input, n is even, or a record is no permutation.
pub fn parse(file: &[u8]) -> Result<Input, Diagnostic> {
    read::lenient(&Text::decode(file)?).map(Input)
}

/// Finds a tree and proves that it fits, in O(nk) time.
///
/// # Errors
/// If no tree fits.
pub fn solve(Input(records): &Input) -> Result<Answer, Diagnostic> {
    let bosses = tree_of(records, Deadline::NEVER, |_, message| Diagnostic::new(message))?;
    prove::prove(records, &bosses).map_err(unproven)?;
    Ok(Answer(bosses))
}

/// Accepts every tree that fits and no other, in O(nk) time.
///
/// # Errors
/// If `output` is malformed, is no tree, or could not have produced some record.
pub fn check(Input(records): &Input, output: &[u8]) -> Result<(), Diagnostic> {
    Ok(check_output(records, &Text::decode_answer(output)?)?)
}

impl Answer {
    /// The boss of each employee in turn, with -1 for the root. Employees count from 1.
    pub fn bosses(&self) -> &[i32] {
        &self.0
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(8 * self.0.len());
        push_line(&mut text, self.0.iter().copied());
        text
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.to_bytes()))
    }
}

fn check_output(records: &Records, output: &Text) -> Result<(), Rejection> {
    let mut reader = OutputReader::new(output);
    let bosses = reader.numbers(records.employees(), Some(tree::NO_BOSS), "a boss")?;
    reader.end()?;
    prove::prove(records, &bosses).map_err(|flaw| {
        reader.wrong(Mark::FIRST.plus(flaw.employee as usize - 1), flaw.to_string())
    })
}

const MISFIT_LABEL: &str = "the records above this one fit a tree";

/// A tree that fits, or what `locate` makes of the first record that rules every tree out.
fn tree_of(
    records: &Records,
    deadline: Deadline,
    locate: impl FnOnce(Mark, String) -> Diagnostic,
) -> Result<Vec<i32>, Refusal> {
    if let Some(bosses) = solve::find_tree(records, records.count()) {
        return Ok(bosses);
    }
    let misfit = solve::first_misfit(records, deadline)?;
    let message = format!("no tree fits record {} together with those before it", misfit + 1);
    Err(locate(read::mark_of(records, misfit), message).into())
}

fn within<'a>(input: &'a Text) -> impl FnOnce(Mark, String) -> Diagnostic + 'a {
    |mark, message| input.scan().error_at(mark, message, MISFIT_LABEL)
}

pub(super) struct Bincoin;

const BOUNDS: [&str; 4] = ["n = 1", "n = 999", "k = 50", "k = 100"];

impl Problem for Bincoin {
    fn name(&self) -> &'static str {
        "bincoin"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["бінкойн"]
    }

    fn statement(&self) -> &'static str {
        include_str!("statement.txt")
    }

    fn bounds(&self) -> &'static [&'static str] {
        &BOUNDS
    }

    fn recognise(&self, input: &Text) -> Result<(), Diagnostic> {
        input.scan().first_line_holds(2, "just `n k`")?;
        read::as_written(input).map(drop)
    }

    fn fits_start(&self, input: &Text) -> bool {
        input.scan().first_line_holds(2, "just `n k`").is_ok()
    }

    fn memory_needed(&self, employees: u64, numbers: u64) -> u64 {
        40 * employees.min(MOST_EMPLOYEES.into()) + 8 * numbers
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
        let records = trace.time("parse", || read::lenient(input))?;
        deadline.check()?;
        let bosses = trace.time("solve", || tree_of(&records, deadline, within(input)))?;
        trace.time("prove", || prove::prove(&records, &bosses)).map_err(unproven)?;
        let (n, k) = (records.employees() as u32, records.count() as u32);
        let (fewest, most) = STATEMENT_RECORDS.into_inner();
        trace.reach(BOUNDS, [n == 1, n >= STATEMENT_EMPLOYEES, k <= fewest, k >= most]);
        Ok(Answer(bosses).to_bytes())
    }

    fn check(&self, input: &Text, output: &Text, deadline: Deadline) -> Result<(), Rejection> {
        let records = read::lenient(input).map_err(Refusal::from)?;
        tree_of(&records, deadline, within(input))?;
        check_output(&records, output)
    }

    fn validate(&self, input: &[u8]) -> Result<(), Diagnostic> {
        let mut input = Strict::new(input);
        let records = read::strict(&mut input)?;
        tree_of(&records, Deadline::NEVER, |mark, why| input.error_at(mark, why, MISFIT_LABEL))?;
        Ok(())
    }

    fn shapes(&self) -> &'static [(&'static str, &'static str)] {
        generate::SHAPES
    }

    fn second_dimension(&self) -> &'static str {
        "k"
    }

    fn generate(&self, recipe: Recipe) -> Result<Vec<u8>, String> {
        let n = recipe.checked_size(STATEMENT_EMPLOYEES, MOST_EMPLOYEES)?;
        if n % 2 == 0 {
            return Err(format!("a tree has an odd size, and {n} is even"));
        }
        let count = recipe.checked_second(1..=MOST_GENERATED / n, "a number of records")?;
        Ok(generate::generate(recipe.seed, n, count, recipe.shape))
    }

    fn samples(&self) -> Vec<String> {
        vec![generate::sample()]
    }

    fn secrets(&self) -> &'static [Secret] {
        generate::SECRETS
    }

    fn largest_size(&self) -> usize {
        STATEMENT_EMPLOYEES as usize
    }

    fn explore(&self, seed: u64, size: usize) -> Vec<u8> {
        generate::explore(seed, size)
    }

    fn edits(&self, input: &[u8]) -> Vec<Edit> {
        read::strict(&mut Strict::new(input))
            .ok()
            .and_then(|records| edits::edits(&records))
            .unwrap_or_default()
    }
}
