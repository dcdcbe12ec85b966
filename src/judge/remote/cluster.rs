//! The executor that sends each task to a worker.
//!
//! A solution keeps one slot from its first test to its last, so it is compiled once. After each
//! test it also takes slots that no other solution waits for: any on a worker that has built it, and
//! one on a further worker only if the tests that are left are worth another compilation.
//!
//! A verdict must not depend on which worker drew the test. So a slow worker lets a run go on for as
//! long as the fastest might still have ended it in time, and such a close call is run again there.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;

use super::needs::Needs;
use super::order::{Bundle, Order, Refusal};
use super::pool::{Answered, Pool};
use super::slots::Slot;
use super::worker_info::{VERSION, WorkerInfo};
use crate::checking::is_grammar;
use crate::judge::executor::{Executor, GRACE, Performed, Performer, Session};
use crate::judge::local::Local;
use crate::judge::open_test::FileId;
use crate::judge::record::SAME_SPEED;
use crate::judge::task::{Failure, HashedTask, Outcome, OwnTask, Rules, Setup, Task};
use crate::judge::test_run::{THIS_PROCESS, TestRun};
use crate::package::{Checker, JuryProgram, Verdict};
use crate::stop::Stop;
use crate::toolchain::{Requirements, Toolchain};

/// Beyond this ratio of speeds, a worker's time is not worth spending on telling a close call.
const WIDEST_RATIO: f64 = 8.0;

/// How often another worker is asked about a close call, if those that are asked fail.
const SECOND_OPINIONS: usize = 3;

/// What a build is taken to cost at the least, since the first worker may have had it in its cache.
const SHORTEST_BUILD: Duration = Duration::from_millis(250);

pub(crate) struct Cluster {
    pub(crate) pool: Arc<Pool>,
    /// It runs a checker that is a command of this machine's config, which no worker has.
    pub(crate) local: Local,
    pub(crate) stop: Stop,
    pub(crate) force: bool,
}

struct ClusterSession {
    pool: Arc<Pool>,
    stop: Stop,
    forced_by: Option<u64>,
    setup: Setup<Bundle>,
    /// The programs' archives, by their hashes.
    archives: HashMap<String, Vec<u8>>,
    needs: Arc<Needs>,
    language: Option<String>,
    /// The checker, if only this machine has it.
    own_checker: Option<Box<dyn Session>>,
    slots: Mutex<HeldSlots>,
}

/// The slots that a solution keeps from one test to the next.
#[derive(Default)]
struct HeldSlots {
    /// Whether any are kept. They are only for a caller that says when it has no more tasks.
    are_kept: bool,
    idle: Vec<Slot>,
    busy: usize,
    /// The workers that have built the solution, or are about to.
    builders: HashSet<u64>,
    build_time: Duration,
    /// How many tests have been run, and how long they took together.
    tests_run: u32,
    test_time: Duration,
}

impl Executor for Cluster {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Session>, Failure> {
        let (setup, own_checker) = self.keep_back_configured_checker(setup)?;
        let (mut archives, mut requirements) = (HashMap::new(), Vec::new());
        let bundled = setup.map(|program| {
            let bundled = bundle(self.local.toolchain(), program);
            let is_own = setup.own_program().is_some_and(|own| std::ptr::eq(own, program));
            let (bundle, archive, needed) = bundled
                .map_err(|failure| if is_own { failure } else { failure.of_jury(&program.name) })?;
            archives.insert(bundle.archive.hash.clone(), archive);
            requirements.push(needed);
            Ok::<_, Failure>(bundle)
        })?;
        let languages = requirements.iter().flat_map(|program| &program.needs);
        let languages = languages.filter(|need| !need.is_guess || self.pool.offers(need));
        let is_complete = requirements.iter().all(|program| program.is_complete);
        let needs = Arc::new(Needs::new(languages.cloned().collect(), is_complete));
        if !requirements.is_empty() {
            // What is cached counts only if a worker has the same tools, so one has to be here.
            self.pool.slot(&needs, &self.stop)?;
        }
        Ok(Box::new(ClusterSession {
            pool: Arc::clone(&self.pool),
            stop: self.stop.clone(),
            forced_by: self.force.then_some(*THIS_PROCESS),
            // `Setup::map` comes to the setup's own program last.
            language: setup.own_program().and(requirements.pop()).map(|own| own.language),
            setup: bundled,
            archives,
            needs,
            own_checker,
            slots: Mutex::default(),
        }))
    }

