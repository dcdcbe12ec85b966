//! Makes one case of a given shape.

use fearless_simd::Level;

use super::cost::STEPS;
use super::matrix::Matrix;
use super::{STATEMENT_KEYS, runner_up, solve};
use crate::job::Deadline;
use crate::problems::random::Random;
use crate::text::push_line;

pub(super) const SHAPES: &[(&str, &str)] = &[
    ("random", "any probability is as likely as any other"),
    ("near-ties", "the best assignment wins by little more than the statement promises"),
    ("product", "costs near i·j: all keyholes want the same keys"),
    ("few-values", "five different probabilities; the ties break the statement's promise"),
];

pub(super) fn generate(seed: u64, size: usize, shape: &str) -> Vec<u8> {
    let mut random = Random::new(seed);
    let mut draw = |cell: usize| match shape {
        "near-ties" => random.range(200..=200 + 2 * size),
        "product" => {
            let cost = (2 * (cell / size + 1) * (cell % size + 1)) as f64 / (size * size) as f64;
            1 + steps_of(cost) + random.below(3)
        }
        "few-values" => 10_000 * random.range(1..=5),
        _ => random.range(1..=STEPS as usize - 1),
    };
    let mut steps: Vec<u32> = (0..size * size).map(|cell| draw(cell) as u32).collect();
    if shape != "few-values" && size <= STATEMENT_KEYS as usize {
        keep_the_promise(size, &mut steps);
    }

    let mut input = Vec::with_capacity(8 * steps.len() + 8);
    push_line(&mut input, [size]);
    for (cell, p) in steps.iter().enumerate() {
        input.extend(b"0.");
        input.extend([10_000, 1000, 100, 10, 1].map(|unit| b'0' + (p / unit % 10) as u8));
        input.push(if (cell + 1) % size == 0 { b'\n' } else { b' ' });
    }
    push_line(&mut input, [0]);
    input
}

/// 1 − e^−cost in steps, nearly, and without the platform's `exp`.
fn steps_of(cost: f64) -> usize {
    let survival = (0..20).fold(1.0 - cost / f64::from(1 << 20), |power, _| power * power);
    ((1.0 - survival) * f64::from(STEPS)) as usize
}

/// Favours the best assignment, a step at a time, until no other is too close to it.
fn keep_the_promise(size: usize, steps: &mut [u32]) {
    let level = Level::new();
    loop {
        let matrix = Matrix::of_steps(level, size, steps);
        let Ok(best) = solve::solve(level, &matrix, Deadline::NEVER) else { return };
        let Some(rival) = runner_up::too_close(&matrix, &best) else { return };
        let (row, key) = (&mut steps[rival.keyhole * size..][..size], best.keys[rival.keyhole]);
        if row[key] == 1 {
            row.iter_mut().for_each(|p| *p = (*p + 1).min(STEPS - 1));
        }
        row[key] -= 1;
    }
}
