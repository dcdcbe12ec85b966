//! What the kernel knows about a file beyond its metadata.

use std::os::fd::{AsFd, AsRawFd};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Whether some process is known to have `file` open for writing.
///
/// The kernel refuses a read lease while one does. It tells only the file's owner and holders of
/// `CAP_LEASE`; others get `false`. Call [`ignore_file_signals`] first.
pub(crate) fn has_writer(file: impl AsFd) -> bool {
    // SAFETY: the descriptor is open, and this command takes a plain integer.
    let lease =
        |kind: i32| unsafe { libc::fcntl(file.as_fd().as_raw_fd(), libc::F_SETLEASE, kind) };
    if lease(libc::F_RDLCK) == 0 {
        // A writer that comes now is blocked until we let go.
        lease(libc::F_UNLCK);
        return false;
    }
    std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
}

/// Keeps a writer that meets our lease, or a limit on file sizes, from killing the process.
pub(crate) fn ignore_file_signals() {
    for signal in [libc::SIGIO, libc::SIGXFSZ] {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

/// Allows as many open files as may be, since each worker needs several.
pub(crate) fn raise_open_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(1 << 14);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

/// Whether `file` is on a file system that uses this machine's clock, and that `syncfs` flushes.
pub(crate) fn is_local(file: impl AsFd) -> bool {
    const ZFS: u32 = 0x2fc1_2fc1;
    let local = [
        libc::EXT4_SUPER_MAGIC as u32,
        libc::XFS_SUPER_MAGIC as u32,
        libc::BTRFS_SUPER_MAGIC as u32,
        libc::F2FS_SUPER_MAGIC as u32,
        libc::TMPFS_MAGIC as u32,
        libc::OVERLAYFS_SUPER_MAGIC as u32,
        ZFS,
    ];
    rustix::fs::fstatfs(file).is_ok_and(|system| local.contains(&(system.f_type as u32)))
}
