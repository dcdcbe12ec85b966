//! Runs many solutions on their tests, on all the workers.
//!
//! A worker builds a solution and goes through its tests in order, so that it runs none which a
//! failure has made needless. Only when no solution is left to begin does it help with another's.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use super::jury::{Jury, Unready};
use super::results::Results;
use super::test_run::TestRun;
use crate::job::Stop;
use crate::package::Verdict;
use crate::toolchain::{BuildError, Program};

/// For each test, whether it is worth running, given the results so far. It is asked again after a
/// failure.
pub(crate) type Needed<'a> = Box<dyn Fn(&[Option<TestRun>]) -> Vec<bool> + Sync + 'a>;

/// One solution to run.
pub(crate) struct Entry<'a> {
    pub(crate) jury: &'a Jury,
    pub(crate) solution: &'a Program,
    /// CPU time for each test.
    pub(crate) time: Duration,
    pub(crate) needed: Needed<'a>,
}

/// What became of an [`Entry`].
#[derive(Clone)]
pub(crate) struct Runs {
    pub(crate) language: Option<String>,
    /// The verdict and the reason of a solution that was not run at all: `CE`, `SKIP` or `JE`.
    pub(crate) not_run: Option<(Verdict, String)>,
    /// One for each of the package's tests.
    pub(crate) tests: Vec<Option<TestRun>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Schedule<'a> {
    pub(crate) workers: usize,
    /// Whether to run again what earlier commands have run.
    pub(crate) force: bool,
    pub(crate) stop: &'a Stop,
    pub(crate) progress: &'a dyn Progress,
}

/// Hears of the work as it goes, from any worker.
pub(crate) trait Progress: Sync {
    /// This many more tests may have to be run.
    fn expect(&self, tests: usize);
    /// This many have been run, or need not be.
    fn advance(&self, tests: usize);
}

/// Returns `None` for each entry that the stop kept from its end. An error is the machine's fault.
pub(crate) fn run_all(entries: &[Entry], schedule: Schedule) -> io::Result<Vec<Option<Runs>>> {
    let tests: usize = entries.iter().map(|entry| entry.jury.package.tests.len()).sum();
    schedule.progress.expect(tests);
    let done = vec![None; entries.len()];
    let state = Mutex::new(State { begun: 0, building: 0, open: Vec::new(), done, error: None });
    let board = Board { entries, schedule, state, changed: Condvar::new() };
    thread::scope(|scope| {
        let spawn = |number| {
            let worker = thread::Builder::new().name(format!("worker-{number}"));
            worker.spawn_scoped(scope, || board.work()).map(drop)
        };
        (0..schedule.workers.min(tests.max(1))).try_for_each(spawn)
    })?;
    let state = board.state.into_inner().unwrap_or_else(PoisonError::into_inner);
    state.error.map_or(Ok(state.done), Err)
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
    error: Option<io::Error>,
}

/// An entry that is built, and has tests to run or in hand.
struct Open<'a> {
    entry: usize,
    results: Arc<Results<'a>>,
    runs: Runs,
    needed: Vec<bool>,
    /// Every needed test before this one has been handed out.
    next: usize,
    in_hand: Vec<usize>,
    /// Failures since `needed` was worked out.
    failures: usize,
}

enum Task<'a> {
    Build(usize),
    Test { entry: usize, test: usize, results: Arc<Results<'a>> },
}

impl<'a> Board<'a> {
    fn work(&self) {
        let mut own = None;
        while let Some(task) = self.next_task(own) {
            let done = match task {
                Task::Build(entry) => {
                    own = Some(entry);
                    let _building = Building(self);
                    self.build(entry)
                }
                Task::Test { entry, test, results } => {
                    results.on(test).map(|run| self.record(entry, test, run))
                }
            };
            if let Err(error) = done {
                self.state().error.get_or_insert(error);
            }
        }
    }

