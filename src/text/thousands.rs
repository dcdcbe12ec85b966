//! Finds thousands marks, as in `1,002`. They are never accepted, since most also part numbers.

use std::ops::Range;

use super::bytes::{line_end, wide_space};
use super::work;

/// The ways in which a file may group digits with something that also separates numbers.
#[derive(Clone, Copy)]
pub(super) enum Grouping {
    Commas,
    WideSpaces,
    Spaces,
    /// Any of those, where the same byte separates the file's numbers. Then only a group with a
    /// leading zero can be told from a number of its own.
    BeforeZeros,
}

/// A text without its thousands marks.
pub(super) struct Ungrouped {
    pub(super) bytes: Vec<u8>,
    /// Where the first number that had a mark stands in the original.
    pub(super) first: Range<usize>,
}

impl Grouping {
    pub(super) const ALL: [Self; 4] =
        [Self::Commas, Self::WideSpaces, Self::Spaces, Self::BeforeZeros];

    /// `text` from `start` on without these marks, if it has any.
    pub(super) fn remove(self, text: &[u8], start: usize) -> Option<Ungrouped> {
        work::add(text.len());
        let (mut bytes, mut first) = (Vec::new(), None);
        let (mut at, mut copied) = (start, start);
        while let Some(&byte) = text.get(at) {
            let (number, digits) = (at, digits_at(text, at));
            at = if byte == b'#' { line_end(text, at) } else { at + digits.max(1) };
            if !(1..=3).contains(&digits) || byte == b'0' {
                continue;
            }
            while let Some(mark) = self.mark_at(text, at) {
                bytes.extend_from_slice(&text[copied..at]);
                (copied, at) = (at + mark, at + mark + 3);
            }
            if at > number + digits {
                first.get_or_insert(number..at);
            }
        }
        let first = first?;
        bytes.extend_from_slice(&text[copied..]);
        Some(Ungrouped { bytes, first })
    }

    /// The length of the mark at `at`, if one stands there before a group of three digits.
    fn mark_at(self, text: &[u8], at: usize) -> Option<usize> {
        let (before, rest) = text.split_at(at);
        let length = match (self, rest.first()?) {
            (Self::Commas | Self::BeforeZeros, b',') => 1,
            (Self::Spaces | Self::BeforeZeros, b' ') => 1,
            (Self::WideSpaces | Self::BeforeZeros, 0x80..) => wide_space(before, rest)?,
            _ => return None,
        };
        let is_group = digits_at(text, at + length) == 3
            && (rest[length] == b'0' || !matches!(self, Self::BeforeZeros));
        is_group.then_some(length)
    }
}

fn digits_at(text: &[u8], at: usize) -> usize {
    text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// Whether `text` has a space before a number with a leading zero, as in `1 002`.
pub(super) fn has_space_before_zeros(text: &[u8]) -> bool {
    work::add(text.len());
    memchr::memmem::find_iter(text, b" 0").any(|at| digits_at(text, at + 1) == 3)
}

/// Whether `word` is a whole number with marks of any kind, such as `1.002` or `1'002`.
pub(super) fn is_grouped(word: &str) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = word.split(|c: char| c.is_whitespace() || ",.'’_".contains(c)).peekable();
    let first = groups.next().unwrap_or_default();
    first.parse::<u16>().is_ok_and(|value| (1..1000).contains(&value))
        && groups.peek().is_some()
        && groups.all(|group| group.len() == 3 && is_digits(group))
}
