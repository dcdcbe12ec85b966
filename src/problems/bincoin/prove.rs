//! Replays every record against a tree, from the root down.
//!
//! If a subtree starts at some place of a record, its boss stands just after the subtree that the
//! coin put first, and the other subtree starts just after the boss. A record in which everybody
//! stands where this puts them is the walk that those coins give.

use super::records::Records;
use super::tree::{Flaw, Tree};

/// Succeeds if and only if `bosses` is a tree that could have produced every record, in O(nk) time.
pub(super) fn prove(records: &Records, bosses: &[i32]) -> Result<(), Flaw> {
    let tree = Tree::new(bosses)?;
    let count = records.count();
    // The smaller subtree is on top, so the stack never holds more than log n of them.
    let mut stack = vec![tree.root()];
    // For each subtree on the stack, a row: the place where it starts in each record.
    let mut starts = vec![0; count];
    let mut expected = vec![0; count];

    while let Some(employee) = stack.pop() {
        let places = records.places(employee);
        let top = stack.len() * count;
        let expected = match tree.subordinates(employee) {
            None => &starts[top..][..count],
            Some([a, b]) => {
                stack.extend([a, b]);
                starts.resize(starts.len().max(top + 2 * count), 0);
                let (a_starts, b_starts) = starts[top..][..2 * count].split_at_mut(count);
                let (a_places, a_size, b_size) = (records.places(a), tree.size(a), tree.size(b));
                for record in 0..count {
                    let (start, after_boss) = (a_starts[record], places[record] + 1);
                    let a_is_first = a_places[record] < places[record];
                    (a_starts[record], expected[record], b_starts[record]) = if a_is_first {
                        (start, start + a_size, after_boss)
                    } else {
                        (after_boss, start + b_size, start)
                    };
                }
                &expected
            }
        };
        if places != expected {
            let record = places.iter().zip(expected).take_while(|(a, b)| a == b).count();
            let message = format!(
                "this tree has no walk that puts employee {employee} where record {} does",
                record + 1
            );
            return Err(Flaw { employee, message });
        }
    }
    Ok(())
}
