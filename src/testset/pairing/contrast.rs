//! Compares two paths word by word, to see whether they differ only in words of role.

use std::ops::Range;

use super::pattern::{Naming, Pattern};
use super::words::{Meaning, Strength, Word, Words};

/// What an input and a possible answer share, and what each has alone.
pub(super) struct Contrast<'a> {
    pub(super) input: &'a Words<'a>,
    pub(super) answer: &'a Words<'a>,
    shared: Vec<(&'a Word, &'a Word)>,
    /// Words of role, and no others.
    pub(super) input_only: Vec<&'a Word>,
    pub(super) answer_only: Vec<&'a Word>,
}

impl<'a> Contrast<'a> {
    /// `None` if the paths differ in more than words of role, separators and letter case.
    pub(super) fn new(input: &'a Words, answer: &'a Words) -> Option<Self> {
        let (shared, input_only, answer_only) = Default::default();
        let mut contrast = Self { input, answer, shared, input_only, answer_only };
        let mut ahead = answer.list.as_slice();
        for word in &input.list {
            // Only words of role may be passed over on the way to this word's twin.
            let next_name = ahead.iter().position(|other| other.meaning == Meaning::Name);
            let reach = next_name.map_or(ahead.len(), |position| position + 1);
            let is_twin = |other: &Word| answer.text(other).eq_ignore_ascii_case(input.text(word));
            match ahead[..reach].iter().position(is_twin) {
                Some(position) => {
                    contrast.answer_only.extend(&ahead[..position]);
                    contrast.shared.push((word, &ahead[position]));
                    ahead = &ahead[position + 1..];
                }
                None => contrast.input_only.push(word),
            }
        }
        contrast.answer_only.extend(ahead);
        for words in [&mut contrast.input_only, &mut contrast.answer_only] {
            words.retain(|word| word.meaning != Meaning::Nothing);
            if words.iter().any(|word| word.meaning == Meaning::Name) {
                return None;
            }
        }
        Some(contrast)
    }

    /// How far apart the paths are: different words of role, and shared words in another case.
    pub(super) fn distance(&self) -> usize {
        let different = |path: &Words, words: &[&Word]| {
            let is_new = |&(index, word): &(usize, &&Word)| {
                !words[..index]
                    .iter()
                    .any(|earlier| path.text(earlier).eq_ignore_ascii_case(path.text(word)))
            };
            words.iter().enumerate().filter(is_new).count()
        };
        let recased = self.shared.iter().filter(|(a, b)| self.input.text(a) != self.answer.text(b));
        different(self.input, &self.input_only)
            + different(self.answer, &self.answer_only)
            + recased.count()
    }

    /// The two paths with a star for each stretch that they share, less the folders above both.
    pub(super) fn naming(&self) -> Naming {
        let (input, answer) = (self.input.path, self.answer.path);
        let common = input.iter().zip(answer).take_while(|(a, b)| a == b).count();
        let start = memchr::memrchr(b'/', &input[..common]).map_or(0, |slash| slash + 1);

        let mut stars: Vec<(Range<usize>, Range<usize>)> = Vec::new();
        let is_starred = |(a, b): &&(&Word, &Word)| {
            a.span.start.min(b.span.start) >= start && !is_file_type(a) && !is_file_type(b)
        };
        for (a, b) in self.shared.iter().filter(is_starred) {
            let continues = |(last_a, last_b): &(Range<usize>, Range<usize>)| {
                let between = &input[last_a.end..a.span.start];
                between == &answer[last_b.end..b.span.start] && !between.contains(&b'/')
            };
            match stars.last_mut() {
                Some(last) if continues(last) => {
                    (last.0.end, last.1.end) = (a.span.end, b.span.end)
                }
                _ => stars.push((a.span.clone(), b.span.clone())),
            }
        }
        Naming {
            inputs: starred(input, start, stars.iter().map(|(span, _)| span)),
            answers: starred(answer, start, stars.iter().map(|(_, span)| span)),
        }
    }
}

fn is_file_type(word: &Word) -> bool {
    word.is_extension && !matches!(word.meaning, Meaning::Name | Meaning::Role(_, Strength::Letter))
}

fn starred<'a>(
    path: &[u8],
    mut start: usize,
    stars: impl Iterator<Item = &'a Range<usize>>,
) -> Pattern {
    let mut literals = Vec::new();
    for star in stars {
        literals.push(path[start..star.start].to_owned());
        start = star.end;
    }
    literals.push(path[start..].to_owned());
    Pattern::new(literals)
}
