//! A package with its programs built: all that is needed to run a solution on a test and decide.

use std::borrow::Cow;
use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::external::JuryCommand;
use crate::package::{Checker, Data, Finding, JuryProgram, Package, Test};
use crate::sandbox::{Command, Finished, Limits, Scratch, Streams};
use crate::toolchain::{BuildError, Executable, Program, Toolchain};

const DEFAULT_TIME: Duration = Duration::from_secs(2);
const DEFAULT_MEMORY: u64 = 256 << 20;
const DEFAULT_OUTPUT: u64 = 64 << 20;

/// The limits of the jury's own programs, where the package has none.
const JURY_TIME: Duration = Duration::from_secs(10);
const JURY_MEMORY: u64 = 2 << 30;
const JURY_OUTPUT: u64 = 1 << 30;

/// The size of one input or answer.
const LARGEST_TEST: u64 = 2 << 30;

pub(crate) struct Jury {
    pub(crate) package: Package,
    pub(crate) toolchain: Arc<Toolchain>,
    /// A checker from the config, which takes the place of the package's.
    pub(super) configured: Option<JuryCommand>,
    programs: OnceLock<Result<Programs, Unready>>,
    /// One for each test, once it has been read.
    pub(super) fingerprints: Vec<OnceLock<blake3::Hash>>,
    /// Keeps the files of the package that were unpacked or made.
    pub(crate) scratch: Vec<Arc<Scratch>>,
}

pub(super) struct Programs {
    pub(super) checker: Option<Executable>,
    pub(super) interactor: Option<Executable>,
    pub(super) grader: Option<Executable>,
}

/// Why a jury can judge nobody.
#[derive(Clone, Debug)]
pub(crate) enum Unready {
    /// One of its programs or tests is at fault.
    Faulty(Finding),
    /// This machine lacks the language of one of its programs, or has failed.
    Machine(Finding),
}

impl Jury {
    pub(crate) fn new(toolchain: Arc<Toolchain>, package: Package) -> Self {
        let fingerprints = vec![OnceLock::new(); package.tests.len()];
        let (configured, programs, scratch) = Default::default();
        Self { package, toolchain, configured, programs, fingerprints, scratch }
    }

    /// Builds the checker, the interactor and the grader, the first time that it is called.
    pub(crate) fn ready(&self) -> Result<(), &Unready> {
        self.programs().map(drop)
    }

    /// Why it can judge nobody, if that has been found out.
    pub(crate) fn unready(&self) -> Option<&Unready> {
        self.programs.get()?.as_ref().err()
    }

    /// Records that it can judge nobody, as when its tests could not be made.
    pub(crate) fn give_up(&mut self, why: Unready) {
        self.programs = OnceLock::from(Err(why));
    }

    pub(super) fn programs(&self) -> Result<&Programs, &Unready> {
        let build = |program: Option<&JuryProgram>| program.map(|it| self.build(it)).transpose();
        let checker = match &self.package.checker {
            Checker::Program(checker) if self.configured.is_none() => Some(checker),
            _ => None,
        };
        let programs = self.programs.get_or_init(|| {
            Ok(Programs {
                checker: build(checker)?,
                interactor: build(self.package.interactor.as_ref())?,
                grader: build(self.package.grader.as_ref())?,
            })
        });
        programs.as_ref()
    }

    /// Builds one of the jury's own programs.
    pub(crate) fn build(&self, program: &JuryProgram) -> Result<Executable, Unready> {
        let finding = |message: String| Finding::error(&*program.name, message);
        self.toolchain.build(&program.source).map_err(|error| match error {
            BuildError::Rejected(why) => {
                Unready::Faulty(finding(format!("it does not compile\n{why}")))
            }
            other => Unready::Machine(finding(other.to_string())),
        })
    }

    /// Builds a solution, together with the code that the package includes in each.
    pub(crate) fn build_solution(&self, solution: &Program) -> Result<Executable, BuildError> {
        self.toolchain.build(&self.with_included(solution))
    }

