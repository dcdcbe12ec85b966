//! A queue in which submitters take turns, however much each of them has put in it.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Whoever is taken to have dropped a long job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Submitter {
    /// A hash of the first word of the author's name. It groups one person's `anna/fast` and
    /// `anna/slow`, and also a class's `pupil07` and `pupil08`.
    group: u64,
    author: u64,
}

impl Submitter {
    pub(crate) fn of(author: &str) -> Self {
        let author = author.to_lowercase();
        let first = author.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
        let hash = |text: &str| BuildHasherDefault::<DefaultHasher>::new().hash_one(text);
        Self { group: hash(first.unwrap_or(&author)), author: hash(&author) }
    }

    pub(crate) fn shares_group_with(self, other: Self) -> bool {
        self.group == other.group
    }
}

/// Each submitter's items in their order. The submitter at the front is next.
pub(crate) struct FairQueue<T>(VecDeque<(Submitter, VecDeque<T>)>);

impl<T> FairQueue<T> {
    pub(crate) fn push(&mut self, submitter: Submitter, item: T) {
        match self.0.iter_mut().find(|(other, _)| *other == submitter) {
            Some((_, items)) => items.push_back(item),
            None => self.0.push_back((submitter, [item].into())),
        }
    }

    /// Takes the next item of the first submitter that `may_go`. That submitter and the rest of their
    /// group then move to the back.
    pub(crate) fn pop(&mut self, may_go: impl Fn(Submitter) -> bool) -> Option<(Submitter, T)> {
        let position = self.0.iter().position(|&(submitter, _)| may_go(submitter))?;
        let (submitter, mut items) = self.0.remove(position)?;
        let item = items.pop_front()?;
        if !items.is_empty() {
            self.0.push_back((submitter, items));
        }
        self.0.make_contiguous().sort_by_key(|(other, _)| other.shares_group_with(submitter));
        Some((submitter, item))
    }
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order<'a>(authors: &[&'a str]) -> Vec<&'a str> {
        let mut queue = FairQueue::default();
        authors.iter().for_each(|&author| queue.push(Submitter::of(author), author));
        std::iter::from_fn(|| Some(queue.pop(|_| true)?.1)).collect()
    }

    #[test]
    fn a_flood_from_one_submitter_puts_one_item_ahead_of_anothers() {
        assert_eq!(order(&["max1", "Max/2", "anna"]), ["max1", "anna", "Max/2"]);
        assert_eq!(order(&["max/a", "max/b", "anna"]), ["max/a", "anna", "max/b"]);
        assert_eq!(order(&["pupil1", "pupil1", "pupil2"]), ["pupil1", "pupil2", "pupil1"]);
    }
}
