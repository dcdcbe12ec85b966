//! Files that the machine holds up. They wait together, by cause, and only a few are tried at a
//! time, so that a full disk costs no more with 100,000 files than with one.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use log::{info, warn};

use super::task::Hold;
use crate::spool::Name;

const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(5);

/// The work that a round of probes may cost. Files take turns, since some may be past the hold.
const PROBE_TIME: Duration = Duration::from_millis(10);

/// After this many rounds of probes, which take three seconds or more, a hold counts as lasting.
const LASTING: u32 = 5;

#[derive(Default)]
pub(super) struct Holds(HashMap<Hold, Group>);

struct Group {
    parked: VecDeque<Name>,
    /// Those that are parked, and those that are being tried again.
    members: usize,
    rounds: u32,
    next_probe: Instant,
    /// Of the last attempt.
    cost: Duration,
}

impl Holds {
    /// Parks a file. `is_new` says that it is no member of this hold yet.
    pub(super) fn park(&mut self, hold: &Hold, name: Name, is_new: bool, cost: Duration) {
        let group = self.0.entry(hold.clone()).or_insert_with(|| {
            warn!("{}; {name} and any others stay queued until this clears", hold.reason);
            Group {
                parked: VecDeque::new(),
                members: 0,
                rounds: 0,
                next_probe: Instant::now(),
                cost,
            }
        });
        if group.parked.is_empty() {
            group.next_probe = Instant::now() + group.delay();
        }
        group.parked.push_back(name);
        group.members += usize::from(is_new);
        group.cost = cost;
    }

    /// Notes that a member has got past `hold`. If it was finished, returns the others to be tried.
    pub(super) fn leave(&mut self, hold: &Hold, is_finished: bool) -> VecDeque<Name> {
        let Some(group) = self.0.get_mut(hold) else { return VecDeque::new() };
        group.members -= 1;
        if group.members == 0 {
            info!("no longer held up by this: {}", hold.reason);
            self.0.remove(hold);
        } else if is_finished {
            group.rounds = 0;
            return std::mem::take(&mut group.parked);
        }
        VecDeque::new()
    }

    /// The files whose turn it is to be tried.
    pub(super) fn due(&mut self, now: Instant) -> Vec<Name> {
        let mut probes = Vec::new();
        for group in self.0.values_mut().filter(|it| it.next_probe <= now && !it.parked.is_empty())
        {
            let affordable = PROBE_TIME.div_duration_f64(group.cost).clamp(1.0, 64.0) as usize;
            probes.extend(group.parked.drain(..affordable.min(group.parked.len())));
            group.rounds += 1;
            group.next_probe = now + group.delay();
        }
        probes
    }

    pub(super) fn next_probe(&self) -> Option<Instant> {
        self.0.values().filter(|group| !group.parked.is_empty()).map(|it| it.next_probe).min()
    }

    pub(super) fn reasons(&self) -> Vec<String> {
        let mut reasons: Vec<_> = self.0.keys().map(|hold| hold.reason.to_string()).collect();
        reasons.sort();
        reasons
    }

    pub(super) fn members(&self) -> usize {
        self.0.values().map(|group| group.members).sum()
    }

    /// The number of parked files that will not get on until somebody helps.
    pub(super) fn stuck(&self) -> usize {
        let lasting =
            self.0.iter().filter(|(hold, group)| !hold.is_passing && group.rounds >= LASTING);
        lasting.map(|(_, group)| group.parked.len()).sum()
    }
}

impl Group {
    fn delay(&self) -> Duration {
        // An attempt that fails only after seconds of solving must not keep a core busy.
        (FIRST_DELAY * (1 << self.rounds.min(8))).min(LONGEST_DELAY).max(4 * self.cost)
    }
}
