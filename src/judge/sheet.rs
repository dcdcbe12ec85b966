//! One solution's results so far, and which of its tests is to be run next.

use super::schedule::{Entry, Progress, Runs};
use super::test_run::TestRun;
use crate::package::Verdict;

pub(super) struct Sheet<'a> {
    entry: &'a Entry<'a>,
    progress: &'a dyn Progress,
    pub(super) runs: Runs,
    needed: Vec<bool>,
    /// Every needed test before this one has been handed out.
    next: usize,
    in_hand: Vec<usize>,
    /// Failures since `needed` was worked out.
    failures: usize,
}

impl<'a> Sheet<'a> {
    pub(super) fn new(entry: &'a Entry<'a>, progress: &'a dyn Progress) -> Self {
        let Entry { jury, solution, needed, .. } = entry;
        let runs = Runs {
            language: jury.toolchain.language_of(solution),
            not_run: None,
            machine_error: None,
            origin: None,
            tests: vec![None; jury.package.tests.len()],
        };
        let (needed, in_hand) = (needed(&runs.tests), Vec::new());
        Self { entry, progress, runs, needed, next: 0, in_hand, failures: 0 }
    }

    /// Takes in known results, up to the first test that has none. They come before any test is
    /// handed out, or a test might be run past a known failure.
    pub(super) fn recall(&mut self, known: impl Fn(usize) -> Option<TestRun>) {
        while let Some(test) = self.find_test()
            && let Some(run) = known(test)
        {
            self.note(test, run);
        }
    }

    /// Hands out the next test that is needed.
    pub(super) fn take_test(&mut self) -> Option<usize> {
        self.find_test().inspect(|&test| self.in_hand.push(test))
    }

    pub(super) fn note(&mut self, test: usize, run: TestRun) {
        self.progress.advance(1);
        self.in_hand.retain(|&held| held != test);
        self.failures += usize::from(run.verdict != Verdict::Accepted);
        self.runs.tests[test] = Some(run);
        // Working it out walks every test, so a huge set does that only now and then.
        if self.failures > self.needed.len() / 1000 {
            self.needed = (self.entry.needed)(&self.runs.tests);
            (self.next, self.failures) = (0, 0);
        }
    }

    /// How many needed tests have not been handed out.
    pub(super) fn tests_left(&self) -> usize {
        (self.next..self.needed.len()).filter(|&test| self.is_due(test)).count()
    }

    pub(super) fn is_complete(&mut self) -> bool {
        self.runs.not_run.is_some() || (self.in_hand.is_empty() && self.find_test().is_none())
    }

    pub(super) fn finish(self) -> Runs {
        self.progress.advance(self.runs.tests.iter().filter(|run| run.is_none()).count());
        self.runs
    }

    fn find_test(&mut self) -> Option<usize> {
        let end = self.needed.len();
        self.next = (self.next..end).find(|&test| self.is_due(test)).unwrap_or(end);
        (self.next < end).then_some(self.next)
    }

    fn is_due(&self, test: usize) -> bool {
        self.needed[test] && self.runs.tests[test].is_none() && !self.in_hand.contains(&test)
    }
}
