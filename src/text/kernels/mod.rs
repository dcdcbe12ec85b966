//! Finds the words in a window of text and converts the plain ones.
//!
//! [`scalar`] says what the result is, and runs on any CPU. `avx2` gives the same result faster.

#[cfg(target_arch = "x86_64")]
mod avx2;

use super::bytes::is_blank;

/// The value of a word that a kernel leaves to the lexer.
pub(super) const ODD: u32 = u32::MAX;

/// The number of bytes in which words may start.
pub(super) const WINDOW: usize = 2048;

/// A plain word and the blank after it fit in this many bytes.
const WORD: usize = 8;

/// A window, and enough of what follows it to see its last word.
pub(super) type Window = [u8; WINDOW + WORD];

/// The most words in a window, and room for a kernel to write a whole vector past them.
const ROOM: usize = WINDOW / 2 + 8;

/// The words that a kernel converts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plain {
    /// Up to seven digits.
    Integers,
    /// `0`, or `0.` and up to five digits.
    Probabilities,
}

/// Where the words of a window start, and their values.
pub(super) struct Words {
    pub(super) starts: [u16; ROOM],
    pub(super) values: [u32; ROOM],
}

impl Words {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self { starts: [0; ROOM], values: [0; ROOM] })
    }

    /// Lists the words of `window`, and returns their number. `after_blank` is about the byte
    /// before it.
    pub(super) fn read(&mut self, window: &Window, after_blank: bool, plain: Plain) -> usize {
        #[cfg(target_arch = "x86_64")]
        if let Some(count) = avx2::try_read(self, window, after_blank, plain) {
            return count;
        }
        scalar(self, window, after_blank, plain)
    }
}

fn scalar(words: &mut Words, window: &Window, mut after_blank: bool, plain: Plain) -> usize {
    let mut count = 0;
    for (at, &byte) in window[..WINDOW].iter().enumerate() {
        words.starts[count] = at as u16;
        count += usize::from(after_blank & !is_blank(byte));
        after_blank = is_blank(byte);
    }
    for (&start, value) in words.starts[..count].iter().zip(&mut words.values) {
        *value = convert(plain, &window[usize::from(start)..][..WORD]).unwrap_or(ODD);
    }
    count
}

fn convert(plain: Plain, bytes: &[u8]) -> Option<u32> {
    let word = &bytes[..bytes.iter().position(|&byte| is_blank(byte))?];
    let (digits, scale) = match (plain, word) {
        (Plain::Integers, _) | (Plain::Probabilities, b"0") => (word, 1),
        (Plain::Probabilities, [b'0', b'.', rest @ ..]) => (rest, 10u32.pow(5 - rest.len() as u32)),
        _ => return None,
    };
    let append = |value, digit: &u8| Some(value * 10 + char::from(*digit).to_digit(10)?);
    Some(digits.iter().try_fold(0, append)? * scale)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_fastest_kernel_agrees_with_the_scalar_one() {
        let word = prop_oneof![
            8 => "[0-9]{1,9}".prop_map(String::into_bytes),
            8 => "0\\.[0-9]{0,7}".prop_map(String::into_bytes),
            12 => "[ \t\r\n]{1,2}".prop_map(String::into_bytes),
            1 => prop::collection::vec(any::<u8>(), 1..3),
        ];
        let dense = Just(b"1 ".repeat(WINDOW));
        let mixed = prop::collection::vec(word, 0..700).prop_map(|words| words.concat());
        let text = prop_oneof![20 => mixed, 1 => dense];
        proptest!(crate::text::tests::seeded(200), |(mut text in text, after_blank: bool)| {
            text.resize(size_of::<Window>(), b' ');
            let window = text.first_chunk().unwrap();
            for plain in [Plain::Integers, Plain::Probabilities] {
                let (mut fast, mut slow) = (Words::new(), Words::new());
                let count = fast.read(window, after_blank, plain);
                assert_eq!(count, scalar(&mut slow, window, after_blank, plain));
                assert_eq!(fast.starts[..count], slow.starts[..count]);
                assert_eq!(fast.values[..count], slow.values[..count]);
            }
        });
    }
}
