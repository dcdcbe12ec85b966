//! Texts that no validator and no checker should accept.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub(super) struct Junk {
    /// Words that can follow "accepts".
    pub(super) name: &'static str,
    pub(super) bytes: Vec<u8>,
}

pub(super) fn random_bytes() -> Junk {
    let mut bytes = vec![0; 1024];
    ChaCha8Rng::seed_from_u64(0).fill_bytes(&mut bytes);
    Junk { name: "random bytes", bytes }
}

/// Lines of printable ASCII.
pub(super) fn random_text() -> Junk {
    let line =
        |bytes: &[u8]| bytes.iter().map(|byte| b' ' + byte % 95).chain([b'\n']).collect::<Vec<_>>();
    Junk {
        name: "random text",
        bytes: random_bytes().bytes[..200].chunks(50).flat_map(line).collect(),
    }
}

pub(super) fn empty() -> Junk {
    Junk { name: "an empty file", bytes: Vec::new() }
}

pub(super) fn after(test: &[u8]) -> Junk {
    Junk { name: "a test with random text after it", bytes: [test, &random_text().bytes].concat() }
}
