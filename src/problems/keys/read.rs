//! Reads an input case by case, either as people save it or as the statement has it.

use fearless_simd::Level;

use super::case::Case;
use super::cost::{self, MAX_NINES, STEPS};
use super::matrix::{Draft, Matrix};
use super::{MOST_KEYS, STATEMENT_KEYS};
use crate::text::{Diagnostic, Format, Line, Mark, Scanner, Strict, Text};

const FORMAT: Format = Format::Decimals(skim);

/// A text with room for this many numbers has several probabilities for each entry of the table.
const LONG_TEXT: usize = 16 * STEPS as usize;

const NO_CLOSING_ZERO: &str = "the closing 0 is missing, so the file may have been cut short";

/// The cases of a text. Only one is in memory at a time.
pub(super) struct Cases<'t> {
    text: &'t Text<'t>,
    scanner: Scanner<'t>,
    level: Level,
    /// Whether a table of costs is worth making.
    is_long: bool,
    /// The number of the last case that was begun, from 1.
    pub(super) number: usize,
    /// The least and the greatest probability so far, in steps.
    pub(super) extremes: (u32, u32),
}

impl<'t> Cases<'t> {
    pub(super) fn new(text: &'t Text, level: Level) -> Self {
        let mut scanner = text.scan_decimals(skim);
        let is_long = scanner.room() > LONG_TEXT;
        Self { text, scanner, level, is_long, number: 0, extremes: (STEPS, 0) }
    }

    /// The next case, or `None` after the closing `0`.
    pub(super) fn next(&mut self) -> Result<Option<Matrix>, Diagnostic> {
        self.number += 1;
        let size = size_of_case(&mut self.scanner, self.number);
        let case = size.and_then(|size| size.map(|size| self.matrix(size)).transpose());
        let case = case.map_err(|error| {
            FORMAT.likely_mistake(self.text).unwrap_or_else(|| blame_line(&self.scanner, error))
        })?;
        if case.is_none() {
            FORMAT.refuse_data_in_titles(self.text)?;
        }
        Ok(case)
    }

    fn matrix(&mut self, size: usize) -> Result<Matrix, Diagnostic> {
        let (scanner, case) = (&mut self.scanner, self.number);
        let (mut draft, mut largest) = (Draft::new(size), 0);
        let (mut steps, mut finer) = (vec![0; size], Vec::new());
        let start = scanner.mark();
        let of_steps = if self.is_long { cost::look_up } else { cost::of_steps };
        for keyhole in 0..size {
            let what = format_args!("a probability of row {} of case {case}", keyhole + 1);
            scanner.probabilities(&mut steps, &mut finer, what)?;
            let costs = draft.row(keyhole);
            let row = of_steps(self.level, &steps, costs);
            largest = largest.max(row.largest);
            self.extremes = (self.extremes.0.min(row.steps.0), self.extremes.1.max(row.steps.1));
            for &(key, decimals) in &finer {
                costs[key] = cost::of_decimals(decimals.digits()).ok_or_else(|| {
                    let message = format!("a probability starts with more than {MAX_NINES} nines");
                    scanner.error_at(start.plus(keyhole * size + key), message, "write it as 1")
                })?;
                largest = largest.max(costs[key]);
            }
        }
        draft.finish(largest).ok_or_else(|| {
            let message = format!("case {case} has too many probabilities that are all but 1");
            scanner.error_at(start, message, "write those as 1")
        })
    }
}

pub(super) fn likely_mistake(text: &Text) -> Option<Diagnostic> {
    let error = skim(&mut text.scan_decimals(skim)).err()?;
    FORMAT.likely_mistake(text).or((error.message() == NO_CLOSING_ZERO).then_some(error))
}

/// Whether the text begins with the size of a case and a row of that many probabilities.
pub(super) fn has_a_first_row(text: &Text) -> bool {
    let mut scanner = text.scan_decimals(skim);
    let Ok(Some(size)) = size_of_case(&mut scanner, 1) else { return false };
    scanner.probabilities(&mut vec![0; size], &mut Vec::new(), "a probability").is_ok()
}

/// Reads a whole input and keeps nothing.
pub(super) fn skim(scanner: &mut Scanner) -> Result<(), Diagnostic> {
    let mut case = 1;
    while let Some(size) = size_of_case(scanner, case)? {
        let (mut steps, mut finer) = (vec![0; size], Vec::new());
        for row in 1..=size {
            let what = format_args!("a probability of row {row} of case {case}");
            scanner.probabilities(&mut steps, &mut finer, what)?;
        }
        case += 1;
    }
    Ok(())
}

/// The N of a case for which the text has room, or `None` at the closing `0`.
fn size_of_case(scanner: &mut Scanner, case: usize) -> Result<Option<usize>, Diagnostic> {
    if scanner.is_at_end() {
        let error = scanner.error_at(Mark::END, NO_CLOSING_ZERO, "expected another case, or 0");
        return Err(error.with_help("if the file is whole, add a last line with 0"));
    }
    let what = format_args!("the number of keys of case {case}, or the closing 0");
    match u64::from(scanner.integer(0..=MOST_KEYS, what)?) {
        0 => scanner.end("the closing 0").map(|()| None),
        size => {
            scanner.require(size * size, format_args!("{size} rows of {size} for case {case}"))?;
            Ok(Some(size as usize))
        }
    }
}

fn blame_line(scanner: &Scanner, error: Diagnostic) -> Diagnostic {
    let (mut size, mut rows_left) = (None, 0);
    scanner.blame_line(error, |Line { first, .. }| {
        if rows_left > 0 {
            rows_left -= 1;
            return size;
        }
        rows_left = first.filter(|_| size != Some(0))? as usize;
        size = Some(rows_left);
        Some(1)
    })
}

/// The next case with the mark of its first probability, or `None` after the closing `0`.
pub(super) fn strict(input: &mut Strict) -> Result<Option<(Case, Mark)>, Diagnostic> {
    let size = input.integer(0..=STATEMENT_KEYS, "the number of keys, or the closing 0")? as usize;
    input.newline()?;
    if size == 0 {
        return input.end().map(|()| None);
    }
    let (mark, mut steps) = (input.mark(), Vec::new());
    for _ in 0..size {
        steps.extend(input.line(size, |input| input.probability(1..=STEPS - 1, "a probability"))?);
    }
    Ok(Some((Case { size, steps }, mark)))
}
