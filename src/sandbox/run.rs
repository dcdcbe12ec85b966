//! One run, in the supervisor: start the program, watch it, kill what is left, and say why it ended.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM, SIGXFSZ};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{fstat, stat};
use rustix::io::Errno;
use rustix::process::Pid;
use rustix::time::{ClockId, clock_gettime};

use super::cgroup::Cgroup;
use super::command::Limits;
use super::confine::Confinement;
use super::deaths::Deaths;
use super::faults::{Counters, End, Faults};
use super::finished::{Ending, Finished};
use super::layers::Layers;
use super::meter::Meter;
use super::output::{Stderr, Stdout};
use super::prepared::ReadyCommand;
use super::tracer::Tracer;
use super::tree::Member;
use super::wire::{self, Launch, Reply};
use super::{disk, tree, view};
use crate::sys::signals;
use crate::sys::spawn::{self, Change};

/// With these, somebody asks the supervisor to end, as a machine that shuts down does.
const SHUTDOWN: [i32; 3] = [SIGHUP, SIGINT, SIGTERM];

/// With these, `exec` says that a file is no program that can run here.
const UNFIT: [i32; 6] =
    [libc::ENOENT, libc::EACCES, libc::ENOEXEC, libc::ELIBBAD, libc::ELOOP, libc::ENOTDIR];

/// The scratch folder is measured at every fifth sample.
const SAMPLES_PER_DISK_CHECK: u32 = 5;

/// A program has closed its output for good when this many samples in a row find it so. One that
/// is merely ending is gone sooner.
const SAMPLES_TO_BE_CLOSED: u32 = 5;

const FRESH_COUNTERS: Duration = Duration::from_millis(100);

/// What a supervisor keeps from one run to the next.
pub(super) struct Runner {
    confinement: Option<Confinement>,
    watcher: Watcher,
    /// As they were a moment ago, unless a program has failed since. Reading them takes a good part
    /// of a small run.
    counters: Option<(Instant, Counters)>,
}

struct Watcher {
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
    pub(super) cancellations: Vec<OwnedFd>,
}

/// A program under way. Dropping it kills the program and all that it has started.
struct Run<'a, 'launch> {
    root: Pid,
    scratch: &'a Path,
    /// The most that the scratch folder may hold, for a confined program.
    disk_limit: Option<u64>,
    has_shared_memory: bool,
    meter: Meter,
    faults: &'a mut Faults<'launch>,
    samples: u32,
    tracer: Option<Tracer<'a>>,
    /// For a confined program without a tracer. The filter keeps it from sending `SIGKILL`.
    deaths: Option<Deaths>,
    stdout: Option<Stdout>,
    /// Our copy of an output that is not captured. It keeps the reader from seeing the end of the
    /// program before that has been timed.
    held_output: Option<OwnedFd>,
    /// The samples in a row at which the program no longer had that output.
    samples_without_output: u32,
    stderr: Stderr,
    /// How the program's first process ended, once it has.
    ending: Option<Ending>,
    /// Whether the supervisor has begun to kill what is left.
    is_over: bool,
}

/// A run whose processes are all gone, before it is decided whose fault its end is.
struct EndedRun<'a> {
    finished: Finished,
    /// The limit that the program has passed.
    passed: Option<Ending>,
    is_cancelled: bool,
    asked_for_too_much: bool,
    faults: Faults<'a>,
}

impl Runner {
    pub(super) fn new(confinement: Option<Confinement>) -> io::Result<Self> {
        signals::set_blocked(&[&SHUTDOWN[..], &[SIGCHLD, SIGPIPE, SIGXFSZ]].concat());
        let watcher = Watcher { children: signals::file_for(SIGCHLD)?, buffer: vec![0; 1 << 16] };
        Ok(Self { confinement, watcher, counters: None })
    }

    pub(super) fn layers(&self) -> Option<Layers> {
        self.confinement.as_ref().map(|confinement| confinement.layers)
    }

    /// An error is the machine's fault. It comes at once if `solverd` hangs up.
    pub(super) fn run(
        &mut self,
        solverd: &UnixStream,
        launch: &Launch,
        prepared: &mut ReadyCommand,
        given: Given,
    ) -> io::Result<Finished> {
        let is_traced = self.layers().is_some_and(|layers| layers.tracer);
        let recent = self.counters.take().filter(|(time, _)| time.elapsed() < FRESH_COUNTERS);
        let counters =
            (!is_traced).then(|| recent.unwrap_or_else(|| (Instant::now(), Counters::now())));
        let faults =
            Faults::new(&launch.command, launch.scratch(), counters.map(|(_, counters)| counters));
        let finished = self.run_with(solverd, launch, prepared, given, faults)?;
        self.counters = counters.filter(|_| finished.ending == Ending::Exit(0));
        Ok(finished)
    }

