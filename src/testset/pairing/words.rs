//! Splits a path into words, and knows the words that tell an input from an answer.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Input,
    Answer,
}

/// How much a word of role says by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// `i`, `o` or `a`, which more often label a problem or a test.
    Letter,
    /// A word such as `test` or `ok`, which has other uses too.
    Hint,
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// A part of what the test is called, which its input and its answer share.
    Name,
    Role(Side, Strength),
    /// The extension `txt`, which either file may have or lack.
    Nothing,
}

/// A new word of role goes here.
fn meaning(word: &[u8]) -> Meaning {
    let mut buffer = [0; 9];
    let Some(lower) = buffer.get_mut(..word.len()) else { return Meaning::Name };
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    let (side, strength) = match &*lower {
        b"in" | b"inp" | b"input" | b"inputs" | b"stdin" => (Side::Input, Strength::Plain),
        b"dat" | b"data" | b"test" | b"tests" => (Side::Input, Strength::Hint),
        b"i" => (Side::Input, Strength::Letter),
        b"out" | b"output" | b"outputs" | b"stdout" | b"ans" | b"answer" | b"answers"
        | b"expect" | b"expected" => (Side::Answer, Strength::Plain),
        b"ok" | b"sol" | b"solution" | b"solutions" | b"res" | b"result" | b"results"
        | b"correct" | b"corr" | b"exp" | b"ref" => (Side::Answer, Strength::Hint),
        b"o" | b"a" => (Side::Answer, Strength::Letter),
        _ => return Meaning::Name,
    };
    Meaning::Role(side, strength)
}

#[derive(Clone, Debug)]
pub(super) struct Word {
    pub(super) span: Range<usize>,
    pub(super) meaning: Meaning,
    /// Whether it ends the path, after a dot.
    pub(super) is_extension: bool,
}

impl Word {
    pub(super) fn role(&self) -> Option<(Side, Strength)> {
        match self.meaning {
            Meaning::Role(side, strength) => Some((side, strength)),
            Meaning::Name | Meaning::Nothing => None,
        }
    }

    pub(super) fn side(&self) -> Option<Side> {
        self.role().map(|(side, _)| side)
    }
}

/// Where one word may end and the next begin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Split {
    /// At punctuation, beside digits, and before the capital in `testInput`.
    Visible,
    /// Also around a word of role that is glued to another word, as in `sumin1`.
    Glued,
}

/// A path, and its words in order.
pub(super) struct Words<'a> {
    pub(super) path: &'a [u8],
    pub(super) list: Vec<Word>,
}

impl<'a> Words<'a> {
    pub(super) fn new(path: &'a [u8], split: Split) -> Self {
        let mut words = Self { path, list: Vec::with_capacity(8) };
        let mut start = 0;
        for run in path.chunk_by(|&a, &b| are_in_one_word(a, b)) {
            let span = start..start + run.len();
            start = span.end;
            match split {
                _ if run[0].is_ascii() && !run[0].is_ascii_alphanumeric() => {}
                Split::Visible => words.push(span),
                Split::Glued => words.push_unglued(span),
            }
        }
        words
    }

    fn push(&mut self, span: Range<usize>) {
        let follows_dot = self.path[..span.start].ends_with(b".");
        let is_extension = follows_dot && span.end == self.path.len();
        let text = &self.path[span.clone()];
        let is_empty_word = follows_dot && text.eq_ignore_ascii_case(b"txt");
        let meaning = if is_empty_word { Meaning::Nothing } else { meaning(text) };
        self.list.push(Word { span, meaning, is_extension });
    }

    /// Splits the longest word of role off the end of `span`, or else from its start.
    fn push_unglued(&mut self, span: Range<usize>) {
        let is_role = |span: Range<usize>| meaning(&self.path[span]) != Meaning::Name;
        let Range { start, end } = span;
        let before_suffix = (start..end - 1).find(|&cut| is_role(cut..end));
        let cut = before_suffix.or_else(|| (start + 2..end).rfind(|&cut| is_role(start..cut)));
        let cut = cut.unwrap_or(start);
        [start..cut, cut..end]
            .into_iter()
            .filter(|part| !part.is_empty())
            .for_each(|part| self.push(part));
    }

    pub(super) fn text(&self, word: &Word) -> &'a [u8] {
        &self.path[word.span.clone()]
    }

    /// What is left of the path without its words of role. An input and its answer have the same.
    pub(super) fn name(&self) -> Vec<u8> {
        let mut name = Vec::with_capacity(self.path.len());
        for word in self.list.iter().filter(|word| word.meaning == Meaning::Name) {
            name.extend(self.text(word).iter().map(u8::to_ascii_lowercase));
            name.push(b' ');
        }
        name
    }

    pub(super) fn has(&self, side: Side) -> bool {
        self.list.iter().any(|word| word.side() == Some(side))
    }

    /// The side that the extension names.
    pub(super) fn extension_side(&self) -> Option<Side> {
        self.list.last().filter(|word| word.is_extension)?.side()
    }

    /// The side that the last plain word of role names, among those from byte `start` on.
    pub(super) fn plain_side(&self, start: usize) -> Option<Side> {
        let mut roles =
            self.list.iter().filter(|word| word.span.start >= start).filter_map(Word::role);
        roles.rfind(|&(_, strength)| strength == Strength::Plain).map(|(side, _)| side)
    }

    /// The path with each plain word for an input, from byte `start` on, turned into its opposite.
    pub(super) fn opposite(&self, start: usize) -> Option<Vec<u8>> {
        let mut path = self.path.to_owned();
        let plain = Some((Side::Input, Strength::Plain));
        for word in
            self.list.iter().rev().filter(|word| word.span.start >= start && word.role() == plain)
        {
            let old = self.text(word);
            let mut new = match old.to_ascii_lowercase().as_slice() {
                b"input" => &b"output"[..],
                b"inputs" => b"outputs",
                b"stdin" => b"stdout",
                _ => b"out",
            }
            .to_owned();
            let capitals = if old[1].is_ascii_uppercase() { new.len() } else { 1 };
            if old[0].is_ascii_uppercase() {
                new[..capitals].make_ascii_uppercase();
            }
            path.splice(word.span.clone(), new);
        }
        (path != self.path).then_some(path)
    }
}

/// The side that a folder plainly holds, if its name has only words of role: `expected-output`.
pub(super) fn folder_side(name: &[u8]) -> Option<Side> {
    let words = Words::new(name, Split::Visible);
    words.plain_side(0).filter(|_| words.list.iter().all(|word| word.role().is_some()))
}

/// Whether `word`, in any letter case, is in a `list` that has spaces between its words.
pub(super) fn is_among(word: &[u8], list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|known| word.eq_ignore_ascii_case(known))
}

fn are_in_one_word(a: u8, b: u8) -> bool {
    match a {
        b'0'..=b'9' => b.is_ascii_digit(),
        b'a'..=b'z' => b.is_ascii_lowercase(),
        b'A'..=b'Z' => b.is_ascii_alphabetic(),
        _ => !a.is_ascii() && !b.is_ascii(),
    }
}
