//! Users' own programs, as solvers. Only the config decides what runs, and with which arguments.

mod command;
mod jury;
mod run;
mod scratch;
mod supervisor;

use std::path::PathBuf;
use std::sync::Arc;

use bytesize::ByteSize;
use toml::Spanned;

use command::Command;
pub(crate) use jury::JuryCommand;
use run::{Ending, Inputs, Limits, Report};
pub(crate) use supervisor::supervise;

use crate::config::{self, Config, ConfigError};
use crate::job::{Cause, Checker, Comparison, Refusal, Setback, Solver, Stop, Trace};
use crate::protocol::{Decision, Tokens};
use crate::text::{Diagnostic, printable_path, without_header};

const DEFAULT_MEMORY: u64 = 2 << 30;
const DEFAULT_OUTPUT: u64 = 64 << 20;

/// A solver for each `[problems.NAME]` table. A program that is not there is an error.
pub(crate) fn solvers(config: &Config) -> Result<Vec<Arc<dyn Solver>>, ConfigError> {
    // With a cluster, a table without a command names a problem that other machines have.
    let is_elsewhere =
        |table: &config::Program| table.command.is_empty() && config.cluster.is_some();
    let tables =
        config.problems.iter().filter(|(_, it)| !it.is_only_for_judging() && !is_elsewhere(it));
    tables.map(|(name, table)| Ok(Arc::new(Program::new(config, name, table)?) as _)).collect()
}

/// The solver of the table `name`, if there is such a table and it has a command.
pub(crate) fn solver(config: &Config, name: &str) -> Result<Option<impl Solver>, ConfigError> {
    let table = config.problem(name).filter(|(_, table)| !table.command.is_empty());
    table.map(|(name, table)| Program::new(config, name, table)).transpose()
}

/// The validator of the table `name`, if there is such a table and it has one.
pub(crate) fn validator(config: &Config, name: &str) -> Result<Option<JuryCommand>, ConfigError> {
    jury_command(config, name, |table| table.validator.as_ref())
}

/// The checker of the table `name`, if there is such a table and it has one.
pub(crate) fn checker(config: &Config, name: &str) -> Result<Option<JuryCommand>, ConfigError> {
    jury_command(config, name, |table| table.checker.as_ref())
}

fn jury_command(
    config: &Config,
    name: &str,
    role: fn(&config::Program) -> Option<&config::JuryProgram>,
) -> Result<Option<JuryCommand>, ConfigError> {
    let Some((name, table)) = config.problem(name) else { return Ok(None) };
    let Some(written) = role(table) else { return Ok(None) };
    // The limits of a problem are meant for its solutions, and may be too tight for the jury.
    let generous = Limits {
        time: table.time.unwrap_or_default().max(config.limits.time),
        memory: table.memory.unwrap_or_default().max(DEFAULT_MEMORY),
        output: table.output.unwrap_or_default().max(DEFAULT_OUTPUT),
    };
    Ok(Some(JuryCommand {
        command: Command::resolve(config, name, &written.command, generous)?,
        protocol: written.protocol,
        flags: written.flags.clone(),
        needs_answer: written.needs_answer,
    }))
}

struct Program {
    name: String,
    command: Command,
    depends: Vec<PathBuf>,
    validator: Option<JuryCommand>,
    checker: Option<JuryCommand>,
    tokens: Tokens,
}

impl Program {
    fn new(
        config: &Config,
        name: &Spanned<String>,
        table: &config::Program,
    ) -> Result<Self, ConfigError> {
        let time = table.time.unwrap_or(config.limits.time);
        let limits = Limits {
            time,
            memory: table.memory.unwrap_or(DEFAULT_MEMORY),
            output: table.output.unwrap_or(DEFAULT_OUTPUT),
        };
        let dependency = |written: &Spanned<PathBuf>| match config.base().join(written.as_ref()) {
            path if path.exists() => Ok(path),
            path => {
                let message = format!("cannot find {}", printable_path(&path));
                Err(config.error(Some(written.span()), &message))
            }
        };
        Ok(Self {
            name: name.as_ref().clone(),
            command: Command::resolve(config, name, &table.command, limits)?,
            depends: table.depends.iter().map(dependency).collect::<Result<_, _>>()?,
            validator: validator(config, name.as_ref())?,
            checker: checker(config, name.as_ref())?,
            tokens: table.tokens(),
        })
    }
}

