//! The means by which a command judges: its threads, this machine or a cluster, and its stop.

use std::sync::Arc;

use super::cached::Cached;
use super::executor::Executor;
use super::local::Local;
use super::record::WorkerRecord;
use super::task::Failure;
use crate::cpu_slots::CpuShare;
use crate::parallel;
use crate::stop::Stop;
use crate::toolchain::Toolchain;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// How many threads work, or wait for the cluster.
    pub(crate) workers: usize,
    /// With a cluster, no solution and none of a package's programs is built or run here.
    pub(crate) cluster: Option<&'a Arc<dyn Remote>>,
    /// The share of this machine's CPUs, where several jobs take turns on them.
    pub(crate) cpus: Option<&'a CpuShare>,
    /// Whether to build and run again what earlier commands have.
    pub(crate) force: bool,
    pub(crate) stop: &'a Stop,
    pub(crate) progress: &'a dyn Progress,
}

/// Other machines that do tasks.
pub(crate) trait Remote: Send + Sync {
    /// `local` runs what only this machine has. With `force`, the workers build everything again.
    fn executor(self: Arc<Self>, local: Local, stop: &Stop, force: bool) -> Box<dyn Executor>;

    /// The workers that a report names.
    fn records(&self) -> Vec<WorkerRecord>;

    /// A line for each worker with its languages, or why there is none.
    fn describe(&self) -> Result<Vec<String>, String>;
}

/// Hears of the work as it goes, from any thread.
pub(crate) trait Progress: Sync {
    /// This many more tests may have to be run.
    fn expect(&self, tests: usize);
    /// This many have been run, or need not be.
    fn advance(&self, tests: usize);
}

impl<'a> Context<'a> {
    /// For work on this machine that nobody follows.
    pub(crate) fn local(workers: usize, stop: &'a Stop) -> Self {
        Self { workers, cluster: None, cpus: None, force: false, stop, progress: &() }
    }

    /// This is the one place that chooses where tasks are done.
    pub(crate) fn executor(self, toolchain: &Arc<Toolchain>) -> Arc<dyn Executor> {
        let Self { force, stop, .. } = self;
        if force {
            toolchain.cache.forget();
        }
        let local = Local::new(Arc::clone(toolchain));
        let executor = match self.cluster.cloned() {
            None => Box::new(local),
            Some(cluster) => cluster.executor(local, stop, force),
        };
        Arc::new(Cached { executor, force })
    }

    /// The workers of the cluster, if there is one.
    pub(crate) fn worker_records(self) -> Option<Vec<WorkerRecord>> {
        self.cluster.map(|cluster| cluster.records())
    }

    /// Does one task's worth of `work`, once it is this job's turn on a CPU.
    pub(super) fn with_cpu_slot<T>(self, work: impl FnOnce() -> T) -> T {
        let _slot = self.cpus.map(CpuShare::acquire);
        work()
    }

    /// What `work` gives for each of `items`, in their order.
    pub(crate) fn each<'i, I: Sync, T: Send, E: Send + From<Failure>>(
        self,
        items: &'i [I],
        work: impl Fn(&'i I) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        self.progress.expect(items.len());
        let step = |item| self.with_cpu_slot(|| work(item)).inspect(|_| self.progress.advance(1));
        let done = parallel::map(self.workers, self.stop, items, step)?;
        if done.len() == items.len() { Ok(done) } else { Err(Failure::Stopped.into()) }
    }
}

impl Progress for () {
    fn expect(&self, _: usize) {}

    fn advance(&self, _: usize) {}
}
