//! Runs many solutions on their tests, on all the workers.
//!
//! A worker builds a solution and goes through its tests in order, so that it runs none which a
//! failure has made needless. Only when no solution is left to begin does it help with another's.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use super::results::Results;
use super::schedule::{Entry, Runs, Schedule};
use super::sheet::Sheet;
use super::spread;
use super::test_run::TestRun;
use crate::package::Verdict;
use crate::sync::lock;
use crate::toolchain::BuildError;

/// Returns `None` for each entry that the stop kept from its end. A fault of the machine costs the
/// entry that met it, and is an error only if no entry could be judged.
pub(crate) fn run_all(entries: &[Entry], schedule: Schedule) -> io::Result<Vec<Option<Runs>>> {
    let tests: usize = entries.iter().map(|entry| entry.jury.package.tests.len()).sum();
    schedule.progress.expect(tests);
    let done = match schedule.cluster {
        Some(_) => spread::run_all(entries, schedule)?,
        None => run_here(entries, schedule, schedule.workers.min(tests.max(1)))?,
    };
    let errors: Option<Vec<_>> =
        done.iter().map(|runs| runs.as_ref()?.machine_error.as_deref()).collect();
    match errors.as_deref() {
        Some([first, ..]) => Err(io::Error::other(*first)),
        _ => Ok(done),
    }
}

fn run_here(
    entries: &[Entry],
    schedule: Schedule,
    workers: usize,
) -> io::Result<Vec<Option<Runs>>> {
    let done = vec![None; entries.len()];
    let state = Mutex::new(State { begun: 0, building: 0, open: Vec::new(), done });
    let board = Board { entries, schedule, state, changed: Condvar::new() };
    thread::scope(|scope| {
        let spawn = |number| {
            let worker = thread::Builder::new().name(format!("worker-{number}"));
            worker.spawn_scoped(scope, || board.work()).map(drop)
        };
        // Fewer workers only take longer.
        spawn(0).map(|()| drop((1..workers).try_for_each(spawn)))
    })?;
    Ok(board.state.into_inner().unwrap_or_else(PoisonError::into_inner).done)
}

struct Board<'a> {
    entries: &'a [Entry<'a>],
    schedule: Schedule<'a>,
    state: Mutex<State<'a>>,
    /// Notified when a build ends.
    changed: Condvar,
}

struct State<'a> {
    /// How many entries have been taken up.
    begun: usize,
    building: usize,
    open: Vec<Open<'a>>,
    done: Vec<Option<Runs>>,
}

/// An entry that is built, and has tests to run or in hand.
struct Open<'a> {
    entry: usize,
    results: Arc<Results<'a>>,
    sheet: Sheet<'a>,
}

enum Task<'a> {
    Build(usize),
    Test { entry: usize, test: usize, results: Arc<Results<'a>> },
}

impl<'a> Board<'a> {
    fn work(&self) {
        let mut own = None;
        while let Some(task) = self.next_task(own) {
            match task {
                Task::Build(entry) => {
                    own = Some(entry);
                    let _building = Building(self);
                    self.build(entry);
                }
                Task::Test { entry, test, results } => self.record(entry, test, results.on(test)),
            }
        }
    }

    /// A test of the entry that this worker has built, or else a new entry, or else any test.
    fn next_task(&self, own: Option<usize>) -> Option<Task<'a>> {
        let mut state = self.state();
        while !self.schedule.stop.is_raised() {
            let own = state.open.iter_mut().find(|open| Some(open.entry) == own);
            if let Some(task) = own.and_then(Open::take_test) {
                return Some(task);
            } else if state.begun < self.entries.len() {
                state.begun += 1;
                state.building += 1;
                return Some(Task::Build(state.begun - 1));
            } else if let Some(task) = state.open.iter_mut().find_map(Open::take_test) {
                return Some(task);
            } else if state.building == 0 {
                break;
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn build(&self, index: usize) {
        let entry @ Entry { jury, solution, time, .. } = &self.entries[index];
        let mut sheet = Sheet::new(entry, self.schedule.progress);
        // Every other entry begins with its jury, so that the two are compiled at the same time.
        if index % 2 == 1 {
            let _ = jury.ready();
        }
        let built = jury.build_solution(solution);
        let runs = &mut sheet.runs;
        match (jury.ready(), built) {
            (Err(unready), _) => runs.give_up(unready),
            (_, Err(BuildError::Machine(error))) => runs.fail(error.to_string()),
            (_, Err(BuildError::Rejected(why))) => {
                runs.not_run = Some((Verdict::CompileError, why))
            }
            (_, Err(BuildError::NotInstalled(why))) => runs.not_run = Some((Verdict::Skipped, why)),
            (Ok(()), Ok(executable)) => {
                runs.language = Some(executable.language().to_owned());
                let results = Arc::new(Results::open(jury, executable, *time, self.schedule.force));
                sheet.recall(|test| results.recall(test));
                return self.state().settle(Open { entry: index, results, sheet });
            }
        }
        self.state().done[index] = Some(sheet.finish());
    }

    fn record(&self, entry: usize, test: usize, run: io::Result<TestRun>) {
        let mut state = self.state();
        let Some(position) = state.open.iter().position(|open| open.entry == entry) else { return };
        let mut open = state.open.swap_remove(position);
        match run {
            Ok(run) => open.sheet.note(test, run),
            Err(error) => open.sheet.runs.fail(error.to_string()),
        }
        state.settle(open);
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        lock(&self.state)
    }
}

impl<'a> State<'a> {
    /// Keeps an entry open, unless nothing is left to do for it.
    fn settle(&mut self, mut open: Open<'a>) {
        if open.sheet.is_complete() {
            self.done[open.entry] = Some(open.sheet.finish());
        } else {
            self.open.push(open);
        }
    }
}

/// Wakes the workers that wait for a build when it ends, even if it ends in a panic.
struct Building<'b, 'a>(&'b Board<'a>);

impl Drop for Building<'_, '_> {
    fn drop(&mut self) {
        self.0.state().building -= 1;
        self.0.changed.notify_all();
    }
}

impl<'a> Open<'a> {
    fn take_test(&mut self) -> Option<Task<'a>> {
        let test = self.sheet.take_test()?;
        Some(Task::Test { entry: self.entry, test, results: Arc::clone(&self.results) })
    }
}