    fn toolchain(&self) -> &Arc<Toolchain> {
        self.local.toolchain()
    }

    /// This machine needs no sandbox, since nothing is run here.
    fn sandbox(&self) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }
}

impl Cluster {
    /// `setup` without a checker that is a configured command, and a session for that checker.
    fn keep_back_configured_checker(
        &self,
        setup: &Setup,
    ) -> Result<(Setup, Option<Box<dyn Session>>), Failure> {
        let is_configured = |checker: &Checker| {
            checker.program().is_some_and(|checker| checker.source.is_configured())
        };
        let Some(rules) =
            setup.rules().filter(|rules| rules.checker.as_ref().is_some_and(is_configured))
        else {
            return Ok((setup.clone(), None));
        };
        let checker = self
            .local
            .open(&Setup::Checker(Arc::new(Rules { interactor: None, ..Rules::clone(rules) })))?;
        let rules = Arc::new(Rules { checker: None, ..Rules::clone(rules) });
        let setup = match setup.own_program().cloned() {
            Some(program) => Setup::Solution { program, rules },
            None => Setup::Checker(rules),
        };
        Ok((setup, Some(checker)))
    }
}

/// Fails as a build here would, for any fault that no compiler has to find.
fn bundle(
    toolchain: &Toolchain,
    program: &JuryProgram,
) -> Result<(Bundle, Vec<u8>, Requirements), Failure> {
    let JuryProgram { name, source, protocol, .. } = program;
    // Any worker may be asked whether it has the tool that reads a grammar.
    let requirements = if is_grammar(program) {
        Requirements::default()
    } else {
        toolchain.requirements(source)?
    };
    // A worker's config might give the file's extension to another language.
    let is_language = toolchain.languages().iter().any(|known| known.name == requirements.language);
    let archive = source.bundle()?;
    let bundle = Bundle {
        name: name.clone(),
        archive: FileId::of(&archive),
        language: is_language.then(|| requirements.language.clone()),
        entry: source.entry.clone(),
        keeps_code_page: source.keeps_code_page,
        protocol: *protocol,
    };
    Ok((bundle, archive, requirements))
}

impl Session for ClusterSession {
    fn perform(&self, task: &OwnTask) -> Result<Performed, Failure> {
        match (task, &self.own_checker) {
            (Task::Check { .. }, Some(checker)) => return checker.perform(task),
            (Task::Build, _) if self.archives.is_empty() => return Ok(Outcome::DONE.into()),
            _ => {}
        }
        let (request, start) = (Request::new(self, task)?, Instant::now());
        let mut slot = self.slots.lock().take();
        let answered = request.perform(&mut slot);
        let build_time =
            answered.as_ref().map_or(Duration::ZERO, |answered| answered.reply.build_time);
        let answered = answered.inspect_err(|_| slot = None);
        let performed = answered.and_then(|answered| request.conclude(answered));
        self.slots.lock().give_back(slot, start.elapsed(), build_time);
        performed
    }

    fn identity(&self) -> serde_json::Value {
        json!([self.setup, self.own_checker.as_ref().map(|checker| checker.identity())])
    }

    fn language(&self) -> Option<&str> {
        self.language.as_deref()
    }

    /// An outcome holds while some worker has the tools that gave it, and a `TLE` only until a
    /// faster worker comes.
    fn would_repeat(&self, Performed { outcome, by }: &Performed) -> bool {
        let Some(Performer { tools, speed }) = by else { return true };
        let is_too_slow = matches!(outcome, Outcome::Ran(run) if run.verdict == Verdict::TimeLimit);
        self.pool.able(&self.needs).iter().any(|worker| self.needs.tools_on(worker) == *tools)
            && (!is_too_slow || self.pool.top_speed(&self.needs) <= speed * SAME_SPEED)
    }

