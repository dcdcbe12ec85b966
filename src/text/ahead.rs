//! The scanner's fast path: the words of the next few kilobytes, converted in bulk.
//!
//! A word here is whatever stands between ASCII white space. One that is not plain has the value
//! [`ODD`]; the scanner has the lexer read on from its start, and then says where the lexer stopped.

use std::ops::RangeInclusive;

use super::bytes::is_blank;
use super::kernels::{ODD, Plain, WINDOW, Window, Words};
use super::work;

pub(super) struct Ahead<'t> {
    text: &'t [u8],
    plain: Plain,
    words: Box<Words>,
    /// Where this window begins.
    window: usize,
    /// Where the next window begins.
    end: usize,
    next: usize,
    /// The number of words in this window.
    count: usize,
    /// `count`, or 0 while the lexer is in the middle of a word such as `1;2;3`.
    ready: usize,
    /// Where the lexer is, in that case.
    detour: Option<usize>,
    /// The number of words taken, less `next`.
    taken_before: usize,
}

impl<'t> Ahead<'t> {
    pub(super) fn new(text: &'t [u8], start: usize, plain: Plain) -> Self {
        Self {
            text,
            plain,
            words: Words::new(),
            window: start,
            end: start,
            next: 0,
            count: 0,
            ready: 0,
            detour: None,
            taken_before: 0,
        }
    }

    #[inline]
    pub(super) fn plain(&self) -> Plain {
        self.plain
    }

    /// The number of words that were taken, here or by the lexer.
    #[inline]
    pub(super) fn taken(&self) -> usize {
        self.taken_before.wrapping_add(self.next)
    }

    /// The value of the next word, or [`ODD`] if it has none yet.
    #[inline]
    pub(super) fn peek(&self) -> u32 {
        if self.next < self.ready { self.words.values[self.next] } else { ODD }
    }

    /// The values of the next words. Empty at the end of the text, and during a detour.
    #[inline]
    pub(super) fn values(&mut self) -> &[u32] {
        while self.next == self.count && self.detour.is_none() && self.end < self.text.len() {
            self.fill();
        }
        self.words.values.get(self.next..self.ready).unwrap_or_default()
    }

    #[inline]
    pub(super) fn take(&mut self, words: usize) {
        self.next += words;
    }

    /// Takes up to `most` words of this window, while their values are within `range`.
    #[inline]
    pub(super) fn take_within(&mut self, most: usize, range: &RangeInclusive<u32>) -> &[u32] {
        let fits = |&value: &u32| (*range.start() <= value) & (value <= *range.end());
        // Without an early exit the test is vectorised, and it seldom fails.
        let all_fit = |values: &[u32]| values.iter().fold(true, |all, value| all & fits(value));
        let values = self.values();
        let values = &values[..values.len().min(most)];
        let count = if values.first().is_some_and(fits) && all_fit(values) {
            values.len()
        } else {
            values.iter().take_while(|value| fits(value)).count()
        };
        self.next += count;
        &self.words.values[self.next - count..self.next]
    }

    /// Where the lexer must begin in order to read the next word.
    pub(super) fn position(&mut self) -> usize {
        if self.values().is_empty() {
            return self.detour.unwrap_or(self.text.len());
        }
        self.window + usize::from(self.words.starts[self.next])
    }

    /// Takes a word that the lexer has read, and all else up to `at`.
    pub(super) fn take_until(&mut self, at: usize) {
        let taken = self.taken() + 1;
        let is_passed = |&&start: &&u16| self.window + usize::from(start) < at;
        self.next += self.words.starts[self.next..self.count].iter().take_while(is_passed).count();
        self.taken_before = taken.wrapping_sub(self.next);
        self.end = self.end.max(at);
        self.detour = self.text.get(at).is_some_and(|&byte| !is_blank(byte)).then_some(at);
        self.ready = if self.detour.is_some() { 0 } else { self.count };
    }

    fn fill(&mut self) {
        work::add(WINDOW);
        self.taken_before = self.taken();
        self.window = self.end;
        self.end = self.text.len().min(self.window + WINDOW);
        let after_blank = self.text[..self.window].last().is_none_or(|&byte| is_blank(byte));
        let rest = &self.text[self.window..];
        let count = match rest.first_chunk() {
            Some(window) => self.words.read(window, after_blank, self.plain),
            None => {
                let mut window: Window = [b' '; _];
                window[..rest.len()].copy_from_slice(rest);
                self.words.read(&window, after_blank, self.plain)
            }
        };
        (self.next, self.count, self.ready) = (0, count, count);
    }
}
