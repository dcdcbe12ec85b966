//! Estimates the keys' final prices by Bertsekas's auction with ε-scaling.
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
use super::prices;
use crate::job::TimedOut;

/// During a round the low bits of a price hold its key, so a minimum also says whose it is.
const KEY_BITS: Cost = (1 << 13) - 1;

/// The first step is this fraction of the spread of the costs.
const FIRST_STEPS: Cost = 16;

/// Each round's step is this many times smaller than the one before.
const SHRINK: Cost = 4;

/// A round ends when only this many keyholes lack a key, since the last ones need the most bids.
///
/// It must not grow with N. Keys that nobody bid for keep a price that is wrong by far more than a
/// step, and the smaller steps of later rounds cannot make that up.
const LEFT_OVER: usize = 8;

/// A round also ends after this many bids a keyhole. Most take three or four.
const MAX_BIDS: usize = 32;

pub(super) struct Auction<'a> {
    matrix: &'a Matrix,
    /// Even and within `0..=CEILING` between rounds.
    prices: Aligned,
    /// The step of the next round.
    step: Cost,
    /// The keyholes in the order of their first bids.
    order: Vec<usize>,
}

impl<'a> Auction<'a> {
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, matrix: &'a Matrix) -> Self {
        let prices = prices::of_columns(simd, matrix);
        let step = spread(matrix, &prices) / FIRST_STEPS;
        Self { matrix, prices, step, order: scattered(matrix.size()).collect() }
    }

    pub(super) fn prices(&self) -> &[Cost] {
        &self.prices
    }

    /// Whether the step is as small as it can be.
    pub(super) fn is_over(&self) -> bool {
        self.step <= KEY_BITS
    }

    /// Holds rounds until the step is `times` smaller.
    #[inline(always)]
    pub(super) fn refine<S: Simd>(
        &mut self,
        simd: S,
        times: usize,
        meter: &mut Meter,
    ) -> Result<(), TimedOut> {
        let (size, goal) = (self.matrix.size(), self.step / times as Cost);
        while self.step > goal.max(KEY_BITS) {
            for (key, price) in (0..).zip(self.prices.iter_mut()) {
                *price = (*price & !KEY_BITS) | key;
            }
            self.round(simd, meter)?;
            let least = self.prices[..size].iter().copied().min().unwrap_or(0);
            for price in &mut self.prices[..size] {
                *price = (*price - least).min(CEILING) & !1;
            }
            self.step /= SHRINK;
        }
        Ok(())
    }

    /// Some keys stay free at their old prices, which keeps all others under three times the ceiling.
    #[inline(always)]
    fn round<S: Simd>(&mut self, simd: S, meter: &mut Meter) -> Result<(), TimedOut> {
        let (size, prices) = (self.matrix.size(), &mut *self.prices);
        let mut holders = vec![None; size];
        let mut bidders = VecDeque::from(self.order.clone());
        for _ in 0..MAX_BIDS * size {
            let Some(keyhole) = bidders.pop_front().filter(|_| bidders.len() >= LEFT_OVER) else {
                break;
            };
            let costs = self.matrix.row(keyhole);
            let [best, second] = kernels::two_least(simd, costs, !KEY_BITS, prices);
            let key = (best & KEY_BITS) as usize;
            prices[key] += (second - best + self.step) & !KEY_BITS;
            if let Some(outbid) = holders[key].replace(keyhole) {
                bidders.push_back(outbid);
            }
            meter.add(1)?;
        }
        Ok(())
    }
}

/// The widest gap between two net costs of one keyhole. It counts p = 1, for where that cannot be
/// avoided, prices must rise by as much.
#[inline(always)]
fn spread(matrix: &Matrix, prices: &[Cost]) -> Cost {
    let mut widest = 0;
    for keyhole in 0..matrix.size() {
        let (mut least, mut most) = (Cost::MAX, 0);
        for (cost, price) in matrix.row(keyhole).iter().zip(&prices[..matrix.size()]) {
            (least, most) = (least.min(cost + price), most.max(cost + price));
        }
        widest = widest.max(most - least);
    }
    widest
}

/// The numbers below `size` with their bits reversed. In a sorted input, neighbours that take
/// their turns one after the other would only get in each other's way.
pub(super) fn scattered(size: usize) -> impl Iterator<Item = usize> {
    let count = size.next_power_of_two().max(2);
    let reversed = move |index: usize| index.reverse_bits() >> (usize::BITS - count.ilog2());
    (0..count).map(reversed).filter(move |&keyhole| keyhole < size)
}
