//! The unit of work: one executable on one test.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

use super::jury::{Jury, Loaded, Programs};
use super::test_run::{Cost, Decided, EXCERPT_CHARACTERS, EXCERPT_LINES, TestRun};
use crate::job::Cause;
use crate::package::Verdict;
use crate::protocol::NEXT_PASS;
use crate::sandbox::{Blob, Command, Ending, Finished, INPUT_FILE, Limits, Scratch, Streams};
use crate::text::excerpt;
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
    pub(super) test: &'a Loaded<'a>,
    /// The test's own, or what the checker gave for this pass.
    pub(super) input: &'a [u8],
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
        let programs = self.programs().map_err(|_| io::Error::other("the jury is not ready"))?;
        let limits = self.solution_limits(time);
        let mut fastest = self.run_passes(programs, solution, test, limits)?;
        let is_close =
            |run: &TestRun| time < run.cpu_time() && run.cpu_time() <= time.mul_f64(self.grace);
        for _ in 1..TRIES {
            if is_close(&fastest) {
                let again = self.run_passes(programs, solution, test, limits)?;
                fastest = std::cmp::min_by_key(fastest, again, TestRun::cpu_time);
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
        let pass = Pass {
            solution,
            test,
            input: &test.input,
            limits: self.solution_limits(time),
            grace: self.grace,
        };
        let finished = self.run_alone(pass)?;
        Ok(match pass.failure(&finished) {
            Some(failure) => Err(TestRun::new(failure, Some(Cost::of(&finished)))),
            None => Ok(finished.stdout),
        })
    }

    fn run_passes(
        &self,
        programs: &Programs,
        solution: &Executable,
        test: &Loaded,
        limits: Limits,
    ) -> io::Result<TestRun> {
        // The checker keeps its folder from pass to pass, and the solution does not.
        let has_program = programs.checker.is_some() || programs.interactor.is_some();
        let jury_scratch = has_program.then(Scratch::new).transpose()?;
        let (mut next_input, mut cost) = (None::<Vec<u8>>, Cost::default());
        for _ in 0..self.package.passes {
            let input = next_input.as_deref().unwrap_or(&test.input);
            let pass = Pass { solution, test, input, limits, grace: self.grace };
            let mut run = match programs.interactor.as_ref().zip(jury_scratch.as_ref()) {
                Some((interactor, scratch)) => self.interact(pass, interactor, scratch)?,
                None => self.run_and_check(pass, jury_scratch.as_ref())?,
            };
            cost = cost.max(run.cost.unwrap_or_default());
            run.cost = Some(cost);
            let scratch = jury_scratch.as_ref().filter(|_| self.package.passes > 1);
            next_input =
                scratch.and_then(|scratch| scratch.take(NEXT_PASS, self.own_limits().output));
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
        let finished = self.run_alone(pass)?;
        let decided = match pass.failure(&finished) {
            Some(failure) => failure,
            None => self.decide(pass.test, pass.input, &finished.stdout, jury_scratch)?,
        };
        let output = Some(excerpt(&finished.stdout, EXCERPT_LINES, EXCERPT_CHARACTERS));
        Ok(TestRun { output, ..TestRun::new(decided, Some(Cost::of(&finished))) })
    }

    /// Its output is in `stdout` afterwards, even if it wrote that to a file.
    fn run_alone(&self, pass: Pass) -> io::Result<Finished> {
        let folder = pass.solution.folders.take(&Blob::from(pass.input))?;
        let scratch = &folder.scratch;
        if let Some(name) = self.package.input_file.as_deref().filter(|&name| name != INPUT_FILE) {
            scratch.write(name, pass.input)?;
        }
        // The test's own files may have any name, and win.
        pass.copy_test_files(scratch)?;
        let streams = Streams::reading(match pass.test.test.files {
            Some(_) => scratch.unnamed(pass.input)?,
            None => scratch.open(INPUT_FILE)?,
        });
        let command = pass.command(scratch)?;
        let names = self
            .package
            .output_file
            .as_deref()
            .into_iter()
            .chain([OUTPUT_FILE, CAPITAL_OUTPUT_FILE]);
        // A folder may be handed in with the output of its author's last try, which is read-only.
        let linked = names.clone().map(|name| scratch.path().join(name));
        linked.filter(|path| path.is_symlink()).try_for_each(fs::remove_file)?;
        let limit = pass.limits.output;
        let mut files = names.filter_map(|name| scratch.read(name, limit.saturating_add(1)));
        let given: Vec<_> = pass.test.test.files.iter().flat_map(|_| files.clone()).collect();
        let (mut finished, out) =
            self.toolchain.launcher.run_for_blob(&command, scratch, streams)?;
        finished.stdout = out.into_vec()?;

        if let Some(file) = files.find(|file| !file.is_empty() && !given.contains(file)) {
            finished.stdout = file;
        }
        if finished.stdout.len() as u64 > limit {
            finished.ending = Ending::OverOutput;
        }
        // An unconfined program has more ways to change a folder than are looked for.
        if command.access.is_some() {
            pass.solution.folders.give_back(folder);
        }
        Ok(finished)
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
            reason.extend(finished.last_words().iter().flat_map(|line| ["\n", line]));
        }
        let reason = Some(self.solution.with_own_names(&reason));
        // The kernel sends this signal when the whole machine is short of memory.
        let is_by_chance = matches!(ending, Ending::OverTime | Ending::Signal(libc::SIGKILL));
        Some(Decided { verdict, score: None, reason, is_by_chance })
    }
}

/// The relative path and the content of each file. The package's reader has checked its links.
pub(super) fn files_below(folder: &Path) -> impl Iterator<Item = io::Result<(PathBuf, Vec<u8>)>> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(move |entry| {
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_owned();
        Ok((name, fs::read(entry.path())?))
    })
}
