//! Fills the order from its end, each time with the largest club that no remaining club needs.
//!
//! A place pays n times as much as the one before it, so one step up in the club at some place
//! outweighs any change in all earlier places. The best order is therefore the one that is
//! lexicographically largest when read backwards, and that is what this greedy builds.

use std::fmt;

use super::club_set::ClubSet;
use super::lookahead::Lookahead;
use super::prerequisites::{NOBODY, Prerequisites};
use crate::sys::memory;

/// After this many clubs of which each has freed the next, more of the same are likely.
const LONG_CHAIN: usize = 2048;

/// Few of the clubs in a longer list have their turn soon, so their own lists are not fetched.
const LONG_LIST: usize = 16;

/// Clubs of which each needs the next, and the last needs the first. The smallest is first.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Cycle(pub(super) Vec<u32>);

/// The order that earns most. Takes O(n + Σk) time.
pub(super) fn best_order(prerequisites: &Prerequisites) -> Result<Vec<u32>, Cycle> {
    let clubs = prerequisites.clubs();
    // By club: how many of the remaining clubs need it.
    let mut wanted = memory::filled(0_u32, clubs as usize + 1);
    for &need in prerequisites.all() {
        wanted[need as usize] += 1;
    }

    let mut order = memory::filled(NOBODY, clubs as usize);
    let mut remaining = order.len();
    // The free clubs that the cursor has passed. They are larger than any that it will meet.
    let mut passed = ClubSet::new(clubs);
    let mut lookahead = None;
    for cursor in (1..clubs + 1).rev() {
        if wanted[cursor as usize] > 0 {
            continue;
        }
        let (mut club, mut chain) = (cursor, 0);
        while club != NOBODY {
            remaining -= 1;
            order[remaining] = club;
            let freed = release(prerequisites, club, cursor, &mut wanted, &mut passed);
            if passed.largest() > freed {
                club = passed.largest();
                passed.remove_largest();
                if freed != NOBODY {
                    passed.insert(freed);
                }
                chain = 0;
            } else {
                (club, chain) = (freed, chain + 1);
                if chain > LONG_CHAIN {
                    let lookahead = lookahead.get_or_insert_with(|| Lookahead::new(prerequisites));
                    lookahead.prefetch(club, prerequisites, &wanted);
                }
            }
        }
    }
    if remaining > 0 {
        return Err(find_cycle(prerequisites, &wanted));
    }
    Ok(order)
}

/// Takes back what `club` wanted, and adds to `passed` the clubs above `cursor` that this frees.
/// One of them may be returned instead, so that a chain never uses the set. Else it is [`NOBODY`].
#[inline(always)]
fn release(
    prerequisites: &Prerequisites,
    club: u32,
    cursor: u32,
    wanted: &mut [u32],
    passed: &mut ClubSet,
) -> u32 {
    let mut frees = |need: u32| {
        wanted[need as usize] -= 1;
        (wanted[need as usize] == 0) & (need > cursor)
    };
    let (needs, mut largest) = (prerequisites.of(club), NOBODY);
    if needs.len() > LONG_LIST {
        needs.iter().filter(|&&need| frees(need)).for_each(|&need| passed.insert(need));
        return NOBODY;
    }
    for &need in needs {
        prerequisites.prefetch(need);
        if frees(need) {
            if largest != NOBODY {
                passed.insert(need.min(largest));
            }
            largest = need.max(largest);
        }
    }
    largest
}

/// A cycle among the clubs that are still `wanted` when the greedy is stuck.
///
/// Each of them is needed by another of them, so following those links must come round.
fn find_cycle(prerequisites: &Prerequisites, wanted: &[u32]) -> Cycle {
    let mut needed_by = vec![0; wanted.len()];
    let mut club = 0;
    for stuck in (1..=prerequisites.clubs()).rev().filter(|&club| wanted[club as usize] > 0) {
        for &need in prerequisites.of(stuck) {
            needed_by[need as usize] = stuck;
        }
        club = stuck;
    }

    let mut visited = vec![false; wanted.len()];
    while !std::mem::replace(&mut visited[club as usize], true) {
        club = needed_by[club as usize];
    }
    let next = |&last: &u32| Some(needed_by[last as usize]).filter(|&next| next != club);
    let mut cycle: Vec<_> = std::iter::successors(Some(club), next).collect();
    cycle.reverse();
    let smallest = (0..cycle.len()).min_by_key(|&index| cycle[index]);
    cycle.rotate_left(smallest.unwrap_or(0));
    Cycle(cycle)
}

impl fmt::Display for Cycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(clubs) = self;
        match clubs.len() {
            1 => write!(f, "club {} needs itself: ", clubs[0])?,
            count => write!(f, "{count} clubs need each other in a cycle: ")?,
        }
        let links =
            |clubs: &[u32]| clubs.iter().map(|club| format!("{club} → ")).collect::<String>();
        match clubs.len() {
            ..=12 => write!(f, "{}{}", links(clubs), clubs[0]),
            count => {
                write!(f, "{}… → {}{}", links(&clubs[..5]), links(&clubs[count - 4..]), clubs[0])
            }
        }
    }
}
