//! `solverd batch`: solves whole test sets, with a progress bar and a summary.

mod set_args;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(super) use set_args::SetArgs;

use super::{Exit, Global, UsageError, print, say, setup};
use crate::batch::{self, Finished, Options, Progress, WriteAnswers};
use crate::job::Cause;
use crate::protocol::parse_tolerance;
use crate::report::set::{SetReport, Shard, TestResult};
use crate::text::printable_path;

pub(super) const DEFAULT_OUT: &str = "solverd-out";

/// What shells report for a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Tests, or folders or archives of tests
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for the answers and the report
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// The problem of every test [default: told from each test]
    #[arg(long, value_name = "NAME")]
    problem: Option<String>,
    /// How many tests to solve at once [default: one per CPU]
    #[arg(long, value_name = "N", value_parser = super::workers())]
    workers: Option<usize>,
    /// Print the report as JSON instead of a summary
    #[arg(long)]
    json: bool,
    /// Name answers as the set's layout does (01.a, 01.ans, output/output1.txt), not *.out
    #[arg(long)]
    layout_names: bool,
    /// Also pack the tests with their answers into DIR/upload.zip
    #[arg(long)]
    zip: bool,
    /// Keep a log of each test beside its answer
    #[arg(long)]
    logs: bool,
    /// Solve again what an earlier run has solved
    #[arg(long)]
    force: bool,
    /// Take only part K of N, from 1; `solverd merge` joins the reports
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write the answers that the set lacks into it, named as it names them
    #[arg(long, conflicts_with = "shard")]
    write_answers: bool,
    /// As --write-answers, and also replace the set's answers with ours
    #[arg(long, conflicts_with = "shard")]
    replace_answers: bool,
    /// Take numbers as equal within this, absolute or relative (for a program with no checker)
    #[arg(long, value_name = "1e-6", value_parser = parse_tolerance)]
    tolerance: Option<f64>,
    /// Take words as equal in any letter case (for a program with no checker)
    #[arg(long)]
    ignore_case: bool,
    #[command(flatten)]
    set: SetArgs,
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let mut config = global.config()?;
    config
        .problems
        .values_mut()
        .for_each(|it| it.override_tokens(args.tolerance, args.ignore_case));
    // Each archive stays open for the whole run.
    let engine = setup::Engines::new(&config)?.build(&config)?;
    let problem = args.problem.map(|name| engine.solver(&name).map(|it| it.name().to_owned()));
    let options = Options {
        reading: args.set.options()?,
        problem: problem.transpose().map_err(|why| global.unknown_problem(why))?,
        shard: args.shard,
        layout_names: args.layout_names,
        logs: args.logs,
        zip: args.zip,
        write_answers: match (args.write_answers, args.replace_answers) {
            (_, true) => Some(WriteAnswers::All),
            (true, false) => Some(WriteAnswers::Missing),
            (false, false) => None,
        },
        force: args.force,
        has_token_flags: args.tolerance.is_some() || args.ignore_case,
        ..Options::new(&config, args.paths, args.out, setup::workers(&config, args.workers))
    };

    let mut bar = Bar::new();
    let drawn = bar.bar.clone();
    let stop = super::stop_on_signal(INTERRUPTED, move || {
        drawn.suspend(|| say("finishing the tests in hand; interrupt again to quit now\n"));
    })?;
    let finished = batch::run(engine, options, stop, &mut bar);
    bar.bar.finish_and_clear();
    let Finished { report, page, zip, old_zip } = finished.map_err(classify)?;

    let exit = present(&report, &page, args.json)?;
    if let Some(zip) = zip.filter(|_| !args.json) {
        print(format!("zip: {}\n", printable_path(&zip)).as_bytes())?;
    }
    if let Some(zip) = old_zip {
        say(&format!("note: {} is from an earlier run; --zip renews it\n", printable_path(&zip)));
    }
    if let Some(hint) = global.unread_config_hint().filter(|_| bar.saw_unclassified) {
        say(&format!("help: {hint}\n"));
    }
    Ok(exit)
}

/// Prints a report in the form that was asked for, and gives the exit code that goes with it.
pub(super) fn present(report: &SetReport, page: &Path, json: bool) -> anyhow::Result<ExitCode> {
    let text = match json {
        true => report.to_json(),
        false => format!("{report}report: {}\n", printable_path(page)),
    };
    print(text.as_bytes())?;
    Ok(if !report.is_complete() {
        INTERRUPTED.into()
    } else if report.fails() {
        Exit::Refused.into()
    } else {
        Exit::Success.into()
    })
}

/// Wraps an error so that it leads to the right exit code.
pub(super) fn classify(error: impl Into<batch::Error>) -> anyhow::Error {
    match error.into() {
        batch::Error::Usage(message) => UsageError(message).into(),
        machine @ batch::Error::Machine(_) => machine.into(),
    }
}

/// Progress on standard error. The bar draws itself only on a terminal.
struct Bar {
    bar: ProgressBar,
    failures: usize,
    saw_unclassified: bool,
}

impl Bar {
    fn new() -> Self {
        let template = "{bar:32.cyan/blue} {human_pos}/{human_len}, {eta} left{msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, failures: 0, saw_unclassified: false }
    }
}

impl Progress for Bar {
    fn found(&mut self, tests: usize) {
        self.bar.set_length(tests as u64);
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(100));
        }
    }

    fn finished(&mut self, result: &TestResult) {
        self.saw_unclassified |= result.cause == Some(Cause::Unclassified);
        if result.verdict.is_failure() {
            self.failures += 1;
            self.bar.set_message(format!(", {} failing", self.failures));
        }
        self.bar.inc(1);
    }

    fn waiting(&mut self, reason: &str) {
        self.bar.suspend(|| log::warn!("waiting: {reason}"));
    }
}
