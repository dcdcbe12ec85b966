//! Compares two answers word by word, for a problem that has no checker.

use crate::job::Comparison;
use crate::text::printable;

const LONGEST_SHOWN: usize = 40;

/// Only white space, and a byte order mark at the start, may differ.
pub(super) fn compare(ours: &[u8], expected: &[u8]) -> Comparison {
    let (mut ours, mut expected) = (tokens(ours), tokens(expected));
    let mut place = 1_u64;
    loop {
        match (ours.next(), expected.next()) {
            (None, None) => return Comparison::Match,
            (ours, expected) if ours == expected => place += 1,
            (ours, expected) => {
                let (ours, expected) = (shown(ours), shown(expected));
                return Comparison::Mismatch(format!(
                    "token {place} differs: the program gave {ours}, and the set has {expected}"
                ));
            }
        }
    }
}

fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    text.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty())
}

fn shown(token: Option<&[u8]>) -> String {
    match token {
        None => "nothing more".to_owned(),
        Some(token) if token.len() <= LONGEST_SHOWN => format!("`{}`", printable(token)),
        Some(token) => format!("`{}…`", printable(&token[..LONGEST_SHOWN])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_does_not_count() {
        assert_eq!(compare(b"1 2\n3\n", b"\xef\xbb\xbf1\r\n2\t 3"), Comparison::Match);
        assert_eq!(compare(b"", b"\n"), Comparison::Match);
    }

    #[test]
    fn the_first_difference_is_named() {
        let reason = |ours, expected| match compare(ours, expected) {
            Comparison::Mismatch(reason) => reason,
            other => panic!("{other:?}"),
        };
        assert_eq!(
            reason(b"1 2", b"1 02"),
            "token 2 differs: the program gave `2`, and the set has `02`"
        );
        assert!(reason(b"1", b"1 2").contains("the program gave nothing more"));
        assert!(reason(b"12", b"1 2").starts_with("token 1 "));
    }
}
