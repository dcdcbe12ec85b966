//! A line in which senders take turns, however much each of them has put in it.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Whoever is taken to have dropped a long job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Sender(u64);

impl Sender {
    /// The sender of an author's solutions. Only the first word counts, since `anna/try2` and
    /// `anna-3` are most likely Anna too.
    pub(super) fn of(author: &str) -> Self {
        let mut words = author.split(|c: char| !c.is_alphabetic());
        let mut hasher = DefaultHasher::new();
        words.find(|word| !word.is_empty()).unwrap_or(author).to_lowercase().hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// Each sender's items in their order. The sender at the front is next.
pub(super) struct Rota<T>(VecDeque<(Sender, VecDeque<T>)>);

impl<T> Rota<T> {
    pub(super) fn push(&mut self, sender: Sender, item: T) {
        match self.0.iter_mut().find(|(other, _)| *other == sender) {
            Some((_, items)) => items.push_back(item),
            None => self.0.push_back((sender, [item].into())),
        }
    }

    /// The first item of the first sender that `may_go`, who then goes to the back.
    pub(super) fn pop(&mut self, may_go: impl Fn(Sender) -> bool) -> Option<(Sender, T)> {
        let position = self.0.iter().position(|&(sender, _)| may_go(sender))?;
        let (sender, mut items) = self.0.remove(position)?;
        let item = items.pop_front()?;
        if !items.is_empty() {
            self.0.push_back((sender, items));
        }
        Some((sender, item))
    }
}

impl<T> Default for Rota<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_from_one_sender_puts_one_item_ahead_of_anothers() {
        let mut rota = Rota::default();
        for author in ["max1", "Max/2", "max-3", "anna", "bob", "anna2"] {
            rota.push(Sender::of(author), author);
        }
        let order: Vec<_> = std::iter::from_fn(|| Some(rota.pop(|_| true)?.1)).collect();
        assert_eq!(order, ["max1", "anna", "bob", "Max/2", "anna2", "max-3"]);
    }
}
