//! Hands work out to threads: [`map`] for a list that is known in advance, and a [`Pool`] for tasks
//! that keep arriving.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::{io, panic};

use crossbeam_channel::Sender;

use crate::stop::Stop;

/// Calls `work` for each of `items` on up to `workers` threads, and returns the results in order.
///
/// No item is begun after an error or a stop. Of several errors, that of the earliest item is
/// returned. After a stop the results are those of the first items only, and an error that comes
/// after the stop is dropped, since the stop may have caused it.
///
/// The calling thread is one of the workers, so the work is done even if no thread can be started.
pub(crate) fn map<'i, I: Sync, T: Send, E: Send>(
    workers: usize,
    stop: &Stop,
    items: &'i [I],
    work: impl Fn(&'i I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut done = Vec::new();
        while !stop.is_raised() {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let result = work(item);
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
                if stop.is_raised() {
                    break;
                }
            }
            done.push((index, result));
        }
        done
    };
    let mut done = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, worker).ok();
        let helpers: Vec<_> = (1..workers.min(items.len())).map_while(spawn).collect();
        let mut done = worker();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    let mut results = Vec::with_capacity(done.len());
    for (index, result) in done {
        let value = result?;
        // An item that the stop cut short leaves a gap, and the results end there.
        if index == results.len() {
            results.push(value);
        }
    }
    Ok(results)
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_the_order_of_the_items() {
        let items: Vec<u32> = (0..1000).collect();
        for workers in [0, 1, 4] {
            let copies = map(workers, &Stop::default(), &items, |&item| Ok::<_, ()>(item));
            assert_eq!(copies.as_ref(), Ok(&items));
        }
    }

    #[test]
    fn the_earliest_error_ends_the_work() {
        let (items, begun) = (Vec::from_iter(0..1000), AtomicUsize::new(0));
        let result = map(4, &Stop::default(), &items, |&item| {
            begun.fetch_add(1, Ordering::Relaxed);
            if item < 10 { Ok(()) } else { Err(item) }
        });
        assert_eq!(result, Err(10));
        assert!(begun.into_inner() <= 14);
    }

    #[test]
    fn a_stop_leaves_the_first_results_and_no_error() {
        let stop = Stop::default();
        let result = map(4, &stop, &[0, 1, 2, 3, 4], |&item| {
            if item != 2 {
                return Ok(item);
            }
            stop.raise();
            Err("cut short")
        });
        assert_eq!(result, Ok(vec![0, 1]));
    }

    #[test]
    fn dropping_the_pool_finishes_every_task() {
        let (done, results) = crossbeam_channel::unbounded();
        let pool = Pool::start(3, 2, move |task: u32, _| done.send(task).unwrap()).unwrap();
        (1..=100).for_each(|task| pool.submit(task).unwrap());
        drop(pool);
        assert_eq!(results.iter().sum::<u32>(), 5050);
    }
}
