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

const NOWHERE: u32 = u32::MAX - 1;
const PASSED: u32 = u32::MAX;

/// The order shows which lists will be read, so each is fetched this many places before its turn,
/// and its bounds twice as many.
const FETCH_AHEAD: usize = 12;

/// Succeeds if and only if `order`, n numbers from 1 to n, is the best. Takes O(n + Σk) time.
pub(super) fn prove(prerequisites: &Prerequisites, order: &[u32]) -> Result<(), Flaw> {
    assert_eq!(order.len(), prerequisites.clubs() as usize);
    // The walk goes from the end. By club: the first place so far whose club needs it, until the
    // walk has passed the club itself.
    let mut needed_at = memory::filled(NOWHERE, order.len() + 1);
    // The clubs that can be the next smaller one ascend on a stack, each with its place.
    let (mut below, mut top) = (Vec::new(), (NOBODY, NOWHERE));
    let mut could_wait = None;
    for (place, &club) in (0..order.len() as u32).zip(order).rev() {
        let ahead = |places| order[(place as usize).saturating_sub(places)];
        prerequisites.prefetch_bounds(ahead(2 * FETCH_AHEAD));
        memory::prefetch(&needed_at[ahead(2 * FETCH_AHEAD) as usize]);
        prerequisites.prefetch(ahead(FETCH_AHEAD));
        let needed = std::mem::replace(&mut needed_at[club as usize], PASSED);
        if needed == PASSED {
            return Err(why_invalid(prerequisites, order));
        }
        for &need in prerequisites.of(club) {
            if std::mem::replace(&mut needed_at[need as usize], place) == PASSED {
                return Err(why_invalid(prerequisites, order));
            }
        }

        // A club must be needed no later than the next smaller one stands.
        if top.0 < club {
            below.push(top);
        }
        while below.pop_if(|&mut (other, _)| other > club).is_some() {}
        let (smaller, at) = below[below.len() - 1];
        if needed > at {
            // That is the flaw to report only if the rest of the order is valid.
            could_wait.get_or_insert(Flaw::CouldWait { place, club, smaller });
        }
        top = (club, place);
    }
    could_wait.map_or(Ok(()), Err)
}

/// The first repeat in an invalid `order`, or else the first club that comes before one it needs.
#[cold]
fn why_invalid(prerequisites: &Prerequisites, order: &[u32]) -> Flaw {
    let mut places = vec![NOWHERE; order.len() + 1];
    for (place, &club) in (0..).zip(order) {
        if std::mem::replace(&mut places[club as usize], place) != NOWHERE {
            return Flaw::Repeated { place, club };
        }
    }
    let too_early = |(place, &club): (u32, &u32)| {
        let needs = prerequisites.of(club).iter().copied();
        let need = needs.filter(|&need| places[need as usize] >= place).min()?;
        Some(Flaw::TooEarly { place, club, need })
    };
    (0..).zip(order).find_map(too_early).expect("the order is invalid")
}
