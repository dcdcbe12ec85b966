//! Asks a user's validator about an input, and a user's checker about an output.

use super::command::Command;
use super::run::{Ending, Inputs};
use super::{quoting, refusal};
use crate::job::{Cause, Refusal, Setback};
use crate::protocol::{self, Decision, Protocol, Reply, Ruling};

const JURY_MESSAGE: &str = "feedback/judgemessage.txt";

/// A configured validator or checker, whose files have been found.
pub(crate) struct JuryCommand {
    pub(crate) command: Command,
    pub(crate) protocol: Protocol,
    /// Arguments that follow the protocol's own.
    pub(crate) flags: Vec<String>,
    /// False for a checker that can do with an empty file where a test has no answer.
    pub(crate) needs_answer: bool,
}

impl JuryCommand {
    /// Runs it as a validator. The cause is [`Cause::Malformed`] only if it refused the input.
    pub(crate) fn validate(&self, input: &[u8]) -> Result<Result<(), Refusal>, Setback> {
        let inputs = Inputs { stdin: input, ..Inputs::default() };
        let (report, _) = self.command.run(&self.arguments(&[]), &inputs)?;
        Ok(match report.ending {
            Ending::Exit(code) if self.protocol.is_valid(code) => Ok(()),
            Ending::Exit(code) => {
                let message = format!("the validator refused the input, with exit code {code}");
                Err(quoting(Cause::Malformed, message, &report.last_words))
            }
            _ => Err(refusal("validator", &report, self.command.limits)),
        })
    }

    /// Runs it as a checker.
    pub(crate) fn check(
        &self,
        input: &[u8],
        output: &[u8],
        answer: &[u8],
    ) -> Result<Ruling, Setback> {
        let call = self.protocol.checker_call();
        let files = [
            (protocol::INPUT, input),
            (protocol::OUTPUT, output),
            (protocol::ANSWER, answer),
            (JURY_MESSAGE, b""),
        ];
        let stdin = if call.stdin.is_some() { output } else { b"" };
        let inputs = Inputs { stdin, files: &files, message_file: Some(JURY_MESSAGE) };
        let (report, stdout) = self.command.run(&self.arguments(call.arguments), &inputs)?;
        let exit_code = if let Ending::Exit(code) = report.ending { Some(code) } else { None };
        let stderr = report.last_words.join("\n");
        let reply =
            Reply { exit_code, stdout: &stdout, stderr: stderr.as_bytes(), file: &|_| None };
        let mut ruling = self.protocol.ruling(&reply);
        if exit_code.is_none() {
            let failure = refusal("checker", &report, self.command.limits).diagnostic;
            ruling.decision =
                Decision::JuryFailure(failure.message().replacen("the checker ", "", 1));
        }
        Ok(ruling)
    }

    pub(super) fn fingerprint(&self, hasher: &mut blake3::Hasher) {
        hasher.update(format!("{} {:?}", self.protocol.stored_name(), self.flags).as_bytes());
        self.command.fingerprint(hasher);
    }

    fn arguments<'a>(&'a self, files: &[&'a str]) -> Vec<&'a str> {
        files.iter().copied().chain(self.flags.iter().map(String::as_str)).collect()
    }
}
