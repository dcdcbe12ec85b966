//! Decides on an output, in whichever way the problem compares them.

use std::io;

use super::jury::{Jury, Loaded};
use super::opened::Opened;
use super::test_run::{Decided, TestRun};
use crate::job::{Deadline, contain};
use crate::package::Checker;
use crate::problems::{Problem, Rejection};
use crate::protocol::{Callable, Texts, Tokens};
use crate::sandbox::{Blob, Scratch, Streams};
use crate::sync::lock;
use crate::text::Text;

impl Jury {
    /// Decides on an `output` for `test` that no solution has to run for.
    pub(crate) fn check(&self, test: &Loaded, output: &[u8]) -> io::Result<TestRun> {
        let test = test.as_opened();
        Ok(TestRun::new(self.decide(&test, &test.input, &output.into(), None)?, None))
    }

    /// A checker that is a program runs in `scratch`, or else in a new folder.
    pub(super) fn decide(
        &self,
        test: &Opened,
        input: &Blob,
        output: &Blob,
        scratch: Option<&Scratch>,
    ) -> io::Result<Decided> {
        let answer = test.answer.as_ref();
        let texts = Texts { input, output, answer: answer.unwrap_or(&Blob::EMPTY) };
        if let Some(unchecked) = &self.unchecked {
            *lock(unchecked) = Some(output.whole()?.into_owned());
            return Ok(Decided::ACCEPTED);
        } else if let Some(checker) = &self.configured {
            let ruling = checker
                .check(&input.whole()?, &output.whole()?, &texts.answer.whole()?)
                .map_err(io::Error::other)?;
            return Ok(Decided::by("checker", &ruling, None));
        }
        match (&self.package.checker, scratch) {
            (Checker::Tokens(tokens), _) => {
                by_tokens(test.test.tokens.as_ref().unwrap_or(tokens), output, answer)
            }
            (Checker::BuiltIn(problem), _) => {
                let (input, output) = (input.whole()?, output.whole()?);
                let answer = answer.map(Blob::whole).transpose()?;
                Ok(contain(|| by_proof(*problem, &input, &output, answer.as_deref()))
                    .unwrap_or_else(|panic| Decided::jury_error(panic.diagnostic.to_string())))
            }
            (Checker::Program(_), Some(scratch)) => self.by_program(test, texts, scratch),
            (Checker::Program(_), None) => self.by_program(test, texts, &Scratch::new()?),
        }
    }

    fn by_program(&self, test: &Opened, texts: Texts, scratch: &Scratch) -> io::Result<Decided> {
        let built = self.programs().ok().and_then(|programs| programs.checker.as_ref());
        let (Checker::Program(checker), Some(built)) = (&self.package.checker, built) else {
            return Err(io::Error::other("the jury is not ready"));
        };
        let (command, call) = (self.own_command(built, &[]), checker.protocol.checker_call());
        let callable = Callable {
            command: &command,
            protocol: &*checker.protocol,
            flags: &test.test.checker_args,
        };
        let command = callable.prepare(call, scratch, texts)?;
        built.link_files(scratch)?;
        let stdin = call.stdin.map(|name| scratch.open(name)).transpose()?.map(Into::into);
        let finished =
            self.toolchain.launcher.run(&command, scratch, Streams { stdin, stdout: None })?;
        Ok(Decided::by("checker", &callable.ruling(&finished, scratch), Some(finished.ending)))
    }
}

fn by_tokens(tokens: &Tokens, output: &Blob, answer: Option<&Blob>) -> io::Result<Decided> {
    Ok(match answer.map(|answer| tokens.compare(output, answer)).transpose()? {
        Some(None) => Decided::ACCEPTED,
        Some(Some(difference)) => Decided::wrong(difference.to_string()),
        None => Decided::jury_error("the jury has no answer to this test".to_owned()),
    })
}

/// The set's answer is not needed, but one that is wrong shows that the test is not what it seems.
fn by_proof(problem: &dyn Problem, input: &[u8], output: &[u8], answer: Option<&[u8]>) -> Decided {
    let check = |output| {
        let input = Text::decode(input).map_err(|why| Rejection::Unjudged(why.into()))?;
        let output = Text::decode_answer(output).map_err(Rejection::Malformed)?;
        problem.check(&input, &output, Deadline::NEVER)
    };
    let of_output = check(output);
    let unproven =
        answer.filter(|answer| of_output.is_err() || answer.trim_ascii() != output.trim_ascii());
    let of_answer = unproven.filter(|answer| !answer.trim_ascii().is_empty()).map_or(Ok(()), check);
    match (of_output, of_answer) {
        (Err(Rejection::Unjudged(refusal)), _) | (_, Err(Rejection::Unjudged(refusal))) => {
            let (name, why) = (problem.name(), refusal.diagnostic);
            Decided::jury_error(format!("the jury's test is no input of {name}: {why}"))
        }
        (_, Err(Rejection::Malformed(why) | Rejection::Wrong(why))) => {
            Decided::jury_error(format!("the jury's answer is wrong: {why}"))
        }
        (Err(Rejection::Malformed(why) | Rejection::Wrong(why)), Ok(())) => {
            Decided::wrong(why.to_string())
        }
        (Ok(()), Ok(())) => Decided::ACCEPTED,
    }
}
