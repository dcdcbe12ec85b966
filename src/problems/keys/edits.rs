//! Makes an input simpler: drops cases, keyholes and keys, and rounds probabilities.

use std::iter::StepBy;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::case::{self, Case, Decimals};
use super::cost::STEPS;
use crate::problems::edit::{Edit, without};

const TENTH: u32 = STEPS / 10;
/// How many ways [`Parts::magnified`] has.
const MAGNIFICATIONS: usize = 28;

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
        Edit::of_each(&input, MAGNIFICATIONS, Parts::magnified),
        set(|cell| rounded(cell.steps, 1000)),
        set(|cell| rounded(cell.steps, 100)),
        set(|cell| rounded(cell.steps, 10)),
        set(|_| TENTH),
        set(|_| 5 * TENTH),
        set(|_| 9 * TENTH),
        set(|cell| cell.steps.saturating_sub(TENTH).max(TENTH)),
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
            let all_but =
                |dropped| (0..case.size).filter(|&index| index != dropped).collect::<Vec<_>>();
            let cell = cell - own.start;
            case.select(&all_but(cell / case.size), &all_but(cell % case.size))
        }))
    }

    /// Rounds to tenths what decides the best assignment: the costs, less the least of each row and
    /// then perhaps of each column, and stretched. Each `way` stretches them to another width.
    fn magnified(&self, way: usize) -> Vec<u8> {
        let (lowers_columns, width) = (way % 2 == 1, 0.2 * 1.3_f64.powi(way as i32 / 2));
        write(self.cases.iter().map(|case| {
            let (size, safety) = (case.size, |steps| f64::from(STEPS - steps) / f64::from(STEPS));
            let mut costs: Vec<_> = case.steps.iter().map(|&steps| -safety(steps).ln()).collect();
            let mut lower = |cells: StepBy<Range<usize>>| {
                let least = cells.clone().map(|cell| costs[cell]).fold(f64::INFINITY, f64::min);
                cells.for_each(|cell| costs[cell] -= least);
            };
            (0..size).for_each(|row| lower((row * size..(row + 1) * size).step_by(1)));
            let columns = (0..size).filter(|_| lowers_columns);
            columns.for_each(|column| lower((column..size * size).step_by(size)));
            let scale = width / costs.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            let steps = |cost: &f64| (1.0 - 0.9 * (-cost * scale).exp()) * f64::from(STEPS);
            let mut case = case.clone();
            case.steps = costs.iter().map(|cost| rounded(steps(cost) as u32, TENTH)).collect();
            case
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
