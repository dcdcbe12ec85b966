//! `solverd solve`: one input to standard output.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;

use super::{Exit, Global, UsageError, print, say, setup};
use crate::job::{Arrival, Cause, Job, Outcome, Stop};
use crate::text::printable_path;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The input; standard input if it is absent or `-`
    file: Option<PathBuf>,
    /// The problem, whatever the file's header, name or content suggests
    #[arg(long, value_name = "NAME")]
    problem: Option<String>,
    /// Say which problem was chosen and why, what was skipped or decoded, and how long it took
    #[arg(long, short)]
    verbose: bool,
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let config = global.config()?;
    let engine = setup::local_engine(&config)?;
    let problem = args.problem.as_deref();
    if let Some(name) = problem {
        engine.solver(name).map_err(UsageError)?;
    }

    let path = args.file.as_deref().filter(|path| path.as_os_str() != "-");
    let shown = path.map_or_else(|| "<stdin>".to_owned(), printable_path);
    let unreadable = || format!("cannot read {shown}");
    let file = open(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
            UsageError(format!("{}: {error}", unreadable())).into()
        }
        _ => anyhow::Error::new(error).context(unreadable()),
    })?;

    // A pipe has no size, so the limit is checked again on what came out of it.
    let size = file.metadata().with_context(unreadable)?.len();
    let mut bytes = Vec::new();
    if engine.admit(size).is_ok() {
        bytes.reserve_exact(size as usize);
        let mut limited = file.take(config.limits.input_size.saturating_add(1));
        limited.read_to_end(&mut bytes).with_context(unreadable)?;
    }
    let outcome = match engine.admit(size.max(bytes.len() as u64)) {
        Ok(()) => {
            let name = path.map(relative).unwrap_or_default();
            let job = Job { name: &name, bytes: &bytes, problem, arrival: Arrival::Settled };
            engine.run(&job, &Stop::default())?
        }
        Err(refusal) => Outcome::refused(refusal),
    };

    if args.verbose {
        say(&account(&outcome));
    }
    match outcome.result {
        Ok(answer) => print(&answer).map(|()| Exit::Success.into()),
        Err(refusal) => {
            let mut diagnostic = refusal.diagnostic;
            if refusal.cause == Cause::Unclassified
                && let Some(hint) = global.unread_config_hint()
            {
                diagnostic = diagnostic.with_help(hint);
            }
            say(&diagnostic.render(&shown));
            Ok(Exit::Refused.into())
        }
    }
}

fn open(path: Option<&Path>) -> io::Result<File> {
    let file = match path {
        Some(path) => File::open(path)?,
        None => io::stdin().as_fd().try_clone_to_owned()?.into(),
    };
    if file.metadata()?.is_dir() {
        let advice = "it is a folder; `solverd batch` takes those";
        return Err(io::Error::new(ErrorKind::IsADirectory, advice));
    }
    Ok(file)
}

/// The path that rules and names see: the same for `a/x.in`, `./a/x.in` and `$PWD/a/x.in`.
fn relative(path: &Path) -> PathBuf {
    let base = if path.is_absolute() { std::env::current_dir().ok() } else { Some(".".into()) };
    base.and_then(|base| path.strip_prefix(base).ok()).unwrap_or(path).to_owned()
}

/// What the daemon would put in the file's log.
fn account(Outcome { choice, trace, .. }: &Outcome) -> String {
    let choice = choice.iter().map(|it| format!("problem: {}, chosen by {}\n", it.problem, it.by));
    let notes = trace.notes.iter().map(|note| format!("note: {note}\n"));
    let timings = trace.timings.iter().map(|(step, took)| format!("{step}: {took:.1?}\n"));
    choice.chain(notes).chain(timings).collect()
}
