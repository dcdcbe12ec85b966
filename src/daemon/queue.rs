//! Which names are in the inbox, and what each waits for. A name is never in two workers' hands, so
//! its drops finish in their order.
//!
//! This is a pure state machine: it does no I/O, and is told the time. A scan can rebuild it.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::mem;
use std::time::{Duration, Instant};

use super::holds::{HoldChange, Holds, Ticket};
use super::queued_job::{Hold, JobEnd, JobResult, QueuedJob};
use super::settling::Sighting;
use crate::budget::{Budget, Permit};
use crate::fair_queue::{FairQueue, Submitter};
use crate::report::journal::Record;
use crate::report::waiting::Waiting;
use crate::spool::{Name, Spelling, Spellings};

/// The most jobs that are out at once. Every channel has room for all of them.
pub(super) const WINDOW: usize = 4096;

/// The most jobs for held files that are out at once, so that few are ahead of a new drop.
const RETRY_WINDOW: usize = 64;

/// The most long jobs that one group of submitters, and one submitter, may have in hand at once.
const SEATS_OF_A_GROUP: usize = 24;
const SEATS_OF_ONE: usize = 8;

/// The kernel reports a close just before it counts the writer as gone, so look again soon.
const FIRST_RECHECK: Duration = Duration::from_micros(500);
const LONGEST_RECHECK: Duration = Duration::from_secs(1);

/// A reload may open the class sooner.
const EARLY_RECHECK: Duration = Duration::from_secs(5);

/// The most files whose reasons are shown to `status`.
const MOST_EXPLAINED: usize = 256;

/// How the daemon learnt of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notice {
    Scanned,
    Written,
    Renamed,
}

pub(super) struct Queue {
    entries: HashMap<Name, QueuedName>,
    ready: VecDeque<Name>,
    /// Large files with the bytes that they need, in the order in which they get them.
    awaiting_memory: VecDeque<(Name, u64)>,
    /// The first such file's request. It keeps that file's place in the budget's line, which the
    /// tests of sets also use.
    asked_for: Option<Permit>,
    awaiting_seat: FairQueue<Name>,
    /// The long jobs in hand.
    seated: HashMap<Name, Submitter>,
    seats: usize,
    timers: BTreeMap<Timer, Name>,
    timers_set: u64,
    holds: Holds,
    budget: Budget,
    busy: usize,
    busy_retries: usize,
}

/// When to look again, and a number that tells two equal instants apart.
type Timer = (Instant, u64);

struct QueuedName {
    state: State,
    /// The files of this name. While a job is out, only those that were noticed since.
    spellings: Spellings,
    is_renamed: bool,
    found: Instant,
    /// Boxed, since most files never wait.
    history: Option<Box<History>>,
}

#[derive(Clone, Copy)]
enum State {
    Ready,
    /// A job is out. After an event, its result may be about an older state of the file.
    Busy {
        had_event: bool,
        is_retry: bool,
    },
    Timed(Timer),
    AwaitingMemory,
    AwaitingSeat,
    Held(Ticket),
}

#[derive(Default)]
struct History {
    reason: String,
    sighting: Option<Sighting>,
    rechecks: u32,
    /// Keeps a file that is written in many small parts from being read again after each.
    not_before: Option<Instant>,
    hold: Option<Hold>,
    /// Whether it waits for its class to open, and so is neither stuck nor worth waiting for.
    is_early: bool,
}

impl Queue {
    /// No more than `seats` long jobs are in hand at once.
    pub(super) fn new(budget: Budget, seats: usize) -> Self {
        let (entries, ready, awaiting_memory, timers, holds) = Default::default();
        let (timers_set, busy, busy_retries) = (0, 0, 0);
        Self {
            entries,
            ready,
            awaiting_memory,
            asked_for: None,
            awaiting_seat: FairQueue::default(),
            seated: HashMap::new(),
            seats,
            timers,
            timers_set,
            holds,
            budget,
            busy,
            busy_retries,
        }
    }

    /// Notes that there is such a file, and tells whether its name is new to the queue.
    pub(super) fn notice(
        &mut self,
        name: Name,
        spelling: Spelling,
        how: Notice,
        now: Instant,
    ) -> bool {
        let is_renamed = how == Notice::Renamed;
        let Some(entry) = self.entries.get_mut(&name) else {
            let (state, spellings) = (State::Ready, spelling.into());
            let entry = QueuedName { state, spellings, is_renamed, found: now, history: None };
            self.entries.insert(name.clone(), entry);
            self.ready.push_back(name);
            return true;
        };
        entry.spellings = entry.spellings.with(spelling.into());
        if how == Notice::Scanned {
            return false;
        }
        entry.is_renamed = is_renamed;
        match (&mut entry.state, entry.history.as_deref_mut()) {
            (State::Busy { had_event, .. }, _) => *had_event = true,
            (&mut State::Timed(timer), Some(history)) => {
                history.rechecks = 0;
                let soon = history.not_before.map_or(timer.0, |soon| soon.min(timer.0));
                self.timers.remove(&timer);
                self.set_timer(name, soon);
            }
            // This is a new drop, which may not have the old one's fault.
            (&mut State::Held(ticket), Some(History { hold: Some(hold), .. })) => {
                self.holds.cancel(hold, ticket);
                self.make_ready(name);
            }
            _ => {}
        }
        false
    }

