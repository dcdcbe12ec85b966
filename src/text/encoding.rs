//! Tells a file's encoding from its first bytes. Only UTF-16 is converted, or even copied.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::bytes::{CTRL_Z, is_binary};
use super::code_page::guess_code_page;

/// How many bytes at the start of a file show its encoding.
pub(crate) const ENCODING_SAMPLE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    /// UTF-8 or a legacy code page, in which numbers are the same bytes.
    Bytes,
    Utf8WithMark,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// The encoding of `file`, and the length of its byte order mark.
    pub(super) fn of(file: &[u8]) -> (Self, usize) {
        match file {
            [0xef, 0xbb, 0xbf, ..] => (Self::Utf8WithMark, 3),
            [0xff, 0xfe, ..] => (Self::Utf16Le, 2),
            [0xfe, 0xff, ..] => (Self::Utf16Be, 2),
            _ if looks_like_utf16(file, u16::from_le_bytes) => (Self::Utf16Le, 0),
            _ if looks_like_utf16(file, u16::from_be_bytes) => (Self::Utf16Be, 0),
            _ => (Self::Bytes, 0),
        }
    }

    pub(super) fn is_utf16(self) -> bool {
        matches!(self, Self::Utf16Le | Self::Utf16Be)
    }

    /// A line for the log, unless the file, which begins with `preamble`, is plain UTF-8.
    pub(super) fn note(self, preamble: &[u8]) -> Option<String> {
        Some(match self {
            Self::Bytes if str::from_utf8(preamble).is_ok() => return None,
            Self::Bytes => {
                format!(
                    "decoded {}",
                    guess_code_page(preamble).name().replace("windows", "Windows")
                )
            }
            Self::Utf8WithMark => "skipped a UTF-8 byte order mark (BOM)".to_owned(),
            Self::Utf16Le => "decoded UTF-16, little-endian".to_owned(),
            Self::Utf16Be => "decoded UTF-16, big-endian".to_owned(),
        })
    }

    /// `bytes` out of UTF-16, with U+FFFD for whatever is invalid there.
    fn convert(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        self.convert_with_flaws(bytes).0
    }

    /// `bytes` out of UTF-16, unless some of them are invalid there.
    fn convert_exactly(self, bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
        let (text, has_flaws) = self.convert_with_flaws(bytes);
        (!has_flaws).then_some(text)
    }

    fn convert_with_flaws(self, bytes: &[u8]) -> (Cow<'_, [u8]>, bool) {
        let utf16 = match self {
            Self::Bytes | Self::Utf8WithMark => return (Cow::Borrowed(bytes), false),
            Self::Utf16Le => UTF_16LE,
            Self::Utf16Be => UTF_16BE,
        };
        // `copy` appends its Ctrl-Z as one byte, whatever the encoding.
        let stray = usize::from(bytes.len() % 2 == 1 && bytes.ends_with(&[CTRL_Z]));
        let (text, has_flaws) = utf16.decode_without_bom_handling(&bytes[..bytes.len() - stray]);
        (Cow::Owned(text.into_owned().into_bytes()), has_flaws)
    }
}

/// Whether the file begins with ASCII, Cyrillic and punctuation in units of two bytes.
fn looks_like_utf16(file: &[u8], unit: fn([u8; 2]) -> u16) -> bool {
    let units = || file.as_chunks().0.iter().take(ENCODING_SAMPLE / 2).map(|&pair| unit(pair));
    units().all(|unit| matches!(unit, 0x09..=0x4ff | 0x2000..=0x21ff))
        && units().any(|unit| unit < 0x80)
}

/// The text of `file`, without its byte order mark.
pub(super) fn decode(file: &[u8]) -> (Encoding, Cow<'_, [u8]>) {
    let (encoding, mark) = Encoding::of(file);
    (encoding, encoding.convert(&file[mark..]))
}

/// The text of `file` as plain bytes: out of UTF-16, and without a byte order mark or a final
/// Ctrl-Z. Nothing is refused, and only UTF-16 is copied.
pub(crate) fn plain_bytes(file: &[u8]) -> Cow<'_, [u8]> {
    let without_end_mark = |text: &[u8]| match text.trim_ascii_end() {
        [before @ .., CTRL_Z] => before.len(),
        _ => text.len(),
    };
    let (encoding, mark) = Encoding::of(file);
    // Bytes that only begin like UTF-16 stay as they are. Replacing their invalid parts would make
    // different files look the same.
    match encoding.convert_exactly(&file[mark..]).unwrap_or(Cow::Borrowed(file)) {
        Cow::Borrowed(text) => Cow::Borrowed(&text[..without_end_mark(text)]),
        Cow::Owned(mut text) => {
            text.truncate(without_end_mark(&text));
            Cow::Owned(text)
        }
    }
}

