//! Reads an input as a contest's validator does: every byte must be the one that the statement asks for.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};

use super::bytes::is_blank;
use super::diagnostic::quote;
use super::encoding::Encoding;
use super::number::{self, DECIMALS, Probability, STEPS};
use super::scanner::expected_integer;
use super::{Diagnostic, Mark};

pub(crate) struct Strict<'a> {
    bytes: &'a [u8],
    at: usize,
    taken: usize,
}

impl<'a> Strict<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, taken: 0 }
    }

    /// The place of the next number.
    pub(crate) fn mark(&self) -> Mark {
        Mark(self.taken)
    }

    /// Digits, with no sign and no leading zero.
    pub(crate) fn integer(
        &mut self,
        range: RangeInclusive<u32>,
        what: impl Display,
    ) -> Result<u32, Diagnostic> {
        let word = self.word();
        let value = number::integer(word).ok().and_then(|value| u32::try_from(value).ok());
        match (value.filter(|value| range.contains(value)), word) {
            (Some(value), [b'0'] | [b'1'..=b'9', ..]) => Ok(self.take(word, value)),
            (Some(value), _) => Err(self.unexpected(what, format!("write it as {value}"))),
            (None, _) => Err(self.unexpected(what, expected_integer(&range))),
        }
    }

    /// `0.` and one to five digits, in steps of 0.00001.
    pub(crate) fn probability(
        &mut self,
        range: RangeInclusive<u32>,
        what: impl Display,
    ) -> Result<u32, Diagnostic> {
        let word = self.word();
        let is_plain = word.strip_prefix(b"0.").is_some_and(|digits| {
            (1..=DECIMALS).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit)
        });
        match number::probability(word) {
            Ok(Probability::Steps(steps)) if is_plain && range.contains(&steps) => {
                Ok(self.take(word, steps))
            }
            _ => {
                let [low, high] =
                    [range.start(), range.end()].map(|&end| f64::from(end) / f64::from(STEPS));
                let label = format!("expected {low} to {high}, as `0.` and at most five decimals");
                Err(self.unexpected(what, label))
            }
        }
    }

    /// `count` of what `number` reads, with single spaces between them and a line break after.
    pub(crate) fn line(
        &mut self,
        count: usize,
        number: impl Fn(&mut Self) -> Result<u32, Diagnostic>,
    ) -> Result<Vec<u32>, Diagnostic> {
        let mut numbers = vec![number(self)?];
        while numbers.len() < count {
            self.space()?;
            numbers.push(number(self)?);
        }
        self.newline().map(|()| numbers)
    }

    pub(crate) fn space(&mut self) -> Result<(), Diagnostic> {
        self.byte(b' ', "a space and another number")
    }

    pub(crate) fn newline(&mut self) -> Result<(), Diagnostic> {
        self.byte(b'\n', "a line break (LF)")
    }

    pub(crate) fn end(&mut self) -> Result<(), Diagnostic> {
        if self.at < self.bytes.len() {
            return Err(self.unexpected("the end of the file", "expected nothing more"));
        }
        Ok(())
    }

    /// An error that points at the number at `mark`.
    pub(crate) fn error_at(
        &self,
        mark: Mark,
        message: impl Into<String>,
        label: impl Into<String>,
    ) -> Diagnostic {
        // Each number that was taken has exactly one byte of white space after it.
        let words = self.bytes.split_inclusive(|&byte| is_blank(byte));
        let at = words.take(mark.0).map(<[u8]>::len).sum();
        Diagnostic::at(self.bytes, Self { at, ..*self }.span(), message, label)
    }

    fn word(&self) -> &'a [u8] {
        self.bytes[self.at..].split(|&byte| is_blank(byte)).next().unwrap_or_default()
    }

    fn span(&self) -> Range<usize> {
        self.at..self.at + self.word().len()
    }

    fn take(&mut self, word: &[u8], value: u32) -> u32 {
        self.at += word.len();
        self.taken += 1;
        value
    }

    fn byte(&mut self, byte: u8, what: &str) -> Result<(), Diagnostic> {
        if self.bytes.get(self.at) != Some(&byte) {
            return Err(self.unexpected(what, format!("expected {what}")));
        }
        self.at += 1;
        Ok(())
    }

    #[cold]
    fn unexpected(&self, what: impl Display, label: impl Into<String>) -> Diagnostic {
        let found = match (self.bytes.get(self.at), Encoding::of(self.bytes).0) {
            (_, Encoding::Utf16Le | Encoding::Utf16Be) => "text in UTF-16".to_owned(),
            (_, Encoding::Utf8WithMark) => "a byte order mark (BOM)".to_owned(),
            (None, _) => "the end of the file".to_owned(),
            (Some(b' '), _) => "a space".to_owned(),
            (Some(b'\t'), _) => "a tab".to_owned(),
            (Some(b'\n'), _) => "a line break".to_owned(),
            (Some(b'\r'), _) => "a carriage return (CR)".to_owned(),
            (Some(&byte), _) if is_blank(byte) => quote(&[byte]),
            (Some(_), _) => quote(self.word()),
        };
        Diagnostic::at(self.bytes, self.span(), format!("expected {what}, found {found}"), label)
    }
}
