//! Asks a user's validator about an input, and a user's checker about an answer.

use super::command::Command;
use super::run::{Ending, Inputs};
use super::{refusal, tokens};
use crate::config::Protocol;
use crate::job::{Cause, Comparison, Refusal, Setback};

/// Kattis passes the folder of this file, which must exist.
const JUDGE_MESSAGE: &str = "feedback/judgemessage.txt";

pub(super) struct Judge {
    pub(super) command: Command,
    pub(super) protocol: Protocol,
    pub(super) flags: Vec<String>,
}

impl Judge {
    pub(super) fn validate(&self, input: &[u8]) -> Result<Result<(), Refusal>, Setback> {
        let inputs = Inputs { stdin: input, ..Inputs::default() };
        let (report, _) = self.command.run(&self.arguments(&[]), &inputs)?;
        Ok(match (self.protocol, report.ending) {
            (Protocol::Testlib, Ending::Exit(0)) | (Protocol::Kattis, Ending::Exit(42)) => Ok(()),
            (_, Ending::Exit(code)) => {
                let message = format!("the validator refused the input, with exit code {code}");
                Err(super::quoting(Cause::Malformed, message, &report.last_words))
            }
            _ => Err(refusal("validator", &report, self.command.limits)),
        })
    }

    /// Judges `ours` as a contestant's output, with `expected` as the jury's answer.
    pub(super) fn check(
        &self,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
    ) -> Result<Comparison, Setback> {
        let (report, _) = match self.protocol {
            Protocol::Testlib => self.command.run(
                &self.arguments(&["input", "output", "answer"]),
                &Inputs {
                    files: &[("input", input), ("output", ours), ("answer", expected)],
                    ..Inputs::default()
                },
            ),
            Protocol::Kattis => self.command.run(
                &self.arguments(&["input", "answer", "feedback/"]),
                &Inputs {
                    stdin: ours,
                    files: &[("input", input), ("answer", expected), (JUDGE_MESSAGE, b"")],
                    message_file: Some(JUDGE_MESSAGE),
                },
            ),
        }?;
        let with_reason = |verdict: &str| match report.last_words.join(" ") {
            reason if reason.is_empty() => verdict.to_owned(),
            reason => format!("{verdict}: {reason}"),
        };
        Ok(match (self.protocol, report.ending) {
            (Protocol::Testlib, Ending::Exit(0)) | (Protocol::Kattis, Ending::Exit(42)) => {
                match tokens::compare(ours, expected) {
                    Comparison::Match => Comparison::Match,
                    _ => Comparison::Equivalent,
                }
            }
            // Wrong, malformed, followed by more, and cut short.
            (Protocol::Testlib, Ending::Exit(1 | 2 | 4 | 8))
            | (Protocol::Kattis, Ending::Exit(43)) => {
                Comparison::Mismatch(with_reason("the checker rejected the program's answer"))
            }
            _ => {
                let failure = refusal("checker", &report, self.command.limits);
                Comparison::Failed(with_reason(failure.diagnostic.message()))
            }
        })
    }

    pub(super) fn fingerprint(&self, hasher: &mut blake3::Hasher) {
        hasher.update(format!("{:?} {:?}", self.protocol, self.flags).as_bytes());
        self.command.fingerprint(hasher);
    }

    fn arguments<'a>(&'a self, files: &[&'a str]) -> Vec<&'a str> {
        files.iter().copied().chain(self.flags.iter().map(String::as_str)).collect()
    }
}
