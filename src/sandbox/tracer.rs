//! Decides on the system calls that are harmless only with some targets.
//!
//! It lets a program signal its own processes, change modes and times in its own folder, and have a
//! bounded number of children. The kernel also kills every traced process when its tracer dies.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps};
use rustix::io::Errno;
use rustix::process::{Pid, getpgid};

use super::calls::{FORKS, METADATA, SIGNALS};
use super::command::Limits;
use super::tree;
use crate::sys::trace::{self, Call, Stop};

pub(super) struct Tracer<'a> {
    scratch: &'a Path,
    /// The kernel's record of the program's peak starts at this, which is the supervisor's own.
    /// It is `None` until the first stop.
    inherited_peak: Option<u64>,
    /// The most that one of the program's processes has held by its own account.
    own_peak: u64,
    /// Never less than there are. They are counted again only when one reaches its limit.
    processes: usize,
    threads: usize,
    /// Whether the program has asked for more memory than the machine has.
    pub(super) asked_for_too_much: bool,
}

enum Decision {
    Allow,
    /// The call is not made, and this is its result.
    Answer(Result<(), Errno>),
}

const DENY: Decision = Decision::Answer(Err(Errno::PERM));

impl<'a> Tracer<'a> {
    pub(super) fn new(scratch: &'a Path) -> Self {
        Self {
            scratch,
            inherited_peak: None,
            own_peak: 0,
            processes: 1,
            threads: 1,
            asked_for_too_much: false,
        }
    }

    /// Deals with a thread that has stopped with this `wait` status, and lets it go on.
    pub(super) fn resume(&mut self, thread: Pid, status: i32, peak_memory: u64) {
        // The first stop comes right after `exec`, before the program has run at all.
        if self.inherited_peak.is_none() {
            self.inherited_peak = Some(peak_memory);
            // This is how an `exec` ends that finds no room for the program's static data.
            self.asked_for_too_much = matches!(Stop::of(status), Stop::Signal(libc::SIGSEGV));
            trace::follow_children(thread);
            return trace::resume(thread, 0);
        }
        match Stop::of(status) {
            Stop::Signal(signal) => return trace::resume(thread, signal),
            Stop::Call => match trace::call(thread).map_or(DENY, |call| self.decide(thread, &call))
            {
                Decision::Allow => {}
                Decision::Answer(result) => trace::skip_call(thread, result),
            },
            Stop::Exit => self.own_peak = self.own_peak.max(tree::peak_memory(thread)),
            Stop::Other => {}
        }
        trace::resume(thread, 0);
    }

    /// The program's own share of a peak that the kernel has `recorded` for one of its processes.
    pub(super) fn own_share(&self, recorded: u64) -> u64 {
        if Some(recorded) > self.inherited_peak { recorded } else { self.own_peak }
    }

    fn decide(&mut self, thread: Pid, call: &Call) -> Decision {
        let [first, _, third, ..] = call.arguments;
        let allow_if = |is_allowed| if is_allowed { Decision::Allow } else { DENY };
        match call.number {
            libc::SYS_clone if first & libc::CLONE_THREAD as u64 != 0 => self.admit(0),
            number if FORKS.contains(&number) => self.admit(1),
            libc::SYS_kill if first as i32 <= 0 => allow_if(is_own_group(first as i32)),
            libc::SYS_prlimit64 | libc::SYS_sched_setscheduler => {
                allow_if(first == 0 || is_own_thread(first as i32))
            }
            number if SIGNALS.contains(&number) => allow_if(is_own_thread(first as i32)),
            number if METADATA.contains(&number) => {
                Decision::Answer(self.set_metadata(thread, call))
            }
            // It takes room faster than the meter can see, and programs do without on this error.
            libc::SYS_fallocate => Decision::Answer(Err(Errno::OPNOTSUPP)),
            libc::SYS_mmap => {
                self.asked_for_too_much |= third & libc::PROT_WRITE as u64 != 0;
                Decision::Allow
            }
            _ => DENY,
        }
    }

