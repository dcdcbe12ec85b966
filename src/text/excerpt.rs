//! The start of a file, made safe and short enough to show.

use super::encoding::decode;
use super::printable;

/// The most bytes that a character takes, in UTF-8 and in UTF-16. A CRLF takes no more.
const CHAR_BYTES: usize = 4;

/// The first `max_lines` lines of `file`, cut after `max_chars` characters in all.
///
/// The lines are printable and joined by LF, with none at the end. The excerpt ends in `…` if
/// anything was left out. Only the bytes that can be shown are looked at.
pub(crate) fn excerpt(file: &[u8], max_lines: usize, max_chars: usize) -> String {
    // The spare characters cover a byte order mark, and one that the cut splits.
    let enough = max_chars.saturating_add(4).saturating_mul(CHAR_BYTES);
    let head = decode(&file[..file.len().min(enough)]).1;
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
}
