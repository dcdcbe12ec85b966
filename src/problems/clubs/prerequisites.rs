//! What each club needs, in two flat arrays.

/// The prerequisites of clubs that count from 1. One that was listed twice is kept twice.
#[derive(Clone, Debug)]
pub(super) struct Prerequisites {
    /// The list of club `c` is `needs[ends[c - 1]..ends[c]]`.
    ends: Vec<u32>,
    needs: Vec<u32>,
}

impl Prerequisites {
    pub(super) fn new(ends: Vec<u32>, needs: Vec<u32>) -> Self {
        Self { ends, needs }
    }

    pub(super) fn clubs(&self) -> u32 {
        (self.ends.len() - 1) as u32
    }

    /// The lists of all clubs, end to end.
    pub(super) fn all(&self) -> &[u32] {
        &self.needs
    }

    pub(super) fn longest_list(&self) -> u32 {
        self.ends.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0)
    }

    pub(super) fn of(&self, club: u32) -> &[u32] {
        let club = club as usize;
        &self.needs[self.ends[club - 1] as usize..self.ends[club] as usize]
    }
}