    /// The next job, if there is one and room for it. Held files come after all others.
    pub(super) fn next_job(&mut self) -> Option<QueuedJob> {
        if self.busy >= WINDOW {
            return None;
        }
        if let Some(&(_, bytes)) = self.awaiting_memory.front() {
            self.asked_for.get_or_insert_with(|| self.budget.ask(bytes));
        }
        let permit = self.asked_for.take_if(|permit| permit.is_granted());
        let (name, is_retry) = if permit.is_some() {
            (self.awaiting_memory.pop_front()?.0, false)
        } else if let Some(name) = self.fill_a_seat().or_else(|| self.ready.pop_front()) {
            (name, false)
        } else if self.busy_retries < RETRY_WINDOW {
            (self.holds.take_due()?, true)
        } else {
            return None;
        };
        let entry = self.entries.get_mut(&name)?;
        entry.state = State::Busy { had_event: false, is_retry };
        self.busy += 1;
        self.busy_retries += usize::from(is_retry);
        Some(QueuedJob {
            seat: self.seated.get(&name).copied(),
            name,
            spellings: mem::take(&mut entry.spellings),
            is_renamed: entry.is_renamed,
            sighting: entry.history.as_ref().and_then(|history| history.sighting),
            permit,
        })
    }

    fn fill_a_seat(&mut self) -> Option<Name> {
        if self.seated.len() >= self.seats {
            return None;
        }
        let has_room = |submitter: Submitter| {
            let of_group = self.seated.values().filter(|other| other.shares_group_with(submitter));
            of_group.clone().count() < SEATS_OF_A_GROUP
                && of_group.filter(|&&other| other == submitter).count() < SEATS_OF_ONE
        };
        let (submitter, name) = self.awaiting_seat.pop(has_room)?;
        self.seated.insert(name.clone(), submitter);
        Some(name)
    }

    /// Takes in the result of a job, and returns the record of a file that was finished.
    pub(super) fn conclude(&mut self, result: JobResult, now: Instant) -> Option<Record> {
        let JobResult { name, left, took, end } = result;
        let entry = self.entries.get_mut(&name)?;
        let State::Busy { had_event, is_retry } = entry.state else { return None };
        self.seated.remove(&name);
        self.busy -= 1;
        self.busy_retries -= usize::from(is_retry);
        entry.spellings = entry.spellings.with(left);
        let is_early = matches!(end, JobEnd::Early(..));
        if let Some(history) =
            entry.history.as_mut().filter(|history| history.is_early && !is_early)
        {
            (history.is_early, entry.found) = (false, now);
        }
        let (reason, delay) = match end {
            JobEnd::Finished(record) => {
                entry.is_renamed &= had_event;
                self.start_over(name, true, now);
                return Some(*record);
            }
            JobEnd::Undecided => {
                self.start_over(name, false, now);
                return None;
            }
            JobEnd::NeedsMemory(bytes) => {
                entry.state = State::AwaitingMemory;
                self.awaiting_memory.push_back((name, bytes));
                return None;
            }
            JobEnd::NeedsSeat(submitter) => {
                entry.state = State::AwaitingSeat;
                self.awaiting_seat.push(submitter, name);
                return None;
            }
            JobEnd::Held(hold) => {
                let earlier = entry.history.get_or_insert_default().hold.replace(hold.clone());
                if earlier.as_ref() != Some(&hold) {
                    let extension = entry.spellings.iter().next().map_or("in", Spelling::extension);
                    self.holds.join(&hold, earlier.as_ref(), || name.shown_as(extension), now);
                    earlier.inspect(|earlier| self.holds.leave(earlier, false));
                }
                if had_event {
                    self.make_ready(name);
                } else {
                    entry.state = State::Held(self.holds.wait(&hold, name, took, now));
                }
                return None;
            }
            JobEnd::HasWriter => {
                let history = entry.history.get_or_insert_default();
                let delay = (FIRST_RECHECK * (1 << history.rechecks.min(12))).min(LONGEST_RECHECK);
                history.rechecks += 1;
                ("a writer has it open".to_owned(), delay)
            }
            JobEnd::Early(reason, remaining) => {
                entry.history.get_or_insert_default().is_early = true;
                (reason, remaining.min(EARLY_RECHECK))
            }
            JobEnd::Unsettled(unsettled) => {
                entry.history.get_or_insert_default().sighting = unsettled.sighting;
                // Where no events come, only another look shows that the file has been completed.
                (unsettled.reason, unsettled.remaining.min(LONGEST_RECHECK.max(100 * took)))
            }
        };
        let history = entry.history.get_or_insert_default();
        let pause = (4 * took).saturating_sub(FIRST_RECHECK).min(LONGEST_RECHECK);
        (history.reason, history.not_before) = (reason, Some(now + pause));
        history.hold.take().inspect(|hold| self.holds.leave(hold, false));
        self.set_timer(name, now + if had_event { pause.min(delay) } else { delay });
        None
    }

