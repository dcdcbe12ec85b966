//! What a checker is asked.

use super::points::FullMarks;
use crate::protocol::Tokens;
use crate::sandbox::{Blob, Scratch};

/// An output to decide on, with all that its test says about how.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) input: &'a Blob<'a>,
    pub(crate) output: &'a Blob<'a>,
    pub(crate) answer: Option<&'a Blob<'a>>,
    /// The test's own rules for tokens, which take the place of the checker's.
    pub(crate) tokens: Option<&'a Tokens>,
    /// The test's own arguments for a program.
    pub(crate) args: &'a [String],
    pub(crate) full_marks: FullMarks,
    /// The folder in which a program runs, so that it finds what it left in an earlier pass. With
    /// none, it gets a new one.
    pub(crate) scratch: Option<&'a Scratch>,
}

impl<'a> Question<'a> {
    /// For a test that has no settings of its own. Points stay as the checker gives them.
    pub(crate) fn new(input: &'a Blob, output: &'a Blob, answer: Option<&'a Blob>) -> Self {
        let full_marks = FullMarks::Unscaled;
        Self { input, output, answer, tokens: None, args: &[], full_marks, scratch: None }
    }
}
