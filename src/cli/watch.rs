//! `solverd watch`: the daemon.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use super::setup::{self, Engines};
use super::{Exit, Global, describe, say};
use crate::config::Config;
use crate::daemon::{self, Hooks, Options, Setup, Tally};
use crate::report::attempt::brief;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that holds the inbox, the outbox and the others [default: spool]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// How many files to solve at once [default: one per CPU]
    #[arg(long, value_name = "N", value_parser = super::workers())]
    workers: Option<usize>,
    /// Exit when the inbox is empty, with 1 if anything was quarantined
    #[arg(long)]
    once: bool,
    /// First drop a few example files in the inbox
    #[arg(long)]
    examples: bool,
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let (start, global) = (Instant::now(), global.clone());
    let Args { root, workers, once, examples } = args;
    let config = global.local_config()?;
    let engines = Engines::new(&config)?;
    let setup = set_up(&engines, config, root.as_deref(), workers)?;
    let reload = Box::new(move || {
        let config = global.local_config().map_err(|error| error.to_string())?;
        set_up(&engines, config, root.as_deref(), workers).map_err(|error| describe(&error))
    });

    let Tally { solved, quarantined, held, was_stopped } =
        daemon::run(setup, Options { once, examples, reload })?;
    let left = if held > 0 { format!(", {held} held up by the machine") } else { String::new() };
    let summary =
        format!("{solved} solved, {quarantined} quarantined{left}, in {}", brief(start.elapsed()));
    if !once {
        log::info!("stopped: {summary}");
        return Ok(Exit::Success.into());
    }
    say(&format!("{summary}\n"));
    Ok(match (held, quarantined) {
        _ if was_stopped => Exit::Success,
        (1.., _) => Exit::Machine,
        (0, 1..) => Exit::Refused,
        (0, 0) => Exit::Success,
    }
    .into())
}

fn set_up(
    engines: &Engines,
    config: Config,
    root: Option<&Path>,
    workers: Option<usize>,
) -> anyhow::Result<Setup> {
    let (engine, folders) = (engines.build(&config)?, config.folders(root)?);
    let hooks = Hooks::resolve(&config)?;
    Ok(Setup { engine, hooks, folders, workers: setup::workers(&config, workers), config })
}