impl Solver for Program {
    fn name(&self) -> &str {
        &self.name
    }

    /// Reads the program's files as they are now.
    fn version(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        self.command.fingerprint(&mut hasher);
        for judge in [&self.validator, &self.checker] {
            hasher.update(b"\n");
            judge.iter().for_each(|judge| judge.fingerprint(&mut hasher));
        }
        // Python writes these as it runs.
        let is_source = |file: &std::path::Path| file.extension().is_none_or(|e| e != "pyc");
        self.depends.iter().for_each(|path| command::hash_files(path, is_source, &mut hasher));
        hasher.finalize().to_hex()[..32].to_owned()
    }

    fn has_grammar(&self) -> bool {
        false
    }

    fn bounds(&self) -> Vec<String> {
        Vec::new()
    }

    fn checker(&self) -> Checker {
        match &self.checker {
            None => Checker::None,
            Some(checker) if checker.needs_answer => Checker::NeedsAnswer,
            Some(_) => Checker::NeedsNoAnswer,
        }
    }

    fn solve(
        &self,
        input: &[u8],
        trace: &mut Trace,
        _stop: &Stop,
    ) -> Result<Result<Vec<u8>, Refusal>, Setback> {
        let input = without_header(input);
        if let Some(validator) = &self.validator
            && let Err(refusal) = trace.time(Trace::VALIDATE, || validator.validate(&input))?
        {
            return Ok(Err(refusal));
        }
        let inputs = Inputs { stdin: &input, ..Inputs::default() };
        let (report, output) = trace.time("run", || self.command.run(&[], &inputs))?;
        trace.usage = Some(report.usage);
        Ok(match report.ending {
            Ending::Exit(0) => Ok(output),
            _ => Err(refusal("program", &report, self.command.limits)),
        })
    }

    fn compare(
        &self,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
        _stop: &Stop,
    ) -> Result<Comparison, Setback> {
        let accepted = || match Tokens::default().first_difference(ours, expected) {
            None => Comparison::Match,
            Some(_) => Comparison::Equivalent,
        };
        let Some(checker) = &self.checker else {
            return Ok(self.tokens.first_difference(ours, expected).map_or_else(accepted, |it| {
                let (token, (ours, expected)) = (it.token, it.words());
                Comparison::Mismatch(format!(
                    "token {token} differs: the program gave {ours}, and the set has {expected}"
                ))
            }));
        };
        let ruling = checker.check(&without_header(input), ours, expected)?;
        let with_message = |verdict: &str| match ruling.lines().join(" ") {
            message if message.is_empty() => format!("the checker {verdict}"),
            message => format!("the checker {verdict}: {message}"),
        };
        Ok(match (&ruling.decision, ruling.score) {
            (Decision::Accepted, _) => accepted(),
            (Decision::Partial, Some(score)) => {
                Comparison::Mismatch(with_message(&format!("gave partial credit, {score}")))
            }
            (Decision::JuryFailure(how), _) => Comparison::Failed(with_message(how)),
            _ => Comparison::Mismatch(with_message("rejected the program's answer")),
        })
    }
}

/// Says how the run of a `role`, such as "validator", went wrong.
fn refusal(role: &str, report: &Report, limits: Limits) -> Refusal {
    let Limits { time, memory, output } = limits;
    let (cause, what) = match report.ending {
        Ending::Exit(code) => (Cause::Crashed, format!("failed with exit code {code}")),
        Ending::Signal(signal) => {
            let name = signal_hook::low_level::signal_name(signal).unwrap_or("unnamed");
            (Cause::Crashed, format!("was killed by signal {signal} ({name})"))
        }
        Ending::OverTime => (Cause::TimeLimit, format!("went over the time limit of {time:?}")),
        Ending::OverMemory => {
            (Cause::MemoryLimit, format!("went over the memory limit of {}", ByteSize(memory)))
        }
        Ending::OverOutput => {
            (Cause::OutputLimit, format!("went over the output limit of {}", ByteSize(output)))
        }
    };
    quoting(cause, format!("the {role} {what}"), &report.last_words)
}

fn quoting(cause: Cause, message: String, stderr: &[String]) -> Refusal {
    let mut diagnostic = Diagnostic::new(message);
    if !stderr.is_empty() {
        diagnostic = diagnostic.with_quote("the end of its standard error", stderr);
    }
    Refusal { cause, diagnostic }
}