    fn run_with(
        &mut self,
        solverd: &UnixStream,
        launch: &Launch,
        prepared: &mut ReadyCommand,
        given: Given,
        faults: Faults,
    ) -> io::Result<Finished> {
        let Some(confinement) = &mut self.confinement else {
            return self
                .watcher
                .run(solverd, launch, prepared, None, given, faults)?
                .judge(launch, false);
        };
        prepared.confine(launch, confinement)?;
        confinement
            .cgroup
            .iter_mut()
            .try_for_each(|cgroup| cgroup.set_ceiling(launch.command.limits))?;
        let overflows =
            |confinement: &Confinement| confinement.cgroup.as_ref().map(Cgroup::overflows);
        let overflows_before = overflows(confinement);
        let outcome = confinement.in_the_view(|| {
            self.watcher.run(solverd, launch, prepared, Some(confinement), given, faults)
        });
        if !confinement.clean_up()? {
            prepared.forget_rules();
        }
        outcome?.judge(launch, overflows(confinement) > overflows_before)
    }
}

impl EndedRun<'_> {
    /// A limit on what the program holds is its own fault whatever else has happened. Any other end
    /// counts only if the machine cannot have brought it about.
    fn judge(self, launch: &Launch, has_met_the_ceiling: bool) -> io::Result<Finished> {
        let Self { finished, passed, is_cancelled, asked_for_too_much, faults } = self;
        let ending = passed.unwrap_or(finished.ending);
        let has_failed = matches!(ending, Ending::Exit(1..) | Ending::Signal(_)) && !is_cancelled;
        let says_so =
            || launch.command.out_of_memory.iter().any(|phrase| finished.stderr_has(phrase));
        let lacked_memory = has_failed && (asked_for_too_much || says_so());
        let end = End { ending, has_failed, lacked_memory };
        let ending = match ending {
            Ending::OverMemory | Ending::OverOutput | Ending::OverDisk | Ending::OverProcesses => {
                ending
            }
            _ if has_met_the_ceiling => Ending::OverMemory,
            _ if faults.has_filled_the_disk(end) => Ending::FilledDisk,
            // Whoever signals every process of a service has hit the program too.
            _ if has_failed && SHUTDOWN.into_iter().any(signals::is_pending) => {
                return Err(io::Error::other("it was interrupted by a shutdown"));
            }
            Ending::Signal(SIGXFSZ) => faults.check(end).map(|()| Ending::OverOutput)?,
            _ => faults
                .check(end)
                .map(|()| if lacked_memory { Ending::OverMemory } else { ending })?,
        };
        Ok(Finished { ending, ..finished })
    }
}

impl Watcher {
    fn run<'a>(
        &mut self,
        solverd: &UnixStream,
        launch: &'a Launch,
        prepared: &mut ReadyCommand,
        confinement: Option<&Confinement>,
        Given { stdin, output, captures, cancellations }: Given,
        mut faults: Faults<'a>,
    ) -> io::Result<EndedRun<'a>> {
        let (limits, scratch) = (launch.command.limits, launch.scratch());
        let layers = confinement.map(|confinement| confinement.layers);
        let has_namespaces = layers.is_some_and(|layers| layers.namespaces);
        let stderr = Stderr::new()?;
        let (stdout, held_output) = if captures {
            (Some(Stdout::new(output.into(), limits.output)?), None)
        } else {
            (None, Some(output))
        };
        let (started_at, meter) = (now(), Meter::start(limits));
        let captured = stdout.as_ref().map(|stdout| stdout.pipe.writer.as_fd());
        let output = captured.or(held_output.as_ref().map(AsFd::as_fd)).ok_or(Errno::BADF)?;
        let streams = [stdin.as_fd(), output, stderr.pipe.writer.as_fd()];
        let root = match prepared.spawn(launch, confinement, streams) {
            Ok(root) => root,
            Err(error) => {
                let is_own_fault =
                    |code: &i32| launch.command.may_not_start && UNFIT.contains(code);
                let code = error.raw_os_error().filter(is_own_fault).ok_or(error)?;
                let finished = Finished::not_started(code, now());
                let (passed, is_cancelled, asked_for_too_much) = Default::default();
                return Ok(EndedRun { finished, passed, is_cancelled, asked_for_too_much, faults });
            }
        };
        let grant = prepared.grant().filter(|_| !has_namespaces);
        let mut run = Run {
            root,
            scratch,
            disk_limit: layers.map(|_| limits.disk().saturating_add(faults.given_files)),
            has_shared_memory: has_namespaces,
            meter,
            faults: &mut faults,
            samples: 0,
            tracer: layers
                .filter(|layers| layers.tracer)
                .map(|_| Tracer::new(scratch, limits, grant)),
            deaths: layers.filter(|layers| !layers.tracer).map(|_| Deaths::default()),
            stdout,
            held_output,
            samples_without_output: 0,
            stderr,
            ending: None,
            is_over: false,
        };
        // An id from another namespace would mean some other process to solverd.
        if !has_namespaces {
            wire::send(solverd, &Reply::Started { group: root.as_raw_pid() }, &[])?;
        }
        let ending = self.watch(&mut run, solverd, &cancellations)?;
        let ended_at = now();
        drop((stdin, run.held_output.take()));
        run.faults.look_at_the_disk();
        if run.deaths.as_ref().is_some_and(Deaths::has_any_been_killed) {
            run.faults.foreign_signal = Some(SIGKILL);
        }
        run.kill();
        while run.read_some(&mut self.buffer)? {}
        run.meter.note_peak(run.shared_files());

        let finished = Finished {
            ending: ending.unwrap_or(Ending::Signal(SIGKILL)),
            usage: run.meter.usage(),
            wall_time: ended_at - started_at,
            ended_at,
            stdout: Vec::new(),
            captured: run.stdout.as_ref().map_or(0, |stdout| stdout.length),
            stderr_start: std::mem::take(&mut run.stderr.start),
            stderr_end: std::mem::take(&mut run.stderr.end),
            stderr_length: run.stderr.length,
        };
        let passed = run.exceeded();
        let asked_for_too_much =
            run.tracer.as_ref().is_some_and(|tracer| tracer.asked_for_too_much);
        drop(run);
        Ok(EndedRun {
            finished,
            passed,
            is_cancelled: ending.is_none(),
            asked_for_too_much,
            faults,
        })
    }

    /// Waits until the program ends or passes a limit. `None` means that it is cancelled.
    fn watch(
        &mut self,
        run: &mut Run,
        solverd: &UnixStream,
        cancellations: &[OwnedFd],
    ) -> io::Result<Option<Ending>> {
        loop {
            let is_cancelled = self.wait_for_news(run, solverd, cancellations)?;
            run.collect_children();
            run.read_some(&mut self.buffer)?;
            let passed = run.sample_if_due();
            let ending = run.ending.or(passed).or_else(|| run.exceeded());
            if ending.is_some() || is_cancelled {
                return Ok(ending);
            }
        }
    }

    /// Tells whether the run is cancelled.
    fn wait_for_news(
        &mut self,
        run: &Run,
        solverd: &UnixStream,
        cancellations: &[OwnedFd],
    ) -> io::Result<bool> {
        let stdout = run.stdout.as_ref().map(|stdout| stdout.pipe.reader.as_fd());
        let others =
            [self.children.as_fd(), run.stderr.pipe.reader.as_fd()].into_iter().chain(stdout);
        let sources = [solverd.as_fd()]
            .into_iter()
            .chain(cancellations.iter().map(AsFd::as_fd))
            .chain(others);
        let mut sources: Vec<_> =
            sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
        match poll(&mut sources, Timespec::try_from(run.meter.until_next_sample()).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        if !sources[0].revents().is_empty() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let is_cancelled =
            sources[1..=cancellations.len()].iter().any(|source| !source.revents().is_empty());
        let _ = self.children.read(&mut [0; 256]);
        Ok(is_cancelled)
    }
}

