//! What each club needs, as one array of all the lists, end to end.

use crate::sys::memory;

/// No club has this number. Arrays by club have a spare cell for it.
pub(super) const NOBODY: u32 = 0;

/// The most prerequisites that all clubs together may have.
pub(super) const MOST_NEEDS: usize = 1 << 31;

/// The prerequisites of clubs that count from 1. One that was listed twice is kept twice.
#[derive(Clone, Debug)]
pub(super) struct Prerequisites {
    needs: Vec<u32>,
    /// By club: where its list ends, and that of the next club starts.
    ends: Vec<u32>,
}

impl Prerequisites {
    /// No club yet, and room for `clubs` and for about as many `needs` as they will have.
    pub(super) fn with_capacity(clubs: u32, needs: usize) -> Self {
        let mut ends = memory::about_to_fill(clubs as usize + 1);
        ends.push(0);
        Self { needs: memory::about_to_fill(needs), ends }
    }

    /// Adds `needs` to the list of the next club.
    pub(super) fn extend_list(&mut self, needs: &[u32]) {
        self.needs.extend_from_slice(needs);
    }

    /// Adds the next club, with the list that it has been given.
    pub(super) fn end_list(&mut self) {
        self.ends.push(self.needs.len() as u32);
    }

    /// Adds several clubs, given their lists end to end and where in those each one `ends`.
    pub(super) fn append(&mut self, needs: &[u32], ends: &[u32]) {
        let before = self.needs.len() as u32;
        self.needs.extend_from_slice(needs);
        self.ends.extend(ends.iter().map(|end| before + end));
    }

    pub(super) fn clubs(&self) -> u32 {
        self.ends.len() as u32 - 1
    }

    /// All the lists, end to end.
    pub(super) fn all(&self) -> &[u32] {
        &self.needs
    }

    pub(super) fn longest(&self) -> usize {
        self.ends.iter().zip(&self.ends[1..]).map(|(start, end)| end - start).fold(0, u32::max)
            as usize
    }

    /// Starts to fetch where the list of `club` lies, which [`Self::prefetch`] would wait for.
    #[inline(always)]
    pub(super) fn prefetch_bounds(&self, club: u32) {
        memory::prefetch(&self.ends[club as usize]);
    }

    /// Starts to fetch the list of `club`, which may be [`NOBODY`].
    #[inline(always)]
    pub(super) fn prefetch(&self, club: u32) {
        if let Some(first) = self.needs.get(self.ends[club.max(1) as usize - 1] as usize) {
            memory::prefetch(first);
        }
    }

    /// The list of `club`.
    #[inline(always)]
    pub(super) fn of(&self, club: u32) -> &[u32] {
        &self.needs[self.ends[club as usize - 1] as usize..self.ends[club as usize] as usize]
    }
}
