//! Gets an errand done by some worker, whichever of them die or fail, or else says why none can.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use log::warn;

use super::errand::{Order, Outcome, Reply};
use super::needs::{Needs, has};
use super::offer::Offer;
use super::slots::{Slot, Slots};
use crate::job::Stop;
use crate::judge::record::WorkerRecord;
use crate::judge::test_run::Origin;
use crate::sync::lock;
use crate::text::printable;
use crate::toolchain::Need;

/// How often those who wait for a slot look for new workers.
const TICK: Duration = Duration::from_millis(100);
/// How long workers have to show up before their absence counts.
const GRACE: Duration = Duration::from_secs(2);
/// How long after a warning the same one is given again.
const REMINDER: Duration = Duration::from_secs(60);
/// An errand that this many workers have died with is given up.
const FATAL_DEATHS: usize = 5;

/// Carries errands to workers.
pub(crate) trait Courier: Send + Sync {
    /// The workers that answer, or why none can be heard. It is cheap to call often.
    fn workers(&self) -> Result<Vec<Arc<Offer>>, String>;

    /// Waits for the reply, and gives the worker the files that it asks for meanwhile.
    fn send(&self, worker: &Offer, order: &Order) -> Result<(Reply, Vec<u8>), Lost>;

    /// The words for where the workers are to be found.
    fn place(&self) -> String;
}

/// Why an errand got no reply.
pub(crate) enum Lost {
    /// The worker had left, or the connection to it broke.
    Unreached,
    /// The worker fell silent with the errand in hand.
    Died,
    /// One of the errand's files can no longer be read, for this reason.
    Unreadable(String),
}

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

/// A reply that is about the errand, and not about its worker.
pub(crate) struct Answered {
    pub(crate) reply: Reply,
    pub(crate) bytes: Vec<u8>,
    pub(crate) worker: Arc<Offer>,
}

impl Answered {
    pub(crate) fn origin(&self) -> Origin {
        let shown = |text: &str| printable(text.as_bytes()).into();
        Origin {
            worker: shown(&self.worker.name),
            compiler: self.reply.compiler.as_deref().map(shown),
        }
    }
}

/// The workers of one sender.
pub(crate) struct Pool {
    courier: Box<dyn Courier>,
    patience: Patience,
    slots: Slots,
    /// Each worker that has been heard of, by its id.
    seen: Mutex<BTreeMap<u64, Arc<Offer>>>,
    /// When each warning was last given.
    warned: Mutex<HashMap<String, Instant>>,
}

impl Pool {
    pub(crate) fn new(courier: Box<dyn Courier>, patience: Patience) -> Self {
        let (slots, seen, warned) = Default::default();
        Self { courier, patience, slots, seen, warned }
    }

