//! What a caller may choose about the reading of a set.

use super::archive::NamesEncoding;
use super::pairing::Patterns;

#[derive(Clone)]
pub(crate) struct Options {
    pub(crate) patterns: Patterns,
    /// The encoding of names in archives that do not say. With none, it is detected.
    pub(crate) names_encoding: Option<NamesEncoding>,
    /// The most bytes that archives may be unpacked to on disk, all together.
    pub(crate) unpack_limit: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { patterns: Patterns::Inferred, names_encoding: None, unpack_limit: 8 << 30 }
    }
}
