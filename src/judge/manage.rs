//! Runs a manager and the processes of a solution, which talk over named pipes.
//!
//! The pipes are real ones, and nobody else holds them open. So each side sees the other close its
//! end, and opens them in whatever order it would on its own judge.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, unbounded};
use rustix::fs::{CWD, FileType, Mode, OFlags, mknodat, open};

use super::interact::BUSY_INTERACTOR;
use super::pass::Pass;
use super::test_run::{Cost, Decided};
use crate::checking::{Assessment, JuryExecutable};
use crate::package::{Managed, Verdict};
use crate::protocol::Callable;
use crate::sandbox::{Cancellation, Command, Ending, Finished, Limits, Scratch, Streams};

/// A manager has the test under this name, and as its standard input.
const INPUT: &str = "input.txt";

/// How often a side is woken that may wait to open a pipe whose other side has ended.
const WAKE_EVERY: Duration = Duration::from_millis(5);

/// What came of one test.
pub(super) struct Management {
    pub(super) decided: Decided,
    pub(super) cost: Cost,
    /// What the manager has printed, if that is for a checker and all has gone well so far.
    pub(super) output: Option<Vec<u8>>,
}

/// One process of the solution, with its pipes.
struct Process {
    number: usize,
    scratch: Scratch,
    /// The names of the pipes from it and to it, which are the same in its folder and the manager's.
    names: [String; 2],
    /// The same pipes in a folder that no program can change.
    paths: [PathBuf; 2],
}

/// How all the programs have ended.
struct Endings {
    manager: Finished,
    processes: Vec<Finished>,
    /// The first process that has failed. The others were then stopped.
    culprit: Option<usize>,
}

pub(super) fn manage(
    mut pass: Pass,
    managed: Managed,
    manager: &JuryExecutable,
) -> io::Result<Management> {
    if !managed.shares_time {
        pass.limits.time *= managed.processes as u32;
    }
    let (mut scratch, mut command) = prepare(pass, managed, manager)?;
    let mut endings = converse(pass, managed, &command, &scratch)?;
    let was_idle =
        endings.culprit.is_some_and(|it| endings.processes[it].ending == Ending::OverTime);
    if was_idle && endings.manager.usage.cpu_time > BUSY_INTERACTOR {
        pass.limits.time += pass.rules.jury_limits.time;
        (scratch, command) = prepare(pass, managed, manager)?;
        endings = converse(pass, managed, &command, &scratch)?;
    }
    let callable = Callable { command: &command, protocol: &*manager.spec.protocol, flags: &[] };
    let ruled =
        Decided::by("manager", Assessment::Ruled(callable.ruling(&endings.manager, &scratch)?));
    Ok(endings.blame(pass, managed, ruled))
}

/// The manager's folder and its command.
fn prepare(
    pass: Pass,
    managed: Managed,
    manager: &JuryExecutable,
) -> io::Result<(Scratch, Command)> {
    let (scratch, limits) = (Scratch::new()?, pass.rules.jury_limits);
    scratch.copy(INPUT, pass.input)?;
    manager.executable.link_files(&scratch)?;
    // It waits for the solution, and must outlast it.
    let mut command =
        manager.executable.command(Limits { time: limits.time + pass.limits.time, ..limits });
    // A solution that ends early must not kill the manager.
    let (mut shell, mut script) = ("/bin/sh", "trap '' PIPE; exec \"$@\"".to_owned());
    command
        .argv
        .extend(managed.manager_takes_descriptors.then(|| managed.processes.to_string().into()));
    for number in 0..managed.processes {
        let [from, to] = pipe_names(number);
        if managed.manager_takes_descriptors {
            let (reads, writes) = (3 + 2 * number, 4 + 2 * number);
            script += &format!(" {reads}<{from} {writes}>{to}");
            command.argv.extend([reads, writes].map(|descriptor| descriptor.to_string().into()));
            // A plain shell knows only descriptors of one digit.
            shell = if writes > 9 { "/bin/bash" } else { shell };
        } else {
            command.argv.extend([from, to].map(Into::into));
        }
    }
    Ok((scratch, command.wrapped(&[shell, "-c", &script, "sh"])))
}

fn pipe_names(process: usize) -> [String; 2] {
    ["from", "to"].map(|way| format!("{way}-solution-{process}"))
}

