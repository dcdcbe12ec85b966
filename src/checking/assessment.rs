//! What a checker answers.

use crate::protocol::{Difference, Ruling};
use crate::text::Diagnostic;

/// What a checker makes of an output.
pub(crate) enum Assessment {
    Right,
    /// Its tokens are not the answer's.
    Differs(Difference),
    /// It does not have the form of an answer to a built-in problem.
    Malformed(Diagnostic),
    /// It is proven to be invalid, or worse than the best.
    Wrong(Diagnostic),
    /// A program has ruled, or has failed to.
    Ruled(Ruling),
    Undecided(TestFault),
}

/// Why no output can be judged on a test.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TestFault {
    #[error("the jury has no answer to this test")]
    NoAnswer,
    #[error("the jury's test is no input of {problem}: {why}")]
    BadInput { problem: &'static str, why: Diagnostic },
    #[error("the jury's answer is wrong: {0}")]
    WrongAnswer(Diagnostic),
    #[error(
        "1 point may be full marks or one of a hundred, and neither an answer nor --full-points \
         shows which\nhelp: give the test an answer, or say what earns full marks, as in \
         `judge --full-points 1`"
    )]
    UnknownScale,
    /// solverd's own checker has panicked.
    #[error("{0}")]
    Panic(Diagnostic),
}
