//! One run, in the supervisor: start the program, watch it, kill what is left, and say why it ended.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::thread;
use std::time::Duration;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM, SIGXFSZ};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{fstat, stat};
use rustix::io::Errno;
use rustix::process::Pid;
use rustix::time::{ClockId, clock_gettime};

use super::command::Limits;
use super::confine::Confinement;
use super::finished::{Ending, Finished};
use super::layers::Layers;
use super::meter::Meter;
use super::output::{Stderr, Stdout};
use super::prepared::Prepared;
use super::tracer::Tracer;
use super::wire::{self, Reply, Task};
use super::{disk, scratch, tree};
use crate::sys::signals;
use crate::sys::spawn::{self, Change};

/// With these, somebody asks the supervisor to end, as a machine that shuts down does.
const SHUTDOWN: [i32; 3] = [SIGHUP, SIGINT, SIGTERM];

/// The scratch folder is measured at every fifth sample.
const SAMPLES_PER_DISK_CHECK: u32 = 5;

/// A program has closed its output for good when this many samples in a row find it so. One that
/// is merely ending is gone sooner.
const SAMPLES_TO_BE_CLOSED: u32 = 5;

/// What a supervisor keeps from one run to the next.
pub(super) struct Runner {
    confinement: Option<Confinement>,
    /// Readable whenever a child has ended or stopped.
    children: File,
    buffer: Vec<u8>,
}

/// The descriptors that solverd has sent for one run.
pub(super) struct Given {
    pub(super) stdin: OwnedFd,
    pub(super) output: OwnedFd,
    /// Whether `output` is a file to copy the standard output to.
    pub(super) captures: bool,
    pub(super) cancel: Option<OwnedFd>,
}

/// A program under way. Dropping it kills the program and all that it has started.
struct Run<'a> {
    root: Pid,
    limits: Limits,
    scratch: &'a Path,
    /// The most that the scratch folder may hold, for a confined program.
    disk_limit: Option<u64>,
    meter: Meter,
    samples: u32,
    tracer: Option<Tracer<'a>>,
    stdout: Option<Stdout>,
    /// Our copy of an output that is not captured. It keeps the reader from seeing the end of the
    /// program before that has been timed.
    held_output: Option<OwnedFd>,
    /// The samples in a row at which the program no longer had that output.
    samples_without_output: u32,
    stderr: Stderr,
    /// How the program's first process ended, once it has.
    ending: Option<Ending>,
}

impl Runner {
    pub(super) fn new(confinement: Option<Confinement>) -> io::Result<Self> {
        signals::set_blocked(&[&SHUTDOWN[..], &[SIGCHLD, SIGPIPE]].concat());
        Ok(Self { confinement, children: signals::file_for(SIGCHLD)?, buffer: vec![0; 1 << 16] })
    }

    pub(super) fn layers(&self) -> Option<Layers> {
        self.confinement.as_ref().map(|confinement| confinement.layers)
    }

    /// An error is the machine's fault. It comes at once if `solverd` hangs up.
    pub(super) fn run(
        &mut self,
        solverd: &UnixStream,
        task: &Task,
        prepared: &mut Prepared,
        Given { stdin, output, captures, cancel }: Given,
    ) -> io::Result<Finished> {
        let command = &task.command;
        let kills_before = self.kills_at_the_ceiling();
        let started_at = now();
        let mut run = match self.start(task, prepared, stdin.as_fd(), output, captures) {
            Ok(run) => run,
            Err(error) => {
                return match error.raw_os_error() {
                    Some(
                        code @ (libc::ENOENT
                        | libc::EACCES
                        | libc::ENOEXEC
                        | libc::ELIBBAD
                        | libc::ELOOP
                        | libc::ENOTDIR),
                    ) if command.may_not_start => Ok(Finished::not_started(code, now())),
                    _ => Err(error),
                };
            }
        };
        // An id from another namespace would mean some other process to solverd.
        if self.layers().is_none_or(|layers| !layers.namespaces) {
            wire::send(solverd, &Reply::Started { group: run.root.as_raw_pid() }, &[])?;
        }
        let ending = self.watch(&mut run, solverd, cancel.as_ref().map(AsFd::as_fd))?;
        let ended_at = now();
        drop((stdin, run.held_output.take()));
        run.kill();
        while run.read_some(&mut self.buffer)? {}

        let mut finished = Finished {
            ending,
            usage: run.meter.usage(),
            wall_time: ended_at - started_at,
            ended_at,
            stdout: Vec::new(),
            captured: run.stdout.as_ref().map_or(0, |stdout| stdout.length),
            stderr_start: std::mem::take(&mut run.stderr.start),
            stderr_end: std::mem::take(&mut run.stderr.end),
        };
        let has_crashed = matches!(ending, Ending::Exit(1..) | Ending::Signal(_));
        let lacked_memory = command.out_of_memory.iter().any(|it| finished.stderr_has(it))
            || run.tracer.as_ref().is_some_and(|tracer| tracer.asked_for_too_much)
            || self.kills_at_the_ceiling() > kills_before;
        finished.ending = match (run.exceeded(), ending) {
            (Some(limit), _) => limit,
            (None, Ending::Signal(SIGXFSZ)) => Ending::OverOutput,
            (None, _) if has_crashed && lacked_memory => Ending::OverMemory,
            (None, _) => self.blame_the_machine(&run, &finished).map(|()| ending)?,
        };
        Ok(finished)
    }

