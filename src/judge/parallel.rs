//! Does one piece of work for each of many things, on all the workers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, panic, thread};

use super::schedule::Schedule;

impl Schedule<'_> {
    /// What `work` gives for each of `items`, in their order. After a stop, the last are missing.
    pub(super) fn each<'i, I: Sync, T: Send>(
        self,
        items: &'i [I],
        work: impl Fn(&'i I) -> io::Result<T> + Sync,
    ) -> io::Result<Vec<T>> {
        self.progress.expect(items.len());
        let next = AtomicUsize::new(0);
        let worker = || {
            let mut done = Vec::new();
            while !self.stop.is_raised() {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { break };
                match work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed)) {
                    // The stop has ended its wait for a cluster's workers.
                    Err(_) if self.stop.is_raised() => break,
                    result => done.push((index, result?)),
                }
                self.progress.advance(1);
            }
            Ok::<_, io::Error>(done)
        };
        let mut done = thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, worker);
            let workers: io::Result<Vec<_>> =
                (0..self.workers.min(items.len())).map(spawn).collect();
            let mut done = Vec::new();
            for worker in workers? {
                done.extend(worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?);
            }
            Ok::<_, io::Error>(done)
        })?;
        done.sort_by_key(|(index, _)| *index);
        let unbroken =
            done.into_iter().enumerate().take_while(|(place, (index, _))| place == index);
        Ok(unbroken.map(|(_, (_, result))| result).collect())
    }
}
