//! The start of a file, made safe and short enough to show.

use std::borrow::Cow;

use super::code_page::{is_in_a_code_page, readable};
use super::encoding::decode;
use super::printable;

/// The most bytes that a character takes, in UTF-8 and in UTF-16. A CRLF takes no more.
const CHAR_BYTES: usize = 4;

const ESCAPE: u8 = 0x1b;

/// The first `max_lines` lines of `file`, cut after `max_chars` characters in all.
///
/// The lines are printable and joined by LF, with none at the end. The excerpt ends in `…` if
/// anything was left out. Only the bytes that can be shown are looked at.
pub(crate) fn excerpt(file: &[u8], max_lines: usize, max_chars: usize) -> String {
    // The spare characters cover a byte order mark, and one that the cut splits.
    let enough = max_chars.saturating_add(4).saturating_mul(CHAR_BYTES);
    let head = decode(&file[..file.len().min(enough)]).1;
    let head = out_of_code_page(&head);
    let head = head.strip_suffix(b"\n").unwrap_or(&head);
    let lines = head.split(|&byte| byte == b'\n').map(shown_line);
    let mut lines: Vec<_> = lines.take(max_lines.saturating_add(1)).collect();
    if let Some(first_unshown) = lines.get_mut(max_lines) {
        *first_unshown = "…".to_owned();
    }
    let text = lines.join("\n");
    match text.char_indices().nth(max_chars) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}

/// A `piece` of a file in UTF-8 if it is text in a legacy code page, and otherwise as it is.
pub(crate) fn out_of_code_page(piece: &[u8]) -> Cow<'_, [u8]> {
    // UTF-8 that was cut inside its last character is still UTF-8.
    let is_cut = str::from_utf8(piece).is_err_and(|error| error.error_len().is_none());
    let has_terminal_codes = piece.contains(&ESCAPE);
    if is_in_a_code_page(piece) && !is_cut && !has_terminal_codes {
        Cow::Owned(readable(piece).into_bytes())
    } else {
        Cow::Borrowed(piece)
    }
}

fn shown_line(line: &[u8]) -> String {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    line.split(|&byte| byte == b'\t').map(printable).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_printable_and_says_when_it_is_clipped() {
        assert_eq!(excerpt(b"", 2, 9), "");
        assert_eq!(excerpt(b"1\t2\r\n3\r\n", 2, 9), "1 2\n3");
        assert_eq!(excerpt(b"1\n2\n3\n", 2, 9), "1\n2\n…");
        assert_eq!(excerpt("ї".repeat(99).as_bytes(), 2, 3), "їїї…");
        assert_eq!(excerpt(b"\x1b[2J\xff", 2, 20), r"\u{1b}[2J\xff");
        assert_eq!(excerpt(b"\xff\xfe1\0\n\x002\0", 2, 9), "1\n2");
    }

    #[test]
    fn a_legacy_code_page_is_shown_as_its_author_saw_it() {
        for page in [encoding_rs::WINDOWS_1251, encoding_rs::IBM866] {
            assert_eq!(
                excerpt(&page.encode("Введите два числа\r\n").0, 2, 40),
                "Введите два числа"
            );
        }
        assert_eq!(excerpt(format!("a{}", "ї".repeat(99)).as_bytes(), 2, 3), "aїї…");
    }
}
