//! All that the daemon tells others: its log, the journal, the reasons for `status`, the metrics.
//! None of it is worth holding a file up for, so a failure is said once and no more.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use log::{info, warn};

use super::queue::Queue;
use crate::report::attempt::brief_seconds;
use crate::report::journal::{Fate, Journal, Record};
use crate::report::metrics::{Durations, Metrics};
use crate::report::waiting::Board;
use crate::text::printable_path;

/// What one run has done.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) solved: u64,
    pub(crate) quarantined: u64,
    /// Files and folders of the inbox that the machine has kept from being finished.
    pub(crate) held: usize,
    pub(crate) was_stopped: bool,
}

pub(super) struct Records {
    state: PathBuf,
    journal: Journal,
    board: Board,
    durations: Durations,
    /// The metrics file and its text, as last written.
    metrics: Option<(PathBuf, String)>,
    failing: HashSet<&'static str>,
    pub(super) tally: Tally,
}

impl Records {
    pub(super) fn open(state: &Path) -> io::Result<Self> {
        let (journal, board) = (Journal::open(state)?, Board::new(state));
        let (durations, metrics, failing, tally) = Default::default();
        Ok(Self { state: state.to_owned(), journal, board, durations, metrics, failing, tally })
    }

    pub(super) fn add(&mut self, records: Vec<Record>) {
        if records.is_empty() {
            return;
        }
        for record in &records {
            let Record { name, reason, seconds, .. } = record;
            self.durations.add(record);
            if record.result == Fate::Solved {
                self.tally.solved += 1;
                info!("{name}: solved as {} in {}", record.problem(), brief_seconds(*seconds));
            } else {
                self.tally.quarantined += 1;
                warn!("{name}: quarantined: {}", reason.as_deref().unwrap_or_default());
            }
        }
        let appended = self.journal.append(records);
        self.check("the journal", appended);
    }

    pub(super) fn show_waiting(&mut self, queue: &Queue, more_problems: &[String]) {
        let mut waiting = queue.waiting();
        waiting.problems.extend_from_slice(more_problems);
        let shown = self.board.show(waiting);
        self.check("the reasons that files wait", shown);
    }

    /// `file` is relative to the state folder.
    pub(super) fn write_metrics(&mut self, queue: &Queue, file: &Path) {
        let (summary, durations) = (self.journal.summary(), &self.durations);
        let metrics = Metrics {
            summary,
            durations,
            queued: queue.len(),
            held: queue.held(),
            oldest: queue.oldest(),
        };
        let wanted = (self.state.join(file), metrics.to_string());
        if self.metrics.as_ref() != Some(&wanted) {
            let (path, text) = &wanted;
            // The collector reads only `*.prom`, so it never sees half a file.
            let next = path.with_added_extension("next");
            let written =
                fs::write(&next, text).and_then(|()| fs::rename(&next, path)).map_err(|error| {
                    let _ = fs::remove_file(&next);
                    io::Error::other(format!("{}: {error}", printable_path(path)))
                });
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
