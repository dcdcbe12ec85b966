//! Counts the rows that a search has read, and looks at the clock about once a millisecond.

use super::matrix::Matrix;
use crate::job::{Deadline, TimedOut};

pub(super) struct Meter {
    rows: usize,
    rows_between_checks: usize,
    next_check: usize,
    deadline: Deadline,
}

impl Meter {
    pub(super) fn new(matrix: &Matrix, deadline: Deadline) -> Self {
        Self { rows: 0, rows_between_checks: (1 << 21) / matrix.width(), next_check: 0, deadline }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub(super) fn add(&mut self, rows: usize) -> Result<(), TimedOut> {
        self.rows += rows;
        if self.rows < self.next_check {
            return Ok(());
        }
        self.next_check = self.rows + self.rows_between_checks;
        self.deadline.check()
    }
}
