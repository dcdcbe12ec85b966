//! Hands a parser the numbers of a text, each within its range, or says exactly what is wrong.
//!
//! Every `what` names the number that is due, to follow the word "expected". It is formatted only
//! on failure, so pass `format_args!`.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::ahead::Ahead;
use super::bytes::{is_binary, line_end};
use super::code_page::readable;
use super::diagnostic::quote;
use super::kernels::{ODD, Plain};
use super::lexer::{Comma, Lexer, Word};
use super::number::{self, Decimals, Flaw, Probability, STEPS};
use super::{Diagnostic, Text, binary, thousands};

/// Reads a whole input, up to [`Scanner::end`], and keeps nothing.
pub(crate) type Grammar = fn(&mut Scanner) -> Result<(), Diagnostic>;

/// A number's place in a text, as the count of those before it. Its line is found only for an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark(pub(super) usize);

impl Mark {
    pub(crate) const FIRST: Self = Self(0);
    /// Just after the last number.
    pub(crate) const END: Self = Self(usize::MAX);

    pub(crate) fn plus(self, numbers: usize) -> Self {
        Self(self.0 + numbers)
    }
}

pub(crate) struct Scanner<'t> {
    ahead: Ahead<'t>,
    pub(super) lexer: Lexer<'t>,
    /// Decides what a comma is, when the first one comes.
    undecided: Option<Grammar>,
    /// Whether the text turned out to have too few numbers or too many.
    pub(super) is_miscounted: bool,
    /// Where the first word after a whole input stands, once [`Scanner::end`] has refused it.
    pub(super) surplus: Option<usize>,
}

impl<'t> Scanner<'t> {
    pub(super) fn of_integers(text: &'t Text<'t>) -> Self {
        Self::new(text, Plain::Integers, Comma::Separator)
    }

    pub(super) fn of_decimals(text: &'t Text<'t>, grammar: Grammar) -> Self {
        Self { undecided: Some(grammar), ..Self::new(text, Plain::Probabilities, Comma::Decimal) }
    }

    fn new(text: &'t Text<'t>, plain: Plain, comma: Comma) -> Self {
        Self {
            ahead: Ahead::new(&text.bytes, text.start, plain),
            lexer: Lexer { comma, ..text.lexer() },
            undecided: None,
            is_miscounted: false,
            surplus: None,
        }
    }

