//! Warnings that many threads may want to give at once, and again and again.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use log::warn;
use parking_lot::Mutex;

/// How long after a warning the same one is given again.
const REMINDER: Duration = Duration::from_secs(60);

/// When each was last given.
#[derive(Default)]
pub(super) struct Warnings(Mutex<HashMap<String, Instant>>);

impl Warnings {
    /// Gives a warning, unless it has just been given.
    pub(super) fn warn(&self, warning: String) {
        let mut given = self.0.lock();
        given.retain(|_, when| when.elapsed() < REMINDER);
        given.entry(warning).or_insert_with_key(|warning| {
            warn!("{warning}");
            Instant::now()
        });
    }
}