    /// Decides on one more thread, which is also that many more `processes`.
    fn admit(&mut self, processes: usize) -> Decision {
        let has_room = |tracer: &Self| {
            tracer.processes + processes <= Limits::PROCESSES && tracer.threads < Limits::THREADS
        };
        if !has_room(self) {
            let members = tree::members();
            self.processes = members.len();
            self.threads = members.iter().map(|member| member.threads.len()).sum();
        }
        if !has_room(self) {
            return Decision::Answer(Err(Errno::AGAIN));
        }
        self.processes += processes;
        self.threads += 1;
        Decision::Allow
    }

    /// Makes the change on the program's behalf. If the program made it after our check, another of
    /// its threads could swap the path in between.
    fn set_metadata(&self, thread: Pid, call: &Call) -> Result<(), Errno> {
        let [a, b, c, ..] = call.arguments;
        let (folder, path, value) = match call.number {
            libc::SYS_fchmod => (a as i32, 0, b),
            libc::SYS_fchmodat | libc::SYS_utimensat => (a as i32, b, c),
            _ => (libc::AT_FDCWD, a, b),
        };
        let memory = File::open(format!("/proc/{thread}/mem")).map_err(|_| Errno::PERM)?;
        let file = self.open_inside(&target(thread, &memory, folder, path)?)?;
        if call.number == libc::SYS_utimensat {
            rustix::fs::utimensat(CWD, path_of(&file), &times(&memory, value)?, AtFlags::empty())
        } else {
            rustix::fs::chmod(path_of(&file), Mode::from_raw_mode(value as u32 & 0o777))
        }
    }

    fn open_inside(&self, path: &Path) -> Result<OwnedFd, Errno> {
        let file = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let real = fs::read_link(path_of(&file)).map_err(|_| Errno::PERM)?;
        let is_inside = real.starts_with(self.scratch) && real != self.scratch;
        if is_inside { Ok(file) } else { Err(Errno::PERM) }
    }
}

fn is_own_thread(id: i32) -> bool {
    let mut threads = tree::members().into_iter().flat_map(|member| member.threads);
    threads.any(|thread| thread.as_raw_pid() == id)
}

/// `target` is 0 for the caller's group, -1 for every process, or else minus a group's id.
fn is_own_group(target: i32) -> bool {
    let mut groups = tree::members().into_iter().filter_map(|member| getpgid(Some(member.id)).ok());
    target == 0 || (target != -1 && groups.any(|group| -group.as_raw_pid() == target))
}

/// The file that a thread means by a descriptor and the address of a path, which may be 0.
fn target(thread: Pid, memory: &File, folder: i32, address: u64) -> Result<PathBuf, Errno> {
    let own = PathBuf::from(format!("/proc/{thread}"));
    let base =
        own.join(if folder == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{folder}") });
    if address == 0 {
        return Ok(base);
    }
    let mut bytes = [0; libc::PATH_MAX as usize];
    let length = memory.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
    let end = memchr::memchr(0, &bytes[..length]).ok_or(Errno::NAMETOOLONG)?;
    let path = Path::new(OsStr::from_bytes(&bytes[..end]));
    Ok(path.strip_prefix("/proc/self").map_or_else(|_| base.join(path), |rest| own.join(rest)))
}

/// The two times at `address`, or the present if that is 0.
fn times(memory: &File, address: u64) -> Result<Timestamps, Errno> {
    let mut fields = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW].map(i64::to_ne_bytes);
    if address != 0 {
        memory.read_exact_at(fields.as_flattened_mut(), address).map_err(|_| Errno::FAULT)?;
    }
    let [a, b, c, d] = fields.map(i64::from_ne_bytes);
    let time = |tv_sec, tv_nsec| Timespec { tv_sec, tv_nsec };
    Ok(Timestamps { last_access: time(a, b), last_modification: time(c, d) })
}

fn path_of(file: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}
