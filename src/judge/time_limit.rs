//! Infers the time limit of a package that states none, from how long its own solutions take.

use std::io;
use std::time::Duration;

use super::board::run_all;
use super::conclude::Extent;
use super::jury::Jury;
use super::schedule::{Entry, Runs, Schedule};
use super::test_run::{TestRun, outcomes};
use crate::package::{Finding, JurySolution, Verdict};

/// The CPU time for a test while the limit is not known.
const GENEROUS: Duration = Duration::from_secs(30);

/// Gives the package a time limit, if it has a rule for one and no limit yet.
///
/// For each of its solutions that must be in time on every test, returns the runs that this took.
pub(super) fn infer(jury: &mut Jury, schedule: Schedule) -> io::Result<Vec<Option<Runs>>> {
    let package = &jury.package;
    let mut all_runs = vec![None; package.solutions.len()];
    let timing = package.limits.timing.filter(|_| package.limits.time.is_none());
    let Some(timing) = timing.filter(|_| jury.unready().is_none()) else { return Ok(all_runs) };

    let in_time = |solution: &JurySolution| solution.tests_in_time(package.tests.len());
    let timed = package.solutions.iter().enumerate().filter(|(_, it)| in_time(it).contains(&true));
    let (indices, entries): (Vec<_>, Vec<_>) = timed
        .map(|(index, solution)| {
            let (jury, in_time) = (&*jury, in_time(solution));
            let needed = Box::new(move |runs: &[Option<TestRun>]| {
                let needed = needed_to_verify(jury, solution, runs, runs);
                needed.iter().zip(&in_time).map(|(needed, in_time)| needed & in_time).collect()
            });
            (index, Entry { jury, solution: &solution.source, time: GENEROUS, needed })
        })
        .unzip();
    let mut slowest = None;
    for (index, runs) in indices.into_iter().zip(run_all(&entries, schedule)?) {
        // Without this solution's times, the limit could come out too low.
        if let Some(why) = runs.as_ref().and_then(|runs| runs.machine_error.clone()) {
            return Err(io::Error::other(why));
        }
        let solution = &package.solutions[index];
        let own = runs.as_ref().and_then(|runs| slowest_in_time(solution, &runs.tests));
        slowest = slowest.max(own.map(|(_, time)| time));
        all_runs[index] = runs.filter(|_| !in_time(solution).contains(&false));
    }
    drop(entries);
    jury.package.limits.time = slowest.map(|slowest| timing.infer(slowest));
    // A run that took long by the clock may have slept for longer than the limit allows.
    let longest = jury.solution_limits(jury.time_limit()).time;
    let is_long = |run: &TestRun| run.cost.is_some_and(|cost| cost.wall_time > longest);
    for runs in &mut all_runs {
        runs.take_if(|runs| runs.tests.iter().flatten().any(is_long));
    }
    if slowest.is_none() && jury.unready().is_none() && !schedule.stop.is_raised() {
        let limit = jury.time_limit();
        let message =
            format!("states no time limit, and no solution ran to infer one, so {limit:?} is used");
        jury.package.findings.push(Finding::warning("problem.yaml", message));
    }
    Ok(all_runs)
}

/// The test, of those that `solution` must do in time, that it took longest to finish.
pub(super) fn slowest_in_time(
    solution: &JurySolution,
    runs: &[Option<TestRun>],
) -> Option<(usize, Duration)> {
    let in_time = solution.tests_in_time(runs.len());
    let runs = runs.iter().enumerate().filter(|(test, _)| in_time[*test]);
    let finished = runs.filter_map(|(test, run)| {
        let run = run.as_ref().filter(|run| run.verdict != Verdict::TimeLimit)?;
        Some((test, run.cost?.cpu_time))
    });
    finished.max_by_key(|(_, time)| *time)
}

/// For each test, whether the score of `solution` or one of its expectations depends on it.
///
/// `runs` are cut at the time limit, and `uncut_runs` are the same as they were really run.
pub(super) fn needed_to_verify(
    jury: &Jury,
    solution: &JurySolution,
    runs: &[Option<TestRun>],
    uncut_runs: &[Option<TestRun>],
) -> Vec<bool> {
    let expected =
        jury.package.needed_by_expectations(solution, &outcomes(runs), &outcomes(uncut_runs));
    let needed = Extent::Needed.needed(jury, runs);
    needed.iter().zip(expected).map(|(needed, expected)| needed | expected).collect()
}
