//! The daemon's figures in Prometheus's text format, as node_exporter's textfile collector reads it.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::io;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

use super::journal::{Fate, Record, Summary};
use crate::atomic_file::Draft;

const BUCKETS: [f64; 7] = [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 60.0];

/// How long the solving took, by problem, since the daemon started.
#[derive(Default)]
pub(crate) struct Durations(BTreeMap<String, Histogram>);

#[derive(Default)]
struct Histogram {
    within: [u64; BUCKETS.len()],
    count: u64,
    sum: f64,
}

pub(crate) struct Metrics<'a> {
    /// The value of a `spool` label on every series.
    pub(crate) spool: Option<&'a str>,
    pub(crate) heartbeat: Timestamp,
    pub(crate) summary: &'a Summary,
    pub(crate) durations: &'a Durations,
    pub(crate) gauges: Gauges,
}

/// The state of the daemon at one moment.
pub(crate) struct Gauges {
    pub(crate) queued: u64,
    pub(crate) held: u64,
    pub(crate) oldest: Duration,
    pub(crate) ignored: u64,
    pub(crate) quarantined: u64,
    pub(crate) hook_failures: u64,
}

impl Durations {
    pub(crate) fn add(&mut self, record: &Record) {
        let histogram = self.0.entry(record.problem().to_owned()).or_default();
        for (within, bound) in histogram.within.iter_mut().zip(BUCKETS) {
            *within += u64::from(record.seconds <= bound);
        }
        histogram.count += 1;
        histogram.sum += record.seconds;
    }
}

impl Display for Metrics<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = "solverd_files_total";
        header(f, name, "counter", "Files finished, by problem and result.")?;
        for (problem, fates) in &self.summary.totals {
            for fate in Fate::ALL {
                let labels = self.labels(&[("problem", problem), ("result", fate.word())]);
                writeln!(f, "{name}{labels} {}", fates.get(&fate).unwrap_or(&0))?;
            }
        }

        let name = "solverd_verdicts_total";
        header(f, name, "counter", "Solutions judged, by problem and verdict.")?;
        for (problem, verdicts) in &self.summary.verdicts {
            for (verdict, count) in verdicts {
                let labels =
                    self.labels(&[("problem", problem), ("verdict", &verdict.to_string())]);
                writeln!(f, "{name}{labels} {count}")?;
            }
        }

        let Gauges { queued, held, oldest, ignored, quarantined, hook_failures } = self.gauges;
        let heartbeat = self.heartbeat.as_second().unsigned_abs();
        for (name, value, help) in [
            ("solverd_queue_depth", queued, "Files in the inbox or in hand."),
            ("solverd_held_files", held, "Files that the machine or the cluster holds up."),
            (
                "solverd_oldest_waiting_seconds",
                oldest.as_secs(),
                "Time since the oldest was found.",
            ),
            ("solverd_ignored_files", ignored, "Files in the inbox that will never be taken."),
            ("solverd_quarantine_files", quarantined, "Inputs in the quarantine."),
            ("solverd_last_heartbeat_timestamp_seconds", heartbeat, "When the daemon last ran."),
        ] {
            header(f, name, "gauge", help)?;
            writeln!(f, "{name}{} {value}", self.labels(&[]))?;
        }

        let name = "solverd_hook_failures_total";
        header(f, name, "counter", "Events whose hook failed or was not run.")?;
        writeln!(f, "{name}{} {hook_failures}", self.labels(&[]))?;

        let name = "solverd_solve_duration_seconds";
        header(f, name, "histogram", "Time to parse, solve and prove a file.")?;
        for (problem, Histogram { within, count, sum }) in &self.durations.0 {
            let buckets = BUCKETS.iter().map(f64::to_string).zip(within);
            for (bound, within) in buckets.chain([("+Inf".to_owned(), count)]) {
                let labels = self.labels(&[("problem", problem), ("le", &bound)]);
                writeln!(f, "{name}_bucket{labels} {within}")?;
            }
            let labels = self.labels(&[("problem", problem)]);
            writeln!(f, "{name}_sum{labels} {sum}\n{name}_count{labels} {count}")?;
        }
        Ok(())
    }
}

impl Metrics<'_> {
    /// The `spool` label and `others` in braces, or nothing if there is no label.
    fn labels(&self, others: &[(&str, &str)]) -> String {
        let all =
            self.spool.map(|spool| ("spool", spool)).into_iter().chain(others.iter().copied());
        let pairs: Vec<_> =
            all.map(|(name, value)| format!("{name}=\"{}\"", escape(value))).collect();
        if pairs.is_empty() { String::new() } else { format!("{{{}}}", pairs.join(",")) }
    }
}

/// Replaces the file at `path`. Everybody may read it, since the exporter runs as another user.
pub(crate) fn publish(path: &Path, text: &str) -> io::Result<()> {
    // The collector reads only `*.prom`, so it never sees the draft.
    Draft::write(path, text.as_bytes())?.with_mode(0o644).publish()
}

fn header(f: &mut Formatter<'_>, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(f, "# HELP {name} {help}\n# TYPE {name} {kind}")
}

fn escape(value: &str) -> String {
    value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
}
