//! Text as people save it: decoding, numbers and diagnostics.

mod diagnostic;
mod escape;

pub use diagnostic::Diagnostic;
pub(crate) use escape::{printable, printable_path};

/// An input, decoded.
pub(crate) struct Text<'a> {
    bytes: &'a [u8],
}
