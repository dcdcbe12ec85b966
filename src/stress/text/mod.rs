//! Edits for an input whose format is unknown: drops lines, words and letters, lowers numbers, and
//! changes a count together with what it seems to count.
//!
//! These are guesses. Only a validator can tell which of the results are inputs at all.

mod counted;
mod drop;
mod sheet;

use std::ops::Range;
use std::sync::Arc;

use crate::problems::edit::Edit;
use sheet::Sheet;

pub(super) fn edits(input: &[u8]) -> Vec<Edit> {
    let sheet = Arc::new(Sheet::of(input));
    let (lines, words) = (sheet.lines.len(), sheet.words().count());
    let letters = sheet.words().filter(|word| sheet::number(word).is_none()).map(Vec::len).sum();
    let lower = |to: fn(i64) -> i64| {
        Edit::of_runs(&sheet, words, move |sheet, run| with_numbers(sheet, run, to))
    };
    let powers_within = |(index, word): (usize, &Vec<u8>)| {
        let size = sheet::number(word).map_or(0, i64::saturating_abs);
        (0..i64::BITS - size.leading_zeros()).map(move |bit| (index, 1_i64 << bit))
    };
    let steps: Vec<_> = sheet.words().enumerate().flat_map(powers_within).collect();

    let mut edits = drop::edits(&sheet, counted::counts(&sheet));
    edits.extend([
        Edit::of_runs(&sheet, lines, |sheet, run| sheet.edited(|copy| copy.drop_lines(run))),
        Edit::of_runs(&sheet, words, without_words),
        Edit::of_runs(&sheet, letters, without_letters),
        lower(|_| 0),
        lower(|value| value.signum().abs()),
        lower(i64::saturating_abs),
        // Taking away each power of two, the largest first, finds the least value that still fails.
        Edit::of_each(&sheet, steps.len(), move |sheet, part| {
            let (word, step) = steps[part];
            with_numbers(sheet, word..word + 1, |value| value - value.signum() * step)
        }),
    ]);
    edits
}

/// Changes the whole numbers among a run of words.
fn with_numbers(sheet: &Sheet, run: Range<usize>, to: impl Fn(i64) -> i64) -> Vec<u8> {
    sheet.edited(|sheet| {
        for word in sheet.lines.iter_mut().flatten().take(run.end).skip(run.start) {
            if let Some(value) = sheet::number(word) {
                *word = sheet::word(to(value));
            }
        }
    })
}

fn without_words(sheet: &Sheet, run: Range<usize>) -> Vec<u8> {
    let mut is_kept = outside(run);
    sheet.edited(|sheet| sheet.lines.iter_mut().for_each(|line| line.retain(|_| is_kept())))
}

/// Drops a run of the letters of all words that are no whole numbers.
fn without_letters(sheet: &Sheet, run: Range<usize>) -> Vec<u8> {
    let mut is_kept = outside(run);
    sheet.edited(|sheet| {
        let words = sheet.lines.iter_mut().flatten().filter(|word| sheet::number(word).is_none());
        words.for_each(|word| word.retain(|_| is_kept()));
    })
}

/// Says of 0, 1, 2 and so on, one for each call, whether it lies outside `run`.
fn outside(run: Range<usize>) -> impl FnMut() -> bool {
    let mut indices = 0..;
    move || indices.next().is_some_and(|index| !run.contains(&index))
}
