//! `solverd check`: says whether somebody's output is right, as a judging system's checker.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::ExitCode;

use super::arguments::built_in;
use super::{Global, print, say};
use crate::config::{Config, Program};
use crate::external;
use crate::job::{Deadline, Trace};
use crate::problems::{Problem, Rejection};
use crate::protocol::{
    CheckerFiles, Decision, Finding, JURY_FAILURE, Protocol, Ruling, Score, parse_tolerance,
};
use crate::sandbox::Blob;
use crate::stop::Stop;
use crate::sys::durable;
use crate::text::{Text, plain_bytes, printable, printable_path, quote};

#[derive(clap::Args)]
#[command(
    override_usage = "solverd check --problem <NAME> <INPUT> <OUTPUT> [ANSWER] [REPORT]\n       \
    solverd check --problem <NAME> --protocol kattis <INPUT> <ANSWER> <FEEDBACK_DIR> < OUTPUT\n       \
    solverd check --problem <NAME> --protocol cms <INPUT> <ANSWER> <OUTPUT>"
)]
pub(super) struct Args {
    /// A built-in problem, or one of the config
    #[arg(long, value_name = "NAME")]
    problem: String,
    /// testlib exits 0 right, 1 wrong, 2 malformed; kattis 42 right, 43 wrong; cms prints 1.0 or
    /// 0.0. Exit code 3 is the jury's failure
    #[arg(long, value_enum, default_value = "testlib")]
    protocol: Protocol,
    /// Where tokens are compared, numbers are equal within this, absolute or relative
    #[arg(long, value_name = "EPSILON", value_parser = parse_tolerance)]
    tolerance: Option<f64>,
    /// Where tokens are compared, letters are equal in any case
    #[arg(long)]
    ignore_case: bool,
    /// The protocol's files, and any arguments that the judging system adds
    #[arg(value_name = "FILE")]
    files: Vec<OsString>,
}

/// A file of the call.
struct File {
    /// Printable.
    name: String,
    bytes: Vec<u8>,
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let files = args.protocol.checker_files(&args.files);
    // Exit codes 1 and 2 blame the contestant, so whatever else goes wrong is the jury's failure.
    let finding = match &files {
        Ok(files) => check(global, &args, files),
        Err(why) => Err(format!("{why}; see `solverd check --help`")),
    };
    let finding = finding.unwrap_or_else(Finding::JuryFailure);
    let response = args.protocol.response(&finding, files.as_ref().ok());
    say(&response.stderr);
    for (path, text) in &response.files {
        if let Err(error) = durable::write(path, text.as_bytes()) {
            say(&format!("FAIL cannot write {}: {error}\n", printable_path(path)));
            return Ok(JURY_FAILURE.into());
        }
    }
    print(response.stdout.as_bytes())?;
    Ok(response.exit_code.into())
}

/// An error, here and below, is the reason for a failure of the jury's.
fn check(global: &Global, args: &Args, files: &CheckerFiles) -> Result<Finding, String> {
    let built_in = built_in(&args.problem);
    let config = global.config().map_err(|error| match &built_in {
        Ok(_) => error.to_string(),
        Err(known) => format!("{error}\nhelp: without a config, {known}"),
    })?;
    match (built_in, config.problem(&args.problem)) {
        (Ok(problem), _) => check_built_in(problem, files, Deadline::after(config.limits.time)),
        (_, Some((name, table))) => {
            let mut table = table.clone();
            table.override_tokens(args.tolerance, args.ignore_case);
            check_configured(&config, name.as_ref(), &table, files)
        }
        (Err(known), None) => {
            let why = format!("unknown problem {}; {known}", quote(args.problem.as_bytes()));
            Err(global.unknown_problem(why).to_string())
        }
    }
}

fn check_built_in(
    problem: &dyn Problem,
    files: &CheckerFiles,
    deadline: Deadline,
) -> Result<Finding, String> {
    let input = File::read(Some(&files.input))?;
    let text = Text::decode(&input.bytes).map_err(|why| why.render(&input.name))?;
    let check = |file: File| {
        let output = Text::decode_answer(&file.bytes).map_err(Rejection::Malformed);
        match output.and_then(|output| problem.check(&text, &output, deadline)) {
            Ok(()) => Finding::Right,
            Err(Rejection::Wrong(why)) => Finding::Wrong(why.render(&file.name)),
            Err(Rejection::Malformed(why)) => Finding::Malformed(why.render(&file.name)),
            Err(Rejection::Unjudged(refusal)) => {
                Finding::JuryFailure(refusal.diagnostic.render(&input.name))
            }
        }
    };
    // A judging system that has no answer passes an empty file.
    let answer = File::answer(files)?.filter(|it| !plain_bytes(&it.bytes).trim_ascii().is_empty());
    if let Some(Finding::Wrong(why) | Finding::Malformed(why)) = answer.map(check) {
        return Err(format!("the jury's answer is wrong\n{why}"));
    }
    Ok(check(File::read(files.output.as_deref())?))
}

