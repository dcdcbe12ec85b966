//! Reads one word as a number, in any spelling, and exactly: nothing here is a float.

use std::iter;

/// The statement writes probabilities with five decimals, so in steps of 1 / `STEPS`.
pub(super) const STEPS: u32 = 100_000;
pub(super) const DECIMALS: usize = 5;

/// Why a word is not the number that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    NotANumber,
    OutOfRange,
}

/// A probability, from 0 to 1.
pub(super) enum Probability<'t> {
    Steps(u32),
    Finer(Decimals<'t>),
}

/// A number between 0 and 1, with every digit that it was written with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decimals<'t> {
    zeros: usize,
    /// From the first digit that is not 0 to the last, perhaps with a decimal mark among them.
    significant: &'t [u8],
}

impl Decimals<'_> {
    /// The ASCII digits after `0.`.
    pub(crate) fn digits(self) -> impl Iterator<Item = u8> {
        let significant = self.significant.iter().copied().filter(u8::is_ascii_digit);
        iter::repeat_n(b'0', self.zeros).chain(significant)
    }
}

/// Digits, with an optional sign.
pub(super) fn integer(word: &[u8]) -> Result<i64, Flaw> {
    let (is_negative, digits) = split_sign(word);
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return Err(Flaw::NotANumber);
    }
    let append = |value: i64, digit: &u8| value.checked_mul(10)?.checked_add((digit - b'0').into());
    let value = digits.iter().try_fold(0, append).ok_or(Flaw::OutOfRange)?;
    Ok(if is_negative { -value } else { value })
}

/// Digits with an optional sign, decimal point or comma, and exponent.
pub(super) fn probability(word: &[u8]) -> Result<Probability<'_>, Flaw> {
    let (is_negative, unsigned) = split_sign(word);
    let count_digits = |bytes: &[u8]| bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let whole = count_digits(unsigned);
    let (fraction, length) = match &unsigned[whole..] {
        [b'.' | b',', rest @ ..] => {
            let fraction = count_digits(rest);
            (fraction, whole + 1 + fraction)
        }
        _ => (0, whole),
    };
    let (mantissa, rest) = unsigned.split_at(length);
    let exponent = match rest {
        _ if whole + fraction == 0 => return Err(Flaw::NotANumber),
        [] => 0,
        [b'e' | b'E', exponent @ ..] => integer(exponent)?,
        _ => return Err(Flaw::NotANumber),
    };

    let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
    let ends =
        (mantissa.iter().position(is_significant), mantissa.iter().rposition(is_significant));
    let (Some(first), Some(last)) = ends else {
        return Ok(Probability::Steps(0));
    };
    let significant = &mantissa[first..=last];
    // The zeros between the decimal mark and the first significant digit: -1 for a unit.
    let zeros = (first as i64 - whole as i64 - i64::from(first > whole)).saturating_sub(exponent);
    match usize::try_from(zeros) {
        _ if is_negative => Err(Flaw::OutOfRange),
        Ok(zeros) => Ok(in_steps_if_whole(Decimals { zeros, significant })),
        Err(_) if zeros == -1 && significant == b"1" => Ok(Probability::Steps(STEPS)),
        Err(_) => Err(Flaw::OutOfRange),
    }
}

/// Whether `word` is written as a number, of whatever size.
pub(super) fn is_number(word: &[u8]) -> bool {
    !matches!(probability(word), Err(Flaw::NotANumber))
}

fn in_steps_if_whole(decimals: Decimals<'_>) -> Probability<'_> {
    let mut digits = decimals.digits();
    let mut next = || digits.next().map_or(0, |digit| u32::from(digit - b'0'));
    let steps = (0..DECIMALS).fold(0, |steps, _| steps * 10 + next());
    if digits.next().is_none() { Probability::Steps(steps) } else { Probability::Finer(decimals) }
}

fn split_sign(word: &[u8]) -> (bool, &[u8]) {
    match word {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, word),
    }
}
