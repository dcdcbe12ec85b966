//! The names that problems answer to, in any letter case, alone or as a word of a file's name.

use std::cmp::Reverse;
use std::ops::Range;

/// Each name, in lower case, with what stands for its problem.
pub(crate) struct Names<T>(Vec<(String, T)>);

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Names<T> {
    pub(crate) fn add(&mut self, name: &str, problem: T) {
        self.0.push((fold(name), problem));
    }

    pub(crate) fn find(&self, name: &str) -> Option<T> {
        let name = fold(name);
        self.0.iter().find(|(known, _)| *known == name).map(|&(_, problem)| problem)
    }

    /// The problem that is named by a whole word of `text`. A text that names two names none.
    pub(crate) fn find_word(&self, text: &str) -> Option<T> {
        let text = fold(text);
        let mut found: Vec<(Range<usize>, T)> = Vec::new();
        for (name, problem) in &self.0 {
            let spans = text.match_indices(name).map(|(at, _)| at..at + name.len());
            let words = spans.filter(|span| is_edge(&text, span.start) && is_edge(&text, span.end));
            found.extend(words.map(|span| (span, *problem)));
        }
        // With both `sum` and `sum-hard` known, `sum-hard-1.in` names only the second.
        found.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
        found.dedup_by(|(part, _), (whole, _)| part.end <= whole.end);
        let mut problems = found.iter().map(|&(_, problem)| problem);
        let first = problems.next()?;
        problems.all(|other| other == first).then_some(first)
    }
}

/// Lower case, with the Ukrainian letters joined that macOS splits in two in a file's name.
fn fold(name: &str) -> String {
    let lower = name.to_lowercase();
    if lower.is_ascii() {
        lower
    } else {
        lower.replace("и\u{306}", "й").replace("і\u{308}", "ї")
    }
}

/// Whether a word can begin or end at `at`, which it cannot between two letters or two digits.
fn is_edge(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    let both = |kind: fn(char) -> bool| before.ends_with(kind) && after.starts_with(kind);
    !both(char::is_alphabetic) && !both(char::is_numeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_names_a_problem() {
        let mut names = Names::default();
        for (problem, name) in ["sum", "sum-hard", "p1", "бінкойн"].into_iter().enumerate() {
            names.add(name, problem);
        }
        for (text, expected) in [
            ("Test_SUM3", Some(0)),
            ("sum-sum", Some(0)),
            ("summer", None),
            ("checksum", None),
            ("sum-hard-1", Some(1)),
            ("p1-07", Some(2)),
            ("p10", None),
            ("sum_or_p1", None),
            ("БІНКОИ\u{306}Н 2", Some(3)),
        ] {
            assert_eq!(names.find_word(text), expected, "{text}");
        }
    }
}
