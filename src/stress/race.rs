//! Tries numbered candidates on several threads, with the result that one thread would get.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// The lowest number below `count` for which `attempt` finds something, with what it found.
///
/// Numbers are handed out in order, and each one that was handed out is finished. So whatever is
/// found is the same for any number of `workers`. No number is handed out once it `is_over`.
pub(super) fn first<T: Send>(
    workers: usize,
    count: usize,
    is_over: impl Fn() -> bool + Sync,
    attempt: impl Fn(usize) -> Option<T> + Sync,
) -> Option<(usize, T)> {
    let (next, end) = (AtomicUsize::new(0), AtomicUsize::new(count));
    let work = || {
        while !is_over() {
            let number = next.fetch_add(1, Relaxed);
            if number >= end.load(Relaxed) {
                break;
            }
            if let Some(found) = attempt(number) {
                end.fetch_min(number, Relaxed);
                return Some((number, found));
            }
        }
        None
    };
    thread::scope(|scope| {
        // This thread works too, so the search goes on even if no other can be started.
        let start = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..workers.min(count)).filter_map(start).collect();
        let own = work();
        let others = others.into_iter().filter_map(|other| {
            other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        others.chain(own).min_by_key(|&(number, _)| number)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn the_lowest_number_wins_although_a_higher_one_was_found_too() {
        let both_are_in_hand = Barrier::new(2);
        let attempt = |number| (number >= 7).then(|| both_are_in_hand.wait()).map(drop);
        assert_eq!(first(2, 100, || false, attempt), Some((7, ())));
        assert_eq!(first(2, 7, || false, attempt), None);
        assert_eq!(first(2, 100, || true, attempt), None);
    }
}
