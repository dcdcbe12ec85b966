//! Finds the cheapest assignment, and prices that prove it, in O(N³).
//!
//! [`Paths`] is exact from any starting prices, and the better they are the less it has to do.
//! Column minima are good enough for most inputs. Where keyholes all want the same keys, as with
//! costs near i·j, the paths soon grow long; then an [`auction`] finds better prices, and the
//! paths start over. Every decision counts rows, never time, so the result is reproducible.

use fearless_simd::{Level, Simd, dispatch};

use super::auction;
use super::matrix::{Aligned, CEILING, Matrix};
use super::meter::Meter;
use super::paths::Paths;
use super::proof::Assignment;
use crate::job::{Deadline, TimedOut};

pub(super) fn solve(
    level: Level,
    matrix: &Matrix,
    deadline: Deadline,
) -> Result<Assignment, TimedOut> {
    dispatch!(level, simd => solve_with(simd, matrix, deadline))
}

#[inline(always)]
fn solve_with<S: Simd>(
    simd: S,
    matrix: &Matrix,
    deadline: Deadline,
) -> Result<Assignment, TimedOut> {
    let mut meter = Meter::new(matrix, deadline);
    let mut paths = Paths::new(matrix, column_prices(matrix));
    let mut auctioned = false;
    while paths.served() < matrix.size() {
        meter.add(paths.serve_next(simd))?;
        if !auctioned && paths_are_long(meter.rows(), paths.served(), matrix.size()) {
            let prices = auction::prices(simd, matrix, column_prices(matrix), &mut meter)?;
            paths = Paths::new(matrix, prices);
            auctioned = true;
        }
    }
    Ok(paths.finish())
}

/// Prices that make all keys equally cheap, each in its best keyhole.
#[inline(always)]
fn column_prices(matrix: &Matrix) -> Aligned {
    let mut prices = Aligned::zeros(matrix.width());
    for keyhole in 0..matrix.size() {
        for (price, cost) in prices.iter_mut().zip(matrix.row(keyhole)) {
            *price = (CEILING - cost).max(*price);
        }
    }
    prices
}

/// Whether serving `served` keyholes has read far more `rows` than it does on random costs.
/// The last paths are long on any input, and by then it is too late to start over.
fn paths_are_long(rows: usize, served: usize, size: usize) -> bool {
    rows > 3 * served + size / 2 && served < size / 2
}
