//! Makes prerequisites of a given shape, with no cycle and none listed twice.

use std::collections::BTreeSet;

use super::STATEMENT_NEEDS;
use crate::problems::MIXED;
use crate::problems::random::Random;
use crate::problems::recipe::Secret;
use crate::text::push_line;

pub(super) const SHAPES: &[(&str, &str)] = &[
    ("random", "2n prerequisites between random clubs"),
    ("chain", "each club needs the one before it in a random order, which overflows a recursion"),
    ("star", "one club needs all the others but one, which all of them need"),
    ("dense", "a few clubs each need all those before them, for 2n prerequisites in all"),
    ("trap", "small clubs need large ones, which defeats \"smallest available club first\""),
    ("tree", "each club but one needs one other"),
    ("ladder", "each club needs the two before it in a random order, so that paths multiply"),
    ("needs-all", "one club needs all the others"),
    ("all-need", "all the other clubs need one"),
    (MIXED, "any of these, thinned out or filled up, and numbered at random or in order"),
];

pub(super) const SAMPLES: [&str; 2] = ["5\n1 4\n0\n2 2 5\n0\n0\n", "3\n1 2\n1 3\n0\n"];

pub(super) const SECRETS: &[Secret] = &[
    ("random", 1, None),
    ("random", 2, Some(0)),
    ("trap", 2, None),
    ("trap", 3, None),
    ("dense", 4, None),
    ("random", 5, Some(3)),
    ("random", 6, Some(6)),
    ("tree", 8, None),
    ("random", 12, Some(8)),
    ("random", 15, None),
    ("trap", 30, None),
    ("ladder", 100, None),
    ("random", 100, Some(60)),
    ("random", 1000, None),
    ("dense", 632, Some(199_396)),
    ("random", 100_000, Some(0)),
    ("trap", 99_999, None),
    ("chain", 100_000, None),
    ("needs-all", 100_000, None),
    ("all-need", 100_000, None),
    ("random", 100_000, None),
];

/// That the club at the first place of some valid order needs the one at the second, earlier place.
type Edge = (usize, usize);

/// The most prerequisites that `n` clubs can have without a cycle.
pub(super) fn most_edges(n: usize) -> usize {
    n.saturating_mul(n - 1) / 2
}

/// An input with `n` clubs. It has `edges` prerequisites in all, or else at most 2n.
pub(super) fn generate(seed: u64, n: usize, edges: Option<usize>, shape: &str) -> Vec<u8> {
    let mut random = Random::new(seed);
    // Clubs need only those before them in `order`, so there is no cycle.
    let mut order = random.permutation(n);
    let (mut shape, mut edges) = (shape, edges);
    if shape == MIXED {
        (shape, _) = random.choose(&SHAPES[..SHAPES.len() - 1]);
        match random.below(12) {
            0 => order.sort_unstable(),
            1 => order.sort_unstable_by(|a, b| b.cmp(a)),
            _ => {}
        }
        // A few clubs have few inputs of a pure shape, so those are nearly always changed.
        if edges.is_none() && random.below(n.min(20)) < 10 {
            edges = Some(random.range(0..=most_edges(n).min(2 * n)));
        }
    } else if shape == "trap" {
        order = (0..n).rev().collect();
    }
    let mut pairs = edges_of(shape, &mut random, n, edges);
    if let Some(count) = edges {
        random.shuffle(&mut pairs);
        pairs.truncate(count);
        pairs = filled_up(pairs, &mut random, n, count);
    }
    random.shuffle(&mut pairs);

    let mut lists = vec![Vec::new(); n];
    for (later, earlier) in pairs {
        lists[order[later]].push(order[earlier] as u32 + 1);
    }
    write(&lists)
}

/// A mixed input, which now and then has any number of prerequisites that the statement allows.
pub(super) fn explore(seed: u64, n: usize) -> Vec<u8> {
    let mut random = Random::new(seed);
    let edges =
        (random.below(8) == 0).then(|| random.range(0..=most_edges(n).min(STATEMENT_NEEDS)));
    generate(random.seed(), n, edges, MIXED)
}

/// The text of an input with these `lists` of prerequisites.
pub(super) fn write(lists: &[Vec<u32>]) -> Vec<u8> {
    let mut input = Vec::new();
    push_line(&mut input, [lists.len()]);
    for list in lists {
        push_line(&mut input, std::iter::once(list.len() as u32).chain(list.iter().copied()));
    }
    input
}

fn edges_of(shape: &str, random: &mut Random, n: usize, wanted: Option<usize>) -> Vec<Edge> {
    let needing_last = |count: usize| {
        let needs = move |later: usize| later.saturating_sub(count)..later;
        (1..n).flat_map(move |later| needs(later).map(move |earlier| (later, earlier)))
    };
    match shape {
        "chain" => needing_last(1).collect(),
        "ladder" => needing_last(2).collect(),
        "dense" => needing_last(n).take(wanted.unwrap_or(2 * n)).collect(),
        "star" => (1..n - 1).flat_map(|spoke| [(spoke, 0), (n - 1, spoke)]).collect(),
        // Club 1 needs club n, and so on inwards: the greedy puts off what must come first.
        "trap" => (0..n / 2).map(|small| (n - 1 - small, random.below(small + 1))).collect(),
        "tree" => (1..n).map(|later| (later, random.below(later))).collect(),
        "needs-all" => (0..n - 1).map(|earlier| (n - 1, earlier)).collect(),
        "all-need" => (1..n).map(|later| (later, 0)).collect(),
        _ => {
            let count = wanted.unwrap_or((2 * n).min(most_edges(n).div_ceil(2)));
            filled_up(Vec::new(), random, n, count)
        }
    }
}

/// `edges`, and random others among `n` clubs until there are `count`.
fn filled_up(edges: Vec<Edge>, random: &mut Random, n: usize, count: usize) -> Vec<Edge> {
    if edges.len() >= count {
        return edges;
    }
    let mut edges = BTreeSet::from_iter(edges);
    while edges.len() < count {
        let (a, b) = (random.below(n), random.below(n));
        if a != b {
            edges.insert((a.max(b), a.min(b)));
        }
    }
    edges.into_iter().collect()
}
