//! Gets an errand done by some worker, whichever of them die or fail, or else says why none can.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, thread};

use log::warn;

use super::courier::{Courier, Lost};
use super::errand::{Order, Outcome, Reply};
use super::needs::Needs;
use super::offer::Offer;
use super::roster::Roster;
use super::slots::{Slot, Slots};
use crate::judge::record::{SAME_SPEED, WorkerRecord};
use crate::judge::test_run::Origin;
use crate::stop::Stop;
use crate::sync::lock;
use crate::text::printable;
use crate::toolchain::Need;

/// How often those who wait look for new workers.
const TICK: Duration = Duration::from_millis(100);
/// How long workers have to show up, or to find a free slot, before something is done about it.
const SHORT_WAIT: Duration = Duration::from_secs(2);
/// How long a language has to be missing before a solution is skipped. Workers connect one by one.
const LAST_CHANCE: Duration = Duration::from_secs(5);
/// After this long, a wait behind other senders' work is worth a warning.
const LONG_WAIT: Duration = Duration::from_secs(10);
/// How long after a warning the same one is given again.
const REMINDER: Duration = Duration::from_secs(60);
/// An errand is given up when this many workers have died with it, or each has failed it this often.
const FATAL_DEATHS: usize = 5;
const FATAL_FAILURES: usize = 3;

/// What to do about an errand that no worker can take just now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Patience {
    /// Warn, and wait.
    Wait,
    /// Fail, for a caller that shows the reason and tries again.
    Fail,
}

/// Why an errand was given up.
pub(crate) enum Failure {
    /// No worker can do it, which is as if this machine lacked its language.
    Impossible(String),
    /// A test is at fault.
    Unreadable(String),
    Machine(io::Error),
}

#[derive(Clone, PartialEq)]
enum Hindrance {
    Passing(String),
    Lasting(String),
}

/// A reply that is about the errand, and not about its worker.
pub(crate) struct Answered {
    pub(crate) reply: Reply,
    pub(crate) bytes: Vec<u8>,
    pub(crate) worker: Arc<Offer>,
}

/// The workers of one sender.
pub(crate) struct Pool {
    courier: Box<dyn Courier>,
    patience: Patience,
    slots: Slots,
    roster: Roster,
    /// When each warning was last given.
    warned: Mutex<HashMap<String, Instant>>,
}

impl Pool {
    pub(crate) fn new(courier: Box<dyn Courier>, patience: Patience) -> Self {
        let (slots, roster, warned) = Default::default();
        Self { courier, patience, slots, roster, warned }
    }

