//! The lines on which our answer and the set's first differ, for the report to show.

use serde::{Deserialize, Serialize};

use crate::protocol::Tokens;
use crate::text::{out_of_code_page, plain_bytes, printable};

/// The most bytes that are shown of one line.
const WIDTH: usize = 200;
/// How many of those come before the word that differs.
const LEAD: usize = 60;

/// The lines on which two answers first part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Difference {
    /// The number of the line in our answer, from 1.
    line: usize,
    /// `None` for a file that has ended.
    ours: Option<String>,
    expected: Option<String>,
}

impl Difference {
    pub(crate) fn find(tokens: &Tokens, ours: &[u8], expected: &[u8]) -> Option<Self> {
        let found = tokens.first_difference(ours, expected)?;
        let line_of = |file| line_of_token(&plain_bytes(file), found.token);
        Some(Self { line: found.line, ours: line_of(ours), expected: line_of(expected) })
    }
}

/// The line that holds word number `token`, from 1, clipped around that word.
fn line_of_token(text: &[u8], token: usize) -> Option<String> {
    let is_space = |at: usize| matches!(text[at], b' ' | b'\t'..=b'\r');
    let mut starts = (0..text.len()).filter(|&at| !is_space(at) && (at == 0 || is_space(at - 1)));
    let at = starts.nth(token.checked_sub(1)?)?;
    let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
    let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
    Some(clip(&text[start..end], at - start))
}

/// As much of `line` as is shown, with byte `focus` in it.
fn clip(line: &[u8], focus: usize) -> String {
    let line = line.trim_ascii_end();
    // A character of UTF-8 has at most three bytes after its first.
    let boundary = |at: usize| {
        let begins = |&at: &usize| line.get(at).is_none_or(|byte| byte & 0xc0 != 0x80);
        (at..at + 3).find(begins).unwrap_or(at + 3).min(line.len())
    };
    let start = if line.len() <= WIDTH || focus <= LEAD { 0 } else { boundary(focus - LEAD) };
    let end = boundary(start + WIDTH);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    let shown = printable(&out_of_code_page(&line[start..end]));
    format!("{}{shown}{}", mark(start > 0), mark(end < line.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_clipped_around_the_word_that_differs() {
        let line = |word| format!("first\n{0}{word} {0}\n", "я ".repeat(500));
        let found =
            Difference::find(&Tokens::default(), line("X").as_bytes(), line("Y").as_bytes());
        let Difference { line, ours: Some(ours), expected: Some(expected) } = found.unwrap() else {
            panic!("both files have the line");
        };
        assert_eq!((line, ours.replace('X', "Y")), (2, expected));
        assert!(
            ours.contains("я X я") && ours.len() < WIDTH + 10 && !ours.contains('\\'),
            "{ours}"
        );
        let ended = Difference { line: 1, ours: None, expected: Some("2".into()) };
        assert_eq!(Difference::find(&Tokens::default(), b"1\n", b"1\r\n2\r\n"), Some(ended));
    }
}
