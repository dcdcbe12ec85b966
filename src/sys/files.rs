//! What the kernel knows about a file beyond its metadata.

use std::os::fd::{AsFd, AsRawFd};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CapabilitySet, capabilities};

/// The kinds of file system that need different handling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileSystem {
    /// It uses this machine's clock, only this machine writes to it, and `syncfs` flushes it.
    Local,
    Nfs,
    Smb,
    /// FAT, exFAT or NTFS, through a driver in the kernel.
    Windows,
    Fuse,
    Other,
}

impl FileSystem {
    pub(crate) fn of(file: impl AsFd) -> Self {
        rustix::fs::fstatfs(file)
            .map_or(Self::Other, |system| Self::from_magic(system.f_type as u32))
    }

    /// The numbers are those of statfs(2).
    fn from_magic(magic: u32) -> Self {
        const LOCAL: [u32; 7] = [
            libc::EXT4_SUPER_MAGIC as u32,
            libc::XFS_SUPER_MAGIC as u32,
            libc::BTRFS_SUPER_MAGIC as u32,
            libc::F2FS_SUPER_MAGIC as u32,
            libc::TMPFS_MAGIC as u32,
            libc::OVERLAYFS_SUPER_MAGIC as u32,
            0x2fc1_2fc1, // ZFS
        ];
        match magic {
            _ if LOCAL.contains(&magic) => Self::Local,
            0x6969 => Self::Nfs,
            0x517b | 0xff53_4d42 | 0xfe53_4d42 => Self::Smb,
            0x4d44 | 0x2011_bab0 | 0x5346_544e | 0x7366_746e => Self::Windows,
            0x6573_5546 => Self::Fuse,
            _ => Self::Other,
        }
    }
}

/// Whether `file` is on a [local](FileSystem::Local) file system.
pub(crate) fn is_local(file: impl AsFd) -> bool {
    FileSystem::of(file) == FileSystem::Local
}

/// Whether any process has a file open for writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writers {
    Present,
    Absent,
    Unknown,
}

/// Asks for a read lease, which the kernel refuses while `file` is open for writing.
///
/// It answers only the file's owner and holders of `CAP_LEASE`. Call [`ignore_file_signals`] first.
pub(crate) fn writers(file: impl AsFd) -> Writers {
    interpret_lease(try_lease(&file), FileSystem::of(&file))
}

/// Whether its [`writers`] are present. This is quicker to tell than whether they are absent.
pub(crate) fn has_writer(file: impl AsFd) -> bool {
    try_lease(&file).is_err() && writers(file) == Writers::Present
}

fn try_lease(file: impl AsFd) -> Result<(), Option<i32>> {
    // SAFETY: the descriptor is open, and this command takes a plain integer.
    let lease =
        |kind: i32| unsafe { libc::fcntl(file.as_fd().as_raw_fd(), libc::F_SETLEASE, kind) };
    if lease(libc::F_RDLCK) == 0 {
        // A writer that comes now is blocked until we let go.
        lease(libc::F_UNLCK);
        Ok(())
    } else {
        Err(std::io::Error::last_os_error().raw_os_error())
    }
}

fn interpret_lease(answer: Result<(), Option<i32>>, system: FileSystem) -> Writers {
    match (answer, system) {
        // These refuse the lease whenever the server has not delegated the file to this machine.
        (_, FileSystem::Nfs | FileSystem::Smb) => Writers::Unknown,
        (Err(Some(libc::EAGAIN)), _) => Writers::Present,
        (Ok(()), FileSystem::Local | FileSystem::Windows) => Writers::Absent,
        // Elsewhere the writer may be on another machine.
        _ => Writers::Unknown,
    }
}

/// Whether this process can see the [`writers`] of files that other users own.
pub(crate) fn may_lease_any_file() -> bool {
    capabilities(None).is_ok_and(|sets| sets.effective.contains(CapabilitySet::LEASE))
}

/// Returns the error, if any, that the disk gave when the kernel wrote `file` out. It flushes
/// nothing, so it is cheap after a `syncfs`.
pub(crate) fn check_written_out(file: impl AsFd) -> std::io::Result<()> {
    let (fd, wait) = (file.as_fd().as_raw_fd(), libc::SYNC_FILE_RANGE_WAIT_BEFORE);
    // SAFETY: the descriptor is open, and the other arguments are plain integers.
    match unsafe { libc::sync_file_range(fd, 0, 0, wait) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_lease_shows_a_writer_except_on_nfs_and_smb() {
        let refused =
            |magic| interpret_lease(Err(Some(libc::EAGAIN)), FileSystem::from_magic(magic));
        let shares = [libc::NFS_SUPER_MAGIC as u32, libc::SMB_SUPER_MAGIC as u32, 0xfe53_4d42];
        assert_eq!(shares.map(refused), [Writers::Unknown; 3]);
        let others = [libc::EXT4_SUPER_MAGIC as u32, libc::FUSE_SUPER_MAGIC as u32];
        assert_eq!(others.map(refused), [Writers::Present; 2]);
    }

    #[test]
    fn only_a_lease_on_a_disk_of_this_machine_rules_a_writer_out() {
        assert_eq!(interpret_lease(Ok(()), FileSystem::Local), Writers::Absent);
        assert_eq!(interpret_lease(Ok(()), FileSystem::Fuse), Writers::Unknown);
        assert_eq!(interpret_lease(Err(Some(libc::EACCES)), FileSystem::Local), Writers::Unknown);
    }
}
