//! Makes an input simpler: drops clubs and prerequisites, and renumbers.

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
        let mut numbers: Vec<_> = (1..=self.lists.len() as u32).collect();
        let mut lists = self.lists.clone();
        numbers.swap(a, b);
        lists.swap(a, b);
        lists.iter_mut().flatten().for_each(|need| *need = numbers[*need as usize - 1]);
        write(&lists)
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
