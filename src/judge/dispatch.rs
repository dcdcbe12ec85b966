//! Runs many solutions on their tests: threads take the scheduler's steps to the executor.

use std::io;
use std::sync::Arc;
use std::thread::{self, Scope};

use parking_lot::{Condvar, Mutex};

use super::context::Context;
use super::executor::Session;
use super::harness::Harness;
use super::jury_fault::JuryFault;
use super::scheduler::{Needed, Scheduler, Step};
use super::task::Failure;
use super::test_run::{Origin, TestRun};
use crate::package::{Package, RunLimits, Verdict};
use crate::toolchain::Program;

/// One solution to run.
pub(crate) struct Submission<'a> {
    pub(crate) package: &'a Package,
    pub(crate) harness: &'a Harness,
    pub(crate) solution: &'a Program,
    /// One for each test.
    pub(crate) limits: Vec<RunLimits>,
    /// Why the package does not take this solution, if it does not.
    pub(crate) refusal: Option<String>,
    pub(crate) needed: Box<Needed<'a>>,
}

/// What became of a [`Submission`].
#[derive(Clone, Default)]
pub(crate) struct Runs {
    pub(crate) language: Option<String>,
    /// The verdict and the reason of a solution that has no results: `CE`, `SKIP` or `JE`.
    pub(crate) not_run: Option<(Verdict, String)>,
    /// What kept it from being judged, if the machine did.
    pub(crate) machine_error: Option<String>,
    /// Where it failed to compile, if that was on a worker.
    pub(crate) origin: Option<Origin>,
    /// One for each of the package's tests.
    pub(crate) tests: Vec<Option<TestRun>>,
}

/// Returns `None` for each submission that the stop kept from its end. A fault of the machine costs
/// the submission that met it, and is an error only if none could be judged.
pub(crate) fn run_all(
    submissions: &[Submission],
    context: Context,
) -> io::Result<Vec<Option<Runs>>> {
    context.progress.expect(submissions.iter().map(Submission::tests).sum());
    let rules = submissions.iter().map(|submission| (submission.tests(), &*submission.needed));
    let state = Mutex::new(State {
        scheduler: Scheduler::new(rules),
        sessions: vec![None; submissions.len()],
        done: vec![None; submissions.len()],
        threads: 1,
        idle_threads: 0,
        is_ending: false,
    });
    let dispatcher = Dispatcher { submissions, context, state, changed: Condvar::new() };
    thread::scope(|scope| dispatcher.work(scope));
    let done = dispatcher.state.into_inner().done;
    let errors: Option<Vec<_>> =
        done.iter().map(|runs| runs.as_ref()?.machine_error.as_deref()).collect();
    match errors.as_deref() {
        Some([first, ..]) => Err(io::Error::other(*first)),
        _ => Ok(done),
    }
}

struct Dispatcher<'a> {
    submissions: &'a [Submission<'a>],
    context: Context<'a>,
    state: Mutex<State<'a>>,
    /// Notified when there may be a step for an idle thread, or none ever again.
    changed: Condvar,
}

struct State<'a> {
    scheduler: Scheduler<'a>,
    /// Those of the solutions that are built and not yet done.
    sessions: Vec<Option<Arc<dyn Session>>>,
    done: Vec<Option<Runs>>,
    threads: usize,
    idle_threads: usize,
    /// Set when a thread ends: all is done, the stop is raised, or it has panicked.
    is_ending: bool,
}

