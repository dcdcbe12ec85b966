//! Presents the cluster as a [`Solver`] for each problem, so that no driver knows of it.

use std::sync::{Arc, OnceLock};

use log::warn;
use parking_lot::Mutex;

use super::Sender;
use super::sender::Request;
use super::wire::{self, Reply, Work};
use crate::config::{Config, ConfigError, NamedProgram};
use crate::engine::{Engine, compare_tokens, configured_solver};
use crate::fault::MachineError;
use crate::job::{Cause, Checker, Comparison, Refusal, Solver, Trace, unique_version};
use crate::protocol::Tokens;
use crate::stop::Stop;
use crate::text::printable;

/// An engine that classifies here and solves elsewhere. Users' programs need not be on this machine.
pub(crate) fn engine(sender: &Arc<Sender>, config: &Config) -> Result<Engine, ConfigError> {
    let tables = config.problems.iter().filter(|(_, table)| !table.is_only_for_judging());
    let programs =
        tables.map(|table| Ok(Arc::new(RemoteProgram::new(sender, config, table)?) as _));
    Ok(Engine::new(config, programs.collect::<Result<_, _>>()?)?.map_built_in(|local| {
        Arc::new(RemoteBuiltIn { sender: Arc::clone(sender), local: Arc::clone(local) })
    }))
}

struct RemoteBuiltIn {
    sender: Arc<Sender>,
    /// Our own copy of the problem, which does all but the solving.
    local: Arc<dyn Solver>,
}

struct RemoteProgram {
    name: String,
    sender: Arc<Sender>,
    /// With `cluster.same_version`, our own copy of the program, which a worker's must equal.
    reference: Option<Box<dyn Solver>>,
    /// What this machine's table and flags say of comparing.
    tokens: Tokens,
    workers_version: OnceLock<String>,
    workers_checker: OnceLock<Checker>,
    /// Each version that has answered, with the worker that last ran it.
    seen: Mutex<Vec<(String, String)>>,
}

impl Solver for RemoteBuiltIn {
    fn name(&self) -> &str {
        self.local.name()
    }

    fn version(&self) -> String {
        self.local.version()
    }

    fn has_grammar(&self) -> bool {
        self.local.has_grammar()
    }

    fn bounds(&self) -> Vec<String> {
        self.local.bounds()
    }

    fn solve(
        &self,
        input: &[u8],
        trace: &mut Trace,
        stop: &Stop,
    ) -> Result<Result<Vec<u8>, Refusal>, MachineError> {
        let request =
            Request { problem: self.name(), work: Work::Solve, parts: &[input], version: None };
        solved(self.sender.send(request, stop)?, trace)
    }

    fn compare(
        &self,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
        stop: &Stop,
    ) -> Result<Comparison, MachineError> {
        self.local.compare(input, ours, expected, stop)
    }
}

impl RemoteProgram {
    fn new(
        sender: &Arc<Sender>,
        config: &Config,
        (name, table): NamedProgram,
    ) -> Result<Self, ConfigError> {
        let mut reference = None;
        if config.cluster.as_ref().is_some_and(|cluster| cluster.same_version) {
            let message =
                "`cluster.same_version` needs this problem's `command` on this machine too";
            let solver = configured_solver(config, name.as_ref())?;
            reference = Some(solver.ok_or_else(|| config.error(Some(name.span()), message))?);
        }
        Ok(Self {
            name: name.as_ref().clone(),
            sender: Arc::clone(sender),
            reference,
            tokens: table.tokens(),
            workers_version: OnceLock::new(),
            workers_checker: OnceLock::new(),
            seen: Mutex::default(),
        })
    }

    /// The version that all the workers have. It is asked for once, as soon as one is there.
    fn common_version(&self) -> Option<String> {
        if let Some(version) = self.workers_version.get() {
            return Some(version.clone());
        }
        let mut versions = self.sender.versions(&self.name).into_iter();
        let version = match (versions.next()?, versions.len()) {
            (only, 0) => only,
            _ => unique_version(),
        };
        Some(self.workers_version.get_or_init(|| version).clone())
    }

    /// `version`, together with the way to compare that this machine adds to the workers'.
    fn with_tokens(&self, version: String) -> String {
        if self.tokens == Tokens::default() {
            return version;
        }
        format!("{version}, {}", self.tokens.fingerprint())
    }

