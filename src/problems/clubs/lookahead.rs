//! Guesses which club comes eight steps on, so that its memory is fetched while others are served.
//!
//! Along a chain each club is known only once the one before it has been read, and a read that
//! misses the cache takes as long as twenty clubs otherwise do. A wrong guess changes no result.

use super::prerequisites::{NOBODY, Prerequisites};
use crate::sys::memory::{self, prefetch};

/// By club: where eight steps along first prerequisites lead.
pub(super) struct Lookahead(Vec<u32>);

impl Lookahead {
    /// Doubles the step three times, in O(n). These reads do not wait for each other.
    #[cold]
    pub(super) fn new(prerequisites: &Prerequisites) -> Self {
        let first = |club| prerequisites.of(club).first().copied().unwrap_or(NOBODY);
        let mut ahead = memory::about_to_fill(prerequisites.clubs() as usize + 1);
        ahead.push(NOBODY);
        ahead.extend((1..prerequisites.clubs() + 1).map(first));
        let mut further = memory::filled(NOBODY, ahead.len());
        for _ in 0..3 {
            for (further, &next) in further.iter_mut().zip(&ahead) {
                *further = ahead[next as usize];
            }
            std::mem::swap(&mut ahead, &mut further);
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
