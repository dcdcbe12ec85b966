//! Decides on an output, in whichever way the problem compares them.

use std::io;

use super::jury::{Jury, Loaded};
use super::opened::Opened;
use super::test_run::{Decided, TestRun};
use crate::job::{Deadline, contain};
use crate::package::{Checker, Verdict};
use crate::problems::{Problem, Rejection};
use crate::protocol::{Callable, Decision, Ruling, Score, Texts, Tokens};
use crate::sandbox::{Blob, Scratch, Streams};
use crate::sync::lock;
use crate::text::Text;

/// Whether a checker that is a program ends at all. One that never does is not waited for again.
#[derive(Default)]
pub(super) enum CheckerHealth {
    #[default]
    Untried,
    Answers,
    /// It has only ever hung, but one solution's output may have been the cause.
    HasHung,
    /// It has hung on the jury's own answer too, with this ruling.
    Hangs(Ruling),
}

impl Jury {
    /// Decides on an `output` for `test` that no solution has to run for.
    pub(crate) fn check(&self, test: &Loaded, output: &[u8]) -> io::Result<TestRun> {
        self.check_opened(&test.as_opened(), &output.into())
    }

    pub(super) fn check_opened(&self, test: &Opened, output: &Blob) -> io::Result<TestRun> {
        if let Some(remote) = self.remote.as_ref().filter(|_| self.configured.is_none()) {
            return remote.check(test.test, &output.whole()?);
        }
        let decided = self.with_programs(None, |_| self.decide(test, &test.input, output, None))?;
        Ok(TestRun::new(decided, None))
    }

    /// A checker that is a program runs in `scratch`, or else in a new folder.
    pub(super) fn decide(
        &self,
        test: &Opened,
        input: &Blob,
        output: &Blob,
        scratch: Option<&Scratch>,
    ) -> io::Result<Decided> {
        if let Some(unchecked) = &self.unchecked {
            *lock(unchecked) = Some(output.whole()?.into_owned());
            return Ok(Decided::ACCEPTED);
        }
        let answer = test.answer.as_ref();
        match &self.package.checker {
            Checker::Tokens(tokens) if self.configured.is_none() => {
                by_tokens(test.test.tokens.as_ref().unwrap_or(tokens), output, answer)
            }
            Checker::BuiltIn(problem) if self.configured.is_none() => {
                let (input, output) = (input.whole()?, output.whole()?);
                let answer = answer.map(Blob::whole).transpose()?;
                Ok(contain(|| by_proof(*problem, &input, &output, answer.as_deref()))
                    .unwrap_or_else(|panic| Decided::jury_error(panic.diagnostic.to_string())))
            }
            _ => {
                let texts = Texts { input, output, answer: answer.unwrap_or(&Blob::EMPTY) };
                let decided =
                    Decided::by("checker", &self.ask_unless_it_hangs(test, texts, scratch)?);
                let of_answer = |answer| self.ask(test, Texts { output: answer, ..texts }, None);
                self.with_share(test, decided, || answer.map(of_answer).transpose())
            }
        }
    }

    /// Turns points on a loose test into a share of it. Such a test states no scale, so they are
    /// measured against the checker's ruling `on_answer`, the jury's own, where there is one.
    pub(super) fn with_share(
        &self,
        test: &Opened,
        decided: Decided,
        on_answer: impl FnOnce() -> io::Result<Option<Ruling>>,
    ) -> io::Result<Decided> {
        let points = match (decided.verdict, decided.score) {
            (Verdict::Accepted | Verdict::PartialCredit, Some(Score::Points(points)))
                if test.test.is_loose =>
            {
                points
            }
            _ => return Ok(decided),
        };
        let full = match self.package.full_points {
            Some(full) => full,
            None => match on_answer()?.map(|ruling| (ruling.decision, ruling.score)) {
                Some((Decision::Accepted | Decision::Partial, Some(Score::Points(full)))) => full,
                _ if points < 1.0 => 1.0,
                // It has another way to say that an output earns everything.
                Some((Decision::Accepted, _)) => 100.0,
                _ if points > 1.0 => 100.0,
                _ => {
                    let why = "1 point may be full marks or one of a hundred, and no answer shows \
                               which\nhelp: say what earns full marks, as in --full-points 1";
                    return Ok(Decided::jury_error(why.to_owned()));
                }
            },
        };
        let score = Score::out_of(points, full);
        let verdict = if score == Score::Share(1.0) { Verdict::Accepted } else { decided.verdict };
        Ok(Decided { verdict, score: Some(score), ..decided })
    }

    fn ask_unless_it_hangs(
        &self,
        test: &Opened,
        texts: Texts,
        scratch: Option<&Scratch>,
    ) -> io::Result<Ruling> {
        let mut health = lock(&self.checker_health);
        if let CheckerHealth::HasHung = *health {
            let ruling = self.ask(test, Texts { output: texts.answer, ..texts }, None)?;
            *health = if ruling.has_timed_out {
                CheckerHealth::Hangs(ruling)
            } else {
                CheckerHealth::Answers
            };
        }
        if let CheckerHealth::Hangs(ruling) = &*health {
            return Ok(ruling.clone());
        }
        drop(health);
        let ruling = self.ask(test, texts, scratch)?;
        let mut health = lock(&self.checker_health);
        *health = match *health {
            _ if !ruling.has_timed_out => CheckerHealth::Answers,
            CheckerHealth::Answers | CheckerHealth::Hangs(_) => return Ok(ruling),
            _ if Tokens::default().compare(texts.output, texts.answer)?.is_some() => {
                CheckerHealth::HasHung
            }
            _ => CheckerHealth::Hangs(ruling.clone()),
        };
        Ok(ruling)
    }

    fn ask(&self, test: &Opened, texts: Texts, scratch: Option<&Scratch>) -> io::Result<Ruling> {
        if let Some(checker) = &self.configured {
            return checker.rule(texts, &[], None);
        }
        let Some(scratch) = scratch else { return self.ask(test, texts, Some(&Scratch::new()?)) };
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
        callable.ruling(&finished, scratch)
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
