//! One start of a solution: its folder, its streams, and the verdict if it fails.

use std::time::Duration;
use std::{fs, io};

use walkdir::WalkDir;

use super::open_test::{OpenTest, files_below};
use super::task::Rules;
use super::test_run::Decided;
use crate::job::Cause;
use crate::package::{Verdict, Wiring};
use crate::sandbox::{
    Blob, Cancellation, Command, Ending, Finished, Launcher, Limits, Scratch, Streams,
};
use crate::toolchain::Executable;

/// The file through which the first step of a solution talks to the second.
const MESSAGE: &str = "message";

/// The input's name where a solution may read it only as its standard input. A file with no name
/// would count as one that the solution has written.
const HIDDEN_INPUT: &str = ".solverd-input";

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
    /// It is raised once nobody needs the result.
    pub(super) cancellation: &'a Cancellation,
}

/// How long by the clock a solution with this much CPU time may take, idle or not.
pub(super) fn idle_limit(cpu_time: Duration) -> Duration {
    cpu_time.saturating_mul(2).saturating_add(Duration::from_secs(2))
}

impl Pass<'_> {
    /// Runs the solution with no interactor. Returns its output too, whether it wrote that to its
    /// stream or to a file.
    pub(super) fn run_alone(self) -> io::Result<(Finished, Blob<'static>)> {
        if self.rules.wiring == Wiring::TwoSteps {
            return self.run_two_steps();
        }
        let channels = &self.rules.channels;
        let hidden = [HIDDEN_INPUT.to_owned()];
        let names =
            if channels.input_files.is_empty() { &hidden[..] } else { &channels.input_files };
        let folder = self.solution.folders.take(self.input, names)?;
        let scratch = &folder.scratch;
        // The test's own files may have any name, and win.
        let command = self.command_in(scratch)?;
        let has_files = self.test.test.files.is_some();
        let streams = if !channels.input_files.is_empty() && !channels.are_files_optional {
            Streams::default()
        } else if has_files {
            Streams::reading(scratch.unnamed(&self.input.whole()?)?)
        } else {
            Streams::reading(folder.open()?)
        };
        // A folder may be handed in with the output of its author's last try, which is read-only.
        let linked = channels.output_files.iter().map(|name| scratch.path().join(name));
        linked.filter(|path| path.is_symlink()).try_for_each(fs::remove_file)?;
        let kept = self.limits.output.saturating_add(1);
        let given = channels.output_files.iter().filter(|_| has_files);
        let given = given.filter_map(|name| scratch.read(name, kept).transpose());
        let given = given.collect::<io::Result<Vec<_>>>()?;
        let size_before = channels.counts_all_output.then(|| size_of_files(scratch));

        let (mut finished, stdout) =
            self.launcher.launch(&command, scratch, streams, &[self.cancellation])?;
        let is_written = |file: &Blob| {
            file.len() > 0 && !given.iter().any(|given| file.whole().is_ok_and(|own| own == *given))
        };
        let written =
            |name| scratch.find(name, kept).map(|file| file.filter(is_written)).transpose();
        let output = match channels.output_files.iter().find_map(written).transpose()? {
            Some(file) => file,
            None if channels.output_files.is_empty() || channels.are_files_optional => stdout,
            None => Blob::EMPTY,
        };
        let besides = size_before.map_or(0, |before| {
            finished.stderr_length + size_of_files(scratch).saturating_sub(before)
        });
        if output.len() + besides > self.limits.output {
            finished.ending = Ending::OverOutput;
        }
        // One pass could signal to the next through the time at which their folder was made.
        if self.rules.passes == 1 {
            self.solution.folders.give_back(folder);
        }
        Ok((finished, output))
    }

    /// Each step has its own folder and the whole of each limit. Its arguments are its number, from 0,
    /// and the name of the message.
    fn run_two_steps(self) -> io::Result<(Finished, Blob<'static>)> {
        let step = |number: &str, scratch: &Scratch, streams| {
            let mut command = self.command_in(scratch)?;
            command.argv.extend([number, MESSAGE].map(Into::into));
            self.launcher.launch(&command, scratch, streams, &[self.cancellation])
        };
        let (first, second) = (Scratch::new()?, Scratch::new()?);
        let (sender, _) =
            step("0", &first, Streams::reading(first.unnamed(&self.input.whole()?)?))?;
        if self.failure(&sender).is_some() {
            return Ok((sender, Blob::EMPTY));
        }
        second.copy(MESSAGE, &first.find(MESSAGE, self.limits.output)?.unwrap_or(Blob::EMPTY))?;
        let (mut finished, output) = step("1", &second, Streams::default())?;
        let usage = &mut finished.usage;
        usage.cpu_time = usage.cpu_time.max(sender.usage.cpu_time);
        usage.peak_memory_bytes = usage.peak_memory_bytes.max(sender.usage.peak_memory_bytes);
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
        command.is_read_only = self.rules.channels.is_read_only;
        Ok(if self.rules.channels.is_unbuffered { command.unbuffered() } else { command })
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

fn size_of_files(scratch: &Scratch) -> u64 {
    let files = WalkDir::new(scratch.path()).into_iter().flatten().flat_map(|it| it.metadata());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum()
}
