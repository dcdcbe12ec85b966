//! Measures `settle` in time that the daemon has really been running.
//!
//! When a machine or a container is paused, its writers are paused too, so a file that has not
//! changed since is no more likely to be complete. A step of the wall clock makes a new file look
//! old. This clock leaves pauses out, and remembers how long ago it noticed a pause or a step.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Mutex, MutexGuard};

/// A reading that comes this much later than expected shows a pause.
const LATE: Duration = Duration::from_millis(250);

/// The wall clock has been stepped if it gains this much between two readings.
const STEP: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct Clock(Arc<Mutex<State>>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    /// The time since the daemon started, less its pauses.
    pub(super) running: Duration,
    /// How far back the age of a file can be believed.
    pub(super) steady_for: Duration,
}

struct State {
    last: (Instant, SystemTime),
    /// The latest time at which the next reading is expected. `None` while the daemon starts.
    due: Option<Instant>,
    reading: Reading,
}

impl Clock {
    pub(super) fn start() -> Self {
        Self(Arc::new(Mutex::new(State::new(Instant::now(), SystemTime::now()))))
    }

    pub(super) fn read(&self) -> Reading {
        self.state().read(Instant::now(), SystemTime::now())
    }

    /// Says that the daemon is running now, and will say so again by `wake`.
    pub(super) fn sleep_until(&self, wake: Instant) {
        let mut state = self.state();
        state.read(Instant::now(), SystemTime::now());
        state.due = Some(wake);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }
}

impl State {
    fn new(now: Instant, wall: SystemTime) -> Self {
        let reading = Reading { running: Duration::ZERO, steady_for: Duration::MAX };
        Self { last: (now, wall), due: None, reading }
    }

    fn read(&mut self, now: Instant, wall: SystemTime) -> Reading {
        let gap = now - self.last.0;
        let was_paused = self.due.is_some_and(|due| now > due.max(self.last.0) + LATE);
        // A step back only makes files look younger, which is safe.
        let was_stepped = wall.duration_since(self.last.1).is_ok_and(|it| it > gap + STEP);
        let Reading { running, steady_for } = self.reading;
        self.last = (now, wall);
        self.reading = Reading {
            running: if was_paused { running } else { running + gap },
            steady_for: match was_paused || was_stepped {
                true => Duration::ZERO,
                false => steady_for.saturating_add(gap),
            },
        };
        self.reading
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_are_left_out_and_steps_are_noticed() {
        let (start, wall, seconds) = (Instant::now(), SystemTime::now(), Duration::from_secs);
        let mut state = State::new(start, wall);
        let mut read = |due, now, wall_now| {
            state.due = Some(start + seconds(due));
            let reading = state.read(start + seconds(now), wall + seconds(wall_now));
            (reading.running.as_secs(), reading.steady_for.as_secs())
        };
        assert_eq!(read(1, 1, 1), (1, u64::MAX));
        assert_eq!(read(2, 60, 60), (1, 0), "a pause");
        assert_eq!(read(61, 61, 61), (2, 1));
        assert_eq!(read(62, 62, 3600), (3, 0), "a step forward");
        assert_eq!(read(63, 63, 63), (4, 1), "a step back");
    }
}
