//! Users' own programs, as solvers, checkers and validators.
//!
//! Only the config decides what runs, and with which arguments. The sandbox module runs it.

mod command;
mod comparison;
mod confinement;
mod context;
mod fingerprint;
mod jury;
mod program;
mod version;

use std::sync::Arc;

pub(crate) use command::{Command, DEFAULT_MEMORY, DEFAULT_OUTPUT};
#[cfg(feature = "cluster")]
pub(crate) use comparison::compare_tokens;
pub(crate) use comparison::partial_credit;
pub(crate) use jury::JuryCommand;

use crate::config::{self, Config, ConfigError};
use crate::job::Solver;
use context::Context;
use program::Program;

/// A solver for each `[problems.NAME]` table that has one. A program that is missing is an error.
pub(crate) fn solvers(config: &Config) -> Result<Vec<Arc<dyn Solver>>, ConfigError> {
    // With a cluster, a table without a command names a problem that other machines have.
    let is_here = |table: &config::Program| {
        !table.command.is_empty() || (config.cluster.is_none() && !table.is_only_for_judging())
    };
    let context = Context::new(config);
    let tables = config.problems.iter().filter(|(_, table)| is_here(table));
    tables.map(|table| Ok(Arc::new(Program::new(config, table, &context)?) as _)).collect()
}

/// The solver of the table `name`, if there is such a table and it has a command.
pub(crate) fn solver(config: &Config, name: &str) -> Result<Option<Box<dyn Solver>>, ConfigError> {
    let table = config.problem(name).filter(|(_, table)| !table.command.is_empty());
    table
        .map(|table| Ok(Box::new(Program::new(config, table, &Context::new(config))?) as _))
        .transpose()
}

/// The validator of the table `name`, if there is such a table and it has one.
pub(crate) fn validator(config: &Config, name: &str) -> Result<Option<JuryCommand>, ConfigError> {
    let Some(table) = config.problem(name) else { return Ok(None) };
    JuryCommand::validator(config, table, &Context::new(config))
}

/// The checker of the table `name`, if there is such a table and it has one.
pub(crate) fn checker(config: &Config, name: &str) -> Result<Option<JuryCommand>, ConfigError> {
    let Some(table) = config.problem(name) else { return Ok(None) };
    JuryCommand::checker(config, table, &Context::new(config))
}
