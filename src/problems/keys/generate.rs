//! Makes cases of a given shape, and adjusts them until they keep the statement's promise.

use fearless_simd::Level;

use super::case::{self, Case, Decimals};
use super::cost::STEPS;
use super::{STATEMENT_KEYS, runner_up};
use crate::problems::MIXED;
use crate::problems::random::Random;
use crate::problems::recipe::Secret;

pub(super) const SHAPES: &[(&str, &str)] = &[
    ("random", "any probability is as likely as any other"),
    ("near-ties", "the best assignment wins by little more than the statement promises"),
    ("product", "costs near i·j: all keyholes want the same keys"),
    ("few-values", "five different probabilities; the ties break the statement's promise"),
    ("tenths", "probabilities of one decimal, but for those that break a tie"),
    ("near-zero", "probabilities of 0.00001 and little more"),
    ("near-one", "probabilities of 0.99999 and little less, so that a product underflows"),
    ("extremes", "probabilities near 0 among many near 1"),
    (MIXED, "one to three cases of any legal shape; those after the first may be smaller"),
];

/// The shapes among which [`MIXED`] chooses for each case.
const MIXED_SHAPES: [&str; 8] =
    ["random", "random", "tenths", "near-ties", "product", "near-zero", "near-one", "extremes"];

pub(super) const SAMPLES: [&str; 2] = [
    "2\n0.2 0.3\n0.3 0.5\n3\n0.7 0.1 0.4\n0.6 0.2 0.3\n0.2 0.1 0.8\n0\n",
    "1\n0.5\n2\n0.05 0.5\n0.5 0.85\n0\n",
];

pub(super) const SECRETS: &[Secret] = &[
    ("random", 1, Some(1)),
    ("tenths", 2, Some(5)),
    ("tenths", 3, Some(5)),
    ("near-zero", 3, Some(5)),
    ("near-one", 3, Some(5)),
    (MIXED, 4, Some(20)),
    ("extremes", 6, Some(20)),
    (MIXED, 8, Some(100)),
    (MIXED, 2, Some(2000)),
    (MIXED, 30, Some(20)),
    ("near-ties", 99, Some(1)),
    ("random", 100, Some(1)),
    ("tenths", 100, Some(1)),
    ("near-zero", 100, Some(1)),
    ("near-one", 100, Some(1)),
    ("extremes", 100, Some(1)),
    (MIXED, 100, Some(5)),
    ("product", 100, Some(3)),
];

/// An input of `cases` cases, of which at least the first has `size` keys.
pub(super) fn generate(seed: u64, size: usize, cases: Option<usize>, shape: &str) -> Vec<u8> {
    let mut random = Random::new(seed);
    if shape != MIXED {
        let cases = (0..cases.unwrap_or(1)).map(|_| draw(&mut random, size, shape));
        let decimals = if shape == "tenths" { Decimals::Fewest } else { Decimals::Five };
        return case::write(cases, decimals);
    }
    let decimals = random.choose(&[Decimals::Five, Decimals::Fewest]);
    let cases = (0..cases.unwrap_or_else(|| random.range(1..=3))).map(|index| {
        let size = if index == 0 { size } else { random.range(1..=size) };
        let shape = random.choose(&MIXED_SHAPES);
        let case = draw(&mut random, size, shape);
        case.select(&random.permutation(size), &random.permutation(size))
    });
    case::write(cases, decimals)
}

/// A mixed input of one case, of a few, or now and then of as many as the secret tests have.
pub(super) fn explore(seed: u64, size: usize) -> Vec<u8> {
    let mut random = Random::new(seed);
    let cases = match random.below(16) {
        0 => Some(random.of_any_magnitude(10_000 / (size * size))),
        1..5 => None,
        _ => Some(1),
    };
    generate(random.seed(), size, cases, MIXED)
}

fn draw(random: &mut Random, size: usize, shape: &str) -> Case {
    let certain = STEPS as usize;
    let mut draw = |cell: usize| match shape {
        "near-ties" => random.range(200..=200 + 2 * size),
        "product" => {
            let cost = (2 * (cell / size + 1) * (cell % size + 1)) as f64 / (size * size) as f64;
            1 + steps_of(cost) + random.below(3)
        }
        "few-values" => 10_000 * random.range(1..=5),
        "tenths" => 10_000 * random.range(1..=9),
        "near-zero" => random.range(1..=9),
        "near-one" => certain - random.range(1..=9),
        "extremes" if random.below(size + 1) == 0 => random.range(1..=99),
        "extremes" => certain - random.range(1..=99),
        _ => random.range(1..=certain - 1),
    };
    let mut case = Case { size, steps: (0..size * size).map(|cell| draw(cell) as u32).collect() };
    if shape != "few-values" && size <= STATEMENT_KEYS as usize {
        let has_many_ties = matches!(shape, "tenths" | "near-zero" | "near-one");
        keep_the_promise(&mut case, has_many_ties && size > 8);
    }
    case
}

/// 1 − e^−cost in steps, nearly, and without the platform's `exp`.
fn steps_of(cost: f64) -> usize {
    let survival = (0..20).fold(1.0 - cost / f64::from(1 << 20), |power, _| power * power);
    ((1.0 - survival) * f64::from(STEPS)) as usize
}

/// Favours the best assignment until no other is too close to it.
///
/// Each round takes O(N³) time. It favours one keyhole, which leaves the margin narrow, or else
/// all of them `at_once`.
fn keep_the_promise(case: &mut Case, at_once: bool) {
    loop {
        let (matrix, best) = case.solve(Level::new());
        let Some(rival) = runner_up::too_close(&matrix, &best) else { return };
        for keyhole in (0..case.size).filter(|&keyhole| at_once || keyhole == rival.keyhole) {
            let row = &mut case.steps[keyhole * case.size..][..case.size];
            let key = best.keys[keyhole];
            if row[key] == 1 {
                row.iter_mut().for_each(|p| *p = (*p + 1).min(STEPS - 1));
            }
            row[key] -= 1;
        }
    }
}
