//! Decides on an output, in whichever way the problem compares them. A new way is a variant of
//! [`Checker`].

use std::io;
use std::time::Duration;

use super::points::FullMarks;
use super::program::{CheckerProgram, JuryExecutable};
use crate::job::{Deadline, contain};
use crate::package;
use crate::problems::{Problem, Rejection};
use crate::protocol::{Difference, Ruling, Tokens};
use crate::sandbox::{Blob, Limits, Scratch};
use crate::text::{Diagnostic, Text, plain_bytes};
use crate::toolchain::{BuildError, Toolchain};

pub(crate) enum Checker {
    /// Compares the output with the answer, token by token.
    Tokens(Tokens),
    /// Proves the output right or wrong, within this much CPU time.
    BuiltIn {
        problem: &'static dyn Problem,
        time_limit: Duration,
    },
    Program(Box<CheckerProgram>),
}

/// An output to decide on, with all that its test says about how.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) input: &'a Blob<'a>,
    pub(crate) output: &'a Blob<'a>,
    pub(crate) answer: Option<&'a Blob<'a>>,
    /// The test's own rules for tokens, which take the place of the checker's.
    pub(crate) tokens: Option<&'a Tokens>,
    /// The test's own arguments for a program.
    pub(crate) args: &'a [String],
    pub(crate) full_marks: FullMarks,
    /// The folder in which a program runs, so that it finds what it left in an earlier pass. With
    /// none, it gets a new one.
    pub(crate) scratch: Option<&'a Scratch>,
}

/// What a checker makes of an output.
pub(crate) enum Assessment {
    Right,
    /// Its tokens are not the answer's.
    Differs(Difference),
    /// It does not have the form of an answer to a built-in problem.
    Malformed(Diagnostic),
    /// It is proven to be invalid, or worse than the best.
    Wrong(Diagnostic),
    /// A program has ruled, or has failed to.
    Ruled(Ruling),
    Undecided(TestFault),
}

/// Why no output can be judged on a test.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TestFault {
    #[error("the jury has no answer to this test")]
    NoAnswer,
    #[error("the jury's test is no input of {problem}: {why}")]
    BadInput { problem: &'static str, why: Diagnostic },
    #[error("the jury's answer is wrong: {0}")]
    WrongAnswer(Diagnostic),
    #[error(
        "1 point may be full marks or one of a hundred, and neither an answer nor --full-points \
         shows which\nhelp: give the test an answer, or say what earns full marks, as in \
         `judge --full-points 1`"
    )]
    UnknownScale,
    /// solverd's own checker has panicked.
    #[error("{0}")]
    Panic(Diagnostic),
}

impl<'a> Question<'a> {
    /// For a test that has no settings of its own. Points stay as the checker gives them.
    pub(crate) fn new(input: &'a Blob, output: &'a Blob, answer: Option<&'a Blob>) -> Self {
        let full_marks = FullMarks::Unscaled;
        Self { input, output, answer, tokens: None, args: &[], full_marks, scratch: None }
    }
}

impl Checker {
    /// A program runs under `limits`, unless the config gives it its own.
    pub(crate) fn build(
        checker: &package::Checker,
        toolchain: &Toolchain,
        limits: Limits,
    ) -> Result<Self, BuildError> {
        Ok(match checker {
            package::Checker::Tokens(tokens) => Self::Tokens(tokens.clone()),
            &package::Checker::BuiltIn(problem) => {
                Self::BuiltIn { problem, time_limit: Duration::MAX }
            }
            package::Checker::Program(program) => {
                JuryExecutable::build(program, toolchain, limits)?.into()
            }
        })
    }

    pub(crate) fn program(&self) -> Option<&JuryExecutable> {
        match self {
            Self::Program(checker) => Some(&checker.program),
            Self::Tokens(_) | Self::BuiltIn { .. } => None,
        }
    }

    pub(crate) fn check(&self, question: Question) -> io::Result<Assessment> {
        let Question { input, output, answer, .. } = question;
        match self {
            Self::Tokens(usual) => {
                let Some(answer) = answer else {
                    return Ok(Assessment::Undecided(TestFault::NoAnswer));
                };
                let difference = question.tokens.unwrap_or(usual).compare(output, answer)?;
                Ok(difference.map_or(Assessment::Right, Assessment::Differs))
            }
            &Self::BuiltIn { problem, time_limit } => {
                let (input, output) = (input.whole()?, output.whole()?);
                let answer = answer.map(Blob::whole).transpose()?;
                let deadline = Deadline::after(time_limit);
                let proven =
                    contain(|| prove(problem, &input, &output, answer.as_deref(), deadline));
                Ok(proven.unwrap_or_else(|panic| {
                    Assessment::Undecided(TestFault::Panic(panic.diagnostic))
                }))
            }
            Self::Program(checker) => checker.check(question),
        }
    }
}

impl From<JuryExecutable> for Checker {
    fn from(program: JuryExecutable) -> Self {
        Self::Program(Box::new(CheckerProgram::new(program)))
    }
}

/// The jury's answer is not needed, but one that is wrong shows that the test is not what it seems.
fn prove(
    problem: &'static dyn Problem,
    input: &[u8],
    output: &[u8],
    answer: Option<&[u8]>,
    deadline: Deadline,
) -> Assessment {
    let bad_input =
        |why| Assessment::Undecided(TestFault::BadInput { problem: problem.name(), why });
    let input = match Text::decode(input) {
        Ok(input) => input,
        Err(why) => return bad_input(why),
    };
    let check = |output| {
        let output = Text::decode_answer(output).map_err(Rejection::Malformed)?;
        problem.check(&input, &output, deadline)
    };
    let of_output = check(output);
    let is_proven = |answer: &[u8]| of_output.is_ok() && answer.trim_ascii() == output.trim_ascii();
    // A judging system that has no answer passes an empty file.
    let is_blank = |answer: &[u8]| plain_bytes(answer).trim_ascii().is_empty();
    let of_answer =
        answer.filter(|answer| !is_proven(answer) && !is_blank(answer)).map_or(Ok(()), check);
    match (of_output, of_answer) {
        (Err(Rejection::Unjudged(refusal)), _) | (_, Err(Rejection::Unjudged(refusal))) => {
            bad_input(refusal.diagnostic)
        }
        (_, Err(Rejection::Malformed(why) | Rejection::Wrong(why))) => {
            Assessment::Undecided(TestFault::WrongAnswer(why))
        }
        (Err(Rejection::Malformed(why)), Ok(())) => Assessment::Malformed(why),
        (Err(Rejection::Wrong(why)), Ok(())) => Assessment::Wrong(why),
        (Ok(()), Ok(())) => Assessment::Right,
    }
}
