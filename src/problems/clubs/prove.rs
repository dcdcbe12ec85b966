//! Shows that an order is the best, without building the best one.
//!
//! An order is the best if and only if it is valid and no club could move to just behind a smaller
//! one further right. Such a move puts a larger club at the last place that changes, so it earns
//! more. And where a valid order last differs from the best, the best has a larger club that no
//! earlier club needs, and that club could make the move.

use std::fmt;

use super::prerequisites::Prerequisites;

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
    let mut places = vec![NOWHERE; order.len() + 1];
    for (place, &club) in (0..).zip(order) {
        if std::mem::replace(&mut places[club as usize], place) != NOWHERE {
            return Err(Flaw::Repeated { place, club });
        }
    }

    // By place: the first place whose club needs the one here.
    let mut needed_at = vec![NOWHERE; order.len()];
    for club in 1..=prerequisites.clubs() {
        let place = places[club as usize];
        for &need in prerequisites.of(club) {
            let earlier = places[need as usize];
            if earlier >= place {
                return Err(Flaw::TooEarly { place, club, need });
            }
            needed_at[earlier as usize] = place.min(needed_at[earlier as usize]);
        }
    }

    // The places whose clubs have met no smaller one yet. Those clubs ascend.
    let mut rising: Vec<u32> = Vec::new();
    for (here, &smaller) in (0..).zip(order) {
        while let Some(place) = rising.pop_if(|&mut place| order[place as usize] > smaller) {
            if needed_at[place as usize] > here {
                return Err(Flaw::CouldWait { place, club: order[place as usize], smaller });
            }
        }
        rising.push(here);
    }
    Ok(())
}
