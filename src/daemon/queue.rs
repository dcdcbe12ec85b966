//! Which names are in the inbox, and what each waits for. It does no I/O, and can be rebuilt from a
//! scan at any time. A name is never in two workers' hands, so its drops finish in their order.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::holds::Holds;
use super::task::{Ending, Hold, Report, Sighting, Task};
use super::{Setup, WINDOW};
use crate::pool::Budget;
use crate::report::journal::Record;
use crate::report::waiting::Waiting;
use crate::spool::{Name, Spelling, Spellings};

/// The kernel reports a close just before it counts the writer as gone, so look again soon.
const FIRST_RECHECK: Duration = Duration::from_micros(500);
const LONGEST_RECHECK: Duration = Duration::from_secs(1);

/// The most files whose reasons are shown to `status`.
const EXPLAINED: usize = 256;

/// How a file came to notice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notice {
    Scanned,
    Written,
    Renamed,
}

pub(super) struct Queue {
    entries: HashMap<Name, Entry>,
    ready: VecDeque<Name>,
    /// Large files with their sizes, in the order in which they get memory.
    hungry: VecDeque<(Name, u64)>,
    timers: BTreeMap<Timer, Name>,
    timers_set: u64,
    holds: Holds,
    budget: Budget,
    busy: usize,
}

/// When to look again, and a number that tells two equal instants apart.
type Timer = (Instant, u64);

struct Entry {
    state: State,
    /// While it is busy, those that were noticed since.
    spellings: Spellings,
    is_renamed: bool,
    found: Instant,
    /// Kept apart, since most files never wait.
    history: Option<Box<History>>,
}

#[derive(Clone, Copy)]
enum State {
    Ready,
    Busy { is_stirred: bool },
    Timed(Timer),
    Hungry,
    Parked,
}

#[derive(Default)]
struct History {
    reason: String,
    sighting: Option<Sighting>,
    rechecks: u32,
    /// Keeps a file that is written in many small parts from being read again after each.
    not_before: Option<Instant>,
    hold: Option<Hold>,
}

impl Queue {
    pub(super) fn new(budget: Budget) -> Self {
        let (entries, ready, hungry, timers, holds) = Default::default();
        Self { entries, ready, hungry, timers, timers_set: 0, holds, budget, busy: 0 }
    }

    /// Notes that there is such a file, and tells whether its name is new to the queue.
    pub(super) fn notice(&mut self, name: Name, spelling: Spelling, how: Notice) -> bool {
        let is_renamed = how == Notice::Renamed;
        let Some(entry) = self.entries.get_mut(&name) else {
            let (spellings, found) = (spelling.into(), Instant::now());
            let entry = Entry { state: State::Ready, spellings, is_renamed, found, history: None };
            self.entries.insert(name.clone(), entry);
            self.ready.push_back(name);
            return true;
        };
        entry.spellings = entry.spellings.with(spelling.into());
        if how != Notice::Scanned {
            entry.is_renamed = is_renamed;
            match entry.state {
                State::Busy { .. } => entry.state = State::Busy { is_stirred: true },
                State::Timed(timer) => {
                    let history = entry.history.get_or_insert_default();
                    history.rechecks = 0;
                    let soon = history.not_before.map_or(timer.0, |soon| soon.min(timer.0));
                    self.timers.remove(&timer);
                    self.set_timer(name, soon);
                }
                State::Ready | State::Hungry | State::Parked => {}
            }
        }
        false
    }

    /// The next task, if there is one and room for it.
    pub(super) fn next_task(&mut self, setup: &Arc<Setup>) -> Option<Task> {
        if self.busy >= WINDOW {
            return None;
        }
        let permit = self.hungry.front().and_then(|&(_, size)| self.budget.try_take(size));
        let name =
            if permit.is_some() { self.hungry.pop_front()?.0 } else { self.ready.pop_front()? };
        let entry = self.entries.get_mut(&name)?;
        entry.state = State::Busy { is_stirred: false };
        self.busy += 1;
        Some(Task {
            name,
            spellings: mem::take(&mut entry.spellings),
            is_renamed: entry.is_renamed,
            sighting: entry.history.as_ref().and_then(|history| history.sighting),
            permit,
            setup: Arc::clone(setup),
        })
    }

