//! Finds the words of a text and converts the plain ones.

use super::lexer::is_blank;

/// The value of a word that a kernel leaves to the lexer.
pub(super) const ODD: u32 = u32::MAX;

/// The words that a kernel converts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plain {
    /// Up to seven digits.
    Integers,
    /// `0.` and up to five digits.
    Probabilities,
}

pub(super) fn convert(plain: Plain, text: &[u8]) -> u32 {
    let word = text.split(|&byte| is_blank(byte)).next().unwrap_or_default();
    let (digits, scale) = match (plain, word) {
        (_, _) if word.len() > 7 => return ODD,
        (Plain::Integers, _) => (word, 1),
        (Plain::Probabilities, [b'0', b'.', rest @ ..]) => (rest, 10u32.pow(5 - rest.len() as u32)),
        _ => return ODD,
    };
    let append = |value, digit: &u8| Some(value * 10 + char::from(*digit).to_digit(10)?);
    digits.iter().try_fold(0, append).map_or(ODD, |value| value * scale)
}
