//! `solverd supervise`, which solverd starts between itself and a user's program.

use std::process::ExitCode;

use super::{Exit, Global};
use crate::external;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_global: &Global, _args: Args) -> anyhow::Result<ExitCode> {
    // It fails only when the solverd that started it is gone, and with it anybody to tell.
    Ok(external::supervise().map_or(Exit::Machine, |()| Exit::Success).into())
}
