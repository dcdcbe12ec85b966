//! Which workers can do an order.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::worker_info::WorkerInfo;
use crate::toolchain::Need;

/// What the programs of one order, or of all one solution's orders, need of a worker.
pub(crate) struct Needs {
    languages: Vec<Need>,
    /// Whether the languages are all that the programs use. A script may start any tool.
    is_complete: bool,
    /// The workers that turned out to lack a tool, each with its words.
    lacking: Mutex<Vec<(u64, String)>>,
    /// Set once some worker has built the programs.
    pub(super) were_met: AtomicBool,
}

impl Needs {
    pub(super) fn new(languages: Vec<Need>, is_complete: bool) -> Self {
        Self { languages, is_complete, lacking: Mutex::default(), were_met: false.into() }
    }

    pub(super) fn are_met_by(&self, worker: &WorkerInfo) -> bool {
        worker.takes_orders()
            && self.languages.iter().all(|need| has(worker, need))
            && self.lacking.lock().iter().all(|(id, _)| *id != worker.id)
    }

    pub(super) fn rule_out(&self, worker: &WorkerInfo, why: String) {
        self.lacking.lock().push((worker.id, why));
    }

    /// Whether workers have been tried, and all of them lacked something.
    pub(super) fn seem_hopeless(&self) -> bool {
        !self.were_met.load(Ordering::Relaxed) && !self.lacking.lock().is_empty()
    }

    /// The same on two workers that would build and run the programs in the same way.
    pub(crate) fn tools_on(&self, worker: &WorkerInfo) -> String {
        let is_used = |language: &&_| self.languages.iter().any(|need| need.is_met_by(language));
        let tools = worker.languages.iter().filter(is_used).map(|language| language.tools.clone());
        let unknown = (!self.is_complete).then(|| worker.id.to_string());
        tools.chain(unknown).chain([worker.release.clone()]).collect::<Vec<_>>().join(" ")
    }

    /// Why none of `workers` meets them, in words that start with "no worker".
    pub(super) fn why_not(&self, workers: &[Arc<WorkerInfo>]) -> String {
        let missing =
            self.languages.iter().find(|need| !workers.iter().any(|worker| has(worker, need)));
        let words = match (missing, self.lacking.lock().last()) {
            (Some(need), _) => need.in_words(),
            (None, Some((_, why))) => return format!("no worker can run it; {why}"),
            (None, None) => {
                let mut names: Vec<_> = self.languages.iter().map(Need::in_words).collect();
                names.dedup();
                names.join(" together with ")
            }
        };
        format!("no worker has {words}")
    }
}

pub(super) fn has(worker: &WorkerInfo, need: &Need) -> bool {
    worker.languages.iter().any(|installed| need.is_met_by(installed))
}
