//! A fixed set of threads behind a bounded queue, and a bound on the bytes that they hold.

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crossbeam_channel::Sender;

/// Workers that share one queue, so no task waits while a worker is free.
///
/// Dropping the pool closes the queue and waits until every task in it is done.
pub(crate) struct Pool<T> {
    tasks: Option<Sender<T>>,
    workers: Vec<JoinHandle<()>>,
}

impl<T: Send + 'static> Pool<T> {
    /// Starts `workers` threads. Each calls `work` with its own number, from 0, and a task.
    pub(crate) fn start(
        workers: usize,
        queue_length: usize,
        work: impl Fn(usize, T) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let (tasks, queue) = crossbeam_channel::bounded(queue_length);
        let work = Arc::new(work);
        let mut pool = Self { tasks: Some(tasks), workers: Vec::new() };
        for number in 0..workers {
            let (queue, work) = (queue.clone(), Arc::clone(&work));
            let worker = thread::Builder::new()
                .name(format!("worker-{number}"))
                .spawn(move || queue.iter().for_each(|task| work(number, task)))?;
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

/// A limit on the total size of the large inputs that are in memory at once.
///
/// An input over the whole limit runs when it is the only large one. Small inputs always pass, so
/// that they never wait behind a large one; the number of workers bounds them.
#[derive(Clone)]
pub(crate) struct Budget(Arc<Account>);

struct Account {
    limit: u64,
    used: Mutex<u64>,
    freed: Condvar,
}

/// A part of a [`Budget`], returned when it is dropped.
pub(crate) struct Permit {
    budget: Budget,
    bytes: u64,
}

impl Budget {
    const SMALL: u64 = 1 << 20;

    pub(crate) fn new(limit: u64) -> Self {
        Self(Arc::new(Account { limit, used: Mutex::new(0), freed: Condvar::new() }))
    }

    pub(crate) fn is_small(bytes: u64) -> bool {
        bytes <= Self::SMALL
    }

    pub(crate) fn try_take(&self, bytes: u64) -> Option<Permit> {
        self.grant(&mut self.used(), bytes)
    }

    /// Waits until `bytes` fit.
    pub(crate) fn take(&self, bytes: u64) -> Permit {
        let mut used = self.used();
        loop {
            if let Some(permit) = self.grant(&mut used, bytes) {
                return permit;
            }
            used = self.0.freed.wait(used).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn grant(&self, used: &mut u64, bytes: u64) -> Option<Permit> {
        let bytes = if Self::is_small(bytes) { 0 } else { bytes };
        let fits = bytes == 0 || *used == 0 || used.saturating_add(bytes) <= self.0.limit;
        fits.then(|| {
            *used += bytes;
            Permit { budget: self.clone(), bytes }
        })
    }

    fn used(&self) -> MutexGuard<'_, u64> {
        self.0.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if self.bytes > 0 {
            *self.budget.used() -= self.bytes;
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
        let pool = Pool::start(3, 2, move |_, task: u32| done.send(task).unwrap()).unwrap();
        (1..=100).for_each(|task| pool.submit(task).unwrap());
        drop(pool);
        assert_eq!(results.iter().sum::<u32>(), 5050);
    }

    #[test]
    fn large_inputs_take_turns_and_small_ones_pass() {
        let budget = Budget::new(10 * MIB);
        let oversize = budget.try_take(50 * MIB).expect("it is the only one");
        assert!(budget.try_take(2 * MIB).is_none());
        assert!(budget.try_take(MIB).is_some());
        drop(oversize);
        let _both = (budget.take(6 * MIB), budget.take(4 * MIB));
        assert!(budget.try_take(2 * MIB).is_none());
    }
}
