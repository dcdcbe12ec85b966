//! The cases with which a package tries its own validators and checker.

use super::test::{Data, Test};
use super::verdict::Verdict;

#[derive(Clone)]
pub(crate) struct Probe {
    /// The printable path of the file that the assertion is about.
    pub(crate) path: String,
    pub(crate) test: Test,
    pub(crate) assertion: Assertion,
}

#[derive(Clone)]
pub(crate) enum Assertion {
    /// Every validator accepts the input.
    ValidInput,
    /// Some validator rejects the input.
    InvalidInput,
    /// An answer validator rejects the answer, or the checker does not take it as an output.
    InvalidAnswer,
    /// The checker gives `output` this verdict.
    Output { output: Data, verdict: Verdict },
}
