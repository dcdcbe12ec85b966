//! Files that the machine holds up. They wait in groups, by cause, and take turns to be tried again,
//! so that a full disk costs no more with 100,000 files than with one.
//!
//! This is a pure state machine: it does no I/O, and is told the time.

use std::collections::BTreeMap;
use std::mem;
use std::time::{Duration, Instant};

use super::cost::Cost;
use super::queued_job::{Hold, HoldKind};
use crate::spool::Name;

const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(5);

/// The time that one round of retries may take, when trying any one file shows whether the hold has
/// cleared for all.
const ROUND_TIME: Duration = Duration::from_millis(10);

/// After this many rounds, which take three seconds or more, a hold counts as lasting.
const LASTING: u32 = 5;

/// A held file's place in line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

/// What the log should say.
#[derive(Debug, PartialEq)]
pub(super) enum HoldChange {
    /// With the printable name of its first file.
    Began(Hold, String),
    Ended(Hold),
}

#[derive(Default)]
pub(super) struct Holds {
    groups: BTreeMap<Hold, Group>,
    /// The files whose turn has come.
    due: BTreeMap<Ticket, Name>,
    last_ticket: Ticket,
    changes: Vec<HoldChange>,
}

struct Group {
    waiting: BTreeMap<Ticket, Name>,
    /// The number of files that wait, are due, or are being tried again.
    members: usize,
    rounds: u32,
    next_round: Instant,
    cost: Cost,
}

impl Holds {
    /// Makes a file a member of `hold`, until it [leaves](Holds::leave). `earlier` held it last.
    pub(super) fn join(
        &mut self,
        hold: &Hold,
        earlier: Option<&Hold>,
        file: impl FnOnce() -> String,
        now: Instant,
    ) {
        // One shortage, as of descriptors, may fail a different call each time and so give a new
        // reason. The count of rounds carries over, so that the hold still comes to count as lasting.
        let earlier = earlier.filter(|earlier| earlier.kind == hold.kind);
        let rounds =
            earlier.and_then(|earlier| self.groups.get(earlier)).map_or(0, |group| group.rounds);
        let group = self.groups.entry(hold.clone()).or_insert_with(|| {
            self.changes.push(HoldChange::Began(hold.clone(), file()));
            let (waiting, cost) = Default::default();
            Group { waiting, members: 0, rounds, next_round: now, cost }
        });
        group.members += 1;
    }

    /// Puts a member at the end of the line, after an attempt that `took` this long.
    pub(super) fn wait(&mut self, hold: &Hold, name: Name, took: Duration, now: Instant) -> Ticket {
        self.last_ticket.0 += 1;
        if let Some(group) = self.groups.get_mut(hold) {
            group.cost.add(took);
            if group.waiting.is_empty() {
                group.next_round = now + group.delay();
            }
            group.waiting.insert(self.last_ticket, name);
        }
        self.last_ticket
    }

    /// Takes a member out of the line, so that it can be tried out of turn.
    pub(super) fn cancel(&mut self, hold: &Hold, ticket: Ticket) {
        self.due.remove(&ticket);
        if let Some(group) = self.groups.get_mut(hold) {
            group.waiting.remove(&ticket);
        }
    }

    /// Notes that `hold` no longer stops one member. If that was finished, the others are due too.
    pub(super) fn leave(&mut self, hold: &Hold, is_finished: bool) {
        let Some(group) = self.groups.get_mut(hold) else { return };
        group.members -= 1;
        if group.members == 0 {
            self.groups.remove(hold);
            self.changes.push(HoldChange::Ended(hold.clone()));
        } else if is_finished && hold.kind != HoldKind::Unreadable {
            group.rounds = 0;
            self.due.extend(mem::take(&mut group.waiting));
        }
    }

    /// Starts the rounds whose time has come.
    pub(super) fn wake(&mut self, now: Instant) {
        for (hold, group) in &mut self.groups {
            if group.next_round <= now && !group.waiting.is_empty() {
                let size = group.round_size(hold.kind);
                self.due.extend(std::iter::from_fn(|| group.waiting.pop_first()).take(size));
                group.rounds += 1;
                group.next_round = now + group.delay();
            }
        }
    }

    pub(super) fn take_due(&mut self) -> Option<Name> {
        self.due.pop_first().map(|(_, name)| name)
    }

    pub(super) fn next_round(&self) -> Option<Instant> {
        self.groups
            .values()
            .filter(|group| !group.waiting.is_empty())
            .map(|group| group.next_round)
            .min()
    }

    pub(super) fn take_changes(&mut self) -> Vec<HoldChange> {
        mem::take(&mut self.changes)
    }

    pub(super) fn reasons(&self) -> Vec<String> {
        self.groups.keys().map(|hold| hold.reason.to_string()).collect()
    }

    pub(super) fn members(&self) -> usize {
        self.groups.values().map(|group| group.members).sum()
    }

    /// The number of waiting files that will not get on until somebody helps.
    pub(super) fn stuck(&self) -> usize {
        let is_lasting = |(hold, group): &(&Hold, &Group)| {
            hold.kind != HoldKind::Temporary && group.rounds >= LASTING
        };
        self.groups.iter().filter(is_lasting).map(|(_, group)| group.waiting.len()).sum()
    }
}

impl Group {
    fn delay(&self) -> Duration {
        // An attempt that fails only after seconds of solving must not keep a core busy.
        (FIRST_DELAY * (1 << self.rounds.min(8))).min(LONGEST_DELAY).max(4 * self.cost.usual())
    }

    fn round_size(&self, kind: HoldKind) -> usize {
        let size = match kind {
            // No event tells of a chmod, and one file says nothing of the next. So as many are
            // tried as a tenth of the time allows.
            HoldKind::Unreadable => {
                (self.delay() / 10).div_duration_f64(self.cost.usual()).max(1.0)
            }
            _ => ROUND_TIME.div_duration_f64(self.cost.last()).clamp(1.0, 64.0),
        };
        size as usize
    }
}
