//! Builds the engine that a config describes, so that no driver has to know what is in it.

use std::sync::Arc;

#[cfg(feature = "cluster")]
use crate::cluster;
use crate::config::Config;
use crate::engine::{self, Engine};
use crate::judge::Remote;

/// How many jobs are kept on a cluster's server, unless the config says.
const CLUSTER_JOBS: usize = 64;

/// An engine that solves on this machine, whatever the config says of a cluster.
pub(super) fn local_engine(config: &Config) -> anyhow::Result<Engine> {
    Ok(Engine::new(config, engine::configured_solvers(config)?)?)
}

/// Makes the engines of `watch` and `batch`. They share the connection of the first config.
pub(super) struct Engines {
    #[cfg(feature = "cluster")]
    sender: Option<Arc<cluster::Sender>>,
}

#[cfg(feature = "cluster")]
impl Engines {
    pub(super) fn new(config: &Config) -> anyhow::Result<Self> {
        let sender = config.cluster.as_ref().map(|cluster| cluster::Sender::start(config, cluster));
        Ok(Self { sender: sender.transpose()?.transpose()?.map(Arc::new) })
    }

    pub(super) fn build(&self, config: &Config) -> anyhow::Result<Engine> {
        match &self.sender {
            Some(sender) => Ok(cluster::engine(sender, config)?),
            None => local_engine(config),
        }
    }

    /// The workers that judge solutions, if there is a cluster. Unless the caller `waits` for them,
    /// their absence is an error, which it shows before it tries again.
    pub(super) fn judges(&self, waits: bool) -> Option<Arc<dyn Remote>> {
        Some(Arc::new(cluster::Judges::new(self.sender.clone()?, waits)))
    }
}

#[cfg(not(feature = "cluster"))]
impl Engines {
    pub(super) fn new(config: &Config) -> anyhow::Result<Self> {
        if config.cluster.is_some() { Err(no_cluster("`[cluster]`")) } else { Ok(Self {}) }
    }

    pub(super) fn build(&self, config: &Config) -> anyhow::Result<Engine> {
        Self::new(config).and_then(|_| local_engine(config))
    }

    pub(super) fn judges(&self, _waits: bool) -> Option<Arc<dyn Remote>> {
        None
    }
}

#[cfg(not(feature = "cluster"))]
pub(super) fn no_cluster(what: &str) -> anyhow::Error {
    let advice = "build it with `--features cluster`, or install the .deb";
    super::UsageError(format!(
        "{what} needs the cluster feature, which this solverd lacks; {advice}"
    ))
    .into()
}

/// How many jobs or solutions are kept under way, given `--workers`.
pub(super) fn workers(config: &Config, flag: Option<usize>) -> usize {
    match &config.cluster {
        Some(cluster) => flag.or(cluster.jobs).unwrap_or(CLUSTER_JOBS),
        None => config.workers(flag),
    }
}
