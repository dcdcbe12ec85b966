//! Says which of a solution's tests are worth running, given its results so far.

use super::test_run::{TestRun, outcomes};
use crate::package::{JurySolution, Package, Verdict};

/// Which tests are run, and shown as run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Those that can change the verdict or the score.
    Needed,
    All,
    /// The needed ones up to the first that fails.
    FirstFailure,
}

impl Extent {
    pub(crate) fn needed(self, package: &Package, runs: &[Option<TestRun>]) -> Vec<bool> {
        let mut needed = match self {
            Self::All => vec![true; runs.len()],
            _ => package.needed(&outcomes(runs)),
        };
        needed[self.end(package, runs)..].fill(false);
        needed
    }

    /// The number of tests up to and including one that ends the judging.
    pub(super) fn end(self, package: &Package, runs: &[Option<TestRun>]) -> usize {
        // A test may have been in hand already when an earlier failure made it needless.
        let counts = |test: usize| {
            let mut others = outcomes(runs);
            others[test] = None;
            package.needed(&others)[test]
        };
        let is_last = |(test, run): (usize, &Option<TestRun>)| match (self, run) {
            (Self::All, _) | (_, None) => false,
            (Self::FirstFailure, Some(run)) => run.verdict != Verdict::Accepted,
            // A checker that hangs on one test would most likely hang on each.
            (Self::Needed, Some(run)) => {
                run.verdict == Verdict::JuryError && run.is_flaky && counts(test)
            }
        };
        runs.iter().enumerate().position(is_last).map_or(runs.len(), |last| last + 1)
    }
}

/// For each test, whether the score of `solution` or one of its expectations depends on it.
///
/// `runs` are cut at the time limit, and `uncut_runs` are the same as they were really run.
pub(crate) fn needed_to_verify(
    package: &Package,
    solution: &JurySolution,
    runs: &[Option<TestRun>],
    uncut_runs: &[Option<TestRun>],
) -> Vec<bool> {
    let expected = package.needed_by_expectations(solution, &outcomes(runs), &outcomes(uncut_runs));
    let needed = Extent::Needed.needed(package, runs);
    needed.iter().zip(expected).map(|(needed, expected)| needed | expected).collect()
}
