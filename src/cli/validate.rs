//! `solverd validate`: holds inputs to the statement, by hand or as a judge's validator.

use std::path::PathBuf;
use std::process::ExitCode;

use super::judges::{JURY_FAILURE, KATTIS_NO, KATTIS_YES, Protocol, built_in};
use super::{Exit, Global, input, print, say, setup};
use crate::engine::Engine;
use crate::job::Job;
use crate::problems::Problem;
use crate::text::Diagnostic;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The inputs; standard input if there are none
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A built-in problem [default: told from each file]
    #[arg(long, value_name = "NAME", value_parser = built_in)]
    problem: Option<&'static dyn Problem>,
    /// Exit as this judge's validators do: testlib 0 or 3, kattis 42 or 43
    #[arg(long, value_enum)]
    protocol: Option<Protocol>,
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let config = global.config()?;
    let engine = setup::local_engine(&config)?;
    let files = if args.files.is_empty() { vec!["-".into()] } else { args.files };
    let mut all_valid = true;
    for file in &files {
        let input = input::read(Some(file), &engine, config.limits.input_size)?;
        match validate(&engine, args.problem, &input) {
            Ok(_) if args.protocol.is_some() => {}
            Ok(problem) => print(format!("{}: valid {problem}\n", input.shown).as_bytes())?,
            Err(breach) => {
                all_valid = false;
                say(&breach.render(&input.shown));
            }
        }
    }
    Ok(match (args.protocol, all_valid) {
        (Some(Protocol::Kattis), true) => KATTIS_YES.into(),
        (Some(Protocol::Kattis), false) => KATTIS_NO.into(),
        (_, true) => Exit::Success.into(),
        (Some(Protocol::Testlib), false) => JURY_FAILURE.into(),
        (None, false) => Exit::Refused.into(),
    })
}

/// The name of the problem of which `input` is a valid test.
fn validate(
    engine: &Engine,
    named: Option<&'static dyn Problem>,
    input: &input::Input,
) -> Result<&'static str, Diagnostic> {
    let bytes = input.bytes.as_ref().map_err(|refusal| refusal.diagnostic.clone())?;
    let problem = named.map(Problem::name);
    let job = Job { name: &input.name, bytes, problem };
    let name = engine.classify(&job)?.choice.problem;
    let problem = built_in(&name).map_err(|known| {
        Diagnostic::new(format!("{name} has no statement to hold this to; {known}"))
    })?;
    problem.validate(bytes).map(|()| problem.name())
}
