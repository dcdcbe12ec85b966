//! Estimates the keys' final prices by Bertsekas's auction with ε-scaling, in O(N² log N).
//!
//! A keyhole with no key takes the one of its least net cost, from its holder if need be, and
//! raises the price until its second choice is better by a step. Large steps settle fast but
//! roughly, so each round starts from the last one's prices with a smaller step.
//!
//! Only the prices are kept, as a starting point for the exact method. So nothing here can make an
//! answer wrong, and a round may be cut short.

use std::collections::VecDeque;

use fearless_simd::Simd;

use super::cost::Cost;
use super::kernels;
use super::matrix::{Aligned, CEILING, Matrix};
use super::meter::Meter;
use crate::job::TimedOut;

/// During a round the low bits of a price hold its key, so a minimum also says whose it is.
const KEY_BITS: Cost = (1 << 13) - 1;

/// The first step is this fraction of the spread of the costs, and the last about 1 / N² of it.
const FIRST_STEPS: Cost = 16;

/// Each round's step is this many times smaller than the one before.
const SHRINK: Cost = 4;

/// A round ends after this many bids a keyhole, in case it is a price war over p = 1.
const MAX_BIDS: usize = 32;

/// Improves `prices`, which are even and within `0..=CEILING` both before and after.
#[inline(always)]
pub(super) fn prices<S: Simd>(
    simd: S,
    matrix: &Matrix,
    mut prices: Aligned,
    meter: &mut Meter,
) -> Result<Aligned, TimedOut> {
    let size = matrix.size();
    let spread = spread(matrix, &prices);
    let last_step = (spread / (size * size) as Cost).max(KEY_BITS);
    let mut step = spread / FIRST_STEPS;
    while step > last_step {
        for (key, price) in (0..).zip(prices.iter_mut()) {
            *price = (*price & !KEY_BITS) | key;
        }
        round(simd, matrix, &mut prices, step, meter)?;
        let least = prices[..size].iter().copied().min().unwrap_or(0);
        for price in &mut prices[..size] {
            *price = (*price - least).min(CEILING) & !1;
        }
        step /= SHRINK;
    }
    Ok(prices)
}

/// The widest gap between two net costs of one keyhole, p = 1 aside.
#[inline(always)]
fn spread(matrix: &Matrix, prices: &[Cost]) -> Cost {
    let mut widest = 0;
    for keyhole in 0..matrix.size() {
        let (mut least, mut most) = (Cost::MAX, 0);
        for (&cost, price) in matrix.row(keyhole).iter().zip(prices) {
            least = least.min(cost + price);
            most = most.max(if cost < CEILING { cost + price } else { 0 });
        }
        widest = widest.max(most - least);
    }
    widest
}

/// Takes bids until only a tenth of the keyholes lack a key: those would need the most bids.
///
/// Two keys stay free at their old prices, which keeps all others under three times the ceiling.
#[inline(always)]
fn round<S: Simd>(
    simd: S,
    matrix: &Matrix,
    prices: &mut [Cost],
    step: Cost,
    meter: &mut Meter,
) -> Result<(), TimedOut> {
    let size = matrix.size();
    let mut holders = vec![None; size];
    let mut bidders: VecDeque<usize> = scattered(size).collect();
    for _ in 0..MAX_BIDS * size {
        let Some(keyhole) = bidders.pop_front() else { break };
        if bidders.len() <= size / 10 {
            break;
        }
        let [best, second] = kernels::two_least(simd, matrix.row(keyhole), !KEY_BITS, prices);
        let key = (best & KEY_BITS) as usize;
        prices[key] += (second - best + step) & !KEY_BITS;
        bidders.extend(holders[key].replace(keyhole));
        meter.add(1)?;
    }
    Ok(())
}

/// The numbers below `size` with their bits reversed. In a sorted input, neighbours that bid in
/// turn would only outbid each other.
fn scattered(size: usize) -> impl Iterator<Item = usize> {
    let count = size.next_power_of_two().max(2);
    let reversed = move |index: usize| index.reverse_bits() >> (usize::BITS - count.ilog2());
    (0..count).map(reversed).filter(move |&keyhole| keyhole < size)
}
