//! Text in a legacy code page, such as Windows-1251.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use super::bytes::is_binary;

/// Whether `bytes` are text, but not in Unicode.
pub(crate) fn is_in_a_code_page(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err() && !bytes.iter().copied().any(is_binary)
}

/// The code page that `text` is most likely in.
pub(crate) fn guess_code_page(text: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(text, true);
    detector.guess(None, Utf8Detection::Deny)
}