    fn start<'a>(
        &mut self,
        task: &'a Task,
        prepared: &mut Prepared,
        stdin: BorrowedFd,
        output: OwnedFd,
        captures: bool,
    ) -> io::Result<Run<'a>> {
        let (limits, scratch) = (task.command.limits, task.scratch());
        let stderr = Stderr::new()?;
        let (stdout, held_output) = match captures {
            true => (Some(Stdout::new(output.into(), limits.output)?), None),
            false => (None, Some(output)),
        };
        let mut disk_limit = None;
        if let Some(confinement) = &mut self.confinement {
            confinement.cgroup.iter_mut().try_for_each(|cgroup| cgroup.set_ceiling(limits))?;
            disk_limit = Some(limits.disk().saturating_add(disk::size(scratch)));
        }
        let tracer = self.layers().filter(|layers| layers.tracer).map(|_| Tracer::new(scratch));
        let meter = Meter::start(limits);
        let captured = stdout.as_ref().map(|stdout| stdout.pipe.writer.as_fd());
        let output = captured.or(held_output.as_ref().map(AsFd::as_fd)).ok_or(Errno::BADF)?;
        let streams = [stdin, output, stderr.pipe.writer.as_fd()];
        let root = prepared.spawn(task, self.confinement.as_ref(), streams)?;
        let (samples, ending) = (0, None);
        Ok(Run {
            root,
            limits,
            scratch,
            disk_limit,
            meter,
            samples,
            tracer,
            stdout,
            held_output,
            samples_without_output: 0,
            stderr,
            ending,
        })
    }

    /// Waits until the program ends, passes a limit or is cancelled.
    fn watch(
        &mut self,
        run: &mut Run,
        solverd: &UnixStream,
        cancel: Option<BorrowedFd>,
    ) -> io::Result<Ending> {
        loop {
            let cancelled =
                self.wait_for_news(run, solverd, cancel)?.then_some(Ending::Signal(SIGKILL));
            run.collect_children();
            run.read_some(&mut self.buffer)?;
            let passed = run.sample_if_due();
            if let Some(ending) = run.ending.or(passed).or_else(|| run.exceeded()).or(cancelled) {
                return Ok(ending);
            }
        }
    }

    /// Tells whether the run is cancelled.
    fn wait_for_news(
        &mut self,
        run: &Run,
        solverd: &UnixStream,
        cancel: Option<BorrowedFd>,
    ) -> io::Result<bool> {
        let stdout = run.stdout.as_ref().map(|stdout| stdout.pipe.reader.as_fd());
        let sources = [Some(solverd.as_fd()), cancel, Some(self.children.as_fd()), stdout];
        let sources = sources.into_iter().chain([Some(run.stderr.pipe.reader.as_fd())]).flatten();
        let mut sources: Vec<_> =
            sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
        match poll(&mut sources, Timespec::try_from(run.meter.until_next_sample()).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        if !sources[0].revents().is_empty() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let is_cancelled = cancel.is_some() && !sources[1].revents().is_empty();
        let _ = self.children.read(&mut [0; 256]);
        Ok(is_cancelled)
    }

    /// Fails if the way in which a program ended says more about the machine than about it.
    fn blame_the_machine(&self, run: &Run, finished: &Finished) -> io::Result<()> {
        let has_failed = match finished.ending {
            Ending::Exit(code) => code != 0,
            Ending::Signal(_) => true,
            _ => return Ok(()),
        };
        // Whoever signals every process of a service has hit the program too.
        if has_failed && SHUTDOWN.into_iter().any(signals::is_pending) {
            return Err(io::Error::other("it was interrupted by a shutdown"));
        }
        // A program may ignore a failed write, or remove the file afterwards.
        let (room, allowance) = (disk::room(run.scratch), run.limits.disk());
        let has_complained = || room < allowance && finished.stderr_has("No space left on device");
        let was_full = room == 0 || (has_failed && (room < 1 << 20 || has_complained()));
        if was_full && !disk::is_over(allowance, run.scratch, &[]) {
            return Err(scratch::unwritable(Errno::NOSPC.into()));
        }
        Ok(())
    }

    fn kills_at_the_ceiling(&self) -> u64 {
        let cgroup = self.confinement.as_ref().and_then(|confinement| confinement.cgroup.as_ref());
        cgroup.map_or(0, |cgroup| cgroup.kills())
    }
}

