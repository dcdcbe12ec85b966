//! How long a repeated piece of work takes, so that it can be held to a share of the time.

use std::time::Duration;

/// The durations of the last two runs.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost([Duration; 2]);

impl Cost {
    pub(super) fn add(&mut self, took: Duration) {
        self.0 = [self.0[1], took];
    }

    pub(super) fn last(self) -> Duration {
        self.0[1]
    }

    /// One slow run does not count, since a network share may have hung or the daemon been paused.
    pub(super) fn usual(self) -> Duration {
        self.0[0].min(self.0[1])
    }

    /// The pause that holds a walk of a folder to a twentieth of the time. A folder that is always
    /// slow still gets its turn every few seconds, or half of the time.
    pub(super) fn pause(self) -> Duration {
        (20 * self.usual()).min(self.usual().max(Duration::from_secs(5)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_that_stays_slow_earns_a_longer_pause() {
        let mut cost = Cost::default();
        let pauses = [1, 1, 3000, 1, 100, 100, 3000, 3000, 9000, 9000].map(|milliseconds| {
            cost.add(Duration::from_millis(milliseconds));
            cost.pause().as_millis()
        });
        assert_eq!(pauses, [0, 20, 20, 20, 20, 2000, 2000, 5000, 5000, 9000]);
    }
}
