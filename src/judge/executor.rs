//! The one way to have programs built and run, whether here or on a cluster.
//!
//! There are three executors: [`Local`](super::local::Local), [`Cluster`](super::remote::Cluster),
//! and [`Cached`](super::cached::Cached) around either. Nothing else in the judge knows which it has.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::open_test::TestHandle;
use super::task::{Failure, Outcome, OwnTask, Setup, Task};
use super::test_run::{Decided, TestRun};
use crate::sandbox::Blob;
use crate::stop::Stop;
use crate::toolchain::{Program, Toolchain};

/// A run may go on for this many times its limit, which shows whether it was a close call.
pub(super) const GRACE: f64 = 1.2;

pub(crate) trait Executor: Send + Sync {
    /// Gets the programs of `setup` ready for tasks. One that does not compile fails either this or
    /// the first task.
    fn open(&self, setup: &Setup) -> Result<Box<dyn Session>, Failure>;

    /// Hears which programs are about to be opened by this many `workers`, and builds the `first` of
    /// them side by side, where that saves time. Whoever opens a program later hears of its errors.
    fn expect(&self, _programs: &[Program], _first: usize, _workers: usize, _stop: &Stop) {}

    /// What tells languages apart on this machine, and has its cache.
    fn toolchain(&self) -> &Arc<Toolchain>;

    /// The layers of the sandbox that programs run in. The error says why nothing can be run.
    fn sandbox(&self) -> io::Result<Vec<String>>;
}

/// The programs of one [`Setup`], ready for any number of tasks at once.
pub(crate) trait Session: Send + Sync {
    fn perform(&self, task: &OwnTask) -> Result<Performed, Failure>;

    /// All that decides the outcome of a task, apart from the task itself and from its [`Performer`].
    fn identity(&self) -> serde_json::Value;

    /// The language of its own program.
    fn language(&self) -> Option<&str>;

    /// The outcome of `task`, if that is known without running anything.
    fn recall(&self, _task: &OwnTask) -> Option<Outcome> {
        None
    }

    /// Whether what was `performed` at some earlier time would come out the same now.
    fn would_repeat(&self, _performed: &Performed) -> bool {
        true
    }

    /// How many tasks are worth having under way at once, when this many are `left` to begin. A
    /// caller that asks must ask again after each task, and with 0 when it has no more.
    fn concurrency(&self, _left: usize) -> usize {
        usize::MAX
    }
}

/// An outcome, and the worker that it comes from if there was one.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Performed {
    pub(crate) outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) by: Option<Performer>,
}

/// What tells one worker's outcomes from another's.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Performer {
    pub(super) tools: String,
    /// A cached `TLE` stays valid for workers up to this speed.
    pub(super) speed: f64,
}

impl From<Outcome> for Performed {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, by: None }
    }
}

/// The bytes that a task has made, or why its program refused or failed to make them.
pub(crate) type Made = Result<Vec<u8>, String>;

impl dyn Session {
    /// Runs the solution on `test` with this much CPU time, and judges it.
    pub(crate) fn run(&self, test: &TestHandle, time: Duration) -> Result<TestRun, Failure> {
        self.judge(&Task::Run { test, time, grace: GRACE })
    }

    /// What [`Self::run`] would give, if that is known.
    pub(super) fn recall_run(&self, test: &TestHandle, time: Duration) -> Option<TestRun> {
        match self.recall(&Task::Run { test, time, grace: GRACE })? {
            Outcome::Ran(run) => Some(run),
            _ => None,
        }
    }

    /// Has the checker judge an `output` that no solution wrote.
    pub(crate) fn check(&self, test: &TestHandle, output: &Blob) -> Result<TestRun, Failure> {
        self.judge(&Task::Check { test, output })
    }

    /// Performs a task that gives no verdict.
    pub(crate) fn make(&self, task: &OwnTask) -> Result<Made, Failure> {
        match self.perform(task).map(|performed| performed.outcome) {
            Ok(Outcome::Done(bytes)) => Ok(Ok(bytes)),
            Ok(Outcome::Refused { why, .. }) | Err(Failure::BadTest(why)) => Ok(Err(why)),
            Ok(_) => Err(Failure::mismatch()),
            Err(failure) => Err(failure),
        }
    }

    fn judge(&self, task: &OwnTask) -> Result<TestRun, Failure> {
        match self.perform(task).map(|performed| performed.outcome) {
            Ok(Outcome::Ran(run)) => Ok(run),
            Ok(_) => Err(Failure::mismatch()),
            Err(Failure::BadTest(why)) => Ok(TestRun::new(Decided::jury_error(why), None)),
            Err(failure) => Err(failure),
        }
    }
}
