//! The process between solverd and a program. It holds the program to its limits, and leaves no
//! process and no file behind, whether the program ends or solverd does.
//!
//! Memory is measured rather than capped: a cap on address space kills a JVM at its start, and
//! does not add up over children.

use std::fs::File;
use std::io::{self, BufRead, PipeReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::Resource;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use super::run::{Ending, Event, Limits, Report, Request, receive, send};
use super::scratch::{self, Scratch};
use crate::job::Usage;
use crate::sys::process::{Tree, spent_by_children};
use crate::text::{printable, printable_path};

const SAMPLE_EVERY: Duration = Duration::from_millis(10);
const LAST_BYTES: usize = 2048;
const LAST_LINES: usize = 20;
/// Deep recursion is usual in contests, but each thread reserves this much too.
const LARGEST_STACK: u64 = 1 << 30;
/// A small `output` is meant for the answer, and must not break a compiler's temporary files.
const SMALLEST_FILE_LIMIT: u64 = 64 << 20;

/// Serves the one request on standard input.
pub(crate) fn supervise() -> io::Result<()> {
    let (mut requests, mut events) = (io::stdin().lock(), io::stdout().lock());
    let request = receive(&mut requests)?;
    match serve(&request, &mut requests, &mut events) {
        Ok((report, output)) => {
            send(&mut events, &Event::Ended { report, output_length: output.len() })?;
            events.write_all(&output)?;
            events.flush()
        }
        Err(error) => send(&mut events, &Event::Failed(error.to_string())),
    }
}

fn serve(
    request: &Request,
    requests: &mut impl BufRead,
    events: &mut impl Write,
) -> io::Result<(Report, Vec<u8>)> {
    let (limits, folder) = (request.limits, Path::new(&request.scratch));
    let shutdown = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&shutdown))?;
    }
    let unusable = |error| {
        let parent = printable_path(folder.parent().unwrap_or(folder));
        io::Error::other(format!("cannot write a scratch folder in {parent}: {error}"))
    };
    let (scratch, stdin) = unpack(request, requests).map_err(unusable)?;
    let mut run = Run::start(request, &scratch, stdin)?;
    send(events, &Event::Started { group: run.tree.root().as_raw_pid() })?;
    let ending = run.watch(limits)?;
    let (output, stderr, usage) = run.finish()?;

    let message = request.message_file.as_ref().map(|name| scratch.read(name, LAST_BYTES));
    let last_words = last_lines(&message.filter(|text| !text.is_empty()).unwrap_or(stderr));
    drop(scratch);
    let heap_is_full = || last_words.iter().any(|line| line.contains("Error: Java heap space"));
    let ending = match ending {
        _ if output.len() as u64 > limits.output => Ending::OverOutput,
        _ if usage.peak_memory_bytes > limits.memory => Ending::OverMemory,
        Ending::Signal(SIGXFSZ) => Ending::OverOutput,
        Ending::Exit(1) if heap_is_full() => Ending::OverMemory,
        // Whoever signals every process of a service has hit the program too.
        Ending::Exit(1..) | Ending::Signal(_) if shutdown.load(Ordering::Relaxed) => {
            return Err(io::Error::other("it was interrupted by a shutdown"));
        }
        Ending::Exit(1..) | Ending::Signal(_) if scratch::disk_is_full(folder) => {
            return Err(unusable(Errno::NOSPC.into()));
        }
        ending => ending,
    };
    Ok((Report { ending, usage, last_words }, output))
}

/// Makes the scratch folder with its files, and the program's standard input.
fn unpack(request: &Request, bytes: &mut impl Read) -> io::Result<(Scratch, File)> {
    let scratch = Scratch::create(Path::new(&request.scratch))?;
    let stdin = scratch.hold(bytes, request.stdin_length)?;
    for (name, length) in &request.file_lengths {
        scratch.store(name, bytes, *length)?;
    }
    Ok((scratch, stdin))
}

/// A program under way.
struct Run {
    tree: Tree,
    stdout: Capture,
    stderr: Capture,
    /// Readable whenever a child has ended.
    deaths: UnixStream,
    peak_memory: u64,
}

