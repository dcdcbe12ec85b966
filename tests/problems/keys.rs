//! `keys`, against a brute force in exact arithmetic.

use proptest::prelude::*;
use solverd::keys;

use super::common::{Workdir, assert_contains};
use super::{all_orders, seeded};

const STEPS: u128 = 100_000;

/// Probabilities in steps of 0.00001.
type Case = Vec<Vec<u128>>;

fn write(case: &Case) -> String {
    let number = |p: &u128| format!("{}.{:05}", p / STEPS, p % STEPS);
    let row = |row: &Vec<u128>| row.iter().map(number).collect::<Vec<_>>().join(" ") + "\n";
    format!("{}\n{}0\n", case.len(), case.iter().map(row).collect::<String>())
}

fn answer(input: &str) -> String {
    keys::solve(&keys::parse(input.as_bytes()).unwrap()).unwrap().to_string()
}

fn survival(case: &Case, keys: &[usize]) -> u128 {
    case.iter().zip(keys).map(|(row, key)| STEPS - row[key - 1]).product()
}

/// Whether `keys` is within a factor of 1 + 1 / `parts` of the `best` chance.
fn is_within(case: &Case, keys: &[usize], best: u128, parts: u128) -> bool {
    best - survival(case, keys) <= survival(case, keys) / parts
}

fn best(case: &Case) -> u128 {
    all_orders(case.len()).iter().map(|keys| survival(case, keys)).max().unwrap()
}

/// Any values, near ties at either end, few values, and sure explosions.
fn cases(most: usize) -> impl Strategy<Value = Case> {
    let values = prop::sample::select(vec![
        (1..STEPS).boxed(),
        (0..4_u128).boxed(),
        (STEPS - 3..=STEPS).boxed(),
        (0..=2_u128).prop_map(|half| half * STEPS / 2).boxed(),
    ]);
    (1..=most, values).prop_flat_map(|(n, p)| prop::collection::vec(prop::collection::vec(p, n), n))
}

#[test]
fn the_answer_is_the_safest() {
    proptest!(seeded(4000), |(case in cases(6))| {
        let ours: Vec<usize> = answer(&write(&case)).lines().map(|key| key.parse().unwrap()).collect();
        assert!(all_orders(case.len()).contains(&ours));
        assert!(is_within(&case, &ours, best(&case), 10_u128.pow(13)), "{ours:?}");
    });
}

#[test]
fn of_all_assignments_those_within_the_tolerance_are_accepted() {
    proptest!(seeded(400), |(case in cases(4))| {
        let (input, best) = (keys::parse(write(&case).as_bytes()).unwrap(), best(&case));
        for keys in all_orders(case.len()) {
            let output: String = keys.iter().map(|key| format!("{key}\n")).collect();
            // Costs are rounded, so the very edge of the tolerance may go either way.
            match keys::check(&input, output.as_bytes()) {
                Ok(()) => assert!(is_within(&case, &keys, best, 9_990_000_000), "{keys:?}"),
                Err(why) => assert!(!is_within(&case, &keys, best, 10_010_000_000), "{why}"),
            }
        }
    });
}

#[test]
fn small_examples() {
    for (input, expected) in [
        ("2\n0.4 0.5\n0.5 0.6\n0\n", "2\n1\n"),
        ("3\n0.9 0.1 0.5\n0.5 0.9 0.1\n0.1 0.5 0.9\n0\n", "2\n3\n1\n"),
        ("2\n0.1 0.55\n0.55 0.9\n0\n", "2\n1\n"),
        ("2\n0.00002 0.00001\n0.00003 0.00002\n0\n", "1\n2\n"),
        ("1\n0.5\n2\n0.4 0.5\n0.5 0.6\n0\n", "1\n\n2\n1\n"),
        ("2\n0.999999999999999999991 0\n0 0\n0\n", "2\n1\n"),
        ("2\n1 0.99999999999999999999999\n0.9 0\n0\n", "2\n1\n"),
        ("2\n1e-9 2e-9\n1e-9 4e-9\n0\n", "2\n1\n"),
    ] {
        assert_eq!(answer(input), expected, "{input}");
    }
}

#[test]
fn costs_of_i_times_j_are_matched_in_reverse() {
    // By the rearrangement inequality. Long paths start the auction here.
    let n = 120;
    let p = |i: usize, j: usize| format!("{:.15} ", -(-((i * j) as f64) / 5000.0).exp_m1());
    let rows: String = (1..=n).flat_map(|i| (1..=n).map(move |j| p(i, j))).collect();
    let reversed: String = (1..=n).rev().map(|key| format!("{key}\n")).collect();
    assert_eq!(answer(&format!("{n}\n{rows}\n0\n")), reversed);
}

#[test]
fn a_thousand_keys_are_solved() {
    let n = 1000;
    let planted = |i: usize| i * 7 % n;
    let p = |i: usize, j: usize| {
        if j == planted(i) { 1 } else { 2 + (i * j + i + 3 * j) as u128 % 99_991 }
    };
    let case: Case = (0..n).map(|i| (0..n).map(|j| p(i, j)).collect()).collect();
    let expected: String = (0..n).map(|i| format!("{}\n", planted(i) + 1)).collect();
    assert_eq!(answer(&write(&case)), expected);
}

#[test]
fn a_sure_explosion_is_answered_and_noted() {
    let ran = Workdir::new().run_with_stdin(&["solve", "-v"], "2\n1 1\n0.5 0.5\n0\n");
    assert_eq!(ran.exits(0).lines().count(), 2);
    assert_contains(&ran.stderr, "every assignment is sure to explode");
}
