//! Reads source code as its author's editor showed it, and gives it to the compiler as UTF-8.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};

use super::languages::SourceEncoding;
use crate::text::{guess_code_page, plain_bytes};

/// A source as the compiler gets it.
pub(super) struct Decoded {
    pub(super) bytes: Vec<u8>,
    /// The legacy code page that it was in, if it is in UTF-8 now.
    pub(super) converted_from: Option<&'static Encoding>,
}

/// With `keeps_code_page`, a language that takes any bytes gets them as they are. The error says
/// what the file is instead of source code.
pub(super) fn decode(
    file: &[u8],
    taken: SourceEncoding,
    keeps_code_page: bool,
) -> Result<Decoded, String> {
    if let Some(kind) = other_kind(file) {
        return Err(format!("this is {kind}, and not source code"));
    }
    let mut bytes = plain_bytes(file).into_owned();
    if bytes.contains(&0) {
        return Err("this is a binary file, and not source code".to_owned());
    }
    let label = declaration(&bytes).filter(|_| taken == SourceEncoding::Declared);
    let converted_from = match label.clone().map(|label| Encoding::for_label(&bytes[label])) {
        _ if str::from_utf8(&bytes).is_ok() => None,
        _ if keeps_code_page && taken == SourceEncoding::Bytes => None,
        // Python knows more names of encodings than we do.
        Some(None) => return Ok(Decoded { bytes, converted_from: None }),
        Some(Some(declared)) if declared != UTF_8 => Some(declared),
        _ => Some(guess_code_page(&bytes)),
    };
    // Python believes the declaration, which must say what the file becomes.
    if let Some(label) = label {
        bytes.splice(label, *b"utf-8");
    }
    if let Some(page) = converted_from {
        bytes = page.decode_without_bom_handling(&bytes).0.into_owned().into_bytes();
    }
    Ok(Decoded { bytes, converted_from })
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

/// Where the `cp1251` of `# -*- coding: cp1251 -*-` stands. By PEP 263, such a comment counts in
/// the first two lines, unless code comes before it.
fn declaration(text: &[u8]) -> Option<Range<usize>> {
    let is_no_code = |line: &&[u8]| matches!(line.trim_ascii_start(), [] | [b'#', ..]);
    let lines = text.split_inclusive(|&byte| byte == b'\n').take(2).take_while(is_no_code);
    let comments = &text[..lines.map(<[u8]>::len).sum()];
    memchr::memmem::find_iter(comments, b"coding").find_map(|word| {
        let [b':' | b'=', rest @ ..] = &comments[word + "coding".len()..] else { return None };
        let spaces = rest.iter().take_while(|byte| b" \t".contains(byte)).count();
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
        let length = rest[spaces..].iter().take_while(is_part).count();
        let start = comments.len() - rest.len() + spaces;
        (length > 0).then_some(start..start + length)
    })
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, IBM866, KOI8_R, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    fn python(file: &[u8]) -> String {
        String::from_utf8(decode(file, SourceEncoding::Declared, false).unwrap().bytes).unwrap()
    }

    #[test]
    fn a_legacy_code_page_is_read_as_it_was_meant() {
        for (encoding, text) in [
            (WINDOWS_1251, "print('Так')"),
            (WINDOWS_1251, "// Розв'язок задачі про гуртки, автор невідомий"),
            (IBM866, "writeln('Введите два числа через пробел');"),
            (WINDOWS_1252, "print('réponse déjà trouvée')"),
            (GBK, "// 读入两个整数并输出它们的和，注意数据范围"),
        ] {
            assert_eq!(python(&encoding.encode(text).0), text);
        }
    }

    #[test]
    fn a_declared_encoding_is_believed_and_then_corrected() {
        let declared = KOI8_R.encode("# coding: koi8-r\nprint('да')").0;
        assert_eq!(python(&declared), "# coding: utf-8\nprint('да')");
    }

    #[test]
    fn nothing_but_a_declaration_is_changed() {
        let code_first = "import heapq\n# Huffman coding: heap\n";
        assert_eq!(python(code_first.as_bytes()), code_first);
        assert_eq!(python(b"# heap coding: heap\nheap = 1"), "# heap coding: utf-8\nheap = 1");
        let macro_of_c = b"#define coding=abc\n";
        assert_eq!(decode(macro_of_c, SourceEncoding::Bytes, false).unwrap().bytes, macro_of_c);
    }
}
