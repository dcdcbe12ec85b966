//! Locks that outlast a panic. A panic costs one job, and must not take the others with it.

use std::collections::HashSet;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A lock for each name, so that work which fills a cache is not done twice at once.
#[derive(Default)]
pub(crate) struct NamedLocks {
    held: Mutex<HashSet<String>>,
    released: Condvar,
}

impl NamedLocks {
    pub(crate) fn with<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let taken = self.released.wait_while(lock(&self.held), |held| !held.insert(name.into()));
        drop(taken);
        let _held = Held { locks: self, name };
        work()
    }
}

struct Held<'a> {
    locks: &'a NamedLocks,
    name: &'a str,
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        lock(&self.locks.held).remove(self.name);
        self.locks.released.notify_all();
    }
}
