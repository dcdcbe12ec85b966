//! Tries a package's checker on outputs that no solution wrote: the package's cases, and junk.

use std::io;

use serde::{Deserialize, Serialize};

use super::memo::Memo;
use crate::judge::junk::{self, Junk};
use crate::judge::jury::{Jury, Loaded};
use crate::judge::test_run::TestRun;
use crate::package::{Checker, Finding, Verdict};
use crate::protocol::Score;

pub(super) struct CheckerProbe<'a> {
    jury: &'a Jury,
    memo: Memo<'a, Opinion>,
}

/// What the checker says of an output.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Opinion {
    pub(super) verdict: Verdict,
    /// Whether it gave the output no points, which is some checkers' way to reject one.
    is_worthless: bool,
    reason: Option<String>,
}

impl Opinion {
    fn of(run: TestRun) -> Self {
        let is_worthless = matches!(run.score, Some(Score::Points(0.0) | Score::Share(0.0)));
        Self { verdict: run.verdict, is_worthless, reason: run.reason }
    }

    /// The verdict, and the reason on the lines below it.
    pub(super) fn in_words(&self) -> String {
        let reason = self.reason.iter().map(|reason| format!("\n{reason}"));
        format!("{}{}", self.verdict, reason.collect::<String>())
    }
}

impl<'a> CheckerProbe<'a> {
    /// The jury must be ready.
    pub(super) fn new(jury: &'a Jury, force: bool) -> Self {
        let conditions = jury.conditions(Default::default()).to_string();
        let memo = Memo::open(&jury.toolchain.cache, &[b"checker", conditions.as_bytes()], force);
        Self { jury, memo }
    }

    /// The name of the checker, if it is a program that reads a solution's one and only output.
    pub(super) fn program(&self) -> Option<&'a str> {
        let package = &self.jury.package;
        let is_plain = package.interactor.is_none() && package.passes == 1;
        match &package.checker {
            Checker::Program(checker) if is_plain => Some(&checker.name),
            _ => None,
        }
    }

    pub(super) fn opinion(&self, test: &Loaded, output: &[u8]) -> io::Result<Opinion> {
        if self.jury.remote.is_some() {
            return self.jury.check(test, output).map(Opinion::of);
        }
        self.memo.recall(&[test.fingerprint().as_bytes(), output], || {
            let run = self.jury.check(test, output)?;
            let is_reusable = run.verdict != Verdict::JuryError;
            Ok((Opinion::of(run), is_reusable))
        })
    }

    /// A finding if the checker takes junk for a right output, or else if junk makes it fail.
    pub(super) fn try_junk(&self) -> io::Result<Option<Finding>> {
        let Some(name) = self.program() else { return Ok(None) };
        let mut crash = None;
        for junk in [junk::random_bytes(), junk::random_text(), junk::empty()] {
            match self.first_rejection(&junk)? {
                None if !junk.bytes.is_empty() || self.has_an_answer() => {
                    let message = format!("accepts {} as the output of every test", junk.name);
                    return Ok(Some(Finding::error(name, message)));
                }
                Some((test, opinion)) if opinion.verdict == Verdict::JuryError => {
                    let (junk, said) = (junk.name, opinion.in_words());
                    let message = format!("fails on {junk} as the output of {test}, with {said}");
                    crash.get_or_insert(Finding::warning(name, message));
                }
                _ => {}
            }
        }
        Ok(crash)
    }

    /// The first test on which the checker does not accept `junk`.
    fn first_rejection(&self, junk: &Junk) -> io::Result<Option<(&str, Opinion)>> {
        for test in self.jury.package.tests.iter().flat_map(Loaded::read) {
            let opinion = self.opinion(&test, &junk.bytes)?;
            if opinion.verdict != Verdict::Accepted || opinion.is_worthless {
                return Ok(Some((&test.test.name, opinion)));
            }
        }
        Ok(None)
    }

    fn has_an_answer(&self) -> bool {
        let mut tests = self.jury.package.tests.iter().flat_map(Loaded::read);
        tests.any(|test| test.answer.is_some_and(|answer| !answer.trim_ascii().is_empty()))
    }
}