    pub(super) fn with_included(&self, solution: &Program) -> Program {
        let language = self.toolchain.language_of(solution);
        let included = self.package.included(language.as_deref().unwrap_or_default());
        let mut solution = solution.clone();
        solution.extra.extend(included.map(Into::into));
        solution
    }

    /// The CPU time for one test.
    pub(crate) fn time_limit(&self) -> Duration {
        self.package.limits.time.unwrap_or(DEFAULT_TIME)
    }

    pub(crate) fn memory_limit(&self) -> u64 {
        self.package.limits.memory_bytes.unwrap_or(DEFAULT_MEMORY)
    }

    /// A solution's limits with this much CPU time. It may be idle for well beyond that.
    pub(super) fn solution_limits(&self, cpu_time: Duration) -> Limits {
        Limits {
            time: cpu_time.saturating_mul(2).saturating_add(Duration::from_secs(2)),
            cpu_time: Some(cpu_time),
            memory: self.memory_limit(),
            output: self.package.limits.output_bytes.unwrap_or(DEFAULT_OUTPUT),
        }
    }

    /// The limits of a checker, an interactor, a validator, a generator or a grader.
    pub(crate) fn own_limits(&self) -> Limits {
        let limits = &self.package.limits;
        Limits {
            time: limits.checker_time.unwrap_or(JURY_TIME),
            cpu_time: None,
            memory: limits.checker_memory_bytes.unwrap_or(JURY_MEMORY),
            output: JURY_OUTPUT,
        }
    }

    /// The command of one of the jury's own programs, with `arguments`.
    pub(crate) fn own_command(&self, program: &Executable, arguments: &[String]) -> Command {
        let mut command = program.command(self.own_limits());
        command.argv.extend(arguments.iter().map(Into::into));
        command
    }

    /// Runs one of the jury's own programs in `scratch`.
    pub(crate) fn run_own(
        &self,
        program: &Executable,
        arguments: &[String],
        stdin: &[u8],
        scratch: &Scratch,
    ) -> io::Result<Finished> {
        let streams = Streams::reading(scratch.unnamed(stdin)?);
        program.link_files(scratch)?;
        self.toolchain.launcher.run(&self.own_command(program, arguments), scratch, streams)
    }

    /// How outputs are compared, in words that follow "compared by".
    pub(crate) fn checker_in_words(&self) -> String {
        match (&self.package.interactor, &self.configured, &self.package.checker) {
            (Some(interactor), ..) => format!("the interactor {}", interactor.name),
            (_, Some(_), _) => "the config's checker".to_owned(),
            (.., Checker::Program(checker)) => format!("the checker {}", checker.name),
            (.., Checker::BuiltIn(problem)) => {
                format!("the built-in checker of {}", problem.name())
            }
            (.., Checker::Tokens(tokens)) => tokens.describe(),
        }
    }
}

/// A test with the bytes of its files.
pub(crate) struct Loaded<'t> {
    pub(crate) test: &'t Test,
    pub(crate) input: Cow<'t, [u8]>,
    pub(crate) answer: Option<Cow<'t, [u8]>>,
}

impl<'t> Loaded<'t> {
    /// The error says what is wrong with the test.
    pub(crate) fn read(test: &'t Test) -> Result<Self, String> {
        let input = bytes_of(&test.input).map_err(|why| format!("the test's input: {why}"))?;
        let answer = test.answer.as_ref().map(bytes_of).transpose();
        Ok(Self { test, input, answer: answer.map_err(|why| format!("the test's answer: {why}"))? })
    }
}

pub(super) fn bytes_of(data: &Data) -> Result<Cow<'_, [u8]>, String> {
    match data {
        Data::Bytes(bytes) => Ok(Cow::Borrowed(bytes)),
        Data::Stored(source) => {
            source.read(LARGEST_TEST).map(Cow::Owned).map_err(|why| why.to_string())
        }
        Data::Generated(_) | Data::Solved => Err("it could not be made".to_owned()),
    }
}
