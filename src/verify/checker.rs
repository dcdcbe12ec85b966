//! Tries a package's checker on junk.

use crate::judge::junk::{self, Junk};
use crate::judge::jury::Jury;
use crate::judge::open_test::OpenTest;
use crate::judge::task::Failure;
use crate::judge::test_run::TestRun;
use crate::package::{Finding, JuryProgram, Package, Verdict};
use crate::protocol::Score;
use crate::sandbox::Blob;

/// The checker, if it is a program that reads a solution's one and only output.
pub(super) fn plain_checker(package: &Package) -> Option<&JuryProgram> {
    package.checker.program().filter(|_| package.interactor.is_none() && package.passes == 1)
}

/// The verdict, and the reason on the lines below it.
pub(super) fn in_words(run: &TestRun) -> String {
    let reason = run.reason.iter().map(|reason| format!("\n{reason}"));
    format!("{}{}", run.verdict, reason.collect::<String>())
}

/// A finding if the checker takes junk for a right output, or else if junk makes it fail.
pub(super) fn try_junk(jury: &Jury) -> Result<Option<Finding>, Failure> {
    let Some(JuryProgram { name, .. }) = plain_checker(&jury.package) else { return Ok(None) };
    let mut crash = None;
    for junk in [junk::random_bytes(), junk::random_text(), junk::empty()] {
        match first_rejection(jury, &junk)? {
            None if !junk.bytes.is_empty() || has_an_answer(&jury.package) => {
                let message = format!("accepts {} as the output of every test", junk.name);
                return Ok(Some(Finding::error(name, message)));
            }
            Some((test, run)) if run.verdict == Verdict::JuryError => {
                let (junk, said) = (junk.name, in_words(&run));
                let message = format!("fails on {junk} as the output of {test}, with {said}");
                crash.get_or_insert(Finding::warning(name, message));
            }
            _ => {}
        }
    }
    Ok(crash)
}

/// The first test that can be read, and on which the checker does not accept `junk`.
fn first_rejection<'a>(jury: &'a Jury, junk: &Junk) -> Result<Option<(&'a str, TestRun)>, Failure> {
    let tests = (0..jury.package.tests.len()).map(|index| jury.harness.test(&jury.package, index));
    for test in tests.filter(|test| test.digest().is_ok()) {
        let run = jury.checker.check(&test, &junk.bytes[..].into())?;
        // Giving no points is some checkers' way to reject an output.
        let is_worthless = matches!(run.score, Some(Score::Points(0.0) | Score::Share(0.0)));
        if run.verdict != Verdict::Accepted || is_worthless {
            return Ok(Some((&test.test.name, run)));
        }
    }
    Ok(None)
}

fn has_an_answer(package: &Package) -> bool {
    let says_something = |answer: Blob| {
        answer.read(0..Blob::SMALL).is_ok_and(|start| !start.trim_ascii().is_empty())
    };
    package.tests.iter().flat_map(OpenTest::open).filter_map(|test| test.answer).any(says_something)
}
