//! Sends fewer jobs at once while the server is full, and more again as jobs get through.
//!
//! Without this, the inputs of waiting jobs could take all the room that results need.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::config::MAX_WORKERS;

/// Each job takes some of these shares. One that takes them all is the only job under way.
const SHARES: u32 = MAX_WORKERS as u32;

/// What a server, a stream and an account each say when they have no room.
const FULL: [&str; 3] =
    ["insufficient resources", "maximum bytes exceeded", "resource limits exceeded"];

pub(super) struct Throttle {
    shares: Semaphore,
    shares_per_job: AtomicU32,
    jobs: AtomicU32,
}

/// The right to have one job on the server.
pub(super) struct Turn<'a> {
    throttle: &'a Throttle,
    shares: u32,
    _permit: Option<SemaphorePermit<'a>>,
}

impl Throttle {
    pub(super) fn new() -> Self {
        Self { shares: Semaphore::new(SHARES as usize), shares_per_job: 1.into(), jobs: 0.into() }
    }

    /// Waits for a turn, which is at least twice as large as the job's own `earlier` one.
    pub(super) async fn turn(&self, earlier: u32) -> Turn<'_> {
        let shares = self.shares_per_job.load(Relaxed).max(earlier * 2).min(SHARES);
        let permit = self.shares.acquire_many(shares).await.ok();
        self.jobs.fetch_add(1, Relaxed);
        Turn { throttle: self, shares, _permit: permit }
    }
}

impl Turn<'_> {
    pub(super) fn got_through(self) {
        let fewer = |shares: u32| Some((shares - shares.div_ceil(32)).max(1));
        let _ = self.throttle.shares_per_job.fetch_update(Relaxed, Relaxed, fewer);
    }

    /// Halves the number of jobs at once. Returns this turn's size, or `None` if the job was alone.
    pub(super) fn found_no_room(self) -> Option<u32> {
        let shares = (2 * SHARES / self.throttle.jobs.load(Relaxed)).min(SHARES);
        self.throttle.shares_per_job.fetch_max(shares, Relaxed);
        (self.shares < SHARES).then_some(self.shares)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.throttle.jobs.fetch_sub(1, Relaxed);
    }
}

/// Whether `error` says that the server is full. A worker's error reaches the sender only as text.
pub(super) fn means_no_room(error: &str) -> bool {
    FULL.iter().any(|words| error.contains(words))
}