fn check_configured(
    config: &Config,
    name: &str,
    table: &Program,
    files: &CheckerFiles,
) -> Result<Finding, String> {
    let checker = external::checker(config, name).map_err(|error| error.to_string())?;
    if checker.is_none() && table.package.is_some() {
        let name = printable(name.as_bytes());
        return Err(format!("the package of {name} says how to compare; use `solverd judge`"));
    }
    let input = open(Some(&files.input))?;
    let output = open(files.output.as_deref())?;
    let unreadable = |error| format!("cannot read a file: {error}");
    let answer = match &files.answer {
        Some(path) => open(Some(path))?,
        None if checker.as_ref().is_some_and(|checker| !checker.needs_answer) => Blob::EMPTY,
        None => {
            let bytes = input.whole().map_err(unreadable)?.into_owned();
            solve(config, name, &File { name: printable_path(&files.input), bytes })?.into()
        }
    };
    match checker {
        Some(checker) => {
            let [input, output, answer] =
                [input, output, answer].map(|text| text.into_vec().map_err(unreadable));
            let ruling = checker.check(&input?, &output?, &answer?);
            ruling.map(|ruling| pass_on(&ruling)).map_err(|machine_error| machine_error.to_string())
        }
        None => {
            let tokens = table.tokens().with_kattis_flags(&files.flags)?;
            let difference = tokens.compare(&output, &answer).map_err(unreadable)?;
            Ok(difference.map_or(Finding::Right, |it| Finding::Wrong(it.to_string())))
        }
    }
}

/// Reads `path`, or else standard input, but only opens a large file.
fn open(path: Option<&Path>) -> Result<Blob<'static>, String> {
    if let Some(path) = path
        && let Ok(metadata) = fs::metadata(path)
        && metadata.is_file()
        && metadata.len() > Blob::SMALL
        && let Ok(file) = fs::File::open(path)
    {
        return Ok(Blob::File { file, length: metadata.len() });
    }
    File::read(path).map(|file| file.bytes.into())
}

/// The answer of the problem's own program, for a call that brought none.
fn solve(config: &Config, name: &str, input: &File) -> Result<Vec<u8>, String> {
    let solver = external::solver(config, name).map_err(|error| error.to_string())?;
    let solver =
        solver.ok_or("no answer was given, and the problem has no `command` to give one")?;
    let solved = solver.solve(&input.bytes, &mut Trace::default(), &Stop::default());
    solved
        .map_err(|machine_error| machine_error.to_string())?
        .map_err(|it| it.diagnostic.render(&input.name))
}

/// What a configured checker has said, to be said again in the caller's protocol.
fn pass_on(ruling: &Ruling) -> Finding {
    let message = ruling.lines().join("\n");
    match (&ruling.decision, ruling.score) {
        (Decision::JuryFailure(how), _) => {
            Finding::JuryFailure(format!("the checker {how}\n{message}"))
        }
        (Decision::Wrong, _) => Finding::Wrong(message),
        (_, None | Some(Score::Share(1.0))) => Finding::Right,
        (_, Some(score)) => Finding::Partial(score, message),
    }
}

impl File {
    /// Reads `path`, or else standard input.
    fn read(path: Option<&Path>) -> Result<Self, String> {
        let name = path.map_or_else(|| "<stdin>".to_owned(), printable_path);
        let mut bytes = Vec::new();
        let read = match path {
            Some(path) => fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
            None => io::stdin().read_to_end(&mut bytes),
        };
        read.map_err(|error| format!("cannot read {name}: {error}"))?;
        Ok(Self { name, bytes })
    }

    fn answer(files: &CheckerFiles) -> Result<Option<Self>, String> {
        files.answer.as_deref().map(|path| Self::read(Some(path))).transpose()
    }
}
