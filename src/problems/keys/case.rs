//! A case as the statement writes it, for the code that makes and edits inputs.

use fearless_simd::Level;

use super::matrix::Matrix;
use super::proof::Assignment;
use super::solve;
use crate::job::Deadline;
use crate::text::push_line;

#[derive(Clone)]
pub(super) struct Case {
    pub(super) size: usize,
    /// The probabilities row by row, in steps of 0.00001. None is 0 or 1.
    pub(super) steps: Vec<u32>,
}

/// How many decimals a probability is written with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decimals {
    Five,
    Fewest,
}

impl Case {
    /// The costs, and the best assignment.
    pub(super) fn solve(&self, level: Level) -> (Matrix, Assignment) {
        let matrix = Matrix::of_steps(level, self.size, &self.steps);
        let best = solve::solve(level, &matrix, Deadline::NEVER).expect("there is no deadline");
        (matrix, best)
    }

    /// The case of just these `keyholes` and as many `keys`, in the order given.
    pub(super) fn select(&self, keyholes: &[usize], keys: &[usize]) -> Self {
        let row = |keyhole| keys.iter().map(move |key| self.steps[keyhole * self.size + key]);
        Self { size: keys.len(), steps: keyholes.iter().flat_map(row).collect() }
    }
}

/// The text of an input that holds `cases`.
pub(super) fn write(cases: impl IntoIterator<Item = Case>, decimals: Decimals) -> Vec<u8> {
    let mut input = Vec::new();
    for Case { size, steps } in cases {
        input.reserve(8 * steps.len() + 8);
        push_line(&mut input, [size]);
        for (cell, p) in steps.iter().enumerate() {
            input.extend(b"0.");
            input.extend([10_000, 1000, 100, 10, 1].map(|unit| b'0' + (p / unit % 10) as u8));
            while decimals == Decimals::Fewest && input.pop_if(|digit| *digit == b'0').is_some() {}
            input.push(if (cell + 1) % size == 0 { b'\n' } else { b' ' });
        }
    }
    push_line(&mut input, [0]);
    input
}
