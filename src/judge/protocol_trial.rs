//! Tries a checker whose protocol nobody has named, before any verdict rests on it.
//!
//! CMS's checkers exit with 0 whatever they decide, which to testlib means "accepted". And a script
//! that cannot start exits with 1, which to testlib means "wrong".

use std::io;
use std::sync::Arc;

use clap::ValueEnum;

use super::jury::{Jury, Unready};
use super::opened::Opened;
use super::schedule::Schedule;
use super::test_run::TestRun;
use super::{Error, junk};
use crate::package::{Checker, Finding, JuryProgram, Package, Verdict};
use crate::protocol::Protocol;

/// On a single test a checker may rightly accept anything, or the answer may be wrong.
pub(crate) const TESTS_TRIED: usize = 3;

/// How a checker does in one protocol.
enum Conduct {
    /// It tells an answer from junk.
    Fits,
    AcceptsAnything,
    /// It does not accept the answer of the test with this name, and says this.
    AcceptsNothing(Arc<str>, TestRun),
}

impl Jury {
    /// [`Jury::try_protocol_on`] its own first tests.
    pub(crate) fn try_protocol(&mut self, schedule: Schedule) -> Result<(), Error> {
        let tests = self.package.tests.iter().filter(|_| self.is_protocol_assumed);
        let tests: Vec<_> = tests.flat_map(Opened::open).take(TESTS_TRIED).collect();
        if let Some(fault) = self.try_protocol_on(&tests, schedule)? {
            self.give_up(Unready::Faulty(fault));
        }
        Ok(())
    }

    /// Refuses a checker that speaks another protocol, or that accepts anything. One that accepts
    /// nothing is the jury's fault, which is returned.
    pub(crate) fn try_protocol_on(
        &self,
        tests: &[Opened],
        schedule: Schedule,
    ) -> Result<Option<Finding>, Error> {
        let Checker::Program(checker) = &self.package.checker else { return Ok(None) };
        if !self.is_protocol_assumed || tests.is_empty() || self.ready().is_err() {
            return Ok(None);
        }
        let JuryProgram { name, protocol: assumed, .. } = checker;
        let conduct = self.conduct(tests)?;
        let hangs = matches!(&conduct, Conduct::AcceptsNothing(_, run) if run.is_flaky);
        // A checker of CMS's that crashes on junk seems to fit testlib too, so all are tried.
        for &other in Protocol::value_variants().iter().filter(|&other| other != assumed && !hangs)
        {
            if let Conduct::Fits = self.speaking(checker, other, schedule).conduct(&tests[..1])? {
                return Err(Error::Usage(format!(
                    "the checker {name} speaks the {other} protocol, and not {assumed}\n\
                     help: add --protocol {other}"
                )));
            }
        }
        match conduct {
            Conduct::Fits => Ok(None),
            Conduct::AcceptsAnything => Err(Error::Usage(format!(
                "the checker {name} accepts random text, in the {assumed} protocol, and fits no other\n\
                 help: it must exit with 1 for a wrong output; if it is right as it is, add \
                 --protocol {assumed}"
            ))),
            Conduct::AcceptsNothing(test, TestRun { reason, .. }) => {
                let reason = reason.unwrap_or_default();
                Ok(Some(Finding::error(
                    name,
                    format!(
                        "it does not accept the jury's own answer to the test {test}: {reason}\n\
                     help: if the answers are not meant as outputs, add --protocol {assumed}"
                    ),
                )))
            }
        }
    }

    fn conduct(&self, tests: &[Opened]) -> io::Result<Conduct> {
        let (junk, mut conduct) = (junk::random_text().bytes.into(), None);
        for test in tests {
            let rejection = |run| Conduct::AcceptsNothing(Arc::clone(&test.test.name), run);
            let of_answer =
                test.answer.as_ref().map(|answer| self.check_opened(test, answer)).transpose()?;
            let is_right =
                |run: &TestRun| [Verdict::Accepted, Verdict::PartialCredit].contains(&run.verdict);
            match of_answer.filter(|run| !is_right(run)) {
                Some(run) if run.is_flaky => return Ok(rejection(run)),
                Some(run) => {
                    conduct.get_or_insert(rejection(run));
                    continue;
                }
                None => {}
            }
            let of_junk = self.check_opened(test, &junk)?;
            match of_junk.verdict {
                Verdict::Accepted => conduct = Some(Conduct::AcceptsAnything),
                // Without an answer, a failure on junk is all that is known of it.
                Verdict::JuryError if test.answer.is_none() => {
                    conduct.get_or_insert(rejection(of_junk));
                }
                _ => return Ok(Conduct::Fits),
            }
        }
        Ok(conduct.unwrap_or(Conduct::Fits))
    }

    /// A jury with no tests of its own, whose `checker` is called in this `protocol`.
    fn speaking(&self, checker: &JuryProgram, protocol: Protocol, schedule: Schedule) -> Self {
        let checker = Checker::Program(JuryProgram { protocol, ..checker.clone() });
        let mut package = Package::loose("", Vec::new(), checker);
        (package.limits, package.full_points) =
            (self.package.limits.clone(), self.package.full_points);
        let mut jury = Self::new(Arc::clone(&self.toolchain), package);
        jury.has_legacy_tests = self.has_legacy_tests.clone();
        jury.join(schedule);
        jury
    }
}
