//! Which inputs of a built-in problem are tried, and in which order.
//!
//! Tiny inputs come first, since most mistakes show there. The problem's own tests follow soon, so
//! that even a solution that is slow to start meets every bound. From then on most inputs are small
//! and quick, and now and then one has the full size.

use crate::problems::Problem;
use crate::problems::random::Random;

/// The number of inputs with which the search opens, and how many of them share a size.
const OPENING: usize = 30;
const OPENING_PER_SIZE: usize = 6;

/// After the opening, one input in this many is a test of the problem's own, while those last.
const OWN_TEST_EVERY: usize = 4;

/// A person can work through an input of this size by hand.
const SMALL: usize = 12;

/// Beyond this size an input is the rarer the larger it is, or a few would take most of the time.
const COSTLY: usize = 2000;

/// The input with this `number` in the search that `seed` chooses.
pub(super) fn input(problem: &dyn Problem, seed: u64, number: usize) -> Vec<u8> {
    let mut random = Random::of_stream(seed, number as u64);
    let Some(later) = number.checked_sub(OPENING) else {
        return problem.explore(random.seed(), 1 + number / OPENING_PER_SIZE);
    };
    if later % OWN_TEST_EVERY == 0
        && let Some(test) = problem.secret_test(later / OWN_TEST_EVERY)
    {
        return test.input;
    }
    let largest = problem.largest_size();
    let mut size = match random.below(100) {
        0 => largest,
        1..5 => random.of_any_magnitude(largest),
        5..20 => random.range(SMALL..=4 * SMALL),
        _ => random.range(2..=SMALL),
    };
    if random.below(size) >= COSTLY {
        size = random.range(2..=SMALL);
    }
    problem.explore(random.seed(), size)
}

/// A small input that may do in the place of `best`: one of its size, or of a little less.
pub(super) fn rival(problem: &dyn Problem, seed: u64, number: usize, best: &[u8]) -> Vec<u8> {
    let mut random = Random::of_stream(!seed, number as u64);
    let sizes = match size_of(best) {
        Some(size @ 1..=SMALL) => size.saturating_sub(2).max(1)..=size,
        _ => 1..=SMALL,
    };
    let size = random.range(sizes);
    problem.explore(random.seed(), size)
}

/// The size with which a legal input of any built-in problem begins.
pub(super) fn size_of(input: &[u8]) -> Option<usize> {
    str::from_utf8(input.split(u8::is_ascii_whitespace).next()?).ok()?.parse().ok()
}
