//! `solverd status`: reads the folders and the state, whether or not the daemon runs.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use super::{Exit, Global, print};
use crate::config::Folder;
use crate::report::journal::{Fate, Journal};
use crate::report::status::{Entry, Status, VERSION};
use crate::report::waiting::Waiting;
use crate::spool::{Found, Spool};
use crate::text::{natural_key, printable_path};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that holds the inbox, the outbox and the others [default: spool]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let status = gather(&global.spool(args.root.as_deref())?)?;
    let text = if args.json { serde_json::to_string(&status)? + "\n" } else { status.to_string() };
    print(text.as_bytes()).map(|()| Exit::Success.into())
}

fn gather(spool: &Spool) -> anyhow::Result<Status> {
    let (folders, daemon) = (spool.folders(), spool.daemon()?);
    let state = &folders[Folder::State];
    let Waiting { mut problems, files: reasons } =
        daemon.map(|_| Waiting::read(state)).unwrap_or_default();
    let inbox = &folders[Folder::Inbox];
    if daemon.is_none() && matches!(inbox.try_exists(), Ok(false)) {
        problems.push(format!("the inbox {} does not exist", printable_path(inbox)));
    }
    let usual_reason = match (daemon, problems.first()) {
        (None, _) => "the daemon is not running".to_owned(),
        (Some(_), None) => "queued".to_owned(),
        (Some(_), Some(problem)) => format!("queued, while others are held up: {problem}"),
    };
    let mut waiting = Vec::new();
    spool.scan("".as_ref(), |found| match found {
        Found::Input(name, spelling) => {
            let reason = reasons.get(&name.to_string()).unwrap_or(&usual_reason).clone();
            waiting.push(Entry {
                name: name.shown_as(spelling.extension()),
                reason,
                superseded: None,
            });
        }
        Found::Unreadable(trouble, _) if !problems.contains(&trouble.0) => problems.push(trouble.0),
        _ => {}
    });
    let quarantine = spool.quarantined()?.into_iter().map(|file| Entry {
        name: printable_path(&file.path()),
        reason: file.reason,
        superseded: Some(file.is_superseded),
    });
    let sorted = |mut entries: Vec<Entry>| {
        entries.sort_by_cached_key(|entry| natural_key(&entry.name));
        entries
    };

    let journal = Journal::open(state)
        .with_context(|| format!("cannot read the journal in {}", printable_path(state)))?;
    let summary = journal.summary().clone();
    let [solved, refused, failed] = Fate::ALL.map(|fate| summary.total(fate));
    Ok(Status {
        version: VERSION,
        running: daemon.is_some(),
        pid: daemon.filter(|&pid| pid > 0),
        folders: Folder::ALL.map(|folder| (folder.key(), printable_path(&folders[folder]))).into(),
        problems,
        waiting: sorted(waiting),
        solved,
        refused,
        failed,
        by_problem: summary.totals,
        recent: summary.recent.into(),
        quarantine: sorted(quarantine.collect()),
    })
}
