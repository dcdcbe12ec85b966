//! Linear assignment by shortest augmenting paths, in O(N³).
//!
//! Each key has a price, and a keyhole's *net cost* for a key is the cost plus the price. The
//! invariant is that a keyhole holds only a key of its least net cost. To serve one more keyhole,
//! Dijkstra's algorithm finds the cheapest chain of swaps that ends at a free key, and the keys
//! that it passed grow dearer by just enough to keep the invariant. Once every keyhole is served
//! the invariant is optimality, since every assignment pays the same prices in total.
//!
//! Costs and starting prices are even, and a key that is held costs [`HELD`] more. That changes
//! no comparison but a tie, which then goes to a free key and so ends the search.
//!
//! Nothing overflows: prices start within `0..=CEILING`, a free key's never changes, and so no
//! other passes twice the ceiling.

use fearless_simd::Simd;

use super::cost::Cost;
use super::kernels::{self, FAR, SETTLED};
use super::matrix::{Aligned, Matrix};
use super::proof::Assignment;

const HELD: Cost = 1;

/// A partial assignment that keeps the invariant.
pub(super) struct Paths<'a> {
    matrix: &'a Matrix,
    prices: Aligned,
    /// For each key, the keyhole that holds it.
    holders: Vec<Option<usize>>,
    distances: Aligned,
    /// The keyholes that the current search has reached, in order.
    visits: Vec<Visit>,
}

#[derive(Clone, Copy)]
struct Visit {
    keyhole: usize,
    /// The distance to any key by way of this keyhole, less the key's net cost.
    offset: Cost,
    /// The key that the search reached next, and its distance.
    nearest: usize,
    distance: Cost,
}

impl<'a> Paths<'a> {
    /// No keyhole is served yet, so any even `prices` within `0..=CEILING` will do.
    pub(super) fn new(matrix: &'a Matrix, prices: Aligned) -> Self {
        Self {
            matrix,
            prices,
            holders: vec![None; matrix.size()],
            distances: Aligned::filled(FAR, matrix.width()),
            visits: Vec::with_capacity(matrix.size()),
        }
    }

    /// Gives a key to `keyhole`, which has none, and returns the number of rows that this read.
    #[inline(always)]
    pub(super) fn serve<S: Simd>(&mut self, simd: S, keyhole: usize) -> usize {
        let last = self.search(simd, keyhole);
        self.swap_keys_back_from(last);
        for visit in &self.visits {
            self.prices[visit.nearest] += last.distance - visit.distance + HELD;
        }
        self.visits.len()
    }

    /// Runs Dijkstra's algorithm from `keyhole` up to the visit that reaches a free key.
    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, mut keyhole: usize) -> Visit {
        let (prices, distances) = (&*self.prices, &mut *self.distances);
        distances.fill(FAR);
        self.visits.clear();
        let (mut costs, mut offset) = (self.matrix.row(keyhole), 0);
        loop {
            let (nearest, distance) = kernels::relax(simd, offset, costs, prices, distances);
            distances[nearest] = SETTLED;
            let visit = Visit { keyhole, offset, nearest, distance };
            self.visits.push(visit);
            let Some(holder) = self.holders[nearest] else { return visit };
            keyhole = holder;
            costs = self.matrix.row(holder);
            offset = distance - (costs[nearest] + prices[nearest]);
        }
    }

    /// Hands each key on the path to the keyhole from which it was reached.
    ///
    /// The search stores no predecessors, which would slow its inner loop. Distances are exact, so
    /// a key's predecessor is any earlier visit that accounts for its distance.
    fn swap_keys_back_from(&mut self, last: Visit) {
        let mut reached = last;
        for (index, visit) in self.visits.iter().enumerate().rev() {
            let key = reached.nearest;
            let net_cost = self.matrix.row(visit.keyhole)[key] + self.prices[key];
            if visit.offset + net_cost == reached.distance {
                self.holders[key] = Some(visit.keyhole);
                // That keyhole gives up the key by which the search came to it.
                reached = self.visits[index.saturating_sub(1)];
            }
        }
    }

    /// The assignment, once every keyhole is served.
    pub(super) fn finish(self) -> Assignment {
        let mut keys = vec![0; self.holders.len()];
        for (key, holder) in self.holders.into_iter().enumerate() {
            keys[holder.expect("N keyholes hold all N keys")] = key;
        }
        Assignment {
            prices: self.prices[..keys.len()].iter().map(|price| price - HELD).collect(),
            keys,
        }
    }
}
