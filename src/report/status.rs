//! What `solverd status` says. The JSON's field names are promised for ever.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use jiff::Timestamp;
use serde::Serialize;

use super::attempt::brief_seconds;
use super::journal::{Fate, Record};
use super::line;
use crate::text::printable;

pub(crate) const VERSION: u32 = 1;

/// How many entries of a list the text shows.
const FEW: usize = 20;

#[derive(Serialize)]
pub(crate) struct Status {
    pub(crate) version: u32,
    pub(crate) running: bool,
    pub(crate) pid: Option<i32>,
    pub(crate) last_heartbeat: Option<Timestamp>,
    pub(crate) folders: BTreeMap<&'static str, String>,
    /// Why `watch` would refuse the config as it is now.
    pub(crate) config_error: Option<String>,
    /// What is wrong with the machine or the cluster.
    pub(crate) problems: Vec<String>,
    /// Why `status --check` fails. It is empty if all is well.
    pub(crate) alerts: Vec<String>,
    pub(crate) waiting: Vec<ListedFile>,
    /// The files in the inbox that will never be taken.
    pub(crate) ignored: Vec<ListedFile>,
    /// Counts since the journal began.
    pub(crate) solved: u64,
    pub(crate) refused: u64,
    pub(crate) failed: u64,
    pub(crate) by_problem: BTreeMap<String, BTreeMap<Fate, u64>>,
    pub(crate) recent: Vec<Record>,
    pub(crate) quarantine: Vec<ListedFile>,
}

#[derive(Serialize)]
pub(crate) struct ListedFile {
    pub(crate) name: String,
    pub(crate) reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) superseded: Option<bool>,
}

impl Status {
    /// What `status --check` prints.
    pub(crate) fn check_text(&self) -> String {
        if self.alerts.is_empty() {
            return format!(
                "solverd is running, and nothing is stuck ({} waiting)\n",
                self.waiting.len()
            );
        }
        self.alerts.iter().map(|alert| printable(alert.as_bytes()) + "\n").collect()
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.running, self.pid) {
            (true, Some(pid)) => writeln!(f, "solverd is running, with pid {pid}")?,
            (true, None) => writeln!(f, "solverd is running")?,
            (false, _) => writeln!(f, "solverd is not running")?,
        }
        line(f, format!("inbox: {}", self.folders["inbox"]))?;
        if let Some(error) = self.config_error.as_ref().filter(|_| self.running) {
            writeln!(f, "it keeps its earlier config, and would not start with this one:")?;
            error.lines().try_for_each(|text| line(f, format!("  {text}")))?;
        }
        self.problems.iter().try_for_each(|problem| line(f, format!("held up: {problem}")))?;
        list(f, "waiting", &self.waiting)?;
        if !self.ignored.is_empty() {
            list(f, "left alone", &self.ignored)?;
        }
        let Self { solved, refused, failed, .. } = self;
        writeln!(f, "finished: {solved} solved, {refused} refused, {failed} failed")?;
        for record in &self.recent {
            let took = brief_seconds(record.seconds);
            let (result, problem) = (record.result.word(), record.problem());
            let detail = record.score.as_ref().map(ToString::to_string).or(record.summary.clone());
            let detail = detail.map(|text| format!(": {text}")).unwrap_or_default();
            let (time, name) = (record.time, &record.name);
            line(f, format!("  {time:.0}  {result:<7}  {name} ({problem}, {took}){detail}"))?;
        }
        list(f, "in quarantine", &self.quarantine)
    }
}

fn list(f: &mut Formatter<'_>, title: &str, entries: &[ListedFile]) -> fmt::Result {
    writeln!(f, "{title}: {}", entries.len())?;
    for ListedFile { name, reason, superseded } in entries.iter().take(FEW) {
        let note = if *superseded == Some(true) { " (a later drop was solved)" } else { "" };
        line(f, format!("  {name}: {reason}{note}"))?;
    }
    if entries.len() > FEW {
        writeln!(f, "  and {} more; --json lists all", entries.len() - FEW)?;
    }
    Ok(())
}
