//! Decides which solution to build and which test to run next. It does no I/O and starts no thread.
//!
//! A worker builds a solution and goes through its tests in order, so that it runs none which a
//! failure has made needless. Only when no solution is left to begin does it help with another's.

use super::test_run::TestRun;
use crate::package::Verdict;

/// For each test, whether it is worth running, given the results so far. It is asked again after a
/// failure.
pub(crate) type Needed<'a> = dyn Fn(&[Option<TestRun>]) -> Vec<bool> + Sync + 'a;

/// A piece of work for one worker. Solutions and tests go by their indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// Build the solution, [`Scheduler::record`] what the cache knows, and [`Scheduler::allow`] runs.
    Begin {
        solution: usize,
    },
    Run {
        solution: usize,
        test: usize,
    },
}

pub(super) struct Scheduler<'a> {
    /// The number of tests and the rule of each solution that has not begun, the next one last.
    waiting: Vec<(usize, &'a Needed<'a>)>,
    /// Those that have begun.
    solutions: Vec<SolutionProgress<'a>>,
    /// The indices of those that have begun and are not finished.
    unfinished: Vec<usize>,
}

/// One solution's results so far.
struct SolutionProgress<'a> {
    rule: &'a Needed<'a>,
    runs: Vec<Option<TestRun>>,
    /// The needed tests that have no result and are not in hand, the next one last.
    due: Vec<usize>,
    in_hand: Vec<usize>,
    /// The most tests that may be in hand. It is 0 while the solution is being built.
    concurrency: usize,
    /// The failures since the rule was last asked.
    failures: usize,
}

impl<'a> Scheduler<'a> {
    /// Each of `solutions` comes as its number of tests and its rule.
    pub(super) fn new(solutions: impl DoubleEndedIterator<Item = (usize, &'a Needed<'a>)>) -> Self {
        Self { waiting: solutions.rev().collect(), solutions: Vec::new(), unfinished: Vec::new() }
    }

    /// The next step for a worker that last began the solution `own`.
    pub(super) fn next(&mut self, own: Option<usize>) -> Option<Step> {
        let ready = |solution: &usize| self.solutions[*solution].can_run();
        let solution = match own.filter(ready) {
            Some(own) => own,
            None if !self.waiting.is_empty() => return self.begin(),
            None => self.unfinished.iter().copied().find(ready)?,
        };
        let progress = &mut self.solutions[solution];
        let test = progress.due.pop()?;
        progress.in_hand.push(test);
        Some(Step::Run { solution, test })
    }

    /// Whether [`Self::next`] would give a step.
    pub(super) fn has_step(&self) -> bool {
        !self.waiting.is_empty()
            || self.unfinished.iter().any(|&index| self.solutions[index].can_run())
    }

    /// Whether no step is left, and none that is in hand can lead to another.
    pub(super) fn is_done(&self) -> bool {
        self.waiting.is_empty() && self.unfinished.is_empty()
    }

    /// The test that `solution` would run next.
    pub(super) fn next_test(&self, solution: usize) -> Option<usize> {
        self.solutions[solution].due.last().copied()
    }

    /// How many needed tests of `solution` have not been handed out.
    pub(super) fn tests_left(&self, solution: usize) -> usize {
        self.solutions[solution].due.len()
    }

    /// Lets `solution` have this many tests in hand, and always one.
    pub(super) fn allow(&mut self, solution: usize, concurrency: usize) {
        self.solutions[solution].concurrency = concurrency.max(1);
    }

    /// Takes the result of a test that is in hand, or of the [`Self::next_test`].
    pub(super) fn record(&mut self, solution: usize, test: usize, run: TestRun) {
        if self.unfinished.contains(&solution) {
            self.solutions[solution].record(test, run);
        }
    }

    /// The results of `solution`, if it needs no more. They are given only once.
    pub(super) fn finish(&mut self, solution: usize) -> Option<Vec<Option<TestRun>>> {
        let progress = &self.solutions[solution];
        let is_complete = progress.due.is_empty() && progress.in_hand.is_empty();
        if is_complete { self.abandon(solution) } else { None }
    }

    /// Runs no more tests of `solution`. Returns its results so far, unless it was finished.
    pub(super) fn abandon(&mut self, solution: usize) -> Option<Vec<Option<TestRun>>> {
        self.unfinished.remove(self.unfinished.iter().position(|&index| index == solution)?);
        let progress = &mut self.solutions[solution];
        progress.due = Vec::new();
        Some(std::mem::take(&mut progress.runs))
    }

    fn begin(&mut self) -> Option<Step> {
        let ((tests, rule), solution) = (self.waiting.pop()?, self.solutions.len());
        let (runs, due, in_hand) = (vec![None; tests], Vec::new(), Vec::new());
        let mut progress =
            SolutionProgress { rule, runs, due, in_hand, concurrency: 0, failures: 0 };
        progress.ask_rule();
        self.solutions.push(progress);
        self.unfinished.push(solution);
        Some(Step::Begin { solution })
    }
}

