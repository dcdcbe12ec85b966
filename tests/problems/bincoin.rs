//! `bincoin` through the library, against a brute force written from the statement.

use proptest::prelude::*;
use solverd::bincoin;

use super::seeded;

type Record = Vec<i32>;
/// By employee, from 0: the number of their boss, or -1.
type Bosses = Vec<i32>;

fn line(numbers: &[i32]) -> String {
    numbers.iter().map(i32::to_string).collect::<Vec<_>>().join(" ") + "\n"
}

fn write(records: &[Record]) -> String {
    let lines: String = records.iter().map(|record| line(record)).collect();
    format!("{} {}\n{lines}", records[0].len(), records.len())
}

fn answer(input: &str) -> Result<bincoin::Answer, solverd::Diagnostic> {
    bincoin::solve(&bincoin::parse(input.as_bytes())?)
}

fn subordinates(bosses: &Bosses, boss: i32) -> Vec<i32> {
    (1..).zip(bosses).filter(|&(_, &theirs)| theirs == boss).map(|(who, _)| who).collect()
}

/// The statement's procedure, below `boss`. A boss without two subordinates counts as a leaf.
fn walk(bosses: &Bosses, boss: i32, coin: &mut impl FnMut() -> bool) -> Record {
    let [a, b] = subordinates(bosses, boss)[..] else { return vec![boss] };
    let (first, second) = if coin() { (a, b) } else { (b, a) };
    [walk(bosses, first, coin), vec![boss], walk(bosses, second, coin)].concat()
}

/// Whether some tosses of the coin give each record. What is not a tree gives too short a walk.
fn fits(bosses: &Bosses, records: &[Record]) -> bool {
    let [root] = subordinates(bosses, -1)[..] else { return false };
    let toss = |tosses: u32| {
        let mut coins = (0..).map(|bit| tosses >> bit & 1 == 1);
        walk(bosses, root, &mut || coins.next().unwrap())
    };
    let walks: Vec<_> = (0..1 << (bosses.len() / 2)).map(toss).collect();
    records.iter().all(|record| walks.contains(record))
}

/// Every tree of which `record` is a walk.
fn all_trees(record: &[i32]) -> Vec<Bosses> {
    fn links(part: &[i32], boss: i32) -> Vec<Vec<(i32, i32)>> {
        if let [leaf] = *part {
            return vec![vec![(leaf, boss)]];
        }
        let mut trees = Vec::new();
        for at in (1..part.len()).step_by(2) {
            for left in links(&part[..at], part[at]) {
                for right in links(&part[at + 1..], part[at]) {
                    trees.push([&left[..], &right, &[(part[at], boss)]].concat());
                }
            }
        }
        trees
    }
    let by_employee = |mut links: Vec<(i32, i32)>| {
        links.sort();
        links.into_iter().map(|(_, boss)| boss).collect()
    };
    links(record, -1).into_iter().map(by_employee).collect()
}

/// Walks of a tree with up to `most_bosses` bosses, by a coin of any bias. In half of the inputs,
/// two leaves or two bosses then change places in one record, which mostly leaves no tree.
fn inputs(most_bosses: i32) -> impl Strategy<Value = Vec<Record>> {
    let order = (0..=most_bosses)
        .prop_flat_map(|bosses| Just((1..=2 * bosses + 1).collect::<Vec<_>>()).prop_shuffle());
    let bias = prop::sample::select(&[0.0, 0.1, 0.5, 0.5][..]);
    (order, 1..=6_usize, bias).prop_perturb(|(order, count, bias), mut random| {
        let mut below = |bound: usize| random.next_u32() as usize % bound;
        let trees = all_trees(&order);
        let tree = &trees[below(trees.len())];
        let root = subordinates(tree, -1)[0];
        let mut coin = || (below(100) as f64) < bias * 100.0;
        let mut records: Vec<_> = (0..count).map(|_| walk(tree, root, &mut coin)).collect();
        let (a, b) = (below(order.len()), below(order.len()));
        if a % 2 == b % 2 || below(8) == 0 {
            records[below(count)].swap(a, b);
        }
        records
    })
}

#[test]
fn the_answer_fits_or_the_first_misfit_is_named() {
    proptest!(seeded(3000), |(records in inputs(5))| {
        match answer(&write(&records)) {
            Ok(ours) => assert!(fits(&ours.bosses().to_vec(), &records), "{ours}"),
            Err(refusal) => {
                let mut trees = all_trees(&records[0]);
                let misfit = records.chunks(1).position(|record| {
                    trees.retain(|tree| fits(tree, record));
                    trees.is_empty()
                });
                let named = format!("no tree fits record {} ", misfit.expect("a tree fits") + 1);
                assert!(refusal.message().starts_with(&named), "{refusal}");
            }
        }
    });
}

#[test]
fn exactly_the_trees_that_fit_are_accepted() {
    proptest!(seeded(800), |(records in inputs(4))| {
        let input = bincoin::parse(write(&records).as_bytes()).unwrap();
        for tree in all_trees(&records[0]) {
            let verdict = bincoin::check(&input, line(&tree).as_bytes());
            assert_eq!(verdict.is_ok(), fits(&tree, &records), "{tree:?}: {verdict:?}");
        }
    });
}

#[test]
fn of_all_lists_of_bosses_only_trees_that_fit_are_accepted() {
    let records = [vec![3, 1, 4, 2, 5]];
    let input = bincoin::parse(write(&records).as_bytes()).unwrap();
    let values = [-1, 0, 1, 2, 3, 4, 5];
    let mut accepted = 0;
    for code in 0..7_usize.pow(5) {
        let bosses: Bosses = (0..5).map(|digit| values[code / 7_usize.pow(digit) % 7]).collect();
        let verdict = bincoin::check(&input, line(&bosses).as_bytes());
        assert_eq!(verdict.is_ok(), fits(&bosses, &records), "{bosses:?}: {verdict:?}");
        accepted += usize::from(verdict.is_ok());
    }
    assert_eq!(accepted, 2);
}

#[test]
fn small_examples() {
    assert_eq!(answer("1 1\n1\n").unwrap().to_string(), "-1\n");
    let input = "5 3\n3 1 4 2 5\n5 2 4 1 3\n4 1 3 2 5\n";
    assert_eq!(answer(input).unwrap().to_string(), "2 -1 1 1 2\n");
    assert!(answer("3 2\n1 2 3\n2 1 3\n").unwrap_err().message().contains("no tree fits"));
}

#[test]
fn a_tree_fifty_thousand_deep_is_recovered() {
    // Boss 2i has the leaf 2i - 1 and the boss 2i + 2; the last has the leaf n instead.
    let n = 100_001;
    let record = |leaf_is_first: fn(i32) -> bool| {
        let (before, after): (Vec<_>, Vec<_>) = (1..=n / 2).partition(|&i| leaf_is_first(i));
        let before = before.into_iter().flat_map(|i| [2 * i - 1, 2 * i]);
        let after = after.into_iter().rev().flat_map(|i| [2 * i, 2 * i - 1]);
        before.chain([n]).chain(after).collect::<Record>()
    };
    let records = [record(|_| true), record(|i| i % 2 == 0), record(|i| i % 3 == 0)];
    let boss = |employee| match employee {
        2 => -1,
        last if last == n => n - 1,
        leaf if leaf % 2 == 1 => leaf + 1,
        boss => boss - 2,
    };
    assert!(answer(&write(&records)).unwrap().bosses().iter().copied().eq((1..=n).map(boss)));
}
