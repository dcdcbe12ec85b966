//! Asks a user's validator about an input, and a user's checker about an output.

use std::sync::Arc;

use super::command::{
    Command, DEFAULT_MEMORY, DEFAULT_OUTPUT, find_dependencies, with_stderr_tail,
};
use super::context::Context;
use super::fingerprint::{dependency_parts, jury_parts};
use super::version::Version;
use crate::config::{Config, ConfigError, JuryProgram, NamedProgram};
use crate::fault::MachineError;
use crate::job::{Cause, Refusal};
use crate::protocol::{Callable, Protocol, Ruling, Texts, Validity};
use crate::sandbox::{Blob, Limits};

/// A configured validator or checker, whose files have been found.
pub(crate) struct JuryCommand {
    pub(crate) command: Command,
    pub(crate) protocol: Protocol,
    /// Arguments that follow the protocol's own.
    pub(crate) flags: Vec<String>,
    /// False for a checker that can do with an empty file where a test has no answer.
    pub(crate) needs_answer: bool,
    version: Version,
    context: Arc<Context>,
}

impl JuryCommand {
    pub(super) fn validator(
        config: &Config,
        table: NamedProgram,
        context: &Arc<Context>,
    ) -> Result<Option<Self>, ConfigError> {
        table.1.validator.as_ref().map(|it| Self::new(config, table, it, context)).transpose()
    }

    pub(super) fn checker(
        config: &Config,
        table: NamedProgram,
        context: &Arc<Context>,
    ) -> Result<Option<Self>, ConfigError> {
        table.1.checker.as_ref().map(|it| Self::new(config, table, it, context)).transpose()
    }

    fn new(
        config: &Config,
        (name, table): NamedProgram,
        written: &JuryProgram,
        context: &Arc<Context>,
    ) -> Result<Self, ConfigError> {
        // The limits of a problem are meant for its solutions, and may be too tight for the jury.
        let limits = Limits {
            time: table.time.unwrap_or_default().max(config.limits.time),
            cpu_time: None,
            memory: table.memory.unwrap_or_default().max(DEFAULT_MEMORY),
            output: table.output.unwrap_or_default().max(DEFAULT_OUTPUT),
        };
        let command = Command::resolve(config, name, &written.command, limits)?;
        let mut parts = jury_parts(&command, written.protocol, &written.flags);
        parts.extend(dependency_parts(&find_dependencies(config, table)?));
        Ok(Self {
            command,
            protocol: written.protocol,
            flags: written.flags.clone(),
            needs_answer: written.needs_answer,
            version: Version::of(parts),
            context: Arc::clone(context),
        })
    }

    /// Changes with its command, limits, protocol and flags, and with any file that they or the
    /// table's `depends` name.
    pub(crate) fn version(&self) -> String {
        self.version.now()
    }

    /// Runs it as a validator. The cause is [`Cause::Malformed`] only if it refused the input.
    pub(crate) fn validate(&self, input: &[u8]) -> Result<Result<(), Refusal>, MachineError> {
        let (input, launcher) = (self.context.without_header(input), &self.context.launcher);
        let validity = self.command.run(|command, scratch| {
            Callable { command, protocol: &*self.protocol, flags: &self.flags }
                .validate(launcher, scratch, &input)
        })?;
        Ok(match validity {
            Validity::Valid => Ok(()),
            Validity::Invalid { exit_code, stderr_tail } => {
                let message =
                    format!("the validator refused the input, with exit code {exit_code}");
                Err(with_stderr_tail(message, &stderr_tail).into())
            }
            // The cause of a limit would say that the solution had passed it.
            Validity::Failed { how, stderr_tail } => {
                let help = "the fault is the validator's; the program itself was not run";
                let diagnostic = with_stderr_tail(format!("the validator {how}"), &stderr_tail);
                Err(Refusal { cause: Cause::Crashed, diagnostic: diagnostic.with_help(help) })
            }
        })
    }

    /// Runs it as a checker.
    pub(crate) fn check(
        &self,
        input: &[u8],
        output: &[u8],
        answer: &[u8],
    ) -> Result<Ruling, MachineError> {
        let (input, launcher) = (self.context.without_header(input), &self.context.launcher);
        let [input, output, answer] = &[&input, output, answer].map(Blob::from);
        let texts = Texts { input, output, answer };
        self.command.run(|command, scratch| {
            Callable { command, protocol: &*self.protocol, flags: &self.flags }
                .check(launcher, scratch, texts)
        })
    }
}