impl SolutionProgress<'_> {
    fn can_run(&self) -> bool {
        !self.due.is_empty() && self.in_hand.len() < self.concurrency
    }

    fn record(&mut self, test: usize, run: TestRun) {
        self.in_hand.retain(|&held| held != test);
        self.due.pop_if(|next| *next == test);
        self.failures += usize::from(run.verdict != Verdict::Accepted);
        self.runs[test] = Some(run);
        // The rule walks every test, so a huge set asks it only now and then, and before it ends.
        if self.failures > self.runs.len() / 1000 || (self.failures > 0 && self.due.is_empty()) {
            self.ask_rule();
        }
    }

    fn ask_rule(&mut self) {
        let needed = (self.rule)(&self.runs);
        let is_due = |test: &usize| {
            needed[*test] && self.runs[*test].is_none() && !self.in_hand.contains(test)
        };
        (self.due, self.failures) = ((0..needed.len()).rev().filter(is_due).collect(), 0);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::judge::test_run::Decided;

    fn run(passes: bool) -> TestRun {
        TestRun::new(if passes { Decided::ACCEPTED } else { Decided::wrong(String::new()) }, None)
    }

    fn fails(run: &Option<TestRun>) -> bool {
        run.as_ref().is_some_and(|run| run.verdict != Verdict::Accepted)
    }

    fn up_to_first_failure(runs: &[Option<TestRun>]) -> Vec<bool> {
        let end = runs.iter().position(fails).unwrap_or(runs.len());
        (0..runs.len()).map(|test| test <= end).collect()
    }

    fn scheduler(tests: impl DoubleEndedIterator<Item = usize>) -> Scheduler<'static> {
        Scheduler::new(tests.map(|count| (count, &up_to_first_failure as &Needed)))
    }

    #[test]
    fn a_worker_keeps_to_its_solution_then_begins_another_and_helps_last() {
        let mut scheduler = scheduler([3, 1].into_iter());
        assert_eq!(scheduler.next(None), Some(Step::Begin { solution: 0 }));
        scheduler.allow(0, 2);
        assert_eq!(scheduler.next(Some(0)), Some(Step::Run { solution: 0, test: 0 }));
        assert_eq!(scheduler.next(None), Some(Step::Begin { solution: 1 }));
        assert_eq!(scheduler.next(None), Some(Step::Run { solution: 0, test: 1 }));
        // The first has all the tests in hand that it may have, and the second is being built.
        assert_eq!(scheduler.next(None), None);
        assert!(!scheduler.has_step() && !scheduler.is_done());
    }

    #[test]
    fn a_result_that_comes_after_its_solution_was_abandoned_is_dropped() {
        let mut scheduler = scheduler([2].into_iter());
        scheduler.next(None);
        scheduler.allow(0, 1);
        scheduler.next(Some(0));
        assert!(scheduler.abandon(0).is_some());
        scheduler.record(0, 0, run(false));
        assert!(
            scheduler.is_done()
                && scheduler.finish(0).is_none()
                && scheduler.next(Some(0)).is_none()
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        /// Each event has one worker end its step, or take one if it has none.
        #[test]
        fn in_any_order_of_events_each_needed_test_is_run_once(
            passes in prop::collection::vec(prop::collection::vec(prop::bool::weighted(0.8), 0..8), 0..5),
            workers in 1..5_usize,
            events in prop::collection::vec((any::<Index>(), 0..4_usize), 60),
        ) {
            let mut scheduler = scheduler(passes.iter().map(Vec::len));
            let (mut own, mut steps) = (vec![None; workers], vec![None; workers]);
            let (mut handed_out, mut results) = (Vec::new(), vec![None; passes.len()]);
            let chosen = events.iter().map(|(worker, allowed)| (worker.index(workers), *allowed));
            let in_turn = (0..500).map(|turn| (turn % workers, 1));
            for (worker, allowed) in chosen.chain(in_turn) {
                let solution = match steps[worker].take() {
                    Some(Step::Begin { solution }) => *own[worker].insert(solution),
                    Some(Step::Run { solution, test }) => {
                        scheduler.record(solution, test, run(passes[solution][test]));
                        solution
                    }
                    None => {
                        let has_step = scheduler.has_step();
                        steps[worker] = scheduler.next(own[worker]);
                        prop_assert_eq!(has_step, steps[worker].is_some());
                        if let Some(step @ Step::Run { solution, test }) = steps[worker] {
                            prop_assert!(!handed_out.contains(&step));
                            prop_assert!(!scheduler.solutions[solution].runs[..test].iter().any(fails));
                            handed_out.push(step);
                        }
                        continue;
                    }
                };
                scheduler.allow(solution, allowed);
                if let Some(runs) = scheduler.finish(solution) {
                    prop_assert!(results[solution].replace(runs).is_none());
                }
            }
            prop_assert!(scheduler.is_done());
            for (passes, runs) in passes.iter().zip(results) {
                let needed = passes.iter().position(|passes| !passes).map_or(passes.len(), |last| last + 1);
                let runs = runs.unwrap();
                prop_assert!(runs[..needed].iter().all(Option::is_some));
                prop_assert!(workers > 1 || runs[needed..].iter().all(Option::is_none));
            }
        }
    }
}
