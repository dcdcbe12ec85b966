//! Starting prices for the exact method. All are even and within `0..=CEILING`.

use fearless_simd::Simd;

use super::cost::Cost;
use super::kernels::{self, FAR};
use super::matrix::{Aligned, CEILING, Matrix};

/// Prices that make all keys equally cheap, each in its best keyhole.
#[inline(always)]
pub(super) fn of_columns<S: Simd>(simd: S, matrix: &Matrix) -> Aligned {
    let mut floors = Aligned::filled(FAR, matrix.width());
    for keyhole in 0..matrix.size() {
        kernels::lower(simd, 0, matrix.row(keyhole), &mut floors);
    }
    evening_out(floors, matrix.size())
}

/// `prices`, with each key made just cheap enough to be the best of some keyhole.
///
/// An auction leaves equal keys at slightly different prices. A search would then pass through all
/// those that are held before it took a free one. This gives them the same price again.
#[inline(always)]
pub(super) fn tightened<S: Simd>(simd: S, matrix: &Matrix, prices: &[Cost]) -> Aligned {
    let mut floors = Aligned::filled(FAR, matrix.width());
    for keyhole in 0..matrix.size() {
        let costs = matrix.row(keyhole);
        let best = kernels::least(simd, costs, prices);
        kernels::lower(simd, 2 * CEILING - best, costs, &mut floors);
    }
    evening_out(floors, matrix.size())
}

/// The prices that bring each of `size` keys from its floor to the same level.
/// No two floors may differ by more than the ceiling.
#[inline(always)]
fn evening_out(mut floors: Aligned, size: usize) -> Aligned {
    let (keys, padding) = floors.split_at_mut(size);
    let highest = keys.iter().copied().max().unwrap_or(0);
    keys.iter_mut().for_each(|floor| *floor = highest - *floor);
    padding.fill(0);
    floors
}
