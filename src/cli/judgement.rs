//! What `judge`, `verify` and `merge` share: the progress bar, the output, and the exit code.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::setup::{self, Engines};
use super::{Exit, Global, UsageError, print, say};
use crate::config::{Config, Feedback};
use crate::judge::record::{Judgement, Level, ShardRecord, Unopened};
use crate::judge::remote::{Patience, Pool};
use crate::judge::{self, Progress, Schedule};
use crate::report::judge::summary;
use crate::report::judged;
use crate::report::set::{OutFolder, Shard};
use crate::stop::Stop;
use crate::text::printable_path;

pub(super) const DEFAULT_OUT: &str = "solverd-judged";

#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// The folder for judge.json, the pages, the standings and the authors' texts
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    pub(super) out: PathBuf,
    /// Print judge.json instead of a summary
    #[arg(long)]
    json: bool,
    /// How many tests to run at once, or solutions on a cluster [default: one per CPU, or 64]
    #[arg(long, value_name = "N", value_parser = super::workers())]
    workers: Option<usize>,
    /// Judge on this machine, although the config has a `[cluster]`
    #[arg(long)]
    local: bool,
    /// Run again what an earlier command has run
    #[arg(long)]
    force: bool,
    /// Take only part K of N of the solutions, from 1; `solverd merge` joins the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

/// One command that judges, from its claim on the output folder to its exit code.
pub(super) struct Judging {
    args: RunArgs,
    workers: usize,
    cluster: Option<Arc<Pool>>,
    feedback: Feedback,
    out: OutFolder,
    bar: Bar,
    stop: Stop,
}

impl Judging {
    pub(super) fn begin(config: &Config, args: RunArgs) -> anyhow::Result<Self> {
        let (workers, cluster) = match args.local {
            true => (config.workers(args.workers), None),
            false => {
                (setup::workers(config, args.workers), Engines::new(config)?.pool(Patience::Wait)?)
            }
        };
        let out = OutFolder::open(&args.out, args.shard, config.work.sync)?;
        judged::withdraw(&out)?;
        let bar = Bar::new();
        let drawn = bar.0.clone();
        let stop = super::stop_on_signal(Exit::Interrupted as u8, move || {
            drawn.suspend(|| say("finishing the tests in hand; interrupt again to quit now\n"));
        })?;
        Ok(Self { args, workers, cluster, feedback: config.judge.feedback, out, bar, stop })
    }

    pub(super) fn schedule(&self) -> Schedule<'_> {
        Schedule {
            workers: self.workers,
            cluster: self.cluster.as_ref(),
            force: self.args.force,
            stop: &self.stop,
            progress: &self.bar,
        }
    }

    /// Whether the solution of this name is in this command's shard.
    pub(super) fn holds(&self, name: &str) -> bool {
        self.args.shard.is_none_or(|shard| shard.holds(name))
    }

    /// `fingerprint` tells the shards of one run from those of another.
    pub(super) fn shard(&self, fingerprint: impl FnOnce() -> String) -> Option<ShardRecord> {
        self.args.shard.map(|Shard { index, count }| ShardRecord {
            index,
            count,
            set: fingerprint(),
        })
    }

    pub(super) fn end(self, judgement: &Judgement) -> anyhow::Result<ExitCode> {
        self.bar.0.finish_and_clear();
        let page = judged::write(&self.out, judgement, self.feedback)?;
        present(judgement, &page, self.args.json)
    }
}

/// Prints a judgement in the form that was asked for, and gives the exit code that goes with it.
pub(super) fn present(judgement: &Judgement, page: &Path, json: bool) -> anyhow::Result<ExitCode> {
    let width = crate::sys::terminal::columns().unwrap_or(usize::MAX);
    let text = match json {
        true => judgement.to_json(),
        false => format!("{}report: {}\n", summary(judgement, width), printable_path(page)),
    };
    print(text.as_bytes())?;
    let mut findings = judgement.problems.iter().flat_map(|problem| &problem.findings);
    let all_pass = judgement.solutions.iter().all(|solution| match judgement.is_verification {
        true => solution.as_expected != Some(false),
        false => judgement.has_full_marks(solution),
    });
    let has_errors = judgement.is_verification && findings.any(|it| it.level == Level::Error);
    let unopened: Vec<_> = judgement.skipped.iter().filter_map(|file| file.unopened).collect();
    Ok(match judgement {
        Judgement { stopped: true, .. } => Exit::Interrupted,
        Judgement { machine_failed: true, .. } => Exit::Machine,
        _ if unopened.contains(&Unopened::Machine) => Exit::Machine,
        _ if has_errors || !all_pass || !unopened.is_empty() => Exit::Refused,
        _ => Exit::Success,
    }
    .into())
}

/// Wraps an error so that it leads to the right exit code.
pub(super) fn classify(global: &Global, error: judge::Error) -> anyhow::Error {
    match error {
        judge::Error::Usage(why) if why.contains("problem") => global.unknown_problem(why).into(),
        judge::Error::Usage(why) => UsageError(why).into(),
        judge::Error::Config(error) => error.into(),
        judge::Error::Machine(error) => error.into(),
    }
}

/// Progress on standard error. It draws itself only on a terminal.
struct Bar(ProgressBar);

impl Bar {
    fn new() -> Self {
        let template = "{bar:32.cyan/blue} {human_pos}/{human_len} tests, {elapsed}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }
}

impl Progress for Bar {
    fn expect(&self, tests: usize) {
        self.0.inc_length(tests as u64);
    }

    fn advance(&self, tests: usize) {
        self.0.inc(tests as u64);
    }
}
