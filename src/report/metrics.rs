//! The daemon's figures in Prometheus's text format, as node_exporter's textfile collector reads it.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use super::journal::{Fate, Record, Summary};
use crate::sys::durable;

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
    pub(crate) summary: &'a Summary,
    pub(crate) durations: &'a Durations,
    pub(crate) queued: usize,
    pub(crate) held: usize,
    pub(crate) oldest: Duration,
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
                let count = fates.get(&fate).unwrap_or(&0);
                writeln!(f, "{name}{{{},result=\"{}\"}} {count}", label(problem), fate.word())?;
            }
        }

        for (name, help, value) in [
            ("solverd_queue_depth", "Files in the inbox or in hand.", self.queued as u64),
            (
                "solverd_held_files",
                "Files that the machine or the cluster holds up.",
                self.held as u64,
            ),
            (
                "solverd_oldest_waiting_seconds",
                "Time since the oldest was found.",
                self.oldest.as_secs(),
            ),
        ] {
            header(f, name, "gauge", help)?;
            writeln!(f, "{name} {value}")?;
        }

        let name = "solverd_solve_duration_seconds";
        header(f, name, "histogram", "Time to parse, solve and prove a file.")?;
        for (problem, Histogram { within, count, sum }) in &self.durations.0 {
            let problem = label(problem);
            for (within, bound) in within.iter().zip(BUCKETS) {
                writeln!(f, "{name}_bucket{{{problem},le=\"{bound}\"}} {within}")?;
            }
            writeln!(f, "{name}_bucket{{{problem},le=\"+Inf\"}} {count}")?;
            writeln!(f, "{name}_sum{{{problem}}} {sum}\n{name}_count{{{problem}}} {count}")?;
        }
        Ok(())
    }
}

/// Replaces the file at `path`. Everybody may read it, since the exporter runs as another user.
pub(crate) fn publish(path: &Path, text: &str) -> io::Result<()> {
    // The collector reads only `*.prom`, so it never sees half a file.
    let next = path.with_added_extension("next");
    let written = File::create(&next).and_then(|file| {
        // Some file systems have no modes.
        let _ = file.set_permissions(Permissions::from_mode(0o644));
        durable::write_and_close(file, text.as_bytes())
    });
    written.and_then(|()| fs::rename(&next, path)).inspect_err(|_| drop(fs::remove_file(&next)))
}

fn header(f: &mut Formatter<'_>, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(f, "# HELP {name} {help}\n# TYPE {name} {kind}")
}

fn label(problem: &str) -> String {
    let escaped = problem.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("problem=\"{escaped}\"")
}
