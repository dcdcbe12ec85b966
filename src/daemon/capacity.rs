//! How many solutions and sets fit the limit on open files.

use rustix::process::{Resource, getrlimit};

/// The most long jobs that are in hand at once, however high the limit.
pub(super) const MOST_SEATS: usize = 32;

/// The open files of the daemon at rest, with room for a commit and a scan.
const FILES_OF_THE_DAEMON: usize = 24;

/// The open files of a job that waits for its turn: its file, its copy, and an archive or two.
const FILES_PER_SEAT: usize = 6;

/// The open files of a running test, which may have a solution and an interactor.
const FILES_PER_TEST: usize = 24;

/// Each is at least one. If even that does not fit, the job is held until the limit is raised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Capacity {
    /// How many jobs are in hand at once.
    pub(super) seats: usize,
    /// How many of their tests run at once.
    pub(super) cpus: usize,
}

impl Capacity {
    pub(super) fn of_this_process(cpus: usize) -> Self {
        let limit = getrlimit(Resource::Nofile).current.and_then(|limit| limit.try_into().ok());
        Self::within(limit.unwrap_or(usize::MAX), cpus)
    }

    fn within(open_files: usize, cpus: usize) -> Self {
        let free = open_files.saturating_sub(FILES_OF_THE_DAEMON);
        let cpus = cpus.min(free / (FILES_PER_TEST + FILES_PER_SEAT)).max(1);
        let seats = free.saturating_sub(cpus * FILES_PER_TEST) / FILES_PER_SEAT;
        Self { seats: seats.clamp(1, MOST_SEATS), cpus }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_low_limit_takes_seats_and_cpus_away() {
        assert_eq!(Capacity::within(1024, 16), Capacity { seats: 32, cpus: 16 });
        assert_eq!(Capacity::within(128, 16), Capacity { seats: 5, cpus: 3 });
        assert_eq!(Capacity::within(16, 16), Capacity { seats: 1, cpus: 1 });
    }
}
