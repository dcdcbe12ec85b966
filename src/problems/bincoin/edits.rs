//! Makes an input simpler: drops records and subtrees, makes records alike, and renumbers.
//!
//! Each edit changes the tree and all of its walks together, so some tree still fits.

use std::ops::Range;
use std::sync::Arc;

use super::STATEMENT_RECORDS;
use super::records::Records;
use super::solve::find_tree;
use super::tree::Tree;
use crate::problems::edit::{Edit, without};
use crate::text::push_line;

/// A legal input, taken apart.
struct Parts {
    walks: Vec<Vec<u32>>,
    tree: Tree,
    /// The employees in pre-order, in which each subtree is a run that starts with its root.
    top_down: Vec<u32>,
}

pub(super) fn edits(records: &Records) -> Option<Vec<Edit>> {
    let tree = Tree::new(&find_tree(records, records.count())?).ok()?;
    let (mut top_down, mut stack) = (Vec::new(), vec![tree.root()]);
    while let Some(employee) = stack.pop() {
        top_down.push(employee);
        stack.extend(tree.subordinates(employee).into_iter().flatten());
    }
    let (n, k) = (records.employees(), records.count());
    let spare = k.saturating_sub(*STATEMENT_RECORDS.start() as usize);
    let input = Arc::new(Parts { walks: records.walks(), tree, top_down });
    Some(vec![
        Edit::of_runs(&input, n, |input, run| input.keeping(|index| !run.contains(&index))),
        Edit::of_each(&input, n, |input, root| {
            let subtree = input.subtree(root);
            input.keeping(|index| subtree.contains(&index))
        }),
        Edit::of_each(&input, n, |input, root| {
            // The last of a subtree is a leaf, which takes the subtree's place.
            let subtree = input.subtree(root);
            input.keeping(|index| index < subtree.start || index + 1 >= subtree.end)
        }),
        Edit::of_runs(&input, if spare > 0 { k } else { 0 }, move |input, run| {
            write(&without(&input.walks, run.start..run.end.min(run.start + spare)))
        }),
        Edit::of_each(&input, k, Parts::numbered_along),
        Edit::of_runs(&input, k, Parts::with_least_walk),
        Edit::of_each(&input, 1, |input, _| {
            let mut walks = input.walks.clone();
            walks.sort();
            write(&walks)
        }),
    ])
}

impl Parts {
    /// The indices in `top_down` of the subtree whose root has the index `root`.
    fn subtree(&self, root: usize) -> Range<usize> {
        root..root + self.tree.size(self.top_down[root]) as usize
    }

    /// Keeps the leaves whose index in `top_down` `is_kept`, and each boss that still has a leaf
    /// on both sides. The numbers close up, in the same order.
    fn keeping(&self, is_kept: impl Fn(usize) -> bool) -> Vec<u8> {
        let mut has_leaf = vec![false; self.top_down.len() + 1];
        let mut numbers = vec![0; has_leaf.len()];
        for (index, &employee) in self.top_down.iter().enumerate().rev() {
            let [a, b] = match self.tree.subordinates(employee) {
                Some(pair) => pair.map(|subordinate| has_leaf[subordinate as usize]),
                None => [is_kept(index); 2],
            };
            has_leaf[employee as usize] = a || b;
            numbers[employee as usize] = u32::from(a && b);
        }
        numbers
            .iter_mut()
            .filter(|stays| **stays > 0)
            .zip(1..)
            .for_each(|(number, new)| *number = new);
        self.renumbered(&numbers)
    }

    /// Renumbers the employees so that the record with this index reads 1, 2, 3 and so on.
    fn numbered_along(&self, record: usize) -> Vec<u8> {
        let mut numbers = vec![0; self.top_down.len() + 1];
        self.walks[record].iter().zip(1..).for_each(|(&old, new)| numbers[old as usize] = new);
        self.renumbered(&numbers)
    }

    /// Gives each employee one of the new `numbers`, and drops those whose number is 0.
    fn renumbered(&self, numbers: &[u32]) -> Vec<u8> {
        let renumber = |walk: &Vec<u32>| {
            walk.iter().map(|&old| numbers[old as usize]).filter(|&new| new > 0).collect()
        };
        write(&self.walks.iter().map(renumber).collect::<Vec<_>>())
    }

    /// Replaces a run of records by the one that sorts first.
    fn with_least_walk(&self, run: Range<usize>) -> Vec<u8> {
        let mut walks = self.walks.clone();
        walks[run].fill(self.walks.iter().min().cloned().unwrap_or_default());
        write(&walks)
    }
}

fn write(walks: &[Vec<u32>]) -> Vec<u8> {
    let mut input = Vec::new();
    push_line(&mut input, [walks[0].len(), walks.len()]);
    walks.iter().for_each(|walk| push_line(&mut input, walk.iter().copied()));
    input
}
