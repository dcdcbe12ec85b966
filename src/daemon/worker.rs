//! Takes one file from the inbox to a written result, unless it may be unfinished.

use std::sync::Arc;
use std::time::Instant;

use crossbeam_channel::Sender;
use jiff::Timestamp;

use super::clock::Clock;
use super::committer::Uncommitted;
use super::settling::{Evidence, Settling};
use super::setup::Setup;
use super::task::{HoldKind, Task, TaskEnd, TaskResult};
use crate::engine::suggest_another_problem;
use crate::job::{Cause, Job, Outcome, Refusal, Stop};
use crate::pool::Budget;
use crate::report::attempt::Attempt;
use crate::report::journal::Record;
use crate::spool::{FATAL_DEATHS, Input, Prepared, Spelling, Spool, Suspects, Trouble};

/// What all the workers share.
pub(super) struct Worker {
    pub(super) spool: Spool,
    pub(super) suspects: Arc<Suspects>,
    pub(super) clock: Clock,
    pub(super) stop: Stop,
    pub(super) to_commit: Sender<Uncommitted>,
    pub(super) results: Sender<Vec<TaskResult>>,
}

/// The outcome of a complete file, and its hash if it was read.
type Decision = (Outcome, Option<blake3::Hash>);

impl Worker {
    /// `number` is that of the calling thread.
    pub(super) fn work(&self, number: usize, mut task: Task, setup: &Setup) {
        let start = Instant::now();
        let attempt = self.attempt(number, &mut task, setup);
        let Task { name, spellings: left, permit, .. } = task;
        // The dispatcher looks for free memory when it gets this task's result.
        drop(permit);
        let result = |end| TaskResult { name, left, took: start.elapsed(), end };
        // A send fails only while the daemon is going down.
        match attempt {
            Ok((spelling, prepared, record)) => {
                let result = result(TaskEnd::Finished(Box::new(record)));
                let sync = setup.config.work.sync;
                drop(self.to_commit.send(Uncommitted { prepared, spelling, result, sync }));
            }
            Err(end) => drop(self.results.send(vec![result(end)])),
        }
    }

    fn attempt(
        &self,
        number: usize,
        task: &mut Task,
        setup: &Setup,
    ) -> Result<(Spelling, Prepared, Record), TaskEnd> {
        if self.stop.is_raised() {
            return Err(TaskEnd::Undecided);
        }
        let opened = self.spool.open_input(&task.name, &mut task.spellings);
        let opened = opened.map_err(|Trouble(why)| TaskEnd::held(HoldKind::Unreadable, why))?;
        let mut input = opened.ok_or(TaskEnd::Undecided)?;
        if input.has_writer() {
            return Err(TaskEnd::HasWriter);
        }
        let (outcome, hash) = self.decide(number, task, setup, &mut input)?;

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

    /// Refuses what need not be read, and has the rest solved.
    fn decide(
        &self,
        number: usize,
        task: &Task,
        setup: &Setup,
        input: &mut Input,
    ) -> Result<Decision, TaskEnd> {
        let (version, age) = (input.version(), input.known_age());
        let evidence =
            Evidence { version, age, is_renamed: task.is_renamed, earlier: task.sighting };
        let settling = Settling::new(evidence, setup.config.watch.settle, self.clock.read());
        let too_large = setup.engine.admit(version.size()).err();
        if let Some(refusal) = too_large.or(self.spool.check_name(&task.name, input.spelling())?) {
            settling.allow_refusing(refusal.diagnostic.message())?;
            return Ok((Outcome::refused(refusal), None));
        }
        if task.permit.is_none() && !Budget::is_small(version.size()) {
            return Err(TaskEnd::NeedsMemory(version.size()));
        }

        let mut solve = || self.solve(task, setup, input, &settling);
        // A file that another machine solves cannot crash this daemon.
        if setup.config.cluster.is_some() {
            return solve();
        }
        self.suspects.run_tracked(number, version, solve).unwrap_or_else(|| {
            let message = format!("solverd died {FATAL_DEATHS} times with only this file in hand");
            Ok((Outcome::refused(Refusal::new(Cause::Crashed, message)), None))
        })
    }

    fn solve(
        &self,
        task: &Task,
        setup: &Setup,
        input: &mut Input,
        settling: &Settling,
    ) -> Result<Decision, TaskEnd> {
        let (bytes, hash) = self.spool.read(input)?.ok_or(TaskEnd::HasWriter)?;
        let name = task.name.path(input.spelling());
        let job = Job { name: &name, bytes: &bytes, problem: None };
        let outcome = match setup.engine.classify(&job) {
            Ok(classified) => {
                settling.allow_solving(classified.solver.has_grammar(), &bytes)?;
                classified.solve(&job, &self.stop)?
            }
            Err(refusal) => Outcome::refused(refusal),
        };
        if let Err(refusal) = &outcome.result
            && refusal.cause.is_bad_input()
        {
            settling.allow_refusing(&refusal.diagnostic.to_string())?;
        }
        Ok((suggest_another_problem(outcome, &job), Some(hash)))
    }
}
