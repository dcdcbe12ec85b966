//! Works out which encoding the names in an archive have. Old zips and tars do not say.
//!
//! A name is decoded before it is split into folders, since the second byte of a Chinese or
//! Japanese character may be that of a backslash.

use std::fmt;
use std::str::FromStr;

use encoding_rs::{EUC_JP, Encoding, GBK, IBM866, WINDOWS_1252};

use super::format::Format;
use crate::text::guess_code_page_of_names;

/// The upper half of code page 437, which Western Windows uses in zips and `encoding_rs` lacks.
const CP437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
                     └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NamesEncoding {
    Cp437,
    Other(&'static Encoding),
}

impl NamesEncoding {
    /// The encoding of `names`, unless they are all UTF-8.
    pub(super) fn detect<'a>(
        names: impl Iterator<Item = &'a [u8]>,
        format: Format,
    ) -> Option<Self> {
        // Each folder counts once, however many files it holds.
        let mut parts: Vec<_> = names
            .filter(|name| str::from_utf8(name).is_err())
            .flat_map(|name| name.split(|&byte| byte == b'/'))
            .filter(|part| !part.is_ascii())
            .collect();
        parts.sort_unstable();
        parts.dedup();
        let sample = parts.join(&b'\n');
        if sample.is_empty() {
            return None;
        }
        // The detector is made for the web, and names two code pages that Windows never zips in.
        Some(match guess_code_page_of_names(&sample) {
            page if page == WINDOWS_1252 && format == Format::Zip => Self::Cp437,
            page if page == EUC_JP && format == Format::Zip => Self::Other(GBK),
            page => Self::Other(page),
        })
    }

    /// Whether a name in this encoding can be valid UTF-8 by chance.
    pub(super) fn may_look_like_utf8(self) -> bool {
        matches!(self, Self::Other(encoding) if !encoding.is_single_byte())
    }

    pub(super) fn decode(self, name: &[u8]) -> String {
        let from_cp437 = |&byte: &u8| match byte.checked_sub(0x80) {
            Some(high) => CP437.chars().nth(high.into()).unwrap_or(char::REPLACEMENT_CHARACTER),
            None => char::from(byte),
        };
        match self {
            Self::Cp437 => name.iter().map(from_cp437).collect(),
            Self::Other(encoding) => encoding.decode_without_bom_handling(name).0.into_owned(),
        }
    }
}

impl FromStr for NamesEncoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        let label = label.to_ascii_lowercase();
        let label = match label.as_str() {
            "cp437" | "ibm437" => return Ok(Self::Cp437),
            "cp932" => "shift_jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            label => label,
        };
        Encoding::for_label_no_replacement(label.as_bytes())
            .filter(|encoding| encoding.is_ascii_compatible())
            .map(Self::Other)
            .ok_or("expected an encoding such as cp866, cp437, cp1251, gbk, big5 or shift-jis")
    }
}

impl fmt::Display for NamesEncoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Cp437 => "CP437",
            Self::Other(encoding) if encoding == IBM866 => "CP866",
            Self::Other(encoding) => encoding.name(),
        })
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, EUC_KR, SHIFT_JIS, WINDOWS_1251};

    use super::*;

    #[test]
    fn names_come_back_as_they_were_written() {
        for (encoding, name) in [
            (IBM866, "тест/01"),
            (IBM866, "Б/1.in"),
            (IBM866, "Задача №1/Тести"),
            (IBM866, "ЗадачаA/1.in"),
            (WINDOWS_1251, "задача/тесты/1.in"),
            (GBK, "数据/样例1.in"),
            (GBK, "测试数据/1.in"),
            (SHIFT_JIS, "テスト/表1.in"),
            (SHIFT_JIS, "問題/入力1.txt"),
            (BIG5, "測試資料/範例1.in"),
            (EUC_KR, "문제/입력1.txt"),
        ] {
            let bytes = encoding.encode(name).0;
            let detected = NamesEncoding::detect([&*bytes].into_iter(), Format::Zip).unwrap();
            assert_eq!(detected.decode(&bytes), name);
        }
        let german = &b"L\x94sung/gro\xe1.in"[..];
        let detected = NamesEncoding::detect([german].into_iter(), Format::Zip).unwrap();
        assert_eq!(detected.decode(german), "Lösung/groß.in");
        assert_eq!(NamesEncoding::detect(["тест".as_bytes()].into_iter(), Format::Zip), None);
        assert_eq!(CP437.chars().count(), 128);
    }
}
