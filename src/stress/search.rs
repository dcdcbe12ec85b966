//! Tries inputs until the solution fails on one, and then ever simpler ones that fail alike.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::candidate::Candidate;
use super::inputs::{Drawn, Inputs};
use super::options::{Options, Progress};
use super::outcome::{Caveat, Failure, Fault, Found, Outcome, Passed};
use super::programs::Programs;
use super::shrink::{self, Shrinking, is_simpler};
use super::{race, schedule, text};
use crate::package::Verdict;
use crate::problems::edit::Edit;

/// How many fresh inputs may replace the failing one before it is edited, and after. Edits can get
/// stuck at an input that is small, but not the smallest.
const RIVALS: [usize; 2] = [60, 440];

/// A smaller input must be too slow by this factor, so that it is still too slow on another day.
const CLEARLY_SLOW: f64 = 1.25;

/// How often the result is run again. A run that is too slow is repeated only once.
const CONFIRMATIONS: usize = 10;

pub(crate) fn search(
    programs: &Programs,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Outcome, Fault> {
    let (inputs, (settled, passed)) = (Inputs::new(programs, options.seed), Default::default());
    let search = Search { programs, options, progress, inputs, settled, passed };
    let first = search.first_failure()?;
    let found = first.map(|(failure, next)| search.shrink(failure, next));
    Ok(Outcome { passed: lock(&search.passed).clone(), found })
}

struct Search<'a> {
    programs: &'a Programs,
    options: &'a Options,
    progress: &'a dyn Progress,
    inputs: Inputs<'a>,
    /// The inputs that need no second try. Skipping one of them changes no result.
    settled: Mutex<HashSet<blake3::Hash>>,
    passed: Mutex<Passed>,
}

impl Search<'_> {
    /// The first failure, and the number of the first input after it.
    fn first_failure(&self) -> Result<Option<(Failure, usize)>, Fault> {
        if let Some(path) = &self.options.from
            && let Some(failure) = self.unless_stopped(self.try_drawn(self.inputs.named(path)?))
        {
            return Ok(Some((failure?, 0)));
        }
        let is_over = self.timer(self.options.search_time);
        let attempt = |number| {
            self.unless_stopped(self.inputs.draw(number).and_then(|it| self.try_drawn(it)))
        };
        let found = race::first(self.options.workers, self.inputs.count(), is_over, attempt);
        found.map(|(number, failure)| Ok((failure?, number + 1))).transpose()
    }

    fn try_drawn(&self, Drawn { candidate, name }: Drawn) -> Result<Option<Failure>, Fault> {
        let (input, hash) = (&candidate.input, blake3::hash(&candidate.input));
        if lock(&self.settled).contains(&hash) {
            return Ok(None);
        }
        if let Some(why) = self.objection(&candidate)? {
            let message = format!("{name} is not a legal input: {why}");
            return Err(Fault::Jury { message, input: Some(candidate.input) });
        }
        let failure = self.run(&candidate, 1.0)?;
        if failure.is_none() && lock(&self.settled).insert(hash) {
            let size = self.programs.built_in.and_then(|_| schedule::size_of(input));
            lock(&self.passed).add(input.len(), size);
        }
        Ok(failure)
    }

    fn shrink(&self, failure: Failure, next: usize) -> Found {
        self.progress.found(&failure.candidate.input);
        let is_over = &self.timer(self.options.shrink_time);
        let can_edit = !self.programs.validators.is_empty();
        let mut shrinker = Shrinker { search: self, best: failure, next, is_over, fault: None };
        for rivals in RIVALS {
            shrinker.try_rivals(rivals);
            if can_edit {
                shrink::shrink(&mut shrinker);
            }
        }
        let Shrinker { best, fault, .. } = shrinker;
        let is_out_of_time = is_over() && !self.options.stop.is_raised();
        let (failure, on_rerun) = self.confirm(best);
        let caveats = [
            on_rerun,
            (!can_edit).then_some(Caveat::NoValidator),
            is_out_of_time.then_some(Caveat::OutOfTime),
            fault.map(Caveat::PassedOver),
        ];
        Found { failure, caveats: caveats.into_iter().flatten().collect() }
    }

    /// Runs a candidate that may be illegal, to see whether it is simpler than `best` and fails alike.
    fn try_instead(&self, candidate: &Candidate, best: &Failure) -> Result<Option<Failure>, Fault> {
        let hash = blake3::hash(&candidate.input);
        if !is_simpler(&candidate.input, &best.candidate.input)
            || lock(&self.settled).contains(&hash)
        {
            return Ok(None);
        }
        let mut failure = None;
        if self.objection(candidate)?.is_none() {
            let slack = if best.verdict == Verdict::TimeLimit { CLEARLY_SLOW } else { 1.0 };
            failure = self.run(candidate, slack)?.filter(|it| it.verdict == best.verdict);
        }
        if failure.is_none() {
            lock(&self.settled).insert(hash);
        }
        Ok(failure)
    }

    /// Runs the solution on the same input again, and says if it does something else.
    fn confirm(&self, mut failure: Failure) -> (Failure, Option<Caveat>) {
        let is_slow = failure.verdict == Verdict::TimeLimit;
        // What a solution wrote before it was stopped differs from run to run.
        let has_whole_output =
            matches!(failure.verdict, Verdict::WrongAnswer | Verdict::PartialCredit);
        for _ in 0..if is_slow { 1 } else { CONFIRMATIONS } {
            let rerun = || self.run(&failure.candidate, 1.0);
            let is_running = || !self.options.stop.is_raised();
            let Some(again) = is_running().then(rerun).filter(|_| is_running()) else { break };
            let caveat = match again {
                Err(fault) => Caveat::PassedOver(fault),
                Ok(None) => Caveat::OtherVerdict(Verdict::Accepted),
                Ok(Some(it)) if it.verdict != failure.verdict => Caveat::OtherVerdict(it.verdict),
                Ok(Some(it)) if has_whole_output && it.output != failure.output => {
                    Caveat::OtherOutput
                }
                Ok(Some(again)) => {
                    // This run had the real time limit, which its reason names.
                    failure = again;
                    continue;
                }
            };
            return (failure, Some(caveat));
        }
        (failure, None)
    }

    fn objection(&self, candidate: &Candidate) -> Result<Option<String>, Fault> {
        Ok(self.programs.validators.objection(&self.programs.jury, candidate)?)
    }

    fn run(&self, candidate: &Candidate, slack: f64) -> Result<Option<Failure>, Fault> {
        self.programs.run(candidate, slack).inspect(|_| self.progress.ran())
    }

    /// Says whether `time` has passed since this call, or the user has had enough.
    fn timer(&self, time: Duration) -> impl Fn() -> bool + Sync {
        let start = Instant::now();
        move || start.elapsed() >= time || self.options.stop.is_raised()
    }

    /// Ctrl-C may have hit the programs too, so what comes of a run that it overlaps is dropped.
    fn unless_stopped<T>(&self, result: Result<Option<T>, Fault>) -> Option<Result<T, Fault>> {
        result.transpose().filter(|_| !self.options.stop.is_raised())
    }
}

