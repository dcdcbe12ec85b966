//! A set of clubs that gives up its largest in a few steps, however many it holds.

use super::prerequisites::NOBODY;

/// Four levels of 64 bits cover 2²⁴ clubs.
const LEVELS: usize = 4;
const _: () = assert!(super::MOST_CLUBS < 1 << (6 * LEVELS));

/// The first level has a bit for each club, and each further one a bit for each word below it that
/// is not zero. Larger clubs have lower bits, which every CPU is quick to find.
pub(super) struct ClubSet {
    levels: [Vec<u64>; LEVELS],
    /// The largest club in the set, or [`NOBODY`].
    largest: u32,
}

impl ClubSet {
    /// An empty set, with room for numbers up to `clubs`.
    pub(super) fn new(clubs: u32) -> Self {
        let level = |level| vec![0; (clubs as usize >> (6 * level + 6)) + 1];
        Self { levels: std::array::from_fn(level), largest: NOBODY }
    }

    /// The largest club, or [`NOBODY`] if the set is empty.
    #[inline(always)]
    pub(super) fn largest(&self) -> u32 {
        self.largest
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, club: u32) {
        self.largest = self.largest.max(club);
        let mut index = club as usize;
        for level in &mut self.levels {
            let word = &mut level[index / 64];
            if std::mem::replace(word, *word | bit(index)) != 0 {
                return;
            }
            index /= 64;
        }
    }

    /// The set must not be empty.
    #[inline(always)]
    pub(super) fn remove_largest(&mut self) {
        let mut index = std::mem::replace(&mut self.largest, NOBODY) as usize;
        for level in 0..LEVELS {
            self.levels[level][index / 64] &= !bit(index);
            index /= 64;
            if self.levels[level][index] != 0 {
                let descend = |index: usize, level: &Vec<u64>| {
                    64 * index + 63 - level[index].trailing_zeros() as usize
                };
                self.largest = self.levels[..=level].iter().rev().fold(index, descend) as u32;
                return;
            }
        }
    }
}

#[inline(always)]
fn bit(index: usize) -> u64 {
    1 << (!index % 64)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::problems::random::Random;

    #[test]
    fn it_agrees_with_an_ordered_set() {
        let mut random = Random::new(1);
        for clubs in [1, 63, 64, 4096, 262_144, super::super::MOST_CLUBS] {
            let (mut ours, mut theirs) = (ClubSet::new(clubs), BTreeSet::from([clubs]));
            ours.insert(clubs);
            for step in 0..4000 {
                // The set grows at first, and then runs empty.
                if random.below(3000) > step {
                    let club = random.of_any_magnitude(clubs as usize) as u32;
                    ours.insert(club);
                    theirs.insert(club);
                } else if theirs.pop_last().is_some() {
                    ours.remove_largest();
                }
                assert_eq!(ours.largest(), theirs.last().copied().unwrap_or(NOBODY));
            }
        }
    }
}
