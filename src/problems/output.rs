//! Reads a solution's output. A word that is no number makes it malformed, and a number out of
//! range makes it wrong.

use std::fmt::Display;

use super::Rejection;
use crate::text::{Mark, Scanner, Text};

pub(super) struct OutputReader<'t>(Scanner<'t>);

impl<'t> OutputReader<'t> {
    pub(super) fn new(output: &'t Text) -> Self {
        Self(output.scan())
    }

    pub(super) fn mark(&self) -> Mark {
        self.0.mark()
    }

    /// The next `count` numbers, each from 1 to `count` or else the `exception`.
    pub(super) fn numbers(
        &mut self,
        count: usize,
        exception: Option<i32>,
        what: impl Display,
    ) -> Result<Vec<i32>, Rejection> {
        let mut next = || {
            let mark = self.mark();
            let number = self.0.signed(1..=count, &what).map_err(Rejection::Malformed)?;
            if (1..=count as i64).contains(&number) || exception.map(i64::from) == Some(number) {
                return Ok(number as i32);
            }
            Err(self.wrong(mark, format!("expected {what} from 1 to {count}, found {number}")))
        };
        (0..count).map(|_| next()).collect()
    }

    pub(super) fn end(&mut self) -> Result<(), Rejection> {
        self.0.end("the answer").map_err(Rejection::Malformed)
    }

    /// The rejection of the output for the number at `mark`.
    pub(super) fn wrong(&self, mark: Mark, message: String) -> Rejection {
        Rejection::Wrong(self.0.error_at(mark, message, "here"))
    }
}
