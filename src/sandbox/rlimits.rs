//! The limits that solverd has inherited from whoever started it, and whether they are too low.
//!
//! A soft limit is simply raised. A hard one cannot be, so a run that meets it has no verdict.

use std::io;

use bytesize::ByteSize;
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::command::Limits;

/// With fewer, a supervisor could start a program and then fail to open the files that measure it.
pub(super) const FEWEST_OPEN_FILES: u64 = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inherited {
    Processes,
    OpenFiles,
    Stack,
    AddressSpace,
    Data,
    FileSize,
    CpuTime,
}

impl Inherited {
    pub(super) const ALL: [Self; 7] = [
        Self::Processes,
        Self::OpenFiles,
        Self::Stack,
        Self::AddressSpace,
        Self::Data,
        Self::FileSize,
        Self::CpuTime,
    ];

    /// The resource, its name, its option of `ulimit`, and its name in a systemd unit.
    fn row(self) -> (Resource, &'static str, char, &'static str) {
        match self {
            Self::Processes => (Resource::Nproc, "processes", 'u', "NPROC"),
            Self::OpenFiles => (Resource::Nofile, "open files", 'n', "NOFILE"),
            Self::Stack => (Resource::Stack, "the stack", 's', "STACK"),
            Self::AddressSpace => (Resource::As, "address space", 'v', "AS"),
            Self::Data => (Resource::Data, "data", 'd', "DATA"),
            Self::FileSize => (Resource::Fsize, "file size", 'f', "FSIZE"),
            Self::CpuTime => (Resource::Cpu, "CPU time", 't', "CPU"),
        }
    }

    /// The hard limit, if there is one.
    pub(super) fn hard(self) -> Option<u64> {
        getrlimit(self.row().0).maximum
    }

    /// Whether a program that keeps to `limits` could meet it.
    pub(super) fn is_low(self, limits: Limits) -> bool {
        let needed = match self {
            // There must be room for solverd and its supervisors too.
            Self::Processes => (Limits::THREADS + Limits::PROCESSES) as u64,
            Self::OpenFiles => Limits::OPEN_FILES,
            Self::Stack => limits.stack(),
            // Runtimes reserve far more than they use.
            Self::AddressSpace | Self::Data => u64::MAX,
            Self::FileSize => limits.file_size(),
            Self::CpuTime => limits.cpu_time.unwrap_or(limits.time).as_secs().saturating_add(2),
        };
        self.hard().is_some_and(|hard| hard < needed)
    }

    pub(super) fn raise(self) {
        let maximum = self.hard();
        let _ = setrlimit(self.row().0, Rlimit { current: maximum, maximum });
    }

    /// Its name and value, and how to raise it.
    pub(super) fn advice(self) -> String {
        let (_, name, option, key) = self.row();
        let value = self.hard().map_or("unlimited".into(), |hard| match self {
            Self::Processes | Self::OpenFiles => hard.to_string(),
            Self::CpuTime => format!("{hard} s"),
            _ => ByteSize(hard).to_string(),
        });
        format!(
            "the hard limit on {name} is {value}; raise it with `ulimit -H{option}` as root, \
             or with `Limit{key}=` in a service"
        )
    }
}

/// Why no process or thread could be started, and what to do.
pub(super) fn no_more_processes() -> String {
    match super::cgroup::task_limit() {
        Some(most) if Inherited::Processes.hard().is_none_or(|hard| most <= hard) => format!(
            "the cgroup's limit on processes and threads (`pids.max`) is {most}; raise it with \
             `TasksMax=` in a service, or with `--pids-limit` in a container"
        ),
        _ => Inherited::Processes.advice(),
    }
}

/// What is wrong with each limit that a program which keeps to `limits` could meet.
pub(crate) fn low_limits(limits: Limits) -> Vec<String> {
    let is_root = rustix::process::getuid().is_root();
    let binds =
        |limit: &Inherited| limit.is_low(limits) && !(is_root && *limit == Inherited::Processes);
    let mut low: Vec<_> = Inherited::ALL.into_iter().filter(binds).map(Inherited::advice).collect();
    if super::cgroup::task_limit().is_some_and(|most| most < Limits::THREADS as u64) {
        low.push(no_more_processes());
    }
    low.dedup();
    low
}

/// An error that says that the machine has run short of something.
pub(super) fn shortage(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::QuotaExceeded, reason)
}

pub(super) fn is_shortage(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::QuotaExceeded
}

/// Names the limit behind a bare error number.
pub(super) fn explain(error: io::Error) -> io::Error {
    shortage(match Errno::from_io_error(&error) {
        Some(Errno::AGAIN) => format!("no process could be started: {}", no_more_processes()),
        Some(Errno::MFILE) => format!("too many open files: {}", Inherited::OpenFiles.advice()),
        Some(Errno::NFILE) => "the machine has too many open files; raise `fs.file-max`".into(),
        Some(Errno::FBIG) => format!("a file is too large: {}", Inherited::FileSize.advice()),
        Some(Errno::NOMEM) => {
            "the machine is out of memory; free some, or use fewer workers".into()
        }
        _ => return error,
    })
}
