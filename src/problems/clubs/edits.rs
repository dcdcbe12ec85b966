//! Makes an input simpler: drops clubs and prerequisites, and renumbers.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use super::generate::write;
use super::prerequisites::Prerequisites;
use super::solve::best_order;
use crate::problems::edit::Edit;

/// A legal input, taken apart.
struct Parts {
    /// The prerequisites of club 1, club 2 and so on.
    lists: Vec<Vec<u32>>,
    /// The best order. Dropping clubs at its ends cuts no chain in two.
    order: Vec<u32>,
}

pub(super) fn edits(prerequisites: &Prerequisites) -> Option<Vec<Edit>> {
    let order = best_order(prerequisites).ok()?;
    let lists = (1..=prerequisites.clubs()).map(|club| prerequisites.of(club).to_vec()).collect();
    let (n, total) = (order.len(), prerequisites.all().len());
    let input = Arc::new(Parts { lists, order });
    Some(vec![
        Edit::of_each(&input, 1, move |_, _| densest(total)),
        Edit::of_runs(&input, n, |input, run| without(&input.lists, input.order[run].to_vec())),
        Edit::of_runs(&input, n, |input, run| without(&input.lists, run.map(|i| i as u32 + 1))),
        Edit::of_runs(&input, n, Parts::without_needing),
        Edit::of_runs(&input, total, Parts::without_needs),
        Edit::of_each(&input, n, |input, index| input.bypassing(index as u32 + 1)),
        Edit::of_each(&input, 2, |input, way| input.most_needed_first(way == 1)),
        Edit::of_each(&input, n - 1, |input, index| input.swapping(index, index + 1)),
        Edit::of_each(&input, 1, |input, _| {
            let mut lists = input.lists.clone();
            lists.iter_mut().for_each(|list| list.sort_unstable());
            write(&lists)
        }),
    ])
}

impl Parts {
    /// Drops the clubs with a run of indices from all lists.
    fn without_needing(&self, run: Range<usize>) -> Vec<u8> {
        let mut lists = self.lists.clone();
        lists.iter_mut().for_each(|list| list.retain(|&need| !run.contains(&(need as usize - 1))));
        write(&lists)
    }

    /// Drops a run of prerequisites, counted through all lists.
    fn without_needs(&self, run: Range<usize>) -> Vec<u8> {
        let (mut lists, mut index) = (self.lists.clone(), 0..);
        for list in &mut lists {
            list.retain(|_| index.next().is_some_and(|index| !run.contains(&index)));
        }
        write(&lists)
    }

    /// Drops `club`, and hands its prerequisites on to the clubs that need it.
    fn bypassing(&self, club: u32) -> Vec<u8> {
        let mut lists = self.lists.clone();
        for list in lists.iter_mut().filter(|list| list.contains(&club)) {
            list.extend(&self.lists[club as usize - 1]);
            list.sort_unstable();
            list.dedup();
        }
        without(&lists, [club])
    }

    /// Swaps the numbers of the clubs with the indices `a` and `b`.
    fn swapping(&self, a: usize, b: usize) -> Vec<u8> {
        let mut indices: Vec<_> = (0..self.lists.len()).collect();
        indices.swap(a, b);
        self.renumbered(&indices)
    }

    /// Gives the short numbers to the clubs that are named most often, and keeps or `reverses` the
    /// order of equals.
    fn most_needed_first(&self, reverses: bool) -> Vec<u8> {
        let mut mentions = vec![0; self.lists.len()];
        self.lists.iter().flatten().for_each(|&need| mentions[need as usize - 1] += 1);
        let mut indices: Vec<_> = (0..self.lists.len()).collect();
        if reverses {
            indices.reverse();
        }
        indices.sort_by_key(|&index| Reverse(mentions[index]));
        self.renumbered(&indices)
    }

    /// Numbers the clubs in the order of their `indices`.
    fn renumbered(&self, indices: &[usize]) -> Vec<u8> {
        let mut numbers = vec![0; indices.len()];
        indices.iter().zip(1..).for_each(|(&index, number)| numbers[index] = number);
        let renumber = |need: &u32| numbers[*need as usize - 1];
        let lists = indices.iter().map(|&index| self.lists[index].iter().map(renumber).collect());
        write(&lists.collect::<Vec<_>>())
    }
}

/// The fewest clubs that have `total` prerequisites, for a fault that only their number causes.
fn densest(total: usize) -> Vec<u8> {
    let (mut lists, mut left) = (vec![Vec::new()], total);
    while left > 0 {
        let count = left.min(lists.len());
        lists.push((1..=count as u32).collect());
        left -= count;
    }
    write(&lists)
}

/// The input of `lists` without the `dropped` clubs. The numbers close up, in the same order.
fn without(lists: &[Vec<u32>], dropped: impl IntoIterator<Item = u32>) -> Vec<u8> {
    let mut numbers = vec![Some(0); lists.len()];
    dropped.into_iter().for_each(|club| numbers[club as usize - 1] = None);
    numbers.iter_mut().flatten().zip(1..).for_each(|(number, new)| *number = new);
    let renumber =
        |list: &Vec<u32>| list.iter().filter_map(|&need| numbers[need as usize - 1]).collect();
    let kept = lists.iter().zip(&numbers).filter(|(_, number)| number.is_some());
    write(&kept.map(|(list, _)| renumber(list)).collect::<Vec<_>>())
}
