//! Writes integers as text, without the cost of `fmt`.

use std::fmt::Display;

/// Appends `numbers` with a space between them and a line break after the last.
pub(crate) fn push_line<N>(out: &mut Vec<u8>, numbers: impl IntoIterator<Item = N>)
where
    N: Copy + Display + TryInto<u32>,
{
    push_numbers(out, numbers, b' ');
}

/// Appends `numbers` with `separator` between them, and a line break after the last.
pub(crate) fn push_numbers<N>(
    out: &mut Vec<u8>,
    numbers: impl IntoIterator<Item = N>,
    separator: u8,
) where
    N: Copy + Display + TryInto<u32>,
{
    let start = out.len();
    for number in numbers {
        if let Ok(small @ 1..10_000_000) = number.try_into() {
            // Writing eight bytes and taking some back is faster than writing fewer.
            let digits = seven_digits(small);
            let zeros = digits.trailing_zeros() / 8;
            let text = (digits | u64::from_le_bytes(*b"0000000\0") | u64::from(separator) << 56)
                >> (8 * zeros);
            out.extend_from_slice(&text.to_le_bytes());
            out.truncate(out.len() - zeros as usize);
        } else {
            out.extend(number.to_string().bytes().chain([separator]));
        }
    }
    if out.len() > start {
        out.pop();
    }
    out.push(b'\n');
}

/// The digits of `number` with the first in the lowest byte. Each step splits every lane in two.
#[inline]
fn seven_digits(number: u32) -> u64 {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 5243) >> 19) & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    (tens | (twos - 10 * tens) << 8) >> 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_fmt_writes_them() {
        let numbers = (-2..20_000).chain((0..20_000_000).step_by(997)).chain(9_999_990..10_000_010);
        let mut text = Vec::new();
        push_line(&mut text, numbers.clone());
        let expected: Vec<_> = numbers.map(|number: i32| number.to_string()).collect();
        assert!(text == (expected.join(" ") + "\n").as_bytes());
    }
}
