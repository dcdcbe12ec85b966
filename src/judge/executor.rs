//! The one way to have programs built and run, whether here or on a cluster.
//!
//! There are three executors: [`Local`](super::local::Local), the cluster's, and
//! [`Cached`](super::cached::Cached) around either. Nothing else in the judge knows which it has.

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::open_test::TestHandle;
use super::scheduler::{Allowance, Backlog};
use super::task::{Failure, Outcome, OwnTask, Setup, Task};
use super::test_run::{Decided, TestRun};
use crate::package::{RunLimits, Verdict};
use crate::sandbox::Blob;
use crate::stop::Stop;
use crate::toolchain::{Program, Toolchain};

pub(crate) trait Executor: Send + Sync {
    /// Gets the programs of `setup` ready for tasks. One that does not compile fails either this or
    /// the first task.
    fn open(&self, setup: &Setup) -> Result<Box<dyn Session>, Failure>;

    /// Hears which programs are about to be opened by this many `workers`, and builds the `first` of
    /// them side by side, where that saves time. Whoever opens a program later hears of its errors.
    fn expect(&self, _programs: &[Program], _first: usize, _workers: usize, _stop: &Stop) {}

    /// Whether it is known that the program of this name is not installed where tasks are done.
    fn lacks(&self, _tool: &str) -> bool {
        false
    }

    /// What tells languages apart on this machine, and has its cache.
    fn toolchain(&self) -> &Arc<Toolchain>;

    /// The layers of the sandbox that programs run in. The error says why nothing can be run.
    fn sandbox(&self) -> io::Result<Vec<String>>;

    /// The same for a log.
    fn sandbox_in_words(&self) -> io::Result<String> {
        let layers = self.sandbox()?;
        Ok(if layers.is_empty() { "off".to_owned() } else { layers.join(", ") })
    }
}

/// The programs of one [`Setup`], ready for any number of tasks at once.
pub(crate) trait Session: Send + Sync {
    /// Does at least one of the tasks. The outcomes are in their order, and may end early.
    fn perform_some(&self, slice: &Slice) -> Result<Vec<Option<Performed>>, Failure>;

    /// All that decides the outcome of a task, apart from the task itself and from a worker's tools.
    fn identity(&self) -> serde_json::Value;

    /// The language of its own program.
    fn language(&self) -> Option<&str>;

    /// `text`, with the solution's file called as its author calls it. Outcomes are cached without
    /// that name, since two authors may hand in the same source.
    fn with_own_names(&self, text: String) -> String {
        text
    }

    /// The outcome of `task`, if that is known without running anything.
    fn recall(&self, _task: &OwnTask) -> Option<Outcome> {
        None
    }

    /// Whether what was `performed` at some earlier time would come out the same now.
    fn would_repeat(&self, _performed: &Performed) -> bool {
        true
    }

    /// How to hand out the tests of its solution. It must not block.
    fn allowance(&self, _backlog: Backlog) -> Allowance {
        Allowance { slices: usize::MAX, tests: 1 }
    }

    /// Says that no more outcomes are needed. Tasks may then end early, with [`Failure::Stopped`].
    fn cancel(&self) {}
}

/// Tasks that are handed over together, since they need the same programs. There is at least one.
pub(crate) struct Slice<'a, 't> {
    pub(crate) tasks: &'a [OwnTask<'a, 't>],
    /// Whether a failure may make the tasks after it needless.
    pub(crate) ends_at_failure: bool,
}

/// An outcome, and what it came from if that was a worker.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Performed {
    pub(crate) outcome: Outcome,
    /// A fingerprint of the worker's compilers and interpreters for these programs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tools: Option<String>,
}

impl From<Outcome> for Performed {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, tools: None }
    }
}

/// The bytes that a task has made, or why its program refused or failed to make them.
pub(crate) type Made = Result<Vec<u8>, String>;

impl dyn Session {
    pub(crate) fn perform(&self, task: &OwnTask) -> Result<Outcome, Failure> {
        let slice = Slice { tasks: std::slice::from_ref(task), ends_at_failure: false };
        let performed = self.perform_some(&slice)?.pop().flatten();
        Ok(self.for_author(performed.ok_or_else(Failure::mismatch)?.outcome))
    }

    /// Runs the solution on `test`, and judges it.
    pub(crate) fn run(&self, test: &TestHandle, limits: RunLimits) -> Result<TestRun, Failure> {
        self.judge(&Task::Run { test, limits })
    }

    /// Does what `run` does for at least one of `tests`.
    pub(super) fn run_some(
        &self,
        tests: &[(TestHandle, RunLimits)],
        ends_at_failure: bool,
    ) -> Result<Vec<Option<TestRun>>, Failure> {
        if tests.len() > 1 {
            let tasks: Vec<_> =
                tests.iter().map(|&(ref test, limits)| Task::Run { test, limits }).collect();
            let as_run = |performed: Performed| self.for_author(performed.outcome).into_run();
            match self.perform_some(&Slice { tasks: &tasks, ends_at_failure }) {
                // Taken one at a time, they show which of them is bad.
                Err(Failure::BadTest(_)) => {}
                performed => {
                    return performed?.into_iter().map(|one| one.map(as_run).transpose()).collect();
                }
            }
        }
        Ok(vec![Some(self.run(&tests[0].0, tests[0].1)?)])
    }

    /// What `run` would give, if that is known.
    pub(super) fn recall_run(&self, test: &TestHandle, limits: RunLimits) -> Option<TestRun> {
        self.for_author(self.recall(&Task::Run { test, limits })?).into_run().ok()
    }

    /// Has the checker judge an `output` that no solution wrote.
    pub(crate) fn check(&self, test: &TestHandle, output: &Blob) -> Result<TestRun, Failure> {
        self.judge(&Task::Check { test, output })
    }

    /// Performs a task that gives no verdict.
    pub(crate) fn make(&self, task: &OwnTask) -> Result<Made, Failure> {
        match self.perform(task) {
            Ok(Outcome::Done(bytes)) => Ok(Ok(bytes)),
            Ok(Outcome::Refused { why, .. }) | Err(Failure::BadTest(why)) => Ok(Err(why)),
            Ok(_) => Err(Failure::mismatch()),
            Err(failure) => Err(failure),
        }
    }

    fn for_author(&self, outcome: Outcome) -> Outcome {
        match outcome {
            Outcome::Ran(run) if run.verdict == Verdict::RuntimeError => Outcome::Ran(TestRun {
                reason: run.reason.map(|why| self.with_own_names(why)),
                ..run
            }),
            Outcome::Refused { why, is_flaky } => {
                Outcome::Refused { why: self.with_own_names(why), is_flaky }
            }
            other => other,
        }
    }

    fn judge(&self, task: &OwnTask) -> Result<TestRun, Failure> {
        match self.perform(task) {
            Ok(outcome) => outcome.into_run(),
            Err(Failure::BadTest(why)) => Ok(TestRun::new(Decided::jury_error(why), None)),
            Err(failure) => Err(failure),
        }
    }
}
