//! The lines above the data: comments, titles, and the header that names a problem.
//!
//! Nothing here needs the rest of the file to be text, since a user's program may take any bytes.

use std::borrow::Cow;
use std::ops::Range;

use super::bytes::{CTRL_Z, is_binary, line_end};
use super::code_page::readable;
use super::encoding::{self, Encoding};
use super::{Diagnostic, number};

/// How much of a file is searched for a header.
const HEAD: usize = 64 << 10;

/// Below this many lines of words, a line like a header is taken for some program's data.
const MAX_TITLES_ABOVE_HEADER: usize = 16;

/// A line above the data: a comment, a title or an empty line.
pub(super) struct PreambleLine {
    /// With its line break.
    pub(super) span: Range<usize>,
    pub(super) is_comment: bool,
    pub(super) is_title: bool,
    text: String,
}

/// The lines of `text` up to the first that may hold data.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = PreambleLine> {
    let mut start = 0;
    std::iter::from_fn(move || {
        if text.get(start)?.is_ascii_digit() {
            return None;
        }
        let end = line_end(text, start);
        let bytes = &text[start..end];
        if bytes.iter().any(|&byte| is_binary(byte) || byte == CTRL_Z) {
            return None;
        }
        let line = readable(bytes);
        let words = line.trim_matches(is_padding);
        let is_comment = words.starts_with('#');
        let is_title = !is_comment && !words.is_empty();
        if is_title && may_be_data(words) {
            return None;
        }
        let line_break = if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        let span = start..text.len().min(end + line_break);
        start = span.end;
        Some(PreambleLine { span, is_comment, is_title, text: line })
    })
}

/// What an editor or a spreadsheet puts around the words of a line.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | ',' | ';' | '\u{feff}' | '\u{200b}')
}

/// Whether skipping a line of these `words` could hide a number, or a failed attempt at one.
fn may_be_data(words: &str) -> bool {
    let first = words.split(is_padding).next().unwrap_or_default();
    let first = first.trim_start_matches(['+', '-', '−', '.']);
    first.starts_with(|c: char| c.is_ascii_digit())
        || ["nan", "inf", "infinity"].iter().any(|word| first.eq_ignore_ascii_case(word))
        || (words.contains(char::is_numeric) && !words.contains(char::is_alphabetic))
}

impl PreambleLine {
    fn words(&self) -> &str {
        self.text.trim_matches(|c| is_padding(c) || c == '#')
    }

    /// The name in `problem: NAME` or `problem=NAME`.
    fn header(&self) -> Option<&str> {
        let (key, value) = self.words().split_once([':', '='])?;
        let name = value.split('#').next()?.trim_matches(|c| is_padding(c) || c == '\'');
        key.trim_end().eq_ignore_ascii_case("problem").then_some(name)
    }
}

/// Numbers that stand side by side in a title, with no word between them.
pub(super) struct NumberRun {
    /// With single spaces between them.
    pub(super) numbers: String,
    pub(super) line: Range<usize>,
}

impl NumberRun {
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.numbers.split(' ')
    }
}

/// The runs of numbers in the titles of `text`.
pub(super) fn number_runs(text: &[u8]) -> impl Iterator<Item = NumberRun> {
    // Commas may be decimal marks, separators or punctuation, which the reader of a run sorts out.
    let is_numeric = |word: &&str| {
        number::is_number(word.as_bytes())
            || word.split(',').all(|part| number::is_number(part.as_bytes()))
    };
    lines(text).filter(|line| line.is_title).flat_map(move |line| {
        let title = line.text.split('#').next().unwrap_or_default();
        let words = title.split(|c| c != ',' && is_padding(c) || matches!(c, ':' | '='));
        let words = words.flat_map(|word| match word.split_once(',') {
            Some((label, rest)) if !is_numeric(&label) => [label, rest],
            _ => [word, ""],
        });
        let words: Vec<_> =
            words.map(|word| word.trim_matches(',')).filter(|word| !word.is_empty()).collect();
        let runs = words.split(|word| !is_numeric(word)).filter(|run| !run.is_empty());
        runs.map(|run| NumberRun { numbers: run.join(" "), line: line.span.clone() })
            .collect::<Vec<_>>()
    })
}

/// What the lines above the data say about which problem a file is.
pub(crate) struct Labels<'a> {
    head: Cow<'a, [u8]>,
}

/// A line that names a problem, or may.
pub(crate) struct Label {
    pub(crate) name: String,
    line: Range<usize>,
}

impl<'a> Labels<'a> {
    pub(crate) fn of(file: &'a [u8]) -> Self {
        Self { head: encoding::decode(&file[..file.len().min(HEAD)]).1 }
    }

    /// The `problem:` lines.
    pub(crate) fn headers(&self) -> impl Iterator<Item = Label> {
        let mut titles = 0;
        lines(&self.head)
            .take_while(move |line| {
                titles += usize::from(line.is_title);
                titles <= MAX_TITLES_ABOVE_HEADER
            })
            .filter_map(|line| Some(Label { name: line.header()?.to_owned(), line: line.span }))
    }

    /// The words of the first line that has any, if it stands above the data.
    pub(crate) fn title(&self) -> Option<String> {
        lines(&self.head).map(|line| line.words().to_owned()).find(|words| !words.is_empty())
    }

    pub(crate) fn error_at(&self, label: &Label, message: String, expected: &str) -> Diagnostic {
        Diagnostic::at(&self.head, label.line.clone(), message, expected)
    }
}

/// The bytes of `file` as they are, less the header line that names a known problem.
///
/// A line such as `problem: 3 apples` names none, so it is data and stays.
pub(crate) fn without_known_header(file: &[u8], is_known: impl Fn(&str) -> bool) -> Cow<'_, [u8]> {
    let labels = Labels::of(file);
    let Some(Label { line, .. }) = labels.headers().find(|header| is_known(&header.name)) else {
        return Cow::Borrowed(file);
    };
    let (encoding, mark) = Encoding::of(file);
    let in_file = |at: usize| {
        let units = || String::from_utf8_lossy(&labels.head[..at]).encode_utf16().count();
        file.len().min(mark + if encoding.is_utf16() { 2 * units() } else { at })
    };
    let (above, below) = (&file[..in_file(line.start)], &file[in_file(line.end)..]);
    // UTF-8 can do without its mark, which came with the first line and leaves with it.
    if line.start == 0 && !encoding.is_utf16() {
        return Cow::Borrowed(below);
    }
    Cow::Owned([above, below].concat())
}