impl Dispatcher<'_> {
    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let (_ending, mut own) = (EndsTheOthers(self), None);
        while let Some(step) = self.next_step(own, scope) {
            let (Step::Begin { solution } | Step::Run { solution, .. }) = step;
            let taken = self.context.with_cpu_slot(|| match step {
                Step::Begin { solution } => self.begin(*own.insert(solution)),
                Step::Run { solution, tests, ends_at_failure } => {
                    let ran = self.run(solution, &tests, ends_at_failure);
                    self.state.lock().scheduler.give_back(solution, &tests);
                    ran
                }
            });
            self.settle(solution, taken.err());
        }
    }

    /// Waits for a step. A further thread is started only when there is a step for it too.
    fn next_step<'s>(&'s self, own: Option<usize>, scope: &'s Scope<'s, '_>) -> Option<Step> {
        let mut state = self.state.lock();
        while !state.is_ending
            && state.scheduler.solutions_left() > 0
            && !self.context.stop.is_raised()
        {
            let Some(step) = state.scheduler.next(own) else {
                state.idle_threads += 1;
                self.changed.wait(&mut state);
                state.idle_threads -= 1;
                continue;
            };
            if state.scheduler.has_step() {
                self.changed.notify_one();
                if state.idle_threads == 0 && state.threads < self.context.workers {
                    // Without a further thread, the work only takes longer.
                    let thread = thread::Builder::new().name(format!("worker-{}", state.threads));
                    state.threads +=
                        usize::from(thread.spawn_scoped(scope, || self.work(scope)).is_ok());
                }
            }
            return Some(step);
        }
        None
    }

    /// Builds a solution, and takes in its known results up to the first test that has none. They
    /// come before any test is handed out, or a test might be run past a known failure.
    fn begin(&self, index: usize) -> Result<(), Failure> {
        let Submission { package, harness, solution, limits, refusal, .. } =
            &self.submissions[index];
        if let Some(why) = refusal {
            return Err(Failure::Rejected { errors: why.clone(), origin: None });
        }
        let session: Arc<dyn Session> = harness.solution(package, solution)?.into();
        self.state.lock().sessions[index] = Some(Arc::clone(&session));
        let next_test = || self.state.lock().scheduler.next_test(index);
        while let Some(test) = next_test()
            && let Some(run) = session.recall_run(&harness.test(package, test), limits[test])
        {
            self.record(index, test, run);
        }
        Ok(())
    }

    fn run(&self, index: usize, tests: &[usize], ends_at_failure: bool) -> Result<(), Failure> {
        let Submission { package, harness, limits, .. } = &self.submissions[index];
        let Some(session) = self.state.lock().sessions[index].clone() else { return Ok(()) };
        let handles =
            harness.tests(package, tests).into_iter().zip(tests.iter().map(|&test| limits[test]));
        let runs = session.run_some(&handles.collect::<Vec<_>>(), ends_at_failure)?;
        for (&test, run) in tests.iter().zip(runs) {
            run.into_iter().for_each(|run| self.record(index, test, run));
        }
        Ok(())
    }

    fn record(&self, index: usize, test: usize, run: TestRun) {
        let run = run.within(self.submissions[index].limits[test].time);
        self.state.lock().scheduler.record(index, test, run);
        self.context.progress.advance(1);
    }

    /// After a step, either ends the solution or asks its session how to hand out its tests.
    fn settle(&self, index: usize, failure: Option<Failure>) {
        let mut state = self.state.lock();
        let State { scheduler, sessions, .. } = &mut *state;
        let ended =
            if failure.is_some() { scheduler.abandon(index) } else { scheduler.finish(index) };
        if let Some(session) = &sessions[index] {
            scheduler.allow(index, session.allowance(scheduler.backlog(index)));
        }
        let Some(tests) = ended else { return };
        let session = sessions[index].take();
        drop(state);
        // Another worker may be at a later test, which a slow solution would take long to fail.
        session.iter().for_each(|session| session.cancel());

        let Submission { harness, solution, .. } = &self.submissions[index];
        let language = session.and_then(|session| session.language().map(String::from));
        let language = language.or_else(|| harness.toolchain().language_of(solution));
        self.context.progress.advance(tests.iter().filter(|run| run.is_none()).count());
        let runs = match failure {
            None => Some(Runs { tests, ..Runs::default() }),
            Some(failure) => Runs::after(failure, tests.len()),
        };
        self.state.lock().done[index] = runs.map(|runs| Runs { language, ..runs });
    }
}

/// Keeps idle threads from waiting for one that has ended, even if it has ended in a panic.
struct EndsTheOthers<'d, 'a>(&'d Dispatcher<'a>);

impl Drop for EndsTheOthers<'_, '_> {
    fn drop(&mut self) {
        self.0.state.lock().is_ending = true;
        self.0.changed.notify_all();
    }
}

impl Submission<'_> {
    fn tests(&self) -> usize {
        self.package.tests.len()
    }
}

impl Runs {
    /// Those of a solution whose jury can judge nobody. There are none after a stop.
    pub(crate) fn without_jury(fault: &JuryFault, tests: usize) -> Option<Self> {
        let (verdict, why) = fault.verdict()?;
        let machine_error = matches!(fault, JuryFault::Machine(_)).then(|| why.clone());
        Some(Self { machine_error, ..Self::not_run(verdict, why, tests) })
    }

    fn after(failure: Failure, tests: usize) -> Option<Self> {
        Some(match failure {
            Failure::Rejected { errors, origin } => {
                Self { origin, ..Self::not_run(Verdict::CompileError, errors, tests) }
            }
            Failure::Jury(finding) => {
                return Self::without_jury(&JuryFault::Faulty(finding), tests);
            }
            Failure::BadTest(why) => Self::not_run(Verdict::JuryError, why, tests),
            Failure::NotInstalled(why) => Self::not_run(Verdict::Skipped, why, tests),
            Failure::Machine(error) => Self {
                machine_error: Some(error.to_string()),
                ..Self::not_run(Verdict::Skipped, format!("the machine failed: {error}"), tests)
            },
            Failure::Stopped => return None,
        })
    }

    fn not_run(verdict: Verdict, why: String, tests: usize) -> Self {
        Self { not_run: Some((verdict, why)), tests: vec![None; tests], ..Self::default() }
    }
}