impl Run<'_> {
    /// Deals with the children that have ended or stopped, and tells whether any is left.
    fn collect_children(&mut self) -> bool {
        // A program that stops over and over must not keep the meter from its samples.
        for _ in 0..64 {
            match spawn::next_change(|process| self.meter.note_end(process)) {
                Change::Ended { process, status, peak_memory } => {
                    let own = self.tracer.as_ref().map(|tracer| tracer.own_share(peak_memory));
                    self.meter.note_peak(own.unwrap_or(peak_memory));
                    if process == self.root {
                        let signal = status.signal().map(Ending::Signal);
                        self.ending = signal.or(status.code().map(Ending::Exit));
                    }
                }
                Change::Stopped { thread, status, peak_memory } => {
                    self.tracer
                        .iter_mut()
                        .for_each(|tracer| tracer.resume(thread, status, peak_memory));
                }
                Change::None => return true,
                Change::NoChildren => return false,
            }
        }
        true
    }

    fn read_some(&mut self, buffer: &mut [u8]) -> io::Result<bool> {
        let stdout = self.stdout.as_mut().map_or(Ok(false), |stdout| stdout.read_some(buffer))?;
        Ok(stdout | self.stderr.read_some(buffer)?)
    }

    /// Returns a limit that only a sample can show to be passed.
    fn sample_if_due(&mut self) -> Option<Ending> {
        if !self.meter.until_next_sample().is_zero() {
            return None;
        }
        let members = tree::members();
        self.meter.sample(&members);
        self.samples += 1;
        self.pass_on_a_closed_output();
        let disk_limit = self.disk_limit?;
        let threads: usize = members.iter().map(|member| member.threads.len()).sum();
        // With a tracer, a fork beyond the limit fails instead.
        if self.tracer.is_none() && (members.len() > Limits::PROCESSES || threads > Limits::THREADS)
        {
            return Some(Ending::OverProcesses);
        }
        let is_due = self.samples.is_multiple_of(SAMPLES_PER_DISK_CHECK);
        (is_due && disk::is_over(disk_limit, self.scratch, &members)).then_some(Ending::OverDisk)
    }

    /// Lets the reader see the end of an output that the program has closed while it runs on.
    fn pass_on_a_closed_output(&mut self) {
        let Some(held) = self.held_output.as_ref().and_then(|it| fstat(it).ok()) else { return };
        let is_closed = match stat(format!("/proc/{}/fd/1", self.root)) {
            Ok(own) => (own.st_dev, own.st_ino) != (held.st_dev, held.st_ino),
            Err(error) => error == Errno::NOENT,
        };
        self.samples_without_output = if is_closed { self.samples_without_output + 1 } else { 0 };
        if self.samples_without_output >= SAMPLES_TO_BE_CLOSED {
            self.held_output = None;
        }
    }

    fn exceeded(&self) -> Option<Ending> {
        let is_over = self.stdout.as_ref().is_some_and(Stdout::is_over_its_limit);
        is_over.then_some(Ending::OverOutput).or_else(|| self.meter.exceeded())
    }

    fn kill(&mut self) {
        while self.collect_children() {
            tree::kill_children();
            thread::sleep(Duration::from_micros(200));
        }
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.kill();
    }
}

fn now() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}