    fn concurrency(&self, left: usize) -> usize {
        let mut slots = self.slots.lock();
        slots.are_kept = true;
        slots.idle.truncate(left);
        // The last of a solution's slots is never given up for another solution's sake.
        while slots.count() > 1
            && let Some(wanted) = slots.idle.iter().position(Slot::is_wanted)
        {
            slots.idle.swap_remove(wanted);
        }
        while slots.tests_run > 0
            && slots.idle.len() < left
            && let Some(slot) =
                self.pool.spare_slot(&self.needs, |worker| slots.is_worth(worker, left))
        {
            slots.builders.insert(slot.worker.id);
            slots.idle.push(slot);
        }
        slots.count()
    }
}

impl HeldSlots {
    fn count(&self) -> usize {
        self.idle.len() + self.busy
    }

    fn take(&mut self) -> Option<Slot> {
        self.busy += 1;
        self.idle.pop()
    }

    fn give_back(&mut self, slot: Option<Slot>, whole_time: Duration, build_time: Duration) {
        self.busy -= 1;
        self.tests_run += 1;
        self.test_time += whole_time.saturating_sub(build_time);
        self.build_time = self.build_time.max(build_time).max(SHORTEST_BUILD);
        self.builders.extend(slot.as_ref().map(|slot| slot.worker.id));
        self.idle.extend(slot.filter(|_| self.are_kept));
    }

    /// Whether a slot on `worker` would do more for the `left` tests than it costs.
    fn is_worth(&self, worker: &WorkerInfo, left: usize) -> bool {
        let share =
            (self.test_time / self.tests_run).mul_f64(left as f64 / (self.count() + 1) as f64);
        self.builders.contains(&worker.id) || share > self.build_time
    }
}

/// One task on its way to the workers.
struct Request<'a, 't> {
    session: &'a ClusterSession,
    task: &'a OwnTask<'a, 't>,
    hashed: HashedTask,
    /// The speed by which a run is in time or not.
    top_speed: f64,
}

impl<'a, 't> Request<'a, 't> {
    fn new(session: &'a ClusterSession, task: &'a OwnTask<'a, 't>) -> Result<Self, Failure> {
        Ok(Self {
            session,
            task,
            hashed: task.hashed()?,
            top_speed: session.pool.top_speed(&session.needs),
        })
    }

    /// Has it done on `slot`, which changes if its worker cannot do it.
    ///
    /// A compiler may fail for its age or for a full disk. So a program is rejected only if no
    /// worker has built it, and a second one agrees.
    fn perform(&self, slot: &mut Option<Slot>) -> Result<Answered, Failure> {
        let ClusterSession { pool, needs, stop, .. } = self.session;
        loop {
            let answered = pool.perform(
                slot,
                needs,
                |worker| self.order(worker),
                &|hash| self.file(hash),
                stop,
            )?;
            if !answered.is_refusal() {
                needs.were_met.store(true, Ordering::Relaxed);
                return Ok(answered);
            }
            let worker = &answered.worker;
            if !needs.were_met.load(Ordering::Relaxed) && !self.works_elsewhere(worker) {
                return Ok(answered);
            }
            let why = format!(
                "the worker {} fails with a program that works on another",
                worker.shown_name()
            );
            pool.warn(why.clone());
            needs.rule_out(worker, why);
            *slot = None;
        }
    }

    /// Asks one more worker than `first`, and one with other tools if there is any.
    fn works_elsewhere(&self, first: &WorkerInfo) -> bool {
        let ClusterSession { pool, needs, .. } = self.session;
        let others = pool.able(needs).into_iter().filter(|worker| worker.id != first.id);
        let other = others.max_by_key(|worker| needs.tools_on(worker) != needs.tools_on(first));
        other.and_then(|other| self.ask_aside(&other)).is_some()
    }

    /// The outcome, once another worker has been asked about a close call.
    fn conclude(&self, answered: Answered) -> Result<Performed, Failure> {
        let (mut worker, mut speed) = (Arc::clone(&answered.worker), self.top_speed);
        let mut outcome = self.outcome(answered)?;
        if let Outcome::Ran(run) = &mut outcome
            && self.is_doubtful(run, &worker)
        {
            let second = self.second_opinion(&worker)?;
            speed =
                second.iter().fold(worker.speed, |speed, second| speed.max(second.worker.speed));
            if let Some(second) = second
                && let other = Arc::clone(&second.worker)
                && let Outcome::Ran(again) = self.outcome(second)?
                && (again.verdict != Verdict::TimeLimit || again.cpu_time() < run.cpu_time())
            {
                (*run, worker) = (again, other);
            }
        }
        let by = Some(Performer { tools: self.session.needs.tools_on(&worker), speed });
        Ok(Performed { outcome, by })
    }

