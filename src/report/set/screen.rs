//! The report as a few lines for a terminal. Failures are all listed; other lists are cut short.

use std::fmt::{self, Display, Formatter};

use bytesize::ByteSize;

use super::json::SetReport;
use super::result::TestResult;
use crate::report::attempt::brief_seconds;
use crate::report::line;
use crate::testset::{Leftovers, Skipped};

/// How many entries of a list are shown.
const FEW: usize = 10;

/// What the terminal shows of a report, from top to bottom.
#[derive(Default)]
struct Screen(Vec<String>);

impl Display for SetReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Screen::of(self).fmt(f)
    }
}

impl Display for Leftovers {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut screen = Screen::default();
        screen.add_leftovers(&self.skipped, &self.answers_without_input);
        screen.fmt(f)
    }
}

impl Display for Screen {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|text| line(f, text.clone()))
    }
}

impl Screen {
    fn of(report: &SetReport) -> Self {
        let mut screen = Self(vec![counts(report), compared(report)]);
        if !report.is_complete() {
            let left = report.summary.unfinished;
            screen.0.push(format!("stopped with {left} to go; the same command carries on"));
        }
        screen.0.extend(report.warnings.iter().map(|warning| format!("warning: {warning}")));
        for test in report.tests.iter().filter(|test| test.verdict.is_failure()) {
            let (verdict, reason) = (test.verdict.to_string(), test.reason.as_deref());
            screen.0.push(format!(
                "  {verdict:<14}  {}: {}",
                test.name,
                reason.unwrap_or_default()
            ));
        }
        match &report.written {
            Some(names) if names.is_empty() => {
                screen.0.push("nothing was written into the set".into())
            }
            Some(names) => screen.add_list("written into the set", names.iter().cloned()),
            None => {}
        }
        let timed = report.tests.iter().filter(|test| test.seconds > 0.0);
        if let Some(slowest) = timed.max_by(|a, b| a.seconds.total_cmp(&b.seconds)) {
            screen.0.push(format!("slowest: {}, {}", slowest.name, cost(slowest)));
        }
        // One shard's tests say little about the whole set.
        if report.shard.is_none() && report.is_complete() {
            screen.add_list("duplicate tests", report.duplicates.iter().map(|it| duplicates(it)));
            for problem in report.problems.iter().filter(|it| !it.unreached_bounds.is_empty()) {
                let bounds = problem.unreached_bounds.join("; ");
                screen.0.push(format!("no test of {} reaches: {bounds}", problem.name));
            }
        }
        screen.add_leftovers(&report.skipped, &report.answers_without_input);
        screen
    }

    fn add_leftovers(&mut self, skipped: &[Skipped], answers: &[String]) {
        self.add_list("answers with no input", answers.iter().cloned());
        self.add_list("skipped", skipped.iter().map(|it| format!("{}: {}", it.name, it.reason)));
    }

    fn add_list(&mut self, title: &str, items: impl ExactSizeIterator<Item = String>) {
        let count = items.len();
        self.0.extend((count > 0).then(|| format!("{title}:")));
        self.0.extend(items.take(FEW).map(|item| format!("  {item}")));
        self.0.extend((count > FEW).then(|| format!("  and {} more", count - FEW)));
    }
}

/// Such as "3 tests in 2 ms: 2 match, 1 refused".
fn counts(SetReport { summary, shard, .. }: &SetReport) -> String {
    let shard = shard.as_ref().map(|part| format!("shard {}: ", part.shard)).unwrap_or_default();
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

fn duplicates(group: &[String]) -> String {
    first_few(group, " = ")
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
