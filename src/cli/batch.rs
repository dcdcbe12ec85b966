//! `solverd batch`: solves whole test sets, with a progress bar and a summary.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::progress::{Bar, print_summary};
use super::{Exit, Global, UsageError, print, say, setup};
use crate::batch::{self, Options, Progress, Published, WriteAnswers};
use crate::config::parse_size;
use crate::job::Cause;
use crate::protocol::parse_tolerance;
use crate::report::set::{SetReport, TestResult};
use crate::testset::{self, NamesEncoding, Pattern, Patterns, Shard};
use crate::text::printable_path;

pub(super) const DEFAULT_OUT: &str = "solverd-out";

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

// The flags that say how a test set is read, for every command that takes one.
#[derive(clap::Args)]
pub(super) struct SetArgs {
    /// How the inputs are named, such as 'in/*.txt' [default: inferred from the set]
    #[arg(long, value_name = "PATTERN")]
    inputs: Option<Pattern>,
    /// How their answers are named, such as 'out/*.txt'; each * stands for what it did in --inputs
    #[arg(long, value_name = "PATTERN", requires = "inputs")]
    answers: Option<Pattern>,
    /// The encoding of the names in an archive, such as cp866 or gbk [default: detected]
    #[arg(long, value_name = "NAME")]
    names_encoding: Option<NamesEncoding>,
    /// The most that archives may be unpacked to in the temporary folder [default: 8 GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    unpack_limit: Option<u64>,
}

impl SetArgs {
    pub(super) fn options(self) -> Result<testset::Options, UsageError> {
        let patterns = match (self.inputs, self.answers) {
            (Some(inputs), Some(answers)) if inputs.stars() != answers.stars() => {
                return Err(UsageError(format!(
                    "--inputs '{inputs}' and --answers '{answers}' need the same number of stars"
                )));
            }
            (Some(inputs), Some(answers)) => Patterns::Both(inputs, answers),
            (Some(inputs), None) => Patterns::Inputs(inputs),
            (None, _) => Patterns::Inferred,
        };
        let unpack_limit = self.unpack_limit.unwrap_or(testset::Options::default().unpack_limit);
        Ok(testset::Options { patterns, names_encoding: self.names_encoding, unpack_limit })
    }
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let mut config = global.config()?;
    config
        .problems
        .values_mut()
        .for_each(|problem| problem.override_tokens(args.tolerance, args.ignore_case));
    let engine = setup::Engines::new(&config)?.build(&config)?;
    let problem =
        args.problem.map(|name| engine.solver(&name).map(|solver| solver.name().to_owned()));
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

    let mut progress =
        BarProgress { bar: Bar::with_time_left(), failures: 0, saw_unclassified: false };
    let stop = progress.bar.stop_on_signal()?;
    let finished = batch::run(engine, options, stop, &mut progress);
    progress.bar.clear();
    let Published { report, page, zip, old_zip } = finished.map_err(classify)?;

    let exit = present(&report, &page, args.json)?;
    if let Some(zip) = zip.filter(|_| !args.json) {
        print(format!("zip: {}\n", printable_path(&zip)).as_bytes())?;
    }
    if let Some(zip) = old_zip {
        say(&format!("note: {} is from an earlier run; --zip renews it\n", printable_path(&zip)));
    }
    if let Some(hint) = global.unread_config_hint().filter(|_| progress.saw_unclassified) {
        say(&format!("help: {hint}\n"));
    }
    Ok(exit)
}

/// Prints a report in the form that was asked for, and gives the exit code that goes with it.
pub(super) fn present(report: &SetReport, page: &Path, json: bool) -> anyhow::Result<ExitCode> {
    if json {
        print(report.to_json().as_bytes())?;
    } else {
        print_summary(&report.to_string(), page)?;
    }
    Ok(if !report.is_complete() {
        Exit::Interrupted.into()
    } else if report.fails() {
        Exit::Refused.into()
    } else {
        Exit::Success.into()
    })
}

/// Wraps an error so that it leads to the right exit code.
pub(super) fn classify(error: batch::Error) -> anyhow::Error {
    match error {
        batch::Error::Machine(error) => error.into(),
        usage => UsageError(usage.to_string()).into(),
    }
}

/// Passes a run's progress to the bar, and notes what calls for advice at the end.
struct BarProgress {
    bar: Bar,
    failures: usize,
    saw_unclassified: bool,
}

impl Progress for BarProgress {
    fn found(&mut self, tests: usize) {
        self.bar.add_tests(tests);
    }

    fn finished(&mut self, result: &TestResult) {
        self.saw_unclassified |= result.cause == Some(Cause::Unclassified);
        if result.verdict.is_failure() {
            self.failures += 1;
            self.bar.show_failures(self.failures);
        }
        self.bar.finish_tests(1);
    }

    fn waiting(&mut self, reason: &str) {
        self.bar.warn(&format!("waiting: {reason}"));
    }
}
