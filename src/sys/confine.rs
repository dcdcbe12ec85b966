//! Landlock's version, and namespaces. These are for a supervisor, which has only one thread.

use std::ffi::CString;
use std::path::Path;
use std::{io, ptr};

use rustix::process::{Pid, WaitOptions, waitpid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

/// The version of Landlock's interface, or less than 1 if it cannot be used.
pub(crate) fn landlock_version() -> i32 {
    const VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory and makes nothing.
    unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<()>(), 0, VERSION) as i32
    }
}

/// Enters new user, mount, network and IPC namespaces, and makes a PID namespace for children.
pub(crate) fn unshare_namespaces() -> io::Result<()> {
    use UnshareFlags as Flags;
    let flags = Flags::NEWUSER | Flags::NEWNS | Flags::NEWNET | Flags::NEWIPC | Flags::NEWPID;
    // SAFETY: the table of descriptors is not among the things that are unshared.
    Ok(unsafe { unshare_unsafe(flags) }?)
}

/// Makes the mount at `path` read-only, with all the mounts below it.
pub(crate) fn make_read_only(path: &Path) -> io::Result<()> {
    const READ_ONLY: u64 = 1;
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    // The attributes to set and to clear, the propagation, and a user namespace.
    let change: [u64; 4] = [READ_ONLY, 0, 0, 0];
    let (folder, flags, size) = (libc::AT_FDCWD, libc::AT_RECURSIVE, size_of_val(&change));
    // SAFETY: the call only reads the path and `size` bytes of `change`.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, folder, path.as_ptr(), flags, &change, size)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Forks and returns in the child. The parent waits for it, and then exits.
pub(crate) fn continue_in_a_child() -> io::Result<()> {
    // SAFETY: the caller has one thread, so the child is a whole copy of it.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => Ok(()),
        child => {
            let _ =
                rustix::io::retry_on_intr(|| waitpid(Pid::from_raw(child), WaitOptions::empty()));
            std::process::exit(0)
        }
    }
}
