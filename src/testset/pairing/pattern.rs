//! Patterns such as `in/*.txt`, which match the end of a path.

use std::fmt;
use std::str::FromStr;

use memchr::memmem;

use crate::text::printable;

/// A `*` stands for any part of a name. Right after a `/`, it may stand for folders too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern {
    /// The texts before, between and after the stars.
    literals: Vec<Vec<u8>>,
}

/// The parts of a path that a pattern leaves open.
pub(super) struct Match<'a> {
    /// The folders above the pattern, with a `/` after each.
    pub(super) folder: &'a [u8],
    pub(super) stars: Vec<&'a [u8]>,
}

impl Pattern {
    pub(super) fn new(literals: Vec<Vec<u8>>) -> Self {
        Self { literals }
    }

    pub(crate) fn stars(&self) -> usize {
        self.literals.len() - 1
    }

    /// Of two patterns that match one path, the one with more text describes it better.
    pub(super) fn text_length(&self) -> usize {
        self.literals.iter().map(Vec::len).sum()
    }

    /// Matches as few of the folders in `path` as will do.
    pub(super) fn find<'a>(&self, path: &'a [u8]) -> Option<Match<'a>> {
        let starts = memchr::memrchr_iter(b'/', path).map(|slash| slash + 1).chain([0]);
        starts
            .map(|start| path.split_at(start))
            .find_map(|(folder, end)| Some(Match { folder, stars: self.match_whole(end)? }))
    }

    /// Each star takes as little as it can, so nothing is ever tried twice.
    fn match_whole<'a>(&self, text: &'a [u8]) -> Option<Vec<&'a [u8]>> {
        let mut rest = text.strip_prefix(self.literals[0].as_slice())?;
        let mut stars = Vec::new();
        for (index, [before, after]) in
            self.literals.windows(2).map(|pair| [&pair[0], &pair[1]]).enumerate()
        {
            let length = if index + 1 == self.stars() {
                rest.strip_suffix(after.as_slice())?.len()
            } else {
                memmem::find(rest, after)?
            };
            if rest[..length].contains(&b'/') && !before.ends_with(b"/") {
                return None;
            }
            stars.push(&rest[..length]);
            rest = &rest[length + after.len()..];
        }
        rest.is_empty().then_some(stars)
    }

    fn fill(&self, Match { folder, stars }: &Match) -> Vec<u8> {
        let mut path = [*folder, &self.literals[0]].concat();
        for (star, literal) in stars.iter().zip(&self.literals[1..]) {
            path.extend_from_slice(star);
            path.extend_from_slice(literal);
        }
        path
    }
}

impl FromStr for Pattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // The `**` of other tools asks for what a star here does anyway.
        let text = text.trim_start_matches("./").trim_start_matches("**/");
        let text = text.replace("**/*", "*").replace("**", "*");
        if text.split('/').any(|name| matches!(name, "" | "..")) {
            return Err("expected the end of a path within the set, such as 'in/*.txt'");
        }
        Ok(Self::new(text.split('*').map(Vec::from).collect()))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.literals.join(&b'*')))
    }
}

/// How a set names inputs and their answers. The stars of the two stand for the same texts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Naming {
    pub(super) inputs: Pattern,
    pub(super) answers: Pattern,
}

impl Naming {
    /// The path of the answer to `input`, if that is named in this way.
    pub(super) fn answer_to(&self, input: &[u8]) -> Option<Vec<u8>> {
        Some(self.answers.fill(&self.inputs.find(input)?))
    }

    /// The flags that ask for this naming.
    pub(super) fn as_flags(&self) -> String {
        format!("--inputs '{}' --answers '{}'", self.inputs, self.answers)
    }
}

impl fmt::Display for Naming {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {}", self.inputs, self.answers)
    }
}
