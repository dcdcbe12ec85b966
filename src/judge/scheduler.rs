//! Decides which solution to build and which test to run next. It does no I/O and starts no thread.
//!
//! A worker builds a solution and goes through its tests in order, so that it runs none which a
//! failure has made needless. Only when no solution is left to begin does it help with another's.
//! Tests are handed out in slices: of one test on this machine, and of many on a cluster.

use std::collections::BTreeSet;

use super::test_run::{Decided, TestRun};
use crate::package::Verdict;

/// For each test, whether it is worth running, given the results so far. It is asked again after a
/// failure.
pub(crate) type Needed<'a> = dyn Fn(&[Option<TestRun>]) -> Vec<bool> + Sync + 'a;

/// A piece of work for one worker. Solutions and tests go by their indices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// Build the solution, [`Scheduler::record`] what the cache knows, and [`Scheduler::allow`] runs.
    Begin { solution: usize },
    /// Run some of these tests, record their results, and [`Scheduler::give_back`] the slice.
    Run { solution: usize, tests: Vec<usize>, ends_at_failure: bool },
}

/// How many slices one solution may have in hand, and how many tests each may hold.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Allowance {
    pub(crate) slices: usize,
    pub(crate) tests: usize,
}

/// The work that is left, as one solution sees it.
#[derive(Clone, Copy)]
pub(crate) struct Backlog {
    /// Its needed tests that have no result, and how many of them have not been handed out.
    pub(crate) tests: usize,
    pub(crate) due: usize,
    /// All the solutions that are unfinished.
    pub(crate) solutions: usize,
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
    in_hand: BTreeSet<usize>,
    slices_in_hand: usize,
    /// It allows nothing while the solution is being built.
    allowance: Allowance,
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
        let tests = progress.take_slice();
        Some(Step::Run {
            solution,
            ends_at_failure: progress.failure_can_skip_tests(&tests),
            tests,
        })
    }

    /// Whether [`Self::next`] would give a step.
    pub(super) fn has_step(&self) -> bool {
        !self.waiting.is_empty()
            || self.unfinished.iter().any(|&index| self.solutions[index].can_run())
    }

    /// No step is left when this is 0, and none that is in hand can lead to another.
    pub(super) fn solutions_left(&self) -> usize {
        self.waiting.len() + self.unfinished.len()
    }

    /// The test that `solution` would run next.
    pub(super) fn next_test(&self, solution: usize) -> Option<usize> {
        self.solutions[solution].due.last().copied()
    }

    pub(super) fn backlog(&self, solution: usize) -> Backlog {
        let SolutionProgress { due, in_hand, .. } = &self.solutions[solution];
        Backlog {
            tests: due.len() + in_hand.len(),
            due: due.len(),
            solutions: self.solutions_left(),
        }
    }

    /// One slice of one test is allowed in any case.
    pub(super) fn allow(&mut self, solution: usize, Allowance { slices, tests }: Allowance) {
        self.solutions[solution].allowance =
            Allowance { slices: slices.max(1), tests: tests.max(1) };
    }

    /// Takes the result of a test that is in hand, or of the [`Self::next_test`].
    pub(super) fn record(&mut self, solution: usize, test: usize, run: TestRun) {
        if self.unfinished.contains(&solution) {
            self.solutions[solution].record(test, run);
        }
    }

    /// Ends the slice of these `tests`. Those without a result are due again if they are needed.
    pub(super) fn give_back(&mut self, solution: usize, tests: &[usize]) {
        let progress = &mut self.solutions[solution];
        progress.slices_in_hand -= 1;
        let left_out = tests.iter().filter(|test| progress.in_hand.remove(test)).count();
        if left_out > 0 && self.unfinished.contains(&solution) {
            progress.ask_rule();
        }
    }

    /// The results of `solution`, if it needs no more, not even of the tests that are in hand. They
    /// are given only once.
    pub(super) fn finish(&mut self, solution: usize) -> Option<Vec<Option<TestRun>>> {
        let is_done = self.unfinished.contains(&solution) && self.solutions[solution].is_done();
        if is_done { self.abandon(solution) } else { None }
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
        let (due, in_hand, slices_in_hand, allowance, failures) = Default::default();
        let runs = vec![None; tests];
        let mut progress =
            SolutionProgress { rule, runs, due, in_hand, slices_in_hand, allowance, failures };
        progress.ask_rule();
        self.solutions.push(progress);
        self.unfinished.push(solution);
        Some(Step::Begin { solution })
    }
}

