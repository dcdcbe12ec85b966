//! Builds the engine that a config describes, so that no driver has to know what is in it.

use crate::config::Config;
use crate::engine::Engine;
use crate::external;

/// An engine that solves on this machine, whatever the config says of a cluster.
pub(super) fn local_engine(config: &Config) -> anyhow::Result<Engine> {
    Ok(Engine::new(config, external::solvers(config)?)?)
}

/// The engine for `watch` and `batch`.
pub(super) fn engine(config: &Config) -> anyhow::Result<Engine> {
    local_engine(config)
}

/// How many jobs `watch` and `batch` keep under way in that engine, given `--workers`.
pub(super) fn workers(config: &Config, flag: Option<usize>) -> usize {
    config.workers(flag)
}
