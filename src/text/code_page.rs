//! Text in a legacy code page, such as Windows-1251. Nothing else in the crate guesses one.
//!
//! The guess is that of chardetng, the detector of Firefox. A word or two are too little for its
//! statistics, so for such a text it gets a hint that Cyrillic is likely.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, IBM866, WINDOWS_1251};

use super::bytes::is_binary;

/// With fewer bytes beyond ASCII than this, the detector has little to go on.
const FEW: usize = 24;

/// The detector is slow, so it sees only so many bytes, from the first word that is not ASCII.
const SAMPLE: usize = 64 << 10;

/// What the detector is told besides the text.
#[derive(Clone, Copy, Default)]
struct Hint {
    /// The top-level domain that it should take the text to come from.
    domain: Option<&'static [u8]>,
    /// A line that it reads before the text.
    example: &'static [u8],
}

/// The domain favours Windows-1251, in which editors save Cyrillic.
const FOR_FILES: Hint = Hint { domain: Some(b"ru"), example: b"" };

/// Zips have Cyrillic names in CP866, which no domain favours. The example is `тест` in it.
const FOR_NAMES: Hint = Hint { domain: None, example: b"\xe2\xa5\xe1\xe2\n" };

/// Whether `bytes` are text, but not in Unicode.
pub(crate) fn is_in_a_code_page(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err() && !bytes.iter().copied().any(is_binary)
}

/// A piece of text as its author saw it: UTF-8 if it can be, or else in its likeliest code page.
pub(crate) fn readable(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => guess_code_page(bytes).decode_without_bom_handling(bytes).0.into_owned(),
    }
}

/// The code page that `text` is most likely in.
pub(crate) fn guess_code_page(text: &[u8]) -> &'static Encoding {
    guess(text, FOR_FILES)
}

/// The code page that the `names` in an archive, one on each line, are most likely in.
pub(crate) fn guess_code_page_of_names(names: &[u8]) -> &'static Encoding {
    guess(names, FOR_NAMES)
}

fn guess(text: &[u8], hint: Hint) -> &'static Encoding {
    let first = text.iter().position(|byte| !byte.is_ascii()).unwrap_or(0);
    // The letters just before that byte are evidence too.
    let rest = &text[first.saturating_sub(FEW)..];
    let sample = &rest[..rest.len().min(SAMPLE)];
    let is_whole = sample.len() == rest.len();

    let unhinted = detect(sample, is_whole, Hint::default());
    // A hint would overrule Chinese, Japanese and Korean, which show even in a short text.
    let is_doubtful = sample.iter().filter(|byte| !byte.is_ascii()).count() < FEW
        && unhinted.is_single_byte()
        && ![WINDOWS_1251, IBM866].contains(&unhinted);
    if is_doubtful { detect(sample, is_whole, hint) } else { unhinted }
}

fn detect(sample: &[u8], is_whole: bool, hint: Hint) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(hint.example, false);
    detector.feed(sample, false);
    // A sample that was cut may end inside a character.
    if is_whole {
        detector.feed(b"\n", true);
    }
    detector.guess(hint.domain, Utf8Detection::Deny)
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, WINDOWS_1252};

    use super::*;

    #[test]
    fn a_word_or_two_are_read_as_they_were_written() {
        let cyrillic = ["Так", "Ні", "ДА НЕТ", "Тест 7", "№ 1", "я", "ключі", "Іван", "1\u{a0}000"];
        let others = [(WINDOWS_1252, "Lösung"), (WINDOWS_1252, "Sí"), (GBK, "// 输入")];
        for (page, text) in cyrillic.map(|text| (WINDOWS_1251, text)).into_iter().chain(others) {
            assert_eq!(readable(&page.encode(text).0), text);
        }
    }

    #[test]
    fn a_sample_may_end_inside_a_character() {
        for start in ["", "a"] {
            let text = format!("{start}{}", "读入两个整数并输出它们的和".repeat(SAMPLE / 20));
            assert_eq!(guess_code_page(&GBK.encode(&text).0), GBK);
        }
    }
}
