//! Gets an order done by some worker, whichever of them die or fail, or else says why none can.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use log::warn;
use parking_lot::Mutex;

use super::needs::Needs;
use super::order::{Order, Refusal, Reply};
use super::roster::Roster;
use super::slots::{Slot, Slots};
use super::transport::{Files, Lost, Transport};
use super::worker_info::WorkerInfo;
use crate::judge::record::{SAME_SPEED, WorkerRecord};
use crate::judge::task::Failure;
use crate::judge::test_run::Origin;
use crate::stop::Stop;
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
/// An order is given up when this many workers have died with it, or each has failed it this often.
const FATAL_DEATHS: usize = 5;
const FATAL_FAILURES: usize = 3;

/// What to do about an order that no worker can take just now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Patience {
    /// Warn, and wait.
    Wait,
    /// Fail, for a caller that shows the reason and tries again.
    Fail,
}

#[derive(Clone, PartialEq)]
enum Obstacle {
    Passing(String),
    Lasting(String),
}

/// A reply that is about the order, and not about its worker.
pub(crate) struct Answered {
    pub(crate) reply: Reply,
    pub(crate) bytes: Vec<u8>,
    pub(crate) worker: Arc<WorkerInfo>,
}

/// The workers of one sender.
pub(crate) struct Pool {
    transport: Box<dyn Transport>,
    patience: Patience,
    slots: Arc<Slots>,
    roster: Roster,
    /// When each warning was last given.
    warned: Mutex<HashMap<String, Instant>>,
}

impl Pool {
    pub(crate) fn new(transport: Box<dyn Transport>, patience: Patience) -> Self {
        let (slots, roster, warned) = Default::default();
        Self { transport, patience, slots, roster, warned }
    }

