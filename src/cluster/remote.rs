//! Presents the cluster as a [`Solver`] for each problem, so that no driver knows of it.

use std::sync::{Arc, OnceLock};

use super::Sender;
use super::wire::{Reply, Work};
use crate::config::{Config, ConfigError};
use crate::engine::Engine;
use crate::job::{Comparison, Refusal, Setback, Solver, Stop, Trace};
use crate::text::printable;

/// An engine that classifies here and solves elsewhere. Users' programs need not be on this machine.
pub(crate) fn engine(sender: &Arc<Sender>, config: &Config) -> Result<Engine, ConfigError> {
    let remote = |name: &str, built_in| -> Arc<dyn Solver> {
        Arc::new(Remote {
            name: name.to_owned(),
            built_in,
            sender: Arc::clone(sender),
            version: OnceLock::new(),
        })
    };
    let programs = config
        .problems
        .iter()
        .filter(|(_, table)| !table.is_only_for_judging())
        .map(|(name, _)| remote(name.as_ref(), None))
        .collect();
    Ok(Engine::new(config, programs)?
        .map_built_in(|solver| remote(solver.name(), Some(Arc::clone(solver)))))
}

struct Remote {
    name: String,
    /// Our own copy of a built-in problem, which knows all but the answers.
    built_in: Option<Arc<dyn Solver>>,
    sender: Arc<Sender>,
    version: OnceLock<String>,
}

impl Solver for Remote {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> String {
        match self.version.get().cloned().or_else(|| self.sender.version(&self.name)) {
            Some(version) => self.version.get_or_init(|| version).clone(),
            // It equals no other, so nothing is reused on its account.
            None => format!("unknown at {}", jiff::Timestamp::now()),
        }
    }

    fn has_grammar(&self) -> bool {
        self.built_in.as_ref().is_some_and(|solver| solver.has_grammar())
    }

    fn bounds(&self) -> Vec<String> {
        self.built_in.as_ref().map(|solver| solver.bounds()).unwrap_or_default()
    }

    fn solve(
        &self,
        input: &[u8],
        trace: &mut Trace,
        stop: &Stop,
    ) -> Result<Result<Vec<u8>, Refusal>, Setback> {
        let result;
        (*trace, result) = match self.sender.send(&self.name, Work::Solve, &[input], stop)? {
            (Reply::Solved(trace), answer) => (trace, Ok(answer)),
            (Reply::Refused(trace, refusal), _) => (trace, Err(refusal)),
            (other, _) => return Err(setback(other)),
        };
        Ok(result)
    }

    fn compare(
        &self,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
        stop: &Stop,
    ) -> Result<Comparison, Setback> {
        if let Some(solver) = &self.built_in {
            return solver.compare(input, ours, expected, stop);
        }
        match self.sender.send(&self.name, Work::Compare, &[input, ours, expected], stop)?.0 {
            Reply::Compared(comparison) => Ok(comparison),
            Reply::Refused(_, refusal) => Ok(Comparison::Failed(refusal.diagnostic.to_string())),
            other => Err(setback(other)),
        }
    }
}

fn setback(reply: Reply) -> Setback {
    Setback::Unavailable(match reply {
        Reply::Unable(reason) => printable(reason.as_bytes()),
        _ => "a worker's reply does not fit its job".to_owned(),
    })
}
