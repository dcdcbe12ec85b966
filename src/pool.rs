//! A fixed set of threads behind a bounded queue, and a bound on the memory that they hold.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::Sender;

use crate::sync::lock;

/// Workers that share one queue, so no task waits while a worker is free.
///
/// Dropping the pool closes the queue and waits until every task in it is done.
pub(crate) struct Pool<T> {
    tasks: Option<Sender<T>>,
    workers: Vec<JoinHandle<()>>,
}

impl<T: Send + 'static> Pool<T> {
    /// Starts `workers` threads. Each calls `work` with a task and the number queued behind it.
    pub(crate) fn start(
        workers: usize,
        queue_length: usize,
        work: impl Fn(T, usize) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let (tasks, queue) = crossbeam_channel::bounded(queue_length);
        let work = Arc::new(work);
        let mut pool = Self { tasks: Some(tasks), workers: Vec::new() };
        for number in 0..workers {
            let (queue, work) = (queue.clone(), Arc::clone(&work));
            let worker = thread::Builder::new()
                .name(format!("worker-{number}"))
                .spawn(move || queue.iter().for_each(|task| work(task, queue.len())))?;
            pool.workers.push(worker);
        }
        Ok(pool)
    }

    /// Queues a task, waiting for room. Gives it back if every worker has died.
    pub(crate) fn submit(&self, task: T) -> Result<(), T> {
        match &self.tasks {
            Some(tasks) => tasks.send(task).map_err(|unsent| unsent.0),
            None => Err(task),
        }
    }

    /// Whether a worker has died, which only a bug can cause.
    pub(crate) fn is_broken(&self) -> bool {
        self.workers.iter().any(JoinHandle::is_finished)
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        self.tasks = None;
        for worker in self.workers.drain(..) {
            // The panic hook has already reported a worker that died.
            let _ = worker.join();
        }
    }
}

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
    freed: Condvar,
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

    /// How soon a waiting job hears that it is no longer wanted.
    const STOP_DELAY: Duration = Duration::from_millis(50);

    pub(crate) fn new(limit: u64) -> Self {
        Self(Arc::new(Account { limit, line: Mutex::default(), freed: Condvar::new() }))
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

    /// Waits until `bytes` fit, or until `gives_up`.
    pub(crate) fn take(&self, bytes: u64, gives_up: impl Fn() -> bool) -> Option<Permit> {
        let permit = self.ask(bytes);
        let mut line = self.line();
        while !permit.is_granted_in(&line) && !gives_up() {
            let woken = self.0.freed.wait_timeout(line, Self::STOP_DELAY);
            line = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        drop(line);
        (!gives_up()).then_some(permit)
    }

    /// Whether jobs of these sizes may run together.
    fn has_room_for(&self, jobs: impl Iterator<Item = u64>) -> bool {
        let (count, total) =
            jobs.fold((0, 0), |(count, total), it| (count + 1, it.saturating_add(total)));
        count <= 1 || total <= self.0.limit
    }

    fn line(&self) -> MutexGuard<'_, BTreeMap<u64, u64>> {
        lock(&self.0.line)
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
            self.budget.0.freed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn dropping_the_pool_finishes_every_task() {
        let (done, results) = crossbeam_channel::unbounded();
        let pool = Pool::start(3, 2, move |task: u32, _| done.send(task).unwrap()).unwrap();
        (1..=100).for_each(|task| pool.submit(task).unwrap());
        drop(pool);
        assert_eq!(results.iter().sum::<u32>(), 5050);
    }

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
        assert!(budget.take(2 * MIB, || true).is_none());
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
