//! Starts, measures and ends a tree of processes, with no need for root or cgroups.
//!
//! The calling process adopts every orphan below it, so neither `setsid` nor a double fork leaves
//! the tree. It must have no other children.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{fs, io, mem, ptr, thread};

use rustix::io::Errno;
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions, WaitStatus};

/// A program and everything that it has started. Dropping it kills them all.
pub(crate) struct Tree {
    root: Pid,
    status: Option<WaitStatus>,
}

impl Tree {
    /// Starts `command` in a session of its own, with default signals, no inherited capabilities,
    /// and `limits` as far as the hard limits allow.
    pub(crate) fn start(mut command: Command, limits: Vec<(Resource, u64)>) -> io::Result<Self> {
        process::set_child_subreaper(Some(process::getpid()))?;
        // A set-user-ID child would be beyond the reach of our signals.
        rustix::thread::set_no_new_privs(true)?;
        // Only a kernel that has no ambient capabilities refuses.
        let _ = rustix::thread::clear_ambient_capability_set();
        let prepare = move || {
            process::setsid()?;
            process::set_parent_process_death_signal(Some(Signal::KILL))?;
            restore_signals();
            for &(resource, limit) in &limits {
                let maximum = process::getrlimit(resource).maximum;
                let current = Some(limit.min(maximum.unwrap_or(u64::MAX)));
                process::setrlimit(resource, Rlimit { current, maximum })?;
            }
            Ok(())
        };
        // SAFETY: `prepare` only makes system calls; it neither allocates nor takes a lock.
        let child = unsafe { command.pre_exec(prepare) }.spawn()?;
        Ok(Self { root: Pid::from_child(&child), status: None })
    }

    /// The program's id, which is also that of its process group.
    pub(crate) fn root(&self) -> Pid {
        self.root
    }

    /// How the program itself ended, once it has.
    pub(crate) fn status(&mut self) -> Option<WaitStatus> {
        self.reap();
        self.status
    }

    /// The bytes that the tree holds in RAM now. A page that its members share counts once.
    pub(crate) fn memory(&self) -> u64 {
        let mut members = children(process::getpid());
        let mut visited = 0;
        while let Some(&member) = members.get(visited) {
            members.extend(children(member));
            visited += 1;
        }
        let resident = |pid| field(pid, "status", "VmRSS:");
        // The kernel walks every page to work this out, so a lone process is spared it.
        let share = |pid| field(pid, "smaps_rollup", "Pss:").or_else(|| resident(pid));
        let kibibytes = match members[..] {
            [only] => resident(only).unwrap_or(0),
            _ => members.into_iter().filter_map(share).sum(),
        };
        kibibytes << 10
    }

    /// Collects those that have ended, and tells whether any child is left.
    fn reap(&mut self) -> bool {
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.root => self.status = Some(status),
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // Only our own children's ids cannot be reused under us. Each round's orphans are the
        // children of the next, and a signal to a whole group outruns a fork loop.
        while self.reap() {
            for child in children(process::getpid()) {
                let _ = process::getpgid(Some(child)).map(kill_group);
                let _ = process::kill_process(child, Signal::KILL);
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Kills a process group, if it is still there.
pub(crate) fn kill_group(group: Pid) {
    let _ = process::kill_process_group(group, Signal::KILL);
}

/// The total CPU time of the descendants that have ended, and the most bytes that one of them held.
pub(crate) fn spent_by_children() -> (Duration, u64) {
    // SAFETY: all zeroes is a valid `rusage`, and the call writes to nothing else.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    (time(usage.ru_utime) + time(usage.ru_stime), (usage.ru_maxrss as u64) << 10)
}

/// An ignored or blocked signal would stay so in the program.
fn restore_signals() {
    // SAFETY: these calls are async-signal-safe, install no handler, and get a set that
    // `sigemptyset` has filled in.
    unsafe {
        for signal in 1..=libc::SIGSYS {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none: libc::sigset_t = mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, ptr::null_mut());
    }
}

fn children(parent: Pid) -> Vec<Pid> {
    if fs::exists("/proc/thread-self/children").unwrap_or(false) {
        listed_children(parent)
    } else {
        searched_children(parent)
    }
}

fn listed_children(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().filter_map(parse_pid).collect()
}

/// The slow way, for a kernel that was built without those lists.
fn searched_children(parent: Pid) -> Vec<Pid> {
    let parent = u64::try_from(parent.as_raw_pid()).ok();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let everyone = entries.filter_map(|entry| parse_pid(entry.file_name().to_str()?));
    everyone.filter(|&pid| field(pid, "status", "PPid:") == parent).collect()
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

/// The number after `label` in one of a process's files under `/proc`.
fn field(pid: Pid, file: &str, label: &str) -> Option<u64> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let value = text.lines().find_map(|line| line.strip_prefix(label))?;
    value.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::process::Stdio;

    use super::*;

    #[test]
    fn the_search_finds_a_child_as_the_kernels_list_does() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let (us, it) = (process::getpid(), Pid::from_child(&child));
        assert!(children(us).contains(&it) && searched_children(us).contains(&it));
        assert!(children(it).is_empty() && searched_children(it).is_empty());
        child.wait().unwrap();
    }
}
