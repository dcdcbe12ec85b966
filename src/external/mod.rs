//! Users' own programs, as solvers. Only the config decides what runs, and with which arguments.

mod command;
mod judge;
mod run;
mod scratch;
mod supervisor;
mod tokens;

use std::path::PathBuf;
use std::sync::Arc;

use bytesize::ByteSize;
use toml::Spanned;

use command::Command;
use judge::Judge;
use run::{Ending, Inputs, Limits, Report};
pub(crate) use supervisor::supervise;

use crate::config::{self, Config, ConfigError};
use crate::job::{Cause, Comparison, Refusal, Setback, Solver, Stop, Trace};
use crate::text::{Diagnostic, printable_path, without_header};

/// A solver for each `[problems.NAME]` table. A program that is not there is an error.
pub(crate) fn solvers(config: &Config) -> Result<Vec<Arc<dyn Solver>>, ConfigError> {
    // With a cluster, a table without a command names a problem that other machines have.
    let tables =
        config.problems.iter().filter(|(_, it)| !it.command.is_empty() || config.cluster.is_none());
    tables.map(|(name, table)| Ok(Arc::new(Program::new(config, name, table)?) as _)).collect()
}

struct Program {
    name: String,
    command: Command,
    depends: Vec<PathBuf>,
    validator: Option<Judge>,
    checker: Option<Judge>,
}

impl Program {
    fn new(
        config: &Config,
        name: &Spanned<String>,
        table: &config::Program,
    ) -> Result<Self, ConfigError> {
        let time = table.time.unwrap_or(config.limits.time);
        let limits = Limits { time, memory: table.memory, output: table.output };
        // The limits of a problem are meant for its solutions, and may be too tight for its judges.
        let generous = Limits {
            time: time.max(config.limits.time),
            memory: table.memory.max(config::Program::default_memory()),
            output: table.output.max(config::Program::default_output()),
        };
        let judge = |judge: &config::Judge| {
            let command = Command::resolve(config, name, &judge.command, generous)?;
            Ok(Judge { command, protocol: judge.protocol, flags: judge.flags.clone() })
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
            validator: table.validator.as_ref().map(judge).transpose()?,
            checker: table.checker.as_ref().map(judge).transpose()?,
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

    fn solve(
        &self,
        input: &[u8],
        trace: &mut Trace,
        _stop: &Stop,
    ) -> Result<Result<Vec<u8>, Refusal>, Setback> {
        let input = without_header(input);
        if let Some(validator) = &self.validator
            && let Err(refusal) = trace.time("validate", || validator.validate(&input))?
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
        match &self.checker {
            Some(checker) => checker.check(&without_header(input), ours, expected),
            None => Ok(tokens::compare(ours, expected)),
        }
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