    /// Has `order` done on `slot`, which changes if its worker cannot do it or is busy.
    pub(super) fn perform<'a>(
        &'a self,
        slot: &mut Option<Slot<'a>>,
        needs: &Arc<Needs>,
        order: impl Fn(&Offer) -> Order,
        stop: &Stop,
    ) -> Result<Answered, Failure> {
        let (mut tried, mut deaths, mut failures) = (HashSet::new(), HashSet::new(), Vec::new());
        while deaths.len() < FATAL_DEATHS {
            let held = slot.take().map_or_else(|| self.slot(needs, stop), Ok)?;
            let (worker, start) = (&held.worker, Instant::now());
            tried.insert(worker.id);
            // Other senders may have filled this worker's slots, and left another's free.
            let mut keep_waiting = || {
                let _ = self.refresh();
                let is_worth_a_try = |it: &Offer| !tried.contains(&it.id);
                let is_due = start.elapsed() >= SHORT_WAIT;
                *slot = is_due.then(|| self.spare_slot(needs, is_worth_a_try)).flatten();
                slot.is_none() && self.waits_on(worker, start, stop)
            };
            match self.ask(worker, needs, &order(worker), &mut keep_waiting) {
                Ok(answered) => {
                    *slot = Some(held);
                    return Ok(answered);
                }
                Err(Lost::Unreadable(why)) => return Err(Failure::Unreadable(why)),
                Err(_) if stop.is_raised() => return Err(Failure::stopped()),
                Err(Lost::Died) => drop(deaths.insert(worker.id)),
                Err(Lost::Failed(why)) => {
                    failures.push(worker.id);
                    let count = |it: &Offer| failures.iter().filter(|&&id| id == it.id).count();
                    let able = self.slots.able(needs);
                    if !able.is_empty() && able.iter().all(|(it, _)| count(it) >= FATAL_FAILURES) {
                        return Err(Failure::Machine(io::Error::other(why)));
                    }
                }
                Err(Lost::Unreached | Lost::NotBegun) => {}
            }
        }
        Err(Failure::Impossible(format!("{FATAL_DEATHS} workers died with it in hand")))
    }

    /// Has `worker` do an errand between those that it has slots for, unless it cannot.
    pub(super) fn ask_aside(
        &self,
        worker: &Arc<Offer>,
        needs: &Needs,
        order: &Order,
        stop: &Stop,
    ) -> Option<Answered> {
        let start = Instant::now();
        self.ask(worker, needs, order, &mut || self.waits_on(worker, start, stop)).ok()
    }

    /// Waits for a slot on a worker that meets `needs`.
    pub(super) fn slot(&self, needs: &Arc<Needs>, stop: &Stop) -> Result<Slot<'_>, Failure> {
        let _ = self.refresh();
        let ticket = self.slots.queue(needs);
        let mut hindered = (None, Instant::now());
        loop {
            if let Some(slot) = ticket.wait(TICK) {
                return Ok(slot);
            }
            let hindrance = self.hindrance(needs);
            if hindrance != hindered.0 {
                hindered = (hindrance, Instant::now());
            }
            match (hindered.0.clone(), hindered.1.elapsed()) {
                (Some(_), _) if stop.is_raised() => return Err(Failure::stopped()),
                (Some(Hindrance::Lasting(why)), time) if time >= LAST_CHANCE => {
                    return Err(Failure::Impossible(why));
                }
                (Some(Hindrance::Passing(why)), time) if time >= SHORT_WAIT => {
                    match self.patience {
                        Patience::Wait => self.warn(format!("waiting: {why}")),
                        Patience::Fail => return Err(Failure::Machine(io::Error::other(why))),
                    }
                }
                _ => {}
            }
        }
    }

    /// A free slot on a worker that meets `needs` and `is_welcome`.
    pub(crate) fn spare_slot(
        &self,
        needs: &Needs,
        is_welcome: impl Fn(&Offer) -> bool,
    ) -> Option<Slot<'_>> {
        self.slots.spare(|worker| is_welcome(worker) && needs.are_met_by(worker))
    }

    /// The workers that meet `needs`, and have not just failed.
    pub(crate) fn able(&self, needs: &Needs) -> Vec<Arc<Offer>> {
        let able = self.slots.able(needs).into_iter();
        able.filter(|(_, failure)| failure.is_none()).map(|(worker, _)| worker).collect()
    }

    /// The speed by which a run of the programs with these `needs` is in time or not.
    pub(crate) fn top_speed(&self, needs: &Needs) -> f64 {
        self.roster.fastest(needs).map_or(0.0, |worker| worker.speed)
    }

    /// The fastest worker other than `first`. If a much faster one has just left, it waits for that.
    pub(crate) fn runner_up(
        &self,
        needs: &Needs,
        first: &Offer,
        stop: &Stop,
    ) -> Option<Arc<Offer>> {
        loop {
            let _ = self.refresh();
            let others = self.able(needs).into_iter().filter(|it| it.id != first.id);
            let other = others.max_by(|one, other| one.speed.total_cmp(&other.speed));
            let best = other.iter().fold(first.speed, |best, other| best.max(other.speed));
            let missed = self.roster.fastest(needs).filter(|it| it.speed > best * SAME_SPEED);
            let Some(missed) = missed.filter(|_| !stop.is_raised()) else { return other };
            let name = missed.shown_name();
            self.warn(format!("waiting a little for the worker {name} to decide a close call"));
            thread::sleep(TICK);
        }
    }

    /// Whether some worker has had this language.
    pub(super) fn offers(&self, need: &Need) -> bool {
        let _ = self.refresh();
        self.roster.offers(need)
    }

    /// The workers that answer now, or why none of them runs solutions.
    pub(crate) fn present(&self) -> Result<Vec<Arc<Offer>>, String> {
        let heard = self.refresh()?;
        let willing: Vec<_> = heard.iter().filter(|it| it.takes_errands()).cloned().collect();
        Some(willing)
            .filter(|it| !it.is_empty())
            .ok_or_else(|| why_nobody_is_willing(&heard, &self.courier.place()))
    }

    /// The workers that are here. For a command that ends, also those that worked for it and left.
    pub(crate) fn records(&self) -> Vec<WorkerRecord> {
        self.roster.records(self.patience == Patience::Wait)
    }

    /// Gives a warning, unless it has just been given.
    pub(crate) fn warn(&self, warning: String) {
        let mut warned = lock(&self.warned);
        warned.retain(|_, when| when.elapsed() < REMINDER);
        warned.entry(warning).or_insert_with_key(|warning| {
            warn!("{warning}");
            Instant::now()
        });
    }

    /// Asks one `worker`. If that is no use, it gets no slot for `needs` again at once.
    fn ask(
        &self,
        worker: &Arc<Offer>,
        needs: &Needs,
        order: &Order,
        keep_waiting: &mut dyn FnMut() -> bool,
    ) -> Result<Answered, Lost> {
        let (sent, name) = (self.courier.send(worker, order, keep_waiting), worker.shown_name());
        let _ = self.refresh();
        let (reply, bytes) = sent.inspect_err(|lost| {
            if matches!(lost, Lost::Died) {
                self.warn(format!("the worker {name} has fallen silent; its work goes to another"));
            }
        })?;
        let said = |why: &str| format!("the worker {name} says: {}", printable(why.as_bytes()));
        match &reply.outcome {
            Outcome::Lacks(why) => {
                needs.rule_out(worker, said(why));
                Err(Lost::NotBegun)
            }
            Outcome::Unable(why) => {
                self.warn(said(why));
                self.slots.rest(worker, said(why));
                Err(Lost::Failed(said(why)))
            }
            _ => {
                self.roster.note_work(worker);
                Ok(Answered { reply, bytes, worker: Arc::clone(worker) })
            }
        }
    }

    /// Whether to go on waiting for a slot of `worker`, which has had none free since `start`.
    fn waits_on(&self, worker: &Offer, start: Instant, stop: &Stop) -> bool {
        if start.elapsed() >= LONG_WAIT {
            self.warn(format!(
                "waiting: the worker {} is busy with other work",
                worker.shown_name()
            ));
        }
        !stop.is_raised()
    }

    fn refresh(&self) -> Result<Vec<Arc<Offer>>, String> {
        let heard = self.courier.workers();
        let workers = heard.clone().unwrap_or_default();
        self.roster.set_present(&workers);
        self.slots.set_workers(workers);
        heard
    }

    /// Why no slot will come free for `needs` as things stand.
    fn hindrance(&self, needs: &Needs) -> Option<Hindrance> {
        let workers = match self.present() {
            Ok(workers) => workers,
            Err(why) => return Some(Hindrance::Passing(why)),
        };
        let able = self.slots.able(needs);
        if !able.is_empty() {
            let failures: Option<Vec<_>> = able.into_iter().map(|(_, failure)| failure).collect();
            return failures?.into_iter().min().map(Hindrance::Passing);
        }
        let why = needs.why_not(&workers);
        Some(match self.roster.any(needs).filter(|_| !needs.seem_hopeless()) {
            // It may only be restarting, and that must not cost a solution its verdict.
            Some(gone) => Hindrance::Passing(format!("{} has left, and {why}", gone.shown_name())),
            None => Hindrance::Lasting(why),
        })
    }
}

