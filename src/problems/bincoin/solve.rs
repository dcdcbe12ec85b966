//! Finds a tree that fits every record, by merging subtrees from the leaves up.
//!
//! Call a subtree, an employee and a subtree a *team* if they stand side by side in every record,
//! the employee in the middle. Merging any team is safe, so nothing is ever guessed:
//!
//! - Suppose that some tree fits, but gives the team's employee other subordinates. Then each of the
//!   two subtrees lies at the near end of one subordinate's walk in every record, which fixes the
//!   coin of every boss on the way down to it.
//! - So every record is the team, with the same bosses on each side of it in the same order, each
//!   followed outwards by its other subtree. Hanging the team under those bosses, nearest first,
//!   gives a tree that fits too.
//!
//! A tree that fits has a team until it is whole: its deepest boss that is not yet merged. So if
//! the merging gets stuck, no tree fits.

use super::records::Records;
use super::tree::NO_BOSS;
use crate::job::{Deadline, TimedOut};

/// Each employee's boss in a tree that fits the first `count` records, if there is one.
///
/// Takes O(n · count) time. The number of employees must be odd.
pub(super) fn find_tree(records: &Records, count: usize) -> Option<Vec<i32>> {
    let walk = records.first();
    let mut bosses = vec![NO_BOSS; walk.len()];
    let mut stack: Vec<Subtree> = Vec::new();
    // For each subtree on the stack, a row: the place where it starts in each record.
    let mut starts: Vec<u32> = Vec::new();

    // Leaves and bosses alternate in any walk.
    for &leaf in walk.iter().step_by(2) {
        stack.push(Subtree { root: leaf, size: 1 });
        starts.extend_from_slice(&records.places(leaf)[..count]);

        while let [.., left, right] = stack[..] {
            let (left_starts, right_starts) =
                starts[(stack.len() - 2) * count..].split_at_mut(count);
            let boss = walk[right_starts[0] as usize - 1];
            let places = &records.places(boss)[..count];
            if !is_team(places, (left_starts, left.size), (right_starts, right.size)) {
                break;
            }
            for (start, &other) in left_starts.iter_mut().zip(&*right_starts) {
                *start = other.min(*start);
            }
            bosses[left.root as usize - 1] = boss as i32;
            bosses[right.root as usize - 1] = boss as i32;
            stack.truncate(stack.len() - 2);
            stack.push(Subtree { root: boss, size: left.size + 1 + right.size });
            starts.truncate(stack.len() * count);
        }
    }
    (stack.len() == 1).then_some(bosses)
}

/// The index of the first record that fits no tree together with those before it.
///
/// All the records together must fit none. Takes O(nk log k) time.
pub(super) fn first_misfit(records: &Records, deadline: Deadline) -> Result<usize, TimedOut> {
    // One record alone always fits.
    let (mut fitting, mut too_many) = (1, records.count());
    while too_many - fitting > 1 {
        let count = fitting.midpoint(too_many);
        deadline.check()?;
        match find_tree(records, count) {
            Some(_) => fitting = count,
            None => too_many = count,
        }
    }
    Ok(fitting)
}

#[derive(Clone, Copy)]
struct Subtree {
    root: u32,
    size: u32,
}

/// Whether two subtrees, given by their starts and size, touch the boss in every record.
fn is_team(boss: &[u32], (a, a_size): (&[u32], u32), (b, b_size): (&[u32], u32)) -> bool {
    let touch = |((&boss, &a), &b): ((&u32, &u32), &u32)| {
        (a + a_size == boss) & (b == boss + 1) | (b + b_size == boss) & (a == boss + 1)
    };
    // With no early exit, the compiler compares several records in each instruction.
    boss.iter().zip(a).zip(b).map(touch).fold(true, |all, touches| all & touches)
}
