//! What each club needs, laid out so that a usual list costs one cache line and no guess at its
//! length: every club has four slots, and only a longer list goes on elsewhere.

use crate::sys::memory;

/// Stands in a slot that no prerequisite needs. Arrays by club have a spare cell for it.
pub(super) const NOBODY: u32 = 0;

pub(super) const SLOTS: usize = 4;

/// Marks a last slot that holds no club, but the index of the rest of its list.
const MORE: u32 = 1 << 31;

/// The prerequisites of clubs that count from 1. One that was listed twice is kept twice.
#[derive(Clone, Debug)]
pub(super) struct Prerequisites {
    slots: Vec<[u32; SLOTS]>,
    /// The rests of long lists, end to end.
    rests: Vec<u32>,
    /// Where each rest starts, and where the last one ends.
    rest_starts: Vec<usize>,
    total: usize,
    longest: usize,
}

impl Prerequisites {
    /// No club yet, and room for `clubs`.
    pub(super) fn with_capacity(clubs: u32) -> Self {
        let slots = memory::about_to_fill(clubs as usize);
        Self { slots, rests: Vec::new(), rest_starts: vec![0], total: 0, longest: 0 }
    }

    /// Adds the next club, with any list.
    pub(super) fn push(&mut self, list: &[u32]) {
        let mut slots = std::array::from_fn(|slot| list.get(slot).copied().unwrap_or(NOBODY));
        if list.len() > SLOTS {
            slots[SLOTS - 1] = MORE | (self.rest_starts.len() - 1) as u32;
            self.rests.extend_from_slice(&list[SLOTS - 1..]);
            self.rest_starts.push(self.rests.len());
        }
        self.push_slots(slots, list.len());
    }

    /// Adds the next club, with a list of `length` that is in its slots already.
    #[inline]
    pub(super) fn push_slots(&mut self, slots: [u32; SLOTS], length: usize) {
        self.slots.push(slots);
        self.total += length;
        self.longest = self.longest.max(length);
    }

    pub(super) fn clubs(&self) -> u32 {
        self.slots.len() as u32
    }

    /// The length of all lists together.
    pub(super) fn total(&self) -> usize {
        self.total
    }

    pub(super) fn longest(&self) -> usize {
        self.longest
    }

    /// Calls `visit` with each prerequisite of `club`, and with [`NOBODY`] for each empty slot.
    #[inline(always)]
    pub(super) fn visit(&self, club: u32, mut visit: impl FnMut(u32)) {
        let [first @ .., last] = self.slots[club as usize - 1];
        for need in first {
            visit(need);
        }
        if last & MORE == 0 {
            visit(last);
        } else {
            let rest = (last & !MORE) as usize;
            self.rests[self.rest_starts[rest]..self.rest_starts[rest + 1]]
                .iter()
                .for_each(|&need| visit(need));
        }
    }

    /// The first prerequisite of `club`, or [`NOBODY`].
    pub(super) fn first(&self, club: u32) -> u32 {
        self.slots[club as usize - 1][0]
    }

    /// Starts to fetch the list of `club`, which may be [`NOBODY`].
    #[inline(always)]
    pub(super) fn prefetch(&self, club: u32) {
        memory::prefetch(&self.slots[club.max(1) as usize - 1]);
    }

    /// The list of `club`, for where speed does not matter.
    pub(super) fn of(&self, club: u32) -> Vec<u32> {
        let mut list = Vec::new();
        self.visit(club, |need| list.extend((need != NOBODY).then_some(need)));
        list
    }
}
