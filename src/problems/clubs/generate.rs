//! Makes prerequisites of a given shape, with no cycle and none listed twice.

use std::collections::BTreeSet;

use crate::problems::random::Random;
use crate::text::push_line;

pub(super) const SHAPES: &[(&str, &str)] = &[
    ("random", "2n prerequisites between random clubs"),
    ("chain", "each club needs the one before it in a random order, which overflows a recursion"),
    ("star", "one club needs all the others but one, which all of them need"),
    ("dense", "a few clubs each need all those before them, for 2n prerequisites in all"),
    ("trap", "small clubs need large ones, which defeats \"smallest available club first\""),
];

/// An input with `n` clubs and at most 2n prerequisites.
pub(super) fn generate(seed: u64, n: usize, shape: &str) -> Vec<u8> {
    let mut random = Random::new(seed);
    // Clubs need only those before them in `order`, so there is no cycle.
    let mut order = random.permutation(n);
    let mut pairs: Vec<(usize, usize)> = match shape {
        "chain" => (1..n).map(|later| (later, later - 1)).collect(),
        "star" => {
            let spokes = (1..n - 1).flat_map(|spoke| [(spoke, 0), (n - 1, spoke)]);
            spokes.collect()
        }
        "dense" => {
            let all = (1..n).flat_map(|later| (0..later).map(move |earlier| (later, earlier)));
            all.take(2 * n).collect()
        }
        "trap" => {
            // Club 1 needs club n, and so on inwards: the greedy puts off what must come first.
            order = (0..n).rev().collect();
            let pair = |small| (n - 1 - small, random.below(small + 1));
            (0..n / 2).map(pair).collect()
        }
        _ => random_pairs(&mut random, n),
    };
    random.shuffle(&mut pairs);
    pairs.sort_by_key(|&(later, _)| order[later]);

    let mut input = Vec::new();
    push_line(&mut input, [n]);
    let mut rest = &pairs[..];
    for club in 0..n {
        let count = rest.iter().take_while(|&&(later, _)| order[later] == club).count();
        let needs = rest[..count].iter().map(|&(_, earlier)| order[earlier] + 1);
        push_line(&mut input, std::iter::once(count).chain(needs));
        rest = &rest[count..];
    }
    input
}

/// Different pairs of numbers below `n`, the larger first: 2n of them, or half of all there are.
fn random_pairs(random: &mut Random, n: usize) -> Vec<(usize, usize)> {
    let count = (2 * n).min(n.saturating_mul(n - 1).div_ceil(4));
    let mut pairs = BTreeSet::new();
    while pairs.len() < count {
        let (a, b) = (random.below(n), random.below(n));
        if a != b {
            pairs.insert((a.max(b), a.min(b)));
        }
    }
    pairs.into_iter().collect()
}