    /// The place of the next number.
    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        Mark(self.ahead.taken())
    }

    #[inline]
    pub(crate) fn integer(
        &mut self,
        range: RangeInclusive<u32>,
        what: impl Display,
    ) -> Result<u32, Diagnostic> {
        let value = self.ahead.peek();
        if value != ODD && range.contains(&value) && self.ahead.plain() == Plain::Integers {
            self.ahead.take(1);
            return Ok(value);
        }
        self.odd_integer(range, &what)
    }

    /// The slow path of [`Scanner::integer`].
    #[inline(never)]
    pub(crate) fn odd_integer(
        &mut self,
        range: RangeInclusive<u32>,
        what: &dyn Display,
    ) -> Result<u32, Diagnostic> {
        let within = |value| u32::try_from(value).ok().filter(|value| range.contains(value));
        let parse = |word| within(number::integer(word)?).ok_or(Flaw::OutOfRange);
        self.number(parse, what, || expected_integer(&range))
    }

    /// An integer of any sign and size. The `meant` range is only for the error on a bad word.
    pub(crate) fn signed(
        &mut self,
        meant: RangeInclusive<usize>,
        what: impl Display,
    ) -> Result<i64, Diagnostic> {
        self.number(number::integer, &what, || expected_integer(&meant))
    }

    /// Some of the next numbers, unchecked and perhaps none. A word that is not a plain integer
    /// shows as `u32::MAX`, and must not be [skipped](Self::skip).
    #[inline]
    pub(crate) fn plain_integers(&mut self) -> &[u32] {
        if self.ahead.plain() == Plain::Integers { self.ahead.values() } else { &[] }
    }

    /// Takes the first `count` of [`Scanner::plain_integers`].
    #[inline]
    pub(crate) fn skip(&mut self, count: usize) {
        self.ahead.take(count);
    }

    /// Takes up to `most` of the next numbers, while they are plain integers within `range`, which
    /// must end below `u32::MAX`. It may stop sooner. If it takes none, ask [`Scanner::integer`].
    #[inline]
    pub(crate) fn plain_run(&mut self, most: usize, range: &RangeInclusive<u32>) -> &[u32] {
        if self.ahead.plain() == Plain::Integers {
            self.ahead.take_within(most, range)
        } else {
            &[]
        }
    }

    /// Fills `row` with integers.
    pub(crate) fn integers(
        &mut self,
        row: &mut [u32],
        range: RangeInclusive<u32>,
        what: impl Display,
    ) -> Result<(), Diagnostic> {
        let plain = *range.start()..=(ODD - 1).min(*range.end());
        let mut filled = 0;
        loop {
            filled += self.take_plain(Plain::Integers, &mut row[filled..], &plain);
            let Some(slot) = row.get_mut(filled) else { return Ok(()) };
            *slot = self.integer(range.clone(), &what)?;
            filled += 1;
        }
    }

    /// Fills `row` with probabilities, in steps of 0.00001. One that is no whole number of steps is
    /// 0 there, and is listed in `finer` with its index.
    pub(crate) fn probabilities(
        &mut self,
        row: &mut [u32],
        finer: &mut Vec<(usize, Decimals<'t>)>,
        what: impl Display,
    ) -> Result<(), Diagnostic> {
        let expected = || "expected a number from 0 to 1".to_owned();
        let mut filled = 0;
        finer.clear();
        loop {
            filled += self.take_plain(Plain::Probabilities, &mut row[filled..], &(0..=STEPS));
            let Some(slot) = row.get_mut(filled) else { return Ok(()) };
            *slot = match self.number(number::probability, &what, expected)? {
                Probability::Steps(steps) => steps,
                Probability::Finer(decimals) => {
                    finer.push((filled, decimals));
                    0
                }
            };
            filled += 1;
        }
    }

    /// The most numbers that the rest of the text has room for.
    pub(crate) fn room(&mut self) -> usize {
        (self.lexer.text.bytes.len() - self.ahead.position()).div_ceil(2)
    }

    /// Refuses a text that is too short for `count` more numbers. Call it before allocating.
    pub(crate) fn require(&mut self, count: u64, what: impl Display) -> Result<(), Diagnostic> {
        if count <= self.room() as u64 {
            return Ok(());
        }
        let mut found = 0;
        while self.word()?.is_some() {
            found += 1;
        }
        let label = format!("expected {} more, found {found}", numbers(count));
        Err(self.too_few(&what, &label))
    }

    pub(crate) fn is_at_end(&mut self) -> bool {
        Lexer { at: self.ahead.position(), ..self.lexer }.next().is_none()
    }

    /// Refuses anything but comments after `last`, which names what ends the data.
    pub(crate) fn end(&mut self, last: impl Display) -> Result<(), Diagnostic> {
        let Some(word) = self.word()? else { return Ok(()) };
        self.is_miscounted = true;
        self.surplus = Some(word.start - usize::from(word.is_quoted));
        Err(self.unexpected(word, &format_args!("nothing after {last}"), "expected the end"))
    }

    /// An error that points at the number at `mark`, or at the end if there is none.
    #[cold]
    pub(crate) fn error_at(
        &self,
        mark: Mark,
        message: impl Into<String>,
        label: impl Into<String>,
    ) -> Diagnostic {
        let span = match self.lexer.rewound().take(mark.0.saturating_add(1)).enumerate().last() {
            Some((index, word)) if index == mark.0 => word.span(),
            Some((_, last)) => last.span().end..last.span().end,
            None => 0..0,
        };
        Diagnostic::at(&self.lexer.text.bytes, span, message, label)
    }

    /// Copies values from the fast path while they are within `range`, and returns their number.
    #[inline]
    fn take_plain(&mut self, plain: Plain, row: &mut [u32], range: &RangeInclusive<u32>) -> usize {
        let mut filled = 0;
        while plain == self.ahead.plain() && filled < row.len() {
            let values = self.ahead.take_within(row.len() - filled, range);
            if values.is_empty() {
                break;
            }
            row[filled..][..values.len()].copy_from_slice(values);
            filled += values.len();
        }
        filled
    }

    fn number<T>(
        &mut self,
        parse: impl FnOnce(&'t [u8]) -> Result<T, Flaw>,
        what: &dyn Display,
        label: impl FnOnce() -> String,
    ) -> Result<T, Diagnostic> {
        let Some(word) = self.word()? else { return Err(self.too_few(what, &label())) };
        let value = parse(word.bytes).map_err(|flaw| {
            let error = self.unexpected(word, what, &label());
            match flaw {
                Flaw::NotANumber if thousands::is_grouped(&readable(word.bytes)) => error
                    .with_help("this must be a whole number, with no thousands marks or decimals"),
                Flaw::NotANumber if number::is_number(word.bytes) => {
                    error.with_help("this must be a whole number, with no decimals or exponent")
                }
                _ => error,
            }
        })?;
        if word.bytes.contains(&b',') {
            self.lexer.note(|forms| forms.decimal_commas = true);
        }
        Ok(value)
    }

    /// The next word, by way of the lexer.
    fn word(&mut self) -> Result<Option<Word<'t>>, Diagnostic> {
        self.lexer.at = self.ahead.position();
        let Some(word) = self.lexer.next() else { return Ok(None) };
        let has_bare_comma = || !word.is_quoted && word.bytes.contains(&b',');
        if let Some(grammar) = self.undecided.take_if(|_| has_bare_comma()) {
            self.lexer.comma = self.decide_comma(grammar, word)?;
            return self.word();
        }
        self.ahead.take_until(self.lexer.at);
        Ok(Some(word))
    }

    /// Tries the whole text both ways. If neither fits, the one that gets further is blamed.
    #[cold]
    fn decide_comma(&self, grammar: Grammar, word: Word) -> Result<Comma, Diagnostic> {
        let text = self.lexer.text;
        let forms = text.forms.get();
        let attempt = |comma| {
            // What an earlier scan has met must not sway this one.
            text.forms.take();
            let mut scanner = Self::new(text, Plain::Probabilities, comma);
            let fits = grammar(&mut scanner).is_ok();
            let progress = (fits, scanner.ahead.position());
            (progress, text.forms.replace(forms).semicolons)
        };
        let (decimal, has_semicolons) = attempt(Comma::Decimal);
        // Semicolons are what a spreadsheet puts between cells when its commas are decimal.
        if has_semicolons {
            return Ok(Comma::Decimal);
        }
        match (decimal, attempt(Comma::Separator).0) {
            ((true, _), (true, _)) => {
                let message = format!(
                    "the commas are ambiguous: {} can be one number or two, and both readings fit",
                    quote(word.bytes)
                );
                let label = "a decimal comma, or a separator?";
                Err(Diagnostic::at(&text.bytes, word.span(), message, label)
                    .with_help("write decimals with a point, or separate numbers with spaces"))
            }
            (decimal, separator) if separator > decimal => Ok(Comma::Separator),
            _ => Ok(Comma::Decimal),
        }
    }

    #[cold]
    fn too_few(&mut self, what: &dyn Display, label: &str) -> Diagnostic {
        self.is_miscounted = true;
        let message = format!("too few numbers: expected {what}, found the end of the file");
        self.error_at(Mark::END, message, label)
    }

    #[cold]
    fn unexpected(&self, word: Word, what: &dyn Display, label: &str) -> Diagnostic {
        let text = &self.lexer.text.bytes;
        // A comment is a word only when the rest of its line is not text.
        let line = &text[word.start..line_end(text, word.start)];
        if let Some(at) = line.iter().position(|&byte| is_binary(byte)) {
            return binary::error_at(text, word.start + at);
        }
        let message = format!("expected {what}, found {}", quote(word.bytes));
        Diagnostic::at(text, word.span(), message, label)
    }
}

/// The label under a word that should be an integer in `range`.
pub(super) fn expected_integer<T: Display + PartialEq>(range: &RangeInclusive<T>) -> String {
    match (range.start(), range.end()) {
        (low, high) if low == high => format!("expected {low}"),
        (low, high) => format!("expected a number from {low} to {high}"),
    }
}

/// `count` with its noun.
pub(super) fn numbers(count: u64) -> String {
    format!("{count} number{}", if count == 1 { "" } else { "s" })
}