    /// Takes in the end of a task, and returns the record of a file that was finished.
    pub(super) fn conclude(&mut self, report: Report) -> Option<Record> {
        let Report { name, left, cost, ending } = report;
        let entry = self.entries.get_mut(&name)?;
        self.busy -= 1;
        entry.spellings = entry.spellings.with(left);
        let is_stirred = matches!(entry.state, State::Busy { is_stirred: true });
        let now = Instant::now();
        let (reason, until) = match ending {
            Ending::Finished(record) => {
                entry.is_renamed &= is_stirred;
                self.start_over(name, true);
                return Some(*record);
            }
            Ending::Void => {
                self.start_over(name, false);
                return None;
            }
            Ending::NeedsMemory(size) => {
                entry.state = State::Hungry;
                self.hungry.push_back((name, size));
                return None;
            }
            Ending::Held(hold) => {
                entry.state = State::Parked;
                let earlier = entry.history.get_or_insert_default().hold.replace(hold.clone());
                self.holds.park(&hold, name, earlier.as_ref() != Some(&hold), cost);
                if let Some(earlier) = earlier.filter(|earlier| *earlier != hold) {
                    self.holds.leave(&earlier, false);
                }
                return None;
            }
            Ending::HasWriter => {
                let history = entry.history.get_or_insert_default();
                let delay = (FIRST_RECHECK * (1 << history.rechecks.min(12))).min(LONGEST_RECHECK);
                history.rechecks += 1;
                ("a writer has it open".to_owned(), now + delay)
            }
            Ending::Unsettled { reason, sighting, until } => {
                entry.history.get_or_insert_default().sighting = Some(sighting);
                // Where no events come, only another look shows that the file has been completed.
                (reason, until.min(now + LONGEST_RECHECK.max(100 * cost)))
            }
        };
        let history = entry.history.get_or_insert_default();
        let not_before = now + (4 * cost).saturating_sub(FIRST_RECHECK).min(LONGEST_RECHECK);
        (history.reason, history.not_before) = (reason, Some(not_before));
        self.set_timer(name, if is_stirred { not_before.min(until) } else { until });
        None
    }

    /// Forgets a name's past, and the name too unless it has another file.
    fn start_over(&mut self, name: Name, is_finished: bool) {
        let Some(entry) = self.entries.get_mut(&name) else { return };
        let hold = entry.history.take().and_then(|history| history.hold);
        if entry.spellings.is_empty() {
            self.entries.remove(&name);
        } else {
            entry.found = Instant::now();
            self.make_ready(name);
        }
        if let Some(hold) = hold {
            for released in self.holds.leave(&hold, is_finished) {
                self.make_ready(released);
            }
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
        self.holds.due(now).into_iter().for_each(|name| self.make_ready(name));
    }

    pub(super) fn next_wake(&self) -> Option<Instant> {
        self.timers
            .keys()
            .next()
            .map(|&(at, _)| at)
            .into_iter()
            .chain(self.holds.next_probe())
            .min()
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn busy(&self) -> usize {
        self.busy
    }

    pub(super) fn held(&self) -> usize {
        self.holds.members()
    }

    /// Whether all that is left, if anything, needs somebody to mend the machine.
    pub(super) fn is_exhausted(&self) -> bool {
        self.holds.stuck() == self.len()
    }

    pub(super) fn oldest(&self) -> Duration {
        self.entries
            .values()
            .map(|entry| entry.found)
            .min()
            .map_or(Duration::ZERO, |it| it.elapsed())
    }

    pub(super) fn waiting(&self) -> Waiting {
        let reason = |(name, entry): (&Name, &Entry)| {
            let reason = match (entry.state, entry.history.as_deref()) {
                (State::Hungry, _) => "other large files have the memory",
                (_, Some(History { hold: Some(hold), .. })) => &hold.reason,
                (_, history) => &history?.reason,
            };
            Some((name.to_string(), reason.to_owned()))
        };
        let files = self.entries.iter().filter_map(reason).take(EXPLAINED).collect();
        Waiting { problems: self.holds.reasons(), files }
    }
}