impl Run<'_, '_> {
    /// Deals with the children that have ended or stopped, and tells whether any is left.
    fn collect_children(&mut self) -> bool {
        // A program that stops over and over must not keep the meter from its samples.
        for _ in 0..64 {
            match spawn::next_change(|process| self.meter.note_end(process)) {
                Change::Ended { process, status, peak_memory } => {
                    let own = self.tracer.as_ref().map(|tracer| tracer.own_share(peak_memory));
                    self.meter.note_peak(own.unwrap_or(peak_memory));
                    if status.signal() == Some(SIGKILL) && self.is_kill_from_outside() {
                        self.faults.foreign_signal = Some(SIGKILL);
                    }
                    if process == self.root {
                        let signal = status.signal().map(Ending::Signal);
                        self.ending = signal.or(status.code().map(Ending::Exit));
                    }
                }
                Change::Stopped { thread, status, peak_memory } => {
                    if let Some(tracer) = &mut self.tracer {
                        tracer.resume(thread, status, peak_memory, self.faults);
                    }
                }
                Change::None => return true,
                Change::NoChildren => return false,
            }
        }
        true
    }

    /// Whether a process that has died of `SIGKILL` did not get it from the program or from us.
    fn is_kill_from_outside(&self) -> bool {
        let has_sent_none = self.tracer.as_ref().is_some_and(|tracer| !tracer.has_sent(SIGKILL));
        (has_sent_none || self.deaths.is_some()) && !self.is_over
    }

    fn shared_files(&self) -> u64 {
        if self.has_shared_memory { view::shared_memory_in_use() } else { 0 }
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
        // Looking for children means reading a file for each thread, and a JVM has about twenty.
        let is_alone = self.tracer.as_ref().is_some_and(|tracer| !tracer.has_forked);
        let members = if is_alone { vec![Member::of(self.root)] } else { tree::members() };
        self.meter.sample(&members, self.shared_files());
        self.faults.sample(&members);
        self.deaths.iter_mut().for_each(|deaths| deaths.watch(&members));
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
        let Some(held) = self.held_output.as_ref().and_then(|output| fstat(output).ok()) else {
            return;
        };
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
        self.is_over = true;
        while self.collect_children() {
            tree::kill_children();
            thread::sleep(Duration::from_micros(200));
        }
    }
}

impl Drop for Run<'_, '_> {
    fn drop(&mut self) {
        self.kill();
    }
}

fn now() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}
