//! Tries other readings of a text than the one that the parser took.
//!
//! If a text that was parsed also fits another way, it is ambiguous and is refused. If a text that
//! failed fits another way, that way names the likely mistake. Either way only a fixed number of
//! readings is tried, so the time stays linear.

use std::ops::Range;

use super::bytes::{line_end, line_of};
use super::code_page::readable;
use super::thousands::{self, Grouping};
use super::{Diagnostic, Grammar, Text, number, preamble, quote};

/// How many runs of numbers in the titles are tried as data, counting from the last.
const RUNS_TRIED: usize = 3;

/// This many probabilities side by side in titles are data, whether or not they make a whole case.
const MANY_PROBABILITIES: usize = 3;

/// A problem's input format: what kind of numbers it has, and the grammar that reads them.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    Integers(Grammar),
    Decimals(Grammar),
}

/// How a text fits a [`Format`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Whole,
    /// It begins with a whole input, and something else begins at this offset.
    GoesOn(usize),
    Not,
}

impl Format {
    /// Refuses a text that would also fit if numbers in its titles were data.
    pub(crate) fn refuse_data_in_titles(self, text: &Text) -> Result<(), Diagnostic> {
        let runs = preamble::number_runs(&text.bytes[..text.start]);
        let (mut last_runs, mut probabilities) = (Vec::new(), 0);
        for run in runs {
            if matches!(self, Self::Decimals(_)) && run.words().nth(1).is_some() {
                probabilities += run.words().filter(|word| is_fraction(word)).count();
            }
            if probabilities >= MANY_PROBABILITIES {
                return Err(data_in_title(text, run.line));
            }
            last_runs.insert(0, run);
            last_runs.truncate(RUNS_TRIED);
        }
        // Whole numbers with labels, as in `Round 1 test 1`, are too usual to be taken for data.
        let has_fraction = last_runs.iter().any(|run| run.words().any(is_fraction));
        if let Some(error) = has_fraction.then(|| self.labelled_data(text)).flatten() {
            return Err(error);
        }
        // The first number of a run may belong to the title, as in `Test 7 1 0.5`.
        let is_data = |run: &preamble::NumberRun| {
            let rest = run.numbers.split_once(' ').map(|(_, rest)| rest);
            [Some(run.numbers.as_str()), rest].into_iter().flatten().any(|numbers| {
                self.fits(&[numbers.as_bytes(), b"\n", &text.bytes[text.start..]].concat())
            })
        };
        last_runs.into_iter().find(is_data).map_or(Ok(()), |run| Err(data_in_title(text, run.line)))
    }

    /// Refuses a text, already scanned, that would also fit if some separators were thousands marks.
    pub(crate) fn refuse_thousands_marks(self, text: &Text) -> Result<(), Diagnostic> {
        // Most files have plain spaces only, and these quick searches spare them the slow one.
        let (forms, data) = (text.forms.get(), &text.bytes[text.start..]);
        let may_have_marks = forms.cells
            || forms.wide_spaces
            || memchr::memchr(b'\t', data).is_some()
            || thousands::has_space_before_zeros(data);
        may_have_marks.then(|| self.thousands_mark(text)).flatten().map_or(Ok(()), Err)
    }

    /// The one mistake without which `text`, which does not fit, would fit.
    #[cold]
    pub(crate) fn likely_mistake(self, text: &Text) -> Option<Diagnostic> {
        self.second_test(text)
            .or_else(|| self.count_of_tests(text))
            .or_else(|| self.title_with_a_digit_first(text))
            .or_else(|| self.thousands_mark(text))
            .or_else(|| self.refuse_data_in_titles(text).err())
            .or_else(|| self.labelled_data(text))
    }

