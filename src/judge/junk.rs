//! Texts that no validator and no checker should accept.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub(crate) struct Junk {
    /// Words that can follow "accepts".
    pub(crate) name: &'static str,
    pub(crate) bytes: Vec<u8>,
}

pub(crate) fn random_bytes() -> Junk {
    let mut bytes = vec![0; 1024];
    ChaCha8Rng::seed_from_u64(0).fill_bytes(&mut bytes);
    Junk { name: "random bytes", bytes }
}

/// Lines of printable ASCII.
pub(crate) fn random_text() -> Junk {
    let line =
        |bytes: &[u8]| bytes.iter().map(|byte| b' ' + byte % 95).chain([b'\n']).collect::<Vec<_>>();
    Junk {
        name: "random text",
        bytes: random_bytes().bytes[..200].chunks(50).flat_map(line).collect(),
    }
}

pub(crate) fn empty() -> Junk {
    Junk { name: "an empty file", bytes: Vec::new() }
}

pub(crate) fn after(test: &[u8]) -> Junk {
    Junk { name: "a test with random text after it", bytes: [test, &random_text().bytes].concat() }
}

/// Two texts in the form of `answer`, if it has numbers: with other digits, and with longer numbers.
pub(super) fn other_numbers(answer: &[u8]) -> Option<[Vec<u8>; 2]> {
    answer.iter().find(|byte| byte.is_ascii_digit())?;
    let other =
        |&byte: &u8| if byte.is_ascii_digit() { b'1' + (byte - b'0' + 3) % 9 } else { byte };
    let runs = answer.chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    let longer = runs.flat_map(|run| [if run[0].is_ascii_digit() { &b"97"[..] } else { b"" }, run]);
    Some([answer.iter().map(other).collect(), longer.flatten().copied().collect()])
}