impl SolutionProgress<'_> {
    fn can_run(&self) -> bool {
        !self.due.is_empty() && self.slices_in_hand < self.allowance.slices
    }

    fn is_done(&self) -> bool {
        self.due.is_empty() && {
            let needed = (self.rule)(&self.runs);
            self.in_hand.iter().all(|&test| !needed[test])
        }
    }

    fn take_slice(&mut self) -> Vec<usize> {
        let rest = self.due.len().saturating_sub(self.allowance.tests);
        let tests: Vec<_> = self.due.drain(rest..).rev().collect();
        self.in_hand.extend(&tests);
        self.slices_in_hand += 1;
        tests
    }

    /// Whether failures among `tests` would make others of them needless. It asks the rule what
    /// would be needed if every second one failed. A wrong guess costs only time.
    fn failure_can_skip_tests(&mut self, tests: &[usize]) -> bool {
        if tests.len() == 1 {
            return false;
        }
        let failure = TestRun::new(Decided::wrong(String::new()), None);
        tests.iter().step_by(2).for_each(|&test| self.runs[test] = Some(failure.clone()));
        let needed = (self.rule)(&self.runs);
        tests.iter().for_each(|&test| self.runs[test] = None);
        tests.iter().skip(1).step_by(2).any(|&test| !needed[test])
    }

    fn record(&mut self, test: usize, run: TestRun) {
        self.in_hand.remove(&test);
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

    fn slice(solution: usize, tests: &[usize], ends_at_failure: bool) -> Option<Step> {
        Some(Step::Run { solution, tests: tests.to_vec(), ends_at_failure })
    }

    #[test]
    fn a_worker_keeps_to_its_solution_then_begins_another_and_helps_last() {
        let mut scheduler = scheduler([3, 1].into_iter());
        assert_eq!(scheduler.next(None), Some(Step::Begin { solution: 0 }));
        scheduler.allow(0, Allowance { slices: 2, tests: 1 });
        assert_eq!(scheduler.next(Some(0)), slice(0, &[0], false));
        assert_eq!(scheduler.next(None), Some(Step::Begin { solution: 1 }));
        assert_eq!(scheduler.next(None), slice(0, &[1], false));
        // The first has all the slices in hand that it may have, and the second is being built.
        assert_eq!(scheduler.next(None), None);
        assert!(!scheduler.has_step() && scheduler.solutions_left() == 2);
    }

    #[test]
    fn a_slice_ends_at_a_failure_only_if_that_could_spare_a_test() {
        let every_test = |runs: &[Option<TestRun>]| vec![true; runs.len()];
        for (rule, ends) in [(&up_to_first_failure as &Needed, true), (&every_test, false)] {
            let mut scheduler = Scheduler::new([(5, rule)].into_iter());
            scheduler.next(None);
            scheduler.allow(0, Allowance { slices: 1, tests: 3 });
            assert_eq!(scheduler.next(Some(0)), slice(0, &[0, 1, 2], ends));
            scheduler.record(0, 0, run(true));
            scheduler.give_back(0, &[0, 1, 2]);
            assert_eq!(scheduler.next(Some(0)), slice(0, &[1, 2, 3], ends));
        }
    }

    #[test]
    fn a_solution_waits_for_an_earlier_test_in_hand_but_not_for_a_later_one() {
        for (failing, is_finished) in [(0, true), (1, false)] {
            let mut scheduler = scheduler([3].into_iter());
            scheduler.next(None);
            scheduler.allow(0, Allowance { slices: 2, tests: 1 });
            assert_eq!(
                [scheduler.next(None), scheduler.next(None)],
                [slice(0, &[0], false), slice(0, &[1], false)]
            );
            scheduler.record(0, failing, run(false));
            scheduler.give_back(0, &[failing]);
            assert_eq!(scheduler.finish(0).is_some(), is_finished);
        }
    }

    #[test]
    fn a_result_that_comes_after_its_solution_was_abandoned_is_dropped() {
        let mut scheduler = scheduler([2].into_iter());
        scheduler.next(None);
        scheduler.allow(0, Allowance::default());
        scheduler.next(Some(0));
        assert!(scheduler.abandon(0).is_some());
        scheduler.record(0, 0, run(false));
        scheduler.give_back(0, &[0]);
        assert_eq!((scheduler.solutions_left(), scheduler.next(Some(0))), (0, None));
        assert!(scheduler.finish(0).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        /// Each event has one worker end its step, or take one if it has none. The fake executor
        /// does as much of a slice, and allows as much next, as the event says.
        #[test]
        fn in_any_order_of_events_each_needed_test_is_run_once(
            passes in prop::collection::vec(prop::collection::vec(prop::bool::weighted(0.8), 0..8), 0..5),
            workers in 1..5_usize,
            events in prop::collection::vec((any::<Index>(), 0..4_usize, 0..5_usize, 1..5_usize), 60),
        ) {
            let mut scheduler = scheduler(passes.iter().map(Vec::len));
            let (mut own, mut steps) = (vec![None; workers], vec![None; workers]);
            let (mut were_run, mut results) = (BTreeSet::new(), vec![None; passes.len()]);
            let chosen = events.iter().map(|&(worker, slices, tests, done)| {
                (worker.index(workers), Allowance { slices, tests }, done)
            });
            let in_turn = (0..500).map(|turn| (turn % workers, Allowance::default(), 1));
            for (worker, allowance, done) in chosen.chain(in_turn) {
                let solution = match steps[worker].take() {
                    Some(Step::Begin { solution }) => *own[worker].insert(solution),
                    Some(Step::Run { solution, tests, ends_at_failure }) => {
                        for &test in tests.iter().take(done) {
                            prop_assert!(were_run.insert((solution, test)));
                            scheduler.record(solution, test, run(passes[solution][test]));
                            if ends_at_failure && !passes[solution][test] {
                                break;
                            }
                        }
                        scheduler.give_back(solution, &tests);
                        solution
                    }
                    None => {
                        let has_step = scheduler.has_step();
                        steps[worker] = scheduler.next(own[worker]);
                        prop_assert_eq!(has_step, steps[worker].is_some());
                        if let Some(Step::Run { solution, tests, .. }) = &steps[worker] {
                            let before = &scheduler.solutions[*solution].runs[..tests[tests.len() - 1]];
                            prop_assert!(!before.iter().any(fails));
                        }
                        continue;
                    }
                };
                scheduler.allow(solution, allowance);
                if let Some(runs) = scheduler.finish(solution) {
                    prop_assert!(results[solution].replace(runs).is_none());
                }
            }
            prop_assert_eq!(scheduler.solutions_left(), 0);
            for (passes, runs) in passes.iter().zip(results) {
                let needed = passes.iter().position(|passes| !passes).map_or(passes.len(), |last| last + 1);
                let runs = runs.unwrap();
                prop_assert!(runs[..needed].iter().all(Option::is_some));
                prop_assert!(workers > 1 || runs[needed..].iter().all(Option::is_none));
            }
        }
    }
}
