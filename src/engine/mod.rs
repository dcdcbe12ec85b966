//! Bytes in, outcome out: classifies an input and has its problem's solver answer it.
//!
//! Every command that solves goes through here, and nothing here knows about folders.

mod built_in;
mod classify;
mod names;

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use bytesize::ByteSize;

use crate::config::{Config, ConfigError, Glob, Limits};
use crate::job::{Arrival, Cause, Choice, Job, Outcome, Refusal, Setback, Solver, Stop, Trace};
use crate::problems;
use crate::text::{self, Diagnostic, printable, quote};
use built_in::BuiltIn;
use names::Names;

pub(crate) struct Engine {
    /// The built-in problems first, in their order.
    solvers: Vec<Arc<dyn Solver>>,
    names: Names,
    /// Each glob with the index of its solver.
    rules: Vec<(Glob, usize)>,
    limits: Limits,
}

impl Engine {
    /// The built-in problems and `others`, with the rules and limits of `config`.
    pub(crate) fn new(config: &Config, others: Vec<Arc<dyn Solver>>) -> Result<Self, ConfigError> {
        let limits = config.limits;
        let mut engine =
            Self { solvers: Vec::new(), names: Names::default(), rules: Vec::new(), limits };
        for problem in problems::all() {
            engine.add(Arc::new(BuiltIn::new(problem, limits.time)), problem.aliases());
        }
        for solver in others {
            let name = solver.name();
            if let Some(owner) = engine.names.find(name) {
                let key = config.problems.keys().find(|key| key.get_ref() == name);
                let owner = engine.solvers[owner].name();
                let message = format!("the name `{name}` is taken by the problem `{owner}`");
                return Err(config.error(key.map(|key| key.span()), &message));
            }
            engine.add(solver, &[]);
        }
        for rule in &config.rules {
            let solver = engine.index(rule.problem.get_ref());
            let solver = solver.map_err(|why| config.error(Some(rule.problem.span()), &why))?;
            engine.rules.push((rule.glob.clone(), solver));
        }
        Ok(engine)
    }

    /// Puts `replace(solver)` in the place of each built-in solver.
    #[cfg(feature = "cluster")]
    pub(crate) fn map_built_in(
        mut self,
        replace: impl Fn(&Arc<dyn Solver>) -> Arc<dyn Solver>,
    ) -> Self {
        for solver in &mut self.solvers[..problems::all().count()] {
            *solver = replace(solver);
        }
        self
    }

    pub(crate) fn solvers(&self) -> &[Arc<dyn Solver>] {
        &self.solvers
    }

    /// The solver that answers to `name`. The error lists the known names.
    pub(crate) fn solver(&self, name: &str) -> Result<&dyn Solver, String> {
        Ok(&*self.solvers[self.index(name)?])
    }

    /// Refuses an input of `size` bytes that is too large to be read.
    pub(crate) fn admit(&self, size: u64) -> Result<(), Refusal> {
        if size <= self.limits.input_size {
            return Ok(());
        }
        // A stream is cut off at the limit, so `size` need not be the whole of it.
        let limit = ByteSize(self.limits.input_size).display().iec();
        let diagnostic = Diagnostic::new(format!("the input is larger than the limit of {limit}"))
            .with_help("raise `limits.input_size` in the config to accept it");
        Err(Refusal { cause: Cause::TooLarge, diagnostic })
    }

    pub(crate) fn classify(&self, job: &Job) -> Result<Choice, Refusal> {
        self.choose(job).map(|(_, choice)| choice)
    }

    /// Classifies and solves. A solver's panic comes back as a refusal.
    pub(crate) fn run(&self, job: &Job, stop: &Stop) -> Result<Outcome, Setback> {
        let outcome = match self.choose(job) {
            Ok((solver, choice)) => {
                wait_for_the_end(job, solver)?;
                let mut trace = Trace::default();
                let mut result = contain(|| {
                    fail::fail_point!("engine-solve");
                    solver.solve(job.bytes, &mut trace, stop)
                })
                .unwrap_or_else(|crash| Ok(Err(crash)))?;
                if job.arrival == Arrival::Settled {
                    result = result.map_err(|refusal| classify::doubt(refusal, &choice, job));
                }
                Outcome { choice: Some(choice), trace, result }
            }
            Err(refusal) => Outcome::refused(refusal),
        };
        match &outcome.result {
            Err(refusal) if job.arrival != Arrival::Settled && refusal.cause.is_bad_input() => {
                Err(Setback::Unfinished(refusal.diagnostic.to_string()))
            }
            _ => Ok(outcome),
        }
    }

    fn choose(&self, job: &Job) -> Result<(&dyn Solver, Choice), Refusal> {
        let (index, by) = contain(|| classify::classify(self, job))?
            .map_err(|diagnostic| Refusal { cause: Cause::Unclassified, diagnostic })?;
        let solver = &*self.solvers[index];
        Ok((solver, Choice { problem: solver.name().to_owned(), by }))
    }

    fn add(&mut self, solver: Arc<dyn Solver>, aliases: &[&str]) {
        for name in aliases.iter().chain([&solver.name()]) {
            self.names.add(name, self.solvers.len());
        }
        self.solvers.push(solver);
    }

    fn index(&self, name: &str) -> Result<usize, String> {
        self.names.find(name).ok_or_else(|| {
            let name = quote(name.as_bytes());
            format!("unknown problem {name}; the known ones are {}", self.known_names())
        })
    }

    pub(crate) fn known_names(&self) -> String {
        let names: Vec<_> = self.solvers.iter().map(|solver| solver.name()).collect();
        printable(names.join(", ").as_bytes())
    }
}

/// Holds back an input that could be answered although its writer has more to say.
fn wait_for_the_end(job: &Job, solver: &dyn Solver) -> Result<(), Setback> {
    let doubt = match (job.arrival, solver.has_grammar()) {
        (Arrival::Fresh, false) => "its problem has no grammar to show that it is complete",
        // A grammar cannot see that the last number has lost some of its digits.
        (Arrival::Fresh | Arrival::Renamed, true) if !text::ends_in_line_break(job.bytes) => {
            "it does not end in a line break"
        }
        _ => return Ok(()),
    };
    Err(Setback::Unfinished(doubt.to_owned()))
}

/// Runs `work`, so that a bug in it costs one file.
pub(crate) fn contain<T>(work: impl FnOnce() -> T) -> Result<T, Refusal> {
    // All that a solver changes is its trace, which is worth keeping in any state.
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        Refusal::bug(format!("the solver panicked: {}", printable(reason(&*panic).as_bytes())))
    })
}

fn reason(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no reason was given")
}
