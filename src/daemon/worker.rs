//! Takes one file from the inbox to a written result, unless it may be unfinished.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use jiff::Timestamp;

use super::committer::Finished;
use super::task::{Ending, Hold, Report, Sighting, Task};
use crate::engine::suggest_another_problem;
use crate::job::{Cause, Job, Outcome, Refusal, Setback, Stop};
use crate::pool::Budget;
use crate::report::attempt::Attempt;
use crate::report::journal::Record;
use crate::spool::{FATAL_DEATHS, Input, Prepared, Spelling, Spool, Suspects, Trouble};
use crate::text;

/// Scanners and uploaders create a file long before they fill it.
const PATIENCE_WITH_EMPTY: u32 = 10;

/// What all the workers share.
pub(super) struct Worker {
    pub(super) spool: Spool,
    pub(super) suspects: Arc<Suspects>,
    pub(super) stop: Stop,
    pub(super) finished: Sender<Finished>,
    pub(super) reporter: Sender<Vec<Report>>,
}

impl From<Trouble> for Ending {
    fn from(Trouble(reason): Trouble) -> Self {
        Self::Held(Hold::machine(&reason))
    }
}

impl Worker {
    pub(super) fn work(&self, number: usize, mut task: Task) {
        let start = Instant::now();
        let attempt = self.attempt(number, &mut task);
        let Task { name, spellings: left, setup, permit, .. } = task;
        // The dispatcher looks for free memory when it hears of this task.
        drop(permit);
        let (cost, sync) = (start.elapsed(), setup.config.work.sync);
        // Nobody listens only if the daemon is going down.
        match attempt {
            Ok((spelling, prepared, record)) => {
                let report =
                    Report { name, left, cost, ending: Ending::Finished(Box::new(record)) };
                drop(self.finished.send(Finished { prepared, spelling, report, sync }));
            }
            Err(ending) => drop(self.reporter.send(vec![Report { name, left, cost, ending }])),
        }
    }

    fn attempt(
        &self,
        number: usize,
        task: &mut Task,
    ) -> Result<(Spelling, Prepared, Record), Ending> {
        if self.stop.is_raised() {
            return Err(Ending::Void);
        }
        let mut input =
            self.spool.open_input(&task.name, &mut task.spellings)?.ok_or(Ending::Void)?;
        if input.has_writer() {
            return Err(Ending::HasWriter);
        }
        let (outcome, hash) = self.judge(number, task, &mut input)?;

        let (spelling, size) = (input.spelling(), input.version().size());
        let file = task.name.shown_as(spelling.extension());
        let log = Attempt { time: Timestamp::now(), file: &file, size, hash, outcome: &outcome }
            .to_string();
        let prepared = match &outcome.result {
            Ok(answer) => self.spool.prepare(input, Ok(answer), log),
            Err(refusal) => self.spool.prepare(input, Err(&refusal.diagnostic.render(&file)), log),
        };
        Ok((spelling, prepared?, Record::new(file, size, &outcome)))
    }

    /// The outcome of a file that is complete, and its hash if it was read.
    fn judge(
        &self,
        number: usize,
        task: &Task,
        input: &mut Input,
    ) -> Result<(Outcome, Option<blake3::Hash>), Ending> {
        let (version, engine) = (input.version(), &task.setup.engine);
        let settling = Settling::of(task, input);
        if let Err(refusal) = engine.admit(version.size()).and(self.spool.check_name(&task.name)) {
            return match settling.arrival {
                Arrival::Settled => Ok((Outcome::refused(refusal), None)),
                _ => Err(settling.wait(refusal.diagnostic.message())),
            };
        }
        if task.permit.is_none() && !Budget::is_small(version.size()) {
            return Err(Ending::NeedsMemory(version.size()));
        }

        let mut solve = || {
            let (bytes, hash) = self.spool.read(input)?.ok_or(Ending::HasWriter)?;
            let name = task.name.path(input.spelling());
            let job = Job { name: &name, bytes: &bytes, problem: None };
            let outcome = match engine.classify(&job) {
                Ok(classified) => {
                    let has_grammar = classified.solver.has_grammar();
                    if let Some(why) = settling.arrival.reason_to_wait(has_grammar, &bytes) {
                        return Err(settling.wait(why));
                    }
                    classified.solve(&job, &self.stop)?
                }
                Err(refusal) => Outcome::refused(refusal),
            };
            match (&outcome.result, settling.arrival) {
                (_, Arrival::Settled) => Ok((suggest_another_problem(outcome, &job), Some(hash))),
                (Err(refusal), _) if refusal.cause.is_bad_input() => {
                    Err(settling.wait(&refusal.diagnostic.to_string()))
                }
                _ => Ok((outcome, Some(hash))),
            }
        };
        // A file that is solved elsewhere cannot be what kills us.
        if task.setup.config.cluster.is_some() {
            return solve();
        }
        self.suspects.attend(number, version, solve).unwrap_or_else(|| {
            let message = format!("solverd died {FATAL_DEATHS} times with only this file in hand");
            Ok((Outcome::refused(Refusal::new(Cause::Crashed, message)), None))
        })
    }
}

/// How sure the daemon is that no more bytes will come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrival {
    /// Written in place a moment ago; the writer may come back.
    Fresh,
    /// Moved into place a moment ago, as careful writers do with a finished file.
    Renamed,
    /// Nothing more will come.
    Settled,
}

impl Arrival {
    /// Why an input that could be answered must wait, since its writer may have more to say.
    fn reason_to_wait(self, has_grammar: bool, bytes: &[u8]) -> Option<&'static str> {
        match (self, has_grammar) {
            (Self::Fresh, false) => Some("its problem has no grammar to show that it is complete"),
            // A grammar cannot see that the last number has lost some of its digits.
            (Self::Fresh | Self::Renamed, true) if !text::ends_in_line_break(bytes) => {
                Some("it does not end in a line break")
            }
            _ => None,
        }
    }
}

impl From<Setback> for Ending {
    fn from(setback: Setback) -> Self {
        match setback {
            Setback::Machine(why) => Self::Held(Hold::machine(&why)),
            Setback::Unavailable(why) => Self::Held(Hold { reason: why.into(), is_passing: true }),
            Setback::Stopped => Self::Void,
        }
    }
}

/// How long a file has been left alone, against how long a doubtful one must be.
struct Settling {
    arrival: Arrival,
    sighting: Sighting,
    until: Instant,
    needed: Duration,
}

impl Settling {
    fn of(task: &Task, input: &Input) -> Self {
        let (version, now) = (input.version(), Instant::now());
        let earlier = task.sighting.filter(|sighting| sighting.version == version);
        let sighting = earlier.unwrap_or(Sighting { version, since: now });
        let patience = if version.size() == 0 { PATIENCE_WITH_EMPTY } else { 1 };
        let needed = task.setup.config.watch.settle * patience;
        let to_go = needed.saturating_sub(input.known_age().max(now - sighting.since));
        let arrival = match (to_go.is_zero(), task.is_renamed && version.size() > 0) {
            (true, _) => Arrival::Settled,
            (false, true) => Arrival::Renamed,
            (false, false) => Arrival::Fresh,
        };
        Self { arrival, sighting, until: now + to_go, needed }
    }

    fn wait(&self, doubt: &str) -> Ending {
        let reason =
            format!("may be unfinished, so it must stay unchanged for {:?}: {doubt}", self.needed);
        Ending::Unsettled { reason, sighting: self.sighting, until: self.until }
    }
}