fn why_nobody_is_willing(workers: &[Arc<Offer>], place: &str) -> String {
    let why = match workers.first() {
        None => "start `solverd worker` with `cluster.solutions = true`".to_owned(),
        Some(it) if it.versions.is_empty() => {
            format!("the config of {} lacks `cluster.solutions = true`", it.shown_name())
        }
        Some(it) => format!("{} is of another release, which takes other errands", it.shown_name()),
    };
    format!("no worker that runs solutions is connected to {place}; {why}")
}

impl Answered {
    pub(crate) fn origin(&self) -> Origin {
        let compiler = self.reply.compiler.as_ref().map(|it| printable(it.as_bytes()).into());
        Origin { worker: self.worker.shown_name().into(), compiler }
    }

    /// Whether it says that a program does not compile, or makes no test.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self.reply.outcome, Outcome::Rejected(_) | Outcome::JuryFault(_))
    }
}

impl Failure {
    pub(crate) fn unfitting_reply() -> Self {
        Self::Machine(io::Error::other("a worker's reply does not fit its errand"))
    }

    pub(crate) fn stopped() -> Self {
        Self::Machine(io::ErrorKind::Interrupted.into())
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Machine(error) => error,
            Failure::Impossible(why) | Failure::Unreadable(why) => Self::other(why),
        }
    }
}
