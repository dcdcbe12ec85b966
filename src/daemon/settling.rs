//! Decides whether a file that no writer is known to have open may yet get more bytes.
//!
//! A file that is plainly whole is answered at once. Any other must stay unchanged for `settle`.

use std::time::Duration;

use super::clock::Reading;
use crate::job::Outcome;
use crate::stamp::Stamp;
use crate::text;

/// An empty file waits this many times `settle`: scanners create a file long before they fill it.
const EMPTY_FACTOR: u32 = 10;

/// A version of a file, and the running time of the daemon at which it was first seen.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    stamp: Stamp,
    since: Duration,
}

/// What is known about a file's past.
pub(super) struct Evidence {
    pub(super) stamp: Stamp,
    /// The time since it changed, by its file system's clock.
    pub(super) age: Duration,
    pub(super) is_renamed: bool,
    pub(super) earlier: Option<Sighting>,
}

/// How sure the daemon is that no more bytes will come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrival {
    /// It was written in place a moment ago, and the writer may come back.
    Fresh,
    /// It was moved into place a moment ago, as careful writers do with a finished file.
    Renamed,
    /// It has been unchanged for long enough.
    Settled,
}

pub(super) struct Settling {
    arrival: Arrival,
    sighting: Sighting,
    needed: Duration,
    remaining: Duration,
}

/// A file that must wait. It counts as complete if it stays unchanged for `remaining`.
pub(super) struct Unsettled {
    pub(super) reason: String,
    pub(super) sighting: Option<Sighting>,
    pub(super) remaining: Duration,
}

impl Settling {
    pub(super) fn new(evidence: Evidence, settle: Duration, now: Reading) -> Self {
        let Evidence { stamp, age, is_renamed, earlier } = evidence;
        let earlier = earlier.filter(|sighting| sighting.stamp == stamp);
        let sighting = earlier.unwrap_or(Sighting { stamp, since: now.running });
        let unchanged_for = age.min(now.steady_for).max(now.running - sighting.since);
        let needed = if stamp.size() == 0 { EMPTY_FACTOR * settle } else { settle };
        let remaining = needed.saturating_sub(unchanged_for);
        let arrival = match (remaining.is_zero(), is_renamed && stamp.size() > 0) {
            (true, _) => Arrival::Settled,
            (false, true) => Arrival::Renamed,
            (false, false) => Arrival::Fresh,
        };
        Self { arrival, sighting, needed, remaining }
    }

    /// Lets an input be solved, unless solving it cannot show that it is whole.
    pub(super) fn allow_solving(
        &self,
        has_grammar: bool,
        bytes: &[u8],
    ) -> Result<(), Box<Unsettled>> {
        match (self.arrival, has_grammar) {
            (Arrival::Fresh, false) => {
                Err(self.wait("its problem has no grammar to show that it is complete"))
            }
            // A grammar cannot see that the last number has lost some of its digits.
            (Arrival::Fresh | Arrival::Renamed, true) if !text::ends_in_line_break(bytes) => {
                Err(self.wait("it does not end in a line break"))
            }
            _ => Ok(()),
        }
    }

    /// Lets a solution be judged or a set be solved, neither of which can show that it is whole.
    pub(super) fn allow_long_job(&self) -> Result<(), Box<Unsettled>> {
        match self.arrival {
            Arrival::Fresh => Err(self.wait("it has no grammar to show that it is complete")),
            Arrival::Renamed | Arrival::Settled => Ok(()),
        }
    }

    /// Lets `outcome` stand, unless it blames a file that more bytes may yet mend.
    pub(super) fn allow(&self, outcome: &Outcome) -> Result<(), Box<Unsettled>> {
        match &outcome.result {
            Err(refusal) if refusal.cause.is_bad_input() => {
                self.allow_refusing(&refusal.diagnostic.to_string())
            }
            _ => Ok(()),
        }
    }

    /// Lets an input be refused for this `fault`, unless more bytes may yet mend it.
    pub(super) fn allow_refusing(&self, fault: &str) -> Result<(), Box<Unsettled>> {
        if self.arrival == Arrival::Settled { Ok(()) } else { Err(self.wait(fault)) }
    }

    fn wait(&self, why: &str) -> Box<Unsettled> {
        let reason =
            format!("may be unfinished, so it must stay unchanged for {:?}: {why}", self.needed);
        Box::new(Unsettled { reason, sighting: Some(self.sighting), remaining: self.remaining })
    }
}
