//! Finds the cheapest assignment, and prices that prove it, in O(N³).
//!
//! [`Paths`] is exact from any starting prices, and the better they are the less it has to do.
//! Column minima are good enough for most inputs. Where keyholes all want the same keys, as with
//! costs near i·j, the paths soon grow long; then an [`Auction`] finds better prices, and the
//! paths start over. How fine those must be depends on the input, so the two take turns until the
//! paths are short. Every decision counts rows, never time, so the result is reproducible.

use fearless_simd::{Level, Simd, dispatch};

use super::auction::{Auction, scattered};
use super::matrix::Matrix;
use super::meter::Meter;
use super::paths::Paths;
use super::prices;
use super::proof::Assignment;
use crate::job::{Deadline, TimedOut};

/// The paths are given up after this many rows a keyhole, which is about what an auction reads.
/// Each further attempt may read half as many again as the one before it.
const PATIENCE: usize = 32;

/// Between two attempts, the auction's step becomes this many times smaller.
const REFINEMENT: usize = 16;

pub(super) fn solve(
    level: Level,
    matrix: &Matrix,
    deadline: Deadline,
) -> Result<Assignment, TimedOut> {
    solve_metered(level, matrix, &mut Meter::new(matrix, deadline))
}

pub(super) fn solve_metered(
    level: Level,
    matrix: &Matrix,
    meter: &mut Meter,
) -> Result<Assignment, TimedOut> {
    dispatch!(level, simd => match from_column_minima(simd, matrix, meter)? {
        Some(best) => Ok(best),
        None => from_an_auction(simd, matrix, meter),
    })
}

/// The cheapest assignment, unless the paths turn out to be long.
#[inline(always)]
fn from_column_minima<S: Simd>(
    simd: S,
    matrix: &Matrix,
    meter: &mut Meter,
) -> Result<Option<Assignment>, TimedOut> {
    let size = matrix.size();
    let mut paths = Paths::new(matrix, prices::of_columns(simd, matrix));
    for served in 0..size {
        // On random costs the first half of the paths are short, and the last are long on any.
        let most_rows = if served < size / 2 { 3 * served + size / 2 } else { PATIENCE * size };
        if meter.rows() > most_rows {
            return Ok(None);
        }
        meter.add(paths.serve(simd, served))?;
    }
    Ok(Some(paths.finish()))
}

#[inline(always)]
fn from_an_auction<S: Simd>(
    simd: S,
    matrix: &Matrix,
    meter: &mut Meter,
) -> Result<Assignment, TimedOut> {
    let size = matrix.size();
    let mut auction = Auction::new(simd, matrix);
    // Where costs are smooth, a swap of two neighbours changes the total by about 1 / N² of their
    // spread. The first attempt is made with steps of that size.
    let (mut refinement, mut patience) = (size * size / 8, PATIENCE);
    'attempts: loop {
        auction.refine(simd, refinement, meter)?;
        let mut paths = Paths::new(matrix, prices::tightened(simd, matrix, auction.prices()));
        let most_rows = meter.rows() + patience * size;
        for keyhole in scattered(size) {
            if meter.rows() > most_rows && !auction.is_over() {
                (refinement, patience) = (REFINEMENT, patience + patience / 2);
                continue 'attempts;
            }
            meter.add(paths.serve(simd, keyhole))?;
        }
        return Ok(paths.finish());
    }
}
