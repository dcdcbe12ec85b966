//! Gives a supervisor and its programs their own process ids, `/proc`, mounts, network and IPC.
//!
//! The supervisor becomes process 1 there, so the kernel kills every program when it dies.

use std::{fs, io};

use rustix::mount::{MountFlags, mount};
use rustix::process::{Signal, getegid, geteuid, set_parent_process_death_signal};

use crate::sys::confine;

/// Returns in a child. The process that called it waits for that child, and then exits.
pub(super) fn enter() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    confine::unshare_namespaces()?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    confine::continue_in_a_child()?;
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    Ok(mount("proc", "/proc", "proc", flags, None)?)
}

/// Has the next run's process ids begin where this one's did, so that they carry no message.
pub(super) fn restart_process_ids() {
    // A kernel that was built without checkpoints lacks the file.
    let _ = fs::write("/proc/sys/kernel/ns_last_pid", "1");
}
