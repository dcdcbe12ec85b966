//! A lock for each name, so that work which fills a cache is not done twice at once.

use std::collections::HashSet;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct NamedLocks {
    held: Mutex<HashSet<String>>,
    released: Condvar,
}

impl NamedLocks {
    pub(crate) fn with<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        self.released.wait_while(&mut self.held.lock(), |held| !held.insert(name.into()));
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
        self.locks.held.lock().remove(self.name);
        self.locks.released.notify_all();
    }
}
