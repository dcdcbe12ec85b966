//! Makes a tree of a given shape, numbers its employees at random, and records walks of it.

use super::STATEMENT_RECORDS;
use crate::problems::random::Random;
use crate::problems::recipe::Secret;
use crate::problems::{MIXED, MOST_GENERATED};
use crate::text::push_line;

pub(super) const SHAPES: &[(&str, &str)] = &[
    ("random", "each subtree is split at a random point"),
    ("balanced", "as shallow as a tree can be"),
    ("caterpillar", "as deep as a tree can be: every boss has a leaf"),
    ("biased", "a coin that falls one way nine times in ten"),
    ("identical", "the same record every time, so that many trees fit"),
    ("rare", "each boss's coin turns about once in all the records"),
    ("last-differs", "the same record every time but the last"),
    (MIXED, "any of these trees with any of these coins, and 50 to 100 records"),
];

pub(super) const SECRETS: &[Secret] = &[
    ("random", 1, Some(50)),
    ("random", 3, Some(50)),
    ("identical", 5, Some(50)),
    ("random", 5, Some(100)),
    ("balanced", 7, Some(50)),
    ("caterpillar", 7, Some(50)),
    ("rare", 9, Some(50)),
    ("last-differs", 11, Some(50)),
    ("random", 15, Some(51)),
    ("rare", 21, Some(100)),
    ("last-differs", 31, Some(100)),
    ("random", 101, Some(75)),
    ("rare", 301, Some(50)),
    ("random", 999, Some(50)),
    ("balanced", 999, Some(100)),
    ("caterpillar", 999, Some(100)),
    ("biased", 999, Some(100)),
    ("identical", 999, Some(100)),
    ("rare", 999, Some(100)),
    ("last-differs", 999, Some(100)),
];

/// The four walks of one tree, in turn, until there are as many records as the statement asks for.
pub(super) fn sample() -> String {
    let walks = ["2 4 5 1 3\n", "3 1 5 4 2\n", "2 4 3 1 5\n", "5 1 3 4 2\n"];
    let count = *STATEMENT_RECORDS.start() as usize;
    format!("5 {count}\n{}", walks.into_iter().cycle().take(count).collect::<String>())
}

/// An input with `n` employees, an odd number. It has `count` records, or else as many as the
/// statement allows.
pub(super) fn generate(seed: u64, n: usize, count: Option<usize>, shape: &str) -> Vec<u8> {
    let mut random = Random::new(seed);
    let [fewest, most] = [STATEMENT_RECORDS.start(), STATEMENT_RECORDS.end()].map(|&k| k as usize);
    let (tree, coin, usual_count) = if shape == MIXED {
        let counts = [fewest, most, random.range(fewest..=most)];
        (
            random.choose(&["random", "random", "balanced", "caterpillar"]),
            random.choose(&["random", "random", "biased", "identical", "rare", "last-differs"]),
            random.choose(&counts),
        )
    } else {
        (shape, shape, most)
    };
    let subordinates = grow(n, |pairs| match tree {
        "balanced" => pairs / 2,
        "caterpillar" => 0,
        _ => random.below(pairs),
    });
    let numbers = random.permutation(n);
    let count = count.unwrap_or(usual_count.min(MOST_GENERATED / n));

    let mut input = Vec::new();
    push_line(&mut input, [n, count]);
    for record in 1..=count {
        let walk = walk(&subordinates, || match coin {
            "biased" => random.below(10) == 0,
            "identical" => false,
            "rare" => random.below(count) == 0,
            "last-differs" => record == count && random.coin(),
            _ => random.coin(),
        });
        push_line(&mut input, walk.iter().map(|&node| numbers[node] + 1));
    }
    input
}

/// A mixed input of the nearest odd size, which mostly has as few records as it may.
pub(super) fn explore(seed: u64, size: usize) -> Vec<u8> {
    let mut random = Random::new(seed);
    let count = (random.below(3) > 0).then_some(*STATEMENT_RECORDS.start() as usize);
    generate(random.seed(), size | 1, count, MIXED)
}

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