    /// Has `order` done on `slot`, which changes if its worker cannot do it.
    pub(super) fn perform<'a>(
        &'a self,
        slot: &mut Option<Slot<'a>>,
        needs: &Arc<Needs>,
        order: impl Fn(&Offer) -> Order,
        stop: &Stop,
    ) -> Result<Answered, Failure> {
        let mut deaths = HashSet::new();
        while deaths.len() < FATAL_DEATHS {
            let held = slot.take().map_or_else(|| self.slot(needs, stop), Ok)?;
            match self.ask(&held.worker, needs, &order(&held.worker)) {
                Ok(answered) => {
                    *slot = Some(held);
                    return Ok(answered);
                }
                Err(Lost::Unreadable(why)) => return Err(Failure::Unreadable(why)),
                Err(Lost::Died) => drop(deaths.insert(held.worker.id)),
                Err(Lost::Unreached) => {}
            }
        }
        Err(Failure::Impossible(format!("{FATAL_DEATHS} workers died with it in hand")))
    }

    /// Asks one `worker`. If that is no use, it gets no slot for `needs` again at once.
    pub(super) fn ask(
        &self,
        worker: &Arc<Offer>,
        needs: &Needs,
        order: &Order,
    ) -> Result<Answered, Lost> {
        let (sent, name) = (self.courier.send(worker, order), printable(worker.name.as_bytes()));
        let _ = self.refresh();
        let (reply, bytes) = sent.inspect_err(|lost| {
            if matches!(lost, Lost::Died) {
                self.warn(format!("the worker {name} has fallen silent; its work goes to another"));
            }
        })?;
        let said = |why: &str| format!("the worker {name} says: {}", printable(why.as_bytes()));
        match &reply.outcome {
            Outcome::Lacks(why) => needs.rule_out(worker, said(why)),
            Outcome::Unable(why) => {
                self.warn(said(why));
                self.slots.rest(worker, said(why));
            }
            _ => return Ok(Answered { reply, bytes, worker: Arc::clone(worker) }),
        }
        Err(Lost::Unreached)
    }

    /// Waits for a slot on a worker that meets `needs`.
    pub(super) fn slot(&self, needs: &Arc<Needs>, stop: &Stop) -> Result<Slot<'_>, Failure> {
        let (mut heard, ticket) = (self.refresh(), self.slots.queue(needs));
        let mut hindered_since = None;
        loop {
            if let Some(slot) = ticket.wait(TICK) {
                return Ok(slot);
            }
            let hindrance = self.hindrance(needs, heard);
            heard = self.refresh();
            hindered_since = hindrance.as_ref().and(hindered_since.or(Some(Instant::now())));
            match hindrance {
                Some(_) if stop.is_raised() => {
                    return Err(Failure::Machine(io::ErrorKind::Interrupted.into()));
                }
                _ if hindered_since.is_none_or(|since| since.elapsed() < GRACE) => {}
                Some(Failure::Machine(why)) if self.patience == Patience::Wait => {
                    self.warn(format!("waiting: {why}"));
                }
                hindrance => hindrance.map_or(Ok(()), Err)?,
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

    /// Whether some worker has had this language.
    pub(super) fn offers(&self, need: &Need) -> bool {
        let _ = self.refresh();
        lock(&self.seen).values().any(|worker| has(worker, need))
    }

    /// All the workers that have offered to run solutions.
    pub(crate) fn records(&self) -> Vec<WorkerRecord> {
        let printable = |text: &String| printable(text.as_bytes());
        let record = |worker: &Arc<Offer>| WorkerRecord {
            name: printable(&worker.name),
            speed: worker.speed,
            sandbox: worker.sandbox.iter().map(printable).collect(),
        };
        lock(&self.seen).values().filter(|it| it.takes_errands()).map(record).collect()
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

    fn refresh(&self) -> Result<Vec<Arc<Offer>>, String> {
        let heard = self.courier.workers();
        let workers = heard.clone().unwrap_or_default();
        lock(&self.seen).extend(workers.iter().map(|worker| (worker.id, Arc::clone(worker))));
        self.slots.set_workers(workers);
        heard
    }

    /// Why no slot will come free for `needs` as things stand, given what was `heard` of workers.
    fn hindrance(&self, needs: &Needs, heard: Result<Vec<Arc<Offer>>, String>) -> Option<Failure> {
        let passing = |why: String| Some(Failure::Machine(io::Error::other(why)));
        let able = self.slots.able(needs);
        if !able.is_empty() {
            let failures: Option<Vec<_>> = able.into_iter().map(|(_, failure)| failure).collect();
            return passing(failures?.pop()?);
        }
        let workers = match heard {
            Ok(workers) => workers,
            Err(outage) => return passing(outage),
        };
        let willing: Vec<_> =
            workers.iter().map(|it| &**it).filter(|it| it.takes_errands()).collect();
        if willing.is_empty() {
            return passing(self.why_nobody_is_willing(&workers));
        }
        match lock(&self.seen).values().find(|worker| needs.are_met_by(worker)) {
            // It may only be restarting, and that must not cost a solution its verdict.
            Some(gone) => {
                let gone = printable(gone.name.as_bytes());
                passing(format!("{}, since {gone} has left", needs.why_not(&willing)))
            }
            None => Some(Failure::Impossible(needs.why_not(&willing))),
        }
    }

    fn why_nobody_is_willing(&self, workers: &[Arc<Offer>]) -> String {
        let why = match workers.first().map(|it| (printable(it.name.as_bytes()), &it.versions)) {
            None => "start `solverd worker` with `cluster.solutions = true`".to_owned(),
            Some((name, versions)) if versions.is_empty() => {
                format!("the config of {name} lacks `cluster.solutions = true`")
            }
            Some((name, _)) => format!("{name} is of another release, which takes other errands"),
        };
        format!("no worker that runs solutions is connected to {}; {why}", self.courier.place())
    }
}
