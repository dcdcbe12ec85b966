//! The two loops in which the solver spends its time, each a pass over one padded row.
//!
//! They work on [`LANES`] costs at once whatever the CPU's own width, so every CPU breaks a tie
//! the same way.

use fearless_simd::prelude::*;
use fearless_simd::{i64x8, u64x8};

use super::cost::Cost;
use super::matrix::LANES;

/// The distance of a key that a search is done with.
pub(super) const SETTLED: Cost = -1;

/// One step of Dijkstra's algorithm: lowers each `distances[key]` to
/// `offset + costs[key] + prices[key]`. Returns the nearest key that is not [`SETTLED`], and its
/// distance. A tie goes to the lowest lane, and within it to the lowest key.
#[inline(always)]
pub(super) fn relax<S: Simd>(
    simd: S,
    offset: Cost,
    costs: &[Cost],
    prices: &[Cost],
    distances: &mut [Cost],
) -> (usize, Cost) {
    let mut keys = u64x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
    let (mut nearest, mut least) = (keys, u64x8::splat(simd, u64::MAX));
    for ((costs, prices), distances) in vectors(costs, prices).zip(distances.as_chunks_mut().0) {
        let through = i64x8::load_array_ref(simd, costs) + i64x8::load_array_ref(simd, prices);
        let lowered = i64x8::load_array_ref(simd, distances).min(through + offset);
        lowered.store_array(distances);
        // SETTLED was the least of the signed numbers, and is the greatest of the unsigned ones.
        let lowered = lowered.cast_unsigned();
        nearest = lowered.simd_lt(least).select(keys, nearest);
        least = least.min(lowered);
        keys += LANES as u64;
    }
    let distance = least.reduce_min();
    let lane = least.simd_eq(distance).to_bitmask().trailing_zeros() as usize;
    (nearest[lane % LANES] as usize, distance.cast_signed())
}

/// The two least values of `(costs[key] & mask) + prices[key]`, which must all differ.
#[inline(always)]
pub(super) fn two_least<S: Simd>(
    simd: S,
    costs: &[Cost],
    mask: Cost,
    prices: &[Cost],
) -> [Cost; 2] {
    let mut first = i64x8::splat(simd, Cost::MAX);
    let mut second = first;
    for (costs, prices) in vectors(costs, prices) {
        let net = (i64x8::load_array_ref(simd, costs) & mask) + i64x8::load_array_ref(simd, prices);
        second = second.min(first.max(net));
        first = first.min(net);
    }
    let least = first.reduce_min();
    [least, first.simd_eq(least).select(second, first).reduce_min()]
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
