//! `solverd rejudge`: puts the archived solutions in the inbox again.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::process::ExitCode;

use super::judgement::with_exit_code;
use super::{Exit, Global, UsageError, print, say};
use crate::judge::JuryCache;
use crate::spool::{Intake, Requeued};
use crate::text::{natural_key, printable_path};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only the solutions to this problem
    #[arg(long, value_name = "NAME")]
    problem: Option<String>,
    /// The folder that holds the inbox, the outbox and the others [default: spool]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let (spool, config) = super::status::find_spool(global, args.root.as_deref())?;
    let config = config?;
    if !config.watch.solutions {
        let why = "this inbox takes no solutions; set `watch.solutions = true` in the config";
        return Err(UsageError(why.to_owned()).into());
    }
    let juries =
        JuryCache::new(&config, spool.folders()).map_err(|error| with_exit_code(global, error))?;
    let problem = args.problem.map(|name| juries.problem_called(&name));
    let problem = problem.transpose().map_err(UsageError)?;

    let intake = Intake::new(&config)?;
    let is_wanted = |path: &PathBuf| {
        juries.problem_of(path).is_ok_and(|own| problem.is_none_or(|wanted| wanted == own))
    };
    let mut paths = spool.archived_solutions(&intake)?;
    paths.retain(is_wanted);
    paths.sort_by_cached_key(|path| natural_key(&printable_path(path)));
    // With tests that cannot be used, every solution would lose its verdict.
    for name in paths.iter().flat_map(|path| juries.problem_of(path)).collect::<BTreeSet<_>>() {
        let unusable = |why| UsageError(format!("the tests of {name} cannot be used: {why}"));
        juries.check(name).map_err(unusable)?;
    }
    let judged = spool.verdict_files(&intake)?.into_iter().map(|file| file.path.with_extension(""));
    for path in judged.filter(|path| is_wanted(path) && !paths.contains(path)) {
        say(&format!(
            "warning: {} is not in the archive, and keeps its verdict\n",
            printable_path(&path)
        ));
    }

    let unjudged = spool.quarantined()?.into_iter().filter(|file| !file.is_superseded);
    let unjudged: HashMap<_, _> = unjudged.map(|file| (file.path(), file)).collect();
    for path in &paths {
        // Where the quarantine has a later drop of this name, that is the one that counts.
        let queued =
            unjudged.get(path).map_or_else(|| spool.rejudge(path), |file| spool.retry(file));
        let result = match queued? {
            Requeued::Queued => "back in the inbox",
            Requeued::Superseded => "skipped: a later drop has just been judged",
            Requeued::Overtaken => "skipped: it is in the inbox already",
        };
        print(format!("{}: {result}\n", printable_path(path)).as_bytes())?;
    }
    if paths.is_empty() {
        say("the archive has no such solutions\n");
    } else if spool.daemon()?.is_none() {
        say("note: solverd is not running, so they wait for `solverd watch`\n");
    }
    Ok(Exit::Success.into())
}
