//! Runs many solutions on a cluster's workers.
//!
//! A solution keeps one slot from its first test to its last, so it is compiled once. After each
//! test it also takes slots that no other solution waits for: any on a worker that has built it,
//! and one on a further worker only if the tests that are left are worth another compilation.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::remote::{Failure, Offer, Shipment, Slot};
use super::remote_results::{NotRun, RemoteResults};
use super::schedule::{Entry, Runs, Schedule};
use super::sheet::Sheet;
use crate::package::Verdict;
use crate::sync::lock;
use crate::toolchain::BuildError;

/// What a build is taken to cost at the least, since the first worker may have had it in its cache.
const SHORTEST_BUILD: Duration = Duration::from_millis(250);

/// The same as [`run_all`](super::board::run_all), whose entries' juries have joined the cluster.
pub(super) fn run_all(entries: &[Entry], schedule: Schedule) -> io::Result<Vec<Option<Runs>>> {
    let mut done =
        Schedule { progress: &(), ..schedule }.each(entries, |it| Ok(run(it, schedule)))?;
    done.resize(entries.len(), None);
    Ok(done)
}

fn run(entry: &Entry, schedule: Schedule) -> Option<Runs> {
    let mut sheet = Sheet::new(entry, schedule.progress);
    let not_run = match begin(entry, &mut sheet.runs) {
        Err(not_run) => Some(not_run),
        Ok((results, slot)) => {
            sheet.recall(|test| results.recall(test));
            let state = Mutex::new(State::new(sheet));
            let spread = Spread { results, schedule, state };
            thread::scope(|scope| spread.work(scope, slot, false));
            let state = spread.state.into_inner().unwrap_or_else(PoisonError::into_inner);
            sheet = state.sheet;
            state.not_run
        }
    };
    if let Some(not_run) = not_run {
        let runs = &mut sheet.runs;
        match not_run {
            NotRun::Rejected(why, origin) => {
                (runs.not_run, runs.origin) = (Some((Verdict::CompileError, why)), origin);
            }
            NotRun::Unready(why) => runs.give_up(&why),
            // What no worker has may be the language of the checker.
            NotRun::Failed(Failure::Impossible(why)) => match entry.jury.ready() {
                Ok(()) => runs.not_run = Some((Verdict::Skipped, why)),
                Err(unready) => runs.give_up(unready),
            },
            NotRun::Failed(_) if schedule.stop.is_raised() => return None,
            NotRun::Failed(failure) => runs.fail(io::Error::from(failure).to_string()),
        }
        runs.tests.fill(None);
    }
    sheet.is_complete().then(|| sheet.finish())
}

fn begin<'a>(entry: &Entry<'a>, runs: &mut Runs) -> Result<(RemoteResults<'a>, Slot<'a>), NotRun> {
    let Entry { jury, solution, time, .. } = *entry;
    let remote = match (jury.unready(), &jury.remote) {
        (Some(why), _) => return Err(NotRun::Unready(why.clone())),
        (None, Some(remote)) => remote,
        (None, None) => {
            return Err(Failure::Machine(io::Error::other("the jury has no workers")).into());
        }
    };
    let shipment = Shipment::of(&jury.toolchain, "", &jury.with_included(solution));
    let shipment = shipment.map_err(|error| match error {
        BuildError::Rejected(why) => NotRun::Rejected(why, None),
        BuildError::NotInstalled(why) => Failure::Impossible(why).into(),
        BuildError::Machine(error) => Failure::Machine(error).into(),
    })?;
    let needs = remote.needs_to_judge(Some(&shipment));
    let slot = remote.slot(&needs)?;
    runs.language = Some(shipment.requirements.language);
    Ok((RemoteResults::open(jury, remote, shipment.program, Arc::clone(&needs), time), slot))
}

/// One solution, on all the slots that it has.
struct Spread<'a> {
    results: RemoteResults<'a>,
    schedule: Schedule<'a>,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    sheet: Sheet<'a>,
    not_run: Option<NotRun>,
    slots: usize,
    /// The workers that have built it, or are about to.
    builders: HashSet<u64>,
    build_time: Duration,
    /// How many tests have been run, and how long they took together.
    pace: (u32, Duration),
}

impl<'a> Spread<'a> {
    /// Runs tests on `slot` until none is left, or another solution needs a slot that `is_spare`.
    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>, slot: Slot<'a>, is_spare: bool) {
        let mut slot = Some(slot);
        while let Some(test) =
            self.take_test(is_spare && slot.as_ref().is_some_and(Slot::is_wanted))
        {
            self.take_spare_slots(scope);
            let start = Instant::now();
            let ran = self.results.on(test, &mut slot);
            let mut state = lock(&self.state);
            match ran {
                Ok((run, build_time)) => {
                    state.sheet.note(test, run);
                    if let Some(build_time) = build_time {
                        state.builders.extend(slot.as_ref().map(|slot| slot.worker.id));
                        state.note_pace(start.elapsed(), build_time);
                    }
                }
                Err(not_run) => drop(state.not_run.get_or_insert(not_run)),
            }
        }
    }

    /// `None` ends the caller's work. The last of a solution's slots is never given up.
    fn take_test(&self, is_slot_wanted: bool) -> Option<usize> {
        let mut state = lock(&self.state);
        let must_end = state.not_run.is_some()
            || self.schedule.stop.is_raised()
            || (is_slot_wanted && state.slots > 1);
        let test = if must_end { None } else { state.sheet.take_test() };
        state.slots -= usize::from(test.is_none());
        test
    }

    fn take_spare_slots<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let mut state = lock(&self.state);
        // Counting the tests walks them all, so it waits until there is a slot to be had.
        if state.pace.0 == 0 || !self.results.has_spare_slot() {
            return;
        }
        let left = state.sheet.tests_left();
        for _ in 0..left {
            let Some(slot) = self.results.spare_slot(|it| state.is_worth(it, left)) else { break };
            state.builders.insert(slot.worker.id);
            let helper =
                thread::Builder::new().spawn_scoped(scope, || self.work(scope, slot, true));
            state.slots += usize::from(helper.is_ok());
        }
    }
}

impl<'a> State<'a> {
    fn new(sheet: Sheet<'a>) -> Self {
        let (builders, pace) = Default::default();
        Self { sheet, not_run: None, slots: 1, builders, build_time: SHORTEST_BUILD, pace }
    }

    fn note_pace(&mut self, whole: Duration, build_time: Duration) {
        self.build_time = self.build_time.max(build_time);
        self.pace = (self.pace.0 + 1, self.pace.1 + whole.saturating_sub(build_time));
    }

    /// Whether a slot on `worker` would do more for the `left` tests than it costs.
    fn is_worth(&self, worker: &Offer, left: usize) -> bool {
        let share = (self.pace.1 / self.pace.0).mul_f64(left as f64 / (self.slots + 1) as f64);
        self.builders.contains(&worker.id) || share > self.build_time
    }
}
