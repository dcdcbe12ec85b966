//! Classes of bytes, and where lines begin and end. LF, CRLF and CR each end a line.

use super::work;

/// Ends a file that was typed at a DOS console or joined by `copy`.
pub(crate) const CTRL_Z: u8 = 0x1a;

/// Whether `byte` is ASCII white space.
pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Whether `byte` never occurs in text. Colour codes and Ctrl-Z are wrong, but they do occur.
pub(super) fn is_binary(byte: u8) -> bool {
    matches!(byte, 0..=8 | 0x0e..=0x19 | 0x1c..=0x1f)
}

/// Where the line that holds `at` ends, before its line break.
pub(super) fn line_end(text: &[u8], at: usize) -> usize {
    let end = memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length);
    work::add(end - at);
    end
}

/// The number of the line that holds `at`, and where that line starts.
pub(super) fn line_of(text: &[u8], at: usize) -> (usize, usize) {
    work::add(at);
    memchr::memchr2_iter(b'\n', b'\r', &text[..at]).fold((1, 0), |(line, _), end| {
        let is_counted = text[end] == b'\n' && text[..end].ends_with(b"\r");
        (line + usize::from(!is_counted), end + 1)
    })
}

/// The length of the space beyond ASCII with which `rest` begins, if it begins with one.
pub(super) fn wide_space(before: &[u8], rest: &[u8]) -> Option<usize> {
    let first = rest[..rest.len().min(3)].utf8_chunks().next()?.valid().chars().next();
    match first {
        // A byte order mark stays behind where two files were joined.
        Some(c) => (!c.is_ascii() && c.is_whitespace() || c == '\u{feff}').then_some(c.len_utf8()),
        // The no-break space of Windows-1251, unless this byte ends a letter of UTF-8.
        None => {
            (rest[0] == 0xa0 && !matches!(before, [.., 0x80..=0x9f | 0xa1..=0xff])).then_some(1)
        }
    }
}
