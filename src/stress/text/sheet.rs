//! An input as lines of words.

use std::ops::Range;

pub(super) type Word = Vec<u8>;

#[derive(Clone)]
pub(super) struct Sheet {
    pub(super) lines: Vec<Vec<Word>>,
}

impl Sheet {
    pub(super) fn of(input: &[u8]) -> Self {
        let words = |line: &[u8]| {
            line.split(u8::is_ascii_whitespace)
                .filter(|word| !word.is_empty())
                .map(Vec::from)
                .collect()
        };
        Self { lines: input.split_inclusive(|&byte| byte == b'\n').map(words).collect() }
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &Word> {
        self.lines.iter().flatten()
    }

    pub(super) fn drop_lines(&mut self, lines: Range<usize>) {
        self.lines.drain(lines);
    }

    /// The text of a copy that has had a `change`, with single spaces and a line break at the end.
    pub(super) fn edited(&self, change: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut copy = self.clone();
        change(&mut copy);
        let mut text = Vec::new();
        for mut line in copy.lines {
            line.retain(|word| !word.is_empty());
            text.extend(line.join(&b' '));
            text.push(b'\n');
        }
        text
    }
}

/// The value of a word that is a whole number. One such as `0110` is rather a string of digits.
pub(super) fn number(word: &[u8]) -> Option<i64> {
    str::from_utf8(word).ok()?.parse().ok().filter(|_| !matches!(word, [b'0', _, ..]))
}

pub(super) fn word(number: i64) -> Word {
    number.to_string().into_bytes()
}
