//! The cases with which a package tries its own validators and checker.

use super::test::{Data, Test};
use super::verdict::Verdict;

#[derive(Clone)]
pub(crate) struct Probe {
    /// The printable path of the file that the claim is about.
    pub(crate) path: String,
    pub(crate) test: Test,
    pub(crate) claim: Claim,
}

#[derive(Clone)]
pub(crate) enum Claim {
    /// Every validator accepts the input.
    ValidInput,
    /// Some validator rejects the input.
    InvalidInput,
    /// An answer validator rejects the answer, or the checker does not take it as an output.
    InvalidAnswer,
    /// The checker gives `output` this verdict.
    Output { output: Data, verdict: Verdict },
}
