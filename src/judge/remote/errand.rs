//! What a sender asks of a worker, and what it hears back. These are sent as JSON.
//!
//! An errand holds sources, tests and limits, and never a command or a path of either machine.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::file::SentFile;
use crate::judge::test_run::TestRun;
use crate::package::Finding;
use crate::protocol::{Protocol, Tokens};

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) version: u32,
    pub(crate) jury: SentJury,
    pub(crate) errand: Errand,
    /// Whether to do again what the worker's cache remembers.
    pub(crate) force: bool,
    /// The same in all the orders of one command, so that `force` has a program built only once.
    pub(crate) command: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Errand {
    /// Build the jury's programs.
    Ready,
    /// Run a solution on a test, for at most `grace` times its `time`, and decide.
    Run { solution: SentProgram, test: SentTest, time: Duration, grace: f64 },
    /// Give a trusted solution's answer to the test called `name`, whose time limit is `limit`.
    Answer { solution: SentProgram, test: SentTest, name: String, limit: Duration },
    /// Give the input that a generator makes for the test called `name`.
    Generate { generator: SentProgram, args: Vec<String>, file: Option<String>, name: String },
    /// Give what the grader prints.
    Grade { args: Vec<String>, text: SentFile },
    /// Have the checker decide on an output that no solution wrote.
    Check { test: SentTest, output: SentFile },
    /// Build a validator, and ask it the question if there is one.
    Validate { validator: SentJuryProgram, question: Option<Question> },
}

/// All of a package that decides a test's result.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SentJury {
    pub(crate) checker: SentChecker,
    pub(crate) interactor: Option<SentJuryProgram>,
    pub(crate) grader: Option<SentJuryProgram>,
    pub(crate) passes: u32,
    pub(crate) full_points: Option<f64>,
    pub(crate) input_file: Option<String>,
    pub(crate) output_file: Option<String>,
    pub(crate) memory_bytes: u64,
    pub(crate) output_bytes: u64,
    pub(crate) checker_time: Duration,
    pub(crate) checker_memory_bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum SentChecker {
    Tokens(Tokens),
    BuiltIn(String),
    Program(SentJuryProgram),
    /// A command of the sender's config, which only the sender can run.
    Senders,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SentJuryProgram {
    pub(crate) program: SentProgram,
    pub(crate) protocol: Protocol,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SentProgram {
    /// What findings call it.
    pub(crate) name: String,
    pub(crate) bundle: SentFile,
    pub(crate) language: Option<String>,
    pub(crate) entry: Option<String>,
    pub(crate) keeps_code_page: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SentTest {
    pub(crate) input: SentFile,
    pub(crate) answer: Option<SentFile>,
    /// An archive of the files that are copied to where the solution runs.
    pub(crate) files: Option<SentFile>,
    pub(crate) is_loose: bool,
    pub(crate) tokens: Option<Tokens>,
    pub(crate) checker_args: Vec<String>,
    pub(crate) args: Vec<String>,
}

/// What a validator is asked about. With an answer, the test's answer is meant, and else its input.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) test: SentTest,
    pub(crate) args: Vec<String>,
}

/// A reply comes with bytes, which are empty unless its outcome says otherwise.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) outcome: Outcome,
    pub(crate) compiler: Option<String>,
    /// How much of the errand's time went into building.
    pub(crate) build_time: Duration,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Outcome {
    /// The bytes are what was asked for.
    Done,
    /// With `is_unchecked`, the bytes are an output that the sender has yet to decide on.
    Ran { run: TestRun, is_flaky: bool, is_unchecked: bool },
    /// What a validator has against a text, or what a grader did wrong.
    Objection(String),
    /// The errand's own program does not compile.
    Rejected(String),
    /// One of the jury's programs does not compile, or has failed to make a test.
    JuryFault(Finding),
    /// This worker lacks a tool, which another may have.
    Lacks(String),
    /// This worker has failed, through no fault of the errand.
    Unable(String),
}

impl Reply {
    pub(crate) fn bare(outcome: Outcome) -> Self {
        Self { outcome, compiler: None, build_time: Duration::ZERO }
    }
}

impl Order {
    /// The file with this `hash`. A worker can ask for no other than these.
    pub(crate) fn file(&self, hash: &str) -> Option<&SentFile> {
        let SentJury { checker, interactor, grader, .. } = &self.jury;
        let checker = if let SentChecker::Program(it) = checker { Some(it) } else { None };
        let of_jury = checker.into_iter().chain(interactor).chain(grader);
        let (file, test) = match &self.errand {
            Errand::Ready => (None, None),
            Errand::Run { solution, test, .. } | Errand::Answer { solution, test, .. } => {
                (Some(&solution.bundle), Some(test))
            }
            Errand::Generate { generator, .. } => (Some(&generator.bundle), None),
            Errand::Grade { text, .. } => (Some(text), None),
            Errand::Check { test, output } => (Some(output), Some(test)),
            Errand::Validate { validator, question } => {
                (Some(&validator.program.bundle), question.as_ref().map(|it| &it.test))
            }
        };
        let of_test =
            test.iter().flat_map(|it| [Some(&it.input), it.answer.as_ref(), it.files.as_ref()]);
        let mut all = of_jury.map(|it| &it.program.bundle).chain(file).chain(of_test.flatten());
        all.find(|file| file.hash == hash)
    }
}
