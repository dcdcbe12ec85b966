//! `solverd solve`.

use std::process::ExitCode;

use super::Global;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_global: &Global, _args: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("`solve` is not implemented")
}
