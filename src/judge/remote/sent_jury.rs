//! One jury as the workers get it, and the errands that are sent in its name.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use serde_json::json;

use super::errand::{Errand, Order, Outcome, SentJury, SentProgram, SentTest};
use super::file::SentFile;
use super::needs::Needs;
use super::offer::{Offer, VERSION};
use super::pool::{Answered, Failure, Pool};
use super::slots::Slot;
use crate::judge::made::cached;
use crate::judge::test_run::THIS_PROCESS;
use crate::stop::Stop;
use crate::toolchain::{BuildError, Program, Requirements, Toolchain};

pub(crate) struct Remote {
    pub(crate) pool: Arc<Pool>,
    pub(crate) toolchain: Arc<Toolchain>,
    pub(crate) stop: Stop,
    pub(crate) force: bool,
    pub(crate) jury: SentJury,
    /// The checker, the interactor and the grader.
    pub(crate) programs: Vec<Shipment>,
    /// One for each test, once it has been read. The error says what is wrong with it.
    pub(crate) tests: Vec<OnceLock<Result<SentTest, String>>>,
}

/// A program that is ready to be sent.
#[derive(Clone)]
pub(crate) struct Shipment {
    pub(crate) program: SentProgram,
    pub(crate) requirements: Requirements,
}

impl Shipment {
    /// Fails as a build here would, for any fault that no compiler has to find.
    pub(crate) fn of(
        toolchain: &Toolchain,
        name: &str,
        source: &Program,
    ) -> Result<Self, BuildError> {
        let requirements = toolchain.requirements(source)?;
        let mut program = Self::of_unknown_kind(name, source)?.program;
        // A worker's config might give the file's extension to another language.
        let is_language = toolchain.languages().iter().any(|it| it.name == requirements.language);
        program.language = Some(requirements.language.clone()).filter(|_| is_language);
        Ok(Self { program, requirements })
    }

    /// Any worker may be asked whether it has a tool for this.
    pub(crate) fn of_unknown_kind(name: &str, source: &Program) -> Result<Self, BuildError> {
        let program = SentProgram {
            name: name.to_owned(),
            bundle: SentFile::of_bytes(&source.bundle()?),
            language: source.language.clone(),
            entry: source.entry.clone(),
            keeps_code_page: source.keeps_code_page,
        };
        Ok(Self { program, requirements: Requirements::default() })
    }
}

impl Remote {
    /// What a worker needs to run all of `programs`.
    pub(crate) fn needs<'a>(&self, programs: impl IntoIterator<Item = &'a Shipment>) -> Arc<Needs> {
        let programs: Vec<_> = programs.into_iter().collect();
        let languages = programs.iter().flat_map(|it| &it.requirements.needs);
        let languages = languages.filter(|need| !need.is_guess || self.pool.offers(need));
        let is_complete = programs.iter().all(|it| it.requirements.is_complete);
        Arc::new(Needs::new(languages.cloned().collect(), is_complete))
    }

    /// What a worker needs to run `solution` before this jury.
    pub(crate) fn needs_to_judge(&self, solution: Option<&Shipment>) -> Arc<Needs> {
        self.needs(solution.into_iter().chain(&self.programs))
    }

    pub(crate) fn slot(&self, needs: &Arc<Needs>) -> Result<Slot<'_>, Failure> {
        self.pool.slot(needs, &self.stop)
    }

    /// Has an errand done on `slot`, which changes if its worker cannot do it.
    ///
    /// A compiler may fail for its age or for a full disk. So a program is rejected only if no
    /// worker has built it, and a second one agrees.
    pub(crate) fn perform<'a>(
        &'a self,
        slot: &mut Option<Slot<'a>>,
        needs: &Arc<Needs>,
        errand: impl Fn(&Offer) -> Errand,
    ) -> Result<Answered, Failure> {
        loop {
            let answered =
                self.pool.perform(slot, needs, |it| self.order(errand(it)), &self.stop)?;
            if !answered.is_refusal() {
                needs.were_met.store(true, Ordering::Relaxed);
                return Ok(answered);
            }
            let worker = &answered.worker;
            if !needs.were_met.load(Ordering::Relaxed)
                && !self.works_elsewhere(worker, needs, &errand)
            {
                return Ok(answered);
            }
            let why = format!(
                "the worker {} fails with a program that works on another",
                worker.shown_name()
            );
            self.pool.warn(why.clone());
            needs.rule_out(worker, why);
            *slot = None;
        }
    }

    /// Has `worker` do an errand between those that it has slots for, unless it cannot.
    pub(crate) fn ask(
        &self,
        worker: &Arc<Offer>,
        needs: &Needs,
        errand: Errand,
    ) -> Option<Answered> {
        self.pool.ask_aside(worker, needs, &self.order(errand), &self.stop)
    }

    /// Asks one more worker than `first`, and one with other tools if there is any.
    fn works_elsewhere(
        &self,
        first: &Offer,
        needs: &Needs,
        errand: impl Fn(&Offer) -> Errand,
    ) -> bool {
        let others = self.pool.able(needs).into_iter().filter(|it| it.id != first.id);
        let other = others.max_by_key(|it| needs.tools_on(it) != needs.tools_on(first));
        let answered = other.and_then(|other| self.ask(&other, needs, errand(&other)));
        answered.is_some_and(|answered| !answered.is_refusal())
    }

    /// Has any worker do an errand. Its bytes are cached here if it ends in [`Outcome::Done`].
    pub(crate) fn send(
        &self,
        needs: &Arc<Needs>,
        errand: Errand,
    ) -> Result<(Outcome, Vec<u8>), Failure> {
        let slot = self.slot(needs)?;
        let (first, tools) = (slot.worker.id, needs.tools_on(&slot.worker));
        let (key, mut slot) = (json!(["errand", tools, self.jury, errand]), Some(slot));
        let made = cached(&self.toolchain.cache, &key, self.force, || {
            let answered = self.perform(&mut slot, needs, |_| errand.clone());
            let has_moved = slot.as_ref().is_none_or(|slot| slot.worker.id != first);
            Ok(match answered.map(|it| (it.reply.outcome, it.bytes)) {
                Ok((Outcome::Done, bytes)) if !has_moved => Ok(bytes),
                other => Err(other),
            })
        });
        made.map_err(Failure::Machine)?.map_or_else(|other| other, |it| Ok((Outcome::Done, it)))
    }

    fn order(&self, errand: Errand) -> Order {
        Order {
            version: VERSION,
            jury: self.jury.clone(),
            errand,
            force: self.force,
            command: *THIS_PROCESS,
        }
    }
}
