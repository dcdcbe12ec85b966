//! The work that is to be done, and the means to do it: this machine's workers, or a cluster's.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::jury::{Jury, Unready};
use super::remote::Pool;
use super::test_run::{Origin, TestRun};
use crate::package::Verdict;
use crate::stop::Stop;
use crate::toolchain::{Program, Toolchain};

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
    /// What kept it from being judged, if the machine did. It is then not run, with `SKIP`.
    pub(crate) machine_error: Option<String>,
    /// Where it failed to compile, if that was on a worker.
    pub(crate) origin: Option<Origin>,
    /// One for each of the package's tests.
    pub(crate) tests: Vec<Option<TestRun>>,
}

impl Runs {
    /// Records that the machine kept it from being judged. The other solutions go on.
    pub(super) fn fail(&mut self, why: String) {
        self.not_run = Some((Verdict::Skipped, format!("the machine failed: {why}")));
        self.machine_error = Some(why);
        self.tests.fill(None);
    }

    /// Records that its jury can judge nobody.
    pub(super) fn give_up(&mut self, why: &Unready) {
        match why {
            Unready::Machine(_) => self.fail(why.verdict().1),
            _ => self.not_run = Some(why.verdict()),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Schedule<'a> {
    /// How many threads work, or wait for the cluster.
    pub(crate) workers: usize,
    /// With a cluster, no solution and none of a package's programs is built or run here.
    pub(crate) cluster: Option<&'a Arc<Pool>>,
    /// Whether to run again what earlier commands have run.
    pub(crate) force: bool,
    pub(crate) stop: &'a Stop,
    pub(crate) progress: &'a dyn Progress,
}

impl Schedule<'_> {
    /// The layers of the sandbox here. With a cluster none is needed, since nothing is run here.
    pub(super) fn own_sandbox(self, toolchain: &Toolchain) -> io::Result<Vec<String>> {
        if self.cluster.is_some() { Ok(Vec::new()) } else { toolchain.sandbox_layers() }
    }
}

/// Hears of the work as it goes, from any worker.
pub(crate) trait Progress: Sync {
    /// This many more tests may have to be run.
    fn expect(&self, tests: usize);
    /// This many have been run, or need not be.
    fn advance(&self, tests: usize);
}

/// For work whose progress nobody follows.
impl Progress for () {
    fn expect(&self, _: usize) {}

    fn advance(&self, _: usize) {}
}
