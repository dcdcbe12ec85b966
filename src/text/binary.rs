//! Refuses a file that is not text, and says what it may be instead.

use super::Diagnostic;
use super::bytes::is_binary;

/// How much of a file is searched for signs that it is not text. The lexer finds any later ones.
const SAMPLE: usize = 256;

pub(super) fn refuse(text: &[u8]) -> Result<(), Diagnostic> {
    let Some(at) = text.iter().take(SAMPLE).position(|&byte| is_binary(byte)) else {
        return Ok(());
    };
    let help = match text {
        [b'P', b'K', 3, 4, ..] => "give a zip to `solverd batch`; save a workbook as CSV",
        [0x1f, 0x8b, ..] => "it is compressed with gzip; unpack it first",
        _ => "save it as plain text, in UTF-8 or UTF-16",
    };
    Err(error_at(text, at).with_help(help))
}

/// The refusal of a text for the byte at `at`.
pub(super) fn error_at(text: &[u8], at: usize) -> Diagnostic {
    let message = format!("this is a binary file: expected text, found the byte {:#04x}", text[at]);
    Diagnostic::at(text, at..at + 1, message, "expected text")
}
