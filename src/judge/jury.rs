//! A package with its programs built: all that is needed to run a solution on a test and decide.

use std::borrow::Cow;
use std::io;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::check::CheckerHealth;
use super::remote::{Errand, Failure, Outcome, Remote};
use crate::checking::JuryExecutable;
use crate::package::{Checker, Finding, JuryProgram, Package, Test, Verdict};
use crate::sandbox::{Command, Finished, Limits, Scratch, Streams};
use crate::toolchain::{BuildError, Executable, Program, Toolchain};

const DEFAULT_TIME: Duration = Duration::from_secs(2);
const DEFAULT_MEMORY: u64 = 256 << 20;
const DEFAULT_OUTPUT: u64 = 64 << 20;

/// The limits of the jury's own programs, where the package has none.
const JURY_TIME: Duration = Duration::from_secs(10);
const JURY_MEMORY: u64 = 2 << 30;
const JURY_OUTPUT: u64 = 1 << 30;

/// A run may go on for this many times its limit, which shows whether it was a close call.
pub(super) const GRACE: f64 = 1.2;

/// The size of one input or answer.
pub(super) const LARGEST_TEST: u64 = 2 << 30;

pub(crate) struct Jury {
    pub(crate) package: Package,
    pub(crate) toolchain: Arc<Toolchain>,
    /// A checker from the config, which takes the place of the package's.
    pub(super) configured: Option<JuryExecutable>,
    /// Its workers, if it runs no program here.
    pub(super) remote: Option<Remote>,
    /// On a worker whose sender has the checker: takes the output, which counts as accepted so far.
    pub(super) unchecked: Option<Mutex<Option<Vec<u8>>>>,
    /// [`GRACE`], or more on a worker that is slower than another.
    pub(super) grace: f64,
    /// Whether the checker's protocol is only the default, since nobody has named one.
    pub(crate) is_protocol_assumed: bool,
    pub(super) checker_health: Mutex<CheckerHealth>,
    /// Whether any test is in a legacy code page, once a source that is in one has asked.
    pub(super) has_legacy_tests: OnceLock<bool>,
    programs: OnceLock<Result<Programs, Unready>>,
    /// One for each test, once it has been read.
    pub(super) fingerprints: Vec<OnceLock<blake3::Hash>>,
    /// Keeps the files of the package that were unpacked or made.
    pub(crate) scratch: Vec<Arc<Scratch>>,
}

#[derive(Default)]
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
    /// This machine lacks the language of one of its programs.
    NotInstalled(Finding),
    /// This machine has failed.
    Machine(Finding),
}

impl Unready {
    /// The jury's program at `path` could not be built.
    pub(super) fn of(path: &str, error: BuildError) -> Self {
        match error {
            BuildError::Rejected(why) => {
                Self::Faulty(Finding::error(path, format!("it does not compile\n{why}")))
            }
            BuildError::NotInstalled(why) => Self::NotInstalled(Finding::error(path, why)),
            BuildError::Machine(error) => Self::Machine(Finding::error(path, error.to_string())),
        }
    }

    pub(crate) fn finding(&self) -> &Finding {
        let (Self::Faulty(finding) | Self::NotInstalled(finding) | Self::Machine(finding)) = self;
        finding
    }

    /// The verdict and the reason for each solution.
    pub(super) fn verdict(&self) -> (Verdict, String) {
        let (verdict, finding) = match self {
            Self::Faulty(finding) => (Verdict::JuryError, finding),
            Self::NotInstalled(finding) | Self::Machine(finding) => (Verdict::Skipped, finding),
        };
        let first_line = finding.message.lines().next().unwrap_or_default();
        (verdict, format!("the jury's {} cannot be used: {first_line}", finding.path))
    }
}

impl Jury {
    pub(crate) fn new(toolchain: Arc<Toolchain>, package: Package) -> Self {
        let fingerprints = vec![OnceLock::new(); package.tests.len()];
        Self {
            package,
            toolchain,
            configured: None,
            remote: None,
            unchecked: None,
            grace: GRACE,
            is_protocol_assumed: false,
            checker_health: Mutex::default(),
            has_legacy_tests: OnceLock::new(),
            programs: OnceLock::new(),
            fingerprints,
            scratch: Vec::new(),
        }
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

    /// The same for a fault that a worker has found.
    pub(super) fn note_fault(&self, finding: Finding) {
        let _ = self.programs.set(Err(Unready::Faulty(finding)));
    }

    /// With workers, they have been built there, and none is here.
    pub(super) fn programs(&self) -> Result<&Programs, &Unready> {
        let build = |program: Option<&JuryProgram>| program.map(|it| self.build(it)).transpose();
        let checker = match &self.package.checker {
            Checker::Program(checker) if self.configured.is_none() => Some(checker),
            _ => None,
        };
        let programs = self.programs.get_or_init(|| {
            if let Some(remote) = &self.remote {
                return build_on_a_worker(remote).map(|()| Programs::default());
            }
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
        self.toolchain
            .build(&self.for_these_tests(&program.source))
            .map_err(|error| Unready::of(&program.name, error))
    }

    /// Builds a solution, together with the code that the package includes in each.
    pub(crate) fn build_solution(&self, solution: &Program) -> Result<Executable, BuildError> {
        self.toolchain.build(&self.with_included(solution))
    }

    pub(super) fn with_included(&self, solution: &Program) -> Program {
        let language = self.toolchain.language_of(solution);
        let included = self.package.included(language.as_deref().unwrap_or_default());
        let mut solution = self.for_these_tests(solution);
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
        self.toolchain.with_intact(&[program], || {
            let streams = Streams::reading(scratch.unnamed(stdin)?);
            program.link_files(scratch)?;
            self.toolchain.launcher.run(&self.own_command(program, arguments), scratch, streams)
        })
    }

    /// Does `work`, which runs the checker or the interactor, and any `solution`.
    pub(super) fn with_programs<T>(
        &self,
        solution: Option<&Executable>,
        work: impl Fn(&Programs) -> io::Result<T>,
    ) -> io::Result<T> {
        let programs = self.programs().map_err(|_| io::Error::other("the jury is not ready"))?;
        let all: Vec<_> =
            programs.checker.iter().chain(&programs.interactor).chain(solution).collect();
        self.toolchain.with_intact(&all, || work(programs))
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

fn build_on_a_worker(remote: &Remote) -> Result<(), Unready> {
    let Some(first) = remote.programs.first() else { return Ok(()) };
    let failure = match remote.send(&remote.needs_to_judge(None), Errand::Ready) {
        Ok((Outcome::Done, _)) => return Ok(()),
        Ok((Outcome::JuryFault(finding), _)) => return Err(Unready::Faulty(finding)),
        Ok(_) => Failure::unfitting_reply(),
        Err(Failure::Impossible(why)) => {
            return Err(Unready::of(&first.program.name, BuildError::NotInstalled(why)));
        }
        Err(failure) => failure,
    };
    Err(Unready::of(&first.program.name, BuildError::Machine(failure.into())))
}

/// A test with the bytes of its files.
pub(crate) struct Loaded<'t> {
    pub(crate) test: &'t Test,
    pub(crate) input: Cow<'t, [u8]>,
    pub(crate) answer: Option<Cow<'t, [u8]>>,
}
