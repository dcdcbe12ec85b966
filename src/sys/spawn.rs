//! Waits for processes and measures them. These are for a supervisor, which has only one thread.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;
use std::{fs, io, mem};

use rustix::process::{Pid, WaitOptions, waitpid};

/// What `wait` has to say.
pub(crate) enum Change {
    Ended {
        process: Pid,
        status: ExitStatus,
        peak_memory: u64,
    },
    /// Only a traced thread is reported as stopped.
    Stopped {
        thread: Pid,
        status: i32,
        peak_memory: u64,
    },
    None,
    NoChildren,
}

/// Collects one change without waiting. `before_end` sees a process that has ended, while its id
/// still means it.
pub(crate) fn next_change(before_end: impl FnOnce(Pid)) -> Change {
    const ANY: i32 = libc::WNOHANG | libc::__WALL;
    // SAFETY: all zeroes is a valid `siginfo_t`, and `waitid` fills in `si_pid` or leaves it 0.
    let (result, id, code) = unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        let result = libc::waitid(libc::P_ALL, 0, &mut info, ANY | libc::WEXITED | libc::WNOWAIT);
        (result, info.si_pid(), info.si_code)
    };
    let Some(process) = Pid::from_raw(id) else {
        return if result == 0 { Change::None } else { Change::NoChildren };
    };
    if code != libc::CLD_TRAPPED {
        before_end(process);
    }
    let mut status = 0;
    // SAFETY: all zeroes is a valid `rusage`, and the call writes only to its two arguments.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        (libc::wait4(id, &mut status, ANY, &mut usage), usage)
    };
    let peak_memory = (usage.ru_maxrss as u64) << 10;
    if waited != id {
        Change::None
    } else if libc::WIFSTOPPED(status) {
        Change::Stopped { thread: process, status, peak_memory }
    } else {
        Change::Ended { process, status: ExitStatus::from_raw(status), peak_memory }
    }
}

/// The `ioctl` that describes the process of a pidfd in 64 bytes.
pub(crate) const PIDFD_GET_INFO: u32 = 0xc040_ff0b;

/// How a process ended, once it has been waited for and if the kernel can tell.
pub(crate) fn ending_of(process: BorrowedFd) -> Option<ExitStatus> {
    #[repr(C)]
    struct Info {
        /// The fields that are wanted, and then those that were filled in.
        mask: u64,
        others: [u32; 13],
        status: i32,
    }
    const STATUS: u64 = 1 << 3;
    let mut info = Info { mask: STATUS, others: [0; 13], status: 0 };
    // SAFETY: the call writes at most the 64 bytes of `info`.
    let result = unsafe { libc::ioctl(process.as_raw_fd(), PIDFD_GET_INFO as _, &raw mut info) };
    (result == 0 && info.mask & STATUS != 0).then(|| ExitStatus::from_raw(info.status))
}

/// Whether `count` more processes can exist at once. Each ends as soon as it has started.
pub(crate) fn can_start(count: usize) -> bool {
    // SAFETY: the child does nothing but exit.
    let start = |_| unsafe {
        match libc::fork() {
            0 => libc::_exit(0),
            child => Pid::from_raw(child.max(0)),
        }
    };
    // A child counts against a limit until it has been waited for.
    let children: Vec<_> = (0..count).map_while(start).collect();
    for &child in &children {
        let _ = waitpid(Some(child), WaitOptions::empty());
    }
    children.len() == count
}

/// The CPU time of all the threads of `process`, without its children.
pub(crate) fn cpu_time_of(process: Pid) -> Option<Duration> {
    let mut clock = 0;
    // SAFETY: all zeroes is a valid `timespec`, and each call writes only to its last argument.
    unsafe {
        let mut time: libc::timespec = mem::zeroed();
        let is_read = libc::clock_getcpuclockid(process.as_raw_pid(), &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0;
        is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}

/// The total CPU time of the descendants that have been waited for.
pub(crate) fn cpu_time_of_children() -> Duration {
    // SAFETY: all zeroes is a valid `rusage`, and the call writes to nothing else.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    time(usage.ru_utime) + time(usage.ru_stime)
}

/// Keeps the descriptors that solverd's own parent left open from reaching a program.
pub(crate) fn close_inherited_on_exec() -> io::Result<()> {
    for entry in fs::read_dir("/proc/self/fd")? {
        if let Some(descriptor @ 3..) =
            entry?.file_name().to_str().and_then(|name| name.parse().ok())
        {
            // SAFETY: the call only sets a flag, and fails if the descriptor is not open.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}
