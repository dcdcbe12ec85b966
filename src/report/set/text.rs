//! The report as a few lines for a terminal. Failures are all listed; other lists are cut short.

use std::fmt::{self, Display, Formatter};

use bytesize::ByteSize;

use super::{Leftovers, Report, Skipped, TestResult};
use crate::report::attempt::brief_seconds;
use crate::report::line;

/// How many entries of a list are shown.
const FEW: usize = 10;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_counts(f)?;
        for test in self.tests.iter().filter(|test| test.verdict.is_failure()) {
            let (verdict, reason) = (test.verdict.to_string(), test.reason.as_deref());
            line(f, format!("  {verdict:<14}  {}: {}", test.name, reason.unwrap_or_default()))?;
        }
        let timed = self.tests.iter().filter(|test| test.seconds > 0.0);
        if let Some(slowest) = timed.max_by(|a, b| a.seconds.total_cmp(&b.seconds)) {
            line(f, format!("slowest: {}, {}", slowest.name, cost(slowest)))?;
        }
        // One shard's tests say little about the whole set.
        if self.shard.is_none() && self.is_complete() {
            list(f, "duplicate tests", self.duplicates.iter().map(|group| sameness(group)))?;
            let lacking =
                self.problems.iter().filter(|problem| !problem.unreached_bounds.is_empty());
            for problem in lacking {
                let bounds = problem.unreached_bounds.join("; ");
                line(f, format!("no test of {} reaches: {bounds}", problem.name))?;
            }
        }
        write_leftovers(f, &self.skipped, &self.answers_without_input)
    }
}

impl Display for Leftovers {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_leftovers(f, &self.skipped, &self.answers_without_input)
    }
}

impl Report {
    fn write_counts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let summary = &self.summary;
        if let Some(part) = &self.shard {
            write!(f, "shard {}: ", part.shard)?;
        }
        let noun = if summary.tests == 1 { "test" } else { "tests" };
        write!(f, "{} {noun} in {}", summary.tests, brief_seconds(summary.seconds))?;
        let given = summary.verdicts.iter().filter(|(_, count)| **count > 0);
        for (position, (verdict, count)) in given.enumerate() {
            write!(f, "{} {count} {verdict}", if position == 0 { ':' } else { ',' })?;
        }
        if summary.reused > 0 {
            write!(f, " ({} reused from an earlier run)", summary.reused)?;
        }
        writeln!(f)?;
        if summary.unfinished > 0 {
            writeln!(f, "stopped with {} to go; the same command carries on", summary.unfinished)?;
        }
        Ok(())
    }
}

fn write_leftovers(f: &mut Formatter<'_>, skipped: &[Skipped], answers: &[String]) -> fmt::Result {
    list(f, "answers with no input", answers.iter().cloned())?;
    list(f, "skipped", skipped.iter().map(|Skipped { name, reason }| format!("{name}: {reason}")))
}

fn list(
    f: &mut Formatter<'_>,
    title: &str,
    items: impl ExactSizeIterator<Item = String>,
) -> fmt::Result {
    let count = items.len();
    if count > 0 {
        writeln!(f, "{title}:")?;
    }
    items.take(FEW).try_for_each(|item| line(f, format!("  {item}")))?;
    if count > FEW {
        writeln!(f, "  and {} more", count - FEW)?;
    }
    Ok(())
}

fn sameness(group: &[String]) -> String {
    match group.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(" = "), rest.len()),
        _ => group.join(" = "),
    }
}

fn cost(test: &TestResult) -> String {
    match test.cpu_seconds.zip(test.peak_memory_bytes) {
        Some((cpu, memory)) => {
            let (wall, cpu, memory) =
                (brief_seconds(test.seconds), brief_seconds(cpu), ByteSize(memory));
            format!("{wall} (CPU time {cpu}, peak memory {memory})")
        }
        None => brief_seconds(test.seconds),
    }
}
