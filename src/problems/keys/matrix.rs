//! One case: a square of costs, with a row for each keyhole and a column for each key.
//!
//! Every cost in a [`Matrix`] is even and lies in `0..=CEILING`, which leaves the solver room for
//! its sums. Rows are aligned and padded to whole vectors, so kernels need no loop for a remainder.

use std::ops::{Deref, DerefMut};

use fearless_simd::Level;

use super::cost::{self, Cost};

/// The number of costs that a kernel takes at once, on every CPU.
pub(super) const LANES: usize = 8;

/// The cost of p = 1 in a matrix. Any assignment that avoids p = 1 costs less in total.
pub(super) const CEILING: Cost = 1 << 60;

/// The cost of the columns that pad a row: too much for any search to reach them.
const PADDING: Cost = 5 * CEILING;

/// Coarser costs than this would use up more than half of the tolerance.
const MAX_HALVINGS: u32 = 10;

#[derive(Debug)]
pub(super) struct Matrix {
    size: usize,
    cells: Aligned,
    /// How often the costs were halved to fit under the ceiling.
    halvings: u32,
}

impl Matrix {
    /// The matrix of `size` rows of probabilities below 1, in steps.
    pub(super) fn of_steps(level: Level, size: usize, steps: &[u32]) -> Self {
        let mut draft = Draft::new(size);
        for (keyhole, row) in steps.chunks(size).enumerate() {
            assert!(cost::of_steps(level, row, draft.row(keyhole)).largest < CEILING);
        }
        draft.0
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// The length of a padded row.
    #[inline(always)]
    pub(super) fn width(&self) -> usize {
        (self.size + LANES - 1) & !(LANES - 1)
    }

    /// The costs of the keys in `keyhole`, and then the padding.
    #[inline(always)]
    pub(super) fn row(&self, keyhole: usize) -> &[Cost] {
        &self.cells[keyhole * self.width()..][..self.width()]
    }

    /// The cost of putting `keys[i]` in keyhole `i`, or `None` if that is sure to explode.
    pub(super) fn total(&self, keys: &[usize]) -> Option<i128> {
        let costs = keys.iter().enumerate().map(|(keyhole, &key)| self.row(keyhole)[key]);
        costs.map(|cost| (cost < CEILING).then_some(i128::from(cost))).sum()
    }

    /// The cost of dividing the chance of survival by e.
    pub(super) fn nat(&self) -> f64 {
        cost::NAT / f64::from(1u32 << self.halvings)
    }
}

/// A matrix that is being filled, with costs that may exceed the ceiling.
pub(super) struct Draft(Matrix);

impl Draft {
    pub(super) fn new(size: usize) -> Self {
        let cells = Aligned::filled(0, size * size.next_multiple_of(LANES));
        Self(Matrix { size, cells, halvings: 0 })
    }

    /// The cells of a row, to be filled.
    pub(super) fn row(&mut self, keyhole: usize) -> &mut [Cost] {
        let width = self.0.width();
        let (costs, padding) = self.0.cells[keyhole * width..][..width].split_at_mut(self.0.size);
        padding.fill(PADDING);
        costs
    }

    /// The matrix, given its `largest` cost, or `None` if it cannot keep enough precision.
    pub(super) fn finish(mut self, largest: Cost) -> Option<Matrix> {
        if largest < CEILING {
            return Some(self.0);
        }
        let size = self.0.size;
        let finite = |cost: &&Cost| **cost != cost::INFINITE;
        let bound: i128 = if largest == cost::INFINITE {
            let dearest = |keyhole| self.row(keyhole).iter().filter(finite).max().copied();
            (0..size).filter_map(dearest).map(i128::from).sum()
        } else {
            largest.into()
        };
        let halvings = (0..=MAX_HALVINGS).find(|&halvings| bound >> halvings < CEILING.into())?;
        for keyhole in 0..size {
            for cost in self.row(keyhole) {
                *cost = if *cost == cost::INFINITE { CEILING } else { (*cost >> halvings) & !1 };
            }
        }
        Some(Matrix { halvings, ..self.0 })
    }
}

/// Costs that start on a cache line, so that no vector straddles two.
#[derive(Debug)]
pub(super) struct Aligned {
    storage: Vec<Cost>,
    start: usize,
}

impl Aligned {
    pub(super) fn filled(cost: Cost, len: usize) -> Self {
        let mut storage = vec![cost; len + LANES];
        let start = storage.as_ptr().align_offset(size_of::<[Cost; LANES]>()).min(LANES);
        storage.truncate(start + len);
        Self { storage, start }
    }
}

impl Deref for Aligned {
    type Target = [Cost];

    #[inline(always)]
    fn deref(&self) -> &[Cost] {
        &self.storage[self.start..]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Cost] {
        &mut self.storage[self.start..]
    }
}