    /// Warns, once for each version, if `worker` has run another one than some other worker.
    fn note_version(&self, version: &str, worker: &str) -> Option<String> {
        let mut seen = self.seen.lock();
        let is_new = seen.iter().all(|(known, _)| known != version);
        // A worker whose own program was replaced no longer stands for the old version.
        seen.retain(|(known, by)| known != version && by != worker);
        let note = seen.last().map(|(_, other)| {
            let note =
                format!("the workers {other} and {worker} ran different versions of {}", self.name);
            printable(note.as_bytes())
        });
        seen.push((version.to_owned(), worker.to_owned()));
        note.inspect(|note| {
            if is_new {
                warn!("{note}; set `cluster.same_version` to take answers from only one");
            }
        })
    }
}

impl Solver for RemoteProgram {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> String {
        let version = self
            .reference
            .as_ref()
            .map(|solver| solver.version())
            .or_else(|| self.common_version());
        self.with_tokens(version.unwrap_or_else(unique_version))
    }

    fn has_grammar(&self) -> bool {
        false
    }

    fn bounds(&self) -> Vec<String> {
        Vec::new()
    }

    fn checker(&self) -> Checker {
        let known = self.workers_checker.get().copied().or_else(|| self.sender.checker(&self.name));
        known.map_or(Checker::None, |checker| *self.workers_checker.get_or_init(|| checker))
    }

    fn solve(
        &self,
        input: &[u8],
        trace: &mut Trace,
        stop: &Stop,
    ) -> Result<Result<Vec<u8>, Refusal>, MachineError> {
        let required = self.reference.as_ref().map(|solver| solver.version());
        let request = Request {
            problem: &self.name,
            work: Work::Solve,
            parts: &[input],
            version: required.as_deref(),
        };
        let result = solved(self.sender.send(request, stop)?, trace)?;
        let Some(worker) = trace.worker.clone() else { return Ok(result) };
        // A worker of the first release neither declines a job nor says which version it ran.
        let ran = trace.version.take().or_else(|| self.common_version());
        let has_run = result.as_ref().err().is_none_or(|refusal| refusal.cause != Cause::TooLarge);
        if has_run && required.is_some() && ran != required {
            let (worker, name) = (printable(worker.as_bytes()), printable(self.name.as_bytes()));
            return Err(MachineError::Unavailable(format!(
                "worker {worker}: it ran another version of {name}"
            )));
        }
        let ran = ran.unwrap_or_else(unique_version);
        trace.notes.extend(self.note_version(&ran, &worker));
        trace.version = Some(self.with_tokens(ran));
        Ok(result)
    }

    fn compare(
        &self,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
        stop: &Stop,
    ) -> Result<Comparison, MachineError> {
        if self.tokens != Tokens::default() && self.checker() == Checker::None {
            return Ok(compare_tokens(&self.tokens, ours, expected));
        }
        let required = self.reference.as_ref().map(|solver| solver.version());
        let parts = &[input, ours, expected];
        let request = Request {
            problem: &self.name,
            work: Work::Compare,
            parts,
            version: required.as_deref(),
        };
        match self.sender.send(request, stop)? {
            (Reply::Compared(comparison), message) => Ok(wire::join_message(comparison, &message)),
            (Reply::Refused(_, refusal), _) => {
                Ok(Comparison::Failed(refusal.diagnostic.to_string()))
            }
            (other, _) => Err(machine_error(other)),
        }
    }
}

fn solved(
    (reply, answer): (Reply, Vec<u8>),
    trace: &mut Trace,
) -> Result<Result<Vec<u8>, Refusal>, MachineError> {
    let result;
    (*trace, result) = match reply {
        Reply::Solved(trace) => (trace, Ok(answer)),
        Reply::Refused(trace, refusal) => (trace, Err(refusal)),
        other => return Err(machine_error(other)),
    };
    Ok(result)
}

fn machine_error(reply: Reply) -> MachineError {
    MachineError::Unavailable(match reply {
        Reply::Unable(reason) => printable(reason.as_bytes()),
        _ => "a worker's reply does not fit its job".to_owned(),
    })
}
