//! One start of a solution: its folder, its streams, and the verdict if it fails.

use std::time::Duration;
use std::{fs, io};

use super::open_test::{OpenTest, files_below};
use super::task::Rules;
use super::test_run::Decided;
use crate::job::Cause;
use crate::package::Verdict;
use crate::sandbox::{
    Blob, Command, Ending, Finished, INPUT_FILE, Launcher, Limits, Scratch, Streams,
};
use crate::toolchain::Executable;

/// Any solution may write either of these in the place of its standard output. Statements from
/// judges that run Windows use capitals.
const OUTPUT_FILES: [&str; 2] = ["output.txt", "OUTPUT.TXT"];

#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub(super) launcher: &'a Launcher,
    pub(super) rules: &'a Rules,
    pub(super) solution: &'a Executable,
    pub(crate) test: &'a OpenTest<'a>,
    /// The test's own, or what the checker gave for this pass.
    pub(crate) input: &'a Blob<'a>,
    pub(super) limits: Limits,
    /// It may go on for this many times its limit.
    pub(super) grace: f64,
}

/// How long by the clock a solution with this much CPU time may take, idle or not.
pub(super) fn idle_limit(cpu_time: Duration) -> Duration {
    cpu_time.saturating_mul(2).saturating_add(Duration::from_secs(2))
}

impl Pass<'_> {
    /// Runs the solution with no interactor. Returns its output too, whether it wrote that to its
    /// stream or to a file.
    pub(super) fn run_alone(self) -> io::Result<(Finished, Blob<'static>)> {
        let folder = self.solution.folders.take(self.input)?;
        let scratch = &folder.scratch;
        if let Some(name) = self.rules.input_file.as_deref().filter(|&name| name != INPUT_FILE) {
            scratch.copy(name, self.input)?;
        }
        // The test's own files may have any name, and win.
        let command = self.command_in(scratch)?;
        let has_files = self.test.test.files.is_some();
        let stdin = if has_files {
            scratch.unnamed(&self.input.whole()?)?
        } else {
            scratch.open(INPUT_FILE)?
        };
        // A folder may be handed in with the output of its author's last try, which is read-only.
        let linked = self.output_names().map(|name| scratch.path().join(name));
        linked.filter(|path| path.is_symlink()).try_for_each(fs::remove_file)?;
        let kept = self.limits.output.saturating_add(1);
        let given = self
            .output_names()
            .filter(|_| has_files)
            .filter_map(|name| scratch.read(name, kept).transpose());
        let given = given.collect::<io::Result<Vec<_>>>()?;

        let (mut finished, stdout) =
            self.launcher.run_for_blob(&command, scratch, Streams::reading(stdin))?;
        let is_written = |file: &Blob| {
            file.len() > 0 && !given.iter().any(|given| file.whole().is_ok_and(|own| own == *given))
        };
        let written =
            |name| scratch.find(name, kept).map(|file| file.filter(is_written)).transpose();
        let output = self.output_names().find_map(written).transpose()?.unwrap_or(stdout);
        if output.len() > self.limits.output {
            finished.ending = Ending::OverOutput;
        }
        // An unconfined program has more ways to change a folder than are looked for. And one pass
        // could signal to the next through the time at which their folder was made.
        if command.access.is_some() && self.rules.passes == 1 {
            self.solution.folders.give_back(folder);
        }
        Ok((finished, output))
    }

    /// Puts the test's files and the solution's own in `scratch`, and returns its command.
    pub(super) fn command_in(self, scratch: &Scratch) -> io::Result<Command> {
        for file in self.test.test.files.iter().flat_map(|folder| files_below(folder)) {
            let (name, bytes) = file?;
            scratch.write(name, &bytes)?;
        }
        self.solution.link_files(scratch)?;
        let cpu_time = self.limits.cpu_time.map(|time| time.mul_f64(self.grace));
        let mut command = self.solution.command(Limits { cpu_time, ..self.limits });
        command.answers_for_full_disk = true;
        command.argv.extend(self.test.test.args.iter().map(Into::into));
        Ok(command)
    }

    /// The files in which a solution may leave its output. The first that it has written counts.
    fn output_names(&self) -> impl Iterator<Item = &str> {
        self.rules.output_file.as_deref().into_iter().chain(OUTPUT_FILES)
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
        let reason = Some(reason);
        // The kernel sends this signal when the whole machine is short of memory.
        let is_flaky =
            matches!(ending, Ending::OverTime | Ending::FilledDisk | Ending::Signal(libc::SIGKILL));
        Some(Decided { verdict, reason, is_flaky, ..Decided::ACCEPTED })
    }
}
