//! A bound on the memory that jobs hold at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use crossbeam_channel::{Sender, select};
use parking_lot::{Mutex, MutexGuard};

use crate::stop::Stop;

/// A limit on the memory that jobs hold at once. They get it in the order in which they asked.
///
/// A job that needs more than the whole limit runs when it is the only large one. Small jobs always
/// pass, so that they never wait behind a large one; the number of workers bounds them.
#[derive(Clone)]
pub(crate) struct Budget(Arc<Account>);

struct Account {
    limit: u64,
    /// The bytes of each permit, granted or not, by its place in the line.
    line: Mutex<BTreeMap<u64, u64>>,
    /// A thread that waits for memory is woken by dropping its sender.
    wakers: Mutex<Vec<Sender<()>>>,
}

/// A request for a part of a [`Budget`]. Dropping it returns that part, or leaves the line.
pub(crate) struct Permit {
    budget: Budget,
    /// `None` for a small job.
    place: Option<u64>,
}

impl Budget {
    /// A job that needs less than this is small.
    const LARGE: u64 = 2 << 20;

    pub(crate) fn new(limit: u64) -> Self {
        Self(Arc::new(Account { limit, line: Mutex::default(), wakers: Mutex::default() }))
    }

    /// A permit for a small job, which can [grow](Permit::try_grow).
    pub(crate) fn small_permit(&self) -> Permit {
        Permit { budget: self.clone(), place: None }
    }

    /// Joins the line. The memory may be used once the permit [is granted](Permit::is_granted).
    pub(crate) fn ask(&self, bytes: u64) -> Permit {
        let place = (bytes >= Self::LARGE).then(|| {
            let mut line = self.line();
            let place = place_at_the_end(&line);
            line.insert(place, bytes);
            place
        });
        Permit { budget: self.clone(), place }
    }

    /// Waits until `bytes` fit. Returns `None` once the stop is raised.
    pub(crate) fn take(&self, bytes: u64, stop: &Stop) -> Option<Permit> {
        let permit = self.ask(bytes);
        while !stop.is_raised() {
            let line = self.line();
            if permit.is_granted_in(&line) {
                drop(line);
                return Some(permit);
            }
            // The line is still locked, so no permit can be returned unheard.
            let (waker, freed) = crossbeam_channel::bounded(0);
            self.0.wakers.lock().push(waker);
            drop(line);
            select! {
                recv(freed) -> _ => {}
                recv(stop.receiver()) -> _ => {}
            }
        }
        None
    }

    /// Whether jobs of these sizes may run together.
    fn has_room_for(&self, jobs: impl Iterator<Item = u64>) -> bool {
        let (count, total) =
            jobs.fold((0, 0), |(count, total), bytes| (count + 1, bytes.saturating_add(total)));
        count <= 1 || total <= self.0.limit
    }

    fn line(&self) -> MutexGuard<'_, BTreeMap<u64, u64>> {
        self.0.line.lock()
    }
}

fn place_at_the_end(line: &BTreeMap<u64, u64>) -> u64 {
    line.last_key_value().map_or(0, |(last, _)| last + 1)
}

impl Permit {
    pub(crate) fn is_granted(&self) -> bool {
        self.is_granted_in(&self.budget.line())
    }

    fn is_granted_in(&self, line: &BTreeMap<u64, u64>) -> bool {
        let up_to = |place| line.range(..=place).map(|(_, &bytes)| bytes);
        self.place.is_none_or(|place| self.budget.has_room_for(up_to(place)))
    }

    /// Makes a granted permit one for `bytes` in all, if that keeps nobody waiting. If not, the job
    /// must give back what it holds before it waits, or two jobs could wait for each other.
    pub(crate) fn try_grow(&mut self, bytes: u64) -> bool {
        if bytes < Budget::LARGE {
            return true;
        }
        let mut line = self.budget.line();
        let place = self.place.unwrap_or_else(|| place_at_the_end(&line));
        if line.get(&place).is_some_and(|&own| own >= bytes) {
            return true;
        }
        let others = line.iter().filter(|&(&other, _)| other != place).map(|(_, &bytes)| bytes);
        let has_room = self.budget.has_room_for(others.chain([bytes]));
        if has_room {
            line.insert(place, bytes);
            self.place = Some(place);
        }
        has_room
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(place) = self.place {
            self.budget.line().remove(&place);
            self.budget.0.wakers.lock().clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn large_jobs_take_turns_and_small_ones_pass() {
        let budget = Budget::new(10 * MIB);
        let jobs = [50, 6, 4, 2, 1].map(|size| budget.ask(size * MIB));
        assert_eq!(jobs.each_ref().map(Permit::is_granted), [true, false, false, false, true]);
        let [oversize, others @ ..] = jobs;
        drop(oversize);
        assert_eq!(others.each_ref().map(Permit::is_granted), [true, true, false, true]);
    }

    #[test]
    fn no_job_overtakes_one_that_is_larger_than_the_budget() {
        let budget = Budget::new(10 * MIB);
        let (mut running, oversize) = (budget.ask(2 * MIB), budget.ask(50 * MIB));
        assert!(!running.try_grow(3 * MIB) && !budget.small_permit().try_grow(2 * MIB));
        let later = budget.ask(2 * MIB);
        drop(running);
        assert!(oversize.is_granted() && !later.is_granted());
    }

    #[test]
    fn a_wait_for_memory_ends_when_it_is_freed_or_at_a_stop() {
        let (budget, stop) = (Budget::new(10 * MIB), Stop::default());
        let running = budget.ask(8 * MIB);
        std::thread::scope(|scope| {
            let waiting = scope.spawn(|| budget.take(8 * MIB, &stop));
            drop(running);
            let _granted = waiting.join().unwrap().unwrap();
            let waiting = scope.spawn(|| budget.take(8 * MIB, &stop));
            stop.raise();
            assert!(waiting.join().unwrap().is_none());
        });
        assert!(budget.take(0, &stop).is_none());
    }

    #[test]
    fn a_permit_grows_into_the_room_that_others_leave() {
        let budget = Budget::new(10 * MIB);
        let (mut growing, other) = (budget.small_permit(), budget.ask(4 * MIB));
        assert_eq!(
            [2, 6, 7, 3].map(|size| growing.try_grow(size * MIB)),
            [true, true, false, true]
        );
        drop(other);
        assert!(growing.try_grow(50 * MIB));
    }
}
