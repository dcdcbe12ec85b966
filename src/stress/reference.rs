//! What knows the right answer to an input.

use std::io;

use super::outcome::Fault;
use crate::config::Config;
use crate::engine;
use crate::job::{Solver, Trace};
use crate::judge::{Jury, Loaded, answer_to};
use crate::problems::Problem;
use crate::stop::Stop;
use crate::toolchain::{BuildError, Executable};

/// A trusted solution is often a brute force, so it gets this many times the time limit.
const PATIENCE: u32 = 10;

pub(super) enum Reference {
    BuiltIn(&'static dyn Problem),
    /// The `command` of a problem in the config.
    Configured(Box<dyn Solver>),
    /// What `--against` names, or a package's right solution.
    Program(Box<Executable>),
}

impl Reference {
    pub(super) fn find(
        config: &Config,
        jury: &Jury,
        built_in: Option<&'static dyn Problem>,
        is_against: bool,
    ) -> Result<Option<Self>, Fault> {
        let package = &jury.package;
        if !is_against && let Some(problem) = built_in {
            return Ok(Some(Self::BuiltIn(problem)));
        }
        if !is_against && let Some(solver) = engine::configured_solver(config, &package.name)? {
            return Ok(Some(Self::Configured(solver)));
        }
        // A solution to an interactive problem cannot run alone.
        let right = package.interactor.is_none().then(|| right_solution(jury)).transpose()?;
        Ok(right.flatten().map(|program| Self::Program(Box::new(program))))
    }

    pub(super) fn answer(&self, jury: &Jury, test: &Loaded) -> Result<Vec<u8>, Fault> {
        let answer = match self {
            Self::BuiltIn(problem) => answer_to(*problem, &test.input),
            Self::Configured(solver) => solver
                .solve(&test.input, &mut Trace::default(), &Stop::default())
                .map_err(io::Error::other)?
                .map_err(|refusal| refusal.diagnostic.to_string()),
            Self::Program(program) => jury
                .output_of(program, test, jury.time_limit().saturating_mul(PATIENCE))?
                .map_err(|run| run.reason.unwrap_or_default()),
        };
        answer.map_err(|why| Fault::Jury {
            message: format!("the reference failed: {why}"),
            input: Some(test.input.to_vec()),
        })
    }
}

/// What `--against` names, or else the package's main or first accepted solution.
pub(super) fn right_solution(jury: &Jury) -> Result<Option<Executable>, Fault> {
    let package = &jury.package;
    let main = package.main_solution.map(|index| &package.solutions[index]);
    let right = main.or_else(|| package.solutions.iter().find(|it| it.label == "accepted"));
    let Some(right) = right else { return Ok(None) };
    jury.build_solution(&right.source).map(Some).map_err(|error| match error {
        BuildError::Rejected(errors) => {
            let message = format!("the reference {} does not compile\n{errors}", right.path);
            Fault::Jury { message, input: None }
        }
        other => io::Error::other(other).into(),
    })
}
