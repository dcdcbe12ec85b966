//! An input to try.

use std::sync::Arc;

use crate::package::{Data, Test};

#[derive(Clone)]
pub(crate) struct Candidate {
    pub(crate) input: Vec<u8>,
    /// Its answer, if that is known already.
    pub(super) answer: Option<Vec<u8>>,
    /// The test of the package whose arguments, and whose way of comparing, apply to it.
    pub(super) like: Arc<Test>,
}

impl Candidate {
    /// Another input with the same settings.
    pub(super) fn with_input(&self, input: Vec<u8>) -> Self {
        Self { input, answer: None, like: Arc::clone(&self.like) }
    }

    /// As a test with this `answer`.
    pub(super) fn as_test(&self, answer: Option<&[u8]>) -> Test {
        let data = |bytes: &[u8]| Data::Bytes(bytes.into());
        Test { input: data(&self.input), answer: answer.map(data), ..Test::clone(&self.like) }
    }

    /// The same for two candidates only if they are judged alike.
    pub(super) fn fingerprint(&self) -> blake3::Hash {
        blake3::Hasher::new()
            .update(self.like.name.as_bytes())
            .update(b"\0")
            .update(&self.input)
            .finalize()
    }
}
