//! The unit of work on a cluster: one solution on one test.
//!
//! A verdict must not depend on which worker drew the test. So a slow worker lets a run go on for as
//! long as the fastest might still have ended it in time, and such a close call is run again there.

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
        let checker = jury.configured.as_ref().map(|checker| checker.version());
        let key = json!(["results of workers", solution, remote.jury, checker, time]);
        let workers = remote.pool.able(&needs);
        let known = Known::open(&jury.toolchain.cache, &key, (&workers, &needs), remote.force);
        Self { jury, remote, solution, needs, time, known }
    }

    pub(super) fn recall(&self, index: usize) -> Option<TestRun> {
        self.known.recall(self.test(index).ok()?)
    }

    /// The result on the test with this index, and the time spent building if a worker was asked.
    pub(super) fn on(
        &self,
        index: usize,
        slot: &mut Option<Slot<'a>>,
    ) -> Result<(TestRun, Option<Duration>), NotRun> {
        let jury_error =
            |why: &str| Ok((TestRun::new(Decided::jury_error(why.into()), None), None));
        let test = match self.test(index) {
            Ok(test) => test,
            Err(why) => return jury_error(why),
        };
        if let Some(run) = self.known.recall(test) {
            return Ok((run, None));
        }
        let errand = |worker: &Offer| self.errand(test, worker);
        let answered = match self.remote.perform(slot, &self.needs, errand) {
            Err(Failure::Unreadable(why)) => return jury_error(&why),
            answered => answered?,
        };
        let (build_time, mut worker) = (answered.reply.build_time, Arc::clone(&answered.worker));
        let mut run = self.decide(index, answered)?;
        if let Some(other) = self.second_opinion(&run, &worker)
            && let Some(answered) = self.remote.ask(&other, &self.needs, errand(&other))
            && let Ok(again) = self.decide(index, answered)
            && (again.verdict != Verdict::TimeLimit || again.cpu_time() < run.cpu_time())
        {
            (run, worker) = (again, other);
        }
        if run.verdict != Verdict::JuryError && !run.is_by_chance {
            self.known.store(test, self.needs.tools_on(&worker), run.clone());
        }
        Ok((run, Some(build_time)))
    }

    pub(super) fn has_spare_slot(&self) -> bool {
        self.spare_slot(|_| true).is_some()
    }

    pub(super) fn spare_slot(&self, is_welcome: impl Fn(&Offer) -> bool) -> Option<Slot<'a>> {
        self.remote.pool.spare_slot(&self.needs, is_welcome)
    }

    fn test(&self, index: usize) -> Result<&'a SentTest, &'a String> {
        self.remote.tests[index].get_or_init(|| sent_test(&self.jury.package.tests[index])).as_ref()
    }

    fn errand(&self, test: &SentTest, worker: &Offer) -> Errand {
        let (solution, test) = (self.solution.clone(), test.clone());
        Errand::Run { solution, test, time: self.time, grace: self.grace(worker) }
    }

    fn grace(&self, worker: &Offer) -> f64 {
        let ratio = self.fastest_besides(worker).map_or(1.0, |other| other.speed / worker.speed);
        // `max` comes first, since it also replaces a ratio that is no number.
        GRACE * f64::min(ratio.max(1.0), WIDEST_RATIO)
    }

    fn fastest_besides(&self, worker: &Offer) -> Option<Arc<Offer>> {
        let others = self.remote.pool.able(&self.needs).into_iter().filter(|it| it.id != worker.id);
        others.max_by(|one, other| one.speed.total_cmp(&other.speed))
    }

    /// The worker that should repeat `run`, if it might end otherwise there.
    fn second_opinion(&self, run: &TestRun, worker: &Offer) -> Option<Arc<Offer>> {
        let is_close = run.verdict == Verdict::TimeLimit
            && run.cpu_time() > self.time
            && run.cpu_time() <= self.time.mul_f64(self.grace(worker));
        let may_be_killed = run.is_by_chance && run.verdict == Verdict::RuntimeError;
        (is_close || may_be_killed).then(|| self.fastest_besides(worker))?
    }

    /// The run in a worker's reply, once a checker that only this machine has is heard too.
    fn decide(&self, index: usize, answered: Answered) -> Result<TestRun, NotRun> {
        let origin = Some(answered.origin());
        let (run, is_by_chance, is_unchecked) = match answered.reply.outcome {
            Outcome::Ran { run, is_by_chance, is_unchecked } => (run, is_by_chance, is_unchecked),
            Outcome::Rejected(why) => return Err(NotRun::Rejected(why, origin)),
            Outcome::JuryFault(finding) => {
                self.jury.note_fault(finding.clone());
                return Err(NotRun::Unready(Unready::Faulty(finding)));
            }
            _ => return Err(Failure::unfitting_reply().into()),
        };
        if !is_unchecked {
            return Ok(TestRun { is_by_chance, origin, ..run });
        }
        let checked = match Loaded::read(&self.jury.package.tests[index]) {
            Ok(test) => self.jury.check(&test, &answered.bytes).map_err(Failure::Machine)?,
            Err(why) => TestRun::new(Decided::jury_error(why), None),
        };
        Ok(TestRun { cost: run.cost, output: run.output, origin, ..checked })
    }
}
