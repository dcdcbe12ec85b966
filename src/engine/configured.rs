//! Presents a `[problems.NAME]` table as a [`Solver`].

use std::io;
use std::sync::Arc;

use super::comparison;
use crate::checking::{
    Checker, FullMarks, JuryExecutable, Question, Validator, ValidatorInput, Validity,
};
use crate::config::{self, Config, ConfigError, NamedTable};
use crate::fault::MachineError;
use crate::job::{self, Cause, Comparison, Refusal, Solver, Trace, unique_version};
use crate::package::{JuryProgram, ProblemNames};
use crate::sandbox::{Blob, InputFolders, Launcher, Limits, Streams};
use crate::stop::Stop;
use crate::text::Diagnostic;
use crate::toolchain::{DEFAULT_MEMORY, DEFAULT_OUTPUT, Executable, Program, Revision, Toolchain};

/// How many hexadecimal digits a version has.
const VERSION_DIGITS: usize = 32;

/// A solver for each `[problems.NAME]` table that has one. A program that is missing is an error.
pub(crate) fn configured_solvers(config: &Config) -> Result<Vec<Arc<dyn Solver>>, ConfigError> {
    // With a cluster, a table without a command names a problem that other machines have.
    let is_here = |table: &config::ProblemTable| {
        !table.command.is_empty() || (config.cluster.is_none() && !table.is_only_for_judging())
    };
    let tables: Vec<_> = config.problems.iter().filter(|(_, table)| is_here(table)).collect();
    if tables.is_empty() {
        return Ok(Vec::new());
    }
    let (toolchain, folders) = (Toolchain::new(config, Vec::new())?, Arc::default());
    let solver = |table| {
        Ok(Arc::new(Configured::new(config, table, &toolchain, Arc::clone(&folders))?) as _)
    };
    tables.into_iter().map(solver).collect()
}

/// The solver of the table `name`, if there is such a table and it has a command.
pub(crate) fn configured_solver(
    config: &Config,
    name: &str,
) -> Result<Option<Box<dyn Solver>>, ConfigError> {
    let Some(table) = config.problem(name).filter(|(_, table)| !table.command.is_empty()) else {
        return Ok(None);
    };
    let toolchain = Toolchain::new(config, Vec::new())?;
    Ok(Some(Box::new(Configured::new(config, table, &toolchain, Arc::default())?)))
}

struct Configured {
    name: String,
    executable: Executable,
    limits: Limits,
    validator: Option<Validator>,
    checker: Checker,
    headers: ProblemNames,
    launcher: Arc<Launcher>,
    /// All the solvers share these, so that there are never more than there are workers.
    folders: Arc<InputFolders>,
}

impl Configured {
    fn new(
        config: &Config,
        (name, table): NamedTable,
        toolchain: &Toolchain,
        folders: Arc<InputFolders>,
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
        let unusable = |why| config.error(Some(name.span()), &format!("cannot use it: {why}"));
        let build = |program: Option<JuryProgram>| {
            let built = program.map(|program| JuryExecutable::build(&program, toolchain, limits));
            built.transpose().map_err(unusable)
        };
        let program = Program::from_table(config, (name, table), &table.command, table.sandbox)?;
        let validator = build(JuryProgram::configured_validator(config, name.as_ref())?)?;
        let checker = build(JuryProgram::configured_checker(config, name.as_ref())?)?;
        Ok(Self {
            name: name.as_ref().clone(),
            executable: toolchain.build(&program).map_err(unusable)?,
            limits,
            validator: validator.map(|program| Validator::Program(program.into())),
            checker: checker.map_or_else(|| Checker::Tokens(table.tokens()), Checker::from),
            headers: ProblemNames::of(config),
            launcher: Arc::clone(&toolchain.launcher),
            folders,
        })
    }

    /// Those of the programs that make an answer.
    fn revisions(&self) -> Vec<Revision> {
        let validator = self.validator.as_ref().and_then(Validator::executable);
        validator.into_iter().chain([&self.executable]).map(Executable::revision).collect()
    }

    fn validate_and_run(
        &self,
        input: &[u8],
        trace: &mut Trace,
    ) -> io::Result<Result<Vec<u8>, Refusal>> {
        if let Some(validator) = &self.validator {
            match trace
                .time(Trace::VALIDATE, || validator.validate(ValidatorInput::new(&input.into())))?
            {
                Validity::Valid => {}
                Validity::Refused(objection) => return Ok(Err(objection.into_diagnostic().into())),
                // The cause of a limit would say that the program had passed it.
                Validity::Failed(objection) => {
                    let help = "the fault is the validator's; the program itself was not run";
                    let diagnostic = objection.into_diagnostic().with_help(help);
                    return Ok(Err(Refusal { cause: Cause::Crashed, diagnostic }));
                }
            }
        }
        let command = self.executable.command(self.limits);
        let folder = self.folders.take(&Blob::from(&*self.headers.without_header(input)), &[])?;
        let streams = Streams::reading(folder.open()?);
        let finished = self.executable.run(&self.launcher, &command, &folder.scratch, streams)?;
        self.folders.give_back(folder);
        trace.timings.push(("run".to_owned(), finished.wall_time));
        trace.usage = Some(finished.usage);
        let Some((cause, how)) = finished.ending.failure(self.limits) else {
            return Ok(Ok(finished.stdout));
        };
        let mut diagnostic = Diagnostic::new(format!("the program {how}"));
        let stderr_tail = finished.stderr_tail();
        if !stderr_tail.is_empty() {
            diagnostic = diagnostic.with_quote("the end of its standard error", &stderr_tail);
        }
        Ok(Err(Refusal { cause, diagnostic }))
    }
}

impl Solver for Configured {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> String {
        let checker = match &self.checker {
            Checker::Tokens(tokens) => Some(tokens.fingerprint()),
            checker => checker.program().map(|program| program.id().to_string()),
        };
        let facts = serde_json::json!({
            "program": self.executable.id().to_string(),
            "limits": self.limits,
            "validator": self.validator.as_ref().map(|validator| validator.id().to_string()),
            "checker": checker,
        });
        blake3::hash(facts.to_string().as_bytes()).to_hex()[..VERSION_DIGITS].to_owned()
    }

    fn has_grammar(&self) -> bool {
        false
    }

    fn bounds(&self) -> Vec<String> {
        Vec::new()
    }

    fn checker(&self) -> job::CheckerUse {
        job::CheckerUse::new(self.checker.program().map(|program| program.spec.needs_answer))
    }

    fn solve(
        &self,
        input: &[u8],
        trace: &mut Trace,
        _stop: &Stop,
    ) -> Result<Result<Vec<u8>, Refusal>, MachineError> {
        let (before, version) = (self.revisions(), self.version());
        let solved = self.validate_and_run(input, trace);
        // If a file changed meanwhile, nobody can know which version ran.
        trace.version = Some(if self.revisions() == before { version } else { unique_version() });
        Ok(solved?)
    }

    fn compare(
        &self,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
        _stop: &Stop,
    ) -> Result<Comparison, MachineError> {
        // An empty file stands in for the answer that a test lacks.
        let has_answer = !expected.is_empty() || self.checker() != job::CheckerUse::NeedsNoAnswer;
        let [input, output, answer] = &[input, ours, expected].map(Blob::from);
        let question = Question::new(input, output, has_answer.then_some(answer));
        let assessment =
            self.checker.check(Question { full_marks: FullMarks::OfAnswer, ..question })?;
        Ok(comparison::of(assessment, ours, expected))
    }
}
