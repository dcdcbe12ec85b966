//! Looks at a text by lines. They mean nothing to a parser, but they show where a count went wrong.

use std::ops::Range;

use super::bytes::{line_end, line_of};
use super::scanner::numbers;
use super::{Diagnostic, Scanner, number};

/// A line that holds numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    /// Its first number, if that is a count.
    pub(crate) first: Option<u32>,
    pub(crate) len: usize,
}

/// A line of the wrong length.
struct Misfit {
    span: Range<usize>,
    expected: usize,
    found: usize,
}

impl Scanner<'_> {
    /// Refuses a text whose first line of numbers is not `count` long. `what` describes that line.
    pub(crate) fn first_line_holds(&self, count: usize, what: &str) -> Result<(), Diagnostic> {
        match self.lines().next() {
            Some((line, span)) if line.len != count => {
                let found = line.len;
                let message =
                    format!("expected {what} on the first line, found {}", numbers(found as u64));
                Err(self.point_at(&Misfit { span, expected: count, found }, message))
            }
            _ => Ok(()),
        }
    }

    /// Moves a parser's `error` to the first line of the wrong length, if that is the likely cause.
    ///
    /// `length` is shown each line in turn. It answers with the length that the line should have,
    /// or with `None` if no more lines are due.
    #[cold]
    pub(crate) fn blame_line(
        &self,
        error: Diagnostic,
        mut length: impl FnMut(Line) -> Option<usize>,
    ) -> Diagnostic {
        let text = &self.lexer.text.bytes;
        let Some(offset) = error.offset() else { return error };
        let culprit = self.lexer.rewound().find(|word| word.span().end > offset);
        if culprit.is_some_and(|word| !number::is_number(word.bytes)) {
            return error;
        }

        let (mut right, mut wrong, mut first) = (0, 0, None);
        for (line, span) in self.lines().take_while(|(_, span)| span.start <= offset) {
            let Some(expected) = length(line) else { break };
            // On the line of the error itself, only the words before it can have caused it.
            let before = || self.words_in(span.start..offset);
            let is_cause = self.is_miscounted || span.end <= offset || before() >= expected;
            if line.len == expected {
                right += 1;
            } else if is_cause {
                wrong += 1;
                first.get_or_insert(Misfit { span, expected, found: line.len });
            }
        }
        // Where most lines are "wrong", the file simply does not keep to one record a line.
        let keeps_to_lines = right > 0 && (self.is_miscounted || wrong <= right);
        let Some(misfit) = first.filter(|_| keeps_to_lines) else { return error };

        let line = line_of(text, misfit.span.start).0;
        let (found, expected) = (numbers(misfit.found as u64), misfit.expected);
        let verb = if expected == 1 { "is" } else { "are" };
        let message = format!("line {line} has {found} where {expected} {verb} expected");
        self.point_at(&misfit, message).with_consequence(error)
    }

    /// Each line that has words.
    pub(crate) fn layout(&self) -> impl Iterator<Item = Line> {
        self.lines().map(|(line, _)| line)
    }

    fn point_at(&self, misfit: &Misfit, message: String) -> Diagnostic {
        let label = format!("expected {}, found {}", numbers(misfit.expected as u64), misfit.found);
        Diagnostic::at(&self.lexer.text.bytes, misfit.span.clone(), message, label)
    }

    fn words_in(&self, span: Range<usize>) -> usize {
        let words = self.lexer.rewound().skip_while(|word| word.start < span.start);
        words.take_while(|word| word.start < span.end).count()
    }

    /// Each line that has words, with their span.
    fn lines(&self) -> impl Iterator<Item = (Line, Range<usize>)> {
        let mut words = self.lexer.rewound().peekable();
        std::iter::from_fn(move || {
            let word = words.next()?;
            let first = number::integer(word.bytes).ok().and_then(|first| first.try_into().ok());
            let end = line_end(&self.lexer.text.bytes, word.start);
            let (mut len, mut span) = (1, word.span());
            while let Some(word) = words.next_if(|word| word.start < end) {
                len += 1;
                span.end = word.span().end;
            }
            Some((Line { first, len }, span))
        })
    }
}
