//! `solverd worker`: does the work that other commands send to a cluster.

use std::process::ExitCode;

use super::{Global, setup};

#[derive(clap::Args)]
pub(super) struct Args {
    /// How many jobs or tests to run at once [default: one per CPU]
    #[arg(long, value_name = "N", value_parser = super::workers())]
    workers: Option<usize>,
}

#[cfg(not(feature = "cluster"))]
pub(super) fn run(_: &Global, _: Args) -> anyhow::Result<ExitCode> {
    Err(setup::no_cluster("`solverd worker`"))
}

#[cfg(feature = "cluster")]
pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let mut config = global.config()?;
    // A job comes with its problem, and a rule may name one that is not on this machine.
    config.rules.clear();
    let Some(cluster) = &config.cluster else {
        let message = "a worker needs a config with `[cluster] url`; name it with --config";
        return Err(super::UsageError(message.to_owned()).into());
    };
    let engine = setup::local_engine(&config)?;
    let host = cluster.solutions.then(|| crate::cluster::Host::new(&config)).transpose();
    let host = host.map_err(|error| super::judgement::with_exit_code(global, error))?;
    let stop =
        super::stop_on_signal(0, || log::info!("stopping once the jobs in hand are finished"))?;
    crate::cluster::serve(&config, cluster, engine, host, config.workers(args.workers), stop)??;
    Ok(super::Exit::Success.into())
}