    /// Forgets a name's past, and the name too unless it has another file.
    fn start_over(&mut self, name: Name, is_finished: bool, now: Instant) {
        let Some(entry) = self.entries.get_mut(&name) else { return };
        if let Some(hold) = entry.history.take().and_then(|history| history.hold) {
            self.holds.leave(&hold, is_finished);
        }
        if entry.spellings.is_empty() {
            self.entries.remove(&name);
        } else {
            entry.found = now;
            self.make_ready(name);
        }
    }

    fn make_ready(&mut self, name: Name) {
        if let Some(entry) = self.entries.get_mut(&name) {
            entry.state = State::Ready;
            self.ready.push_back(name);
        }
    }

    fn set_timer(&mut self, name: Name, at: Instant) {
        if let Some(entry) = self.entries.get_mut(&name) {
            self.timers_set += 1;
            entry.state = State::Timed((at, self.timers_set));
            self.timers.insert((at, self.timers_set), name);
        }
    }

    /// Makes ready those that have waited long enough.
    pub(super) fn wake(&mut self, now: Instant) {
        while let Some(timer) = self.timers.first_entry().filter(|timer| timer.key().0 <= now) {
            let name = timer.remove();
            self.make_ready(name);
        }
        self.holds.wake(now);
    }

    pub(super) fn next_wake(&self) -> Option<Instant> {
        let timer = self.timers.keys().next().map(|&(at, _)| at);
        timer.into_iter().chain(self.holds.next_round()).min()
    }

    pub(super) fn take_hold_changes(&mut self) -> Vec<HoldChange> {
        self.holds.take_changes()
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn busy(&self) -> usize {
        self.busy
    }

    /// Whether a file waits for memory that a set may free at any moment, with no result to say so.
    pub(super) fn awaits_memory_from_a_set(&self) -> bool {
        self.asked_for.is_some() && !self.seated.is_empty()
    }

    pub(super) fn held(&self) -> usize {
        self.holds.members()
    }

    /// Whether all that is left, if anything, needs somebody to mend the machine, or its class to open.
    pub(super) fn is_exhausted(&self) -> bool {
        self.busy == 0 && self.ready.is_empty() && self.holds.stuck() == self.due_count()
    }

    /// The names that do not wait for their class to open.
    pub(super) fn due_count(&self) -> usize {
        self.due().count()
    }

    fn due(&self) -> impl Iterator<Item = (&Name, &QueuedName)> {
        self.entries
            .iter()
            .filter(|(_, entry)| !entry.history.as_ref().is_some_and(|history| history.is_early))
    }

    /// The name that has waited longest, as [`Queue::waiting`] shows it, and for how long.
    pub(super) fn oldest(&self, now: Instant) -> Option<(String, Duration)> {
        let (name, entry) = self.due().min_by_key(|(_, entry)| entry.found)?;
        Some((name.to_string(), now - entry.found))
    }

    pub(super) fn waiting(&self) -> Waiting {
        let reason = |(name, entry): (&Name, &QueuedName)| {
            let reason = match (entry.state, entry.history.as_deref()) {
                (State::AwaitingMemory, _) => "other large files have the memory",
                (_, Some(History { hold: Some(hold), .. })) => &hold.reason,
                (State::AwaitingSeat, _) => "other solutions and sets are ahead of it",
                _ if self.seated.contains_key(name) => "it is being worked on",
                (_, history) => &history?.reason,
            };
            Some((name.to_string(), reason.to_owned()))
        };
        let files = self.entries.iter().filter_map(reason).take(MOST_EXPLAINED).collect();
        Waiting { problems: self.holds.reasons(), files, ..Waiting::default() }
    }
}

#[cfg(test)]
mod tests;
