//! One attempt at one file, as an entry of that file's log.

use std::fmt::{self, Display};
use std::time::Duration;

use bytesize::ByteSize;
use jiff::Timestamp;

use crate::job::Outcome;

pub(crate) struct Attempt<'a> {
    pub(crate) time: Timestamp,
    /// The input's printable name.
    pub(crate) file: &'a str,
    pub(crate) size: u64,
    /// `None` for a file that was refused unread.
    pub(crate) hash: Option<blake3::Hash>,
    pub(crate) outcome: &'a Outcome,
}

impl Display for Attempt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Outcome { choice, trace, result } = self.outcome;
        writeln!(f, "time:    {:.6}", self.time)?;
        writeln!(f, "input:   {}", self.file)?;
        writeln!(f, "size:    {} bytes", self.size)?;
        if let Some(hash) = self.hash {
            writeln!(f, "blake3:  {hash}")?;
        }
        if let Some(choice) = choice {
            writeln!(f, "problem: {}, chosen by {}", choice.problem, choice.by)?;
        }
        if let Some(worker) = &trace.worker {
            writeln!(f, "worker:  {worker}")?;
        }
        for note in &trace.notes {
            writeln!(f, "note:    {note}")?;
        }
        if !trace.timings.is_empty() {
            let steps = trace.timings.iter().map(|(step, took)| format!("{step} {}", brief(*took)));
            writeln!(f, "timings: {}", steps.collect::<Vec<_>>().join(", "))?;
        }
        if let Some(usage) = trace.usage {
            let (cpu, memory) = (brief(usage.cpu_time), ByteSize(usage.peak_memory_bytes));
            writeln!(f, "usage:   CPU time {cpu}, peak memory {memory}")?;
        }
        match result {
            Ok(answer) => writeln!(f, "result:  solved, an answer of {} bytes", answer.len())?,
            Err(refusal) => {
                let word = if refusal.cause.is_bad_input() { "refused" } else { "failed" };
                write!(f, "result:  {word}\n{}", refusal.diagnostic.render(self.file))?;
            }
        }
        writeln!(f)
    }
}

/// A duration at a glance: `0.42 ms`, `1.50 s`.
pub(crate) fn brief(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds < 1.0 => format!("{:.2} ms", seconds * 1e3),
        seconds => format!("{seconds:.2} s"),
    }
}

/// [`brief`], for seconds as a journal or a report stores them.
pub(crate) fn brief_seconds(seconds: f64) -> String {
    brief(Duration::try_from_secs_f64(seconds).unwrap_or_default())
}
