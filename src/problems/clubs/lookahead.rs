//! Guesses which club comes eight steps on, so that its memory is fetched while others are served.
//!
//! Along a chain each club is known only once the one before it has been read, and a read that
//! misses the cache takes as long as twenty clubs otherwise do. A wrong guess changes no result.

use super::prerequisites::{NOBODY, Prerequisites};
use crate::sys::memory::prefetch;

/// By club: where eight steps along first prerequisites lead.
pub(super) struct Lookahead(Vec<u32>);

impl Lookahead {
    /// Doubles the step three times, in O(n). These reads do not wait for each other.
    #[cold]
    pub(super) fn new(prerequisites: &Prerequisites) -> Self {
        let firsts = (1..=prerequisites.clubs()).map(|club| prerequisites.first(club));
        let mut ahead: Vec<_> = std::iter::once(NOBODY).chain(firsts).collect();
        for _ in 0..3 {
            ahead = ahead.iter().map(|&next| ahead[next as usize]).collect();
        }
        Self(ahead)
    }

    /// Starts to fetch what will be needed if a chain goes on from `club`.
    #[inline]
    pub(super) fn prefetch(&self, club: u32, prerequisites: &Prerequisites, by_club: &[u32]) {
        let later = self.0[club as usize];
        prerequisites.prefetch(later);
        prefetch(&self.0[later as usize]);
        prefetch(&by_club[later as usize]);
    }
}