    /// What is in a worker's reply, once a checker that only this machine has is heard too.
    fn outcome(&self, answered: Answered) -> Result<Outcome, Failure> {
        let (origin, own_checker) = (Some(answered.origin()), self.session.own_checker.as_deref());
        match (answered.reply.outcome, self.task.files().0.zip(own_checker)) {
            (Ok(Outcome::Ran(run)), _) => Ok(Outcome::Ran(TestRun { origin, ..run })),
            (Ok(Outcome::Unchecked(run, _)), Some((test, checker))) => {
                let checked = checker.check(test, &answered.bytes.into())?;
                Ok(Outcome::Ran(TestRun { cost: run.cost, output: run.output, origin, ..checked }))
            }
            (Ok(Outcome::Done(_)), _) => Ok(Outcome::Done(answered.bytes)),
            (Ok(refused @ Outcome::Refused { .. }), _) => Ok(refused),
            (Err(Refusal::Rejected(errors)), _) => Err(Failure::Rejected { errors, origin }),
            (Err(Refusal::Jury(finding)), _) => Err(Failure::Jury(finding)),
            _ => Err(Failure::mismatch()),
        }
    }

    /// Whether a `run` on `worker` might end otherwise on another.
    fn is_doubtful(&self, run: &TestRun, worker: &WorkerInfo) -> bool {
        let Task::Run { time, .. } = self.hashed else { return false };
        match run.verdict {
            Verdict::TimeLimit => {
                time < run.cpu_time() && run.cpu_time() <= time.mul_f64(self.grace(worker))
            }
            Verdict::RuntimeError => run.is_flaky,
            _ => false,
        }
    }

    /// The task once more, on the fastest worker other than `first` that will do it.
    fn second_opinion(&self, first: &WorkerInfo) -> Result<Option<Answered>, Failure> {
        let ClusterSession { pool, needs, stop, .. } = self.session;
        for _ in 0..SECOND_OPINIONS {
            let other = pool.runner_up(needs, first, stop);
            if stop.is_raised() {
                return Err(Failure::Stopped);
            }
            let Some(other) = other else { break };
            if let Some(answered) = self.ask_aside(&other) {
                return Ok(Some(answered));
            }
        }
        Ok(None)
    }

    /// Has `worker` do it between the tasks that it has slots for, unless it cannot or will not.
    fn ask_aside(&self, worker: &Arc<WorkerInfo>) -> Option<Answered> {
        let ClusterSession { pool, needs, stop, .. } = self.session;
        let answered =
            pool.ask_aside(worker, needs, &self.order(worker), &|hash| self.file(hash), stop);
        answered.filter(|answered| !answered.is_refusal())
    }

    fn order(&self, worker: &WorkerInfo) -> Order {
        let mut task = self.hashed.clone();
        if let Task::Run { grace, .. } = &mut task {
            *grace = self.grace(worker);
        }
        Order {
            version: VERSION,
            setup: self.session.setup.clone(),
            task,
            forced_by: self.session.forced_by,
        }
    }

    /// For how many times the limit a run on `worker` may go on.
    fn grace(&self, worker: &WorkerInfo) -> f64 {
        // `max` comes first, since it also replaces a ratio that is no number.
        GRACE * f64::min((self.top_speed / worker.speed).max(1.0), WIDEST_RATIO)
    }

    /// The file with this `hash`. A worker can have no other than those of its order.
    fn file(&self, hash: &str) -> Result<Option<Cow<'a, [u8]>>, Failure> {
        if let Some(archive) = self.session.archives.get(hash) {
            return Ok(Some(archive.into()));
        }
        let ((test, other), (_, other_id)) = (self.task.files(), self.hashed.files());
        let bytes = match other.zip(other_id).filter(|(_, id)| id.hash == hash) {
            Some((other, _)) => Some(other.whole()?),
            None => test.map(|test| test.file(hash)).transpose()?.flatten(),
        };
        if bytes.as_ref().is_some_and(|bytes| FileId::of(bytes).hash != hash) {
            return Err(Failure::BadTest(
                "a test's file changed while the set was in use".to_owned(),
            ));
        }
        Ok(bytes)
    }
}
