//! The warnings in a run's summary: what a user must know beyond the verdicts.

use std::collections::BTreeSet;

use super::finished::FinishedTest;
use super::options::Options;
use crate::job::CheckerUse;

pub(super) fn about(tests: &[&FinishedTest], options: &Options) -> Vec<String> {
    let problems_where = |is_so: fn(&FinishedTest) -> bool| -> BTreeSet<_> {
        tests
            .iter()
            .filter(|finished| is_so(finished))
            .filter_map(|finished| finished.result.problem.as_deref())
            .collect()
    };
    let mut warnings = Vec::new();
    for problem in problems_where(FinishedTest::may_be_another_problem) {
        warnings.push(format!(
            "only their content says that tests are {problem}, and the set's answers disagree: this \
             may be another problem's set; --problem names the right one"
        ));
    }
    for problem in problems_where(FinishedTest::is_unchecked) {
        warnings.push(format!(
            "the checker of {problem} was not run on the tests that have no answer; if it can do \
             without one, set `needs_answer = false` in its table"
        ));
    }
    let with_checkers = problems_where(|finished| finished.checker != CheckerUse::None);
    for problem in problems_where(|_| true) {
        let has_checker = with_checkers.contains(problem) || !options.tokens.contains_key(problem);
        if options.has_token_flags && has_checker {
            warnings.push(format!(
                "--tolerance and --ignore-case change nothing for {problem}, which has a checker"
            ));
        }
        if versions(tests, problem).len() > 1 {
            warnings.push(format!(
                "the program of {problem} changed during the run; the same command solves again \
                 what the old one answered"
            ));
        }
    }
    let misplaced = tests.iter().filter(|finished| finished.naming_note.is_some());
    if let Some(FinishedTest { naming_note: Some(note), .. }) = misplaced.clone().next() {
        warnings.extend(
            first_and_count(misplaced.map(|finished| &finished.result.name))
                .map(|names| format!("{names}: {note}")),
        );
    }
    warnings
}

/// The versions of the solver of `problem` that ran.
pub(super) fn versions<'a>(tests: &[&'a FinishedTest], problem: &str) -> BTreeSet<&'a str> {
    let own = tests.iter().filter(|finished| finished.result.problem.as_deref() == Some(problem));
    own.filter_map(|finished| finished.version.as_deref()).collect()
}

/// Such as "1.in and 3 more".
pub(super) fn first_and_count<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<String> {
    let first = names.next()?;
    Some(match names.count() {
        0 => first.clone(),
        more => format!("{first} and {more} more"),
    })
}