impl Run {
    fn start(request: &Request, scratch: &Scratch, stdin: File) -> io::Result<Self> {
        let (deaths, on_death) = UnixStream::pair()?;
        deaths.set_nonblocking(true)?;
        signal_hook::low_level::pipe::register(SIGCHLD, on_death)?;
        let (program, arguments) = request.argv.split_first().ok_or(Errno::INVAL)?;
        let Limits { memory, output, .. } = request.limits;
        let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
        // Left alone, a JVM sizes its heap by the machine, and lets garbage run past our limit.
        let java_options = format!("-Xmx{}m -XX:-UsePerfData", ((memory >> 20) * 3 / 4).max(8));
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(scratch.path())
            .env_clear()
            .env("PATH", super::command::search_path())
            .envs([("HOME", scratch.path()), ("TMPDIR", scratch.path())])
            .envs([("LANG", "C.UTF-8"), ("JAVA_TOOL_OPTIONS", &java_options)])
            .stdin(stdin)
            .stdout(stdout_end)
            .stderr(stderr_end);
        let resources = vec![
            (Resource::Core, 0),
            (Resource::Stack, memory.clamp(8 << 20, LARGEST_STACK)),
            (Resource::Fsize, output.max(SMALLEST_FILE_LIMIT)),
        ];
        let (stdout, stderr) = (Capture::new(stdout)?, Capture::new(stderr)?);
        Ok(Self { tree: Tree::start(command, resources)?, stdout, stderr, deaths, peak_memory: 0 })
    }

    /// Waits until the program ends or passes a limit. Fails if solverd goes first.
    fn watch(&mut self, limits: Limits) -> io::Result<Ending> {
        let started = Instant::now();
        let (mut sampled, mut last_sample) = (started, 0);
        loop {
            self.wait_for_news()?;
            self.stdout.read_some()?;
            self.stderr.read_some()?;
            self.stderr.keep_last(LAST_BYTES);
            if sampled.elapsed() >= SAMPLE_EVERY {
                // Between `vfork` and `exec` a child shows all of its parent's memory once more,
                // so a level counts when two samples in a row reach it.
                let sample = self.tree.memory();
                self.peak_memory = self.peak_memory.max(sample.min(last_sample));
                (sampled, last_sample) = (Instant::now(), sample);
            }
            if let Some(status) = self.tree.status() {
                let signal = status.terminating_signal().map(Ending::Signal);
                return Ok(signal.unwrap_or(Ending::Exit(status.exit_status().unwrap_or(-1))));
            } else if self.stdout.bytes.len() as u64 > limits.output {
                return Ok(Ending::OverOutput);
            } else if self.peak_memory > limits.memory {
                return Ok(Ending::OverMemory);
            } else if started.elapsed() > limits.time {
                return Ok(Ending::OverTime);
            }
        }
    }

    fn wait_for_news(&mut self) -> io::Result<()> {
        let lifeline = io::stdin();
        let mut sources =
            vec![PollFd::new(&lifeline, PollFlags::IN), PollFd::new(&self.deaths, PollFlags::IN)];
        let pipes = self.stdout.pipe.iter().chain(&self.stderr.pipe);
        sources.extend(pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        match poll(&mut sources, Timespec::try_from(SAMPLE_EVERY).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        if !sources[0].revents().is_empty() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let _ = self.deaths.read(&mut [0; 256]);
        Ok(())
    }

    /// Kills what is left, and returns the output, the end of standard error and the usage.
    fn finish(self) -> io::Result<(Vec<u8>, Vec<u8>, Usage)> {
        let Self { tree, mut stdout, mut stderr, peak_memory, .. } = self;
        drop(tree);
        while stdout.read_some()? | stderr.read_some()? {}
        stderr.keep_last(LAST_BYTES);
        // The kernel's own record has the peaks that fell between two samples.
        let (cpu_time, largest_process) = spent_by_children();
        let usage = Usage { cpu_time, peak_memory_bytes: peak_memory.max(largest_process) };
        Ok((stdout.bytes, stderr.bytes, usage))
    }
}

/// What has come out of a pipe so far.
struct Capture {
    /// `None` after its end.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Capture {
    fn new(pipe: PipeReader) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok(Self { pipe: Some(pipe), bytes: Vec::new() })
    }

    /// Reads once without waiting, and tells whether there was anything.
    fn read_some(&mut self) -> io::Result<bool> {
        let Some(pipe) = &self.pipe else { return Ok(false) };
        self.bytes.reserve(1 << 16);
        match rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut self.bytes)) {
            Ok(0) => self.pipe = None,
            Ok(_) => return Ok(true),
            Err(Errno::AGAIN) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(false)
    }

    fn keep_last(&mut self, count: usize) {
        self.bytes.drain(..self.bytes.len().saturating_sub(count));
    }
}

fn last_lines(text: &[u8]) -> Vec<String> {
    let lines = text.rsplit(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    let said = lines.filter(|line| !line.is_empty() && !line.starts_with(b"Picked up JAVA_TOOL"));
    let show = |line: &[u8]| line.split(|&byte| byte == b'\t').map(printable).collect::<Vec<_>>();
    let mut lines: Vec<_> = said.take(LAST_LINES).map(|line| show(line).join("    ")).collect();
    lines.reverse();
    lines
}
