//! Reads source code as its author's editor showed it, and gives it back as UTF-8.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, WINDOWS_1251};

use crate::text::plain_bytes;

/// With fewer bytes beyond ASCII than this, a detector has little to go on.
const FEW: usize = 24;

/// The error says what the file is instead of source code.
pub(super) fn decode(file: &[u8]) -> Result<String, String> {
    if let Some(kind) = other_kind(file) {
        return Err(format!("this is {kind}, and not source code"));
    }
    let bytes = plain_bytes(file);
    if bytes.contains(&0) {
        return Err("this is a binary file, and not source code".to_owned());
    }
    let label = declared_encoding(&bytes);
    let text = match str::from_utf8(&bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => {
            let declared = label.and_then(|label| Encoding::for_label(label.as_bytes()));
            let encoding = declared.unwrap_or_else(|| detect(&bytes));
            encoding.decode_without_bom_handling(&bytes).0.into_owned()
        }
    };
    // Python believes the declaration, which must now say what the file has become.
    Ok(label.map_or_else(|| text.clone(), |label| text.replacen(label, "utf-8", 1)))
}

fn other_kind(file: &[u8]) -> Option<&'static str> {
    Some(match file {
        [b'P', b'K', 3, 4, ..] => "a Word file or another zip",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "a Word file",
        [b'{', b'\\', b'r', b't', b'f', ..] => "a rich-text document",
        [b'%', b'P', b'D', b'F', ..] => "a PDF file",
        [0x7f, b'E', b'L', b'F', ..] | [b'M', b'Z', 0x90, 0, ..] => "a compiled program",
        _ => return None,
    })
}

/// The `cp1251` of a comment such as `# -*- coding: cp1251 -*-` in the first two lines.
fn declared_encoding(text: &[u8]) -> Option<&str> {
    text.split(|&byte| byte == b'\n').take(2).filter(|line| line.starts_with(b"#")).find_map(
        |line| {
            let rest = &line[memchr::memmem::find(line, b"coding")? + "coding".len()..];
            let rest = rest.strip_prefix(b":").or(rest.strip_prefix(b"="))?.trim_ascii_start();
            let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
            let label = &rest[..rest.iter().take_while(is_part).count()];
            str::from_utf8(label).ok().filter(|label| label.len() > 2)
        },
    )
}

fn detect(text: &[u8]) -> &'static Encoding {
    // A Cyrillic word is all beyond ASCII, while an accented letter stands among plain ones.
    let is_mixed = |pair: &[u8]| !pair.is_ascii() && pair.iter().any(u8::is_ascii_alphabetic);
    let is_letter =
        |byte: &u8| *byte >= 0xc0 || b"\xa5\xa8\xaa\xaf\xb2\xb3\xb4\xb8\xba\xbf".contains(byte);
    let wide = || text.iter().filter(|byte| !byte.is_ascii());
    if wide().count() < FEW && wide().all(is_letter) && !text.windows(2).any(is_mixed) {
        return WINDOWS_1251;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(text, true);
    detector.guess(None, Utf8Detection::Deny)
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, IBM866, KOI8_R, WINDOWS_1252};

    use super::*;

    #[test]
    fn a_legacy_code_page_is_read_as_it_was_meant() {
        for (encoding, text) in [
            (WINDOWS_1251, "print('Так')"),
            (WINDOWS_1251, "// Розв'язок задачі про гуртки, автор невідомий"),
            (IBM866, "writeln('Введите два числа через пробел');"),
            (WINDOWS_1252, "print('réponse déjà trouvée')"),
            (GBK, "// 读入两个整数并输出它们的和，注意数据范围"),
        ] {
            assert_eq!(decode(&encoding.encode(text).0).unwrap(), text);
        }
    }

    #[test]
    fn a_declared_encoding_is_believed_and_then_corrected() {
        let declared = KOI8_R.encode("# coding: koi8-r\nprint('да')").0;
        assert_eq!(decode(&declared).unwrap(), "# coding: utf-8\nprint('да')");
    }
}
