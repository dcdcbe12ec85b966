//! Writes all that the daemon reports: its log, the journal, the reasons for `status`, the metrics.
//! None of it is worth holding a file up for, so a failure to write is only logged, and only once.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use log::{info, warn};

use super::holds::HoldChange;
use crate::config;
use crate::report::attempt::brief_seconds;
use crate::report::journal::{Fate, Journal, Record};
use crate::report::metrics::{self, Durations, Gauges, Metrics};
use crate::report::waiting::{Waiting, WaitingFile};
use crate::text::printable_path;

/// An idle daemon rewrites its metrics this often.
const HEARTBEAT: Duration = Duration::from_secs(5);

/// What one run has done.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) solved: u64,
    pub(crate) quarantined: u64,
    /// Files and folders of the inbox that the machine has kept from being finished.
    pub(crate) held: usize,
    pub(crate) was_stopped: bool,
}

pub(super) struct Reporter {
    state: PathBuf,
    journal: Journal,
    waiting: WaitingFile,
    durations: Durations,
    /// The metrics file and its text, as last written.
    metrics: Option<(PathBuf, String)>,
    heartbeat: Timestamp,
    failing: HashSet<&'static str>,
    pub(super) totals: Totals,
}

impl Reporter {
    pub(super) fn open(state: &Path) -> io::Result<Self> {
        let (journal, waiting) = (Journal::open(state)?, WaitingFile::new(state));
        let (durations, metrics, heartbeat, failing, totals) = Default::default();
        Ok(Self {
            state: state.to_owned(),
            journal,
            waiting,
            durations,
            metrics,
            heartbeat,
            failing,
            totals,
        })
    }

    pub(super) fn add(&mut self, records: &[Record]) {
        if records.is_empty() {
            return;
        }
        for record in records {
            let Record { name, reason, seconds, .. } = record;
            self.durations.add(record);
            if record.result == Fate::Solved {
                self.totals.solved += 1;
                let took = brief_seconds(*seconds);
                match (&record.problem, &record.score) {
                    (Some(problem), Some(score)) => {
                        info!("{name}: judged as {problem} in {took}: {score}");
                    }
                    (Some(problem), None) => info!("{name}: solved as {problem} in {took}"),
                    (None, _) => info!("{name}: {}", record.summary.as_deref().unwrap_or("solved")),
                }
            } else {
                self.totals.quarantined += 1;
                warn!("{name}: quarantined: {}", reason.as_deref().unwrap_or_default());
            }
        }
        let appended = self.journal.append(records);
        self.check("the journal", appended);
    }

    pub(super) fn show_waiting(&mut self, waiting: Waiting) {
        let shown = self.waiting.show(waiting);
        self.check("the reasons that files wait", shown);
    }

    pub(super) fn write_metrics(&mut self, gauges: Gauges, config: &config::Metrics) {
        let now = Timestamp::now();
        if now.duration_since(self.heartbeat).unsigned_abs() >= HEARTBEAT {
            self.heartbeat = now;
        }
        let metrics = Metrics {
            spool: config.spool.as_deref(),
            heartbeat: self.heartbeat,
            summary: self.journal.summary(),
            durations: &self.durations,
            gauges,
        };
        let wanted = (self.state.join(&config.file), metrics.to_string());
        if self.metrics.as_ref() != Some(&wanted) {
            let (path, text) = &wanted;
            let written = metrics::publish(path, text)
                .map_err(|error| io::Error::other(format!("{}: {error}", printable_path(path))));
            self.metrics = written.is_ok().then_some(wanted);
            self.check("the metrics", written);
        }
    }

    fn check(&mut self, what: &'static str, written: io::Result<()>) {
        match written {
            Ok(()) => drop(self.failing.remove(what)),
            Err(error) if self.failing.insert(what) => warn!("cannot write {what}: {error}"),
            Err(_) => {}
        }
    }
}

pub(super) fn log_hold_change(change: HoldChange) {
    match change {
        HoldChange::Began(hold, name) => {
            warn!("{}; {name} and any others stay queued until this clears", hold.reason);
        }
        HoldChange::Ended(hold) => info!("no longer held up by this: {}", hold.reason),
    }
}
