//! The three problems: through the library, and through the commands that take one file.

#[path = "../common/mod.rs"]
mod common;

mod bincoin;
mod checkers;
mod classify;
mod clubs;
mod forms;
mod generate;
mod keys;
mod mistakes;
mod solutions;
mod start;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Every order of the numbers from 1 to `n`.
fn all_orders(n: usize) -> Vec<Vec<usize>> {
    (1..=n).fold(vec![vec![]], |orders, next| {
        let insert = |order: &Vec<usize>, at| [&order[..at], &[next], &order[at..]].concat();
        orders.iter().flat_map(|order| (0..next).map(move |at| insert(order, at))).collect()
    })
}