/// What `file` would hold if it had been saved on Unix: its [`plain_bytes`], with LF as the line
/// break. It is `None` if the file is so already, or if it is not text.
pub(crate) fn unix_text(file: &[u8]) -> Option<Vec<u8>> {
    if !may_need_cleaning(file, true) {
        return None;
    }
    let (plain, (encoding, mark)) = (plain_bytes(file), Encoding::of(file));
    // Binary numbers can pass for UTF-16, but hardly for lines of it, or for words after a mark.
    let is_doubtful = encoding.is_utf16()
        && if mark == 0 { !plain.ends_with(b"\n") } else { !looks_like_words(&plain) };
    if is_doubtful || plain.iter().copied().any(is_binary) {
        return None;
    }
    let mut text = Vec::with_capacity(plain.len());
    if plain.contains(&b'\n') {
        for line in plain.split_inclusive(|&byte| byte == b'\n') {
            let last = line.iter().rposition(|byte| !b"\r\n".contains(byte));
            text.extend(&line[..last.map_or(0, |last| last + 1)]);
            text.extend(line.ends_with(b"\n").then_some(b'\n'));
        }
    } else {
        text.extend(plain.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }));
    }
    (text != file).then_some(text)
}

/// Whether `text` has some ASCII, or else nothing but letters, digits and common punctuation.
fn looks_like_words(text: &[u8]) -> bool {
    let is_punctuation = |c| "«»„“”‘’–—…№、。，！？".contains(c);
    let is_written = |c: char| c.is_alphanumeric() || c.is_whitespace() || is_punctuation(c);
    text.iter().any(u8::is_ascii)
        || str::from_utf8(text).is_ok_and(|text| text.chars().all(is_written))
}

/// Whether a `part` of a file has anything that [`unix_text`] might change.
pub(crate) fn may_need_cleaning(part: &[u8], is_start: bool) -> bool {
    (is_start && Encoding::of(part).0 != Encoding::Bytes)
        || memchr::memchr2(b'\r', CTRL_Z, part).is_some()
}

/// Where the plain bytes of `file` begin, unless it is in UTF-16.
pub(crate) fn plain_start(file: &[u8]) -> Option<usize> {
    let (encoding, mark) = Encoding::of(file);
    (!encoding.is_utf16()).then_some(mark)
}

/// Whether the last line of `file` is finished, in whatever encoding.
pub(crate) fn ends_in_line_break(file: &[u8]) -> bool {
    let (encoding, _) = Encoding::of(file);
    let tail = encoding.convert(&file[file.len().saturating_sub(8) & !1..]);
    matches!(*tail, [.., b'\n' | b'\r'] | [.., b'\n' | b'\r', CTRL_Z])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_answer_becomes_plain_bytes() {
        for (file, plain) in [
            (&b"1 2\n"[..], &b"1 2\n"[..]),
            (b"\xef\xbb\xbf1 2\r\n\x1a", b"1 2\r\n"),
            (b"1\x1a\r\n", b"1"),
            (b"\xff\xfe1\0\n\0\x1a", b"1\n"),
            (b"\xfe\xff\x001\0\x1a", b"1"),
            (b"1\0\n\0", b"1\n"),
            (b"1\x1a2\0\xff", b"1\x1a2\0\xff"),
            (b"\xff\xfe\0\xd8", b"\xff\xfe\0\xd8"),
        ] {
            assert_eq!(plain_bytes(file), plain, "{}", file.escape_ascii());
        }
    }

    #[test]
    fn text_gets_the_line_breaks_of_unix_and_other_bytes_stay() {
        for file in [
            &b"\xef\xbb\xbfa\r\n\r\nb\r\n\x1a"[..],
            b"a\r\rb\r",
            b"a\r\r\n\nb\r\n",
            b"\xff\xfea\0\r\0\n\0\n\0b\0\n\0",
            b"\0a\0\n\0\n\0b\0\n",
        ] {
            assert_eq!(unix_text(file).unwrap(), b"a\n\nb\n", "{}", file.escape_ascii());
        }
        let word = "\u{feff}привіт".encode_utf16().flat_map(u16::to_le_bytes);
        assert_eq!(unix_text(&word.collect::<Vec<_>>()).unwrap(), "привіт".as_bytes());
        for file in [&b"a\n"[..], b"a\rb\n", b"\x01\r\n", b"A\0B\0", b"\xff\xfe\x01\x02\r\n"] {
            assert_eq!(unix_text(file), None, "{}", file.escape_ascii());
        }
    }
}
