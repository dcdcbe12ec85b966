//! The unit of work: one executable on one test.

use std::fs;
use std::io;
use std::time::Duration;

use super::code_page;
use super::jury::{Jury, Loaded, Programs};
use super::opened::{Opened, files_below};
use super::test_run::{Cost, Decided, TestRun, excerpt_of};
use crate::job::Cause;
use crate::package::Verdict;
use crate::protocol::NEXT_PASS;
use crate::sandbox::{Blob, Command, Ending, Finished, INPUT_FILE, Limits, Scratch, Streams};
use crate::toolchain::Executable;

/// Any solution may write this in the place of its standard output.
const OUTPUT_FILE: &str = "output.txt";
/// Statements from judges that run Windows spell it so.
const CAPITAL_OUTPUT_FILE: &str = "OUTPUT.TXT";

/// How often a close call is run, at most. The fastest run counts.
const TRIES: usize = 3;

/// One start of a solution.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub(super) solution: &'a Executable,
    pub(super) test: &'a Opened<'a>,
    /// The test's own, or what the checker gave for this pass.
    pub(super) input: &'a Blob<'a>,
    pub(super) limits: Limits,
    /// It may go on for this many times its limit.
    pub(super) grace: f64,
}

impl Jury {
    /// Runs `solution` on `test` with this much CPU time, and decides. An error is the machine's.
    pub(crate) fn run(
        &self,
        solution: &Executable,
        test: &Loaded,
        time: Duration,
    ) -> io::Result<TestRun> {
        self.run_opened(solution, &test.as_opened(), time)
    }

    pub(super) fn run_opened(
        &self,
        solution: &Executable,
        test: &Opened,
        time: Duration,
    ) -> io::Result<TestRun> {
        let limits = self.solution_limits(time);
        let run = || {
            self.with_programs(Some(solution), |programs| {
                self.run_passes(programs, solution, test, limits)
            })
        };
        let mut fastest = run()?;
        let is_close =
            |run: &TestRun| time < run.cpu_time() && run.cpu_time() <= time.mul_f64(self.grace);
        for _ in 1..TRIES {
            if is_close(&fastest) {
                fastest = std::cmp::min_by_key(fastest, run()?, TestRun::cpu_time);
            }
        }
        Ok(fastest)
    }

    /// Runs `solution` on `test` only for what it writes, as a trusted one that supplies an answer.
    pub(crate) fn output_of(
        &self,
        solution: &Executable,
        test: &Loaded,
        time: Duration,
    ) -> io::Result<Result<Vec<u8>, TestRun>> {
        let test = &test.as_opened();
        let pass = self.first_pass(solution, test, time);
        let (finished, output) =
            self.toolchain.with_intact(&[solution], || self.run_alone(pass))?;
        Ok(match pass.failure(&finished) {
            Some(failure) => Err(TestRun::new(failure, Some(Cost::of(&finished)))),
            None => Ok(output.into_vec()?),
        })
    }

