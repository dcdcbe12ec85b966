//! Checks an assignment by comparing its chance of survival with that of the proven best.

use super::matrix::Matrix;
use super::proof::{Assignment, tolerance};
use crate::problems::Rejection;
use crate::problems::output::OutputReader;

/// Reads the keys for case number `case`, and accepts them unless `best` is safer.
pub(super) fn against_best(
    reader: &mut OutputReader,
    case: usize,
    matrix: &Matrix,
    best: &Assignment,
) -> Result<(), Rejection> {
    let (size, start) = (matrix.size(), reader.mark());
    let keys = reader.numbers(size, None, format_args!("a key of case {case}"))?;
    let keys: Vec<_> = keys.into_iter().map(|key| key as usize - 1).collect();
    let mut used = vec![false; size];
    if let Some(keyhole) = keys.iter().position(|&key| std::mem::replace(&mut used[key], true)) {
        let message = format!("case {case}: key {} is used twice", keys[keyhole] + 1);
        return Err(reader.wrong(start.plus(keyhole), message));
    }

    let flaw = match (matrix.total(&best.keys), matrix.total(&keys)) {
        (None, _) => return Ok(()),
        (Some(_), None) => "it is sure to explode, and the best is not".to_owned(),
        (Some(least), Some(total)) => match ((total - least) as f64 / matrix.nat()).exp_m1() {
            margin if margin <= tolerance(size) => return Ok(()),
            margin if margin < 1e-3 => format!("the best is safer by a factor of 1 + {margin:.2e}"),
            margin if margin < 1e6 => format!("the best is {:.4} times as safe", 1.0 + margin),
            _ => "the best is over a million times as safe".to_owned(),
        },
    };
    let differs = keys.iter().zip(&best.keys).take_while(|(theirs, ours)| theirs == ours).count();
    Err(reader
        .wrong(start.plus(differs), format!("case {case}: the assignment is valid, but {flaw}")))
}
