//! `solverd check`: judges somebody's output, in the protocol of a judging system.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::judges::{JURY_FAILURE, KATTIS_NO, KATTIS_YES, Protocol, built_in};
use super::{Global, say};
use crate::job::Deadline;
use crate::problems::{Problem, Rejection};
use crate::text::{Text, printable_path};

#[derive(clap::Args)]
#[command(
    override_usage = "solverd check --problem <NAME> <INPUT> <OUTPUT> [ANSWER] [REPORT]\n       \
    solverd check --problem <NAME> --protocol kattis <INPUT> <ANSWER> <FEEDBACK_DIR> < OUTPUT"
)]
pub(super) struct Args {
    /// A built-in problem
    #[arg(long, value_name = "NAME", value_parser = built_in)]
    problem: &'static dyn Problem,
    /// testlib exits 0 right, 1 wrong, 2 malformed, 3 the jury's failure; kattis 42 right, 43 wrong
    #[arg(long, value_enum, default_value = "testlib")]
    protocol: Protocol,
    /// The protocol's files
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// The files of one call.
struct Call<'a> {
    input: &'a Path,
    /// `None` for standard input.
    output: Option<&'a Path>,
    answer: Option<&'a Path>,
    report: Option<PathBuf>,
}

/// Why an output is not accepted, in words for a person.
enum Failure {
    Wrong(String),
    Malformed(String),
    Jury(String),
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let call = Call::new(args.protocol, &args.files);
    // Exit codes 1 and 2 blame the contestant, so nothing else that goes wrong may use them.
    let verdict = match (global.config(), &call) {
        (Err(error), _) => Err(Failure::Jury(format!("{error}\n"))),
        (_, None) => {
            Err(Failure::Jury("wrong number of files; see `solverd check --help`\n".into()))
        }
        (Ok(config), Some(call)) => call.judge(args.problem, Deadline::after(config.limits.time)),
    };
    let (testlib, kattis, message) = match verdict {
        Ok(()) => (0, KATTIS_YES, "ok the answer is right\n".to_owned()),
        Err(Failure::Wrong(why)) => (1, KATTIS_NO, headed("wrong answer", &why)),
        Err(Failure::Malformed(why)) => (2, KATTIS_NO, headed("wrong output format", &why)),
        Err(Failure::Jury(why)) => (JURY_FAILURE, JURY_FAILURE, headed("FAIL", &why)),
    };
    say(&message);
    if let Some(report) = call.and_then(|call| call.report)
        && let Err(error) = fs::write(&report, message)
    {
        say(&format!("FAIL cannot write {}: {error}\n", printable_path(&report)));
        return Ok(JURY_FAILURE.into());
    }
    Ok(if args.protocol == Protocol::Kattis { kattis } else { testlib }.into())
}

/// The verdict takes the place of the word "error".
fn headed(verdict: &str, why: &str) -> String {
    format!("{verdict} {}", why.strip_prefix("error: ").unwrap_or(why))
}

impl<'a> Call<'a> {
    fn new(protocol: Protocol, files: &'a [PathBuf]) -> Option<Self> {
        match (protocol, files) {
            (Protocol::Testlib, [input, output, rest @ ..]) if rest.len() <= 2 => Some(Self {
                input,
                output: Some(output.as_path()).filter(|path| path.as_os_str() != "-"),
                answer: rest.first().map(PathBuf::as_path),
                report: rest.get(1).cloned(),
            }),
            (Protocol::Kattis, [input, answer, feedback, ..]) => {
                let report = Some(feedback.join("judgemessage.txt"));
                Some(Self { input, output: None, answer: Some(answer), report })
            }
            _ => None,
        }
    }

    fn judge(&self, problem: &dyn Problem, deadline: Deadline) -> Result<(), Failure> {
        let (input_name, input) = read(Some(self.input))?;
        let input = Text::decode(&input).map_err(|why| Failure::Jury(why.render(&input_name)))?;
        let check = |file| {
            let (name, output) = read(file)?;
            let output = Text::decode_answer(&output).map_err(Rejection::Malformed);
            let checked = output.and_then(|output| problem.check(&input, &output, deadline));
            Ok(checked.map_err(|rejection| match rejection {
                Rejection::Wrong(why) => Failure::Wrong(why.render(&name)),
                Rejection::Malformed(why) => Failure::Malformed(why.render(&name)),
                Rejection::Unjudged(refusal) => {
                    Failure::Jury(refusal.diagnostic.render(&input_name))
                }
            }))
        };
        match self.answer.map(|answer| check(Some(answer))).transpose()? {
            Some(Err(Failure::Wrong(why) | Failure::Malformed(why))) => {
                Err(Failure::Jury(format!("the jury's answer is wrong\n{why}")))
            }
            _ => check(self.output)?,
        }
    }
}

/// The printable name and the bytes of a file, or of standard input.
fn read(path: Option<&Path>) -> Result<(String, Vec<u8>), Failure> {
    let name = path.map_or_else(|| "<stdin>".to_owned(), printable_path);
    let mut bytes = Vec::new();
    let read = match path {
        Some(path) => fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
        None => io::stdin().read_to_end(&mut bytes),
    };
    match read {
        Ok(_) => Ok((name, bytes)),
        Err(error) => Err(Failure::Jury(format!("cannot read {name}: {error}\n"))),
    }
}
