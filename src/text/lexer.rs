//! Splits a text into words, one byte at a time, past comments and a spreadsheet's punctuation.
//!
//! It never fails: whatever it cannot skip is a word, for the scanner to refuse.

use std::ops::Range;

use super::bytes::{CTRL_Z, is_binary, is_blank, line_end, wide_space};
use super::{Text, work};

/// The forms beyond plain numbers that a text was found to use.
#[derive(Clone, Copy, Default)]
pub(super) struct Forms {
    pub(super) comments: bool,
    pub(super) wide_spaces: bool,
    pub(super) cells: bool,
    pub(super) semicolons: bool,
    pub(super) decimal_commas: bool,
    pub(super) end_mark: bool,
}

/// How to read a comma that has a digit after it and no quotes around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comma {
    Separator,
    Decimal,
}

#[derive(Clone, Copy)]
pub(super) struct Word<'t> {
    pub(super) start: usize,
    pub(super) bytes: &'t [u8],
    pub(super) is_quoted: bool,
}

impl Word<'_> {
    pub(super) fn span(&self) -> Range<usize> {
        self.start..self.start + self.bytes.len()
    }
}

#[derive(Clone)]
pub(super) struct Lexer<'t> {
    pub(super) text: &'t Text<'t>,
    pub(super) at: usize,
    pub(super) comma: Comma,
}

impl<'t> Lexer<'t> {
    pub(super) fn new(text: &'t Text<'t>) -> Self {
        Self { text, at: text.start, comma: Comma::Separator }
    }

    /// A lexer that reads the same way, from the first number.
    pub(super) fn rewound(&self) -> Self {
        Self { at: self.text.start, ..*self }
    }

    pub(super) fn note(&self, note: impl FnOnce(&mut Forms)) {
        let mut forms = self.text.forms.get();
        note(&mut forms);
        self.text.forms.set(forms);
    }

    /// The length of what stands at `at`, if it is something that parts words.
    fn gap(&self, at: usize) -> Option<usize> {
        work::add(1);
        let (before, rest) = self.text.bytes.split_at(at);
        let (length, note): (usize, fn(&mut Forms)) = match *rest {
            [b'0'..=b'9' | b'.', ..] => return None,
            [byte, ..] if is_blank(byte) => return Some(1),
            [CTRL_Z, ref after @ ..] if is_all_blank(after) => {
                (rest.len(), |forms| forms.end_mark = true)
            }
            [0x80..=0xff, ..] => (wide_space(before, rest)?, |forms| forms.wide_spaces = true),
            _ if self.text.is_answer => return None,
            [b',', b'0'..=b'9', ..]
                if self.comma == Comma::Decimal && !matches!(before, [.., b'"' | b',']) =>
            {
                return None;
            }
            [b',', ..] => (1, |forms| forms.cells = true),
            [b';', ..] => (1, |forms| (forms.cells, forms.semicolons) = (true, true)),
            _ => return None,
        };
        self.note(note);
        Some(length)
    }

    /// The rest of the line, if a comment begins here.
    fn comment(&self) -> Option<&'t [u8]> {
        let rest: &'t [u8] = &self.text.bytes[self.at..];
        let is_comment = !self.text.is_answer
            && matches!(rest, [b'#', ..] | [b'"', b'#', ..])
            && !is_failed_formula(rest);
        is_comment.then(|| &rest[..line_end(rest, 0)])
    }

    /// The length of the quoted cell that begins here, quotes included, if one does.
    fn quoted(&self) -> Option<usize> {
        let rest = self.text.bytes[self.at..].strip_prefix(b"\"")?;
        let close = memchr::memchr3(b'"', b'\n', b'\r', rest);
        work::add(close.unwrap_or(rest.len()));
        let close = close?;
        let after = self.at + close + 2;
        let stands_alone = after == self.text.bytes.len() || self.gap(after).is_some();
        (!self.text.is_answer && rest[close] == b'"' && stands_alone).then_some(close + 2)
    }
}

impl<'t> Iterator for Lexer<'t> {
    type Item = Word<'t>;

    fn next(&mut self) -> Option<Word<'t>> {
        let bytes: &'t [u8] = &self.text.bytes;
        while self.at < bytes.len() {
            let start = self.at;
            if let Some(length) = self.gap(start) {
                self.at += length;
            } else if let Some(comment) = self.comment() {
                self.at += comment.len();
                if comment.iter().any(|&byte| is_binary(byte)) {
                    return Some(Word { start, bytes: comment, is_quoted: false });
                }
                self.note(|forms| forms.comments = true);
            } else if let Some(length) = self.quoted() {
                self.note(|forms| forms.cells = true);
                self.at += length;
                let cell = bytes[start + 1..self.at - 1].trim_ascii_end();
                let word = cell.trim_ascii_start();
                if !word.is_empty() {
                    let start = start + 1 + cell.len() - word.len();
                    return Some(Word { start, bytes: word, is_quoted: true });
                }
            } else {
                let end = (start + 1..bytes.len()).find(|&at| self.gap(at).is_some());
                self.at = end.unwrap_or(bytes.len());
                return Some(Word { start, bytes: &bytes[start..self.at], is_quoted: false });
            }
        }
        None
    }
}

fn is_all_blank(bytes: &[u8]) -> bool {
    let blanks = bytes.iter().take_while(|&&byte| is_blank(byte)).count();
    work::add(blanks);
    blanks == bytes.len()
}

/// Whether `rest` begins with a cell such as `#DIV/0!`, which stands for a number and is no comment.
fn is_failed_formula(rest: &[u8]) -> bool {
    let cell = rest.strip_prefix(b"\"").unwrap_or(rest);
    ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]
        .iter()
        .any(|error| cell.starts_with(error.as_bytes()))
}