    /// A test of the entry that this worker has built, or else a new entry, or else any test.
    fn next_task(&self, own: Option<usize>) -> Option<Task<'a>> {
        let mut state = self.state();
        while state.error.is_none() && !self.schedule.stop.is_raised() {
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

    fn build(&self, index: usize) -> io::Result<()> {
        let Entry { jury, solution, time, needed } = &self.entries[index];
        let tests = vec![None; jury.package.tests.len()];
        let mut runs =
            Runs { language: jury.toolchain.language_of(solution), not_run: None, tests };
        // Every other entry begins with its jury, so that the two are compiled at the same time.
        if index % 2 == 1 {
            let _ = jury.ready();
        }
        let built = jury.build_solution(solution);
        runs.not_run = Some(match (jury.ready(), built) {
            (_, Err(BuildError::Machine(error))) => return Err(error),
            (Err(unready), _) => unready.verdict(),
            (Ok(()), Err(BuildError::Rejected(why))) => (Verdict::CompileError, why),
            (Ok(()), Err(BuildError::NotInstalled(why))) => (Verdict::Skipped, why),
            (Ok(()), Ok(executable)) => {
                runs.language = Some(executable.language().to_owned());
                let results = Arc::new(Results::open(jury, executable, *time, self.schedule.force));
                let needed = needed(&runs.tests);
                let in_hand = Vec::new();
                let mut open =
                    Open { entry: index, results, runs, needed, next: 0, in_hand, failures: 0 };
                // What is known comes first, or another worker might run a test past a known failure.
                while let Some(test) = open.find_test()
                    && let Some(run) = open.results.recall(test)
                {
                    open.next += 1;
                    self.note(&mut open, test, run);
                }
                self.settle(&mut self.state(), open);
                return Ok(());
            }
        });
        self.finish(&mut self.state(), index, runs);
        Ok(())
    }

    fn record(&self, entry: usize, test: usize, run: TestRun) {
        let mut state = self.state();
        let Some(position) = state.open.iter().position(|open| open.entry == entry) else { return };
        let mut open = state.open.swap_remove(position);
        open.in_hand.retain(|&held| held != test);
        self.note(&mut open, test, run);
        self.settle(&mut state, open);
    }

    fn note(&self, open: &mut Open, test: usize, run: TestRun) {
        self.schedule.progress.advance(1);
        open.failures += usize::from(run.verdict != Verdict::Accepted);
        open.runs.tests[test] = Some(run);
        // Working it out walks every test, so a huge set does that only now and then.
        if open.failures > open.needed.len() / 1000 {
            open.needed = (self.entries[open.entry].needed)(&open.runs.tests);
            (open.next, open.failures) = (0, 0);
        }
    }

    /// Keeps an entry open, unless nothing is left to do for it.
    fn settle(&self, state: &mut State<'a>, mut open: Open<'a>) {
        if !open.in_hand.is_empty() || open.find_test().is_some() {
            state.open.push(open);
        } else {
            self.finish(state, open.entry, open.runs);
        }
    }

    fn finish(&self, state: &mut State<'a>, entry: usize, runs: Runs) {
        self.schedule.progress.advance(runs.tests.iter().filter(|run| run.is_none()).count());
        state.done[entry] = Some(runs);
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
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
    fn find_test(&mut self) -> Option<usize> {
        let is_due = |test: &usize| {
            self.needed[*test] && self.runs.tests[*test].is_none() && !self.in_hand.contains(test)
        };
        self.next = (self.next..self.needed.len()).find(is_due).unwrap_or(self.needed.len());
        (self.next < self.needed.len()).then_some(self.next)
    }

    fn take_test(&mut self) -> Option<Task<'a>> {
        let test = self.find_test()?;
        self.next += 1;
        self.in_hand.push(test);
        Some(Task::Test { entry: self.entry, test, results: Arc::clone(&self.results) })
    }
}

impl Unready {
    /// The verdict and the reason for each solution.
    fn verdict(&self) -> (Verdict, String) {
        let (verdict, finding) = match self {
            Self::Faulty(finding) => (Verdict::JuryError, finding),
            Self::Machine(finding) => (Verdict::Skipped, finding),
        };
        let first_line = finding.message.lines().next().unwrap_or_default();
        (verdict, format!("the jury's {} cannot be used: {first_line}", finding.path))
    }
}
