//! Makes an input simpler: drops cases, keyholes and keys, and rounds probabilities.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::case::{self, Case, Decimals};
use super::cost::STEPS;
use crate::problems::edit::{Edit, without};

const TENTH: u32 = STEPS / 10;

/// A legal input, taken apart.
struct Parts {
    cases: Vec<Case>,
    /// For each case, the best key for each keyhole.
    best: Vec<Vec<usize>>,
}

/// A probability, as the edits that change values see it.
#[derive(Clone, Copy)]
struct Cell {
    steps: u32,
    is_in_best: bool,
}

pub(super) fn edits(cases: Vec<Case>) -> Vec<Edit> {
    let best = cases.iter().map(|case| case.solve(Level::new()).1.keys).collect();
    let keyholes = cases.iter().map(|case| case.size).sum();
    let cells = cases.iter().map(|case| case.steps.len()).sum();
    let input = Arc::new(Parts { cases, best });
    let set = |value: fn(Cell) -> u32| {
        Edit::of_runs(&input, cells, move |input, run| input.with_values(run, value))
    };
    vec![
        Edit::of_runs(&input, input.cases.len(), |input, run| write(without(&input.cases, run))),
        Edit::of_runs(&input, keyholes, Parts::without_keyholes),
        Edit::of_each(&input, cells, Parts::without_row_and_column),
        // This one keeps the best assignment and widens its lead, so it is always legal.
        set(|cell| if cell.is_in_best { TENTH.min(cell.steps) } else { cell.steps.max(9 * TENTH) }),
        set(|cell| if cell.is_in_best { TENTH } else { 9 * TENTH }),
        set(|cell| rounded(cell.steps, TENTH)),
        set(|cell| rounded(cell.steps, 1000)),
        set(|cell| rounded(cell.steps, 100)),
        set(|cell| rounded(cell.steps, 10)),
        set(|_| TENTH),
        set(|_| 5 * TENTH),
        set(|_| 9 * TENTH),
    ]
}

impl Parts {
    /// Drops a run of keyholes, counted through all cases, with the keys that are best for them.
    fn without_keyholes(&self, run: Range<usize>) -> Vec<u8> {
        let mut index = 0..;
        let cases = self.cases.iter().zip(&self.best).map(|(case, best)| {
            let kept = (0..case.size).zip(&mut index).filter(|(_, index)| !run.contains(index));
            let keyholes: Vec<_> = kept.map(|(keyhole, _)| keyhole).collect();
            let mut keys: Vec<_> = keyholes.iter().map(|&keyhole| best[keyhole]).collect();
            keys.sort_unstable();
            case.select(&keyholes, &keys)
        });
        write(cases)
    }

    /// Drops the keyhole and the key of one cell, counted through all cases.
    fn without_row_and_column(&self, cell: usize) -> Vec<u8> {
        let mut start = 0;
        write(self.cases.iter().map(|case| {
            let own = start..start + case.steps.len();
            start = own.end;
            if !own.contains(&cell) {
                return case.clone();
            }
            let all_but = |dropped| (0..case.size).filter(|&it| it != dropped).collect::<Vec<_>>();
            let cell = cell - own.start;
            case.select(&all_but(cell / case.size), &all_but(cell % case.size))
        }))
    }

    /// Gives a new `value` to a run of cells, counted through all cases.
    fn with_values(&self, run: Range<usize>, value: fn(Cell) -> u32) -> Vec<u8> {
        let mut index = 0..;
        write(self.cases.iter().zip(&self.best).map(|(case, best)| {
            let mut case = case.clone();
            for ((cell, steps), index) in case.steps.iter_mut().enumerate().zip(&mut index) {
                if run.contains(&index) {
                    let is_in_best = best[cell / case.size] == cell % case.size;
                    *steps = value(Cell { steps: *steps, is_in_best });
                }
            }
            case
        }))
    }
}

/// The nearest multiple of `unit` that is a legal probability.
fn rounded(steps: u32, unit: u32) -> u32 {
    ((steps + unit / 2) / unit * unit).clamp(unit, STEPS - unit)
}

fn write(cases: impl IntoIterator<Item = Case>) -> Vec<u8> {
    case::write(cases.into_iter().filter(|case| case.size > 0), Decimals::Fewest)
}
