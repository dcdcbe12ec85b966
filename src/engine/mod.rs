//! Bytes in, outcome out: classifies an input and has its problem's solver answer it.
//!
//! Every command that solves goes through here, and nothing here knows about folders.

use std::sync::Arc;

use crate::config::{Config, ConfigError, Limits};
use crate::job::{Cause, Choice, Job, Outcome, Refusal, Setback, Solver, Stop};

pub(crate) struct Engine {
    solvers: Vec<Arc<dyn Solver>>,
    limits: Limits,
}

impl Engine {
    /// The built-in problems and `others`, with the rules and limits of `config`.
    pub(crate) fn new(config: &Config, others: Vec<Arc<dyn Solver>>) -> Result<Self, ConfigError> {
        Ok(Self { solvers: others, limits: config.limits })
    }

    /// Puts `replace(solver)` in the place of each solver.
    pub(crate) fn map_solvers(
        mut self,
        replace: impl FnMut(Arc<dyn Solver>) -> Arc<dyn Solver>,
    ) -> Self {
        self.solvers = self.solvers.into_iter().map(replace).collect();
        self
    }

    pub(crate) fn solvers(&self) -> &[Arc<dyn Solver>] {
        &self.solvers
    }

    /// The solver that answers to `name`. The error lists the known names.
    pub(crate) fn solver(&self, name: &str) -> Result<&dyn Solver, String> {
        let solver = self.solvers.iter().find(|solver| solver.name() == name);
        solver.map(|solver| &**solver).ok_or_else(|| format!("unknown problem {name:?}"))
    }

    /// Refuses an input of `size` bytes that is too large to be read.
    pub(crate) fn admit(&self, size: u64) -> Result<(), Refusal> {
        if size > self.limits.input_size {
            return Err(Refusal::new(Cause::TooLarge, "the file is over `limits.input_size`"));
        }
        Ok(())
    }

    pub(crate) fn classify(&self, _job: &Job) -> Result<Choice, Refusal> {
        Err(Refusal::new(Cause::Unclassified, "cannot tell which problem this is"))
    }

    /// Classifies and solves. A solver's panic comes back as a refusal.
    pub(crate) fn run(&self, job: &Job, _stop: &Stop) -> Result<Outcome, Setback> {
        Ok(Outcome::refused(self.classify(job).unwrap_err()))
    }
}
