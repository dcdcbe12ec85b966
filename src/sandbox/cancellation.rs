//! Ends runs whose results are no longer needed.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::event::{EventfdFlags, eventfd};

/// Once it is raised, every run that was given it is killed, now or at its start.
pub(crate) struct Cancellation {
    event: OwnedFd,
    is_raised: AtomicBool,
}

impl Cancellation {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self { event: eventfd(0, EventfdFlags::CLOEXEC)?, is_raised: false.into() })
    }

    pub(crate) fn raise(&self) {
        self.is_raised.store(true, Ordering::SeqCst);
        // If this fails, the runs only go on to their ends.
        let _ = rustix::io::write(&self.event, &1_u64.to_ne_bytes());
    }

    /// Whether a run that has ended may have been killed by it, and so says nothing of its program.
    pub(crate) fn is_raised(&self) -> bool {
        self.is_raised.load(Ordering::SeqCst)
    }
}

impl AsFd for Cancellation {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.event.as_fd()
    }
}
