//! Makes a tree of a given shape, numbers its employees at random, and records walks of it.

use super::STATEMENT_RECORDS;
use crate::problems::random::Random;
use crate::text::push_line;

pub(super) const SHAPES: &[(&str, &str)] = &[
    ("random", "each subtree is split at a random point"),
    ("balanced", "as shallow as a tree can be"),
    ("caterpillar", "as deep as a tree can be: every boss has a leaf"),
    ("biased", "a coin that falls one way nine times in ten"),
    ("identical", "the same record every time, so that many trees fit"),
];

/// An input with `n` employees, an odd number, and as many records as the statement allows.
pub(super) fn generate(seed: u64, n: usize, shape: &str) -> Vec<u8> {
    let mut random = Random::new(seed);
    let subordinates = grow(n, |pairs| match shape {
        "balanced" => pairs / 2,
        "caterpillar" => 0,
        _ => random.below(pairs),
    });
    let numbers = random.permutation(n);
    let count = (MOST_NUMBERS / n).min(*STATEMENT_RECORDS.end() as usize);

    let mut input = Vec::new();
    push_line(&mut input, [n, count]);
    for _ in 0..count {
        let walk = walk(&subordinates, || match shape {
            "biased" => random.below(10) == 0,
            "identical" => false,
            _ => random.coin(),
        });
        push_line(&mut input, walk.iter().map(|&node| numbers[node] + 1));
    }
    input
}

/// Beyond this, n · k numbers would not fit in the default `limits.input_size`.
const MOST_NUMBERS: usize = 30_000_000;

/// The subordinates of each of `n` nodes, rooted at 0.
///
/// A subtree of `2 * pairs + 1` nodes gives `split(pairs)` pairs, fewer than all, to one side.
fn grow(n: usize, mut split: impl FnMut(usize) -> usize) -> Vec<Option<[usize; 2]>> {
    let mut subordinates = vec![None; n];
    let mut unsplit = vec![(0, n / 2)];
    while let Some((boss, pairs)) = unsplit.pop() {
        if pairs > 0 {
            let left_pairs = split(pairs);
            let (left, right) = (boss + 1, boss + 2 + 2 * left_pairs);
            subordinates[boss] = Some([left, right]);
            unsplit.extend([(left, left_pairs), (right, pairs - 1 - left_pairs)]);
        }
    }
    subordinates
}

/// The nodes in order, with the subtrees of a boss swapped whenever `coin` says so.
fn walk(subordinates: &[Option<[usize; 2]>], mut coin: impl FnMut() -> bool) -> Vec<usize> {
    let mut walk = Vec::with_capacity(subordinates.len());
    let mut waiting = Vec::new();
    let mut node = 0;
    loop {
        while let Some([a, b]) = subordinates[node] {
            let (first, second) = if coin() { (b, a) } else { (a, b) };
            waiting.push((node, second));
            node = first;
        }
        walk.push(node);
        let Some((boss, second)) = waiting.pop() else { return walk };
        walk.push(boss);
        node = second;
    }
}