    /// Has `order` done on `slot`, which changes if its worker cannot do it or is busy.
    pub(super) fn perform(
        &self,
        slot: &mut Option<Slot>,
        needs: &Arc<Needs>,
        order: impl Fn(&WorkerInfo) -> Order,
        files: Files,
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
                let is_worth_a_try = |other: &WorkerInfo| !tried.contains(&other.id);
                let is_due = start.elapsed() >= SHORT_WAIT;
                *slot = is_due.then(|| self.spare_slot(needs, is_worth_a_try)).flatten();
                slot.is_none() && self.waits_on(worker, start, stop)
            };
            match self.ask(worker, needs, &order(worker), files, &mut keep_waiting) {
                Ok(answered) => {
                    *slot = Some(held);
                    return Ok(answered);
                }
                Err(Lost::Unreadable(failure)) => return Err(failure),
                Err(_) if stop.is_raised() => return Err(Failure::Stopped),
                Err(Lost::Died) => drop(deaths.insert(worker.id)),
                Err(Lost::Failed(why)) => {
                    failures.push(worker.id);
                    let count =
                        |other: &WorkerInfo| failures.iter().filter(|&&id| id == other.id).count();
                    let able = self.slots.able(needs);
                    if !able.is_empty()
                        && able.iter().all(|(other, _)| count(other) >= FATAL_FAILURES)
                    {
                        return Err(Failure::Machine(io::Error::other(why)));
                    }
                }
                Err(Lost::Unreached | Lost::NotBegun) => {}
            }
        }
        Err(Failure::NotInstalled(format!("{FATAL_DEATHS} workers died with it in hand")))
    }

    /// Has `worker` do an order between those that it has slots for, unless it cannot.
    pub(super) fn ask_aside(
        &self,
        worker: &Arc<WorkerInfo>,
        needs: &Needs,
        order: &Order,
        files: Files,
        stop: &Stop,
    ) -> Option<Answered> {
        let start = Instant::now();
        self.ask(worker, needs, order, files, &mut || self.waits_on(worker, start, stop)).ok()
    }

    /// Waits for a slot on a worker that meets `needs`.
    pub(super) fn slot(&self, needs: &Arc<Needs>, stop: &Stop) -> Result<Slot, Failure> {
        let _ = self.refresh();
        let ticket = self.slots.queue(needs);
        let mut blocked = (None, Instant::now());
        loop {
            if let Some(slot) = ticket.wait(TICK) {
                return Ok(slot);
            }
            let obstacle = self.obstacle(needs);
            if obstacle != blocked.0 {
                blocked = (obstacle, Instant::now());
            }
            match (blocked.0.clone(), blocked.1.elapsed()) {
                _ if stop.is_raised() => return Err(Failure::Stopped),
                (Some(Obstacle::Lasting(why)), time) if time >= LAST_CHANCE => {
                    return Err(Failure::NotInstalled(why));
                }
                (Some(Obstacle::Passing(why)), time) if time >= SHORT_WAIT => match self.patience {
                    Patience::Wait => self.warn(format!("waiting: {why}")),
                    Patience::Fail => return Err(Failure::Machine(io::Error::other(why))),
                },
                _ => {}
            }
        }
    }

    /// A free slot on a worker that meets `needs` and `is_welcome`.
    pub(crate) fn spare_slot(
        &self,
        needs: &Needs,
        is_welcome: impl Fn(&WorkerInfo) -> bool,
    ) -> Option<Slot> {
        self.slots.spare(|worker| is_welcome(worker) && needs.are_met_by(worker))
    }

    /// The workers that meet `needs`, and have not just failed.
    pub(crate) fn able(&self, needs: &Needs) -> Vec<Arc<WorkerInfo>> {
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
        first: &WorkerInfo,
        stop: &Stop,
    ) -> Option<Arc<WorkerInfo>> {
        loop {
            let _ = self.refresh();
            let others = self.able(needs).into_iter().filter(|other| other.id != first.id);
            let other = others.max_by(|one, other| one.speed.total_cmp(&other.speed));
            let best = other.iter().fold(first.speed, |best, other| best.max(other.speed));
            let missed =
                self.roster.fastest(needs).filter(|worker| worker.speed > best * SAME_SPEED);
            let Some(missed) = missed.filter(|_| !stop.is_raised()) else { return other };
            let name = missed.shown_name();
            self.warn(format!("waiting a little for the worker {name} to decide a close call"));
            stop.wait_timeout(TICK);
        }
    }

    /// Whether some worker has had this language.
    pub(super) fn offers(&self, need: &Need) -> bool {
        let _ = self.refresh();
        self.roster.offers(need)
    }

    /// The workers that answer now, or why none of them runs solutions.
    pub(crate) fn present(&self) -> Result<Vec<Arc<WorkerInfo>>, String> {
        let heard = self.refresh()?;
        let willing: Vec<_> =
            heard.iter().filter(|worker| worker.takes_orders()).cloned().collect();
        Some(willing)
            .filter(|willing| !willing.is_empty())
            .ok_or_else(|| why_nobody_is_willing(&heard, &self.transport.place()))
    }

    /// The workers that are here. For a command that ends, also those that worked for it and left.
    pub(crate) fn records(&self) -> Vec<WorkerRecord> {
        self.roster.records(self.patience == Patience::Wait)
    }

    /// Gives a warning, unless it has just been given.
    pub(crate) fn warn(&self, warning: String) {
        let mut warned = self.warned.lock();
        warned.retain(|_, when| when.elapsed() < REMINDER);
        warned.entry(warning).or_insert_with_key(|warning| {
            warn!("{warning}");
            Instant::now()
        });
    }

    /// Asks one `worker`. If that is no use, it gets no slot for `needs` again at once.
    fn ask(
        &self,
        worker: &Arc<WorkerInfo>,
        needs: &Needs,
        order: &Order,
        files: Files,
        keep_waiting: &mut dyn FnMut() -> bool,
    ) -> Result<Answered, Lost> {
        let (sent, name) =
            (self.transport.send(worker, order, files, keep_waiting), worker.shown_name());
        let _ = self.refresh();
        let (reply, bytes) = sent.inspect_err(|lost| {
            if matches!(lost, Lost::Died) {
                self.warn(format!("the worker {name} has fallen silent; its work goes to another"));
            }
        })?;
        let said = |why: &str| format!("the worker {name} says: {}", printable(why.as_bytes()));
        match &reply.outcome {
            Err(Refusal::Lacks(why)) => {
                needs.rule_out(worker, said(why));
                Err(Lost::NotBegun)
            }
            Err(Refusal::Unable(why)) => {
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
    fn waits_on(&self, worker: &WorkerInfo, start: Instant, stop: &Stop) -> bool {
        if start.elapsed() >= LONG_WAIT {
            self.warn(format!(
                "waiting: the worker {} is busy with other work",
                worker.shown_name()
            ));
        }
        !stop.is_raised()
    }

    fn refresh(&self) -> Result<Vec<Arc<WorkerInfo>>, String> {
        let heard = self.transport.workers();
        let workers = heard.clone().unwrap_or_default();
        self.roster.set_present(&workers);
        self.slots.set_workers(workers);
        heard
    }

    /// Why no slot will come free for `needs` as things stand.
    fn obstacle(&self, needs: &Needs) -> Option<Obstacle> {
        let workers = match self.present() {
            Ok(workers) => workers,
            Err(why) => return Some(Obstacle::Passing(why)),
        };
        let able = self.slots.able(needs);
        if !able.is_empty() {
            let failures: Option<Vec<_>> = able.into_iter().map(|(_, failure)| failure).collect();
            return failures?.into_iter().min().map(Obstacle::Passing);
        }
        let why = needs.why_not(&workers);
        Some(match self.roster.any(needs).filter(|_| !needs.seem_hopeless()) {
            // It may only be restarting, and that must not cost a solution its verdict.
            Some(gone) => Obstacle::Passing(format!("{} has left, and {why}", gone.shown_name())),
            None => Obstacle::Lasting(why),
        })
    }
}

fn why_nobody_is_willing(workers: &[Arc<WorkerInfo>], place: &str) -> String {
    let why = match workers.first() {
        None => "start `solverd worker` with `cluster.solutions = true`".to_owned(),
        Some(worker) if worker.versions.is_empty() => {
            format!("the config of {} lacks `cluster.solutions = true`", worker.shown_name())
        }
        Some(worker) => {
            format!("{} is of another release, which takes other orders", worker.shown_name())
        }
    };
    format!("no worker that runs solutions is connected to {place}; {why}")
}

impl Answered {
    pub(crate) fn origin(&self) -> Origin {
        let compiler = self.reply.compiler.as_ref().map(|name| printable(name.as_bytes()).into());
        Origin { worker: self.worker.shown_name().into(), compiler }
    }

    /// Whether it says that a program does not compile.
    pub(crate) fn is_refusal(&self) -> bool {
        self.reply.outcome.is_err()
    }
}
