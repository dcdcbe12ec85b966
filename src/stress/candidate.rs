//! An input to try.

use std::sync::Arc;

use crate::package::Test;

#[derive(Clone)]
pub(crate) struct Candidate {
    pub(crate) input: Vec<u8>,
    /// The test of the package whose arguments, and whose way of comparing, apply to it.
    pub(super) like: Arc<Test>,
}

impl Candidate {
    /// Another input with the same settings.
    pub(super) fn with_input(&self, input: Vec<u8>) -> Self {
        Self { input, like: Arc::clone(&self.like) }
    }
}