struct Shrinker<'a> {
    search: &'a Search<'a>,
    best: Failure,
    /// The number of the next input to draw.
    next: usize,
    is_over: &'a (dyn Fn() -> bool + Sync),
    /// The first thing other than the solution that failed.
    fault: Option<Fault>,
}

impl Shrinker<'_> {
    fn try_rivals(&mut self, count: usize) {
        let inputs = &self.search.inputs;
        let end = inputs.count().min(self.next.saturating_add(count));
        while self.next < end {
            let start = self.next;
            let rival = |number, best: &Candidate| inputs.rival(start + number, best);
            self.next = self.first_better(end - start, rival).map_or(end, |it| start + it + 1);
        }
    }

    /// Makes the first better one of `count` candidates the best, and returns its number.
    fn first_better(
        &mut self,
        count: usize,
        candidate: impl Fn(usize, &Candidate) -> Result<Candidate, Fault> + Sync,
    ) -> Option<usize> {
        let (search, best, fault) = (self.search, &self.best, Mutex::new(&mut self.fault));
        let attempt = |number| {
            let failure =
                candidate(number, &best.candidate).and_then(|it| search.try_instead(&it, best));
            search.unless_stopped(failure)?.map_err(|it| _ = lock(&fault).get_or_insert(it)).ok()
        };
        let (number, better) = race::first(search.options.workers, count, self.is_over, attempt)?;
        search.progress.found(&better.candidate.input);
        self.best = better;
        Some(number)
    }
}

impl Shrinking for Shrinker<'_> {
    fn best(&self) -> &[u8] {
        &self.best.candidate.input
    }

    fn edits(&self) -> Vec<Edit> {
        match self.search.programs.built_in {
            Some(problem) => problem.edits(self.best()),
            None => text::edits(self.best()),
        }
    }

    fn improve(
        &mut self,
        count: usize,
        input: &(dyn Fn(usize) -> Vec<u8> + Sync),
    ) -> Option<usize> {
        self.first_better(count, |number, best| Ok(best.with_input(input(number))))
    }

    fn is_over(&self) -> bool {
        (self.is_over)()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
