//! One solution as text: its verdict, its groups and tests, and its first failure.

use super::wording::{VERDICTS, counted, meaning, memory, or_dash, origin, points, seconds};
use crate::judge::record::{ProblemRecord, SolutionRecord, TestExcerpt, TestRecord};
use crate::package::Verdict;
use crate::report::screen::{Column, ColumnKind, Screen};

/// Such as `anna/sum.cpp: WA (wrong answer) on test 3, score 30 of 100`.
pub(super) fn outcome(solution: &SolutionRecord, problem: Option<&ProblemRecord>) -> String {
    let SolutionRecord { name, verdict, failing_test, .. } = solution;
    let place = failing_test.as_ref().map(|test| format!(" on test {test}")).unwrap_or_default();
    let most = problem
        .filter(|problem| problem.max_score.is_finite() && !problem.lowest_wins)
        .map(|problem| problem.max_score);
    let score = match (solution.score, most) {
        (Some(score), Some(most)) => format!("score {} of {}", points(score), points(most)),
        (Some(score), None) => format!("score {}", points(score)),
        (None, _) => "no score".to_owned(),
    };
    format!("{name}: {verdict} ({}){place}, {score}", meaning(*verdict))
}

/// Lists the tests that were run, or only failing ones if there are more than `most`.
pub(super) fn write_tests(screen: &mut Screen, solution: &SolutionRecord, most: usize) {
    let mut listed: Vec<_> =
        solution.tests.iter().filter(|test| test.verdict != Verdict::Skipped).collect();
    if listed.is_empty() {
        return;
    }
    if listed.len() > most {
        listed.retain(|test| is_failure(test));
        listed.truncate(most);
    }
    screen.gap();
    if !listed.is_empty() {
        let column = |title, kind, cell: fn(&TestRecord) -> String| {
            Column::new(title, kind, listed.iter().copied().map(cell))
        };
        screen.table(vec![
            column("test", ColumnKind::Name, |test| test.name.to_string()),
            column("verdict", ColumnKind::Word, verdict_with_credit),
            column("time", ColumnKind::Figure, |test| or_dash(test.cpu_seconds, seconds))
                .optional(),
            column("memory", ColumnKind::Figure, |test| or_dash(test.peak_memory_bytes, memory))
                .optional(),
        ]);
    }
    screen.line(&tally(&solution.tests));
}

pub(super) fn write_groups(screen: &mut Screen, solution: &SolutionRecord) {
    if solution.groups.is_empty() {
        return;
    }
    let groups = || solution.groups.iter();
    screen.gap();
    screen.table(vec![
        Column::new("group", ColumnKind::Name, groups().map(|group| group.name.clone())),
        Column::new("verdict", ColumnKind::Word, groups().map(|group| group.verdict.to_string())),
        Column::new(
            "score",
            ColumnKind::Figure,
            groups().map(|group| or_dash(group.score, points)),
        ),
    ]);
}

/// The position of the test that gave the verdict, or else of the first that failed.
pub(super) fn first_failure(solution: &SolutionRecord) -> Option<usize> {
    let gave_verdict = |test: &TestRecord| Some(&test.name) == solution.failing_test.as_ref();
    let tests = || solution.tests.iter();
    tests().position(gave_verdict).or_else(|| tests().position(is_failure))
}

/// The excerpt of the test at `position`, unless the problem's tests are not the solution's.
pub(super) fn excerpt_of<'a>(
    solution: &SolutionRecord,
    problem: Option<&'a ProblemRecord>,
    position: usize,
) -> Option<&'a TestExcerpt> {
    problem?.excerpts.get(position).filter(|excerpt| excerpt.name == solution.tests[position].name)
}

/// Shows a test's reason, and at most `lines` lines of each of its files.
pub(super) fn write_failure(
    screen: &mut Screen,
    test: &TestRecord,
    excerpt: Option<&TestExcerpt>,
    lines: usize,
) {
    let files = [
        ("input", excerpt.map(|excerpt| &excerpt.input)),
        ("output", test.output.as_ref()),
        ("answer", excerpt.and_then(|excerpt| excerpt.answer.as_ref())),
    ];
    write_failure_with(screen, test, &files, lines);
}

/// Shows a test's reason, and at most `lines` lines of those of the titled `files` that it has.
pub(super) fn write_failure_with(
    screen: &mut Screen,
    test: &TestRecord,
    files: &[(&str, Option<&String>)],
    lines: usize,
) {
    screen.gap();
    screen.line(&format!("test {}: {} ({})", test.name, test.verdict, meaning(test.verdict)));
    write_reason(screen, test.reason.as_deref());
    for (title, text) in files {
        if let Some(text) = text {
            screen.quote(title, text, lines);
        }
    }
}

/// The solution's reason, unless it is only that of its first failure again.
pub(super) fn own_reason(solution: &SolutionRecord) -> Option<&str> {
    let of_test = first_failure(solution).and_then(|at| solution.tests[at].reason.as_deref());
    solution.reason.as_deref().filter(|&reason| Some(reason) != of_test)
}

pub(super) fn write_reason(screen: &mut Screen, reason: Option<&str>) {
    reason.unwrap_or_default().lines().for_each(|line| screen.line(&format!("  {line}")));
}

pub(super) fn write_notes(screen: &mut Screen, solution: &SolutionRecord) {
    for note in origin(&solution.origin).iter().chain(&solution.notes) {
        screen.gap();
        note.lines().for_each(|line| screen.line(line));
    }
}

pub(super) fn is_failure(test: &TestRecord) -> bool {
    !matches!(test.verdict, Verdict::Accepted | Verdict::Skipped)
}

fn verdict_with_credit(test: &TestRecord) -> String {
    match (test.verdict, test.score) {
        (Verdict::PartialCredit, Some(score)) => format!("{} {}", test.verdict, points(score)),
        (verdict, _) => verdict.to_string(),
    }
}

/// Such as `12 tests: 7 AC, 1 WA, 4 not run`.
fn tally(tests: &[TestRecord]) -> String {
    let part = |verdict| match tests.iter().filter(|test| test.verdict == verdict).count() {
        0 => None,
        count if verdict == Verdict::Skipped => Some(format!("{count} not run")),
        count => Some(format!("{count} {verdict}")),
    };
    let parts: Vec<_> = VERDICTS.into_iter().filter_map(part).collect();
    format!("{}: {}", counted(tests.len(), "test"), parts.join(", "))
}
