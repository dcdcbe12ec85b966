//! The report as a few lines for a terminal. Failures are all listed; other lists are cut short.

use std::fmt::{self, Display, Formatter};

use bytesize::ByteSize;

use super::json::SetReport;
use super::result::TestResult;
use crate::report::attempt::brief_seconds;
use crate::report::screen::Screen;
use crate::testset::{Leftovers, Skipped};

impl Display for SetReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // Lines are never wrapped, so that each failure can be found by a search for its name.
        let mut screen = Screen::new(usize::MAX);
        write_outcome(&mut screen, self);
        write_observations(&mut screen, self);
        write_leftovers(&mut screen, &self.skipped, &self.answers_without_input);
        f.write_str(&screen.into_text())
    }
}

impl Display for Leftovers {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut screen = Screen::new(usize::MAX);
        write_leftovers(&mut screen, &self.skipped, &self.answers_without_input);
        f.write_str(&screen.into_text())
    }
}

/// The counts, the warnings, the failures, and the answers that were written into the set.
fn write_outcome(screen: &mut Screen, report: &SetReport) {
    screen.line(&counts(report));
    screen.line(&compared(report));
    if !report.is_complete() {
        let left = report.summary.unfinished;
        screen.line(&format!("stopped with {left} to go; the same command carries on"));
    }
    for warning in &report.warnings {
        screen.line(&format!("warning: {warning}"));
    }
    for test in report.tests.iter().filter(|test| test.verdict.is_failure()) {
        let (verdict, reason) = (test.verdict.to_string(), test.reason.as_deref());
        screen.line(&format!("  {verdict:<14}  {}: {}", test.name, reason.unwrap_or_default()));
    }
    match &report.written {
        Some(names) if names.is_empty() => screen.line("nothing was written into the set"),
        Some(names) => screen.list("written into the set", names.iter().cloned()),
        None => {}
    }
}

/// The slowest test, the duplicates, and the bounds that no test reaches.
fn write_observations(screen: &mut Screen, report: &SetReport) {
    let timed = report.tests.iter().filter(|test| test.seconds > 0.0);
    if let Some(slowest) = timed.max_by(|a, b| a.seconds.total_cmp(&b.seconds)) {
        screen.line(&format!("slowest: {}, {}", slowest.name, cost(slowest)));
    }
    // One shard's tests say little about the whole set.
    if report.shard.is_some() || !report.is_complete() {
        return;
    }
    screen.list("duplicate tests", report.duplicates.iter().map(|group| first_few(group, " = ")));
    for problem in report.problems.iter().filter(|problem| !problem.unreached_bounds.is_empty()) {
        let bounds = problem.unreached_bounds.join("; ");
        screen.line(&format!("no test of {} reaches: {bounds}", problem.name));
    }
}

fn write_leftovers(screen: &mut Screen, skipped: &[Skipped], answers: &[String]) {
    screen.list("answers with no input", answers.iter().cloned());
    screen.list("skipped", skipped.iter().map(|file| format!("{}: {}", file.name, file.reason)));
}

/// Such as "3 tests in 2 ms: 2 match, 1 refused".
fn counts(SetReport { summary, shard, .. }: &SetReport) -> String {
    let shard =
        shard.as_ref().map(|record| format!("shard {}: ", record.shard)).unwrap_or_default();
    let noun = if summary.tests == 1 { "test" } else { "tests" };
    let mut text = format!("{shard}{} {noun} in {}", summary.tests, brief_seconds(summary.seconds));
    let given = summary.verdicts.iter().filter(|(_, count)| **count > 0);
    for (position, (verdict, count)) in given.enumerate() {
        text += &format!("{} {count} {verdict}", if position == 0 { ':' } else { ',' });
    }
    if summary.reused > 0 {
        text += &format!(" ({} reused from an earlier run)", summary.reused);
    }
    text
}

/// Such as "2 of 3 compared, pairing *.in with *.ans".
fn compared(report: &SetReport) -> String {
    let count = format!("{} of {} compared", report.compared, report.summary.tests);
    match report.patterns.as_slice() {
        [] if report.compared == 0 => format!("{count}: no answers were found for the tests"),
        [] => count,
        patterns => format!("{count}, pairing {}", first_few(patterns, "; ")),
    }
}

fn first_few(items: &[String], separator: &str) -> String {
    match items.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => {
            format!("{} and {} more", first.join(separator), rest.len())
        }
        _ => items.join(separator),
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
