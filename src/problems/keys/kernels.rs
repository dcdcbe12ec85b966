//! The loops in which the solver spends its time, each a pass over one padded row.
//!
//! They work on [`LANES`] costs at once whatever the CPU's own width, so every CPU breaks a tie
//! the same way.
//!
//! Costs are added as integers, and compared as the floats that have the same bits. From 0 to
//! [`FAR`] the order is the same, and most CPUs have a vector minimum for floats alone.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8};

use super::cost::Cost;
use super::matrix::LANES;

/// The distance of a key that a search has not reached. No sum of costs and prices is as large.
pub(super) const FAR: Cost = f64::MAX.to_bits().cast_signed();

/// The distance of a key that a search is done with: less than any other, and [`FAR`] but for its sign.
pub(super) const SETTLED: Cost = f64::MIN.to_bits().cast_signed();

/// One step of Dijkstra's algorithm: lowers each `distances[key]` to
/// `offset + costs[key] + prices[key]`, which must not be negative. Returns the nearest key that is
/// not [`SETTLED`], and its distance. A tie goes to the lowest lane, and within it to the lowest key.
#[inline(always)]
pub(super) fn relax<S: Simd>(
    simd: S,
    offset: Cost,
    costs: &[Cost],
    prices: &[Cost],
    distances: &mut [Cost],
) -> (usize, Cost) {
    let mut start = i64x8::splat(simd, 0);
    let (mut nearest, mut least) = (start, ordered(i64x8::splat(simd, FAR)));
    for ((costs, prices), distances) in vectors(costs, prices).zip(distances.as_chunks_mut().0) {
        let through = load(simd, costs) + load(simd, prices) + offset;
        let lowered = ordered(load(simd, distances)).min(ordered(through));
        lowered.bitcast::<i64x8<S>>().store_array(distances);
        nearest = lowered.abs().simd_lt(least).select(start, nearest);
        least = least.min(lowered.abs());
        start += LANES as i64;
    }
    let distance = least.reduce_min();
    let lane = least.simd_eq(distance).to_bitmask().trailing_zeros() as usize % LANES;
    (nearest[lane] as usize + lane, as_cost(distance))
}

/// The two least values of `(costs[key] & mask) + prices[key]`, which must all differ.
#[inline(always)]
pub(super) fn two_least<S: Simd>(
    simd: S,
    costs: &[Cost],
    mask: Cost,
    prices: &[Cost],
) -> [Cost; 2] {
    let mut first = ordered(i64x8::splat(simd, FAR));
    let mut second = first;
    for (costs, prices) in vectors(costs, prices) {
        let net = ordered((load(simd, costs) & mask) + load(simd, prices));
        second = second.min(first.max(net));
        first = first.min(net);
    }
    let least = first.reduce_min();
    [least, first.simd_eq(least).select(second, first).reduce_min()].map(as_cost)
}

/// The least value of `costs[key] + prices[key]`.
#[inline(always)]
pub(super) fn least<S: Simd>(simd: S, costs: &[Cost], prices: &[Cost]) -> Cost {
    let mut least = ordered(i64x8::splat(simd, FAR));
    for (costs, prices) in vectors(costs, prices) {
        least = least.min(ordered(load(simd, costs) + load(simd, prices)));
    }
    as_cost(least.reduce_min())
}

/// Lowers each `floors[key]` to `offset + costs[key]`, which must not be negative.
#[inline(always)]
pub(super) fn lower<S: Simd>(simd: S, offset: Cost, costs: &[Cost], floors: &mut [Cost]) {
    for (costs, floors) in costs.as_chunks().0.iter().zip(floors.as_chunks_mut().0) {
        let lowered = ordered(load(simd, floors)).min(ordered(load(simd, costs) + offset));
        lowered.bitcast::<i64x8<S>>().store_array(floors);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, costs: &Vector) -> i64x8<S> {
    i64x8::load_array_ref(simd, costs)
}

#[inline(always)]
fn ordered<S: Simd>(costs: i64x8<S>) -> f64x8<S> {
    costs.bitcast()
}

#[inline(always)]
fn as_cost(ordered: f64) -> Cost {
    ordered.to_bits().cast_signed()
}

type Vector = [Cost; LANES];

#[inline(always)]
fn vectors<'a>(a: &'a [Cost], b: &'a [Cost]) -> impl Iterator<Item = (&'a Vector, &'a Vector)> {
    a.as_chunks().0.iter().zip(b.as_chunks().0)
}

/// Every instruction set that this CPU has.
#[cfg(test)]
pub(super) fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(target_arch = "x86_64")]
    {
        levels.extend(Level::new().as_sse4_2().map(Level::Sse4_2));
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
    }
    levels
}
