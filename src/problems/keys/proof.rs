//! Proves that an assignment is the cheapest, in O(N²), trusting nothing that the solver did.
//!
//! The proof is a price for each key (the dual potentials), under which every keyhole holds a key
//! of its least cost plus price. Any other assignment then pays at least as much in each keyhole,
//! and the same prices in total, so its costs add up to no less. The check is exact. Only the
//! costs themselves are rounded, by far less than the [`tolerance`].

use fearless_simd::{Level, dispatch};

use super::cost::Cost;
use super::matrix::{CEILING, Matrix};

/// A key for each keyhole and a price for each key, all counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Assignment {
    pub(super) keys: Vec<usize>,
    pub(super) prices: Vec<Cost>,
}

/// An answer is right unless another is safer by a factor of more than 1 + this.
pub(super) fn tolerance(size: usize) -> f64 {
    size.max(100) as f64 * 1e-12
}

/// Says what is wrong, unless the prices prove the assignment to be the cheapest.
pub(super) fn verify(level: Level, matrix: &Matrix, assignment: &Assignment) -> Result<(), String> {
    let Assignment { keys, prices } = assignment;
    let size = matrix.size();
    if prices.len() != size || !prices.iter().all(|price| (0..=4 * CEILING).contains(price)) {
        return Err("the prices are out of range".into());
    }
    let mut used = vec![false; size];
    let mut is_new = |key: usize| key < size && !std::mem::replace(&mut used[key], true);
    if keys.len() != size || !keys.iter().all(|&key| is_new(key)) {
        return Err("the keys are not used once each".into());
    }
    match dispatch!(level, _ => first_overpaying(matrix, keys, prices)) {
        Some(keyhole) => Err(format!("keyhole {} does not hold its best key", keyhole + 1)),
        None => Ok(()),
    }
}

/// Plain loops, which the compiler vectorises for each instruction set.
#[inline(always)]
fn first_overpaying(matrix: &Matrix, keys: &[usize], prices: &[Cost]) -> Option<usize> {
    for (keyhole, &key) in keys.iter().enumerate() {
        let costs = matrix.row(keyhole);
        let mut least = Cost::MAX;
        for (cost, price) in costs.iter().zip(prices) {
            least = least.min(cost + price);
        }
        if costs[key] + prices[key] != least {
            return Some(keyhole);
        }
    }
    None
}
