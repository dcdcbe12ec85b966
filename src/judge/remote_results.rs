//! The unit of work on a cluster: one solution on one test.
//!
//! A verdict must not depend on which worker drew the test. So a slow worker lets a run go on for as
//! long as the fastest might still have ended it in time, and such a close call is run again there.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::jury::{GRACE, Jury, Loaded, Unready};
use super::remote::{
    Answered, Errand, Failure, Known, Needs, Offer, Outcome, Remote, SentProgram, SentTest, Slot,
};
use super::send::sent_test;
use super::test_run::{Decided, Origin, TestRun};
use crate::package::Verdict;

/// Beyond this ratio of speeds, a worker's time is not worth spending on telling a close call.
const WIDEST_RATIO: f64 = 8.0;

/// How often another worker is asked about a close call, if those that are asked fail.
const SECOND_OPINIONS: usize = 3;

/// Why a solution has no results.
pub(super) enum NotRun {
    Rejected(String, Option<Origin>),
    Unready(Unready),
    Failed(Failure),
}

impl From<Failure> for NotRun {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// The results of one solution on one jury's tests, with one time limit.
pub(super) struct RemoteResults<'a> {
    jury: &'a Jury,
    remote: &'a Remote,
    solution: SentProgram,
    needs: Arc<Needs>,
    time: Duration,
    known: Known<'a>,
}

impl<'a> RemoteResults<'a> {
    pub(super) fn open(
        jury: &'a Jury,
        remote: &'a Remote,
        solution: SentProgram,
        needs: Arc<Needs>,
        time: Duration,
    ) -> Self {
        let checker = jury.configured.as_ref().map(|checker| checker.id().to_string());
        let key = json!(["results of workers", solution, remote.jury, checker, time]);
        let known = Known::open(&jury.toolchain.cache, &key, (&remote.pool, &needs), remote.force);
        Self { jury, remote, solution, needs, time, known }
    }

    pub(super) fn recall(&self, index: usize) -> Option<TestRun> {
        self.known.recall(self.test(index).ok()?.ok()?)
    }

    /// The result on the test with this index, and the time spent building if a worker was asked.
    pub(super) fn on(
        &self,
        index: usize,
        slot: &mut Option<Slot<'a>>,
    ) -> Result<(TestRun, Option<Duration>), NotRun> {
        let jury_error =
            |why: &str| Ok((TestRun::new(Decided::jury_error(why.into()), None), None));
        let test = match self.test(index).map_err(Failure::Machine)? {
            Ok(test) => test,
            Err(why) => return jury_error(why),
        };
        if let Some(run) = self.known.recall(test) {
            return Ok((run, None));
        }
        let top_speed = self.remote.pool.top_speed(&self.needs);
        let errand = |worker: &Offer| self.errand(test, grace(worker, top_speed));
        let answered = match self.remote.perform(slot, &self.needs, errand) {
            Err(Failure::Unreadable(why)) => return jury_error(&why),
            answered => answered?,
        };
        let (build_time, mut worker) = (answered.reply.build_time, Arc::clone(&answered.worker));
        let (mut run, mut speed) = (self.decide(index, answered)?, top_speed);
        if self.is_doubtful(&run, grace(&worker, top_speed)) {
            let second = self.second_opinion(&worker, errand)?;
            speed = second.iter().fold(worker.speed, |speed, it| speed.max(it.worker.speed));
            if let Some(answered) = second {
                let other = Arc::clone(&answered.worker);
                let again = self.decide(index, answered)?;
                if again.verdict != Verdict::TimeLimit || again.cpu_time() < run.cpu_time() {
                    (run, worker) = (again, other);
                }
            }
        }
        if run.verdict != Verdict::JuryError && !run.is_flaky {
            self.known.store(test, self.needs.tools_on(&worker), speed, run.clone());
        }
        Ok((run, Some(build_time)))
    }

    pub(super) fn has_spare_slot(&self) -> bool {
        self.spare_slot(|_| true).is_some()
    }

    pub(super) fn spare_slot(&self, is_welcome: impl Fn(&Offer) -> bool) -> Option<Slot<'a>> {
        self.remote.pool.spare_slot(&self.needs, is_welcome)
    }

    /// The inner error says what is wrong with the test.
    fn test(&self, index: usize) -> io::Result<Result<&'a SentTest, &'a String>> {
        let known = &self.remote.tests[index];
        if let Some(test) = known.get() {
            return Ok(test.as_ref());
        }
        let test = match sent_test(&self.jury.package.tests[index]) {
            Ok(test) => Ok(test),
            Err(why) => Err(why.of_the_jury()?),
        };
        Ok(known.get_or_init(|| test).as_ref())
    }

    fn errand(&self, test: &SentTest, grace: f64) -> Errand {
        let (solution, test) = (self.solution.clone(), test.clone());
        Errand::Run { solution, test, time: self.time, grace }
    }

    /// Whether `run`, which had this much `grace`, might end otherwise on another worker.
    fn is_doubtful(&self, run: &TestRun, grace: f64) -> bool {
        match run.verdict {
            Verdict::TimeLimit => {
                self.time < run.cpu_time() && run.cpu_time() <= self.time.mul_f64(grace)
            }
            Verdict::RuntimeError => run.is_flaky,
            _ => false,
        }
    }

    /// The errand once more, on the fastest worker other than `first` that will do it.
    fn second_opinion(
        &self,
        first: &Offer,
        errand: impl Fn(&Offer) -> Errand,
    ) -> Result<Option<Answered>, Failure> {
        let Remote { pool, stop, .. } = self.remote;
        for _ in 0..SECOND_OPINIONS {
            let other = pool.runner_up(&self.needs, first, stop);
            if stop.is_raised() {
                return Err(Failure::stopped());
            }
            let Some(other) = other else { break };
            let answered = self.remote.ask(&other, &self.needs, errand(&other));
            if let Some(answered) = answered.filter(|it| !it.is_refusal()) {
                return Ok(Some(answered));
            }
        }
        Ok(None)
    }

    /// The run in a worker's reply, once a checker that only this machine has is heard too.
    fn decide(&self, index: usize, answered: Answered) -> Result<TestRun, NotRun> {
        let origin = Some(answered.origin());
        let (run, is_flaky, is_unchecked) = match answered.reply.outcome {
            Outcome::Ran { run, is_flaky, is_unchecked } => (run, is_flaky, is_unchecked),
            Outcome::Rejected(why) => return Err(NotRun::Rejected(why, origin)),
            Outcome::JuryFault(finding) => {
                self.jury.note_fault(finding.clone());
                return Err(NotRun::Unready(Unready::Faulty(finding)));
            }
            _ => return Err(Failure::unfitting_reply().into()),
        };
        if !is_unchecked {
            return Ok(TestRun { is_flaky, origin, ..run });
        }
        let checked = match Loaded::read(&self.jury.package.tests[index]) {
            Ok(test) => self.jury.check(&test, &answered.bytes).map_err(Failure::Machine)?,
            Err(why) => TestRun::new(
                Decided::jury_error(why.of_the_jury().map_err(Failure::Machine)?),
                None,
            ),
        };
        Ok(TestRun { cost: run.cost, output: run.output, origin, ..checked })
    }
}

/// For how many times the limit a run on `worker` may go on, where another has the `top_speed`.
fn grace(worker: &Offer, top_speed: f64) -> f64 {
    // `max` comes first, since it also replaces a ratio that is no number.
    GRACE * f64::min((top_speed / worker.speed).max(1.0), WIDEST_RATIO)
}
