//! Text in a legacy code page, such as Windows-1251. Nothing else in the crate guesses one.
//!
//! The guess is that of chardetng, the detector of Firefox. A word or two are too little for its
//! statistics, so before such a text it reads a hint: a Cyrillic word in the likeliest page.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, WINDOWS_1251};

use super::bytes::is_binary;

/// With no more bytes beyond ASCII than this, the detector has little to go on.
const FEW: usize = 24;

/// The detector is slow, so it sees only so many bytes, from the first word that is not ASCII.
const SAMPLE: usize = 64 << 10;

/// `Задача Тест` in Windows-1251, in which editors save Cyrillic.
const HINT_FOR_FILES: &[u8] = b"\xc7\xe0\xe4\xe0\xf7\xe0 \xd2\xe5\xf1\xf2\n";

/// `тест` in CP866, in which Windows zips Cyrillic names.
const HINT_FOR_NAMES: &[u8] = b"\xe2\xa5\xe1\xe2\n";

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
    // An accented letter stands among plain ones, and the hint would overrule it.
    let is_accent = |pair: &[u8]| !pair.is_ascii() && pair.iter().any(u8::is_ascii_alphabetic);
    let needs_hint = is_short(text) && !text.windows(2).any(is_accent);
    // The hint speaks only for its own page: to any other it is noise.
    let hinted = needs_hint.then(|| detect(HINT_FOR_FILES, text));
    hinted.filter(|&page| page == WINDOWS_1251).unwrap_or_else(|| detect(b"", text))
}

/// The code page that the `names` in an archive, one on each line, are most likely in.
pub(crate) fn guess_code_page_of_names(names: &[u8]) -> &'static Encoding {
    let unhinted = detect(b"", names);
    // The hint would overrule Chinese, Japanese and Korean, which show even in a short name.
    let needs_hint = is_short(names) && unhinted.is_single_byte() && unhinted != WINDOWS_1251;
    if needs_hint { detect(HINT_FOR_NAMES, names) } else { unhinted }
}

fn is_short(text: &[u8]) -> bool {
    text.iter().filter(|byte| !byte.is_ascii()).nth(FEW).is_none()
}

fn detect(hint: &[u8], text: &[u8]) -> &'static Encoding {
    let first = text.iter().position(|byte| !byte.is_ascii()).unwrap_or(0);
    // The letters just before that byte are evidence too.
    let rest = &text[first.saturating_sub(FEW)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(hint, false);
    detector.feed(&rest[..rest.len().min(SAMPLE)], false);
    // A sample that was cut may end inside a character, so it gets no end.
    if rest.len() <= SAMPLE {
        detector.feed(b"\n", true);
    }
    detector.guess(None, Utf8Detection::Deny)
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, IBM866, WINDOWS_1252};

    use super::*;

    #[test]
    fn a_word_or_two_are_read_as_they_were_written() {
        let cyrillic = ["Так", "Да", "ДА НЕТ", "НЕВОЗМОЖНО", "Тест 7", "№ 1", "Іван", "1\u{a0}000"];
        let others = [
            (WINDOWS_1252, "Lösung"),
            (WINDOWS_1252, "Sí"),
            (IBM866, "Введите два числа"),
            (GBK, "这一年是闰年请注意"),
        ];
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