    /// The start of `solution` on the test's own input.
    pub(super) fn first_pass<'a>(
        &self,
        solution: &'a Executable,
        test: &'a Opened<'a>,
        time: Duration,
    ) -> Pass<'a> {
        let limits = self.solution_limits(time);
        Pass { solution, test, input: &test.input, limits, grace: self.grace }
    }

    fn run_passes(
        &self,
        programs: &Programs,
        solution: &Executable,
        test: &Opened,
        limits: Limits,
    ) -> io::Result<TestRun> {
        // The checker keeps its folder from pass to pass, and the solution does not.
        let has_program = programs.checker.is_some() || programs.interactor.is_some();
        let jury_scratch = has_program.then(Scratch::new).transpose()?;
        let (mut next_input, mut cost) = (None::<Blob>, Cost::default());
        for _ in 0..self.package.passes {
            let input = next_input.as_ref().unwrap_or(&test.input);
            let pass = Pass { solution, test, input, limits, grace: self.grace };
            let mut run = match programs.interactor.as_ref().zip(jury_scratch.as_ref()) {
                Some((interactor, scratch)) => self.interact(pass, interactor, scratch)?,
                None => self.run_and_check(pass, jury_scratch.as_ref())?,
            };
            cost = cost.max(run.cost.unwrap_or_default());
            run.cost = Some(cost);
            let scratch = jury_scratch.as_ref().filter(|_| self.package.passes > 1);
            let taken = scratch.map(|scratch| scratch.take(NEXT_PASS, self.own_limits().output));
            next_input = taken.transpose()?.flatten().map(Blob::from);
            match (&next_input, run.verdict) {
                (Some(_), Verdict::Accepted) => {}
                (Some(_), Verdict::WrongAnswer) => {
                    let reason = "the checker rejected the output, but asked for another pass";
                    return Ok(TestRun::new(Decided::jury_error(reason.to_owned()), Some(cost)));
                }
                _ => return Ok(run),
            }
        }
        let reason = format!("the checker asked for more than {} passes", self.package.passes);
        Ok(TestRun::new(Decided::jury_error(reason), Some(cost)))
    }

    fn run_and_check(&self, pass: Pass, jury_scratch: Option<&Scratch>) -> io::Result<TestRun> {
        let (finished, output) = self.run_alone(pass)?;
        let decided = match pass.failure(&finished) {
            Some(failure) => failure,
            None => {
                let converted = code_page::output_like_answer(pass.solution, pass.test, &output)?;
                let output = converted.as_ref().unwrap_or(&output);
                self.decide(pass.test, pass.input, output, jury_scratch)?
            }
        };
        let output = Some(excerpt_of(&output));
        Ok(TestRun { output, ..TestRun::new(decided, Some(Cost::of(&finished))) })
    }

    /// Returns its output too, whether it wrote that to its stream or to a file.
    fn run_alone(&self, pass: Pass) -> io::Result<(Finished, Blob<'static>)> {
        let converted = code_page::input_for(pass.solution, pass.input)?;
        let pass = Pass { input: converted.as_ref().unwrap_or(pass.input), ..pass };
        let folder = pass.solution.folders.take(pass.input)?;
        let scratch = &folder.scratch;
        if let Some(name) = self.package.input_file.as_deref().filter(|&name| name != INPUT_FILE) {
            scratch.copy(name, pass.input)?;
        }
        // The test's own files may have any name, and win.
        pass.copy_test_files(scratch)?;
        let streams = Streams::reading(match pass.test.test.files {
            Some(_) => scratch.unnamed(&pass.input.whole()?)?,
            None => scratch.open(INPUT_FILE)?,
        });
        let command = pass.command(scratch)?;
        // A folder may be handed in with the output of its author's last try, which is read-only.
        let linked = self.output_names().map(|name| scratch.path().join(name));
        linked.filter(|path| path.is_symlink()).try_for_each(fs::remove_file)?;
        let kept = pass.limits.output.saturating_add(1);
        let given: Vec<_> = match pass.test.test.files {
            Some(_) => self
                .output_names()
                .filter_map(|name| scratch.read(name, kept).transpose())
                .collect::<io::Result<_>>()?,
            None => Vec::new(),
        };
        let (mut finished, stdout) =
            self.toolchain.launcher.run_for_blob(&command, scratch, streams)?;

        let is_given =
            |file: &Blob| given.iter().any(|it| file.whole().is_ok_and(|own| own == *it));
        let mut output = stdout;
        for name in self.output_names() {
            if let Some(file) =
                scratch.find(name, kept)?.filter(|file| file.len() > 0 && !is_given(file))
            {
                output = file;
                break;
            }
        }
        if output.len() > pass.limits.output {
            finished.ending = Ending::OverOutput;
        }
        // An unconfined program has more ways to change a folder than are looked for. And the
        // folder's age would let one pass tell the next how long it slept.
        if command.access.is_some() && self.package.passes == 1 {
            pass.solution.folders.give_back(folder);
        }
        Ok((finished, output))
    }

    /// The files in which a solution may leave its output. The first that it has written counts.
    fn output_names(&self) -> impl Iterator<Item = &str> {
        self.package.output_file.as_deref().into_iter().chain([OUTPUT_FILE, CAPITAL_OUTPUT_FILE])
    }
}

impl Pass<'_> {
    pub(super) fn copy_test_files(self, scratch: &Scratch) -> io::Result<()> {
        let Some(folder) = &self.test.test.files else { return Ok(()) };
        files_below(folder)
            .try_for_each(|file| file.and_then(|(name, bytes)| scratch.write(name, &bytes)))
    }

    /// The solution's command, for a run in `scratch`.
    pub(super) fn command(self, scratch: &Scratch) -> io::Result<Command> {
        self.solution.link_files(scratch)?;
        let cpu_time = self.limits.cpu_time.map(|time| time.mul_f64(self.grace));
        let mut command = self.solution.command(Limits { cpu_time, ..self.limits });
        command.answers_for_full_disk = true;
        command.argv.extend(self.test.test.args.iter().map(Into::into));
        Ok(command)
    }

    /// The verdict of a solution that crashed or passed a limit.
    pub(super) fn failure(self, finished: &Finished) -> Option<Decided> {
        let is_late = self.limits.cpu_time.is_some_and(|limit| finished.usage.cpu_time > limit);
        let ending = match finished.ending {
            Ending::Exit(_) | Ending::Signal(_) if is_late => Ending::OverCpuTime,
            ending => ending,
        };
        let (cause, what) = ending.failure(self.limits)?;
        let mut reason = format!("it {what}");
        let verdict = match cause {
            Cause::TimeLimit => Verdict::TimeLimit,
            Cause::MemoryLimit => Verdict::MemoryLimit,
            Cause::OutputLimit => Verdict::OutputLimit,
            _ => Verdict::RuntimeError,
        };
        if ending == Ending::OverTime {
            reason = format!("it was idle, and still had not ended after {:?}", self.limits.time);
        } else if verdict == Verdict::RuntimeError {
            reason.extend(finished.stderr_tail().iter().flat_map(|line| ["\n", line]));
            reason.extend(self.solution.explain(finished).map(|cause| format!("\nhelp: {cause}")));
        }
        let reason = Some(self.solution.with_own_names(&reason));
        // The kernel sends this signal when the whole machine is short of memory.
        let is_flaky =
            matches!(ending, Ending::OverTime | Ending::FilledDisk | Ending::Signal(libc::SIGKILL));
        Some(Decided { verdict, reason, is_flaky, ..Decided::ACCEPTED })
    }
}