    fn second_test(self, text: &Text) -> Option<Diagnostic> {
        let Fit::GoesOn(start) = self.fit(text) else { return None };
        let rest = Text::decode(&text.bytes[start..]).ok()?;
        // A stray 0 is an input of keys, with no case, but nobody means it as a test.
        let is_test = rest.lexer().next()?.bytes != b"0" && self.fit(&rest) != Fit::Not;
        is_test.then(|| {
            let (line, _) = line_of(&text.bytes, start);
            let message =
                format!("the file holds more than one test: another begins on line {line}");
            let span = start..line_end(&text.bytes, start);
            Diagnostic::at(&text.bytes, span, message, "expected the end of the file")
                .with_help("put each test in a file of its own")
        })
    }

    fn count_of_tests(self, text: &Text) -> Option<Diagnostic> {
        let line = text.start..line_end(&text.bytes, text.start);
        let count = number::integer(text.bytes[line.clone()].trim_ascii()).ok()?;
        let rest = Text::decode(&text.bytes[line.end..]).ok().filter(|_| count > 1)?;
        self.second_test(&rest).map(|_| {
            let message = "the file holds more than one test, and begins with their number";
            Diagnostic::at(&text.bytes, line, message, "the format has no such number")
                .with_help("put each test in a file of its own")
        })
    }

    fn title_with_a_digit_first(self, text: &Text) -> Option<Diagnostic> {
        let line = text.start..line_end(&text.bytes, text.start);
        let mut words = text.lexer().take_while(|word| word.start < line.end);
        let is_title =
            words.any(|word| !number::is_number(word.bytes)) && self.fits(&text.bytes[line.end..]);
        is_title.then(|| {
            let message = "a title starts with a digit, so it was read as data";
            Diagnostic::at(&text.bytes, line, message, "the file fits without this line")
                .with_help("put `#` before the title, or start it with a word")
        })
    }

    fn thousands_mark(self, text: &Text) -> Option<Diagnostic> {
        let ungrouped = Grouping::ALL
            .into_iter()
            .filter_map(|grouping| grouping.remove(&text.bytes, text.start));
        let span = ungrouped.into_iter().find(|reading| self.fits(&reading.bytes))?.first;
        let number = quote(&text.bytes[span.clone()]);
        let message = format!("{number} seems to be one number with a thousands mark");
        let error = Diagnostic::at(&text.bytes, span, message, "one number, or two?");
        Some(error.with_help("write whole numbers without thousands marks"))
    }

    /// Finds data whose numbers have labels, as in `n = 5, k = 3`.
    fn labelled_data(self, text: &Text) -> Option<Diagnostic> {
        let mut runs = preamble::number_runs(&text.bytes[..text.start]).peekable();
        let line = runs.peek()?.line.clone();
        let numbers: String = runs.map(|run| run.numbers + "\n").collect();
        let fits = self.fits(&[numbers.as_bytes(), &text.bytes[text.start..]].concat());
        fits.then(|| data_in_title(text, line))
    }

    fn fits(self, file: &[u8]) -> bool {
        Text::decode(file).is_ok_and(|text| self.fit(&text) == Fit::Whole)
    }

    fn fit(self, text: &Text) -> Fit {
        let (mut scanner, grammar) = match self {
            Self::Integers(grammar) => (text.scan(), grammar),
            Self::Decimals(grammar) => (text.scan_decimals(grammar), grammar),
        };
        match grammar(&mut scanner) {
            Ok(()) => Fit::Whole,
            Err(_) => scanner.surplus.map_or(Fit::Not, Fit::GoesOn),
        }
    }
}

fn is_fraction(word: &str) -> bool {
    ["0.", "0,", "."].iter().any(|start| word.starts_with(start))
}

fn data_in_title(text: &Text, line: Range<usize>) -> Diagnostic {
    let title = readable(&text.bytes[line.clone()]);
    let message = format!("the title {} seems to hold data", quote(title.trim().as_bytes()));
    Diagnostic::at(&text.bytes, line, message, "a title is skipped, with its numbers")
        .with_help("move the data to a line of its own, or put `#` before a title that holds none")
}