fn converse(
    pass: Pass,
    managed: Managed,
    manager: &Command,
    scratch: &Scratch,
) -> io::Result<Endings> {
    let pipes = Scratch::new()?;
    let processes = (0..managed.processes).map(|number| Process::new(number, &pipes, scratch));
    let processes = processes.collect::<io::Result<Vec<_>>>()?;
    let dismissal = Cancellation::new()?;
    let (culprit, (ended, endings)) = (OnceLock::new(), unbounded());

    thread::scope(|scope| {
        let (dismissal, culprit) = (&dismissal, &culprit);
        // `None` stands for the manager.
        let sides = [None].into_iter().chain(processes.iter().map(Some));
        let start = |process: Option<&'_ Process>| {
            let (ended, number, processes) =
                (ended.clone(), process.map(|it| it.number), &processes);
            thread::Builder::new().spawn_scoped(scope, move || {
                let finished = match number {
                    Some(number) => processes[number].run(pass, managed, dismissal),
                    None => scratch.open(INPUT).and_then(|input| {
                        pass.launcher.run_until(
                            manager,
                            scratch,
                            Streams::reading(input),
                            &[dismissal, pass.cancellation],
                        )
                    }),
                };
                let has_failed = |finished| number.is_some() && pass.failure(finished).is_some();
                if finished.as_ref().map_or(true, has_failed) {
                    culprit.get_or_init(|| number);
                    // A broken pipe means that the manager is about to say why.
                    if !finished.as_ref().is_ok_and(|it| it.ending == Ending::Signal(libc::SIGPIPE))
                    {
                        dismissal.raise();
                    }
                }
                let _ = ended.send(number);
                finished
            })
        };
        let threads: Vec<_> = sides.map(start).collect();
        drop(ended);
        let is_short_of_threads = threads.iter().any(Result::is_err);
        if is_short_of_threads {
            dismissal.raise();
        }

        let mut gone = Vec::new();
        loop {
            match endings.recv_timeout(WAKE_EVERY) {
                Ok(number) => gone.push(number),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let is_left = |process: &&Process| {
                is_short_of_threads || gone.contains(&None) || gone.contains(&Some(process.number))
            };
            processes.iter().filter(is_left).for_each(Process::wake);
        }
        let mut processes =
            threads.into_iter().map(|thread| join(thread?)).collect::<io::Result<Vec<_>>>()?;
        Ok(Endings {
            manager: processes.remove(0),
            processes,
            culprit: culprit.get().copied().flatten(),
        })
    })
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Process {
    fn new(number: usize, pipes: &Scratch, manager: &Scratch) -> io::Result<Self> {
        let (scratch, names) = (Scratch::new()?, pipe_names(number));
        let paths = names.each_ref().map(|name| pipes.path().join(name));
        for (name, path) in names.iter().zip(&paths) {
            mknodat(CWD, path, FileType::Fifo, Mode::RUSR | Mode::WUSR, 0)?;
            [&scratch, manager]
                .iter()
                .try_for_each(|it| fs::hard_link(path, it.path().join(name)))?;
        }
        Ok(Self { number, scratch, names, paths })
    }

    fn run(&self, pass: Pass, managed: Managed, dismissal: &Cancellation) -> io::Result<Finished> {
        let (mut command, [from, to]) = (pass.command_in(&self.scratch)?, &self.names);
        let streams = if managed.solution_opens_pipes {
            command.argv.extend([to, from].map(Into::into));
            Streams::default()
        } else {
            self.open_pipes()?
        };
        command.argv.extend(managed.is_numbered.then(|| self.number.to_string().into()));
        pass.launcher.run_until(&command, &self.scratch, streams, &[dismissal, pass.cancellation])
    }

    /// Waits until the manager has opened both, in either order.
    fn open_pipes(&self) -> io::Result<Streams> {
        let open = |path: &PathBuf, access| open(path, access | OFlags::CLOEXEC, Mode::empty());
        let [from, to] = &self.paths;
        let (stdout, stdin): (OwnedFd, OwnedFd) = thread::scope(|scope| {
            let stdout =
                thread::Builder::new().spawn_scoped(scope, || open(from, OFlags::WRONLY))?;
            let stdin = open(to, OFlags::RDONLY);
            io::Result::Ok((join(stdout)?, stdin?))
        })?;
        Ok(Streams { stdin: Some(stdin), stdout: Some(stdout) })
    }

    /// Lets whoever waits to open one of its pipes go on, and find the other end closed.
    fn wake(&self) {
        for path in &self.paths {
            let _ = open(path, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
        }
    }
}

impl Endings {
    /// A solution that has failed or passed a limit gets that verdict, and otherwise the manager's.
    fn blame(self, pass: Pass, managed: Managed, ruled: Decided) -> Management {
        let Self { manager, mut processes, culprit } = self;
        let mut cost = processes.iter().map(Cost::of).fold(Cost::default(), Cost::max);
        if managed.shares_time {
            cost.cpu_time = processes.iter().map(|process| process.usage.cpu_time).sum();
        }
        let has_ended_well = manager.ending == Ending::Exit(0);
        // The manager stops listening when it has seen enough. Whether a last write comes before or
        // after that is a race, which must not decide the verdict.
        let has_ruled = has_ended_well || ruled.verdict == Verdict::WrongAnswer;
        let is_excused =
            |process: &Finished| has_ruled && process.ending == Ending::Signal(libc::SIGPIPE);
        processes[culprit.unwrap_or(0)].usage.cpu_time = cost.cpu_time;
        let in_order =
            culprit.into_iter().chain(0..processes.len()).map(|number| &processes[number]);
        let failure = in_order
            .filter(|process| !is_excused(process))
            .find_map(|process| pass.failure(process));
        match failure {
            Some(decided) => Management { decided, cost, output: None },
            None if manager.ending == Ending::Exit(128 + libc::SIGPIPE) => {
                let decided =
                    Decided::wrong("it ended while the manager still waited for it".to_owned());
                Management { decided, cost, output: None }
            }
            None if managed.is_checked && has_ended_well => {
                Management { decided: Decided::ACCEPTED, cost, output: Some(manager.stdout) }
            }
            None => Management { decided: ruled, cost, output: None },
        }
    }
}
