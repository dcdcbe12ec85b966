//! Presents a `[problems.NAME]` table as a [`Solver`].

use std::sync::Arc;

use super::command::{
    Command, DEFAULT_MEMORY, DEFAULT_OUTPUT, find_dependencies, with_stderr_tail,
};
use super::comparison::{compare_by_checker, compare_tokens};
use super::confinement::Confinement;
use super::context::Context;
use super::fingerprint::{Part, command_parts, dependency_parts, jury_parts};
use super::jury::JuryCommand;
use super::version::Version;
use crate::config::{self, Config, ConfigError, NamedProgram};
use crate::fault::MachineError;
use crate::job::{Checker, Comparison, Refusal, Solver, Trace};
use crate::protocol::Tokens;
use crate::sandbox::{Limits, Streams};
use crate::stop::Stop;

pub(super) struct Program {
    name: String,
    command: Command,
    /// `None` unless the program runs in the sandbox.
    confinement: Option<Confinement>,
    validator: Option<JuryCommand>,
    checker: Option<JuryCommand>,
    tokens: Tokens,
    version: Version,
    context: Arc<Context>,
}

impl Program {
    pub(super) fn new(
        config: &Config,
        (name, table): NamedProgram,
        context: &Arc<Context>,
    ) -> Result<Self, ConfigError> {
        // The default limit by the clock must not cut a longer `cpu_time` short.
        let time =
            table.time.unwrap_or(config.limits.time.max(table.cpu_time.unwrap_or_default() * 2));
        let limits = Limits {
            time,
            cpu_time: table.cpu_time,
            memory: table.memory.unwrap_or(DEFAULT_MEMORY),
            output: table.output.unwrap_or(DEFAULT_OUTPUT),
        };
        let command = Command::resolve(config, name, &table.command, limits)?;
        let depends = find_dependencies(config, table)?;
        let validator = JuryCommand::validator(config, (name, table), context)?;
        let checker = JuryCommand::checker(config, (name, table), context)?;

        let mut parts = command_parts(&command);
        for jury in [&validator, &checker] {
            parts.push(Part::Text("\n".to_owned()));
            parts
                .extend(jury.iter().flat_map(|it| jury_parts(&it.command, it.protocol, &it.flags)));
        }
        parts.extend(dependency_parts(&depends).chain(later_keys(table)));
        Ok(Self {
            name: name.as_ref().clone(),
            confinement: table.sandbox.then(|| Confinement::new(config, &command, &depends)),
            command,
            validator,
            checker,
            tokens: table.tokens(),
            version: Version::of(parts),
            context: Arc::clone(context),
        })
    }

    fn validate_and_run(
        &self,
        input: &[u8],
        trace: &mut Trace,
    ) -> Result<Result<Vec<u8>, Refusal>, MachineError> {
        if let Some(validator) = &self.validator
            && let Err(refusal) = trace.time(Trace::VALIDATE, || validator.validate(input))?
        {
            return Ok(Err(refusal));
        }
        let finished = self.command.run(|command, scratch| {
            let mut command = command.clone();
            self.confinement.iter().for_each(|confinement| confinement.apply(&mut command));
            let stdin = scratch.unnamed(&self.context.without_header(input))?;
            self.context.launcher.run(&command, scratch, Streams::reading(stdin))
        })?;
        trace.timings.push(("run".to_owned(), finished.wall_time));
        trace.usage = Some(finished.usage);
        Ok(match finished.ending.failure(self.command.limits) {
            None => Ok(finished.stdout),
            Some((cause, how)) => {
                let diagnostic =
                    with_stderr_tail(format!("the program {how}"), &finished.stderr_tail());
                Err(Refusal { cause, diagnostic })
            }
        })
    }
}

impl Solver for Program {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> String {
        self.version.now()
    }

    fn has_grammar(&self) -> bool {
        false
    }

    fn bounds(&self) -> Vec<String> {
        Vec::new()
    }

    fn checker(&self) -> Checker {
        Checker::new(self.checker.as_ref().map(|checker| checker.needs_answer))
    }

    fn solve(
        &self,
        input: &[u8],
        trace: &mut Trace,
        _stop: &Stop,
    ) -> Result<Result<Vec<u8>, Refusal>, MachineError> {
        let (solved, version) = self.version.during(|| self.validate_and_run(input, trace));
        trace.version = Some(version);
        solved
    }

    fn compare(
        &self,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
        _stop: &Stop,
    ) -> Result<Comparison, MachineError> {
        let Some(checker) = &self.checker else {
            return Ok(compare_tokens(&self.tokens, ours, expected));
        };
        compare_by_checker(|output| checker.check(input, output, expected), ours, expected)
    }
}

/// The keys that the first release lacked, as far as they are set.
fn later_keys(table: &config::Program) -> impl Iterator<Item = Part> {
    let tokens = table.tokens();
    let keys = [
        (tokens != Tokens::default()).then(|| format!("\ntokens {}", tokens.fingerprint())),
        table.sandbox.then(|| "\nsandbox".to_owned()),
        table
            .checker
            .as_ref()
            .filter(|it| !it.needs_answer)
            .map(|_| "\nneeds no answer".to_owned()),
    ];
    keys.into_iter().flatten().map(Part::Text)
}
