//! Keeps things that are costly to make while they wait to be used again, and drops each that has
//! waited too long. A thread does that, which exists only while something waits.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Idle<T>(Arc<Mutex<Waiting<T>>>);

struct Waiting<T> {
    /// Each with the time at which it is dropped, the earliest first.
    items: Vec<(Instant, T)>,
    /// Dropping it ends the timer's thread at once.
    timer: Option<Sender<()>>,
}

impl<T> Default for Idle<T> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Waiting { items: Vec::new(), timer: None })))
    }
}

impl<T: Send + 'static> Idle<T> {
    pub(super) fn put(&self, item: T) {
        let mut waiting = self.0.lock();
        waiting.items.push((Instant::now() + LONGEST_WAIT, item));
        if waiting.timer.is_none() {
            let (shared, (timer, dropped)) =
                (Arc::downgrade(&self.0), crossbeam_channel::bounded(0));
            // If no thread can be started now, the next call tries again.
            let thread =
                thread::Builder::new().name("idle".into()).spawn(move || expire(&shared, &dropped));
            waiting.timer = thread.is_ok().then_some(timer);
        }
    }

    /// The one with the highest `fitness`, and among those the one that was used last.
    pub(super) fn take<F: Ord>(&self, fitness: impl Fn(&T) -> Option<F>) -> Option<T> {
        let items = &mut self.0.lock().items;
        let rated = items.iter().zip(0..).filter_map(|((_, item), at)| Some((fitness(item)?, at)));
        let (_, best) = rated.max()?;
        Some(items.remove(best).1)
    }

    pub(super) fn clear(&self) {
        self.0.lock().items.clear();
    }
}

/// The timer may hold the last reference for a moment, and the process may end in that moment.
impl<T> Drop for Idle<T> {
    fn drop(&mut self) {
        self.0.lock().items.clear();
    }
}

fn expire<T>(shared: &Weak<Mutex<Waiting<T>>>, dropped: &Receiver<()>) {
    let until_next = || {
        let shared = shared.upgrade()?;
        let (mut waiting, now) = (shared.lock(), Instant::now());
        waiting.items.retain(|(deadline, _)| *deadline > now);
        if waiting.items.is_empty() {
            waiting.timer = None;
        }
        waiting.items.first().map(|(deadline, _)| *deadline - now)
    };
    while let Some(pause) = until_next() {
        let _ = dropped.recv_timeout(pause);
    }
}
