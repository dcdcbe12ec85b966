//! Shows that an order is the best, without building the best one.
//!
//! An order is the best if and only if it is valid and no club could move to just behind a smaller
//! one further right. Such a move puts a larger club at the last place that changes, so it earns
//! more. And where a valid order last differs from the best, the best has a larger club that no
//! earlier club needs, and that club could make the move.

use std::fmt;

use super::prerequisites::{NOBODY, Prerequisites};
use crate::sys::memory;

/// Why an order is not the best. Places count from 0.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    /// `club` stands at `place` and at an earlier one.
    Repeated { place: u32, club: u32 },
    /// `club`, at `place`, comes before a club that it needs.
    TooEarly { place: u32, club: u32, need: u32 },
    /// `club`, at `place`, could wait until after a smaller one.
    CouldWait { place: u32, club: u32, smaller: u32 },
}

impl Flaw {
    pub(super) fn place(&self) -> usize {
        let (Self::Repeated { place, .. }
        | Self::TooEarly { place, .. }
        | Self::CouldWait { place, .. }) = *self;
        place as usize
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repeated { club, .. } => write!(f, "club {club} is attended twice"),
            Self::TooEarly { club, need, .. } => {
                write!(f, "club {club} is attended before club {need}, which it needs")
            }
            Self::CouldWait { club, smaller, .. } => write!(
                f,
                "the order is valid, but attending club {club} just after club {smaller} earns more"
            ),
        }
    }
}

const NOWHERE: u32 = u32::MAX;

/// Succeeds if and only if `order`, n numbers from 1 to n, is the best. Takes O(n + Σk) time.
pub(super) fn prove(prerequisites: &Prerequisites, order: &[u32]) -> Result<(), Flaw> {
    assert_eq!(order.len(), prerequisites.clubs() as usize);
    let mut places = memory::filled(NOWHERE, order.len() + 1);
    for (place, &club) in (0..).zip(order) {
        if std::mem::replace(&mut places[club as usize], place) != NOWHERE {
            return Err(Flaw::Repeated { place, club });
        }
    }

    // By club: the first place whose club needs it.
    let mut needed_at = memory::filled(NOWHERE, places.len());
    for (club, &place) in (1..).zip(&places[1..]) {
        prerequisites
            .visit(club, |need| needed_at[need as usize] = place.min(needed_at[need as usize]));
    }
    if let Some(need) = (1..places.len()).find(|&club| needed_at[club] <= places[club]) {
        let place = needed_at[need];
        return Err(Flaw::TooEarly { place, club: order[place as usize], need: need as u32 });
    }

    // A club must be needed no later than the next smaller one stands. Walking from the end, the
    // clubs that can be the next smaller one ascend on a stack, each with its place.
    let mut candidates = vec![(NOBODY, NOWHERE)];
    for (place, &club) in (0..order.len() as u32).zip(order).rev() {
        while candidates.pop_if(|&mut (other, _)| other > club).is_some() {}
        let (smaller, at) = candidates[candidates.len() - 1];
        if needed_at[club as usize] > at {
            return Err(Flaw::CouldWait { place, club, smaller });
        }
        candidates.push((club, place));
    }
    Ok(())
}
