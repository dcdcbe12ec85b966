//! The request to wind down, and the two signals: the first SIGINT or SIGTERM raises a [`Stop`],
//! and the second exits.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Raised once, when work should wind down. Work under way ends normally, and waiting ends early.
#[derive(Clone)]
pub(crate) struct Stop(Arc<State>);

struct State {
    is_raised: AtomicBool,
    receiver: Receiver<Infallible>,
    /// `None` once the stop is raised.
    listeners: Mutex<Option<Listeners>>,
}

struct Listeners {
    /// Dropping this disconnects the channel, which wakes every thread that waits.
    _sender: Sender<Infallible>,
    children: Vec<Weak<State>>,
}

impl Default for Stop {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(0);
        let listeners = Mutex::new(Some(Listeners { _sender: sender, children: Vec::new() }));
        Self(Arc::new(State { is_raised: false.into(), receiver, listeners }))
    }
}

impl Stop {
    pub(crate) fn raise(&self) {
        self.0.is_raised.store(true, Ordering::Release);
        let Some(listeners) = self.0.listeners.lock().take() else { return };
        for child in listeners.children.iter().filter_map(Weak::upgrade) {
            Self(child).raise();
        }
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.0.is_raised.load(Ordering::Acquire)
    }

    /// Sleeps for `timeout` or until the stop is raised, and tells whether it is raised.
    pub(crate) fn wait_timeout(&self, timeout: Duration) -> bool {
        let _ = self.0.receiver.recv_timeout(timeout);
        self.is_raised()
    }

    /// For `select!`. It carries no message, and is ready for good once the stop is raised.
    pub(crate) fn receiver(&self) -> &Receiver<Infallible> {
        &self.0.receiver
    }

    /// A stop that is raised along with this one. Raising the child does not raise its parent.
    pub(crate) fn child(&self) -> Self {
        let child = Self::default();
        match &mut *self.0.listeners.lock() {
            Some(Listeners { children, .. }) => {
                children.retain(|child| child.strong_count() > 0);
                children.push(Arc::downgrade(&child.0));
            }
            None => child.raise(),
        }
        child
    }
}

/// Returns a stop that the first signal raises, after which `on_stop` is called. The second signal
/// calls `before_exit`, which must not block or print, and ends the process with `exit_code`.
pub(crate) fn on_signals(
    exit_code: u8,
    on_stop: impl FnOnce() + Send + 'static,
    before_exit: impl FnOnce() + Send + 'static,
) -> io::Result<Stop> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let stop = Stop::default();
    let raised = stop.clone();
    thread::Builder::new().name("signals".into()).spawn(move || {
        let mut signals = signals.forever();
        signals.next();
        raised.raise();
        // `on_stop` may wait for a blocked standard error, and the second signal must still work.
        let _ = thread::Builder::new().spawn(on_stop);
        signals.next();
        before_exit();
        signal_hook::low_level::exit(exit_code.into());
    })?;
    Ok(stop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raising_the_stop_ends_every_wait() {
        let stop = Stop::default();
        assert!(!stop.wait_timeout(Duration::from_millis(1)));
        thread::scope(|scope| {
            scope.spawn(|| assert!(stop.wait_timeout(Duration::MAX)));
            scope.spawn(|| assert!(stop.receiver().recv().is_err() && stop.is_raised()));
            stop.raise();
        });
    }

    #[test]
    fn a_child_follows_its_parent_and_not_the_other_way_round() {
        let parent = Stop::default();
        let (first, second) = (parent.child(), parent.child());
        first.raise();
        assert!(!parent.is_raised() && !second.is_raised());
        parent.raise();
        assert!(second.is_raised() && parent.child().is_raised());
    }
}
