//! Tells how large a text is without parsing it, so that memory can be set aside for it first.

use std::borrow::Cow;

use super::Text;

impl Text<'_> {
    /// No fewer than the numbers that the text holds. One with a decimal comma counts as two.
    pub(crate) fn most_numbers(&self) -> u64 {
        let is_inside = |byte: u8| matches!(byte, b'.'..=b'9');
        let starts = |(block, next): (&[u8], &[u8])| {
            let pairs = block.iter().zip(next);
            pairs.map(|(&byte, &next)| u8::from(!is_inside(byte) & is_inside(next))).sum::<u8>()
        };
        // The count of a block fits a byte, which lets the compiler count a vector at a time.
        let shifted = self.bytes.get(1..).unwrap_or_default();
        1 + self.bytes.chunks(256).zip(shifted.chunks(256)).map(starts).map(u64::from).sum::<u64>()
    }

    /// The size of the decoded copy, or 0 if the file is read as it is.
    pub(crate) fn copied_bytes(&self) -> u64 {
        if let Cow::Owned(copy) = &self.bytes { copy.len() as u64 } else { 0 }
    }

    /// Whether there are titles, whose numbers a parser also tries as data.
    pub(crate) fn has_titles(&self) -> bool {
        self.titles > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_counted_across_blocks() {
        for word in ["1 ", "0.25\r\n", "123456\t"] {
            let file = word.repeat(1000);
            assert_eq!(Text::decode(file.as_bytes()).unwrap().most_numbers(), 1000, "{word:?}");
        }
    }
}
