//! Tries inputs until the solution fails on one, and then ever simpler ones that fail alike.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::candidate::Candidate;
use super::inputs::{Drawn, Inputs};
use super::options::{Options, Progress};
use super::outcome::{Caveat, Counterexample, Fault, Found, Passed, SearchResult};
use super::programs::Programs;
use super::shrink::{self, Shrinking, is_simpler};
use super::{race, schedule, text};
use crate::judge::TESTS_TRIED;
use crate::package::Verdict;
use crate::problems::edit::Edit;

/// How many fresh inputs may replace the failing one before it is edited, and after. Edits can get
/// stuck at an input that is small, but not the smallest.
const RIVALS: [usize; 2] = [60, 440];

/// A user's generator may be slow, so where edits are possible they come first.
const GENERATED_RIVALS: [usize; 2] = [0, 60];

/// The factor for the time limit as it is.
const PLAIN_LIMIT: f64 = 1.0;

/// A smaller input must be too slow by this factor, so that it is still too slow on another day.
const CLEARLY_SLOW: f64 = 1.25;

/// The result is run again at least once, and then up to this often or for this long.
const CONFIRMATIONS: usize = 10;
const CONFIRMING_TIME: Duration = Duration::from_secs(2);

pub(crate) fn search(
    programs: &Programs,
    options: &Options,
    progress: &dyn Progress,
) -> Result<SearchResult, Fault> {
    programs.warnings().for_each(|warning| progress.note(warning));
    let search = Search {
        programs,
        options,
        progress,
        inputs: Inputs::new(programs, options.seed),
        settled: Mutex::default(),
        passed: Mutex::default(),
    };
    let numbers = 0..search.inputs.count().min(TESTS_TRIED);
    programs.try_protocol(numbers.map(|number| Ok(search.inputs.draw(number)?.candidate)))?;
    let first = search.first_failure()?;
    let found = first.map(|(failure, next)| search.shrink(failure, next)).transpose()?;
    let passed = search.passed.lock().clone();
    if found.is_none() && passed.count == 0 && !options.stop.is_raised() {
        return Err(Fault::usage(
            "no input was tried\nhelp: give a longer --for, or a --generator",
        ));
    }
    Ok(SearchResult { is_exhausted: passed.count >= search.inputs.count(), passed, found })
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
    fn first_failure(&self) -> Result<Option<(Counterexample, usize)>, Fault> {
        if let Some(path) = &self.options.from {
            let drawn = self.inputs.named(path)?;
            let note = format!("the solution passes {}, so the search goes on", drawn.name);
            match self.unless_stopped(self.try_drawn(drawn)) {
                Some(failure) => return Ok(Some((failure?, 0))),
                None if self.options.stop.is_raised() => {}
                None => self.progress.note(&note),
            }
        }
        let is_over = self.timer(self.options.search_time);
        let attempt = |number| {
            self.unless_stopped(self.inputs.draw(number).and_then(|drawn| self.try_drawn(drawn)))
        };
        let found = race::first(self.options.workers, self.inputs.count(), is_over, attempt);
        found.map(|(number, failure)| Ok((failure?, number + 1))).transpose()
    }

    fn try_drawn(&self, Drawn { candidate, name }: Drawn) -> Result<Option<Counterexample>, Fault> {
        let (input, hash) = (&candidate.input, candidate.fingerprint());
        if self.settled.lock().contains(&hash) {
            return Ok(None);
        }
        if let Some(why) = self.objection(&candidate)? {
            let message = format!("{name} is not a legal input: {why}");
            return Err(Fault::Jury { message, input: Some(candidate.input) });
        }
        let failure = self.run(&candidate, PLAIN_LIMIT)?;
        if failure.is_none() && self.settled.lock().insert(hash) {
            let size = self.programs.built_in.and_then(|_| schedule::size_of(input));
            self.passed.lock().add(input.len(), size);
        }
        Ok(failure)
    }

    fn shrink(&self, failure: Counterexample, next: usize) -> Result<Found, Fault> {
        self.progress.found(&failure);
        let no_edits = match self.programs {
            it if !it.can_judge_new_inputs() => Some(Caveat::NoReference),
            it if it.validators.is_empty() => Some(Caveat::NoValidator),
            _ => None,
        };
        let is_unseeded = next.checked_sub(1).is_some_and(|number| {
            let differs = |again: Drawn| again.candidate.input != failure.candidate.input;
            self.inputs.is_generated(number) && self.inputs.draw(number).is_ok_and(differs)
        });
        let is_over = &self.timer(self.options.shrink_time);
        let mut shrinker = Shrinker { search: self, best: failure, next, is_over, fault: None };
        let edits_first = no_edits.is_none() && self.programs.has_generator();
        for rivals in if edits_first { GENERATED_RIVALS } else { RIVALS } {
            shrinker.try_rivals(rivals);
            if no_edits.is_none() {
                shrink::shrink(&mut shrinker);
            }
        }
        let Shrinker { best: mut failure, fault, .. } = shrinker;
        if let Some(Fault::Setup(error)) = fault {
            return Err(error.into());
        }
        let is_out_of_time = is_over() && !self.options.stop.is_raised();
        let on_rerun = if self.options.stop.is_raised() {
            None
        } else {
            self.unless_stopped(self.confirm(&mut failure)).transpose()?
        };
        let caveats = [
            on_rerun,
            no_edits,
            is_unseeded.then_some(Caveat::UnseededGenerator),
            is_out_of_time.then_some(Caveat::OutOfTime),
            fault.map(Caveat::PassedOver),
        ];
        Ok(Found { failure, caveats: caveats.into_iter().flatten().collect() })
    }

    /// Runs a candidate that may be illegal, to see whether it is simpler than `best` and fails alike.
    fn try_instead(
        &self,
        candidate: &Candidate,
        best: &Counterexample,
    ) -> Result<Option<Counterexample>, Fault> {
        let hash = candidate.fingerprint();
        if !is_simpler(&candidate.input, &best.candidate.input)
            || self.settled.lock().contains(&hash)
        {
            return Ok(None);
        }
        let mut failure = None;
        if self.objection(candidate)?.is_none() {
            let slack = if best.verdict == Verdict::TimeLimit { CLEARLY_SLOW } else { PLAIN_LIMIT };
            failure = self.run(candidate, slack)?.filter(|found| found.verdict == best.verdict);
        }
        if failure.is_none() {
            self.settled.lock().insert(hash);
        }
        Ok(failure)
    }

    /// Runs the solution on the same input again, and says if it does something else.
    fn confirm(&self, failure: &mut Counterexample) -> Result<Option<Caveat>, Fault> {
        self.programs.confirm_answer(failure)?;
        let answered = Candidate { answer: failure.answer.clone(), ..failure.candidate.clone() };
        // What a solution wrote before it was stopped differs from run to run.
        let has_whole_output =
            matches!(failure.verdict, Verdict::WrongAnswer | Verdict::PartialCredit);
        let is_over = self.timer(CONFIRMING_TIME);
        for _ in 0..CONFIRMATIONS {
            match self.run(&answered, PLAIN_LIMIT)? {
                None => return Ok(Some(Caveat::OtherVerdict(Verdict::Accepted))),
                Some(it) if it.verdict != failure.verdict => {
                    return Ok(Some(Caveat::OtherVerdict(it.verdict)));
                }
                Some(it) if has_whole_output && it.output != failure.output => {
                    return Ok(Some(Caveat::OtherOutput));
                }
                // This run had the real time limit, which its reason names.
                Some(again) => failure.reason = again.reason,
            }
            if is_over() {
                break;
            }
        }
        Ok(None)
    }

    fn objection(&self, candidate: &Candidate) -> Result<Option<String>, Fault> {
        self.programs.validators.objection(candidate)
    }

    fn run(&self, candidate: &Candidate, slack: f64) -> Result<Option<Counterexample>, Fault> {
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
    best: Counterexample,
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
            self.next =
                self.first_better(end - start, rival).map_or(end, |winner| start + winner + 1);
        }
    }

    /// Makes the first better one of `count` candidates the best, and returns its number.
    fn first_better(
        &mut self,
        count: usize,
        candidate: impl Fn(usize, &Candidate) -> Result<Candidate, Fault> + Sync,
    ) -> Option<usize> {
        let (search, best, faults) = (self.search, &self.best, Mutex::new(BTreeMap::new()));
        let attempt = |number| {
            let tried = candidate(number, &best.candidate)
                .and_then(|rival| search.try_instead(&rival, best));
            match search.unless_stopped(tried)? {
                Ok(failure) => Some(failure),
                Err(fault) => {
                    faults.lock().insert(number, fault);
                    None
                }
            }
        };
        let winner = race::first(search.options.workers, count, self.is_over, attempt);
        // One worker would not have tried the candidates after the winner.
        let end = winner.as_ref().map_or(count, |&(number, _)| number);
        let fault = faults.lock().pop_first().filter(|&(number, _)| number < end);
        self.fault = self.fault.take().or(fault.map(|(_, fault)| fault));
        let (number, better) = winner?;
        search.progress.found(&better);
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
